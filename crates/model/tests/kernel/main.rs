//! The builder and the prediction kernel. These tests are small enough to run under valgrind.

mod batch;
mod builder;
mod decision;
mod leaf_values;
mod memory;
mod random_trees;
mod routing;

use arboret_model::Tree;

/// The mean output of `trees` for `row`, by the general traversal.
fn compute_expected_outputs(trees: &[Tree], row: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; trees[0].schema().n_outputs()];
    for tree in trees {
        tree.traverse(
            |feature| row[feature],
            |node, fraction| {
                if let Some(value) = tree.leaf_value(node) {
                    value.add_to(fraction, &mut sums);
                }
            },
        );
    }
    sums.iter().map(|sum| sum / trees.len() as f64).collect()
}
