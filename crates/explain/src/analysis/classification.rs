//! The confusion matrix and the curves of a classifier.

use arboret_data::metrics::{
    CalibrationBin, ConfusionMatrix, CostMatrix, Metric, ThresholdCurve, compute_calibration_bins,
    select_largest,
};
use arboret_data::{Dataset, Levels};
use arboret_forest::Result;
use arboret_tree::{Outputs, Tree};

use super::options::AnalysisOptions;
use super::thresholds::{ThresholdRow, ThresholdTable};
use crate::UnpredictedClasses;

pub(super) const MAX_CURVE_CLASSES: usize = 6;
const MAX_CALIBRATION_BINS: usize = 10;
/// The minimum mean number of rows in a calibration bin, if there are more than two bins.
const MIN_ROWS_PER_BIN: usize = 20;
/// Classes are imbalanced if the largest has over this many times the weight of the smallest.
const MAX_BALANCED_RATIO: f64 = 2.0;

/// The statistics of a classifier, under its decision rule.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClassificationScores {
    /// The confusion matrix. Its first classes are the model's.
    pub matrix: ConfusionMatrix,
    /// The classes that occur and are never predicted, if there are any.
    pub unpredicted: Option<UnpredictedClasses>,
    /// Whether some class of the scored rows has less than half the weight of another.
    pub is_imbalanced: bool,
    /// The curves of the positive class or, if there is none, of the 6 most frequent classes, in
    /// class order. A class is omitted if no scored row has it, or all do.
    pub curves: Vec<ClassCurves>,
    /// Whether `curves` is limited to the most frequent classes.
    pub omits_curves: bool,
    /// The threshold table of the positive class. Empty unless that class has `curves`.
    pub thresholds: Vec<ThresholdRow>,
    /// The cost of the predictions, if there are costs.
    pub cost: Option<MeanCost>,
}

/// The curves of one class against the rest.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClassCurves {
    /// The model's code of the class.
    pub class: usize,
    /// The weighted fraction of the scored rows that have the class.
    pub base_rate: f64,
    /// The data of the ROC, precision-recall and lift curves.
    pub curve: ThresholdCurve,
    /// Up to 10 bins of about equal weight.
    pub calibration: Vec<CalibrationBin>,
}

/// The weighted mean cost of a row.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MeanCost {
    /// Under the model's decision rule.
    pub value: f64,
    /// Under the best constant prediction.
    pub baseline: f64,
}

impl ClassificationScores {
    /// `classes` are those of the model, `options` is resolved, and `row_count` rows are scored.
    pub(super) fn compute(
        data: &Dataset<'_>,
        outputs: &Outputs,
        classes: &Levels,
        options: &AnalysisOptions,
        row_count: usize,
    ) -> Result<Self> {
        let (truth, weights, predicted) = (data.target(), data.weights(), outputs.predictions());
        let matrix = ConfusionMatrix::new(truth, &predicted, weights)?;
        let supports = matrix.supports();
        let curve_classes = match options.positive_class {
            Some(class) => vec![class],
            None => select_largest(&supports[..classes.len()], MAX_CURVE_CLASSES),
        };
        let bin_count = (row_count / MIN_ROWS_PER_BIN).clamp(2, MAX_CALIBRATION_BINS);
        let present_count = supports.iter().filter(|&&support| support > 0.0).count();
        let compute_curves = |class: usize| -> Result<ClassCurves> {
            let (name, scores) = (&classes.names()[class], outputs.values().column(class));
            Ok(ClassCurves {
                class,
                base_rate: supports[class] / supports.iter().sum::<f64>(),
                curve: ThresholdCurve::new(truth, scores, name, weights)?,
                calibration: compute_calibration_bins(truth, scores, name, weights, bin_count)?,
            })
        };
        let curves: Vec<ClassCurves> = (curve_classes.into_iter())
            .filter(|&class| supports[class] > 0.0 && present_count > 1)
            .map(compute_curves)
            .collect::<Result<_>>()?;
        let thresholds = match (options.positive_class, curves.first()) {
            (Some(class), Some(ClassCurves { curve, .. })) => {
                let (rule, costs) = (outputs.decision_rule(), options.costs.as_ref());
                let class_count = classes.len();
                ThresholdTable { class, class_count, curve, matrix: &matrix, rule, costs }
                    .compute_rows()
            }
            _ => Vec::new(),
        };
        let max_support = supports.iter().copied().fold(0.0, f64::max);
        let is_rare = |&support: &f64| support > 0.0 && support * MAX_BALANCED_RATIO < max_support;
        Ok(Self {
            unpredicted: UnpredictedClasses::find(truth, &predicted, weights)?,
            is_imbalanced: supports.iter().any(is_rare),
            curves,
            omits_curves: options.positive_class.is_none() && classes.len() > MAX_CURVE_CLASSES,
            thresholds,
            cost: options.costs.as_ref().map(|costs| MeanCost::compute(&matrix, costs)),
            matrix,
        })
    }

