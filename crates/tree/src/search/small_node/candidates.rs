//! Lists candidate ranks that include a feature's best one. The first list that applies is used:
//!
//! 1. every rank of the column, if it has few;
//! 2. the rank of each row, with the column's mode listed only once, if that is short enough;
//! 3. in classification, `rank` and `rank − 1` of each row outside the node's largest class, if that
//!    is shorter than list 4;
//! 4. the rank of each row.
//!
//! List 3 suffices because impurity is concave: while only rows of one class move left, the gain is
//! convex, so its maximum is at an end of that run (Fayyad and Irani's boundary points). A limit on
//! leaf size or a monotonic constraint can forbid the end of a run, so list 3 is not used with either.

use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{i32x4, i32x8};

use super::MAX_ROWS;
use crate::objective::{ChannelLayout, Scorer};
use crate::simd::buffer::{Buffer, store};
use crate::simd::lanes::LANES;
use crate::store::RankedColumn;

/// Up to this many rows, finding a list shorter than list 4 takes longer than it saves.
pub const MAX_UNFILTERED_ROWS: usize = 2 * LANES;

/// `0, 1, 2, …`
const CONSECUTIVE_RANKS: [i32; MAX_ROWS] = {
    let (mut ranks, mut index) = ([0; MAX_ROWS], 0);
    while index < MAX_ROWS {
        (ranks[index], index) = (index as i32, index + 1);
    }
    ranks
};

#[derive(Default)]
pub struct CandidateSelector {
    /// For list 3, the rows before and after the largest class, each extended to a multiple of 4.
    minority_rows: [Range<usize>; 2],
    /// The maximum length of a list in this node: a multiple of [`LANES`].
    pub max_count: usize,
    candidates: Buffer<i32>,
}

impl CandidateSelector {
    /// No feature has a rank above `max_rank`.
    #[inline(always)]
    pub fn prepare_node(&mut self, scorer: &Scorer, max_rank: u32) {
        let (targets, row_count) = (&scorer.targets, scorer.targets.len);
        self.max_count = row_count.next_multiple_of(LANES);
        if row_count <= MAX_UNFILTERED_ROWS {
            return;
        }
        if targets.layout == ChannelLayout::ClassWeights && !scorer.has_restricted_thresholds() {
            let (mut largest, mut start) = (0..0, 0);
            for &end in &targets.channel_ends[..targets.channel_count] {
                let class = std::mem::replace(&mut start, end as usize)..end as usize;
                largest = select_unpredictable(class.len() > largest.len(), class, largest);
            }
            let [before, after] =
                [largest.start, row_count - largest.end].map(|len| len.next_multiple_of(4));
            self.minority_rows = [0..before, row_count.saturating_sub(after)..row_count];
            self.max_count = self.max_count.min(2 * (before + after));
        }
        self.max_count = self.max_count.min((max_rank as usize + 1).next_multiple_of(LANES));
    }

    /// The candidate ranks of one feature. The list and `ranks` are padded to a multiple of
    /// [`LANES`]. Any padding is harmless: it repeats a partition of the rows, or leaves a side empty.
    #[inline(always)]
    pub fn select_candidates<'a, S: Simd>(
        &'a mut self,
        simd: S,
        ranks: &'a [i32],
        column: &RankedColumn,
        missing_right: bool,
    ) -> &'a [i32] {
        if (column.max_rank as usize) < self.max_count {
            // The candidate `max_rank` separates rows only if missing values are above it.
            let count = column.max_rank as usize + usize::from(missing_right);
            return &CONSECUTIVE_RANKS[..count.next_multiple_of(LANES)];
        }
        let candidates = self.candidates.ensure_capacity(MAX_ROWS);
        if let Some(mode) = column.mode
            && let count = list_ranks_with_one_mode(simd, ranks, mode as i32, candidates)
            && count <= self.max_count
        {
            return &candidates[..count.next_multiple_of(LANES)];
        }
        if self.max_count == ranks.len() {
            return ranks;
        }
        let mut count = 0;
        for rows in &self.minority_rows {
            for ranks in ranks[rows.clone()].as_chunks::<4>().0 {
                let ranks = i32x4::load_array_ref(simd, ranks);
                store(ranks.combine(ranks - 1), candidates, count);
                count += LANES;
            }
        }
        &candidates[..count]
    }
}

/// Writes list 2, padded with `mode`, and returns its length. It is 0 if every rank is `mode`.
#[inline(always)]
fn list_ranks_with_one_mode<S: Simd>(
    simd: S,
    ranks: &[i32],
    mode: i32,
    candidates: &mut [i32],
) -> usize {
    let mut count = 0;
    for ranks in ranks.as_chunks::<LANES>().0 {
        let rank = i32x8::load_array_ref(simd, ranks);
        store(rank.compress(rank.simd_ne(mode)), candidates, count);
        count += rank.simd_ne(mode).to_bitmask().count_ones() as usize;
    }
    store(i32x8::splat(simd, mode), candidates, count);
    count + usize::from(count > 0 && count < ranks.len())
}
