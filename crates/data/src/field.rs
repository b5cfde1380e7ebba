//! The name and kind of a column.

use crate::Levels;
use crate::calendar::format_microseconds;
use crate::encoder::{ColumnType, parse_boolean_categories};

/// What a column holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Ordered numbers.
    Numeric,
    /// Dates, ordered as days since 1970-01-01.
    Date,
    /// Dates with a time of day, ordered as seconds since 1970-01-01 00:00:00.
    DateTime,
    /// Times of day, ordered as seconds since midnight.
    Time,
    /// Unordered categories.
    Categorical(Levels),
    /// Ordered categories. Trees split their codes at a threshold, as they do numbers.
    Ordinal(Levels),
}

impl Kind {
    /// The categories of a column that has any, ordered or not.
    pub fn categories(&self) -> Option<&Levels> {
        match self {
            Self::Categorical(levels) | Self::Ordinal(levels) => Some(levels),
            _ => None,
        }
    }

    /// The categories of an unordered column, which trees split into sets.
    pub fn levels(&self) -> Option<&Levels> {
        match self {
            Self::Categorical(levels) => Some(levels),
            _ => None,
        }
    }

    /// A value or a threshold as text: a number that parses back exactly, a date, a
    /// time or a category. A threshold between two days or two ordered categories is the earlier
    /// one, so that `x <= t` holds for the same values. A missing value is empty.
    ///
    /// ```
    /// # use arboret_data::Kind;
    /// assert_eq!(Kind::Date.format(19_782.5), "2024-02-29");
    /// assert_eq!(Kind::Date.format(-0.5), "1969-12-31");
    /// assert_eq!(Kind::DateTime.format(86_461.5), "1970-01-02 00:01:01.5");
    /// assert_eq!(Kind::Time.format(45_000.0), "12:30:00");
    /// assert_eq!(Kind::Numeric.format(2.45), "2.45");
    /// assert_eq!(Kind::Numeric.format(1e-30), "1e-30");
    /// ```
    pub fn format(&self, value: f64) -> String {
        let format_seconds =
            |seconds: f64, pattern| format_microseconds((seconds * 1e6).round() as i64, pattern);
        let text = match self {
            _ if value.is_nan() => Some(String::new()),
            Self::Numeric => None,
            Self::Date => format_seconds(value.floor() * 86_400.0, "%Y-%m-%d"),
            Self::DateTime => format_seconds(value, "%Y-%m-%d %H:%M:%S%.f"),
            Self::Time => format_seconds(value, "%H:%M:%S%.f"),
            Self::Categorical(levels) | Self::Ordinal(levels) => {
                let value = if matches!(self, Self::Ordinal(_)) { value.floor() } else { value };
                let name = Levels::code_in(value, levels.len()).and_then(|code| levels.name(code));
                Some(name.unwrap_or_default().into())
            }
        };
        let is_positional = value == 0.0 || (1e-5..1e16).contains(&value.abs());
        text.unwrap_or_else(
            || if is_positional { format!("{value}") } else { format!("{value:e}") },
        )
    }
}

/// A column's name and kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// The column's name.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
}

impl From<&Kind> for ColumnType {
    /// Trees split a boolean as two categories, which keep the training table's spelling.
    fn from(kind: &Kind) -> Self {
        match kind {
            Kind::Numeric => Self::Number,
            Kind::Date => Self::Date,
            Kind::DateTime => Self::DateTime,
            Kind::Time => Self::Time,
            Kind::Ordinal(_) => Self::OrderedCategory,
            Kind::Categorical(levels) => {
                parse_boolean_categories(levels.names()).map_or(Self::Category, |_| Self::Boolean)
            }
        }
    }
}
