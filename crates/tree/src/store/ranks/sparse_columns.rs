//! Ranks the columns of a sparse matrix. The ranks are those of its dense array.

use std::ops::Range;

use arboret_data::{Field, Levels, SparseMatrix, to_sort_key};
use rayon::prelude::*;

use super::column::{PackedRanks, Rank, RankedColumn, with_ranks};
use super::ranker::{Ranker, convert_counts_to_ranks};

/// With at most this many values per stored value, a column or a whole matrix has dense ranks.
const MAX_DENSE_RATIO: usize = 16;

/// How a column's ranks are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnStorage {
    /// In [`RankedColumn::ranks`].
    Dense,
    /// As entries.
    SparseNumeric,
    SparseCategorical,
}

/// The stored entries of every column: feature `i` has `offsets[i]..offsets[i + 1]` of `rows` and
/// `ranks`. They are sorted by rank, except that a dense column has no valid `ranks`.
pub struct ColumnEntries {
    pub storage: Vec<ColumnStorage>,
    pub offsets: Vec<usize>,
    pub rows: Vec<u32>,
    pub ranks: PackedRanks,
    /// The rank of 0 in each sparse column.
    pub zero_ranks: Vec<u32>,
}

impl ColumnEntries {
    #[inline(always)]
    pub fn get_range(&self, feature: u32) -> Range<usize> {
        self.offsets[feature as usize]..self.offsets[feature as usize + 1]
    }
}

/// Ranks every feature, in parallel. A sparse column's [`RankedColumn::ranks`] is empty. Returns
/// `None` once `is_cancelled` is true.
pub fn rank_sparse_columns(
    matrix: &SparseMatrix<'_>,
    fields: &[Field],
    is_cancelled: &(dyn Fn() -> bool + Sync),
) -> Option<(Vec<RankedColumn>, ColumnEntries)> {
    let row_count = matrix.n_rows();
    let mut offsets = vec![0; fields.len() + 1];
    for row in 0..row_count {
        matrix.get_row(row).indices().iter().for_each(|&feature| offsets[feature as usize] += 1);
    }
    let is_dense = row_count * fields.len() <= MAX_DENSE_RATIO * matrix.count_entries();
    let mut rank_limit = 0;
    let select_storage = |(field, &entry_count): (&Field, &usize)| {
        if is_dense || row_count <= MAX_DENSE_RATIO * entry_count {
            return ColumnStorage::Dense;
        }
        let (storage, max_rank) = match field.kind.levels() {
            Some(levels) => (ColumnStorage::SparseCategorical, levels.len()),
            // Only a column of over 256 distinct values has gaps, which at most double its ranks.
            None if entry_count < 0x100 => (ColumnStorage::SparseNumeric, entry_count),
            None => (ColumnStorage::SparseNumeric, 2 * (entry_count + 1)),
        };
        rank_limit = rank_limit.max(max_rank as u32);
        storage
    };
    let storage: Vec<_> = fields.iter().zip(&offsets).map(select_storage).collect();
    let entry_count = offsets.iter_mut().fold(0, |sum, count| sum + std::mem::replace(count, sum));
    let (mut rows, mut ranks) = (vec![0; entry_count], PackedRanks::zeros(rank_limit, entry_count));
    let input = Input { matrix, fields, storage: &storage, offsets: &offsets, is_cancelled };
    let (columns, zero_ranks) =
        with_ranks!(&mut ranks, ranks => input.rank_groups(&mut rows, ranks))?;
    Some((columns, ColumnEntries { storage, offsets, rows, ranks, zero_ranks }))
}

struct Input<'a> {
    matrix: &'a SparseMatrix<'a>,
    fields: &'a [Field],
    storage: &'a [ColumnStorage],
    offsets: &'a [usize],
    is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

