//! The scores of predicted quantiles.

use arboret::metrics::{IntervalScores, QuantileScores};
use console::Alignment::Right;
use serde_json::{Value, json};

use super::grid::Grid;
use super::text::{format_heading, rounded};

/// `source` says which rows were scored, as in "Out-of-bag".
pub fn format_interval(scores: &QuantileScores, source: &str) -> String {
    let Some(IntervalScores { quantiles: [lower, upper], coverage, mean_width, .. }) =
        scores.interval
    else {
        return String::new();
    };
    format_heading(
        &format!("{source} {}% interval", rounded(100.0 * (upper - lower))),
        &format!(
            "coverage {coverage:.4}, mean width {} (quantiles {lower} to {upper})",
            rounded(mean_width)
        ),
    )
}

/// A line for each quantile, and then the interval.
pub fn format_report(scores: &QuantileScores, source: &str) -> String {
    let mut grid =
        Grid::new([Right; 3]).header(["quantile", "targets at or below", "pinball loss"]);
    for (index, quantile) in scores.quantiles.iter().enumerate() {
        grid.push([
            quantile.to_string(),
            format!("{:.4}", scores.fractions_at_or_below[index]),
            rounded(scores.pinball_losses[index]),
        ]);
    }
    format!("{grid}{}", format_interval(scores, source))
}

pub fn convert_interval_to_json(scores: &QuantileScores) -> Value {
    let convert = |IntervalScores { quantiles, coverage, mean_width, .. }| json!({ "quantiles": quantiles, "coverage": coverage, "mean_width": mean_width });
    scores.interval.map(convert).into()
}

pub fn add_json(scores: &QuantileScores, object: &mut Value) {
    let convert = |(index, quantile)| {
        json!({
            "quantile": quantile,
            "fraction_at_or_below": scores.fractions_at_or_below[index],
            "pinball_loss": scores.pinball_losses[index],
        })
    };
    object["quantiles"] = scores.quantiles.iter().enumerate().map(convert).collect();
    object["interval"] = convert_interval_to_json(scores);
}
