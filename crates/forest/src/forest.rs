use std::sync::Arc;

use arboret_data::{Column, Dataset, Input, Schema};
use arboret_model::{Ensemble, Outputs, Tree};
use ndarray::Array2;

use crate::leaf_targets::LeafTargets;
use crate::leaves::find_leaves;
use crate::proximity::{NearestRows, compute_proximities, find_nearest_rows};
use crate::{ForestParams, Result, Training};

/// A fitted forest: an [`Ensemble`], with the parameters and the metadata of its training. It
/// predicts the mean of its trees' class probabilities or values.
#[derive(Clone, Debug)]
pub struct Forest {
    /// `params.n_trees` equals the number of trees in `ensemble`.
    pub(crate) params: ForestParams,
    pub(crate) ensemble: Ensemble,
    pub(crate) training: Training,
    pub(crate) oob: Option<Outputs>,
    /// Present if and only if `params.quantile_forest` is set.
    pub(crate) leaf_targets: Option<LeafTargets>,
}

impl Forest {
    /// A forest of the trees of `ensemble`, whose number replaces `params.n_trees`. It has no leaf
    /// targets, so `params.quantile_forest` is cleared.
    pub fn from_ensemble(params: ForestParams, ensemble: Ensemble, training: Training) -> Self {
        let params = params.n_trees(ensemble.trees().len()).quantile_forest(false);
        Self { params, ensemble, training, oob: None, leaf_targets: None }
    }

    /// `leaf_targets` must belong to the trees of this forest.
    pub(crate) fn with_leaf_targets(mut self, leaf_targets: Option<LeafTargets>) -> Self {
        self.params.quantile_forest = leaf_targets.is_some();
        Self { leaf_targets, ..self }
    }

    /// As [`from_ensemble`](Self::from_ensemble), for `trees` with the indices 0, 1, 2, …
    ///
    /// # Errors
    ///
    /// As [`Ensemble::new`].
    pub fn from_parts(params: ForestParams, trees: Vec<Tree>, training: Training) -> Result<Self> {
        Ok(Self::from_ensemble(params, Ensemble::new(trees)?, training))
    }

    /// The parameters that the forest was grown with.
    pub fn params(&self) -> &ForestParams {
        &self.params
    }

    /// The trees with their indices: all that prediction needs.
    pub fn ensemble(&self) -> &Ensemble {
        &self.ensemble
    }

    /// The trees.
    pub fn trees(&self) -> &[Tree] {
        self.ensemble.trees()
    }

    /// The index that each tree was grown with, which determines its sample and its seed. It
    /// differs from the tree's position if the forest is a part or a subset of another.
    pub fn tree_indices(&self) -> &[usize] {
        self.ensemble.tree_indices()
    }

    /// The features and target that the forest was trained on.
    pub fn schema(&self) -> &Arc<Schema> {
        self.ensemble.schema()
    }

    /// The metadata of training.
    pub fn training(&self) -> &Training {
        &self.training
    }

    /// The out-of-bag [score](Self::score), over the rows that are out of bag for at least one tree.
    pub fn oob_score(&self) -> Option<f64> {
        self.training.oob_score
    }

    /// Whether a fit in memory keeps out-of-bag outputs of this shape.
    pub(crate) fn keeps_oob_outputs(row_count: usize, width: usize) -> bool {
        width <= 16 || row_count * width <= 1 << 25
    }

    /// The out-of-bag outputs of the training rows, once computed. They are not saved.
    ///
    /// A fit does not keep them if the table or the trees were on disk, or if they have over 16
    /// columns and take over 256 MiB. [`compute_oob`](Self::compute_oob) always keeps them.
    pub fn oob_outputs(&self) -> Option<&Outputs> {
        self.oob.as_ref()
    }

    /// The class probabilities or the value of each row.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema.
    pub fn outputs(&self, input: &impl Input) -> Result<Outputs> {
        Ok(self.ensemble.outputs(input)?)
    }

    /// The predicted class or value of each row.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema, or there are several targets.
    pub fn predict(&self, input: &impl Input) -> Result<Column> {
        Ok(self.ensemble.predict(input)?)
    }

    /// The predicted class or value of each row, for each target.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema.
    pub fn predict_targets(&self, input: &impl Input) -> Result<Vec<Column>> {
        Ok(self.ensemble.predict_targets(input)?)
    }

    /// The class probabilities, with one row for each input row and one column for each class.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema, the target is numeric, or there are several targets.
    pub fn predict_proba(&self, input: &impl Input) -> Result<Array2<f64>> {
        Ok(self.ensemble.predict_proba(input)?)
    }

    /// Writes one row's class probabilities, or its value, into `output`, with no thread pool
    /// and no allocation. [`Ensemble::select_class`] selects the class.
    ///
    /// # Errors
    ///
    /// If `row` or `output` has the wrong length.
    pub fn predict_row(&self, row: &[f64], output: &mut [f64]) -> Result<()> {
        Ok(self.ensemble.predict_row(row, output)?)
    }

    /// The node index of the leaf that each row reaches, with one column for each tree.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema.
    pub fn apply(&self, input: &impl Input) -> Result<Array2<usize>> {
        find_leaves(&self.ensemble, input)
    }

    /// The fraction of the trees in which a row of `input` and a row of `reference` reach the same
    /// leaf, with one column for each row of `reference`.
    ///
    /// # Errors
    ///
    /// As [`compute_proximities`].
    pub fn proximities(&self, input: &impl Input, reference: &impl Input) -> Result<Array2<f64>> {
        compute_proximities(&self.ensemble, input, reference)
    }

    /// The `neighbor_count` rows of `reference`, such as the training table, with the highest
    /// [proximity](Self::proximities) to each row of `input`.
    ///
    /// # Errors
    ///
    /// As [`find_nearest_rows`].
    pub fn find_nearest_rows(
        &self,
        input: &impl Input,
        reference: &impl Input,
        neighbor_count: usize,
    ) -> Result<NearestRows> {
        find_nearest_rows(&self.ensemble, input, reference, neighbor_count)
    }

    /// Accuracy, or R² for regression; with several targets, subset accuracy or the mean R².
    ///
    /// # Errors
    ///
    /// If `data` does not match the schema.
    pub fn score(&self, data: &Dataset<'_>) -> Result<f64> {
        Ok(self.ensemble.score(data)?)
    }

    /// Mean decrease in impurity (MDI), in schema order. See [`Ensemble::importances`].
    pub fn importances(&self) -> Vec<f64> {
        self.ensemble.importances()
    }

    /// Feature names with their [importances](Self::importances), the largest first.
    pub fn feature_importances(&self) -> Vec<(&str, f64)> {
        self.ensemble.feature_importances()
    }
}

/// Compares everything that is saved, which excludes the [`oob_outputs`](Self::oob_outputs).
impl PartialEq for Forest {
    fn eq(&self, other: &Self) -> bool {
        (&self.params, &self.training, self.schema().encoder(), &self.ensemble)
            == (&other.params, &other.training, other.schema().encoder(), &other.ensemble)
            && self.leaf_targets == other.leaf_targets
    }
}
