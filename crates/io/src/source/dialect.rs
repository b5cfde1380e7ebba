//! Chooses the dialect of delimited text from its first lines.

use std::borrow::Cow;

use csv_nose::Sniffer;
use memchr::{memchr_iter, memrchr};

use super::first_row::{has_name_above_numbers, is_data_row, is_number};
use super::header::{HEADER_SAMPLE_ROWS, find_mode, has_row_names, measure_filled_width};
use super::records::{Dialect, Records};
use crate::{ErrorKind, OptionName, ReadOptions, Result};

/// Parses Excel's `sep=;` line.
pub(super) fn parse_declared_delimiter(text: &[u8]) -> Option<u8> {
    match text.strip_prefix(b"\"").unwrap_or(text) {
        [b's', b'e', b'p', b'=', delimiter, ..] if delimiter.is_ascii() => Some(*delimiter),
        _ => None,
    }
}

/// The first complete lines of `text`. If `is_prefix` is set, the file continues after `text`.
pub(super) fn sample_lines(text: &[u8], is_prefix: bool) -> Cow<'_, str> {
    let last_line_end = || memrchr(b'\n', text).filter(|_| is_prefix);
    let end = memchr_iter(b'\n', text).nth(HEADER_SAMPLE_ROWS - 1).or_else(last_line_end);
    String::from_utf8_lossy(&text[..end.unwrap_or(text.len())])
}

/// Whether `sample` is quoted CSV from R's `write.table`, which escapes a quote as `\"`.
pub(super) fn has_backslash_escapes(sample: &str, dialect: Dialect) -> bool {
    matches!(dialect, Dialect::Csv(_))
        && sample.starts_with('"')
        && has_row_names(&split_rows(&sample.replace("\\\"", "\"\""), dialect))
}

/// The dialect that `options` or a `sep=` line selects, or else the one that fits `sample`.
pub(super) fn choose_dialect(
    sample: &str,
    declared: Option<u8>,
    options: &ReadOptions,
) -> Result<Dialect> {
    match options.delimiter {
        Some(' ') if !is_single_spaced(sample) => Ok(Dialect::WHITESPACE),
        Some(given) if given.is_ascii() && !"\"\r\n".contains(given) => {
            Ok(Dialect::Csv(given as u8))
        }
        Some(given) => {
            let expected = "an ASCII character other than a quote or a line end";
            Err(ErrorKind::InvalidOption {
                option: OptionName::Delimiter,
                value: given.into(),
                expected,
            }
            .into())
        }
        None => match declared {
            Some(delimiter) => Ok(Dialect::Csv(delimiter)),
            None => Ok(detect_dialect(sample, options)),
        },
    }
}

/// Whether commas split `sample` into rows of equal width, and no other delimiter occurs. Two
/// columns are too few, as they may be one column with decimal commas.
fn is_plainly_comma_delimited(sample: &str) -> bool {
    if sample.contains([';', '\t', '|']) {
        return false;
    }
    let rows = split_rows(sample, Dialect::Csv(b','));
    rows.len() > 1 && rows[0].len() > 2 && rows.iter().all(|row| row.len() == rows[0].len())
}

fn sniff_delimiter(sample: &str) -> Option<u8> {
    let delimiter = Sniffer::new().sniff_bytes(sample.as_bytes()).ok()?.dialect.delimiter;
    // In a table of one column, the sniffer selects a space or a slash within the cells.
    b",;\t|".contains(&delimiter).then_some(delimiter)
}

fn detect_dialect(sample: &str, options: &ReadOptions) -> Dialect {
    // The sniffer first compiles its regular expressions, which takes as long as reading megabytes.
    let sniffed =
        if is_plainly_comma_delimited(sample) { Some(b',') } else { sniff_delimiter(sample) };
    let tab_line_count = sample.lines().filter(|line| line.contains('\t')).count();
    let has_tabs = 2 * tab_line_count > sample.lines().count();
    let delimiter = sniffed.unwrap_or(if has_tabs { b'\t' } else { b',' });
    if !sample.contains([' ', '\t']) || options.names.len() == 1 {
        return Dialect::Csv(delimiter);
    }
    let rows = split_rows(sample, Dialect::Csv(delimiter));
    let mut tokens = split_rows(sample, Dialect::WHITESPACE);
    tokens.drain(..tokens.iter().take_while(|row| row[0] == "#").count());
    let is_quoted = sample.lines().next().is_some_and(|line| line.contains("\" \""))
        || sample.lines().take(2).all(|line| line.starts_with('"'));
    let is_delimited = match delimiter {
        _ if find_mode(rows.iter().map(Vec::len)) < 2 => false,
        b'\t' => is_tab_delimited(&rows) || !is_rectangular(&tokens),
        _ => !is_inside_tokens(delimiter.into(), &tokens, is_quoted),
    };
    if is_delimited {
        Dialect::Csv(delimiter)
    } else if is_token_table(&tokens, is_quoted, options) {
        let has_empty_cells = !is_rectangular(&tokens) && is_single_spaced(sample);
        if has_empty_cells { Dialect::Csv(b' ') } else { Dialect::WHITESPACE }
    } else {
        Dialect::Csv(delimiter)
    }
}

