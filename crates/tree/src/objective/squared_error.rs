//! Squared error. With `d` the [deviation](PrefixSum::compute_deviation) of the weighted targets,
//! the gain is `d² / (n·nL·nR)`.
//!
//! **Bound.** Large nodes measure targets from their mean, so the node's total is zero up to
//! rounding, and `d` is `n` times the left sum. Inside a bin, that sum is largest after only the
//! positive values, and smallest after only the negative ones. These extremes bound the numerator;
//! [`compute_squares_bound`] bounds the rest. The margin on every bound covers the rounding of the
//! total, whatever its sign.

use arboret_impurity::scan::{PrefixSum, Real, compute_squares_bound, compute_squares_gain};
use fearless_simd::prelude::*;

use super::definition::Objective;
use super::node_totals::{BinEdges, NodeTotals};
use super::prefix_sums::PrefixSums;
use super::targets::{ChannelLayout, FIXED_POINT_SCALE, MAX_PACKED_REGRESSION_ROWS, Targets};
use super::value_frame::TargetOrigin;
use crate::simd::lanes::{LANES, Lanes};

#[derive(Clone, Debug, Default)]
pub struct SquaredError {
    /// [`Targets::max_value_per_weight`] of the node.
    max_value_per_weight: f64,
}

/// The weighted squared distance from `mean` of a row whose weighted target is `value`.
#[inline(always)]
pub fn compute_squared_error<R: Real>(weight: R, value: R, mean: R) -> R {
    let deviation = value - mean * weight;
    deviation * deviation / weight
}

impl Objective for SquaredError {
    const LAYOUT: ChannelLayout = ChannelLayout::WeightAndValue;

    /// The gain does not depend on the origin.
    #[inline(always)]
    fn select_origin(&self, row_count: usize) -> TargetOrigin {
        if row_count <= MAX_PACKED_REGRESSION_ROWS {
            TargetOrigin::Minimum
        } else {
            TargetOrigin::Mean
        }
    }

    #[inline(always)]
    fn prepare_node(&mut self, targets: &Targets, _: impl Fn(usize) -> u32) {
        self.max_value_per_weight = targets.max_value_per_weight;
    }

    #[inline(always)]
    fn compute_tolerance<R: Real>(&self, weight: R) -> R {
        weight.splat(1e-24 * FIXED_POINT_SCALE * FIXED_POINT_SCALE) / weight
    }

    #[inline(always)]
    fn compute_gains<S: Simd>(
        &self,
        node: &NodeTotals,
        sums: impl PrefixSums<S>,
        gains: &mut [f64],
    ) {
        let (weights, values) = (sums.select_channel(0), sums.select_channel(1));
        let total = node.channel_totals[1];
        for (index, output) in (0..).step_by(LANES).zip(gains.as_chunks_mut::<LANES>().0) {
            let weight = node.load_left_weights(Self::LAYOUT, weights, index);
            let value = PrefixSum { left: Lanes(values.load_sums(0, index)), total };
            let deviation = value.compute_deviation(weight);
            let gain = compute_squares_gain(deviation * deviation, weight);
            node.mask_invalid(gain, weight, sums, index).store_array(output);
        }
    }

    #[inline(always)]
    fn compute_bound<S: Simd>(&self, node: &NodeTotals, bins: BinEdges<'_, S>) -> Lanes<S> {
        let (BinEdges { start, end, .. }, [before, after]) = (bins, bins.load_channel(node, 1));
        // The last channel of a histogram sums the magnitudes of the negative values.
        let negative_sums = bins.edges.select_channel(node.get_sum_count());
        let negative_sum = Lanes(
            negative_sums.load_sums(0, bins.index + 1) - negative_sums.load_sums(0, bins.index),
        );
        let highest = after.with_left(after.left + negative_sum).compute_deviation(start);
        let lowest = before.with_left(before.left - negative_sum).compute_deviation(end);
        let magnitude = highest.abs().max(lowest.abs());
        compute_squares_bound(magnitude * magnitude, start, end, self.max_value_per_weight)
    }

    #[inline(always)]
    fn compute_branch_gain(&self, node: &NodeTotals, sums: &[i64]) -> f64 {
        let weight = node.get_branch_weight(Self::LAYOUT, sums);
        node.get_branch_channel(sums, 1).compute_left_squares(weight)
    }

    fn compute_total_impurity(
        &self,
        node: &NodeTotals,
        rows: impl Iterator<Item = (f64, f64)>,
    ) -> f64 {
        let mean = node.channel_totals[1] / node.weight;
        rows.map(|(weight, value)| compute_squared_error(weight, value, mean)).sum()
    }

    fn to_real_gain(&self, gain: f64, targets: &Targets) -> f64 {
        gain * targets.weight_scale / targets.value_scale / targets.value_scale
    }
}
