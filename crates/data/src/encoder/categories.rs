//! Inferring the categories of a column.

use std::borrow::Cow;

use foldhash::HashMap;

use super::entries::Entry;
use super::parse::{compose_accents, fold_spelling, parse_boolean, parse_plain_number};
use super::parse::{parse_unambiguous_number, trim_padding, truncate_for_message};
use super::{ColumnError, ColumnErrorKind, Decimal, Dictionary, Notation, NoteKind, Value};
use crate::{Levels, Schema};

/// The handling of categories that differ only in case, spacing, a final full stop or invisible
/// characters. They cannot be merged by default: `Aa` and `AA` may be two genotypes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SimilarSpellings {
    /// Return an error.
    #[default]
    Reject,
    /// Merge them into the most frequent spelling, with a note.
    Merge,
    /// Keep them as separate categories, with a note.
    Report,
    /// Keep them as separate categories.
    Keep,
}

crate::define_option_names!(SimilarSpellings {
    Reject: "reject",
    Merge: "merge",
    Report: "report",
    Keep: "keep",
});

/// The categories of a column.
#[derive(Clone, Debug)]
pub struct Categories {
    /// The sorted names.
    pub levels: Levels,
    /// Each row's index into `levels`, or [`Levels::MISSING`].
    pub codes: Vec<u32>,
    /// What was done with similar spellings.
    pub note: Option<NoteKind>,
}

/// Whether `value` is empty text or a standard marker, among categories.
pub(super) fn is_standard_marker(value: &Value, notation: &Notation) -> bool {
    value.as_text().is_some_and(|text| notation.markers.is_standard_category(trim_padding(text)))
}

/// The entries that are not missing among categories.
pub(super) fn list_category_entries<'a>(
    dictionary: &'a Dictionary,
    notation: &Notation,
) -> Vec<Entry<'a>> {
    let mut entries: Vec<Entry<'_>> = Entry::list(dictionary)
        .filter(|entry| !notation.is_declared_category(entry.value))
        .collect();
    let is_standard = |entry: &Entry<'_>| is_standard_marker(entry.value, notation);
    // Among two-letter codes, NA is Namibia or North America.
    let is_code =
        |text: &str| text.len() == 2 && text.bytes().all(|byte| byte.is_ascii_uppercase());
    let mut present = entries.iter().filter(|entry| !is_standard(entry)).peekable();
    let keeps_na =
        present.peek().is_some() && present.all(|entry| entry.value.as_text().is_some_and(is_code));
    entries
        .retain(|entry| !is_standard(entry) || (keeps_na && entry.value.as_text() == Some("NA")));
    entries
}

