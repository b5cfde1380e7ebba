//! The paths of the original rows in one tree, and the divergences of their variants.

use std::ops::Range;

use super::tree_index::{InlineLeaf, MAX_VARIANTS, PassRange, TreeIndex};

/// A branch of `node` that at least one row takes.
#[derive(Clone)]
pub struct Branch {
    node: u32,
    /// A range of [`Paths::sorted_rows`].
    rows: Range<u32>,
    pass_range: PassRange,
}

pub struct Paths {
    /// The leaf of each row.
    pub leaves: Vec<InlineLeaf>,
    /// The rows by leaf, from left to right, so that the rows of any node are contiguous.
    sorted_rows: Vec<u32>,
    /// For each feature, the branches of its splits in breadth-first order.
    pub branches: Vec<Vec<Branch>>,
}

/// The replacement values of one row.
pub struct RowVariants {
    pub rounded_values: [f32; MAX_VARIANTS],
    /// A bit for each distinct variant whose divergence in the current tree is not yet found.
    pub pending_mask: u32,
}

/// Variants of `row` that can leave its path at `node`.
#[derive(Clone, Copy, Default)]
pub struct Divergence {
    pub row: u32,
    pub node: u32,
    pub variant_mask: u32,
}

impl Paths {
    /// `row_leaves` yields the leaf of each row.
    pub fn new(index: &TreeIndex<'_>, row_leaves: impl Iterator<Item = usize>) -> Self {
        // Bits 32..64 of a sort key: the rank of the leaf. Bits 0..32: the row.
        let (leaves, mut sort_keys): (Vec<_>, Vec<_>) = (0u64..)
            .zip(row_leaves)
            .map(|(row, leaf)| {
                (index.leaves[leaf], u64::from(index.last_leaf_ranks[leaf]) << 32 | row)
            })
            .unzip();
        sort_keys.sort_unstable();
        let mut branches = vec![Vec::new(); index.tree.schema().features().len()];
        let (mut queue, mut head) = (vec![(0, 0, leaves.len() as u32)], 0);
        while let Some(&(node, mut start, node_end)) = queue.get(head) {
            head += 1;
            let Some(feature) = index.tree.feature(node as usize) else { continue };
            for child in index.tree.children(node as usize) {
                let is_in_child = |&key: &u64| (key >> 32) as u32 <= index.last_leaf_ranks[child];
                let count =
                    sort_keys[start as usize..node_end as usize].partition_point(is_in_child);
                if count > 0 {
                    let (end, pass_range) = (start + count as u32, index.pass_ranges[child]);
                    branches[feature].push(Branch { node, rows: start..end, pass_range });
                    queue.push((child as u32, start, end));
                    start = end;
                }
            }
        }
        branches.iter_mut().for_each(Vec::shrink_to_fit);
        Self { leaves, sorted_rows: sort_keys.iter().map(|&key| key as u32).collect(), branches }
    }

    /// Writes one entry to `divergences` for each pending variant that has one, and returns their
    /// count. `variants` is unchanged on return. Both buffers need an element for each variant of
    /// each row, plus one, because writes are unconditional.
    pub fn find_divergences(
        &self,
        feature: usize,
        variants: &mut [RowVariants],
        scratch: &mut [Divergence],
        divergences: &mut [Divergence],
    ) -> usize {
        let (mut group_count, mut count) = (0, 0);
        for Branch { node, rows, pass_range } in &self.branches[feature] {
            for &row in &self.sorted_rows[rows.start as usize..rows.end as usize] {
                let variants = &mut variants[row as usize];
                let variant_mask =
                    variants.pending_mask & !pass_range.test_values(&variants.rounded_values);
                variants.pending_mask ^= variant_mask;
                scratch[group_count] = Divergence { row, node: *node, variant_mask };
                group_count += usize::from(variant_mask != 0);
            }
        }
        for &group in &scratch[..group_count] {
            variants[group.row as usize].pending_mask |= group.variant_mask;
            for variant in 0..MAX_VARIANTS {
                divergences[count] = Divergence { variant_mask: 1 << variant, ..group };
                count += (group.variant_mask as usize >> variant) & 1;
            }
        }
        count
    }
}
