//! The decision rule of a [`Model`], and the reasons for its predictions.

use arboret_data::metrics::{ChosenThreshold, DecisionRule, ThresholdObjective};
use arboret_data::{Column, Dataset, Error as DataError, Input};
use arboret_disk::DatasetRef;
use arboret_explain::{RowReasons, find_leading_reasons};
use arboret_model::Calibration;

use crate::{Model, Result};

impl Model {
    /// Replaces the decision rule; `None` selects the most probable class. A forest loses the
    /// out-of-bag score of another rule, until [`update_oob_score`](Self::update_oob_score).
    ///
    /// # Errors
    ///
    /// As [`DecisionRule::check`].
    pub fn with_decision_rule(self, rule: Option<DecisionRule>) -> Result<Self> {
        let pruning = self.params().pruning();
        if self.forest().is_some() {
            let forest = self.into_forest().expect("the model is a forest");
            return Ok(Self::from(forest.with_decision_rule(rule)?).with_recorded_pruning(pruning));
        }
        let mut model = self;
        model.get_tree_ensemble_mut().expect("the model is a tree").set_decision_rule(rule)?;
        Ok(model)
    }

    /// The rule that selects a class; `None` selects the most probable one.
    pub fn decision_rule(&self) -> Option<&DecisionRule> {
        self.ensemble().decision_rule()
    }

    /// The calibration of the trees' mean output.
    pub fn calibration(&self) -> Option<Calibration> {
        self.ensemble().calibration()
    }

    /// The class that `rule`, instead of the stored rule, selects for each row.
    ///
    /// # Errors
    ///
    /// If `input` or `rule` does not match the schema.
    pub fn predict_with_rule(&self, input: &impl Input, rule: &DecisionRule) -> Result<Column> {
        Ok(self.ensemble().predict_with_rule(input, rule)?)
    }

    /// As [`Forest::choose_threshold`](crate::Forest::choose_threshold): out of bag on a forest's
    /// training table, and otherwise on `data`, which should be held out from training.
    ///
    /// # Errors
    ///
    /// As that method, or if `data` has training rows that cannot be scored out of bag.
    pub fn choose_threshold<'a>(
        &mut self,
        data: &Dataset<'_>,
        class: Option<usize>,
        objective: impl Into<ThresholdObjective<'a>>,
    ) -> Result<ChosenThreshold> {
        let is_out_of_bag = self.forest().is_some() && self.training().matches(data);
        let expected = match self.forest() {
            Some(_) => "held-out rows, or the whole training table with the same order and weights",
            None => "held-out rows, as a single tree has no out-of-bag rows",
        };
        let is_valid = is_out_of_bag || !self.training_overlap(data)?.has_training_rows();
        DataError::require(
            is_valid,
            "the data of a threshold",
            "a table with training rows",
            expected,
        )?;
        let Some(ensemble) = self.get_tree_ensemble_mut() else {
            return self
                .update_forest(|forest| Ok(forest.choose_threshold(data, class, objective)?));
        };
        let outputs = ensemble.outputs(data)?;
        Ok(ensemble.choose_threshold(data, &outputs, class, objective.into())?)
    }

    /// As [`Forest::update_oob_score`](crate::Forest::update_oob_score). It does nothing to a
    /// single tree.
    ///
    /// # Errors
    ///
    /// As that method.
    pub fn update_oob_score(&mut self, data: &Dataset<'_>) -> Result<()> {
        self.update_dataset_oob_score(data.into())
    }

    /// As [`update_oob_score`](Self::update_oob_score), for a table in memory or on disk.
    ///
    /// # Errors
    ///
    /// As that method, or if the disk fails.
    pub fn update_dataset_oob_score(&mut self, data: DatasetRef<'_>) -> Result<()> {
        if self.forest().is_none() {
            return Ok(());
        }
        self.update_forest(|forest| Ok(forest.update_dataset_oob_score(data)?))
    }

    /// For each row, the `count` features with the [leading contributions](find_leading_reasons) to
    /// the output that [`select_shap_output`](Self::select_shap_output) gives for `class`.
    ///
    /// # Errors
    ///
    /// As that method, or if `count` is 0 or `input` does not match the schema.
    pub fn find_leading_reasons(
        &self,
        input: &impl Input,
        class: Option<&str>,
        count: usize,
    ) -> Result<Vec<RowReasons>> {
        let (output, rows) = (self.select_shap_output(class)?, input.rows(self.schema())?);
        let predicted = output.is_none().then(|| self.predict(&rows)).transpose()?;
        let codes = predicted.as_ref().and_then(Column::codes).unwrap_or_default();
        let select_output = |row: usize| output.unwrap_or_else(|| codes[row] as usize);
        Ok(find_leading_reasons(self.ensemble(), &rows, select_output, count)?)
    }

    /// A note for users if the [SHAP values](Self::shap) do not add up to the model's outputs.
    pub fn get_shap_note(&self) -> Option<&'static str> {
        matches!(self.calibration(), Some(Calibration::Power(_))).then_some(
            "the contributions explain the trees' mean probability before calibration, which \
             differs from the predicted probability",
        )
    }
}
