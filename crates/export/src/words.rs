//! Formatting of names and numbers for display, as every export and the command line show them.
//!
//! ```
//! use arboret_export::words::{counted, printable, rounded};
//!
//! let line = format!("{}: {}, mean {}", printable("a\tb"), counted(1200, "row"), rounded(2.0 / 3.0));
//! assert_eq!(line, r"a\tb: 1,200 rows, mean 0.66667");
//! ```

use arboret_tree::Criterion;

/// Applies `escape_character` to each control character, line or paragraph separator, bidirectional
/// embedding, override or isolate, and noncharacter that XML forbids.
fn escape_controls(text: &str, escape_character: impl Fn(char) -> String) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        let needs_escape = character.is_control()
            || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
            || matches!(character, '\u{fffe}' | '\u{ffff}');
        if needs_escape { escaped += &escape_character(character) } else { escaped.push(character) }
    }
    escaped
}

/// Escapes the characters of `text` that a terminal would interpret, that reorder bidirectional text
/// or that XML forbids, in Rust's notation. Markup characters such as `<` are not escaped.
///
/// ```
/// assert_eq!(arboret_export::words::printable("é\n\u{1b}"), r"é\n\u{1b}");
/// ```
pub fn printable(text: &str) -> String {
    escape_controls(text, |control| control.escape_default().to_string())
}

/// The display name of the impurity that `criterion` minimises, such as `variance` for
/// [`Criterion::SquaredError`]. For the option's name, use [`Criterion::name`].
pub fn impurity_name(criterion: &Criterion) -> &'static str {
    match criterion {
        Criterion::Gini => "Gini",
        Criterion::WeightedGini(_) => "class-weighted Gini",
        Criterion::Entropy => "entropy",
        Criterion::SquaredError => "variance",
        Criterion::Poisson => "Poisson deviance",
        Criterion::AbsoluteError => "absolute error",
        _ => criterion.name(),
    }
}

/// Formats `count` with commas as thousands separators.
///
/// ```
/// assert_eq!(arboret_export::words::grouped(1_234_567), "1,234,567");
/// ```
pub fn grouped(count: usize) -> String {
    let mut text = count.to_string();
    (1..text.len()).rev().skip(2).step_by(3).for_each(|index| text.insert(index, ','));
    text
}

/// Formats `count` as [`grouped`] does, followed by the singular `noun` or its plural. The plural
/// appends `s`, or `es` after an `s`. The only irregular noun that is supported is `leaf`.
///
/// ```
/// use arboret_export::words::counted;
///
/// assert_eq!(counted(1, "row"), "1 row");
/// assert_eq!(counted(3, "class"), "3 classes");
/// assert_eq!(counted(4_000, "leaf"), "4,000 leaves");
/// ```
pub fn counted(count: usize, noun: &str) -> String {
    let (stem, suffix) = match noun {
        _ if count == 1 => (noun, ""),
        "leaf" => ("lea", "ves"),
        _ => (noun, if noun.ends_with('s') { "es" } else { "s" }),
    };
    format!("{} {stem}{suffix}", grouped(count))
}

/// Formats `value` to five significant digits, or to an integer if that has more. Magnitudes below
/// 1e-4 or from 1e12 use scientific notation; others have no trailing zeros after the point.
///
/// ```
/// use arboret_export::words::rounded;
///
/// assert_eq!([2.5, 1234567.8, 1.5e-7].map(rounded), ["2.5", "1234568", "1.5000e-7"]);
/// ```
pub fn rounded(value: f64) -> String {
    if value != 0.0 && !(1e-4..1e12).contains(&value.abs()) {
        return format!("{value:.4e}");
    }
    let decimals = (4.0 - value.abs().log10().floor()).clamp(0.0, 8.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').into() }
}

/// Serializes `value` as compact JSON, with a `\uXXXX` escape for each character that [`printable`]
/// escapes and JSON does not. The result parses back to `value`.
///
/// ```
/// assert_eq!(arboret_export::words::json_text(&"a\u{202e}".into()), r#""a\u202e""#);
/// ```
pub fn json_text(value: &serde_json::Value) -> String {
    escape_controls(&value.to_string(), |control| format!("\\u{:04x}", control as u32))
}
