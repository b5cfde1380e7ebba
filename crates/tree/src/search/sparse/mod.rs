//! The search of sparse numeric columns, in time proportional to their stored values. See also the
//! [glossary](super).
//!
//! | Term | Meaning |
//! |---|---|
//! | Entry | A stored value of the matrix. It may be 0 |
//! | Zero block | The rows of a node that have no entry in a column. Its sums are the node's totals minus those of the entries |
//!
//! # Algorithm
//!
//! 1. Once per node, [`node_entries`] indexes the node, so that it can list any column's entries in
//!    the node in order of rank.
//! 2. [`filter`] removes each sampled column that has no entry in the node. In an exhaustive search
//!    it also sweeps the entries of the others, and removes those whose best gain cannot win.
//! 3. The other kernels search the remaining columns, usually one. They get the same ranks, batches
//!    and order as for dense input, so they resolve every tie in the same way.
//!
//! Extra trees instead sum the entries on one side of a random threshold, in [`threshold`]. C4.5
//! compares every column, so it sweeps their [`candidates`] itself.

mod amounts;
mod candidates;
mod filter;
mod node_entries;
mod threshold;

pub use candidates::push_candidates;
pub use filter::SparseFilter;
pub use node_entries::{EntryGroups, NodeEntries};
pub use threshold::SparseValues;
