//! Scores the summed outputs of trees by a metric, for permutation importance.

use std::borrow::Cow;

use arboret_data::metrics::{Metric, MetricOptions, RowLoss, compute_balancing_factors};
use arboret_data::{Column, Dataset, Schema};
use arboret_forest::Result;
use arboret_impurity::variance;
use arboret_tree::Tree;
use arboret_tree::model::{Calibration, EnsembleView};
use ndarray::Array2;

/// Updating a sum of probabilities leaves rounding error. Rounding to multiples of the reciprocal
/// restores zeros, which calibration needs, and ties, which ranking metrics need.
const PROBABILITY_SCALE: f64 = 1e12;

pub struct OutputScorer<'a, 'd> {
    pub data: &'a Dataset<'d>,
    pub metric: Metric,
    schema: &'a Schema,
    calibration: Option<Calibration>,
    options: MetricOptions<'a>,
    /// The true values, or the true classes as codes of `schema`.
    targets: Vec<Cow<'a, Column>>,
    /// For each target, the factors of its loss. R² has the reciprocal of the variance. Balanced
    /// accuracy has one for each class, and a last one for the classes that `schema` lacks.
    loss_factors: Vec<Vec<f64>>,
}

impl<'a, 'd> OutputScorer<'a, 'd> {
    /// `rows` are those of `data` with a positive weight.
    pub fn new(
        model: EnsembleView<'a>,
        positive_class: Option<usize>,
        metric: Metric,
        data: &'a Dataset<'d>,
        rows: &[usize],
    ) -> Result<Self> {
        let schema = Tree::get_common_schema(model.trees())?;
        metric.check(schema)?;
        let targets = data.encode_targets(schema)?;
        for values in targets.iter().filter_map(|target| target.numbers()) {
            rows.iter().try_for_each(|&row| metric.check_target(row, values[row]))?;
        }
        let compute_factors = |target: &Cow<'_, Column>| match (metric, &**target) {
            (Metric::R2, Column::Numeric(values)) => {
                let variance = variance(rows.iter().map(|&row| (values[row], data.weight(row))));
                vec![if variance > 0.0 { variance.recip() } else { 0.0 }]
            }
            (Metric::BalancedAccuracy, Column::Categorical { levels, codes }) => {
                let mut weights = vec![0.0; levels.len() + 1];
                for &row in rows {
                    weights[levels.len().min(codes[row] as usize)] += data.weight(row);
                }
                compute_balancing_factors(&weights)
            }
            _ => vec![1.0],
        };
        let loss_factors = targets.iter().map(compute_factors).collect();
        let options = MetricOptions { positive_class, decision_rule: model.decision_rule() };
        let calibration = model.calibration();
        Ok(Self { data, metric, schema, calibration, options, targets, loss_factors })
    }

    /// Converts the `sums` of the outputs of `tree_count` trees for one row to the model's outputs.
    fn finish_outputs(&self, sums: &mut [f64], tree_count: usize) {
        let needs_rounding = !self.metric.is_regression()
            && (self.calibration.is_some() || self.metric.is_ranking());
        for sum in sums.iter_mut() {
            *sum /= tree_count as f64;
            if needs_rounding {
                *sum = (*sum * PROBABILITY_SCALE).round().max(0.0) / PROBABILITY_SCALE;
            }
        }
        if let Some(calibration) = self.calibration {
            calibration.apply(sums);
        }
    }

    /// The weighted loss of `row`, given the `sums` of the outputs of `tree_count` trees. The
    /// weighted mean of the loss is the metric, or 1 minus the metric if higher is better. It is not
    /// defined for a ranking metric.
    #[inline]
    pub fn compute_loss(
        &self,
        row: usize,
        sums: &[f64],
        tree_count: usize,
        scratch: &mut Vec<f64>,
    ) -> f64 {
        let outputs = if tree_count == 1 && self.calibration.is_none() {
            sums
        } else {
            sums.clone_into(scratch);
            self.finish_outputs(scratch, tree_count);
            scratch
        };
        let mut loss = 0.0;
        for (index, (target, factors)) in self.targets.iter().zip(&self.loss_factors).enumerate() {
            let (truth, outputs) =
                (target.get_value(row), &outputs[self.schema.output_range(index)]);
            let target_loss = match (self.metric, self.options.decision_rule) {
                (Metric::Accuracy | Metric::BalancedAccuracy, Some(rule)) => {
                    RowLoss::ZeroOne.compute(truth, rule.select_class(outputs) as f64)
                }
                (metric, _) => metric.compute_row_loss(truth, outputs),
            };
            loss += target_loss
                * match factors[..] {
                    [factor] => factor,
                    _ => factors[(truth as usize).min(factors.len() - 1)],
                };
        }
        let weighted_loss = loss * self.data.weight(row);
        if self.targets.len() == 1 {
            weighted_loss
        } else {
            weighted_loss / self.targets.len() as f64
        }
    }

    /// Returns the function from the row-major output sums of `tree_count` trees for `rows` to
    /// their metric.
    pub fn create_metric_function(
        &self,
        rows: &[usize],
        tree_count: usize,
    ) -> impl Fn(Vec<f64>) -> Result<f64> + Sync {
        let targets = Vec::from_iter(self.targets.iter().map(|target| target.select(rows)));
        let weights = Vec::from_iter(rows.iter().map(|&row| self.data.weight(row)));
        move |mut sums: Vec<f64>| {
            let width = self.schema.n_outputs();
            sums.chunks_mut(width).for_each(|sums| self.finish_outputs(sums, tree_count));
            let outputs = Array2::from_shape_vec((weights.len(), width), sums);
            let outputs = outputs.expect("`sums` has `width` values for each row");
            let (schema, weights) = (self.schema, Some(&weights[..]));
            Ok(self.metric.compute_with(schema, &targets, outputs.view(), weights, self.options)?)
        }
    }
}
