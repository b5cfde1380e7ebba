//! Queues the smallest nodes by their number of rows, and grows their subtrees with the
//! [kernel of lanes](crate::search::lanes). A node's seed depends only on its parent's, so the order
//! in which nodes are split does not affect the tree.

use std::hint::select_unpredictable;

use arboret_model::{Stats, Summary};
use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::node_splitter::{NodeInfo, NodeSplitter, PendingNode};
use super::partition::BinaryTest;
use crate::Result;
use crate::node_rows::{COUNT_MASK, OptionalColumns, are_integers, pack_class_count};
use crate::objective::AnyObjective;
use crate::policy::{Arity, FeatureOrder, SearchMethod};
use crate::search::TreeContext;
use crate::search::lanes::{
    LaneBatch, LaneObjective, LaneRow, LaneSearch, MAX_LANE_CLASSES, MAX_LANE_ROWS,
    MAX_LANE_WEIGHT, MAX_SLOTS,
};
use crate::simd::lanes::LANES;

/// More queued rows fill more lanes, but their ranks must still be in the cache.
const MAX_QUEUED_ROWS: usize = 8192;
/// The queue of the nodes that are known to be leaves.
const LEAVES: usize = 0;

#[derive(Clone, Copy, Default)]
struct QueuedNode {
    seed: u64,
    index: u32,
    depth: u32,
    /// The range of its rows in [`LaneQueue::rows`].
    start: u32,
    len: u16,
    weight: u16,
}

pub struct LaneQueue {
    objective: AnyObjective,
    lane_objective: LaneObjective,
    has_categories: bool,
    rows: Vec<LaneRow>,
    /// By number of rows, except for [`LEAVES`].
    queues: [Vec<QueuedNode>; MAX_LANE_ROWS + 1],
    batch: Box<LaneBatch>,
    search: Box<LaneSearch>,
    category_ranks: Vec<u32>,
    /// A node that the kernel rejected, and its smaller child.
    rejected: [PendingNode; 2],
}

impl LaneQueue {
    /// `None` if the kernel does not support the objective of `splitter`.
    pub fn new(splitter: &NodeSplitter, cardinalities: &[Option<u32>]) -> Option<Self> {
        let objective = splitter.get_plain_objective()?.clone();
        Some(Self {
            lane_objective: LaneObjective::new(&objective)?,
            objective,
            has_categories: cardinalities.iter().any(Option::is_some),
            rows: Vec::new(),
            category_ranks: Vec::new(),
            queues: std::array::from_fn(|_| Vec::new()),
            batch: Box::default(),
            search: Box::default(),
            rejected: Default::default(),
        })
    }

    /// Whether every candidate that separates the rows of a node is allowed in `tree`, and the kernel
    /// supports its search.
    pub fn supports_tree(tree: &TreeContext<'_>) -> bool {
        let constraints = tree.constraints;
        tree.policy.search == SearchMethod::Exhaustive
            && tree.policy.arity == Arity::Binary
            && !matches!(tree.feature_order, FeatureOrder::Only(_))
            && tree.ranks.get_sparse().is_none()
            && tree.monotonic.is_empty()
            && constraints.min_leaf_rows == 1
            && constraints.min_weight_fraction_leaf == 0.0
            && constraints.min_impurity_decrease == 0.0
            && constraints.sampled_feature_count <= MAX_SLOTS
    }

    /// Whether a tree of `row_count` rows has enough small nodes to gain from batches. A classification
    /// has far fewer, as most of its small nodes are pure.
    pub fn can_fill_lanes(&self, row_count: usize) -> bool {
        row_count >= if self.lane_objective == LaneObjective::SquaredError { 40 } else { 400 }
    }

    pub fn is_full(&self) -> bool {
        self.rows.len() >= MAX_QUEUED_ROWS
    }

