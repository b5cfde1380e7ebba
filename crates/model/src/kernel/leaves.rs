//! The statistics and values of leaves, and their accumulation into outputs.

use std::hint::select_unpredictable;

use arboret_data::memory::prefetch;
use arboret_impurity::Median;

use super::lockstep::LeafAddress;
use super::node::Node;
use super::tree::Tree;
use super::validation::check_leaf_value;
use crate::{Error, LeafValue, Result, Stats, Summary};

impl Tree {
    /// What a leaf predicts; `None` for an internal node.
    #[inline]
    pub fn leaf_value(&self, node: usize) -> Option<LeafValue<'_>> {
        self.is_leaf(node).then(|| self.get_leaf_value(node))
    }

    #[inline]
    fn get_leaf_value(&self, leaf: usize) -> LeafValue<'_> {
        match self.shrunk_values.is_empty() {
            true => self.get_value(self.nodes[leaf]),
            false => self.get_shrunk_value(&self.shrunk_values, self.get_leaf_ordinal(leaf)),
        }
    }

    /// As [`leaf_value`](Self::leaf_value), before any shrinkage.
    #[inline]
    pub(crate) fn get_unshrunk_value(&self, node: usize) -> Option<LeafValue<'_>> {
        self.is_leaf(node).then(|| self.get_value(self.nodes[node]))
    }

    /// Builds `probability_table` if it speeds up prediction.
    pub(super) fn build_probability_table(&mut self) -> Result<()> {
        if self.prefers_probability_table {
            self.probability_table =
                self.leaves.build_probability_table(self.schema.n_outputs())?;
        }
        Ok(())
    }

    /// Whether [`set_leaf_value`](Self::set_leaf_value) or [shrinkage](Self::set_shrinkage) has changed any leaf.
    #[inline]
    pub fn has_explicit_values(&self) -> bool {
        !self.explicit_values.is_empty() || !self.shrunk_values.is_empty()
    }

    /// Whether [`set_leaf_value`](Self::set_leaf_value) has changed any leaf.
    pub fn has_leaf_overrides(&self) -> bool {
        !self.explicit_values.is_empty()
    }

    /// The value of `node` as [`set_leaf_value`](Self::set_leaf_value) takes it, if `node` is a leaf
    /// whose value before any shrinkage differs from the default of its statistics.
    #[inline]
    pub fn get_explicit_value(&self, node: usize) -> Option<&[f64]> {
        if self.explicit_values.is_empty() {
            return None;
        }
        let default = LeafValue::Default(self.leaf_prediction(node)?);
        let index = self.nodes[node].summary_index().checked_sub(self.first_explicit_summary)?;
        let width = self.schema.n_outputs();
        let value = &self.explicit_values[index * width..][..width];
        (!default.has_outputs(value)).then_some(value)
    }

    /// Makes the leaf `node` predict `value`: for each target, one number or the probability of each
    /// class. Its training statistics are unchanged. Only a value that differs from their default
    /// takes memory.
    ///
    /// # Errors
    ///
    /// If `node` is not a leaf, `value` has the wrong length, a number is NaN or not within ±1e120,
    /// the probabilities are not from 0 to 1 with a sum of 1, or the tree has shrinkage.
    pub fn set_leaf_value(&mut self, node: usize, value: &[f64]) -> Result<()> {
        let to_error = |problem| Error::Malformed { node, problem };
        let leaf = self.nodes.get(node).copied().filter(|node| node.is_leaf());
        let leaf = leaf.ok_or(to_error("does not exist, or is not a leaf"))?;
        (self.shrinkage == 0.0).ok_or(to_error("cannot be set while the tree has shrinkage"))?;
        check_leaf_value(&self.schema, value).map_err(to_error)?;
        if let Some(index) = leaf.summary_index().checked_sub(self.first_explicit_summary) {
            self.explicit_values[index * value.len()..][..value.len()].copy_from_slice(value);
        } else if !self.get_value(leaf).has_outputs(value) {
            // Other leaves can have the same summary index, so this one needs its own copy.
            let index = self.leaves.push_copy(leaf.summary_index());
            self.first_explicit_summary = self.first_explicit_summary.min(index);
            self.explicit_values.extend(value);
            let new_leaf = Node::new_leaf(index, None);
            self.nodes[node] = if leaf.is_empty() { new_leaf.with_empty_flag() } else { new_leaf };
        }
        Ok(())
    }

    /// The statistics that give a leaf its default value: its own or, if no training row reached
    /// it, those of its nearest ancestor with rows. `None` for an internal node.
    ///
    /// Use [`leaf_value`](Self::leaf_value) for what the leaf predicts.
    #[inline]
    pub fn leaf_prediction(&self, node: usize) -> Option<Summary<'_>> {
        self.is_leaf(node).then(|| self.leaves.get(self.nodes[node].summary_index()))
    }

    /// The training statistics of a leaf. `None` for an internal node, or a leaf that no training
    /// row reached.
    #[inline]
    pub fn leaf_summary(&self, node: usize) -> Option<Summary<'_>> {
        self.leaf_prediction(node).filter(|_| !self.nodes[node].is_empty())
    }

    /// Adds the value of `leaf` before any shrinkage to `outputs`, and returns its training weight.
    #[inline(always)]
    pub(crate) fn add_unshrunk_value(&self, leaf: usize, outputs: &mut [f64]) -> f64 {
        let node = self.nodes[leaf];
        let summary = self.leaves.get(node.summary_index());
        let is_default = node.summary_index() < self.first_explicit_summary;
        let weight = match summary.stats {
            Stats::Numbers(moments) if is_default => {
                outputs[0] += moments.mean;
                moments.weight
            }
            Stats::Classes { codes: &[class], weights: &[weight] } if is_default => {
                outputs[class as usize] += 1.0;
                weight
            }
            _ => {
                self.get_value(node).add_to(1.0, outputs);
                summary.weight()
            }
        };
        if node.is_empty() { 0.0 } else { weight }
    }

    /// The median of each target at the internal `node` of a tree whose criterion is absolute error.
    /// Otherwise empty.
    #[inline]
    pub fn get_medians(&self, node: usize) -> &[Median] {
        if self.medians.is_empty() || self.is_leaf(node) {
            return &[];
        }
        let target_count = self.schema.targets().len();
        &self.medians[self.median_indices[node] as usize * target_count..][..target_count]
    }

    #[inline]
    fn get_value(&self, leaf: Node) -> LeafValue<'_> {
        let Some(index) = leaf.summary_index().checked_sub(self.first_explicit_summary) else {
            return LeafValue::Default(self.leaves.get(leaf.summary_index()));
        };
        let width = self.schema.n_outputs();
        LeafValue::from_outputs(&self.schema, &self.explicit_values[index * width..][..width])
    }

    /// Adds the output for one row to `sums` by the general traversal, which supports fractional
    /// instances. `get_feature` returns the row's value of a feature.
    pub(super) fn add_fractional_outputs(
        &self,
        get_feature: impl Fn(usize) -> f64,
        sums: &mut [f64],
    ) {
        self.for_each_leaf(get_feature, |leaf, fraction| {
            self.get_leaf_value(leaf).add_to(fraction, sums);
        });
    }

    /// For each `(row, leaf)`, adds the leaf's value to `sums[row * width..][..width]`.
    #[inline(always)]
    pub(super) fn add_leaf_values(
        &self,
        leaves: impl ExactSizeIterator<Item = (usize, LeafAddress)>,
        width: usize,
        sums: &mut [f64],
    ) {
        // A local slice stays in registers, whereas a field would be reloaded after each store.
        let tree_nodes = &self.nodes[..];
        let leaves = leaves.map(move |(row, leaf)| (row, leaf.to_index_in(tree_nodes)));
        if !self.shrunk_values.is_empty() {
            if !self.block_ordinals.is_empty() {
                let ordinals = leaves.map(|(row, leaf)| (row, self.get_leaf_ordinal(leaf)));
                return self.add_shrunk_values(ordinals, width, sums);
            }
            let ordinals = leaves.map(move |(row, leaf)| (row, tree_nodes[leaf].leaf_ordinal()));
            return self.add_shrunk_values(ordinals, width, sums);
        }
        let nodes = leaves.map(move |(row, leaf)| (row, tree_nodes[leaf]));
        let to_summary = |(row, leaf): (usize, Node)| (row, leaf.summary_index());
        if !self.explicit_values.is_empty() {
            self.add_explicit_values(nodes, width, sums);
        } else if let numbers @ [_, ..] = self.leaves.numbers() {
            add_table_rows(nodes.map(to_summary), numbers, width, sums);
        } else if self.probability_table.is_empty() {
            self.add_votes(nodes, width, sums);
        } else {
            add_table_rows(nodes.map(to_summary), &self.probability_table, width, sums);
        }
    }

    /// [`add_leaf_values`](Self::add_leaf_values) for a tree whose leaves mostly have one class.
    ///
    /// It loads a batch of classes before it stores any sum, for the reason that
    /// [`lockstep`](super::lockstep) gives.
    #[inline(always)]
    fn add_votes(
        &self,
        mut leaves: impl ExactSizeIterator<Item = (usize, Node)>,
        width: usize,
        sums: &mut [f64],
    ) {
        const BATCH_SIZE: usize = 8;
        let locate_vote = |row: usize, leaf: Node, sums: &mut [f64]| {
            if leaf.only_class().is_none() {
                self.add_proportions(leaf.summary_index(), &mut sums[row * width..]);
            }
            leaf.only_class().map(|class| row * width + class)
        };
        while leaves.len() >= BATCH_SIZE {
            let mut indices = [usize::MAX; BATCH_SIZE];
            for index in &mut indices {
                let vote = leaves.next().and_then(|(row, leaf)| locate_vote(row, leaf, sums));
                *index = vote.unwrap_or(usize::MAX);
            }
            for index in indices {
                if let Some(sum) = sums.get_mut(index) {
                    *sum += 1.0;
                }
            }
        }
        for (row, leaf) in leaves {
            if let Some(index) = locate_vote(row, leaf, sums) {
                sums[index] += 1.0;
            }
        }
    }

    /// For each `(row, ordinal)`, adds the shrunk value of that leaf to the row's `sums`.
    #[inline(always)]
    fn add_shrunk_values(
        &self,
        ordinals: impl Iterator<Item = (usize, usize)>,
        width: usize,
        sums: &mut [f64],
    ) {
        match self.get_shrunk_outputs().start {
            0 => add_table_rows(ordinals, &self.shrunk_values, width, sums),
            _ => add_two_class_rows(ordinals, &self.shrunk_values, sums),
        }
    }

    /// Not inlined, to keep the loop over pure leaves small.
    #[cold]
    #[inline(never)]
    fn add_proportions(&self, summary_index: usize, sums: &mut [f64]) {
        self.leaves.get(summary_index).add_prediction(1.0, sums);
    }

    /// [`add_leaf_values`](Self::add_leaf_values) for a tree with explicit values. Not inlined, to
    /// keep the loops for default values small.
    #[inline(never)]
    fn add_explicit_values(
        &self,
        leaves: impl Iterator<Item = (usize, Node)>,
        width: usize,
        sums: &mut [f64],
    ) {
        let defaults = match self.leaves.numbers() {
            [] => &self.probability_table[..],
            numbers => numbers,
        };
        if defaults.is_empty() {
            return leaves.for_each(|(row, leaf)| {
                self.get_value(leaf).add_to(1.0, &mut sums[row * width..])
            });
        }
        let (explicit, first_explicit) = (&self.explicit_values[..], self.first_explicit_summary);
        // Whether a leaf of a monotonic tree is clipped is unpredictable.
        let locate_value = |leaf: Node| {
            let index = leaf.summary_index();
            let explicit_entry = (explicit, index.wrapping_sub(first_explicit));
            select_unpredictable(index < first_explicit, (defaults, index), explicit_entry)
        };
        let entries = leaves.map(|(row, leaf)| (row, locate_value(leaf)));
        if width == 1 {
            return entries.for_each(|(row, (table, index))| sums[row] += table[index]);
        }
        for (row, (table, index)) in entries {
            let values = &table[index * width..][..width];
            sums[row * width..].iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        }
    }
}

