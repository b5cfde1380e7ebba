//! The records of parameters. Their fields and variants are in the order of the model file, in both
//! of its versions: add a variant last, and store a new parameter in a new section.

use arboret_data::define_enum_record;
use arboret_data::serialization::ExactFloat;
use arboret_model::file::CriterionRecord;
use arboret_tree::{Amount, ClassWeight, MaxFeatures, Monotonicity, Splitter, TreeParams};
use serde::{Deserialize, Serialize};

use crate::{ForestParams, Sampling, Shrinkage};

define_enum_record!(SplitterRecord of Splitter: Best, Random, Multiway, GainRatio);
define_enum_record!(SamplingRecord of Sampling: Bootstrap, Balanced, All);
define_enum_record!(MonotonicityRecord of Monotonicity: Increasing, Decreasing);
define_enum_record!(ShrinkageRecord of Shrinkage: Auto, None, Fixed(strength: ExactFloat));
define_enum_record!(AmountRecord of Amount: Count(count: usize), Share(fraction: ExactFloat));
define_enum_record!(
    MaxFeaturesRecord of MaxFeatures:
    All, Sqrt, Log2, Third, Count(count: usize), Share(fraction: ExactFloat)
);

#[derive(Clone, Debug, Serialize, Deserialize)]
enum ClassWeightRecord {
    Uniform,
    Balanced,
    BalancedSubsample,
    Given(Vec<(String, ExactFloat)>),
}

/// The body of the section `monotonic`: constraints by feature name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct MonotonicRecord(Vec<(String, MonotonicityRecord)>);

/// [`TreeParams`] with a fixed field order, and exact floats. In the model file, `M` is `()`, which
/// takes no bytes, because the constraints have their own section.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TreeParamsRecord<M = MonotonicRecord> {
    criterion: Option<CriterionRecord>,
    splitter: SplitterRecord,
    max_depth: Option<usize>,
    min_samples_split: AmountRecord,
    min_samples_leaf: AmountRecord,
    min_weight_fraction_leaf: ExactFloat,
    min_impurity_decrease: ExactFloat,
    max_features: Option<MaxFeaturesRecord>,
    max_leaf_nodes: Option<usize>,
    class_weight: ClassWeightRecord,
    many_levels: usize,
    seed: u64,
    monotonic: M,
}

impl<M> TreeParamsRecord<M> {
    /// The record with other constraints, and those that it had.
    pub(crate) fn replace_monotonic<N>(self, monotonic: N) -> (TreeParamsRecord<N>, M) {
        let record = TreeParamsRecord {
            criterion: self.criterion,
            splitter: self.splitter,
            max_depth: self.max_depth,
            min_samples_split: self.min_samples_split,
            min_samples_leaf: self.min_samples_leaf,
            min_weight_fraction_leaf: self.min_weight_fraction_leaf,
            min_impurity_decrease: self.min_impurity_decrease,
            max_features: self.max_features,
            max_leaf_nodes: self.max_leaf_nodes,
            class_weight: self.class_weight,
            many_levels: self.many_levels,
            seed: self.seed,
            monotonic,
        };
        (record, self.monotonic)
    }
}

impl From<&TreeParams> for TreeParamsRecord {
    fn from(params: &TreeParams) -> Self {
        Self {
            criterion: params.criterion.as_ref().map(Into::into),
            splitter: params.splitter.into(),
            max_depth: params.max_depth,
            min_samples_split: params.min_samples_split.into(),
            min_samples_leaf: params.min_samples_leaf.into(),
            min_weight_fraction_leaf: params.min_weight_fraction_leaf.into(),
            min_impurity_decrease: params.min_impurity_decrease.into(),
            max_features: params.max_features.map(Into::into),
            max_leaf_nodes: params.max_leaf_nodes,
            class_weight: match &params.class_weight {
                ClassWeight::Uniform => ClassWeightRecord::Uniform,
                ClassWeight::Balanced => ClassWeightRecord::Balanced,
                ClassWeight::BalancedSubsample => ClassWeightRecord::BalancedSubsample,
                ClassWeight::Given(factors) => ClassWeightRecord::Given(
                    factors
                        .iter()
                        .map(|(class, factor)| (class.clone(), ExactFloat(*factor)))
                        .collect(),
                ),
            },
            many_levels: params.many_levels,
            seed: params.seed,
            monotonic: MonotonicRecord(
                params
                    .monotonic
                    .iter()
                    .map(|(name, direction)| (name.clone(), (*direction).into()))
                    .collect(),
            ),
        }
    }
}

