//! Dictionary-encoded columns of typed values.

use std::hash::Hash;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::Value;
use super::duplicates::find_first_occurrences;
use crate::{Column, Levels, Result};

/// A column as a list of values and an index into it for each row, so that each distinct value
/// is interpreted once. The values may be of mixed types, as in a spreadsheet.
#[derive(Clone, Debug, Default)]
pub struct Dictionary {
    pub(super) values: Vec<Value>,
    /// Invariant: every code is an index into `values`.
    pub(super) codes: Vec<u32>,
    /// The number of rows of a larger column that each row represents, if it is not one.
    pub(super) row_weights: Option<Vec<usize>>,
}

impl Dictionary {
    /// A column whose row `i` holds `values[codes[i]]`. A code out of range is a missing value.
    pub fn new(mut values: Vec<Value>, mut codes: Vec<u32>) -> Self {
        let missing_code = values.len() as u32;
        values.push(Value::Missing);
        codes.iter_mut().for_each(|code| *code = missing_code.min(*code));
        Self { values, codes, row_weights: None }
    }

    /// A column with one key for each row. `convert` is called once for each distinct key.
    pub fn from_keys<K: Hash + Eq>(
        keys: impl IntoIterator<Item = K>,
        convert: impl FnMut(K) -> Value,
    ) -> Self {
        let mut distinct = IndexSet::with_hasher(RandomState::default());
        let codes = keys.into_iter().map(|key| distinct.insert_full(key).0 as u32).collect();
        Self { values: distinct.into_iter().map(convert).collect(), codes, row_weights: None }
    }

    /// A column of text.
    pub fn from_text<'a>(cells: impl IntoIterator<Item = &'a str>) -> Self {
        Self::from_keys(cells, |cell| Value::Text(cell.into()))
    }

    /// The rows of all `parts`, in order. With very many listed values, it uses rayon's current pool.
    pub fn concat(mut parts: Vec<Self>) -> Self {
        /// A hash table of this many values is too large for a core's cache.
        const MAX_HASHED_VALUES: usize = 1 << 16;
        if parts.len() == 1 {
            return parts.swap_remove(0);
        }
        let mut distinct = IndexSet::with_hasher(RandomState::default());
        let mut codes = Vec::with_capacity(parts.iter().map(Self::row_count).sum());
        let mut parts = parts.into_iter();
        while distinct.len() < MAX_HASHED_VALUES
            && let Some(part) = parts.next()
        {
            let new_codes: Vec<u32> =
                part.values.into_iter().map(|value| distinct.insert_full(value).0 as u32).collect();
            codes.extend(part.codes.iter().map(|&code| new_codes[code as usize]));
        }
        let mut joined = Self { values: distinct.into_iter().collect(), codes, row_weights: None };
        if parts.len() > 0 {
            joined.append_by_sorting(parts.collect());
        }
        joined
    }

    /// Appends the rows of `parts` to a dictionary whose values are distinct.
    fn append_by_sorting(&mut self, mut parts: Vec<Self>) {
        self.values.reserve_exact(parts.iter().map(|part| part.values.len()).sum());
        let move_values = |part: &mut Self| {
            let offset = self.values.len();
            self.values.extend(std::mem::take(&mut part.values));
            offset
        };
        let offsets = Vec::from_iter(parts.iter_mut().map(move_values));
        // Each index of a first occurrence is replaced by the code of that value.
        let mut new_codes = find_first_occurrences(&self.values);
        let (mut index, mut distinct_count) = (0, 0);
        self.values.retain(|_| {
            let is_first = new_codes[index] == index;
            new_codes[index] = if is_first { distinct_count } else { new_codes[new_codes[index]] };
            distinct_count += usize::from(is_first);
            index += 1;
            is_first
        });
        self.values.shrink_to_fit();
        for (part, offset) in parts.into_iter().zip(offsets) {
            self.codes.extend(part.expand(&new_codes[offset..]).map(|code| code as u32));
        }
    }

    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.codes.len()
    }

    /// The listed values. Some may occur in no row.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// Each row's index into [`values`](Self::values).
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The rows for which `mask` is true. It lists only their values, in the order of those rows.
    #[must_use]
    pub fn filter_rows(mut self, mask: &[bool]) -> Self {
        const UNLISTED: u32 = u32::MAX;
        let (mut values, mut new_codes) = (Vec::new(), vec![UNLISTED; self.values.len()]);
        let mut mask = mask.iter();
        self.codes.retain(|_| mask.next() == Some(&true));
        for code in &mut self.codes {
            let index = *code as usize;
            if new_codes[index] == UNLISTED {
                new_codes[index] = values.len() as u32;
                values.push(std::mem::replace(&mut self.values[index], Value::Missing));
            }
            *code = new_codes[index];
        }
        Self { values, ..self }
    }

    /// The value of a row.
    ///
    /// # Panics
    ///
    /// If `row` is out of range.
    pub fn get(&self, row: usize) -> &Value {
        &self.values[self.codes[row] as usize]
    }

    /// The first row that holds `values()[index]`.
    pub fn find_row(&self, index: usize) -> Option<usize> {
        self.codes.iter().position(|&code| code as usize == index)
    }

    /// The first row that holds `value`.
    pub(super) fn find_value(&self, value: &Value) -> Option<usize> {
        let is_equal = Vec::from_iter(self.values.iter().map(|listed| listed == value));
        self.expand(&is_equal).position(|is_equal| is_equal)
    }

    /// The number of rows that hold each listed value.
    pub(super) fn count_rows(&self) -> Vec<usize> {
        let mut counts = vec![0; self.values.len()];
        match &self.row_weights {
            None => self.codes.iter().for_each(|&code| counts[code as usize] += 1),
            Some(weights) => (self.codes.iter().zip(weights))
                .for_each(|(&code, weight)| counts[code as usize] += weight),
        }
        counts
    }

    /// Each row's item, given one item for each listed value.
    pub(super) fn expand<T: Copy>(&self, items: &[T]) -> impl Iterator<Item = T> {
        self.codes.iter().map(|&code| items[code as usize])
    }

    /// Each value's [text](Value::to_text), uninterpreted.
    ///
    /// # Errors
    ///
    /// None in practice: [`Levels::new`] rejects only repeated names, and equal texts are merged.
    pub fn into_text_column(self) -> Result<Column> {
        let mut names = IndexSet::with_hasher(RandomState::default());
        let new_codes: Vec<u32> =
            self.values.iter().map(|value| names.insert_full(value.to_text()).0 as u32).collect();
        let codes = self.expand(&new_codes).collect();
        Ok(Column::Categorical { levels: Levels::new(names)?, codes })
    }
}

impl FromIterator<Value> for Dictionary {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        Self::from_keys(values, |value| value)
    }
}
