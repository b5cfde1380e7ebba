//! Forests that are grown in parts, merged or subsetted keep the indices of their trees.

use arboret::data::Random;
use arboret::ndarray::Array2;
use arboret::{ClassWeight, Dataset, ForestParams, Model, ModelParams};

/// Distinct random targets, which a fully grown tree reproduces only for its in-bag rows.
fn generate_noise() -> Dataset<'static> {
    let mut random = Random::new(1);
    let x = Array2::from_shape_simple_fn((80, 2), || random.unit());
    let y: Vec<f64> = (0..80).map(|_| random.unit()).collect();
    let weights: Vec<f64> = (0..80).map(|row| f64::from(1 + row % 3)).collect();
    Dataset::regression(x, &y).unwrap().with_weights(weights).unwrap()
}

#[track_caller]
fn assert_out_of_bag_rows_are_unseen(model: &Model, data: &Dataset<'_>) {
    let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    let bags = model.forest().unwrap().out_of_bag(data).unwrap();
    for (position, mut tree) in model.trees().iter().cloned().enumerate() {
        tree.set_shrinkage(0.0).unwrap();
        let predictions = tree.predict(data).unwrap();
        let (predicted, actual) =
            (predictions.numbers().unwrap(), data.target().numbers().unwrap());
        let unseen_rows: Vec<_> =
            (0..80).filter(|&row| (predicted[row] - actual[row]).abs() > 1e-9).collect();
        assert_eq!(bags.rows(position, 0..80), unseen_rows);
    }
}

#[test]
fn a_part_finds_its_own_out_of_bag_rows() {
    let (data, params) = (generate_noise(), ModelParams::from(ForestParams::new()));
    let mut part = params.fit_part(&data, 50..100, &()).unwrap();
    part.add_trees(&data, 2, &()).unwrap();
    assert_eq!(part.tree_indices(), Vec::from_iter(50..102));
    assert_out_of_bag_rows_are_unseen(&part, &data);
}

#[test]
fn parts_merged_out_of_order_equal_one_fit() {
    let (data, params) = (generate_noise(), ModelParams::from(ForestParams::new().n_trees(9)));
    let parts = [6..9, 0..2, 2..6].map(|range| params.fit_part(&data, range, &()).unwrap());
    assert_eq!(params.merge(&parts, &data).unwrap(), params.fit(&data).unwrap());
    assert_out_of_bag_rows_are_unseen(&params.merge(&parts[..2], &data).unwrap(), &data);
}

#[test]
fn a_part_with_other_class_weights_is_not_scored_out_of_bag() {
    let rows = generate_noise().features().clone();
    let data = Dataset::classification(rows, (0..80).map(|row| row % 8 == 0)).unwrap();
    let weighted = ModelParams::from(ForestParams::new().class_weight(ClassWeight::Balanced));
    let part = weighted.fit_part(&data, 0..3, &()).unwrap();
    assert!(weighted.merge([&part], &data).is_ok());
    assert!(ModelParams::from(ForestParams::new()).merge([&part], &data).is_err());
}

#[test]
fn a_subset_keeps_its_indices_and_drops_the_score() {
    let data = generate_noise();
    let model = Model::from(ForestParams::new().n_trees(9).fit(&data).unwrap());
    let subset = model.select_trees(&[7, 2, 5]).unwrap().select_trees(&[0, 2]).unwrap();
    assert_eq!((subset.tree_indices(), subset.training().oob_score), (&[7, 5][..], None));
    assert_out_of_bag_rows_are_unseen(&subset, &data);
    assert!(model.select_trees(&[9]).unwrap_err().to_string().contains("tree is 9"));
    assert!(model.select_trees(&[]).is_err());
}

#[test]
fn the_rows_of_every_training_table_are_recognised() {
    let data = generate_noise();
    let [first, second, third] =
        [0..30, 30..60, 60..80].map(|rows| data.select(&Vec::from_iter(rows)).unwrap());
    let params = ModelParams::from(ForestParams::new().n_trees(2).oob(false));
    let parts = [&first, &second].map(|table| params.fit(table).unwrap());
    let mut extended = parts[0].clone();
    extended.add_trees(&second, 1, &()).unwrap();
    for model in [extended, params.merge(&parts, &third).unwrap()] {
        let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        let overlaps =
            [&first, &second, &third].map(|table| model.training_overlap(table).unwrap());
        assert_eq!(overlaps.map(|overlap| overlap.matched_row_count), [30, 30, 0]);
    }
}
