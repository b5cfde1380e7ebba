//! Files as blocks of cells. A format supplies a [`Source`]; nothing here decides a column's kind.

mod arff;
#[cfg(feature = "arrow")]
mod arrow;
mod cell_key;
mod decode;
mod delimited;
mod dialect;
mod first_row;
mod format;
mod header;
mod libsvm;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "parquet")]
mod parquet_buffers;
#[cfg(feature = "parquet")]
mod parquet_directory;
#[cfg(feature = "parquet")]
mod parquet_pages;
#[cfg(feature = "parquet")]
mod parquet_schema;
mod records;
mod segments;
mod separators;
#[cfg(feature = "xlsx")]
mod sheet;
mod text_block;
mod text_header;
mod tokens;
#[cfg(feature = "xlsx")]
mod xlsx;

use std::collections::BTreeMap;
use std::fmt;

use arboret_data::encoder::{DeclaredType, Dictionary, LabelType, Notation, NumberParser};
#[cfg(feature = "arrow")]
pub(crate) use arrow::open_arrow;
pub(crate) use format::{open_file, open_stream};
pub(crate) use header::AmbiguousHeader;
pub(crate) use libsvm::{LABEL_NAME, QUERY_ID_NAME};
#[cfg(feature = "parquet")]
pub(crate) use parquet_directory::open_directory;

use crate::{Error, ErrorKind, Result};

const MAX_CELL_BYTES: usize = 1 << 20;
const CELL_TOO_LARGE: ErrorKind =
    ErrorKind::TooLarge { what: "cell", limit: MAX_CELL_BYTES, unit: "bytes" };

/// The format of a file, as detected or as given in [`ReadOptions`](crate::ReadOptions). It
/// displays as a short phrase.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// Delimited text.
    Text {
        /// The text encoding.
        encoding: &'static str,
        /// The character between cells.
        delimiter: char,
        /// The line of the column names, counted from one, unless the file has no header.
        header_line: Option<u64>,
    },
    /// Weka's ARFF.
    Arff {
        /// The text encoding.
        encoding: &'static str,
    },
    /// Sparse libsvm (svmlight) text.
    Libsvm {
        /// The text encoding.
        encoding: &'static str,
    },
    /// A sheet of an Excel workbook.
    Sheet {
        /// The sheet's name.
        name: String,
        /// The row of the column names, counted from one, unless the sheet has no header.
        header_row: Option<u64>,
    },
    /// A Parquet file, or a directory of them.
    Parquet,
    /// Arrow record batches.
    Arrow,
}

impl Layout {
    /// The line or row number of the header, if the format has one.
    pub(crate) fn header_line(&self) -> Option<u64> {
        match *self {
            Self::Text { header_line: line, .. } | Self::Sheet { header_row: line, .. } => line,
            Self::Arff { .. } | Self::Libsvm { .. } | Self::Parquet | Self::Arrow => None,
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let header = |preposition: &str| match self.header_line() {
            None => ", no header".into(),
            Some(1) => String::new(),
            Some(line) => format!(", names {preposition} {line}"),
        };
        match self {
            Self::Text { encoding, delimiter, .. } => {
                write!(formatter, "{encoding}, cells split at {delimiter:?}{}", header("on line"))
            }
            Self::Sheet { name, .. } => write!(formatter, "sheet {name:?}{}", header("in row")),
            Self::Arff { encoding } => write!(formatter, "ARFF, {encoding}"),
            Self::Libsvm { encoding } => write!(formatter, "sparse libsvm, {encoding}"),
            Self::Parquet => formatter.write_str("Parquet"),
            Self::Arrow => formatter.write_str("Arrow"),
        }
    }
}

/// A table whose header has been read.
pub(crate) struct Table {
    pub names: Vec<String>,
    pub notation: Notation,
    pub source: Box<dyn Source>,
    /// The columns that the file declares to be categorical or ordinal, by index.
    pub declared_types: BTreeMap<usize, DeclaredType>,
    /// The columns that the file declares to be a saved index or row names.
    pub index_columns: Vec<usize>,
    /// The type of each column as class labels. It is empty if the format stores no types.
    pub label_types: Vec<Option<LabelType>>,
    pub ambiguous_header: Option<AmbiguousHeader>,
}

impl Table {
    /// A table that declares no categorical or index columns.
    pub fn new(names: Vec<String>, notation: Notation, source: Box<dyn Source>) -> Self {
        Self {
            names,
            notation,
            source,
            declared_types: BTreeMap::new(),
            index_columns: Vec::new(),
            label_types: Vec::new(),
            ambiguous_header: None,
        }
    }
}

/// The rows below a header, a block at a time.
pub(crate) trait Source: Send {
    /// The next rows, in file order. Only the sorted `columns` will be read from any block.
    fn next_block(&mut self, columns: &[usize]) -> Result<Option<Box<dyn Block>>>;