/// The non-empty rows of `sample`, up to the first syntax error.
fn split_rows(sample: &str, dialect: Dialect) -> Vec<Vec<String>> {
    let mut records = Records::new(sample, 1, dialect);
    let rows = std::iter::from_fn(|| records.read_record().ok()?.map(|_| records.collect_cells()));
    rows.filter(|row| measure_filled_width(row) > 0).collect()
}

/// Whether all rows have one width, except for a header that lacks the column of row names.
fn is_rectangular(rows: &[Vec<String>]) -> bool {
    rows.iter().all(|row| row.len() == rows[0].len()) || has_row_names(rows)
}

/// Whether each single space is a delimiter, so that two in a row enclose an empty cell.
fn is_single_spaced(sample: &str) -> bool {
    let rows = split_rows(sample, Dialect::Csv(b' '));
    let is_padding = |column: usize| rows.iter().all(|row| row[column].is_empty());
    !sample.contains('\t')
        && rows.iter().all(|row| row.len() == rows[0].len())
        && !(0..rows.first().map_or(0, Vec::len)).any(is_padding)
}

/// Whether tabs delimit the cells of `rows`, and are not merely part of their alignment.
fn is_tab_delimited(rows: &[Vec<String>]) -> bool {
    let width = find_mode(rows.iter().map(Vec::len));
    let (titles, table) = rows.split_at(rows.iter().take_while(|row| row.len() < width).count());
    let has_spaced_header = titles.last().is_some_and(|row| row.len() == 1) && is_data_row(table);
    let holds_several_numbers =
        |cell: &String| cell.split_ascii_whitespace().filter(|token| is_number(token)).count() >= 3;
    table.iter().all(|row| row.len() >= width && measure_filled_width(row) <= width)
        && !has_spaced_header
        && !table.iter().skip(1).any(|row| row.iter().any(holds_several_numbers))
}

/// Whether `delimiter` is absent from the header, and elsewhere is quoted or a decimal mark.
fn is_inside_tokens(delimiter: char, tokens: &[Vec<String>], is_quoted: bool) -> bool {
    let Some((header, rows)) = tokens.split_first() else { return false };
    let is_intact = |token: &String| !token.contains(delimiter) || is_number(token);
    !header.iter().any(|name| name.contains(delimiter))
        && is_rectangular(tokens)
        && ((is_quoted && header.len() > 1) || rows.iter().flatten().all(is_intact))
}

/// Whether `tokens` form a table, and are not the words of a single text column.
fn is_token_table(tokens: &[Vec<String>], is_quoted: bool, options: &ReadOptions) -> bool {
    let width = find_mode(tokens.iter().map(Vec::len));
    if width < 2 {
        return false;
    }
    if has_row_names(tokens) {
        return is_quoted || width > 2;
    }
    let title_count = tokens.iter().take_while(|row| row.len() != width).count();
    let table = &tokens[title_count..];
    let full_row_count = table.iter().filter(|row| row.len() == width).count();
    let has_numbers = || table.iter().flatten().any(|token| is_number(token));
    // A few ragged rows do not change the dialect: they are reported when they are parsed.
    (title_count == 0 || has_name_above_numbers(table))
        && 2 * full_row_count > table.len()
        && (!options.no_header || is_quoted || width > 2 || has_numbers())
}

#[cfg(test)]
mod tests {
    use arboret_data::Random;

    use super::*;

    #[test]
    fn the_sniffer_agrees_on_plainly_comma_delimited_text() {
        let cells = ["", "1", "234", "2.5", "a", "a b", "12:30", "1/2/2020", "it's", "\"x, y\""];
        let mut random = Random::new(1);
        for _ in 0..300 {
            let (row_count, column_count) = (2 + random.below(8), 3 + random.below(4));
            let choices = [(); 3].map(|()| cells[random.below(cells.len())]);
            let mut create_row =
                || Vec::from_iter((0..column_count).map(|_| choices[random.below(3)])).join(",");
            let sample = Vec::from_iter((0..row_count).map(|_| create_row())).join("\n");
            if is_plainly_comma_delimited(&sample) {
                assert_eq!(sniff_delimiter(&sample).unwrap_or(b','), b',', "{sample}");
            }
        }
    }
}
