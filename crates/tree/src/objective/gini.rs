//! Gini impurity, optionally with a factor for each class.
//!
//! With `dₖ` the [deviation](PrefixSum::compute_deviation) of class `k`, the gain is
//! `Σ factorₖ·dₖ² / (n·nL·nR)`.
//!
//! **Bound.** Inside a bin, a candidate sends left any part of the bin's weight of class `k`, and
//! any part of its other weight. `dₖ` is linear in both, increasing in the first and decreasing in
//! the second. So it is largest with all of class `k` and nothing else on the left, and smallest the
//! other way round. These extremes bound the numerator; [`compute_squares_bound`] bounds the rest.

use std::f64::consts::SQRT_2;

use arboret_impurity::scan::{ClassSquares, PrefixSum, Real};
use arboret_impurity::scan::{compute_squares_bound, compute_squares_gain};
use fearless_simd::prelude::*;

use super::definition::Objective;
use super::node_totals::{BinEdges, NodeTotals};
use super::prefix_sums::PrefixSums;
use super::targets::{ChannelLayout, Targets};
use crate::simd::lanes::{LANES, Lanes};

#[derive(Clone, Debug, Default)]
pub struct Gini {
    /// The factor of each class of the schema; empty for plain Gini.
    class_factors: Vec<f64>,
    /// The factor of each channel of the node; empty for plain Gini.
    channel_factors: Vec<f64>,
    /// The largest of `channel_factors`.
    max_factor: f64,
    /// The sum of both factors in a node of two classes. There `d₀ = −d₁`, so one term suffices.
    pair_factor: f64,
    /// An upper bound on `√(Σ factorₖ·dₖ²) / n` for a left side of unit weight.
    max_unit_deviation: f64,
}

impl Gini {
    pub fn with_class_factors(class_factors: Vec<f64>) -> Self {
        Self { class_factors, ..Self::default() }
    }

    pub fn has_class_factors(&self) -> bool {
        !self.class_factors.is_empty()
    }

    /// Loads the factors of the node's classes, and returns the largest.
    fn load_channel_factors(&mut self, classes: impl Iterator<Item = u32>) -> f64 {
        self.channel_factors.clear();
        self.channel_factors.extend(classes.map(|class| self.class_factors[class as usize]));
        self.pair_factor = self.channel_factors.iter().sum();
        self.channel_factors.iter().fold(1e-12, |largest, &factor| factor.max(largest))
    }

    #[inline(always)]
    fn apply_factor<R: Real>(&self, term: R, channel: usize) -> R {
        match self.channel_factors.is_empty() {
            true => term,
            false => term * term.splat(self.channel_factors[channel]),
        }
    }
}

/// The maximum of `dₖ²` for class `channel` inside each of `bins`.
#[inline(always)]
fn bound_squared_deviation<S: Simd>(
    node: &NodeTotals,
    bins: BinEdges<'_, S>,
    channel: usize,
) -> Lanes<S> {
    let (BinEdges { start, end, .. }, [before, after]) = (bins, bins.load_channel(node, channel));
    let class_weight = after.left - before.left;
    let highest = after.compute_deviation(start.with_left(start.left + class_weight));
    let lowest = before.compute_deviation(end.with_left(end.left - class_weight));
    let magnitude = highest.abs().max(lowest.abs());
    magnitude * magnitude
}

impl Objective for Gini {
    const LAYOUT: ChannelLayout = ChannelLayout::ClassWeights;

    #[inline(always)]
    fn prepare_node(&mut self, targets: &Targets, get_class: impl Fn(usize) -> u32) {
        if self.class_factors.is_empty() {
            return (self.pair_factor, self.max_unit_deviation) = (2.0, SQRT_2);
        }
        self.max_factor = self.load_channel_factors((0..targets.channel_count).map(get_class));
        self.max_unit_deviation = SQRT_2 * self.max_factor.sqrt();
    }

