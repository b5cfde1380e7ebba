//! Growing a forest in parts, and adding, merging and selecting trees.

use std::ops::Range;

use arboret_forest::data::Random;
use arboret_forest::{Dataset, Error, Forest, ForestParams, Hooks};
use ndarray::Array2;

fn generate_noise(seed: u64, feature_count: usize) -> Dataset<'static> {
    let mut random = Random::new(seed);
    let x = Array2::from_shape_simple_fn((60, feature_count), || random.unit());
    let y: Vec<f64> = (0..60).map(|_| random.unit()).collect();
    Dataset::regression(x, &y).unwrap()
}

fn fit_part(params: &ForestParams, data: &Dataset<'_>, indices: Range<usize>) -> Forest {
    params.fit_part(data, indices, Hooks::default()).unwrap()
}

#[test]
fn parts_merged_in_any_order_equal_one_fit() {
    let data = generate_noise(1, 3);
    for params in [ForestParams::new().n_trees(9), ForestParams::extra_trees().n_trees(9)] {
        let parts = [6..9, 0..2, 2..6].map(|indices| fit_part(&params, &data, indices));
        assert_eq!((parts[0].tree_indices(), parts[0].oob_score()), (&[6, 7, 8][..], None));
        assert_eq!(params.merge(&parts, &data).unwrap(), params.fit(&data).unwrap());
    }
}

#[test]
fn merging_with_a_gap_equals_selecting_those_trees() {
    let (data, params) = (generate_noise(1, 3), ForestParams::new().n_trees(9));
    let parts = [7..9, 1..3].map(|indices| fit_part(&params, &data, indices));
    let mut expected = params.fit(&data).unwrap().select_trees(&[1, 2, 7, 8]).unwrap();
    assert_eq!(expected.oob_score(), None);
    expected.compute_oob(&data).unwrap();
    assert_eq!(params.merge(&parts, &data).unwrap(), expected);
}

#[test]
fn parts_with_different_samples_are_concatenated_and_have_no_out_of_bag_rows() {
    let (data, params) = (generate_noise(1, 3), ForestParams::new());
    let other_seed = fit_part(&params.clone().seed(5), &data, 4..6);
    let other_table = fit_part(&params, &generate_noise(2, 3), 4..6);
    for other in [other_seed, other_table] {
        let parts = [other, fit_part(&params, &data, 0..1)];
        assert_eq!(params.merge(&parts, &data), Err(Error::NotTrainingData));
        let mut merged = params.clone().oob(false).merge(&parts, &data).unwrap();
        assert_eq!(merged.tree_indices(), [4, 5, 0]);
        assert_eq!(merged.trees(), [parts[0].trees(), parts[1].trees()].concat());
        assert_eq!(merged.compute_oob(&data), Err(Error::NotTrainingData));
    }
}

#[test]
fn merging_rejects_no_parts_and_different_schemas() {
    let (data, params) = (generate_noise(1, 3), ForestParams::new());
    assert!(params.merge([], &data).unwrap_err().to_string().contains("n_trees is 0"));
    let parts = [&data, &generate_noise(1, 2)].map(|data| fit_part(&params, data, 0..1));
    assert_eq!(params.merge(&parts, &data), Err(Error::MixedSchemas));
}

#[test]
fn added_trees_continue_from_the_largest_index() {
    let (data, params) = (generate_noise(1, 3), ForestParams::new().shrinkage(0.0).oob(false));
    let mut part = fit_part(&params, &data, 5..7);
    for count in [0, 2] {
        part.add_trees(&data, count, Hooks::default()).unwrap();
        assert_eq!(part, fit_part(&params, &data, 5..7 + count));
    }
}
