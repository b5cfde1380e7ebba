//! The inputs of the kernels.

use arboret_data::{Column, Rows};

use super::best_split::{BestSplit, SearchedFeature};
use crate::Observer;
use crate::node_rows::NodeRows;
use crate::objective::{LeafLimits, Scorer};
use crate::policy::{Constraints, FeatureOrder, MonotonicConstraints, SplitPolicy};
use crate::store::{RankTable, TrainingRows};

/// What is constant while one tree is grown.
#[derive(Clone, Copy)]
pub struct TreeContext<'a> {
    /// Ranked features need no values here until their thresholds are resolved.
    pub features: &'a Rows<'a>,
    pub ranks: &'a RankTable<'a>,
    pub cardinalities: &'a [Option<u32>],
    pub training_rows: &'a TrainingRows<'a>,
    pub policy: SplitPolicy,
    pub constraints: Constraints,
    pub monotonic: &'a MonotonicConstraints,
    pub feature_order: FeatureOrder,
    pub root_weight: f64,
    /// Whether all weights are integers that fixed point holds without scaling.
    pub has_integer_weights: bool,
    pub observer: &'a dyn Observer,
}

impl TreeContext<'_> {
    #[inline(always)]
    pub fn get_targets(&self) -> &[Column] {
        self.training_rows.labels.targets()
    }

    #[inline(always)]
    pub fn get_leaf_limits(&self) -> LeafLimits {
        LeafLimits {
            min_row_count: self.constraints.min_leaf_rows,
            min_weight: self.constraints.min_weight_fraction_leaf * self.root_weight,
        }
    }

    /// Whether `best` holds a split that decreases the impurity enough.
    #[inline(always)]
    pub fn accepts_split(&self, best: &BestSplit, get_real_gain: impl FnOnce() -> f64) -> bool {
        let min_gain = self.constraints.min_impurity_decrease * self.root_weight;
        best.is_found() && (min_gain == 0.0 || get_real_gain() >= min_gain * (1.0 - 1e-12))
    }

    /// The number of categories of `feature`; `None` if it is split at thresholds.
    #[inline(always)]
    pub fn get_cardinality(&self, feature: u32) -> Option<usize> {
        self.cardinalities[feature as usize].map(|cardinality| cardinality as usize)
    }

    /// Whether the gains of `feature` are corrected for chance.
    #[inline(always)]
    pub fn has_high_cardinality(&self, feature: u32) -> bool {
        let limit = self.constraints.max_uncorrected_cardinality;
        self.get_cardinality(feature).is_some_and(|cardinality| cardinality > limit)
    }

    /// Whether [`Self::has_high_cardinality`] is true of every feature.
    pub fn corrects_all_features(&self) -> bool {
        (0..self.cardinalities.len() as u32).all(|feature| self.has_high_cardinality(feature))
    }
}

/// The node that is being searched. `scorer` is loaded with `rows`.
#[derive(Clone, Copy)]
pub struct NodeContext<'a> {
    pub tree: &'a TreeContext<'a>,
    pub rows: &'a NodeRows,
    pub scorer: &'a Scorer,
}

impl NodeContext<'_> {
    /// Whether `feature` is split at thresholds, and its constraint can allow one.
    #[inline(always)]
    pub fn has_thresholds(self, feature: u32) -> bool {
        self.tree.get_cardinality(feature).is_none()
            && !(self.scorer.is_out_of_bounds && self.tree.monotonic.get(feature).is_some())
    }
}

/// Features that are searched together. `features[i]` has the position `first_position + i`.
#[derive(Clone, Copy)]
pub struct FeatureBatch<'a> {
    pub features: &'a [u32],
    pub first_position: usize,
}

impl FeatureBatch<'_> {
    /// Removes and returns the first `max_len` features, unless there are none.
    #[inline(always)]
    pub fn take_batch(&mut self, max_len: usize) -> Option<Self> {
        let (features, remaining) = self.features.split_at(max_len.min(self.features.len()));
        let batch = Self { features, ..*self };
        *self = Self { features: remaining, first_position: batch.first_position + features.len() };
        (!features.is_empty()).then_some(batch)
    }

    #[inline(always)]
    pub fn get_feature(self, index: usize) -> SearchedFeature {
        SearchedFeature { column: self.features[index], position: self.first_position + index }
    }
}

/// The ranks of a node's rows for a batch. Those of `batch.features[i]` start at `i * stride`, and
/// are followed by at least 16 entries of padding.
pub struct BatchRanks<'a> {
    pub batch: FeatureBatch<'a>,
    pub stride: usize,
    pub ranks: &'a mut [i32],
}
