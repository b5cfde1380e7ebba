//! Splits a segment of delimited text into cells.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use arboret_data::encoder::{Dictionary, NumberParser, Value};
use memchr::memchr;

use super::cell_key::CellKey;
use super::header::{reject_totals_row, repeats_header};
use super::records::{Dialect, Records};
use super::segments::Segment;
use super::separators::find_cell_bounds;
use super::{Block, Cells, MAX_CELL_BYTES};
use crate::{ErrorKind, Result};

/// The settings that are common to all blocks of a table.
#[derive(Clone)]
pub(super) struct TextFormat {
    pub names: Vec<String>,
    /// The line of the header or, if there is none, of the first row.
    pub first_line: u64,
    pub dialect: Dialect,
    pub rejects_totals: bool,
    pub keeps_empty_rows: bool,
}

pub(super) struct TextBlock {
    pub segment: Segment,
    pub format: Arc<TextFormat>,
}

impl Block for TextBlock {
    fn parse_cells(&self) -> Result<Box<dyn Cells + '_>> {
        Ok(Box::new(self.parse_rows()?))
    }

    fn count_bytes(&self) -> usize {
        self.segment.text.len()
    }
}

impl TextBlock {
    pub fn parse_rows(&self) -> Result<TextCells<'_>> {
        let cells = self.parse_in_place().map_or_else(|| self.parse_records(), Ok)?;
        if self.format.rejects_totals && self.segment.is_last {
            let cell = |row, column| cells.get(row, column).trim().into();
            reject_totals_row(&cells.lines, &self.format.names, cell)?;
        }
        Ok(cells)
    }

    /// Parses a block that has only simple quotes and full, non-empty rows, without copying its cells.
    fn parse_in_place(&self) -> Option<TextCells<'_>> {
        let TextFormat { names, dialect: Dialect::Csv(delimiter), .. } = &*self.format else {
            return None;
        };
        let (text, width) = (self.segment.text.as_str(), names.len());
        // The `csv` crate removes a leading byte-order mark.
        if !text.ends_with('\n') || text.starts_with('\u{feff}') {
            return None;
        }
        let (bounds, row_count) = find_cell_bounds(text.as_bytes(), *delimiter)?;
        let is_whole_line = |row: usize| {
            let (start, end) = (bounds[row * width] as usize, bounds[(row + 1) * width] as usize);
            text.as_bytes()[end - 1] == b'\n' && end - start <= MAX_CELL_BYTES
        };
        if bounds.len() - 1 != row_count * width || !(0..row_count).all(is_whole_line) {
            return None;
        }
        let cells = TextCells {
            text: text.into(),
            bounds,
            separator_length: 1,
            has_quotes: memchr(b'"', text.as_bytes()).is_some(),
            width,
            lines: (self.segment.first_line..).take(row_count).collect(),
        };
        let is_ordinary = |row: usize| {
            !repeats_header(names, |column| cells.get(row, column).trim() == names[column])
                && !(0..width).all(|column| is_blank(cells.get(row, column).as_bytes()))
        };
        (0..row_count).all(is_ordinary).then_some(cells)
    }

    fn parse_records(&self) -> Result<TextCells<'_>> {
        let TextFormat { names, first_line, dialect, keeps_empty_rows, .. } = &*self.format;
        let width = names.len();
        // In a table of one column, an empty line is a row, except at the end of the file.
        let keeps_empty_lines =
            *keeps_empty_rows && width == 1 && matches!(dialect, Dialect::Csv(_));
        let input = match &self.segment {
            Segment { text, is_last: true, .. } if keeps_empty_lines => text.trim_end(),
            Segment { text, .. } => text,
        };
        let mut records = Records::new(input, self.segment.first_line, *dialect);
        let mut text = Vec::with_capacity(input.len());
        let mut bounds = Vec::with_capacity(input.len() / 4);
        bounds.push(0);
        let mut lines = Vec::new();
        loop {
            let next_line = records.position.line;
            let line = records.read_record()?;
            if keeps_empty_lines {
                lines.extend(next_line..line.unwrap_or(records.position.line));
                bounds.resize(lines.len() + 1, text.len() as u32);
            }
            let (Some(line), record) = (line, &records.record) else { break };
            let is_kept = keeps_empty_lines || (*keeps_empty_rows && record.len() > 1);
            if !is_kept && record.iter().all(is_blank) {
                continue;
            }
            if record.len() != width
                && (record.len() < width || !record.iter().skip(width).all(is_blank))
            {
                let (found, first_line) = (record.len(), *first_line);
                let delimiter = dialect.get_delimiter();
                let kind = ErrorKind::Ragged { found, expected: width, first_line, delimiter };
                return Err(kind.on_line(line));
            }
            if repeats_header(names, |column| {
                record[column].trim_ascii() == names[column].as_bytes()
            }) {
                return Err(ErrorKind::RepeatedHeader.on_line(line));
            }
            let (start, mut end) = (text.len(), text.len());
            bounds.extend(record.iter().take(width).map(|cell| {
                end += cell.len();
                end as u32
            }));
            text.extend_from_slice(&record.as_slice()[..end - start]);
            lines.push(line);
        }
        let text = String::from_utf8(text).expect("decoded text, split at ASCII characters");
        Ok(TextCells {
            text: text.into(),
            bounds,
            separator_length: 0,
            has_quotes: false,
            width,
            lines,
        })
    }
}

