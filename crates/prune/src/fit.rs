//! Grows a tree and prunes it, holding out rows if the method needs them.

use arboret_data::folds::Split;
use arboret_data::{Column, Dataset, Error as DataError, Labels, Schema};
use arboret_tree::disk::{self, DiskDataset};
use arboret_tree::{ClassFactors, ClassWeight, DiskGrower, Observer, Phase, Tree, TreeParams};

use crate::cross_validation::{CrossValidation, Progress, compute_alpha_curve, list_active_rows};
use crate::encoded_dataset::{EncodedDataset, divide_class_weights};
use crate::subtree::require_classes;
use crate::validation::{prune_bottom_up, prune_top_down};
use crate::{Alpha, Choice, Cost, Curve, Path, Pruning, Result, Scoring};

/// A grown and pruned tree.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fitted {
    /// The pruned tree.
    pub tree: Tree,
    /// The number of leaves before pruning.
    pub grown_leaves: usize,
    /// The alpha of cost-complexity pruning, given or chosen.
    pub alpha: Option<f64>,
    /// The validation curve from which alpha was chosen.
    pub curve: Option<Curve<f64>>,
    /// The factor of each class, if the tree was grown with class weights and a single target.
    pub class_factors: Option<Vec<f64>>,
}

impl Pruning {
    /// Grows a tree and prunes it. The seed of `params` decides which rows are held out, and its
    /// class weights apply to those rows too.
    ///
    /// # Errors
    ///
    /// If [`check`](Self::check) fails, the method does not support the target or accept
    /// `validation`, `params` is invalid for `data`, `validation` does not match the schema of
    /// `data`, or `observer` cancels.
    pub fn fit(
        &self,
        params: &TreeParams,
        data: &Dataset<'_>,
        validation: Option<&Dataset<'_>>,
        observer: &dyn Observer,
    ) -> Result<Fitted> {
        self.fit_with(params, data, validation, &Scoring::default(), observer)
    }

    /// As [`fit`](Self::fit), with a metric and folds for a method that
    /// [holds out rows](Self::holds_out_rows), and costs for one that [uses them](Self::uses_costs).
    ///
    /// # Errors
    ///
    /// As [`fit`](Self::fit), if `scoring` does not suit `data`, or if a method that uses
    /// validation rows is given AUC or average precision.
    pub fn fit_with(
        &self,
        params: &TreeParams,
        data: &Dataset<'_>,
        validation: Option<&Dataset<'_>>,
        scoring: &Scoring,
        observer: &dyn Observer,
    ) -> Result<Fitted> {
        self.check_fit(params, data.schema(), scoring)?;
        let is_valid = validation.is_none() || self.uses_validation();
        let expected = "reduced-error or pre-validation to use validation data";
        DataError::require(is_valid, "the pruning method", self.name(), expected)?;
        let context = FitContext { params, data, scoring, observer };
        match *self {
            Self::CostComplexity { cost, alpha: Alpha::CrossValidated { folds, choice } } => {
                context.fit_cross_validated(cost, folds, choice)
            }
            Self::ReducedError { hold_out } => {
                context.fit_with_validation(validation, hold_out, prune_bottom_up)
            }
            Self::PreValidation { hold_out } => {
                context.fit_with_validation(validation, hold_out, prune_top_down)
            }
            Self::ErrorBased { .. } => {
                let grown = context.grow_tree()?;
                Ok(context.build_result(&grown, self.apply(&grown, Some(data))?))
            }
            _ => context.fit_without_rows(*self),
        }
    }

