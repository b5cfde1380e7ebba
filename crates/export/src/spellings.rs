//! The encoder's category matching as lookup tables, which SQL and ONNX can evaluate.
//!
//! This module only proposes spellings. The encoder's [`CategoryMatcher`] decides what each means.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;

use arboret_data::encoder::{BOOLEAN_SPELLINGS, CategoryMatch, CategoryMatcher, MissingMarkers};
use arboret_data::encoder::{Notation, Value, fold_spelling, parse_date_or_time};
use arboret_data::{Kind, Levels};
use unicode_normalization::UnicodeNormalization;

/// The blocks of letters outside ASCII that an export can prove to be absent from every category.
/// They exclude the combining accents, invisible characters and most compatibility forms.
pub const LETTER_RANGES: [RangeInclusive<char>; 4] =
    ['\u{c0}'..='\u{2af}', '\u{370}'..='\u{fff}', '\u{3041}'..='\u{30ff}', '\u{3400}'..='\u{d7a3}'];

/// The lookup tables of one column, in the order in which a value is searched in them.
pub struct Spellings {
    /// By exact text, before or after trimming.
    pub exact: Vec<(String, CategoryMatch)>,
    /// By trimmed text in ASCII lower case. `Unknown` marks a boolean that must be rejected,
    /// because an importer may have merged several categories into it.
    pub booleans: Vec<(String, CategoryMatch)>,
    /// By numeric value.
    pub numbers: Vec<(f64, CategoryMatch)>,
    /// By [`fold_spelling`].
    pub folded: Vec<(String, CategoryMatch)>,
    /// An unmatched value that contains one of these may be another spelling of a date.
    pub date_fragments: Vec<String>,
    /// Whether `exact` has the ISO 8601 spelling of every category that is a date.
    pub has_iso_dates: bool,
    /// The characters outside ASCII in the folded categories.
    pub alphabet: String,
    /// The other characters of [`LETTER_RANGES`] that folding may turn into part of a category.
    pub variants: String,
}

impl Spellings {
    pub fn new(levels: &Levels, markers: &MissingMarkers) -> Self {
        let resolve = &create_resolver(levels, markers);
        let names = levels.names();

        // A zero-width space prevents every match but the one by folding, which ignores it.
        let resolve_folded = |key: &str| resolve(&format!("{key}\u{200b}"));
        let folded = collect_matches(names.iter().map(|name| fold_spelling(name)), resolve_folded);

        let numbers = (names.iter().filter_map(|name| name.trim().parse::<f64>().ok()))
            .flat_map(|number| [number, f64::from(number as f32)])
            .chain([0.0, 1.0])
            .chain(markers.list_values(&Kind::Numeric))
            .filter(|number| number.is_finite());
        // The sign and the exponent prevent a match by exact text.
        let numbers = collect_matches(numbers.map(|number| format!("{number:+e}")), resolve);
        let parse_key =
            |(text, found): (String, _)| (text.parse().expect("it was a double"), found);

        let dates: Vec<_> =
            names.iter().filter(|name| parse_date_or_time(name).is_some()).collect();
        let date_fragments = match dates.is_empty() {
            true => markers.list_values(&Kind::Date).map(get_year).collect(),
            false => ('0'..='9').map(String::from).collect(),
        };
        let has_iso_dates = dates
            .iter()
            .all(|name| list_iso_spellings(name).iter().all(|text| resolve(text) == resolve(name)));
        let (alphabet, variants) = collect_alphabet(&folded);
        Self {
            exact: collect_matches(list_exact_candidates(levels, markers), resolve),
            booleans: collect_booleans(names, resolve),
            numbers: numbers.into_iter().map(parse_key).collect(),
            folded,
            date_fragments,
            has_iso_dates,
            alphabet,
            variants,
        }
    }

    /// [`exact`](Self::exact), and the other spellings that files and data frames commonly have.
    pub fn list_common(levels: &Levels, markers: &MissingMarkers) -> Vec<(String, CategoryMatch)> {
        let booleans = BOOLEAN_SPELLINGS.as_flattened().iter().map(|&word| word.into());
        let list_variants = |text: String| {
            let (lower, upper) = (text.to_lowercase(), text.to_uppercase());
            let capitalized = upper.chars().take(1).chain(lower.chars().skip(1)).collect();
            let numbers = text.parse::<f64>().into_iter().flat_map(|number| {
                let decimals = [format!("{number}"), format!("{number:?}"), text.clone()];
                decimals.into_iter().flat_map(|decimal| [decimal.replace('.', ","), decimal])
            });
            let numbers: Vec<_> = numbers.collect();
            [format!(" {text}"), format!("{text} "), lower, upper, capitalized, text]
                .into_iter()
                .chain(numbers)
        };
        let candidates = list_exact_candidates(levels, markers).chain(booleans);
        collect_matches(candidates.flat_map(list_variants), create_resolver(levels, markers))
    }
}

