//! Scores a sequence of candidates, each of which differs from the previous one by a few rows.
//!
//! The caller alternates between moving amounts to the left side and pushing a candidate. A move
//! only records a delta in one channel, so its cost does not depend on the number of channels. For
//! each block of candidates, the deltas are then accumulated into prefix sums and scored.

use arboret_impurity::scan::ClassSquares;
use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::best_split::{BestSplit, find_max_score, find_min_key};
use crate::Monotonicity;
use crate::objective::{ChannelLayout, INVALID_GAIN, Scorer, StridedSums, Targets};
use crate::simd::buffer::Buffer;
use crate::simd::lanes::{LANES, drain_to_prefix_sums};

/// The number of candidates that are scored together.
const BLOCK_LEN: usize = 64;

#[derive(Default)]
pub struct Sweep {
    /// `deltas[channel * BLOCK_LEN + i]` moved left just before candidate `i` of the current block.
    /// All zero between sweeps.
    deltas: Buffer<i64>,
    /// Each channel's sum before the current block.
    block_start_sums: Buffer<i64>,
    /// The prefix sums of the current block, laid out as `deltas`.
    sums: Buffer<f64>,
    /// Replaces the first `incremental_count` channels, which are all the classes or none. Its two
    /// results are then stored as channels 0 and 1 of `sums`.
    class_squares: ClassSquares,
    incremental_count: usize,
    /// The number of channels, including the row count if the scorer needs it.
    sum_count: usize,
    /// The number of candidates in the current block.
    pending_count: usize,
    /// The constraint of the swept feature. [`Self::reset`] clears it.
    pub monotonicity: Option<Monotonicity>,
    gains: Vec<f64>,
    tie_keys: Vec<i64>,
}

/// The best candidate of a sweep.
pub struct SweepResult {
    pub gain: f64,
    pub tie_key: i64,
}

impl Sweep {
    /// Starts with an empty left side.
    #[inline(always)]
    pub fn reset(&mut self, scorer: &Scorer) {
        (self.sum_count, self.pending_count) = (scorer.totals.get_sum_count(), 0);
        self.deltas.ensure_capacity(self.sum_count * BLOCK_LEN);
        self.sums.ensure_capacity(self.sum_count * BLOCK_LEN);
        self.block_start_sums.ensure_capacity(self.sum_count)[..self.sum_count].fill(0);
        self.incremental_count = scorer.get_incremental_class_totals().map_or(0, |totals| {
            self.class_squares.reset(totals.iter().map(|&total| total as i64));
            totals.len()
        });
        self.monotonicity = None;
        self.gains.clear();
        self.tie_keys.clear();
    }

    #[inline(always)]
    pub fn get_sum_count(&self) -> usize {
        self.sum_count
    }

    /// Moves `amount` of `channel` to the left side, or to the right if it is negative.
    #[inline(always)]
    pub fn add_amount(&mut self, channel: usize, amount: i64) {
        match channel < self.incremental_count {
            true => self.class_squares.add_weight(channel, amount),
            false => self.deltas[channel * BLOCK_LEN + self.pending_count] += amount,
        }
    }

    /// Moves the node's row at `index` to the left side.
    #[inline(always)]
    pub fn add_row(&mut self, targets: &Targets, index: usize) {
        self.add_row_amounts(targets, targets.get_row_amounts(index));
    }

    /// As [`Self::add_row`], for a row that `targets` need not hold.
    #[inline(always)]
    pub fn add_row_amounts(&mut self, targets: &Targets, [weight, channel_or_value]: [i64; 2]) {
        match targets.layout {
            ChannelLayout::ClassWeights => self.add_amount(channel_or_value as usize, weight),
            ChannelLayout::WeightAndValue => {
                self.add_amount(0, weight);
                self.add_amount(1, channel_or_value);
            }
        }
        if self.sum_count > targets.channel_count {
            self.add_amount(targets.channel_count, 1);
        }
    }

