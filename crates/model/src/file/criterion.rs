use arboret_data::serialization::ExactFloat;
use serde::{Deserialize, Serialize};

use crate::Criterion;

/// A [`Criterion`] as the model file stores it: with fixed variant indices, and exact floats.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CriterionRecord(Variant);

/// Add a new variant last.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum Variant {
    Gini,
    Entropy,
    SquaredError,
    WeightedGini(Vec<(String, ExactFloat)>),
    Poisson,
    AbsoluteError,
}

impl From<&Criterion> for CriterionRecord {
    fn from(criterion: &Criterion) -> Self {
        Self(match criterion {
            Criterion::Gini => Variant::Gini,
            Criterion::Entropy => Variant::Entropy,
            Criterion::SquaredError => Variant::SquaredError,
            Criterion::WeightedGini(factors) => Variant::WeightedGini(
                factors.iter().map(|(class, factor)| (class.clone(), (*factor).into())).collect(),
            ),
            Criterion::Poisson => Variant::Poisson,
            Criterion::AbsoluteError => Variant::AbsoluteError,
        })
    }
}

impl From<CriterionRecord> for Criterion {
    fn from(record: CriterionRecord) -> Self {
        match record.0 {
            Variant::Gini => Self::Gini,
            Variant::Entropy => Self::Entropy,
            Variant::SquaredError => Self::SquaredError,
            Variant::WeightedGini(factors) => Self::WeightedGini(
                factors.into_iter().map(|(class, factor)| (class, factor.into())).collect(),
            ),
            Variant::Poisson => Self::Poisson,
            Variant::AbsoluteError => Self::AbsoluteError,
        }
    }
}
