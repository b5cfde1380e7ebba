//! The decision rule that `train` and `tune` store in a model.

use anyhow::{Result, bail};
use arboret::metrics::{DecisionRule, Metric, ThresholdObjective};
use arboret::{DatasetRef, ModelParams, Observer, Resources, Sampling, Schema, StoredModel};

use super::memory::require_in_memory;
use super::{Decision, DecisionArgs, Threshold};
use crate::error::UsageError;

const AUTO_THRESHOLD: &str = "--threshold auto";

/// Whether a fit with `params` has an out-of-bag score.
pub fn has_oob_score(params: &ModelParams) -> bool {
    params.forest().is_some_and(|forest| forest.oob && forest.sampling != Sampling::All)
}

impl DecisionArgs {
    /// The first of these flags and `metric` that needs the table in memory.
    pub fn find_in_memory_option(&self, metric: Option<Metric>) -> Option<&'static str> {
        match metric {
            _ if self.threshold == Some(Threshold::Auto) => Some(AUTO_THRESHOLD),
            Some(Metric::Auc) => Some("--metric auc"),
            Some(Metric::AveragePrecision) => Some("--metric average-precision"),
            _ => None,
        }
    }

    /// Rejects the combinations that are invalid in training, whatever the table holds.
    pub fn check_training(
        &self,
        params: &ModelParams,
        metric: Option<Metric>,
    ) -> Result<(), UsageError> {
        let has_oob_rows = params.forest().is_some_and(|forest| forest.sampling != Sampling::All);
        let message = match self.threshold {
            Some(Threshold::Auto) if !has_oob_rows => {
                "--threshold auto needs out-of-bag rows; give a probability or --costs FILE alone, \
                 or choose --model forest with --sampling bootstrap"
            }
            Some(Threshold::Auto) if metric.is_none() && self.costs.is_none() => {
                "--threshold auto needs an objective: --metric balanced-accuracy, --metric \
                 accuracy or --costs FILE"
            }
            _ if has_oob_score(params) => return Ok(()),
            _ => return self.reject_unused_class(),
        };
        Err(UsageError(message.into()))
    }

    /// As [`resolve`](Self::resolve), with the checks that would otherwise fail after the fit.
    pub fn resolve_for_training(
        &self,
        schema: &Schema,
        metric: Option<Metric>,
    ) -> Result<Decision> {
        let decision = self.resolve(schema)?;
        self.reject_unscored_class(schema)?;
        let probability = match decision.threshold {
            None | Some(Threshold::None) => return Ok(decision),
            Some(Threshold::Fixed(probability)) => probability,
            Some(Threshold::Auto) => 0.5,
        };
        if decision.class.is_none() && schema.n_outputs() > 2 {
            bail!(Decision::create_class_error(schema));
        }
        let rule = DecisionRule::Threshold { class: decision.class.unwrap_or(0), probability };
        rule.check(schema).map_err(arboret::Error::from)?;
        if let Some(objective) = decision.select_objective(metric) {
            objective.check(schema).map_err(arboret::Error::from)?;
        }
        Ok(decision)
    }
}

impl Decision {
    /// What `--threshold auto` optimises; `None` for any other threshold.
    fn select_objective(&self, metric: Option<Metric>) -> Option<ThresholdObjective<'_>> {
        let objective = self.costs.as_ref().map(Into::into).or(metric.map(Into::into));
        objective.filter(|_| self.threshold == Some(Threshold::Auto))
    }

    /// Fits `params` to `data`. A threshold is chosen with all the trees in memory.
    pub fn fit_model(
        &self,
        params: &ModelParams,
        data: DatasetRef<'_>,
        resources: &Resources,
        observer: &dyn Observer,
    ) -> arboret::Result<StoredModel> {
        match self.threshold {
            Some(Threshold::Auto) => params.fit_dataset(data, resources, observer).map(Into::into),
            _ => params.fit_stored(data, resources, observer),
        }
    }

    /// Stores the rule in `model`, which was trained on `data`. For `--threshold auto`, it also
    /// returns a phrase that says how the threshold was chosen.
    pub fn store_rule(
        &self,
        model: StoredModel,
        data: DatasetRef<'_>,
        metric: Option<Metric>,
    ) -> Result<(StoredModel, Option<String>)> {
        let Some(objective) = self.select_objective(metric) else {
            if self.threshold.is_none() && self.costs.is_none() {
                return Ok((model, None));
            }
            let rule = self.select_rule(model.get_info())?;
            return Ok((model.with_decision_rule(rule, data)?, None));
        };
        let mut fit = model.into_fit()?;
        fit.model.choose_threshold(
            require_in_memory(data, AUTO_THRESHOLD)?,
            self.class,
            objective,
        )?;
        let goal = match objective {
            ThresholdObjective::Metric(metric) => metric.get_title(),
            ThresholdObjective::Costs(_) => "the mean cost",
        };
        Ok((fit.into(), Some(format!("chosen out of bag for {goal}"))))
    }
}
