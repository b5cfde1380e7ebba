use arboret_impurity::{Median, Moments};
use arboret_model::{Criterion, Split};

use crate::policy::c45;

/// The rows of a node, or of one branch of a split.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BranchStats {
    /// The number of rows.
    pub rows: usize,
    /// Their weight and, in regression, their mean and squared deviations.
    pub moments: Moments,
    /// Under [`Criterion::Poisson`], half their deviance; otherwise 0.
    pub half_deviance: f64,
    /// Under [`Criterion::AbsoluteError`], their median and the deviations from it.
    pub median: Option<Median>,
    /// The weight of each class. Empty in regression.
    pub classes: Vec<f64>,
    /// Their impurity.
    pub impurity: f64,
}

/// One way to split a node, with its scores.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// The test.
    pub split: Split,
    /// The rows of each branch, without those that become fractional instances in C4.5.
    pub branches: Vec<BranchStats>,
    /// The weight of the rows that become fractional instances in C4.5.
    pub shared_weight: f64,
    /// The weighted mean of the branches' impurities.
    pub impurity: f64,
    /// The decrease in impurity, times the fraction of the weight that is in `branches`.
    pub gain: f64,
    /// What training subtracts from the gain before it compares features: C4.5's penalty for
    /// choosing a threshold, or the chance gain of a feature of high cardinality.
    pub penalty: f64,
    /// The entropy of the branches' weights, with `shared_weight` as one more branch.
    pub split_information: f64,
    /// `(gain − penalty) / split_information`.
    pub gain_ratio: f64,
}

/// The best split on each feature of a node.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SplitTable {
    /// The measure of impurity.
    pub criterion: Criterion,
    /// The node's rows.
    pub node: BranchStats,
    /// In schema order; `None` where a feature cannot split the node.
    pub features: Vec<Option<Candidate>>,
    /// The feature that training chooses, if it splits the node.
    pub best: Option<usize>,
    /// Under C4.5, the average of the gains minus their penalties.
    pub average_gain: Option<f64>,
    pub(super) uses_gain_ratio: bool,
    /// `features` with `min_samples_leaf = 1`. Empty unless C4.5 finds no split on some feature.
    pub(super) unconstrained: Vec<Option<Candidate>>,
}

impl SplitTable {
    /// Whether the gain of `candidate` is too low for C4.5 to compare its gain ratio.
    pub fn is_below_average(&self, candidate: &Candidate) -> bool {
        self.average_gain
            .is_some_and(|average| !c45::is_eligible(candidate.gain - candidate.penalty, average))
    }
}
