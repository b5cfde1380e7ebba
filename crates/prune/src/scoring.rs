//! The options by which held-out rows are chosen and scored.

use arboret_data::Schema;
use arboret_data::folds::Folds;
use arboret_data::metrics::{CostMatrix, Metric};

use crate::Result;

pub const DEFAULT_FOLD_COUNT: usize = 10;

/// How pruning and tuning choose and score held-out rows. The default is the loss of the tree's
/// criterion (zero-one loss in classification) on stratified folds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scoring {
    /// The metric of the held-out rows. If it is `None` and there are `costs`, their mean is used.
    pub metric: Option<Metric>,
    /// Makes each node predict the class of minimum expected cost. That cost is the node's risk in
    /// cost-complexity pruning, in place of its [`Cost`](crate::Cost).
    pub costs: Option<CostMatrix>,
    /// The folds of cross-validation, in place of a method's number of stratified folds. They also
    /// [select the rows](Folds::split_hold_out) that validation pruning holds out.
    pub folds: Option<Folds>,
}

impl Scoring {
    /// The default scoring on `count` stratified folds.
    pub fn from_fold_count(count: usize) -> Self {
        Self { folds: Some(count.into()), ..Self::default() }
    }

    /// Checks that the metric and the costs suit `schema`.
    ///
    /// # Errors
    ///
    /// As [`Metric::check`] and [`CostMatrix::check`].
    pub fn check(&self, schema: &Schema) -> Result<()> {
        self.metric.map_or(Ok(()), |metric| metric.check(schema))?;
        Ok(self.costs.as_ref().map_or(Ok(()), |costs| costs.check(schema))?)
    }

    /// What the scores of a curve measure.
    pub fn get_measure(&self) -> Measure {
        match (self.metric, &self.costs) {
            (Some(metric), _) => Measure::Metric(metric),
            (None, Some(_)) => Measure::MeanCost,
            (None, None) => Measure::Criterion,
        }
    }

    /// The folds, or else `default_count` stratified ones.
    pub(crate) fn resolve_folds(&self, default_count: usize) -> Folds {
        self.folds.clone().unwrap_or(default_count.into())
    }
}

/// What the scores of a [`Curve`](crate::Curve) measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Accuracy or, in regression, 1 minus the criterion's loss as a fraction of the best
    /// constant's on the whole table: R² for squared error, and D² otherwise.
    Criterion,
    /// This metric, in its own unit.
    Metric(Metric),
    /// The mean cost of a row under [`Scoring::costs`].
    MeanCost,
}

impl Measure {
    /// Whether a higher score is better.
    pub fn is_higher_better(self) -> bool {
        match self {
            Self::Criterion => true,
            Self::Metric(metric) => metric.is_higher_better(),
            Self::MeanCost => false,
        }
    }
}
