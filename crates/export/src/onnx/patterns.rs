//! The encoder's inexact category matching, as regular expressions in RE2's syntax.

use std::collections::HashMap;

use arboret_data::encoder::{CategoryMatch, fold_spelling};

use crate::spellings::{LETTER_RANGES, Spellings};

/// The ASCII white space that trimming removes.
const PADDING: &str = r"[\t-\r ]*";
/// The ASCII characters that folding removes.
const IGNORED: &str = r"[\x00- \x7f]*";

/// Patterns of which a value matches at most one, each with its result; `None` rejects the value.
pub type PatternTable = Vec<(String, Option<CategoryMatch>)>;

/// The tables for a value that is no exact spelling. The first table that matches decides.
pub fn list_pattern_tables(spellings: &Spellings) -> Vec<PatternTable> {
    let folded: HashMap<_, _> = spellings.folded.iter().cloned().collect();
    let padded = (spellings.exact.iter())
        .filter(|(text, found)| {
            text.trim() == text && folded.get(&fold_spelling(text)) != Some(found)
        })
        .map(|(text, found)| (pad(&escape(text)), Some(*found)));
    let booleans = spellings.booleans.iter().map(|(word, found)| {
        (
            pad(&format!("(?i:{word})")),
            Some(*found).filter(|&found| found != CategoryMatch::Unknown),
        )
    });
    let numbers =
        spellings.numbers.iter().map(|&(value, found)| (pad(&write_number(value)), Some(found)));
    let folded = spellings.folded.iter().map(|(key, found)| (write_folded(key), Some(*found)));
    let unresolved = vec![(list_unresolved(spellings).join("|"), None)];
    // If every date has its ISO spelling listed, another ISO date is an unknown category.
    let iso_dates = (spellings.has_iso_dates && !spellings.date_fragments.is_empty())
        .then(|| (r"\d{4}-\d\d-\d\d".into(), Some(CategoryMatch::Unknown)));
    let tables = [
        padded.collect(),
        booleans.chain(numbers).collect(),
        folded.collect(),
        iso_dates.into_iter().collect(),
        unresolved,
    ];
    tables.into_iter().filter(|table: &PatternTable| !table.is_empty()).collect()
}

fn escape(text: &str) -> String {
    let escape_character = |character: char| match character.is_alphanumeric() {
        true => character.to_string(),
        false => format!(r"\x{{{:x}}}", u32::from(character)),
    };
    text.chars().map(escape_character).collect()
}

fn pad(pattern: &str) -> String {
    format!("{PADDING}{pattern}{PADDING}")
}

/// Matches the decimal spellings of `value`, with any leading or trailing zeros.
fn write_number(value: f64) -> String {
    let digits = value.abs().to_string();
    let sign = if value < 0.0 { "-" } else { r"\+?" };
    match digits.split_once('.') {
        None if value == 0.0 => r"[+-]?(?:0+\.?0*|\.0+)".into(),
        None => format!(r"{sign}0*{digits}(?:\.0*)?"),
        Some((integer, fraction)) => {
            format!(r"{sign}0*{}\.{fraction}0*", integer.trim_start_matches('0'))
        }
    }
}

/// Matches the values that fold to `key` by case, spacing and a final full stop.
fn write_folded(key: &str) -> String {
    let characters: String =
        key.chars().map(|character| escape(&character.to_string()) + IGNORED).collect();
    let repetition = if key.ends_with('.') { "" } else { "?" };
    format!(r"(?i:{IGNORED}{characters}(?:\.{PADDING}){repetition})")
}

/// Matches the values that the encoder may resolve by a rule that the other patterns lack.
fn list_unresolved(spellings: &Spellings) -> Vec<String> {
    // The first character that is neither ASCII nor in a category must be a letter that no
    // category has.
    let resolved = format!(r"\x01-\x7f{}", escape(&spellings.alphabet));
    let letters = LETTER_RANGES.map(|range| {
        format!(r"\x{{{:x}}}-\x{{{:x}}}", u32::from(*range.start()), u32::from(*range.end()))
    });
    let mut next = format!("[^{resolved}{}]", letters.concat());
    // Case-insensitive patterns have already been tried on capital letters.
    let is_capital = |&character: &char| {
        let lower = character.to_lowercase().to_string();
        character.is_uppercase() && spellings.alphabet.contains(&lower)
    };
    let (capitals, variants): (String, String) = spellings.variants.chars().partition(is_capital);
    if !variants.is_empty() {
        next += &format!("|[{}]", escape(&variants));
    }
    let mut patterns = vec![format!("(?s:[{resolved}{}]*(?:{next}).*)", escape(&capitals))];
    if !spellings.numbers.is_empty() {
        patterns.push(pad(
            r"[+-]?(?:[0-9.]+[eE][+-]?[0-9]+|[0-9.]*[,' ][0-9.,' ]*[0-9]|[0-9]*\.[0-9]{17,})",
        ));
    }
    if !spellings.date_fragments.is_empty() {
        let fragments = spellings.date_fragments.join("|");
        patterns.push(format!("(?s:.*(?:{fragments}).*)"));
    }
    patterns
}
