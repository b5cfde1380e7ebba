//! The methods of `arboret-explain`, on a [`Model`].

use arboret_data::metrics::Metric;
use arboret_data::{Dataset, Error as DataError, Input};
use arboret_explain::{self as explain, Importances, PartialDependence, Shap};
use arboret_forest::Forest;

use crate::{Criterion, Error, Model, Overlap, OverlapKind, Result};

/// A measure of feature importance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImportanceMethod {
    /// [`Model::importances`], the mean decrease in impurity. It needs no dataset.
    Impurity,
    /// [`Model::corrected_importance`].
    Corrected,
    /// [`Model::measure_permutation_importance`].
    Permutation,
}

arboret_data::define_option_names!(ImportanceMethod {
    Impurity: "impurity",
    Corrected: "corrected",
    Permutation: "permutation",
});

impl ImportanceMethod {
    /// The method to use if none is requested: permutation if there is a dataset, as impurity is
    /// biased towards features of high cardinality, and otherwise impurity.
    pub fn select_default(has_dataset: bool) -> Self {
        if has_dataset { Self::Permutation } else { Self::Impurity }
    }
}

/// The result of [`Model::measure_permutation_importance`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PermutationImportance {
    /// For each feature, how much worse the metric is when it is shuffled.
    pub importances: Importances,
    /// The metric.
    pub metric: Metric,
    /// Whether each tree was scored on its out-of-bag rows. If so, the uncertainty is the standard error
    /// over the trees; otherwise it is the standard deviation over the repeats.
    pub is_out_of_bag: bool,
    /// How the table relates to the training rows.
    pub overlap: Overlap,
}

impl PermutationImportance {
    /// The rows that were used: `out-of-bag`, `new`, `unverified`, `overlapping` or `training`.
    pub fn describe_rows(&self) -> &'static str {
        match self.overlap.kind {
            _ if self.is_out_of_bag => "out-of-bag",
            OverlapKind::HeldOut => "new",
            kind => kind.name(),
        }
    }

    /// A message for users, unless the rows are out of bag or held out.
    pub fn format_warning(&self) -> Option<String> {
        match self.overlap.kind {
            _ if self.is_out_of_bag => None,
            OverlapKind::HeldOut => None,
            OverlapKind::Unverified => Some(self.overlap.to_string()),
            OverlapKind::Overlapping => Some(format!(
                "{}, and noise will score too; give new rows or, for a forest, the training table \
                 with the same order and weights",
                self.overlap
            )),
            OverlapKind::Training => Some(
                "every tree learned from these rows, so noise will score too; give new rows".into(),
            ),
        }
    }
}

impl Model {
    /// Each feature's contribution to each row's outputs, as [`explain::shap`] gives it.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema.
    pub fn shap(&self, input: &impl Input) -> Result<Shap> {
        Ok(explain::shap(self.ensemble(), input)?)
    }

    /// The index of the output of [`shap`](Self::shap) that explains `class`. The default is the
    /// only output in regression, and otherwise the
    /// [positive class](crate::Ensemble::get_positive_class). If there is none it is `None`, which
    /// stands for each row's predicted class.
    ///
    /// # Errors
    ///
    /// If `class` is unknown, or is given for a regression model, or there are several targets.
    pub fn select_shap_output(&self, class: Option<&str>) -> Result<Option<usize>> {
        self.schema().require_single_target("explaining one output")?;
        Ok(match (self.schema().classes(), class) {
            (None, None) => Some(0),
            (None, Some(_)) => return Err(DataError::NeedsClasses("explaining a class").into()),
            (Some(classes), Some(name)) => Some(classes.class_code(name)? as usize),
            (Some(classes), None) => {
                self.ensemble().get_positive_class().or((classes.len() == 1).then_some(0))
            }
        })
    }

    /// The mean outputs as the named feature varies, as [`explain::partial_dependence`] gives them.
    ///
    /// # Errors
    ///
    /// If `input` does not match the schema, `feature` is unknown, or `grid_size` is out of range.
    pub fn partial_dependence(
        &self,
        input: &impl Input,
        feature: &str,
        grid_size: usize,
    ) -> Result<PartialDependence> {
        let feature = self.schema().feature_index(feature)?;
        Ok(explain::partial_dependence(self.ensemble(), input, feature, grid_size)?)
    }

