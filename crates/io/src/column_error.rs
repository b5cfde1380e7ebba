//! The encoder's errors, located by their lines in a file.

use arboret_data::encoder::ColumnError;

use crate::lines::Lines;
use crate::{Error, ErrorKind, Result};

/// `lines` holds the line of each row that the encoder received.
pub(crate) fn locate_column_error(error: ColumnError, lines: &dyn Lines, is_target: bool) -> Error {
    let ColumnError { column, row, kind } = error;
    let error = Error::from(ErrorKind::Column { kind, is_target }).in_column(&column);
    Error { line: row.map(|row| lines.get_line(row)), ..error }
}

/// As [`locate_column_error`], for an error that may list several columns.
pub(crate) fn locate_data_error(
    error: arboret_data::Error,
    lines: &dyn Lines,
    is_target: bool,
) -> Error {
    let arboret_data::Error::Columns(errors) = error else { return error.into() };
    Error::combine(
        errors.into_iter().map(|error| locate_column_error(error, lines, is_target)).collect(),
    )
}

/// The errors of several columns, so that one run reports them all.
#[derive(Default)]
pub(crate) struct ErrorList(Vec<Error>);

impl ErrorList {
    /// The value of `result`, or `None` after storing its error.
    pub fn record<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    /// All stored errors, if there are any, or only the first that is not the fault of a column.
    pub fn into_result(mut self) -> Result<()> {
        let is_fatal =
            |error: &Error| matches!(*error.kind, ErrorKind::Disk(_) | ErrorKind::Cancelled);
        if let Some(index) = self.0.iter().position(is_fatal) {
            return Err(Error { column: None, ..self.0.swap_remove(index) });
        }
        if self.0.is_empty() { Ok(()) } else { Err(Error::combine(self.0)) }
    }
}
