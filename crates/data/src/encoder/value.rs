//! One typed cell of a table.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use crate::Kind;
use crate::calendar::{MICROSECONDS_PER_DAY, format_microseconds};

/// One value, with the type that its source stores.
#[derive(Clone, Debug)]
pub enum Value {
    /// A null.
    Missing,
    /// A boolean.
    Boolean(bool),
    /// An integer, with every digit.
    Integer(i64),
    /// A double; NaN is missing.
    Float(f64),
    /// A number whose nearest double prints other digits: a SQL decimal, a 32-bit float or an
    /// integer beyond `i64`.
    Decimal {
        /// The nearest double.
        value: f64,
        /// The digits that name it as a category.
        digits: Box<str>,
    },
    /// Text, which may spell a value of any other type.
    Text(Box<str>),
    /// Days since 1970-01-01.
    Date(i32),
    /// A date with a time of day.
    Timestamp {
        /// Microseconds since 1970-01-01 00:00:00.
        microseconds: i64,
        /// Whether the source has a time zone, in which case `microseconds` is in UTC.
        has_time_zone: bool,
    },
    /// Microseconds since midnight.
    Time(i64),
}

impl Value {
    /// A 32-bit float, which keeps its exact value and its own shortest digits.
    pub fn from_f32(value: f32) -> Self {
        match value.is_nan() {
            true => Self::Missing,
            false => Self::Decimal { value: value.into(), digits: value.to_string().into() },
        }
    }

    /// The value of a typed number.
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Integer(value) => Some(value as f64),
            Self::Float(value) | Self::Decimal { value, .. } => Some(value),
            _ => None,
        }
    }

    /// The text of a text value, without surrounding white space.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text.trim()),
            _ => None,
        }
    }

    /// The value as a clean CSV file spells it; empty if it is missing.
    pub fn to_text(&self) -> Cow<'_, str> {
        let format = |microseconds: i64, pattern| {
            let text = format_microseconds(microseconds, pattern);
            text.unwrap_or_else(|| format!("{microseconds} microseconds since 1970")).into()
        };
        match self {
            Self::Missing => "".into(),
            Self::Boolean(value) => if *value { "true" } else { "false" }.into(),
            Self::Integer(value) => value.to_string().into(),
            Self::Float(value) => Kind::Numeric.format(value + 0.0).into(),
            Self::Decimal { digits: text, .. } | Self::Text(text) => Cow::Borrowed(text),
            Self::Date(days) => {
                format(i64::from(*days).saturating_mul(MICROSECONDS_PER_DAY), "%Y-%m-%d")
            }
            Self::Timestamp { microseconds, has_time_zone: false } => {
                format(*microseconds, "%Y-%m-%d %H:%M:%S%.f")
            }
            Self::Timestamp { microseconds, .. } => format(*microseconds, "%Y-%m-%d %H:%M:%S%.fZ"),
            Self::Time(microseconds) => format(*microseconds, "%H:%M:%S%.f"),
        }
    }

    /// The length of the text or digits that the value holds on the heap.
    pub fn count_text_bytes(&self) -> usize {
        self.to_key().2.len()
    }

    /// A key that differs between any two values that are not identical.
    fn to_key(&self) -> (u8, u64, &str) {
        match self {
            Self::Missing => (0, 0, ""),
            Self::Boolean(value) => (1, u64::from(*value), ""),
            Self::Integer(value) => (2, value.cast_unsigned(), ""),
            Self::Float(value) => (3, value.to_bits(), ""),
            Self::Decimal { digits, .. } => (4, 0, digits),
            Self::Text(text) => (5, 0, text),
            Self::Date(days) => (6, days.cast_unsigned().into(), ""),
            Self::Time(microseconds) => (7, microseconds.cast_unsigned(), ""),
            Self::Timestamp { microseconds, has_time_zone } => {
                (8 + u8::from(*has_time_zone), microseconds.cast_unsigned(), "")
            }
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.to_key() == other.to_key()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.to_key().hash(state);
    }
}
