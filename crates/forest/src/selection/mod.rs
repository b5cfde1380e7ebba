//! Chooses a forest's shrinkage and calibration by their out-of-bag loss.
//!
//! [`OobSums`] adds up the out-of-bag outputs of a [`Sample`] of the training rows, for several
//! strengths of shrinkage at once, with one strength in each lane. The loss is the squared error of
//! the values or probabilities (the Brier score), or the absolute error under that criterion.
//!
//! A row is out of bag for only `m` of the trees that were added, and the final forest has `T`. The
//! mean of fewer trees is noisier, which would favour too much smoothing. So each row's squared
//! error is reduced by `s²·(1/m − 1/T)`, where `s²` is the sample variance of its `m` outputs. That
//! makes it an unbiased estimate for the final forest, even from a few trees. A calibration line
//! scales the correction by the square of its slope; calibrated probabilities get none.

mod calibration;
mod fit;
mod sample;
mod shrunk_values;
mod sums;

pub use sample::Sample;
pub use shrunk_values::predict_by_strength;
pub use sums::{AnyOobSums, Selection, list_candidate_strengths};
