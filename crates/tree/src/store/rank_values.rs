//! The value of each rank of a sparse matrix. Extra trees read it, because reading the matrix
//! takes a binary search for each value.

use arboret_data::SparseMatrix;

use super::ranks::RankedColumn;

pub struct RankValues {
    /// Rank `r` of feature `i` has the value `values[offsets[i] + r]`.
    offsets: Vec<usize>,
    values: Vec<f64>,
}

impl RankValues {
    /// `get_rank(row, feature, position)` is the rank of the entry at `position` of `row`.
    pub fn new(
        matrix: &SparseMatrix<'_>,
        columns: &[RankedColumn],
        get_rank: impl Fn(usize, usize, usize) -> usize,
    ) -> Self {
        let mut offsets = vec![0; columns.len() + 1];
        for (feature, column) in columns.iter().enumerate() {
            offsets[feature + 1] = offsets[feature] + column.max_rank as usize + 1;
        }
        // The rank of 0 keeps this initial value.
        let mut values = vec![0.0; offsets[columns.len()]];
        for row in 0..matrix.n_rows() {
            for (position, (feature, value)) in matrix.get_row(row).iter().enumerate() {
                values[offsets[feature] + get_rank(row, feature, position)] = value;
            }
        }
        Self { offsets, values }
    }

    /// The values of `feature`, indexed by rank.
    #[inline(always)]
    pub fn get_column(&self, feature: u32) -> &[f64] {
        &self.values[self.offsets[feature as usize]..self.offsets[feature as usize + 1]]
    }
}
