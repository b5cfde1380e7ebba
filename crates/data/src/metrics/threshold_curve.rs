//! The confusion counts of one class against the rest, at every threshold.

use ndarray::ArrayView1;

use super::inputs::{TRUTH, get_classes, list_scored_rows};
use crate::cancellation::unwind_if_cancelled;
use crate::{Column, Error, Result};

/// The weighted confusion counts when every score at or above a threshold is classified as positive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ThresholdCounts {
    /// The lowest score that is classified as positive.
    pub threshold: f64,
    /// Positive rows that are classified as positive.
    pub true_positives: f64,
    /// Negative rows that are classified as positive.
    pub false_positives: f64,
    /// Positive rows that are classified as negative.
    pub false_negatives: f64,
    /// Negative rows that are classified as negative.
    pub true_negatives: f64,
}

impl ThresholdCounts {
    /// The fraction of the selected rows that are positive; `None` if no row is selected.
    pub fn precision(&self) -> Option<f64> {
        let selected = self.true_positives + self.false_positives;
        (selected > 0.0).then(|| self.true_positives / selected)
    }

    /// The fraction of the positive rows that are selected: the true positive rate, or the
    /// cumulative gain.
    pub fn recall(&self) -> f64 {
        self.true_positives / (self.true_positives + self.false_negatives)
    }

    /// The fraction of the negative rows that are selected.
    pub fn false_positive_rate(&self) -> f64 {
        self.false_positives / (self.false_positives + self.true_negatives)
    }

    /// The fraction of all rows that are selected.
    pub fn selected_fraction(&self) -> f64 {
        (self.true_positives + self.false_positives) / self.sum_weights()
    }

    /// The precision divided by the fraction of positive rows; `None` if no row is selected.
    pub fn lift(&self) -> Option<f64> {
        self.precision().map(|_| self.recall() / self.selected_fraction())
    }

    /// The fraction of all rows that are classified correctly.
    pub fn accuracy(&self) -> f64 {
        (self.true_positives + self.true_negatives) / self.sum_weights()
    }

    /// The mean of the recalls of the positive and the negative rows.
    pub fn balanced_accuracy(&self) -> f64 {
        self.recall().midpoint(1.0 - self.false_positive_rate())
    }

    fn sum_weights(&self) -> f64 {
        self.true_positives + self.false_positives + self.false_negatives + self.true_negatives
    }
}

/// The [`ThresholdCounts`] at each distinct score: the data of the ROC, precision-recall, lift and
/// cumulative gains curves, and of a threshold table.
///
/// ```
/// use arboret_data::Column;
/// use arboret_data::metrics::ThresholdCurve;
///
/// let truth = Column::categorical(["bad", "good", "bad", "good"].map(Some));
/// let curve = ThresholdCurve::new(&truth, &[0.8, 0.6, 0.4, 0.2], "bad", None)?;
/// assert_eq!(curve.get_counts(0.5).precision(), Some(0.5));
/// assert_eq!(curve.get_counts(0.9).precision(), None);
/// assert_eq!(curve.compute_gain(0.25), 0.5);
/// # Ok::<(), arboret_data::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ThresholdCurve {
    points: Vec<ThresholdCounts>,
}

impl ThresholdCurve {
    /// The curve of `scores`, which are higher where the class `positive` is likelier, and NaN
    /// where there is no prediction.
    ///
    /// # Errors
    ///
    /// If the [inputs are invalid](super#errors), or the scored rows do not include both
    /// `positive` and another class.
    pub fn new<'s>(
        truth: &Column,
        scores: impl Into<ArrayView1<'s, f64>>,
        positive: &str,
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        let scores = scores.into();
        let (levels, codes) = get_classes(truth, TRUTH)?;
        let positive_code = levels.class_code(positive)?;
        let rows = list_scored_rows(truth, scores.len(), |row| scores[row].is_nan(), weights)?;
        let curve = Self::from_rows(
            rows.map(|(row, weight)| (scores[row], codes[row] == positive_code, weight)),
        );
        let has_both =
            curve.points[0].false_negatives > 0.0 && curve.points[0].true_negatives > 0.0;
        let expected = "the class of some scored rows, but not of all";
        Error::require(has_both, "the positive class", format!("{positive:?}"), expected)?;
        Ok(curve)
    }

    /// The curve of `(score, is_positive, weight)` rows, which are not validated. Unless both
    /// classes have a positive weight, its rates are NaN.
    pub fn from_rows(rows: impl IntoIterator<Item = (f64, bool, f64)>) -> Self {
        unwind_if_cancelled();
        let mut rows = Vec::from_iter(rows);
        rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut negatives, mut positives) = (0.0, 0.0);
        let mut steps = vec![(f64::INFINITY, negatives, positives)];
        for tied in rows.chunk_by(|a, b| a.0 == b.0) {
            for &(_, is_positive, weight) in tied {
                *(if is_positive { &mut positives } else { &mut negatives }) += weight;
            }
            steps.push((tied[0].0, negatives, positives));
        }
        let create_point = |(threshold, false_positives, true_positives)| ThresholdCounts {
            threshold,
            true_positives,
            false_positives,
            false_negatives: positives - true_positives,
            true_negatives: negatives - false_positives,
        };
        Self { points: steps.into_iter().map(create_point).collect() }
    }

    /// A point at an infinite threshold, then one for each distinct score from the highest down.
    pub fn points(&self) -> &[ThresholdCounts] {
        &self.points
    }

    /// The counts at any `threshold`: one row of a threshold table.
    pub fn get_counts(&self, threshold: f64) -> ThresholdCounts {
        let index = self.points[1..].partition_point(|point| point.threshold >= threshold);
        ThresholdCounts { threshold, ..self.points[index] }
    }

    /// The cumulative gain: the recall if the `fraction` of the rows with the highest scores is
    /// selected, interpolated among tied scores. The lift is the gain divided by `fraction`.
    pub fn compute_gain(&self, fraction: f64) -> f64 {
        let index = self.points.partition_point(|point| point.selected_fraction() < fraction);
        let (Some(previous), Some(to)) = (index.checked_sub(1), self.points.get(index)) else {
            return f64::from(index > 0);
        };
        let from = &self.points[previous];
        let width = to.selected_fraction() - from.selected_fraction();
        from.recall()
            + (to.recall() - from.recall()) * (fraction - from.selected_fraction()) / width
    }

    /// The area under the ROC curve: the probability that a positive row has a higher score than a
    /// negative one. A tie counts as one half.
    pub fn compute_auc(&self) -> f64 {
        let compute_trapezoid = |[from, to]: &[ThresholdCounts; 2]| {
            let width = to.false_positive_rate() - from.false_positive_rate();
            width * from.recall().midpoint(to.recall())
        };
        self.points.array_windows().map(compute_trapezoid).sum()
    }

    /// The sum over the thresholds of the precision times the increase in recall, with no
    /// interpolation.
    pub fn compute_average_precision(&self) -> f64 {
        let compute_rectangle = |[from, to]: &[ThresholdCounts; 2]| {
            (to.recall() - from.recall()) * to.precision().unwrap_or(0.0)
        };
        self.points.array_windows().map(compute_rectangle).sum()
    }
}
