//! The standard metrics of each task, computed together.

use super::confusion::{ConfusionMatrix, accuracy};
use super::regression::{mae, r2, rmse};
use crate::{Column, Result};

/// The standard metrics of one column of predictions.
///
/// ```
/// use arboret_data::Column;
/// use arboret_data::metrics::{Scores, TaskScores};
///
/// let truth = Column::Numeric(vec![1.0, 2.0, 3.0]);
/// let scores = Scores::new(&truth, &Column::Numeric(vec![1.0, 4.0, f64::NAN]), None)?;
/// assert_eq!((scores.predicted_row_count, scores.row_count), (2, 3));
/// assert!(matches!(scores.task, TaskScores::Regression { mae: 1.0, .. }));
/// # Ok::<(), arboret_data::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scores {
    /// The number of rows that have a prediction.
    pub predicted_row_count: usize,
    /// The number of rows, with or without a prediction.
    pub row_count: usize,
    /// Whether row weights were given.
    pub is_weighted: bool,
    /// [`accuracy`] for classification, and [`r2`] for regression.
    pub score: f64,
    /// The metrics that are specific to the task.
    pub task: TaskScores,
}

/// The part of [`Scores`] that is specific to classification or regression.
#[derive(Clone, Debug, PartialEq)]
pub enum TaskScores {
    /// The confusion matrix, which gives recall, precision and balanced accuracy.
    Classification(ConfusionMatrix),
    /// The errors, in the unit of the target.
    #[non_exhaustive]
    Regression {
        /// The root of the mean squared error.
        rmse: f64,
        /// The mean absolute error.
        mae: f64,
    },
}

impl Scores {
    /// Computes the metrics of the task that the type of `truth` implies.
    ///
    /// # Errors
    ///
    /// If the [inputs are invalid](super#errors).
    pub fn new(truth: &Column, predicted: &Column, weights: Option<&[f64]>) -> Result<Self> {
        let (task, score) = match truth {
            Column::Categorical { .. } => (
                TaskScores::Classification(ConfusionMatrix::new(truth, predicted, weights)?),
                accuracy(truth, predicted, weights)?,
            ),
            Column::Numeric(_) => (
                TaskScores::Regression {
                    rmse: rmse(truth, predicted, weights)?,
                    mae: mae(truth, predicted, weights)?,
                },
                r2(truth, predicted, weights)?,
            ),
        };
        let row_count = predicted.len();
        let predicted_row_count = (0..row_count).filter(|&row| !predicted.is_missing(row)).count();
        Ok(Self { predicted_row_count, row_count, is_weighted: weights.is_some(), score, task })
    }
}
