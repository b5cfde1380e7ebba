//! Renders a forest's out-of-bag error against its number of trees.

use arboret_data::Schema;
use arboret_explain::analysis::{Analysis, TaskScores};
use serde_json::{Value, json};

use super::chart::{Axis, Chart};
use super::format::{ACCENT_COLOUR, format_percent, rounded};

/// Null unless there are at least two points.
pub fn render_section(schema: &Schema, analysis: &Analysis) -> Value {
    let curve = &analysis.oob_curve[..];
    let [_, .., last] = curve else { return Value::Null };
    let (title, last_label, to_unit): (_, _, fn(f64) -> f64) = match schema.classes() {
        None => ("Root mean squared error", rounded(last.mean_loss.sqrt()), f64::sqrt),
        Some(_) => ("Error, %", format_percent(last.mean_loss), |rate| 100.0 * rate),
    };
    let points = curve.iter().map(|point| (point.tree_count as f64, to_unit(point.mean_loss)));
    // The baseline is drawn only where it is near enough not to flatten the curve.
    let baseline = match analysis.scores.as_ref().map(|scores| &scores.task) {
        Some(TaskScores::Classification(task)) => Some(1.0 - task.compute_majority_proportion()),
        _ => None,
    };
    let baseline = baseline.filter(|&error| error < 2.0 * last.mean_loss).map(to_unit);
    let errors = points.clone().map(|(_, error)| error).chain(baseline);
    let (tree_count, y_axis) = (last.tree_count as f64, Axis::from_values(errors).with_padding());
    let mut chart = Chart::new(Axis::from_values([0.0, tree_count]), y_axis);
    if let Some(error) = baseline {
        chart.add_reference_line([(0.0, error), (tree_count, error)]);
    }
    chart.add_line(None, ACCENT_COLOUR, points);
    let chart = chart.finish("Trees", title);
    json!({ "chart": chart, "last": last_label, "has_baseline": baseline.is_some() })
}
