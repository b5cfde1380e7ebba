//! One setting's trees so far, and their score.

use std::sync::Arc;

use arboret_data::metrics::Metric;
use arboret_data::{Error as DataError, Schema};
use arboret_model::Criterion;
use arboret_tree::FeatureStore;
use ndarray::Axis;

use crate::selection::{AnyOobSums, Sample, Selection};
use crate::{ForestParams, Hooks, Result, Training};

/// The number of groups of rows whose scores give a standard error.
const BLOCK_COUNT: usize = 25;

/// What all the settings are scored on.
pub struct Scoring<'a> {
    pub sample: Sample<'a>,
    pub schema: Arc<Schema>,
    pub metric: Metric,
}

pub struct Contender {
    params: ForestParams,
    pub tree_count: usize,
    sums: Option<AnyOobSums>,
}

pub struct Evaluation {
    pub strength: f64,
    /// The estimated loss of the final forest, whatever the metric.
    pub loss: f64,
    pub score: f64,
    /// The score of each block; NaN where it is undefined.
    block_scores: Vec<f64>,
}

impl Evaluation {
    /// The standard error of the difference between the two scores.
    pub fn compute_standard_error(&self, other: &Self) -> f64 {
        let pairs = self.block_scores.iter().zip(&other.block_scores);
        let differences = Vec::from_iter(pairs.map(|(a, b)| a - b).filter(|x| x.is_finite()));
        let count = differences.len() as f64;
        let mean = differences.iter().sum::<f64>() / count;
        let squares: f64 = differences.iter().map(|difference| (difference - mean).powi(2)).sum();
        if count > 1.0 { (squares / count / (count - 1.0)).sqrt() } else { f64::INFINITY }
    }
}

impl Contender {
    pub fn new(params: ForestParams) -> Self {
        Self { params, tree_count: 0, sums: None }
    }

    /// Grows trees until there are `tree_count`, and scores them. Only their outputs are kept.
    pub fn advance(
        &mut self,
        store: &FeatureStore<'_>,
        scoring: &Scoring<'_>,
        tree_count: usize,
        calibrates: bool,
        hooks: Hooks<'_>,
    ) -> Result<Evaluation> {
        let (sample, indices) = (&scoring.sample, self.tree_count..tree_count);
        let trees =
            self.params.grow_trees_by_scheme(store, indices.clone(), Training::SCHEME, hooks)?;
        let sums = self
            .sums
            .get_or_insert_with(|| AnyOobSums::new(sample, self.params.shrinkage, &trees[0], 0));
        sums.add_trees(sample, &trees, &Vec::from_iter(indices), hooks.observer)?;
        self.tree_count = tree_count;
        match scoring.get_loss_conversion() {
            Some(convert) => {
                scoring.evaluate_loss(sums, &sums.select_best(sample, calibrates), convert)
            }
            None => scoring.evaluate_metric(sums, calibrates),
        }
    }
}

impl Scoring<'_> {
    /// Whether `a` is a better score than `b`.
    pub fn is_better(&self, a: f64, b: f64) -> bool {
        if self.metric.is_higher_better() { a > b } else { a < b }
    }

    /// The intercept and the slope that turn a [`Selection::loss`] into the metric, if any do.
    fn get_loss_conversion(&self) -> Option<[f64; 2]> {
        let sample = &self.sample;
        if self.schema.is_multi_output() || sample.criterion == Some(Criterion::AbsoluteError) {
            return None;
        }
        match (self.metric, sample.targets[0].numbers()) {
            // With two classes, the Brier score counts only one of the two equal errors.
            (Metric::Brier, _) => Some([0.0, if self.schema.n_outputs() == 2 { 0.5 } else { 1.0 }]),
            (Metric::R2, Some(values)) => {
                let pairs = values.iter().zip(&sample.weights);
                let total_weight: f64 = sample.weights.iter().sum();
                let mean: f64 =
                    pairs.clone().map(|(value, weight)| value * (weight / total_weight)).sum();
                let variance: f64 = pairs
                    .map(|(value, weight)| (value - mean).powi(2) * (weight / total_weight))
                    .sum();
                Some([1.0, if variance > 0.0 { -1.0 / variance } else { 0.0 }])
            }
            _ => None,
        }
    }

    fn evaluate_loss(
        &self,
        sums: &AnyOobSums,
        selection: &Selection,
        [intercept, slope]: [f64; 2],
    ) -> Result<Evaluation> {
        DataError::require(
            !selection.loss.is_nan(),
            "the number of out-of-bag rows",
            0,
            "at least 1",
        )?;
        let mut blocks = [(0.0, 0.0); BLOCK_COUNT];
        let losses =
            sums.compute_row_losses(&self.sample, selection).into_iter().zip(&self.sample.weights);
        for (row, (loss, weight)) in losses.enumerate().filter(|(_, (loss, _))| !loss.is_nan()) {
            let block = &mut blocks[row % BLOCK_COUNT];
            *block = (block.0 + weight * loss, block.1 + weight);
        }
        Ok(Evaluation {
            strength: selection.strength,
            loss: selection.loss,
            score: intercept + slope * selection.loss,
            block_scores: blocks.map(|(loss, weight)| intercept + slope * loss / weight).into(),
        })
    }

    /// Chooses the strength of shrinkage by the metric.
    fn evaluate_metric(&self, sums: &AnyOobSums, calibrates: bool) -> Result<Evaluation> {
        let Sample { targets, row_weights, .. } = &self.sample;
        let (mut best, mut min_loss) = (None, f64::INFINITY);
        for selection in sums.list_selections(&self.sample, calibrates) {
            let outputs = sums.compute_outputs(&self.sample, &selection);
            let score =
                self.metric.compute(&self.schema, targets, outputs.view(), Some(row_weights))?;
            min_loss = min_loss.min(selection.loss);
            if best.as_ref().is_none_or(|&(best_score, _, _)| self.is_better(score, best_score)) {
                best = Some((score, selection.strength, outputs));
            }
        }
        let (score, strength, outputs) = best.expect("there is at least one strength");
        let score_block = |block: usize| {
            let rows = Vec::from_iter((block..row_weights.len()).step_by(BLOCK_COUNT));
            let targets = Vec::from_iter(targets.iter().map(|target| target.select(&rows)));
            let weights = Vec::from_iter(rows.iter().map(|&row| row_weights[row]));
            let outputs = outputs.select(Axis(0), &rows);
            self.metric
                .compute(&self.schema, &targets, outputs.view(), Some(&weights))
                .unwrap_or(f64::NAN)
        };
        Ok(Evaluation {
            strength,
            loss: min_loss,
            score,
            block_scores: (0..BLOCK_COUNT).map(score_block).collect(),
        })
    }
}
