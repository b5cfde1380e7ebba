//! The mapping from ranks to the bins of a histogram.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u32x16};

use crate::objective::Targets;
use crate::simd::lanes::LANES;

/// Bins of `1 << shift` consecutive ranks, except that the *pivot* rank has a bin of its own. The
/// pivot is the rank that is likely to be the most frequent, such as the zero of sparse data. No
/// candidate lies inside its bin, so its rows are never sorted.
///
/// With `shift = 2` and `pivot = 9`, the bins are `…, 1..=4, 5..=8, 9, 10..=13, …`.
#[derive(Clone, Copy)]
pub struct Bins {
    pub pivot: i32,
    pub pivot_bin: usize,
    pub shift: u32,
    /// The number of bins, rounded up to a multiple of [`LANES`].
    pub count: usize,
}

/// The lowest and the highest rank of a node's rows.
#[derive(Clone, Copy)]
pub struct RankRange {
    pub min: i32,
    pub max: i32,
}

impl RankRange {
    /// The range with one more rank below it, and with one more above it, for the missing values.
    #[inline(always)]
    pub fn extend_to_each_side(self) -> [Self; 2] {
        [Self { min: self.min - 1, ..self }, Self { max: self.max + 1, ..self }]
    }
}

impl Bins {
    /// More bins take longer to score, and leave fewer rows to sort. The sum of both costs is lowest
    /// near a multiple of `√(rows / channels)` bins.
    #[inline(always)]
    pub fn new(range: RankRange, pivot: i32, targets: &Targets) -> Self {
        let target_count =
            (4 * targets.len.isqrt() / targets.channel_count.isqrt()).clamp(16, 2048);
        let (span, pivot) = ((range.max - range.min) as usize, pivot.clamp(range.min, range.max));
        let shift = if span < 2 * target_count { 0 } else { (span / target_count).ilog2() + 1 };
        let count_bins = |rank_count: i32| (rank_count as usize + (1 << shift) - 1) >> shift;
        let pivot_bin = count_bins(pivot - range.min);
        let count = (pivot_bin + 1 + count_bins(range.max - pivot)).next_multiple_of(LANES);
        Self { pivot, pivot_bin, shift, count }
    }

    /// The highest rank that maps to `bin`.
    #[inline(always)]
    pub fn get_max_rank(self, bin: usize) -> i64 {
        let is_below_pivot = i64::from(bin < self.pivot_bin);
        let bin_offset = bin as i64 - self.pivot_bin as i64 + is_below_pivot;
        i64::from(self.pivot) + (bin_offset << self.shift) - is_below_pivot
    }

    /// The lowest rank that maps to bin 0. It may be negative.
    #[inline(always)]
    fn get_base_rank(self) -> i32 {
        self.pivot - ((self.pivot_bin as i32) << self.shift)
    }

    /// The bin of `rank`. Ranks above the pivot are offset to start at the next bin.
    #[inline(always)]
    pub fn find_bin(self, rank: i32) -> usize {
        let offset = rank - self.get_base_rank();
        (offset + i32::from(rank > self.pivot) * ((1 << self.shift) - 1)) as usize >> self.shift
    }

    /// [`Self::find_bin`] for each lane.
    #[inline(always)]
    pub fn find_bins<S: Simd>(self, ranks: i32x16<S>) -> u32x16<S> {
        let offsets = ranks - self.get_base_rank();
        let offsets = ranks.simd_gt(self.pivot).select(offsets + ((1 << self.shift) - 1), offsets);
        offsets.bitcast::<u32x16<S>>() >> self.shift
    }

    /// The length of one channel's prefix sums. They are preceded by one vector, whose last lane is
    /// zero: the sum before bin 0.
    #[inline(always)]
    pub fn get_channel_stride(self) -> usize {
        LANES + self.count
    }
}
