//! The only code that creates a [`Tree`].

use std::ops::Range;
use std::sync::Arc;

use arboret_data::memory::try_reserve;
use arboret_data::{Levels, Schema};

use super::category_pool::CategoryPool;
use super::finish::{
    assert_invariants, complete_from_summaries, find_deep_encoding, push_leaf_node,
    sort_breadth_first,
};
use super::key::{MAX_MASK_CATEGORIES, encode_number, pack_halves};
use super::leaf_summaries::LeafSummaries;
use super::medians::NodeMedians;
use super::node::{Node, Relocation, SplitEncoding};
use super::tree::Tree;
use super::validation::{check_medians, check_split, check_summary};
use crate::capacity::{TREE_SUBJECT, count_bytes, try_copy};
use crate::{Criterion, Error, Median, Missing, Result, Rule, Split, Stats, Summary};

/// Node indices, and the sum of a child offset and a branch, must fit in a `u32`.
const MAX_NODES: usize = i32::MAX as usize;
const SUMMARY_CACHE_SIZE: usize = 512;

/// Assembles a [`Tree`] from the root down.
///
/// It starts with node 0. Each node is given a split or a summary once, in any order. A node
/// with neither is a leaf that no training row reached, and predicts as its parent does. Under
/// [`Criterion::AbsoluteError`], each split node also needs [its medians](Self::set_medians).
///
/// [`split`](Self::split) and [`leaf`](Self::leaf) validate all their arguments. The `push_`
/// methods are for training, and check only what memory safety requires: an invalid threshold,
/// category code or summary gives a tree that may mispredict or panic.
#[derive(Clone, Debug)]
pub struct TreeBuilder {
    schema: Arc<Schema>,
    criterion: Criterion,
    /// Here a `child_offset` is the absolute index of the first child. Every node but the root is
    /// the child of exactly one node, because only an unset node is ever replaced.
    nodes: Vec<Node>,
    category_pool: CategoryPool,
    leaves: LeafSummaries,
    medians: NodeMedians,
    counters: NodeCounters,
    /// A direct-mapped cache of indices into `leaves`, which deduplicates single-class summaries.
    /// Most leaves of a fully grown tree repeat one.
    summary_cache: [u32; SUMMARY_CACHE_SIZE],
}

/// Updated as nodes are set, so that finishing a tree needs no extra pass.
#[derive(Clone, Copy, Debug, Default)]
struct NodeCounters {
    /// Nodes that have a split or a summary.
    set_count: usize,
    /// Leaves that do not have exactly one class.
    mixed_count: usize,
    max_encoding: SplitEncoding,
    has_fractional_splits: bool,
}

impl NodeCounters {
    #[inline(always)]
    fn merge(&mut self, other: Self) {
        self.set_count += other.set_count;
        self.mixed_count += other.mixed_count;
        self.max_encoding = self.max_encoding.max(other.max_encoding);
        self.has_fractional_splits |= other.has_fractional_splits;
    }
}

impl TreeBuilder {
    /// A builder whose root is unset.
    ///
    /// # Errors
    ///
    /// If `criterion` is invalid for the target of `schema`.
    pub fn new(schema: Arc<Schema>, criterion: Criterion) -> Result<Self> {
        let criterion = criterion.resolve(&schema)?;
        Ok(Self {
            leaves: LeafSummaries::new(&schema, &criterion),
            criterion,
            medians: NodeMedians::default(),
            schema,
            nodes: vec![Node::UNSET],
            category_pool: CategoryPool::default(),
            counters: NodeCounters::default(),
            summary_cache: [0; SUMMARY_CACHE_SIZE],
        })
    }

    /// Splits `node`, and returns its new children.
    ///
    /// # Errors
    ///
    /// If `node` does not exist or is already set, `split` is invalid for the schema, or the tree
    /// would have over `i32::MAX` nodes or cannot be allocated.
    pub fn split(&mut self, node: usize, split: &Split) -> Result<Range<usize>> {
        let validity = check_split(&self.schema, split).and_then(|branch_count| {
            (self.nodes.len() + branch_count <= MAX_NODES).ok_or("makes too many nodes")?;
            Ok(branch_count)
        });
        self.check_node(node, validity.map(drop))?;
        try_reserve(&mut self.nodes, validity.unwrap_or(0), TREE_SUBJECT)?;
        let encoded = self.encode_split(split);
        let first_child = self.push_split(node, encoded);
        Ok(first_child..self.nodes.len())
    }

