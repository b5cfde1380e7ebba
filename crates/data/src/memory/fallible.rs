//! Allocation that returns [`Error::OutOfMemory`] where `Vec` would abort the process.
//!
//! `what` is the subject of the error's message, such as "the class probabilities".

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ndarray::Array2;

use super::usage::{Headroom, measure_address_space_headroom};
use crate::{Error, Result};

/// Smaller requests are not compared with the available memory, as measuring it would take longer
/// than filling them.
const MIN_CHECKED_BYTES: usize = 8 << 20;

/// Checks that this process can allocate `bytes` more, swap space included. Requests under 8 MiB
/// are checked only against `RLIMIT_AS` and `RLIMIT_DATA`, whenever they add up to 2 MiB.
///
/// # Errors
///
/// [`Error::OutOfMemory`], which names `what`, if it cannot.
pub fn require_available(bytes: usize, what: &'static str) -> Result<()> {
    if bytes < MIN_CHECKED_BYTES {
        return has_margin_after_small_request(bytes).ok_or(Error::OutOfMemory { what, bytes });
    }
    // The margin is for the small allocations that follow, which are not checked.
    let available = Headroom::measure().get_bytes_with_swap().saturating_sub(MIN_CHECKED_BYTES);
    (bytes <= available.min(isize::MAX as usize)).ok_or(Error::OutOfMemory { what, bytes })
}

/// Keeps many small allocations, such as the trees of a forest, from exhausting the address space,
/// after which an unchecked allocation would abort.
fn has_margin_after_small_request(bytes: usize) -> bool {
    const CHECK_INTERVAL_BYTES: usize = 2 << 20;
    /// Smaller requests are not counted, so that threads rarely contend for the counter.
    const MIN_COUNTED_BYTES: usize = 1 << 10;
    static UNCHECKED_BYTES: AtomicUsize = AtomicUsize::new(0);
    if bytes < MIN_COUNTED_BYTES
        || UNCHECKED_BYTES.fetch_add(bytes, Relaxed) + bytes < CHECK_INTERVAL_BYTES
    {
        return true;
    }
    let has_margin = measure_address_space_headroom() >= (bytes + MIN_CHECKED_BYTES) as u64;
    // After a failure, the next request is checked too.
    UNCHECKED_BYTES.store(if has_margin { 0 } else { CHECK_INTERVAL_BYTES }, Relaxed);
    has_margin
}

/// `vec![value; len]`. As there, zeros occupy no physical memory until they are written.
///
/// # Errors
///
/// [`Error::OutOfMemory`], which names `what`, if the vector cannot be allocated.
pub fn try_vec<T: Clone>(len: usize, value: T, what: &'static str) -> Result<Vec<T>> {
    // `Vec` has no fallible constructor that uses `calloc`, so a trial allocation precedes it.
    drop(try_with_capacity::<T>(len, what)?);
    Ok(vec![value; len])
}

/// `Array2::from_elem((row_count, column_count), value)`.
///
/// # Errors
///
/// [`Error::OutOfMemory`], which names `what`, if the array cannot be allocated.
pub fn try_array<T: Clone>(
    (row_count, column_count): (usize, usize),
    value: T,
    what: &'static str,
) -> Result<Array2<T>> {
    let items = try_vec(row_count.saturating_mul(column_count), value, what)?;
    Ok(Array2::from_shape_vec((row_count, column_count), items).expect("`items` has this shape"))
}

/// `Vec::with_capacity(capacity)`.
///
/// # Errors
///
/// [`Error::OutOfMemory`], which names `what`, if the vector cannot be allocated.
pub fn try_with_capacity<T>(capacity: usize, what: &'static str) -> Result<Vec<T>> {
    let mut items = Vec::new();
    try_reserve(&mut items, capacity, what)?;
    Ok(items)
}

/// `items.reserve(additional)`. The capacity at least doubles if memory allows, and otherwise grows
/// by an eighth.
///
/// # Errors
///
/// [`Error::OutOfMemory`], which names `what`, if `items` cannot grow. It is then unchanged.
#[inline]
pub fn try_reserve<T>(items: &mut Vec<T>, additional: usize, what: &'static str) -> Result<()> {
    if additional <= items.capacity() - items.len() {
        return Ok(());
    }
    let (required, current) = (items.len().saturating_add(additional), items.capacity());
    grow_to(items, required.max(current.saturating_mul(2)), what)
        .or_else(|_| grow_to(items, required.max(current + current / 8), what))
}

fn grow_to<T>(items: &mut Vec<T>, capacity: usize, what: &'static str) -> Result<()> {
    let error = Error::OutOfMemory { what, bytes: capacity.saturating_mul(size_of::<T>()) };
    let added_bytes = (capacity - items.capacity()).saturating_mul(size_of::<T>());
    (require_available(added_bytes, what).is_ok()
        && items.try_reserve_exact(capacity - items.len()).is_ok())
    .ok_or(error)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::{get_available_bytes, get_resident_bytes};

    #[test]
    fn an_impossible_allocation_is_an_error_with_its_size_and_a_remedy() {
        let error = try_vec(1 << 50, 0.0_f64, "the outputs").unwrap_err();
        assert_eq!(error, Error::OutOfMemory { what: "the outputs", bytes: 1 << 53 });
        let message = error.to_string();
        assert!(message.starts_with("out of memory: cannot allocate 8.0 PiB for the outputs; "));
        assert!(try_with_capacity::<u64>(usize::MAX, "the outputs").is_err());
        assert!(require_available(usize::MAX, "the outputs").is_err());
    }

    #[test]
    fn a_vector_grows_geometrically_and_is_unchanged_by_a_failure() {
        let mut items = try_vec(100, 7_u32, "the items").unwrap();
        try_reserve(&mut items, 1, "the items").unwrap();
        assert!(items.capacity() >= 200);
        assert!(try_reserve(&mut items, usize::MAX, "the items").is_err());
        assert_eq!(items, [7; 100]);
    }

    #[test]
    fn resident_memory_includes_a_written_vector() {
        let items = std::hint::black_box(try_vec(64 << 20, 1_u8, "the items").unwrap());
        assert!(get_resident_bytes() >= items.len());
        assert!((1..usize::MAX).contains(&get_available_bytes()));
    }
}
