//! Opens an Excel workbook, and chooses its sheet.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};

use arboret_data::encoder::{Notation, fold_spelling, truncate_for_message};
use calamine::{Reader as _, SheetType, SheetVisible, Xlsx};
use zip::ZipArchive;

use super::header::validate_header_line;
use super::sheet::{FORMAT, Sheet, SheetHeader};
use super::{Block, Layout, Source, Table, call_decoder};
use crate::{Error, ErrorKind, ReadOptions, Result};

const MAX_UNPACKED_BYTES: u64 = 4 << 30;
/// Real sheets unpack to 5 to 40 times their size, and zip bombs to 1,000.
const MAX_EXPANSION: u64 = 200;
const MIN_UNPACKED_LIMIT: u64 = 32 << 20;

pub(super) fn open_xlsx(mut file: File, options: &ReadOptions) -> Result<Table> {
    validate_header_line(options)?;
    let mut merge_scanner = MergeScanner::default();
    check_archive(&file, &mut merge_scanner)?;
    file.rewind()?;
    let mut workbook = call_decoder(FORMAT, || Xlsx::new(BufReader::new(file)))?;
    let name = choose_sheet(workbook.sheets_metadata(), options.sheet.as_deref())?;
    let merged_regions = match merge_scanner.has_match {
        true => call_decoder(FORMAT, || workbook.merge_cells_by_sheet_name(&name))?,
        false => Vec::new(),
    };
    let mut sheet =
        Sheet::read(&mut workbook, &name, merged_regions).map_err(|error| error.in_rows())?;
    let alternatives = match options.sheet {
        None => list_other_sheets(workbook.sheets_metadata(), &name),
        Some(_) => Vec::new(),
    };
    let header = (sheet.take_header(options))
        .map_err(|error| suggest_sheets(error.in_rows(), &name, &alternatives))?;
    let (names, ambiguous_header) = (header.names.clone(), header.ambiguity.clone());
    let sample =
        (0..names.len()).map(|column| sheet.sample_text_cells(column, Notation::SAMPLE_ROWS));
    let notation = options.create_notation().with_sample(None, sample);
    let source =
        SheetSource { sheet: Some(sheet), name, header, alternatives, keeps_empty_rows: false };
    Ok(Table { ambiguous_header, ..Table::new(names, notation, Box::new(source)) })
}

/// The names of the visible worksheets other than `name`.
fn list_other_sheets(sheets: &[calamine::Sheet], name: &str) -> Vec<String> {
    let is_other = |sheet: &&calamine::Sheet| {
        (sheet.typ, sheet.visible) == (SheetType::WorkSheet, SheetVisible::Visible)
            && sheet.name != name
    };
    sheets.iter().filter(is_other).map(|sheet| truncate_for_message(&sheet.name)).collect()
}

/// Adds the `alternatives`, if there are any, to an `error` in the sheet `name`.
fn suggest_sheets(error: Error, name: &str, alternatives: &[String]) -> Error {
    if alternatives.is_empty() {
        return error;
    }
    let (name, alternatives) = (truncate_for_message(name), alternatives.to_vec());
    let kind = ErrorKind::InDefaultSheet { cause: error.kind, name, alternatives };
    Error { kind: Box::new(kind), ..error }
}

/// Searches a stream for the tag of merged cells. Listing them parses a sheet a second time, which
/// is skipped if the workbook has no such tag.
#[derive(Default)]
struct MergeScanner {
    /// The last bytes written, in which a match may start.
    window: Vec<u8>,
    has_match: bool,
}

impl Write for MergeScanner {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const TAG: &[u8] = b"mergeCell";
        self.window.extend_from_slice(bytes);
        self.has_match |= memchr::memmem::find(&self.window, TAG).is_some();
        self.window.drain(..self.window.len().saturating_sub(TAG.len()));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Unpacks every part to `output`, since the workbook library neither bounds what it unpacks nor
/// verifies each part's checksum.
fn check_archive(file: &File, output: &mut impl Write) -> Result<()> {
    let mut archive = call_decoder(FORMAT, || ZipArchive::new(BufReader::new(file)))?;
    let limit =
        (file.metadata()?.len() * MAX_EXPANSION).clamp(MIN_UNPACKED_LIMIT, MAX_UNPACKED_BYTES);
    let (mut unpacked, mut is_workbook) = (0, false);
    for index in 0..archive.len() {
        unpacked += call_decoder(FORMAT, || {
            let part = archive.by_index(index)?;
            let name = part.name_raw().to_ascii_lowercase();
            is_workbook |=
                memchr::memmem::find(&name, b"workbook").is_some() && name.ends_with(b".xml");
            io::copy(&mut part.take(limit - unpacked + 1), output)
        })?;
        if unpacked > limit {
            let (what, limit) = ("unpacked workbook", limit as usize);
            return Err(ErrorKind::TooLarge { what, limit, unit: "bytes" }.into());
        }
    }
    let other = || ErrorKind::OtherFormat("a zip archive other than an .xlsx workbook").into();
    is_workbook.then_some(()).ok_or_else(other)
}

/// The sheet of this name, or else the first visible one.
fn choose_sheet(sheets: &[calamine::Sheet], requested: Option<&str>) -> Result<String, ErrorKind> {
    let sheets = || sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let found = match requested {
        None => {
            sheets().find(|sheet| sheet.visible == SheetVisible::Visible).ok_or(ErrorKind::NoRows)
        }
        Some(name) => (sheets().find(|sheet| sheet.name == name))
            .or_else(|| sheets().find(|sheet| fold_spelling(&sheet.name) == fold_spelling(name)))
            .ok_or_else(|| {
                let known = sheets().map(|sheet| truncate_for_message(&sheet.name)).collect();
                ErrorKind::UnknownSheet { name: name.into(), known }
            }),
    };
    Ok(found?.name.clone())
}

struct SheetSource {
    sheet: Option<Sheet>,
    name: String,
    header: SheetHeader,
    /// The other sheets, unless this one was chosen by name.
    alternatives: Vec<String>,
    keeps_empty_rows: bool,
}

impl Source for SheetSource {
    fn next_block(&mut self, columns: &[usize]) -> Result<Option<Box<dyn Block>>> {
        let Some(mut sheet) = self.sheet.take() else { return Ok(None) };
        if let Some((line, column)) = sheet.find_unevaluated(columns) {
            let name = &self.header.names[column];
            return Err(ErrorKind::UnevaluatedFormula.on_line(line).in_column(name));
        }
        if self.keeps_empty_rows {
            sheet.insert_empty_rows(&self.header)?;
        }
        Ok(Some(Box::new(sheet)))
    }

    fn layout(&self) -> Layout {
        Layout::Sheet { name: self.name.clone(), header_row: self.header.line }
    }

    fn keep_empty_rows(&mut self) {
        self.keeps_empty_rows = true;
    }

    fn add_remedy(&self, error: Error) -> Error {
        match *error.kind {
            ErrorKind::MissingColumn(_) | ErrorKind::MissingHeader { .. } | ErrorKind::NoRows => {
                suggest_sheets(error, &self.name, &self.alternatives)
            }
            _ => error,
        }
    }
}
