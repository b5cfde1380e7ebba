use arboret::explain::Importances;
use arboret::metrics::{Metric, argsort_descending};
use arboret::{ModelInfo, Schema};
use console::Alignment::{Left, Right};
use serde_json::{Map, Value, json};

use super::grid::Grid;
use super::text::{counted, format_bar, format_heading, format_name, impurity_name};

const MAX_SHOWN: usize = 20;
/// The maximum number of features in the chart of a [`Ranking`].
const MAX_RANKED: usize = 200;

/// A bar chart of the features' fractions of the impurity decrease. If there are `corrected`
/// importances, it lists both, and ranks by those.
pub fn format_importances(
    model: ModelInfo<'_>,
    fractions: &[f64],
    corrected: Option<&Importances>,
) -> String {
    if fractions.iter().all(|&fraction| fraction == 0.0) {
        return format_heading("Importances", "none, as no split lowers the impurity");
    }
    let ranked_values = corrected.map_or(fractions, |corrected| &corrected.mean[..]);
    let order = argsort_descending(ranked_values);
    let (shown, rest) = order.split_at(order.len().min(MAX_SHOWN));
    let format_value = create_number_formatter(ranked_values.iter());
    let impurity = impurity_name(model.ensemble.criterion);
    let mut detail = format!("fraction of the {impurity} decrease");
    let mut grid = Grid::new([Left, Right, Left]);
    if corrected.is_some() {
        detail += ", and the corrected decrease on out-of-bag rows";
        grid = Grid::new([Left, Right, Right, Left]).header(["", "fraction", "corrected"]);
    }
    let list_cells = |name: String, features: &[usize]| {
        let sum = |values: &[f64]| features.iter().map(|&feature| values[feature]).sum::<f64>();
        let corrected = corrected.map(|corrected| format_value(sum(&corrected.mean)));
        [name, format!("{:.3}", sum(fractions))].into_iter().chain(corrected)
    };
    for &feature in shown {
        let (name, value) = (&model.schema().features()[feature].name, ranked_values[feature]);
        let bar = (value > 0.0).then(|| format_bar(value / ranked_values[order[0]]));
        grid.push(list_cells(format_name(name), &[feature]).chain(bar));
    }
    if !rest.is_empty() {
        grid.push(list_cells(format!("({})", counted(rest.len(), "more feature")), rest));
    }
    format!("{}{grid}", format_heading("Importances", &detail))
}

/// A function that formats each of `values` with the same number of decimals.
fn create_number_formatter<'a>(values: impl Iterator<Item = &'a f64>) -> impl Fn(f64) -> String {
    let scale = values.fold(0.0, |maximum, value| value.abs().max(maximum));
    move |value| match scale {
        0.0 | 1e-2..1e3 => format!("{value:.4}"),
        1e-4..1e-2 => format!("{value:.6}"),
        1e3..1e12 => format!("{value:.0}"),
        _ => format!("{value:.3e}"),
    }
}

/// Every feature's importance by one method.
pub struct Ranking<'a> {
    pub schema: &'a Schema,
    pub method: &'static str,
    /// The name of the measure.
    pub measure: String,
    /// The metric of permutation importance.
    pub metric: Option<Metric>,
    /// The rows that they were measured on, such as `training`, `out-of-bag` or `new`.
    pub rows: &'static str,
    /// The definition of the spread, if the method has one.
    pub spread: Option<String>,
    pub importances: Importances,
}

impl Ranking<'_> {
    /// A bar chart, the largest first.
    pub fn format_report(&self) -> String {
        let Importances { mean, spread } = &self.importances;
        let order = self.sort_features();
        let largest = mean[order[0]].max(0.0);
        let number = create_number_formatter(mean.iter().chain(spread));
        let mut grid = Grid::new([Left, Right, Left, Left]);
        for &feature in order.iter().take(MAX_RANKED) {
            let mut cells =
                vec![format_name(&self.schema.features()[feature].name), number(mean[feature])];
            cells.extend(self.spread.as_ref().map(|_| format!("± {}", number(spread[feature]))));
            cells.extend((mean[feature] > 0.0).then(|| format_bar(mean[feature] / largest)));
            grid.push(cells);
        }
        let spread = self.spread.as_ref().map_or(String::new(), |spread| format!(", ± {spread}"));
        let detail = format!("{} on {} rows{spread}", self.measure, self.rows);
        let omitted = match order.len().saturating_sub(MAX_RANKED) {
            0 => String::new(),
            count => format!("  ({} in --json)\n", counted(count, "more feature")),
        };
        format!("{}{grid}{omitted}", format_heading("Importances", &detail))
    }

    pub fn to_json(&self) -> Value {
        let by_name = |values: &[f64]| -> Map<String, Value> {
            let entry =
                |index: usize| (self.schema.features()[index].name.clone(), values[index].into());
            self.sort_features().into_iter().map(entry).collect()
        };
        json!({
            "method": self.method,
            "metric": self.metric.map(|metric| metric.name()),
            "measured_on": self.rows,
            "importances": by_name(&self.importances.mean),
            "spread": self.spread.as_ref().map(|_| by_name(&self.importances.spread)),
        })
    }

    fn sort_features(&self) -> Vec<usize> {
        argsort_descending(&self.importances.mean)
    }
}
