use arboret_data::Error as DataError;

use super::split_policy::{SplitPolicy, WeightUnit};
use crate::{MaxFeatures, Result, TreeParams};

/// The limits of [`TreeParams`], checked, with fractions converted to counts.
#[derive(Clone, Copy, Debug)]
pub struct Constraints {
    pub max_depth: Option<usize>,
    pub min_split_rows: usize,
    pub min_leaf_rows: usize,
    /// Under [`WeightUnit::Rows`], the weight that at least two branches need.
    pub min_branch_weight: f64,
    pub min_weight_fraction_leaf: f64,
    pub min_impurity_decrease: f64,
    pub sampled_feature_count: usize,
    /// The gain of a feature of higher cardinality is corrected for chance.
    pub max_uncorrected_cardinality: usize,
}

impl Constraints {
    /// `row_count` is the number of training rows with a positive weight.
    pub fn new(
        params: &TreeParams,
        policy: SplitPolicy,
        row_count: usize,
        feature_count: usize,
    ) -> Result<Self> {
        check_ranges(params)?;
        let min_leaf_size = params.min_samples_leaf.resolve("min_samples_leaf", 1, row_count)?;
        let min_leaf_rows = match policy.weights {
            WeightUnit::Relative => min_leaf_size,
            WeightUnit::Rows => 1,
        };
        let min_split_rows = params.min_samples_split.resolve("min_samples_split", 2, row_count)?;
        Ok(Self {
            max_depth: params.max_depth,
            min_split_rows: min_split_rows.max(min_leaf_rows.saturating_mul(2)),
            min_leaf_rows,
            min_branch_weight: min_leaf_size as f64,
            min_weight_fraction_leaf: params.min_weight_fraction_leaf,
            min_impurity_decrease: params.min_impurity_decrease,
            sampled_feature_count: params
                .max_features
                .unwrap_or(MaxFeatures::All)
                .resolve(feature_count)?,
            max_uncorrected_cardinality: params.many_levels,
        })
    }

    #[inline(always)]
    pub fn allows_split(&self, row_count: usize, depth: usize) -> bool {
        row_count >= self.min_split_rows && Some(depth) != self.max_depth
    }
}

fn check_ranges(params: &TreeParams) -> Result<(), DataError> {
    let (fraction, decrease) = (params.min_weight_fraction_leaf, params.min_impurity_decrease);
    let is_valid = (0.0..=0.5).contains(&fraction);
    DataError::require(is_valid, "min_weight_fraction_leaf", fraction, "from 0 to 0.5")?;
    let is_valid = (0.0..f64::INFINITY).contains(&decrease);
    DataError::require(is_valid, "min_impurity_decrease", decrease, "finite and at least 0")?;
    DataError::require(params.max_depth != Some(0), "max_depth", 0, "at least 1")?;
    let leaf_count = params.max_leaf_nodes.unwrap_or(usize::MAX);
    DataError::require(leaf_count >= 2, "max_leaf_nodes", leaf_count, "at least 2")
}
