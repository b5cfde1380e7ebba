//! Formats and prints the output of the commands.

mod curve;
pub mod decision;
mod fitted;
mod grid;
mod importances;
mod never_predicted;
mod notes;
mod oob_scores;
mod overlap;
mod print;
mod probability_scores;
mod pruned;
pub mod quantiles;
mod scores;
mod splits;
mod storage;
mod table;
mod text;
mod tree;
pub mod tuning;

pub use curve::format_mean_name;
pub use fitted::FitReport;
pub use importances::Ranking;
pub use notes::print_read_notes;
pub use overlap::{format_overlap_json, note_duplicate_rows};
pub use print::{print, print_error, print_json, print_note};
pub use pruned::PruningReport;
pub use scores::{ScoreOptions, Scores};
pub use splits::Splits;
pub use storage::{add_storage_json, note_scratch_files, note_spilled_trees};
pub use table::format_table;
pub use text::printable;
pub use tree::format_small_tree;
