//! Turns one pending node at a time into a split or a leaf.

use std::ops::Range;
use std::sync::Arc;

use arboret_data::{Column, Random, Schema};
use arboret_model::{Criterion, Summary, TreeBuilder};
use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::draft::TreeDraft;
use super::multiway::partition_general;
use super::partition::{BinaryTest, Partitioner};
use super::thresholds::{DeferredThreshold, resolve_thresholds};
use crate::Result;
use crate::node_rows::NodeRows;
use crate::objective::{AnyObjective, GroupScorer, LeafBuffers, TargetSummarizer};
use crate::policy::{
    Constraints, FeatureOrder, FeatureSampler, SearchMethod, ValueBounds, get_constrained_value,
};
use crate::search::{BestSplit, Searcher, TreeContext};

#[derive(Clone, Copy, Default)]
pub struct NodeInfo {
    /// The index in the builder.
    pub index: usize,
    pub depth: usize,
    pub seed: u64,
    pub bounds: ValueBounds,
}

impl NodeInfo {
    #[inline(always)]
    pub fn create_child(self, first_child: usize, branch: usize) -> Self {
        let seed = Random::derive(self.seed, branch as u64);
        Self { index: first_child + branch, depth: self.depth + 1, seed, ..self }
    }
}

/// A node that is not yet a split or a leaf.
#[derive(Default)]
pub struct PendingNode {
    pub info: NodeInfo,
    pub rows: NodeRows,
}

pub struct NodeSplitter {
    pub draft: TreeDraft,
    /// The result of [`Self::find_split`].
    pub best: BestSplit,
    searcher: Searcher,
    partitioner: Partitioner,
    pub leaf_buffers: LeafBuffers,
    /// It summarises the leaves if there is a [`GroupScorer`].
    summarizer: Option<Box<TargetSummarizer>>,
}

impl NodeSplitter {
    pub fn new(
        builder: TreeBuilder,
        objective: &AnyObjective,
        criterion: &Criterion,
        schema: &Arc<Schema>,
        constraints: &Constraints,
    ) -> Self {
        let (best, partitioner, leaf_buffers) = Default::default();
        let searcher = Searcher::new(objective, criterion, schema, constraints);
        let summarizer =
            searcher.get_group_scorer().map(|_| TargetSummarizer::new(criterion, schema).into());
        Self {
            draft: TreeDraft::new(builder),
            best,
            searcher,
            partitioner,
            leaf_buffers,
            summarizer,
        }
    }

    /// The objective, unless a [`GroupScorer`] replaces it.
    pub fn get_plain_objective(&self) -> Option<&AnyObjective> {
        self.summarizer.is_none().then_some(&self.searcher.scorer.objective)
    }

    #[inline(always)]
    pub fn get_sampler(&mut self) -> &mut FeatureSampler {
        &mut self.searcher.sampler
    }

    /// Either records the subtree of `node` and returns false, or splits it as
    /// [`Self::apply_binary_split`] does.
    #[inline(always)]
    pub fn split_node<S: Simd>(
        &mut self,
        simd: S,
        tree: &TreeContext<'_>,
        node: &mut PendingNode,
        smaller_child: &mut PendingNode,
    ) -> Result<bool> {
        if node.rows.len == 2
            && self.can_split_pairs_directly(tree)
            && self.try_split_pair(tree, node)
        {
            return Ok(false);
        }
        let is_split = self.find_split(simd, tree, node)?;
        match is_split {
            true => self.apply_binary_split(simd, tree, node, smaller_child),
            false => self.record_leaf(tree, node),
        }
        Ok(is_split)
    }

    /// Returns whether `node` should be split, and if so sets `self.best`.
    #[inline(always)]
    pub fn find_split<S: Simd>(
        &mut self,
        simd: S,
        tree: &TreeContext<'_>,
        node: &PendingNode,
    ) -> Result<bool> {
        if !is_splittable(tree, node) {
            return Ok(false);
        }
        let NodeInfo { seed, bounds, .. } = node.info;
        self.searcher.search_node(simd, tree, &node.rows, seed, bounds, &mut self.best)?;
        if let Some(scorer) = self.searcher.get_group_scorer() {
            self.draft.builder.set_medians(node.info.index, scorer.get_medians())?;
        }
        Ok(tree.accepts_split(&self.best, || self.get_real_gain()))
    }

    /// The impurity decrease times the weight of the last node that was searched.
    pub fn get_real_gain(&self) -> f64 {
        self.searcher.to_real_gain(self.best.score + self.best.gain_penalty)
    }

    /// The gain penalty of the last node that was searched, in the units of [`Self::get_real_gain`].
    pub fn get_real_gain_penalty(&self) -> f64 {
        self.searcher.to_real_gain(self.best.gain_penalty)
    }

    /// Restores the result of a node that was searched earlier.
    pub fn restore_best_split(&mut self, best: BestSplit) {
        self.best = best;
        self.searcher.exhaustive.invalidate_cache();
    }

