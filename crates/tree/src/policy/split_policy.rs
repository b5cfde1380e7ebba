use arboret_data::{Error as DataError, Schema};
use arboret_model::Criterion;

use crate::{Result, Splitter};

/// The rules of an induction algorithm. The engine reads these fields, and never [`Splitter`].
#[derive(Clone, Copy, Debug)]
pub struct SplitPolicy {
    pub search: SearchMethod,
    pub arity: Arity,
    pub missing_values: MissingValues,
    pub threshold: ThresholdRule,
    pub weights: WeightUnit,
}

/// How the candidates of each feature are found, and how features are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchMethod {
    /// The candidate of maximum gain over all features.
    Exhaustive,
    /// One random candidate per feature, and the maximum gain among those.
    Random,
    /// Each feature's candidate of maximum gain, and the maximum gain ratio among those.
    GainRatio,
}

/// The branches of a split on a categorical feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    /// A subset of the categories, and the rest.
    Binary,
    /// One per category.
    Multiway,
}

/// Where a row goes if its value of the tested feature is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MissingValues {
    /// To the branch where such rows gain most, or to the heaviest if training had none.
    SingleBranch,
    /// To every branch, as fractional instances.
    Fractional,
}

/// The threshold that separates two adjacent values of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThresholdRule {
    Midpoint,
    /// The largest value in the training table that does not exceed the midpoint.
    TrainingValue,
}

/// What a row's weight means to the limits on leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WeightUnit {
    /// Only ratios of weights matter, and `min_samples_leaf` counts the rows of every child.
    Relative,
    /// A weight is a number of rows, and `min_samples_leaf` is the weight that two children need.
    Rows,
}

impl SplitPolicy {
    const CART: Self = Self {
        search: SearchMethod::Exhaustive,
        arity: Arity::Binary,
        missing_values: MissingValues::SingleBranch,
        threshold: ThresholdRule::Midpoint,
        weights: WeightUnit::Relative,
    };
    const EXTRA_TREES: Self = Self { search: SearchMethod::Random, ..Self::CART };
    const ID3: Self = Self { arity: Arity::Multiway, ..Self::CART };
    const C45: Self = Self {
        search: SearchMethod::GainRatio,
        arity: Arity::Multiway,
        missing_values: MissingValues::Fractional,
        threshold: ThresholdRule::TrainingValue,
        weights: WeightUnit::Rows,
    };

    pub fn new(splitter: Splitter) -> Self {
        match splitter {
            Splitter::Best => Self::CART,
            Splitter::Random => Self::EXTRA_TREES,
            Splitter::Multiway => Self::ID3,
            Splitter::GainRatio => Self::C45,
        }
    }

    /// Whether the search reads ranks. A random threshold is drawn between values.
    pub fn reads_ranks(&self) -> bool {
        self.search != SearchMethod::Random
    }

    /// The `requested` criterion or the default one, checked against the policy and the schema.
    pub fn resolve_criterion(
        &self,
        requested: Option<&Criterion>,
        schema: &Schema,
    ) -> Result<Criterion> {
        let needs_entropy = self.search == SearchMethod::GainRatio;
        let default = match (schema.classes(), self.arity) {
            (None, _) if needs_entropy => return Err(DataError::NeedsClasses("C4.5").into()),
            (None, _) => Criterion::SquaredError,
            (Some(_), Arity::Multiway) => Criterion::Entropy,
            (Some(_), Arity::Binary) => Criterion::Gini,
        };
        let criterion = requested.cloned().unwrap_or(default);
        let is_valid = !needs_entropy || criterion == Criterion::Entropy;
        DataError::require(is_valid, "criterion", criterion.name(), "entropy for C4.5")?;
        if self.arity == Arity::Multiway {
            schema.require_single_target("a tree of multiway splits (ID3 or C4.5)")?;
            let expected = "another criterion in a tree of multiway splits (ID3)";
            DataError::require(
                criterion != Criterion::AbsoluteError,
                "criterion",
                &criterion,
                expected,
            )?;
        }
        Ok(criterion.resolve(schema)?)
    }
}
