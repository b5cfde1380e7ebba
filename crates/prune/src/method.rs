//! A pruning method and its parameters.

use arboret_data::folds::Folds;
#[cfg(feature = "serde")]
use arboret_data::serialization::exact_float;
use arboret_data::{Dataset, Error as DataError, Schema};
use arboret_tree::{ClassFactors, Tree, TreeParams};

use crate::error_based::check_confidence;
use crate::path::check_alpha;
use crate::validation::{
    check_validation_metric, encode_validation_set, prune_bottom_up, prune_top_down,
};
use crate::{Choice, Cost, Path, Result, Scoring, collapse, error_based, mdl, merge_siblings};

/// How to prune a tree once it is grown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Pruning {
    /// No pruning.
    #[default]
    None,
    /// See [`collapse`].
    Collapse,
    /// See [`Path`].
    CostComplexity {
        /// The cost of a leaf.
        cost: Cost,
        /// The complexity penalty per leaf.
        alpha: Alpha,
    },
    /// See [`reduced_error`](crate::reduced_error).
    ReducedError {
        /// The fraction of the rows to hold out if there is no validation data: above 0, below 1.
        #[cfg_attr(feature = "serde", serde(with = "exact_float"))]
        hold_out: f64,
    },
    /// See [`pre_validation`](crate::pre_validation).
    PreValidation {
        /// The fraction of the rows to hold out if there is no validation data: above 0, below 1.
        #[cfg_attr(feature = "serde", serde(with = "exact_float"))]
        hold_out: f64,
    },
    /// As C4.5 prunes: [`collapse`], then [`error_based`](fn@error_based).
    ErrorBased {
        /// Above 0 and at most 0.5. A lower value prunes more.
        #[cfg_attr(feature = "serde", serde(with = "exact_float"))]
        confidence: f64,
        /// Whether to use subtree raising, which replaces a node by its largest branch.
        raising: bool,
    },
    /// See [`mdl`].
    Mdl,
    /// See [`merge_siblings`].
    MergeSiblings,
}

/// The alpha of cost-complexity pruning. By default it is cross-validated.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Alpha {
    /// A fixed value, 0 or more.
    Fixed(#[cfg_attr(feature = "serde", serde(with = "exact_float"))] f64),
    /// From cross-validation.
    CrossValidated {
        /// At least 2. A table with fewer rows holds out one row at a time.
        folds: usize,
        /// The rule that selects a point of the validation curve.
        choice: Choice,
    },
}

impl Default for Alpha {
    fn default() -> Self {
        Self::CrossValidated { folds: Pruning::DEFAULT_FOLDS, choice: Choice::default() }
    }
}

impl Pruning {
    /// The default number of folds.
    pub const DEFAULT_FOLDS: usize = crate::scoring::DEFAULT_FOLD_COUNT;
    /// The default fraction of rows to hold out.
    pub const DEFAULT_HOLD_OUT: f64 = 1.0 / 3.0;
    /// C4.5's default confidence.
    pub const DEFAULT_CONFIDENCE: f64 = 0.25;

    /// Cost-complexity pruning on impurity, with alpha chosen by the one-standard-error rule.
    pub fn cost_complexity() -> Self {
        Self::CostComplexity { cost: Cost::default(), alpha: Alpha::default() }
    }

    /// Cost-complexity pruning on impurity at this alpha, as scikit-learn's `ccp_alpha`.
    pub fn ccp_alpha(alpha: f64) -> Self {
        Self::CostComplexity { cost: Cost::default(), alpha: Alpha::Fixed(alpha) }
    }

    /// Reduced-error pruning, with the default fraction held out.
    pub fn reduced_error() -> Self {
        Self::ReducedError { hold_out: Self::DEFAULT_HOLD_OUT }
    }

    /// Pre-pruning by validation, with the default fraction held out.
    pub fn pre_validation() -> Self {
        Self::PreValidation { hold_out: Self::DEFAULT_HOLD_OUT }
    }

    /// C4.5's pruning, with its default confidence and subtree raising.
    pub fn error_based() -> Self {
        Self::ErrorBased { confidence: Self::DEFAULT_CONFIDENCE, raising: true }
    }

