//! The ranks of the stored values of a sparse matrix, by column and by row.

use arboret_data::SparseMatrix;
use arboret_data::memory::prefetch;

use super::gather::to_signed_rank;
use super::ranks::column::{PackedRanks, Rank, with_ranks};
use super::ranks::{ColumnEntries, ColumnStorage};
use crate::node_rows::{COUNT_MASK, NodeRows};

pub struct SparseRanks<'a> {
    matrix: &'a SparseMatrix<'a>,
    columns: ColumnEntries,
    /// The entry at `position` of `row` of `matrix` has the rank
    /// `row_ranks[row_offsets[row] + position]`, unless its column is dense.
    row_offsets: Vec<usize>,
    row_ranks: PackedRanks,
}

impl<'a> SparseRanks<'a> {
    /// Returns `None` if every column is dense.
    pub fn new(matrix: &'a SparseMatrix<'a>, columns: ColumnEntries) -> Option<Self> {
        columns.storage.iter().find(|&&storage| storage != ColumnStorage::Dense)?;
        // `row_offsets[row + 1]` is the write position of `row`, and is its end afterwards.
        let mut row_offsets = vec![0; matrix.n_rows() + 1];
        for row in 1..matrix.n_rows() {
            row_offsets[row + 1] = row_offsets[row] + matrix.get_row(row - 1).indices().len();
        }
        let mut row_ranks = columns.ranks.clone();
        with_ranks!(&mut row_ranks, outputs => with_ranks!(&columns.ranks, ranks => {
            transpose_ranks(&columns.rows, ranks, &mut row_offsets[1..], outputs);
        }));
        Some(Self { matrix, columns, row_offsets, row_ranks })
    }

    #[inline(always)]
    pub fn get_storage(&self, feature: u32) -> ColumnStorage {
        self.columns.storage[feature as usize]
    }

    /// The rank of 0 in a sparse column.
    #[inline(always)]
    pub fn get_zero_rank(&self, feature: u32) -> u32 {
        self.columns.zero_ranks[feature as usize]
    }

    pub fn get_matrix(&self) -> &'a SparseMatrix<'a> {
        self.matrix
    }

    /// The rank of the entry at `position` of `row`, whose column is sparse.
    #[inline(always)]
    pub fn get_entry_rank(&self, row: u32, position: usize) -> u32 {
        let index = self.row_offsets[row as usize] + position;
        with_ranks!(&self.row_ranks, ranks => to_signed_rank(ranks[index]).cast_unsigned())
    }

    /// The rank of `row` in a sparse column, by binary search.
    #[inline(never)]
    pub fn find_rank(&self, row: u32, feature: u32) -> u32 {
        match self.matrix.get_row(row as usize).indices().binary_search(&feature) {
            Ok(position) => self.get_entry_rank(row, position),
            Err(_) => self.get_zero_rank(feature),
        }
    }

    #[inline(always)]
    pub fn count_column_entries(&self, feature: u32) -> usize {
        self.columns.get_range(feature).len()
    }

    /// Calls `visit(row, rank)` for each entry of a sparse column, in ascending order of rank.
    #[inline(always)]
    pub fn visit_column(&self, feature: u32, mut visit: impl FnMut(u32, u32)) {
        let range = self.columns.get_range(feature);
        let rows = &self.columns.rows[range.clone()];
        with_ranks!(&self.columns.ranks, ranks => {
            for (&row, &rank) in rows.iter().zip(&ranks[range]) {
                visit(row, to_signed_rank(rank).cast_unsigned());
            }
        });
    }

    /// Prefetches the first entries of a column.
    #[inline(always)]
    pub fn prefetch_column(&self, feature: u32) {
        let start = self.columns.offsets[feature as usize];
        for offset in [0, 16, 32, 48] {
            prefetch(self.columns.rows.as_ptr().wrapping_add(start + offset));
        }
        with_ranks!(&self.columns.ranks, ranks => prefetch(ranks.as_ptr().wrapping_add(start)));
    }

    /// Writes the ranks of `rows` in a sparse column, padded to a multiple of eight.
    #[inline(never)]
    pub fn gather_feature(&self, feature: u32, rows: &NodeRows, ranks: &mut [i32]) {
        ranks[..rows.get_padded_ids().len()].fill(to_signed_rank(self.get_zero_rank(feature)));
        // The ids of each class ascend, so the shorter of the class and the column is looked up
        // in the other.
        let mut start = 0;
        while start < rows.len {
            let max_packed = rows.packed_class_counts[start] | COUNT_MASK;
            let end =
                rows.packed_class_counts[..rows.len].partition_point(|&word| word <= max_packed);
            let (ids, ranks) = (&rows.ids[start..end], &mut ranks[start..end]);
            if ids.len() <= self.count_column_entries(feature) {
                for (rank, &id) in ranks.iter_mut().zip(ids) {
                    *rank = to_signed_rank(self.find_rank(id, feature));
                }
            } else {
                self.visit_column(feature, |row, rank| {
                    if let Ok(index) = ids.binary_search(&row) {
                        ranks[index] = to_signed_rank(rank);
                    }
                });
            }
            start = end;
        }
    }
}

/// Writes each of `ranks` to `outputs[positions[row]]`, and advances that position.
fn transpose_ranks<A: Rank, B: Rank>(
    rows: &[u32],
    ranks: &[A],
    positions: &mut [usize],
    outputs: &mut [B],
) {
    for (&row, &rank) in rows.iter().zip(ranks) {
        outputs[positions[row as usize]] = B::truncate_from(rank.into());
        positions[row as usize] += 1;
    }
}
