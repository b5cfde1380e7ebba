//! The features of a dataset, in the form that split search reads.

mod class_sort;
pub mod disk;
mod feature_store;
mod gather;
mod rank_table;
mod rank_values;
mod ranks;
mod short_rows;
mod sparse_ranks;
mod training_rows;

pub use class_sort::sort_by_class;
pub use feature_store::{FeatureStore, compute_midpoint, list_cardinalities};
pub use rank_table::RankTable;
pub use ranks::{ColumnStorage, RankedColumn};
pub use sparse_ranks::SparseRanks;
pub use training_rows::TrainingRows;
