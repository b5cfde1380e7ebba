//! The passes that convert a builder's nodes into a tree's.

use std::hint::select_unpredictable;

use arboret_data::memory::try_with_capacity;

use super::leaf_summaries::LeafSummaries;
use super::node::{Node, SplitEncoding};
use super::tree::Tree;
use crate::capacity::TREE_SUBJECT;
use crate::{Result, Stats, Summary};

/// Appends `summary` to `leaves`, and returns a leaf that refers to it.
#[inline(always)]
pub fn push_leaf_node(leaves: &mut LeafSummaries, summary: Summary<'_>) -> Node {
    let only_class = match summary.stats {
        Stats::Classes { codes: &[class], .. } => Some(class),
        _ => None,
    };
    Node::new_leaf(leaves.push(summary), only_class)
}

/// Returns the builder's `draft` nodes in breadth-first order with relative child offsets, and the
/// depth of the tree.
pub fn sort_breadth_first(draft: &[Node]) -> Result<(Vec<Node>, usize)> {
    // `nodes[index..end]` is the queue. Every node, even a leaf, writes two children at `end` to
    // avoid an unpredictable branch, so two padding elements are needed.
    let mut nodes = try_with_capacity(draft.len() + 2, TREE_SUBJECT)?;
    nodes.resize(draft.len() + 2, draft[0]);
    let (mut end, last) = (1, draft.len() - 1);
    let (mut depth, mut next_depth_start) = (0, 1);
    for index in 0..draft.len() {
        if index == next_depth_start {
            (depth, next_depth_start) = (depth + 1, end);
        }
        let (first, count) = (nodes[index].child_offset as usize, nodes[index].branch_count());
        (nodes[end], nodes[end + 1]) = (draft[first], draft[last.min(first + 1)]);
        if count > 2 {
            nodes[end..end + count].copy_from_slice(&draft[first..first + count]);
        }
        nodes[index].child_offset = select_unpredictable(count == 0, 0, end - index) as u32;
        end += count;
    }
    // Every child offset is at most `end`, so this establishes the bound of invariant 1.
    assert_eq!(end, draft.len(), "the builder's nodes do not form a tree");
    nodes.truncate(draft.len());
    Ok((nodes, depth))
}

/// Returns the first depth below every `Bitmap`, `List` and `Multiway` node, and the maximum
/// encoding at or below that depth.
pub fn find_deep_encoding(nodes: &[Node]) -> (usize, SplitEncoding) {
    let (mut layer, mut depth) = (0..1, 0);
    let (mut deep_start, mut deep_encoding) = (0, SplitEncoding::Threshold);
    while !layer.is_empty() {
        let (mut max_encoding, mut child_count) = (SplitEncoding::Threshold, 0);
        for node in &nodes[layer.clone()] {
            max_encoding = max_encoding.max(node.encoding());
            child_count += node.branch_count();
        }
        (layer, depth) = (layer.end..layer.end + child_count, depth + 1);
        if max_encoding > SplitEncoding::Mask {
            (deep_start, deep_encoding) = (depth, SplitEncoding::Threshold);
        } else {
            deep_encoding = deep_encoding.max(max_encoding);
        }
    }
    (deep_start, deep_encoding)
}

/// Sets what depends on the statistics of internal nodes: the summaries of empty leaves, and the
/// weight fractions and heaviest branches of fractional splits.
pub fn complete_from_summaries(tree: &mut Tree) {
    let summaries = tree.summaries();
    let fractions = tree.compute_weight_fractions(&summaries);
    // For each node, the nearest node at or above it that has training rows.
    let mut sources: Vec<usize> = (0..tree.n_nodes()).collect();
    // By source node, the leaf that all its empty descendants become.
    let mut substitutes = vec![None; tree.n_nodes()];
    for index in 0..tree.n_nodes() {
        let (children, source) = (tree.children(index), sources[index]);
        let mut heaviest = children.start;
        for child in children.clone() {
            sources[child] = if summaries.get(child).weight() > 0.0 { child } else { source };
            heaviest = if fractions[child] > fractions[heaviest] { child } else { heaviest };
        }
        let node = &mut tree.nodes[index];
        if node.is_fractional() {
            *node = node.with_missing_branch(heaviest - children.start);
        } else if node.is_empty() {
            *node = *substitutes[source].get_or_insert_with(|| {
                push_leaf_node(&mut tree.leaves, summaries.get(source)).with_empty_flag()
            });
        }
    }
    tree.leaves.shrink_to_fit();
    if tree.nodes.iter().any(|node| node.is_fractional()) {
        tree.weight_fractions = fractions;
    }
}

/// Checks invariants 1 to 4 of the [module](super).
pub fn assert_invariants(tree: &Tree) {
    for (index, (node, depth)) in tree.nodes.iter().zip(tree.depths()).enumerate() {
        assert_eq!(node.child_offset == 0, node.is_leaf(), "child offset of node {index}");
        assert!(tree.children(index).end <= tree.n_nodes(), "children of node {index}");
        assert!(node.feature() < tree.schema.features().len(), "feature of node {index}");
        assert!(node.missing_branch() < node.branch_count().max(1), "branch of node {index}");
        let limit = if depth < tree.deep_start { tree.max_encoding } else { tree.deep_encoding };
        assert!(node.encoding() <= limit, "encoding of node {index}");
    }
}
