//! Half the Poisson deviance, for counts and rates.
//!
//! With `S` the sum of weight × target, the gain is `SL·ln(meanL / mean) + SR·ln(meanR / mean)`. As
//! in scikit-learn, a child with `S = 0` is not allowed: it would predict 0, whose deviance on any
//! positive target is infinite.
//!
//! **Bound.** The gain is convex in `(nL, SL)`. Each row adds to `SL` between 0 and
//! `max_value_per_weight` times what it adds to `nL`. So the candidates inside a bin lie in the
//! parallelogram with those two slopes that joins the bin's edges, and the maximum is at a corner.

use arboret_data::Column;
use arboret_impurity::PoissonMoments;
use arboret_impurity::scan::{Real, compute_half_deviance};
use arboret_model::Stats;
use fearless_simd::prelude::*;

use super::definition::Objective;
use super::node_totals::{BinEdges, INVALID_GAIN, NodeTotals};
use super::prefix_sums::PrefixSums;
use super::targets::{ChannelLayout, FIXED_POINT_SCALE, Targets};
use crate::simd::lanes::{LANES, Lanes};
use crate::store::TrainingRows;
use crate::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct Poisson {
    /// [`Targets::max_value_per_weight`] of the node.
    max_value_per_weight: f64,
}

impl Objective for Poisson {
    const LAYOUT: ChannelLayout = ChannelLayout::WeightAndValue;
    const RESTRICTS_BRANCHES: bool = true;

    fn check_targets(&self, rows: &TrainingRows<'_>) -> Result<()> {
        for values in rows.labels.targets().iter().filter_map(Column::numbers) {
            if let Some(row) = rows.list_weighted_rows().find(|&row| values[row] < 0.0) {
                return Err(Error::NegativeTarget { row, value: values[row] });
            }
            // The positive target may lie outside a fold, whose tree is then a single leaf.
            let is_positive = |row| values[row] > 0.0 && rows.labels.weight(row) > 0.0;
            (0..values.len()).any(is_positive).ok_or(Error::NoPositiveTarget)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn prepare_node(&mut self, targets: &Targets, _: impl Fn(usize) -> u32) {
        self.max_value_per_weight = targets.max_value_per_weight;
    }

    #[inline(always)]
    fn compute_tolerance<R: Real>(&self, weight: R) -> R {
        weight.splat(1e-24 * FIXED_POINT_SCALE)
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
            let value = node.load_channel(sums, 1, index);
            let are_sums_positive = value.left.0.simd_gt(0.0) & value.left.0.simd_lt(value.total);
            let offsets = node.mask_invalid(weight.left.splat(0.0), weight, sums, index);
            let is_valid = are_sums_positive & offsets.simd_eq(0.0);
            // The logarithms take long enough to skip them where a limit rejects every candidate.
            let mut gains = weight.left.splat(INVALID_GAIN).0;
            if is_valid.any_true() {
                gains = is_valid.select(value.compute_poisson_gain(weight).0, gains);
            }
            gains.store_array(output);
        }
    }

    #[inline(always)]
    fn compute_bound<S: Simd>(&self, node: &NodeTotals, bins: BinEdges<'_, S>) -> Lanes<S> {
        let (BinEdges { start, end, .. }, [before, after]) = (bins, bins.load_channel(node, 1));
        // The weight in which the steeper slope adds the bin's whole sum of values.
        let steep_weight = (after.left - before.left) / after.left.splat(self.max_value_per_weight);
        let values_first = after.compute_poisson_gain(start.with_left(start.left + steep_weight));
        let values_last = before.compute_poisson_gain(end.with_left(end.left - steep_weight));
        let at_edges = before.compute_poisson_gain(start).max(after.compute_poisson_gain(end));
        values_first.max(values_last).max(at_edges)
    }

    #[inline]
    fn compute_branch_gain(&self, node: &NodeTotals, sums: &[i64]) -> f64 {
        let weight = node.get_branch_weight(Self::LAYOUT, sums);
        node.get_branch_channel(sums, 1).compute_left_deviance(weight)
    }

    fn allows_branch(&self, sums: &[i64]) -> bool {
        sums[1] > 0
    }

    fn compute_total_impurity(
        &self,
        node: &NodeTotals,
        rows: impl Iterator<Item = (f64, f64)>,
    ) -> f64 {
        let mean = node.channel_totals[1] / node.weight;
        rows.map(|(weight, value)| compute_half_deviance(value, mean * weight)).sum()
    }

    fn to_real_gain(&self, gain: f64, targets: &Targets) -> f64 {
        gain / targets.value_scale
    }

    fn summarize_values(&self, pairs: impl Iterator<Item = (f64, f64)> + Clone) -> Stats<'static> {
        Stats::Poisson(PoissonMoments::from_weighted_values(pairs))
    }
}