fn is_blank(cell: &[u8]) -> bool {
    !cell.first().is_some_and(u8::is_ascii_graphic)
        && String::from_utf8_lossy(cell).trim().is_empty()
}

/// Rows of equal width, in one buffer.
#[derive(Default)]
pub struct TextCells<'a> {
    text: Cow<'a, str>,
    /// The start offset of each cell in row-major order, followed by an end sentinel.
    bounds: Vec<u32>,
    /// The bytes between one cell's end and the next one's start.
    separator_length: u32,
    /// Whether a cell that starts with a quote is enclosed in quotes, which are not part of it.
    has_quotes: bool,
    width: usize,
    lines: Vec<u64>,
}

impl TextCells<'_> {
    /// A column's cells, with any spaces around them.
    pub fn column(&self, column: usize) -> impl Iterator<Item = &str> {
        (0..self.lines.len()).map(move |row| self.get(row, column))
    }

    #[inline]
    fn get(&self, row: usize, column: usize) -> &str {
        &self.text[self.get_range(row * self.width + column)]
    }

    /// The bytes of the cell with this row-major `index`.
    #[inline(always)]
    fn get_range(&self, index: usize) -> Range<usize> {
        let (start, end) = (self.bounds[index], self.bounds[index + 1] - self.separator_length);
        let quote_length =
            u32::from(self.has_quotes && self.text.as_bytes()[start as usize] == b'"');
        (start + quote_length) as usize..(end - quote_length) as usize
    }
}

impl Cells for TextCells<'_> {
    fn lines(&self) -> &[u64] {
        &self.lines
    }

    fn read_numbers(&self, column: usize, parser: NumberParser<'_>) -> Option<Vec<f64>> {
        let (mut values, text) = (vec![0.0; self.lines.len()], &*self.text);
        for (row, value) in values.iter_mut().enumerate() {
            *value = parser.parse_range(text, self.get_range(row * self.width + column))?;
        }
        Some(values)
    }

    fn read_dictionary(&self, column: usize) -> Result<Dictionary> {
        let ranges = (0..self.lines.len()).map(|row| self.get_range(row * self.width + column));
        let keys = ranges.map(|range| CellKey::new(&self.text, range));
        Ok(Dictionary::from_keys(keys, |key| Value::Text(key.to_text())))
    }

    fn visit_text(&self, column: usize, visit: &mut dyn FnMut(Option<&str>)) {
        self.column(column).for_each(|cell| visit(Some(cell.trim())));
    }
}
