//! The errors of encoding one column.

use std::fmt;

use super::ColumnType;

/// An error in one column. Each interface adds the remedy, in terms of its own options.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ColumnError {
    /// The column's name.
    pub column: String,
    /// The index of the first row with the error, counted from zero.
    pub row: Option<usize>,
    /// The cause.
    pub kind: ColumnErrorKind,
}

/// The cause of a [`ColumnError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum ColumnErrorKind {
    #[error("{value:?} is not a {expected}, as the rest of the column is")]
    MixedTypes { value: String, expected: ColumnType },
    #[error("{value:?} is not a {expected}, which this column must hold")]
    TypeMismatch { value: String, expected: ColumnType },
    #[error("{value:?} and {other:?} are numbers with different units")]
    MixedUnits { value: String, other: String },
    #[error("{value:?} is not in {expected:?}, the unit of this column in training")]
    UnitMismatch { value: String, expected: String },
    #[error("{0:?} could hold a decimal mark or a thousands separator")]
    AmbiguousNumber(String),
    #[error("day and month could be swapped in {0:?}")]
    AmbiguousDate(String),
    #[error(
        "{first:?} and {second:?} differ only in case or spacing, a full stop, character \
         width or invisible characters"
    )]
    SimilarSpellings { first: String, second: String },
    #[error("{0:?} is not among the listed categories")]
    UnlistedCategory(String),
    #[error("the column has more than the limit of {0} categories")]
    TooManyCategories(usize),
}

impl ColumnErrorKind {
    /// The error in a row of a column that is named later, by [`ColumnError::in_column`].
    pub(super) fn in_row(self, row: Option<usize>) -> ColumnError {
        ColumnError { column: String::new(), row, kind: self }
    }
}

impl ColumnError {
    pub(super) fn in_column(self, name: &str) -> Self {
        Self { column: name.into(), ..self }
    }
}

impl fmt::Display for ColumnError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "column {:?}", self.column)?;
        if let Some(row) = self.row {
            write!(formatter, ", row {row}")?;
        }
        write!(formatter, ": {}", self.kind)
    }
}
