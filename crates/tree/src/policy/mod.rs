//! The rules in which CART, extra trees, ID3 and C4.5 differ, and the limits on their splits.

pub mod c45;
mod class_weights;
mod constraints;
mod feature_sampler;
mod monotonic;
mod split_policy;

pub use class_weights::{
    RowWeights, compute_balanced_factors, compute_class_factors, multiply_factors,
};
pub use constraints::Constraints;
pub use feature_sampler::{FeatureOrder, FeatureSampler};
pub use monotonic::{MonotonicConstraints, ValueBounds, get_constrained_value};
pub use split_policy::{Arity, MissingValues, SearchMethod, SplitPolicy, ThresholdRule};
