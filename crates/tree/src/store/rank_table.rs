use std::sync::OnceLock;

use arboret_data::memory::CACHE_LINE;
use arboret_data::{Dataset, SparseMatrix, with_array};
use fearless_simd::Simd;

use super::gather::{GatherOutput, gather_column, gather_rows, to_signed_rank};
use super::rank_values::RankValues;
use super::ranks::{
    ColumnStorage, PackedRanks, RankedColumn, RowMajorRanks, rank_columns, rank_sparse_columns,
    with_ranks,
};
use super::short_rows::{FEATURES_PER_PASS, ShortRows};
use super::sparse_ranks::SparseRanks;
use crate::node_rows::NodeRows;
use crate::simd::buffer::Buffer;
use crate::simd::lanes::LANES;
use crate::{Error, Observer, Result};

/// Every feature's ranks by column and, where that is faster to read, a copy by row.
#[derive(Default)]
pub struct RankTable<'a> {
    /// The `ranks` of a sparse column are empty.
    pub columns: Vec<RankedColumn>,
    /// Whether any column has missing values.
    pub has_missing: bool,
    /// The maximum over all columns.
    pub max_rank: u32,
    short_rows: Option<ShortRows>,
    row_major: Option<RowMajorRanks>,
    /// Nodes with fewer rows than this read `row_major`.
    row_major_limit: usize,
    /// `None` if every column has dense ranks.
    sparse: Option<SparseRanks<'a>>,
    /// The features, if they are sparse.
    matrix: Option<&'a SparseMatrix<'a>>,
    values: OnceLock<RankValues>,
}

impl<'a> RankTable<'a> {
    pub fn new(
        data: &'a Dataset<'_>,
        sampled_feature_count: usize,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let (fields, is_cancelled) = (data.schema().features(), &|| observer.is_cancelled());
        let ranked = with_array!(data.features(),
            array => rank_columns(array.view(), fields, is_cancelled).map(|columns| (columns, None)),
            matrix => rank_sparse_columns(matrix, fields, is_cancelled)
                .map(|(columns, entries)| (columns, SparseRanks::new(matrix, entries)))
        );
        let (columns, sparse) = ranked.ok_or(Error::Cancelled)?;
        let mut table =
            Self { sparse, matrix: data.features().as_sparse(), ..Self::from_columns(columns) };
        if table.sparse.is_none() {
            table.copy_by_row(data.n_rows(), sampled_feature_count);
        }
        Ok(table)
    }

    /// A table of dense `columns`, with no copy by row.
    pub fn from_columns(columns: Vec<RankedColumn>) -> Self {
        let has_missing = columns.iter().any(|column| column.has_missing);
        let max_rank = columns.iter().map(|column| column.max_rank).max().unwrap_or(0);
        Self { columns, has_missing, max_rank, ..Self::default() }
    }

    /// Adds the copy by row, if it is faster to read.
    pub fn copy_by_row(&mut self, row_count: usize, sampled_feature_count: usize) {
        const CACHE_BYTES: usize = 1 << 20;
        let columns = &self.columns;
        let rank_sizes = columns.iter().map(|column| column.ranks.get_rank_size());
        let row_bytes: usize = rank_sizes.clone().sum();
        // Row-major reads touch `lines_per_row` cache lines for each row of a node. Column-major
        // reads touch at most all `column_lines` of the sampled columns, so they win in large nodes.
        let lines_per_row = (rank_sizes.max().unwrap_or(1) * columns.len()).div_ceil(CACHE_LINE);
        let column_lines =
            row_count * row_bytes / columns.len() * sampled_feature_count / CACHE_LINE;
        self.short_rows =
            (sampled_feature_count > 1).then(|| ShortRows::new(columns, row_count)).flatten();
        let avoids_cache_misses =
            row_count * row_bytes > CACHE_BYTES && lines_per_row <= sampled_feature_count;
        self.row_major = (avoids_cache_misses && self.short_rows.is_none())
            .then(|| RowMajorRanks::new(columns, row_count));
        self.row_major_limit = column_lines / lines_per_row;
    }

