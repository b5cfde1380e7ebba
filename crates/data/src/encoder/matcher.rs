//! Matching values to known categories.

use std::hash::Hash;

use foldhash::HashMap;

use super::parse::{Temporal, compose_accents, fold_spelling, parse_boolean};
use super::parse::{parse_boolean_categories, parse_plain_number, parse_true_or_false};
use super::parse::{parse_unambiguous_number, trim_padding};
use super::{ColumnFormat, DateOrder, Decimal, MissingMarkers, Notation, Value};
use crate::levels::CategoryIndex;
use crate::{Kind, Levels};

/// The result of matching a value to a column's categories.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CategoryMatch {
    /// The category of this code.
    Known(u32),
    /// A missing value.
    Missing,
    /// A category that is not in the list.
    Unknown,
}

impl CategoryMatch {
    /// The value in [`Rows`](crate::Rows).
    #[inline]
    pub fn to_feature(self) -> f64 {
        match self {
            Self::Known(code) => code.into(),
            Self::Missing => f64::NAN,
            Self::Unknown => Levels::UNKNOWN,
        }
    }
}

/// Finds values among categories: by their exact text, then as booleans, then as numbers or dates,
/// then without case and spacing. A rule that fits several categories matches none.
#[derive(Debug)]
pub struct CategoryMatcher {
    levels: Levels,
    /// Each category's value, if the column is boolean.
    booleans: Option<Vec<bool>>,
}

impl CategoryMatcher {
    /// A matcher for these categories. Its indices are built when they are first needed.
    pub fn new(levels: &Levels) -> Self {
        let booleans = parse_boolean_categories(levels.names());
        Self { levels: levels.clone(), booleans }
    }

    /// The category of a value in a table of this `notation`.
    pub fn match_value(&self, value: &Value, notation: &Notation) -> CategoryMatch {
        let raw_text = value.to_text();
        let text = raw_text.trim();
        let is_null = *value == Value::Missing || value.as_number().is_some_and(f64::is_nan);
        if is_null || notation.markers.find_text(text).is_some() {
            notation.is_declared_category(value);
            return CategoryMatch::Missing;
        }
        let exact =
            self.levels.code(&raw_text).or_else(|| self.levels.code(&compose_accents(text)));
        if let Some(code) = exact {
            return CategoryMatch::Known(code);
        }
        if notation.markers.is_standard_category(trim_padding(text))
            || notation.is_declared_category(value)
        {
            return CategoryMatch::Missing;
        }
        let unpadded = trim_padding(text);
        if unpadded.len() < text.len()
            && let Some(code) = self.levels.code(&compose_accents(unpadded))
        {
            return CategoryMatch::Known(code);
        }
        let decimal = notation.decimal.or_else(|| notation.get_default_decimal(text));
        let number = match value {
            Value::Text(_) => parse_unambiguous_number(text, decimal),
            Value::Decimal { .. } => parse_plain_number(text, Decimal::Point),
            _ => value.as_number(),
        };
        (self.match_boolean(text, number))
            .or_else(|| {
                self.match_number(number.or_else(|| parse_true_or_false(text).map(f64::from))?)
            })
            .or_else(|| self.match_timestamp(value))
            .or_else(|| {
                self.find(
                    &self.levels.get_fallback_indices().by_spelling,
                    |name| Some(fold_spelling(name)),
                    fold_spelling(text),
                )
            })
            .map_or(CategoryMatch::Unknown, CategoryMatch::Known)
    }

    /// The result of [`match_value`](Self::match_value) in any notation with these `markers`, if
    /// `text` is exactly a category or a marker. It does not allocate.
    #[inline]
    pub fn match_exact_text(&self, text: &str, markers: &MissingMarkers) -> Option<CategoryMatch> {
        if !markers.declared().is_empty() && markers.find_text(text.trim()).is_some() {
            return Some(CategoryMatch::Missing);
        }
        let code = self.levels.code(text).map(CategoryMatch::Known);
        code.or_else(|| markers.is_standard_category(text).then_some(CategoryMatch::Missing))
    }

    /// As [`match_exact_text`](Self::match_exact_text), if the digits of `integer` are exactly a
    /// category and no marker has its value. The first call builds an index.
    #[inline]
    pub fn match_exact_integer(
        &self,
        integer: i64,
        markers: &MissingMarkers,
    ) -> Option<CategoryMatch> {
        if markers.list_values(&Kind::Numeric).any(|marker| marker == integer as f64) {
            return None;
        }
        let parse_key = |name: &str| name.parse().ok().filter(|key: &i64| key.to_string() == name);
        let index = &self.levels.get_fallback_indices().by_integer;
        self.find(index, parse_key, integer).map(CategoryMatch::Known)
    }

    fn match_boolean(&self, text: &str, number: Option<f64>) -> Option<u32> {
        let Some(booleans) = &self.booleans else {
            // Databases print a typed boolean as `true` or `false`, so that text matches as it does.
            let parse_key = |name: &str| Some(parse_boolean(name)?.1);
            return self.find(
                &self.levels.get_fallback_indices().by_boolean,
                parse_key,
                parse_true_or_false(text)?,
            );
        };
        let value = match number {
            Some(0.0) => false,
            Some(1.0) => true,
            _ => parse_boolean(text)?.1,
        };
        booleans.iter().position(|&known| known == value).map(|code| code as u32)
    }

    fn match_number(&self, number: f64) -> Option<u32> {
        // From 2^53, different integers have the same double.
        let to_key = |number: f64| (number.abs() < 9e15).then(|| (number + 0.0).to_bits());
        let parse_key = |name: &str| to_key(parse_plain_number(name.trim(), Decimal::Point)?);
        self.find(&self.levels.get_fallback_indices().by_number, parse_key, to_key(number)?)
            .or_else(|| {
                // The source may have widened an `f32`: retry with the shortest digits of that `f32`.
                let narrow = Some(number as f32)
                    .filter(|&narrow| f64::from(narrow) == number && number.fract() != 0.0)?;
                self.find(
                    &self.levels.get_fallback_indices().by_number,
                    parse_key,
                    parse_key(&narrow.to_string())?,
                )
            })
    }

    /// Matches only dates that do not depend on the order of day and month.
    fn match_timestamp(&self, value: &Value) -> Option<u32> {
        let to_key = |value: &Value| {
            let parse =
                |order| Temporal::from_value(value, order, ColumnFormat::DEFAULT_FIRST_YEAR);
            let temporal = match (parse(DateOrder::DayFirst), parse(DateOrder::MonthFirst)) {
                (Some(day_first), Some(month_first)) if day_first != month_first => return None,
                (day_first, month_first) => day_first.or(month_first)?,
            };
            temporal
                .to_number(&Kind::DateTime)
                .or_else(|| temporal.to_number(&Kind::Time))
                .map(f64::to_bits)
        };
        self.find(
            &self.levels.get_fallback_indices().by_timestamp,
            |name| to_key(&Value::Text(name.into())),
            to_key(value)?,
        )
    }

    fn find<K: Hash + Eq>(
        &self,
        index: &CategoryIndex<K>,
        to_key: impl Fn(&str) -> Option<K>,
        key: K,
    ) -> Option<u32> {
        let build = || {
            let mut codes = HashMap::default();
            for (code, name) in (0..).zip(self.levels.names()) {
                if let Some(key) = to_key(name) {
                    codes.entry(key).and_modify(|found| *found = None).or_insert(Some(code));
                }
            }
            codes
        };
        *index.get_or_init(build).get(&key)?
    }
}
