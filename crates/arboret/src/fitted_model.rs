use std::collections::HashMap;
use std::sync::Arc;

use arboret_data::metrics::{Metric, MetricOptions};
use arboret_data::overlap::Overlap;
use arboret_data::{Column, Dataset, Error as DataError, Input, Labels, Levels, Schema};
use arboret_forest::{Forest, NearestRows, Training};
use arboret_model::Ensemble;
use arboret_prune::{Pruning, Scoring};
use arboret_tree::{ClassFactors, ClassWeight, Outputs, Tree, TreeParams};
use ndarray::Array2;

use crate::{Error, ModelParams, Result};

/// A fitted tree or forest, with its parameters and a record of its training: what a model file
/// holds. It comes from [`ModelParams::fit`], a [`Forest`], [`Model::from_tree`] or a file.
#[derive(Clone, Debug)]
pub struct Model {
    params: ModelParams,
    fitted: Fitted,
    /// The factor of each class in a class-weighted single tree, if it was recorded.
    class_factors: Option<Vec<f64>>,
}

#[derive(Clone, Debug, PartialEq)]
enum Fitted {
    /// The ensemble has one tree, with index 0.
    Tree(Ensemble, Training),
    Forest(Box<Forest>),
}

impl Model {
    /// A model of one tree. [`Training::of`] gives the record for its training data.
    pub fn from_tree(params: TreeParams, tree: Tree, training: Training) -> Self {
        let fitted = Fitted::Tree(tree.into(), training);
        Self { params: params.into(), fitted, class_factors: None }
    }

    /// A model of one tree, from deserialised values, which it validates.
    pub(crate) fn from_decoded_tree(
        params: TreeParams,
        ensemble: Ensemble,
        training: Training,
        class_factors: Option<Vec<f64>>,
    ) -> Result<Self, DataError> {
        let indices = ensemble.tree_indices();
        let name = "the list of tree indices";
        DataError::require(
            indices == [0],
            name,
            format_args!("{indices:?}"),
            "[0] for a single tree",
        )?;
        if let Some(factors) = &class_factors {
            let is_valid = ensemble.schema().classes().map(Levels::len) == Some(factors.len())
                && factors.iter().all(|factor| (0.0..f64::INFINITY).contains(factor));
            let expected = "one finite, non-negative factor for each class";
            DataError::require(is_valid, "class_factors", format_args!("{factors:?}"), expected)?;
        }
        Ok(Self { params: params.into(), fitted: Fitted::Tree(ensemble, training), class_factors })
    }

    pub(crate) fn with_class_factors(self, class_factors: Option<Vec<f64>>) -> Self {
        Self { class_factors, ..self }
    }

    pub(crate) fn get_recorded_class_factors(&self) -> Option<&[f64]> {
        self.class_factors.as_deref()
    }

    /// The class factors of a single tree: as recorded in training, or else as far as its parameters
    /// and its leaves determine them. Those of a class-weighted forest are unknown, as sampling
    /// applied them.
    pub fn resolve_class_factors(&self) -> ClassFactors {
        match (&self.params.tree().class_weight, &self.fitted, &self.class_factors) {
            (ClassWeight::Uniform, ..) => ClassFactors::Uniform,
            (_, Fitted::Forest(_), _) => ClassFactors::Unknown,
            (.., Some(factors)) => ClassFactors::Known(factors.clone()),
            _ if self.schema().is_multi_output() => ClassFactors::Unknown,
            (ClassWeight::Given(given), ..) => {
                let given: HashMap<_, _> =
                    given.iter().map(|(class, factor)| (class, *factor)).collect();
                let classes = self.schema().classes().map_or(&[][..], Levels::names);
                let get_factor = |class| given.get(class).copied().unwrap_or(1.0);
                ClassFactors::Known(classes.iter().map(get_factor).collect())
            }
            (_, Fitted::Tree(..), None) => ClassFactors::solve_for(&self.trees()[0]),
        }
    }

    /// Records how the trees were pruned.
    pub(crate) fn with_recorded_pruning(mut self, pruning: Pruning) -> Self {
        self.params.pruning = pruning;
        self
    }

    /// Records the metric and the costs that a single tree was fitted with.
    pub(crate) fn with_recorded_scoring(self, scoring: Scoring) -> arboret_tree::Result<Self> {
        scoring.check(self.schema())?;
        Ok(Self { params: self.params.with_scoring(Scoring { folds: None, ..scoring }), ..self })
    }

