//! The distinct values of a column that may hold numbers or dates.

use std::cell::OnceCell;
use std::cmp::Ordering;

use super::chunks::{ChunkedColumn, find_row};
use super::note::Occurrences;
use super::truncate_for_message;
use super::{ColumnError, ColumnErrorKind, Dictionary, Notation, Numbers, Value};
use crate::Kind;

/// A value of a dictionary that occurs in at least one row.
pub(super) struct Entry<'a> {
    pub index: usize,
    pub value: &'a Value,
    pub row_count: usize,
}

impl<'a> Entry<'a> {
    /// The entries of a dictionary, without nulls.
    pub fn list(dictionary: &'a Dictionary) -> impl Iterator<Item = Self> {
        let counted = dictionary.values().iter().zip(dictionary.count_rows()).enumerate();
        counted.map(|(index, (value, row_count))| Self { index, value, row_count }).filter(
            |entry| {
                entry.row_count > 0
                    && *entry.value != Value::Missing
                    && !entry.value.as_number().is_some_and(f64::is_nan)
            },
        )
    }

    /// An error in the first row that holds this entry; `create` receives its text.
    pub fn create_error(
        &self,
        dictionary: &Dictionary,
        create: impl FnOnce(String) -> ColumnErrorKind,
    ) -> ColumnError {
        create(describe_value(self.value)).in_row(dictionary.find_row(self.index))
    }
}

pub(super) fn describe_value(value: &Value) -> String {
    truncate_for_message(value.to_text().trim())
}

type Predicate<'a> = Box<dyn Fn(&Value) -> bool + 'a>;
type Parser<'a, T> = Box<dyn Fn(&Value) -> Option<T> + 'a>;

enum Storage<'a> {
    Whole {
        dictionary: &'a Dictionary,
        entries: Vec<Entry<'a>>,
    },
    /// Each pass reads the column again. A value has an entry in every chunk that holds it.
    Chunked {
        column: &'a dyn ChunkedColumn,
        filters: Vec<Predicate<'a>>,
        write_numbers: &'a dyn Fn(&[f64]),
    },
}

/// The parsed value of each of some [`Entries`].
pub(super) enum Parsed<'a, T> {
    /// By the index in the dictionary.
    Cached(Vec<Option<T>>),
    Lazy(Parser<'a, T>),
}

impl<T: Copy> Parsed<'_, T> {
    pub fn get(&self, entry: &Entry<'_>) -> Option<T> {
        match self {
            Self::Cached(values) => values[entry.index],
            Self::Lazy(parse) => parse(entry.value),
        }
    }
}

/// A column's entries, without those that are missing among numbers and dates.
///
/// The column may be larger than memory, so a caller must keep a bounded state, and must give the
/// same result if the rows of a value are split among several entries.
pub(super) struct Entries<'a> {
    pub notation: &'a Notation,
    storage: Storage<'a>,
    row_count: OnceCell<usize>,
}

impl<'a> Entries<'a> {
    /// More distinct numbers or dates than this are measurements, not labels.
    pub const MAX_LABELS: usize = 30;
    /// Up to this many distinct words among measurements are markers, however frequent they are.
    const MAX_MARKER_WORDS: usize = 5;

    pub fn new(dictionary: &'a Dictionary, notation: &'a Notation) -> Self {
        let entries = Entry::list(dictionary).collect();
        Self::from_storage(Storage::Whole { dictionary, entries }, notation)
    }

    /// [`expand`](Self::expand) passes each chunk's feature values to `write_numbers`, and returns
    /// none.
    pub fn from_chunks(
        column: &'a dyn ChunkedColumn,
        write_numbers: &'a dyn Fn(&[f64]),
        notation: &'a Notation,
    ) -> Self {
        Self::from_storage(
            Storage::Chunked { column, filters: Vec::new(), write_numbers },
            notation,
        )
    }

    fn from_storage(storage: Storage<'a>, notation: &'a Notation) -> Self {
        let mut entries = Self { notation, storage, row_count: OnceCell::new() };
        entries
            .retain(|value| !value.as_text().is_some_and(|text| notation.is_missing_number(text)));
        entries
    }

