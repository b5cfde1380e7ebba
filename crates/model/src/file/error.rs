use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use arboret_data::Error as DataError;

/// Why a model could not be saved to a path, or loaded from it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum FileError {
    #[error("cannot read {}: {source}", .path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write {}: {source}", .path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot load {}: {source}", .path.display())]
    Decode { path: PathBuf, source: FormatError },
    #[error(transparent)]
    Encode(#[from] FormatError),
}

/// Why a model could not be written to a stream, or read from one.
#[derive(Debug, thiserror::Error)]
pub enum StreamError {
    /// The stream failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The model could not be encoded or decoded.
    #[error(transparent)]
    Format(#[from] FormatError),
}

impl From<Damage> for StreamError {
    fn from(damage: Damage) -> Self {
        Self::Format(damage.into())
    }
}

impl StreamError {
    /// The error of a stream in memory, which does not fail.
    pub(super) fn into_format_error(self) -> FormatError {
        match self {
            Self::Io(error) => FormatError::from_invalid_value(error),
            Self::Format(error) => error,
        }
    }
}

/// Why a model could not be encoded or decoded.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum FormatError {
    #[error("it is not an arboret model file")]
    NotAModel,
    #[error(
        "the model has format version {found}, which is newer than version {supported} that \
         this arboret reads; upgrade arboret"
    )]
    Newer { found: u32, supported: u32 },
    #[error(
        "the model has the required section {0:?}, which this arboret cannot read; upgrade arboret"
    )]
    UnknownSection(String),
    #[error("the model is {found}, but {expected} was expected")]
    WrongKind { found: &'static str, expected: &'static str },
    #[error("the model is damaged: {0}; copy it again, or train it again")]
    Damaged(#[from] Damage),
    #[error("a tree is too deep for its number of classes to be saved; set max_depth")]
    TooDeep,
    /// It holds [`arboret_data::Error::OutOfMemory`].
    #[error("{0}")]
    OutOfMemory(#[source] DataError),
}

impl FormatError {
    /// The error for decoded values that a checked constructor rejected with `cause`, unless
    /// `cause` is a failed allocation.
    pub fn from_invalid_value(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        let cause = cause.into();
        match cause.downcast_ref() {
            Some(crate::Error::Data(error @ DataError::OutOfMemory { .. })) => {
                Self::OutOfMemory(error.clone())
            }
            _ => Damage::InvalidValue(cause.into()).into(),
        }
    }
}

/// How a model file violates the specification.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Damage {
    #[error("it is truncated")]
    Truncated,
    #[error("it is longer than its header declares")]
    TrailingBytes,
    #[error("its format version is 0")]
    ZeroVersion,
    #[error("its checksum does not match")]
    ChecksumMismatch,
    #[error("{record} cannot be decoded")]
    Undecodable { record: String, source: Arc<dyn std::error::Error + Send + Sync> },
    #[error("section {0:?} exceeds the payload")]
    TruncatedSection(String),
    #[error("section {0:?} is duplicated")]
    DuplicateSection(String),
    #[error("section {0:?} is out of order")]
    MisorderedSection(String),
    #[error("section {0:?} is missing")]
    MissingSection(String),
    #[error("a tree is truncated")]
    TruncatedTree,
    #[error("a tree has bytes after its last node")]
    TrailingTreeBytes,
    #[error("a tree holds a number that is out of range")]
    NumberOutOfRange,
    #[error("a tree's criterion does not list every class in order")]
    IncompleteCriterion,
    #[error("{0}")]
    InvalidValue(#[source] Arc<dyn std::error::Error + Send + Sync>),
}