    /// The [default metric](Criterion::select_default_metric) of permutation importance.
    pub fn get_default_metric(&self) -> Metric {
        Criterion::select_default_metric(Some(self.trees()[0].criterion()), self.schema())
    }

    /// Permutation importance by the method that suits `data`: [out of
    /// bag](Self::oob_permutation_importance) on the training table of a forest that has out-of-bag
    /// rows, and otherwise [with `repeats` shuffles](Self::permutation_importance).
    ///
    /// # Errors
    ///
    /// If `data` does not match the schema, or `repeats` is 0.
    pub fn measure_permutation_importance(
        &self,
        data: &Dataset<'_>,
        repeats: usize,
        seed: u64,
    ) -> Result<PermutationImportance> {
        self.measure_permutation_importance_by(data, self.get_default_metric(), repeats, seed)
    }

    /// As [`measure_permutation_importance`](Self::measure_permutation_importance), by `metric`.
    ///
    /// # Errors
    ///
    /// As that method, or if `metric` does not suit the target or is undefined on `data`.
    pub fn measure_permutation_importance_by(
        &self,
        data: &Dataset<'_>,
        metric: Metric,
        repeats: usize,
        seed: u64,
    ) -> Result<PermutationImportance> {
        let overlap = self.training_overlap(data)?;
        let is_out_of_bag =
            overlap.kind == OverlapKind::Training && self.has_out_of_bag_rows(data)?;
        let importances = match is_out_of_bag {
            true => self.oob_permutation_importance_by(data, metric, seed)?,
            false => self.permutation_importance_by(data, metric, repeats, seed)?,
        };
        Ok(PermutationImportance { importances, metric, is_out_of_bag, overlap })
    }

    fn has_out_of_bag_rows(&self, training: &Dataset<'_>) -> Result<bool> {
        let Some(forest) = self.forest() else { return Ok(false) };
        let bags = forest.out_of_bag(training)?;
        let has_weight = |&row: &usize| training.weight(row) > 0.0;
        Ok((0..forest.trees().len())
            .any(|tree| bags.rows(tree, 0..training.n_rows()).iter().any(has_weight)))
    }

    /// The change in the default metric on new rows, as [`explain::permutation_importance`] gives it.
    ///
    /// # Errors
    ///
    /// If `data` does not match the schema, or `repeats` is 0.
    pub fn permutation_importance(
        &self,
        data: &Dataset<'_>,
        repeats: usize,
        seed: u64,
    ) -> Result<Importances> {
        Ok(explain::permutation_importance(self.ensemble(), data, repeats, seed)?)
    }

    /// The change in `metric` on new rows, as [`explain::permutation_importance_by`] gives it.
    ///
    /// # Errors
    ///
    /// As that function.
    pub fn permutation_importance_by(
        &self,
        data: &Dataset<'_>,
        metric: Metric,
        repeats: usize,
        seed: u64,
    ) -> Result<Importances> {
        Ok(explain::permutation_importance_by(self.ensemble(), data, metric, repeats, seed)?)
    }

    /// A forest's [`explain::oob_permutation_importance`]. `data` must be the training table.
    ///
    /// # Errors
    ///
    /// If the model has no out-of-bag rows, or `data` is not its training table.
    pub fn oob_permutation_importance(&self, data: &Dataset<'_>, seed: u64) -> Result<Importances> {
        Ok(explain::oob_permutation_importance(self.require_forest()?, data, seed)?)
    }

    /// A forest's [`explain::oob_permutation_importance_by`]. `data` must be the training table.
    ///
    /// # Errors
    ///
    /// As that function, or if the model is a single tree.
    pub fn oob_permutation_importance_by(
        &self,
        data: &Dataset<'_>,
        metric: Metric,
        seed: u64,
    ) -> Result<Importances> {
        Ok(explain::oob_permutation_importance_by(self.require_forest()?, data, metric, seed)?)
    }

    /// A forest's [`explain::corrected_importance`]. `data` must be the training table.
    ///
    /// # Errors
    ///
    /// If the model has no out-of-bag rows, or `data` is not its training table.
    pub fn corrected_importance(&self, data: &Dataset<'_>) -> Result<Importances> {
        Ok(explain::corrected_importance(self.require_forest()?, data)?)
    }

    fn require_forest(&self) -> Result<&Forest> {
        self.forest().ok_or(Error::NoOutOfBag)
    }
}
