//! The kernel for large nodes: the exact best threshold, for little more than the cost of a
//! histogram. It is a branch-and-bound search over bins. See also the [glossary](super).
//!
//! | Term | Meaning |
//! |---|---|
//! | Bin | A range of consecutive ranks; see [`Bins`]. Bins divide the node's own range of ranks |
//! | Edge | The candidate that sends a bin and all lower bins left |
//! | Interior | The candidates that separate two rows of one bin |
//! | Bound | An upper bound on the gains of a bin's interior, from the bin's sums alone. Each objective derives its own |
//! | Competitive | With a gain or bound that reaches [`BestSplit::get_min_competitive_score`] |
//!
//! # Algorithm
//!
//! 1. [`search_edges`](HistogramSearch::search_edges), for each feature: sum the rows by bin, offer
//!    the best edge, and compute each bin's bound. Keep the histogram if a bound is competitive.
//! 2. [`search_interiors`](HistogramSearch::search_interiors), once the edges of the whole batch of
//!    features have raised the best score: take the kept histograms by descending maximum bound.
//!    Sort only the rows of the bins that are still competitive, and [`Sweep`] them.
//!
//! The result is exact, because every candidate is either scored or below a bound that lost. A
//! feature with missing values is searched twice: with them below all other ranks, and above.

mod streamed;

use std::ops::Range;

use arboret_data::to_sort_key;
use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i32x16};
use fearless_simd_macros::simd;

use super::best_split::{
    BestSplit, SearchedFeature, encode_rank_key, find_first_and_last, find_max_score,
};
use super::bins::{Bins, RankRange};
use super::competitive_rows::{CompetitiveRows, RowRanks};
use super::context::{BatchRanks, NodeContext};
use super::histogram_builder::HistogramBuilder;
use super::sweep::Sweep;
use crate::Monotonicity;
use crate::objective::{INVALID_GAIN, Scorer, StridedSums};
use crate::simd::buffer::{Buffer, load, store};
use crate::simd::lanes::{LANES, WIDE_LANES, lane_indices_i64};

/// One feature's histogram, with its missing values on one side.
#[derive(Clone, Copy)]
struct Histogram {
    feature: SearchedFeature,
    monotonicity: Option<Monotonicity>,
    missing_right: bool,
    bins: Bins,
    /// Offsets into the batch's ranks, [`HistogramSearch::sums`] and [`HistogramSearch::bounds`].
    ranks_start: usize,
    sums_start: usize,
    bounds_start: usize,
}

impl Histogram {
    #[inline(always)]
    fn get_sums_range(self, scorer: &Scorer) -> Range<usize> {
        let len = HistogramBuilder::count_channels(scorer) * self.bins.get_channel_stride();
        self.sums_start..self.sums_start + len
    }

    #[inline(always)]
    fn get_bounds_range(self) -> Range<usize> {
        self.bounds_start..self.bounds_start + self.bins.count
    }
}

/// A node's ranks of one feature, within the batch's ranks.
#[derive(Clone, Copy)]
struct RankArray {
    start: usize,
    range: RankRange,
}

#[derive(Default)]
pub struct HistogramSearch {
    builder: HistogramBuilder,
    /// The prefix sums and the bounds of the kept histograms, then those of the current one.
    sums: Vec<f64>,
    bounds: Vec<f64>,
    kept_sums_len: usize,
    kept_bounds_len: usize,
    /// The histograms with a competitive bin, each with its maximum bound.
    kept: Vec<(Histogram, f64)>,
    edge_gains: Buffer<f64>,
    competitive_rows: CompetitiveRows,
    sweep: Sweep,
}

impl HistogramSearch {
    #[inline(always)]
    pub fn prepare_node(&mut self, scorer: &Scorer) {
        self.builder.prepare_node(&scorer.targets);
    }

