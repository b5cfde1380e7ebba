//! The part of TreeSHAP that depends only on the tree.

use std::ops::Range;

use arboret_data::Schema;
use arboret_data::cancellation::unwind_if_cancelled;
use arboret_tree::model::LeafValue;
use arboret_tree::{Criterion, Summaries, Tree};

use super::quadrature::compute_gauss_legendre;

/// A node, and the edge from its parent.
#[derive(Clone, Default)]
pub struct Edge {
    pub node: usize,
    pub depth: usize,
    /// The feature that the parent tests.
    pub feature: usize,
    /// The depth of the nearest edge above with the same feature, or 0 if there is none.
    pub previous_depth: usize,
    /// The node's fraction of its parent's training weight.
    pub cover: f64,
    /// `z`: the product of the covers of this feature's edges, down to and including this one.
    pub training_fraction: f64,
    /// The outputs that the leaves of the subtree add to, as a range of [`TreePlan::outputs`].
    pub outputs: Range<usize>,
}

pub struct TreePlan<'a> {
    pub tree: &'a Tree,
    /// In depth-first preorder. The first is the root.
    pub edges: Vec<Edge>,
    /// Pairs of an output index and a value, which is read only at leaves. A node's output indices
    /// are ascending, and a subset of its parent's.
    pub outputs: Vec<(usize, f64)>,
    /// The points and weights of the quadrature.
    pub points: Vec<(f64, f64)>,
    /// The mean leaf value, weighted by training weight.
    base: Vec<f64>,
}

impl<'a> TreePlan<'a> {
    /// The bytes that the plan of `tree` takes. `outputs` may reserve twice its length.
    pub fn estimate_bytes(tree: &Tree) -> usize {
        /// Without shrinkage, most nodes have few of the classes.
        const MAX_MEAN_OUTPUT_COUNT: usize = 4;
        let schema = tree.schema();
        let output_count = match tree.shrinkage() > 0.0 {
            true => schema.n_outputs(),
            false => schema.n_outputs().min(MAX_MEAN_OUTPUT_COUNT * schema.targets().len()),
        };
        tree.n_nodes() * (size_of::<Edge>() + 2 * output_count * size_of::<(usize, f64)>())
    }

    pub fn new(tree: &'a Tree) -> Self {
        unwind_if_cancelled();
        let summaries = tree.summaries();
        let covers = tree.compute_weight_fractions(&summaries);
        let base = compute_base(tree, &summaries);
        let mut plan = Self {
            tree,
            edges: Vec::with_capacity(tree.n_nodes()),
            outputs: Vec::new(),
            points: Vec::new(),
            base,
        };
        let outputs = plan.push_outputs(0, &summaries);
        let mut stack = vec![Edge { training_fraction: 1.0, outputs, ..Edge::default() }];
        let mut path = Vec::<Edge>::new();
        // By feature, the depth of its last edge in `path`, or 0.
        let mut last_depths = vec![0; tree.schema().features().len()];
        let (mut distinct_count, mut max_distinct_count) = (0, 0);
        while let Some(edge) = stack.pop() {
            for finished in path.drain(edge.depth..).rev() {
                last_depths[finished.feature] = finished.previous_depth;
                distinct_count -= usize::from(finished.previous_depth == 0);
            }
            last_depths[edge.feature] = edge.depth;
            distinct_count += usize::from(edge.depth > 0 && edge.previous_depth == 0);
            max_distinct_count = max_distinct_count.max(distinct_count);
            path.push(edge.clone());
            for node in tree.children(edge.node) {
                let feature = tree.feature(edge.node).unwrap_or(0);
                let (previous_depth, cover) = (last_depths[feature], covers[node]);
                let outputs = match tree.is_leaf(node) || summaries.get(node).weight() > 0.0 {
                    true => plan.push_outputs(node, &summaries),
                    false => edge.outputs.clone(),
                };
                let training_fraction = path[previous_depth].training_fraction * cover;
                let depth = edge.depth + 1;
                stack.push(Edge {
                    node,
                    depth,
                    feature,
                    previous_depth,
                    cover,
                    training_fraction,
                    outputs,
                });
            }
            plan.edges.push(edge);
        }
        plan.points = compute_gauss_legendre(max_distinct_count.div_ceil(2));
        plan
    }

    pub fn add_base(&self, sums: &mut [f64]) {
        sums.iter_mut().zip(&self.base).for_each(|(sum, base)| *sum += base);
    }

    /// For each output of `edge`: its position among those of the edge at index `parent`, its
    /// output index and its value.
    #[inline(always)]
    pub fn match_outputs(
        &self,
        edge: &Edge,
        parent: usize,
    ) -> impl Iterator<Item = (usize, usize, f64)> {
        let (parent_outputs, mut slot) = (&self.outputs[self.edges[parent].outputs.clone()], 0);
        self.outputs[edge.outputs.clone()].iter().map(move |&(output, value)| {
            while parent_outputs[slot].0 != output {
                slot += 1;
            }
            (slot, output, value)
        })
    }

    /// Appends the outputs of `node`, and returns their range.
    fn push_outputs(&mut self, node: usize, summaries: &Summaries) -> Range<usize> {
        let (start, width) = (self.outputs.len(), self.base.len());
        let is_binary = is_binary(self.tree.schema());
        let is_needed = |&(output, _): &(usize, f64)| output == 1 || !is_binary;
        let leaf_value = self.tree.leaf_value(node);
        let value = leaf_value.unwrap_or(LeafValue::Default(summaries.get(node)));
        if self.tree.schema().classes().is_none() {
            // Subtracting a constant changes no contribution, and avoids cancellation.
            let subtract_base =
                |(output, number): (usize, f64)| (output, number - self.base[output]);
            self.outputs.extend(value.outputs().map(subtract_base));
        } else if leaf_value.is_none() && self.tree.has_explicit_values() {
            // An explicit value below can have a class that the training rows here do not.
            self.outputs.extend((0..width).map(|output| (output, 0.0)).filter(is_needed));
        } else {
            self.outputs.extend(value.outputs().filter(is_needed));
        }
        start..self.outputs.len()
    }
}

/// Whether there is one target of two classes. The contributions to class 0 are then those to
/// class 1, negated, and are not computed.
pub fn is_binary(schema: &Schema) -> bool {
    schema.n_outputs() == 2 && !schema.is_multi_output()
}

fn compute_base(tree: &Tree, summaries: &Summaries) -> Vec<f64> {
    let (root, mut base) = (summaries.get(0), vec![0.0; tree.schema().n_outputs()]);
    if !tree.has_explicit_values() && *tree.criterion() != Criterion::AbsoluteError {
        // Except for medians, the mean of default leaf values is the default value of the root.
        root.add_prediction(1.0, &mut base);
        return base;
    }
    let root_weight = root.weight();
    for node in 0..tree.n_nodes() {
        if let Some(value) = tree.leaf_value(node) {
            value.add_to(summaries.get(node).weight() / root_weight, &mut base);
        }
    }
    base
}
