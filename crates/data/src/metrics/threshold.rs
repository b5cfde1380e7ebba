//! Chooses a decision threshold from scored rows.

use ndarray::ArrayView2;

use super::decision::{CostMatrix, DecisionRule, select_other_class};
use super::inputs::{TRUTH, check_probabilities, get_classes, list_weighted_rows};
use super::metric::{Metric, sum_class_weights};
use crate::{Column, Error, Result, Schema};

/// What [`choose_threshold`] optimises.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ThresholdObjective<'a> {
    /// The maximum accuracy or balanced accuracy. No other metric depends on the threshold.
    Metric(Metric),
    /// The minimum mean cost.
    Costs(&'a CostMatrix),
}

impl From<Metric> for ThresholdObjective<'_> {
    fn from(metric: Metric) -> Self {
        Self::Metric(metric)
    }
}

impl<'a> From<&'a CostMatrix> for ThresholdObjective<'a> {
    fn from(costs: &'a CostMatrix) -> Self {
        Self::Costs(costs)
    }
}

impl ThresholdObjective<'_> {
    /// Checks that a threshold can be chosen by this objective for `schema`.
    ///
    /// # Errors
    ///
    /// If the metric does not depend on the threshold, or the costs do not suit `schema`.
    pub fn check(self, schema: &Schema) -> Result<()> {
        match self {
            Self::Costs(costs) => costs.check(schema),
            Self::Metric(metric) => {
                let is_valid = matches!(metric, Metric::Accuracy | Metric::BalancedAccuracy);
                let expected = "accuracy or balanced-accuracy to choose a threshold, as no other \
                                metric depends on the predicted class";
                Error::require(is_valid, "metric", metric, expected)
            }
        }
    }
}

/// The result of [`choose_threshold`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ChosenThreshold {
    /// The index of the class that the threshold applies to.
    pub class: usize,
    /// The threshold.
    pub probability: f64,
    /// The metric, or the mean cost, of the scored rows at this threshold.
    pub score: f64,
}

impl From<ChosenThreshold> for DecisionRule {
    fn from(ChosenThreshold { class, probability, .. }: ChosenThreshold) -> Self {
        Self::Threshold { class, probability }
    }
}

/// The [threshold](DecisionRule::Threshold) of `class` that is best for `objective`, in O(n log n)
/// time. `truth` and `outputs` are as in [`Metric::compute`], and should be held out from training.
///
/// The candidates are the midpoints between consecutive values among 0, the distinct probabilities
/// and 1. Of equally good candidates, the nearest to 0.5 is chosen.
///
/// # Errors
///
/// If `schema` does not have a single class target, `class` is out of range, the objective
/// [is invalid](ThresholdObjective::check), the shapes differ, or the scored rows do not include
/// both `class` and another class.
pub fn choose_threshold<'a>(
    schema: &Schema,
    truth: &Column,
    outputs: ArrayView2<'_, f64>,
    weights: Option<&[f64]>,
    class: usize,
    objective: impl Into<ThresholdObjective<'a>>,
) -> Result<ChosenThreshold> {
    const RELATIVE_TOLERANCE: f64 = 1e-12;
    let objective = objective.into();
    DecisionRule::Threshold { class, probability: 0.0 }.check(schema)?;
    objective.check(schema)?;
    let classes = schema.classes().ok_or(Error::NeedsClasses("threshold"))?;
    let (width, expected) = (outputs.ncols(), classes.len());
    Error::require(width == expected, "the number of outputs per row", width, expected)?;
    let (levels, true_codes) = get_classes(truth, TRUTH)?;
    let (codes, outputs) = (levels.recode(true_codes, classes), outputs.as_standard_layout());
    let values = outputs.as_slice().expect("`outputs` is in standard layout");
    check_probabilities(values)?;
    let get_outputs = |row: usize| &values[row * width..][..width];
    let lacks_prediction = |row| get_outputs(row).iter().any(|p| p.is_nan());
    let mut rows = Vec::from_iter(list_weighted_rows(
        codes.len(),
        outputs.nrows(),
        lacks_prediction,
        weights,
    )?);
    let positive_count = rows.iter().filter(|row| codes[row.0] as usize == class).count();
    let (name, expected) =
        (&classes.names()[class], "the class of some scored rows, but not of all");
    let has_both = (1..rows.len()).contains(&positive_count);
    Error::require(has_both, "the positive class", format_args!("{name:?}"), expected)?;
    if objective == Metric::BalancedAccuracy.into() {
        let totals = sum_class_weights(true_codes, levels.len(), rows.iter().copied());
        for (row, weight) in &mut rows {
            *weight /= totals[levels.len().min(true_codes[*row] as usize)];
        }
    }
    let compute_loss = |&(row, weight): &(usize, f64), predicted: usize| match objective {
        ThresholdObjective::Costs(costs) => weight * costs.compute_row_cost(codes[row], predicted),
        ThresholdObjective::Metric(_) => weight * f64::from(codes[row] as usize != predicted),
    };
    let get_probability = |row: &(usize, f64)| get_outputs(row.0)[class].min(1.0);
    rows.sort_by(|a, b| get_probability(a).total_cmp(&get_probability(b)));

    // A candidate at `index` selects `class` for `rows[index..]`. Its loss is a prefix sum plus a
    // suffix sum of non-negative terms, so there is no cancellation.
    let mut selected_losses = vec![0.0; rows.len() + 1];
    for (index, row) in rows.iter().enumerate().rev() {
        selected_losses[index] = selected_losses[index + 1] + compute_loss(row, class);
    }
    let (mut candidates, mut rejected_loss) = (Vec::new(), 0.0);
    for (index, selected_loss) in selected_losses.into_iter().enumerate() {
        let lower = index.checked_sub(1).map_or(0.0, |index| get_probability(&rows[index]));
        let upper = rows.get(index).map_or(1.0, get_probability);
        if lower < upper || index == 0 {
            // The midpoint of adjacent floats can round down to `lower`.
            let midpoint = lower.midpoint(upper);
            let threshold = if midpoint > lower { midpoint } else { upper };
            candidates.push((threshold, rejected_loss + selected_loss));
        }
        if let Some(row) = rows.get(index) {
            rejected_loss += compute_loss(row, select_other_class(get_outputs(row.0), class));
        }
    }
    let min_loss = candidates.iter().map(|candidate| candidate.1).fold(f64::INFINITY, f64::min);
    let (probability, loss) = (candidates.into_iter())
        .filter(|candidate| candidate.1 <= min_loss * (1.0 + RELATIVE_TOLERANCE))
        .min_by(|a, b| (a.0 - 0.5).abs().total_cmp(&(b.0 - 0.5).abs()))
        .expect("the candidate at index 0 exists");
    let mean_loss = loss / rows.iter().map(|row| row.1).sum::<f64>();
    let is_cost = matches!(objective, ThresholdObjective::Costs(_));
    let score = if is_cost { mean_loss } else { 1.0 - mean_loss };
    Ok(ChosenThreshold { class, probability, score })
}
