//! The heap memory of trees.

use super::tree::Tree;
use crate::capacity::count_bytes;

impl Tree {
    /// The heap bytes that the tree has allocated, without the schema and the criterion.
    pub fn count_heap_bytes(&self) -> usize {
        let float_arrays = [
            &self.explicit_values,
            &self.shrunk_values,
            &self.weight_fractions,
            &self.probability_table,
        ];
        count_bytes(&self.nodes)
            + count_bytes(&self.category_pool.words)
            + self.leaves.count_heap_bytes()
            + float_arrays.into_iter().map(count_bytes).sum::<usize>()
            + count_bytes(&self.block_ordinals)
            + count_bytes(&self.medians)
            + count_bytes(&self.median_indices)
            + self.unknown_branches.get().map_or(0, |branches| size_of_val(&**branches))
    }
}