    /// The metrics that suit the class balance, the most informative first.
    pub(super) fn list_default_metrics(&self) -> &'static [Metric] {
        use Metric::{Accuracy, Auc, AveragePrecision, BalancedAccuracy, LogLoss};
        match self.is_imbalanced {
            true => &[BalancedAccuracy, AveragePrecision, Auc, Accuracy, LogLoss],
            false => &[Accuracy, BalancedAccuracy, Auc, LogLoss],
        }
    }

    /// The accuracy of always predicting the most frequent class of the scored rows.
    pub fn compute_majority_proportion(&self) -> f64 {
        compute_max_proportion(self.matrix.supports())
    }

    /// The value of `metric` for outputs that ignore the features, in a model of `class_count`
    /// classes. It is `None` for log loss and the Brier score.
    pub(super) fn compute_baseline(&self, metric: Metric, class_count: usize) -> Option<f64> {
        let supports = self.matrix.supports();
        let list_present = |count: usize| supports[..count].iter().filter(|&&weight| weight > 0.0);
        match metric {
            Metric::Accuracy => Some(self.compute_majority_proportion()),
            Metric::BalancedAccuracy => Some(1.0 / list_present(supports.len()).count() as f64),
            Metric::Auc => Some(0.5),
            Metric::AveragePrecision if class_count == 2 => Some(self.curves.first()?.base_rate),
            Metric::AveragePrecision => {
                let present = list_present(class_count);
                let mean_support = present.clone().sum::<f64>() / present.count() as f64;
                Some(mean_support / supports.iter().sum::<f64>())
            }
            _ => None,
        }
    }
}

/// The proportion of the heaviest class in the training samples of `trees`, which includes any
/// class weights. `None` for regression.
pub fn estimate_majority_proportion(trees: &[Tree]) -> Option<f64> {
    let mut totals = vec![0.0; trees[0].schema().classes()?.len()];
    for tree in trees {
        for summary in (0..tree.n_nodes()).filter_map(|node| tree.leaf_summary(node)) {
            summary.classes().for_each(|(class, weight)| totals[class] += weight);
        }
    }
    Some(compute_max_proportion(&totals))
}

fn compute_max_proportion(weights: &[f64]) -> f64 {
    weights.iter().copied().fold(0.0, f64::max) / weights.iter().sum::<f64>()
}

impl MeanCost {
    fn compute(matrix: &ConfusionMatrix, costs: &CostMatrix) -> Self {
        let supports = matrix.supports();
        let sum_costs = |predicted: usize| -> f64 {
            let get_cost = |truth: u32| costs.compute_row_cost(truth, predicted);
            (0..).zip(supports).map(|(truth, support)| support * get_cost(truth)).sum()
        };
        let min_cost = (0..costs.class_count()).map(sum_costs).fold(f64::INFINITY, f64::min);
        let baseline = min_cost / supports.iter().sum::<f64>();
        Self { value: matrix.compute_mean_cost(costs), baseline }
    }
}
