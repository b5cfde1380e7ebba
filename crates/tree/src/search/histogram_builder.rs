//! Sums a node's rows by bin, for one feature.
//!
//! The output has the scorer's channels, then the row count if the scorer needs it. In regression a
//! last channel sums the magnitudes of the negative values, which the bound of a bin needs.
//!
//! A regression row would take three updates. To make it one, the positive and the negative values
//! are accumulated as magnitudes in separate channels, and a small weight is packed below the
//! magnitude. [`unpack_regression_sums`] then converts these to the output's channels.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u32x16};

use super::bins::Bins;
use super::scatter::{merge_replicas, scatter_add};
use crate::objective::{ChannelLayout, Scorer, Targets};
use crate::simd::buffer::{Buffer, load, store};
use crate::simd::lanes::{
    LANES, WIDE_LANES, compress_by_mask, drain_to_prefix_sums, wide_lane_indices,
};

/// A sum of magnitudes needs at most 52 bits, which leaves this many for a sum of weights.
const WEIGHT_BITS: u32 = 12;

#[derive(Default)]
pub struct HistogramBuilder {
    /// In regression, the magnitude of each row's value, above its weight if `packs_weights`.
    magnitudes: Buffer<i64>,
    /// In regression, the channel of each row's magnitude: 1 if the value is ≥ 0, and 2 otherwise.
    sign_channels: Buffer<u32>,
    packs_weights: bool,
    /// `bin_sums[replica][channel][bin]`. All zero between features.
    bin_sums: Buffer<i64>,
    /// Scratch for one chunk of rows.
    indices: Buffer<u32>,
}

/// Two ways to avoid the store-to-load dependency between consecutive updates of one bin.
#[derive(Clone, Copy)]
struct UpdatePlan {
    /// The rows of the pivot rank are skipped, and its bin is the total minus the other bins.
    skips_pivot: bool,
    /// Row `i` updates replica `i % replica_count`.
    replica_count: usize,
}

impl HistogramBuilder {
    #[inline(always)]
    pub fn prepare_node(&mut self, targets: &Targets) {
        if targets.layout == ChannelLayout::ClassWeights {
            return;
        }
        let magnitudes = self.magnitudes.ensure_capacity(targets.len).iter_mut();
        let outputs = magnitudes.zip(self.sign_channels.ensure_capacity(targets.len));
        self.packs_weights = targets.total_weight < 1 << WEIGHT_BITS;
        let (shift, weight_mask) = if self.packs_weights { (WEIGHT_BITS, -1) } else { (0, 0) };
        let rows = targets.values[..targets.len].iter().zip(&*targets.weights);
        for ((magnitude, channel), (&value, weight)) in outputs.zip(rows) {
            *magnitude = value.abs() << shift | weight & weight_mask;
            *channel = 1 + u32::from(value < 0);
        }
    }

    /// The number of channels that [`Self::build_histogram`] writes.
    #[inline(always)]
    pub fn count_channels(scorer: &Scorer) -> usize {
        scorer.totals.get_sum_count()
            + usize::from(scorer.targets.layout == ChannelLayout::WeightAndValue)
    }

    /// Writes the sum of `channel` over bins `0..=bin` to `prefix_sums[channel * stride + LANES +
    /// bin]`, where `stride` is [`Bins::get_channel_stride`].
    #[inline(always)]
    pub fn build_histogram<S: Simd>(
        &mut self,
        simd: S,
        scorer: &Scorer,
        ranks: &[i32],
        bins: Bins,
        prefix_sums: &mut [f64],
    ) {
        let (targets, len) = (&scorer.targets, Self::count_channels(scorer) * bins.count);
        let sample = &ranks[..targets.len.min(64)];
        let skips_pivot =
            2 * sample.iter().filter(|&&rank| rank == bins.pivot).count() > sample.len();
        let has_few_bins = 3 * len < targets.len && bins.shift == 0;
        let replica_count = if !skips_pivot && has_few_bins { 4 } else { 1 };
        self.accumulate_rows(simd, scorer, ranks, bins, UpdatePlan { skips_pivot, replica_count });
        let bin_sums = merge_replicas(&mut self.bin_sums[..replica_count * len], len);
        if targets.layout == ChannelLayout::WeightAndValue {
            unpack_regression_sums(bin_sums, bins.count, self.packs_weights);
        }
        if skips_pivot {
            // The pivot's negative values stay uncounted, as the bound of its bin is discarded.
            let row_count = scorer.totals.counts_rows().then_some(targets.len as i64);
            let totals = targets.totals[..targets.channel_count].iter().copied().chain(row_count);
            for (channel, total) in bin_sums.chunks_exact_mut(bins.count).zip(totals) {
                channel[bins.pivot_bin] = total - channel.iter().sum::<i64>();
            }
        }
        let outputs = prefix_sums.chunks_exact_mut(bins.get_channel_stride());
        for (channel, output) in bin_sums.chunks_exact_mut(bins.count).zip(outputs) {
            output[LANES - 1] = 0.0;
            drain_to_prefix_sums(0, channel, &mut output[LANES..]);
        }
    }