    /// Queues `node` and returns true, if it is small enough and its weights are integers.
    #[inline(always)]
    pub fn try_push(
        &mut self,
        tree: &TreeContext<'_>,
        PendingNode { info, rows }: &PendingNode,
    ) -> bool {
        let (len, OptionalColumns { has_weights, has_values }) = (rows.len, rows.optional_columns);
        if len > MAX_LANE_ROWS || rows.total_weight > f64::from(MAX_LANE_WEIGHT) {
            return false;
        }
        let words = &rows.packed_class_counts[..len];
        let count_classes =
            || 1 + words.windows(2).filter(|pair| (pair[0] ^ pair[1]) >> 16 != 0).count();
        let class_range = (rows.get_class(len - 1) - rows.get_class(0)) as usize;
        if class_range >= MAX_LANE_CLASSES && count_classes() > MAX_LANE_CLASSES
            || has_weights && !are_integers(&rows.weights[..len])
        {
            return false;
        }
        let start = self.rows.len();
        self.rows.extend(rows.ids[..len].iter().zip(words).enumerate().map(
            |(index, (&id, &word))| LaneRow {
                id,
                word: if has_weights {
                    pack_class_count(word >> 16, rows.weights[index] as u32)
                } else {
                    word
                },
                value: if has_values { rows.values[index] } else { 0.0 },
            },
        ));
        self.push_node(tree, *info, start, len, rows.total_weight as u32);
        true
    }

    #[inline(always)]
    fn push_node(
        &mut self,
        tree: &TreeContext<'_>,
        info: NodeInfo,
        start: usize,
        len: usize,
        weight: u32,
    ) {
        let is_pure = self.lane_objective != LaneObjective::SquaredError
            && (self.rows[start].word ^ self.rows[start + len - 1].word) >> 16 == 0;
        let is_leaf = is_pure | !tree.constraints.allows_split(len, info.depth);
        self.queues[select_unpredictable(is_leaf, LEAVES, len)].push(QueuedNode {
            seed: info.seed,
            index: info.index as u32,
            depth: info.depth as u32,
            start: start as u32,
            len: len as u16,
            weight: weight as u16,
        });
    }

    /// Grows the subtrees of all queued nodes. A child has fewer rows than its parent, so one pass from
    /// the longest nodes empties every queue.
    #[simd]
    pub fn grow_subtrees<S: Simd>(
        &mut self,
        simd: S,
        tree: &TreeContext<'_>,
        splitter: &mut NodeSplitter,
    ) -> Result<()> {
        tree.observer.check()?;
        for len in (2..=MAX_LANE_ROWS).rev() {
            let mut queue = std::mem::take(&mut self.queues[len]);
            self.batch.reset(tree, len);
            for nodes in queue.chunks(LANES) {
                self.split_batch(simd, tree, splitter, nodes, len)?;
            }
            queue.clear();
            self.queues[len] = queue;
        }
        for node in self.queues[LEAVES].drain(..) {
            let rows = &self.rows[node.start as usize..][..node.len.into()];
            let get_weight = |row: &LaneRow| f64::from(row.word & COUNT_MASK);
            let (codes, weights) = ([rows[0].word >> 16], [node.weight.into()]);
            let stats = match self.lane_objective {
                LaneObjective::SquaredError => self
                    .objective
                    .summarize_values(rows.iter().map(|row| (row.value, get_weight(row)))),
                _ if rows[rows.len() - 1].word >> 16 == codes[0] => {
                    Stats::Classes { codes: &codes, weights: &weights }
                }
                _ => splitter
                    .leaf_buffers
                    .sum_sorted_classes(rows.iter().map(|row| (row.word >> 16, get_weight(row)))),
            };
            splitter
                .draft
                .builder
                .push_leaf(node.index as usize, Summary { rows: rows.len(), stats });
        }
        self.rows.clear();
        Ok(())
    }

