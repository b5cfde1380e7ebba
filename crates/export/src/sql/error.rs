//! The reasons for which a SQL export is rejected.

/// Why a model cannot be written as SQL.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There are no trees, or their schemas differ.
    #[error("SQL needs at least one tree, and all with the same columns and target")]
    NotOneModel,
    /// A split turns rows with missing values into fractional instances, as in C4.5.
    #[error(
        "SQL cannot represent the split on {feature:?}, which sends a row with a missing value to \
         several branches as C4.5 does; train a CART tree or a forest instead"
    )]
    FractionalSplit {
        /// The feature of such a split.
        feature: String,
    },
    /// The query would exceed a limit of the database.
    #[error(
        "the query needs {count} {what}, but the limit in SQL is {limit}; train a smaller model or export ONNX"
    )]
    TooLarge {
        /// The quantity that exceeds the limit.
        what: &'static str,
        /// The quantity that the model needs.
        count: usize,
        /// The limit.
        limit: usize,
    },
    /// Two columns have names that databases treat as equal.
    #[error("SQL cannot tell the columns {0:?} and {1:?} apart; rename one and train again")]
    SameName(String, String),
    /// A column has no name, or a name, category or marker contains a NUL character.
    #[error(
        "SQL cannot hold an empty column name or a NUL character, as in {0:?}; rename it and train again"
    )]
    Unwritable(String),
    /// [`Options::table`](super::Options::table) is not a table name.
    #[error(
        "{0:?} is not a table name; expected NAME or SCHEMA.NAME, with double quotes around a \
         part that contains a full stop"
    )]
    InvalidTable(String),
    /// An entry of [`Options::keep`](super::Options::keep) is empty or contains a NUL character.
    #[error("cannot keep the column {0:?}: a name must not be empty or contain a NUL character")]
    InvalidKeptColumn(String),
    /// Two columns of the result have names that databases treat as equal.
    #[error(
        "the query would return the columns {0:?} and {1:?}, which SQL treats as one name; keep \
         other columns, or rename a class"
    )]
    DuplicateOutput(String, String),
    /// Probabilities were requested of a regression model.
    #[error("probabilities need a classification model, but this is a regression model")]
    NoClasses,
}

pub(super) fn check_limit(what: &'static str, count: usize, limit: usize) -> Result<(), Error> {
    if count <= limit { Ok(()) } else { Err(Error::TooLarge { what, count, limit }) }
}
