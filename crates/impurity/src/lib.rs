//! The impurity of a set of targets, and its decrease by a split.
//!
//! Classes are given as one weighted count per class, and numeric targets as [`Moments`]. Weights are finite
//! and not negative. A set with zero weight scores 0.
//!
//! ```
//! use approx::assert_abs_diff_eq;
//! use arboret_impurity::{Branch, gain, gini, split_impurity};
//!
//! // Twelve rows, 7:5, split into 5:1 and 2:4.
//! let parent = gini(&[7.0, 5.0]);
//! let branches = [[5.0, 1.0], [2.0, 4.0]].map(|counts| Branch::of_classes(&counts, gini));
//!
//! assert_abs_diff_eq!(parent, 0.4861, epsilon = 1e-4);
//! assert_abs_diff_eq!(split_impurity(branches), 0.3611, epsilon = 1e-4);
//! assert_abs_diff_eq!(gain(parent, branches), 0.125, epsilon = 1e-12);
//! ```

mod class_squares;
mod classes;
mod median;
mod moments;
mod poisson;
pub mod scan;
mod split;

pub use classes::{entropy, gini, weighted_gini};
pub use median::{Median, MedianMoments};
pub use moments::{Moments, variance};
pub use poisson::PoissonMoments;
pub use split::{Branch, gain, gain_ratio, split_impurity, split_information};