    /// Step 1, for the features that are not categorical. `input.ranks` must have one unused array
    /// after the batch's for each feature with missing values.
    #[simd]
    pub fn search_edges<S: Simd>(
        &mut self,
        simd: S,
        node: NodeContext<'_>,
        input: BatchRanks<'_>,
        best: &mut BestSplit,
    ) {
        let BatchRanks { batch, stride, ranks } = input;
        let (row_count, padded_len) = (node.rows.len, node.rows.len.next_multiple_of(WIDE_LANES));
        let mut unused_start = batch.features.len() * stride;
        self.discard_histograms();
        for index in 0..batch.features.len() {
            let (feature, start) = (batch.get_feature(index), index * stride);
            if !node.has_thresholds(feature.column) {
                continue;
            }
            // Pad with a rank of the node, so that the padding does not widen the range.
            let first_rank = ranks[start];
            ranks[start + row_count..][..WIDE_LANES].fill(first_rank);
            let range = find_rank_range(simd, &ranks[start..start + padded_len]);
            if range.min == range.max {
                continue;
            }
            // One array; or, if the node has missing values, one for each side that they can take.
            let mut arrays = [Some(RankArray { start, range }), None];
            if node.tree.ranks.is_missing(feature.column, range.min) {
                arrays = duplicate_for_missing(ranks, start, unused_start, padded_len, range.max)
                    .map(Some);
                unused_start += stride;
            }
            for (side, array) in arrays.into_iter().flatten().enumerate() {
                let histogram = self.create_histogram(node, feature, side, array);
                let sums = &mut self.sums[histogram.get_sums_range(node.scorer)];
                let ranks = &ranks[array.start..];
                self.builder.build_histogram(simd, node.scorer, ranks, histogram.bins, sums);
                self.score_edges(simd, node.scorer, histogram, best);
            }
        }
    }

    /// Step 2. `batch_ranks` is as [`Self::search_edges`] left it.
    #[simd]
    pub fn search_interiors<S: Simd>(
        &mut self,
        simd: S,
        node: NodeContext<'_>,
        batch_ranks: &[i32],
        best: &mut BestSplit,
    ) {
        while let Some(histogram) = self.take_competitive(best) {
            let ranks = &batch_ranks[histogram.ranks_start..];
            self.sweep_competitive_bins(simd, node.scorer, histogram, ranks, best);
        }
    }

    /// Removes the kept histogram of the highest bound, which is the most likely to yield a score that
    /// eliminates the others, if it is still competitive.
    #[inline(always)]
    fn take_competitive(&mut self, best: &BestSplit) -> Option<Histogram> {
        let index = (0..self.kept.len()).max_by_key(|&index| to_sort_key(self.kept[index].1))?;
        (self.kept[index].1 >= best.get_min_competitive_score())
            .then(|| self.kept.swap_remove(index).0)
    }

    #[inline(always)]
    fn discard_histograms(&mut self) {
        (self.kept_sums_len, self.kept_bounds_len) = (0, 0);
        self.kept.clear();
    }

    /// Allocates the histogram of `array`, whose missing values are left if `side` is 0, or else right.
    #[inline(always)]
    fn create_histogram(
        &mut self,
        node: NodeContext<'_>,
        feature: SearchedFeature,
        side: usize,
        array: RankArray,
    ) -> Histogram {
        // The pivot is the column's mode, unless there is none or it is rank 0. Then it is
        // the end of the range where missing values would be.
        let mode = node.tree.ranks.columns[feature.column as usize].mode.filter(|&rank| rank > 0);
        let pivot = mode.map_or([array.range.min, array.range.max][side], |rank| rank as i32);
        let histogram = Histogram {
            feature,
            monotonicity: node.tree.monotonic.get(feature.column),
            missing_right: side == 1,
            bins: Bins::new(array.range, pivot, &node.scorer.targets),
            ranks_start: array.start,
            sums_start: self.kept_sums_len,
            bounds_start: self.kept_bounds_len,
        };
        self.sums.resize(self.sums.len().max(histogram.get_sums_range(node.scorer).end), 0.0);
        self.bounds.resize(self.bounds.len().max(histogram.get_bounds_range().end), 0.0);
        histogram
    }

