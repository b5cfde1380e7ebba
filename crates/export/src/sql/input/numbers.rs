//! Numeric columns.

use arboret_data::encoder::{BOOLEAN_SPELLINGS, Decimal, list_unit_spellings};

use super::field::{DIGITS, FieldWriter, Stage, write_is_plain_number};
use crate::sql::literal::{cast_to_double, write_number};

pub fn write_stages(input: &FieldWriter<'_>) -> Vec<Stage> {
    match input.format.decimal.is_some() || input.format.unit.is_some() {
        true => write_formatted_stages(input),
        false => vec![vec![input.select(&write_plain_number(input))]],
    }
}

/// A column that was typed, or written as `1234.5`, in training. Typed values are cast directly,
/// because SQLite prints only 15 digits.
fn write_plain_number(input: &FieldWriter<'_>) -> String {
    let FieldWriter { column, syntax, .. } = input;
    let text = input.write_text();
    let trimmed = format!("TRIM({text})");
    let value = input.replace_marker_values(&cast_to_double(column));
    // Markers that are plain numbers are matched by value.
    let has_word = input.markers.declared().iter().any(|marker| marker.parse::<f64>().is_err());
    let declared = input.write_is_declared(&trimmed).filter(|_| has_word);
    let declared = declared.map_or_default(|test| format!("\n    WHEN {test} THEN NULL"));
    format!(
        "CASE WHEN {column} IS NULL THEN NULL{declared}\n    WHEN {} THEN {value}\
         \n    WHEN {} THEN NULL\n    WHEN {} THEN {value}\n    ELSE {} END",
        syntax.write_is_castable(column),
        input.write_is_standard(&trimmed),
        write_is_plain_number(&trimmed),
        write_word_value(input, &trimmed),
    )
}

/// The value of a boolean, an infinity or a signed NaN. Any other `text` fails the query.
fn write_word_value(input: &FieldWriter<'_>, text: &str) -> String {
    let [false_word, true_word] = BOOLEAN_SPELLINGS[0];
    let words = [
        (false_word, 0.0),
        (true_word, 1.0),
        ("inf", f64::INFINITY),
        ("infinity", f64::INFINITY),
        ("-inf", f64::NEG_INFINITY),
        ("-infinity", f64::NEG_INFINITY),
        ("-nan", f64::NAN),
    ];
    let write_arm = |(word, value): (&str, f64)| {
        let mut markers = input.markers.list_values(&input.field.kind);
        let result = match value.is_nan() || markers.any(|marker| marker == value) {
            true => "NULL".into(),
            false if value.is_finite() => write_number(value),
            false => input.syntax.write_infinity(value),
        };
        format!(" WHEN '{word}' THEN {result}")
    };
    format!(
        "CASE LOWER({text}){} ELSE {} END",
        words.map(write_arm).concat(),
        input.write_failure(text)
    )
}

