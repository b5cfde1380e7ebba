//! Chooses `max_features`, `min_samples_leaf`, shrinkage and calibration jointly, out of bag.
//!
//! The search is a race. Every setting grows a few trees on one feature store, and each later round
//! adds trees to only the best settings and to the starting one. A setting is always scored with its
//! own best shrinkage. All settings draw the same samples, so their scores are paired.

mod contender;
mod cross_validation;
mod grid;
mod search;

pub use search::{Search, Trial};
