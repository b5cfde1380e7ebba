//! A cross-validated curve.

use arboret::prune::{Curve, Measure, Point};
use arboret::{Criterion, ModelInfo, Schema};
use console::Alignment::{Left, Right};
use serde_json::{Value, json};

use super::grid::Grid;
use super::text::format_bar;

const MAX_SHOWN: usize = 40;

/// The name of a cross-validated score, which is a mean over the targets of `model`.
pub fn format_score_name(measure: Measure, model: ModelInfo<'_>) -> String {
    let name = match (measure, model.ensemble.criterion) {
        (Measure::Metric(metric), _) => metric.get_title(),
        (Measure::MeanCost, _) => "mean cost",
        (Measure::Criterion, Criterion::SquaredError) => "R²",
        (Measure::Criterion, criterion) if criterion.is_regression() => "D²",
        (Measure::Criterion, _) => "accuracy",
    };
    format_mean_name(name, model.schema())
}

/// The `name` of a score that is averaged over the targets of `schema`.
pub fn format_mean_name(name: &str, schema: &Schema) -> String {
    if schema.is_multi_output() { format!("mean {name}") } else { name.into() }
}

/// A function that draws a score as a bar, scaled from the worst of `scores` to the best.
fn create_bar_formatter(
    scores: impl Iterator<Item = f64> + Clone,
    is_higher_better: bool,
) -> impl Fn(f64) -> String {
    const MIN_LENGTH: f64 = 0.05;
    let [low, high] = [f64::min, f64::max].map(|extreme| scores.clone().fold(f64::NAN, extreme));
    move |score| {
        let advantage = if is_higher_better { score - low } else { high - score };
        let fraction = if high > low { advantage / (high - low) } else { 1.0 };
        format_bar(MIN_LENGTH + (1.0 - MIN_LENGTH) * fraction)
    }
}

/// A row per point of `curve`. `setting` and `score` are the titles of those columns.
pub fn create_grid(
    curve: &Curve<usize>,
    setting: &str,
    score: &str,
    chosen: &Point<usize>,
) -> Grid {
    let (points, best) = (curve.points(), curve.best());
    let format_bar = create_bar_formatter(
        points.iter().map(|point| point.score),
        curve.measure().is_higher_better(),
    );
    let mut grid = Grid::new([Left, Right, Right, Right, Right, Left, Left]);
    grid = grid.header(["", setting, "leaves", score, "± s.e."]);
    let stride = points.len().div_ceil(MAX_SHOWN);
    for (index, point) in points.iter().enumerate() {
        if index % stride == 0 || point == chosen || point == best {
            grid.push([
                if point == chosen { "*" } else { "" }.into(),
                point.setting.to_string(),
                format!("{:.1}", point.leaves),
                format!("{:.4}", point.score),
                format!("{:.4}", point.standard_error),
                format_bar(point.score),
                if point == best { "best" } else { "" }.into(),
            ]);
        }
    }
    grid
}

/// The name of `measure` in JSON.
pub fn get_measure_key(measure: Measure) -> &'static str {
    match measure {
        Measure::Metric(metric) => metric.name(),
        Measure::MeanCost => "mean-cost",
        Measure::Criterion => "criterion",
    }
}

pub fn to_json<S: Copy + Into<Value>>(curve: &Curve<S>, setting: &str) -> Value {
    let point = |point: &Point<S>| {
        json!({
            setting: Into::<Value>::into(point.setting),
            "score": point.score,
            "standard_error": point.standard_error,
            "leaves": point.leaves,
        })
    };
    curve.points().iter().map(point).collect()
}