/// A column that had a unit, thousands separators or a decimal comma in training.
///
/// The first stage removes markers and the unit; the second splits off the sign and rewrites the
/// digits with a decimal point and commas; the third validates and casts them.
fn write_formatted_stages(input: &FieldWriter<'_>) -> Vec<Stage> {
    let FieldWriter { column, syntax, prefix, .. } = input;
    let [body, sign, digits] = ["body", "sign", "digits"].map(|part| format!("{prefix}{part}"));
    let trimmed = format!("TRIM({})", input.write_text());
    let first = vec![
        input.select(column),
        format!(
            "CASE WHEN {} THEN NULL\n    ELSE {} END AS {body}",
            input.write_is_marker(&trimmed),
            remove_unit(input, &trimmed)
        ),
    ];

    let is_accounting = format!("{body} LIKE '(%)'");
    let unsigned = format!(
        "TRIM(CASE WHEN {is_accounting} THEN SUBSTR({body}, 2, LENGTH({body}) - 2) \
         WHEN SUBSTR({body}, 1, 1) IN ('-', '+', '−') THEN SUBSTR({body}, 2) ELSE {body} END)"
    );
    // `!` stands for a point while the marks are swapped; text that has one is made invalid.
    let replacements: &[[&str; 2]] = match input.format.decimal {
        Some(Decimal::Comma) => &[["!", "?"], [".", "!"], [",", "."], ["!", ","]],
        _ => &[],
    };
    let separators = [" ", "\u{a0}", "\u{202f}", "'"].map(|separator| [separator, ","]);
    let normalized = replacements.iter().chain(&separators).fold(unsigned, |text, [from, to]| {
        format!("REPLACE({text}, {}, '{to}')", syntax.quote_text(from))
    });
    let second = vec![
        input.select(column),
        body.clone(),
        format!(
            "CASE WHEN {is_accounting} OR SUBSTR({body}, 1, 1) IN ('-', '−') THEN -1 ELSE 1 END AS {sign}"
        ),
        format!("{normalized} AS {digits}"),
    ];

    // Under a decimal comma, the typed number 1.234 and the text `1.234` differ.
    let is_typed = match input.format.decimal {
        Some(Decimal::Comma) => syntax.write_is_not_text(column),
        _ => write_is_plain_number(&input.write_text()),
    };
    let ungrouped = format!("REPLACE({digits}, ',', '')");
    // Without a saved decimal mark, `1,234` is ambiguous.
    let is_grouped = match input.format.decimal {
        Some(_) => format!(" OR {}", write_is_grouped(&digits)),
        None => String::new(),
    };
    let third = format!(
        "CASE WHEN {body} IS NULL THEN NULL\n    WHEN {is_typed} THEN {}\
         \n    WHEN {digits} = LTRIM({digits}, '+-') AND {} AND ({digits} = {ungrouped}{is_grouped}) THEN {}\
         \n    ELSE {} END",
        input.replace_marker_values(&cast_to_double(column)),
        write_is_plain_number(&ungrouped),
        input.replace_marker_values(&format!("{sign} * {}", cast_to_double(&ungrouped))),
        write_word_value(input, &trimmed),
    );
    vec![first, second, vec![input.select(&third)]]
}

/// `text` without the column's unit, where that is at either end or follows a sign or bracket.
fn remove_unit(input: &FieldWriter<'_>, text: &str) -> String {
    let Some(unit) = &input.format.unit else { return text.into() };
    let write_arm = |spelling: &String| {
        let literal = input.syntax.quote_text(spelling);
        let length = spelling.chars().count();
        let inner = format!("TRIM({text}, '()+-− ')");
        let removed = format!("REPLACE({text}, {literal}, '')");
        format!(
            "\n      WHEN LENGTH({text}) - LENGTH({removed}) = {length} AND {literal} IN \
             (SUBSTR({inner}, 1, {length}), SUBSTR({inner}, LENGTH({inner}) - {length} + 1)) \
             THEN TRIM({removed}, ' \u{a0}\u{202f}')"
        )
    };
    let arms: String = list_unit_spellings(unit).iter().map(write_arm).collect();
    format!("CASE{arms} ELSE {text} END")
}

/// A condition: the commas of `digits` delimit thousands, as in `1,234,567.5` or `12,34,567`.
fn write_is_grouped(digits: &str) -> String {
    let groups = format!("LTRIM({digits}, {DIGITS})");
    let fraction = format!("LTRIM({digits}, ',0123456789')");
    let comma_count = format!("(LENGTH({digits}) - LENGTH(REPLACE({digits}, ',', '')))");
    let (thousands, lakhs) = (",___".repeat(8), ",__".repeat(8));
    format!(
        "LENGTH({digits}) - LENGTH({groups}) BETWEEN 1 AND 3 AND {digits} NOT LIKE '0%' \
         AND ({groups} LIKE SUBSTR('{thousands}', 1, 4 * CAST({comma_count} AS INTEGER)) || {fraction} \
         OR {groups} LIKE SUBSTR('{lakhs}', 1, 3 * CAST({comma_count} AS INTEGER)) || '_' || {fraction}) \
         AND {fraction} NOT LIKE '%,%'"
    )
}