    /// For each chunk of rows, computes the indices into `bin_sums` with vectors, and then adds at
    /// those indices one row at a time. In regression, the channels are still in the input order of
    /// [`unpack_regression_sums`].
    #[inline(always)]
    fn accumulate_rows<S: Simd>(
        &mut self,
        simd: S,
        scorer: &Scorer,
        ranks: &[i32],
        bins: Bins,
        plan: UpdatePlan,
    ) {
        const CHUNK_ROWS: usize = 256;
        let (targets, replica_len) = (&scorer.targets, Self::count_channels(scorer) * bins.count);
        let (channels, amounts, adds_weights) = match targets.layout {
            ChannelLayout::ClassWeights => (&*targets.channels, &*targets.weights, false),
            ChannelLayout::WeightAndValue => {
                (&*self.sign_channels, &*self.magnitudes, !self.packs_weights)
            }
        };
        let replica_offsets =
            (wide_lane_indices(simd) & (plan.replica_count as u32 - 1)) * replica_len as u32;
        let bin_sums = self.bin_sums.ensure_capacity(plan.replica_count * replica_len);
        // Each row's index in its own channel and in channel 0, and the rows that are not skipped.
        let (indices, rest) = self.indices.ensure_capacity(3 * CHUNK_ROWS).split_at_mut(CHUNK_ROWS);
        let (base_indices, selected_rows) = rest.split_at_mut(CHUNK_ROWS);
        for start in (0..targets.len).step_by(CHUNK_ROWS) {
            let (len, mut selected_count) = (CHUNK_ROWS.min(targets.len - start), 0);
            for offset in (0..len).step_by(WIDE_LANES) {
                let rank: i32x16<S> = load(simd, ranks, start + offset);
                let base_index = bins.find_bins(rank) + replica_offsets;
                let channel: u32x16<S> = load(simd, channels, start + offset);
                store(base_index + channel * bins.count as u32, indices, offset);
                store(base_index, base_indices, offset);
                if plan.skips_pivot {
                    let row = wide_lane_indices(simd) + offset as u32;
                    let is_selected = rank.simd_ne(bins.pivot) & row.simd_lt(len as u32);
                    selected_count +=
                        compress_by_mask(row, is_selected, &mut selected_rows[selected_count..]);
                }
            }
            let rows = plan.skips_pivot.then_some(&selected_rows[..selected_count]);
            scatter_add(bin_sums, &indices[..len], &amounts[start..], rows);
            if adds_weights {
                scatter_add(bin_sums, &base_indices[..len], &targets.weights[start..], rows);
            }
            if scorer.totals.counts_rows() {
                let row_counts = &mut bin_sums[replica_len - bins.count..];
                scatter_add(row_counts, &base_indices[..len], &[1; CHUNK_ROWS], rows);
            }
        }
    }
}

/// Converts the channels `[weight, positive, negative, row count]` to `[weight, value, row count,
/// negative]`. The row count is optional.
#[inline(always)]
fn unpack_regression_sums(bin_sums: &mut [i64], bin_count: usize, packs_weights: bool) {
    let (weights, rest) = bin_sums.split_at_mut(bin_count);
    let (positive_sums, rest) = rest.split_at_mut(bin_count);
    if packs_weights {
        let signed_sums = positive_sums.iter_mut().zip(&mut *rest);
        for (weight, (positive, negative)) in weights.iter_mut().zip(signed_sums) {
            *weight = positive.wrapping_add(*negative) & ((1 << WEIGHT_BITS) - 1);
            [*positive, *negative] =
                [*positive, *negative].map(|sum| (sum as u64 >> WEIGHT_BITS) as i64);
        }
    }
    positive_sums.iter_mut().zip(&*rest).for_each(|(positive, negative)| *positive -= negative);
    // `rest` is `[negative, row count]`. Swap them, as the scorer reads the row count at channel 2.
    if rest.len() > bin_count {
        rest.rotate_left(bin_count);
    }
}

#[cfg(test)]
mod tests;
