//! Columns that are larger than memory, and so are read a chunk at a time.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{Dictionary, Value};

/// A column of any values that can be read repeatedly, in chunks of consecutive rows.
///
/// An implementation whose storage fails ends the iteration, and discards the result of inference.
pub trait ChunkedColumn {
    /// The chunks, from the first row. A value may be listed in several of them.
    fn read_chunks(&self) -> Box<dyn Iterator<Item = Dictionary> + '_>;
}

/// The first row of `column` that holds `value`.
pub(super) fn find_row(column: &dyn ChunkedColumn, value: &Value) -> Option<usize> {
    let mut first_row = 0;
    column.read_chunks().find_map(|chunk| {
        let row = chunk.find_value(value).map(|row| first_row + row);
        first_row += chunk.row_count();
        row
    })
}

/// The distinct values of a [`ChunkedColumn`] in the order of their first listing, and their row
/// counts.
#[derive(Debug)]
pub struct DistinctValues(IndexMap<Value, usize, RandomState>);

impl DistinctValues {
    /// The peak memory that one distinct `value` takes while categories are inferred.
    pub fn estimate_bytes(value: &Value) -> usize {
        const FIXED_BYTES: usize = 512;
        const TEXT_COPY_COUNT: usize = 5;
        FIXED_BYTES + TEXT_COPY_COUNT * value.count_text_bytes()
    }

    /// The distinct values of `column`; `None` if their [size](Self::estimate_bytes) exceeds
    /// `max_bytes`.
    pub fn collect(column: &dyn ChunkedColumn, max_bytes: usize) -> Option<Self> {
        let (mut row_counts, mut bytes) = (IndexMap::default(), 0);
        for chunk in column.read_chunks() {
            let chunk_row_counts = chunk.count_rows();
            for (value, row_count) in chunk.values.into_iter().zip(chunk_row_counts) {
                *row_counts.entry(value).or_insert_with_key(|value| {
                    bytes += Self::estimate_bytes(value);
                    0
                }) += row_count;
                if bytes > max_bytes {
                    return None;
                }
            }
        }
        Some(Self(row_counts))
    }

    /// A dictionary in which row `i` holds value `i`, and is weighted by its row count.
    pub(super) fn to_weighted_dictionary(&self) -> Dictionary {
        Dictionary {
            values: self.0.keys().cloned().collect(),
            codes: (0..self.0.len() as u32).collect(),
            row_weights: Some(self.0.values().copied().collect()),
        }
    }

    /// The index among these values of each value that `chunk` lists.
    pub(super) fn find_indices(&self, chunk: &Dictionary) -> impl Iterator<Item = usize> {
        let find_index = |value| self.0.get_index_of(value).unwrap_or(self.0.len());
        chunk.values.iter().map(find_index)
    }

    /// All `row_count` rows of `column`, from which these values were collected.
    pub fn into_dictionary(self, column: &dyn ChunkedColumn, row_count: usize) -> Dictionary {
        let mut codes = Vec::with_capacity(row_count);
        for chunk in column.read_chunks() {
            let indices = Vec::from_iter(self.find_indices(&chunk).map(|index| index as u32));
            codes.extend(chunk.expand(&indices));
        }
        Dictionary::new(self.0.into_keys().collect(), codes)
    }
}
