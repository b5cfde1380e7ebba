//! Selects and sorts the rows of the bins of a [histogram](super::histogram) that could hold the best
//! candidate.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u32x16};

use super::best_split::find_first_and_last;
use super::bins::Bins;
use crate::simd::buffer::{Buffer, load};
use crate::simd::lanes::{WIDE_LANES, compress_by_mask, wide_lane_indices};

#[derive(Default)]
pub struct CompetitiveRows {
    selected_rows: Buffer<u32>,
    sorted_rows: Buffer<u64>,
}

/// The ranks of `row_count` rows, followed by padding.
pub struct RowRanks<'a> {
    pub ranks: &'a [i32],
    pub row_count: usize,
}

impl CompetitiveRows {
    /// The rows of the bins whose bound reaches `min_bound`, in order of rank. Bits 32..64 of an item
    /// are the rank, and bits 0..32 the row's index. A last item of `u64::MAX` gives every row a
    /// successor.
    #[inline(always)]
    pub fn sort_rows<S: Simd>(
        &mut self,
        simd: S,
        bins: Bins,
        bounds: &[f64],
        RowRanks { ranks, row_count }: RowRanks<'_>,
        min_bound: f64,
    ) -> &[u64] {
        // A vectorised filter first selects a superset. The bins from `first` to `last` form at most
        // 31 groups, and bit `g` of `group_bits` is set if group `g` has a competitive bin. A bin
        // outside those groups maps to a clear bit, at most 31.
        let (first, last) = find_first_and_last(simd, bounds, min_bound);
        let group_shift = (last - first + 1).div_ceil(31).next_power_of_two().ilog2();
        let get_bit =
            |bin: usize| u32::from(bounds[bin] >= min_bound) << ((bin - first) >> group_shift);
        let group_bits =
            u32x16::splat(simd, (first..last + 1).fold(0, |bits, bin| bits | get_bit(bin)));
        let (selected, mut selected_count) = (self.selected_rows.ensure_capacity(row_count), 0);
        for start in (0..row_count).step_by(WIDE_LANES) {
            let rank: i32x16<S> = load(simd, ranks, start);
            let row = wide_lane_indices(simd) + start as u32;
            let group = ((bins.find_bins(rank) - first as u32) >> group_shift).min(31);
            let is_selected = (group_bits >> group & 1).simd_eq(1)
                & rank.simd_ne(bins.pivot)
                & row.cast_signed().simd_lt(row_count as i32);
            selected_count += compress_by_mask(row, is_selected, &mut selected[selected_count..]);
        }
        // The exact filter, without a branch.
        let (sorted, mut len) = (self.sorted_rows.ensure_capacity(selected_count), 0);
        for &row in &selected[..selected_count] {
            let rank = ranks[row as usize];
            sorted[len] = (rank as u64) << 32 | u64::from(row);
            len += usize::from(bounds[bins.find_bin(rank)] >= min_bound);
        }
        sorted[..len].sort_unstable();
        sorted[len] = u64::MAX;
        &sorted[..=len]
    }
}
