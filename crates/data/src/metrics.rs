//! How well predictions match the truth.
//!
//! Every metric takes the truth, the predictions and optional row weights. Classes are matched by
//! their text, so the two dictionaries may differ. Rows without a prediction are skipped.
//!
//! ```
//! use approx::assert_relative_eq;
//! use arboret_data::{Column, metrics};
//!
//! let truth = Column::categorical(["cat", "dog", "dog", "eel"].map(Some));
//! let predicted = Column::categorical([Some("dog"), Some("dog"), Some("dog"), None]);
//! assert_relative_eq!(metrics::accuracy(&truth, &predicted, None)?, 2.0 / 3.0);
//! # Ok::<(), arboret_data::Error>(())
//! ```
//!
//! # Errors
//!
//! Every metric rejects inputs of different lengths, a column of the wrong kind, a missing true
//! value, an invalid weight, and inputs where no row has both a prediction and a positive weight.

mod blocks;
mod calibration;
mod confusion;
mod decision;
mod inputs;
mod loss;
mod metric;
mod prediction_list;
mod probability;
mod quantiles;
mod ranking;
mod regression;
mod scores;
mod targets;
mod threshold;
mod threshold_curve;

pub use blocks::BlockScorer;
pub use calibration::{CalibrationBin, compute_calibration_bins};
pub use confusion::{ConfusionMatrix, accuracy, balanced_accuracy, compute_balancing_factors};
pub use decision::{CostMatrix, DecisionRule, select_positive_class};
pub use loss::RowLoss;
pub use metric::{Metric, MetricOptions};
pub use prediction_list::PredictionList;
pub use probability::{RocCurve, RocPoint, log_loss};
pub use quantiles::{IntervalScores, QuantileScores};
pub use ranking::{argmax, argsort_descending, select_largest};
pub use regression::{mae, r2, rmse};
pub use scores::{Scores, TaskScores};
pub use targets::{score_predictions, score_targets};
pub use threshold::{ChosenThreshold, ThresholdObjective, choose_threshold};
pub use threshold_curve::{ThresholdCounts, ThresholdCurve};

use crate::{Column, Result};

/// [`accuracy`] for classification, and [`r2`] for regression. Higher is better.
///
/// # Errors
///
/// If the [inputs are invalid](self#errors).
pub fn score(truth: &Column, predicted: &Column, weights: Option<&[f64]>) -> Result<f64> {
    match truth {
        Column::Numeric(_) => r2(truth, predicted, weights),
        Column::Categorical { .. } => accuracy(truth, predicted, weights),
    }
}
