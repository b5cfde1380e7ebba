//! The allocated size of a tree's vectors, and their fallible growth.

use arboret_data::memory::{try_reserve, try_with_capacity};

use crate::Result;

/// The subject of the error for a failed allocation.
pub const TREE_SUBJECT: &str = "a tree";

/// The heap bytes of `vector`, including its unused capacity.
pub fn count_bytes<T>(vector: &Vec<T>) -> usize {
    vector.capacity() * size_of::<T>()
}

/// A copy of `items`, with no unused capacity.
pub fn try_copy<T: Copy>(items: &[T]) -> Result<Vec<T>> {
    let mut copy = try_with_capacity(items.len(), TREE_SUBJECT)?;
    copy.extend_from_slice(items);
    Ok(copy)
}

/// Reserves capacity for `additional` items, unless `vector` is empty and so may be unused.
#[inline]
pub fn try_reserve_if_used<T>(vector: &mut Vec<T>, additional: usize) -> Result<()> {
    if !vector.is_empty() {
        try_reserve(vector, additional, TREE_SUBJECT)?;
    }
    Ok(())
}
