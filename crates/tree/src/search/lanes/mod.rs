//! The kernel for the smallest nodes, which are most of a tree's nodes. A search of one such node is
//! mostly set-up, mispredicted loop exits and half-empty vectors. So this kernel searches eight nodes
//! of equal length at once, one in each lane. See also the [glossary](super).
//!
//! | Term | Meaning |
//! |---|---|
//! | Batch | Up to eight nodes with the same number of rows |
//! | Slot | A position in the order of search. Each lane has its own feature in a slot |
//! | Amount | What one row adds to a 64-bit word that holds the sums of all channels |
//! | Pass | The candidates of one slot, with the missing values on one side |
//!
//! # Algorithm
//!
//! 1. [`batch`] samples each node's features, and transposes its rows and ranks into its lane.
//! 2. [`scoring`] converts the rows to amounts, in the fixed-point units of the other kernels.
//! 3. In a slot with categorical features, [`categories`] ranks the categories by their means. In each
//!    pass, every row's rank is a candidate: [`kernel`] adds up the amounts of the rows whose rank is
//!    at most that, and scores the sum.
//! 4. Each lane selects its best candidate by the [usual rule](super::BestSplit) for ties.
//!
//! The gains have the same bits as in the [`small_node`](super::small_node) kernel, so a tree does not
//! depend on which nodes are searched here. A node is *rejected*, and left to the other kernels, if it
//! has categories and either more than two classes or a best score near zero.

mod batch;
mod categories;
mod kernel;
mod scoring;
mod sides;

pub use batch::{LaneBatch, LaneRow, MAX_LANE_ROWS, MAX_SLOTS};
pub use kernel::LaneSearch;
pub use scoring::{LaneObjective, MAX_LANE_CLASSES, MAX_LANE_WEIGHT};
