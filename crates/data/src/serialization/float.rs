use std::fmt;

use serde::de::{self, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A decimal of at most this many characters has a significand and a power of ten that are both
/// exact in an `f64`, so even a parser that only divides them rounds correctly.
const MAX_NUMBER_LENGTH: usize = 15;

/// An `f64` that round-trips exactly in every format.
///
/// JSON has no non-finite numbers, and `serde_json` can misround long decimals. So a human-readable
/// format gets a number for a short decimal, and otherwise a string such as `"-inf"` or
/// `"0.30000000000000004"`. A binary format gets a plain `f64`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ExactFloat(pub f64);

impl From<f64> for ExactFloat {
    fn from(value: f64) -> Self {
        Self(value)
    }
}

impl From<ExactFloat> for f64 {
    fn from(value: ExactFloat) -> Self {
        value.0
    }
}

impl Serialize for ExactFloat {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_short = || self.0.is_finite() && self.0.to_string().len() <= MAX_NUMBER_LENGTH;
        if !serializer.is_human_readable() || is_short() {
            serializer.serialize_f64(self.0)
        } else {
            serializer.collect_str(&format_args!("{:?}", self.0))
        }
    }
}

impl<'de> Deserialize<'de> for ExactFloat {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(FloatVisitor).map(Self)
        } else {
            f64::deserialize(deserializer).map(Self)
        }
    }
}

/// Serialises an `f64` field as an [`ExactFloat`], by `#[serde(with = "exact_float")]`.
pub mod exact_float {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    /// Serialises `value`.
    ///
    /// # Errors
    ///
    /// If `serializer` fails.
    pub fn serialize<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
        super::ExactFloat(*value).serialize(serializer)
    }

    /// Deserialises a value.
    ///
    /// # Errors
    ///
    /// If the input is neither a number nor a string that contains one.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
        super::ExactFloat::deserialize(deserializer).map(f64::from)
    }
}

struct FloatVisitor;

impl Visitor<'_> for FloatVisitor {
    type Value = f64;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a number, or a string that contains one")
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<f64, E> {
        Ok(value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<f64, E> {
        text.parse().map_err(|_| E::invalid_value(Unexpected::Str(text), &self))
    }
}
