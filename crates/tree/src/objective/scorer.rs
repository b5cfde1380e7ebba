//! Selects the objective of a criterion, and applies it to one node at a time.

use std::cell::Cell;
use std::ops::Range;

use arboret_impurity::scan::{PrefixSum, Real, compute_squares_gain, estimate_chance_fraction};
use arboret_model::{Criterion, Stats};
use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::definition::Objective;
use super::entropy::Entropy;
use super::gini::Gini;
use super::leaf::LeafBuffers;
use super::monotonic::FixedPointBounds;
use super::node_totals::{BinEdges, INVALID_GAIN, LeafLimits, NodeTotals};
use super::poisson::Poisson;
use super::prefix_sums::{PrefixSums, StridedSums};
use super::squared_error::SquaredError;
use super::targets::{ChannelLayout, FIXED_POINT_SCALE, Targets};
use super::value_frame::TargetOrigin;
use crate::node_rows::NodeRows;
use crate::policy::ValueBounds;
use crate::simd::lanes::{LANES, Lanes};
use crate::store::TrainingRows;
use crate::{Error, Monotonicity, Result};

/// The factor on an upper bound of gains. It exceeds any rounding error.
const BOUND_MARGIN: f64 = 1.0 + 1e-9;

/// Every implementation of [`Objective`]. It is matched once per list of candidates, outside the
/// loops over rows, so the kernels are compiled once for all objectives.
#[derive(Clone, Debug)]
pub enum AnyObjective {
    Gini(Gini),
    Entropy(Entropy),
    SquaredError(SquaredError),
    Poisson(Poisson),
}

/// Evaluates an expression on the objective inside [`AnyObjective`], whatever its type.
macro_rules! with_objective {
    ($any:expr, $objective:ident => $body:expr) => {
        match $any {
            AnyObjective::Gini($objective) => $body,
            AnyObjective::Entropy($objective) => $body,
            AnyObjective::SquaredError($objective) => $body,
            AnyObjective::Poisson($objective) => $body,
        }
    };
}

impl AnyObjective {
    /// The objective of a [resolved](Criterion::resolve) criterion.
    pub fn new(criterion: &Criterion) -> Result<Self> {
        Ok(match criterion {
            Criterion::Gini => Self::Gini(Gini::default()),
            Criterion::WeightedGini(factors) => {
                Self::Gini(Gini::with_class_factors(factors.iter().map(|entry| entry.1).collect()))
            }
            Criterion::Entropy => Self::Entropy(Entropy),
            // A `GroupScorer` computes the gains of absolute error, and uses only the weights.
            Criterion::SquaredError | Criterion::AbsoluteError => {
                Self::SquaredError(SquaredError::default())
            }
            Criterion::Poisson => Self::Poisson(Poisson::default()),
            _ => return Err(Error::UnsupportedCriterion(criterion.name())),
        })
    }

    pub fn get_layout(&self) -> ChannelLayout {
        fn get_layout<O: Objective>(_: &O) -> ChannelLayout {
            O::LAYOUT
        }
        with_objective!(self, objective => get_layout(objective))
    }

    #[inline(always)]
    pub fn restricts_branches(&self) -> bool {
        fn restricts_branches<O: Objective>(_: &O) -> bool {
            O::RESTRICTS_BRANCHES
        }
        with_objective!(self, objective => restricts_branches(objective))
    }

    #[inline(always)]
    pub fn compute_tolerance<R: Real>(&self, weight: R) -> R {
        with_objective!(self, objective => objective.compute_tolerance(weight))
    }

    /// Whether the criterion is weighted Gini.
    pub fn has_class_factors(&self) -> bool {
        matches!(self, Self::Gini(gini) if gini.has_class_factors())
    }

    pub fn check_targets(&self, rows: &TrainingRows<'_>) -> Result<()> {
        with_objective!(self, objective => objective.check_targets(rows))
    }

