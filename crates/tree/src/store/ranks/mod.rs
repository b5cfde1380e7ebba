//! Rank encoding: each column's values as small integers in the same order.
//!
//! Split search compares ranks and never values, so `f64` input costs no more than `f32`. Equal
//! values have equal ranks. Ranks need not be consecutive: in a column of many distinct values, a
//! frequent one has a gap on both sides, so that bins of equal width hold similar numbers of rows.

pub(super) mod column;
mod ranker;
mod row_major;
mod sort;
mod sparse_columns;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use column::with_ranks;
pub use column::{PackedRanks, RankedColumn};
pub use ranker::{RankSpacing, Ranker, is_mode_count};
pub use row_major::RowMajorRanks;
pub use sparse_columns::{ColumnEntries, ColumnStorage, rank_sparse_columns};
pub use table::rank_columns;
