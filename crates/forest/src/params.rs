use arboret_data::metrics::Metric;
use arboret_data::{Error as DataError, Schema, define_option_names};
use arboret_model::{Ensemble, Tree};
use arboret_tree::{
    Amount, ClassWeight, Criterion, MaxFeatures, Monotonicity, Splitter, TreeParams,
};

use crate::shrinkage::Shrinkage;

/// How each tree's rows are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Sampling {
    /// With replacement, in proportion to row weight times class weight. Under unequal weights, a
    /// row is drawn at most three times on average; a heavier row has a fixed weight in each sample
    /// that holds it.
    Bootstrap,
    /// With replacement, the size of the smallest class from each class, by weight within it.
    /// It needs a single target.
    Balanced,
    /// Every row once, with its weight.
    All,
}

define_option_names!(Sampling { Bootstrap: "bootstrap", Balanced: "balanced", All: "all" });

/// How to grow a forest. Ranges are checked on fitting.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ForestParams {
    /// The number of trees: 100 by default.
    pub n_trees: usize,
    /// How each tree's rows are drawn.
    pub sampling: Sampling,
    /// The sample size of each tree; by default the number of rows. Balanced sampling divides it
    /// among the classes, and a fraction is relative to its default size. It can exceed the
    /// number of rows by up to [`MAX_SAMPLE_RATIO`](Self::MAX_SAMPLE_RATIO) times. Under unequal
    /// weights, the cap on each row's rate can make a sample smaller.
    pub max_samples: Option<Amount>,
    /// Whether fitting also predicts each row from the trees that did not draw it: on by default.
    pub oob: bool,
    /// Whether the forest stores the targets in its leaves, for
    /// [`predict_quantiles`](crate::Forest::predict_quantiles): off by default. It needs one numeric
    /// target, two-way splits and no monotonic constraint. The trees are the same either way.
    pub quantile_forest: bool,
    /// The hierarchical shrinkage of the trees' values: [`Shrinkage::Auto`] by default. It changes
    /// no split.
    pub shrinkage: Shrinkage,
    /// Whether a [`Calibration`](arboret_model::Calibration) is fitted out of bag, jointly with an
    /// automatic shrinkage: off by default. It needs one target and out-of-bag rows, and for
    /// regression, squared error.
    pub calibrate: bool,
    /// How each tree is grown. Its seed is the forest's.
    pub tree: TreeParams,
}

/// Defines setters that call those of [`TreeParams`] with the same names.
macro_rules! forward_tree_setters {
    ($($name:ident: $argument:ty,)*) => {$(
        #[doc = concat!("Sets [`TreeParams::", stringify!($name), "`](field@TreeParams::", stringify!($name), ").")]
        #[must_use]
        pub fn $name(self, value: $argument) -> Self {
            Self { tree: self.tree.$name(value), ..self }
        }
    )*};
}

impl ForestParams {
    /// The maximum number of trees in a forest.
    pub const MAX_TREES: usize = Ensemble::MAX_TREES;

    /// The maximum ratio of [`max_samples`](field@Self::max_samples) to the number of rows. A sample
    /// also has fewer than 2³² rows.
    pub const MAX_SAMPLE_RATIO: usize = 1000;

    /// A random forest: bootstrap samples, and the best split among the features drawn.
    pub fn new() -> Self {
        let tree = TreeParams::cart().many_levels(2);
        Self {
            n_trees: 100,
            sampling: Sampling::Bootstrap,
            max_samples: None,
            oob: true,
            quantile_forest: false,
            shrinkage: Shrinkage::Auto,
            calibrate: false,
            tree,
        }
    }

    /// Extra trees: every row in every tree, and one random split on each feature drawn. No row
    /// is out of bag unless the sampling is changed.
    pub fn extra_trees() -> Self {
        let mut params = Self::new().sampling(Sampling::All);
        params.tree.splitter = Splitter::Random;
        params
    }

    /// Sets the number of trees.
    #[must_use]
    pub fn n_trees(self, n_trees: usize) -> Self {
        Self { n_trees, ..self }
    }

