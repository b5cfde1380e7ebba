//! The search of extra trees: one threshold per feature, uniform between the feature's minimum and
//! maximum in the node. It reads values; only sparse input is ranked.

mod streamed;

use std::ops::Range;

use arboret_data::{Float, Levels, Random, with_array};
use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i64x8};
use fearless_simd_macros::simd;

use super::best_split::{BestSplit, SearchedFeature, SplitCandidate};
use super::categories::CategorySearch;
use super::context::{FeatureBatch, NodeContext};
use super::sparse::{NodeEntries, SparseValues};
use crate::objective::{ChannelLayout, INVALID_GAIN, Scorer, StridedSums};
use crate::simd::buffer::{Buffer, load};
use crate::simd::lanes::{LANES, lane_indices_i64, mask_first_lanes};
use crate::store::ColumnStorage;

#[derive(Default)]
pub struct RandomSearch {
    /// The node's values of each feature of the batch, padded to a multiple of [`LANES`].
    values: Buffer<f64>,
    category_ranks: Vec<i32>,
    ranks: Buffer<i32>,
    /// The thresholds to score, their prefix sums and their gains.
    candidates: Vec<(SearchedFeature, SplitCandidate)>,
    sums: Buffer<f64>,
    gains: Buffer<f64>,
    categories: CategorySearch,
}

impl RandomSearch {
    #[simd]
    pub fn search_batch<S: Simd>(
        &mut self,
        simd: S,
        node: NodeContext<'_>,
        batch: FeatureBatch<'_>,
        entries: &mut NodeEntries,
        random: &mut Random,
        best: &mut BestSplit,
    ) {
        /// A tile of rows stays in the cache while all the features are read from it.
        const TILE_ROWS: usize = 64;
        let (row_count, ids) = (node.rows.len, node.rows.get_padded_ids());
        let batch_values = self.values.ensure_capacity(batch.features.len() * ids.len());
        with_array!(node.tree.features, array => for start in (0..row_count).step_by(TILE_ROWS) {
            let tile_ids = &ids[start..ids.len().min(start + TILE_ROWS)];
            for (index, &feature) in batch.features.iter().enumerate() {
                let column = array.column(feature as usize);
                for (output, &id) in batch_values[index * ids.len() + start..].iter_mut().zip(tile_ids) {
                    *output = column[id as usize].widen();
                }
            }
        }, _ => gather_sparse_input(node, batch, &mut self.ranks, batch_values));
        let stride = (2 * batch.features.len()).next_multiple_of(LANES);
        let sums = self.sums.ensure_capacity(node.scorer.totals.get_sum_count() * stride);
        self.candidates.clear();
        for (index, values) in batch_values.chunks(ids.len()).take(batch.features.len()).enumerate()
        {
            let feature = batch.get_feature(index);
            if let Some(cardinality) = node.tree.get_cardinality(feature.column) {
                let to_rank = |&value| to_category_rank(value, cardinality);
                self.category_ranks.clear();
                self.category_ranks.extend(values[..row_count].iter().map(to_rank));
                self.categories.search_random_subset(
                    simd,
                    node,
                    feature,
                    &self.category_ranks,
                    random,
                    best,
                );
                continue;
            }
            let sparse_values = SparseValues::load(node, entries, feature.column);
            let drawn = match sparse_values {
                Some(values) => {
                    let (min, max) = values.find_range();
                    draw_in_range(
                        ValueRange { min, max, has_missing: values.has_missing() },
                        random,
                    )
                }
                None => draw_threshold(simd, values, row_count, random),
            };
            let Some(DrawnThreshold { threshold, has_missing }) = drawn else {
                continue;
            };
            for missing_right in [true, false].into_iter().take(1 + usize::from(has_missing)) {
                let (scorer, sums) = (node.scorer, &mut sums[self.candidates.len()..]);
                match sparse_values {
                    Some(values) => {
                        values.write_prefix_sums(scorer, threshold, missing_right, sums, stride);
                    }
                    None => ThresholdTest { values, threshold, missing_right }
                        .write_prefix_sums(simd, scorer, sums, stride),
                }
                self.candidates.push((feature, SplitCandidate::Value { threshold, missing_right }));
            }
        }
        self.offer_best_threshold(simd, node, stride, best);
    }

    /// Scores `candidates` from `sums`, whose channels are `stride` apart, and offers the best.
    #[inline(always)]
    fn offer_best_threshold<S: Simd>(
        &mut self,
        simd: S,
        node: NodeContext<'_>,
        stride: usize,
        best: &mut BestSplit,
    ) {
        let gains = &mut self.gains.ensure_capacity(stride)
            [..self.candidates.len().next_multiple_of(LANES)];
        let sums = StridedSums { simd, sums: &self.sums, stride };
        node.scorer.compute_gains(sums, gains);
        if !node.tree.monotonic.is_empty() {
            for (index, (feature, _)) in self.candidates.iter().enumerate() {
                let mut vector = [gains[index]; LANES];
                let monotonicity = node.tree.monotonic.get(feature.column);
                node.scorer.mask_non_monotonic(monotonicity, sums, index, &mut vector);
                gains[index] = vector[0];
            }
        }
        let gains = &gains[..self.candidates.len()];
        let max_gain =
            gains.iter().fold(INVALID_GAIN, |max, &gain| if gain > max { gain } else { max });
        if let Some(index) =
            gains.iter().position(|&gain| gain >= best.get_min_tied_score(max_gain))
        {
            let (feature, candidate) = self.candidates[index];
            best.offer_candidate(max_gain, feature, 0, candidate);
        }
    }
}