    /// As [`fit_with`](Self::fit_with), for a table on disk. The result is the same.
    ///
    /// # Errors
    ///
    /// As `fit_with`, [`check_on_disk`](Self::check_on_disk) and [`TreeParams::check_on_disk`], or if
    /// the job exceeds the resources of `data`.
    pub fn fit_on_disk(
        &self,
        params: &TreeParams,
        data: &DiskDataset,
        scoring: &Scoring,
        observer: &dyn Observer,
    ) -> Result<Fitted> {
        /// The statistics and the costs of a node, and its copy in the pruned tree.
        const PRUNING_BYTES_PER_NODE: usize = 128;
        self.check_fit(params, data.labels().schema(), scoring)?;
        self.check_on_disk()?;
        let grower = DiskGrower::new(params, data, observer)?;
        observer.start_phase(Phase::Growing);
        let grown = grower.grow_single_tree(params.seed)?;
        drop(grower);
        observer.progress(1, 1);
        if *self != Self::None {
            arboret_data::memory::release_free_memory();
            data.resources().require_memory(PRUNING_BYTES_PER_NODE * grown.n_nodes())?;
        }
        self.prune_without_rows(grown, params, data.labels(), scoring)
    }

    /// Checks that the method reads no rows, as a table on disk requires.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](disk::Error::Unsupported), with the name of the method.
    pub fn check_on_disk(&self) -> disk::Result<()> {
        Err(disk::Error::Unsupported(match self {
            Self::CostComplexity { alpha: Alpha::CrossValidated { .. }, .. } => {
                "cross-validated cost-complexity pruning"
            }
            Self::ReducedError { .. } => "reduced-error pruning",
            Self::PreValidation { .. } => "pre-validation pruning",
            Self::ErrorBased { .. } => "error-based pruning",
            Self::None
            | Self::Collapse
            | Self::CostComplexity { .. }
            | Self::Mdl
            | Self::MergeSiblings => return Ok(()),
        }))
    }

    /// The checks that precede growth.
    fn check_fit(&self, params: &TreeParams, schema: &Schema, scoring: &Scoring) -> Result<()> {
        self.check()?;
        self.check_scoring(scoring, schema)?;
        self.check_constraints(params)?;
        let method = match self {
            Self::Collapse => "collapsing",
            Self::Mdl => "MDL pruning",
            Self::MergeSiblings => "merging siblings",
            Self::ErrorBased { .. } => "error-based pruning",
            _ => return Ok(()),
        };
        require_classes(schema, method)?;
        if matches!(self, Self::Mdl | Self::ErrorBased { .. }) {
            schema.require_single_target(method)?;
        }
        Ok(())
    }

    /// Applies a method that reads no rows to a tree that was grown with `params` on `labels`.
    fn prune_without_rows(
        &self,
        grown: Tree,
        params: &TreeParams,
        labels: &Labels,
        scoring: &Scoring,
    ) -> Result<Fitted> {
        let (grown_leaves, class_factors) =
            (grown.n_leaves(), compute_class_factors(&grown, params, labels));
        let alpha = match *self {
            Self::CostComplexity { alpha: Alpha::Fixed(alpha), .. } => Some(alpha),
            _ => None,
        };
        let tree = match self {
            Self::None => grown,
            _ => self.apply_with(&grown, None, &ClassFactors::Unknown, scoring)?,
        };
        Ok(Fitted { tree, grown_leaves, alpha, curve: None, class_factors })
    }
}

/// Each class's weight in the root of `grown`, divided by its weight in `labels`; `None` without
/// class weights, or with several targets.
fn compute_class_factors(grown: &Tree, params: &TreeParams, labels: &Labels) -> Option<Vec<f64>> {
    if params.class_weight == ClassWeight::Uniform || grown.schema().is_multi_output() {
        return None;
    }
    let mut totals = vec![0.0; labels.schema().n_outputs()];
    for (row, &class) in labels.target().codes()?.iter().enumerate() {
        totals[class as usize] += labels.weight(row);
    }
    Some(divide_class_weights(grown.summaries().get(0), &totals))
}

#[derive(Clone, Copy)]
struct FitContext<'a> {
    params: &'a TreeParams,
    data: &'a Dataset<'a>,
    scoring: &'a Scoring,
    observer: &'a dyn Observer,
}

