//! Selecting the rows of a node.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use jiff::civil::{DateTime, Time, date};

use crate::{Dataset, Error, Kind, Levels, Schema};

/// Why a [`Condition`] could not be parsed or applied.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("cannot select {text:?}: {kind}")]
#[non_exhaustive]
pub struct ConditionError {
    /// The text of the condition.
    pub text: String,
    /// The cause.
    #[source]
    pub kind: ConditionErrorKind,
}

/// The cause of a [`ConditionError`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum ConditionErrorKind {
    #[error("write COL=VALUE (or !=, <, <=, >, >=), \"COL in {{A, B}}\" or \"COL is missing\"")]
    Syntax,
    #[error("{value:?} is not {expected}; for missing values write \"COL is missing\"")]
    InvalidValue { value: String, expected: String },
    #[error("for that category, write ={0}")]
    CategoryStartsWithOperator(String),
    #[error("levels have no order; use =, != or in {{A, B}}")]
    UnorderedCategories,
    #[error("no row is left")]
    NoRows,
    #[error(transparent)]
    Data(Box<Error>),
}

impl From<Error> for ConditionErrorKind {
    fn from(error: Error) -> Self {
        Self::Data(error.into())
    }
}

/// A test of one feature, written as `describe_branches` writes it.
///
/// After the feature's name comes `=`, `!=`, `<`, `<=`, `>` or `>=` and a value, `in {a, b}`,
/// `not in {a, b}`, `is missing` or `is not missing`. A missing value fails a comparison, unless
/// that ends in `or missing`. Dates and times are in ISO 8601.
///
/// ```
/// use arboret_data::{Condition, Dataset};
/// use ndarray::array;
///
/// let data = Dataset::classification(array![[1.0], [3.0], [f64::NAN]], ["a", "b", "b"])?;
/// assert_eq!(Condition::parse("x0 > 2", data.schema())?.select(&data)?.n_rows(), 1);
/// assert_eq!(Condition::parse("x0>2 or missing", data.schema())?.select(&data)?.n_rows(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    text: String,
    feature: String,
    test: Test,
    or_missing: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Test {
    /// The accepted orderings of a value relative to the operand.
    Compare(&'static [Ordering], f64),
    /// Whether the value must be in the set (`true`) or outside it, and the set.
    Membership(bool, Vec<f64>),
}

/// An operator precedes those that are its prefixes.
const COMPARISONS: [(&str, &[Ordering]); 4] =
    [("<=", &[Less, Equal]), (">=", &[Greater, Equal]), ("<", &[Less]), (">", &[Greater])];
/// The maximum number of comma-separated tokens in one category of a set.
const MAX_CATEGORY_TOKENS: usize = 8;

impl Condition {
    /// Parses a condition on a feature of `schema`. Names and categories may contain any character,
    /// so `balance=<0` selects the category `<0`.
    ///
    /// # Errors
    ///
    /// If the syntax is invalid, the feature is unknown, or a value does not suit the feature.
    pub fn parse(text: &str, schema: &Schema) -> Result<Self, ConditionError> {
        let text = text.trim();
        let create_error = |kind| ConditionError { text: text.into(), kind };
        let starts_test = |rest: &str| {
            rest.trim_start().starts_with(['=', '!', '<', '>'])
                || [" in {", " not in {", " is "].iter().any(|word| rest.starts_with(word))
        };
        let candidates = text.char_indices().map(|(index, _)| text.split_at(index));
        let candidates: Vec<_> = candidates.filter(|(_, rest)| starts_test(rest)).collect();
        let names = || schema.features().iter().map(|field| &field.name);
        let named = candidates
            .iter()
            .rev()
            .find_map(|(name, rest)| Some((find_name(names(), name)?, *rest)));
        let (feature, rest) = match (named, candidates.first()) {
            (Some(found), _) => found,
            (None, Some((name, rest))) => {
                (schema.feature_index(name).map_err(|error| create_error(error.into()))?, *rest)
            }
            (None, None) => return Err(create_error(ConditionErrorKind::Syntax)),
        };
        let field = &schema.features()[feature];
        let (test, or_missing) = match rest.trim() {
            "is missing" => (Test::Membership(true, Vec::new()), true),
            "is not missing" => (Test::Membership(false, Vec::new()), false),
            rest => match (parse_test(rest, &field.kind), rest.strip_suffix(" or missing")) {
                (Err(_), Some(rest)) => {
                    (parse_test(rest, &field.kind).map_err(create_error)?, true)
                }
                (result, _) => (result.map_err(create_error)?, false),
            },
        };
        Ok(Self { text: text.into(), feature: field.name.clone(), test, or_missing })
    }

    /// The rows that satisfy the condition. `data` has the schema that it was parsed with.
    ///
    /// # Errors
    ///
    /// If `data` lacks the feature, or no row of positive weight is selected.
    pub fn select(&self, data: &Dataset<'_>) -> Result<Dataset<'static>, ConditionError> {
        let outcomes = self.evaluate_rows(data)?;
        let rows = self.filter_rows(data, |row| outcomes[row].unwrap_or(self.or_missing))?;
        data.select(&rows).map_err(|error| self.create_error(error))
    }

    /// As [`select`](Self::select), with C4.5's fractional instances: a row with a missing value is
    /// kept, and its weight is multiplied by the selected fraction of the non-missing weight.
    ///
    /// # Errors
    ///
    /// As [`select`](Self::select).
    pub fn select_sharing(&self, data: &Dataset<'_>) -> Result<Dataset<'static>, ConditionError> {
        let outcomes = self.evaluate_rows(data)?;
        let sum_weights = |outcome| -> f64 {
            let rows = (0..outcomes.len()).filter(|&row| outcomes[row] == outcome);
            rows.map(|row| data.weight(row)).sum()
        };
        let (passed, failed) = (sum_weights(Some(true)), sum_weights(Some(false)));
        let tests_missing = self.or_missing || self.test == Test::Membership(false, Vec::new());
        if tests_missing || passed == 0.0 || sum_weights(None) == 0.0 {
            return self.select(data);
        }
        let rows = self.filter_rows(data, |row| outcomes[row] != Some(false))?;
        let get_factor = |row: usize| outcomes[row].map_or(passed / (passed + failed), |_| 1.0);
        let weights: Vec<_> = rows.iter().map(|&row| data.weight(row) * get_factor(row)).collect();
        let subset = data.select(&rows).and_then(|subset| subset.with_weights(weights));
        subset.map_err(|error| self.create_error(error))
    }

    /// Whether each row satisfies the test; `None` where the value is missing.
    fn evaluate_rows(&self, data: &Dataset<'_>) -> Result<Vec<Option<bool>>, ConditionError> {
        let feature =
            data.schema().feature_index(&self.feature).map_err(|error| self.create_error(error))?;
        let column = data.column(feature);
        let is_accepted = |value: f64| match &self.test {
            Test::Compare(orderings, operand) => {
                value.partial_cmp(operand).is_some_and(|ordering| orderings.contains(&ordering))
            }
            Test::Membership(expected, values) => values.contains(&value) == *expected,
        };
        let evaluate_row =
            |row| (!column.is_missing(row)).then(|| is_accepted(data.features().get(row, feature)));
        Ok((0..data.n_rows()).map(evaluate_row).collect())
    }

    /// The selected rows that have a positive weight. There must be at least one.
    fn filter_rows(
        &self,
        data: &Dataset<'_>,
        is_selected: impl Fn(usize) -> bool,
    ) -> Result<Vec<usize>, ConditionError> {
        let rows: Vec<_> =
            (0..data.n_rows()).filter(|&row| is_selected(row) && data.weight(row) > 0.0).collect();
        if rows.is_empty() { Err(self.create_error(ConditionErrorKind::NoRows)) } else { Ok(rows) }
    }

    fn create_error(&self, kind: impl Into<ConditionErrorKind>) -> ConditionError {
        ConditionError { text: self.text.clone(), kind: kind.into() }
    }
}

fn parse_test(text: &str, kind: &Kind) -> Result<Test, ConditionErrorKind> {
    for (operator, orders) in COMPARISONS {
        let Some(rest) = text.strip_prefix(operator) else { continue };
        return match kind.levels() {
            None => Ok(Test::Compare(orders, parse_value(rest, kind)?)),
            Some(_) if parse_value(text, kind).is_ok() => {
                Err(ConditionErrorKind::CategoryStartsWithOperator(text.into()))
            }
            Some(_) => Err(ConditionErrorKind::UnorderedCategories),
        };
    }
    for (opening, expected) in [("in {", true), ("not in {", false)] {
        if let Some(list) = text.strip_prefix(opening).and_then(|rest| rest.strip_suffix('}')) {
            return Ok(Test::Membership(expected, parse_values(list, kind)?));
        }
    }
    let doubled = text.strip_prefix("==").filter(|_| parse_value(&text[1..], kind).is_err());
    match (doubled.or(text.strip_prefix('=')), text.strip_prefix("!=")) {
        (Some(rest), _) => Ok(Test::Membership(true, vec![parse_value(rest, kind)?])),
        (_, Some(rest)) => Ok(Test::Membership(false, vec![parse_value(rest, kind)?])),
        _ => Err(ConditionErrorKind::Syntax),
    }
}

/// Parses `a, b`. A category may contain commas, so the longest matching token sequence is used.
fn parse_values(list: &str, kind: &Kind) -> Result<Vec<f64>, ConditionErrorKind> {
    let tokens: Vec<_> = list.split(',').collect();
    let (mut found, mut rest) = (Vec::new(), &tokens[..]);
    while !rest.is_empty() {
        let parse_prefix = |count| Some((count, parse_value(&rest[..count].join(","), kind).ok()?));
        let (count, next) =
            match (2..=rest.len().min(MAX_CATEGORY_TOKENS)).rev().find_map(parse_prefix) {
                Some(prefix) => prefix,
                None => (1, parse_value(rest[0], kind)?),
            };
        found.push(next);
        rest = &rest[count..];
    }
    Ok(found)
}

fn parse_value(text: &str, kind: &Kind) -> Result<f64, ConditionErrorKind> {
    let text = text.trim();
    let seconds = || {
        let timestamp: DateTime = text.parse().ok()?;
        Some(timestamp.duration_since(date(1970, 1, 1).into()).as_secs_f64())
    };
    let (value, expected) = match kind {
        Kind::Numeric => {
            (text.parse().ok().filter(|x: &f64| !x.is_nan()), "a number such as 2.5".into())
        }
        Kind::Date => {
            (seconds().map(|seconds| seconds / 86_400.0), "a date such as 2024-02-29".into())
        }
        Kind::DateTime => (seconds(), "a date and time such as 2024-02-29 12:30".into()),
        Kind::Time => {
            let since_midnight = |time: Time| time.duration_since(Time::midnight()).as_secs_f64();
            (text.parse().ok().map(since_midnight), "a time such as 12:30".into())
        }
        Kind::Categorical(levels) | Kind::Ordinal(levels) => (
            find_name(levels.names().iter(), text).map(|code| code as f64),
            describe_categories(levels),
        ),
    };
    value.ok_or_else(|| ConditionErrorKind::InvalidValue { value: text.into(), expected })
}

fn describe_categories(levels: &Levels) -> String {
    const MAX_LISTED: usize = 20;
    let more = if levels.len() > MAX_LISTED { " and more" } else { "" };
    format!("one of the levels {:?}{more}", &levels.names()[..levels.len().min(MAX_LISTED)])
}

/// The position of exactly this name, or else of the only one that differs in letter case.
fn find_name<'a>(names: impl Iterator<Item = &'a String> + Clone, expected: &str) -> Option<usize> {
    names.clone().position(|name| name == expected).or_else(|| {
        let expected = expected.to_lowercase();
        let mut matches = names.enumerate().filter(|(_, name)| name.to_lowercase() == expected);
        matches.next().filter(|_| matches.next().is_none()).map(|(index, _)| index)
    })
}