    /// Offers the best edge of `histogram`, whose sums are written, and keeps it if a bin is competitive.
    #[inline(always)]
    fn score_edges<S: Simd>(
        &mut self,
        simd: S,
        scorer: &Scorer,
        histogram: Histogram,
        best: &mut BestSplit,
    ) {
        let Histogram { feature, missing_right, bins, .. } = histogram;
        let (sums_range, bounds_range) =
            (histogram.get_sums_range(scorer), histogram.get_bounds_range());
        let (sums_end, bounds_end) = (sums_range.end, bounds_range.end);
        let (sums, stride) = (&self.sums[sums_range], bins.get_channel_stride());
        let gains = &mut self.edge_gains.ensure_capacity(bins.count)[..bins.count];
        let edges = StridedSums { simd, sums: &sums[LANES..], stride };
        scorer.compute_gains(edges, gains);
        scorer.mask_non_monotonic(histogram.monotonicity, edges, 0, gains);
        let (max_gain, mut max_bound) = (find_max_score(simd, gains), INVALID_GAIN);
        // A bin of a single rank has no interior. That is every bin if `shift` is 0.
        if bins.shift > 0 {
            let bounds = &mut self.bounds[bounds_range];
            // From `LANES - 1`, entry `i` is the sum before bin `i`.
            scorer.compute_bounds(StridedSums { simd, sums: &sums[LANES - 1..], stride }, bounds);
            // `bounds[pivot_bin] = INVALID_GAIN`, as a vector store that the next load can forward.
            let (start, invalid) =
                (bins.pivot_bin / LANES * LANES, f64x8::splat(simd, INVALID_GAIN));
            let is_pivot = lane_indices_i64(simd).simd_eq((bins.pivot_bin - start) as i64);
            store(is_pivot.select(invalid, load(simd, bounds, start)), bounds, start);
            max_bound = find_max_score(simd, bounds);
        }
        if max_gain >= best.get_min_competitive_score() {
            let (bin, _) = find_first_and_last(simd, gains, best.get_min_tied_score(max_gain));
            best.offer_rank(
                max_gain,
                feature,
                encode_rank_key(bins.get_max_rank(bin), missing_right),
            );
        }
        if max_bound >= best.get_min_competitive_score() {
            self.kept.push((histogram, max_bound));
            (self.kept_sums_len, self.kept_bounds_len) = (sums_end, bounds_end);
        }
    }

    /// Offers the best candidate in the competitive bins of `histogram`.
    #[inline(always)]
    fn sweep_competitive_bins<S: Simd>(
        &mut self,
        simd: S,
        scorer: &Scorer,
        histogram: Histogram,
        ranks: &[i32],
        best: &mut BestSplit,
    ) {
        let (bounds, min_score) =
            (&self.bounds[histogram.get_bounds_range()], best.get_min_competitive_score());
        let ranks = RowRanks { ranks, row_count: scorer.targets.len };
        let sorted_rows =
            self.competitive_rows.sort_rows(simd, histogram.bins, bounds, ranks, min_score);
        let mut sweep = BinSweep::start(&mut self.sweep, scorer, histogram, &self.sums);
        for pair in sorted_rows.windows(2) {
            let rank = (pair[0] >> 32) as i64;
            sweep.add_row(rank, scorer.targets.get_row_amounts(pair[0] as u32 as usize));
            if pair[0] >> 32 != pair[1] >> 32 {
                sweep.push_candidate(simd, rank);
            }
        }
        sweep.offer_best(simd, best);
    }
}

