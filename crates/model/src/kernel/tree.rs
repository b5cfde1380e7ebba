//! The structure of a fitted tree, and its routing rule.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use arboret_data::encoder::UnknownRouting;
use arboret_data::metrics::argmax;
use arboret_data::{Levels, Schema};

use super::category_pool::CategoryPool;
use super::key::{
    UNKNOWN_KEY, decode_category, decode_number, encode_number, encode_pooled_category,
    encode_value,
};
use super::leaf_summaries::LeafSummaries;
use super::node::{Node, RoutingCases, SplitEncoding};
use crate::{Criterion, Median, Missing, Rule, Split};

/// A fitted decision tree.
///
/// Nodes are numbered in breadth-first order from the root, which is 0, so siblings are adjacent
/// and follow their parent.
///
/// # Panics
///
/// Unless it returns a `Result`, a method that takes a node panics if the node is out of range.
#[derive(Clone, Debug)]
pub struct Tree {
    pub(super) schema: Arc<Schema>,
    pub(super) criterion: Criterion,
    pub(super) nodes: Vec<Node>,
    pub(super) category_pool: CategoryPool,
    /// Indexed by [`Node::summary_index`]. Leaves with equal statistics can have the same index.
    pub(super) leaves: LeafSummaries,
    /// `n_outputs` numbers for each summary from `first_explicit_summary` on. Each of those
    /// summaries belongs to one leaf.
    pub(super) explicit_values: Vec<f64>,
    /// `usize::MAX` if no leaf has an explicit value.
    pub(super) first_explicit_summary: usize,
    pub(super) shrinkage: f64,
    /// The [shrunk outputs](Self::get_shrunk_outputs) of each leaf in order, which override all
    /// other values. Empty if `shrinkage` is 0.
    pub(super) shrunk_values: Vec<f64>,
    /// The number of leaves before each block of [`Node::leaf_ordinal`]. Empty if there is one
    /// block, or `shrinkage` is 0.
    pub(super) block_ordinals: Vec<u32>,
    /// Under absolute error, groups of one median for each target.
    pub(super) medians: Vec<Median>,
    /// Under absolute error, the index of each internal node's group in `medians`.
    pub(super) median_indices: Vec<u32>,
    /// Each node's fraction of its parent's weight. Empty unless a split is fractional.
    pub(super) weight_fractions: Vec<f64>,
    /// The default class probabilities of each summary. Empty unless it speeds up prediction.
    pub(super) probability_table: Vec<f64>,
    /// Whether `probability_table` is built while the tree has no shrinkage.
    pub(super) prefers_probability_table: bool,
    pub(super) depth: usize,
    pub(super) max_encoding: SplitEncoding,
    /// At depths of `deep_start` and more, no node's encoding exceeds `deep_encoding`.
    pub(super) deep_start: usize,
    pub(super) deep_encoding: SplitEncoding,
    /// Each node's branch for an unknown category; 0 at a leaf. Computed on first use, because it
    /// needs the weight of every node.
    pub(super) unknown_branches: OnceLock<Box<[u32]>>,
}

impl Tree {
    /// The features and target that the tree was trained on.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// The impurity that the tree's splits reduce.
    pub fn criterion(&self) -> &Criterion {
        &self.criterion
    }

    /// The number of nodes, leaves included.
    pub fn n_nodes(&self) -> usize {
        self.nodes.len()
    }

    /// The number of leaves.
    pub fn n_leaves(&self) -> usize {
        self.nodes.iter().filter(|node| node.is_leaf()).count()
    }

    /// The number of splits on the longest path.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The number of splits above each node.
    pub fn depths(&self) -> Vec<usize> {
        let mut depths = vec![0; self.n_nodes()];
        for node in 0..self.n_nodes() {
            let child_depth = depths[node] + 1;
            depths[self.children(node)].fill(child_depth);
        }
        depths
    }

    /// Whether `node` has no children.
    #[inline]
    pub fn is_leaf(&self, node: usize) -> bool {
        self.nodes[node].is_leaf()
    }

