//! Estimates of the peak memory of the exports that are built in memory, for
//! [`require_available`](arboret_data::memory::require_available). They are generous, as a string
//! that grows may reserve twice its length.

use arboret_explain::estimate_node_statistics_bytes;
use arboret_tree::{Rule, Tree};

/// What the sizes of SQL and ONNX depend on.
#[derive(Default)]
struct ModelSize {
    node_count: usize,
    /// The total length of the name of each split's feature.
    name_bytes: usize,
    listed_category_count: usize,
    /// The outputs of all leaves, without the absent classes.
    output_count: usize,
    /// The leaves with several outputs.
    mixed_leaf_count: usize,
    class_count: usize,
}

impl ModelSize {
    fn measure(trees: &[Tree]) -> Self {
        let mut size = Self::default();
        for tree in trees {
            let schema = tree.schema();
            size.node_count += tree.n_nodes();
            size.class_count = schema.classes().map_or(0, |_| schema.n_outputs());
            for node in 0..tree.n_nodes() {
                if let Some(split) = tree.split(node) {
                    size.name_bytes += schema.features()[split.feature].name.len();
                    if let Rule::Levels(codes) | Rule::EachListedLevel(codes) = split.rule {
                        size.listed_category_count += codes.len();
                    }
                } else if let Some(value) = tree.leaf_value(node) {
                    let output_count = value.outputs().count();
                    size.output_count += output_count;
                    size.mixed_leaf_count += usize::from(output_count > 1);
                }
            }
        }
        size
    }
}

/// The peak memory of [`to_sql`](crate::sql::to_sql) in bytes.
pub fn estimate_sql_bytes(trees: &[Tree]) -> usize {
    /// A query with more classes is rejected, or is a single `CASE`.
    const MAX_COMPARED_CLASSES: usize = 2000;
    let size = ModelSize::measure(trees);
    let mean_name_bytes = 2 * size.name_bytes / size.node_count.max(1);
    size.node_count * 300
        + size.name_bytes * 24
        + size.listed_category_count * (64 + 6 * mean_name_bytes)
        + size.output_count * 200
        + size.class_count.min(MAX_COMPARED_CLASSES).pow(2) * 64
}

/// The peak memory of [`to_onnx`](crate::onnx::to_onnx) in bytes.
pub fn estimate_onnx_bytes(trees: &[Tree]) -> usize {
    let size = ModelSize::measure(trees);
    // The table of distinct votes is dense.
    let vote_count = size.mixed_leaf_count + size.class_count.min(size.output_count);
    (size.node_count + size.listed_category_count) * 360
        + size.output_count * 48
        + vote_count * size.class_count * 24
}

/// The peak memory of a [`Figure`](crate::Figure) of `tree` down to `max_depth`, in bytes.
pub fn estimate_figure_bytes(tree: &Tree, max_depth: usize) -> usize {
    const BYTES_PER_SHOWN_NODE: usize = 3200;
    // In breadth-first order, the nodes down to a depth are a prefix.
    let (mut depth, mut layer) = (0, 0..1);
    while depth < max_depth && !layer.is_empty() {
        let child_count: usize = layer.clone().map(|node| tree.children(node).len()).sum();
        (depth, layer) = (depth + 1, layer.end..layer.end + child_count);
    }
    2 * estimate_node_statistics_bytes(tree) + layer.end * BYTES_PER_SHOWN_NODE
}
