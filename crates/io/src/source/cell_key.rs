//! A hash key for a cell of text, which compares short cells without branching on their length.

use std::hash::{Hash, Hasher};
use std::ops::Range;

const PREFIX_BYTES: usize = 32;

/// Each window of `PREFIX_BYTES` is the mask of a prefix.
static MASK_BYTES: [[u8; PREFIX_BYTES]; 2] = [[0xff; PREFIX_BYTES], [0; PREFIX_BYTES]];

pub(super) struct CellKey<'a> {
    /// The first bytes of `cell`, padded with zeros.
    prefix: [u64; PREFIX_BYTES / 8],
    /// UTF-8 without surrounding white space.
    cell: &'a [u8],
}

impl<'a> CellKey<'a> {
    /// The key of `text[range].trim()`.
    #[inline(always)]
    pub fn new(text: &'a str, range: Range<usize>) -> Self {
        let (cell, rest) = (&text.as_bytes()[range.clone()], &text.as_bytes()[range.start..]);
        let is_trimmed = cell.first().is_none_or(u8::is_ascii_graphic)
            && cell.last().is_none_or(u8::is_ascii_graphic);
        match rest.first_chunk() {
            Some(window) if is_trimmed => Self::from_window(window, cell),
            _ => Self::from_cell(text[range].trim().as_bytes()),
        }
    }

    #[inline(never)]
    fn from_cell(cell: &'a [u8]) -> Self {
        let (mut window, length) = ([0; PREFIX_BYTES], cell.len().min(PREFIX_BYTES));
        window[..length].copy_from_slice(&cell[..length]);
        Self::from_window(&window, cell)
    }

    /// `window` starts with `cell`, or is a prefix of it.
    #[inline(always)]
    fn from_window(window: &[u8; PREFIX_BYTES], cell: &'a [u8]) -> Self {
        let mask = &MASK_BYTES.as_flattened()[PREFIX_BYTES.saturating_sub(cell.len())..];
        let load_word = |bytes: &[u8], index: usize| u64::from_le_bytes(bytes.as_chunks().0[index]);
        let prefix = std::array::from_fn(|index| load_word(window, index) & load_word(mask, index));
        Self { prefix, cell }
    }

    pub fn to_text(&self) -> Box<str> {
        str::from_utf8(self.cell)
            .expect("the cell is a slice of text at character boundaries")
            .into()
    }
}

impl PartialEq for CellKey<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        let pairs = self.prefix.iter().zip(&other.prefix);
        pairs.fold(0, |difference, (left, right)| difference | left ^ right) == 0
            && self.cell.len() == other.cell.len()
            && (self.cell.len() <= PREFIX_BYTES || self.cell == other.cell)
    }
}

impl Eq for CellKey<'_> {}

impl Hash for CellKey<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.prefix.iter().for_each(|&word| state.write_u64(word));
        if self.cell.len() > PREFIX_BYTES {
            state.write(&self.cell[PREFIX_BYTES..]);
        }
    }
}

#[cfg(test)]
mod tests {
    use arboret_data::Random;
    use arboret_data::encoder::{Dictionary, Value};

    use super::*;

    #[test]
    fn keys_give_the_dictionary_of_the_trimmed_cells() {
        let (mut random, mut text, mut ranges) = (Random::new(1), String::new(), Vec::new());
        let affixes = ["", "", "b", " ", "\0", "é", "\u{a0}"];
        for _ in 0..20_000 {
            let start = text.len();
            text += affixes[random.below(affixes.len())];
            text += &"a".repeat(random.below(PREFIX_BYTES + 4));
            text += affixes[random.below(affixes.len())];
            ranges.push(start..text.len());
        }
        let expected = Dictionary::from_text(ranges.iter().map(|range| text[range.clone()].trim()));
        let keys = ranges.into_iter().map(|range| CellKey::new(&text, range));
        let actual = Dictionary::from_keys(keys, |key| Value::Text(key.to_text()));
        assert_eq!((actual.values(), actual.codes()), (expected.values(), expected.codes()));
    }
}
