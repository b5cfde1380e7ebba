use arboret_data::Dataset;
use arboret_explain::analysis::AnalysisOptions;
use arboret_export::report::Report;

use crate::{Model, Result};

impl Model {
    /// One self-contained HTML page about the model.
    ///
    /// It gives out-of-bag scores if `data` is a forest's training table, and held-out scores if
    /// its rows are [held out](Self::training_overlap). Other tables with training rows get none.
    ///
    /// # Errors
    ///
    /// If `data` does not match the schema.
    pub fn report(&self, data: Option<&Dataset<'_>>) -> Result<String> {
        self.report_with(data, AnalysisOptions::default())
    }

    /// As [`report`](Self::report), with a positive class, a metric or costs. To report on another
    /// threshold, first call [`with_decision_rule`](Self::with_decision_rule).
    ///
    /// # Errors
    ///
    /// If `data` or `options` does not match the schema.
    pub fn report_with(
        &self,
        data: Option<&Dataset<'_>>,
        options: AnalysisOptions,
    ) -> Result<String> {
        let params = self.params();
        let report = match self.forest() {
            Some(forest) => Report::of_forest(forest).setting("Seed", params.tree().seed),
            None => Report::of_tree_ensemble(self.ensemble(), self.training()),
        };
        let report = report.with_class_factors(self.resolve_class_factors());
        let report = report.with_options(options).title(params.preset().title());
        Ok(report.setting("Pruning", params.pruning().name()).html(data)?)
    }
}
