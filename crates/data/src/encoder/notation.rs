//! The table-wide text conventions: decimal mark, date order and missing markers.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::parse::{parse_number, parse_plain_number, parse_short_decimal};
use super::{DateOrder, Decimal, MissingMarkers, Value};
use crate::Kind;

/// The user's overrides for one table, and the decimal mark that its first rows use.
#[derive(Debug, Default)]
pub struct Notation {
    pub(super) decimal: Option<Decimal>,
    pub(super) date_order: Option<DateOrder>,
    pub(super) markers: MissingMarkers,
    /// The decimal mark of all sampled columns that determine one.
    pub(super) sampled_decimal: Option<Decimal>,
    /// Whether `1.234` may be 1234, as in the locales that delimit cells with semicolons.
    is_point_ambiguous: bool,
    /// For each declared marker, whether it has matched a value.
    is_marker_matched: Vec<AtomicBool>,
}

impl Notation {
    /// The rows of each column that [`with_sample`](Self::with_sample) reads.
    pub const SAMPLE_ROWS: usize = 1000;

    /// `decimal` and `date_order` override both the table and a model's formats.
    pub fn new(
        decimal: Option<Decimal>,
        date_order: Option<DateOrder>,
        markers: MissingMarkers,
    ) -> Self {
        Self { decimal, date_order, ..Self::default() }.with_markers(markers)
    }

    pub(super) fn with_markers(self, markers: MissingMarkers) -> Self {
        let is_marker_matched = markers.declared().iter().map(|_| false.into()).collect();
        Self { markers, is_marker_matched, ..self }
    }

    /// Infers the table's decimal mark from the first text cells of its `columns`. It resolves the
    /// columns that hold only values such as `1,234`.
    #[must_use]
    pub fn with_sample<'a>(
        mut self,
        delimiter: Option<char>,
        columns: impl Iterator<Item = impl Iterator<Item = &'a str>>,
    ) -> Self {
        let marks: Vec<Decimal> = columns.filter_map(|cells| self.infer_decimal(cells)).collect();
        self.sampled_decimal =
            marks.first().copied().filter(|first| marks.iter().all(|mark| mark == first));
        self.is_point_ambiguous =
            delimiter == Some(';') || (marks.contains(&Decimal::Comma) && delimiter != Some(','));
        self
    }

    /// The decimal mark under which, and only under which, all the first cells are numbers.
    fn infer_decimal<'a>(&self, cells: impl Iterator<Item = &'a str>) -> Option<Decimal> {
        let (mut is_point, mut is_comma) = (true, true);
        for cell in cells.take(Self::SAMPLE_ROWS).map(str::trim) {
            let is_valid = |mark| parse_number(cell, mark).is_some();
            let fits = (is_point && is_valid(Decimal::Point), is_comma && is_valid(Decimal::Comma));
            if fits != (is_point, is_comma)
                && !self.is_missing_number(cell)
                && !self.markers.is_placeholder(cell)
            {
                (is_point, is_comma) = fits;
            }
            if !is_point && !is_comma {
                break;
            }
        }
        (is_point != is_comma).then_some(if is_point { Decimal::Point } else { Decimal::Comma })
    }

    /// The missing markers that apply.
    pub fn markers(&self) -> &MissingMarkers {
        &self.markers
    }

    /// The declared markers that have matched no value so far.
    pub fn list_unmatched_markers(&self) -> Vec<String> {
        let markers = self.markers.declared().iter().zip(&self.is_marker_matched);
        markers.filter(|(_, flag)| !flag.load(Relaxed)).map(|(marker, _)| marker.clone()).collect()
    }

    /// The parser for the plain numbers of a column that is expected to use `decimal`.
    pub fn create_parser(&self, decimal: Option<Decimal>) -> NumberParser<'_> {
        let decimal = self.decimal.or(decimal).or(self.sampled_decimal);
        NumberParser {
            notation: self,
            decimal: decimal.unwrap_or(Decimal::Point),
            rejects_points: decimal.is_none() && self.is_point_ambiguous,
            has_markers: !self.markers.declared().is_empty(),
        }
    }

    /// The decimal mark for a column in which `text` is valid under either.
    pub(super) fn get_default_decimal(&self, text: &str) -> Option<Decimal> {
        let is_fraction = !self.is_point_ambiguous && text.contains('.');
        self.sampled_decimal.or(is_fraction.then_some(Decimal::Point))
    }

    /// The decimal mark to save for a column of plain numbers, unless it is the usual point.
    pub(super) fn get_saved_decimal(&self) -> Option<Decimal> {
        let is_unusual = |&mark: &Decimal| mark == Decimal::Comma || self.is_point_ambiguous;
        self.decimal.or(self.sampled_decimal.filter(is_unusual))
    }

    /// Whether trimmed text is a missing value among numbers or dates.
    pub fn is_missing_number(&self, text: &str) -> bool {
        self.record_match(self.markers.find_text(text)) || self.markers.is_standard_number(text)
    }

    /// Whether a value equals a declared marker, among categories.
    pub(super) fn is_declared_category(&self, value: &Value) -> bool {
        self.record_match(self.markers.find_category(value))
    }

    /// Replaces the feature values that declared markers denote with NaN.
    pub(super) fn replace_markers(&self, kind: &Kind, values: &mut [f64]) {
        for (marker, index) in self.markers.list_indexed_values(kind) {
            for value in values.iter_mut().filter(|value| **value == marker) {
                *value = f64::NAN;
                self.record_match(Some(index));
            }
        }
    }

    fn record_match(&self, marker_index: Option<usize>) -> bool {
        // Store only if the flag is unset, to avoid contention on its cache line.
        let flag = marker_index.map(|index| &self.is_marker_matched[index]);
        flag.filter(|flag| !flag.load(Relaxed)).inspect(|flag| flag.store(true, Relaxed));
        marker_index.is_some()
    }
}

