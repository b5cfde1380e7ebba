use arboret_forest::data::Random;
use arboret_forest::tree::{Criterion, Monotonicity, Splitter};
use arboret_forest::{Dataset, Error, Forest, ForestParams, Hooks, Sampler, Training};
use ndarray::{Array2, array};
use serde_json::json;

use crate::{generate_dataset, traverse_rows};

const QUANTILES: [f64; 9] = [0.5, 0.0, 0.05, 1.0, 0.25, 0.313, 0.75, 0.95, 0.5];

fn create_params() -> ForestParams {
    ForestParams::new().n_trees(8).quantile_forest(true)
}

/// The weight of every training row for every query row, by the definition of Meinshausen (2006).
/// `get_weights` returns the weight of each training row in the tree at a position.
fn compute_row_weights(
    forest: &Forest,
    [training, queries]: [&Dataset<'_>; 2],
    get_weights: impl Fn(usize) -> Vec<f64>,
    is_out_of_bag: bool,
) -> Array2<f64> {
    let mut sums = Array2::zeros((queries.n_rows(), training.n_rows()));
    for (position, tree) in forest.trees().iter().enumerate() {
        let (leaves, weights) = (traverse_rows(tree, training), get_weights(position));
        for (query, leaf) in traverse_rows(tree, queries).into_iter().enumerate() {
            if !is_out_of_bag || weights[query] == 0.0 {
                let rows = (0..leaves.len()).filter(|&row| leaves[row] == leaf);
                let total: f64 = rows.clone().map(|row| weights[row]).sum();
                rows.for_each(|row| sums[[query, row]] += weights[row] / total);
            }
        }
    }
    sums
}

/// The midpoint of the targets that minimise the pinball loss, which defines a quantile.
fn minimize_pinball_loss(targets: &[f64], weights: &[f64], quantile: f64) -> f64 {
    let pairs = || targets.iter().zip(weights).filter(|pair| *pair.1 > 0.0);
    let compute_loss = |prediction: f64| -> f64 {
        let compute_row_loss = |error: f64| (quantile * error).max((quantile - 1.0) * error);
        pairs().map(|(target, weight)| weight * compute_row_loss(target - prediction)).sum()
    };
    let losses = Vec::from_iter(pairs().map(|(&target, _)| (target, compute_loss(target))));
    let min_loss = losses.iter().map(|pair| pair.1).fold(f64::INFINITY, f64::min);
    let minimizers = losses.iter().filter(|pair| pair.1 <= min_loss + 1e-10).map(|pair| pair.0);
    minimizers.clone().fold(f64::NAN, f64::min).midpoint(minimizers.fold(f64::NAN, f64::max))
}

#[track_caller]
fn assert_quantiles(actual: &Array2<f64>, row_weights: &Array2<f64>, training: &Dataset<'_>) {
    assert_eq!(actual.dim(), (row_weights.nrows(), QUANTILES.len()));
    for ((row, column), &actual) in actual.indexed_iter() {
        let (targets, weights) = (training.target().numbers().unwrap(), row_weights.row(row));
        let expected = minimize_pinball_loss(targets, &weights.to_vec(), QUANTILES[column]);
        assert!(
            actual == expected || (actual.is_nan() && expected.is_nan()),
            "row {row}, quantile {}: {actual} differs from {expected}",
            QUANTILES[column]
        );
    }
}

#[test]
fn quantiles_equal_those_of_the_brute_force_distribution() {
    let (data, queries) = (generate_dataset(60, 0), generate_dataset(35, 1));
    let weights = Vec::from_iter((0..60).map(|row| f64::from(row % 4) * 0.7));
    let weighted = data.clone().with_weights(weights).unwrap();
    let extra_trees = || ForestParams::extra_trees().n_trees(8).quantile_forest(true);
    // The flag is set where the row weights multiply the counts, and do not determine them.
    for (params, data, multiplies_counts) in [
        (create_params(), &data, false),
        (create_params().min_samples_leaf(4), &data, false),
        (create_params().max_depth(2).max_samples(2.0), &data, false),
        (create_params().criterion(Criterion::Poisson).max_leaf_nodes(9), &data, false),
        (create_params().min_samples_leaf(3), &weighted, false),
        (extra_trees(), &data, true),
        (extra_trees().min_samples_leaf(3), &weighted, true),
    ] {
        let forest = params.fit(data).unwrap();
        let plain_forest = params.clone().quantile_forest(false).fit(data).unwrap();
        assert!(forest.trees() == plain_forest.trees());
        let sampler = Sampler::new(&params, data, Training::SCHEME).unwrap();
        let get_weights = |tree| -> Vec<f64> {
            let get_factor = |row| if multiplies_counts { data.weight(row) } else { 1.0 };
            let counts = sampler.draw_counts(tree).into_iter().enumerate();
            counts.map(|(row, count)| f64::from(count) * get_factor(row)).collect()
        };
        let expected = compute_row_weights(&forest, [data, &queries], get_weights, false);
        assert_quantiles(&forest.predict_quantiles(&queries, &QUANTILES).unwrap(), &expected, data);
        let expected = compute_row_weights(&forest, [data, data], get_weights, true);
        assert_quantiles(&forest.oob_quantiles(data, &QUANTILES).unwrap(), &expected, data);

        assert!(Forest::from_bytes(&forest.to_bytes().unwrap()).unwrap() == forest);
        let text = serde_json::to_string(&forest).unwrap();
        assert!(serde_json::from_str::<Forest>(&text).unwrap() == forest);
    }
}

#[test]
fn the_distribution_has_the_predicted_mean_when_heavy_rows_are_capped() {
    let weights = Vec::from_iter((0..60).map(|row| if row % 20 == 0 { 30.0 } else { 1.0 }));
    let data = generate_dataset(60, 0).with_weights(weights).unwrap();
    let forest = create_params().max_depth(2).fit(&data).unwrap();
    let grid = Vec::from_iter((0..2000).map(|index| (f64::from(index) + 0.5) / 2000.0));
    let quantiles = forest.predict_quantiles(&data, &grid).unwrap();
    for (row, mean) in quantiles.rows().into_iter().zip(forest.outputs(&data).unwrap().values()) {
        approx::assert_abs_diff_eq!(row.mean().unwrap(), mean, epsilon = 0.02);
    }
}

#[test]
fn intervals_cover_held_out_and_out_of_bag_rows() {
    let mut random = Random::new(0);
    let x = Array2::from_shape_simple_fn((4000, 2), || random.unit());
    let y = Vec::from_iter(x.rows().into_iter().map(|row| row[0] + row[1] * random.unit()));
    let data = Dataset::regression(x, &y).unwrap();
    let [training, test] =
        [0..2000, 2000..4000].map(|rows| data.select(&Vec::from_iter(rows)).unwrap());
    let forest =
        create_params().n_trees(30).max_features(2).min_samples_leaf(15).fit(&training).unwrap();
    for (intervals, targets) in [
        (forest.oob_quantiles(&training, &[0.05, 0.95]).unwrap(), &y[..2000]),
        (forest.predict_quantiles(&test, &[0.05, 0.95]).unwrap(), &y[2000..]),
    ] {
        let is_covered =
            |&row: &usize| (intervals[[row, 0]]..=intervals[[row, 1]]).contains(&targets[row]);
        let coverage = (0..2000).filter(is_covered).count() as f64 / 2000.0;
        assert!((0.87..0.94).contains(&coverage), "{coverage}");
    }
}

#[test]
fn parts_added_trees_and_subsets_equal_one_fit() {
    let (data, params) = (generate_dataset(60, 0), create_params().min_samples_split(4));
    let expected = params.fit(&data).unwrap();
    let parts = [3..8, 0..3].map(|range| params.fit_part(&data, range, Hooks::default()).unwrap());
    assert!(params.merge(&parts, &data).unwrap() == expected);
    assert!(expected.select_trees(&[3, 4, 5, 6, 7]).unwrap() == parts[0]);
    let mut extended = parts[1].clone();
    extended.add_trees(&data, 5, Hooks::default()).unwrap();
    assert!(extended == expected);

    let plain_params = params.clone().quantile_forest(false);
    let plain_forest = plain_params.merge(&parts, &data).unwrap();
    assert!(plain_forest == plain_params.fit(&data).unwrap());
    assert_eq!(params.merge([&plain_forest], &data).unwrap_err(), Error::NotAQuantileForest);
}

#[test]
fn trees_of_different_tables_keep_their_own_targets() {
    let (first, second) = (generate_dataset(60, 0), generate_dataset(40, 1));
    let params = create_params().min_samples_split(4);
    let original = params.fit(&first).unwrap();
    let mut forest = original.clone();
    forest.add_trees(&second, 2, Hooks::default()).unwrap();
    let forest = Forest::from_bytes(&forest.to_bytes().unwrap()).unwrap();
    let added = params.fit_part(&second, 8..10, Hooks::default()).unwrap();
    for (positions, expected) in [(0..8, original), (8..10, added)] {
        let subset = forest.select_trees(&Vec::from_iter(positions)).unwrap();
        assert_eq!(
            subset.predict_quantiles(&first, &QUANTILES),
            expected.predict_quantiles(&first, &QUANTILES)
        );
    }
}

#[test]
fn a_fully_grown_forest_stores_little_more_than_its_distinct_targets() {
    let mut random = Random::new(0);
    let x = Array2::from_shape_simple_fn((300, 2), || random.unit());
    let y = Vec::from_iter((0..300).map(|_| random.below(50) as f64 / 7.0));
    let data = Dataset::regression(x, &y).unwrap();
    let [plain_size, size] = [false, true].map(|quantile_forest| {
        let params = create_params().quantile_forest(quantile_forest);
        params.fit(&data).unwrap().to_bytes().unwrap().len()
    });
    assert!(size - plain_size < 50 * 8 + 60, "{size} and {plain_size}");
}

#[test]
fn invalid_parameters_and_quantiles_are_named() {
    let data = generate_dataset(20, 0);
    let classes = Dataset::classification(array![[0.0], [1.0]], ["a", "b"]).unwrap();
    let forest = create_params().fit(&data).unwrap();
    let plain_forest = create_params().quantile_forest(false).fit(&data).unwrap();
    let mut multiway = create_params();
    multiway.tree.splitter = Splitter::Multiway;
    let monotonic = create_params().monotonic([("x0", Monotonicity::Increasing)]);
    for (error, expected) in [
        (create_params().fit(&classes).err(), "quantile_forest needs a numeric target"),
        (multiway.fit(&data).err(), "quantile_forest is true, but must be false with multiway"),
        (monotonic.fit(&data).err(), "quantile_forest is true, but must be false with monotonic"),
        (forest.predict_quantiles(&data, &[0.5, 1.5]).err(), "quantiles is 1.5"),
        (forest.predict_quantiles(&data, &[f64::NAN]).err(), "quantiles is NaN"),
        (forest.predict_quantiles(&data, &[]).err(), "quantiles is empty"),
        (forest.oob_quantiles(&data, &[-0.1]).err(), "quantiles is -0.1"),
        (forest.oob_quantiles(&generate_dataset(20, 1), &[0.5]).err(), "was trained on"),
        (plain_forest.predict_quantiles(&data, &[0.5]).err(), "with quantile_forest"),
    ] {
        let message = error.expect(expected).to_string();
        assert!(message.contains(expected), "{message}");
    }
    let no_rows = Array2::<f64>::zeros((0, 4));
    assert_eq!(forest.predict_quantiles(&no_rows, &[0.5]).unwrap().dim(), (0, 1));
}

#[test]
fn the_record_lists_only_mixed_leaves_and_is_validated() {
    let data =
        Dataset::regression(array![[0.0], [1.0], [1.0], [1.0]], &[1.0, 5.0, 8.0, 8.0]).unwrap();
    let forest = ForestParams::extra_trees().n_trees(1).quantile_forest(true).fit(&data).unwrap();
    let valid = serde_json::to_value(&forest).unwrap();
    let tree = json!({"leaves": [[2, 2]], "entries": [[1, 0], [1, 1]]});
    let expected = json!({"values": [1.0, 5.0, 8.0], "weights": [1.0, 2.0], "trees": [tree]});
    assert_eq!(valid["leaf_targets"], expected);
    for (pointer, value, expected) in [
        ("", json!(null), "quantile_forest is true"),
        ("/values/1", json!(9.0), "a leaf target is 8.0"),
        ("/values/2", json!("inf"), "a leaf target is inf"),
        ("/values/0", json!(2.0), "without target entries is 1.0"),
        ("/weights/0", json!(0.0), "the weight of a leaf target is 0.0"),
        ("/trees", json!([]), "records is 0"),
        ("/trees/0/leaves/0/1", json!(3), "entries is 2, but must be 3"),
        ("/trees/0/leaves", json!([[1, 0], [1, 2]]), "entries is 0"),
        ("/trees/0/leaves", json!([[2, 1], [0, 1]]), "list of leaf targets is 2"),
        ("/trees/0/leaves", json!([[2, 1], [1, 1]]), "list of leaf targets is 3"),
        ("/trees/0/entries/1/0", json!(2), "the rank of a leaf target is 3"),
        ("/trees/0/entries/1/0", json!(0), "the rank of a leaf target is 1"),
        ("/trees/0/entries/1/1", json!(2), "the weight index of a leaf target is 2"),
    ] {
        let mut invalid = valid.clone();
        *invalid["leaf_targets"].pointer_mut(pointer).unwrap() = value;
        let message = serde_json::from_value::<Forest>(invalid).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
