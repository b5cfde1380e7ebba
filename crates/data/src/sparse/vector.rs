//! One row or column of a sparse matrix.

/// The stored entries of one row or column of a [`SparseMatrix`](crate::SparseMatrix). A stored
/// value may be zero.
#[derive(Clone, Copy, Debug)]
pub struct SparseVector<'a> {
    pub(super) indices: &'a [u32],
    pub(super) values: ValueSlice<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum ValueSlice<'a> {
    F32(&'a [f32]),
    F64(&'a [f64]),
}

impl<'a> SparseVector<'a> {
    /// The index of each entry, strictly ascending.
    #[inline]
    pub fn indices(self) -> &'a [u32] {
        self.indices
    }

    /// The value of the entry whose index is `indices()[position]`.
    ///
    /// # Panics
    ///
    /// If `position` is out of range.
    #[inline]
    pub fn get_stored_value(self, position: usize) -> f64 {
        match self.values {
            ValueSlice::F32(values) => values[position].into(),
            ValueSlice::F64(values) => values[position],
        }
    }

    /// The value at `index`, by binary search. It is 0 if there is no such entry.
    #[inline]
    pub fn get(self, index: usize) -> f64 {
        let position = self.indices.binary_search_by(|&stored| (stored as usize).cmp(&index));
        position.map_or(0.0, |position| self.get_stored_value(position))
    }

    /// The index and the value of each entry, in ascending order of index.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone + use<'a> {
        let entries = self.indices.iter().enumerate();
        entries.map(move |(position, &index)| (index as usize, self.get_stored_value(position)))
    }

    /// All `len` values, zeros included.
    ///
    /// # Panics
    ///
    /// If an index is not less than `len`.
    pub fn to_dense(self, len: usize) -> Vec<f64> {
        let mut values = vec![0.0; len];
        self.iter().for_each(|(index, value)| values[index] = value);
        values
    }
}
