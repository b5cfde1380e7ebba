//! A sheet of an Excel workbook. It is loaded entirely: a sheet has at most about a million rows.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufReader};

use arboret_data::encoder::{Dictionary, NumberParser, Value, truncate_for_message};
use calamine::{DataRef, Dimensions, ExcelDateTime, Xlsx};
use indexmap::IndexSet;

use super::header::{
    AmbiguousHeader, HEADER_SAMPLE_ROWS, assign_names, find_header, reject_totals_row,
    repeats_header,
};
use super::{Block, CELL_TOO_LARGE, Cells, MAX_CELL_BYTES, call_decoder};
use crate::{ErrorKind, ReadOptions, Result};

pub const FORMAT: &str = "workbook";
const MAX_COLUMNS: u32 = 16_384;
const MAX_ROWS: usize = 1 << 20;
const MAX_CELLS: usize = 100_000_000;
const MAX_MERGED_CELLS: usize = 10_000_000;

#[derive(Clone, Copy)]
enum Cell {
    Number(f64),
    /// An index into the sheet's distinct values.
    Other(usize),
}

/// Only filled cells are stored, so memory does not depend on their coordinates.
#[derive(Default)]
pub struct Sheet {
    /// Each row's columns, in ascending order, and their values.
    rows: Vec<Vec<(u32, Cell)>>,
    lines: Vec<u64>,
    values: IndexSet<Value, foldhash::fast::RandomState>,
    /// The row number and column of each formula that has no saved value, in ascending order.
    unevaluated: Vec<(u64, usize)>,
    merged_regions: Vec<Dimensions>,
}

/// The column names of a sheet.
pub struct SheetHeader {
    pub names: Vec<String>,
    /// The row number of the header, if there is one.
    pub line: Option<u64>,
    pub ambiguity: Option<AmbiguousHeader>,
}

impl Sheet {
    pub fn read(
        workbook: &mut Xlsx<BufReader<File>>,
        name: &str,
        merged_regions: Vec<Dimensions>,
    ) -> Result<Self> {
        let mut cells = call_decoder(FORMAT, || workbook.worksheet_cells_reader(name))?;
        let (mut sheet, mut last) = (Self { merged_regions, ..Self::default() }, None);
        while let Some(cell) = call_decoder(FORMAT, || cells.next_cell_with_formula_metadata())? {
            let (row, column) = cell.pos;
            let line = u64::from(row) + 1;
            if last.replace((row, column)) >= Some((row, column)) || column >= MAX_COLUMNS {
                let cause = "a cell is out of order or out of range".into();
                return Err(ErrorKind::Damaged { format: FORMAT, cause }.on_line(line));
            }
            if cell.formula.is_some() && cell.value == DataRef::Empty {
                sheet.unevaluated.push((line, column as usize));
            }
            let value = sheet.store(&cell.value).map_err(|kind| kind.on_line(line))?;
            let Some(value) = value else { continue };
            if sheet.lines.last() != Some(&line) {
                sheet.lines.push(line);
                sheet.rows.push(Vec::with_capacity(sheet.rows.last().map_or(0, Vec::len)));
            }
            sheet.rows.last_mut().expect("a row was started").push((column, value));
        }
        Ok(sheet)
    }

