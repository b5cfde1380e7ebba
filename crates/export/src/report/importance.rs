//! Renders feature importances as bars.

use arboret_data::Schema;
use arboret_data::metrics::{Metric, argsort_descending};
use arboret_tree::model::Ensemble;
use serde_json::{Value, json};

use super::chart::Axis;
use super::format::format_percent;

const MAX_BARS: usize = 20;

/// Names what a permutation importance by `metric` measures, such as `increase in log loss`.
pub fn describe_metric_change(ensemble: &Ensemble, metric: Metric) -> String {
    let direction = if metric.is_higher_better() { "decrease" } else { "increase" };
    let change = format!("{direction} in {}", metric.get_title());
    let classes = ensemble.schema().classes().filter(|classes| classes.len() == 2);
    match classes.zip(ensemble.get_positive_class()) {
        Some((classes, class)) if metric == Metric::AveragePrecision => {
            format!("{change} of {}", classes.names()[class])
        }
        _ => change,
    }
}

/// The largest `values`. Without `spreads` they are shown as percentages.
pub fn render_bars(schema: &Schema, values: &[f64], spreads: Option<&[f64]>) -> Value {
    let mut shown = argsort_descending(values);
    shown.truncate(MAX_BARS);
    let get_spread = |feature: usize| spreads.map_or(0.0, |spreads| spreads[feature]);
    let get_interval = |feature: usize| {
        [values[feature] - get_spread(feature), values[feature] + get_spread(feature)]
    };
    let endpoints = shown.iter().flat_map(|&feature| get_interval(feature));
    let max_magnitude = endpoints.clone().map(f64::abs).fold(0.0, f64::max);
    let axis = Axis::from_values(endpoints.chain([0.0]));
    let decimals = (2.0 - max_magnitude.log10().floor()).clamp(0.0, 6.0) as usize;
    let render_bar = |&feature: &usize| {
        let (value, spread) = (values[feature], get_spread(feature));
        let label = match spreads {
            Some(_) => format!("{value:.decimals$} ± {spread:.decimals$}"),
            None => format_percent(value),
        };
        json!({
            "name": schema.features()[feature].name,
            "label": label,
            "ends": ([value.min(0.0), value.max(0.0)].map(|end| axis.to_position(end))),
            "whisker": spreads.map(|_| get_interval(feature).map(|end| axis.to_position(end))),
        })
    };
    let bars = Value::from_iter(shown.iter().map(render_bar));
    json!({ "rows": bars, "hidden": values.len() - shown.len() })
}
