//! Iterates over the rows of a segment of text, in any dialect.

use arboret_data::Schema;
use csv::ByteRecord;

use super::tokens::{Syntax, split_tokens};
use super::{CELL_TOO_LARGE, MAX_CELL_BYTES};
use crate::{ErrorKind, Result};

/// How the cells of a row are separated.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// CSV with this delimiter. A quoted cell may span lines.
    Csv(u8),
    /// One row per line, split at runs of separators.
    Tokens(Syntax),
}

impl Dialect {
    pub const WHITESPACE: Self = Self::Tokens(Syntax::Whitespace);
    pub const ARFF: Self = Self::Tokens(Syntax::Arff);

    /// The delimiter that messages and the layout report.
    pub fn get_delimiter(self) -> char {
        match self {
            Self::Csv(delimiter) => delimiter.into(),
            Self::Tokens(Syntax::Whitespace) => ' ',
            Self::Tokens(Syntax::Arff) => ',',
        }
    }
}

/// A location in a segment of text.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub offset: usize,
    pub line: u64,
}

enum Parser<'a> {
    Csv(Box<csv::Reader<&'a [u8]>>),
    Tokens(Syntax),
}

pub(super) struct Records<'a> {
    parser: Parser<'a>,
    text: &'a str,
    first_line: u64,
    /// The start of the unread text.
    pub position: Position,
    pub record: ByteRecord,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, first_line: u64, dialect: Dialect) -> Self {
        let parser = match dialect {
            Dialect::Csv(delimiter) => {
                let mut builder = csv::ReaderBuilder::new();
                builder.delimiter(delimiter).has_headers(false).flexible(true);
                Parser::Csv(Box::new(builder.from_reader(text.as_bytes())))
            }
            Dialect::Tokens(syntax) => Parser::Tokens(syntax),
        };
        let position = Position { offset: 0, line: first_line };
        Self { parser, text, first_line, position, record: ByteRecord::new() }
    }

    /// Reads the next row into `record`, skipping empty lines, and returns its line number.
    pub fn read_record(&mut self) -> Result<Option<u64>> {
        let unread = &self.text[self.position.offset..];
        let rest = unread.trim_start_matches('\n');
        let line = self.position.line + (unread.len() - rest.len()) as u64;
        match &mut self.parser {
            Parser::Csv(reader) => {
                let found = reader.read_byte_record(&mut self.record);
                let position = reader.position();
                self.position.offset = position.byte() as usize;
                self.position.line = self.first_line + position.line() - 1;
                if !found.map_err(std::io::Error::from)? {
                    return Ok(None);
                }
            }
            Parser::Tokens(_) if rest.is_empty() => return Ok(None),
            Parser::Tokens(syntax) => {
                let (row, rest) = rest.split_once('\n').unwrap_or((rest, ""));
                self.position = Position { offset: self.text.len() - rest.len(), line: line + 1 };
                if *syntax == Syntax::Arff && row.trim_start().starts_with('{') {
                    return Err(ErrorKind::OtherFormat("a sparse ARFF file").on_line(line));
                }
                split_tokens(row, *syntax, &mut self.record)
                    .map_err(|error| error.on_line(line))?;
            }
        }
        if self.record.len() > Schema::MAX_FEATURES {
            let limit = Schema::MAX_FEATURES;
            return Err(ErrorKind::TooLarge { what: "row", limit, unit: "columns" }.on_line(line));
        }
        let is_long = |cell: &[u8]| cell.len() > MAX_CELL_BYTES;
        if is_long(self.record.as_slice()) && self.record.iter().any(is_long) {
            return Err(CELL_TOO_LARGE.on_line(line));
        }
        Ok(Some(line))
    }

    /// The cells of `record`, without surrounding whitespace.
    pub fn collect_cells(&self) -> Vec<String> {
        self.record.iter().map(|cell| String::from_utf8_lossy(cell).trim().to_owned()).collect()
    }
}
