//! Growing, then pruning.

use arboret_data::Dataset;
use arboret_data::metrics::DecisionRule;
use arboret_disk::{DatasetRef, Resources};
use arboret_forest::{Forest, Hooks, Training};
use arboret_prune::{Alpha, Curve, Fitted, Path, Pruning, Scoring};
use arboret_tree::{ClassFactors, Observer, Tree};

use crate::{Error, Model, ModelParams, Preset, Result};

/// A model, with the results of its pruning.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fit {
    /// The model.
    pub model: Model,
    /// The number of leaves of a single tree before pruning.
    pub grown_leaves: Option<usize>,
    /// The alpha of cost-complexity pruning, if cross-validation chose it.
    pub alpha: Option<f64>,
    /// The scores that it was chosen by.
    pub curve: Option<Curve<f64>>,
}

impl Fit {
    pub(crate) fn from_forest(forest: Forest, pruning: Pruning) -> Self {
        let model = Model::from(forest).with_recorded_pruning(pruning);
        Self { model, grown_leaves: None, alpha: None, curve: None }
    }
}

impl Model {
    /// A single tree, pruned with no refit. [`Pruning::apply`] says which rows a method needs.
    /// The model's class weights apply to validation rows, as do its recorded metric and costs.
    ///
    /// # Errors
    ///
    /// If the model is a forest, `rows` does not suit `pruning`, its class factors are unknown,
    /// or `pruning` would break its monotonic constraints.
    pub fn prune(&self, pruning: Pruning, rows: Option<&Dataset<'_>>) -> Result<Self> {
        self.prune_with(pruning, rows, self.params().scoring())
    }

    /// As [`prune`](Self::prune), with another metric or other costs. New costs become the decision
    /// rule.
    ///
    /// # Errors
    ///
    /// As [`prune`](Self::prune) and [`Pruning::apply_with`].
    pub fn prune_with(
        &self,
        pruning: Pruning,
        rows: Option<&Dataset<'_>>,
        scoring: &Scoring,
    ) -> Result<Self> {
        if self.forest().is_some() {
            return Err(Error::OnlyForTree("pruning a fitted model"));
        }
        pruning.check_constraints(self.params().tree())?;
        let class_factors = self.resolve_class_factors();
        if pruning.uses_validation() && class_factors == ClassFactors::Unknown {
            return Err(Error::UnknownClassFactors);
        }
        let tree = pruning.apply_with(&self.trees()[0], rows, &class_factors, scoring)?;
        let class_factors = match class_factors {
            ClassFactors::Known(factors) => Some(factors),
            ClassFactors::Uniform | ClassFactors::Unknown => None,
        };
        let pruned = Self::from_tree(self.params().tree().clone(), tree, self.training().clone())
            .with_class_factors(class_factors);
        let pruned = (pruned.with_settings_of(self)?.with_recorded_pruning(pruning))
            .with_recorded_scoring(scoring.clone())?;
        match &scoring.costs {
            Some(costs) if scoring.costs != self.params().scoring().costs => {
                pruned.with_decision_rule(Some(DecisionRule::Costs(costs.clone())))
            }
            _ => Ok(pruned),
        }
    }
}

impl ModelParams {
    /// Trains a model.
    ///
    /// # Errors
    ///
    /// If a parameter is out of range, or does not suit `data`.
    pub fn fit(&self, data: &Dataset<'_>) -> Result<Model> {
        self.fit_observed(data, &())
    }

    /// Trains a model, with progress and cancellation.
    ///
    /// # Errors
    ///
    /// As [`fit`](Self::fit), or if `observer` cancels.
    pub fn fit_observed(&self, data: &Dataset<'_>, observer: &dyn Observer) -> Result<Model> {
        Ok(self.fit_with(data, None, observer)?.model)
    }

    /// Trains a model. Reduced-error pruning and pre-validation evaluate on `validation` or, if it
    /// is `None`, on a held-out fraction of `data`.
    ///
    /// # Errors
    ///
    /// As [`fit_observed`](Self::fit_observed), or if the pruning does not accept `validation`.
    pub fn fit_with(
        &self,
        data: &Dataset<'_>,
        validation: Option<&Dataset<'_>>,
        observer: &dyn Observer,
    ) -> Result<Fit> {
        self.fit_loaded(data.into(), validation, &Resources::new(), observer)
    }

