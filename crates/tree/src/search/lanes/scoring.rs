//! Converts the rows of a batch to amounts, and sums of amounts to gains.

use arboret_impurity::scan::{PrefixSum, Real, compute_squares_gain};
use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i64x8, u32x8, u64x8};

use super::batch::{LaneBatch, LaneColumn};
use crate::node_rows::COUNT_MASK;
use crate::objective::{AnyObjective, FIXED_POINT_SCALE, INVALID_GAIN, compute_squared_error};
use crate::simd::lanes::{LANES, Lanes, to_float, to_integer, widen};

/// The width of a weight in an amount. In classification, each class of the node has such a field. In
/// regression, the weight is below the value.
const FIELD_BITS: u32 = 8;
/// The maximum total weight of a node.
pub const MAX_LANE_WEIGHT: u32 = (1 << FIELD_BITS) - 1;
pub const MAX_LANE_CLASSES: usize = (u64::BITS / FIELD_BITS) as usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LaneObjective {
    Gini,
    Entropy,
    SquaredError,
}

impl LaneObjective {
    /// `None` if the kernel does not support `objective`.
    pub fn new(objective: &AnyObjective) -> Option<Self> {
        match objective {
            AnyObjective::Gini(gini) => (!gini.has_class_factors()).then_some(Self::Gini),
            AnyObjective::Entropy(_) => Some(Self::Entropy),
            AnyObjective::SquaredError(_) => Some(Self::SquaredError),
            AnyObjective::Poisson(_) => None,
        }
    }
}

/// The totals of the nodes of a batch.
#[derive(Clone, Copy)]
pub struct LaneTotals<S: Simd> {
    pub objective: LaneObjective,
    /// The sum of all amounts.
    pub word: i64x8<S>,
    pub weight: f64x8<S>,
    /// The total of the second channel: the values, or the second class.
    pub second: f64x8<S>,
    /// The maximum over the lanes.
    pub channel_count: usize,
    /// Bit `i` is set if the rows of lane `i` all have the same target.
    pub pure_lanes: u8,
}

impl<S: Simd> LaneTotals<S> {
    /// Step 2, which writes `amounts`.
    #[inline(always)]
    pub fn load(
        simd: S,
        objective: LaneObjective,
        batch: &LaneBatch,
        amounts: &mut LaneColumn<i64>,
    ) -> Self {
        let (words, amounts) = (&batch.words[..batch.row_count], &mut amounts[..batch.row_count]);
        let mut weight = u32x8::splat(simd, 0);
        for words in words {
            weight += u32x8::load_array_ref(simd, words) & COUNT_MASK;
        }
        let (weight, mut word) = (to_float(widen(weight)), i64x8::splat(simd, 0));
        let (mut channel_count, mut pure_lanes) = (2, 0);
        if objective == LaneObjective::SquaredError {
            // As `Targets` does with `TargetOrigin::Minimum`.
            let values = &batch.values[..batch.row_count];
            let mut low = f64x8::load_array_ref(simd, &values[0]);
            let mut high = low;
            for values in values {
                let value = f64x8::load_array_ref(simd, values);
                (low, high) = (low.min(value), high.max(value));
            }
            pure_lanes = low.simd_eq(high).to_bitmask() as u8;
            let scale =
                (f64x8::splat(simd, FIXED_POINT_SCALE) / (weight * (high - low))).min(f64::MAX);
            for ((amounts, words), values) in amounts.iter_mut().zip(words).zip(values) {
                let row_weight = widen(u32x8::load_array_ref(simd, words) & COUNT_MASK);
                let value = (f64x8::load_array_ref(simd, values) - low) * to_float(row_weight);
                let amount = to_integer(value * scale) << FIELD_BITS | row_weight;
                amount.store_array(amounts);
                word += amount;
            }
        } else {
            // Rows are sorted by class, so each change of class starts the next field.
            let (mut class, mut shift) =
                (u32x8::load_array_ref(simd, &words[0]) >> 16, u32x8::splat(simd, 0));
            for (amounts, words) in amounts.iter_mut().zip(words) {
                let row = u32x8::load_array_ref(simd, words);
                shift = (row >> 16).simd_eq(class).select(shift, shift + FIELD_BITS);
                class = row >> 16;
                let amount = widen(row & COUNT_MASK) << widen(shift);
                amount.store_array(amounts);
                word += amount;
            }
            channel_count = (shift.reduce_max() / FIELD_BITS) as usize + 1;
        }
        let totals = Self { objective, word, weight, second: weight, channel_count, pure_lanes };
        Self { second: totals.unpack_two_channels(word)[1], ..totals }
    }

