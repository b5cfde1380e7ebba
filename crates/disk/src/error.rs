use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use crate::ByteSize;

/// The result of an operation within a memory limit.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job does not fit the memory or the disk.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(transparent)]
    Data(#[from] arboret_data::Error),
    /// `tree_bytes` is what a tree may add to `minimum`, as its size is known only once it is grown.
    #[error("the memory limit is {limit}, but this job needs {}", format_minimum(*.minimum, *.tree_bytes))]
    LimitTooLow { limit: ByteSize, minimum: ByteSize, tree_bytes: usize },
    #[error(
        "the scratch files need {required} in {}, which has {available} free; choose another temporary directory",
        .directory.display()
    )]
    DiskSpace { directory: PathBuf, required: ByteSize, available: ByteSize },
    #[error("cannot use a scratch file in {}: {source}; choose another temporary directory", .directory.display())]
    Scratch { directory: PathBuf, source: Arc<io::Error> },
    #[error(
        "the table does not fit in the memory limit, and training on disk does not support {0}"
    )]
    Unsupported(&'static str),
}

fn format_minimum(minimum: ByteSize, tree_bytes: usize) -> String {
    match tree_bytes {
        0 => format!("at least {minimum}"),
        _ => format!(
            "at least {minimum} with small trees, and up to {} with the largest that the table allows; \
             a higher minimum leaf size makes them smaller",
            ByteSize(minimum.0.saturating_add(tree_bytes))
        ),
    }
}

/// Errors of the operating system have no equality, so errors are compared by their messages.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}