impl Input<'_> {
    /// Transposes a group of columns at a time, so that the values are never all copied.
    fn rank_groups<R: Rank>(
        &self,
        mut rows: &mut [u32],
        mut ranks: &mut [R],
    ) -> Option<(Vec<RankedColumn>, Vec<u32>)> {
        const GROUP_COUNT: usize = 8;
        const MIN_GROUP_ENTRIES: usize = 1 << 16;
        let group_entries = (rows.len() / GROUP_COUNT).max(MIN_GROUP_ENTRIES);
        let (mut groups, mut start) = (Vec::new(), 0);
        while start < self.fields.len() {
            let limit = self.offsets[start] + group_entries;
            let end = self.offsets[..self.fields.len()].partition_point(|&offset| offset < limit);
            let len = self.offsets[end] - self.offsets[start];
            groups.push((start..end, rows.split_off_mut(..len)?, ranks.split_off_mut(..len)?));
            start = end;
        }
        let ranked: Option<Vec<_>> = (groups.into_par_iter())
            .map(|(features, rows, ranks)| self.rank_group(features, rows, ranks))
            .collect();
        Some(ranked?.into_iter().flatten().unzip())
    }

    /// Writes the entries of `features`. Returns each one's column and rank of 0.
    fn rank_group<R: Rank>(
        &self,
        features: Range<usize>,
        rows: &mut [u32],
        ranks: &mut [R],
    ) -> Option<Vec<(RankedColumn, u32)>> {
        let values = self.transpose_group(features.clone(), rows);
        let (first_entry, row_count) = (self.offsets[features.start], self.matrix.n_rows());
        let (mut ranker, mut entry_ranker) = (Ranker::default(), EntryRanker::default());
        let rank_column = |feature: usize| {
            let range =
                self.offsets[feature] - first_entry..self.offsets[feature + 1] - first_entry;
            let (rows, values) = (&mut rows[range.clone()], &values[range.clone()]);
            let field = &self.fields[feature];
            if self.storage[feature] != ColumnStorage::Dense {
                let levels = field.kind.levels();
                return entry_ranker.rank_entries(
                    values,
                    levels,
                    row_count,
                    rows,
                    &mut ranks[range],
                );
            }
            let mut dense_values = vec![0.0; row_count];
            rows.iter().zip(values).for_each(|(&row, &value)| dense_values[row as usize] = value);
            (ranker.rank_column(&dense_values, field), 0)
        };
        (!(self.is_cancelled)()).then(|| features.map(rank_column).collect())
    }

    /// Writes the rows of the entries of `features`, column by column, and returns their values.
    fn transpose_group(&self, features: Range<usize>, rows: &mut [u32]) -> Vec<f64> {
        let offsets = &self.offsets[features.clone()];
        let mut positions: Vec<_> = offsets.iter().map(|offset| offset - offsets[0]).collect();
        let mut values = vec![0.0; rows.len()];
        for row in 0..self.matrix.n_rows() {
            let vector = self.matrix.get_row(row);
            let indices = vector.indices();
            let start = indices.partition_point(|&feature| (feature as usize) < features.start);
            for (entry, &feature) in indices.iter().enumerate().skip(start) {
                let Some(position) = positions.get_mut(feature as usize - features.start) else {
                    break;
                };
                (rows[*position], values[*position]) = (row as u32, vector.get_stored_value(entry));
                *position += 1;
            }
        }
        values
    }
}

/// The buffers that are reused from one sparse column to the next.
#[derive(Default)]
struct EntryRanker {
    /// Each entry's sort key and row.
    items: Vec<(u64, u32)>,
    /// The row count of each distinct value, in ascending order of value; then its rank.
    counts: Vec<u32>,
}

impl EntryRanker {
    /// Sorts `rows` by their `values` and writes their `ranks`. There must be fewer than
    /// `row_count`. Returns the column and its rank of 0.
    fn rank_entries<R: Rank>(
        &mut self,
        values: &[f64],
        levels: Option<&Levels>,
        row_count: usize,
        rows: &mut [u32],
        ranks: &mut [R],
    ) -> (RankedColumn, u32) {
        /// The row of the item that represents every value that is not stored.
        const ZERO_ROW: u32 = u32::MAX;
        let to_key = |value| match levels {
            Some(levels) => Levels::code_in(value, levels.len()).map_or(0, |code| code + 1).into(),
            None => to_sort_key(value),
        };
        self.items.clear();
        self.items.extend(values.iter().zip(&*rows).map(|(&value, &row)| (to_key(value), row)));
        self.items.push((to_key(0.0), ZERO_ROW));
        self.items.sort_unstable_by_key(|item| item.0);
        let runs = self.items.chunk_by(|first, second| first.0 == second.0);
        self.counts.clear();
        let (max_rank, mode) = if let Some(levels) = levels {
            self.counts.extend(runs.clone().map(|run| run[0].0 as u32));
            (levels.len() as u32, None)
        } else {
            let extra_zeros = |key| if key == to_key(0.0) { row_count - rows.len() - 1 } else { 0 };
            self.counts.extend(runs.clone().map(|run| (run.len() + extra_zeros(run[0].0)) as u32));
            convert_counts_to_ranks(&mut self.counts, row_count)
        };
        let (mut position, mut zero_rank) = (0, 0);
        for (run, &rank) in runs.zip(&self.counts) {
            for &(_, row) in run {
                if row == ZERO_ROW {
                    zero_rank = rank;
                } else {
                    (rows[position], ranks[position]) = (row, R::truncate_from(rank));
                    position += 1;
                }
            }
        }
        let (ranks, has_missing) = (PackedRanks::U8(Vec::new()), self.items[0].0 == 0);
        (RankedColumn { ranks, max_rank, has_missing, mode }, zero_rank)
    }
}
