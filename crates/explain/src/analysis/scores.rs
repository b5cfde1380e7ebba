//! The metrics of a model's outputs on a table.

use arboret_data::metrics::{self, Metric, MetricOptions};
use arboret_data::{Column, Dataset, Error as DataError, Schema};
use arboret_forest::Result;
use arboret_tree::Outputs;

use super::classification::ClassificationScores;
use super::options::AnalysisOptions;
use super::sample::sample_rows;

const MAX_RESIDUALS: usize = 1500;

/// Metrics over all rows that have a prediction and a positive weight.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scores {
    /// The number of those rows.
    pub row_count: usize,
    /// Whether the rows have weights.
    pub is_weighted: bool,
    /// Accuracy, or R² for regression.
    pub score: f64,
    /// The requested metric, then those that suit the task and the class balance, the most
    /// informative first. A ranking metric that is undefined for the rows is omitted.
    pub metrics: Vec<MetricScore>,
    /// The statistics that are specific to the task.
    pub task: TaskScores,
}

/// The value of one metric.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MetricScore {
    /// The metric.
    pub metric: Metric,
    /// Its value for the model.
    pub value: f64,
    /// For both accuracies and the ranking metrics, its value for a model that ignores the features.
    pub baseline: Option<f64>,
}

/// The metrics of one task.
#[derive(Clone, Debug)]
pub enum TaskScores {
    /// For a categorical target.
    Classification(ClassificationScores),
    /// For a numeric target.
    Regression(RegressionScores),
}

/// The metrics of a regressor.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RegressionScores {
    /// The root mean squared error.
    pub rmse: f64,
    /// A sample of up to 1,500 scored rows.
    pub residuals: Vec<Residual>,
}

/// The prediction and the target of one row.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Residual {
    /// The predicted value.
    pub predicted: f64,
    /// The target.
    pub actual: f64,
    /// `actual - predicted`.
    pub error: f64,
}

impl Scores {
    /// `schema` is that of the model, and `options` is resolved.
    pub(super) fn compute(
        schema: &Schema,
        data: &Dataset<'_>,
        outputs: &Outputs,
        options: &AnalysisOptions,
    ) -> Result<Self> {
        let (truth, weights, predicted) = (data.target(), data.weights(), outputs.predictions());
        let score = metrics::score(truth, &predicted, weights)?;
        let is_scored = |&row: &usize| !predicted.is_missing(row) && data.weight(row) > 0.0;
        let rows: Vec<usize> = (0..data.n_rows()).filter(is_scored).collect();
        let task = match &predicted {
            Column::Numeric(values) => {
                let targets = truth.numbers().unwrap_or_default();
                let to_residual = |row: usize| {
                    let (predicted, actual) = (values[row], targets[row]);
                    Residual { predicted, actual, error: actual - predicted }
                };
                TaskScores::Regression(RegressionScores {
                    rmse: metrics::rmse(truth, &predicted, weights)?,
                    residuals: sample_rows(&rows, MAX_RESIDUALS)
                        .into_iter()
                        .map(to_residual)
                        .collect(),
                })
            }
            Column::Categorical { levels, .. } => TaskScores::Classification(
                ClassificationScores::compute(data, outputs, levels, options, rows.len())?,
            ),
        };
        let metrics = compute_metrics(schema, data, outputs, options, &task)?;
        Ok(Self { row_count: rows.len(), is_weighted: weights.is_some(), score, metrics, task })
    }
}

fn compute_metrics(
    schema: &Schema,
    data: &Dataset<'_>,
    outputs: &Outputs,
    options: &AnalysisOptions,
    task: &TaskScores,
) -> Result<Vec<MetricScore>> {
    let defaults = match task {
        TaskScores::Classification(task) => task.list_default_metrics(),
        TaskScores::Regression(_) => &[Metric::R2, Metric::Mae],
    };
    let others = defaults.iter().copied().filter(|&metric| Some(metric) != options.metric);
    let metric_options = MetricOptions {
        positive_class: options.positive_class,
        decision_rule: outputs.decision_rule(),
    };
    let (targets, values) = (data.targets(), outputs.values().view());
    let mut scores = Vec::new();
    for metric in options.metric.into_iter().chain(others) {
        let value =
            match metric.compute_with(schema, targets, values, data.weights(), metric_options) {
                Err(DataError::UndefinedMetric { .. }) if Some(metric) != options.metric => {
                    continue;
                }
                result => result?,
            };
        let baseline = match task {
            TaskScores::Classification(task) => task.compute_baseline(metric, schema.n_outputs()),
            TaskScores::Regression(_) => None,
        };
        scores.push(MetricScore { metric, value, baseline });
    }
    Ok(scores)
}
