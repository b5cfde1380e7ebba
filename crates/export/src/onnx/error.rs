//! The reasons for which an ONNX export is rejected.

/// Why a model cannot be written as ONNX.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There are no trees, or their schemas differ.
    #[error("ONNX needs at least one tree, and all with the same columns and target")]
    NotOneModel,
    /// A split turns rows with missing values into fractional instances, as in C4.5.
    #[error(
        "ONNX cannot represent the split on {feature:?}, which sends a row with a missing value to \
         several branches as C4.5 does; train a CART tree or a forest instead"
    )]
    FractionalSplit {
        /// The feature of such a split.
        feature: String,
    },
    /// The graph would exceed a limit of the format or of ONNX Runtime.
    #[error(
        "the model needs {count} {what} or more, but the limit in ONNX is {limit}; train a smaller model"
    )]
    TooLarge {
        /// The quantity that exceeds the limit.
        what: &'static str,
        /// A lower bound on the quantity that the model needs.
        count: usize,
        /// The limit.
        limit: usize,
    },
    /// The column at this position, counted from 1, has no name.
    #[error("an ONNX input needs a name, but column {0} has none; name it and train again")]
    Unnamed(usize),
    /// This column has the empty string as a category.
    #[error(
        "the column {0:?} has an empty category, which the ONNX graph would read as a missing value; rename it and train again"
    )]
    EmptyLevel(String),
}

pub(super) fn check_limit(what: &'static str, count: usize, limit: usize) -> Result<(), Error> {
    if count <= limit { Ok(()) } else { Err(Error::TooLarge { what, count, limit }) }
}
