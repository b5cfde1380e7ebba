//! Prediction with fitted trees, against a reference traversal that reads only the public splits.

mod common;

use approx::assert_relative_eq;
use arboret_tree::data::{Column, Dataset, Field, Kind, Levels, Random, Table};
use arboret_tree::{
    Criterion, Missing, Rule, Split, Stats, Summary, Tree, TreeBuilder, TreeParams,
};
use common::{Weights, generate_table};
use ndarray::{Array2, ShapeBuilder, array};

fn is_unknown(kind: &Kind, value: f64) -> bool {
    match kind {
        Kind::Categorical(levels) => (0..levels.len()).all(|code| code as f64 != value),
        Kind::Ordinal(_) => value == Levels::UNKNOWN,
        _ => false,
    }
}

fn sum_leaf_weights(tree: &Tree, node: usize) -> f64 {
    let below: f64 = tree.children(node).map(|child| sum_leaf_weights(tree, child)).sum();
    below + tree.leaf_summary(node).map_or(0.0, |summary| summary.weight())
}

fn find_expected_leaf(tree: &Tree, row: &[f64]) -> usize {
    let mut node = 0;
    while let Some(Split { feature, rule, missing: Missing::Branch(missing) }) = tree.split(node) {
        let x = row[feature];
        let branch = match rule {
            _ if x.is_nan() => missing,
            _ if is_unknown(&tree.schema().features()[feature].kind, x) => {
                let weights = tree.children(node).map(|child| sum_leaf_weights(tree, child));
                let weights: Vec<f64> = weights.collect();
                weights
                    .iter()
                    .position(|weight| weights.iter().all(|other| other <= weight))
                    .unwrap()
            }
            Rule::Threshold(threshold) => usize::from(x > threshold),
            Rule::IsMissing => 0,
            Rule::Levels(codes) => {
                missing ^ usize::from(codes.iter().any(|&code| f64::from(code) == x))
            }
            Rule::EachLevel => x as usize,
            Rule::EachListedLevel(codes) => {
                codes.iter().position(|&code| f64::from(code) == x).unwrap_or(codes.len())
            }
        };
        node = tree.children(node).start + branch;
    }
    node
}

fn assert_all_paths_agree(tree: &Tree, x: &Array2<f64>) {
    let mut by_column = Array2::zeros(x.dim().f());
    by_column.assign(x);
    let (leaves, outputs) = (tree.apply(x).unwrap(), tree.outputs(x).unwrap());
    assert_eq!(tree.outputs(&by_column).unwrap(), outputs);
    for (index, row) in x.rows().into_iter().map(|row| row.to_vec()).enumerate() {
        let leaf = find_expected_leaf(tree, &row);
        assert_eq!((leaves[index], tree.decision_path(&row).unwrap().pop()), (leaf, Some(leaf)));
        let mut expected = vec![0.0; tree.schema().n_outputs()];
        let mut single_row = expected.clone();
        tree.leaf_value(leaf).unwrap().add_to(1.0, &mut expected);
        Tree::mean_of_row(std::slice::from_ref(tree), &row, &mut single_row).unwrap();
        assert_eq!((&outputs.values().row(index).to_vec(), &single_row), (&expected, &expected));
    }
    let single = x.mapv(|x| x as f32);
    assert_eq!(tree.apply(&single), tree.apply(&single.mapv(f64::from)));
}

#[test]
fn batches_of_every_size_agree_with_the_reference() {
    for (seed, n_rows) in (0..).zip((0..70).chain([255, 256, 257, 5_000])) {
        let train = generate_table(seed, 300, [0, 2, 4][seed as usize % 3], Weights::Small);
        let tree = TreeParams::cart().min_samples_leaf(1 + seed as usize % 2).fit(&train).unwrap();
        let mut random = Random::new(seed);
        let special_values = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 0.5, 77.0];
        let mut x = Array2::from_shape_fn((n_rows, 7), |(_, feature)| match random.below(20) {
            0 => special_values[random.below(special_values.len())],
            _ => train.features().get(random.below(300), feature),
        });
        assert_all_paths_agree(&tree, &x);
        x.mapv_inplace(|x| if x.is_nan() { 1.0 } else { x });
        assert_all_paths_agree(&tree, &x);
    }
}