    #[inline(always)]
    pub fn summarize_leaf<'a>(
        &self,
        rows: &NodeRows,
        range: Range<usize>,
        buffers: &'a mut LeafBuffers,
    ) -> Stats<'a> {
        match rows.optional_columns.has_values {
            true => self
                .summarize_values(range.map(|index| (rows.values[index], rows.get_weight(index)))),
            false => buffers.sum_class_weights(rows, range),
        }
    }

    #[inline(always)]
    pub fn summarize_values(
        &self,
        pairs: impl Iterator<Item = (f64, f64)> + Clone,
    ) -> Stats<'static> {
        with_objective!(self, objective => objective.summarize_values(pairs))
    }

    #[inline(always)]
    pub fn select_origin(&self, row_count: usize) -> TargetOrigin {
        with_objective!(self, objective => objective.select_origin(row_count))
    }
}

/// An objective, loaded with one node. See [`Objective`] for the methods that it forwards.
#[derive(Debug)]
pub struct Scorer {
    pub objective: AnyObjective,
    pub targets: Targets,
    pub totals: NodeTotals,
    /// The rounding error of a gain that is exactly zero.
    pub tolerance: f64,
    /// `None` unless the tree has monotonic constraints.
    value_bounds: Option<FixedPointBounds>,
    /// Whether the node's value is outside its bounds, so that no constrained feature can split it.
    pub is_out_of_bounds: bool,
    chance_inputs: Cell<Option<ChanceInputs>>,
}

#[derive(Clone, Copy, Debug)]
struct ChanceInputs {
    total_impurity: f64,
    /// Kish's effective sample size, `(Σ weight)² / Σ weight²`.
    effective_row_count: f64,
}

impl Scorer {
    pub fn new(objective: AnyObjective) -> Self {
        let (targets, totals) = (Targets::new(objective.get_layout()), NodeTotals::default());
        let (value_bounds, chance_inputs) = Default::default();
        Self {
            objective,
            targets,
            totals,
            tolerance: 0.0,
            value_bounds,
            is_out_of_bounds: false,
            chance_inputs,
        }
    }

    /// Loads a node. If `has_integer_weights`, its weights are integers with a sum below 2⁵⁰.
    #[inline(always)]
    pub fn load_node<S: Simd>(
        &mut self,
        simd: S,
        rows: &NodeRows,
        has_integer_weights: bool,
        limits: LeafLimits,
    ) {
        let origin = self.objective.select_origin(rows.len);
        self.targets.load(simd, rows, has_integer_weights, origin);
        self.prepare_rows(rows, limits);
    }

    /// As [`Self::load_node`], with no channels, for a [`GroupScorer`](super::GroupScorer).
    #[inline(always)]
    pub fn load_node_weights<S: Simd>(
        &mut self,
        simd: S,
        rows: &NodeRows,
        has_integer_weights: bool,
        limits: LeafLimits,
    ) {
        self.targets.load_weights(simd, rows, has_integer_weights);
        self.prepare_rows(rows, limits);
    }

    #[inline(always)]
    fn prepare_rows(&mut self, rows: &NodeRows, limits: LeafLimits) {
        self.prepare_node(limits, |targets, channel| {
            rows.get_class(targets.channel_ends[channel] as usize - 1)
        });
    }

    /// Completes the loading of a node once `targets` has its totals. `get_class` returns the class
    /// of a channel.
    #[inline(always)]
    pub(super) fn prepare_node(
        &mut self,
        limits: LeafLimits,
        get_class: impl Fn(&Targets, usize) -> u32,
    ) {
        self.totals.load(&self.targets, limits);
        self.chance_inputs.set(None);
        self.tolerance = with_objective!(&mut self.objective, objective => {
            objective.prepare_node(&self.targets, |channel| get_class(&self.targets, channel));
            objective.compute_tolerance(self.totals.weight)
        });
    }

    #[inline(always)]
    pub fn compute_gains<S: Simd>(&self, sums: impl PrefixSums<S>, gains: &mut [f64]) {
        with_objective!(&self.objective, objective => objective.compute_gains(&self.totals, sums, gains))
    }