/// The rank of a value of a categorical feature: 0 if it is missing.
#[inline(always)]
pub fn to_category_rank(value: f64, cardinality: usize) -> i32 {
    Levels::code_in(value, cardinality).map_or(0, |code| code as i32 + 1)
}

pub struct DrawnThreshold {
    pub threshold: f64,
    pub has_missing: bool,
}

/// A threshold for the first `row_count` of the padded `values`, unless none can separate them.
#[inline(always)]
pub fn draw_threshold<S: Simd>(
    simd: S,
    values: &[f64],
    row_count: usize,
    random: &mut Random,
) -> Option<DrawnThreshold> {
    draw_in_range(find_value_range(simd, values, row_count), random)
}

#[inline(always)]
fn draw_in_range(range: ValueRange, random: &mut Random) -> Option<DrawnThreshold> {
    let ValueRange { min, max, has_missing } = range;
    // A constant feature can still separate its missing values.
    if min >= max && !(has_missing && min == max) {
        return None;
    }
    let fraction = random.unit();
    let drawn = min.max(f64::MIN) * (1.0 - fraction) + max.min(f64::MAX) * fraction;
    let threshold = if min <= drawn && drawn < max { drawn } else { min };
    Some(DrawnThreshold { threshold, has_missing })
}

/// Writes the node's values of each feature of `batch` that [`SparseValues`] does not read.
#[inline(never)]
fn gather_sparse_input(
    node: NodeContext<'_>,
    batch: FeatureBatch<'_>,
    ranks: &mut Buffer<i32>,
    batch_values: &mut [f64],
) {
    let (table, rows) = (node.tree.ranks, node.rows);
    let outputs = batch_values.chunks_mut(rows.get_padded_ids().len());
    for (&feature, outputs) in batch.features.iter().zip(outputs) {
        let storage = table.get_sparse().map(|sparse| sparse.get_storage(feature));
        if storage != Some(ColumnStorage::SparseNumeric) {
            table.try_gather_values(feature, rows, ranks, outputs);
        }
    }
}

struct ValueRange {
    min: f64,
    max: f64,
    has_missing: bool,
}

#[inline(always)]
fn find_value_range<S: Simd>(simd: S, values: &[f64], row_count: usize) -> ValueRange {
    let mut min = f64x8::splat(simd, f64::INFINITY);
    let (mut max, mut missing_lanes) = (-min, 0);
    for start in (0..row_count).step_by(LANES) {
        let value: f64x8<S> = load(simd, values, start);
        let is_row = mask_first_lanes(simd, row_count - start);
        min = (is_row & value.simd_lt(min)).select(value, min);
        max = (is_row & value.simd_gt(max)).select(value, max);
        missing_lanes |= (is_row & value.is_nan()).to_bitmask();
    }
    // Adding 0 turns −0 into +0, which instruction sets order differently.
    ValueRange {
        min: min.reduce_min() + 0.0,
        max: max.reduce_max() + 0.0,
        has_missing: missing_lanes != 0,
    }
}

#[derive(Clone, Copy)]
struct ThresholdTest<'a> {
    values: &'a [f64],
    threshold: f64,
    missing_right: bool,
}

impl ThresholdTest<'_> {
    /// Writes the left sum of each channel to `sums[channel * stride]`.
    #[inline(always)]
    fn write_prefix_sums<S: Simd>(self, simd: S, scorer: &Scorer, sums: &mut [f64], stride: usize) {
        let (targets, mut class_start) = (&scorer.targets, 0);
        for channel in 0..scorer.totals.get_sum_count() {
            let (rows, amounts) = match targets.layout {
                _ if channel == targets.channel_count => (0..targets.len, None),
                ChannelLayout::WeightAndValue => {
                    (0..targets.len, Some(&**[&targets.weights, &targets.values][channel]))
                }
                ChannelLayout::ClassWeights => {
                    let end = targets.channel_ends[channel] as usize;
                    (std::mem::replace(&mut class_start, end)..end, Some(&*targets.weights))
                }
            };
            sums[channel * stride] = self.sum_left_rows(simd, rows, amounts);
        }
    }

    /// The sum of `amounts` over those of `rows` that go left; their count if it is `None`.
    #[inline(always)]
    fn sum_left_rows<S: Simd>(self, simd: S, rows: Range<usize>, amounts: Option<&[i64]>) -> f64 {
        let mut sum = i64x8::splat(simd, 0);
        for start in (rows.start / LANES * LANES..rows.end).step_by(LANES) {
            let value: f64x8<S> = load(simd, self.values, start);
            let is_left = match self.missing_right {
                true => value.simd_le(self.threshold),
                false => !value.simd_gt(self.threshold),
            };
            let row = lane_indices_i64(simd) + start as i64;
            let is_counted =
                is_left & row.simd_ge(rows.start as i64) & row.simd_lt(rows.end as i64);
            let amount = match amounts {
                Some(amounts) => load(simd, amounts, start),
                None => i64x8::splat(simd, 1),
            };
            sum = is_counted.select(sum + amount, sum);
        }
        sum.reduce_sum() as f64
    }
}