    /// Makes `node` a leaf with these training statistics. A summary of no rows leaves it unset.
    ///
    /// # Errors
    ///
    /// If `node` does not exist or is already set, `summary` is invalid for the target, or memory
    /// cannot be allocated.
    pub fn leaf(&mut self, node: usize, summary: Summary<'_>) -> Result<()> {
        if summary.rows == 0 && summary.weight() == 0.0 {
            return self.check_node(node, Ok(()));
        }
        self.check_node(node, check_summary(&self.schema, &self.criterion, summary))?;
        self.leaves.try_reserve(self.schema.n_outputs())?;
        self.push_leaf(node, summary);
        Ok(())
    }

    /// Records the median of each target at `node`, before or after it is split. They are ignored
    /// if `node` becomes a leaf. Only [`Criterion::AbsoluteError`] has medians; with any other
    /// criterion, `medians` must be empty.
    ///
    /// # Errors
    ///
    /// If `node` does not exist, the number of `medians` is wrong, or one is invalid.
    pub fn set_medians(&mut self, node: usize, medians: &[Median]) -> Result<()> {
        let validity = check_medians(&self.schema, &self.criterion, medians);
        let validity = (node < self.nodes.len()).ok_or("does not exist").and(validity);
        validity.map_err(|problem| Error::Malformed { node, problem })?;
        if !medians.is_empty() {
            self.medians.nodes.push(node as u32);
            self.medians.medians.extend(medians);
        }
        Ok(())
    }

    /// The value of `Tree::median_indices`.
    fn compute_median_indices(&self) -> Result<Vec<u32>> {
        if self.criterion != Criterion::AbsoluteError {
            return Ok(Vec::new());
        }
        let indices = self.medians.sort_breadth_first(&self.nodes);
        indices.map_err(|node| Error::Malformed { node, problem: "is split, but has no medians" })
    }

    /// The tree, with its nodes renumbered in breadth-first order. It does not depend on the order
    /// in which nodes were set. Only the nodes are copied, so this has the lowest peak memory.
    ///
    /// # Errors
    ///
    /// If no leaf has training rows, a split lacks its [medians](Self::set_medians), there are over
    /// `i32::MAX` nodes, or memory cannot be allocated.
    pub fn finish(mut self) -> Result<Tree> {
        let empty_leaves = LeafSummaries::new(&self.schema, &self.criterion);
        let mut leaves = std::mem::replace(&mut self.leaves, empty_leaves);
        let mut pool_words = std::mem::take(&mut self.category_pool.words);
        let mut medians = std::mem::take(&mut self.medians.medians);
        leaves.shrink_to_fit();
        pool_words.shrink_to_fit();
        medians.shrink_to_fit();
        self.assemble_tree(leaves, pool_words, medians)
    }

    /// The bytes of the nodes so far, which [`finish`](Self::finish) copies.
    pub fn count_node_bytes(&self) -> usize {
        size_of_val(&self.nodes[..])
    }

    fn check_node(&self, node: usize, validity: Result<(), &'static str>) -> Result<()> {
        let is_unset = self.nodes.get(node) == Some(&Node::UNSET);
        let validity = is_unset.ok_or("does not exist, or is already set").and(validity);
        validity.map_err(|problem| Error::Malformed { node, problem })
    }

    /// Guards invariant 1: replacing a split would leave its descendants without a parent.
    #[inline(always)]
    fn assert_unset(&self, node: usize) {
        assert!(self.nodes[node] == Node::UNSET, "the node is already set");
    }

    /// A faster [`split`](Self::split) at `threshold` of a numeric `feature`, which returns the
    /// first child. An infinite threshold with `missing_right` is [`Rule::IsMissing`].
    ///
    /// # Panics
    ///
    /// If `node` does not exist or is already set, or `feature` is not in the schema.
    #[inline]
    pub fn push_threshold_split(
        &mut self,
        node: usize,
        feature: usize,
        threshold: f64,
        missing_right: bool,
    ) -> usize {
        assert!(feature < self.schema.features().len(), "the feature is not in the schema");
        let key = encode_number(threshold);
        let split = Node::new_split(SplitEncoding::Threshold, feature, key, missing_right);
        self.push_split(node, split)
    }

    /// As [`push_threshold_split`](Self::push_threshold_split), for [`Rule::Levels`] with `codes`
    /// in any order.
    ///
    /// # Panics
    ///
    /// If `node` does not exist or is already set, or `feature` is not in the schema.
    #[inline]
    pub fn push_category_split(
        &mut self,
        node: usize,
        feature: usize,
        codes: impl ExactSizeIterator<Item = u32> + Clone,
        missing_right: bool,
    ) -> usize {
        let split = self.encode_category_split(feature, codes, missing_right);
        self.push_split(node, split)
    }