    /// The method's name.
    pub fn name(&self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Collapse => "collapse",
            Self::CostComplexity { .. } => "cost-complexity",
            Self::ReducedError { .. } => "reduced-error",
            Self::PreValidation { .. } => "pre-validation",
            Self::ErrorBased { .. } => "error-based",
            Self::Mdl => "mdl",
            Self::MergeSiblings => "merge-siblings",
        }
    }

    /// Whether the method can be given validation data.
    pub fn uses_validation(&self) -> bool {
        matches!(self, Self::ReducedError { .. } | Self::PreValidation { .. })
    }

    /// Whether the method scores held-out rows, and so uses [`Scoring::metric`] and
    /// [`Scoring::folds`].
    pub fn holds_out_rows(&self) -> bool {
        self.uses_validation()
            || matches!(self, Self::CostComplexity { alpha: Alpha::CrossValidated { .. }, .. })
    }

    /// Whether the method uses [`Scoring::costs`]. The others count every error alike.
    pub fn uses_costs(&self) -> bool {
        self.uses_validation() || matches!(self, Self::CostComplexity { .. })
    }

    /// Checks that `scoring` suits the method and `schema`.
    pub(crate) fn check_scoring(&self, scoring: &Scoring, schema: &Schema) -> Result<()> {
        scoring.check(schema)?;
        if self.uses_validation() { check_validation_metric(scoring, self.name()) } else { Ok(()) }
    }

    /// Checks the ranges of the method's parameters.
    ///
    /// # Errors
    ///
    /// If a parameter is out of range.
    pub fn check(&self) -> Result<()> {
        match *self {
            Self::CostComplexity { alpha: Alpha::Fixed(alpha), .. } => check_alpha(alpha),
            Self::CostComplexity { alpha: Alpha::CrossValidated { folds, .. }, .. } => {
                Ok(Folds::check_count(folds)?)
            }
            Self::ReducedError { hold_out } | Self::PreValidation { hold_out } => {
                let is_valid = hold_out > 0.0 && hold_out < 1.0;
                Ok(DataError::require(is_valid, "hold_out", hold_out, "above 0 and below 1")?)
            }
            Self::ErrorBased { confidence, .. } => check_confidence(confidence),
            Self::None | Self::Collapse | Self::Mdl | Self::MergeSiblings => Ok(()),
        }
    }

    /// Checks that the method preserves the constraints of a tree that is grown with `params`.
    ///
    /// # Errors
    ///
    /// If it uses subtree raising, and `params` has monotonic constraints.
    pub fn check_constraints(&self, params: &TreeParams) -> Result<()> {
        let is_valid =
            params.monotonic.is_empty() || !matches!(self, Self::ErrorBased { raising: true, .. });
        let expected = "off with monotonic constraints, as subtree raising refits the leaves";
        Ok(DataError::require(is_valid, "raising", "on", expected)?)
    }

    /// Prunes a fitted tree. `rows` are its training rows for error-based pruning, and validation
    /// rows for the methods that [use them](Self::uses_validation). Alpha must be fixed.
    ///
    /// # Errors
    ///
    /// If alpha is not fixed, `rows` is `None` for a method that needs it or `Some` for one that
    /// does not, or the method's own function returns an error.
    pub fn apply(&self, tree: &Tree, rows: Option<&Dataset<'_>>) -> Result<Tree> {
        self.apply_with_class_factors(tree, rows, &ClassFactors::Unknown)
    }

    /// As [`apply`](Self::apply), with the class factors that the tree was grown with, which then
    /// weight the validation rows. Unknown ones are inferred as by
    /// [`reduced_error`](crate::reduced_error).
    ///
    /// # Errors
    ///
    /// As [`apply`](Self::apply).
    pub fn apply_with_class_factors(
        &self,
        tree: &Tree,
        rows: Option<&Dataset<'_>>,
        class_factors: &ClassFactors,
    ) -> Result<Tree> {
        self.apply_with(tree, rows, class_factors, &Scoring::default())
    }

    /// As [`apply_with_class_factors`](Self::apply_with_class_factors), with the metric and the
    /// costs of `scoring`.
    ///
    /// # Errors
    ///
    /// As [`apply`](Self::apply), if `scoring` does not suit the tree's target, or if a method that
    /// uses validation rows is given AUC or average precision.
    pub fn apply_with(
        &self,
        tree: &Tree,
        rows: Option<&Dataset<'_>>,
        class_factors: &ClassFactors,
        scoring: &Scoring,
    ) -> Result<Tree> {
        self.check_scoring(scoring, tree.schema())?;
        let reject = |name, value: &str, expected: &str, reason: &str| {
            let expected = format!("{expected}: pruning method `{self}` {reason}");
            Err(DataError::Parameter { name, value: value.into(), expected }.into())
        };
        match (*self, rows) {
            (Self::None, None) => Ok(tree.clone()),
            (Self::Collapse, None) => collapse(tree),
            (Self::Mdl, None) => mdl(tree),
            (Self::MergeSiblings, None) => merge_siblings(tree),
            (Self::CostComplexity { cost, alpha: Alpha::Fixed(alpha) }, None) => {
                Path::select(tree, cost, scoring.costs.as_ref())?.prune(alpha)
            }
            (Self::CostComplexity { .. }, None) => {
                reject("alpha", "not fixed", "a number", "cannot cross-validate a fitted tree")
            }
            (Self::ReducedError { .. }, Some(rows)) => {
                prune_bottom_up(tree, &encode_validation_set(tree, rows, class_factors, scoring)?)
            }
            (Self::PreValidation { .. }, Some(rows)) => {
                prune_top_down(tree, &encode_validation_set(tree, rows, class_factors, scoring)?)
            }
            (Self::ErrorBased { confidence, raising }, Some(rows)) => {
                error_based(&collapse(tree)?, rows, confidence, raising)
            }
            (_, None) => reject("the data", "absent", "given", "requires a dataset"),
            (_, Some(_)) => reject("rows", "a dataset", "None", "does not accept a dataset"),
        }
    }
}
