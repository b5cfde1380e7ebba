//! Chooses the decision threshold of an ensemble.

use arboret_data::metrics::{self, ChosenThreshold, ThresholdObjective};
use arboret_data::{Dataset, Error as DataError};

use crate::{Ensemble, Outputs, Result};

impl Ensemble {
    /// Sets the threshold of `class` that is [best](metrics::choose_threshold) for `objective`.
    /// `outputs` are the held-out or out-of-bag outputs of `data`. The default class is the
    /// [positive class](Self::get_positive_class).
    ///
    /// # Errors
    ///
    /// As [`metrics::choose_threshold`], or if `class` is `None` and there is no positive class.
    /// The ensemble is then unchanged.
    pub fn choose_threshold(
        &mut self,
        data: &Dataset<'_>,
        outputs: &Outputs,
        class: Option<usize>,
        objective: ThresholdObjective<'_>,
    ) -> Result<ChosenThreshold> {
        let schema = self.schema();
        let classes = schema.classes().ok_or(DataError::NeedsClasses("threshold"))?;
        schema.require_single_target("threshold")?;
        let class = class.or(self.get_positive_class()).ok_or_else(|| DataError::Parameter {
            name: "class",
            value: "absent".into(),
            expected: format!("given for a threshold among {} classes", classes.len()),
        })?;
        let (truth, values) = (&data.targets()[data.match_targets(schema)?[0]], outputs.values());
        let chosen = metrics::choose_threshold(
            schema,
            truth,
            values.view(),
            data.weights(),
            class,
            objective,
        )?;
        self.set_decision_rule(Some(chosen.into()))?;
        Ok(chosen)
    }
}