/// Parses the cells whose meaning does not depend on the rest of their column, so that a source
/// of text can deliver [`Numbers`](super::Numbers) without building a dictionary.
#[derive(Clone, Copy, Debug)]
pub struct NumberParser<'a> {
    notation: &'a Notation,
    decimal: Decimal,
    rejects_points: bool,
    has_markers: bool,
}

impl NumberParser<'_> {
    /// The number, NaN for a missing value, or `None` if the column must be delivered as text.
    #[inline(always)]
    pub fn parse(&self, cell: &str) -> Option<f64> {
        match self.parse_plain(cell) {
            Some(value) if !self.has_markers && !value.is_nan() => Some(value),
            _ => self.parse_padded_or_missing(cell.trim()),
        }
    }

    /// As [`parse`](Self::parse) of `text[range]`, but faster, as it loads whole words of `text`.
    ///
    /// # Panics
    ///
    /// If `text[range]` does.
    #[inline(always)]
    pub fn parse_range(&self, text: &str, range: Range<usize>) -> Option<f64> {
        if !self.has_markers
            && !self.rejects_points
            && let Some(value) = self.parse_digits(text, range.clone())
        {
            return Some(value);
        }
        self.parse(&text[range])
    }

    /// Parses most plain numbers. It does not branch on the sign, which is often unpredictable.
    #[inline(always)]
    fn parse_digits(&self, text: &str, range: Range<usize>) -> Option<f64> {
        let is_negative = *text.as_bytes().get(range.clone())?.first()? == b'-';
        let digits = range.start + usize::from(is_negative)..range.end;
        let mark = if self.decimal == Decimal::Point { b'.' } else { b',' };
        let window = text.as_bytes()[..digits.end].last_chunk()?;
        let magnitude = match parse_short_decimal(window, digits.len(), mark) {
            Some(magnitude) => magnitude,
            None => {
                let digits = text.get(digits)?;
                digits.bytes().next().filter(u8::is_ascii_digit)?;
                parse_plain_number(digits, self.decimal)?
            }
        };
        Some(f64::from_bits(magnitude.to_bits() | u64::from(is_negative) << 63))
    }

    #[inline(never)]
    fn parse_padded_or_missing(&self, cell: &str) -> Option<f64> {
        if self.notation.is_missing_number(cell) { Some(f64::NAN) } else { self.parse_plain(cell) }
    }

    #[inline(always)]
    fn parse_plain(&self, cell: &str) -> Option<f64> {
        if self.rejects_points && cell.contains('.') {
            return None;
        }
        parse_plain_number(cell, self.decimal)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    #[test]
    fn a_range_has_the_value_that_the_general_parser_gives() {
        let (mut random, notation) = (Random::new(1), Notation::default());
        let others = ['.', '.', ',', ',', '-', '+', 'e', ' ', '/', ':', '\0', 'é', '５'];
        let mut text = String::new();
        for _ in 0..100_000 {
            let start = text.len();
            text.extend((random.below(3) == 0).then_some('-'));
            for _ in 0..random.below(20) {
                text.push(match random.below(10) {
                    0 => others[random.below(others.len())],
                    _ => char::from(b'0' + random.below(10) as u8),
                });
            }
            for decimal in [Decimal::Point, Decimal::Comma] {
                let (parser, cell) = (notation.create_parser(Some(decimal)), &text[start..]);
                let actual = parser.parse_range(&text, start..text.len());
                assert_eq!(
                    actual.map(f64::to_bits),
                    parser.parse(cell).map(f64::to_bits),
                    "{cell}"
                );
            }
        }
    }
}
