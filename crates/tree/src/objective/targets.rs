//! A node's weights and targets in fixed point.
//!
//! Integer sums are exact in any order. So every kernel computes the same totals, a side that holds
//! a row never has zero weight, and equal splits have equal gains. Sums stay below 2⁵¹, so they
//! convert to `f64` exactly.
//!
//! A *channel* is one of the quantities that are summed over rows; see [`ChannelLayout`].

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i64x8, u32x8};

use super::value_frame::{TargetOrigin, TargetRange, ValueFrame};
use crate::node_rows::{COUNT_MASK, NodeRows};
use crate::simd::buffer::{Buffer, load, store};
use crate::simd::lanes::{LANES, lane_indices_i32, mask_first_lanes, sum_lanes, to_integer, widen};

/// 2⁵⁰: the magnitude that a node's sums are scaled to.
pub const FIXED_POINT_SCALE: f64 = (1u64 << 50) as f64;
/// In a regression node of up to this many rows, values are non-negative. If its total weight is
/// below 2²⁴, they are also scaled so that their sum and that weight fit in one 64-bit word.
pub const MAX_PACKED_REGRESSION_ROWS: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ChannelLayout {
    /// One channel for each class in the node, which sums the weights of that class's rows.
    #[default]
    ClassWeights,
    /// Channel 0 sums [`Targets::weights`], and channel 1 sums [`Targets::values`].
    WeightAndValue,
}

#[derive(Debug, Default)]
pub struct Targets {
    pub layout: ChannelLayout,
    /// The number of rows.
    pub len: usize,
    /// Each row's weight, at least 1.
    pub weights: Buffer<i64>,
    /// In regression, each row's `weight × (target − origin)`.
    pub values: Buffer<i64>,
    /// In classification, each row's channel.
    pub channels: Buffer<u32>,
    /// In classification, the index after the last row of each channel.
    pub channel_ends: Buffer<u32>,
    pub channel_count: usize,
    /// Each channel's sum.
    pub totals: Buffer<i64>,
    pub total_weight: i64,
    /// The units of `weights` in one unit of the data's weights.
    pub weight_scale: f64,
    /// The units of `values` in one unit of the data's weight × target.
    pub value_scale: f64,
    /// In regression, the number that is subtracted from each target.
    pub origin: f64,
    /// An upper bound on `|values[i]| / weights[i]`, up to the rounding of weights to 2⁻⁵⁰ of their
    /// total. It is not set for [`TargetOrigin::Minimum`].
    pub max_value_per_weight: f64,
}

impl Targets {
    pub fn new(layout: ChannelLayout) -> Self {
        Self { layout, ..Self::default() }
    }

    /// Loads a node. If `has_integer_weights`, its weights are integers with a sum below 2⁵⁰.
    #[inline(always)]
    pub fn load<S: Simd>(
        &mut self,
        simd: S,
        rows: &NodeRows,
        has_integer_weights: bool,
        origin: TargetOrigin,
    ) {
        use TargetOrigin::{Mean, Minimum, Zero};
        self.load_weights(simd, rows, has_integer_weights);
        // A constant argument specialises each inlined call.
        match (self.layout, origin) {
            (ChannelLayout::ClassWeights, _) => self.load_classes(simd, rows),
            (ChannelLayout::WeightAndValue, Minimum) => self.load_values(simd, rows, Minimum),
            (ChannelLayout::WeightAndValue, Mean) => self.load_values(simd, rows, Mean),
            (ChannelLayout::WeightAndValue, Zero) => self.load_values(simd, rows, Zero),
        }
    }

    /// The weight of the row at `index`, and its channel or its value.
    #[inline(always)]
    pub fn get_row_amounts(&self, index: usize) -> [i64; 2] {
        match self.layout {
            ChannelLayout::ClassWeights => [self.weights[index], self.channels[index].into()],
            ChannelLayout::WeightAndValue => [self.weights[index], self.values[index]],
        }
    }

    /// Each row's entry of `weights` and of `values`.
    pub fn list_weights_and_values(&self) -> impl Iterator<Item = (f64, f64)> {
        let rows = self.weights[..self.len].iter().zip(&*self.values);
        rows.map(|(&weight, &value)| (weight as f64, value as f64))
    }