/// Sweeps the rows of some bins of a histogram in order of rank, and skips the other bins.
struct BinSweep<'a> {
    sweep: &'a mut Sweep,
    scorer: &'a Scorer,
    histogram: Histogram,
    /// Entry `i` of a channel is its sum before bin `i`.
    sums_before: &'a [f64],
    /// Invariant: the left side holds every row of the bins below `next_bin - 1`, and the rows of
    /// bin `next_bin - 1` that were added. That bin ends at the rank `bin_max_rank`.
    next_bin: usize,
    bin_max_rank: i64,
}

impl<'a> BinSweep<'a> {
    #[inline(always)]
    fn start(
        sweep: &'a mut Sweep,
        scorer: &'a Scorer,
        histogram: Histogram,
        sums: &'a [f64],
    ) -> Self {
        sweep.reset(scorer);
        sweep.monotonicity = histogram.monotonicity;
        let sums_before = &sums[histogram.sums_start + LANES - 1..];
        Self { sweep, scorer, histogram, sums_before, next_bin: 0, bin_max_rank: -1 }
    }

    #[inline(always)]
    fn add_row(&mut self, rank: i64, amounts: [i64; 2]) {
        if rank > self.bin_max_rank {
            // Add the bins in `next_bin..bin`, which are not competitive, from the prefix sums.
            let (bins, next_bin) = (self.histogram.bins, self.next_bin);
            let bin = bins.find_bin(rank as i32);
            for channel in 0..if bin == next_bin { 0 } else { self.sweep.get_sum_count() } {
                let sums = &self.sums_before[channel * bins.get_channel_stride()..];
                self.sweep.add_amount(channel, (sums[bin] - sums[next_bin]) as i64);
            }
            (self.bin_max_rank, self.next_bin) = (bins.get_max_rank(bin), bin + 1);
        }
        self.sweep.add_row_amounts(&self.scorer.targets, amounts);
    }

    /// Must follow the last row of `rank`.
    #[inline(always)]
    fn push_candidate<S: Simd>(&mut self, simd: S, rank: i64) {
        self.sweep.push_candidate(
            simd,
            self.scorer,
            encode_rank_key(rank, self.histogram.missing_right),
        );
    }

    #[inline(always)]
    fn offer_best<S: Simd>(self, simd: S, best: &mut BestSplit) {
        if let Some(result) =
            self.sweep.finish(simd, self.scorer, best, best.get_min_competitive_score())
        {
            best.offer_rank(result.gain, self.histogram.feature, result.tie_key);
        }
    }
}

/// Gives the missing values of `ranks[start..][..len]` the rank just below the others, and writes a
/// copy at `copy_start` in which they have the rank just above. That keeps both ranges narrow.
#[inline(always)]
fn duplicate_for_missing(
    ranks: &mut [i32],
    start: usize,
    copy_start: usize,
    len: usize,
    max: i32,
) -> [RankArray; 2] {
    let (original, copy) = ranks.split_at_mut(copy_start);
    let original = &mut original[start..start + len];
    let min = original.iter().fold(max, |min, &rank| min.min(if rank == 0 { max } else { rank }));
    for (rank, copy) in original.iter_mut().zip(copy) {
        (*rank, *copy) = if *rank == 0 { (min - 1, max + 1) } else { (*rank, *rank) };
    }
    let [left, right] = RankRange { min, max }.extend_to_each_side();
    [RankArray { start, range: left }, RankArray { start: copy_start, range: right }]
}

#[inline(always)]
fn find_rank_range<S: Simd>(simd: S, ranks: &[i32]) -> RankRange {
    let (mut min, mut max) = (i32x16::splat(simd, i32::MAX), i32x16::splat(simd, 0));
    for ranks in ranks.as_chunks::<WIDE_LANES>().0 {
        let ranks = i32x16::load_array_ref(simd, ranks);
        (min, max) = (min.min(ranks), max.max(ranks));
    }
    RankRange { min: min.reduce_min(), max: max.reduce_max() }
}
