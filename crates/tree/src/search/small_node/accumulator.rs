//! For each candidate rank, sums the amounts of the rows whose rank is at most that.

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, i32x16, i64x8};

use super::packing::WordLayout;
use crate::simd::buffer::{load, store};
use crate::simd::lanes::{LANES, widen};

/// Collects the word sums and the keys of all the candidates of a batch.
pub struct Accumulator<'a> {
    pub layout: &'a WordLayout,
    /// `word_sums[word * word_stride + candidate]`.
    pub word_sums: &'a mut [i64],
    pub word_stride: usize,
    /// Each candidate's `base_key + 2 * candidate rank`, which encodes the rank in its tie key.
    pub keys: &'a mut [i64],
    /// The number of candidates so far.
    pub len: usize,
}

impl Accumulator<'_> {
    /// Appends `candidates`, whose length is a multiple of [`LANES`]. It takes up to three vectors
    /// of sums per pass over the rows, as those fit in registers.
    #[inline(always)]
    pub fn push_candidates<S: Simd>(
        &mut self,
        simd: S,
        ranks: &[i32],
        mut candidates: &[i32],
        base_key: i64,
    ) {
        while !candidates.is_empty() {
            let previous_len = self.len;
            match (self.layout.fits_in_32_bits, candidates.len() / LANES) {
                (_, 1) => self.push_vectors::<S, 1, false>(simd, ranks, candidates, base_key),
                (true, 2) => self.push_vectors::<S, 1, true>(simd, ranks, candidates, base_key),
                (true, 3 | 4) => self.push_vectors::<S, 2, true>(simd, ranks, candidates, base_key),
                (true, _) => self.push_vectors::<S, 3, true>(simd, ranks, candidates, base_key),
                (false, 2) => self.push_vectors::<S, 2, false>(simd, ranks, candidates, base_key),
                (false, _) => self.push_vectors::<S, 3, false>(simd, ranks, candidates, base_key),
            }
            candidates = &candidates[self.len - previous_len..];
        }
    }

    /// Appends the first `N` vectors of `candidates`, or up to `2 * N` if `TWO_PER_LANE`.
    ///
    /// Ranks are compared as 32-bit halves of the 64-bit lanes, which is faster than a 64-bit
    /// comparison. Normally both halves of a lane hold the same candidate, so together they mask a
    /// 64-bit amount. With `TWO_PER_LANE`, sums fit in 32 bits, and each half has its own candidate.
    #[inline(always)]
    pub fn push_vectors<S: Simd, const N: usize, const TWO_PER_LANE: bool>(
        &mut self,
        simd: S,
        ranks: &[i32],
        candidates: &[i32],
        base_key: i64,
    ) {
        let len = if TWO_PER_LANE { candidates.len().min(2 * N * LANES) } else { N * LANES };
        // The low halves take the first `N` vectors of candidates, and the high halves the last `N`.
        // These overlap if there are fewer than `2 * N`.
        let high_start = len - N * LANES;
        let mut halves = [i32x16::splat(simd, 0); N];
        let keys = &mut self.keys[self.len..][..len];
        for (start, halves) in (0..).step_by(LANES).zip(&mut halves) {
            let low = widen(load::<S, i32x8<S>>(simd, candidates, start).bitcast());
            let high = widen(load::<S, i32x8<S>>(simd, candidates, high_start + start).bitcast());
            // The candidate −1 gets a meaningless key. It is never chosen, as its left side is empty.
            store(low + low + base_key, keys, start);
            store(high + high + base_key, keys, high_start + start);
            *halves = (high << 32 | low).bitcast();
        }
        let zero = i32x16::splat(simd, 0);
        for (word_index, word) in self.layout.words.iter().enumerate() {
            let amounts = &self.layout.amounts[word.amounts_start..];
            let rows = ranks[word.rows_start..word.rows_end].iter().zip(amounts);
            let output = &mut self.word_sums[word_index * self.word_stride + self.len..][..len];
            let mut sums = [i64x8::splat(simd, 0); N];
            for (&rank, &amount) in rows {
                let amount = match TWO_PER_LANE {
                    true => i32x16::splat(simd, amount as i32),
                    false => i64x8::splat(simd, amount).bitcast(),
                };
                for index in 0..N {
                    sums[index] +=
                        halves[index].simd_lt(rank).select(zero, amount).bitcast::<i64x8<S>>();
                }
            }
            for (start, sums) in (0..).step_by(LANES).zip(sums) {
                // Bits 32..64 need not be cleared, as the fields are masked when they are read.
                store(sums, output, start);
                if TWO_PER_LANE {
                    store((sums.cast_unsigned() >> 32).cast_signed(), output, high_start + start);
                }
            }
        }
        self.len += len;
    }
}
