//! The metrics that a user can select by name.

use std::borrow::{Borrow, Cow};

use ndarray::{ArrayView2, s};

use super::decision::{DecisionRule, select_positive_class};
use super::inputs::{
    TRUTH, check_probabilities, compute_mean, get_classes, list_scored_rows, list_weighted_rows,
};
use super::ranking::argmax;
use super::regression::{get_numbers, r2};
use super::threshold_curve::ThresholdCurve;
use crate::{Column, Error, Levels, Result, Schema};

/// A metric of a model's outputs: its class probabilities, or its regression values.
///
/// ```
/// use arboret_data::Dataset;
/// use arboret_data::metrics::Metric;
/// use ndarray::array;
///
/// let data = Dataset::classification(array![[0.0], [1.0]], ["no", "yes"])?;
/// let outputs = array![[0.5, 0.5], [0.0, 1.0]];
/// assert_eq!(Metric::Brier.compute(data.schema(), data.targets(), outputs.view(), None)?, 0.125);
/// # Ok::<(), arboret_data::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// The model file stores the variant index, so new variants go last.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Metric {
    /// The fraction of rows whose class is predicted correctly.
    Accuracy,
    /// The mean recall of the classes that occur in the rows.
    BalancedAccuracy,
    /// The area under the ROC curve. With more than two classes, the unweighted mean over the
    /// classes that occur in the rows, each against the rest.
    Auc,
    /// The area under the precision-recall curve of the
    /// [positive class](MetricOptions::positive_class). With more than two classes, a mean as for
    /// [`Auc`](Self::Auc).
    AveragePrecision,
    /// The mean of `−ln p` of the true class, with `p` at least [`f64::EPSILON`].
    LogLoss,
    /// The mean squared error of the probabilities: that of one class if there are two, and
    /// otherwise the sum over the classes.
    Brier,
    /// The [coefficient of determination](r2).
    R2,
    /// The mean absolute error.
    Mae,
    /// The mean Poisson deviance, with predictions of at least [`f64::EPSILON`].
    PoissonDeviance,
}

crate::define_option_names!(Metric {
    Accuracy: "accuracy",
    BalancedAccuracy: "balanced-accuracy",
    Auc: "auc",
    AveragePrecision: "average-precision",
    LogLoss: "log-loss",
    Brier: "brier",
    R2: "r2",
    Mae: "mae",
    PoissonDeviance: "poisson-deviance",
});

/// How a [`Metric`] interprets class probabilities. Both options need a single class target.
#[derive(Clone, Copy, Debug, Default)]
pub struct MetricOptions<'a> {
    /// The class whose average precision is computed if there are two. The default is the class
    /// with fewer scored rows.
    pub positive_class: Option<usize>,
    /// Selects the class for accuracy and balanced accuracy. The default is the most probable one.
    pub decision_rule: Option<&'a DecisionRule>,
}

impl Metric {
    /// Every metric, with those of classification first.
    pub const ALL: [Self; 9] = [
        Self::Accuracy,
        Self::BalancedAccuracy,
        Self::Auc,
        Self::AveragePrecision,
        Self::LogLoss,
        Self::Brier,
        Self::R2,
        Self::Mae,
        Self::PoissonDeviance,
    ];