    /// A cell's value, unless it is blank.
    fn store(&mut self, cell: &DataRef) -> Result<Option<Cell>, ErrorKind> {
        let from_text = |text: &str| Value::Text(text.trim().into());
        let value = match cell {
            DataRef::Int(value) => return Ok(Some(Cell::Number(*value as f64))),
            DataRef::Float(value) => return Ok(Some(Cell::Number(*value))),
            DataRef::DateTime(span) if span.is_duration() => {
                return Ok(Some(Cell::Number(count_milliseconds(span) / 1000.0)));
            }
            DataRef::DateTime(time) => {
                call_decoder(FORMAT, || io::Result::Ok(convert_date_time(time)))?
            }
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                from_text(text)
            }
            DataRef::SharedString(text) => from_text(text),
            DataRef::Bool(value) => Value::Boolean(*value),
            DataRef::Error(calamine::CellErrorType::GettingData) => from_text("#N/A"),
            DataRef::Error(error) => from_text(&error.to_string()),
            DataRef::Empty => return Ok(None),
        };
        match value.as_text() {
            Some("") => Ok(None),
            Some(text) if text.len() > MAX_CELL_BYTES => Err(CELL_TOO_LARGE),
            _ => Ok(Some(Cell::Other(self.values.insert_full(value).0))),
        }
    }

    /// Removes the header, if there is one, and all above it, and checks the rest.
    pub fn take_header(&mut self, options: &ReadOptions) -> Result<SheetHeader> {
        let first_row = match options.header_line {
            Some(line) => self.lines.partition_point(|&other| other < line),
            None if options.has_header() => find_header(&self.sample_rows()),
            None => 0,
        };
        let first_line = *self.lines.get(first_row).ok_or(ErrorKind::NoRows)?;
        self.fill_merged_regions(first_row)?;
        let header = if options.has_header() {
            let ambiguity = AmbiguousHeader::detect(&self.sample_rows(), first_line, options);
            if self.unevaluated.iter().any(|&(line, _)| line == first_line) {
                return Err(ErrorKind::UnevaluatedFormula.on_line(first_line));
            }
            let names =
                (0..self.get_width(0)).map(|column| self.get_text(0, column).into()).collect();
            self.rows.remove(0);
            SheetHeader { names, line: Some(self.lines.remove(0)), ambiguity }
        } else {
            SheetHeader { names: self.name_columns(options)?, line: None, ambiguity: None }
        };
        self.unevaluated.retain(|&(line, _)| line >= first_line);
        let names = &header.names;
        check_cell_count(self.rows.len(), names.len())?;
        for (row, &line) in self.lines.iter().enumerate() {
            if self.get_width(row) > names.len() {
                let value = truncate_for_message(&self.get_text(row, self.get_width(row) - 1));
                return Err(ErrorKind::OutsideTable { value, header_row: first_line }.on_line(line));
            }
            if repeats_header(names, |column| self.get_text(row, column) == names[column]) {
                return Err(ErrorKind::RepeatedHeader.on_line(line));
            }
        }
        if !options.no_totals {
            reject_totals_row(&self.lines, names, |row, column| self.get_text(row, column))?;
        }
        Ok(header)
    }

    /// The number of cells in `row`, up to the last filled one.
    fn get_width(&self, row: usize) -> usize {
        self.rows[row].last().map_or(0, |&(column, _)| column as usize + 1)
    }

    /// The first rows as text, with long cells truncated.
    fn sample_rows(&self) -> Vec<Vec<String>> {
        let read_row = |row| {
            (0..self.get_width(row))
                .map(move |column| truncate_for_message(&self.get_text(row, column)))
        };
        (0..self.rows.len().min(HEADER_SAMPLE_ROWS)).map(|row| read_row(row).collect()).collect()
    }

    /// Names the columns of a sheet that has no header, from column A.
    fn name_columns(&self, options: &ReadOptions) -> Result<Vec<String>, ErrorKind> {
        let widths = (0..self.rows.len()).map(|row| self.get_width(row));
        let formula_widths = self.unevaluated.iter().map(|&(_, column)| column + 1);
        assign_names(options, widths.chain(formula_widths).max().unwrap_or(0))
    }

    /// Removes the rows above `first_row`, and copies the value of each merged region to its
    /// remaining cells. A column that has no value of its own is only spacing, and stays empty.
    fn fill_merged_regions(&mut self, first_row: usize) -> Result<(), ErrorKind> {
        let get_value = |region: Dimensions| {
            let row = self.lines.binary_search(&(u64::from(region.start.0) + 1)).ok()?;
            Some((region, self.get(row, region.start.1 as usize)?))
        };
        let regions: Vec<_> = self.merged_regions.iter().copied().filter_map(get_value).collect();
        self.rows.drain(..first_row);
        self.lines.drain(..first_row);
        if regions.is_empty() {
            return Ok(());
        }
        let first_line = self.lines[0];
        let columns: BTreeSet<u32> = self.rows.iter().flatten().map(|cell| cell.0).collect();
        let (mut fills, mut cell_count) = (Vec::new(), 0_usize);
        for (Dimensions { start, end }, value) in regions {
            let lines = first_line.max(u64::from(start.0) + 1)..u64::from(end.0) + 2;
            let covered = columns.range(start.1..).take_while(move |&&column| column <= end.1);
            if lines.is_empty() || covered.clone().next().is_none() {
                continue;
            }
            let area = covered.clone().count().saturating_mul((lines.end - lines.start) as usize);
            cell_count = cell_count.saturating_add(area);
            if cell_count > MAX_MERGED_CELLS {
                let limit = MAX_MERGED_CELLS;
                return Err(ErrorKind::TooLarge { what: "sheet", limit, unit: "merged cells" });
            }
            fills.push((lines, covered.map(move |&column| (column, value))));
        }
        let mut rows: BTreeMap<_, _> = self.lines.drain(..).zip(self.rows.drain(..)).collect();
        for (lines, cells) in fills {
            lines.for_each(|line| rows.entry(line).or_default().extend(cells.clone()));
        }
        for row in rows.values_mut() {
            // The sort is stable, so a merged value replaces a stored value that it hides.
            row.reverse();
            row.sort_by_key(|cell| cell.0);
            row.dedup_by_key(|cell| cell.0);
        }
        (self.lines, self.rows) = rows.into_iter().unzip();
        Ok(())
    }

    /// Inserts the empty rows between `header` and the last filled row.
    pub fn insert_empty_rows(&mut self, header: &SheetHeader) -> Result<(), ErrorKind> {
        let (Some(&first), Some(&last)) = (self.lines.first(), self.lines.last()) else {
            return Ok(());
        };
        let first = header.line.map_or(first, |line| line + 1);
        let row_count = (last + 1 - first) as usize;
        if row_count > MAX_ROWS.max(self.rows.len()) {
            return Err(ErrorKind::TooLarge { what: "sheet", limit: MAX_ROWS, unit: "rows" });
        }
        check_cell_count(row_count, header.names.len())?;
        let mut rows = vec![Vec::new(); row_count];
        for (line, row) in self.lines.iter().zip(self.rows.drain(..)) {
            rows[(line - first) as usize] = row;
        }
        (self.lines, self.rows) = ((first..=last).collect(), rows);
        Ok(())
    }

    /// The row number and column of the first formula without a saved value in the sorted
    /// `columns`.
    pub fn find_unevaluated(&self, columns: &[usize]) -> Option<(u64, usize)> {
        self.unevaluated.iter().copied().find(|(_, column)| columns.binary_search(column).is_ok())
    }

    fn get(&self, row: usize, column: usize) -> Option<Cell> {
        let row = &self.rows[row];
        Some(row[row.binary_search_by_key(&column, |&(index, _)| index as usize).ok()?].1)
    }

    fn get_text(&self, row: usize, column: usize) -> Cow<'_, str> {
        match self.get(row, column) {
            None => "".into(),
            Some(Cell::Number(value)) => Value::Float(value).to_text().into_owned().into(),
            Some(Cell::Other(index)) => self.values[index].to_text(),
        }
    }

    /// The cells that are stored as text in a column's first rows.
    pub fn sample_text_cells(&self, column: usize, row_count: usize) -> impl Iterator<Item = &str> {
        (0..self.rows.len().min(row_count)).filter_map(move |row| match self.get(row, column)? {
            Cell::Other(index) => self.values[index].as_text(),
            Cell::Number(_) => None,
        })
    }
}

