//! Renders the ROC, precision-recall, calibration and lift curves, and the threshold table.

use arboret_data::metrics::{CalibrationBin, ThresholdCounts};
use arboret_explain::analysis::{ClassCurves, ClassificationScores, ThresholdRow};
use serde_json::{Value, json};

use super::chart::{Axis, Chart, Point};
use super::format::{format_colour, format_cost, format_percent, format_rate, rounded};

/// A point of a curve is drawn if it differs from the last drawn one by this much on either axis.
const MIN_STEP: f64 = 0.003;
/// The fraction of the rows whose lift is stated in words.
const TOP_FRACTION: f64 = 0.1;

/// One class of a chart.
struct Series<'a> {
    name: &'a str,
    colour: String,
    curves: &'a ClassCurves,
}

/// Null unless some class has curves.
pub fn render_section(scores: &ClassificationScores) -> Value {
    let to_series = |(position, curves): (usize, _)| {
        let &ClassCurves { class, .. } = curves;
        let colour = format_colour(if scores.omits_curves { position } else { class });
        Series { name: &scores.matrix.classes().names()[class], colour, curves }
    };
    let series: Vec<Series<'_>> = scores.curves.iter().enumerate().map(to_series).collect();
    if series.is_empty() {
        return Value::Null;
    }
    let in_use = scores.thresholds.iter().find(|row| row.is_in_use).map(|row| &row.counts);
    json!({
        "roc": render_roc(&series, in_use),
        "precision_recall": render_precision_recall(&series, in_use),
        "marks_precision": in_use.is_some_and(|counts| counts.precision().is_some()),
        "calibration": render_calibration(&series),
        "lift": in_use.map(|_| render_lift(&series[0])),
        "thresholds": Value::from_iter(scores.thresholds.iter().map(render_threshold_row)),
        "is_truncated": scores.omits_curves,
    })
}

/// Drops points that are within [`MIN_STEP`] of their predecessor, but not the last point.
fn simplify_curve(points: impl Iterator<Item = Point>) -> impl Iterator<Item = Point> {
    let (mut points, mut kept) = (points.peekable(), Vec::<Point>::new());
    while let Some((x, y)) = points.next() {
        let is_distinct = |last: &Point| (x - last.0).abs().max((y - last.1).abs()) >= MIN_STEP;
        if points.peek().is_none() || kept.last().is_none_or(is_distinct) {
            kept.push((x, y));
        }
    }
    kept.into_iter()
}

fn render_roc(series: &[Series<'_>], in_use: Option<&ThresholdCounts>) -> Value {
    let to_point = |counts: &ThresholdCounts| (counts.false_positive_rate(), counts.recall());
    let mut chart = Chart::new(Axis::from_values([0.0, 1.0]), Axis::from_values([0.0, 1.0]));
    chart.add_reference_line([(0.0, 0.0), (1.0, 1.0)]);
    for Series { name, colour, curves } in series {
        let label = format!("{name}: AUC {:.3}", curves.curve.compute_auc());
        let points = curves.curve.points().iter().map(to_point);
        chart.add_line(Some(&label), colour, simplify_curve(points));
    }
    chart.add_markers(&series[0].colour, in_use.map(to_point).into_iter());
    chart.finish("False positive rate", "True positive rate")
}

fn render_precision_recall(series: &[Series<'_>], in_use: Option<&ThresholdCounts>) -> Value {
    let to_point = |counts: &ThresholdCounts| Some((counts.recall(), counts.precision()?));
    let all_counts = series.iter().flat_map(|series| series.curves.curve.points()).chain(in_use);
    let max_precision = all_counts.filter_map(ThresholdCounts::precision).fold(0.0, f64::max);
    let y_axis = Axis::from_values([0.0, (1.1 * max_precision).min(1.0)]);
    let mut chart = Chart::new(Axis::from_values([0.0, 1.0]), y_axis);
    if let [Series { curves, .. }] = series {
        chart.add_reference_line([(0.0, curves.base_rate), (1.0, curves.base_rate)]);
    }
    for Series { name, colour, curves } in series {
        let average = curves.curve.compute_average_precision();
        // A precision holds for the whole increase in recall that precedes it, as in the average.
        let to_step = |[from, to]: &[ThresholdCounts; 2]| {
            to_point(to).map(|point| [(from.recall(), point.1), point])
        };
        let points = curves.curve.points().array_windows().filter_map(to_step).flatten();
        let label = format!("{name}: average precision {average:.3}");
        chart.add_line(Some(&label), colour, simplify_curve(points));
    }
    chart.add_markers(&series[0].colour, in_use.and_then(to_point).into_iter());
    chart.finish("Recall", "Precision")
}

fn render_calibration(series: &[Series<'_>]) -> Value {
    let to_point = |bin: &CalibrationBin| (bin.mean_probability, bin.positive_fraction);
    let bins = series.iter().flat_map(|series| &series.curves.calibration);
    let max_value = bins.map(to_point).flat_map(<[f64; 2]>::from).fold(0.0, f64::max);
    let limit = (1.1 * max_value).min(1.0);
    let axis = Axis::from_values([0.0, limit]);
    let mut chart = Chart::new(axis.clone(), axis);
    chart.add_reference_line([(0.0, 0.0), (limit, limit)]);
    for Series { name, colour, curves } in series {
        chart.add_line(Some(name), colour, curves.calibration.iter().map(to_point));
        chart.add_markers(colour, curves.calibration.iter().map(to_point));
    }
    chart.finish("Mean predicted probability", "Observed fraction")
}

fn render_lift(Series { name, colour, curves }: &Series<'_>) -> Value {
    let compute_lift = |fraction: f64| curves.curve.compute_gain(fraction) / fraction;
    let points = (1..=100).map(f64::from).map(|percent| (percent, compute_lift(percent / 100.0)));
    let max_lift = points.clone().map(|point| point.1).fold(1.0, f64::max);
    let mut chart =
        Chart::new(Axis::from_values([0.0, 100.0]), Axis::from_values([0.0, 1.06 * max_lift]));
    chart.add_reference_line([(0.0, 1.0), (100.0, 1.0)]);
    chart.add_line(Some(name), colour, points);
    json!({
        "chart": chart.finish("Rows selected, %", "Lift"),
        "top_percent": rounded(100.0 * TOP_FRACTION),
        "top_gain": format_percent(curves.curve.compute_gain(TOP_FRACTION)),
        "top_lift": format!("{:.1}", compute_lift(TOP_FRACTION)),
    })
}

fn render_threshold_row(row: &ThresholdRow) -> Value {
    let counts = &row.counts;
    json!({
        "threshold": (!counts.threshold.is_nan()).then(|| rounded(counts.threshold)),
        "is_in_use": row.is_in_use,
        "cells": [
            format_percent(counts.selected_fraction()),
            format_percent(counts.recall()),
            format_rate(counts.precision()),
            format_percent(counts.false_positive_rate()),
        ],
        "cost": row.mean_cost.map(format_cost),
    })
}
