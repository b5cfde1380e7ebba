//! Columns of numbers, dates and times that arrive as text or as mixed values.

use foldhash::{HashMap, HashSet};

use super::entries::{Entries, Entry, Parsed, describe_value};
use super::parse::{Quantity, Temporal, choose_first_year, is_currency, is_number, is_season};
use super::parse::{normalize_unit, parse_number, parse_plain_number};
use super::{ColumnError, ColumnErrorKind, ColumnFormat, ColumnType, DateOrder, Decimal};
use super::{NoteKind, Numbers, Value};
use crate::Kind;

const DECIMALS: [Decimal; 2] = [Decimal::Point, Decimal::Comma];
const DATE_ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];

/// The inferred kind, format and values of an ordered column.
pub(super) struct OrderedColumn {
    pub kind: Kind,
    pub format: ColumnFormat,
    pub numbers: Numbers,
    pub note: Option<NoteKind>,
}

/// The properties of a column of dates or times that depend on all its values.
struct TemporalSurvey {
    /// The narrowest kind that represents every value.
    kind: Kind,
    abbreviated_years: HashSet<i16>,
    has_time_zone: Option<bool>,
}

/// Converts a typed number, or parses text that has no unit or the given `unit`.
pub(super) fn convert_number(value: &Value, decimal: Decimal, unit: Option<&str>) -> Option<f64> {
    let Some(text) = value.as_text() else { return value.as_number() };
    parse_number(text, decimal).or_else(|| {
        let quantity = Quantity::parse(text)?;
        let found = quantity.unit();
        let is_expected =
            found.is_empty() || unit.map(normalize_unit) == Some(normalize_unit(&found));
        is_expected.then(|| quantity.to_number(decimal))?
    })
}

fn is_bare_number(value: &Value) -> bool {
    value.as_number().is_some() || value.as_text().is_some_and(is_number)
}

pub(super) fn parse_quantity(value: &Value) -> Option<Quantity<'_>> {
    value.as_text().filter(|text| !is_number(text)).and_then(Quantity::parse)
}