    /// The children of `node`, in branch order. Empty for a leaf.
    #[inline]
    pub fn children(&self, node: usize) -> Range<usize> {
        let first = node + self.nodes[node].child_offset as usize;
        first..first + self.nodes[node].branch_count()
    }

    /// The feature that `node` tests; `None` for a leaf.
    #[inline]
    pub fn feature(&self, node: usize) -> Option<usize> {
        (!self.is_leaf(node)).then(|| self.nodes[node].feature())
    }

    /// The split of `node`; `None` for a leaf.
    #[inline]
    pub fn split(&self, node: usize) -> Option<Split> {
        let (feature, node) = (self.feature(node)?, self.nodes[node]);
        let codes = 0..self.schema.features()[feature].kind.levels().map_or(0, Levels::len) as u32;
        let rule = match node.encoding() {
            SplitEncoding::Threshold => match decode_number(node.payload) {
                f64::INFINITY => Rule::IsMissing,
                threshold => Rule::Threshold(threshold),
            },
            SplitEncoding::Mask => {
                // A code is listed if its bit differs from bit 0, that of missing values.
                let is_listed = |code: &u32| (node.payload >> (code + 1) ^ node.payload) & 1 == 1;
                Rule::Levels(codes.filter(is_listed).collect())
            }
            SplitEncoding::Bitmap => {
                let is_listed =
                    |&code: &u32| self.category_pool.has_bit(node, encode_pooled_category(code));
                Rule::Levels(codes.filter(is_listed).collect())
            }
            SplitEncoding::List => Rule::Levels(self.category_pool.get_list(node).to_vec()),
            SplitEncoding::Multiway if node.lists_branches() => {
                Rule::EachListedLevel(self.category_pool.get_branch_codes(node).to_vec())
            }
            SplitEncoding::Multiway => Rule::EachLevel,
        };
        let missing = match node.is_fractional() {
            true => Missing::Fractional,
            false => Missing::Branch(node.missing_branch()),
        };
        Some(Split { feature, rule, missing })
    }

    /// The child of `node` for a row whose tested feature has `value`, or `node` itself for a leaf.
    /// If the row [is fractional](Self::is_fractional), it is the heaviest child.
    #[inline]
    pub fn child_for(&self, node: usize, value: f64) -> usize {
        let key = encode_value(&self.schema.features()[self.nodes[node].feature()].kind, value);
        self.children(node).start + self.select_branch(node, key)
    }

    /// [`child_for`](Self::child_for) of each of `values`. It is vectorized unless the feature has
    /// categories.
    #[inline(always)]
    pub fn find_children<const N: usize>(&self, node: usize, values: &[f64; N]) -> [usize; N] {
        let (split, mut children) = (self.nodes[node], [self.children(node).start; N]);
        if self.schema.features()[split.feature()].kind.categories().is_some() {
            return values.map(|value| self.child_for(node, value));
        }
        let cases = RoutingCases { max_encoding: SplitEncoding::Threshold, has_missing: true };
        for (child, &value) in children.iter_mut().zip(values) {
            *child += usize::from(split.goes_right(encode_number(value), cases));
        }
        children
    }

    /// The branch of `node` for a category that was absent from training, according to the
    /// schema's [`UnknownRouting`]. It is 0 at a leaf.
    #[inline]
    pub fn get_unknown_branch(&self, node: usize) -> usize {
        self.unknown_branches.get_or_init(|| self.compute_unknown_branches())[node] as usize
    }

    #[cold]
    fn compute_unknown_branches(&self) -> Box<[u32]> {
        let mut weights = vec![0.0; self.n_nodes()];
        let mut branches = vec![0; self.n_nodes()];
        for node in (0..self.n_nodes()).rev() {
            let child_weights = &weights[self.children(node)];
            let branch = match self.schema.encoder().unknown_routing {
                UnknownRouting::HeaviestChild => argmax(child_weights),
                UnknownRouting::AsMissing => self.nodes[node].missing_branch(),
            };
            assert!(branch < child_weights.len().max(1), "node {node} has no branch {branch}");
            branches[node] = branch as u32;
            weights[node] = match self.leaf_summary(node) {
                Some(summary) => summary.weight(),
                None => child_weights.iter().sum(),
            };
        }
        branches.into()
    }