    pub fn retain(&mut self, is_kept: impl Fn(&Value) -> bool + 'a) {
        self.row_count.take();
        match &mut self.storage {
            Storage::Whole { entries, .. } => entries.retain(|entry| is_kept(entry.value)),
            Storage::Chunked { filters, .. } => filters.push(Box::new(is_kept)),
        }
    }

    /// Visits chunks and their entries until `visit` returns a value.
    fn find_in_chunks<T>(
        &self,
        mut visit: impl FnMut(&Dictionary, &[Entry<'_>]) -> Option<T>,
    ) -> Option<T> {
        match &self.storage {
            Storage::Whole { dictionary, entries } => visit(dictionary, entries),
            Storage::Chunked { column, filters, .. } => column.read_chunks().find_map(|chunk| {
                let is_kept =
                    |entry: &Entry<'_>| filters.iter().all(|is_kept| is_kept(entry.value));
                visit(&chunk, &Vec::from_iter(Entry::list(&chunk).filter(is_kept)))
            }),
        }
    }

    /// The value of the first entry for which `predicate` is true.
    pub fn find(&self, mut predicate: impl FnMut(&Entry<'_>) -> bool) -> Option<Value> {
        self.find_in_chunks(|_, entries| {
            entries.iter().find(|entry| predicate(entry)).map(|entry| entry.value.clone())
        })
    }

    pub fn any(&self, predicate: impl FnMut(&Entry<'_>) -> bool) -> bool {
        self.find(predicate).is_some()
    }

    pub fn all(&self, mut predicate: impl FnMut(&Entry<'_>) -> bool) -> bool {
        !self.any(|entry| !predicate(entry))
    }

    pub fn for_each(&self, mut visit: impl FnMut(&Entry<'_>)) {
        self.all(|entry| {
            visit(entry);
            true
        });
    }

    /// The number of distinct values, or the small `limit` if that is less.
    pub fn count_distinct(&self, limit: usize) -> usize {
        if let Storage::Whole { entries, .. } = &self.storage {
            return entries.len().min(limit);
        }
        let mut distinct = Vec::new();
        self.all(|entry| insert_distinct(&mut distinct, entry.value) < limit);
        distinct.len()
    }

    fn count_rows(&self) -> usize {
        *self.row_count.get_or_init(|| {
            let mut row_count = 0;
            self.for_each(|entry| row_count += entry.row_count);
            row_count
        })
    }

    /// An error in the first row that holds `value`; `create` receives its text.
    pub fn create_error(
        &self,
        value: &Value,
        create: impl FnOnce(String) -> ColumnErrorKind,
    ) -> ColumnError {
        create(describe_value(value)).in_row(match &self.storage {
            Storage::Whole { dictionary, .. } => dictionary.find_value(value),
            Storage::Chunked { column, .. } => find_row(*column, value),
        })
    }

    /// Removes the placeholders for which `is_selected` is true, and adds them to `removed`.
    pub fn remove_placeholders(
        &mut self,
        is_selected: impl Fn(&str) -> bool + 'a,
        removed: &mut Occurrences,
    ) {
        let markers = &self.notation.markers;
        let is_removed = move |text: &str| markers.is_placeholder(text) && is_selected(text);
        let (earlier_row_count, mut kept_row_count) = (removed.row_count, 0);
        self.for_each(|entry| match entry.value.as_text().filter(|text| is_removed(text)) {
            Some(text) => removed.add(text, entry.row_count),
            None => kept_row_count += entry.row_count,
        });
        if removed.row_count > earlier_row_count {
            self.retain(move |value| !value.as_text().is_some_and(&is_removed));
        }
        self.row_count = kept_row_count.into();
    }

    /// Whether the column is of the type that `has_type` tests for, apart from invalid values.
    ///
    /// It is if 90% of the rows have the type, or all but one row, or if the other rows hold only
    /// a few distinct words among many distinct values.
    pub fn is_mostly(&self, has_type: impl Fn(&Value) -> bool) -> bool {
        let row_count = self.count_rows();
        let max_other_rows = (row_count / 10).max(1).min(row_count.saturating_sub(1));
        let distinct_count = self.count_distinct(Self::MAX_LABELS + 1 + Self::MAX_MARKER_WORDS);
        let max_other_values = distinct_count.saturating_sub(Self::MAX_LABELS + 1);
        let (mut other_rows, mut other_values) = (0, Vec::new());
        self.all(|entry| {
            if !has_type(entry.value) {
                other_rows += entry.row_count;
                if other_values.len() <= max_other_values {
                    insert_distinct(&mut other_values, entry.value);
                }
            }
            other_rows <= max_other_rows || other_values.len() <= max_other_values
        })
    }

    fn parse_all<'p, T: Copy>(&self, parse: impl Fn(&Value) -> Option<T> + 'p) -> Parsed<'p, T> {
        let Storage::Whole { dictionary, entries } = &self.storage else {
            return Parsed::Lazy(Box::new(parse));
        };
        let mut values = vec![None; dictionary.values().len()];
        entries.iter().for_each(|entry| values[entry.index] = parse(entry.value));
        Parsed::Cached(values)
    }

    /// Parses the entries under one of two `conventions`, and stores it in `chosen` if the choice
    /// matters. Unless `chosen` is already set, it is the convention that parses more rows or, in
    /// a tie, the `default` for the first entry that is ambiguous.
    pub fn parse_with_best<'p, C: Copy + 'p, T: Copy + PartialEq>(
        &self,
        conventions: [C; 2],
        chosen: &mut Option<C>,
        parse: impl Fn(&Value, C) -> Option<T> + Copy + 'p,
        default: impl Fn(&str) -> Option<C>,
        ambiguous: fn(String) -> ColumnErrorKind,
    ) -> Result<Parsed<'p, T>, ColumnError> {
        let parse_all = |convention| self.parse_all(move |value| parse(value, convention));
        if let Some(convention) = *chosen {
            return Ok(parse_all(convention));
        }
        let [first, second] = conventions.map(parse_all);
        let (mut ambiguous_value, mut first_row_count, mut second_row_count) = (None, 0, 0);
        self.for_each(|entry| {
            let (first, second) = (first.get(entry), second.get(entry));
            if first != second {
                ambiguous_value.get_or_insert_with(|| entry.value.clone());
                first_row_count += first.map_or(0, |_| entry.row_count);
                second_row_count += second.map_or(0, |_| entry.row_count);
            }
        });
        let Some(value) = ambiguous_value else { return Ok(first) };
        let (convention, values) = match first_row_count.cmp(&second_row_count) {
            Ordering::Greater => (conventions[0], first),
            Ordering::Less => (conventions[1], second),
            Ordering::Equal => {
                let convention = default(&value.to_text())
                    .ok_or_else(|| self.create_error(&value, ambiguous))?;
                (convention, parse_all(convention))
            }
        };
        *chosen = Some(convention);
        Ok(values)
    }

    /// Each row's feature value, given each entry's, or an error at the first entry without one.
    pub fn expand(
        &self,
        kind: &Kind,
        get_number: impl Fn(&Entry<'_>) -> Option<f64>,
        create_error: impl Fn(String) -> ColumnErrorKind,
    ) -> Result<Numbers, ColumnError> {
        let mut numbers = Numbers::default();
        let invalid_value = self.find_in_chunks(|dictionary, entries| {
            let mut numbers_by_index = vec![f64::NAN; dictionary.values().len()];
            for entry in entries {
                let Some(number) = get_number(entry) else { return Some(entry.value.clone()) };
                numbers_by_index[entry.index] = number;
            }
            self.notation.replace_markers(kind, &mut numbers_by_index);
            let row_numbers = dictionary.expand(&numbers_by_index);
            match &self.storage {
                Storage::Whole { .. } => numbers = row_numbers.collect(),
                Storage::Chunked { write_numbers, .. } => {
                    write_numbers(&Vec::from_iter(row_numbers))
                }
            }
            None
        });
        invalid_value.map_or(Ok(numbers), |value| Err(self.create_error(&value, create_error)))
    }
}

/// Adds `value` to a short list unless it is there, and returns the list's length.
fn insert_distinct(values: &mut Vec<Value>, value: &Value) -> usize {
    if !values.contains(value) {
        values.push(value.clone());
    }
    values.len()
}
