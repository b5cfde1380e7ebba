use lexical_core::{ParseFloatOptions, format::STANDARD, parse_with_options};
use unicode_normalization::UnicodeNormalization;

use crate::encoder::Decimal;

static COMMA: ParseFloatOptions = ParseFloatOptions::builder().decimal_point(b',').build_strict();

/// Parses a number with no thousands separators.
#[inline(always)]
pub fn parse_plain_number(text: &str, decimal: Decimal) -> Option<f64> {
    match decimal {
        // This parser is faster, but supports no other decimal mark.
        Decimal::Point => fast_float2::parse(text).ok(),
        Decimal::Comma => parse_with_options::<f64, STANDARD>(text.as_bytes(), &COMMA).ok(),
    }
}

/// Parses a number that may have thousands separators, a Unicode or trailing minus, or full-width
/// digits.
pub fn parse_number(text: &str, decimal: Decimal) -> Option<f64> {
    if text.is_ascii() {
        let parse_digits = |text| {
            parse_plain_number(text, decimal).or_else(|| parse_grouped_number(text, decimal))
        };
        return match text
            .strip_suffix('-')
            .filter(|digits| digits.starts_with(|first: char| first.is_ascii_digit()))
        {
            Some(digits) => parse_digits(digits).map(|magnitude| -magnitude),
            None => parse_digits(text),
        };
    }
    let to_ascii = |character| match character {
        '−' | '–' => Some('-'),
        '’' => Some('\''),
        // Only this block is normalized: NFKC would also turn 10² into 102.
        '\u{ff01}'..='\u{ff5e}' => std::iter::once(character).nfkc().next(),
        _ if character.is_whitespace() => Some(' '),
        _ => character.is_ascii().then_some(character),
    };
    parse_number(&text.chars().map(to_ascii).collect::<Option<String>>()?, decimal)
}

/// Parses a number, using `decimal` only if the two decimal marks give different values.
pub fn parse_unambiguous_number(text: &str, decimal: Option<Decimal>) -> Option<f64> {
    match (parse_number(text, Decimal::Point), parse_number(text, Decimal::Comma)) {
        (Some(point), Some(comma)) if point != comma => parse_number(text, decimal?),
        (point, comma) => point.or(comma),
    }
}

/// Whether the text is a number under either decimal mark.
pub fn is_number(text: &str) -> bool {
    parse_number(text, Decimal::Point).or_else(|| parse_number(text, Decimal::Comma)).is_some()
}

/// Parses `1,234,567.5`, `1 234,5`, `1'234` or the Indian `12,34,567`.
fn parse_grouped_number(text: &str, decimal: Decimal) -> Option<f64> {
    let (mark, other_mark) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (integer, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let separator = integer.chars().find(|character| !character.is_ascii_digit())?;
    let (first, rest) = integer.split_once(separator)?;
    let mut group_lengths = rest.rsplit(separator).map(str::len);
    let is_grouped = [other_mark, ' ', '\''].contains(&separator)
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && group_lengths.next() == Some(3)
        && group_lengths.all(|length| length == 3 || (length == 2 && separator == ','))
        && rest.chars().all(|character| character == separator || character.is_ascii_digit())
        && !fraction.contains(separator);
    is_grouped.then(|| parse_plain_number(&text.replace(separator, ""), decimal))?
}
