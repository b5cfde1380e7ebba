//! The kernel for small nodes: every row is compared with every candidate, and nothing is sorted.
//! The work is quadratic, but it is all vector operations, with no branch on the data to
//! mispredict. See also the [glossary](super).
//!
//! | Term | Meaning |
//! |---|---|
//! | Candidate rank | A rank `c` that stands for the candidate "rows of rank ≤ `c` go left" |
//! | Word | A 64-bit integer that holds the sums of several channels in separate bit fields |
//! | Amount | What one row adds to a word: its weight or value, shifted to its channel's field |
//!
//! # Algorithm
//!
//! 1. Once per node, [`packing`] assigns channels to bit fields, and computes each row's amounts.
//! 2. For each feature, [`candidates`] lists candidate ranks that include the best one.
//! 3. [`accumulator`] holds one candidate rank per lane. For each row, it broadcasts the row's rank
//!    and amount, and adds the amount to the lanes with `candidate rank >= row rank`.
//! 4. The words of the whole batch of features are unpacked and scored in one pass. Among those that
//!    tie with the maximum, the lowest key is offered.
//!
//! A candidate may be listed twice, or leave one side empty; the scorer rejects the latter. Missing
//! values have rank 0 and so go left. Steps 2 and 3 are repeated with them above every other rank.

mod accumulator;
mod candidates;
mod kernel;
mod packing;

pub use kernel::SmallNodeSearch;

/// No larger node is searched by this kernel.
pub const MAX_ROWS: usize = 512;
