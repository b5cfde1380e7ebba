//! Estimates of temporary memory, which is checked before the work starts. They are generous, as
//! a vector that grows may reserve twice its length.

use arboret_tree::Tree;

/// The bytes that the statistics of every node of `tree` take, with arrays of a few numbers for
/// each node.
pub fn estimate_node_statistics_bytes(tree: &Tree) -> usize {
    const BYTES_PER_NODE: usize = 96;
    const BYTES_PER_OUTPUT: usize = 16;
    /// Most nodes are near the leaves, and have few of the classes.
    const MAX_MEAN_CLASS_COUNT: usize = 6;
    let schema = tree.schema();
    let output_count = schema.n_outputs().min(MAX_MEAN_CLASS_COUNT * schema.targets().len());
    tree.n_nodes() * (BYTES_PER_NODE + BYTES_PER_OUTPUT * output_count)
}

/// The peak of `estimate_bytes` when each thread processes one of `trees` at a time.
pub(crate) fn estimate_concurrent_bytes(
    trees: &[Tree],
    estimate_bytes: impl Fn(&Tree) -> usize,
) -> usize {
    let largest = trees.iter().map(estimate_bytes).max().unwrap_or(0);
    largest.saturating_mul(trees.len().min(rayon::current_num_threads()))
}
