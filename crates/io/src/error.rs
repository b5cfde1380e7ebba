//! The error types. Their messages are in `error_message`.

use std::{fmt, io};

use arboret_data::encoder::ColumnErrorKind;

use crate::OptionName;

/// The result of reading or writing a file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An [`ErrorKind`] and its location.
///
/// The message gives the location, the cause and the remedy. It calls options by their Rust names;
/// [`format_message`](Self::format_message) writes them in another syntax.
#[derive(Debug)]
pub struct Error {
    /// The file's name.
    pub file: String,
    /// The line or row, counted from one.
    pub line: Option<u64>,
    /// Whether `line` counts the rows of a sheet or a typed table, and not lines of text.
    pub counts_rows: bool,
    /// The column's name.
    pub column: Option<String>,
    /// The cause.
    pub kind: Box<ErrorKind>,
}

/// Why a file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant documents its fields")]
pub enum ErrorKind {
    /// The operating system or a decompressor failed.
    Io(#[from] io::Error),
    /// The values do not form a valid dataset.
    Data(#[from] arboret_data::Error),
    /// The job does not fit the memory limit or the disk.
    Disk(#[from] arboret_disk::Error),
    /// A [`ReadObserver`](crate::ReadObserver) stopped the reading.
    Cancelled,
    /// The columns or the rows of the input differed between two reads.
    InputChanged,
    /// A directory is not one table of Parquet files, for this reason.
    InvalidDirectory(String),
    /// The `value` of `option` is not what is `expected`.
    InvalidOption { option: OptionName, value: String, expected: &'static str },
    /// `header_line` has this value, although `no_header` or `names` is set.
    ConflictingHeaderLine(u64),
    /// The output is the same file as this input.
    ReplacesInput(String),
    /// Two columns of the output have this name.
    DuplicateOutputName(String),
    /// The text is not valid in this encoding.
    Undecodable(&'static str),
    /// The first line contains a NUL byte.
    NotText,
    /// The input has this format, which is not supported.
    OtherFormat(&'static str),
    /// The output has this extension, whose format is not supported.
    OtherOutput(String),
    /// The decoder of `format` failed with `cause`.
    Damaged { format: &'static str, cause: String },
    /// The sheet `name` is not among those `known`.
    UnknownSheet { name: String, known: Vec<String> },
    /// A column that is used has an unsupported Arrow type.
    UnusableColumn(#[from] UnsupportedTypeError),
    /// A cell's `value` is to the right of the last name in `header_row`.
    OutsideTable { value: String, header_row: u64 },
    /// This cell appears to be in a row of units.
    UnitsRow(String),
    /// A table of this size cannot be allocated.
    OutOfMemory { rows: usize, columns: usize },
    /// The target has integers that a double cannot represent exactly.
    LongTarget,
    /// A quoted cell is not closed.
    OpenQuote,
    /// `what` exceeds `limit`, which is measured in `unit`.
    TooLarge { what: &'static str, limit: usize, unit: &'static str },
    /// The table has no data rows.
    NoRows,
    /// A row has `found` cells, but the table that starts on `first_line` has `expected`.
    Ragged { found: usize, expected: usize, first_line: u64, delimiter: char },
    /// The first row, on `line`, appears to be data.
    MissingHeader { line: u64 },
    /// The length of `names` differs from the number of columns.
    NameCount { name_count: usize, column_count: usize },
    /// The ARFF declarations are invalid for this reason.
    InvalidArff(String),
    /// A `token` of a libsvm file is not what is `expected`.
    InvalidLibsvmToken { token: String, expected: String },
    /// A required column cannot be in a libsvm file.
    NotInLibsvm,
    /// 0 is a missing marker, but a libsvm file omits its zeros.
    ZeroMarkerInLibsvm,
    /// The target `numeric` is for regression, but the target `categorical` for classification.
    MixedTargets { numeric: String, categorical: String },
    /// A formula has no saved value.
    UnevaluatedFormula,
    /// `cause` occurred in the default sheet `name`, and the workbook has `alternatives`.
    InDefaultSheet {
        #[source]
        cause: Box<ErrorKind>,
        name: String,
        alternatives: Vec<String>,
    },
    /// A data row equals the header.
    RepeatedHeader,
    /// The last row has this label, which marks a row of totals.
    Totals(String),
    /// The columns `first` and `second`, counted from one, have the same name.
    DuplicateName { first: usize, second: usize },
    /// A required column is absent.
    MissingColumn(#[source] arboret_data::Error),
    /// The options `first` and `second` give one column incompatible roles.
    ConflictingRoles { first: OptionName, second: OptionName },
    /// The task is regression, but the options declare the target to be categorical.
    ClassesInRegression,
    /// The target has this many distinct integers, which suits either task.
    AmbiguousTask(usize),
    /// The target holds dates or times.
    DateTarget,
    /// The encoder rejected a value of a feature, or of the target if `is_target`.
    Column {
        #[source]
        kind: ColumnErrorKind,
        is_target: bool,
    },
    /// The errors of several columns.
    Several(Vec<Error>),
    /// The target is missing in every row.
    NoTargets,
    /// Every row lacks at least one of several targets.
    NoCompleteTargets,
    /// The target has `found` classes, which exceeds `limit`.
    TooManyClasses { found: usize, limit: usize },
    /// A regression target has this value.
    TargetOutOfRange(f64),
    /// A row weight has this value.
    BadWeight(String),
    /// Every feature was excluded, starting with the one described.
    NoFeatures(String),
    /// The column of this option, `group_by` or `order_by`, has a missing value.
    MissingFoldKey(OptionName),
    /// The column of `order_by` holds unordered categories.
    UnorderedFoldKeys,
    /// The table is not a cost matrix of the model's classes.
    Costs(#[from] CostError),
}

/// Why a table is not a cost matrix. An `axis` is `row` or `column`.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum CostError {
    #[error("{0}; {COST_LAYOUT}")]
    UnknownClass(#[source] arboret_data::Error),
    #[error("the class {name:?} has no {axis}; {COST_LAYOUT}")]
    AbsentClass { name: String, axis: &'static str },
    #[error("the class {name:?} has a second {axis}; delete one")]
    RepeatedClass { name: String, axis: &'static str },
    #[error("no column holds the actual classes; {COST_LAYOUT}")]
    NoActualClasses,
    #[error("the column of classes is named {0:?}, so the matrix may be transposed; {COST_LAYOUT}")]
    Transposed(String),
    #[error("the cost is missing; only a cell on the diagonal may be empty")]
    MissingCost,
    #[error(
        "the cost is {0}, but must be at least 0; adding a constant to a row changes no decision"
    )]
    NegativeCost(f64),
}

const COST_LAYOUT: &str = "a cost matrix has the actual classes in its first column, such as \
                           \"actual\", and then a column for each predicted class";

/// An Arrow type that cannot be a feature or a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it holds {description}; convert them to numbers or text")]
pub struct UnsupportedTypeError {
    /// The values, such as `nested values`.
    pub description: &'static str,
}

impl Error {
    /// One error that lists all of `errors`, which must not be empty.
    pub(crate) fn combine(errors: Vec<Self>) -> Self {
        let mut all = Vec::new();
        for error in errors {
            match *error.kind {
                ErrorKind::Several(nested) => all.extend(nested),
                _ => all.push(error),
            }
        }
        if all.len() == 1 { all.swap_remove(0) } else { ErrorKind::Several(all).into() }
    }

    /// Names `file`, unless the error names one already, such as a file in that directory.
    pub(crate) fn in_file(mut self, file: impl fmt::Display) -> Self {
        if self.file.is_empty() {
            self.file = file.to_string();
        }
        self
    }

    pub(crate) fn in_rows(mut self) -> Self {
        self.counts_rows = true;
        self
    }

    pub(crate) fn in_column(mut self, name: &str) -> Self {
        self.column = Some(name.into());
        self
    }

    /// Whether the output is a pipe that its reader has closed.
    pub fn is_broken_pipe(&self) -> bool {
        matches!(&*self.kind, ErrorKind::Io(error) if error.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl ErrorKind {
    /// Whether a [`ReadOptions`](crate::ReadOptions) value is invalid, whatever the file holds.
    pub fn is_invalid_option(&self) -> bool {
        matches!(self, Self::InvalidOption { .. } | Self::ConflictingHeaderLine(_))
    }

    pub(crate) fn on_line(self, line: u64) -> Error {
        Error { line: Some(line), ..self.into() }
    }
}

impl<K: Into<ErrorKind>> From<K> for Error {
    fn from(kind: K) -> Self {
        Self {
            file: String::new(),
            line: None,
            counts_rows: false,
            column: None,
            kind: Box::new(kind.into()),
        }
    }
}

/// The source is the error of the operating system or of `arboret_data`, if there is one.
impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.kind.source()
    }
}
