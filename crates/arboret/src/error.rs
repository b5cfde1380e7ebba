use std::io::ErrorKind;
use std::path::PathBuf;

use arboret_data::ConditionError;
use arboret_data::option_names::ParseOptionError;
use arboret_model::file::{FileError, FormatError};

/// The result of anything in arboret.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. The errors of the other crates convert into it, each under the
/// variant of the crate that raised it first.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(transparent)]
    Data(#[from] arboret_data::Error),
    #[error(transparent)]
    Tree(arboret_tree::Error),
    #[error(transparent)]
    Forest(arboret_forest::Error),
    #[cfg(feature = "io")]
    #[error(transparent)]
    Io(#[from] arboret_io::Error),
    #[cfg(feature = "export")]
    #[error(transparent)]
    Figure(#[from] arboret_export::Error),
    #[cfg(feature = "export")]
    #[error(transparent)]
    Sql(#[from] arboret_export::sql::Error),
    #[cfg(feature = "export")]
    #[error(transparent)]
    Onnx(#[from] arboret_export::onnx::Error),
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error("cannot load {}: {cause}", .path.display())]
    Load {
        path: PathBuf,
        #[source]
        cause: FormatError,
    },
    #[error("cannot read {}: {cause}", .path.display())]
    Read {
        path: PathBuf,
        #[source]
        cause: std::io::Error,
    },
    #[error(transparent)]
    File(FileError),
    #[error("expected {expected}, but found {found:?}")]
    Text { found: String, expected: String },
    #[error(transparent)]
    Condition(#[from] ConditionError),
    #[error(
        "{0} pruning is for a single tree; a forest takes only cost-complexity at a given alpha"
    )]
    ForestPruning(&'static str),
    #[error("{0} is for a single tree, but the model is a forest")]
    OnlyForTree(&'static str),
    #[error("adding, merging or selecting trees needs a forest, but the model is a single tree")]
    NotAForest,
    #[error("a single tree has no out-of-bag rows; use permutation importance on new rows")]
    NoOutOfBag,
    #[error(
        "the model does not record the balanced class weights that pruning by validation rows \
         needs; train it again"
    )]
    UnknownClassFactors,
    #[error(
        "cannot start {count} threads: {cause}; use fewer threads, or give the process more memory"
    )]
    Threads {
        count: usize,
        #[source]
        cause: rayon::ThreadPoolBuildError,
    },
}

impl Error {
    /// Whether the cause is that memory, or the address space for a thread, ran out.
    pub fn is_out_of_memory(&self) -> bool {
        let data_error = match self {
            Self::Data(error) => error,
            #[cfg(feature = "io")]
            Self::Io(error) => match &*error.kind {
                arboret_io::ErrorKind::Data(error) => error,
                arboret_io::ErrorKind::Io(cause) => return cause.kind() == ErrorKind::OutOfMemory,
                arboret_io::ErrorKind::Disk(arboret_disk::Error::Data(error)) => error,
                arboret_io::ErrorKind::Disk(arboret_disk::Error::LimitTooLow { .. }) => {
                    return true;
                }
                kind => return matches!(kind, arboret_io::ErrorKind::OutOfMemory { .. }),
            },
            #[cfg(feature = "export")]
            Self::Figure(arboret_export::Error::Data(error)) => error,
            Self::Format(FormatError::OutOfMemory(error))
            | Self::Load { cause: FormatError::OutOfMemory(error), .. } => error,
            Self::Read { cause, .. } => return cause.kind() == ErrorKind::OutOfMemory,
            Self::Tree(arboret_tree::Error::Disk(error)) => {
                return matches!(error, arboret_disk::Error::LimitTooLow { .. });
            }
            Self::Forest(error) => {
                return matches!(error, arboret_forest::Error::ForestTooLarge { .. });
            }
            _ => return matches!(self, Self::Threads { .. }),
        };
        matches!(data_error, arboret_data::Error::OutOfMemory { .. })
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Read { path, source } => Self::Read { path, cause: source },
            FileError::Decode { path, source } => Self::Load { path, cause: source },
            FileError::Encode(error) => Self::Format(error),
            error => Self::File(error),
        }
    }
}

impl From<arboret_tree::Error> for Error {
    fn from(error: arboret_tree::Error) -> Self {
        arboret_forest::Error::from(error).into()
    }
}

impl From<arboret_forest::Error> for Error {
    fn from(error: arboret_forest::Error) -> Self {
        match error {
            arboret_forest::Error::Data(error) => Self::Data(error),
            arboret_forest::Error::Tree(error) => Self::Tree(error),
            error => Self::Forest(error),
        }
    }
}

impl From<arboret_disk::Error> for Error {
    fn from(error: arboret_disk::Error) -> Self {
        arboret_forest::Error::from(error).into()
    }
}

impl From<arboret_model::Error> for Error {
    fn from(error: arboret_model::Error) -> Self {
        arboret_forest::Error::from(error).into()
    }
}

impl From<ParseOptionError> for Error {
    fn from(ParseOptionError { found, expected }: ParseOptionError) -> Self {
        Self::Text { found, expected }
    }
}