    /// The sum of the squares of `weights`.
    #[inline(always)]
    pub fn sum_squared_weights(&self) -> f64 {
        /// Up to this total the sum is below 2⁵³, so integers, which vectorise, give the same result.
        const MAX_EXACT_WEIGHT: i64 = 1 << 26;
        let weights = self.weights[..self.len].iter();
        if self.total_weight <= MAX_EXACT_WEIGHT {
            return weights.map(|&weight| u64::from(weight as u32).pow(2)).sum::<u64>() as f64;
        }
        weights.map(|&weight| (weight as f64).powi(2)).sum()
    }

    /// The part of [`Self::load`] that does not read the targets.
    #[inline(always)]
    pub fn load_weights<S: Simd>(&mut self, simd: S, rows: &NodeRows, has_integer_weights: bool) {
        self.len = rows.len;
        let weights = self.weights.ensure_capacity(rows.len);
        if !rows.optional_columns.has_weights {
            let class_counts = &rows.packed_class_counts[..rows.len.next_multiple_of(LANES)];
            let outputs = weights.as_chunks_mut::<LANES>().0;
            for (class_counts, output) in class_counts.as_chunks::<LANES>().0.iter().zip(outputs) {
                widen(u32x8::load_array_ref(simd, class_counts) & COUNT_MASK).store_array(output);
            }
            return (self.total_weight, self.weight_scale) = (rows.total_weight as i64, 1.0);
        }
        // The scale is a power of two, so that weights such as 3 and 0.5 stay exact.
        self.weight_scale = if has_integer_weights {
            1.0
        } else {
            floor_to_power_of_two(FIXED_POINT_SCALE / rows.total_weight)
        };
        let zero = i64x8::splat(simd, 0);
        let mut total = zero;
        for index in (0..rows.len).step_by(LANES) {
            let real: f64x8<S> = load(simd, &rows.weights, index);
            let fixed = to_integer((real * self.weight_scale).max(1.0));
            let fixed = mask_first_lanes(simd, rows.len - index).select(fixed, zero);
            store(fixed, weights, index);
            total += fixed;
        }
        self.total_weight = total.reduce_sum();
    }

    /// As [`Self::load_classes`], for a node of two consecutive classes.
    #[inline(always)]
    fn load_two_classes<S: Simd>(&mut self, simd: S, rows: &NodeRows) {
        let outputs = self.channels.ensure_capacity(rows.len).as_chunks_mut::<LANES>().0.iter_mut();
        let max_first_packed = (rows.packed_class_counts[0] | COUNT_MASK) as i32;
        let class_counts =
            rows.packed_class_counts[..rows.len.next_multiple_of(LANES)].as_chunks::<LANES>().0;
        // The second class's weight is summed in one of these, and the other stays zero.
        let (mut weight_sums, mut count_sums) = (i64x8::splat(simd, 0), u32x8::splat(simd, 0));
        let (mut second_row_count, mut remaining_rows) = (0, rows.len as i32);
        for ((class_counts, output), weights) in
            class_counts.iter().zip(outputs).zip(self.weights.as_chunks().0)
        {
            let class_counts = u32x8::load_array_ref(simd, class_counts);
            let is_second = class_counts.cast_signed().simd_gt(max_first_packed)
                & lane_indices_i32(simd).simd_lt(remaining_rows);
            let channels = is_second.to_vector().cast_unsigned() & 1;
            channels.store_array(output);
            if rows.optional_columns.has_weights {
                weight_sums += i64x8::load_array_ref(simd, weights) & -widen(channels);
            } else {
                count_sums += class_counts & is_second.to_vector().cast_unsigned() & COUNT_MASK;
            }
            second_row_count += is_second.to_bitmask().count_ones();
            remaining_rows -= LANES as i32;
        }
        let second_weight = weight_sums.reduce_sum() + i64::from(count_sums.reduce_sum());
        let ends = [rows.len as u32 - second_row_count, rows.len as u32];
        self.channel_ends.ensure_capacity(2)[..2].copy_from_slice(&ends);
        let totals = [self.total_weight - second_weight, second_weight];
        self.totals.ensure_capacity(2)[..2].copy_from_slice(&totals);
        self.channel_count = 2;
    }

