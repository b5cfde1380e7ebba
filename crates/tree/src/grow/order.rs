//! The order in which pending nodes are split.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use arboret_data::to_sort_key;
use fearless_simd::Simd;

use super::lane_queue::LaneQueue;
use super::node_splitter::{NodeSplitter, PendingNode};
use crate::Result;
use crate::policy::{Arity, MissingValues};
use crate::search::{SplitCandidate, TreeContext};

/// Takes a node's rows and returns true, to grow its subtree on another thread; or returns false.
pub type Delegate<'a> = &'a mut dyn FnMut(&mut PendingNode) -> bool;

#[derive(Clone, Copy, Debug)]
pub enum GrowthOrder {
    /// For binary splits only.
    DepthFirst,
    /// The node with the highest gain is split next, while the tree has at most this many leaves.
    BestFirst { max_leaf_count: usize },
}

impl GrowthOrder {
    pub fn new(max_leaf_count: Option<usize>, arity: Arity) -> Self {
        match (max_leaf_count, arity) {
            (None, Arity::Binary) => Self::DepthFirst,
            _ => Self::BestFirst { max_leaf_count: max_leaf_count.unwrap_or(usize::MAX) },
        }
    }
}

/// Grows the subtree of `stack[0]`. The larger child of a split keeps its parent's entry and
/// buffers, and the smaller one is grown first, so the stack's height is logarithmic in the rows.
#[inline(always)]
pub fn grow_depth_first<S: Simd>(
    simd: S,
    tree: &TreeContext<'_>,
    splitter: &mut NodeSplitter,
    stack: &mut Vec<PendingNode>,
    mut lanes: Option<&mut LaneQueue>,
    mut delegate: Option<Delegate<'_>>,
) -> Result<()> {
    // Entries from `height` up are not nodes, only buffers to reuse.
    let mut height = 1;
    while height > 0 {
        if stack.len() == height {
            stack.push(PendingNode::default());
        }
        let (pending, unused) = stack.split_at_mut(height);
        let (node, smaller_child) = (&mut pending[height - 1], &mut unused[0]);
        if let Some(lanes) = &mut lanes
            && lanes.try_push(tree, node)
        {
            height -= 1;
            if lanes.is_full() {
                lanes.grow_subtrees(simd, tree, splitter)?;
            }
        } else if splitter.split_node(simd, tree, node, smaller_child)? {
            let is_delegated = delegate.as_mut().is_some_and(|delegate| delegate(smaller_child));
            height += usize::from(!is_delegated);
        } else {
            height -= 1;
        }
    }
    lanes.map_or(Ok(()), |lanes| lanes.grow_subtrees(simd, tree, splitter))
}

/// Grows the subtree of `root`. A tie in gain goes to the node that was created first.
#[inline(always)]
pub fn grow_best_first<S: Simd>(
    simd: S,
    tree: &TreeContext<'_>,
    splitter: &mut NodeSplitter,
    root: PendingNode,
    max_leaf_count: usize,
) -> Result<()> {
    let (mut unsearched, mut queue) = (vec![root], BTreeMap::new());
    let mut remaining_leaves = max_leaf_count - 1;
    while remaining_leaves > 0 {
        for node in unsearched.drain(..) {
            if splitter.find_split(simd, tree, &node)? {
                let priority = (to_sort_key(splitter.get_real_gain()), Reverse(node.info.index));
                queue.insert(priority, (node, splitter.best.clone()));
            } else {
                splitter.record_leaf(tree, &node);
            }
        }
        let Some((_, (mut node, best))) = queue.pop_last() else { break };
        let is_multiway = matches!(best.candidate, SplitCandidate::Multiway { .. });
        let multiway_arity = tree.get_cardinality(best.feature.column).filter(|_| is_multiway);
        let added_leaves = multiway_arity.unwrap_or(2) - 1;
        splitter.restore_best_split(best);
        if added_leaves > remaining_leaves {
            splitter.record_leaf(tree, &node);
            continue;
        }
        remaining_leaves -= added_leaves;
        if is_multiway || tree.policy.missing_values == MissingValues::Fractional {
            splitter.apply_general_split(tree, &node, &mut unsearched)?;
        } else {
            let mut smaller_child = PendingNode::default();
            splitter.apply_binary_split(simd, tree, &mut node, &mut smaller_child);
            unsearched.extend([node, smaller_child]);
        }
    }
    for node in unsearched.iter().chain(queue.values().map(|(node, _)| node)) {
        splitter.record_leaf(tree, node);
    }
    Ok(())
}