    #[inline(always)]
    fn compute_tolerance<R: Real>(&self, weight: R) -> R {
        let tolerance = weight.splat(1e-24) * weight;
        if self.has_class_factors() { tolerance * weight.splat(self.max_factor) } else { tolerance }
    }

    #[inline(always)]
    fn compute_gains<S: Simd>(
        &self,
        node: &NodeTotals,
        sums: impl PrefixSums<S>,
        gains: &mut [f64],
    ) {
        let outputs = (0..).step_by(LANES).zip(gains.as_chunks_mut::<LANES>().0);
        if node.channel_count == 2 {
            let (first, second) = (sums.select_channel(0), sums.select_channel(1));
            let total = node.channel_totals[1];
            for (index, output) in outputs {
                let (first, second) = (first.load_sums(0, index), second.load_sums(0, index));
                let weight = PrefixSum { left: Lanes(first + second), total: node.weight };
                let deviation = PrefixSum { left: Lanes(second), total }.compute_deviation(weight);
                let squares = deviation * deviation * deviation.splat(self.pair_factor);
                let gain = compute_squares_gain(squares, weight);
                node.mask_invalid(gain, weight, sums, index).store_array(output);
            }
            return;
        }
        for (index, output) in outputs {
            let weight = node.load_left_weights(Self::LAYOUT, sums, index);
            let mut squares = weight.left.splat(0.0);
            for channel in 0..node.channel_count {
                let deviation = node.load_channel(sums, channel, index).compute_deviation(weight);
                squares = squares + self.apply_factor(deviation * deviation, channel);
            }
            let gain = compute_squares_gain(squares, weight);
            node.mask_invalid(gain, weight, sums, index).store_array(output);
        }
    }

    #[inline(always)]
    fn compute_bound<S: Simd>(&self, node: &NodeTotals, bins: BinEdges<'_, S>) -> Lanes<S> {
        let mut squares = bins.start.left.splat(0.0);
        if node.channel_count == 2 {
            squares = bound_squared_deviation(node, bins, 1) * squares.splat(self.pair_factor);
        } else {
            for channel in 0..node.channel_count {
                let square = bound_squared_deviation(node, bins, channel);
                squares = squares + self.apply_factor(square, channel);
            }
        }
        compute_squares_bound(squares, bins.start, bins.end, self.max_unit_deviation)
    }

    #[inline(always)]
    fn compute_branch_gain(&self, node: &NodeTotals, sums: &[i64]) -> f64 {
        let weight = node.get_branch_weight(Self::LAYOUT, sums);
        let compute_term =
            |channel| node.get_branch_channel(sums, channel).compute_left_squares(weight);
        match node.channel_count {
            2 => compute_term(1) * self.pair_factor,
            count => {
                (0..count).map(|channel| self.apply_factor(compute_term(channel), channel)).sum()
            }
        }
    }

    fn compute_total_impurity(
        &self,
        node: &NodeTotals,
        _: impl Iterator<Item = (f64, f64)>,
    ) -> f64 {
        let get_proportion = |channel: usize| node.channel_totals[channel] / node.weight;
        let compute_term = |channel| {
            self.apply_factor(get_proportion(channel), channel) * (1.0 - get_proportion(channel))
        };
        let impurity = match node.channel_count {
            2 => self.pair_factor * get_proportion(1) * (1.0 - get_proportion(1)),
            count => (0..count).map(compute_term).sum(),
        };
        impurity * node.weight
    }

    fn to_real_gain(&self, gain: f64, targets: &Targets) -> f64 {
        gain / targets.weight_scale
    }

    #[inline(always)]
    fn get_incremental_class_totals<'a>(&self, node: &'a NodeTotals) -> Option<&'a [f64]> {
        /// With fewer classes, one term per class is faster.
        const MIN_CLASSES: usize = 8;
        let applies = self.class_factors.is_empty() && node.weight < ClassSquares::MAX_WEIGHT;
        (applies && node.channel_count >= MIN_CLASSES)
            .then(|| &node.channel_totals[..node.channel_count])
    }
}
