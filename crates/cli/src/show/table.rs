//! The summary of a training table: its layout, features and target.

use arboret::data::encoder::ColumnType;
use arboret::data::{Field, Kind, Labels};
use arboret::io::{ColumnSummary, Summary};
use arboret::{Column, DatasetRef, Result};
use console::Alignment::{Left, Right};
use console::measure_text_width;
use rayon::prelude::*;

use super::grid::Grid;
use super::text::{counted, format_heading, format_name, grouped, rounded};

const MAX_SHOWN: usize = 24;
const LIST_WIDTH: usize = 44;

pub fn format_table(data: DatasetRef<'_>, summary: &Summary) -> Result<String> {
    let labels = data.labels();
    let mut grid =
        Grid::new([Left, Left, Right, Left]).header(["column", "kind", "missing", "values"]);
    let format_feature = |(index, feature): (usize, &ColumnSummary)| {
        let missing = if feature.missing == 0 { String::new() } else { grouped(feature.missing) };
        let values = match feature.kind.categories() {
            Some(categories) => {
                format_list(categories.names().iter().map(|category| format_name(category)))
            }
            None => format_range(&feature.kind, &find_extremes(data, index)?),
        };
        Ok([format_name(&feature.name), format_kind(&feature.kind), missing, values])
    };
    let features = summary.features.par_iter().take(MAX_SHOWN).enumerate();
    for row in features.map(format_feature).collect::<Result<Vec<_>>>()? {
        grid.push(row);
    }
    for (column, reason) in summary.left_out.iter().take(MAX_SHOWN) {
        grid.push([format_name(column), "left out".into(), String::new(), reason.to_string()]);
    }
    let size = format!(
        "{}{}, {} ({})",
        counted(labels.n_rows(), "row"),
        if labels.weights().is_some() { " with weights" } else { "" },
        counted(summary.features.len(), "feature"),
        summary.layout,
    );
    Ok(format!(
        "{}{grid}{}\n{}",
        format_heading("Table", &size),
        format_omitted_counts(summary),
        format_targets(labels)
    ))
}

/// The minimum and the maximum of a numeric feature; NaN if it has no value.
fn find_extremes(data: DatasetRef<'_>, feature: usize) -> Result<[f64; 2]> {
    const BLOCK_ROWS: usize = 1 << 14;
    let include_value = |[low, high]: [f64; 2], value: f64| [low.min(value), high.max(value)];
    let (row_count, mut extremes, mut values) = (data.labels().n_rows(), [f64::NAN; 2], Vec::new());
    for start in (0..row_count).step_by(BLOCK_ROWS) {
        values.resize(BLOCK_ROWS.min(row_count - start), 0.0);
        match data {
            DatasetRef::Disk(data) => data.columns()[feature].read(start, &mut values)?,
            DatasetRef::Memory(data) => (start..)
                .zip(&mut values)
                .for_each(|(row, value)| *value = data.features().get(row, feature)),
        }
        extremes = values.iter().copied().fold(extremes, include_value);
    }
    Ok(extremes)
}

fn format_omitted_counts(summary: &Summary) -> String {
    let features = summary.features.get(MAX_SHOWN..).unwrap_or_default();
    let categorical = features.iter().filter(|feature| feature.kind.categories().is_some()).count();
    let left_out = summary.left_out.len().saturating_sub(MAX_SHOWN);
    let parts: Vec<_> = [
        (features.len() - categorical, "numeric"),
        (categorical, "categorical"),
        (left_out, "left out"),
    ]
    .iter()
    .filter(|(count, _)| *count > 0)
    .map(|(count, kind)| format!("{} more {kind}", grouped(*count)))
    .collect();
    if parts.is_empty() { String::new() } else { format!("  ({})\n", parts.join(", ")) }
}

fn format_targets(labels: &Labels) -> String {
    let targets = labels.schema().targets().iter().zip(labels.targets());
    let lines: String = targets.take(MAX_SHOWN).map(format_target).collect();
    match labels.targets().len().saturating_sub(MAX_SHOWN) {
        0 => lines,
        omitted => format!("{lines}  ({})\n", counted(omitted, "more target")),
    }
}

fn format_target((field, target): (&Field, &Column)) -> String {
    let detail = match field.kind.levels() {
        None => format!(
            "regression, {}",
            format_range(&field.kind, target.numbers().unwrap_or_default())
        ),
        Some(classes) => {
            let mut counts = vec![0; classes.len()];
            for &code in target.codes().unwrap_or_default() {
                counts[code as usize] += 1;
            }
            let sizes = classes.names().iter().zip(counts);
            let sizes =
                sizes.map(|(class, rows)| format!("{} ({})", format_name(class), grouped(rows)));
            format!("{}: {}", counted(classes.len(), "class"), format_list(sizes))
        }
    };
    format_heading("Target", &format!("{}; {detail}", format_name(&field.name)))
}

fn format_kind(kind: &Kind) -> String {
    let format_count = |count: usize, qualifier: &str| {
        let noun = if count == 1 { "category" } else { "categories" };
        format!("{} {qualifier}{noun}", grouped(count))
    };
    match (ColumnType::from(kind), kind.categories()) {
        (ColumnType::Category, Some(categories)) => format_count(categories.len(), ""),
        (ColumnType::OrderedCategory, Some(categories)) => {
            format_count(categories.len(), "ordered ")
        }
        (column_type, _) => column_type.to_string(),
    }
}

fn format_range(kind: &Kind, values: &[f64]) -> String {
    let show = |value| if *kind == Kind::Numeric { rounded(value) } else { kind.format(value) };
    // `min` and `max` ignore NaN.
    match [f64::min, f64::max].map(|extreme| values.iter().copied().fold(f64::NAN, extreme)) {
        [low, _] if low.is_nan() => String::new(),
        [low, high] if low == high => format!("always {}", show(low)),
        [low, high] => format!("{} to {}", show(low), show(high)),
    }
}

/// As many of the items as fit on a line.
fn format_list(mut items: impl Iterator<Item = String>) -> String {
    let mut line = items.next().unwrap_or_default();
    for item in items {
        if measure_text_width(&line) + measure_text_width(&item) > LIST_WIDTH {
            return line + ", …";
        }
        line = format!("{line}, {item}");
    }
    line
}