/// A function that matches text as prediction does.
fn create_resolver(levels: &Levels, markers: &MissingMarkers) -> impl Fn(&str) -> CategoryMatch {
    let matcher = CategoryMatcher::new(levels);
    let notation = Notation::new(None, None, markers.clone());
    move |text| matcher.match_value(&Value::Text(text.into()), &notation)
}

fn list_exact_candidates<'a>(
    levels: &'a Levels,
    markers: &'a MissingMarkers,
) -> impl Iterator<Item = String> {
    let texts = || levels.names().iter().chain(markers.declared());
    let standard = MissingMarkers::STANDARD.into_iter().chain([""]).map(String::from);
    texts().cloned().chain(standard).chain(texts().flat_map(|text| list_iso_spellings(text)))
}

/// The distinct `candidates` that are not unknown, with their matches.
fn collect_matches(
    candidates: impl Iterator<Item = String>,
    resolve: impl Fn(&str) -> CategoryMatch,
) -> Vec<(String, CategoryMatch)> {
    let mut seen = HashSet::new();
    candidates
        .filter(|text| seen.insert(text.clone()))
        .map(|text| (resolve(&text), text))
        .filter_map(|(found, text)| (found != CategoryMatch::Unknown).then_some((text, found)))
        .collect()
}

fn collect_booleans(
    names: &[String],
    resolve: impl Fn(&str) -> CategoryMatch,
) -> Vec<(String, CategoryMatch)> {
    let words = BOOLEAN_SPELLINGS.as_flattened();
    let is_word = |name: &String| words.iter().any(|word| word.eq_ignore_ascii_case(name));
    let may_be_typed = !names.is_empty() && names.iter().all(is_word);
    let match_word = |word: &&str| {
        let found = resolve(word);
        let is_listed = match found {
            // Databases print a typed boolean in the first pair's words.
            CategoryMatch::Unknown => {
                let value = BOOLEAN_SPELLINGS[0].iter().position(|typed| typed == word)?;
                let has_value = |name: &String| {
                    BOOLEAN_SPELLINGS.iter().any(|pair| pair[value].eq_ignore_ascii_case(name))
                };
                may_be_typed && names.iter().any(has_value)
            }
            CategoryMatch::Known(_) => found == resolve(&word.to_ascii_uppercase()),
            CategoryMatch::Missing => false,
        };
        is_listed.then(|| (word.to_string(), found))
    };
    words.iter().filter_map(match_word).collect()
}

/// How databases and data frames print the date or time that `text` spells.
fn list_iso_spellings(text: &str) -> Vec<String> {
    match parse_date_or_time(text) {
        None => Vec::new(),
        Some((Kind::Date, days)) => {
            vec![Kind::Date.format(days), Kind::DateTime.format(days * 86_400.0)]
        }
        Some((kind, value)) => vec![kind.format(value)],
    }
}

fn get_year(days: f64) -> String {
    Kind::Date.format(days).chars().take(4).collect()
}

/// Computes [`Spellings::alphabet`] and [`Spellings::variants`].
fn collect_alphabet(folded: &[(String, CategoryMatch)]) -> (String, String) {
    let characters: BTreeSet<char> = folded.iter().flat_map(|(key, _)| key.chars()).collect();
    let components: HashSet<char> =
        characters.iter().copied().nfd().chain(characters.iter().copied()).collect();
    let is_variant = |character: &char| {
        !characters.contains(character)
            && fold_spelling(&character.to_string()).chars().all(|part| components.contains(&part))
    };
    // Folding changes no ideograph or Hangul syllable, which make up the last range.
    let candidates = LETTER_RANGES[..3].iter().cloned().flatten();
    let alphabet = characters.iter().filter(|character| !character.is_ascii()).collect();
    (alphabet, candidates.filter(is_variant).collect())
}
