use arboret_impurity::scan::Real;
use arboret_model::Stats;
use fearless_simd::Simd;

use super::leaf::accumulate_moments;
use super::node_totals::{BinEdges, NodeTotals};
use super::prefix_sums::PrefixSums;
use super::targets::{ChannelLayout, Targets};
use super::value_frame::TargetOrigin;
use crate::Result;
use crate::simd::lanes::Lanes;
use crate::store::TrainingRows;

/// A split criterion whose impurity is a function of sums over rows.
///
/// A *gain* is a split's decrease in impurity times the node's weight, in the fixed-point units of
/// [`Targets`]. Methods that take vectors must be `#[inline(always)]`, so that they are compiled
/// for the caller's instruction set.
pub trait Objective {
    /// The sums that the formulas read.
    const LAYOUT: ChannelLayout;
    /// Whether [`allows_branch`](Self::allows_branch) can be false.
    const RESTRICTS_BRANCHES: bool = false;

    /// Checks the targets once, before any tree is grown.
    fn check_targets(&self, _rows: &TrainingRows<'_>) -> Result<()> {
        Ok(())
    }

    /// The origin of the regression targets in a node of `row_count` rows.
    fn select_origin(&self, _row_count: usize) -> TargetOrigin {
        TargetOrigin::Zero
    }

    /// The rounding error of a gain that is exactly zero, in a node of this fixed-point `weight`.
    fn compute_tolerance<R: Real>(&self, weight: R) -> R;

    /// Prepares for a node. `get_class` returns the class of a channel.
    fn prepare_node(&mut self, _targets: &Targets, _get_class: impl Fn(usize) -> u32) {}

    /// Writes the gain of each candidate in `sums` through [`NodeTotals::mask_invalid`]. The length
    /// of `gains` is a multiple of eight.
    fn compute_gains<S: Simd>(
        &self,
        node: &NodeTotals,
        sums: impl PrefixSums<S>,
        gains: &mut [f64],
    );

    /// An upper bound on the gain of every candidate strictly inside each of eight `bins`. It must
    /// hold for any order of a bin's rows.
    fn compute_bound<S: Simd>(&self, node: &NodeTotals, bins: BinEdges<'_, S>) -> Lanes<S>;

    /// One branch's term of the gain of a split with any number of branches. `sums` holds the
    /// branch's sum of each channel.
    fn compute_branch_gain(&self, node: &NodeTotals, sums: &[i64]) -> f64;

    /// Whether a branch with these `sums` may exist.
    fn allows_branch(&self, _sums: &[i64]) -> bool {
        true
    }

    /// The node's impurity times its weight, in the units of a gain. In regression, `rows` has the
    /// fixed-point weight and value of each row.
    fn compute_total_impurity(
        &self,
        node: &NodeTotals,
        rows: impl Iterator<Item = (f64, f64)>,
    ) -> f64;

    /// Converts a gain from fixed point to the units of the data.
    fn to_real_gain(&self, gain: f64, targets: &Targets) -> f64;

    /// The statistics of a regression leaf of at least one `(value, weight)` pair.
    #[inline(always)]
    fn summarize_values(&self, pairs: impl Iterator<Item = (f64, f64)> + Clone) -> Stats<'static> {
        Stats::Numbers(accumulate_moments(pairs))
    }

    /// The weight of each class, if a sweep should compute the gains with
    /// [`ClassSquares`](arboret_impurity::scan::ClassSquares).
    fn get_incremental_class_totals<'a>(&self, _node: &'a NodeTotals) -> Option<&'a [f64]> {
        None
    }
}
