//! Finds the ends of cells 64 bytes at a time, in CSV whose quotes are all simple.
//!
//! A quote is simple if it is the first or the last byte of a cell that has exactly those two quotes
//! and no line end. The cells are then slices of the text, so they need no copy. Other text goes to
//! the `csv` crate, which also reports every error.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

const CHUNK_BYTES: usize = 64;

/// Whether `text`, which ends in `\n`, has only simple quotes.
pub(super) fn has_simple_quotes(text: &[u8], delimiter: u8) -> bool {
    dispatch!(Level::new(), simd => scan_chunks(simd, text, delimiter, |_, _| ())).is_some()
}

/// The start offset of each cell followed by the length of `text`, and the number of lines. `None`
/// if a quote is not simple. `text` ends in `\n`, and is shorter than 4 GiB.
pub(super) fn find_cell_bounds(text: &[u8], delimiter: u8) -> Option<(Vec<u32>, usize)> {
    let mut bounds = Vec::with_capacity(text.len() / 4);
    bounds.push(0);
    let line_count = dispatch!(Level::new(), simd => scan_chunks(
        simd,
        text,
        delimiter,
        #[inline(always)]
        |offset, separators| append_bit_indices(&mut bounds, offset as u32 + 1, separators),
    ))?;
    Some((bounds, line_count))
}

/// Appends `base` plus the index of each set bit. It writes eight at a time and truncates the
/// excess, so that the loop's exit is predictable.
#[inline(always)]
fn append_bit_indices(indices: &mut Vec<u32>, base: u32, mut bits: u64) {
    let length = indices.len() + bits.count_ones() as usize;
    while bits != 0 {
        let mut batch = [0; 8];
        for index in &mut batch {
            *index = base + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
        indices.extend_from_slice(&batch);
    }
    indices.truncate(length);
}

/// Passes each chunk's offset, and the bit mask of its unquoted delimiters and line ends, to
/// `visit`. Returns the number of lines, or `None` at the first quote that is not simple.
#[inline(always)]
fn scan_chunks<S: Simd>(
    simd: S,
    text: &[u8],
    delimiter: u8,
    mut visit: impl FnMut(usize, u64),
) -> Option<usize> {
    let (chunks, rest) = text.as_chunks::<CHUNK_BYTES>();
    // The padding is not ASCII, so it matches no delimiter.
    let mut last_chunk = [0xff; CHUNK_BYTES];
    last_chunk[..rest.len()].copy_from_slice(rest);
    // Each carry is the bit of the last byte of the previous chunk.
    let (mut quoted_carry, mut separator_carry, mut closing_carry) = (0_u64, 1, 0);
    let mut line_count = 0;
    for index in 0..=chunks.len() {
        let bytes = u8x64::from_slice(simd, chunks.get(index).unwrap_or(&last_chunk));
        let line_ends = bytes.simd_eq(b'\n').to_bitmask();
        let quotes = bytes.simd_eq(b'"').to_bitmask();
        let mut separators = bytes.simd_eq(delimiter).to_bitmask() | line_ends;
        if quotes | quoted_carry | closing_carry != 0 {
            // The bytes from each opening quote up to its closing quote, which is excluded.
            let quoted = compute_prefix_parity(quotes) ^ quoted_carry.wrapping_neg();
            let (opening, closing) = (quotes & quoted, quotes & !quoted);
            separators &= !quoted;
            let opens_within_cell = opening & !(separators << 1 | separator_carry);
            let closes_within_cell = (closing << 1 | closing_carry) & !separators;
            if opens_within_cell | closes_within_cell | (line_ends & quoted) != 0 {
                return None;
            }
            (quoted_carry, closing_carry) = (quoted >> 63, closing >> 63);
        }
        separator_carry = separators >> 63;
        line_count += line_ends.count_ones() as usize;
        visit(index * CHUNK_BYTES, separators);
    }
    Some(line_count)
}

/// Each bit of the result is the exclusive or of the same and all lower `bits`.
#[inline(always)]
fn compute_prefix_parity(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |parity, shift| parity ^ parity << shift)
}

#[cfg(test)]
mod tests {
    use arboret_data::Random;

    use super::*;

    #[test]
    fn cells_match_the_csv_crate_unless_a_quote_is_not_simple() {
        let simple_cells =
            ["", "a", "1.25", " é ", "\"\"", "\"b\"", "\",x,\"", "\" long, quoted \""];
        let other_cells =
            ["5\" disk", "\"a\"\"b\"", "\"a\nb\"", "\"a\" ", " \"a\"", "\"a", "a\"b\""];
        let mut random = Random::new(1);
        for _ in 0..2000 {
            let row_count = 1 + random.below(20);
            let choose_cell = |_| simple_cells[random.below(simple_cells.len())];
            let mut cells = Vec::from_iter((0..3 * row_count).map(choose_cell));
            let is_simple = random.below(2) == 0;
            if !is_simple {
                cells[random.below(3 * row_count)] = other_cells[random.below(other_cells.len())];
            }
            let text = String::from_iter(cells.chunks(3).map(|row| row.join(",") + "\n"));
            assert_eq!(has_simple_quotes(text.as_bytes(), b','), is_simple, "{text}");
            let found = find_cell_bounds(text.as_bytes(), b',');
            assert_eq!(found.is_some(), is_simple, "{text}");
            let Some((bounds, line_count)) = found else { continue };
            let get_cell = |&[start, end]: &[u32; 2]| &text[start as usize..end as usize - 1];
            let actual = bounds.array_windows().map(|pair| get_cell(pair).trim_matches('"'));
            let reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
            let records = Vec::from_iter(reader.into_records().map(Result::unwrap));
            assert_eq!(Vec::from_iter(actual), Vec::from_iter(records.iter().flatten()));
            assert_eq!(line_count, row_count);
        }
    }
}