    /// Splits `node` by `self.best`. It becomes the larger child, and `smaller_child` the other.
    #[simd]
    pub fn apply_binary_split<S: Simd>(
        &mut self,
        simd: S,
        tree: &TreeContext<'_>,
        node: &mut PendingNode,
        smaller_child: &mut PendingNode,
    ) {
        let (info, feature) = (node.info, self.best.feature.column);
        let cached_ranks = self.searcher.exhaustive.get_cached_ranks(tree.ranks, self.best.feature);
        let partition = self.partitioner.partition_rows(
            simd,
            tree,
            &self.best,
            cached_ranks,
            &mut node.rows,
            &mut smaller_child.rows,
        );
        let (missing_right, smaller_branch) = (partition.missing_right, partition.smaller_branch);
        let separates_missing = matches!(partition.test, BinaryTest::Threshold(f64::INFINITY));
        let first_child =
            self.draft.push_binary_split(info.index, feature, partition.test, missing_right);
        smaller_child.info = info.create_child(first_child, smaller_branch);
        node.info = info.create_child(first_child, 1 - smaller_branch);
        if let Some(monotonicity) = tree.monotonic.get(feature)
            && !separates_missing
        {
            let mut children = [smaller_child, node];
            children.rotate_left(smaller_branch);
            let values = children.each_ref().map(|child| self.compute_value(tree, &child.rows));
            let bounds = info.bounds.divide(monotonicity, values);
            children.into_iter().zip(bounds).for_each(|(child, bounds)| child.info.bounds = bounds);
        }
    }

    /// The value that a monotonic constraint applies to.
    fn compute_value(&mut self, tree: &TreeContext<'_>, rows: &NodeRows) -> f64 {
        let range = 0..rows.len;
        if let Some(summarizer) = &mut self.summarizer {
            return get_constrained_value(summarizer.summarize_rows(
                tree.get_targets(),
                rows,
                range,
            ));
        }
        let sum: f64 = match rows.optional_columns.has_values {
            true => range.map(|index| rows.get_weight(index) * rows.values[index]).sum(),
            false => {
                range.map(|index| rows.get_weight(index) * f64::from(rows.get_class(index))).sum()
            }
        };
        sum / rows.total_weight
    }

    /// Splits `node` by `self.best` with any number of branches, or with fractional instances.
    /// Appends the children that have rows to `children`.
    pub fn apply_general_split(
        &mut self,
        tree: &TreeContext<'_>,
        node: &PendingNode,
        children: &mut Vec<PendingNode>,
    ) -> Result<()> {
        let partition = partition_general(tree, &node.rows, &self.best);
        let first_child = self.draft.builder.split(node.info.index, &partition.split)?.start;
        self.draft.deferred_thresholds.extend(partition.adjacent_rows.map(|adjacent_rows| {
            DeferredThreshold {
                node: node.info.index as u32,
                feature: self.best.feature.column,
                adjacent_rows,
            }
        }));
        for (branch, rows) in partition.branches {
            children.push(PendingNode { info: node.info.create_child(first_child, branch), rows });
        }
        Ok(())
    }

    /// Whether [`Self::try_split_pair`] gives the same tree as a search would: any candidate that
    /// separates two rows is allowed, and features are searched in the order of sampling.
    #[inline(always)]
    fn can_split_pairs_directly(&self, tree: &TreeContext<'_>) -> bool {
        tree.feature_order == FeatureOrder::Sampled
            && tree.policy.search == SearchMethod::Exhaustive
            && tree.constraints.min_impurity_decrease == 0.0
            && tree.constraints.min_weight_fraction_leaf == 0.0
            && !self.searcher.scorer.objective.restricts_branches()
            && !self.searcher.get_group_scorer().is_some_and(GroupScorer::uses_medians)
    }

    /// Splits a node of two rows into two leaves; a third of a forest's splits are of this kind.
    /// Returns false if a search is needed, as with a missing number.
    #[inline(always)]
    fn try_split_pair(&mut self, tree: &TreeContext<'_>, node: &PendingNode) -> bool {
        let PendingNode { info, rows } = node;
        if !is_splittable(tree, node) {
            return false;
        }
        let Some((feature, ranks)) = self.select_pair_feature(tree, node) else { return false };
        let is_categorical = tree.get_cardinality(feature).is_some();
        let is_missing = |index: usize| tree.ranks.is_missing(feature, ranks[index]);
        let is_reversed = match is_categorical {
            // With several targets, the search orders categories differently.
            true if self.summarizer.is_some() => return false,
            // The category of the lower mean goes left. Rows are already sorted by class.
            true => rows.optional_columns.has_values && rows.values[0] > rows.values[1],
            false if is_missing(0) || is_missing(1) => return false,
            false => ranks[0] > ranks[1],
        };
        let (left, right) = (usize::from(is_reversed), usize::from(!is_reversed));
        let is_right_heavier = rows.get_weight(right) > rows.get_weight(left);
        let missing_right = is_missing(right) || !is_missing(left) && is_right_heavier;
        let first_child = if is_categorical {
            let codes = std::iter::once(ranks[if missing_right { left } else { right }] as u32 - 1);
            self.draft.builder.push_category_split(
                info.index,
                feature as usize,
                codes,
                missing_right,
            )
        } else {
            let adjacent_rows = [rows.ids[left], rows.ids[right]];
            self.draft.push_binary_split(
                info.index,
                feature,
                BinaryTest::BetweenRows(adjacent_rows),
                missing_right,
            )
        };
        for (child, index) in (first_child..).zip([left, right]) {
            self.push_leaf(tree, child, rows, index..index + 1);
        }
        true
    }

