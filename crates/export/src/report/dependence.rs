//! Renders the partial dependence plots.

use arboret_data::Schema;
use arboret_data::metrics::select_largest;
use arboret_explain::analysis::{Analysis, FeatureDependence};
use serde_json::{Value, json};

use super::chart::{Axis, Chart, find_extent};
use super::format::{ACCENT_COLOUR, format_colour, grouped, rounded};

const MAX_SERIES: usize = 4;
const MAX_CATEGORIES: usize = 10;

/// An output that every plot shows.
struct Series {
    output: usize,
    colour: String,
}

/// All plots have the same scale, so that they can be compared.
pub fn render_section(schema: &Schema, analysis: &Analysis) -> Value {
    let plots = &analysis.dependences;
    let list_values = |output: usize| {
        plots.iter().flat_map(move |plot| plot.dependence.values.column(output).to_vec())
    };
    let compute_span =
        |output| find_extent(list_values(output)).map_or(0.0, |(low, high)| high - low);
    let outputs = match (analysis.options.positive_class, schema.n_outputs()) {
        (Some(class), _) => vec![class],
        (None, count) => select_largest(&Vec::from_iter((0..count).map(compute_span)), MAX_SERIES),
    };
    let is_truncated = analysis.options.positive_class.is_none() && schema.n_outputs() > MAX_SERIES;
    let to_series = |(position, &output): (usize, &usize)| {
        let colour = match schema.classes() {
            Some(_) => format_colour(if is_truncated { position } else { output }),
            None => ACCENT_COLOUR.into(),
        };
        Series { output, colour }
    };
    let series: Vec<_> = outputs.iter().enumerate().map(to_series).collect();
    let axis =
        Axis::from_values(outputs.iter().flat_map(|&output| list_values(output))).with_padding();
    let legend = schema.classes().map(|classes| {
        let render_entry =
            |series: &Series| json!({ "name": classes.names()[series.output], "colour": series.colour });
        Value::from_iter(series.iter().map(render_entry))
    });
    json!({
        "plots": Value::from_iter(plots.iter().map(|plot| render_plot(schema, plot, &series, &axis))),
        "legend": legend,
        "is_truncated": is_truncated,
        "rows": grouped(analysis.dependence_row_count),
    })
}

fn render_plot(schema: &Schema, plot: &FeatureDependence, series: &[Series], axis: &Axis) -> Value {
    let field = &schema.features()[plot.feature];
    let (grid, values) = (&plot.dependence.grid, &plot.dependence.values);
    let title = if schema.classes().is_some() { "Probability" } else { "Prediction" };
    let Some(categories) = field.kind.levels() else {
        let x_axis = Axis::from_values(grid.iter().copied()).with_kind(&field.kind);
        let mut chart = Chart::new(x_axis, axis.clone());
        for Series { output, colour } in series {
            chart.add_line(None, colour, grid.iter().copied().zip(values.column(*output).to_vec()));
        }
        return json!({ "name": field.name, "chart": chart.finish("", title) });
    };
    let mut shown = select_largest(&plot.category_counts, MAX_CATEGORIES);
    let sort_values = values.column(series[0].output);
    shown.sort_by(|&a, &b| sort_values[b].total_cmp(&sort_values[a]));
    let render_category = |&code: &usize| {
        let render_dot = |Series { output, colour }: &Series| {
            let value = values[[code, *output]];
            json!({ "position": axis.to_position(value), "colour": colour, "label": rounded(value) })
        };
        let dots = Value::from_iter(series.iter().map(render_dot));
        json!({ "name": categories.names()[code], "dots": dots })
    };
    json!({
        "name": field.name,
        "categories": Value::from_iter(shown.iter().map(render_category)),
        "ticks": axis.render_ticks(),
        "measure": title,
        "hidden": categories.len() - shown.len(),
    })
}
