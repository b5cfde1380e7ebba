//! The three arrays of the CSR and CSC formats. A *vector* is a row in CSR and a column in CSC.

use std::borrow::Cow;
use std::ops::{AddAssign, Range};

use super::vector::{SparseVector, ValueSlice};

/// The stored values of a sparse matrix, in either precision.
#[derive(Clone, Debug)]
pub enum StoredValues<'a> {
    F32(Cow<'a, [f32]>),
    F64(Cow<'a, [f64]>),
}

/// Maps the slice inside [`StoredValues`] to a `Vec` of the same precision.
macro_rules! map_values {
    ($stored:expr, $values:ident => $body:expr) => {
        match $stored {
            StoredValues::F32($values) => StoredValues::F32(Cow::Owned($body)),
            StoredValues::F64($values) => StoredValues::F64(Cow::Owned($body)),
        }
    };
}

/// Vector `i` has the entries `offsets[i]..offsets[i + 1]` of `indices` and `values`.
#[derive(Clone, Debug)]
pub struct CompressedVectors<'a> {
    offsets: Vec<usize>,
    /// Strictly ascending in each vector.
    indices: Cow<'a, [u32]>,
    values: StoredValues<'a>,
}

impl<'a> CompressedVectors<'a> {
    /// Copies the arrays only if a vector has unsorted or duplicate indices. Duplicates are summed
    /// in the order in which they are stored, and in their own precision.
    pub fn new(offsets: Vec<usize>, indices: Cow<'a, [u32]>, values: StoredValues<'a>) -> Self {
        let is_ascending = |&[start, end]: &[usize; 2]| {
            let pairs = indices[start..end].array_windows();
            pairs.fold(true, |is_ascending, [first, second]| is_ascending & (first < second))
        };
        if offsets.array_windows().all(is_ascending) {
            return Self { offsets, indices, values };
        }
        let (mut new_offsets, mut new_indices) = (vec![0], Vec::with_capacity(indices.len()));
        let values = map_values!(&values, values => {
            merge_duplicates(&offsets, &indices, values, &mut new_offsets, &mut new_indices)
        });
        Self { offsets: new_offsets, indices: new_indices.into(), values }
    }

    pub fn count_entries(&self) -> usize {
        self.indices.len()
    }

    #[inline]
    fn get_range(&self, vector: usize) -> Range<usize> {
        self.offsets[vector]..self.offsets[vector + 1]
    }

    #[inline]
    pub fn get_vector(&self, vector: usize) -> SparseVector<'_> {
        let range = self.get_range(vector);
        let values = match &self.values {
            StoredValues::F32(values) => ValueSlice::F32(&values[range.clone()]),
            StoredValues::F64(values) => ValueSlice::F64(&values[range.clone()]),
        };
        SparseVector { indices: &self.indices[range], values }
    }

    pub fn into_owned(self) -> CompressedVectors<'static> {
        let values = map_values!(self.values, values => values.into_owned());
        let indices = self.indices.into_owned().into();
        CompressedVectors { offsets: self.offsets, indices, values }
    }

    /// A copy of the given vectors.
    pub fn select(&self, vectors: &[usize]) -> CompressedVectors<'static> {
        let ranges = vectors.iter().map(|&vector| self.get_range(vector));
        let mut offsets = vec![0];
        ranges.clone().for_each(|range| offsets.push(offsets[offsets.len() - 1] + range.len()));
        let entry_count = offsets[vectors.len()];
        let indices = concat_ranges(&self.indices, ranges.clone(), entry_count).into();
        let values =
            map_values!(&self.values, values => concat_ranges(values, ranges, entry_count));
        CompressedVectors { offsets, indices, values }
    }

    /// The same matrix in the other format, by counting sort. Every index is below `index_limit`.
    pub fn transpose(&self, index_limit: usize) -> CompressedVectors<'static> {
        // `offsets[i + 1]` is the write position of vector `i`, and is its end afterwards.
        let mut offsets = vec![0; index_limit + 1];
        self.indices.iter().for_each(|&index| offsets[index as usize + 1] += 1);
        offsets.iter_mut().fold(0, |sum, count| sum + std::mem::replace(count, sum));
        let mut indices = vec![0; self.indices.len()];
        let values = map_values!(&self.values, values => {
            let mut transposed = vec![0.0; values.len()];
            for vector in 0..self.offsets.len() - 1 {
                let range = self.get_range(vector);
                for (&index, &value) in self.indices[range.clone()].iter().zip(&values[range]) {
                    let position = &mut offsets[index as usize + 1];
                    (indices[*position], transposed[*position]) = (vector as u32, value);
                    *position += 1;
                }
            }
            transposed
        });
        CompressedVectors { offsets, indices: indices.into(), values }
    }

    /// A copy with NaN in each entry for which `is_missing(vector, index, value)`, if there is one.
    pub fn replace_with_nan(&self, is_missing: impl Fn(usize, usize, f64) -> bool) -> Option<Self> {
        let mut copy = None;
        for vector in 0..self.offsets.len() - 1 {
            for (position, (index, value)) in
                self.get_range(vector).zip(self.get_vector(vector).iter())
            {
                if is_missing(vector, index, value) {
                    match &mut copy.get_or_insert_with(|| self.clone()).values {
                        StoredValues::F32(values) => values.to_mut()[position] = f32::NAN,
                        StoredValues::F64(values) => values.to_mut()[position] = f64::NAN,
                    }
                }
            }
        }
        copy
    }
}

fn concat_ranges<T: Copy>(
    items: &[T],
    ranges: impl Iterator<Item = Range<usize>>,
    len: usize,
) -> Vec<T> {
    let mut output = Vec::with_capacity(len);
    ranges.for_each(|range| output.extend_from_slice(&items[range]));
    output
}

/// Sorts each vector by index, appends the result to `new_offsets` and `new_indices`, and returns
/// its values.
fn merge_duplicates<T: Copy + AddAssign>(
    offsets: &[usize],
    indices: &[u32],
    values: &[T],
    new_offsets: &mut Vec<usize>,
    new_indices: &mut Vec<u32>,
) -> Vec<T> {
    let (mut new_values, mut entries) = (Vec::with_capacity(values.len()), Vec::new());
    for &[start, end] in offsets.array_windows() {
        entries.clear();
        entries.extend((start..end).map(|position| (indices[position], values[position])));
        entries.sort_by_key(|entry| entry.0);
        for run in entries.chunk_by(|first, second| first.0 == second.0) {
            let (index, mut sum) = run[0];
            run[1..].iter().for_each(|&(_, value)| sum += value);
            new_indices.push(index);
            new_values.push(sum);
        }
        new_offsets.push(new_indices.len());
    }
    new_values
}
