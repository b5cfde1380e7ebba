//! The library's errors as Python exceptions.

use arboret::data::encoder::{ColumnError, ColumnErrorKind, ColumnType};
use arboret::data::memory::require_available;
use arboret::data::option_names::ParseOptionError;
use arboret::disk::Error as DiskError;
use arboret::io::ErrorKind;
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::types::PyBytes;
use pyo3::{Bound, PyErr, Python};

use crate::reader_options::format_reader_option;

/// A Python exception. The wrapper allows `From` conversions from the library's errors.
pub struct Failure(PyErr);

pub type Result<T> = std::result::Result<T, Failure>;

pub fn create_value_error(message: impl ToString) -> Failure {
    Failure(PyValueError::new_err(message.to_string()))
}

/// As `PyBytes::new`, which panics where this raises `MemoryError`.
pub fn copy_to_bytes<'py>(py: Python<'py>, bytes: &[u8]) -> Result<Bound<'py, PyBytes>> {
    require_available(bytes.len(), "a bytes object")?;
    Ok(PyBytes::new_with(py, bytes.len(), |buffer| {
        buffer.copy_from_slice(bytes);
        Ok(())
    })?)
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<ParseOptionError> for Failure {
    fn from(error: ParseOptionError) -> Self {
        create_value_error(error)
    }
}

impl From<arboret::Error> for Failure {
    fn from(error: arboret::Error) -> Self {
        match &error {
            _ if error.is_out_of_memory() => Self(PyMemoryError::new_err(error.to_string())),
            arboret::Error::Tree(arboret::tree::Error::Disk(error)) => convert_disk_error(error),
            arboret::Error::Read { cause, .. } => {
                Self(std::io::Error::new(cause.kind(), error.to_string()).into())
            }
            arboret::Error::Io(error) => {
                let message = error.format_message(format_reader_option);
                match &*error.kind {
                    ErrorKind::Io(cause) => Self(std::io::Error::new(cause.kind(), message).into()),
                    ErrorKind::Disk(error) => convert_disk_error(error),
                    _ => create_value_error(message),
                }
            }
            arboret::Error::Data(arboret::data::Error::Columns(errors)) => create_value_error(
                errors.iter().map(format_column_error).collect::<Vec<_>>().join("\n"),
            ),
            arboret::Error::Data(arboret::data::Error::NeedsSingleTarget {
                subject,
                target_count,
            }) => create_value_error(format!(
                "{subject} needs a single target, but y has {target_count} columns; fit an \
                     estimator for each column"
            )),
            _ => create_value_error(error),
        }
    }
}

fn convert_disk_error(error: &DiskError) -> Failure {
    let (kind, message) = match error {
        DiskError::DiskSpace { .. } => {
            (std::io::ErrorKind::StorageFull, format!("{error} with temp_dir="))
        }
        DiskError::Scratch { source, .. } => {
            (source.kind(), format!("{source}: {error} with temp_dir="))
        }
        _ => return create_value_error(error),
    };
    Failure(std::io::Error::new(kind, message).into())
}

/// The error, with its remedy in Python.
fn format_column_error(error: &ColumnError) -> String {
    let remedy = match error.kind {
        ColumnErrorKind::MixedTypes { .. } => {
            "correct it, list it in missing_values=, or list the column in categorical_features="
        }
        ColumnErrorKind::TypeMismatch { expected: ColumnType::Number, .. } => {
            "correct it, or convert the column with pd.to_numeric"
        }
        ColumnErrorKind::TypeMismatch { .. } => {
            "correct it, or convert the column with pd.to_datetime"
        }
        ColumnErrorKind::MixedUnits { .. } => {
            "convert them to one unit, or list the column in categorical_features="
        }
        ColumnErrorKind::UnitMismatch { .. } => "convert it to that unit",
        ColumnErrorKind::AmbiguousNumber(_) => {
            "parse the column with pd.read_csv(decimal=, thousands=), or list it in \
             categorical_features="
        }
        ColumnErrorKind::AmbiguousDate(_) => "convert the column with pd.to_datetime(dayfirst=)",
        ColumnErrorKind::UnlistedCategory(_) => "add it to the list in categorical_features=",
        _ => return error.to_string(),
    };
    format!("{error}; {remedy}")
}

macro_rules! convert_library_errors {
    ($($error:ty),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                arboret::Error::from(error).into()
            }
        }
    )*};
}
convert_library_errors!(
    arboret::data::Error,
    arboret::io::Error,
    DiskError,
    arboret::tree::model::Error,
    arboret::tree::Error,
    arboret::forest::Error
);
