//! The prediction that each node of a tree would make as a leaf.

use arboret_tree::{Summaries, Tree};

use crate::encoded_dataset::EncodedDataset;

pub struct NodePredictions<'t> {
    pub tree: &'t Tree,
    pub summaries: Summaries,
    /// For each node, `width` numbers: the class code or value of each target, or every output if
    /// the loss needs them. A node with no weight and no explicit value inherits its parent's.
    values: Vec<f64>,
    pub width: usize,
}

impl<'t> NodePredictions<'t> {
    /// The predictions that `held_out` scores.
    pub fn new(tree: &'t Tree, held_out: &EncodedDataset<'_>) -> Self {
        let (summaries, schema) = (tree.summaries(), tree.schema());
        let width =
            if held_out.needs_outputs() { schema.n_outputs() } else { schema.targets().len() };
        let (mut values, mut outputs) =
            (vec![0.0; tree.n_nodes() * width], vec![0.0; schema.n_outputs()]);
        let has_own_value =
            |node| summaries.get(node).weight() > 0.0 || tree.get_explicit_value(node).is_some();
        for node in 0..tree.n_nodes() {
            let start = node * width;
            if has_own_value(node) {
                let (value, slots) =
                    (tree.get_node_value(node, &summaries), &mut values[start..][..width]);
                if held_out.needs_outputs() || held_out.costs.is_some() {
                    outputs.fill(0.0);
                    value.add_to(1.0, &mut outputs);
                    held_out.convert_outputs(&outputs, schema.classes().is_some(), slots);
                } else {
                    for (slot, value) in slots.iter_mut().zip(value.targets()) {
                        let class = || value.class().map(|class| class as f64);
                        *slot = value.number().or_else(class).unwrap_or(0.0);
                    }
                }
            }
            for child in tree.children(node) {
                values.copy_within(start..start + width, child * width);
            }
        }
        Self { tree, summaries, values, width }
    }

    /// The prediction of `node`.
    #[inline]
    pub fn get_values(&self, node: usize) -> &[f64] {
        &self.values[node * self.width..][..self.width]
    }
}
