use std::borrow::Cow;

use super::numbers::{is_number, parse_number};
use crate::encoder::Decimal;

const CURRENCY_SIGNS: &str = "$€£¥￥₹₩₽";
const CURRENCY_CODES: [&str; 6] = ["USD", "EUR", "GBP", "CHF", "R$", "US$"];
const MAX_UNIT_CHARACTERS: usize = 12;

/// A number with a unit or an accounting sign: `12 kg`, `-$5`, `40%` or `(3.5)`.
#[derive(Clone, Copy)]
pub struct Quantity<'a> {
    digits: &'a str,
    is_negative: bool,
    prefix: &'a str,
    suffix: &'a str,
    /// Whether letters follow the digits directly, as they also do in codes such as `4WD`.
    pub resembles_code: bool,
    /// Whether a full stop and a space follow the digits, as in the list item `1. Industrial`.
    pub resembles_list_item: bool,
}

impl<'a> Quantity<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let inner = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let body = inner.unwrap_or(text).trim();
        let is_numeric = |character: char| {
            character.is_ascii_digit() || ".,' \u{a0}\u{202f}".contains(character)
        };
        let start = body.find(|character: char| character.is_ascii_digit() || character == '.')?;
        let length = body[start..].find(|character| !is_numeric(character));
        let (before, rest) = body.split_at(start);
        let (digits, after) = rest.split_at(length.unwrap_or(rest.len()));
        let (prefix, suffix) = (before.trim_matches(['-', '+', '−', ' ', '\u{a0}']), after.trim());
        let sign_count = before.matches(['-', '+', '−']).count() + usize::from(inner.is_some());
        let quantity = Self {
            digits: digits.trim(),
            is_negative: inner.is_some() || before.contains(['-', '−']),
            prefix,
            suffix,
            resembles_code: prefix.is_empty()
                && digits.trim_end() == digits
                && suffix.starts_with(char::is_alphabetic),
            resembles_list_item: prefix.is_empty() && digits.ends_with(". "),
        };
        let is_valid = sign_count <= 1
            && (prefix.is_empty() || is_currency(prefix))
            && (suffix.is_empty() || is_unit(suffix))
            && (inner.is_some() || !prefix.is_empty() || !suffix.is_empty());
        (is_valid && is_number(quantity.digits)).then_some(quantity)
    }

    pub fn to_number(self, decimal: Decimal) -> Option<f64> {
        let magnitude = parse_number(self.digits, decimal)?;
        Some(if self.is_negative { -magnitude } else { magnitude })
    }

    /// The unit, whichever side it is on; empty for `(3.5)`.
    pub fn unit(self) -> Cow<'a, str> {
        match (self.prefix, self.suffix) {
            (unit, "") | ("", unit) => unit.into(),
            (prefix, suffix) => format!("{prefix}{suffix}").into(),
        }
    }
}

pub fn is_currency(unit: &str) -> bool {
    CURRENCY_CODES.contains(&unit) || (unit.chars().count() == 1 && CURRENCY_SIGNS.contains(unit))
}

/// Accepts `kg`, `%`, `m2` and `km/h`, but no ordinal ending, range or comparison.
fn is_unit(suffix: &str) -> bool {
    let base = suffix.trim_end_matches(['2', '3']);
    let is_unit_character = |character: char| {
        character.is_alphabetic()
            || "%‰°℃℉²³/.\"".contains(character)
            || CURRENCY_SIGNS.contains(character)
    };
    suffix.chars().count() <= MAX_UNIT_CHARACTERS
        && base.chars().all(is_unit_character)
        && !["st", "nd", "rd", "th", "/", "e", "E"].contains(&base)
}

/// Makes `year` equal to `years`, and `lb` to `lbs.`. `m` and `ms` stay different.
pub fn normalize_unit(unit: &str) -> &str {
    let unit = unit.strip_suffix('.').unwrap_or(unit);
    let is_word = |singular: &&str| singular.len() >= 2 && singular.ends_with(char::is_alphabetic);
    unit.strip_suffix('s').filter(is_word).unwrap_or(unit)
}

/// The spellings that the encoder accepts for `unit`, longest first.
pub fn list_unit_spellings(unit: &str) -> Vec<String> {
    let base = normalize_unit(unit);
    let spellings = ["s.", "s", ".", ""].into_iter().map(|ending| format!("{base}{ending}"));
    spellings.filter(|spelling| normalize_unit(spelling) == base).collect()
}
