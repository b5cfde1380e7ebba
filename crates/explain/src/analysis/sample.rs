//! Deterministic samples of rows.

use arboret_data::{Dataset, Random};
use arboret_forest::Result;

use crate::permutation::list_weighted_rows;

/// At most `max_count` of `rows`, in their original order.
pub fn sample_rows(rows: &[usize], max_count: usize) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..rows.len()).collect();
    Random::new(Random::DEFAULT_SEED).shuffle(&mut positions);
    positions.truncate(max_count);
    positions.sort_unstable();
    positions.into_iter().map(|position| rows[position]).collect()
}

/// At most `max_count` of the rows of `data` that have a positive weight.
pub fn sample_dataset(data: &Dataset<'_>, max_count: usize) -> Result<Dataset<'static>> {
    Ok(data.select(&sample_rows(&list_weighted_rows(data), max_count))?)
}
