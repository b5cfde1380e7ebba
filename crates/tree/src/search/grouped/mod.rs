//! The kernel for several targets and for absolute error. See also the [glossary](super).
//!
//! | Term | Meaning |
//! |---|---|
//! | Group | The rows of a node that every candidate of a feature keeps together: those of one rank, of one category, or on one side of a random threshold |
//! | List | The candidates of one grouping: its prefixes, or its subsets |
//!
//! # Algorithm
//!
//! 1. For each feature, assign the node's rows to groups. [`numbering`] does so in the order of
//!    their ranks, usually without sorting. A feature with missing values has two lists: with them
//!    in the first group, and in the last.
//! 2. The [`GroupScorer`](crate::objective::GroupScorer) scores every candidate. The lists of
//!    several features are scored together, so that its loops are long even in a small node.
//! 3. The first candidate that ties with the maximum is offered. If no candidate gains anything, as
//!    is common with medians, the most balanced one is, which keeps the tree shallow.
//!
//! Subsets of up to ten categories are enumerated. With more, the search is a heuristic: it scores
//! the prefixes of the categories in the order of one target's mean or median.

mod categories;
mod kernel;
mod numbering;

pub use kernel::GroupSearch;
