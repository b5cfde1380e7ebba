//! Columns of typed timestamps, whose values are too often distinct to gain from a dictionary.

use super::ordered::OrderedColumn;
use super::parse::Temporal;
use super::{ColumnFormat, DateOrder, Dictionary, Notation, Numbers, Value};
use crate::Kind;

/// A column in which every value is a [`Value::Timestamp`] or missing.
#[derive(Clone, Debug, Default)]
pub struct Timestamps {
    /// Each row's microseconds since 1970-01-01 00:00:00, or [`Self::MISSING`].
    pub microseconds: Vec<i64>,
    /// Whether the source has a time zone, in which case `microseconds` is in UTC.
    pub has_time_zone: bool,
}

impl Timestamps {
    /// A null, as NumPy's `NaT` stores it.
    pub const MISSING: i64 = i64::MIN;

    fn to_value(&self, microseconds: i64) -> Value {
        match microseconds {
            Self::MISSING => Value::Missing,
            _ => Value::Timestamp { microseconds, has_time_zone: self.has_time_zone },
        }
    }

    pub(super) fn to_dictionary(&self) -> Dictionary {
        Dictionary::from_keys(self.microseconds.iter().copied(), |key| self.to_value(key))
    }

    fn list_temporals(&self) -> impl Iterator<Item = Option<Temporal>> {
        let (order, first_year) = (DateOrder::DayFirst, ColumnFormat::DEFAULT_FIRST_YEAR);
        (self.microseconds.iter())
            .map(move |&count| Temporal::from_value(&self.to_value(count), order, first_year))
    }

    /// The feature values; `None` if no row has a value, or if one does not fit `kind`.
    pub(super) fn encode(&self, kind: &Kind, notation: &Notation) -> Option<Numbers> {
        self.microseconds.iter().find(|&&count| count != Self::MISSING)?;
        let mut values = Vec::with_capacity(self.microseconds.len());
        for temporal in self.list_temporals() {
            values.push(temporal.map_or(Some(f64::NAN), |temporal| temporal.to_number(kind))?);
        }
        notation.replace_markers(kind, &mut values);
        Some(Numbers::from_chunks(vec![values]))
    }

    /// The training column; `None` where [`encode`](Self::encode) gives none.
    pub(super) fn infer_ordered(&self, notation: &Notation) -> Option<OrderedColumn> {
        let kind = Temporal::infer_kind(self.list_temporals().flatten());
        let has_time_zone =
            (self.has_time_zone || kind != Kind::Date).then_some(self.has_time_zone);
        let format = ColumnFormat { has_time_zone, ..ColumnFormat::default() };
        Some(OrderedColumn { numbers: self.encode(&kind, notation)?, kind, format, note: None })
    }
}
