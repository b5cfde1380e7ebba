//! The scores of a split into any number of branches.

use crate::{Moments, entropy};

/// The weight and impurity of one branch of a split.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Branch {
    /// The total weight of its rows.
    pub weight: f64,
    /// Its impurity.
    pub impurity: f64,
}

impl Branch {
    /// A branch with these class counts, measured by [`gini`](crate::gini) or [`entropy`].
    pub fn of_classes(counts: &[f64], measure: impl Fn(&[f64]) -> f64) -> Self {
        Self { weight: counts.iter().sum(), impurity: measure(counts) }
    }
}

/// A regression branch, whose impurity is the variance.
impl From<Moments> for Branch {
    fn from(moments: Moments) -> Self {
        Self { weight: moments.weight, impurity: moments.variance() }
    }
}

/// The weighted mean of the branches' impurities.
pub fn split_impurity(branches: impl IntoIterator<Item = Branch>) -> f64 {
    let mut mean = Moments::default();
    for branch in branches {
        mean.add(branch.impurity, branch.weight);
    }
    mean.mean
}

/// The decrease from the impurity `parent` to that of the branches. Rounding never makes it negative.
pub fn gain(parent: f64, branches: impl IntoIterator<Item = Branch>) -> f64 {
    let decreases =
        branches.into_iter().map(|branch| Branch { impurity: parent - branch.impurity, ..branch });
    let gain = split_impurity(decreases);
    if gain > 0.0 { gain } else { 0.0 }
}

/// The entropy of the branches' weights, in bits.
pub fn split_information(weights: &[f64]) -> f64 {
    entropy(weights)
}

/// The gain divided by [`split_information`], or 0 if that is 0.
pub fn gain_ratio(gain: f64, split_information: f64) -> f64 {
    if split_information > 0.0 { gain / split_information } else { 0.0 }
}
