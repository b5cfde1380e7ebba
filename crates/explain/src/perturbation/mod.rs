//! Predicts rows again with one feature replaced, for permutation importance.
//!
//! # Glossary
//!
//! - **Variant**: a copy of a row in which the feature has a replacement value.
//! - **Pass range**: values that certainly take one branch of a split.
//! - **Divergence**: the first node on a row's path where a variant is outside the pass range of
//!   the branch that the row took.
//!
//! # Algorithm
//!
//! 1. Route the original rows once, and record the rows on each branch, grouped by feature.
//! 2. For a feature and a tree, scan those branches from the root down to find the divergences.
//! 3. Traverse each variant from its divergence only. If it reaches another leaf, subtract the value
//!    of the original leaf from its outputs, and add that of the new one.

mod paths;
mod predictor;
mod sparse;
mod tree_index;

pub use predictor::PerturbationPredictor;
pub use sparse::SparsePermuter;
pub use tree_index::{MAX_VARIANTS, TreeIndex};