    fn encode_split(&mut self, split: &Split) -> Node {
        let Split { feature, ref rule, missing } = *split;
        let missing_right = missing == Missing::Branch(1);
        let encode_threshold = |threshold| {
            let key = encode_number(threshold);
            Node::new_split(SplitEncoding::Threshold, feature, key, missing_right)
        };
        let node = match rule {
            Rule::Threshold(threshold) => encode_threshold(*threshold),
            Rule::IsMissing => encode_threshold(f64::INFINITY),
            Rule::Levels(codes) => {
                self.encode_category_split(feature, codes.iter().copied(), missing_right)
            }
            Rule::EachListedLevel(codes) => self.category_pool.push_branch_codes(feature, codes),
            Rule::EachLevel => {
                let branch_count = self.get_cardinality(feature) as u64;
                Node::new_split(SplitEncoding::Multiway, feature, branch_count, false)
            }
        };
        match missing {
            Missing::Branch(branch) => node.with_missing_branch(branch),
            Missing::Fractional => node.with_fractional_flag(),
        }
    }

    /// A split that routes `codes`, in any order, to the branch that missing values do not take.
    #[inline]
    fn encode_category_split(
        &mut self,
        feature: usize,
        codes: impl ExactSizeIterator<Item = u32> + Clone,
        missing_right: bool,
    ) -> Node {
        let cardinality = self.get_cardinality(feature);
        if cardinality <= MAX_MASK_CATEGORIES {
            let listed = codes.fold(0u64, |mask, code| mask | 2 << code);
            let left = if missing_right { listed } else { !listed };
            return Node::new_split(SplitEncoding::Mask, feature, left, missing_right);
        }
        let (encoding, payload) = self.category_pool.push(codes, cardinality);
        Node::new_split(encoding, feature, payload, missing_right)
    }

    /// Panics if `feature` is not in the schema, which guards invariant 2.
    fn get_cardinality(&self, feature: usize) -> usize {
        self.schema.features()[feature].kind.levels().map_or(0, Levels::len)
    }

    /// Stores `split` at `node`, appends its unset children, and returns the first.
    #[inline(always)]
    fn push_split(&mut self, node: usize, mut split: Node) -> usize {
        self.assert_unset(node);
        let first_child = self.nodes.len();
        split.child_offset = first_child as u32;
        self.nodes[node] = split;
        self.counters.merge(NodeCounters {
            set_count: 1,
            mixed_count: 0,
            max_encoding: split.encoding(),
            has_fractional_splits: split.is_fractional(),
        });
        match split.encoding() {
            SplitEncoding::Multiway => {
                self.nodes.resize(first_child + split.branch_count(), Node::UNSET);
            }
            _ => self.nodes.extend([Node::UNSET; 2]),
        }
        first_child
    }

    /// A faster [`leaf`](Self::leaf), which does not validate `summary`.
    ///
    /// # Panics
    ///
    /// If `node` does not exist or is already set.
    #[inline(always)]
    pub fn push_leaf(&mut self, node: usize, summary: Summary<'_>) {
        self.assert_unset(node);
        self.counters.set_count += 1;
        let Stats::Classes { codes: &[class], weights: &[weight] } = summary.stats else {
            self.counters.mixed_count += 1;
            return self.nodes[node] = push_leaf_node(&mut self.leaves, summary);
        };
        let hash = (weight.to_bits() ^ pack_halves(class, summary.rows as u32))
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let cached = &mut self.summary_cache[(hash >> (64 - SUMMARY_CACHE_SIZE.ilog2())) as usize];
        if *cached as usize >= self.leaves.len() || self.leaves.get(*cached as usize) != summary {
            *cached = self.leaves.push(summary) as u32;
        }
        self.nodes[node] = Node::new_leaf(*cached as usize, Some(class));
    }

    /// Replaces the threshold of `node`.
    ///
    /// # Panics
    ///
    /// If `node` is not a threshold split.
    #[inline]
    pub fn set_threshold(&mut self, node: usize, threshold: f64) {
        let node = &mut self.nodes[node];
        let is_threshold_split = node.has_encoding(SplitEncoding::Threshold) && !node.is_leaf();
        assert!(is_threshold_split, "the node is not a threshold split");
        node.payload = encode_number(threshold);
    }

    /// Returns the tree and [clears](Self::clear) the builder.
    ///
    /// # Panics
    ///
    /// If [`try_take`](Self::try_take) fails.
    pub fn take(&mut self) -> Tree {
        self.try_take().unwrap_or_else(|error| panic!("{error}"))
    }

