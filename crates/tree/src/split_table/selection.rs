//! Which candidate is selected, and why the others are not eligible.

use std::fmt;

use arboret_data::Schema;
use arboret_model::Criterion;

use super::types::{Candidate, SplitTable};

/// Why training cannot select a feature, other than a lower score.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ineligibility {
    /// The feature cannot split the node.
    NoSplit,
    /// Under C4.5, it can split the node only if `min_samples_leaf` is lowered to 1.
    BranchesTooSmall,
    /// Under C4.5, its threshold penalty is at least its gain.
    PenaltyExceedsGain,
    /// Under C4.5, its gain is [below the average](SplitTable::is_below_average).
    GainBelowAverage,
}

impl fmt::Display for Ineligibility {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::NoSplit => "no split",
            Self::BranchesTooSmall => "branches too small",
            Self::PenaltyExceedsGain => "penalty outweighs gain",
            Self::GainBelowAverage => "gain below average",
        })
    }
}

impl SplitTable {
    /// The relative difference below which two gains are equal up to rounding.
    pub const TIE_TOLERANCE: f64 = 1e-9;

    /// The criterion under which binary and multiway splits are compared if none is requested: Gini
    /// for classification, and squared error for regression. In training, multiway splits default
    /// to entropy instead.
    pub fn get_default_criterion(schema: &Schema) -> Criterion {
        if schema.classes().is_some() { Criterion::Gini } else { Criterion::SquaredError }
    }

    /// The index of the first of `candidates` whose gain is the highest, within
    /// [`TIE_TOLERANCE`](Self::TIE_TOLERANCE). `None` if `candidates` is empty.
    pub fn find_highest_gain(candidates: &[Candidate]) -> Option<usize> {
        let max_gain = candidates.iter().map(|candidate| candidate.gain).fold(0.0, f64::max);
        let min_tied_gain = max_gain * (1.0 - Self::TIE_TOLERANCE);
        candidates.iter().position(|candidate| candidate.gain >= min_tied_gain)
    }

    /// Whether features are compared by C4.5's rules.
    pub fn uses_gain_ratio(&self) -> bool {
        self.uses_gain_ratio
    }

    /// The best split on `feature`, even if its [branches are too
    /// small](Ineligibility::BranchesTooSmall) for C4.5.
    ///
    /// # Panics
    ///
    /// If `feature` is out of range.
    pub fn get_candidate(&self, feature: usize) -> Option<&Candidate> {
        self.features[feature].as_ref().or_else(|| self.unconstrained.get(feature)?.as_ref())
    }

    /// Why training cannot select `feature`, if there is a reason other than a lower score.
    ///
    /// # Panics
    ///
    /// If `feature` is out of range.
    pub fn find_ineligibility(&self, feature: usize) -> Option<Ineligibility> {
        let Some(candidate) = &self.features[feature] else {
            return Some(match self.get_candidate(feature) {
                Some(_) => Ineligibility::BranchesTooSmall,
                None => Ineligibility::NoSplit,
            });
        };
        if !self.uses_gain_ratio || self.best == Some(feature) {
            None
        } else if candidate.penalty > 0.0 && candidate.penalty >= candidate.gain {
            Some(Ineligibility::PenaltyExceedsGain)
        } else {
            self.is_below_average(candidate).then_some(Ineligibility::GainBelowAverage)
        }
    }
}