impl Entries<'_> {
    /// The column as numbers, dates or times; `None` if it is categorical.
    pub(super) fn infer_ordered(&self) -> Result<Option<OrderedColumn>, ColumnError> {
        let is_temporal = |value: &Value| {
            let parse =
                |order| Temporal::from_value(value, order, ColumnFormat::DEFAULT_FIRST_YEAR);
            DATE_ORDERS.into_iter().any(|order| parse(order).is_some())
        };
        let are_seasons = || {
            self.count_distinct(2) > 1
                && self.all(|entry| entry.value.as_text().is_some_and(is_season))
        };
        if self.is_mostly(is_bare_number) {
            // A unit that only some rows have is reported by the row, unless it changes no value.
            let unit = self.infer_unit().ok().flatten();
            self.infer_numbers(unit).map(Some)
        } else if self.is_mostly(is_temporal) && !are_seasons() {
            self.infer_temporals().map(Some)
        } else if self.is_mostly(|value| is_bare_number(value) || parse_quantity(value).is_some())
            && !self.resembles_codes()
            && !self.has_open_ended_count()
        {
            self.infer_numbers(self.infer_unit()?).map(Some)
        } else {
            Ok(None)
        }
    }

    /// Whether the numbers with suffixes are labels, such as `2WD` and `4WD`, seat numbers, or
    /// `1. Yes` and `2. No`.
    fn resembles_codes(&self) -> bool {
        const MAX_UNITS: usize = 6;
        let mut units: HashSet<String> = HashSet::default();
        let (mut has_attached_letters, mut are_list_items, mut are_quantities) =
            (false, true, true);
        let has_many_units = self.any(|entry| {
            match parse_quantity(entry.value) {
                Some(quantity) => {
                    units.insert(normalize_unit(&quantity.unit()).into());
                    has_attached_letters |= quantity.resembles_code;
                    are_list_items &= quantity.resembles_list_item;
                }
                None => are_quantities = false,
            }
            units.len() > MAX_UNITS
        });
        let has_few_values = self.count_distinct(3) <= 2;
        has_many_units
            || (units.len() > 1 && are_list_items)
            || (has_attached_letters && (has_few_values || units.len() > 2))
            || (has_few_values && !are_quantities)
    }

    /// Whether the entries are a few counts of which only the largest has a word as its suffix, as
    /// in `2`, `3`, `4` and `5more`.
    fn has_open_ended_count(&self) -> bool {
        const MAX_COUNT: f64 = 12.0;
        let is_count = |number: &f64| number.fract() == 0.0 && (0.0..=MAX_COUNT).contains(number);
        let (mut max_bare_count, mut suffixed) = (0.0, None);
        let are_counts = self.all(|&Entry { value, .. }| match parse_quantity(value) {
            Some(quantity) if quantity.unit().starts_with(char::is_alphabetic) => {
                let count = quantity.to_number(Decimal::Point).filter(is_count);
                count.is_some_and(|count| {
                    suffixed.get_or_insert_with(|| (value.clone(), count)).0 == *value
                })
            }
            _ => {
                let count = convert_number(value, Decimal::Point, None).filter(is_count);
                count.inspect(|count| max_bare_count = count.max(max_bare_count)).is_some()
            }
        });
        are_counts
            && max_bare_count > 0.0
            && suffixed.is_some_and(|(_, count)| max_bare_count < count)
    }

    /// The one unit of the column, in its most frequent spelling.
    fn infer_unit(&self) -> Result<Option<String>, ColumnError> {
        let get_unit = |entry: &Entry<'_>| {
            Some(parse_quantity(entry.value)?.unit().into_owned()).filter(|unit| !unit.is_empty())
        };
        let mut row_counts: HashMap<String, usize> = HashMap::default();
        self.for_each(|entry| {
            if let Some(unit) = get_unit(entry) {
                *row_counts.entry(unit).or_default() += entry.row_count;
            }
        });
        let Some((_, unit)) = row_counts.into_iter().map(|(unit, count)| (count, unit)).max()
        else {
            return Ok(None);
        };
        let has_unit = |entry: &Entry<'_>| {
            get_unit(entry).is_some_and(|found| normalize_unit(&found) == normalize_unit(&unit))
        };
        // A bare number is in another unit (`300` beside `5k`), unless it is zero or money.
        let conflicts = |entry: &Entry<'_>| match get_unit(entry) {
            Some(_) => !has_unit(entry),
            None => {
                let number =
                    DECIMALS.iter().find_map(|&mark| convert_number(entry.value, mark, None));
                number.is_some_and(|number| number != 0.0) && !is_currency(&unit)
            }
        };
        match self.find(conflicts).zip(self.find(has_unit)) {
            Some((value, other)) => Err(self.create_error(&value, |value| {
                ColumnErrorKind::MixedUnits { value, other: describe_value(&other) }
            })),
            None => Ok(Some(unit)),
        }
    }

    fn infer_numbers(&self, unit: Option<String>) -> Result<OrderedColumn, ColumnError> {
        let mut decimal = self.notation.decimal;
        let convert = |value: &Value, mark| convert_number(value, mark, unit.as_deref());
        let values = self.parse_numbers(&mut decimal, None, convert)?;
        let is_plain = |entry: &Entry<'_>| {
            entry
                .value
                .as_text()
                .is_none_or(|text| parse_plain_number(text, Decimal::Point).is_some())
        };
        let saved_decimal = self.notation.get_saved_decimal();
        let decimal = match saved_decimal.is_none() && self.all(is_plain) {
            true => None,
            false => decimal.or(saved_decimal),
        };
        let expected = ColumnType::Number;
        let numbers = self.expand(
            &Kind::Numeric,
            |entry| values.get(entry),
            |value| ColumnErrorKind::MixedTypes { value, expected },
        )?;
        let note = unit.clone().map(NoteKind::Unit);
        let format = ColumnFormat { decimal, unit: unit.clone(), ..ColumnFormat::default() };
        Ok(OrderedColumn { kind: Kind::Numeric, format, numbers, note })
    }

    fn infer_temporals(&self) -> Result<OrderedColumn, ColumnError> {
        let mut format = ColumnFormat::default();
        let mut date_order = self.notation.date_order;
        let mut temporals = self.parse_temporals(&mut date_order, &format)?;
        let mut survey = self.survey_temporals(&temporals);
        format.first_year = choose_first_year(survey.abbreviated_years.drain());
        if format.first_year.is_some() {
            temporals = self.parse_temporals(&mut date_order, &format)?;
            survey = self.survey_temporals(&temporals);
        }
        let (expected, kind) = ((&survey.kind).into(), survey.kind);
        format.date_order = date_order;
        format.has_time_zone =
            survey.has_time_zone.filter(|&has_time_zone| has_time_zone || kind != Kind::Date);
        let get_number = |entry: &Entry<'_>| temporals.get(entry)?.to_number(&kind);
        let numbers = self
            .expand(&kind, get_number, |value| ColumnErrorKind::MixedTypes { value, expected })?;
        let note = format.first_year.map(|first_year| NoteKind::Century { first_year });
        Ok(OrderedColumn { kind, format, numbers, note })
    }

    fn survey_temporals(&self, temporals: &Parsed<'_, Temporal>) -> TemporalSurvey {
        let (mut abbreviated_years, mut has_time_zone) = (HashSet::default(), None);
        let mut kind = Kind::Time;
        self.for_each(|entry| {
            let Some(temporal) = temporals.get(entry) else { return };
            abbreviated_years.extend(temporal.abbreviated_year);
            has_time_zone = has_time_zone.max(temporal.has_time_zone());
            if kind != Kind::DateTime
                && let found @ (Kind::Date | Kind::DateTime) =
                    Temporal::infer_kind(std::iter::once(temporal))
            {
                kind = found;
            }
        });
        TemporalSurvey { kind, abbreviated_years, has_time_zone }
    }

    /// `expected` resolves the decimal mark if the entries do not.
    pub(super) fn parse_numbers<'p>(
        &self,
        decimal: &mut Option<Decimal>,
        expected: Option<Decimal>,
        convert: impl Fn(&Value, Decimal) -> Option<f64> + Copy + 'p,
    ) -> Result<Parsed<'p, f64>, ColumnError> {
        let default = |text: &str| expected.or_else(|| self.notation.get_default_decimal(text));
        self.parse_with_best(DECIMALS, decimal, convert, default, ColumnErrorKind::AmbiguousNumber)
    }

    /// `format` gives the century, and resolves the date order if the entries do not.
    pub(super) fn parse_temporals(
        &self,
        order: &mut Option<DateOrder>,
        format: &ColumnFormat,
    ) -> Result<Parsed<'static, Temporal>, ColumnError> {
        let first_year = format.first_year.unwrap_or(ColumnFormat::DEFAULT_FIRST_YEAR);
        let convert = move |value: &Value, order| Temporal::from_value(value, order, first_year);
        let default = |_: &str| format.date_order;
        self.parse_with_best(DATE_ORDERS, order, convert, default, ColumnErrorKind::AmbiguousDate)
    }
}