    /// The parameters that the model was made with.
    pub fn params(&self) -> &ModelParams {
        &self.params
    }

    /// The features and target that the model was trained on.
    pub fn schema(&self) -> &Arc<Schema> {
        self.ensemble().schema()
    }

    /// The number of training rows, their fingerprint, and the out-of-bag score.
    pub fn training(&self) -> &Training {
        match &self.fitted {
            Fitted::Tree(_, training) => training,
            Fitted::Forest(forest) => forest.training(),
        }
    }

    /// Whether a score on `data` would be a held-out score, with a message for users.
    ///
    /// ```
    /// use arboret::{Dataset, ModelParams, Preset, ndarray::Array2};
    ///
    /// let x = Array2::from_shape_fn((100, 1), |(row, _)| row as f64);
    /// let data = Dataset::classification(x, (0..100).map(|row| row % 2))?;
    /// let model = ModelParams::from(Preset::Cart).fit(&data)?;
    /// assert!(model.training_overlap(&data.select(&[5, 3])?)?.has_training_rows());
    /// # Ok::<(), arboret::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the features or the target of `data` do not fit the model.
    pub fn training_overlap(&self, data: &Dataset<'_>) -> Result<Overlap> {
        Ok(self.training().measure_overlap(self.schema(), data)?)
    }

    /// The trees with their indices: all that prediction needs.
    pub fn ensemble(&self) -> &Ensemble {
        match &self.fitted {
            Fitted::Tree(ensemble, _) => ensemble,
            Fitted::Forest(forest) => forest.ensemble(),
        }
    }

    /// The forest's trees, or the single tree.
    pub fn trees(&self) -> &[Tree] {
        self.ensemble().trees()
    }

    /// As [`Forest::tree_indices`]. A single tree has index 0.
    pub fn tree_indices(&self) -> &[usize] {
        self.ensemble().tree_indices()
    }

    /// The forest; `None` for a single tree.
    pub fn forest(&self) -> Option<&Forest> {
        match &self.fitted {
            Fitted::Tree(..) => None,
            Fitted::Forest(forest) => Some(forest),
        }
    }

    /// Records the minority class of a single tree's `training` rows.
    pub(crate) fn with_minority_class_of(mut self, training: &Labels) -> Self {
        if let Some(ensemble) = self.get_tree_ensemble_mut() {
            ensemble.record_minority_class(training);
        }
        self
    }

    /// Gives a single tree the decision rule and the minority class of `original`.
    pub(crate) fn with_settings_of(mut self, original: &Self) -> Result<Self> {
        if let Some(ensemble) = self.get_tree_ensemble_mut() {
            let original = original.ensemble();
            ensemble.set_decision_rule(original.decision_rule().cloned())?;
            original.minority_class().map_or(Ok(()), |class| ensemble.set_minority_class(class))?;
        }
        Ok(self)
    }

    /// The ensemble of a single tree; `None` for a forest.
    pub(crate) fn get_tree_ensemble_mut(&mut self) -> Option<&mut Ensemble> {
        match &mut self.fitted {
            Fitted::Tree(ensemble, _) => Some(ensemble),
            Fitted::Forest(_) => None,
        }
    }

    /// Applies `update` to the forest, and copies its parameters, whose tree count may have changed.
    pub(crate) fn update_forest<T>(
        &mut self,
        update: impl FnOnce(&mut Forest) -> Result<T>,
    ) -> Result<T> {
        let Fitted::Forest(forest) = &mut self.fitted else { return Err(Error::NotAForest) };
        let result = update(forest);
        self.params =
            ModelParams::from(forest.params().clone()).with_pruning(self.params.pruning());
        result
    }

    /// The forest by value, without the record of its pruning; `None` for a single tree.
    pub fn into_forest(self) -> Option<Forest> {
        match self.fitted {
            Fitted::Tree(..) => None,
            Fitted::Forest(forest) => Some(*forest),
        }
    }

    /// The class probabilities or the value of each row.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema.
    pub fn outputs(&self, input: &impl Input) -> Result<Outputs> {
        Ok(self.ensemble().outputs(input)?)
    }

    /// The predicted class or value of each row.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema, or there are several targets.
    pub fn predict(&self, input: &impl Input) -> Result<Column> {
        Ok(self.ensemble().predict(input)?)
    }

