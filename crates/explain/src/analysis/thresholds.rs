//! The threshold table of the positive class.

use arboret_data::metrics::{
    ConfusionMatrix, CostMatrix, DecisionRule, ThresholdCounts, ThresholdCurve,
};

const THRESHOLDS: [f64; 21] = [
    0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5,
    0.6, 0.7, 0.8, 0.9, 0.95, 0.99,
];
/// The odds of the thresholds in the table are at least this fraction of the odds of the base rate.
const MIN_ODDS_RATIO: f64 = 0.1;

/// The outcome of one decision threshold for the positive class.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ThresholdRow {
    /// The counts. Their threshold is NaN for a rule in use that no threshold is equivalent to.
    pub counts: ThresholdCounts,
    /// Whether these are the counts of the model's decision rule.
    pub is_in_use: bool,
    /// The mean cost of a row, if there are costs and the rows have only the model's two classes.
    pub mean_cost: Option<f64>,
}

/// The inputs of a threshold table.
pub struct ThresholdTable<'a> {
    pub class: usize,
    /// The number of classes of the model.
    pub class_count: usize,
    pub curve: &'a ThresholdCurve,
    /// The confusion matrix under `rule`.
    pub matrix: &'a ConfusionMatrix,
    pub rule: Option<&'a DecisionRule>,
    pub costs: Option<&'a CostMatrix>,
}

impl ThresholdTable<'_> {
    /// The rule in use among round thresholds, in ascending order. Of the round thresholds that
    /// select no row, only the first is listed.
    pub fn compute_rows(&self) -> Vec<ThresholdRow> {
        let in_use = self.count_predictions();
        let positives = in_use.true_positives + in_use.false_negatives;
        let base_odds = positives / (in_use.false_positives + in_use.true_negatives);
        let min_odds = MIN_ODDS_RATIO * base_odds.min(1.0);
        let max_threshold = if base_odds > 2.0 { 1.0 } else { 0.9 };
        let is_listed = |&threshold: &f64| {
            threshold / (1.0 - threshold) >= min_odds && threshold <= max_threshold
        };
        let mut rows = Vec::new();
        for threshold in THRESHOLDS.into_iter().filter(is_listed) {
            let counts = self.curve.get_counts(threshold);
            rows.push(self.create_row(counts, false));
            if counts.precision().is_none() {
                break;
            }
        }
        // A threshold that is derived by subtraction can differ from a round one by rounding.
        let is_duplicate =
            |row: &ThresholdRow| (row.counts.threshold - in_use.threshold).abs() < 1e-12;
        rows.retain(|row| !is_duplicate(row));
        let index = rows.partition_point(|row| row.counts.threshold < in_use.threshold);
        rows.insert(index, self.create_row(in_use, true));
        rows
    }

    /// The counts of the rule in use. They come from the confusion matrix rather than the curve, as
    /// the two can break a tie at the threshold differently.
    fn count_predictions(&self) -> ThresholdCounts {
        let (matrix, class) = (self.matrix, self.class);
        let others = || (0..matrix.classes().len()).filter(|&other| other != class);
        let false_positives: f64 = others().map(|other| matrix.count(other, class)).sum();
        ThresholdCounts {
            threshold: self.find_equivalent_threshold().unwrap_or(f64::NAN),
            true_positives: matrix.count(class, class),
            false_positives,
            false_negatives: others().map(|other| matrix.count(class, other)).sum(),
            true_negatives: (others().map(|other| matrix.support(other)).sum::<f64>()
                - false_positives)
                .max(0.0),
        }
    }

    /// The threshold that selects the same rows as the rule in use, apart from ties.
    fn find_equivalent_threshold(&self) -> Option<f64> {
        match self.rule {
            Some(&DecisionRule::Threshold { class, probability }) if class == self.class => {
                Some(probability)
            }
            _ if self.class_count != 2 => None,
            None => Some(0.5),
            Some(DecisionRule::Threshold { probability, .. }) => Some(1.0 - probability),
            Some(DecisionRule::Costs(costs)) => {
                let compute_regret =
                    |truth: usize| costs.get_cost(truth, 1 - truth) - costs.get_cost(truth, truth);
                let (false_positive, false_negative) =
                    (compute_regret(1 - self.class), compute_regret(self.class));
                (false_positive >= 0.0 && false_negative > 0.0)
                    .then(|| false_positive / (false_positive + false_negative))
            }
        }
    }

    fn create_row(&self, counts: ThresholdCounts, is_in_use: bool) -> ThresholdRow {
        let is_binary = self.class_count == 2
            && self.matrix.supports()[2..].iter().all(|&support| support == 0.0);
        let mean_cost = self.costs.filter(|_| is_binary).map(|costs| {
            let (positive, negative) = (self.class, 1 - self.class);
            let total_cost = counts.true_positives * costs.get_cost(positive, positive)
                + counts.false_negatives * costs.get_cost(positive, negative)
                + counts.false_positives * costs.get_cost(negative, positive)
                + counts.true_negatives * costs.get_cost(negative, negative);
            total_cost / self.matrix.supports().iter().sum::<f64>()
        });
        ThresholdRow { counts, is_in_use, mean_cost }
    }
}
