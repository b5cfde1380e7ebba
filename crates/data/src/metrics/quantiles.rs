//! Metrics of predicted quantiles, and of the interval between them.

use ndarray::Array2;

use super::inputs::{TRUTH, compute_mean, list_scored_rows};
use super::regression::get_numbers;
use crate::{Column, Error, Result};

/// How well predicted quantiles match the truth. Each figure is a weighted mean over the rows.
///
/// ```
/// use arboret_data::{Column, metrics::QuantileScores};
///
/// let truth = Column::Numeric(vec![1.0, 7.0]);
/// let predicted = ndarray::array![[1.0, 3.0], [2.0, 6.0]];
/// let scores = QuantileScores::new(&truth, &[0.25, 0.75], &predicted, None)?;
/// assert_eq!(scores.fractions_at_or_below, [0.5, 0.5]);
/// assert_eq!(scores.pinball_losses, [0.625, 0.625]);
/// assert!(scores.interval.is_some_and(|interval| (interval.coverage, interval.mean_width) == (0.5, 3.0)));
/// # Ok::<(), arboret_data::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct QuantileScores {
    /// The quantiles, in the order given.
    pub quantiles: Vec<f64>,
    /// For each quantile, the fraction of the rows whose truth is at most the prediction.
    pub fractions_at_or_below: Vec<f64>,
    /// For each quantile `q`, the mean of `max(q·e, (q − 1)·e)`, where `e` is truth − prediction.
    pub pinball_losses: Vec<f64>,
    /// The interval from the lowest quantile to the highest, if they differ.
    pub interval: Option<IntervalScores>,
}

/// How well a prediction interval, which includes both bounds, matches the truth.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct IntervalScores {
    /// The quantiles of the lower and the upper bound.
    pub quantiles: [f64; 2],
    /// The fraction of the rows whose truth is in the interval.
    pub coverage: f64,
    /// The mean distance between the bounds.
    pub mean_width: f64,
}

impl QuantileScores {
    /// Scores `predicted`, which has a column for each of `quantiles`. Rows with NaN are skipped.
    ///
    /// # Errors
    ///
    /// If `predicted` has another number of columns, or the [inputs are invalid](super#errors).
    pub fn new(
        truth: &Column,
        quantiles: &[f64],
        predicted: &Array2<f64>,
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        let (values, count) = (get_numbers(truth, TRUTH)?, predicted.ncols());
        let name = "the number of predicted quantiles";
        Error::require(count == quantiles.len(), name, count, quantiles.len())?;
        let lacks_prediction = |row| predicted.row(row).iter().any(|value| value.is_nan());
        let rows = list_scored_rows(truth, predicted.nrows(), lacks_prediction, weights)?;
        let get_residual = |row: usize, column: usize| values[row] - predicted[[row, column]];
        let compute_column_means = |value: fn(f64, f64) -> f64| {
            let compute = |column| {
                compute_mean(rows.clone(), |row| {
                    value(quantiles[column], get_residual(row, column))
                })
            };
            (0..count).map(compute).collect()
        };
        let compare = |&left: &usize, &right: &usize| quantiles[left].total_cmp(&quantiles[right]);
        let bounds = (0..count).min_by(compare).zip((0..count).max_by(compare));
        let bounds = bounds.filter(|&(lower, upper)| quantiles[lower] < quantiles[upper]);
        Ok(Self {
            quantiles: quantiles.to_vec(),
            fractions_at_or_below: compute_column_means(|_, residual| (residual <= 0.0).into()),
            pinball_losses: compute_column_means(|quantile, residual| {
                (quantile * residual).max((quantile - 1.0) * residual)
            }),
            interval: bounds.map(|(lower, upper)| IntervalScores {
                quantiles: [quantiles[lower], quantiles[upper]],
                coverage: compute_mean(rows.clone(), |row| {
                    (get_residual(row, lower) >= 0.0 && get_residual(row, upper) <= 0.0).into()
                }),
                mean_width: compute_mean(rows.clone(), |row| {
                    predicted[[row, upper]] - predicted[[row, lower]]
                }),
            }),
        })
    }
}
