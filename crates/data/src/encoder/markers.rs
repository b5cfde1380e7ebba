//! The values that mean a missing value.

use super::parse::{Temporal, parse_unambiguous_number};
use super::{ColumnFormat, DateOrder, Decimal, Value};
use crate::Kind;

/// The markers that the user declared, and the standard ones that the user did not exclude.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MissingMarkers {
    declared: Vec<String>,
    excluded: Vec<String>,
    /// The numbers that declared markers spell, each with the marker's index.
    numbers: Vec<(f64, usize)>,
    /// The same for dates, as seconds since 1970.
    timestamps: Vec<(f64, usize)>,
}

impl MissingMarkers {
    /// Missing in every column. Among categories they match only in this letter case, because
    /// `Na` and `Nan` are real names; among numbers and dates they match in any.
    pub const STANDARD: [&str; 20] = [
        "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "?", "<NA>", "NaT", "\\N", "#N/A",
        "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!",
    ];

    /// Missing among numbers and dates, in any letter case. Elsewhere they are categories.
    pub const PLACEHOLDERS: [&str; 20] = [
        "-",
        "--",
        "---",
        "–",
        "—",
        ".",
        "..",
        "...",
        "*",
        "??",
        "none",
        "nil",
        "missing",
        "unknown",
        "n.a.",
        "n.a",
        "n/d",
        "(null)",
        "no data",
        "not available",
    ];

    /// Adds the `declared` markers, and makes the `excluded` ones ordinary values. A marker that
    /// spells a number or a date matches that value in any spelling or type.
    pub fn new(
        declared: impl IntoIterator<Item = impl AsRef<str>>,
        excluded: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        fn collect_distinct(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
            let trimmed = texts.into_iter().map(|text| text.as_ref().trim().to_owned());
            trimmed.collect::<indexmap::IndexSet<_>>().into_iter().collect()
        }
        let (declared, excluded) = (collect_distinct(declared), collect_distinct(excluded));
        let (mut numbers, mut timestamps) = (Vec::new(), Vec::new());
        for (index, marker) in declared.iter().enumerate() {
            let decimal = marker.contains('.').then_some(Decimal::Point);
            if let Some(number) = parse_unambiguous_number(marker, decimal).filter(|n| !n.is_nan())
            {
                numbers.push((number, index));
                // A 32-bit column stores -999.9 or 1e20 rounded. An ordinary integer that a marker
                // rounds to, as 99999999 does to 100000000, is not a marker.
                let rounded = f64::from(number as f32);
                let is_ordinary = rounded.fract() == 0.0 && rounded.abs() < 1e15;
                if rounded != number && rounded.is_finite() && !is_ordinary {
                    numbers.push((rounded, index));
                }
            }
            let [day_first, month_first] =
                [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| {
                    Temporal::parse(marker, order, ColumnFormat::DEFAULT_FIRST_YEAR)?
                        .to_number(&Kind::DateTime)
                });
            if day_first.zip(month_first).is_none_or(|(first, second)| first == second) {
                timestamps.extend(day_first.or(month_first).map(|seconds| (seconds, index)));
            }
        }
        Self { declared, excluded, numbers, timestamps }
    }

    /// These markers, changed by those given for one table.
    pub(super) fn override_with(&self, other: &Self) -> Self {
        let declared = self.declared.iter().filter(|marker| !other.excluded.contains(marker));
        Self::new(declared.chain(&other.declared), self.excluded.iter().chain(&other.excluded))
    }

    /// The markers that the user added.
    pub fn declared(&self) -> &[String] {
        &self.declared
    }

    /// The standard markers and placeholders that the user made ordinary values.
    pub fn excluded(&self) -> &[String] {
        &self.excluded
    }

    /// The feature values that declared markers denote in a numeric, date or date-and-time column.
    pub fn list_values(&self, kind: &Kind) -> impl Iterator<Item = f64> {
        self.list_indexed_values(kind).map(|(value, _)| value)
    }

    pub(super) fn list_indexed_values(&self, kind: &Kind) -> impl Iterator<Item = (f64, usize)> {
        let (values, divisor) = match kind {
            Kind::Numeric => (&self.numbers[..], 1.0),
            Kind::DateTime => (&self.timestamps[..], 1.0),
            Kind::Date => (&self.timestamps[..], 86_400.0),
            _ => (&[][..], 1.0),
        };
        values.iter().map(move |&(value, index)| (value / divisor, index))
    }

    /// Whether any declared marker is a number or a date.
    #[inline]
    pub fn has_values(&self) -> bool {
        !(self.numbers.is_empty() && self.timestamps.is_empty())
    }

    /// The index of the declared marker with exactly this text.
    pub(super) fn find_text(&self, text: &str) -> Option<usize> {
        self.declared.iter().position(|marker| marker == text)
    }

    /// The index of the declared marker that equals a category, by text or by value.
    pub(super) fn find_category(&self, value: &Value) -> Option<usize> {
        if self.declared.is_empty() {
            return None;
        }
        let find = |values: &[(f64, usize)], value: f64| {
            values.iter().find(|marker| marker.0 == value).map(|marker| marker.1)
        };
        let parse_number = || parse_unambiguous_number(value.as_text()?, Some(Decimal::Point));
        let parse_seconds = || {
            let first_year = ColumnFormat::DEFAULT_FIRST_YEAR;
            Temporal::from_value(value, DateOrder::DayFirst, first_year)?.to_number(&Kind::DateTime)
        };
        (self.find_text(value.to_text().trim()))
            .or_else(|| find(&self.numbers, value.as_number().or_else(parse_number)?))
            .or_else(|| {
                find(&self.timestamps, self.timestamps.first().and_then(|_| parse_seconds())?)
            })
    }

    /// Whether trimmed text is empty or a standard marker, among categories.
    pub fn is_standard_category(&self, text: &str) -> bool {
        text.is_empty() || (Self::STANDARD.contains(&text) && !self.is_excluded(text))
    }

    /// Whether trimmed text is empty or a standard marker, among numbers or dates.
    pub fn is_standard_number(&self, text: &str) -> bool {
        text.is_empty() || self.is_listed(&Self::STANDARD, text)
    }

    /// Whether trimmed text is one of the [`PLACEHOLDERS`](Self::PLACEHOLDERS).
    pub fn is_placeholder(&self, text: &str) -> bool {
        self.is_listed(&Self::PLACEHOLDERS, text)
    }

    fn is_listed(&self, markers: &[&str], text: &str) -> bool {
        markers.iter().any(|marker| marker.eq_ignore_ascii_case(text)) && !self.is_excluded(text)
    }

    fn is_excluded(&self, text: &str) -> bool {
        self.excluded.iter().any(|marker| marker == text)
    }
}
