//! A node's totals and the limits on its children, in its fixed-point units.

use arboret_impurity::scan::{PrefixSum, Real};
use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::prefix_sums::{PrefixSums, StridedSums};
use super::targets::{ChannelLayout, Targets};
use crate::simd::buffer::Buffer;
use crate::simd::lanes::Lanes;

/// The gain of a candidate that is not allowed.
pub const INVALID_GAIN: f64 = f64::NEG_INFINITY;

/// The minimum size of a child, in the units of the data.
#[derive(Clone, Copy, Debug)]
pub struct LeafLimits {
    pub min_row_count: usize,
    pub min_weight: f64,
}

#[derive(Debug, Default)]
pub struct NodeTotals {
    pub channel_count: usize,
    /// Each channel's sum over the node.
    pub channel_totals: Buffer<f64>,
    pub weight: f64,
    min_weight: f64,
    row_count: f64,
    min_row_count: f64,
}

impl NodeTotals {
    #[inline(always)]
    pub fn load(&mut self, targets: &Targets, limits: LeafLimits) {
        self.channel_count = targets.channel_count;
        let totals = self.channel_totals.ensure_capacity(self.channel_count);
        for (output, &total) in totals.iter_mut().zip(&targets.totals[..self.channel_count]) {
            *output = total as f64;
        }
        self.weight = targets.total_weight as f64;
        // Every row has a fixed-point weight of at least 1, so this rejects exactly the empty side.
        self.min_weight = 0.5;
        if targets.weight_scale == 1.0 {
            // Sums of integer weights are exact, so the limit needs no tolerance.
            self.min_weight = self.min_weight.max(limits.min_weight);
        } else if limits.min_weight > 0.0 {
            self.raise_min_weight(targets, limits.min_weight);
        }
        (self.row_count, self.min_row_count) = (targets.len as f64, limits.min_row_count as f64);
    }

    /// Requires each child to have at least `weight`, in the units of the data.
    pub fn raise_min_weight(&mut self, targets: &Targets, weight: f64) {
        let rounding_error = if targets.weight_scale == 1.0 { 0.0 } else { targets.len as f64 };
        let min_weight = weight * targets.weight_scale * (1.0 - 1e-12) - rounding_error;
        self.min_weight = self.min_weight.max(min_weight);
    }

    /// Whether the kernels must sum the number of rows, as one more channel.
    #[inline(always)]
    pub fn counts_rows(&self) -> bool {
        self.min_row_count > 1.0
    }

    /// The number of sums that describe a candidate: the channels, and the row count if needed.
    #[inline(always)]
    pub fn get_sum_count(&self) -> usize {
        self.channel_count + usize::from(self.counts_rows())
    }

    /// Whether a non-empty child can be too small.
    #[inline(always)]
    pub fn has_size_limits(&self) -> bool {
        self.counts_rows() || self.min_weight > 1.0
    }

    /// Whether a branch is large enough. `sums` holds its channels, then its row count.
    pub fn is_large_enough(&self, layout: ChannelLayout, sums: &[i64]) -> bool {
        self.get_branch_weight(layout, sums).left >= self.min_weight
            && (!self.counts_rows() || sums[self.channel_count] as f64 >= self.min_row_count)
    }

    /// The weight of a branch with these `sums`.
    #[inline(always)]
    pub fn get_branch_weight(&self, layout: ChannelLayout, sums: &[i64]) -> PrefixSum<f64> {
        let weight = match layout {
            ChannelLayout::WeightAndValue => sums[0],
            ChannelLayout::ClassWeights if self.channel_count == 2 => sums[0] + sums[1],
            ChannelLayout::ClassWeights => sums[..self.channel_count].iter().sum(),
        };
        PrefixSum { left: weight as f64, total: self.weight }
    }

    /// One channel of a branch with these `sums`.
    #[inline(always)]
    pub fn get_branch_channel(&self, sums: &[i64], channel: usize) -> PrefixSum<f64> {
        PrefixSum { left: sums[channel] as f64, total: self.channel_totals[channel] }
    }

    /// The left weights of the eight candidates from `index`.
    #[inline(always)]
    pub fn load_left_weights<S: Simd>(
        &self,
        layout: ChannelLayout,
        sums: impl PrefixSums<S>,
        index: usize,
    ) -> PrefixSum<Lanes<S>> {
        let mut left = sums.load_sums(0, index);
        if layout == ChannelLayout::ClassWeights {
            for channel in 1..self.channel_count {
                left += sums.load_sums(channel, index);
            }
        }
        PrefixSum { left: Lanes(left), total: self.weight }
    }

    /// One channel of the eight candidates from `index`.
    #[inline(always)]
    pub fn load_channel<S: Simd>(
        &self,
        sums: impl PrefixSums<S>,
        channel: usize,
        index: usize,
    ) -> PrefixSum<Lanes<S>> {
        PrefixSum {
            left: Lanes(sums.load_sums(channel, index)),
            total: self.channel_totals[channel],
        }
    }

    /// `gains` of the eight candidates from `index`, with [`INVALID_GAIN`] where a child is empty
    /// or too small.
    #[inline(always)]
    pub fn mask_invalid<S: Simd>(
        &self,
        gains: Lanes<S>,
        weights: PrefixSum<Lanes<S>>,
        sums: impl PrefixSums<S>,
        index: usize,
    ) -> f64x8<S> {
        let left = weights.left.0;
        let mut is_valid =
            left.simd_ge(self.min_weight) & left.simd_le(self.weight - self.min_weight);
        if self.counts_rows() {
            let row_counts = sums.load_sums(self.channel_count, index);
            is_valid &= row_counts.simd_ge(self.min_row_count)
                & row_counts.simd_le(self.row_count - self.min_row_count);
        }
        is_valid.select(gains.0, gains.splat(INVALID_GAIN).0)
    }
}

/// Eight consecutive bins of a histogram.
#[derive(Clone, Copy)]
pub struct BinEdges<'a, S: Simd> {
    /// The prefix sums before each bin are at `index`, and those after it at `index + 1`.
    pub edges: StridedSums<'a, S>,
    pub index: usize,
    /// The left weights before and after each bin.
    pub start: PrefixSum<Lanes<S>>,
    pub end: PrefixSum<Lanes<S>>,
}

impl<S: Simd> BinEdges<'_, S> {
    /// The prefix sums of `channel` before and after each bin.
    #[inline(always)]
    pub fn load_channel(self, node: &NodeTotals, channel: usize) -> [PrefixSum<Lanes<S>>; 2] {
        let Self { edges, index, .. } = self;
        [node.load_channel(edges, channel, index), node.load_channel(edges, channel, index + 1)]
    }
}
