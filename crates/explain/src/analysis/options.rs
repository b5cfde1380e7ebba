//! The options of an analysis.

use arboret_data::metrics::{CostMatrix, DecisionRule, Metric};
use arboret_data::{Error as DataError, Schema};
use arboret_forest::Result;
use arboret_tree::model::Ensemble;

/// What an analysis measures. The decision rule and the calibration are those of the model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AnalysisOptions {
    /// The index of the class that the curves and the threshold table describe. The default is
    /// [that of the model](Ensemble::get_positive_class).
    pub positive_class: Option<usize>,
    /// The first metric of the scores, and the metric of permutation importance. By default the
    /// class balance selects the former, and the latter is a proper scoring rule.
    pub metric: Option<Metric>,
    /// The costs that the predictions are scored by. The default is those of the decision rule.
    pub costs: Option<CostMatrix>,
}

impl AnalysisOptions {
    /// Checks the options, and fills in the positive class and the costs from `ensemble`.
    pub(super) fn resolve(&self, ensemble: &Ensemble) -> Result<Self> {
        self.check(ensemble.schema())?;
        let rule_costs = match ensemble.decision_rule() {
            Some(DecisionRule::Costs(costs)) => Some(costs),
            _ => None,
        };
        Ok(Self {
            positive_class: self.positive_class.or_else(|| ensemble.get_positive_class()),
            metric: self.metric,
            costs: self.costs.as_ref().or(rule_costs).cloned(),
        })
    }

    fn check(&self, schema: &Schema) -> Result<(), DataError> {
        schema.require_single_target("the report")?;
        self.metric.map_or(Ok(()), |metric| metric.check(schema))?;
        self.costs.as_ref().map_or(Ok(()), |costs| costs.check(schema))?;
        let Some(class) = self.positive_class else { return Ok(()) };
        let class_count = schema.classes().ok_or(DataError::NeedsClasses("positive_class"))?.len();
        let expected = format_args!("less than the number of classes, {class_count}");
        DataError::require(class < class_count, "positive_class", class, expected)
    }
}
