//! Rows that are not data: titles above the header, and totals below the last row.

use std::borrow::Cow;
use std::collections::HashSet;

use arboret_data::encoder::truncate_for_message;

use super::first_row::is_data_row;
use crate::{ErrorKind, OptionName, ReadOptions, Result};

/// The number of leading rows that are searched for the header.
pub(super) const HEADER_SAMPLE_ROWS: usize = 100;
const TOTALS: [&str; 13] = [
    "total",
    "totals",
    "grand total",
    "sum",
    "summe",
    "gesamt",
    "totale",
    "totaal",
    "somme",
    "合计",
    "总计",
    "合計",
    "總計",
];

/// The number of cells up to the last filled one.
pub(super) fn measure_filled_width(row: &[String]) -> usize {
    row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

/// The most frequent of a sample's `widths`; of several, the largest.
pub(super) fn find_mode(widths: impl Iterator<Item = usize>) -> usize {
    let widths: Vec<usize> = widths.collect();
    let frequency = |width: usize| widths.iter().filter(|&&other| other == width).count();
    widths.iter().copied().max_by_key(|&width| (frequency(width), width)).unwrap_or(0)
}

/// Rejects a `header_line` of 0, or one that contradicts `no_header` or `names`.
pub(super) fn validate_header_line(options: &ReadOptions) -> Result<()> {
    let kind = match options.header_line {
        Some(0) => ErrorKind::InvalidOption {
            option: OptionName::HeaderLine,
            value: "0".into(),
            expected: "at least 1",
        },
        Some(line) if !options.has_header() => ErrorKind::ConflictingHeaderLine(line),
        _ => return Ok(()),
    };
    Err(kind.into())
}

/// The names of a table that has no header: `options.names`, or else `1`, `2` and so on.
pub(super) fn assign_names(
    options: &ReadOptions,
    column_count: usize,
) -> Result<Vec<String>, ErrorKind> {
    match options.names.len() {
        0 => Ok((1..=column_count).map(|number| number.to_string()).collect()),
        name_count if name_count == column_count => {
            Ok(options.names.iter().map(|name| name.trim().into()).collect())
        }
        name_count => Err(ErrorKind::NameCount { name_count, column_count }),
    }
}

/// A header that looks like a row of data. It is rejected unless the caller knows a column by it.
#[derive(Clone)]
pub(crate) struct AmbiguousHeader {
    line: u64,
    /// For each column, whether its name also occurs as a value.
    is_repeated: Vec<bool>,
}

impl AmbiguousHeader {
    /// The first of `rows`, if it looks like data and `options` does not confirm it.
    pub(super) fn detect(rows: &[Vec<String>], line: u64, options: &ReadOptions) -> Option<Self> {
        let (header, below) = rows.split_first()?;
        let is_repeated = |(column, name)| below.iter().any(|row| row.get(column) == Some(name));
        (options.header_line.is_none() && is_data_row(rows)).then(|| Self {
            line,
            is_repeated: header.iter().enumerate().map(is_repeated).collect(),
        })
    }

    pub fn is_repeated(&self, column: usize) -> bool {
        self.is_repeated.get(column) == Some(&true)
    }

    pub fn to_error(&self) -> crate::Error {
        ErrorKind::MissingHeader { line: self.line }.on_line(self.line)
    }
}

/// Whether the first of `rows` is a header as R's `write.table` writes it: every other row has
/// one more cell, a unique row name, at its start.
pub(super) fn has_row_names(rows: &[Vec<String>]) -> bool {
    let Some((header, rows)) = rows.split_first() else { return false };
    let mut row_names = HashSet::new();
    measure_filled_width(header) == header.len()
        && rows.iter().all(|row| row.len() == header.len() + 1 && row_names.insert(&row[0]))
        && !row_names.contains(&String::new())
        // Otherwise the additional cell comes from a trailing delimiter.
        && rows.iter().any(|row| measure_filled_width(row) == row.len())
}

/// The position of the header among a table's first rows, none of which is empty. A title, a
/// comment or a `key,value` line is narrower than the table below it.
pub(super) fn find_header(rows: &[Vec<String>]) -> usize {
    let modal_width = find_mode(rows.iter().map(|row| measure_filled_width(row)));
    let is_title = |row: &Vec<String>| {
        let filled = row.iter().filter(|cell| !cell.is_empty()).count();
        let is_note = filled <= 2 || row[0].starts_with('#');
        2 * filled < modal_width || (measure_filled_width(row) < modal_width && is_note)
    };
    rows.iter().position(|row| !is_title(row)).unwrap_or(0)
}

/// Rejects a last row that starts with a word for "total", unless rows above it do so too.
pub(super) fn reject_totals_row<'a>(
    lines: &[u64],
    names: &[String],
    cell: impl Fn(usize, usize) -> Cow<'a, str>,
) -> Result<()> {
    let is_filled = |&row: &usize| (0..names.len()).any(|column| !cell(row, column).is_empty());
    let Some(last) = (1..lines.len()).rfind(is_filled) else { return Ok(()) };
    let mut row = (0..names.len()).map(|column| (column, cell(last, column)));
    let Some((column, label)) = row.find(|(_, cell)| !cell.is_empty()) else { return Ok(()) };
    let word = label.trim_end_matches([':', '：']).to_lowercase();
    if TOTALS.contains(&word.as_str()) && (0..last).all(|row| cell(row, column) != label) {
        return Err(ErrorKind::Totals(truncate_for_message(&label))
            .on_line(lines[last])
            .in_column(&names[column]));
    }
    Ok(())
}

/// Whether a row holds each column's name. An all-numeric header such as `0,1,2` is exempt, as a
/// data row can equal it.
pub(super) fn repeats_header(names: &[String], holds_name: impl Fn(usize) -> bool) -> bool {
    names.len() > 1
        && (0..names.len()).all(holds_name)
        && names.iter().any(|name| name.parse::<f64>().is_err())
}