#[test]
fn an_unknown_category_follows_the_heavier_child_and_not_the_missing_values() {
    let levels = Levels::sorted(["a", "b"]);
    let x = array![[0.0], [0.0], [0.0], [0.0], [1.0], [f64::NAN], [f64::NAN]];
    let labels = ["common", "common", "common", "common", "rare", "rare", "rare"];
    let new_rows = array![[Levels::UNKNOWN], [f64::NAN]];
    for kind in [Kind::Categorical(levels.clone()), Kind::Ordinal(levels)] {
        let field = Field { name: "x".into(), kind };
        let target = Column::categorical(labels.map(Some));
        let data = Dataset::new(vec![field], x.view().into(), "y", target).unwrap();
        let heavy_tail = data.clone().with_weights([1.0, 1.0, 1.0, 1.0, 9.0, 1.0, 1.0]).unwrap();
        for params in [TreeParams::cart(), TreeParams::id3()] {
            for (data, expected) in [(&data, "common"), (&heavy_tail, "rare")] {
                let tree = params.fit(data).unwrap();
                let predicted = tree.predict(&new_rows).unwrap();
                assert_eq!([0, 1].map(|row| predicted.label(row)), [Some(expected), Some("rare")]);
                assert_all_paths_agree(&tree, &new_rows);
            }
        }
    }
}

#[test]
fn sets_around_the_width_of_a_mask_agree_with_the_reference() {
    for cardinality in [30, 31, 32, 61, 62, 63, 64, 65, 300, 800] {
        let mut random = Random::new(cardinality);
        let x = Column::categorical(
            (0..900).map(|row| (row % 37 > 0 || row < 300).then_some(row % cardinality)),
        );
        let y = Column::Numeric((0..900).map(|_| random.unit()).collect());
        let data = Table::new([("x", x), ("y", y)]).unwrap().target("y").unwrap();
        let codes = Array2::from_shape_fn((900, 1), |(row, _)| row as f64 - 1.0);
        assert_all_paths_agree(&TreeParams::cart().fit(&data).unwrap(), &codes);
    }
}

#[test]
fn traversals_below_a_high_cardinality_root_agree_with_the_reference() {
    let mut random = Random::new(0);
    let mut noise = || Vec::from_iter((0..2_000).map(|_| random.unit()));
    // The root separates the rows with unique categories from the rest.
    let many = (0..2_000).map(|row| Some(if row < 200 { row } else { 200 }));
    let y = noise().into_iter().enumerate().map(|(row, y)| if row < 200 { 9.0 } else { y });
    let columns = [
        ("many", Column::categorical(many)),
        ("few", Column::categorical((0..2_000).map(|row| Some(row % 5)))),
        ("x", Column::Numeric(noise())),
        ("y", Column::Numeric(y.collect())),
    ];
    let data = Table::new(columns).unwrap().target("y").unwrap();
    let tree = TreeParams::cart().fit(&data).unwrap();
    let count_splits_on =
        |feature| (0..tree.n_nodes()).filter(|&n| tree.feature(n) == Some(feature)).count();
    assert!(tree.feature(0) == Some(0) && count_splits_on(0) == 1 && count_splits_on(1) > 0);
    let x = Array2::from_shape_fn((600, 3), |(row, feature)| match row % 11 {
        0 => f64::NAN,
        _ => data.features().get(row * 3, feature),
    });
    assert_all_paths_agree(&tree, &x);
}

#[test]
fn a_built_tree_routes_fractional_instances_and_fills_empty_leaves() {
    let levels = |names: [&str; 3]| Column::categorical(names.map(Some));
    let table = Table::new([("x", levels(["a", "b", "c"])), ("y", levels(["p", "q", "q"]))]);
    let schema = table.unwrap().target("y").unwrap().schema().clone();
    let mut builder = TreeBuilder::new(schema, Criterion::Gini).unwrap();
    let split = Split { feature: 0, rule: Rule::EachLevel, missing: Missing::Fractional };
    assert!(builder.split(0, &Split { rule: Rule::Threshold(1.0), ..split.clone() }).is_err());
    assert_eq!(builder.split(0, &split), Ok(1..4));
    let leaf = |codes, weights| Summary { rows: 1, stats: Stats::Classes { codes, weights } };
    assert!(builder.leaf(1, leaf(&[2], &[1.0])).is_err());
    builder.leaf(1, leaf(&[0], &[1.0])).unwrap();
    builder.leaf(3, leaf(&[1], &[3.0])).unwrap();
    let tree = builder.finish().unwrap();

    let x = array![[0.0], [1.0], [2.0], [f64::NAN]];
    let first_class = tree.predict_proba(&x).unwrap().column(0).to_vec();
    assert_relative_eq!(first_class[..], [1.0, 0.25, 0.0, 0.25]);
    assert_eq!((tree.apply(&x).unwrap(), tree.leaf_summary(2)), (vec![1, 2, 3, 3], None));
}

#[test]
fn input_of_the_wrong_width_is_rejected() {
    let tree = TreeParams::cart().fit(&generate_table(0, 20, 2, Weights::Unit)).unwrap();
    let message = "the number of features should be 7, but the input has 1";
    assert_eq!(tree.predict(&array![[1.0]]).unwrap_err().to_string(), message);
    assert_eq!(tree.decision_path(&[1.0]).unwrap_err().to_string(), message);
    assert!(Tree::mean_of_row(&[tree], &[0.0; 7], &mut [0.0]).is_err());
}