    /// The predicted class or value of each row, for each target.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema.
    pub fn predict_targets(&self, input: &impl Input) -> Result<Vec<Column>> {
        Ok(self.ensemble().predict_targets(input)?)
    }

    /// The class probabilities, with one row for each input row and one column for each class.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema, the target is numeric, or there are several targets.
    pub fn predict_proba(&self, input: &impl Input) -> Result<Array2<f64>> {
        Ok(self.ensemble().predict_proba(input)?)
    }

    /// Writes one row's class probabilities, or its value, into `output`, with no thread pool.
    ///
    /// # Errors
    ///
    /// If `row` or `output` has the wrong length.
    pub fn predict_row(&self, row: &[f64], output: &mut [f64]) -> Result<()> {
        Ok(self.ensemble().predict_row(row, output)?)
    }

    /// The node index of the leaf that each row reaches, with one column for each tree.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema.
    pub fn apply(&self, input: &impl Input) -> Result<Array2<usize>> {
        Ok(arboret_forest::find_leaves(self.ensemble(), input)?)
    }

    /// The fraction of the trees in which a row of `input` and a row of `reference` reach the same
    /// leaf, with one column for each row of `reference`.
    ///
    /// # Errors
    ///
    /// As [`compute_proximities`](arboret_forest::compute_proximities).
    pub fn proximities(&self, input: &impl Input, reference: &impl Input) -> Result<Array2<f64>> {
        Ok(arboret_forest::compute_proximities(self.ensemble(), input, reference)?)
    }

    /// The `neighbor_count` rows of `reference`, such as the training table, with the highest
    /// [proximity](Self::proximities) to each row of `input`.
    ///
    /// # Errors
    ///
    /// As [`find_nearest_rows`](arboret_forest::find_nearest_rows).
    pub fn find_nearest_rows(
        &self,
        input: &impl Input,
        reference: &impl Input,
        neighbor_count: usize,
    ) -> Result<NearestRows> {
        Ok(arboret_forest::find_nearest_rows(self.ensemble(), input, reference, neighbor_count)?)
    }

    /// Accuracy, or R² for regression; with several targets, subset accuracy or the mean R².
    ///
    /// # Errors
    ///
    /// If `data` does not match the schema.
    pub fn score(&self, data: &Dataset<'_>) -> Result<f64> {
        Ok(self.ensemble().score(data)?)
    }

    /// `metric` on `data`, with the model's calibration, decision rule and positive class. With
    /// several targets it is the mean over them.
    ///
    /// # Errors
    ///
    /// If `data` does not match the schema, or as [`Metric::compute`].
    pub fn score_by(&self, metric: Metric, data: &Dataset<'_>) -> Result<f64> {
        metric.check(self.schema())?;
        self.score_outputs(metric, data, &self.outputs(data)?)
    }

    /// As [`score_by`](Self::score_by), for the `outputs` of the rows of `data`, such as the
    /// out-of-bag ones.
    ///
    /// # Errors
    ///
    /// As [`score_by`](Self::score_by).
    pub fn score_outputs(
        &self,
        metric: Metric,
        data: &Dataset<'_>,
        outputs: &Outputs,
    ) -> Result<f64> {
        let (schema, ensemble) = (self.schema(), self.ensemble());
        let indices = data.match_targets(schema)?.into_iter();
        let targets = Vec::from_iter(indices.map(|index| &data.targets()[index]));
        let options = MetricOptions {
            positive_class: ensemble.get_positive_class(),
            decision_rule: ensemble.decision_rule(),
        };
        Ok(metric.compute_with(
            schema,
            &targets,
            outputs.values().view(),
            data.weights(),
            options,
        )?)
    }

    /// Mean decrease in impurity (MDI), in schema order.
    pub fn importances(&self) -> Vec<f64> {
        self.ensemble().importances()
    }

    /// Feature names with their [importances](Self::importances), the largest first.
    pub fn feature_importances(&self) -> Vec<(&str, f64)> {
        self.ensemble().feature_importances()
    }
}

impl From<Forest> for Model {
    fn from(forest: Forest) -> Self {
        let params = forest.params().clone().into();
        Self { params, fitted: Fitted::Forest(forest.into()), class_factors: None }
    }
}

/// Compares everything that is saved.
impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        (&self.params, self.schema().encoder(), &self.fitted)
            == (&other.params, other.schema().encoder(), &other.fitted)
            && self.class_factors == other.class_factors
    }
}
