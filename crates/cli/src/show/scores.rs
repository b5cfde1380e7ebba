//! How well a model's outputs match a table's target.

use arboret::data::Labels;
use arboret::metrics::{self, ConfusionMatrix, CostMatrix, DecisionRule, TaskScores};
use arboret::metrics::{Metric, MetricOptions};
use arboret::{Column, Dataset, Model, ModelInfo, Outputs, Result, UnpredictedClasses, data};
use console::Alignment::{Left, Right};
use console::style;
use serde_json::{Value, json};

use super::grid::Grid;
use super::never_predicted::{note_never_predicted, note_rarely_predicted};
use super::probability_scores::{PROBABILITY_METRICS, ProbabilityScores, UNDEFINED};
use super::text::{counted, format_heading, format_name, grouped, rounded};

/// A confusion matrix wider than this would wrap, and is replaced by a list of classes.
const MATRIX_WIDTH: usize = 100;
/// With more classes than this, a list shows only the worst.
const MAX_CLASSES: usize = 15;
/// With more classes than this, JSON leaves the matrix out: its size is quadratic.
const MAX_CLASSES_IN_JSON: usize = 1000;
/// With more probabilities per row than this, the rows are scored block by block.
const MAX_STORED_OUTPUTS: usize = 16;

/// What to score in addition to the standard metrics.
#[derive(Clone, Copy, Default)]
pub struct ScoreOptions<'a> {
    /// The metric that leads the report.
    pub metric: Option<Metric>,
    /// Replaces the model's positive class.
    pub positive_class: Option<usize>,
    /// Replaces the costs of the model's decision rule in the mean cost.
    pub costs: Option<&'a CostMatrix>,
    /// Whether to omit AUC and average precision, which sort the rows once for each class.
    pub skips_ranking: bool,
}

/// The scores of each target, and of all together.
pub struct Scores {
    targets: Vec<(String, TargetScores)>,
    /// The mean R², or the subset accuracy.
    combined_score: f64,
    /// The value of [`ScoreOptions::metric`].
    leading: Option<(Metric, f64)>,
    /// `None` for regression. With several targets, the means over them.
    probabilities: Option<ProbabilityScores>,
    mean_cost: Option<f64>,
}

impl Scores {
    /// `outputs` are those of `model` for the rows of `labels`.
    pub fn new(
        model: ModelInfo<'_>,
        labels: &Labels,
        outputs: &Outputs,
        options: ScoreOptions<'_>,
    ) -> Result<Self> {
        let (schema, values) = (model.schema(), outputs.values().view());
        Self::from_predictions(
            model,
            labels,
            &outputs.predict_targets(),
            options,
            |metric, options| {
                metric.compute_with(schema, labels.targets(), values, labels.weights(), options)
            },
        )
    }

    /// Predicts the rows of `data`, and scores them.
    pub fn predict(model: &Model, data: &Dataset<'_>, options: ScoreOptions<'_>) -> Result<Self> {
        if model.schema().classes().is_none() || model.schema().n_outputs() <= MAX_STORED_OUTPUTS {
            return Self::new(model.get_info(), data.labels(), &model.outputs(data)?, options);
        }
        options.metric.map_or(Ok(()), |metric| metric.check(model.schema()))?;
        let (predictions, scorer) = model.score_in_blocks(data)?;
        Self::from_predictions(
            model.get_info(),
            data.labels(),
            &predictions,
            options,
            |metric, options| scorer.compute(metric, options.positive_class),
        )
    }

