//! Training statistics of internal nodes, which are derived from those of the leaves.

use arboret_data::cancellation::unwind_if_cancelled;

use crate::{LeafValue, Summaries, Tree};

impl Tree {
    /// The training statistics of every node, indexed by node. Only leaves store theirs, so each
    /// call takes a pass over the tree.
    pub fn summaries(&self) -> Summaries {
        let (mut summaries, mut scratch) = (Summaries::new(self.schema()), Vec::new());
        for node in (0..self.n_nodes()).rev() {
            self.push_node_summary(node, &mut summaries, &mut scratch);
        }
        summaries.reverse();
        if self.has_leaf_overrides() {
            summaries.clamping_leaves = self.find_clamping_leaves(&summaries);
        }
        summaries
    }

    /// Appends the summary of `node`. `summaries` ends with those of the following nodes in reverse
    /// order, up to at least its last child.
    #[inline(always)]
    fn push_node_summary(
        &self,
        node: usize,
        summaries: &mut Summaries,
        scratch: &mut Vec<(u32, f64)>,
    ) {
        if let Some(summary) = self.leaf_summary(node) {
            summaries.push(summary);
        } else {
            let first_node = node + summaries.len();
            let children = self.children(node).map(|child| first_node - child);
            summaries.push_union(children, self.criterion(), self.get_medians(node), scratch);
        }
    }

    /// The [value](Self::leaf_value) of a leaf, or the value that an internal node would have as a
    /// leaf, given the tree's [`summaries`](Self::summaries).
    ///
    /// In a tree with explicit values and one target, numeric or of two classes, that value is
    /// clamped to the range of the leaves below the node. Pruning thus keeps a tree monotonic.
    ///
    /// # Panics
    ///
    /// If `node` is out of range for the tree or for `summaries`.
    pub fn get_node_value<'a>(&'a self, node: usize, summaries: &'a Summaries) -> LeafValue<'a> {
        if self.shrinkage() == 0.0 {
            return self.get_unshrunk_node_value(node, summaries);
        }
        self.leaf_value(node).unwrap_or_else(|| {
            let table = summaries.shrunk_table.get_or_init(|| self.compute_shrunk_table());
            self.get_shrunk_value(table, node)
        })
    }