    /// Trains a model whose trees are in memory, on `data` in the storage that it has.
    pub(crate) fn fit_loaded(
        &self,
        data: DatasetRef<'_>,
        validation: Option<&Dataset<'_>>,
        resources: &Resources,
        observer: &dyn Observer,
    ) -> Result<Fit> {
        self.scoring().check(data.labels().schema())?;
        let Some(params) = self.forest() else { return self.fit_tree(data, validation, observer) };
        if validation.is_some() {
            return Err(Error::OnlyForTree("validation data"));
        }
        let hooks = Hooks { observer, finish: &self.create_forest_pruner()? };
        self.finish_forest(params.fit_dataset(data, resources, hooks)?, data)
    }

    /// Records the pruning of `forest`, and applies any costs.
    pub(crate) fn finish_forest(&self, forest: Forest, data: DatasetRef<'_>) -> Result<Fit> {
        let fit = Fit::from_forest(forest, self.pruning());
        Ok(Fit { model: self.apply_costs(fit.model, data)?, ..fit })
    }

    fn fit_tree(
        &self,
        data: DatasetRef<'_>,
        validation: Option<&Dataset<'_>>,
        observer: &dyn Observer,
    ) -> Result<Fit> {
        if self.preset() == Preset::C45 && data.labels().schema().classes().is_none() {
            // Otherwise the error would name the preset's pruning method, which the user did not set.
            return Err(arboret_data::Error::NeedsClasses("C4.5").into());
        }
        let pruning = self.resolve_pruning();
        let (fitted, training) = match data {
            // The root is split on one thread, so compute the training metadata on another.
            DatasetRef::Memory(data) => rayon::join(
                || pruning.fit_with(self.tree(), data, validation, self.scoring(), observer),
                || Training::of(data),
            ),
            DatasetRef::Disk(table) => {
                let fitted = pruning.fit_on_disk(self.tree(), table, self.scoring(), observer)?;
                (Ok(fitted), Training::from_dataset(data)?)
            }
        };
        let Fitted { tree, grown_leaves, alpha, curve, class_factors, .. } = fitted?;
        let model = Model::from_tree(self.tree().clone(), tree, training)
            .with_class_factors(class_factors)
            .with_minority_class_of(data.labels())
            .with_recorded_scoring(self.scoring().clone())?;
        let model = self.apply_costs(model, data)?;
        let alpha = alpha.filter(|_| curve.is_some());
        let (model, grown_leaves) = (model.with_recorded_pruning(pruning), Some(grown_leaves));
        Ok(Fit { model, grown_leaves, alpha, curve })
    }

    /// The pruning, with the number of any stratified folds, so that the model records it.
    fn resolve_pruning(&self) -> Pruning {
        let mut pruning = self.pruning();
        if let Pruning::CostComplexity { alpha: Alpha::CrossValidated { folds: count, .. }, .. } =
            &mut pruning
            && let Some(folds) = self.scoring().folds.as_ref().filter(|folds| folds.is_stratified())
        {
            *count = folds.count();
        }
        pruning
    }

    /// Makes any costs the decision rule of `model`, which was trained on `data`.
    fn apply_costs(&self, model: Model, data: DatasetRef<'_>) -> Result<Model> {
        let Some(costs) = &self.scoring().costs else { return Ok(model) };
        let has_oob_score = model.training().oob_score.is_some();
        let mut model = model.with_decision_rule(Some(DecisionRule::Costs(costs.clone())))?;
        if has_oob_score {
            model.update_dataset_oob_score(data)?;
        }
        Ok(model)
    }

    /// Returns the function that prunes each tree of a forest.
    pub(crate) fn create_forest_pruner(
        &self,
    ) -> Result<impl Fn(Tree) -> arboret_tree::Result<Tree> + use<>> {
        self.pruning().check()?;
        let fixed = match self.pruning() {
            Pruning::None => None,
            Pruning::CostComplexity { cost, alpha: Alpha::Fixed(alpha) } => Some((cost, alpha)),
            Pruning::CostComplexity { .. } => return Err(Error::ForestPruning("cross-validated")),
            other => return Err(Error::ForestPruning(other.name())),
        };
        Ok(move |tree| match fixed {
            Some((cost, alpha)) => Path::new(&tree, cost).prune(alpha),
            None => Ok(tree),
        })
    }
}
