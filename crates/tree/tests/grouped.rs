//! Absolute error and several targets, against brute force.

mod common;

use approx::assert_relative_eq;
use arboret_tree::data::{Column, Dataset, Random, Table};
use arboret_tree::{ClassWeight, Criterion, Grower, Splitter, TreeParams};
use common::{Oracle, Weights, add_targets, assert_exact, generate_count_table, generate_table};
use ndarray::{Array2, array};

const WEIGHTS: [Weights; 4] = [Weights::Unit, Weights::Small, Weights::Large, Weights::Real];
/// A criterion, and the number of classes of each target; 0 is a numeric target.
const TASKS: [(Criterion, &[usize]); 10] = [
    (Criterion::AbsoluteError, &[0]),
    (Criterion::AbsoluteError, &[0, 0]),
    (Criterion::SquaredError, &[0, 0, 0]),
    (Criterion::Poisson, &[0, 0]),
    (Criterion::Gini, &[2, 2, 2]),
    (Criterion::Gini, &[5, 2]),
    (Criterion::Entropy, &[2, 4]),
    (Criterion::Gini, &[9, 2, 7]),
    (Criterion::Gini, &[60, 2]),
    (Criterion::SquaredError, &[0; 13]),
];

fn generate_task(seed: u64, row_count: usize) -> (Criterion, Dataset<'static>) {
    let (criterion, class_counts) = TASKS[seed as usize % TASKS.len()].clone();
    let weights = WEIGHTS[seed as usize / TASKS.len() % WEIGHTS.len()];
    let generate = |(index, &class_count): (u64, &usize)| {
        let seed = Random::derive(seed, index);
        // Counts give absolute error many ties.
        match criterion == Criterion::Poisson || class_count == 0 && seed.is_multiple_of(3) {
            true => generate_count_table(seed, row_count, weights),
            false => generate_table(seed, row_count, class_count, weights),
        }
    };
    let mut tables: Vec<_> = (0..).zip(class_counts).map(generate).collect();
    (criterion, add_targets(tables.remove(0), &tables))
}

#[test]
fn trees_match_brute_force() {
    let shapes = [(50, 100), (9, 100), (70, 100), (33, 100), (20, 100), (12, 100), (260, 2)]
        .into_iter()
        .cycle();
    for (seed, (row_count, max_depth)) in (0..70).zip(shapes) {
        let (criterion, data) = generate_task(seed, row_count);
        let min_rows = [1, 1, 3][seed as usize % 3];
        let min_fraction = if seed % 11 == 0 { 0.0437 } else { 0.0 };
        let params = TreeParams::cart().criterion(criterion.clone()).max_depth(max_depth);
        let params = params.min_samples_leaf(min_rows).min_weight_fraction_leaf(min_fraction);
        let min_weight = min_fraction * (0..row_count).map(|row| data.weight(row)).sum::<f64>();
        let oracle = Oracle { data: &data, criterion, min_rows, min_weight };
        assert_exact(&params.fit(&data).unwrap(), &oracle, max_depth, &format!("seed {seed}"));
    }
}

/// These weights select the Fenwick tree.
#[test]
fn absolute_error_with_weights_of_many_magnitudes_matches_brute_force() {
    for seed in 0..8 {
        let mut random = Random::new(seed);
        let weights = Vec::from_iter((0..80).map(|_| (1 << random.below(14)) as f64));
        let data = generate_table(seed, 80, 0, Weights::Unit).with_weights(weights).unwrap();
        let criterion = Criterion::AbsoluteError;
        let tree = TreeParams::cart().criterion(criterion.clone()).fit(&data).unwrap();
        let oracle = Oracle { data: &data, criterion, min_rows: 1, min_weight: 0.0 };
        assert_exact(&tree, &oracle, usize::MAX, &format!("seed {seed}"));
    }
}

#[test]
fn absolute_error_predicts_weighted_medians() {
    let x = array![[0.0], [0.0], [0.0], [1.0], [1.0]];
    let data = Dataset::regression(x, &[1.0, 2.0, 100.0, 10.0, 20.0]).unwrap();
    let params = TreeParams::cart().criterion(Criterion::AbsoluteError);
    let predict =
        |data: &Dataset<'_>| params.fit(data).unwrap().predict(&array![[0.0], [1.0]]).unwrap();
    assert_eq!(predict(&data), Column::Numeric(vec![2.0, 15.0]));
    let weighted = data.clone().with_weights([1.0, 1.0, 3.0, 2.0, 1.0]).unwrap();
    assert_eq!(predict(&weighted), Column::Numeric(vec![100.0, 10.0]));

    // The root deviates by 9 + 8 + 90 + 0 + 10 from 10, and its children by 99 and 10.
    let table = params.split_table(&data).unwrap();
    assert_relative_eq!(table.node.impurity, 117.0 / 5.0);
    assert_relative_eq!(table.features[0].as_ref().unwrap().gain, 8.0 / 5.0, max_relative = 1e-12);
    let count_leaves =
        |decrease| params.clone().min_impurity_decrease(decrease).fit(&data).unwrap().n_leaves();
    assert_eq!([1.59, 1.61].map(count_leaves), [2, 1]);
}