    /// The feature that a search would select in a node of two rows, with the rows' ranks; `None`
    /// if only the search can tell.
    ///
    /// Every feature that differs has the same gain, and the correction for chance cancels all of
    /// it. So the first uncorrected feature that differs wins, or else the first corrected one.
    #[inline(always)]
    fn select_pair_feature(
        &mut self,
        tree: &TreeContext<'_>,
        PendingNode { info, rows }: &PendingNode,
    ) -> Option<(u32, [i32; 2])> {
        let mut random = Random::new(info.seed);
        self.searcher.sampler.reset();
        if let Some(ranks) = tree.ranks.get_sparse() {
            self.searcher.node_entries.load_node(ranks, rows, 1);
        }
        let (mut first_corrected, mut sampled_count) = (None, 0);
        while let [feature] = *self.searcher.sampler.sample_features(1, &mut random) {
            sampled_count += 1;
            if !self.searcher.node_entries.may_have_entries(feature) {
                continue;
            }
            let ranks = tree.ranks.get_rank_pair(feature, rows);
            if ranks[0] == ranks[1] {
                continue;
            }
            if let Some(monotonicity) = tree.monotonic.get(feature) {
                if tree.ranks.is_missing(feature, ranks[0].min(ranks[1])) {
                    return None;
                }
                let get_value = |index: usize| match rows.optional_columns.has_values {
                    true => rows.values[index],
                    false => rows.get_class(index).into(),
                };
                let left = usize::from(ranks[0] > ranks[1]);
                if !info.bounds.allows(monotonicity, [get_value(left), get_value(1 - left)]) {
                    continue;
                }
            }
            if !tree.has_high_cardinality(feature) {
                // The search samples past `sampled_feature_count` unless the corrected score, which
                // is zero up to rounding, is positive.
                let is_searched = first_corrected.is_none()
                    || sampled_count <= tree.constraints.sampled_feature_count;
                return is_searched.then_some((feature, ranks));
            }
            if first_corrected.is_none() {
                // Class factors of zero, or a constant target among several, can remove the penalty.
                if self.searcher.scorer.objective.has_class_factors() || self.summarizer.is_some() {
                    return None;
                }
                first_corrected = Some((feature, ranks));
                if tree.corrects_all_features() {
                    break;
                }
            }
        }
        first_corrected
    }

    #[inline(always)]
    pub fn record_leaf(&mut self, tree: &TreeContext<'_>, node: &PendingNode) {
        self.push_leaf(tree, node.info.index, &node.rows, 0..node.rows.len);
    }

    /// Sets the thresholds of the splits so far.
    pub fn resolve_thresholds(&mut self, tree: &TreeContext<'_>) {
        resolve_thresholds(tree, &mut self.draft.deferred_thresholds, &mut self.draft.builder);
    }

    #[inline(always)]
    fn push_leaf(
        &mut self,
        tree: &TreeContext<'_>,
        node: usize,
        rows: &NodeRows,
        range: Range<usize>,
    ) {
        if let Some(summarizer) = &mut self.summarizer {
            return summarizer.push_leaf(
                &mut self.draft.builder,
                node,
                tree.get_targets(),
                rows,
                range,
            );
        }
        let row_count = range.len();
        let stats =
            self.searcher.scorer.objective.summarize_leaf(rows, range, &mut self.leaf_buffers);
        self.draft.builder.push_leaf(node, Summary { rows: row_count, stats });
    }
}

#[inline(always)]
fn is_splittable(tree: &TreeContext<'_>, node: &PendingNode) -> bool {
    tree.constraints.allows_split(node.rows.len, node.info.depth)
        && !(node.rows.is_pure() && are_constant(&tree.get_targets()[1..], &node.rows))
}

/// Whether each of `targets` has only one value in `rows`.
#[inline(always)]
fn are_constant(targets: &[Column], rows: &NodeRows) -> bool {
    fn is_constant<T: PartialEq>(values: &[T], ids: &[u32]) -> bool {
        ids.iter().all(|&id| values[id as usize] == values[ids[0] as usize])
    }
    targets.iter().all(|target| match target {
        Column::Numeric(values) => is_constant(values, &rows.ids[..rows.len]),
        Column::Categorical { codes, .. } => is_constant(codes, &rows.ids[..rows.len]),
    })
}
