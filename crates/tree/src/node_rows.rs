//! The rows of one node, stored by column.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, mask32x8, u32x8};

use crate::simd::buffer::{Buffer, load, store};
use crate::simd::lanes::{LANES, compress_by_bits, mask_first_lanes, sum_lanes, to_float, widen};

/// The count bits of a word of [`NodeRows::packed_class_counts`], and so the maximum count.
pub const COUNT_MASK: u32 = 0xffff;

/// The rows of one node, sorted by class and then by row index.
///
/// At indices >= `len`, each buffer holds stale entries: valid row indices and finite numbers. So
/// a kernel may process a full last vector, and mask the result.
#[derive(Clone, Debug, Default)]
pub struct NodeRows {
    pub len: usize,
    pub optional_columns: OptionalColumns,
    pub total_weight: f64,
    /// Each row's index in the dataset.
    pub ids: Buffer<u32>,
    /// Bits 16..32: the class, or 0 in regression. Bits 0..16: the number of copies in the sample,
    /// which is the row's weight unless `weights` is used.
    pub packed_class_counts: Buffer<u32>,
    /// Positive.
    pub weights: Buffer<f64>,
    /// The targets of a regression.
    pub values: Buffer<f64>,
}

/// Which of the optional buffers of [`NodeRows`] are used.
#[derive(Clone, Copy, Debug, Default)]
pub struct OptionalColumns {
    pub has_weights: bool,
    pub has_values: bool,
}

/// A selection of a node's rows: row `i` is selected if bit `i % 8` of `bytes[i / 8] ^ xor_mask` is
/// set.
pub struct RowBitmap<'a> {
    pub bytes: &'a mut [u8],
    /// 0, or 0xff to invert the selection.
    pub xor_mask: u8,
    pub selected_count: usize,
}

#[inline(always)]
pub fn pack_class_count(class: u32, count: u32) -> u32 {
    class << 16 | count
}

/// Whether every weight is an integer below 2³¹.
pub fn are_integers(weights: &[f64]) -> bool {
    weights.iter().fold(true, |all, &weight| all & (f64::from(weight as i32) == weight))
}

impl NodeRows {
    /// Sets the length, leaving the contents unspecified.
    #[inline(always)]
    pub fn reset(&mut self, len: usize, optional_columns: OptionalColumns) {
        (self.len, self.optional_columns) = (len, optional_columns);
        self.ids.ensure_capacity(len);
        self.packed_class_counts.ensure_capacity(len);
        if optional_columns.has_weights {
            self.weights.ensure_capacity(len);
        }
        if optional_columns.has_values {
            self.values.ensure_capacity(len);
        }
    }

    /// The row indices, padded to a multiple of [`LANES`].
    #[inline(always)]
    pub fn get_padded_ids(&self) -> &[u32] {
        &self.ids[..self.len.next_multiple_of(LANES)]
    }

    #[inline(always)]
    pub fn get_class(&self, index: usize) -> u32 {
        self.packed_class_counts[index] >> 16
    }

    #[inline(always)]
    pub fn get_weight(&self, index: usize) -> f64 {
        match self.optional_columns.has_weights {
            true => self.weights[index],
            false => (self.packed_class_counts[index] & COUNT_MASK).into(),
        }
    }

    /// The weights of the eight rows from `index`.
    #[inline(always)]
    pub fn load_weights<S: Simd>(&self, simd: S, index: usize) -> f64x8<S> {
        if self.optional_columns.has_weights {
            return load(simd, &self.weights, index);
        }
        to_float(widen(load::<S, u32x8<S>>(simd, &self.packed_class_counts, index) & COUNT_MASK))
    }

    /// Whether all rows have the same target.
    #[inline(always)]
    pub fn is_pure(&self) -> bool {
        match self.optional_columns.has_values {
            true => self.values[1..self.len].iter().all(|&value| value == self.values[0]),
            false => self.get_class(0) == self.get_class(self.len - 1),
        }
    }

    #[inline(always)]
    pub fn update_total_weight<S: Simd>(&mut self, simd: S) {
        self.total_weight = sum_lanes(self.add_weights(simd, f64x8::splat(simd, 0.0)));
    }

    /// Returns `sums` plus the weights of the rows.
    #[inline(always)]
    pub fn add_weights<S: Simd>(&self, simd: S, mut sums: f64x8<S>) -> f64x8<S> {
        for index in (0..self.len).step_by(LANES) {
            let is_row = mask_first_lanes(simd, self.len - index);
            sums += is_row.select(self.load_weights(simd, index), f64x8::splat(simd, 0.0));
        }
        sums
    }