    /// Numbers the classes that occur in the node, whose rows are sorted by class.
    #[inline(always)]
    fn load_classes<S: Simd>(&mut self, simd: S, rows: &NodeRows) {
        let class_counts = &*rows.packed_class_counts;
        let class_range = (rows.get_class(rows.len - 1) - rows.get_class(0)) as usize + 1;
        if class_range == 2 {
            return self.load_two_classes(simd, rows);
        }
        let max_channel_count = rows.len.min(class_range);
        let ends = self.channel_ends.ensure_capacity(max_channel_count);
        let totals = self.totals.ensure_capacity(max_channel_count);
        let mut last_channel = 0;
        for start in (0..rows.len - 1).step_by(64) {
            // Bit `i` is set if row `start + i` is the last of its class.
            let (len, mut boundaries) = (64.min(rows.len - 1 - start), 0);
            for offset in (0..len).step_by(LANES) {
                let packed: u32x8<S> = load(simd, class_counts, start + offset);
                let next_packed: u32x8<S> = load(simd, class_counts, start + offset + 1);
                boundaries |= ((packed ^ next_packed) >> 16).simd_ne(0).to_bitmask() << offset;
            }
            boundaries &= u64::MAX >> (64 - len);
            while boundaries != 0 {
                ends[last_channel] = start as u32 + boundaries.trailing_zeros() + 1;
                (last_channel, boundaries) = (last_channel + 1, boundaries & (boundaries - 1));
            }
        }
        (ends[last_channel], self.channel_count) = (rows.len as u32, last_channel + 1);
        let (channels, weights) = (self.channels.ensure_capacity(rows.len), &*self.weights);
        let mut index = 0;
        for ((channel, &end), total) in (0..).zip(&ends[..=last_channel]).zip(totals) {
            let (end, mut sum) = (end as usize, i64x8::splat(simd, 0));
            while index + LANES < end {
                store(u32x8::splat(simd, channel), channels, index);
                (sum, index) = (sum + load::<S, i64x8<S>>(simd, weights, index), index + LANES);
            }
            // The next channel overwrites the lanes at indices >= `end`.
            store(u32x8::splat(simd, channel), channels, index);
            let tail: i64x8<S> = load(simd, weights, index);
            *total = mask_first_lanes(simd, end - index).select(sum + tail, sum).reduce_sum();
            index = end;
        }
    }

    #[inline(always)]
    fn load_values<S: Simd>(&mut self, simd: S, rows: &NodeRows, origin: TargetOrigin) {
        let mut range = TargetRange::new(simd, rows.values[0], origin);
        range.add_rows(simd, rows);
        let mut frame = range.finish(rows.total_weight);
        if origin != TargetOrigin::Minimum {
            frame.magnitude = sum_lanes(frame.add_magnitudes(simd, rows, f64x8::splat(simd, 0.0)));
        }
        self.convert_values(simd, rows, frame, rows.len);
    }

    /// Writes the values of `rows`, which are some or all of a node's `node_row_count` rows.
    #[inline(always)]
    pub(super) fn convert_values<S: Simd>(
        &mut self,
        simd: S,
        rows: &NodeRows,
        frame: ValueFrame,
        node_row_count: usize,
    ) {
        let ValueFrame { origin, base, offset, low, high, magnitude } = frame;
        let zero = f64x8::splat(simd, 0.0);
        self.origin = base + offset;
        let mut scale = FIXED_POINT_SCALE;
        // Below a weight of 2¹², the full scale already fits beside it.
        if node_row_count <= MAX_PACKED_REGRESSION_ROWS
            && (1 << 12..1 << 24).contains(&self.total_weight)
        {
            scale = (1u64 << (self.total_weight.leading_zeros() - 2)) as f64;
        }
        self.value_scale = (scale / magnitude).min(f64::MAX);
        let (values, mut total) = (self.values.ensure_capacity(rows.len), i64x8::splat(simd, 0));
        for index in (0..rows.len).step_by(LANES) {
            let real = frame.load_weighted_values(simd, rows, index);
            let mut scaled = real * self.value_scale;
            if origin == TargetOrigin::Zero {
                scaled = real.simd_gt(0.0).select(scaled.max(1.0), zero);
            }
            let fixed = to_integer(scaled);
            store(fixed, values, index);
            total += fixed;
        }
        self.totals.ensure_capacity(2)[..2]
            .copy_from_slice(&[self.total_weight, total.reduce_sum()]);
        if origin != TargetOrigin::Minimum {
            let max_distance = (high - base - offset).max(base - low + offset);
            self.max_value_per_weight = max_distance * self.value_scale / self.weight_scale + 1.0;
        }
        self.channel_count = 2;
    }
}

/// The largest power of two that does not exceed a positive, normal `number`.
#[inline(always)]
pub fn floor_to_power_of_two(number: f64) -> f64 {
    f64::from_bits(number.to_bits() >> 52 << 52)
}
