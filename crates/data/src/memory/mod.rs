//! Available memory, fallible allocation, prefetching and huge pages.
//!
//! The last two are hints, which affect speed only: training reads ranks, and prediction reads
//! nodes, at addresses that the hardware prefetcher cannot predict. Every function here is safe for
//! any argument. The `unsafe` calls are in the private module `platform`.

mod fallible;
mod platform;
mod usage;

pub use fallible::{require_available, try_array, try_reserve, try_vec, try_with_capacity};
pub use usage::{get_available_bytes, get_resident_bytes};

/// The size of a cache line on most processors, in bytes.
pub const CACHE_LINE: usize = 64;

/// Starts loading the cache line that contains `address` into every cache level.
///
/// `address` is never dereferenced, so it may be dangling, null or out of bounds. The call does
/// nothing on targets other than x86-64 and AArch64.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    platform::prefetch_cache_line(address.cast());
}

/// Returns the heap's free pages to the operating system, so that they no longer count as resident.
/// It does nothing unless the C library is glibc.
pub fn release_free_memory() {
    platform::trim_heap();
}

/// A vector of `len` default values. On Linux, each aligned 2 MiB range of it is marked for
/// transparent huge pages, which reduces page faults and TLB misses.
///
/// # Panics
///
/// If the size in bytes exceeds `isize::MAX`.
pub fn large_vec<T: Clone + Default>(len: usize) -> Vec<T> {
    let items = vec![T::default(); len];
    platform::advise_huge_pages(&items);
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hints_leave_the_contents_of_a_vector_unchanged() {
        for len in [0, 1, (2 << 20) - 1, 5 << 20] {
            let items: Vec<u8> = large_vec(len);
            prefetch(items.as_ptr().wrapping_add(len + CACHE_LINE));
            prefetch(std::ptr::null::<u8>());
            assert!(items == vec![0; len]);
        }
    }
}
