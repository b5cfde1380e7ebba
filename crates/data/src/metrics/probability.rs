//! Metrics of predicted probabilities.

use ndarray::{ArrayView1, ArrayView2};

use super::inputs::{TRUTH, check_probabilities, compute_mean, get_classes, list_scored_rows};
use super::threshold_curve::{ThresholdCounts, ThresholdCurve};
use crate::{Column, Error, Levels, Result};

/// The mean of `−ln p`, where `p` is the probability given to the true class.
///
/// `probabilities` has one column for each of `classes`; a row with NaN has no prediction. A `p`
/// below [`f64::EPSILON`], as for a class outside `classes`, counts as that, so the loss is finite.
///
/// # Errors
///
/// If the [inputs are invalid](super#errors), or `probabilities` has the wrong width or a
/// value outside 0 to 1.
pub fn log_loss(
    truth: &Column,
    probabilities: ArrayView2<'_, f64>,
    classes: &Levels,
    weights: Option<&[f64]>,
) -> Result<f64> {
    let (levels, codes) = get_classes(truth, TRUTH)?;
    let (n_rows, width) = probabilities.dim();
    let expected = format!("{}, one a class", classes.len());
    Error::require(width == classes.len(), "the number of probabilities a row", width, expected)?;
    check_probabilities(probabilities)?;
    let lacks_prediction = |row| probabilities.row(row).iter().any(|p| p.is_nan());
    let rows = list_scored_rows(truth, n_rows, lacks_prediction, weights)?;
    let codes = levels.recode(codes, classes);
    Ok(compute_mean(rows, |row| {
        let given = probabilities.get((row, codes[row] as usize)).copied().unwrap_or(0.0);
        -given.clamp(f64::EPSILON, 1.0).ln()
    }))
}

/// The rates when every score at or above a threshold is classified as positive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RocPoint {
    /// The lowest score that is classified as positive.
    pub threshold: f64,
    /// The fraction of negative rows that are classified as positive.
    pub false_positive_rate: f64,
    /// The fraction of positive rows that are classified as positive.
    pub true_positive_rate: f64,
}

/// The receiver operating characteristic of one class against the rest.
#[derive(Clone, Debug, PartialEq)]
pub struct RocCurve {
    points: Vec<RocPoint>,
    auc: f64,
}

impl RocCurve {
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
        let curve = ThresholdCurve::new(truth, scores, positive, weights)?;
        let convert_point = |point: &ThresholdCounts| RocPoint {
            threshold: point.threshold,
            false_positive_rate: point.false_positive_rate(),
            true_positive_rate: point.recall(),
        };
        let points = curve.points().iter().map(convert_point).collect();
        Ok(Self { points, auc: curve.compute_auc() })
    }

    /// The origin, then a point for each distinct score from the highest down, ending at (1, 1).
    pub fn points(&self) -> &[RocPoint] {
        &self.points
    }

    /// The area under the curve: the probability that a positive row has a higher score than a
    /// negative one. A tie counts as one half.
    pub fn auc(&self) -> f64 {
        self.auc
    }
}
