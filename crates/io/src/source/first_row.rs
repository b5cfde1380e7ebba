//! Distinguishes a header from a row of data, by comparing its cells with the columns below them.

use std::collections::HashSet;

/// Whether `cell` is a number, with any decimal mark and digit grouping.
pub(super) fn is_number(cell: &str) -> bool {
    parse_number(cell).is_some()
}

fn parse_number(cell: &str) -> Option<f64> {
    let has_digit = cell.contains(|character: char| character.is_ascii_digit());
    has_digit.then(|| cell.replace([',', '\'', ' '], "").parse().ok())?
}

/// Whether `cell` is a number, a date, a time or an amount such as `$5` or `12 kg`.
fn is_quantity(cell: &str) -> bool {
    let start = cell.trim_start_matches(|character: char| !character.is_alphanumeric());
    start.starts_with(|character: char| character.is_ascii_digit())
}

/// Whether `cell` says nothing about its column's type: it is empty, punctuation or like `NA`.
fn is_placeholder(cell: &str) -> bool {
    !cell.contains(char::is_alphanumeric)
        || ["NA", "N/A", "#N/A", "NaN", "null"].iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// A cell of the first row, and the values below it.
struct ColumnSample<'a> {
    first: &'a str,
    values: Vec<&'a str>,
}

impl ColumnSample<'_> {
    fn holds_only(&self, predicate: impl Fn(&str) -> bool) -> bool {
        !self.values.is_empty() && self.values.iter().all(|value| predicate(value))
    }

    fn count_repeats(&self) -> usize {
        self.values.iter().filter(|&&value| value == self.first).count()
    }

    fn repeats_first(&self) -> bool {
        self.count_repeats() > 0
    }

    /// Whether the first cell is not of the type of all the values below it.
    fn has_type_mismatch(&self) -> bool {
        (self.holds_only(is_number) && !is_number(self.first))
            || (self.holds_only(is_quantity) && !is_quantity(self.first))
    }

    /// Whether the values repeat so often that a first cell that is data would recur too.
    fn has_few_categories(&self) -> bool {
        !self.values.is_empty()
            && 2 * self.values.iter().collect::<HashSet<_>>().len() <= self.values.len()
    }
}

/// The columns whose first cell is not a placeholder. Copies of the first row are left out.
fn sample_columns(rows: &[Vec<String>]) -> Vec<ColumnSample<'_>> {
    let Some((first, rest)) = rows.split_first() else { return Vec::new() };
    let has_text = first.iter().any(|cell| !is_number(cell));
    let rest: Vec<_> = rest.iter().filter(|&row| row != first || !has_text).collect();
    let columns = first.iter().enumerate().filter(|(_, cell)| !is_placeholder(cell));
    columns
        .map(|(column, first)| {
            let values = rest.iter().filter_map(|row| Some(row.get(column)?.as_str()));
            ColumnSample { first, values: values.filter(|cell| !is_placeholder(cell)).collect() }
        })
        .collect()
}

/// Whether the first of `rows` has text above a column of numbers, which marks it as a header.
pub(super) fn has_name_above_numbers(rows: &[Vec<String>]) -> bool {
    sample_columns(rows).iter().any(ColumnSample::has_type_mismatch)
}

/// Whether the first of `rows` resembles the rows below it more than it resembles a header.
pub(super) fn is_data_row(rows: &[Vec<String>]) -> bool {
    let columns = sample_columns(rows);
    if columns.iter().any(ColumnSample::has_type_mismatch) {
        return false;
    }
    let (quantities, text_columns): (Vec<_>, Vec<_>) = columns.iter().partition(|column| {
        is_quantity(column.first) && column.values.iter().all(|value| is_quantity(value))
    });
    let quantity_votes = match &quantities[..] {
        // pandas names a lone column `0`.
        [column] if column.first == "0" => 1,
        _ if are_numeric_names(&quantities, !text_columns.is_empty()) => 0,
        _ => 2 * quantities.len(),
    };
    let (repeated, unique): (Vec<&ColumnSample>, Vec<_>) =
        text_columns.iter().partition(|column| column.repeats_first());
    let header_votes = unique.iter().filter(|column| column.has_few_categories()).count();
    // A name may equal a single value by chance.
    let is_chance = quantity_votes == 0
        && repeated.len() <= unique.len()
        && repeated.iter().map(|column| column.count_repeats()).sum::<usize>() < 2;
    quantity_votes + repeated.len() > header_votes && !is_chance
}

/// Whether the first cells of `columns` are years or evenly spaced labels, such as `0,1,2`.
fn are_numeric_names(columns: &[&ColumnSample], has_text_column: bool) -> bool {
    let is_year = |cell: &str| cell.parse().is_ok_and(|year: u16| (1800..2200).contains(&year));
    if columns.iter().all(|column| is_year(column.first) && !column.holds_only(is_year)) {
        return true;
    }
    let labels: Option<Vec<i32>> = columns.iter().map(|column| column.first.parse().ok()).collect();
    let Some(labels @ [start, second, ..]) = labels.as_deref() else { return false };
    let subtract = |next: &i32, previous: &i32| i64::from(*next) - i64::from(*previous);
    let step = subtract(second, start);
    let is_plausible = match (start, step) {
        (0, 1) => true,
        (1, 1) => has_text_column,
        (_, 1..) => has_text_column && labels.len() > 2,
        _ => false,
    };
    is_plausible
        && labels.windows(2).all(|pair| subtract(&pair[1], &pair[0]) == step)
        && (has_text_column || !columns.iter().all(|column| column.repeats_first()))
}
