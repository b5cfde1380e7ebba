//! Per-node data that is computed once for each tree, independent of the rows.

use std::hint::black_box;

use arboret_data::cancellation::unwind_if_cancelled;
use arboret_data::memory::prefetch;
use arboret_tree::{Rule, Tree};

/// The maximum number of variants of a row that are processed together.
pub const MAX_VARIANTS: usize = 5;

/// The values with `sign * value < limit`, which certainly take one branch. Any other value needs
/// a traversal.
#[derive(Clone, Copy)]
pub struct PassRange {
    sign: f32,
    limit: f32,
}

impl PassRange {
    const EMPTY: Self = Self { sign: 1.0, limit: f32::NEG_INFINITY };

    /// A mask with bit `i` set if `values[i]` is in the range. Rounding is monotonic, so a strict
    /// inequality in `f32` also holds for the exact values.
    #[inline(always)]
    pub fn test_values(self, values: &[f32; MAX_VARIANTS]) -> u32 {
        let is_inside = |value: f32| u32::from(self.sign * value < self.limit);
        values.iter().rev().fold(0, |mask, &value| 2 * mask + is_inside(value))
    }
}

/// A leaf. If its value has a single output, that is stored inline to avoid reading the tree.
#[derive(Clone, Copy, Default)]
pub struct InlineLeaf {
    pub node: u32,
    output: Option<u16>,
    value: f64,
}

/// A tree, with arrays that are indexed by node.
pub struct TreeIndex<'a> {
    pub tree: &'a Tree,
    /// The values that certainly lead to the node from its parent.
    pub pass_ranges: Vec<PassRange>,
    /// The 1-based rank, from left to right, of the last leaf in the node's subtree.
    pub last_leaf_ranks: Vec<u32>,
    pub leaves: Vec<InlineLeaf>,
}

impl<'a> TreeIndex<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        unwind_if_cancelled();
        // `ranks` first holds leaf counts, which the top-down pass converts.
        let mut ranks = vec![0; tree.n_nodes()];
        for node in (0..tree.n_nodes()).rev() {
            ranks[node] = ranks[tree.children(node)].iter().sum::<u32>().max(1);
        }
        let mut pass_ranges = vec![PassRange::EMPTY; tree.n_nodes()];
        for node in 0..tree.n_nodes() {
            let Some(split) = tree.split(node) else { continue };
            let (children, mut end) = (tree.children(node), ranks[node]);
            // An unknown ordinal category is not routed by the threshold.
            let is_ordinal = tree.schema().features()[split.feature].kind.categories().is_some();
            if let (Rule::Threshold(threshold), false) = (split.rule, is_ordinal) {
                pass_ranges[children.start] = PassRange { sign: 1.0, limit: threshold as f32 };
                pass_ranges[children.start + 1] =
                    PassRange { sign: -1.0, limit: -threshold as f32 };
            }
            for child in children.rev() {
                (ranks[child], end) = (end, end - ranks[child]);
            }
        }
        let create_leaf = |node| {
            let only_output = tree.leaf_value(node).and_then(|value| {
                let mut outputs = value.outputs();
                outputs.next().filter(|_| outputs.next().is_none())
            });
            let output = only_output.and_then(|(output, _)| output.try_into().ok());
            InlineLeaf { node: node as u32, output, value: only_output.map_or(0.0, |pair| pair.1) }
        };
        let leaves = (0..tree.n_nodes()).map(create_leaf).collect();
        Self { tree, pass_ranges, last_leaf_ranks: ranks, leaves }
    }

    /// Adds `sign` times the value of `leaf` to `sums`.
    #[inline(always)]
    pub fn add_leaf_value(&self, leaf: InlineLeaf, sign: f64, sums: &mut [f64]) {
        match leaf.output {
            Some(output) => sums[usize::from(output)] += sign * leaf.value,
            None => self.add_mixed_leaf_value(leaf.node as usize, sign, sums),
        }
    }

    #[inline(never)]
    fn add_mixed_leaf_value(&self, node: usize, sign: f64, sums: &mut [f64]) {
        self.tree.leaf_value(node).expect("a traversal ends at a leaf").add_to(sign, sums);
    }

    /// Loads the tree and the rows' `original_leaves` into cache sequentially. That is faster than
    /// random misses if `traversal_count` traversals would touch most cache lines.
    pub fn prefetch(&self, original_leaves: &[InlineLeaf], traversal_count: usize) {
        const ITEMS_PER_LINE: usize = 4;
        if original_leaves.len() < 2 * ITEMS_PER_LINE * traversal_count {
            original_leaves.iter().step_by(ITEMS_PER_LINE).for_each(|leaf| prefetch(leaf));
        }
        if self.leaves.len() < 2 * ITEMS_PER_LINE * traversal_count {
            for (node, leaf) in self.leaves.iter().enumerate().step_by(ITEMS_PER_LINE) {
                prefetch(leaf);
                black_box(self.tree.is_leaf(node));
            }
        }
    }
}
