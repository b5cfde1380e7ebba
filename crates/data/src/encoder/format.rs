//! The text format of a column's numbers or dates.

use std::fmt;
use std::str::FromStr;

use crate::option_names::{ParseOptionError, parse_choice};

/// How a column's numbers or dates were written in training. It resolves the values that a later
/// table leaves ambiguous.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ColumnFormat {
    /// The decimal mark; `None` for typed numbers and for plain text such as `1234.5`.
    pub decimal: Option<Decimal>,
    /// The order of day and month; `None` if no date depended on it.
    pub date_order: Option<DateOrder>,
    /// The first of the 100 years that two-digit years denote; `None` for
    /// [`DEFAULT_FIRST_YEAR`](Self::DEFAULT_FIRST_YEAR).
    pub first_year: Option<i16>,
    /// The unit attached to the numbers, such as `%`, `$` or `kg`.
    pub unit: Option<String>,
    /// Whether the timestamps had a time zone, and so are in UTC; `None` if there were none, or
    /// if it was not recorded.
    pub has_time_zone: Option<bool>,
}

impl ColumnFormat {
    /// POSIX reads two-digit years as 1969 to 2068.
    pub const DEFAULT_FIRST_YEAR: i16 = 1969;
    /// A range of two-digit years that would end after this year is moved back by a century. It is
    /// a constant so that a model does not depend on the date of its training.
    pub(super) const MAX_LAST_YEAR: i16 = 2049;
    pub(super) const DEFAULT: Self =
        Self { decimal: None, date_order: None, first_year: None, unit: None, has_time_zone: None };
}

/// The decimal mark. Parsed from `point` or `comma`, or the mark itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl Decimal {
    /// The name that `FromStr` parses and `Display` writes.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Point => "point",
            Self::Comma => "comma",
        }
    }
}

impl FromStr for Decimal {
    type Err = ParseOptionError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "." => Ok(Self::Point),
            "," => Ok(Self::Comma),
            _ => {
                parse_choice(text, [Self::Point, Self::Comma].map(|mark| (mark.name(), mark)), None)
            }
        }
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// How to read `01/02/2024`. Parsed from `day-first` or `month-first`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// The first of February.
    DayFirst,
    /// The second of January.
    MonthFirst,
}

crate::define_option_names!(DateOrder { DayFirst: "day-first", MonthFirst: "month-first" });