    /// The ranks of the sparse columns, if there are any.
    #[inline(always)]
    pub fn get_sparse(&self) -> Option<&SparseRanks<'a>> {
        self.sparse.as_ref()
    }

    /// As [`Self::get_sparse`], if `feature` is one of them.
    #[inline(always)]
    fn get_sparse_for(&self, feature: u32) -> Option<&SparseRanks<'a>> {
        self.get_sparse().filter(|sparse| sparse.get_storage(feature) != ColumnStorage::Dense)
    }

    /// The value of each rank, if the features are sparse. It is computed on first use.
    #[inline]
    pub fn get_values(&self) -> Option<&RankValues> {
        let get_rank = |row, feature, position| match self.get_sparse_for(feature as u32) {
            Some(sparse) => sparse.get_entry_rank(row as u32, position) as usize,
            None => {
                let column: &RankedColumn = &self.columns[feature];
                with_ranks!(&column.ranks, ranks => to_signed_rank(ranks[row]) as usize)
            }
        };
        let matrix = self.matrix?;
        Some(self.values.get_or_init(|| RankValues::new(matrix, &self.columns, get_rank)))
    }

    /// Writes the values of `rows`, and returns true, if the features are sparse. `ranks` is scratch.
    #[inline]
    pub fn try_gather_values(
        &self,
        feature: u32,
        rows: &NodeRows,
        ranks: &mut Buffer<i32>,
        outputs: &mut [f64],
    ) -> bool {
        let Some(values) = self.get_values() else { return false };
        let (ranks, values) = (ranks.ensure_capacity(rows.len), values.get_column(feature));
        self.gather_feature(feature, rows, ranks);
        for (output, &rank) in outputs.iter_mut().zip(&ranks[..rows.len]) {
            *output = values[rank as usize];
        }
        true
    }

    /// Whether `rank` of `feature` denotes a missing value.
    #[inline(always)]
    pub fn is_missing(&self, feature: u32, rank: i32) -> bool {
        self.columns[feature as usize].has_missing && rank == 0
    }

    /// The ranks of a node's first two rows.
    #[inline(always)]
    pub fn get_rank_pair(&self, feature: u32, rows: &NodeRows) -> [i32; 2] {
        if let Some(sparse) = self.get_sparse_for(feature) {
            return [0, 1].map(|index| to_signed_rank(sparse.find_rank(rows.ids[index], feature)));
        }
        [0, 1].map(|index| self.get_dense_rank(feature, rows.ids[index]))
    }

    #[inline(always)]
    pub fn get_dense_rank(&self, feature: u32, row: u32) -> i32 {
        let (ranks, start, stride) = self.locate_dense_ranks(feature);
        with_ranks!(ranks, ranks => to_signed_rank(ranks[start + row as usize * stride]))
    }

    /// The array that a small node reads, the index of row 0 of `feature`, and the stride of the rows.
    #[inline(always)]
    fn locate_dense_ranks(&self, feature: u32) -> (&PackedRanks, usize, usize) {
        match &self.row_major {
            Some(RowMajorRanks { ranks, start, stride }) => {
                (ranks, start + feature as usize, *stride)
            }
            None => (&self.columns[feature as usize].ranks, 0, 1),
        }
    }

    /// Writes the dense rank of `ids[row][lane]` and `features[slot][lane]` to `ranks[slot][row][lane]`.
    /// `ranks` has [`Self::count_output_arrays`] slots.
    #[inline(always)]
    pub fn gather_lanes<S: Simd, const ROWS: usize>(
        &self,
        simd: S,
        ids: &[[u32; LANES]],
        features: &[[u32; LANES]],
        ranks: &mut [[[i32; LANES]; ROWS]],
    ) {
        if let Some(short_rows) = &self.short_rows {
            return short_rows.gather_lanes(simd, ids, features, ranks);
        }
        for (features, ranks) in features.iter().zip(ranks) {
            for (lane, &feature) in features.iter().enumerate() {
                self.gather_lane(feature, ids, &mut ranks[..ids.len()], lane);
            }
        }
    }

    /// As [`Self::gather_lanes`], for one lane of one slot.
    #[inline(always)]
    pub fn gather_lane(
        &self,
        feature: u32,
        ids: &[[u32; LANES]],
        outputs: &mut [[i32; LANES]],
        lane: usize,
    ) {
        let (ranks, start, stride) = self.locate_dense_ranks(feature);
        with_ranks!(ranks, ranks => {
            let ranks = &ranks[start..];
            for (output, ids) in outputs.iter_mut().zip(ids) {
                output[lane] = to_signed_rank(ranks[ids[lane] as usize * stride]);
            }
        })
    }

    /// The number of rank arrays that [`Self::gather_features`] may write for `feature_count`.
    #[inline(always)]
    pub fn count_output_arrays(feature_count: usize) -> usize {
        feature_count.next_multiple_of(FEATURES_PER_PASS)
    }

    /// Writes the ranks of `rows` for `features[i]` from `ranks[i * stride]`, padded to a multiple
    /// of eight.
    #[inline(always)]
    pub fn gather_features<S: Simd>(
        &self,
        simd: S,
        features: &[u32],
        rows: &NodeRows,
        stride: usize,
        ranks: &mut [i32],
    ) {
        let output = GatherOutput { features, stride, ranks };
        match &self.short_rows {
            Some(short_rows) if features.len() > 1 => {
                short_rows.gather_features(simd, rows.get_padded_ids(), output);
            }
            _ => self.gather_without_shuffles(rows, output),
        }
    }

    /// As [`Self::gather_features`], for one feature.
    #[inline(always)]
    pub fn gather_feature(&self, feature: u32, rows: &NodeRows, ranks: &mut [i32]) {
        self.gather_without_shuffles(rows, GatherOutput { features: &[feature], stride: 0, ranks });
    }

    #[inline(always)]
    fn gather_without_shuffles(&self, rows: &NodeRows, output: GatherOutput<'_>) {
        let ids = rows.get_padded_ids();
        let Some(table) = self.row_major.as_ref().filter(|_| rows.len < self.row_major_limit)
        else {
            for (index, &feature) in output.features.iter().enumerate() {
                let ranks = &mut output.ranks[index * output.stride..];
                match self.get_sparse_for(feature) {
                    Some(sparse) => sparse.gather_feature(feature, rows, ranks),
                    None => with_ranks!(&self.columns[feature as usize].ranks, column => {
                        gather_column(column, ids, ranks);
                    }),
                }
            }
            return;
        };
        with_ranks!(&table.ranks, ranks => {
            gather_rows(&ranks[table.start..], table.stride, ids, output);
        });
    }
}