    /// Replaces the rows by copies of some of `source`'s. Each of `instances` is an index in
    /// `source` and the fraction of that row's weight.
    pub fn copy_from(
        &mut self,
        source: &Self,
        instances: impl Iterator<Item = (usize, f64)> + Clone,
    ) {
        /// Keeps the weight of a repeatedly divided fractional instance from underflowing to 0.
        const MIN_WEIGHT: f64 = 1e-200;
        let optional_columns = OptionalColumns { has_weights: true, ..source.optional_columns };
        self.reset(instances.clone().count(), optional_columns);
        for (index, (source_index, fraction)) in instances.enumerate() {
            self.ids[index] = source.ids[source_index];
            self.packed_class_counts[index] = source.packed_class_counts[source_index];
            self.weights[index] = MIN_WEIGHT.max(source.get_weight(source_index) * fraction);
            if optional_columns.has_values {
                self.values[index] = source.values[source_index];
            }
        }
        self.total_weight = self.weights[..self.len].iter().sum();
    }

    /// A stable partition: moves the selected rows to `other`, and compacts the rest in place.
    #[inline(always)]
    pub fn move_rows<S: Simd>(&mut self, simd: S, other: &mut Self, selection: RowBitmap<'_>) {
        let RowBitmap { bytes, xor_mask, selected_count } = selection;
        let (columns, bytes) = (self.optional_columns, &mut bytes[..self.len.div_ceil(LANES)]);
        // Mask the padding lanes at indices >= `len`, so that they are not moved to `other`.
        bytes[bytes.len() - 1] |= xor_mask & !(u8::MAX >> (self.len.wrapping_neg() % LANES));
        other.reset(selected_count, columns);
        // Slices of equal length let the compiler merge their bounds checks.
        let capacity = self.ids.len().min(self.packed_class_counts.len());
        let other_capacity = other.ids.len().min(other.packed_class_counts.len());
        let (ids, words) = (&mut self.ids[..capacity], &mut self.packed_class_counts[..capacity]);
        let other_ids = &mut other.ids[..other_capacity];
        let other_words = &mut other.packed_class_counts[..other_capacity];
        let (mut kept_count, mut moved_count, mut moved_copies) = (0, 0, u32x8::splat(simd, 0));
        for (index, byte) in bytes.iter().enumerate() {
            let is_moved = mask32x8::from_bitmask(simd, (byte ^ xor_mask).into());
            let id: u32x8<S> = load(simd, ids, index * LANES);
            let word: u32x8<S> = load(simd, words, index * LANES);
            let (moved_id, moved_word) = (id.compress(is_moved), word.compress(is_moved));
            let (kept_id, kept_word) = (id.compress(!is_moved), word.compress(!is_moved));
            store(moved_id, other_ids, moved_count);
            store(moved_word, other_words, moved_count);
            store(kept_id, ids, kept_count);
            store(kept_word, words, kept_count);
            moved_copies += moved_word & COUNT_MASK;
            let count = (byte ^ xor_mask).count_ones() as usize;
            (moved_count, kept_count) = (moved_count + count, kept_count + LANES - count);
        }
        if columns.has_weights {
            move_floats(simd, &mut self.weights, &mut other.weights, bytes, xor_mask);
        }
        if columns.has_values {
            move_floats(simd, &mut self.values, &mut other.values, bytes, xor_mask);
        }
        self.len -= selected_count;
        if columns.has_weights {
            other.update_total_weight(simd);
            self.update_total_weight(simd);
        } else {
            other.total_weight = moved_copies.reduce_sum().into();
            self.total_weight -= other.total_weight;
        }
    }
}

/// [`NodeRows::move_rows`] for one column of floats.
#[inline(always)]
fn move_floats<S: Simd>(
    simd: S,
    source: &mut [f64],
    other: &mut [f64],
    bytes: &[u8],
    xor_mask: u8,
) {
    let (mut kept_count, mut moved_count) = (0, 0);
    for (index, byte) in bytes.iter().enumerate() {
        let floats = *source[index * LANES..].first_chunk().expect("the buffer is padded");
        let bits = byte ^ xor_mask;
        moved_count +=
            compress_by_bits::<S, S::f64s>(simd, &floats, bits, &mut other[moved_count..]);
        kept_count +=
            compress_by_bits::<S, S::f64s>(simd, &floats, !bits, &mut source[kept_count..]);
    }
}