    /// Replaces `next_block` for [`Layout::Libsvm`]: up to `count` more blocks, in file order, or
    /// none at the end of the file.
    fn read_sparse_blocks(&mut self, _count: usize, _: &Notation) -> Result<Vec<SparseBlock>> {
        Ok(Vec::new())
    }

    fn layout(&self) -> Layout;

    /// The number of rows, if the file states it.
    fn get_row_count(&self) -> Option<usize> {
        None
    }

    /// The memory that the decoder holds for `column` while it is read.
    fn estimate_buffer_bytes(&self, _column: usize) -> usize {
        0
    }

    /// Includes the rows that have no filled cell, which are otherwise skipped. Call it before
    /// the first block is read.
    fn keep_empty_rows(&mut self) {}

    /// The empty rows below the table that were skipped although empty rows are included.
    fn count_padding_rows(&self) -> usize {
        0
    }

    /// If spaces were detected as the delimiter, reads each line as one cell instead, and returns
    /// `true`. Call it before the first block is read.
    fn join_columns(&mut self) -> bool {
        false
    }

    /// Adds a remedy that is specific to the format to `error`.
    fn add_remedy(&self, error: Error) -> Error {
        error
    }
}

/// Complete rows in their stored form, which any thread can parse.
pub(crate) trait Block: Send + Sync {
    fn parse_cells(&self) -> Result<Box<dyn Cells + '_>>;

    /// The approximate memory of the stored form, unless its source holds that anyway.
    fn count_bytes(&self) -> usize {
        0
    }
}

/// Parsed rows of a sparse file. Each vector except `entries` has one element for each row.
#[derive(Default)]
pub(crate) struct SparseBlock {
    pub lines: Vec<u64>,
    /// NaN if the row has no label.
    pub labels: Vec<f64>,
    pub query_ids: Vec<Option<i64>>,
    /// The end of each row in `entries`.
    pub row_ends: Vec<usize>,
    /// Pairs of an index and a value. Within a row, the indices are strictly ascending.
    pub entries: Vec<(u32, f64)>,
}

impl SparseBlock {
    pub fn get_row(&self, row: usize) -> &[(u32, f64)] {
        let start = row.checked_sub(1).map_or(0, |previous| self.row_ends[previous]);
        &self.entries[start..self.row_ends[row]]
    }
}

/// Rows of equal width.
pub(crate) trait Cells {
    /// Each row's line or row number in the file.
    fn lines(&self) -> &[u64];

    /// A column, if it holds only plain numbers and missing values.
    fn read_numbers(&self, column: usize, parser: NumberParser<'_>) -> Option<Vec<f64>>;

    /// A column of any values, each with the type that the file stores.
    fn read_dictionary(&self, column: usize) -> Result<Dictionary>;

    /// Whether [`read_numbers`](Self::read_numbers) may fail on `column` in another block, although
    /// it succeeds in this one.
    fn may_hold_text(&self, _column: usize) -> bool {
        true
    }

    /// If `column` is stored as text, visits each cell as
    /// [`read_dictionary`](Self::read_dictionary) lists it, with `None` for a null.
    fn visit_text(&self, _column: usize, _visit: &mut dyn FnMut(Option<&str>)) {}
}

/// Calls a format's decoder, and converts its error or panic to [`ErrorKind::Damaged`]. The
/// decoders can panic on a corrupt file.
#[cfg(any(feature = "parquet", feature = "xlsx"))]
fn call_decoder<T, E: fmt::Display>(
    format: &'static str,
    call: impl FnOnce() -> Result<T, E>,
) -> Result<T, ErrorKind> {
    let cause = match std::panic::catch_unwind(std::panic::AssertUnwindSafe(call)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => arboret_data::encoder::truncate_for_message(&error.to_string())
            .escape_debug()
            .to_string(),
        Err(_) => "its structure is inconsistent".into(),
    };
    Err(ErrorKind::Damaged { format, cause })
}