    /// Sets how each tree's rows are drawn.
    #[must_use]
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// Sets the sample size of each tree.
    #[must_use]
    pub fn max_samples(self, amount: impl Into<Amount>) -> Self {
        Self { max_samples: Some(amount.into()), ..self }
    }

    /// Sets whether fitting scores the forest out of bag.
    #[must_use]
    pub fn oob(self, oob: bool) -> Self {
        Self { oob, ..self }
    }

    /// Sets whether the forest can predict quantiles.
    #[must_use]
    pub fn quantile_forest(self, quantile_forest: bool) -> Self {
        Self { quantile_forest, ..self }
    }

    /// Sets the hierarchical shrinkage; a number is a fixed strength.
    #[must_use]
    pub fn shrinkage(self, shrinkage: impl Into<Shrinkage>) -> Self {
        Self { shrinkage: shrinkage.into(), ..self }
    }

    /// Sets whether the outputs are calibrated out of bag.
    #[must_use]
    pub fn calibrate(self, calibrate: bool) -> Self {
        Self { calibrate, ..self }
    }

    /// The proper scoring rule that [`tune`](Self::tune) uses: the Brier score, or the regression
    /// metric of the criterion.
    pub fn get_default_metric(&self, schema: &Schema) -> Metric {
        Criterion::select_default_metric(self.tree.criterion.as_ref(), schema)
    }

    /// Checks the parameters that neither the sampler nor the grower reads.
    pub(crate) fn check(&self, schema: &Schema) -> arboret_model::Result<()> {
        self.check_quantile_forest(schema)?;
        Tree::check_shrinkage(self.shrinkage.get_fixed_strength(schema).unwrap_or(0.0), schema)?;
        let obstacle = self.find_calibration_obstacle(schema).filter(|_| self.calibrate);
        let expected = format_args!("false {}", obstacle.unwrap_or_default());
        Ok(DataError::require(obstacle.is_none(), "calibrate", true, expected)?)
    }

    /// Why a forest of `schema` cannot be calibrated, if it cannot.
    pub(crate) fn find_calibration_obstacle(&self, schema: &Schema) -> Option<&'static str> {
        match self.tree.criterion {
            _ if schema.is_multi_output() => Some("with several targets"),
            _ if self.sampling == Sampling::All => Some("when no row is out of bag"),
            Some(Criterion::Poisson | Criterion::AbsoluteError) => {
                Some("unless a regression's criterion is squared error")
            }
            _ => None,
        }
    }

    /// Checks that [`quantile_forest`](field@Self::quantile_forest) suits the other parameters and
    /// `schema`.
    pub(crate) fn check_quantile_forest(&self, schema: &Schema) -> Result<(), DataError> {
        if !self.quantile_forest {
            return Ok(());
        }
        let require =
            |is_valid, expected| DataError::require(is_valid, "quantile_forest", true, expected);
        schema.require_single_target("quantile_forest")?;
        schema.classes().is_none().ok_or(DataError::NeedsNumbers("quantile_forest"))?;
        require(
            matches!(self.tree.splitter, Splitter::Best | Splitter::Random),
            "false with multiway splits, whose leaves can be empty",
        )?;
        require(
            self.tree.monotonic.is_empty(),
            "false with monotonic constraints, which would not hold for the quantiles",
        )
    }

    forward_tree_setters! {
        criterion: Criterion,
        max_depth: usize,
        min_samples_split: impl Into<Amount>,
        min_samples_leaf: impl Into<Amount>,
        min_weight_fraction_leaf: f64,
        min_impurity_decrease: f64,
        max_features: impl Into<MaxFeatures>,
        max_leaf_nodes: usize,
        class_weight: ClassWeight,
        many_levels: usize,
        monotonic: impl IntoIterator<Item = (impl Into<String>, Monotonicity)>,
        seed: u64,
    }

    /// The parameters of each tree, with the forest's default number of features filled in.
    pub fn tree_params(&self, schema: &Schema) -> TreeParams {
        let default = schema.classes().map_or(MaxFeatures::Third, |_| MaxFeatures::Sqrt);
        self.tree.clone().max_features(self.tree.max_features.unwrap_or(default))
    }
}

impl Default for ForestParams {
    fn default() -> Self {
        Self::new()
    }
}
