//! Prediction: encodes one column, and keeps its conventions and notes across batches.

use super::entries::{Entries, Entry};
use super::note::Occurrences;
use super::ordered::{convert_number, parse_quantity};
use super::parse::{compose_accents, parse_true_or_false};
use super::{CategoryMatch, CategoryMatcher, ColumnError, ColumnErrorKind, ColumnFormat};
use super::{DateOrder, Decimal, Dictionary, Notation, Note, NoteKind, Numbers};
use super::{UnknownRouting, Value, Values};
use crate::{Column, Field, Kind, Levels};

#[derive(Debug)]
pub(super) struct ColumnEncoder {
    pub field: Field,
    pub format: ColumnFormat,
    matcher: Option<CategoryMatcher>,
    /// The conventions that an override or earlier rows fixed. Later rows must follow them.
    decimal: Option<Decimal>,
    date_order: Option<DateOrder>,
    unknown: Occurrences,
    placeholders: Occurrences,
    mismatch: Option<NoteKind>,
}

impl ColumnEncoder {
    pub fn new(field: &Field, format: ColumnFormat, notation: &Notation) -> Self {
        Self {
            field: field.clone(),
            format,
            matcher: field.kind.categories().map(CategoryMatcher::new),
            decimal: notation.decimal,
            date_order: notation.date_order,
            unknown: Occurrences::default(),
            placeholders: Occurrences::default(),
            mismatch: None,
        }
    }

    /// The decimal mark under which a source may parse the next plain numbers.
    pub fn get_decimal(&self) -> Option<Decimal> {
        self.decimal.or(self.format.decimal)
    }

    pub fn encode(&mut self, values: Values, notation: &Notation) -> Result<Numbers, ColumnError> {
        let result = match (&self.field.kind, values) {
            (Kind::Numeric, Values::Numbers(mut numbers)) => {
                numbers
                    .chunks_mut()
                    .for_each(|chunk| notation.replace_markers(&Kind::Numeric, chunk));
                self.check_percent_sign(|| numbers.iter().any(|value| value.abs() > 0.0));
                Ok(numbers)
            }
            (Kind::Categorical(_) | Kind::Ordinal(_), values) => {
                let dictionary = values.into_dictionary();
                let matches = self.match_categories(&dictionary, notation);
                let features: Vec<f64> =
                    matches.into_iter().map(CategoryMatch::to_feature).collect();
                Ok(dictionary.expand(&features).collect())
            }
            (kind, Values::Timestamps(timestamps))
                if let Some(numbers) = timestamps.encode(kind, notation) =>
            {
                let trained_with_time_zone = !timestamps.has_time_zone;
                if self.format.has_time_zone == Some(trained_with_time_zone) {
                    self.mismatch = Some(NoteKind::TimeZoneMismatch { trained_with_time_zone });
                }
                Ok(numbers)
            }
            (_, values) => {
                let dictionary = values.into_dictionary();
                let mut entries = Entries::new(&dictionary, notation);
                entries.remove_placeholders(|_| true, &mut self.placeholders);
                match self.field.kind {
                    Kind::Numeric => self.encode_numbers(&entries),
                    _ => self.encode_temporals(entries),
                }
            }
        };
        result.map_err(|error| error.in_column(&self.field.name))
    }

    /// Encodes a class target. Classes that are not `known` follow those that are.
    pub fn encode_classes(
        &mut self,
        known: &Levels,
        dictionary: &Dictionary,
        notation: &Notation,
    ) -> Column {
        let matches = self.match_categories(dictionary, notation);
        let get_name = |index: usize| {
            compose_accents(dictionary.values()[index].to_text().trim()).into_owned()
        };
        let unknown = (0..matches.len()).filter(|&index| matches[index] == CategoryMatch::Unknown);
        let unknown = Levels::sorted(unknown.map(get_name));
        let levels = Levels::new(known.names().iter().chain(unknown.names()))
            .expect("a known name would have matched");
        let to_code = |(index, found): (usize, &CategoryMatch)| match *found {
            CategoryMatch::Known(code) => code,
            CategoryMatch::Missing => Levels::MISSING,
            CategoryMatch::Unknown => levels.code(&get_name(index)).expect("it was appended"),
        };
        let codes: Vec<u32> = matches.iter().enumerate().map(to_code).collect();
        Column::Categorical { codes: dictionary.expand(&codes).collect(), levels }
    }

