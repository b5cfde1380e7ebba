//! Computes the gains of [`CandidateLists`] for one node at a time.

use arboret_data::{Column, Schema};
use arboret_impurity::Median;
use arboret_impurity::scan::{PrefixSum, compute_squares_gain};
use arboret_model::Criterion;
use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::absolute_error::AbsoluteError;
use super::candidate_lists::{CandidateLists, Channel};
use super::category_keys::CategoryKeys;
use super::channels::{Channels, Term};
use super::vectors::{LeftSums, TargetVectors};
use crate::node_rows::NodeRows;
use crate::objective::prefix_sums::StridedSums;
use crate::objective::scorer::Scorer;
use crate::policy::ValueBounds;
use crate::simd::buffer::{Buffer, load, store};
use crate::simd::lanes::{LANES, Lanes};

enum GroupObjective {
    Vectors(Box<TargetVectors>),
    Channels(Box<Channels>),
    AbsoluteError(Box<AbsoluteError>),
}

/// Its methods take a `base` [`Scorer`], which holds the node's weights and limits.
pub struct GroupScorer {
    objective: GroupObjective,
    target_count: usize,
    bounds: ValueBounds,
    deltas: Buffer<i64>,
    ones: Vec<i64>,
    /// For each candidate of the last lists, the weight and the number of the rows that go left.
    pub left_weights: Buffer<f64>,
    left_row_counts: Buffer<f64>,
}

impl GroupScorer {
    /// Whether `criterion` and `schema` need this scorer.
    pub fn is_required(criterion: &Criterion, schema: &Schema) -> bool {
        *criterion == Criterion::AbsoluteError || schema.is_multi_output()
    }

    /// `counts_rows` is whether a leaf needs more than one row.
    pub fn new(criterion: &Criterion, schema: &Schema, counts_rows: bool) -> Self {
        let create_channels = |term| GroupObjective::Channels(Channels::new(term).into());
        let objective = match criterion {
            Criterion::AbsoluteError => GroupObjective::AbsoluteError(Box::default()),
            Criterion::Entropy => create_channels(Term::Information),
            Criterion::Poisson => create_channels(Term::Deviance),
            _ => match TargetVectors::new(schema, counts_rows) {
                Some(vectors) => GroupObjective::Vectors(vectors.into()),
                None => create_channels(Term::Squares),
            },
        };
        let (bounds, deltas, ones, left_weights, left_row_counts) = Default::default();
        let target_count = schema.targets().len();
        Self { objective, target_count, bounds, deltas, ones, left_weights, left_row_counts }
    }

    /// Loads the target `columns` of a node, after [`Scorer::load_node_weights`].
    #[inline(always)]
    pub fn load_node<S: Simd>(
        &mut self,
        simd: S,
        rows: &NodeRows,
        columns: &[Column],
        bounds: ValueBounds,
        base: &mut Scorer,
    ) {
        self.bounds = bounds;
        match &mut self.objective {
            GroupObjective::Vectors(vectors) => vectors.load_node(rows, columns, &mut base.targets),
            GroupObjective::Channels(channels) => {
                channels.load_node(simd, rows, columns, &mut base.targets);
            }
            GroupObjective::AbsoluteError(objective) => {
                objective.load_node(rows, columns, &mut base.targets);
                base.tolerance = AbsoluteError::TOLERANCE;
            }
        }
    }

    /// The median of each target in the loaded node; empty unless the criterion is absolute error.
    #[inline(always)]
    pub fn get_medians(&self) -> &[Median] {
        match &self.objective {
            GroupObjective::Vectors(_) | GroupObjective::Channels(_) => &[],
            GroupObjective::AbsoluteError(objective) => &objective.medians,
        }
    }

    pub fn uses_medians(&self) -> bool {
        matches!(self.objective, GroupObjective::AbsoluteError(_))
    }

