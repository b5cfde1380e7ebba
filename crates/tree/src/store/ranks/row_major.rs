use arboret_data::memory::{CACHE_LINE, prefetch};
use rayon::prelude::*;

use super::column::{PackedRanks, Rank, RankedColumn, with_ranks};

/// A row-major copy of the ranks, in the type that the widest column needs. The rank of `row` and
/// `feature` is `ranks[start + row * stride + feature]`.
pub struct RowMajorRanks {
    pub ranks: PackedRanks,
    /// Aligns the first row to a cache line.
    pub start: usize,
    pub stride: usize,
}

impl RowMajorRanks {
    pub fn new(columns: &[RankedColumn], row_count: usize) -> Self {
        const TILE_ROWS: usize = 64;
        let max_rank = columns.iter().map(|column| column.max_rank).max().unwrap_or(0);
        let ranks_per_line = CACHE_LINE / PackedRanks::zeros(max_rank, 0).get_rank_size();
        // A row that crosses a cache line boundary costs one more miss, so pad rows by up to 25%.
        let width = columns.len();
        let padded_width = width.next_power_of_two().min(width.next_multiple_of(ranks_per_line));
        let stride = if 4 * padded_width <= 5 * width { padded_width } else { width };
        let mut ranks = PackedRanks::zeros(max_rank, row_count * stride + ranks_per_line);
        let start = with_ranks!(&mut ranks, table => {
            let start = table.as_ptr().align_offset(CACHE_LINE).min(ranks_per_line);
            let tiles = table[start..][..row_count * stride].par_chunks_mut(TILE_ROWS * stride);
            tiles.enumerate().for_each(|(tile, output)| {
                let rows = tile * TILE_ROWS..row_count.min((tile + 1) * TILE_ROWS);
                for (feature, column) in columns.iter().enumerate() {
                    with_ranks!(&column.ranks, ranks => {
                        prefetch(ranks.as_ptr().wrapping_add(rows.end));
                        copy_strided(&ranks[rows.clone()], &mut output[feature..], stride);
                    });
                }
            });
            start
        });
        Self { ranks, start, stride }
    }
}

#[inline]
fn copy_strided<A: Rank, B: Rank>(ranks: &[A], output: &mut [B], stride: usize) {
    for (row, &rank) in ranks.iter().enumerate() {
        output[row * stride] = B::truncate_from(rank.into());
    }
}