    /// `compute_from_outputs` computes the metrics that `predictions` do not determine.
    pub fn from_predictions(
        model: ModelInfo<'_>,
        labels: &Labels,
        predictions: &[Column],
        options: ScoreOptions<'_>,
        compute_from_outputs: impl Fn(Metric, MetricOptions<'_>) -> data::Result<f64>,
    ) -> Result<Self> {
        let mut targets = Vec::new();
        for ((field, truth), predicted) in
            model.schema().targets().iter().zip(labels.targets()).zip(predictions)
        {
            let scores = metrics::Scores::new(truth, predicted, labels.weights())?;
            let unpredicted = UnpredictedClasses::find(truth, predicted, labels.weights())?;
            targets.push((field.name.clone(), TargetScores { scores, unpredicted }));
        }
        let combined_score =
            metrics::score_targets(labels.targets(), predictions, labels.weights())?;

        let (schema, decision_rule) = (model.schema(), model.ensemble.decision_rule);
        let positive_class = (options.positive_class)
            .or(model.ensemble.positive_class)
            .filter(|_| schema.n_outputs() == 2);
        let average_matrices = |compute: fn(&TargetScores, &ConfusionMatrix) -> f64| {
            let scores =
                targets.iter().map(|(_, target)| Some(compute(target, target.get_matrix()?)));
            Some(scores.sum::<Option<f64>>()? / targets.len() as f64)
        };
        let compute_metric = |metric: Metric| {
            let from_predictions = match metric {
                Metric::Accuracy => average_matrices(|target, _| target.scores.score),
                Metric::BalancedAccuracy => {
                    average_matrices(|_, matrix| matrix.balanced_accuracy())
                }
                _ => None,
            };
            let options = MetricOptions { positive_class, decision_rule };
            from_predictions.map_or_else(|| compute_from_outputs(metric, options), Ok)
        };
        let compute_leading = |metric| compute_metric(metric).map(|value| (metric, value));
        let leading = options.metric.map(compute_leading).transpose()?;
        let compute_if_defined = |metric| match leading {
            Some((leading_metric, value)) if leading_metric == metric => Ok((metric, Some(value))),
            _ => match compute_metric(metric) {
                Err(data::Error::UndefinedMetric { .. }) => Ok((metric, None)),
                result => result.map(|value| (metric, Some(value))),
            },
        };
        let mut probabilities = None;
        if let Some(classes) = schema.classes() {
            let is_included = |metric: &Metric| !(options.skips_ranking && metric.is_ranking());
            let metrics = PROBABILITY_METRICS.into_iter().filter(is_included);
            probabilities = Some(ProbabilityScores {
                values: metrics.map(compute_if_defined).collect::<Result<_, _>>()?,
                positive_class: positive_class.map(|class| classes.names()[class].clone()),
            });
        }
        let costs = options.costs.or(match decision_rule {
            Some(DecisionRule::Costs(costs)) => Some(costs),
            _ => None,
        });
        let matrix = targets[0].1.get_matrix();
        let mean_cost = matrix.zip(costs).map(|(matrix, costs)| matrix.compute_mean_cost(costs));
        Ok(Self { targets, combined_score, leading, probabilities, mean_cost })
    }

    /// Prints a note if `model` has a single target, and never or rarely predicts one of its classes.
    pub fn note_never_predicted(&self, model: ModelInfo<'_>, is_training: bool) {
        let [(_, target)] = &self.targets[..] else { return };
        match (&target.unpredicted, target.get_matrix()) {
            (Some(classes), _) => note_never_predicted(classes, model, is_training),
            (None, Some(matrix)) => note_rarely_predicted(matrix, model, is_training),
            (None, None) => {}
        }
    }

    pub fn to_json(&self) -> Value {
        let mut object = self.convert_targets_to_json();
        if let Some(probabilities) = &self.probabilities {
            probabilities.add_json(&mut object);
            object["mean_cost"] = self.mean_cost.into();
        }
        if let Some((metric, value)) = self.leading {
            object["metric"] = metric.name().into();
            object["score"] = value.into();
        }
        object
    }

    /// `source` says which rows were scored, as in "Out-of-bag".
    pub fn format_report(&self, source: &str) -> String {
        let mut report = match self.leading {
            // These lead the report anyway.
            None | Some((Metric::Accuracy | Metric::R2, _)) => String::new(),
            Some((metric, value)) => {
                let mean = if self.targets.len() > 1 { "mean " } else { "" };
                let (value, rows) =
                    (style(format!("{value:.4}")).bold(), self.targets[0].1.format_row_count());
                let title = format!("{source} {mean}{}", metric.get_title());
                format_heading(&title, &format!("{value} on {rows}"))
            }
        };
        report += &self.format_targets(source);
        if let Some(probabilities) = &self.probabilities {
            let mut grid = Grid::new([Left, Right]);
            probabilities.list_cells().for_each(|cells| grid.push(cells));
            if let Some(cost) = self.mean_cost {
                grid.push(["mean cost".into(), rounded(cost)]);
            }
            report += &format!("\n{grid}");
        }
        report
    }

    fn compute_mean_score(&self) -> f64 {
        self.targets.iter().map(|(_, target)| target.scores.score).sum::<f64>()
            / self.targets.len() as f64
    }

    fn convert_targets_to_json(&self) -> Value {
        let first = &self.targets[0].1;
        if self.targets.len() == 1 {
            return first.to_json();
        }
        let mut object = json!({ "rows": first.scores.predicted_row_count });
        match first.scores.task {
            TaskScores::Regression { .. } => object["r2"] = self.combined_score.into(),
            TaskScores::Classification(_) => {
                object["accuracy"] = self.combined_score.into();
                object["mean_accuracy"] = self.compute_mean_score().into();
            }
        }
        object["targets"] =
            self.targets.iter().map(|(name, scores)| (name, scores.to_json())).collect();
        object
    }

    fn format_targets(&self, source: &str) -> String {
        let first = &self.targets[0].1;
        if self.targets.len() == 1 {
            return first.format_report(source);
        }
        let (mean, rows) =
            (style(format!("{:.4}", self.compute_mean_score())).bold(), first.format_row_count());
        let (title, detail, titles) = match first.scores.task {
            TaskScores::Regression { .. } => (
                "mean R²",
                format!("{mean} on {rows}"),
                &["target", "R²", "root mean squared error", "mean absolute error"][..],
            ),
            TaskScores::Classification(_) => (
                "mean accuracy",
                format!("{mean} on {rows} (subset accuracy {:.4})", self.combined_score),
                &["target", "accuracy", "balanced"][..],
            ),
        };
        let mut grid = Grid::new([Left, Right, Right, Right]).header(titles);
        for (name, TargetScores { scores, .. }) in &self.targets {
            let details = match &scores.task {
                TaskScores::Regression { rmse, mae, .. } => vec![rounded(*rmse), rounded(*mae)],
                TaskScores::Classification(matrix) => {
                    vec![format!("{:.4}", matrix.balanced_accuracy())]
                }
            };
            grid.push(
                [format_name(name), format!("{:.4}", scores.score)].into_iter().chain(details),
            );
        }
        format!("{}{grid}", format_heading(&format!("{source} {title}"), &detail))
    }
}

/// Formats [`metrics::Scores`].
struct TargetScores {
    scores: metrics::Scores,
    unpredicted: Option<UnpredictedClasses>,
}

impl TargetScores {
    fn get_matrix(&self) -> Option<&ConfusionMatrix> {
        match &self.scores.task {
            TaskScores::Classification(matrix) => Some(matrix),
            TaskScores::Regression { .. } => None,
        }
    }

