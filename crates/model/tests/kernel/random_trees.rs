//! Seeded random trees and rows, built without the training crate.

use std::sync::Arc;

use arboret_impurity::Moments;
use arboret_model::data::{Field, Kind, Levels, Random, Schema};
use arboret_model::{Criterion, Missing, Rule, Split, Stats, Summary, Tree, TreeBuilder};
use ndarray::Array2;

/// A kind of split. Each but `IsMissing` and `Ordinal` has its own encoding in a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SplitKind {
    Threshold,
    IsMissing,
    Ordinal,
    Mask,
    Bitmap,
    List,
    Multiway,
    ListedMultiway,
    FractionalThreshold,
    FractionalMultiway,
}

/// The cardinality of features 1 to 5. Feature 0 and any later ones are numeric.
const CARDINALITIES: [usize; 5] = [6, 62, 63, 700, 3];

pub fn create_schema(class_count: usize, extra_feature_count: usize) -> Arc<Schema> {
    let create_categories = |count: usize| Levels::sorted((0..count).map(|code| code.to_string()));
    let mut kinds = vec![Kind::Numeric, Kind::Ordinal(create_categories(CARDINALITIES[0]))];
    kinds.extend(
        CARDINALITIES[1..].iter().map(|&count| Kind::Categorical(create_categories(count))),
    );
    kinds.extend(vec![Kind::Numeric; extra_feature_count]);
    let features = (0..).zip(kinds).map(|(index, kind)| Field { name: format!("x{index}"), kind });
    let kind = match class_count {
        0 => Kind::Numeric,
        _ => Kind::Categorical(create_categories(class_count)),
    };
    Arc::new(Schema::new(features.collect(), Field { name: "y".into(), kind }).unwrap())
}

pub fn create_builder(schema: &Arc<Schema>) -> TreeBuilder {
    let criterion = schema.classes().map_or(Criterion::SquaredError, |_| Criterion::Gini);
    TreeBuilder::new(schema.clone(), criterion).unwrap()
}

pub fn create_split(kind: SplitKind, random: &mut Random) -> Split {
    let missing = Missing::Branch(random.below(2));
    let threshold = Rule::Threshold(random.below(9) as f64 - 4.0);
    let mut sample_codes = |cardinality: usize, count: usize| {
        let mut codes: Vec<_> = (0..count).map(|_| random.below(cardinality) as u32).collect();
        codes.sort_unstable();
        codes.dedup();
        Rule::Levels(codes)
    };
    let (feature, rule, missing) = match kind {
        SplitKind::Threshold => (0, threshold, missing),
        SplitKind::IsMissing => (0, Rule::IsMissing, Missing::Branch(1)),
        SplitKind::Ordinal => (1, Rule::Threshold(random.below(5) as f64 + 0.5), missing),
        SplitKind::Mask => (2, sample_codes(62, 40), missing),
        SplitKind::Bitmap => (3, sample_codes(63, 40), missing),
        // `create_rows` favours the first codes, so that short lists have matches.
        SplitKind::List => (4, sample_codes(8, 4), missing),
        SplitKind::Multiway => (5, Rule::EachLevel, Missing::Branch(random.below(3))),
        SplitKind::ListedMultiway => {
            let (feature, rule) = (2 + random.below(3), Rule::EachListedLevel(vec![1, 2, 5, 40]));
            (feature, rule, Missing::Branch(random.below(5)))
        }
        SplitKind::FractionalThreshold => (0, threshold, Missing::Fractional),
        SplitKind::FractionalMultiway => (5, Rule::EachLevel, Missing::Fractional),
    };
    Split { feature, rule, missing }
}

pub fn set_random_leaf(
    builder: &mut TreeBuilder,
    schema: &Schema,
    node: usize,
    random: &mut Random,
) {
    let weight = 1.0 + random.below(3) as f64;
    let first_class = random.below(schema.n_outputs()) as u32;
    let (codes, weights) = ([first_class, first_class + 1], [weight, 0.5]);
    let is_mixed = (codes[1] as usize) < schema.n_outputs() && random.below(2) == 0;
    let count = 1 + usize::from(is_mixed);
    let stats = match schema.classes() {
        Some(_) => Stats::Classes { codes: &codes[..count], weights: &weights[..count] },
        None => Stats::Numbers(Moments { weight, mean: random.unit(), squares: 0.0 }),
    };
    builder.leaf(node, Summary { rows: 2, stats }).unwrap();
}

/// A tree whose root has `kinds[0]`, and whose other splits have any of `kinds[1..]`. About one
/// leaf in ten has no training rows.
pub fn create_tree(
    schema: &Arc<Schema>,
    kinds: &[SplitKind],
    split_count: usize,
    random: &mut Random,
) -> Tree {
    let (mut builder, mut leaves) = (create_builder(schema), vec![0]);
    for index in 0..split_count {
        let kind = if index == 0 { kinds[0] } else { kinds[1 + random.below(kinds.len() - 1)] };
        // Splitting the newest leaf half of the time gives paths of very different lengths.
        let position = if index % 2 == 0 { leaves.len() - 1 } else { random.below(leaves.len()) };
        let node = leaves.swap_remove(position);
        leaves.extend(builder.split(node, &create_split(kind, random)).unwrap());
    }
    for (index, node) in leaves.into_iter().enumerate() {
        if index % 10 != 9 {
            set_random_leaf(&mut builder, schema, node, random);
        }
    }
    builder.finish().unwrap()
}

/// Rows in which about one value in eight is taken from `special_values`, if there are any.
pub fn create_rows(
    schema: &Schema,
    row_count: usize,
    special_values: &[f64],
    random: &mut Random,
) -> Array2<f64> {
    Array2::from_shape_fn((row_count, schema.features().len()), |(row, feature)| {
        if !special_values.is_empty() && random.below(8) == 0 {
            return special_values[random.below(special_values.len())];
        }
        match schema.features()[feature].kind.categories() {
            Some(categories) if row % 2 == 0 => random.below(categories.len().min(8)) as f64,
            Some(categories) => random.below(categories.len()) as f64,
            None => random.below(21) as f64 / 2.0 - 5.0,
        }
    })
}
