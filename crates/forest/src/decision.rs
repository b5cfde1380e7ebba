//! The decision rule of a forest, and the out-of-bag results that depend on it.

use std::borrow::Cow;

use arboret_data::metrics::{ChosenThreshold, DecisionRule, ThresholdObjective};
use arboret_data::{Dataset, Error as DataError};
use arboret_disk::DatasetRef;

use crate::spilled::SpilledTrees;
use crate::{Error, Forest, Result, Sampling};

impl Forest {
    /// Replaces the decision rule; `None` selects the most probable class. The
    /// [out-of-bag outputs](Self::oob_outputs) follow the new rule. The [score](Self::oob_score) of
    /// another rule is removed, and [`update_oob_score`](Self::update_oob_score) recomputes it.
    ///
    /// # Errors
    ///
    /// As [`DecisionRule::check`].
    pub fn with_decision_rule(mut self, rule: Option<DecisionRule>) -> Result<Self> {
        if self.ensemble.decision_rule() != rule.as_ref() {
            self.ensemble.set_decision_rule(rule)?;
            self.apply_rule_to_oob()?;
        }
        Ok(self)
    }

    /// Sets the threshold of `class` that is best for `objective`: a metric, or a cost matrix. The
    /// default class is the [positive class](arboret_model::Ensemble::get_positive_class).
    ///
    /// If `data` is the training table, the threshold is chosen out of bag, and the out-of-bag
    /// score is updated. Other rows should be held out from training; the score is then removed, as
    /// by [`with_decision_rule`](Self::with_decision_rule).
    ///
    /// # Errors
    ///
    /// As [`Ensemble::choose_threshold`](arboret_model::Ensemble::choose_threshold), or if `data`
    /// is the training table of a forest that has no out-of-bag rows.
    pub fn choose_threshold<'a>(
        &mut self,
        data: &Dataset<'_>,
        class: Option<usize>,
        objective: impl Into<ThresholdObjective<'a>>,
    ) -> Result<ChosenThreshold> {
        let is_training_table = self.training.matches(data);
        let is_valid = !is_training_table || self.params.sampling != Sampling::All;
        let expected = "held-out rows, as the forest has no out-of-bag rows";
        DataError::require(is_valid, "the data of a threshold", "the training table", expected)?;
        let outputs = match &self.oob {
            _ if !is_training_table => Cow::Owned(self.outputs(data)?),
            Some(outputs) => Cow::Borrowed(outputs),
            None => Cow::Owned(self.predict_oob(data)?),
        };
        let chosen = self.ensemble.choose_threshold(data, &outputs, class, objective.into())?;
        self.apply_rule_to_oob()?;
        self.update_oob_score(data)?;
        Ok(chosen)
    }

    /// Computes the out-of-bag score under the current decision rule, if `data` is the training
    /// table and the score is enabled or the outputs are stored. Otherwise it does nothing.
    ///
    /// # Errors
    ///
    /// As [`compute_oob`](Self::compute_oob).
    pub fn update_oob_score(&mut self, data: &Dataset<'_>) -> Result<()> {
        self.update_dataset_oob_score(data.into())
    }

    /// As [`update_oob_score`](Self::update_oob_score), for a table in memory or on disk.
    ///
    /// # Errors
    ///
    /// As that method, or if the disk fails.
    pub fn update_dataset_oob_score(&mut self, data: DatasetRef<'_>) -> Result<()> {
        self.refresh_oob_score(data, None)
    }

    pub(crate) fn refresh_oob_score(
        &mut self,
        data: DatasetRef<'_>,
        spilled: Option<&SpilledTrees>,
    ) -> Result<()> {
        if !self.training.matches_dataset(data)? {
            return Ok(());
        }
        match self.oob.take() {
            Some(outputs) => self.store_oob_outputs(data.labels(), outputs),
            None if self.has_oob_score_enabled() => {
                (data.labels().schema() == self.schema()).ok_or(Error::NotTrainingData)?;
                self.score_oob(data, spilled, &())?;
            }
            None => {}
        }
        Ok(())
    }

    fn apply_rule_to_oob(&mut self) -> Result<()> {
        self.training.oob_score = None;
        if let Some(outputs) = self.oob.take() {
            let rule = self.ensemble.decision_rule().cloned();
            self.oob = Some(outputs.with_decision_rule(self.schema(), rule)?);
        }
        Ok(())
    }
}
