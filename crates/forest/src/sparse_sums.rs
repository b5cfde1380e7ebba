//! A sparse accumulator: sums by index, in time proportional to the number of additions.

pub(crate) struct SparseSums {
    sums: Vec<f64>,
    /// `indices[..index_count]` lists each index whose sum is positive. There is one extra element.
    indices: Vec<u32>,
    index_count: usize,
}

impl SparseSums {
    /// Zero sums for the indices below `length`.
    pub fn new(length: usize) -> Self {
        Self { sums: vec![0.0; length], indices: vec![0; length + 1], index_count: 0 }
    }

    /// For each `(index, amount)`, adds the positive `amount` to the sum at `index`.
    #[inline]
    pub fn add_all(&mut self, additions: impl IntoIterator<Item = (u32, f64)>) {
        let (sums, indices, mut count) =
            (&mut self.sums[..], &mut self.indices[..], self.index_count);
        for (index, amount) in additions {
            let sum = &mut sums[index as usize];
            // Whether an index is new is unpredictable, so it is always written, without a branch.
            indices[count] = index;
            count += usize::from(*sum == 0.0);
            *sum += amount;
        }
        self.index_count = count;
    }

    /// The indices of the positive sums, which the caller may reorder, and all the sums.
    pub fn get_entries(&mut self) -> (&mut [u32], &[f64]) {
        (&mut self.indices[..self.index_count], &self.sums)
    }

    pub fn clear(&mut self) {
        for &index in &self.indices[..std::mem::take(&mut self.index_count)] {
            self.sums[index as usize] = 0.0;
        }
    }
}