    /// The weight and the second channel of a sum of amounts, if there are two channels.
    #[inline(always)]
    pub fn unpack_two_channels(&self, word: i64x8<S>) -> [f64x8<S>; 2] {
        let second = (word.bitcast::<u64x8<S>>() >> FIELD_BITS).bitcast::<i64x8<S>>();
        let first = word & i64::from(MAX_LANE_WEIGHT);
        match self.objective {
            LaneObjective::SquaredError => [to_float(first), to_float(second)],
            _ => [to_float(first + second), to_float(second)],
        }
    }

    /// Bit `i` is set if lane `i` has a regression, or at most two classes.
    #[inline(always)]
    pub fn find_two_channel_lanes(&self) -> u8 {
        match self.objective {
            LaneObjective::SquaredError => u8::MAX,
            _ => (self.word >> (2 * FIELD_BITS)).simd_eq(0).to_bitmask() as u8,
        }
    }

    /// The impurity times the weight, in the lanes that have two channels: the gain of a perfect split.
    #[inline(always)]
    pub fn compute_total_impurity(&self, amounts: &[[i64; LANES]]) -> f64x8<S> {
        if self.objective != LaneObjective::SquaredError {
            return self.compute_gain(extract_field(self.word, 0));
        }
        let (mean, mut sum) = (self.second / self.weight, f64x8::splat(self.word.simd, 0.0));
        for amount in amounts {
            let [weight, value] =
                self.unpack_two_channels(i64x8::load_array_ref(self.word.simd, amount));
            sum += compute_squared_error(Lanes(weight), Lanes(value), Lanes(mean)).0;
        }
        sum
    }

    /// The gain of the candidates whose left amounts sum to `left`; [`INVALID_GAIN`] if that is every row.
    #[inline(always)]
    pub fn compute_gain(&self, left: i64x8<S>) -> f64x8<S> {
        let create_sum = |left, total| PrefixSum { left: Lanes(left), total: Lanes(total) };
        let gain = if self.channel_count == 2 && self.objective != LaneObjective::Entropy {
            let [weight, second] = self.unpack_two_channels(left);
            let weight = create_sum(weight, self.weight);
            let deviation = create_sum(second, self.second).compute_deviation(weight);
            // The deviations of two classes have the same square.
            let factor = if self.objective == LaneObjective::Gini { 2.0 } else { 1.0 };
            compute_squares_gain(deviation * deviation * deviation.splat(factor), weight)
        } else {
            let (mut weight, mut sum) =
                (i64x8::splat(left.simd, 0), Lanes(f64x8::splat(left.simd, 0.0)));
            for channel in 0..self.channel_count {
                weight += extract_field(left, channel);
            }
            let weight = create_sum(to_float(weight), self.weight);
            for channel in 0..self.channel_count {
                let class = create_sum(
                    to_float(extract_field(left, channel)),
                    to_float(extract_field(self.word, channel)),
                );
                let deviation = class.compute_deviation(weight);
                sum = sum
                    + match self.objective {
                        LaneObjective::Entropy => class.compute_information(weight),
                        _ => deviation * deviation,
                    };
            }
            if self.objective == LaneObjective::Entropy {
                sum
            } else {
                compute_squares_gain(sum, weight)
            }
        };
        left.simd_eq(self.word).select(f64x8::splat(left.simd, INVALID_GAIN), gain.0)
    }
}

#[inline(always)]
fn extract_field<S: Simd>(word: i64x8<S>, channel: usize) -> i64x8<S> {
    (word.bitcast::<u64x8<S>>() >> (channel as u32 * FIELD_BITS)).bitcast::<i64x8<S>>()
        & i64::from(MAX_LANE_WEIGHT)
}