    /// As [`get_node_value`](Self::get_node_value), before any shrinkage.
    pub(crate) fn get_unshrunk_node_value<'a>(
        &'a self,
        node: usize,
        summaries: &'a Summaries,
    ) -> LeafValue<'a> {
        let source = summaries.get_clamping_leaf(node).unwrap_or(node);
        self.get_unshrunk_value(source).unwrap_or_else(|| LeafValue::Default(summaries.get(node)))
    }

    /// The outputs of [`get_node_value`](Self::get_node_value), as
    /// [`set_leaf_value`](Self::set_leaf_value) takes them, if `node` has an explicit, shrunk or clamped
    /// value.
    ///
    /// # Panics
    ///
    /// If `node` is out of range.
    pub fn copy_explicit_outputs(&self, node: usize, summaries: &Summaries) -> Option<Vec<f64>> {
        if self.shrinkage() == 0.0 && summaries.get_clamping_leaf(node).is_none() {
            return self.get_explicit_value(node).map(<[f64]>::to_vec);
        }
        let mut outputs = vec![0.0; self.schema().n_outputs()];
        self.get_node_value(node, summaries).add_to(1.0, &mut outputs);
        Some(outputs)
    }

    /// For each internal node whose default value is outside the range of its leaves' values, the
    /// leaf at the nearer end of that range.
    fn find_clamping_leaves(&self, summaries: &Summaries) -> Vec<Option<u32>> {
        if self.schema().is_multi_output() || self.schema().n_outputs() > 2 {
            return Vec::new();
        }
        // The regression value, or the probability of the second class.
        let to_scalar = |value: LeafValue<'_>| {
            let mut outputs = [0.0; 2];
            value.add_to(1.0, &mut outputs);
            outputs[self.schema().n_outputs() - 1]
        };
        let mut leaves = vec![None; self.n_nodes()];
        // For each node, the value and index of its minimum leaf and of its maximum leaf.
        let mut ranges = vec![[(0.0, 0); 2]; self.n_nodes()];
        for node in (0..self.n_nodes()).rev() {
            if let Some(value) = self.get_unshrunk_value(node) {
                ranges[node] = [(to_scalar(value), node as u32); 2];
                continue;
            }
            let [mut min, mut max] = ranges[self.children(node).start];
            for &[low, high] in &ranges[self.children(node)] {
                min = if low.0 < min.0 { low } else { min };
                max = if high.0 > max.0 { high } else { max };
            }
            ranges[node] = [min, max];
            if summaries.get(node).weight() > 0.0 {
                let value = to_scalar(LeafValue::Default(summaries.get(node)));
                leaves[node] =
                    (value < min.0).then_some(min.1).or((value > max.0).then_some(max.1));
            }
        }
        leaves
    }

    /// Each node's fraction of its parent's training weight, given the tree's
    /// [`summaries`](Self::summaries). It is 1 for the root, and equal among the children of a node
    /// without weight. Fractional instances are divided in these proportions.
    ///
    /// # Panics
    ///
    /// If `summaries` has fewer elements than the tree has nodes.
    pub fn compute_weight_fractions(&self, summaries: &Summaries) -> Vec<f64> {
        let mut fractions = vec![1.0; self.n_nodes()];
        for node in (0..self.n_nodes()).filter(|&node| !self.is_leaf(node)) {
            let (children, total) = (self.children(node), summaries.get(node).weight());
            let uniform = 1.0 / children.len() as f64;
            for child in children {
                let weight = summaries.get(child).weight();
                fractions[child] = if total > 0.0 { weight / total } else { uniform };
            }
        }
        fractions
    }

    /// Each node's impurity decrease, times its fraction of the root's weight. Zero for leaves.
    pub fn impurity_decreases(&self) -> Vec<f64> {
        let mut decreases = vec![0.0; self.n_nodes()];
        self.visit_impurity_decreases(|node, decrease| decreases[node] = decrease);
        decreases
    }

    /// Calls `visit(node, decrease)` for each split in reverse order. It holds the summaries of
    /// only about one level of the tree.
    fn visit_impurity_decreases(&self, mut visit: impl FnMut(usize, f64)) {
        const MIN_REMOVED_COUNT: usize = 1024;
        let leaves = (0..self.n_nodes()).filter_map(|node| self.leaf_summary(node));
        let root_weight: f64 = leaves.map(|leaf| leaf.weight()).sum();
        let (mut summaries, mut scratch) = (Summaries::new(self.schema()), Vec::new());
        // The weighted impurity of each of `summaries`, and the number whose parent is visited.
        let (mut impurities, mut consumed_count) = (Vec::new(), 0);
        for node in (0..self.n_nodes()).rev() {
            self.push_node_summary(node, &mut summaries, &mut scratch);
            let summary = summaries.get(impurities.len());
            let impurity = summary.weight() / root_weight * summary.impurity(self.criterion());
            impurities.push(impurity);
            if self.is_leaf(node) {
                continue;
            }
            let children = &impurities[consumed_count..][..self.children(node).len()];
            visit(node, (impurity - children.iter().rev().sum::<f64>()).max(0.0));
            consumed_count += children.len();
            if consumed_count > MIN_REMOVED_COUNT.max(impurities.len() / 2) {
                summaries.remove_first(consumed_count);
                impurities.drain(..std::mem::take(&mut consumed_count));
            }
        }
    }

    /// Each node's impurity minus the weighted mean of its children's. Zero for leaves.
    pub fn compute_split_gains(&self) -> Vec<f64> {
        let (summaries, mut gains) = (self.summaries(), self.impurity_decreases());
        let root_weight = summaries.get(0).weight();
        for (node, gain) in gains.iter_mut().enumerate().filter(|pair| *pair.1 > 0.0) {
            *gain *= root_weight / summaries.get(node).weight();
        }
        gains
    }

    /// Mean decrease in impurity (MDI): each feature's fraction of the total impurity decrease, in
    /// schema order. All zero if no split decreases the impurity.
    pub fn importances(&self) -> Vec<f64> {
        unwind_if_cancelled();
        let mut totals = vec![0.0; self.schema().features().len()];
        self.visit_impurity_decreases(|node, decrease| {
            totals[self.feature(node).unwrap_or(0)] += decrease;
        });
        normalize_importances(&totals)
    }

    /// Feature names with their [importances](Self::importances), the largest first.
    pub fn feature_importances(&self) -> Vec<(&str, f64)> {
        self.schema().ranked(&self.importances())
    }
}

/// The [importances](crate::Ensemble::importances) of an ensemble, given
/// [those](Tree::importances) of each of its trees, in order.
pub fn combine_importances(trees: impl IntoIterator<Item = Vec<f64>>) -> Vec<f64> {
    let mut trees = trees.into_iter().peekable();
    let mut totals = trees.next().unwrap_or_default();
    if trees.peek().is_none() {
        return totals;
    }
    for importances in trees {
        totals.iter_mut().zip(importances).for_each(|(total, value)| *total += value);
    }
    normalize_importances(&totals)
}

/// Scales `totals` to a sum of 1, unless all are zero.
fn normalize_importances(totals: &[f64]) -> Vec<f64> {
    let sum: f64 = totals.iter().sum();
    totals.iter().map(|total| if sum > 0.0 { total / sum } else { 0.0 }).collect()
}
