//! The memory of finished trees, and its check against the limit.

use arboret_disk::{ByteSize, Error as DiskError, Resources};
use arboret_model::Tree;

use crate::{Error, Result};

/// The memory of one tree in each of its uses.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TreeBytes {
    /// The tree as it was grown.
    pub grown: usize,
    /// What shrinkage adds.
    pub shrinkage: usize,
    /// The temporary memory for decoding, shrinking or saving it.
    pub temporary: usize,
}

impl TreeBytes {
    pub fn measure(tree: &Tree, can_shrink: bool) -> Self {
        let (grown, schema, leaf_count) = (tree.count_heap_bytes(), tree.schema(), tree.n_leaves());
        let width = schema.n_outputs() * usize::from(can_shrink);
        // With two classes, the first probability is the complement of the second.
        let stored_width = if width == 2 && !schema.is_multi_output() { 1 } else { width };
        // Shrinkage takes a weight and the outputs for each split, and an index for each node.
        let shrinking_bytes = size_of::<f64>() * leaf_count * (2 + width);
        // Decoding holds the encoded bytes, and the nodes in two orders.
        let decoding_bytes = grown + grown / 4;
        Self {
            grown,
            shrinkage: size_of::<f64>() * leaf_count * stored_width,
            temporary: decoding_bytes.max(shrinking_bytes),
        }
    }

    /// Adds the sizes of two trees that are used one after the other.
    pub fn combine(self, other: Self) -> Self {
        Self {
            grown: self.grown + other.grown,
            shrinkage: self.shrinkage + other.shrinkage,
            temporary: self.temporary.max(other.temporary),
        }
    }
}

/// Checks that the process may allocate `bytes` more, for trees that take `forest_bytes` in all.
pub(crate) fn require_tree_memory(
    resources: &Resources,
    bytes: usize,
    forest_bytes: usize,
) -> Result<()> {
    /// The reported minimum allows for an error of one part in this many in `forest_bytes`,
    const MARGIN_DIVISOR: usize = 16;
    /// and for one more copy of them, up to this size, in blocks that the allocator keeps.
    const MAX_RETAINED_BYTES: usize = 32 << 20;
    let margin_bytes = forest_bytes / MARGIN_DIVISOR + forest_bytes.min(MAX_RETAINED_BYTES);
    resources.require_memory(bytes).map_err(|error| match error {
        DiskError::LimitTooLow { limit, minimum, .. } => Error::ForestTooLarge {
            limit,
            forest_bytes: ByteSize(forest_bytes),
            minimum: ByteSize(minimum.0.saturating_add(margin_bytes)),
        },
        error => error.into(),
    })
}

/// The memory that was free before growth, which is free again afterwards but for the trees.
pub(crate) struct Budget<'a> {
    pub resources: &'a Resources,
    initial_free_bytes: usize,
    /// What shrinkage and out-of-bag scoring need besides the trees.
    finishing_bytes: usize,
}

impl<'a> Budget<'a> {
    pub fn measure(resources: &'a Resources, finishing_bytes: usize) -> Self {
        Self { resources, initial_free_bytes: resources.get_free_bytes(), finishing_bytes }
    }

    /// Checks that `pending_bytes` more can be allocated now, and that trees of `forest_bytes` with
    /// `temporary_bytes` fit after growth.
    pub fn require_trees(
        &self,
        pending_bytes: usize,
        forest_bytes: usize,
        temporary_bytes: usize,
    ) -> Result<()> {
        let final_bytes = forest_bytes.saturating_add(temporary_bytes + self.finishing_bytes);
        let allocated_bytes =
            self.initial_free_bytes.saturating_sub(self.resources.get_free_bytes());
        let bytes = pending_bytes.max(final_bytes.saturating_sub(allocated_bytes));
        require_tree_memory(self.resources, bytes, forest_bytes)
    }
}
