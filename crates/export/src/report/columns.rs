//! Renders a table row for the target and for each summarized feature.

use arboret_data::encoder::ColumnType;
use arboret_data::{Field, Kind, Schema};
use arboret_explain::analysis::{Analysis, ColumnSummary, Distribution};
use serde_json::{Value, json};

use super::format::{format_percent, grouped, rounded, to_length};

const MAX_NAMED_CATEGORIES: usize = 3;

pub fn render_section(schema: &Schema, analysis: &Analysis, row_count: Option<usize>) -> Value {
    let mut columns = vec![render_column(schema.target(), analysis.target.as_ref())];
    for summary in &analysis.features {
        let mut column =
            render_column(&schema.features()[summary.feature], summary.column.as_ref());
        column["splits"] = grouped(summary.split_count).into();
        columns.push(column);
    }
    let hidden_count = schema.features().len() - analysis.features.len();
    json!({ "rows": row_count.map(grouped), "columns": columns, "hidden": hidden_count })
}

fn render_column(field: &Field, summary: Option<&ColumnSummary>) -> Value {
    let kind = match &field.kind {
        Kind::Numeric => "number".into(),
        Kind::Date => "date".into(),
        Kind::DateTime => "date and time".into(),
        Kind::Time => "time".into(),
        Kind::Ordinal(categories) => format!("{} ordered categories", grouped(categories.len())),
        kind if ColumnType::from(kind) == ColumnType::Boolean => "boolean".into(),
        Kind::Categorical(categories) if categories.len() == 1 => "1 category".into(),
        Kind::Categorical(categories) => format!("{} categories", grouped(categories.len())),
    };
    let Some(summary) = summary else { return json!({ "name": field.name, "kind": kind }) };
    let max_count = summary.histogram.iter().copied().fold(0.0, f64::max);
    json!({
        "name": field.name,
        "kind": kind,
        "values": format_distribution(&field.kind, &summary.distribution),
        "missing": grouped(summary.missing_count),
        "bins": Value::from_iter(summary.histogram.iter().map(|count| to_length(count / max_count))),
    })
}

fn format_distribution(kind: &Kind, distribution: &Distribution) -> String {
    match distribution {
        Distribution::Empty => String::new(),
        Distribution::Numeric { min, median, max } => {
            let [min, median, max] = [*min, *median, *max].map(|value| {
                if *kind == Kind::Numeric { rounded(value) } else { kind.format(value) }
            });
            format!("{min} to {max}, median {median}")
        }
        Distribution::Categorical(categories) => {
            let mut parts: Vec<_> = (categories.iter().take(MAX_NAMED_CATEGORIES))
                .map(|(name, proportion)| format!("{name} {}", format_percent(*proportion)))
                .collect();
            parts.extend((categories.len() > MAX_NAMED_CATEGORIES).then(|| "…".into()));
            parts.join(", ")
        }
    }
}