    /// The branch of `node` for any `key`; 0 at a leaf.
    #[inline(always)]
    pub(super) fn select_branch(&self, node: usize, key: u64) -> usize {
        match key {
            UNKNOWN_KEY => self.get_unknown_branch(node),
            _ => self.route_key(self.nodes[node], key, RoutingCases::ALL),
        }
    }

    /// The routing rule for every key but [`UNKNOWN_KEY`]. If `cases` covers the encoding of
    /// `node`, it returns a branch that the node has, or 0 at a leaf.
    #[inline(always)]
    pub(super) fn route_key(&self, node: Node, key: u64, cases: RoutingCases) -> usize {
        if cases.max_encoding <= SplitEncoding::Mask {
            return usize::from(node.goes_right(key, cases));
        } else if cases.max_encoding == SplitEncoding::Multiway
            && node.has_encoding(SplitEncoding::Multiway)
        {
            if node.lists_branches() {
                return self.find_listed_branch(node, key);
            }
            let code = decode_category(key, node.branch_count()) as usize;
            return if code < node.branch_count() { code } else { node.missing_branch() };
        }
        // The sequence of encodings on a path is unpredictable, so evaluate both the inline and
        // the pooled test, and select one result without a branch.
        let mut is_listed = self.category_pool.has_bit(node, key);
        if cases.max_encoding >= SplitEncoding::List
            && select_unpredictable(node.has_encoding(SplitEncoding::List), is_listed, false)
        {
            is_listed = self.category_pool.is_in_list(node, key);
        }
        let pooled_branch = usize::from(is_listed) ^ usize::from(node.is_missing_right());
        let inline_branch = node.goes_right(key, cases).into();
        select_unpredictable(node.has_inline_test(), inline_branch, pooled_branch)
    }

    /// As [`route_key`](Self::route_key), for a node that [lists its categories](Node::lists_branches).
    #[inline(never)]
    fn find_listed_branch(&self, node: Node, key: u64) -> usize {
        let cardinality =
            self.schema.features()[node.feature()].kind.levels().map_or(0, Levels::len);
        let (code, codes) =
            (decode_category(key, cardinality), self.category_pool.get_branch_codes(node));
        match (code as usize) < cardinality {
            true => codes.binary_search(&code).unwrap_or(codes.len()),
            false => node.missing_branch(),
        }
    }

    /// Whether `node` divides a row whose tested feature has `value` into fractional instances.
    pub fn is_fractional(&self, node: usize, value: f64) -> bool {
        let node = self.nodes[node];
        let is_unknown =
            || encode_value(&self.schema.features()[node.feature()].kind, value) == UNKNOWN_KEY;
        let unknown_is_missing = self.schema.encoder().unknown_routing == UnknownRouting::AsMissing;
        node.is_fractional() && (value.is_nan() || (unknown_is_missing && is_unknown()))
    }

    /// Whether any split has [`Missing::Fractional`].
    pub fn has_fractional_splits(&self) -> bool {
        !self.weight_fractions.is_empty()
    }

    /// Whether any leaf has no training rows.
    pub fn has_empty_leaves(&self) -> bool {
        self.nodes.iter().any(|node| node.is_empty())
    }

    /// The fraction of its parent's weight that `node` has, in a tree with fractional splits.
    #[inline]
    pub(crate) fn get_weight_fraction(&self, node: usize) -> f64 {
        self.weight_fractions[node]
    }
}

/// Trees are equal if they have the same splits, leaf statistics and leaf values, however they
/// were built.
impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        let compares_values = self.has_explicit_values() || other.has_explicit_values();
        let is_equal = |node| {
            self.split(node) == other.split(node)
                && self.get_medians(node) == other.get_medians(node)
                && self.leaf_summary(node) == other.leaf_summary(node)
                && (!compares_values || self.leaf_value(node) == other.leaf_value(node))
        };
        (&self.schema, &self.criterion, self.shrinkage)
            == (&other.schema, &other.criterion, other.shrinkage)
            && self.n_nodes() == other.n_nodes()
            && (0..self.n_nodes()).all(is_equal)
    }
}