    /// Records the current left side as a candidate.
    #[inline(always)]
    pub fn push_candidate<S: Simd>(&mut self, simd: S, scorer: &Scorer, tie_key: i64) {
        self.tie_keys.push(tie_key);
        if self.incremental_count > 0 {
            (self.sums[self.pending_count], self.sums[BLOCK_LEN + self.pending_count]) =
                self.class_squares.get_weight_and_squares();
        }
        self.pending_count += 1;
        if self.pending_count == BLOCK_LEN {
            self.score_block(simd, scorer, BLOCK_LEN);
        }
    }

    /// Bounds the memory of a sweep whose tie keys ascend, without changing its result: a candidate
    /// can win only if it gains more than every earlier one, and ties with the maximum.
    pub fn discard_dominated(&mut self, best: &BestSplit) {
        const MAX_RETAINED: usize = 4 * BLOCK_LEN;
        if self.pending_count > 0 || self.gains.len() < MAX_RETAINED {
            return;
        }
        let min_gain =
            best.get_min_tied_score(self.gains.iter().copied().fold(INVALID_GAIN, f64::max));
        let (mut len, mut max_gain) = (0, INVALID_GAIN);
        for index in 0..self.gains.len() {
            if self.gains[index] >= min_gain && self.gains[index] > max_gain {
                max_gain = self.gains[index];
                (self.gains[len], self.tie_keys[len]) = (max_gain, self.tie_keys[index]);
                len += 1;
            }
        }
        self.gains[len..].fill(INVALID_GAIN);
        self.gains.truncate(len.next_multiple_of(LANES));
        self.tie_keys.truncate(self.gains.len());
    }

    /// Scores the pending candidates, and zeroes the first `len` deltas of each channel.
    #[simd]
    fn score_block<S: Simd>(&mut self, simd: S, scorer: &Scorer, len: usize) {
        let start_sums = self.block_start_sums[..self.sum_count].iter_mut();
        for (channel, sum) in start_sums.enumerate().skip(self.incremental_count) {
            let block = channel * BLOCK_LEN..channel * BLOCK_LEN + len;
            *sum =
                drain_to_prefix_sums(*sum, &mut self.deltas[block.clone()], &mut self.sums[block]);
        }
        let start = self.gains.len();
        self.gains.resize(start + len, INVALID_GAIN);
        let sums = StridedSums { simd, sums: &self.sums, stride: BLOCK_LEN };
        match self.incremental_count {
            0 => scorer.compute_gains(sums, &mut self.gains[start..]),
            _ => scorer.compute_gains_from_squares(sums, &mut self.gains[start..]),
        }
        scorer.mask_non_monotonic(self.monotonicity, sums, 0, &mut self.gains[start..]);
        self.gains[start + self.pending_count..].fill(INVALID_GAIN);
        self.pending_count = 0;
    }

    /// Ends the sweep, and returns its best candidate if that gains at least `min_gain`. `best`
    /// supplies the tolerance of ties.
    #[inline(always)]
    pub fn finish<S: Simd>(
        &mut self,
        simd: S,
        scorer: &Scorer,
        best: &BestSplit,
        min_gain: f64,
    ) -> Option<SweepResult> {
        self.tie_keys.extend([0; LANES]);
        // The extra entry holds the amounts that were added after the last candidate.
        self.score_block(simd, scorer, (self.pending_count + 1).next_multiple_of(LANES));
        let gain = find_max_score(simd, &self.gains);
        if gain < min_gain {
            return None;
        }
        let tie_key =
            find_min_key(simd, &self.gains, &self.tie_keys, best.get_min_tied_score(gain));
        Some(SweepResult { gain, tie_key })
    }

    /// The number of candidates of a finished sweep that the limits allow.
    pub fn count_valid_candidates(&self) -> usize {
        self.gains.iter().filter(|&&gain| gain > INVALID_GAIN).count()
    }
}