    /// Writes the gain of each candidate to `gains`, which has their padded length.
    #[inline(always)]
    pub fn compute_gains<S: Simd>(
        &mut self,
        simd: S,
        base: &Scorer,
        candidates: &CandidateLists,
        gains: &mut [f64],
    ) {
        let (row_count, total) = (base.targets.len, base.totals.weight);
        let left_weights = self.left_weights.ensure_capacity(gains.len());
        let row_counts = self.left_row_counts.ensure_capacity(gains.len());
        if !matches!(self.objective, GroupObjective::Vectors(_)) {
            candidates.sum_left_amounts(get_weights(base), &mut self.deltas, left_weights);
            if base.totals.counts_rows() {
                self.ones.resize(self.ones.len().max(row_count), 1);
                let ones = Channel { rows: None, amounts: &self.ones, total: row_count as i64 };
                candidates.sum_left_amounts(ones, &mut self.deltas, row_counts);
            }
        }
        for index in (0..gains.len()).step_by(LANES) {
            store(f64x8::splat(simd, 0.0), gains, index);
        }
        // Whether `gains` then holds sums of squared deviations.
        let has_squares = match &mut self.objective {
            GroupObjective::Vectors(vectors) => {
                // Make the padding invalid.
                store(f64x8::splat(simd, 0.0), left_weights, candidates.len);
                let output = LeftSums { weights: left_weights, row_counts, squares: gains };
                vectors.compute_left_sums(candidates, output);
                true
            }
            GroupObjective::Channels(channels) => {
                let weights = PrefixSum { left: &*left_weights, total };
                channels.add_terms(simd, candidates, weights, &mut self.deltas, gains);
                channels.term == Term::Squares
            }
            GroupObjective::AbsoluteError(objective) => {
                objective.compute_gains(simd, candidates, self.bounds, gains);
                false
            }
        };
        let row_counts = StridedSums { simd, sums: row_counts, stride: 0 };
        for index in (0..gains.len()).step_by(LANES) {
            let weight = PrefixSum { left: Lanes(load(simd, left_weights, index)), total };
            let gain = Lanes(load(simd, gains, index));
            let gain = if has_squares { compute_squares_gain(gain, weight) } else { gain };
            store(base.totals.mask_invalid(gain, weight, row_counts, index), gains, index);
        }
    }

    /// A sort key for each of `group_count` categories: its mean or median of the target or class in
    /// which the categories differ most.
    pub fn compute_category_keys(
        &self,
        base: &Scorer,
        groups: &[u32],
        group_count: usize,
    ) -> Vec<f64> {
        let mut weights = vec![0; group_count];
        get_weights(base).add_to_groups(groups, &mut weights);
        let mut keys = CategoryKeys::new(&weights);
        match &self.objective {
            GroupObjective::Vectors(vectors) => vectors.offer_locations(groups, &mut keys),
            GroupObjective::Channels(channels) => channels.offer_locations(groups, &mut keys),
            GroupObjective::AbsoluteError(objective) => {
                objective.offer_locations(groups, &mut keys)
            }
        }
        keys.keys
    }

    /// As [`Scorer::estimate_chance_gain`].
    pub fn estimate_chance_gain(&self, base: &Scorer, category_count: usize) -> f64 {
        match &self.objective {
            GroupObjective::Vectors(vectors) => {
                let compute_impurity = || vectors.compute_total_impurity(&base.targets);
                base.scale_by_chance(
                    category_count,
                    vectors.count_dimensions().max(1) + 1,
                    compute_impurity,
                )
            }
            GroupObjective::Channels(channels) => {
                let compute_impurity = || channels.compute_total_impurity(&base.targets);
                let class_count = channels.dimension_count.max(1) + 1;
                base.scale_by_chance(category_count, class_count, compute_impurity)
            }
            GroupObjective::AbsoluteError(objective) => {
                let compute_impurity = || objective.compute_total_impurity();
                base.scale_by_chance(category_count, self.target_count + 1, compute_impurity)
            }
        }
    }

    /// Converts a gain to the units of the data, as the mean over the targets.
    pub fn to_real_gain(&self, base: &Scorer, gain: f64) -> f64 {
        let sum = match self.objective {
            GroupObjective::Vectors(_) | GroupObjective::Channels(_) => base.to_real_gain(gain),
            GroupObjective::AbsoluteError(_) => gain / base.targets.value_scale,
        };
        sum / self.target_count as f64
    }
}

#[inline(always)]
fn get_weights(base: &Scorer) -> Channel<'_> {
    Channel { rows: None, amounts: &base.targets.weights, total: base.targets.total_weight }
}