impl From<TreeParamsRecord> for TreeParams {
    fn from(record: TreeParamsRecord) -> Self {
        let mut params = Self::cart();
        params.criterion = record.criterion.map(Into::into);
        params.splitter = record.splitter.into();
        params.max_depth = record.max_depth;
        params.min_samples_split = record.min_samples_split.into();
        params.min_samples_leaf = record.min_samples_leaf.into();
        params.min_weight_fraction_leaf = record.min_weight_fraction_leaf.into();
        params.min_impurity_decrease = record.min_impurity_decrease.into();
        params.max_features = record.max_features.map(Into::into);
        params.max_leaf_nodes = record.max_leaf_nodes;
        params.class_weight = match record.class_weight {
            ClassWeightRecord::Uniform => ClassWeight::Uniform,
            ClassWeightRecord::Balanced => ClassWeight::Balanced,
            ClassWeightRecord::BalancedSubsample => ClassWeight::BalancedSubsample,
            ClassWeightRecord::Given(factors) => ClassWeight::Given(
                factors.into_iter().map(|(class, factor)| (class, factor.into())).collect(),
            ),
        };
        params.many_levels = record.many_levels;
        params.seed = record.seed;
        params.monotonic(
            record.monotonic.0.into_iter().map(|(name, direction)| (name, direction.into())),
        )
    }
}

/// The body of the section `forest-parameters`. `n_trees` is the length of the list of trees,
/// `quantile_forest` is the presence of the section `leaf-targets`, and [`SmoothingRecord`] has the rest.
#[derive(Serialize, Deserialize)]
pub struct ForestRecord {
    sampling: SamplingRecord,
    max_samples: Option<AmountRecord>,
    oob: bool,
}

impl From<&ForestParams> for ForestRecord {
    fn from(params: &ForestParams) -> Self {
        let ForestParams {
            n_trees: _,
            sampling,
            max_samples,
            oob,
            quantile_forest: _,
            shrinkage: _,
            calibrate: _,
            tree: _,
        } = *params;
        Self { sampling: sampling.into(), max_samples: max_samples.map(Into::into), oob }
    }
}

impl ForestRecord {
    /// The parameters, with the default `n_trees`.
    pub fn into_params(self, tree: TreeParams, smoothing: SmoothingRecord) -> ForestParams {
        let (shrinkage, calibrate) = (smoothing.shrinkage.into(), smoothing.calibrate);
        let (sampling, max_samples) = (self.sampling.into(), self.max_samples.map(Into::into));
        ForestParams {
            sampling,
            max_samples,
            oob: self.oob,
            shrinkage,
            calibrate,
            tree,
            ..ForestParams::new()
        }
    }
}

/// The body of the section `smoothing-parameters`. Its absence is the default record.
#[derive(Serialize, Deserialize)]
pub struct SmoothingRecord {
    shrinkage: ShrinkageRecord,
    calibrate: bool,
}

impl Default for SmoothingRecord {
    fn default() -> Self {
        Self { shrinkage: ShrinkageRecord::None, calibrate: false }
    }
}

impl SmoothingRecord {
    /// `None` if the section is omitted.
    pub fn from_params(params: &ForestParams) -> Option<Self> {
        let ForestParams { shrinkage, calibrate, .. } = *params;
        (shrinkage != Shrinkage::None || calibrate)
            .then(|| Self { shrinkage: shrinkage.into(), calibrate })
    }
}

/// The serde form of [`ForestParams`].
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ForestParamsRecord {
    n_trees: usize,
    sampling: Sampling,
    max_samples: Option<AmountRecord>,
    oob: bool,
    quantile_forest: bool,
    shrinkage: ShrinkageRecord,
    calibrate: bool,
    tree: TreeParamsRecord,
}

impl From<&ForestParams> for ForestParamsRecord {
    fn from(params: &ForestParams) -> Self {
        let ForestParams {
            n_trees,
            sampling,
            max_samples,
            oob,
            quantile_forest,
            shrinkage,
            calibrate,
            ref tree,
        } = *params;
        Self {
            n_trees,
            sampling,
            max_samples: max_samples.map(Into::into),
            oob,
            quantile_forest,
            shrinkage: shrinkage.into(),
            calibrate,
            tree: tree.into(),
        }
    }
}

impl From<ForestParamsRecord> for ForestParams {
    fn from(record: ForestParamsRecord) -> Self {
        let ForestParamsRecord {
            n_trees,
            sampling,
            max_samples,
            oob,
            quantile_forest,
            shrinkage,
            calibrate,
            tree,
        } = record;
        Self {
            n_trees,
            sampling,
            max_samples: max_samples.map(Into::into),
            oob,
            quantile_forest,
            shrinkage: shrinkage.into(),
            calibrate,
            tree: tree.into(),
        }
    }
}