impl FitContext<'_> {
    fn grow_tree(self) -> Result<Tree> {
        self.params.fit_observed(self.data, self.observer)
    }

    fn build_result(self, grown: &Tree, pruned: Tree) -> Fitted {
        let class_factors = compute_class_factors(grown, self.params, self.data.labels());
        Fitted {
            tree: pruned,
            grown_leaves: grown.n_leaves(),
            alpha: None,
            curve: None,
            class_factors,
        }
    }

    fn fit_without_rows(self, pruning: Pruning) -> Result<Fitted> {
        pruning.prune_without_rows(self.grow_tree()?, self.params, self.data.labels(), self.scoring)
    }

    fn fit_cross_validated(self, cost: Cost, fold_count: usize, choice: Choice) -> Result<Fitted> {
        let costs = self.scoring.costs.as_ref();
        if list_active_rows(&self.params.row_weights(self.data)?).len() == 1 {
            return self
                .fit_without_rows(Pruning::CostComplexity { cost, alpha: Alpha::Fixed(0.0) });
        }
        let folds =
            CrossValidation::new(self.params, self.data, self.scoring, fold_count, self.observer)?;
        let progress = Progress::new(self.observer, folds.splits.count() + 1);
        let grown = progress.fit_rows(self.params, &folds.store, &folds.rows)?;
        let path = Path::select(&grown, cost, costs)?;
        let curve = compute_alpha_curve(&folds, &path, cost, &progress)?;
        let alpha = curve.choose(choice).setting;
        let fitted = self.build_result(&grown, path.prune(alpha)?);
        Ok(Fitted { alpha: Some(alpha), curve: Some(curve), ..fitted })
    }

    fn fit_with_validation(
        self,
        validation: Option<&Dataset<'_>>,
        hold_out: f64,
        prune: fn(&Tree, &EncodedDataset<'_>) -> Result<Tree>,
    ) -> Result<Fitted> {
        let (schema, criterion) = (self.data.schema(), self.params.criterion.as_ref());
        let Some(validation) = validation else {
            // Validates the targets here, so that an error has the row index of the whole table.
            EncodedDataset::with_scoring(schema, criterion, self.data, self.scoring)?;
            let Some([data, held_out]) = self.split_hold_out(hold_out)? else {
                return self.fit_without_rows(Pruning::None);
            };
            return FitContext { data: &data, ..self }.fit_with_validation(
                Some(&held_out),
                hold_out,
                prune,
            );
        };
        let mut encoded =
            EncodedDataset::with_scoring(schema, criterion, validation, self.scoring)?;
        let grown = self.fit_without_rows(Pruning::None)?;
        if let Some(factors) = &grown.class_factors {
            encoded.apply_class_factors(factors);
        } else if self.params.class_weight != ClassWeight::Uniform {
            // With several targets, the tree's weights do not determine the factors.
            encoded.weights = self.params.row_weights(validation)?;
        }
        encoded.class_balance = encoded.compute_class_balance(|row| encoded.weights[row]);
        Ok(Fitted { tree: prune(&grown.tree, &encoded)?, ..grown })
    }

    /// The training and validation sets, or `None` if the validation set would be empty.
    fn split_hold_out(self, fraction: f64) -> Result<Option<[Dataset<'static>; 2]>> {
        let rows = list_active_rows(&self.params.row_weights(self.data)?);
        if rows.len() < 2 {
            return Ok(None);
        }
        let folds = self.scoring.resolve_folds(Pruning::DEFAULT_FOLDS);
        let Split { mut train, mut test } =
            folds.split_hold_out(self.data, &rows, fraction, self.params.seed)?;
        // Keep one training row of each class, or that class could never be predicted. Other folds
        // are used as they are, as moving a row would split its group or leak a later time.
        let targets = self.data.targets().iter().filter(|_| folds.is_stratified());
        for codes in targets.filter_map(Column::codes) {
            let mut is_seen = vec![false; self.data.schema().n_outputs()];
            train.iter().for_each(|&row| is_seen[codes[row] as usize] = true);
            let is_first =
                |row: &mut usize| !std::mem::replace(&mut is_seen[codes[*row] as usize], true);
            train.extend(test.extract_if(.., is_first));
        }
        if test.is_empty() {
            return Ok(None);
        }
        Ok(Some([self.data.select(&train)?, self.data.select(&test)?]))
    }
}
