//! Ranks every column of a dense array.

use arboret_data::memory::{large_vec, prefetch};
use arboret_data::{Field, Float};
use ndarray::{ArrayView2, s};
use rayon::prelude::*;

use super::column::RankedColumn;
use super::ranker::Ranker;

/// Ranks every feature, in parallel. Returns `None` once `is_cancelled` is true.
pub fn rank_columns<T: Float>(
    array: ArrayView2<'_, T>,
    fields: &[Field],
    is_cancelled: &(dyn Fn() -> bool + Sync),
) -> Option<Vec<RankedColumn>> {
    const MAX_CELLS_PER_GROUP: usize = 4 << 20;
    const MIN_CELLS_PER_TASK: usize = 8 << 10;
    // Adjacent columns are read as a group, so that a row-major array is fetched few times.
    let balanced_size = fields.len().div_ceil(2 * rayon::current_num_threads());
    let group_size = (MAX_CELLS_PER_GROUP / array.nrows()).clamp(1, 16).min(balanced_size);
    let create_scratch = || (Ranker::default(), Vec::new());
    let rank_group = |(ranker, copy): &mut (Ranker, Vec<T>), (index, fields): (usize, &[Field])| {
        let group = array.slice(s![.., index * group_size..index * group_size + fields.len()]);
        let columns = group.t().to_slice().unwrap_or_else(|| copy_column_major(group, copy));
        let columns = columns.chunks(array.nrows()).zip(fields);
        columns
            .map(|(values, field)| (!is_cancelled()).then(|| ranker.rank_column(values, field)))
            .collect()
    };
    let groups = fields.par_chunks(group_size).enumerate();
    let groups = groups.with_min_len(MIN_CELLS_PER_TASK.div_ceil(group_size * array.nrows()));
    let ranked: Option<Vec<Vec<RankedColumn>>> =
        groups.map_init(create_scratch, rank_group).collect();
    Some(ranked?.into_iter().flatten().collect())
}

fn copy_column_major<'a, T: Float>(group: ArrayView2<'_, T>, copy: &'a mut Vec<T>) -> &'a [T] {
    const TILE_ROWS: usize = 32;
    let row_count = group.nrows();
    if copy.len() < group.len() {
        *copy = large_vec(group.len());
    }
    let copy = &mut copy[..group.len()];
    for start in (0..row_count).step_by(TILE_ROWS) {
        let tile = group.slice(s![start..row_count.min(start + TILE_ROWS), ..]);
        for row in start + TILE_ROWS..row_count.min(start + 2 * TILE_ROWS) {
            prefetch(&group[[row, 0]]);
            prefetch(&group[[row, group.ncols() - 1]]);
        }
        for (column, output) in tile.columns().into_iter().zip(copy.chunks_mut(row_count)) {
            let output = &mut output[start..][..column.len()];
            (0..column.len()).for_each(|row| output[row] = column[row]);
        }
    }
    copy
}
