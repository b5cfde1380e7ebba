//! The task and the default metric of each criterion.

use arboret_data::Schema;
use arboret_data::metrics::Metric;

use crate::Criterion;

impl Criterion {
    /// Whether the criterion needs a numeric target. The others need a class target.
    pub fn is_regression(&self) -> bool {
        match self {
            Self::SquaredError | Self::Poisson | Self::AbsoluteError => true,
            Self::Gini | Self::Entropy | Self::WeightedGini(_) => false,
        }
    }

    /// The default metric of forest tuning and permutation importance, a proper scoring rule: the
    /// Brier score in classification, and in regression the loss that `criterion` minimises (R²,
    /// MAE or Poisson deviance). `None` stands for the default criterion, as in `TreeParams`.
    pub fn select_default_metric(criterion: Option<&Self>, schema: &Schema) -> Metric {
        match criterion {
            _ if schema.classes().is_some() => Metric::Brier,
            Some(Self::Poisson) => Metric::PoissonDeviance,
            Some(Self::AbsoluteError) => Metric::Mae,
            _ => Metric::R2,
        }
    }
}
