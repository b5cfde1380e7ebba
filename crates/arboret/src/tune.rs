//! Choosing a model's settings.

use arboret_data::Dataset;
use arboret_forest::{Hooks, Search};
use arboret_prune::{Curve, Point, Pruning, Scoring, TreeSearch, tune_tree_with};
use arboret_tree::Observer;

use crate::{ModelParams, Result};

/// Recommended parameters, with the scores that selected them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tuning {
    /// The parameters to fit.
    pub params: ModelParams,
    /// The scores of all the settings.
    pub curves: Curves,
}

/// The scores of the settings that [`ModelParams::tune`] tried.
#[derive(Clone, Debug, PartialEq)]
pub enum Curves {
    /// Cross-validated scores. The chosen depth is the [simplest](Curve::simplest).
    Tree {
        /// Against `max_depth`.
        depth: Curve<usize>,
        /// Against `min_samples_leaf`, at the chosen depth.
        leaf_size: Curve<usize>,
        /// The chosen point of `leaf_size`.
        chosen: Point<usize>,
    },
    /// Out-of-bag or cross-validated scores.
    Forest(Box<Search>),
}

impl ModelParams {
    /// For a tree, chooses limits as [`tune_tree_with`] does, and disables pruning.
    /// For a forest, see
    /// [`ForestParams::tune`](crate::ForestParams::tune). The [`scoring`](Self::scoring) selects
    /// the metric and the folds, and the recommended parameters keep it. A forest is tuned out of
    /// bag, unless the folds are [not stratified](crate::ForestParams::tune_by_folds).
    ///
    /// # Errors
    ///
    /// As [`fit`](Self::fit), or if the table has too few rows to hold any out.
    pub fn tune(&self, data: &Dataset<'_>) -> Result<Tuning> {
        self.tune_with(data, Pruning::DEFAULT_FOLDS, &())
    }

    /// As [`tune`](Self::tune), with the default number of folds for a tree, progress and cancellation.
    /// Progress restarts for each of a tree's two curves.
    ///
    /// # Errors
    ///
    /// As [`tune`](Self::tune), or if `folds` is below 2 or `observer` cancels.
    pub fn tune_with(
        &self,
        data: &Dataset<'_>,
        folds: usize,
        observer: &dyn Observer,
    ) -> Result<Tuning> {
        let scoring = self.scoring().clone();
        scoring.check(data.schema())?;
        if let Some(forest) = self.forest() {
            let hooks = Hooks { observer, finish: &self.create_forest_pruner()? };
            let metric = scoring.metric.unwrap_or(forest.get_default_metric(data.schema()));
            let search = match scoring.folds.as_ref().filter(|folds| !folds.is_stratified()) {
                Some(folds) => forest.tune_by_folds(data, metric, folds, hooks)?,
                None => forest.tune_by_metric(data, metric, hooks)?,
            };
            let params = Self::from(search.params.clone())
                .with_pruning(self.pruning())
                .with_scoring(scoring);
            return Ok(Tuning { params, curves: Curves::Forest(search.into()) });
        }
        let folds = scoring.folds.clone().or(Some(folds.into()));
        let TreeSearch { depth, leaf_size, chosen, params, .. } =
            tune_tree_with(self.tree(), data, &Scoring { folds, ..scoring.clone() }, observer)?;
        let params = Self::from(params).with_pruning(Pruning::None).with_scoring(scoring);
        Ok(Tuning { params, curves: Curves::Tree { depth, leaf_size, chosen } })
    }
}
