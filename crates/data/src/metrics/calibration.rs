//! The data of a calibration curve (reliability diagram).

use ndarray::ArrayView1;

use super::inputs::{TRUTH, check_probabilities, compute_mean, get_classes, list_scored_rows};
use crate::{Column, Error, Result};

/// Rows with similar predicted probabilities of one class.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CalibrationBin {
    /// The weighted mean of the predicted probabilities.
    pub mean_probability: f64,
    /// The weighted fraction of the rows that have the class.
    pub positive_fraction: f64,
    /// The total weight of the rows.
    pub weight: f64,
    /// The number of rows.
    pub row_count: usize,
}

/// Up to `bin_count` bins of about equal weight, by ascending probability of the class `positive`.
/// Quantile bins remain informative for a rare class. Equal probabilities are in one bin, and NaN
/// marks a row without a prediction.
///
/// # Errors
///
/// If the [inputs are invalid](super#errors), `positive` is unknown, a probability is not from 0 to
/// 1, or `bin_count` is 0.
pub fn compute_calibration_bins<'s>(
    truth: &Column,
    probabilities: impl Into<ArrayView1<'s, f64>>,
    positive: &str,
    weights: Option<&[f64]>,
    bin_count: usize,
) -> Result<Vec<CalibrationBin>> {
    Error::require(bin_count > 0, "bin_count", bin_count, "at least 1")?;
    let scores = probabilities.into();
    check_probabilities(scores)?;
    let (levels, codes) = get_classes(truth, TRUTH)?;
    let positive_code = levels.class_code(positive)?;
    let mut rows =
        Vec::from_iter(list_scored_rows(truth, scores.len(), |row| scores[row].is_nan(), weights)?);
    rows.sort_by(|a, b| scores[a.0].total_cmp(&scores[b.0]));
    let sum_weights = |rows: &[(usize, f64)]| rows.iter().map(|row| row.1).sum::<f64>();
    let (total_weight, mut cumulative_weight) = (sum_weights(&rows), 0.0);
    // Tied rows go to the bin that contains the midpoint of their cumulative weight.
    let mut bin_indices = Vec::with_capacity(rows.len());
    for tied in rows.chunk_by(|a, b| scores[a.0] == scores[b.0]) {
        let weight = sum_weights(tied);
        let quantile = (cumulative_weight + weight / 2.0) / total_weight;
        let index = ((quantile * bin_count as f64) as usize).min(bin_count - 1);
        bin_indices.extend(tied.iter().map(|_| index));
        cumulative_weight += weight;
    }
    let mut remaining = &rows[..];
    let create_bin = |indices: &[usize]| {
        let bin_rows;
        (bin_rows, remaining) = remaining.split_at(indices.len());
        let is_positive = |row: usize| f64::from(codes[row] == positive_code);
        CalibrationBin {
            mean_probability: compute_mean(bin_rows.iter().copied(), |row| scores[row]),
            positive_fraction: compute_mean(bin_rows.iter().copied(), is_positive),
            weight: sum_weights(bin_rows),
            row_count: bin_rows.len(),
        }
    };
    Ok(bin_indices.chunk_by(|a, b| a == b).map(create_bin).collect())
}
