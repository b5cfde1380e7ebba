//! The score of one or more targets.

use std::borrow::Borrow;

use super::confusion::accuracy;
use super::inputs::{PREDICTION, TRUTH, compute_mean, get_classes, list_scored_rows};
use super::regression::r2;
use crate::{Column, Dataset, Error, Result, Schema};

/// The mean [`r2`] of numeric targets, or the subset accuracy of categorical ones: the weighted
/// fraction of rows in which every target is correct. For one target it is [`score`](super::score).
///
/// # Errors
///
/// If `truth` is empty or differs from `predicted` in length, or the
/// [inputs are invalid](super#errors).
pub fn score_targets(
    truth: &[impl Borrow<Column>],
    predicted: &[Column],
    weights: Option<&[f64]>,
) -> Result<f64> {
    let (count, expected) = (predicted.len(), truth.len());
    Error::require(expected > 0, "the number of targets", 0, "at least 1")?;
    Error::require(count == expected, "the number of predicted targets", count, expected)?;
    let (first, pairs) = (truth[0].borrow(), truth.iter().map(Borrow::borrow).zip(predicted));
    if first.numbers().is_some() {
        let scores = pairs.map(|(truth, predicted)| r2(truth, predicted, weights));
        return Ok(scores.sum::<Result<f64>>()? / count as f64);
    } else if count == 1 {
        return accuracy(first, &predicted[0], weights);
    }
    let mut is_correct = vec![true; first.len()];
    for (truth, predicted) in pairs {
        let (true_levels, true_codes) = get_classes(truth, TRUTH)?;
        let (levels, codes) = get_classes(predicted, PREDICTION)?;
        Error::require_length("a target", first.len(), truth.len())?;
        let rows = list_scored_rows(truth, codes.len(), |row| predicted.is_missing(row), weights)?;
        let true_codes = true_levels.recode(true_codes, levels);
        rows.for_each(|(row, _)| is_correct[row] &= true_codes[row] == codes[row]);
    }
    let lacks_prediction = |row| predicted.iter().any(|column| column.is_missing(row));
    let rows = list_scored_rows(first, first.len(), lacks_prediction, weights)?;
    Ok(compute_mean(rows, |row| is_correct[row].into()))
}

/// [`score_targets`] of `data` against `predicted`, which has a column for each target of a model's
/// `schema`. The targets are paired by [`Dataset::match_targets`].
///
/// # Errors
///
/// If the targets of `data` do not match `schema`, or the [inputs are invalid](super#errors).
pub fn score_predictions(data: &Dataset<'_>, schema: &Schema, predicted: &[Column]) -> Result<f64> {
    let indices = data.match_targets(schema)?.into_iter();
    let truth: Vec<_> = indices.map(|index| &data.targets()[index]).collect();
    score_targets(&truth, predicted, data.weights())
}
