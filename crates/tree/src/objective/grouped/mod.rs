//! The objectives that one row of channel sums cannot express: several targets, and absolute error.
//!
//! The search assigns each row of a node to a *group* for each feature, and describes its split
//! candidates as sets of groups; see [`CandidateLists`]. A [`GroupScorer`] computes their gains, as
//! the sum over the targets.

mod absolute_error;
mod candidate_lists;
mod category_keys;
mod channels;
mod leaf;
mod running_median;
mod scorer;
mod sorted_target;
mod vectors;

pub use candidate_lists::{CandidateList, CandidateLists, Enumeration};
pub use leaf::TargetSummarizer;
pub use scorer::GroupScorer;
