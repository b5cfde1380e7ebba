//! The medians of a builder's internal nodes, which cannot be derived from those of the leaves.

use super::node::Node;
use crate::Median;

#[derive(Clone, Debug, Default)]
pub struct NodeMedians {
    /// Indices of the builder's nodes, in any order.
    pub nodes: Vec<u32>,
    /// For each of `nodes`, one median for each target.
    pub medians: Vec<Median>,
}

impl NodeMedians {
    /// Appends the medians of a subtree whose root becomes `root`, and whose other node indices
    /// increase by `offset`.
    pub fn graft(&mut self, subtree: &Self, root: usize, offset: usize) {
        let relocate = |&node: &u32| if node == 0 { root as u32 } else { node + offset as u32 };
        self.nodes.extend(subtree.nodes.iter().map(relocate));
        self.medians.extend(&subtree.medians);
    }

    /// For each of the builder's `draft` nodes in breadth-first order, its index in `self.nodes`.
    /// The error is an internal node that has none.
    pub fn sort_breadth_first(&self, draft: &[Node]) -> Result<Vec<u32>, usize> {
        let mut indices = vec![u32::MAX; draft.len()];
        self.nodes.iter().zip(0..).for_each(|(&node, index)| indices[node as usize] = index);
        // `queue[..position]` holds results, and `queue[position..]` indices into `draft`.
        let mut queue = Vec::with_capacity(draft.len());
        queue.push(0);
        for position in 0..draft.len() {
            let index = queue[position] as usize;
            let node = draft[index];
            (node.is_leaf() || indices[index] != u32::MAX).ok_or(index)?;
            queue.extend(node.child_offset..node.child_offset + node.branch_count() as u32);
            queue[position] = indices[index];
        }
        Ok(queue)
    }

    pub fn clear(&mut self) {
        self.nodes.clear();
        self.medians.clear();
    }
}