fn check_cell_count(row_count: usize, column_count: usize) -> Result<(), ErrorKind> {
    if row_count.saturating_mul(column_count) > MAX_CELLS {
        return Err(ErrorKind::TooLarge { what: "sheet", limit: MAX_CELLS, unit: "cells" });
    }
    Ok(())
}

/// Excel counts days, and shows milliseconds.
fn count_milliseconds(value: &ExcelDateTime) -> f64 {
    (value.as_f64() * 86_400_000.0).round()
}

/// A time of day, a date or a timestamp. A serial number that is none of them stays a number.
fn convert_date_time(time: &ExcelDateTime) -> Value {
    const YEAR_10000: f64 = 2_958_466.0;
    let serial = time.as_f64();
    let convert_date = || {
        let (year, month, day, hour, minute, second, millisecond) = time.to_ymd_hms_milli();
        let date = jiff::civil::Date::new(year as i16, month as i8, day as i8).ok()?;
        let days = date.duration_since(jiff::civil::date(1970, 1, 1)).as_hours() / 24;
        let seconds = 3600 * i64::from(hour) + 60 * i64::from(minute) + i64::from(second);
        Some(match 1000 * seconds + i64::from(millisecond) {
            0 => Value::Date(days as i32),
            milliseconds => Value::Timestamp {
                microseconds: 1000 * (86_400_000 * days + milliseconds),
                has_time_zone: false,
            },
        })
    };
    match serial {
        0.0..1.0 => Value::Time(1000 * count_milliseconds(time) as i64),
        1.0..YEAR_10000 => convert_date().unwrap_or(Value::Float(serial)),
        _ => Value::Float(serial),
    }
}

impl Block for Sheet {
    fn parse_cells(&self) -> Result<Box<dyn Cells + '_>> {
        Ok(Box::new(self))
    }
}

impl Cells for &Sheet {
    fn lines(&self) -> &[u64] {
        &self.lines
    }

    fn read_numbers(&self, column: usize, parser: NumberParser<'_>) -> Option<Vec<f64>> {
        let read_number = |row| match self.get(row, column) {
            None => Some(f64::NAN),
            Some(Cell::Number(value)) => Some(value),
            Some(Cell::Other(index)) => parser.parse(self.values[index].as_text()?),
        };
        (0..self.rows.len()).map(read_number).collect()
    }

    fn read_dictionary(&self, column: usize) -> Result<Dictionary> {
        // A cell is keyed by its index, so that a long text is neither copied nor hashed per row.
        let get_key = |row| match self.get(row, column) {
            None => (None, None),
            Some(Cell::Number(value)) => (Some(value.to_bits()), None),
            Some(Cell::Other(index)) => (None, Some(index)),
        };
        Ok(Dictionary::from_keys((0..self.rows.len()).map(get_key), |key| match key {
            (Some(bits), _) => Value::Float(f64::from_bits(bits)),
            (_, Some(index)) => self.values[index].clone(),
            _ => Value::Missing,
        }))
    }
}
