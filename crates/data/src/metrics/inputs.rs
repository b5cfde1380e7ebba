//! Validates and iterates over the arguments of a metric.

use crate::{Column, Error, Levels, Result};

/// The names of the arguments in error messages.
pub const TRUTH: &str = "truth";
pub const PREDICTION: &str = "prediction";

/// Validates the inputs, and returns each row that has a prediction and a positive weight, with
/// that weight.
pub fn list_scored_rows(
    truth: &Column,
    prediction_count: usize,
    lacks_prediction: impl Fn(usize) -> bool + Clone,
    weights: Option<&[f64]>,
) -> Result<impl Iterator<Item = (usize, f64)> + Clone> {
    Error::require_length("the list of predictions", truth.len(), prediction_count)?;
    if let Some(row) = (0..truth.len()).find(|&row| truth.is_missing(row)) {
        return Err(Error::MissingTarget { row });
    }
    list_weighted_rows(truth.len(), prediction_count, lacks_prediction, weights)
}

/// As [`list_scored_rows`], without a check for missing true values.
pub fn list_weighted_rows(
    row_count: usize,
    prediction_count: usize,
    lacks_prediction: impl Fn(usize) -> bool + Clone,
    weights: Option<&[f64]>,
) -> Result<impl Iterator<Item = (usize, f64)> + Clone> {
    Error::require_length("the list of predictions", row_count, prediction_count)?;
    if row_count == 0 {
        return Err(Error::NoRows);
    }
    if let Some(weights) = weights {
        crate::labels::check_weights(weights, row_count)?;
    }
    let rows = (0..row_count)
        .map(move |row| (row, weights.map_or(1.0, |weights| weights[row])))
        .filter(move |&(row, weight)| weight > 0.0 && !lacks_prediction(row));
    let name = "the number of rows with a prediction and a weight above zero";
    Error::require(rows.clone().next().is_some(), name, 0, "at least 1")?;
    Ok(rows)
}

pub fn get_classes<'a>(column: &'a Column, name: &str) -> Result<(&'a Levels, &'a [u32])> {
    column.check_codes(name)?;
    match column {
        Column::Categorical { levels, codes } => Ok((levels, codes)),
        Column::Numeric(_) => Err(Error::WrongKind { name: name.into(), expected: "categorical" }),
    }
}

/// The weighted mean of `value` over `rows`.
pub fn compute_mean(rows: impl Iterator<Item = (usize, f64)>, value: impl Fn(usize) -> f64) -> f64 {
    let (sum, total) = rows.fold((0.0, 0.0), |(sum, total), (row, weight)| {
        (sum + weight * value(row), total + weight)
    });
    sum / total
}

/// Rejects a value that is neither NaN nor from 0 to 1.
pub fn check_probabilities<'a>(values: impl IntoIterator<Item = &'a f64>) -> Result<()> {
    // Rounding can make a mean of probabilities slightly greater than 1.
    match values.into_iter().find(|p| !p.is_nan() && !(0.0..1.000_001).contains(*p)) {
        Some(invalid) => Error::require(false, "a probability", invalid, "from 0 to 1"),
        None => Ok(()),
    }
}
