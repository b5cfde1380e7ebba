//! Finds the column names of delimited text, and the start of its rows.

use super::first_row::{is_data_row, is_number};
use super::header::{
    AmbiguousHeader, HEADER_SAMPLE_ROWS, assign_names, find_header, find_mode, has_row_names,
    measure_filled_width,
};
use super::records::{Dialect, Position, Records};
use super::segments::Segment;
use crate::{ErrorKind, ReadOptions, Result};

/// Fewer unquoted rows with one additional comma may hold decimal commas, and not row names.
const MIN_UNQUOTED_ROW_NAMES: usize = 3;

pub(super) struct TextHeader {
    pub names: Vec<String>,
    /// The line of the header or, if there is none, of the first row.
    pub line: u64,
    /// Whether the first column holds row names, for which the header has no cell.
    pub has_row_names: bool,
    pub ambiguity: Option<AmbiguousHeader>,
}

/// The first non-empty rows of a segment.
#[derive(Default)]
struct Sample {
    rows: Vec<Vec<String>>,
    lines: Vec<u64>,
    /// The position after each row.
    ends: Vec<Position>,
}

/// Removes the header, if there is one, and all titles from `segment`.
pub(super) fn take_header(
    segment: &mut Segment,
    dialect: Dialect,
    options: &ReadOptions,
) -> Result<TextHeader> {
    let sample = Sample::read(segment, dialect)?;
    let is_comment = |row: &&Vec<String>| dialect == Dialect::WHITESPACE && row[0] == "#";
    let comment_count = match options.header_line {
        None => sample.rows.iter().take_while(is_comment).count(),
        Some(_) => 0,
    };
    if comment_count == sample.rows.len() {
        return Err(ErrorKind::NoRows.into());
    }
    let (header, first_row) = if options.has_header() {
        sample.parse_header(comment_count, segment, dialect, options)?
    } else {
        sample.name_columns(comment_count, options)?
    };
    if let Some(previous_row) = first_row.checked_sub(1) {
        let Position { offset, line } = sample.ends[previous_row];
        segment.text.drain(..offset);
        segment.first_line = line;
    }
    Ok(header)
}

impl Sample {
    fn read(segment: &Segment, dialect: Dialect) -> Result<Self> {
        let mut records = Records::new(&segment.text, segment.first_line, dialect);
        let mut sample = Self::default();
        while sample.rows.len() < HEADER_SAMPLE_ROWS
            && let Some(line) = records.read_record()?
        {
            let row = records.collect_cells();
            if measure_filled_width(&row) > 0 {
                sample.rows.push(row);
                sample.lines.push(line);
                sample.ends.push(records.position);
            }
        }
        Ok(sample)
    }

    /// Finds the header at or after the row `start`. Returns it with the index of the next row.
    fn parse_header(
        &self,
        start: usize,
        segment: &Segment,
        dialect: Dialect,
        options: &ReadOptions,
    ) -> Result<(TextHeader, usize)> {
        let rows = &self.rows;
        let is_above_row_names = |index: usize| {
            let next_row = self.ends[index].offset;
            let is_unambiguous = segment.text[next_row..].starts_with('"')
                || (rows[index].len() > 1
                    && (dialect != Dialect::Csv(b',')
                        || rows.len() - index > MIN_UNQUOTED_ROW_NAMES));
            is_unambiguous && has_row_names(&rows[index..])
        };
        let mut index = match options.header_line {
            None => start + find_header(&rows[start..]),
            Some(_) => start,
        };
        // A short header above row names has the width of a title.
        if index > start && is_above_row_names(index - 1) && is_data_row(&rows[index..]) {
            index -= 1;
        }
        let (line, has_row_names) = (self.lines[index], is_above_row_names(index));
        let mut names = rows[index][..measure_filled_width(&rows[index])].to_vec();
        if has_row_names {
            names.insert(0, String::new());
        }
        let ambiguity =
            AmbiguousHeader::detect(&rows[index..], line, options).filter(|_| !has_row_names);
        Ok((TextHeader { names, line, has_row_names, ambiguity }, index + 1))
    }

    /// Names the columns of a table that has no header. Returns the names with
    /// the index of the first row of data, which is at or after `start`.
    fn name_columns(&self, start: usize, options: &ReadOptions) -> Result<(TextHeader, usize)> {
        let modal_width = find_mode(self.rows[start..].iter().map(Vec::len));
        // Only a line with too few delimiters is a title: a row of mostly empty cells is data.
        let is_title = |row: &&Vec<String>| {
            row.len() < modal_width
                && (row[0].starts_with('#') || (row.len() == 1 && !is_number(&row[0])))
        };
        let index = start + self.rows[start..].iter().take_while(is_title).count();
        let (row, line) = (&self.rows[index], self.lines[index]);
        // Empty cells at the end of the row need no name: they may be trailing delimiters.
        let column_count = match options.names.len() {
            0 => row.len(),
            name_count => name_count.clamp(measure_filled_width(row), row.len()),
        };
        let names = assign_names(options, column_count).map_err(|error| error.on_line(line))?;
        Ok((TextHeader { names, line, has_row_names: false, ambiguity: None }, index))
    }
}
