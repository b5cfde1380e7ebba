//! The loss by which trees are scored on held-out rows.

use arboret_data::Schema;
use arboret_data::metrics::{Metric, RowLoss};
use arboret_impurity::{MedianMoments, PoissonMoments, variance};
use arboret_tree::Criterion;

use crate::Measure;

#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    Row(RowLoss),
    HalfPoissonDeviance,
    /// The entry of the cost matrix.
    Cost,
    /// The zero-one loss times the balancing factor of the true class.
    BalancedZeroOne,
    /// A metric that needs every output, and not only the predicted class or value.
    Outputs(Metric),
}

impl Loss {
    /// The loss of `measure`. That of a criterion is zero-one loss in classification, and otherwise
    /// the loss that `criterion` minimises.
    pub fn new(schema: &Schema, criterion: Option<&Criterion>, measure: Measure) -> Self {
        match (measure, criterion.filter(|_| schema.classes().is_none())) {
            (Measure::MeanCost, _) => Self::Cost,
            (Measure::Metric(Metric::Accuracy), _) => Self::Row(RowLoss::ZeroOne),
            (Measure::Metric(Metric::BalancedAccuracy), _) => Self::BalancedZeroOne,
            (Measure::Metric(Metric::R2), _) => Self::Row(RowLoss::SquaredError),
            (Measure::Metric(metric), _) => Self::Outputs(metric),
            (_, Some(Criterion::Poisson)) => Self::HalfPoissonDeviance,
            (_, Some(Criterion::AbsoluteError)) => Self::Row(RowLoss::AbsoluteError),
            _ => Self::Row(RowLoss::for_schema(schema)),
        }
    }

    /// The metric, if it is not a sum over rows.
    pub fn get_ranking_metric(self) -> Option<Metric> {
        match self {
            Self::Outputs(metric) if metric.is_ranking() => Some(metric),
            _ => None,
        }
    }

    /// The mean loss of the best constant prediction for a numeric target.
    pub fn compute_constant_loss(self, values: &[f64], weights: &[f64]) -> f64 {
        let pairs = values.iter().copied().zip(weights.iter().copied()).filter(|pair| pair.1 > 0.0);
        match self {
            Self::HalfPoissonDeviance => {
                PoissonMoments::from_weighted_values(pairs).compute_impurity()
            }
            Self::Row(RowLoss::AbsoluteError) => {
                let mut sorted = Vec::from_iter(pairs);
                sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
                MedianMoments::from_sorted(sorted.iter().copied()).compute_impurity()
            }
            _ => variance(pairs),
        }
    }
}