    fn to_json(&self) -> Value {
        match &self.scores.task {
            TaskScores::Regression { rmse, mae, .. } => {
                json!({ "rows": self.scores.predicted_row_count, "r2": self.scores.score, "rmse": rmse, "mae": mae })
            }
            TaskScores::Classification(matrix) => {
                let all = || 0..matrix.classes().len();
                let row = |actual| Value::from_iter(all().map(|class| matrix.count(actual, class)));
                let is_small = all().len() <= MAX_CLASSES_IN_JSON;
                json!({
                    "rows": self.scores.predicted_row_count,
                    "accuracy": self.scores.score,
                    "balanced_accuracy": matrix.balanced_accuracy(),
                    "classes": matrix.classes().names(),
                    "confusion": is_small.then(|| Value::from_iter(all().map(row))),
                    "never_predicted": self.unpredicted.as_ref().map_or(&[][..], |classes| &classes.names),
                })
            }
        }
    }

    fn format_row_count(&self) -> String {
        let mut rows = counted(
            self.scores.predicted_row_count,
            if self.scores.is_weighted { "weighted row" } else { "row" },
        );
        if self.scores.predicted_row_count < self.scores.row_count {
            rows += &format!(" of {}", grouped(self.scores.row_count));
        }
        rows
    }

    fn format_report(&self, source: &str) -> String {
        let rows = self.format_row_count();
        let score = style(format!("{:.4}", self.scores.score)).bold();
        match &self.scores.task {
            TaskScores::Regression { rmse, mae, .. } => {
                let mut grid = Grid::new([Left, Left]);
                grid.push(["root mean squared error".into(), rounded(*rmse)]);
                grid.push(["mean absolute error".into(), rounded(*mae)]);
                format!(
                    "{}{grid}",
                    format_heading(&format!("{source} R²"), &format!("{score} on {rows}"))
                )
            }
            TaskScores::Classification(matrix) => {
                let detail =
                    format!("{score} on {rows} (balanced {:.4})", matrix.balanced_accuracy());
                let classes = format_matrix(matrix).unwrap_or_else(|| format_worst_classes(matrix));
                format_heading(&format!("{source} accuracy"), &detail) + &classes
            }
        }
    }
}

fn format_matrix(matrix: &ConfusionMatrix) -> Option<String> {
    let classes = matrix.classes().names();
    if classes.len() > MATRIX_WIDTH {
        return None;
    }
    let titles = classes.iter().map(|class| format_name(class)).chain(["recall".into()]);
    let mut grid = Grid::new([Left].into_iter().chain(vec![Right; classes.len() + 1]))
        .header(["actual \\ predicted".into()].into_iter().chain(titles));
    for (actual, class) in classes.iter().enumerate() {
        let cell = |predicted| {
            let count = style(rounded(matrix.count(actual, predicted)));
            if predicted == actual { count.green() } else { count }.to_string()
        };
        let recall =
            (matrix.support(actual) > 0.0).then(|| format!("{:.3}", matrix.recall(actual)));
        grid.push(
            [format_name(class)].into_iter().chain((0..classes.len()).map(cell)).chain(recall),
        );
    }
    let precisions = (0..classes.len()).map(|class| format_precision(matrix, class));
    grid.push([style("precision").dim().to_string()].into_iter().chain(precisions));
    (grid.width() <= MATRIX_WIDTH).then(|| grid.to_string())
}

fn format_precision(matrix: &ConfusionMatrix, class: usize) -> String {
    matrix.get_defined_precision(class).map_or(UNDEFINED.into(), |value| format!("{value:.3}"))
}

fn format_worst_classes(matrix: &ConfusionMatrix) -> String {
    let names = matrix.classes().names();
    let mut present: Vec<_> =
        (0..names.len()).filter(|&index| matrix.support(index) > 0.0).collect();
    present.sort_by(|&a, &b| matrix.recall(a).total_cmp(&matrix.recall(b)));
    let (shown, rest) = present.split_at(present.len().min(MAX_CLASSES));
    let titles = ["class", "rows", "recall", "precision", "most often predicted as"];
    let mut grid = Grid::new([Left, Right, Right, Right, Left]).header(titles);
    for &class in shown {
        let misclassifications =
            (0..names.len()).rev().map(|other| (other, matrix.count(class, other)));
        let most_frequent = misclassifications
            .filter(|&(other, count)| other != class && count > 0.0)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(other, count)| format!("{} ({})", format_name(&names[other]), rounded(count)));
        grid.push([
            format_name(&names[class]),
            rounded(matrix.support(class)),
            format!("{:.3}", matrix.recall(class)),
            format_precision(matrix, class),
            most_frequent.unwrap_or_default(),
        ]);
    }
    let Some(&next) = rest.first() else { return grid.to_string() };
    let (more, least) = (counted(rest.len(), "more class"), matrix.recall(next));
    format!("{grid}  ({more}, with a recall of at least {least:.3})\n")
}