    /// Sets the bounds of the loaded node, in a tree with monotonic constraints.
    pub fn load_value_bounds(&mut self, bounds: ValueBounds) {
        let targets = &self.targets;
        let bounds = match targets.layout {
            ChannelLayout::ClassWeights => FixedPointBounds::new(bounds, 0.0, 1.0, 1.0),
            ChannelLayout::WeightAndValue => FixedPointBounds::new(
                bounds,
                targets.origin,
                targets.value_scale / targets.weight_scale,
                FIXED_POINT_SCALE / self.totals.weight,
            ),
        };
        self.is_out_of_bounds =
            !bounds.admits_mean(self.totals.channel_totals[1] / self.totals.weight);
        self.value_bounds = Some(bounds);
    }

    /// Whether a limit or a constraint can reject a candidate that has rows on both sides.
    #[inline(always)]
    pub fn has_restricted_thresholds(&self) -> bool {
        self.totals.has_size_limits() || self.value_bounds.is_some()
    }

    /// Sets `gains[i]` to [`INVALID_GAIN`] if candidate `start + i` of `sums` violates
    /// `monotonicity`, the constraint of its feature.
    #[inline(always)]
    pub fn mask_non_monotonic<S: Simd>(
        &self,
        monotonicity: Option<Monotonicity>,
        sums: impl PrefixSums<S>,
        start: usize,
        gains: &mut [f64],
    ) {
        let (Some(monotonicity), Some(bounds)) = (monotonicity, self.value_bounds) else { return };
        for (index, gains) in (start..).step_by(LANES).zip(gains.as_chunks_mut::<LANES>().0) {
            let weight = self.totals.load_left_weights(self.targets.layout, sums, index);
            let value = self.totals.load_channel(sums, 1, index);
            let (left_weight, left_value) = (weight.left.0, value.left.0);
            let right = (left_value - value.total) / (left_weight - weight.total);
            let is_allowed = bounds.allows(monotonicity, left_value / left_weight, right);
            let simd = right.simd;
            is_allowed
                .select(f64x8::load_array_ref(simd, gains), f64x8::splat(simd, INVALID_GAIN))
                .store_array(gains);
        }
    }

    /// As [`Self::compute_gains`], where channels 0 and 1 hold the results of
    /// [`ClassSquares`](arboret_impurity::scan::ClassSquares): the left weight and the squares.
    #[inline(always)]
    pub fn compute_gains_from_squares<S: Simd>(&self, sums: impl PrefixSums<S>, gains: &mut [f64]) {
        for (index, output) in (0..).step_by(LANES).zip(gains.as_chunks_mut::<LANES>().0) {
            let weight =
                PrefixSum { left: Lanes(sums.load_sums(0, index)), total: self.totals.weight };
            let gain = compute_squares_gain(Lanes(sums.load_sums(1, index)), weight);
            self.totals.mask_invalid(gain, weight, sums, index).store_array(output);
        }
    }

    #[inline(always)]
    pub fn get_incremental_class_totals(&self) -> Option<&[f64]> {
        with_objective!(&self.objective, objective => objective.get_incremental_class_totals(&self.totals))
    }

    /// Writes to `bounds[i]` an upper bound on the gain of every candidate strictly between entries
    /// `i` and `i + 1` of `edges`; [`INVALID_GAIN`] if they are less than two rows apart.
    #[inline(always)]
    pub fn compute_bounds<S: Simd>(&self, edges: StridedSums<'_, S>, bounds: &mut [f64]) {
        with_objective!(&self.objective, objective => write_bounds(objective, &self.totals, edges, bounds))
    }

    #[inline(always)]
    pub fn compute_branch_gain(&self, sums: &[i64]) -> f64 {
        with_objective!(&self.objective, objective => objective.compute_branch_gain(&self.totals, sums))
    }

    /// The weight of a branch with these `sums`, in fixed point.
    #[inline(always)]
    pub fn get_branch_weight(&self, sums: &[i64]) -> f64 {
        self.totals.get_branch_weight(self.targets.layout, sums).left
    }

