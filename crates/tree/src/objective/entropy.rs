//! Entropy. The gain is the sum of one [term](PrefixSum::compute_information) per class.
//!
//! **Bound.** Inside a bin, a candidate sends left any part of the bin's weight of class `k`, and
//! any part of its other weight. The term of class `k` is convex in that pair, so its maximum is at
//! one of the four corners of the rectangle. The bound adds the maxima of all classes.
//!
//! [PrefixSum::compute_information]: arboret_impurity::scan::PrefixSum::compute_information

use arboret_impurity::entropy;
use arboret_impurity::scan::Real;
use fearless_simd::prelude::*;

use super::definition::Objective;
use super::node_totals::{BinEdges, NodeTotals};
use super::prefix_sums::PrefixSums;
use super::targets::{ChannelLayout, Targets};
use crate::simd::lanes::{LANES, Lanes};

#[derive(Clone, Debug)]
pub struct Entropy;

impl Objective for Entropy {
    const LAYOUT: ChannelLayout = ChannelLayout::ClassWeights;

    #[inline(always)]
    fn compute_tolerance<R: Real>(&self, weight: R) -> R {
        weight.splat(1e-15) * weight
    }

    #[inline(always)]
    fn compute_gains<S: Simd>(
        &self,
        node: &NodeTotals,
        sums: impl PrefixSums<S>,
        gains: &mut [f64],
    ) {
        for (index, output) in (0..).step_by(LANES).zip(gains.as_chunks_mut::<LANES>().0) {
            let weight = node.load_left_weights(Self::LAYOUT, sums, index);
            let mut gain = weight.left.splat(0.0);
            for channel in 0..node.channel_count {
                gain = gain + node.load_channel(sums, channel, index).compute_information(weight);
            }
            node.mask_invalid(gain, weight, sums, index).store_array(output);
        }
    }

    #[inline(always)]
    fn compute_bound<S: Simd>(&self, node: &NodeTotals, bins: BinEdges<'_, S>) -> Lanes<S> {
        let BinEdges { start, end, .. } = bins;
        let mut bound = start.left.splat(0.0);
        for channel in 0..node.channel_count {
            let [before, after] = bins.load_channel(node, channel);
            let class_weight = after.left - before.left;
            let class_first = after.compute_information(start.with_left(start.left + class_weight));
            let class_last = before.compute_information(end.with_left(end.left - class_weight));
            let maximum = class_first.max(class_last).max(before.compute_information(start));
            bound = bound + maximum.max(after.compute_information(end));
        }
        bound
    }

    #[inline(always)]
    fn compute_branch_gain(&self, node: &NodeTotals, sums: &[i64]) -> f64 {
        let weight = node.get_branch_weight(Self::LAYOUT, sums);
        let classes = (0..node.channel_count).map(|channel| node.get_branch_channel(sums, channel));
        classes.map(|class| class.compute_left_information(weight)).sum()
    }

    fn compute_total_impurity(
        &self,
        node: &NodeTotals,
        _: impl Iterator<Item = (f64, f64)>,
    ) -> f64 {
        entropy(&node.channel_totals[..node.channel_count]) * node.weight
    }

    fn to_real_gain(&self, gain: f64, targets: &Targets) -> f64 {
        gain / targets.weight_scale
    }
}