/// For each `(row, index)`, adds the `width` values at that index of `table` to those of the row in `sums`.
#[inline(always)]
fn add_table_rows(
    leaves: impl Iterator<Item = (usize, usize)>,
    table: &[f64],
    width: usize,
    sums: &mut [f64],
) {
    if width == 1 {
        for (row, index) in leaves {
            sums[row] += table[index];
        }
    } else if width == 2 {
        // Binary classification is the most common case, so it has a fixed-width loop.
        let (table, sums) = (table.as_chunks::<2>().0, sums.as_chunks_mut::<2>().0);
        for (row, index) in leaves {
            let ([first, second], previous) = (table[index], sums[row]);
            sums[row] = [previous[0] + first, previous[1] + second];
        }
    } else {
        for (row, index) in leaves {
            let values = &table[index * width..][..width];
            sums[row * width..].iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        }
    }
}

/// As [`add_table_rows`], for a `table` of the probabilities of the second of two classes.
#[inline(always)]
fn add_two_class_rows(
    leaves: impl Iterator<Item = (usize, usize)>,
    table: &[f64],
    sums: &mut [f64],
) {
    let sums = sums.as_chunks_mut::<2>().0;
    for (row, index) in leaves {
        let (second, previous) = (table[index], sums[row]);
        sums[row] = [previous[0] + (1.0 - second), previous[1] + second];
    }
}

/// Prefetches the shrunk or regression values of `leaves`, which has `row_count` entries for each tree. With
/// few rows, the loop in [`Tree::add_leaf_values`] is too short for its cache misses to overlap.
#[inline(never)]
pub fn prefetch_means(trees: &[Tree], leaves: &[LeafAddress], row_count: usize) {
    let is_shrunk = !trees[0].shrunk_values.is_empty();
    if trees.len() == 1 || !is_shrunk && trees[0].leaves.numbers().is_empty() {
        return;
    }
    // In regression, every output is also a shrunk output.
    let width = trees[0].get_shrunk_outputs().len();
    for (tree, leaves) in trees.iter().zip(leaves.chunks(row_count)) {
        for leaf in leaves {
            let (table, index) = match is_shrunk {
                true => (&tree.shrunk_values[..], tree.get_leaf_ordinal(leaf.to_index(tree))),
                false => (tree.leaves.numbers(), tree.nodes[leaf.to_index(tree)].summary_index()),
            };
            prefetch(table.as_ptr().wrapping_add(index * width));
        }
    }
}