    /// Splits up to eight `nodes` of `len` rows, and queues their children.
    #[inline(always)]
    fn split_batch<S: Simd>(
        &mut self,
        simd: S,
        tree: &TreeContext<'_>,
        splitter: &mut NodeSplitter,
        nodes: &[QueuedNode],
        len: usize,
    ) -> Result<()> {
        for (lane, node) in nodes.iter().enumerate() {
            let rows = &self.rows[node.start as usize..][..len];
            self.batch.load_node(tree, splitter.get_sampler(), lane, rows, node.seed);
        }
        self.batch.load_ranks(simd, tree, splitter.get_sampler(), nodes.len());
        self.search.search_batch(
            simd,
            tree,
            &self.objective,
            self.lane_objective,
            self.has_categories,
            &mut self.batch,
        );
        for (lane, node) in nodes.iter().enumerate().take(LANES) {
            let is_set = |lanes: u8| lanes >> lane & 1 == 1;
            if is_set(self.batch.constant_lanes | self.search.pure_lanes) {
                self.queues[LEAVES].push(*node);
                continue;
            } else if is_set(self.search.rejected_lanes) {
                self.split_rejected(simd, tree, splitter, node)?;
                continue;
            }
            let (batch, sides, start) = (&*self.batch, &self.search.sides, node.start as usize);
            let rows = &mut self.rows[start..start + len];
            for index in 0..len.min(MAX_LANE_ROWS) {
                let (id, word, value) =
                    (batch.ids[index][lane], batch.words[index][lane], batch.values[index][lane]);
                rows[sides.destinations[index][lane] as usize] = LaneRow { id, word, value };
            }
            let (info, feature, left_count) =
                (node.get_info(), sides.features[lane], sides.left_counts[lane] as usize);
            let missing_right = is_set(sides.missing_right_lanes);
            let (test, missing_right) = if self.has_categories
                && tree.get_cardinality(feature).is_some()
            {
                let left_category_count =
                    list_categories(tree, feature, rows, left_count, &mut self.category_ranks);
                BinaryTest::from_subsets(&self.category_ranks, left_category_count, missing_right)
            } else if is_set(sides.is_missing_lanes) {
                (BinaryTest::Threshold(f64::INFINITY), missing_right)
            } else {
                (
                    BinaryTest::BetweenRows([
                        sides.adjacent_rows[0][lane],
                        sides.adjacent_rows[1][lane],
                    ]),
                    missing_right,
                )
            };
            let first_child =
                splitter.draft.push_binary_split(info.index, feature, test, missing_right);
            let weights = [sides.weights[0][lane], sides.weights[1][lane]];
            self.push_node(tree, info.create_child(first_child, 0), start, left_count, weights[0]);
            self.push_node(
                tree,
                info.create_child(first_child, 1),
                start + left_count,
                len - left_count,
                weights[1],
            );
        }
        Ok(())
    }

    /// Splits `node` by the other kernels, and queues its children.
    #[simd]
    fn split_rejected<S: Simd>(
        &mut self,
        simd: S,
        tree: &TreeContext<'_>,
        splitter: &mut NodeSplitter,
        node: &QueuedNode,
    ) -> Result<()> {
        let [mut pending, mut smaller_child] = std::mem::take(&mut self.rejected);
        let has_values = self.lane_objective == LaneObjective::SquaredError;
        let (rows, source) =
            (&mut pending.rows, &self.rows[node.start as usize..][..node.len.into()]);
        rows.reset(source.len(), OptionalColumns { has_weights: false, has_values });
        for (index, row) in source.iter().enumerate() {
            (rows.ids[index], rows.packed_class_counts[index]) = (row.id, row.word);
            if has_values {
                rows.values[index] = row.value;
            }
        }
        (rows.total_weight, pending.info) = (node.weight.into(), node.get_info());
        if splitter.split_node(simd, tree, &mut pending, &mut smaller_child)? {
            let is_queued = self.try_push(tree, &pending) && self.try_push(tree, &smaller_child);
            assert!(is_queued, "the children of a queued node are small enough");
        }
        self.rejected = [pending, smaller_child];
        Ok(())
    }
}

/// Writes the distinct ranks of `feature` in `rows`, and returns how many are of the first `left_count`.
fn list_categories(
    tree: &TreeContext<'_>,
    feature: u32,
    rows: &[LaneRow],
    left_count: usize,
    output: &mut Vec<u32>,
) -> usize {
    output.clear();
    let mut left_category_count = 0;
    for (index, row) in rows.iter().enumerate() {
        let rank = tree.ranks.get_dense_rank(feature, row.id) as u32;
        if !output.contains(&rank) {
            output.push(rank);
            left_category_count += usize::from(index < left_count);
        }
    }
    left_category_count
}

impl QueuedNode {
    #[inline(always)]
    fn get_info(&self) -> NodeInfo {
        NodeInfo {
            index: self.index as usize,
            depth: self.depth as usize,
            seed: self.seed,
            ..NodeInfo::default()
        }
    }
}