impl Categories {
    pub(super) fn infer(
        dictionary: &Dictionary,
        entries: &[Entry<'_>],
        notation: &Notation,
        similar_spellings: SimilarSpellings,
    ) -> Result<Self, ColumnError> {
        if entries.len() > Schema::MAX_LEVELS {
            return Err(ColumnErrorKind::TooManyCategories(Schema::MAX_LEVELS).in_row(None));
        }
        let mut names = name_entries(entries, notation);
        let mut note = None;
        if similar_spellings != SimilarSpellings::Keep
            && let Some((index, canonical_names)) = find_canonical_spellings(entries, &names)
        {
            let [first, second] =
                [&*names[index], &*names[canonical_names[index]]].map(truncate_for_message);
            let is_boolean = are_booleans(&names);
            match similar_spellings {
                SimilarSpellings::Reject if !is_boolean => {
                    let kind = ColumnErrorKind::SimilarSpellings { first, second };
                    return Err(kind.in_row(dictionary.find_row(entries[index].index)));
                }
                SimilarSpellings::Report if !is_boolean => {
                    note = Some(NoteKind::SimilarSpellings { first, second });
                }
                _ => {
                    note = Some(NoteKind::MergedSpellings { from: first, into: second });
                    names =
                        canonical_names.iter().map(|&canonical| names[canonical].clone()).collect();
                }
            }
        }
        let mut levels = Levels::sorted(names.iter().map(|name| &**name));
        if let [first, second] = levels.names()
            && let Some(((pair, true), (other_pair, false))) =
                parse_boolean(first).zip(parse_boolean(second))
            && pair == other_pair
        {
            // False is category 0 in any letter case.
            levels = Levels::new([second, first]).expect("the names differ");
        }
        let mut codes = vec![Levels::MISSING; dictionary.values().len()];
        for (entry, name) in entries.iter().zip(&names) {
            codes[entry.index] = levels.code(name).expect("every name is listed");
        }
        Ok(Self { codes: dictionary.expand(&codes).collect(), levels, note })
    }
}

/// Whether all names are words of one boolean pair, in which letter case has no meaning. `Y` and
/// `y` alone could be alleles, so both values must occur.
fn are_booleans(names: &[Cow<'_, str>]) -> bool {
    let booleans: Option<Vec<_>> = names.iter().map(|name| parse_boolean(name)).collect();
    booleans.is_some_and(|all| {
        all.iter().all(|(pair, _)| *pair == all[0].0) && all.iter().any(|word| *word != all[0])
    })
}

/// The category name of each entry.
fn name_entries<'a>(entries: &[Entry<'a>], notation: &Notation) -> Vec<Cow<'a, str>> {
    let are_numbers = [Decimal::Point, Decimal::Comma].into_iter().any(|mark| {
        entries.iter().all(|entry| match entry.value.as_text() {
            Some(text) => parse_plain_number(text, mark).is_some(),
            None => entry.value.as_number().is_some(),
        })
    });
    let name = |entry: &Entry<'a>| match (entry.value, entry.value.as_text()) {
        (_, Some(text)) if are_numbers => normalize_digits(text, notation),
        (_, Some(text)) => compose_accents(trim_padding(text)),
        (Value::Decimal { digits, .. }, None) => normalize_digits(digits, notation),
        (value, None) => value.to_text(),
    };
    entries.iter().map(name).collect()
}

/// `1.0` is the category `1`, and `2,5` is `2.5`. Other digits stay: `007` and `1.10` are codes.
fn normalize_digits<'a>(text: &'a str, notation: &Notation) -> Cow<'a, str> {
    let Some((integer, fraction)) = text.split_once(['.', ',']) else { return text.into() };
    // Three digits may be a group of thousands.
    if integer.is_empty()
        || fraction.len() == 3
        || parse_unambiguous_number(text, notation.decimal).is_none()
    {
        text.into()
    } else if fraction.bytes().all(|byte| byte == b'0') {
        integer.into()
    } else {
        format!("{integer}.{fraction}").into()
    }
}

/// If some names are similar: the index of an entry with a less frequent spelling and, for each
/// entry, the index of one with its most frequent spelling. A tie goes to the name that sorts
/// first, so that the order of rows does not matter.
fn find_canonical_spellings(
    entries: &[Entry<'_>],
    names: &[Cow<'_, str>],
) -> Option<(usize, Vec<usize>)> {
    let mut row_counts: HashMap<&str, usize> = HashMap::default();
    for (entry, name) in entries.iter().zip(names) {
        *row_counts.entry(name).or_default() += entry.row_count;
    }
    let rank = |index: usize| (row_counts[&*names[index]], std::cmp::Reverse(&names[index]));
    let mut groups: HashMap<String, usize> = HashMap::default();
    let (mut group_of_entry, mut canonical_of_group) = (Vec::new(), Vec::new());
    for (index, name) in names.iter().enumerate() {
        let group = *groups.entry(fold_spelling(name)).or_insert(canonical_of_group.len());
        match canonical_of_group.get_mut(group) {
            None => canonical_of_group.push(index),
            Some(canonical) if rank(index) > rank(*canonical) => *canonical = index,
            Some(_) => {}
        }
        group_of_entry.push(group);
    }
    let canonical: Vec<usize> =
        group_of_entry.iter().map(|&group| canonical_of_group[group]).collect();
    Some(((0..names.len()).find(|&index| names[index] != names[canonical[index]])?, canonical))
}
