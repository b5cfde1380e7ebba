//! Leaf indices, proximities and quantiles, against brute force.

mod proximity;
mod quantiles;

use arboret_forest::Dataset;
use arboret_forest::data::Random;
use arboret_forest::tree::Tree;
use ndarray::Array2;

/// Four features with ties and missing values, and a target with ties whose noise grows with `x1`.
fn generate_dataset(row_count: usize, seed: u64) -> Dataset<'static> {
    let mut random = Random::new(seed);
    let mut x = Array2::from_shape_simple_fn((row_count, 4), || random.below(40) as f64);
    let generate_target =
        |row: usize| (3.0 * x[[row, 0]] + random.unit() * x[[row, 1]]).round() / 3.0;
    let y: Vec<f64> = (0..row_count).map(generate_target).collect();
    x.map_inplace(|value| *value = if random.below(20) == 0 { f64::NAN } else { *value });
    Dataset::regression(x, &y).unwrap()
}

/// The leaf of each row, by the general traversal.
fn traverse_rows(tree: &Tree, data: &Dataset<'_>) -> Vec<usize> {
    let find_leaf = |row| {
        let values = Vec::from_iter((0..4).map(|feature| data.features().get(row, feature)));
        *tree.decision_path(&values).unwrap().last().unwrap()
    };
    (0..data.n_rows()).map(find_leaf).collect()
}