    /// The match of each value that the dictionary lists.
    fn match_categories(
        &mut self,
        dictionary: &Dictionary,
        notation: &Notation,
    ) -> Vec<CategoryMatch> {
        let matcher = self.matcher.as_ref().expect("the column has categories");
        let mut matches = vec![CategoryMatch::Missing; dictionary.values().len()];
        for entry in Entry::list(dictionary) {
            matches[entry.index] = matcher.match_value(entry.value, notation);
            if matches[entry.index] == CategoryMatch::Unknown {
                self.unknown.add(entry.value.to_text().trim(), entry.row_count);
            }
        }
        matches
    }

    fn encode_numbers(&mut self, entries: &Entries<'_>) -> Result<Numbers, ColumnError> {
        let unit = self.format.unit.as_deref();
        let convert = |value: &Value, mark| match value {
            Value::Boolean(value) => Some(f64::from(*value)),
            _ => convert_number(value, mark, unit)
                .or_else(|| parse_true_or_false(value.as_text()?).map(f64::from)),
        };
        let values = entries.parse_numbers(&mut self.decimal, self.format.decimal, convert)?;
        let has_bare_number = unit.is_some()
            && entries.any(|entry| {
                values.get(entry) != Some(0.0) && parse_quantity(entry.value).is_none()
            });
        let numbers = entries.expand(
            &Kind::Numeric,
            |entry| values.get(entry),
            |value| match unit {
                Some(unit) if parse_quantity(&Value::Text(value.as_str().into())).is_some() => {
                    ColumnErrorKind::UnitMismatch { value, expected: unit.into() }
                }
                _ => ColumnErrorKind::TypeMismatch { value, expected: (&Kind::Numeric).into() },
            },
        );
        drop(values);
        self.check_percent_sign(|| has_bare_number);
        numbers
    }

    /// A spreadsheet stores 12.5% as 0.125, so a bare number could be on either scale.
    fn check_percent_sign(&mut self, has_bare_number: impl FnOnce() -> bool) {
        if self.format.unit.as_deref() == Some("%") && has_bare_number() {
            self.mismatch = Some(NoteKind::MissingPercentSign);
        }
    }

    fn encode_temporals(&mut self, mut entries: Entries<'_>) -> Result<Numbers, ColumnError> {
        let notation = entries.notation;
        entries
            .retain(|value| value.as_number().is_none() || !notation.is_declared_category(value));
        let temporals = entries.parse_temporals(&mut self.date_order, &self.format)?;
        if let Some(trained_with_time_zone) = self.format.has_time_zone
            && entries.any(|entry| {
                let has_time_zone =
                    temporals.get(entry).and_then(|temporal| temporal.has_time_zone());
                has_time_zone == Some(!trained_with_time_zone)
            })
        {
            self.mismatch = Some(NoteKind::TimeZoneMismatch { trained_with_time_zone });
        }
        let kind = &self.field.kind;
        let get_number = |entry: &Entry<'_>| temporals.get(entry)?.to_number(kind);
        entries.expand(kind, get_number, |value| ColumnErrorKind::TypeMismatch {
            value,
            expected: kind.into(),
        })
    }

    /// The notes on the rows encoded so far. `routing` is `None` for the target.
    pub fn collect_notes(&self, routing: Option<UnknownRouting>) -> impl Iterator<Item = Note> {
        let unknown = self.unknown.to_note(|row_count, examples| match routing {
            Some(routing) => NoteKind::UnknownCategories { row_count, examples, routing },
            None => NoteKind::UnknownClasses { row_count, examples },
        });
        let placeholders = (self.placeholders)
            .to_note(|row_count, examples| NoteKind::Placeholders { row_count, examples });
        let kinds = [unknown, placeholders, self.mismatch.clone()].into_iter().flatten();
        kinds.map(|kind| Note { column: self.field.name.clone(), kind })
    }
}
