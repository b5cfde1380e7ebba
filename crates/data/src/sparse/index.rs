//! Checks and converts the offsets and indices of a sparse matrix.

use std::borrow::Cow;
use std::fmt::Display;

use crate::{Error, Result};

/// An integer type of the offsets or indices of a [`SparseMatrix`](crate::SparseMatrix).
pub trait SparseIndex: Copy + Display + TryInto<usize> + 'static {
    /// Converts indices that are all in the range of `u32`. Borrowed 32-bit indices are not copied.
    fn convert_to_u32(indices: Cow<'_, [Self]>) -> Cow<'_, [u32]> {
        indices.iter().map(|&index| index.try_into().unwrap_or(usize::MAX) as u32).collect()
    }
}

impl SparseIndex for u32 {
    fn convert_to_u32(indices: Cow<'_, [Self]>) -> Cow<'_, [u32]> {
        indices
    }
}

impl SparseIndex for i32 {
    fn convert_to_u32(indices: Cow<'_, [Self]>) -> Cow<'_, [u32]> {
        match indices {
            Cow::Borrowed(indices) => Cow::Borrowed(bytemuck::cast_slice(indices)),
            Cow::Owned(indices) => indices.into_iter().map(i32::cast_unsigned).collect(),
        }
    }
}

impl SparseIndex for i64 {}
impl SparseIndex for u64 {}
impl SparseIndex for usize {}

/// Checks that `offsets` divides `entry_count` entries among `vector_count` of `axis`.
pub(super) fn convert_offsets<I: SparseIndex>(
    offsets: &[I],
    vector_count: usize,
    entry_count: usize,
    axis: &str,
) -> Result<Vec<usize>> {
    Error::require(
        offsets.len() == vector_count + 1,
        "the length of offsets",
        offsets.len(),
        format_args!("{}, the number of {axis} plus 1", vector_count + 1),
    )?;
    let mut converted: Vec<usize> = Vec::with_capacity(offsets.len());
    for (position, &offset) in offsets.iter().enumerate() {
        let min = converted.last().copied().unwrap_or(0);
        let max = if position == 0 { 0 } else { entry_count };
        let valid_offset = offset.try_into().ok().filter(|offset| (min..=max).contains(offset));
        Error::require(
            valid_offset.is_some(),
            "an element of offsets",
            format_args!("{offset} at position {position}"),
            format_args!(
                "from {min} to {max}: offsets ascend from 0 to the number of stored values"
            ),
        )?;
        converted.extend(valid_offset);
    }
    let last = converted[vector_count];
    let expected = format_args!("{entry_count}, the number of stored values");
    Error::require(last == entry_count, "the last element of offsets", last, expected)?;
    Ok(converted)
}

/// Checks that each of `indices` is less than `limit`, the number of `axis`.
pub(super) fn convert_indices<'a, I: SparseIndex>(
    indices: Cow<'a, [I]>,
    limit: usize,
    axis: &str,
) -> Result<Cow<'a, [u32]>> {
    let is_valid = |index: I| index.try_into().is_ok_and(|index: usize| index < limit);
    // A fold has no early exit, so it is vectorized.
    if indices.iter().fold(true, |are_valid, &index| are_valid & is_valid(index)) {
        return Ok(I::convert_to_u32(indices));
    }
    let position = indices.iter().take_while(|&&index| is_valid(index)).count();
    Err(Error::Parameter {
        name: "an element of indices",
        value: format!("{} at position {position}", indices[position]),
        expected: format!("at least 0 and less than {limit}, the number of {axis}"),
    })
}
