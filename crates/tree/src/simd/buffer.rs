//! Scratch arrays, and vector loads and stores. This is the crate's only `unsafe` code.
//!
//! Bounds checks are a measurable part of the work in a small node. Safe slicing makes two for
//! each load or store, where these functions make one, and one more for each dereference of a
//! buffer. Omitting them saves about 2% of a fit in `benches/run`.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};

use arboret_data::memory::{CACHE_LINE, large_vec};
use fearless_simd::prelude::*;

/// The number of extra items after a buffer's contents, so that the last vector can be loaded or
/// stored in full.
pub const PADDING: usize = 32;

/// Loads the vector that starts at `index`. Panics if it does not end within `slice`.
#[inline(always)]
pub fn load<S: Simd, V: SimdBase<S>>(simd: S, slice: &[V::Element], index: usize) -> V {
    assert!(index < slice.len().saturating_sub(V::LEN - 1));
    // SAFETY: `index + V::LEN <= slice.len()`, by the assertion.
    V::from_slice(simd, unsafe { slice.get_unchecked(index..index + V::LEN) })
}

/// Stores `vector` from `index`. Panics if it does not end within `slice`.
#[inline(always)]
pub fn store<S: Simd, V: SimdBase<S>>(vector: V, slice: &mut [V::Element], index: usize) {
    assert!(index < slice.len().saturating_sub(V::LEN - 1));
    // SAFETY: `index + V::LEN <= slice.len()`, by the assertion.
    vector.store_slice(unsafe { slice.get_unchecked_mut(index..index + V::LEN) });
}

/// A scratch array that is aligned to a cache line and never shrinks.
#[derive(Clone, Debug, Default)]
pub struct Buffer<T> {
    items: Vec<T>,
    /// Invariant: `start + len <= items.len()`.
    start: usize,
    len: usize,
}

impl<T: Copy + Default> Buffer<T> {
    /// Returns at least `len + PADDING` items. Reallocation resets every item to its default.
    #[inline(always)]
    pub fn ensure_capacity(&mut self, len: usize) -> &mut [T] {
        if self.len < len + PADDING {
            self.reallocate(len);
        }
        self
    }

    #[cold]
    fn reallocate(&mut self, len: usize) {
        // Free the old allocation first, to lower the peak memory.
        *self = Self::default();
        let items: Vec<T> = large_vec(len + len / 8 + PADDING + CACHE_LINE);
        let start = items.as_ptr().align_offset(CACHE_LINE).min(CACHE_LINE);
        *self = Self { start, len: items[start..].len(), items };
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];
    #[inline(always)]
    fn deref(&self) -> &[T] {
        debug_assert!(self.start + self.len <= self.items.len());
        // SAFETY: `default` and `reallocate`, the only writers of the fields, keep the invariant.
        unsafe { self.items.get_unchecked(self.start..self.start + self.len) }
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        debug_assert!(self.start + self.len <= self.items.len());
        // SAFETY: as in `deref`.
        unsafe { self.items.get_unchecked_mut(self.start..self.start + self.len) }
    }
}
