//! Random models with every kind of column, split and leaf.

use std::sync::Arc;

use arboret::data::{Field, Kind, Random};
use arboret::impurity::{Median, MedianMoments, Moments, PoissonMoments};
use arboret::tree::model::SummaryBuffer;
use arboret::tree::{Missing, Rule, Split, Stats, TreeBuilder};
use arboret::{Criterion, Forest, ForestParams, Levels, Model, Schema, Tree};

use crate::TRAINING;

pub fn create_categorical_kind(count: usize) -> Kind {
    Kind::Categorical(Levels::new((0..count).map(|level| format!("l{level}"))).unwrap())
}

pub fn create_schema(features: impl IntoIterator<Item = Kind>, target: Kind) -> Arc<Schema> {
    let field = |(index, kind)| Field { name: format!("x{index}"), kind };
    let target = Field { name: "y".into(), kind: target };
    Arc::new(Schema::new(features.into_iter().enumerate().map(field).collect(), target).unwrap())
}

/// Classification for an odd `seed`, and otherwise regression by each criterion in turn. A `seed`
/// with bit 3 set gives three targets.
pub fn generate_forest(seed: u64) -> Model {
    let features = [
        Kind::Numeric,
        Kind::Date,
        Kind::DateTime,
        Kind::Time,
        create_categorical_kind(3),
        create_categorical_kind(65),
    ];
    let (target, criterion) = match seed % 8 {
        4 => (Kind::Numeric, Criterion::AbsoluteError),
        0 => (Kind::Numeric, Criterion::SquaredError),
        2 | 6 => (Kind::Numeric, Criterion::Poisson),
        _ => (create_categorical_kind(4), Criterion::Entropy),
    };
    let (mut schema, mut random) = (create_schema(features, target), Random::new(seed));
    if seed & 8 > 0 {
        let targets =
            ["u", "v", "w"].map(|name| Field { name: name.into(), ..schema.target().clone() });
        schema = Schema::with_targets(schema.features().to_vec(), targets.into()).unwrap().into();
    }
    let trees = (0..3).map(|_| generate_tree(&schema, criterion.clone(), &mut random)).collect();
    Forest::from_parts(ForestParams::new(), trees, TRAINING).unwrap().into()
}

fn generate_tree(schema: &Arc<Schema>, criterion: Criterion, random: &mut Random) -> Tree {
    let median_count = usize::from(criterion == Criterion::AbsoluteError) * schema.targets().len();
    let mut builder = TreeBuilder::new(schema.clone(), criterion.clone()).unwrap();
    let mut pending = vec![0];
    for _ in 0..random.below(12) {
        let node = pending.swap_remove(random.below(pending.len()));
        pending.extend(builder.split(node, &generate_split(schema, random)).unwrap());
        let medians = Vec::from_iter((0..median_count).map(|_| generate_median(random)));
        builder.set_medians(node, &medians).unwrap();
    }
    for (index, node) in pending.into_iter().enumerate() {
        if index > 0 && random.below(4) == 0 {
            continue;
        }
        let mut buffer = SummaryBuffer::new(schema.clone());
        schema.targets().iter().for_each(|_| push_random_stats(&mut buffer, &criterion, random));
        let rows = [1, 15, 16, 70_000, u32::MAX as usize][random.below(5)];
        builder.leaf(node, buffer.to_summary(rows)).unwrap();
    }
    builder.finish().unwrap()
}

fn push_random_stats(buffer: &mut SummaryBuffer, criterion: &Criterion, random: &mut Random) {
    let codes = generate_codes(4, random);
    let weights: Vec<f64> = codes.iter().map(|_| generate_positive(random)).collect();
    let squares = [0.0, generate_positive(random), f64::INFINITY][random.below(3)];
    let create_moments = |mean| Moments { weight: weights[0], mean, squares };
    buffer.push(match criterion {
        Criterion::Poisson => Stats::Poisson(PoissonMoments {
            moments: create_moments(generate_positive(random)),
            half_deviance: [0.0, generate_positive(random)][random.below(2)],
        }),
        Criterion::AbsoluteError => {
            let median = generate_median(random);
            let mean = [median.value, generate_number(random)][random.below(2)];
            Stats::Median(MedianMoments { moments: create_moments(mean), median })
        }
        Criterion::SquaredError => Stats::Numbers(create_moments(generate_number(random))),
        _ => Stats::Classes { codes: &codes, weights: &weights },
    });
}

fn generate_median(random: &mut Random) -> Median {
    let deviation = [0.0, generate_positive(random)][random.below(2)];
    Median { value: generate_number(random), deviation }
}

fn generate_split(schema: &Schema, random: &mut Random) -> Split {
    let feature = random.below(schema.features().len());
    let draw_missing_rule = |branches, random: &mut Random| match random.below(3) {
        0 => Missing::Fractional,
        _ => Missing::Branch(random.below(branches)),
    };
    let (rule, missing) = match (schema.features()[feature].kind.levels(), random.below(5)) {
        (None, 0) => (Rule::IsMissing, Missing::Branch(1)),
        (None, 1) => (Rule::Threshold(f64::NEG_INFINITY), Missing::Branch(0)),
        (None, _) => (Rule::Threshold(generate_number(random)), draw_missing_rule(2, random)),
        (Some(levels), 0) => (Rule::EachLevel, draw_missing_rule(levels.len(), random)),
        (Some(levels), 1) => {
            let is_listed = |&code: &u32| code == 0 || random.below(2) == 0;
            let codes = Vec::from_iter((0..levels.len().min(40) as u32).filter(is_listed));
            let missing = draw_missing_rule(codes.len() + 1, random);
            (Rule::EachListedLevel(codes), missing)
        }
        (Some(levels), _) => {
            (Rule::Levels(generate_codes(levels.len(), random)), Missing::Branch(random.below(2)))
        }
    };
    Split { feature, rule, missing }
}

fn generate_codes(bound: usize, random: &mut Random) -> Vec<u32> {
    let mut codes: Vec<_> = (0..=random.below(3)).map(|_| random.below(bound) as u32).collect();
    codes.sort_unstable();
    codes.dedup();
    codes
}

/// Multiples of 0.5 around the limit of direct encoding, repeated floats, and unique floats.
fn generate_positive(random: &mut Random) -> f64 {
    let edges = [0.5, 1.0, 31.5, 32.0, 67_108_863.5, 67_108_864.0, 4e9, 0.1, 5e-324, 1e100];
    edges.get(random.below(edges.len() + 3)).copied().unwrap_or_else(|| 1.0 - random.unit())
}

fn generate_number(random: &mut Random) -> f64 {
    [1.0, 1.0, 1.0, -1.0, 0.0, -0.0][random.below(6)] * generate_positive(random)
}