    /// The metric's name in a sentence.
    pub fn get_title(self) -> &'static str {
        match self {
            Self::Accuracy => "accuracy",
            Self::BalancedAccuracy => "balanced accuracy",
            Self::Auc => "ROC AUC",
            Self::AveragePrecision => "average precision",
            Self::LogLoss => "log loss",
            Self::Brier => "Brier score",
            Self::R2 => "R²",
            Self::Mae => "MAE",
            Self::PoissonDeviance => "Poisson deviance",
        }
    }

    /// Whether a higher value means better predictions.
    pub fn is_higher_better(self) -> bool {
        !matches!(self, Self::LogLoss | Self::Brier | Self::Mae | Self::PoissonDeviance)
    }

    /// Whether the metric needs a numeric target. The others need a class target.
    pub fn is_regression(self) -> bool {
        matches!(self, Self::R2 | Self::Mae | Self::PoissonDeviance)
    }

    /// Whether the metric depends on the order of the rows' probabilities. Such a metric has no
    /// [loss per row](Self::compute_row_loss).
    pub fn is_ranking(self) -> bool {
        matches!(self, Self::Auc | Self::AveragePrecision)
    }

    /// Checks that the metric suits the targets of `schema`.
    ///
    /// # Errors
    ///
    /// If it is a regression metric and the targets have classes, or the reverse.
    pub fn check(self, schema: &Schema) -> Result<()> {
        let is_regression = schema.classes().is_none();
        if self.is_regression() == is_regression {
            return Ok(());
        }
        let valid = Self::ALL.iter().filter(|metric| metric.is_regression() == is_regression);
        let names = Vec::from_iter(valid.map(Self::name)).join(", ");
        let task = if is_regression { "regression" } else { "classification" };
        Error::require(false, "metric", self, format!("a {task} metric: {names}"))
    }

    /// The metric of `outputs`, which has one row for each row of `targets` and
    /// [`Schema::n_outputs`] columns. Rows of NaN are skipped. With several targets it is the mean
    /// over them.
    ///
    /// `targets` are in the order of `schema`. Classes are matched by their text, and a class that
    /// `schema` lacks, or a missing one, has the probability 0.
    ///
    /// # Errors
    ///
    /// If [`check`](Self::check) fails, the shapes differ, no row has both outputs and a positive
    /// weight, or the metric is undefined: AUC and average precision for rows of a single class,
    /// and Poisson deviance for a negative target.
    pub fn compute(
        self,
        schema: &Schema,
        targets: &[impl Borrow<Column>],
        outputs: ArrayView2<'_, f64>,
        weights: Option<&[f64]>,
    ) -> Result<f64> {
        self.compute_with(schema, targets, outputs, weights, MetricOptions::default())
    }

    /// As [`compute`](Self::compute), with a positive class or a decision rule.
    ///
    /// # Errors
    ///
    /// As [`compute`](Self::compute), or if `options` does not suit `schema`.
    pub fn compute_with(
        self,
        schema: &Schema,
        targets: &[impl Borrow<Column>],
        outputs: ArrayView2<'_, f64>,
        weights: Option<&[f64]>,
        options: MetricOptions<'_>,
    ) -> Result<f64> {
        self.check(schema)?;
        options.decision_rule.map_or(Ok(()), |rule| rule.check(schema))?;
        let (count, expected) = (targets.len(), schema.targets().len());
        Error::require(count == expected, "the number of targets", count, expected)?;
        let (width, expected) = (outputs.ncols(), schema.n_outputs());
        Error::require(width == expected, "the number of outputs per row", width, expected)?;
        let compute_target = |index: usize| {
            let outputs = outputs.slice(s![.., schema.output_range(index)]);
            let (truth, outputs) = (targets[index].borrow(), outputs.as_standard_layout());
            match schema.targets()[index].kind.levels() {
                Some(classes) => {
                    self.compute_classification(truth, classes, outputs.view(), weights, options)
                }
                None => self.compute_regression(truth, outputs.column(0).to_vec(), weights),
            }
        };
        Ok((0..count).map(compute_target).sum::<Result<f64>>()? / count as f64)
    }

    /// The loss of one row and target, given its `outputs`. `truth` is a value or a class code.
    ///
    /// It is the zero-one loss for both accuracies, the squared error for R², and NaN for a
    /// [ranking metric](Self::is_ranking). Each other metric is the weighted mean of its loss.
    ///
    /// # Panics
    ///
    /// If `outputs` is empty.
    #[inline]
    pub fn compute_row_loss(self, truth: f64, outputs: &[f64]) -> f64 {
        let get_true_probability = || outputs.get(truth as usize).copied().unwrap_or(0.0);
        match self {
            Self::Accuracy | Self::BalancedAccuracy => f64::from(argmax(outputs) as f64 != truth),
            Self::Auc | Self::AveragePrecision => f64::NAN,
            Self::LogLoss => -get_true_probability().clamp(f64::EPSILON, 1.0).ln(),
            Self::Brier => {
                let others = outputs.iter().enumerate().filter(|pair| pair.0 != truth as usize);
                let sum = others.map(|(_, p)| p * p).sum::<f64>()
                    + (1.0 - get_true_probability()).powi(2);
                if outputs.len() == 2 { sum / 2.0 } else { sum }
            }
            Self::R2 => (truth - outputs[0]).powi(2),
            Self::Mae => (truth - outputs[0]).abs(),
            Self::PoissonDeviance => {
                let mean = outputs[0].max(f64::EPSILON);
                let log_term = if truth > 0.0 { truth * (truth / mean).ln() } else { 0.0 };
                2.0 * (log_term - (truth - mean)).max(0.0)
            }
        }
    }

    /// Checks the true `value` of a numeric target in `row`.
    ///
    /// # Errors
    ///
    /// If it is negative and the metric is Poisson deviance.
    pub fn check_target(self, row: usize, value: f64) -> Result<()> {
        let is_valid = self != Self::PoissonDeviance || value >= 0.0;
        let expected = "0 or more for the metric poisson-deviance";
        Error::require(is_valid, "the target", format_args!("{value} in row {row}"), expected)
    }

    fn compute_regression(
        self,
        truth: &Column,
        predictions: Vec<f64>,
        weights: Option<&[f64]>,
    ) -> Result<f64> {
        if self == Self::R2 {
            return r2(truth, &Column::Numeric(predictions), weights);
        }
        let values = get_numbers(truth, TRUTH)?;
        let lacks_prediction = |row: usize| predictions[row].is_nan();
        let rows = list_scored_rows(truth, predictions.len(), lacks_prediction, weights)?;
        rows.clone().try_for_each(|(row, _)| self.check_target(row, values[row]))?;
        Ok(compute_mean(rows, |row| self.compute_row_loss(values[row], &predictions[row..=row])))
    }

    /// `outputs` must be in standard layout.
    fn compute_classification(
        self,
        truth: &Column,
        classes: &Levels,
        outputs: ArrayView2<'_, f64>,
        weights: Option<&[f64]>,
        options: MetricOptions<'_>,
    ) -> Result<f64> {
        let (levels, true_codes) = get_classes(truth, TRUTH)?;
        let codes = match levels == classes {
            true => Cow::Borrowed(true_codes),
            false => Cow::Owned(levels.recode(true_codes, classes)),
        };
        let values = outputs.as_slice().expect("`outputs` is in standard layout");
        check_probabilities(values)?;
        let get_outputs = |row: usize| &values[row * classes.len()..][..classes.len()];
        let lacks_prediction = |row| get_outputs(row).iter().any(|p| p.is_nan());
        let rows = list_weighted_rows(codes.len(), outputs.nrows(), lacks_prediction, weights)?;
        let is_correct = |row: usize| {
            let outputs = get_outputs(row);
            let rule = options.decision_rule;
            rule.map_or_else(|| argmax(outputs), |rule| rule.select_class(outputs))
                == codes[row] as usize
        };
        match self {
            Self::Accuracy => Ok(compute_mean(rows, |row| is_correct(row).into())),
            Self::BalancedAccuracy => {
                let class_weights = sum_class_weights(true_codes, levels.len(), rows.clone());
                let get_class_weight =
                    |row: usize| class_weights[levels.len().min(true_codes[row] as usize)];
                let balanced = rows.map(|(row, weight)| (row, weight / get_class_weight(row)));
                Ok(compute_mean(balanced, |row| is_correct(row).into()))
            }
            Self::Auc | Self::AveragePrecision => {
                let rows = Vec::from_iter(rows);
                self.compute_ranking(&codes, outputs, &rows, options.positive_class)
            }
            _ => Ok(compute_mean(rows, |row| {
                self.compute_row_loss(codes[row].into(), get_outputs(row))
            })),
        }
    }

    fn compute_ranking(
        self,
        codes: &[u32],
        outputs: ArrayView2<'_, f64>,
        rows: &[(usize, f64)],
        positive_class: Option<usize>,
    ) -> Result<f64> {
        let class_count = outputs.ncols();
        let row_counts = sum_class_weights(codes, class_count, rows.iter().map(|row| (row.0, 1.0)));
        self.average_curves(&row_counts[..class_count], rows.len(), positive_class, |class| {
            ThresholdCurve::from_rows(rows.iter().map(|&(row, weight)| {
                (outputs[(row, class)], codes[row] as usize == class, weight)
            }))
        })
    }

    /// A ranking metric, given the number of scored rows in each class and in total.
    pub(super) fn average_curves(
        self,
        row_counts: &[f64],
        row_count: usize,
        positive_class: Option<usize>,
        create_curve: impl Fn(usize) -> ThresholdCurve,
    ) -> Result<f64> {
        let class_count = row_counts.len();
        let classes = match select_positive_class(row_counts) {
            Some(minority) => vec![positive_class.unwrap_or(minority)],
            None => Vec::from_iter(0..class_count),
        };
        let expected = format_args!("less than the number of classes, {class_count}");
        Error::require(classes[0] < class_count, "positive_class", classes[0], expected)?;
        let is_defined = |&class: &usize| (1..row_count).contains(&(row_counts[class] as usize));
        let compute_class = |class: usize| {
            let curve = create_curve(class);
            if self == Self::Auc { curve.compute_auc() } else { curve.compute_average_precision() }
        };
        let scores = Vec::from_iter(classes.into_iter().filter(is_defined).map(compute_class));
        if scores.is_empty() {
            let cause = "the scored rows do not include both a positive and a negative class";
            return Err(Error::UndefinedMetric { metric: self.name(), cause });
        }
        Ok(scores.iter().sum::<f64>() / scores.len() as f64)
    }
}

/// The weight of each of `class_count` classes in `rows`, followed by that of all other codes.
pub(super) fn sum_class_weights(
    codes: &[u32],
    class_count: usize,
    rows: impl Iterator<Item = (usize, f64)>,
) -> Vec<f64> {
    let mut totals = vec![0.0; class_count + 1];
    rows.for_each(|(row, weight)| totals[class_count.min(codes[row] as usize)] += weight);
    totals
}
