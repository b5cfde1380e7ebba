//! The serialised form of [`Pruning`] and [`Scoring`], with fixed variant indices and exact floats.
//!
//! Each `remote` definition must list the variants and fields of its original, or it does not compile.

use arboret_data::metrics::{CostMatrix, Metric};
use arboret_data::serialization::exact_float;
use arboret_prune::{Alpha, Choice, Cost, Pruning, Scoring};
use serde::{Deserialize, Serialize};

/// A [`Scoring`] without its folds, which belong to the rows of one dataset.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScoringRecord {
    metric: Option<Metric>,
    costs: Option<CostMatrix>,
}

impl From<&Scoring> for ScoringRecord {
    fn from(Scoring { metric, costs, folds: _ }: &Scoring) -> Self {
        Self { metric: *metric, costs: costs.clone() }
    }
}

impl From<ScoringRecord> for Scoring {
    fn from(ScoringRecord { metric, costs }: ScoringRecord) -> Self {
        Self { metric, costs, folds: None }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PruningRecord(#[serde(with = "MethodRecord")] pub Pruning);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Pruning")]
enum MethodRecord {
    None,
    Collapse,
    CostComplexity {
        #[serde(with = "CostRecord")]
        cost: Cost,
        #[serde(with = "AlphaRecord")]
        alpha: Alpha,
    },
    ReducedError {
        #[serde(with = "exact_float")]
        hold_out: f64,
    },
    PreValidation {
        #[serde(with = "exact_float")]
        hold_out: f64,
    },
    ErrorBased {
        #[serde(with = "exact_float")]
        confidence: f64,
        raising: bool,
    },
    Mdl,
    MergeSiblings,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Cost")]
enum CostRecord {
    Impurity,
    Error,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Alpha")]
enum AlphaRecord {
    Fixed(#[serde(with = "exact_float")] f64),
    CrossValidated {
        folds: usize,
        #[serde(with = "ChoiceRecord")]
        choice: Choice,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Choice")]
enum ChoiceRecord {
    Minimum,
    OneStandardError,
}
