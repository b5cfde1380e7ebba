//! Renders the scores, with the confusion matrix and the class curves or the residual plots.

use arboret_data::Schema;
use arboret_data::metrics::{ConfusionMatrix, select_largest};
use arboret_data::overlap::OverlapKind;
use arboret_explain::UnpredictedClasses;
use arboret_explain::analysis::{Analysis, Evaluation, Residual, TaskScores};
use serde_json::{Value, json};

use super::chart::{Axis, Chart, find_extent};
use super::format::{ACCENT_COLOUR, capitalize, format_rate, format_weight, grouped, to_length};
use super::{curves, decision, tiles};

const MAX_CLASSES: usize = 30;

/// The label of the scores or, if there are none, the template's key for the reason.
pub fn get_evaluation_name(evaluation: &Evaluation) -> &'static str {
    match evaluation {
        Evaluation::OutOfBag { .. } => "Out-of-bag",
        Evaluation::OtherRows(overlap) if overlap.kind == OverlapKind::HeldOut => "Held-out",
        Evaluation::OtherRows(_) => "Unverified",
        Evaluation::Overlapping(_) => "overlapping",
        Evaluation::SingleTree => "single tree",
        Evaluation::NoOutOfBagRows => "no out-of-bag rows",
        Evaluation::NoData => "no data",
    }
}

/// The capitalized message on rows that are identical to training rows, if there is one.
pub fn describe_identical_rows(evaluation: &Evaluation) -> Option<String> {
    let text = match evaluation {
        Evaluation::OutOfBag { duplicates } => duplicates.as_ref()?.to_string(),
        Evaluation::OtherRows(overlap) | Evaluation::Overlapping(overlap) => overlap.to_string(),
        Evaluation::SingleTree | Evaluation::NoOutOfBagRows | Evaluation::NoData => return None,
    };
    Some(capitalize(&text))
}

/// Null if the model was not scored.
pub fn render_section(schema: &Schema, analysis: &Analysis) -> Value {
    let Some(scores) = &analysis.scores else { return Value::Null };
    let (options, name) = (&analysis.options, get_evaluation_name(&analysis.evaluation));
    let mut section = json!({
        "rows": grouped(scores.row_count),
        "is_weighted": scores.is_weighted,
        "tiles": tiles::render_tiles(schema, scores, options.positive_class, name),
    });
    if let TaskScores::Regression(task) = &scores.task {
        section["residuals"] = render_residuals(&task.residuals, scores.row_count);
    }
    if let (TaskScores::Classification(task), Some(classes)) = (&scores.task, schema.classes()) {
        let positive_name = options.positive_class.map(|class| &classes.names()[class]);
        section["unpredicted"] =
            json!(task.unpredicted.as_ref().map(|found| render_unpredicted(found, positive_name)));
        section["confusion"] = render_confusion_matrix(&task.matrix);
        section["curves"] = curves::render_section(task);
        section["positive"] = json!(positive_name);
        section["costs"] =
            json!(options.costs.as_ref().map(|costs| decision::render_costs(classes, costs)));
    }
    section
}

/// The words of the notice, so that the template can keep each flag on one line.
fn render_unpredicted(classes: &UnpredictedClasses, positive_name: Option<&String>) -> Value {
    let is_positive = classes.names.first() == positive_name;
    let threshold = if is_positive { "--threshold P" } else { "--class NAME --threshold P" };
    let message = classes.format_message(threshold, "--costs FILE", "--class-weight balanced");
    capitalize(&message).split(' ').collect()
}

fn render_confusion_matrix(matrix: &ConfusionMatrix) -> Value {
    let shown = select_largest(matrix.supports(), MAX_CLASSES);
    let render_row = |&actual: &usize| {
        let render_cell = |&class: &usize| {
            let count = matrix.count(actual, class);
            // The square root makes rare errors visible.
            let shade = to_length((count / matrix.support(actual)).sqrt());
            json!({ "count": format_weight(count), "shade": shade, "is_correct": class == actual })
        };
        json!({
            "name": matrix.classes().names()[actual],
            "cells": Value::from_iter(shown.iter().map(render_cell)),
            "precision": format_rate(matrix.get_defined_precision(actual)),
            "recall": format_rate((matrix.support(actual) > 0.0).then(|| matrix.recall(actual))),
            "support": format_weight(matrix.support(actual)),
        })
    };
    let hidden_count = matrix.classes().len() - shown.len();
    json!({ "rows": Value::from_iter(shown.iter().map(render_row)), "hidden": hidden_count })
}

fn render_residuals(residuals: &[Residual], row_count: usize) -> Value {
    let pairs = residuals.iter().map(|row| (row.predicted, row.actual));
    let (low, high) = find_extent(pairs.clone().flat_map(<[f64; 2]>::from)).unwrap_or_default();
    let value_axis = Axis::from_values([low, high]).with_padding();
    let mut fit_chart = Chart::new(value_axis.clone(), value_axis.clone());
    fit_chart.add_dots(ACCENT_COLOUR, pairs);
    fit_chart.add_reference_line([(low, low), (high, high)]);

    let error_axis = Axis::from_values(residuals.iter().flat_map(|row| [row.error, -row.error]));
    let mut error_chart = Chart::new(value_axis, error_axis.with_padding());
    error_chart.add_dots(ACCENT_COLOUR, residuals.iter().map(|row| (row.predicted, row.error)));
    error_chart.add_reference_line([(low, 0.0), (high, 0.0)]);
    json!({
        "fit": fit_chart.finish("Predicted", "Actual"),
        "errors": error_chart.finish("Predicted", "Actual − predicted"),
        "sample": (residuals.len() < row_count).then(|| grouped(residuals.len())),
    })
}
