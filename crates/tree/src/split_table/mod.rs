//! The arithmetic of a split, in a form that can be checked by hand.

mod all_splits;
mod best_splits;
mod root_node;
mod selection;
mod types;

pub use selection::Ineligibility;
pub use types::{BranchStats, Candidate, SplitTable};