    /// Whether a branch is large enough, and the objective allows it.
    pub fn allows_branch(&self, sums: &[i64]) -> bool {
        self.totals.is_large_enough(self.targets.layout, sums)
            && with_objective!(&self.objective, objective => objective.allows_branch(sums))
    }

    pub fn to_real_gain(&self, gain: f64) -> f64 {
        with_objective!(&self.objective, objective => objective.to_real_gain(gain, &self.targets))
    }

    /// The gain that the best subset of `category_count` categories has on pure noise.
    #[inline(always)]
    pub fn estimate_chance_gain(&self, category_count: usize) -> f64 {
        let class_count = self.totals.channel_count;
        self.scale_by_chance(category_count, class_count, || self.compute_total_impurity())
    }

    /// An upper bound on the gain minus the [chance gain](Self::estimate_chance_gain) of any feature with
    /// at least `category_count` categories: no gain exceeds the node's total impurity.
    #[inline(always)]
    pub fn bound_corrected_gain(&self, category_count: usize) -> f64 {
        let inputs = self.load_chance_inputs(|| self.compute_total_impurity());
        inputs.total_impurity * BOUND_MARGIN - self.estimate_chance_gain(category_count)
    }

    /// The node's total impurity times [`estimate_chance_fraction`]. It calls
    /// `compute_total_impurity` once per node.
    #[inline(always)]
    pub fn scale_by_chance(
        &self,
        category_count: usize,
        class_count: usize,
        compute_total_impurity: impl FnOnce() -> f64,
    ) -> f64 {
        let inputs = self.load_chance_inputs(compute_total_impurity);
        inputs.total_impurity
            * estimate_chance_fraction(category_count, class_count, inputs.effective_row_count)
    }

    #[inline(always)]
    fn load_chance_inputs(&self, compute_total_impurity: impl FnOnce() -> f64) -> ChanceInputs {
        if let Some(inputs) = self.chance_inputs.get() {
            return inputs;
        }
        self.set_chance_inputs(compute_total_impurity(), self.targets.sum_squared_weights())
    }

    /// Prepares the estimates of chance gains in a node whose rows are not in `targets`. Each of
    /// `rows` is a fixed-point weight and value.
    pub fn load_chance_rows(&self, rows: impl Iterator<Item = (f64, f64)> + Clone) {
        let squared_weights = rows.clone().map(|(weight, _)| weight.powi(2)).sum();
        self.set_chance_inputs(self.sum_impurity(rows), squared_weights);
    }

    #[inline(always)]
    fn set_chance_inputs(&self, total_impurity: f64, squared_weights: f64) -> ChanceInputs {
        let effective_row_count = self.totals.weight * self.totals.weight / squared_weights;
        let inputs = ChanceInputs { total_impurity, effective_row_count };
        self.chance_inputs.set(Some(inputs));
        inputs
    }

    fn compute_total_impurity(&self) -> f64 {
        self.sum_impurity(self.targets.list_weights_and_values())
    }

    fn sum_impurity(&self, rows: impl Iterator<Item = (f64, f64)>) -> f64 {
        with_objective!(&self.objective, objective => objective.compute_total_impurity(&self.totals, rows))
    }
}

/// [`Scorer::compute_bounds`] for one type of objective.
#[inline(always)]
fn write_bounds<S: Simd, O: Objective>(
    objective: &O,
    node: &NodeTotals,
    edges: StridedSums<'_, S>,
    bounds: &mut [f64],
) {
    for (index, output) in (0..).step_by(LANES).zip(bounds.as_chunks_mut::<LANES>().0) {
        let start = node.load_left_weights(O::LAYOUT, edges, index);
        let end = node.load_left_weights(O::LAYOUT, edges, index + 1);
        let bound = objective.compute_bound(node, BinEdges { edges, index, start, end });
        let has_interior = (end.left - start.left).0.simd_gt(1.0);
        has_interior
            .select(bound.0 * BOUND_MARGIN, f64x8::splat(edges.simd, INVALID_GAIN))
            .store_array(output);
    }
}
