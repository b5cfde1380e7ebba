//! Categorical columns, ordered or not.

use arboret_data::Levels;
use arboret_data::encoder::CategoryMatch;

use super::field::{FieldWriter, Stage, write_is_plain_number};
use crate::spellings::{LETTER_RANGES, Spellings};
use crate::sql::literal::{cast_to_double, join_terms, write_number};

/// The first stage gives trimmed text, and the second its code.
pub fn write_stages(input: &FieldWriter<'_>, levels: &Levels) -> Vec<Stage> {
    let spellings = Spellings::new(levels, input.markers);
    let FieldWriter { column, syntax, .. } = input;
    let text = input.write_text();
    let padded: Vec<_> = levels.names().iter().filter(|name| name.trim() != *name).collect();
    let trimmed = match padded.is_empty() {
        true => format!("TRIM({text})"),
        false => {
            let is_padded = syntax.write_is_listed(&text, &padded);
            format!("CASE WHEN {is_padded} THEN {text} ELSE TRIM({text}) END")
        }
    };
    let collation_check = syntax.write_has_inexact_collation(column).map_or_default(|test| {
        let message = format!(
            "{} has a collation that ignores case or accents; export with a dialect",
            input.alias
        );
        format!(
            " WHEN {test} THEN {}",
            syntax.write_failure(&message, &format!("SUBSTR({column}, 1, 0)"))
        )
    });
    let code = format!(
        "CASE WHEN {column} IS NULL THEN NULL{collation_check}\n    ELSE CASE {column}{}\n    ELSE {} END END",
        write_text_arms(input, &spellings.exact),
        write_inexact_code(input, &spellings),
    );
    vec![vec![input.select(&trimmed)], vec![input.select(&code)]]
}

fn write_code(found: CategoryMatch) -> String {
    match found {
        CategoryMatch::Known(code) => code.to_string(),
        CategoryMatch::Missing => "NULL".into(),
        CategoryMatch::Unknown => "-1".into(),
    }
}

fn write_text_arms(input: &FieldWriter<'_>, table: &[(String, CategoryMatch)]) -> String {
    let write_arm = |(text, found): &(String, CategoryMatch)| {
        format!(" WHEN {} THEN {}", input.syntax.quote_text(text), write_code(*found))
    };
    table.iter().map(write_arm).collect()
}

/// The code of trimmed text that is no exact spelling.
fn write_inexact_code(input: &FieldWriter<'_>, spellings: &Spellings) -> String {
    let column = &input.column;
    let failure = input.write_failure(column);
    let mut arms = String::new();
    for (word, found) in &spellings.booleans {
        let is_rejected = *found == CategoryMatch::Unknown;
        let code = if is_rejected { failure.clone() } else { write_code(*found) };
        arms += &format!(" WHEN LOWER({column}) = '{word}' THEN {code}");
    }
    let mut rejections = vec![write_has_unresolved_character(input, spellings)];
    if !spellings.numbers.is_empty() {
        // A comma is a decimal mark, unless three digits follow it.
        let digits = format!("REPLACE({column}, ',', '.')");
        let write_arm = |&(value, found): &(f64, CategoryMatch)| {
            format!(" WHEN {} THEN {}", write_number(value), write_code(found))
        };
        arms += &format!(
            "\n    WHEN {column} NOT LIKE '%,___' AND {} THEN CASE {}{} ELSE -1 END",
            write_is_plain_number(&digits),
            cast_to_double(&digits),
            spellings.numbers.iter().map(write_arm).collect::<String>(),
        );
        rejections.push(format!("LTRIM(LTRIM({column}, '+-'), '0123456789,.'' ') = '' AND LTRIM({column}, '+-,.'' ') <> ''"));
    }
    if !spellings.date_fragments.is_empty() {
        let contains = |fragment| format!("{column} LIKE '%{fragment}%'");
        let test = join_terms(spellings.date_fragments.iter().map(contains).collect(), " OR ");
        rejections.push(match spellings.has_iso_dates {
            true => format!(
                "{test} AND NOT ({column} LIKE '____-__-__' AND TRIM({column}, '-0123456789') = '')"
            ),
            false => test,
        });
    }
    let unmatched =
        format!("CASE WHEN {} THEN {failure} ELSE -1 END", rejections.join("\n      OR "));

    // `LOWER` may convert only ASCII, so each key is also listed with its other letters in upper case.
    let mut folded = spellings.folded.clone();
    for (key, found) in &spellings.folded {
        let upper = key.to_uppercase();
        if !key.is_ascii() && upper.to_lowercase() == *key && upper.to_ascii_lowercase() != *key {
            folded.push((upper.to_ascii_lowercase(), *found));
        }
    }
    // The appended space marks the end, so that only a final full stop is removed.
    let key = format!("RTRIM(REPLACE(LOWER(REPLACE({column}, ' ', '')) || ' ', '. ', ''))");
    let by_key = match folded.is_empty() {
        true => unmatched,
        false => format!("CASE {key}{}\n    ELSE {unmatched} END", write_text_arms(input, &folded)),
    };
    if arms.is_empty() { by_key } else { format!("CASE{arms}\n    ELSE {by_key} END") }
}

/// A condition: Unicode folding might match the text, though ASCII folding did not. It cannot if
/// the first character that is neither ASCII nor in a category is a letter that no category has.
fn write_has_unresolved_character(input: &FieldWriter<'_>, spellings: &Spellings) -> String {
    let FieldWriter { column, syntax, .. } = input;
    let resolved: String = (' '..='~').chain(spellings.alphabet.chars()).collect();
    let rest = format!("LTRIM(LOWER({column}), {})", syntax.quote_text(&resolved));
    let first = format!("SUBSTR({rest}, 1, 1)");
    let ranges = LETTER_RANGES
        .map(|range| format!("{first} BETWEEN '{}' AND '{}'", range.start(), range.end()));
    // The ranges are valid only under a collation that orders by code point.
    format!(
        "{rest} <> '' AND NOT (SUBSTR({column}, 1, 0) || 'Z' < 'a' AND LTRIM({first}, {}) <> '' AND ({}))",
        syntax.quote_text(&spellings.variants),
        ranges.join(" OR "),
    )
}