/// Every split of the upper levels leaves both medians at 0.
#[test]
fn splits_without_gain_keep_the_tree_shallow() {
    let x = Array2::from_shape_fn((4_096, 1), |(row, _)| row as f64);
    let y = Vec::from_iter((0..4_096).map(|row| f64::from(row % 16 == 7)));
    let data = Dataset::regression(x, &y).unwrap();
    let tree = TreeParams::cart().criterion(Criterion::AbsoluteError).fit(&data).unwrap();
    assert_eq!(tree.score(&data).unwrap(), 1.0);
    assert!(tree.depth() <= 14, "{}", tree.depth());
}

/// It covers sampling, random thresholds, best-first growth and the units of gains.
#[test]
fn a_repeated_target_grows_the_tree_of_that_target() {
    for seed in 0..16 {
        let (class_count, criterion) =
            [(0, Criterion::SquaredError), (3, Criterion::Gini)][seed as usize % 2].clone();
        let data = generate_table(seed, 400, class_count, Weights::Real);
        let repeated = add_targets(data.clone(), std::slice::from_ref(&data));
        let mut params =
            TreeParams::cart().criterion(criterion).max_features(4).min_samples_leaf(12);
        params = params.max_leaf_nodes(9).min_impurity_decrease(0.001).many_levels(4);
        params.splitter = [Splitter::Best, Splitter::Random][seed as usize / 2 % 2];
        let counts = Vec::from_iter((0..400).map(|row| row % 3));
        let [expected, actual] = [&data, &repeated].map(|data| {
            let tree = Grower::new(&params, data, &()).unwrap().grow_sample(&counts, seed).unwrap();
            tree.select_target(0).unwrap().outputs(data).unwrap().into_values()
        });
        let is_close = |(a, b): (&f64, &f64)| (a - b).abs() < 1e-9;
        assert!(expected.iter().zip(&actual).all(is_close), "seed {seed}");
    }
}

#[test]
fn many_categories_are_grouped_in_one_split() {
    let get_side = |row: u64| (Random::derive(1, row % 300) % 2) as f64;
    let columns = [
        ("x", Column::categorical((0..900).map(|row| Some(row % 300)))),
        ("constant", Column::Numeric(vec![3.0; 900])),
        ("y", Column::Numeric((0..900).map(get_side).collect())),
    ];
    let data = Table::new(columns).unwrap().targets(&["constant", "y"]).unwrap();
    for criterion in [Criterion::SquaredError, Criterion::AbsoluteError] {
        let tree = TreeParams::cart().criterion(criterion).fit(&data).unwrap();
        assert_eq!(tree.n_leaves(), 2);
    }
}

#[test]
fn class_factors_multiply_over_the_targets() {
    let columns = [
        ("x", Column::Numeric(vec![0.0; 4])),
        ("first", Column::categorical(["a", "a", "a", "b"].map(Some))),
        ("second", Column::categorical(["b", "b", "c", "c"].map(Some))),
    ];
    let data = Table::new(columns).unwrap().targets(&["first", "second"]).unwrap();
    let given = ClassWeight::Given(vec![("b".into(), 2.0), ("c".into(), 5.0)]);
    let third = 2.0 / 3.0;
    for (class_weight, expected) in
        [(given, [2.0, 2.0, 5.0, 10.0]), (ClassWeight::Balanced, [third, third, third, 2.0])]
    {
        let params = TreeParams::cart().class_weight(class_weight);
        assert_eq!(params.row_weights(&data).unwrap(), expected);
        let weighted = data.clone().with_weights(expected).unwrap();
        assert_eq!(params.fit(&data).unwrap(), TreeParams::cart().fit(&weighted).unwrap());
    }
}

#[test]
fn multiway_trees_reject_several_targets_and_absolute_error() {
    let (criterion, data) = generate_task(0, 20);
    let error = TreeParams::id3().criterion(criterion).fit(&data).unwrap_err();
    assert!(error.to_string().contains("criterion is absolute-error"), "{error}");
    let error = TreeParams::c45().fit(&generate_task(4, 20).1).unwrap_err();
    assert!(error.to_string().contains("multiway"), "{error}");
}