    /// Returns the tree and [clears](Self::clear) the builder.
    ///
    /// # Errors
    ///
    /// As [`finish`](Self::finish). The builder is then unchanged.
    pub fn try_take(&mut self) -> Result<Tree> {
        let (pool_words, medians) = (&self.category_pool.words, &self.medians.medians);
        let tree = self.assemble_tree(
            self.leaves.try_clone()?,
            try_copy(pool_words)?,
            try_copy(medians)?,
        )?;
        self.clear();
        Ok(tree)
    }

    /// The arguments are the builder's own arrays, moved or copied.
    fn assemble_tree(
        &self,
        leaves: LeafSummaries,
        pool_words: Vec<u32>,
        medians: Vec<Median>,
    ) -> Result<Tree> {
        let to_error = |problem| Error::Malformed { node: 0, problem };
        (leaves.len() > 0).ok_or(to_error("has no training rows"))?;
        // Below this limit, no index that was stored as a `u32` has been truncated.
        (self.nodes.len() <= MAX_NODES).ok_or(to_error("has too many descendants"))?;
        let median_indices = self.compute_median_indices()?;
        let (nodes, depth) = sort_breadth_first(&self.nodes)?;
        // If over a fifth of the leaves are mixed, a table saves more in branch mispredictions than
        // it costs in memory traffic. For two classes it is faster with any leaves, so it is also
        // built if most leaves share their summaries, which makes it small.
        let prefers_probability_table = 10 * self.counters.mixed_count > nodes.len()
            || self.schema.n_outputs() == 2 && 6 * leaves.len() <= nodes.len();
        let mut tree = Tree {
            schema: self.schema.clone(),
            criterion: self.criterion.clone(),
            nodes,
            depth,
            category_pool: CategoryPool { words: pool_words },
            leaves,
            explicit_values: Vec::new(),
            first_explicit_summary: usize::MAX,
            medians,
            median_indices,
            shrinkage: 0.0,
            shrunk_values: Vec::new(),
            block_ordinals: Vec::new(),
            weight_fractions: Vec::new(),
            probability_table: Vec::new(),
            prefers_probability_table,
            max_encoding: self.counters.max_encoding,
            deep_start: 0,
            deep_encoding: self.counters.max_encoding,
            unknown_branches: Default::default(),
        };
        if tree.max_encoding > SplitEncoding::Mask {
            (tree.deep_start, tree.deep_encoding) = find_deep_encoding(&tree.nodes);
        }
        if self.counters.has_fractional_splits || self.counters.set_count < self.nodes.len() {
            complete_from_summaries(&mut tree);
        }
        tree.build_probability_table()?;
        if cfg!(debug_assertions) {
            assert_invariants(&tree);
        }
        Ok(tree)
    }

    /// The heap bytes that the builder has allocated, including unused capacity.
    pub fn count_heap_bytes(&self) -> usize {
        count_bytes(&self.nodes)
            + count_bytes(&self.category_pool.words)
            + self.leaves.count_heap_bytes()
            + count_bytes(&self.medians.nodes)
            + count_bytes(&self.medians.medians)
    }

    /// Resets the builder to an unset root, and keeps its allocations.
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.nodes.push(Node::UNSET);
        self.category_pool.words.clear();
        self.leaves.clear();
        self.medians.clear();
        self.counters = NodeCounters::default();
    }

    /// Copies `subtree` so that its root becomes `node`. Returns the offset that was added to the
    /// indices of its other nodes.
    ///
    /// # Panics
    ///
    /// If `node` does not exist or is already set, or `subtree` has another schema or criterion.
    pub fn graft(&mut self, node: usize, subtree: &Self) -> usize {
        self.assert_unset(node);
        assert!(
            self.schema == subtree.schema && self.criterion == subtree.criterion,
            "the subtree has another schema or criterion"
        );
        let offset = self.nodes.len() - 1;
        assert!(offset + subtree.nodes.len() <= MAX_NODES, "the tree has over {MAX_NODES} nodes");
        let relocation = Relocation {
            nodes: offset as u32,
            pool_words: self.category_pool.words.len() as u32,
            summaries: self.leaves.len() as u32,
        };
        self.counters.merge(subtree.counters);
        self.medians.graft(&subtree.medians, node, offset);
        self.nodes[node] = subtree.nodes[0].relocate(relocation);
        self.nodes.extend(subtree.nodes[1..].iter().map(|node| node.relocate(relocation)));
        self.category_pool.words.extend(&subtree.category_pool.words);
        (0..subtree.leaves.len()).for_each(|index| _ = self.leaves.push(subtree.leaves.get(index)));
        offset
    }
}
