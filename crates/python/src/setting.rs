//! One keyword argument, converted to a Rust type with an error that names it.

use std::fmt::Display;
use std::str::FromStr;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::errors::{Result, create_value_error};

/// A parameter's name and value.
pub struct Setting<'py> {
    pub name: String,
    pub value: Bound<'py, PyAny>,
}

impl<'py> Setting<'py> {
    /// The value as a `T`. `expected` describes the accepted values, for the error.
    pub fn extract<T: FromPyObjectOwned<'py>>(&self, expected: &str) -> Result<T> {
        if let Ok(value) = self.value.extract() {
            return Ok(value);
        }
        // `repr` can raise a pending `KeyboardInterrupt`, which `Display` would discard.
        let message = format!("{} is {}, but must be {expected}", self.name, self.value.repr()?);
        Err(match self.value.extract::<i128>() {
            Ok(_) => PyValueError::new_err(message).into(),
            Err(_) => PyTypeError::new_err(message).into(),
        })
    }

    pub fn extract_count<T: FromPyObjectOwned<'py>>(&self) -> Result<T> {
        self.extract("a non-negative integer")
    }

    pub fn extract_number(&self) -> Result<f64> {
        self.extract("a number")
    }

    pub fn extract_bool(&self) -> Result<bool> {
        self.extract("True or False")
    }

    /// The option that a string names.
    pub fn parse_option<T: FromStr<Err: Display>>(&self) -> Result<T> {
        let text: String = self.extract("a name")?;
        text.parse().map_err(|error| create_value_error(format!("{}: {error}", self.name)))
    }
}

/// An option's name in Python's spelling, which has `_` for `-`.
pub fn format_option(option: impl Display) -> String {
    option.to_string().replace('-', "_")
}
