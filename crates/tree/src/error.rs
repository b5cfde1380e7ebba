/// The result of growing, building or running a tree.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a tree could not be grown, built or run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(transparent)]
    Data(#[from] arboret_data::Error),
    #[error(transparent)]
    Model(arboret_model::Error),
    #[error(transparent)]
    Disk(arboret_disk::Error),
    #[error("poisson needs targets of at least 0, but the target is {value} in row {row}")]
    NegativeTarget { row: usize, value: f64 },
    #[error("poisson needs a target above 0 in at least one row of positive weight")]
    NoPositiveTarget,
    #[error(
        "monotonic constraints do not support {0}; they need regression or two classes, one target and two-way splits"
    )]
    UnsupportedMonotonic(String),
    #[error("this version of arboret-tree has no objective for the criterion {0}")]
    UnsupportedCriterion(&'static str),
    #[error("{feature:?} has {levels} levels here; groupings are listed for at most {limit}")]
    TooManyGroupings { feature: String, levels: usize, limit: usize },
    #[error("the work was cancelled")]
    Cancelled,
}

impl From<arboret_model::Error> for Error {
    fn from(error: arboret_model::Error) -> Self {
        match error {
            arboret_model::Error::Data(error) => Self::Data(error),
            error => Self::Model(error),
        }
    }
}

impl From<arboret_disk::Error> for Error {
    fn from(error: arboret_disk::Error) -> Self {
        match error {
            arboret_disk::Error::Data(error) => Self::Data(error),
            error => Self::Disk(error),
        }
    }
}