#[cfg(test)]
mod tests {
    use arboret_data::Random;
    use fearless_simd::{Level, dispatch};
    use ndarray::Array2;

    use super::*;
    use crate::node_rows::OptionalColumns;

    #[test]
    fn every_layout_gives_the_ranks_of_the_columns() {
        const ROW_COUNT: usize = 70_000;
        // The bytes of each rank, and whether the table has short rows and a row-major copy.
        let cases: [(&[u32], _); 4] = [
            (&[1, 2, 4, 1, 4, 2, 1, 1], (true, false)),
            (&[4, 4, 4, 4, 1], (false, true)),
            (&[4, 4, 4, 1, 2, 1, 1], (false, true)),
            (&[1; 17], (false, true)),
        ];
        for (sizes, layout) in cases {
            let x = Array2::from_shape_fn((ROW_COUNT, sizes.len()), |(row, feature)| {
                ((row * 11 + feature) as u64 % (1 << (7 * sizes[feature]))) as f32
            });
            let data = Dataset::regression(x.view(), &vec![0.0; ROW_COUNT]).unwrap();
            let table = RankTable::new(&data, 5, &()).unwrap();
            assert_eq!((table.short_rows.is_some(), table.row_major.is_some()), layout);
            let (mut random, mut rows) = (Random::new(0), NodeRows::default());
            for (row_count, feature_count) in
                [(2, 1), (7, 2), (8, 4), (9, 5), (3_000, 3), (60_000, 5)]
            {
                rows.reset(row_count, OptionalColumns::default());
                rows.ids[..row_count].fill_with(|| random.below(ROW_COUNT) as u32);
                rows.ids[0] = ROW_COUNT as u32 - 1;
                let mut features = Vec::from_iter(0..sizes.len() as u32);
                random.shuffle(&mut features);
                let (features, stride) = (&features[..feature_count], row_count + LANES);
                let mut ranks = vec![0; RankTable::count_output_arrays(feature_count) * stride];
                dispatch!(Level::new(), simd => {
                    table.gather_features(simd, features, &rows, stride, &mut ranks)
                });
                for (&feature, ranks) in features.iter().zip(ranks.chunks(stride)) {
                    let ids = rows.ids[..row_count].iter();
                    let expected: Vec<_> = with_ranks!(&table.columns[feature as usize].ranks, column => {
                        ids.map(|&id| to_signed_rank(column[id as usize])).collect()
                    });
                    assert_eq!(ranks[..row_count], expected);
                    assert_eq!(table.get_rank_pair(feature, &rows), expected[..2]);
                }
            }
        }
    }
}
