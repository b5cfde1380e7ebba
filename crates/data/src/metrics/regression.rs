//! Regression metrics.

use super::inputs::{PREDICTION, TRUTH, compute_mean, list_scored_rows};
use super::loss::RowLoss;
use crate::{Column, Error, Result};

/// The fraction of the truth's variance that the predictions explain: 1 is perfect, 0 is no better
/// than the mean. Against a constant truth it is 1 if they are exact, and otherwise 0.
///
/// # Errors
///
/// If the [inputs are invalid](super#errors).
pub fn r2(truth: &Column, predicted: &Column, weights: Option<&[f64]>) -> Result<f64> {
    let squared_error = compute_mean_loss(truth, predicted, weights, RowLoss::SquaredError)?;
    let values = get_numbers(truth, TRUTH)?;
    let rows = list_scored_rows(truth, predicted.len(), |row| predicted.is_missing(row), weights)?;
    // Subtracting one of the values makes the variance of a constant truth exactly zero.
    let origin = rows.clone().next().map_or(0.0, |(row, _)| values[row]);
    let centre = compute_mean(rows.clone(), |row| values[row] - origin);
    let variance = compute_mean(rows, |row| (values[row] - origin - centre).powi(2));
    Ok(if variance == 0.0 {
        f64::from(squared_error == 0.0)
    } else {
        1.0 - squared_error / variance
    })
}

/// The root of the mean squared error.
///
/// # Errors
///
/// If the [inputs are invalid](super#errors).
pub fn rmse(truth: &Column, predicted: &Column, weights: Option<&[f64]>) -> Result<f64> {
    compute_mean_loss(truth, predicted, weights, RowLoss::SquaredError).map(f64::sqrt)
}

/// The mean absolute error.
///
/// # Errors
///
/// If the [inputs are invalid](super#errors).
pub fn mae(truth: &Column, predicted: &Column, weights: Option<&[f64]>) -> Result<f64> {
    compute_mean_loss(truth, predicted, weights, RowLoss::AbsoluteError)
}

fn compute_mean_loss(
    truth: &Column,
    predicted: &Column,
    weights: Option<&[f64]>,
    loss: RowLoss,
) -> Result<f64> {
    let (values, predictions) = (get_numbers(truth, TRUTH)?, get_numbers(predicted, PREDICTION)?);
    let rows =
        list_scored_rows(truth, predictions.len(), |row| predicted.is_missing(row), weights)?;
    Ok(compute_mean(rows, |row| loss.compute(values[row], predictions[row])))
}

pub(super) fn get_numbers<'a>(column: &'a Column, name: &str) -> Result<&'a [f64]> {
    column.numbers().ok_or_else(|| Error::WrongKind { name: name.into(), expected: "numeric" })
}
