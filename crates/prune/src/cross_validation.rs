//! Validation curves, with the folds grown in parallel.

use std::sync::atomic::{AtomicUsize, Ordering};

use arboret_data::folds::{Folds, Split, Splits};
use arboret_data::{Column, Dataset, Error as DataError};
use arboret_tree::{FeatureStore, Observer, Tree, TreeParams};
use rayon::prelude::*;

use crate::encoded_dataset::{ClassBalance, EncodedDataset};
use crate::loss::Loss;
use crate::nested_subtrees::{SubtreeScore, score_subtrees};
use crate::scoring::DEFAULT_FOLD_COUNT;
use crate::{Cost, Curve, Path, Point, Result, Scoring, is_below};

/// The cross-validated score at each `max_depth`, from 1 to the maximum depth of the folds' trees.
///
/// Each fold is grown once and scored at every depth. A table with fewer rows than `folds` holds
/// out one row at a time.
///
/// # Errors
///
/// If `folds` is less than 2, fewer than two rows have positive weight, `params` is invalid for
/// `data`, or `observer` cancels.
pub fn depth_curve(
    params: &TreeParams,
    data: &Dataset<'_>,
    folds: usize,
    observer: &dyn Observer,
) -> Result<Curve<usize>> {
    depth_curve_with(params, data, &Scoring::from_fold_count(folds), observer)
}

/// As [`depth_curve`], with a metric, costs or folds.
///
/// # Errors
///
/// As [`depth_curve`], or if `scoring` does not suit `data`, or its metric is undefined in every fold.
pub fn depth_curve_with(
    params: &TreeParams,
    data: &Dataset<'_>,
    scoring: &Scoring,
    observer: &dyn Observer,
) -> Result<Curve<usize>> {
    let folds = CrossValidation::new(params, data, scoring, DEFAULT_FOLD_COUNT, observer)?;
    let progress = Progress::new(observer, folds.splits.count());
    let results = folds.run(|training, held_out| {
        let tree = progress.fit_rows(params, &folds.store, training)?;
        let depths = tree.depths();
        Ok(score_subtrees(&tree, held_out, tree.depth().max(1), |node| depths[node]))
    })?;
    let max_depth = results.iter().map(|fold| fold.scores.len()).max().unwrap_or(1);
    Ok(folds.build_curve(1..=max_depth, &results))
}

/// The cross-validated score at several values of `min_samples_leaf`: that of `params`, and those
/// above it among 2, 5, 10, 20, 50 and so on that still allow a split.
///
/// Leaf size changes which splits are chosen, so each fold is grown once for each size.
///
/// # Errors
///
/// As [`depth_curve`].
pub fn leaf_size_curve(
    params: &TreeParams,
    data: &Dataset<'_>,
    folds: usize,
    observer: &dyn Observer,
) -> Result<Curve<usize>> {
    leaf_size_curve_with(params, data, &Scoring::from_fold_count(folds), observer)
}

/// As [`leaf_size_curve`], with a metric, costs or folds.
///
/// # Errors
///
/// As [`depth_curve_with`].
pub fn leaf_size_curve_with(
    params: &TreeParams,
    data: &Dataset<'_>,
    scoring: &Scoring,
    observer: &dyn Observer,
) -> Result<Curve<usize>> {
    let folds = CrossValidation::new(params, data, scoring, DEFAULT_FOLD_COUNT, observer)?;
    let n_rows = folds.rows.len();
    let min_size = params.min_samples_leaf.resolve("min_samples_leaf", 1, n_rows)?;
    let count_training_rows = |fold| folds.splits.get_split(fold).train.len();
    // The first stratified fold has the fewest training rows, and the last time-ordered one the most.
    let fold = if folds.is_stratified { 0 } else { folds.splits.count() - 1 };
    let max_size = count_training_rows(fold) / 2;
    let candidates =
        (0..=n_rows.ilog10()).flat_map(|power| [1, 2, 5].map(|n| n * 10usize.pow(power)));
    let larger = candidates.filter(|&size| size > min_size && size <= max_size);
    let sizes: Vec<usize> = larger.rev().chain([min_size]).collect();
    let progress = Progress::new(observer, folds.splits.count() * sizes.len());
    let results = folds.run(|training, held_out| {
        let score_size = |&size: &usize| {
            let tree = progress.fit_rows(
                &params.clone().min_samples_leaf(size),
                &folds.store,
                training,
            )?;
            Ok(score_subtrees(&tree, held_out, 1, |_| 0))
        };
        Ok(sizes.iter().map(score_size).collect::<Result<Vec<_>>>()?.concat())
    })?;
    Ok(folds.build_curve(sizes, &results))
}

/// The cross-validated score of each subtree on a path. As in CART, a subtree is evaluated at the
/// geometric mean of the alphas that bound it.
pub fn compute_alpha_curve(
    folds: &CrossValidation<'_>,
    path: &Path<'_>,
    cost: Cost,
    progress: &Progress<'_>,
) -> Result<Curve<f64>> {
    let geometric_means = path.alphas().windows(2).map(|pair| pair[0].sqrt() * pair[1].sqrt());
    let mut alphas: Vec<f64> = geometric_means.chain([f64::INFINITY]).rev().collect();
    let results = folds.run(|training, held_out| {
        let tree = progress.fit_rows(folds.params, &folds.store, training)?;
        let fold_path = Path::select(&tree, cost, folds.scoring.costs.as_ref())?;
        let get_split_step = |node| {
            alphas.partition_point(|&alpha| !is_below(alpha, fold_path.get_pruning_alpha(node)))
        };
        Ok(score_subtrees(&tree, held_out, alphas.len(), get_split_step))
    })?;
    // The root-only subtree has no upper bound on alpha. Report a finite value that selects it.
    alphas[0] = 2.0 * path.alphas()[alphas.len() - 1];
    Ok(folds.build_curve(alphas, &results))
}

/// The indices of the rows with positive weight.
pub fn list_active_rows(weights: &[f64]) -> Vec<usize> {
    (0..weights.len()).filter(|&row| weights[row] > 0.0).collect()
}

/// The folds of the rows with positive weight.
pub struct CrossValidation<'a> {
    params: &'a TreeParams,
    data: &'a Dataset<'a>,
    scoring: &'a Scoring,
    /// The ranks of `data`, which every fold uses.
    pub store: FeatureStore<'a>,
    /// Row weights times class weights, so that held-out rows are weighted as in training.
    weights: Vec<f64>,
    class_balance: ClassBalance,
    pub rows: Vec<usize>,
    pub splits: Splits,
    is_stratified: bool,
}

struct FoldResult {
    weight: f64,
    /// One score for each setting. If there are fewer, the last applies to the remaining settings.
    scores: Vec<SubtreeScore>,
}

impl<'a> CrossValidation<'a> {
    /// `default_count` is the number of stratified folds if `scoring` has no folds.
    pub fn new(
        params: &'a TreeParams,
        data: &'a Dataset<'a>,
        scoring: &'a Scoring,
        default_count: usize,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let folds = scoring.resolve_folds(default_count);
        if folds.is_stratified() {
            Folds::check_count(folds.count())?;
        }
        let weights = params.row_weights(data)?;
        let rows = list_active_rows(&weights);
        if rows.is_empty() {
            return Err(DataError::ZeroWeights.into());
        }
        // Validates the targets here, so that an error has the row index of `data` and not of a fold.
        let encoded =
            EncodedDataset::with_scoring(data.schema(), params.criterion.as_ref(), data, scoring)?;
        let store = params.build_store(data, observer)?;
        let splits = folds.split_rows(data, &rows, params.seed)?;
        let mut test_weights = vec![0.0; weights.len()];
        if encoded.needs_class_balance() {
            let test_rows = (0..splits.count()).flat_map(|fold| splits.get_split(fold).test);
            test_rows.for_each(|row| test_weights[row] += weights[row]);
        }
        let class_balance = encoded.compute_class_balance(|row| test_weights[row]);
        let is_stratified = folds.is_stratified();
        Ok(Self {
            params,
            data,
            scoring,
            store,
            weights,
            class_balance,
            rows,
            splits,
            is_stratified,
        })
    }

    /// The results of the folds in which the metric is defined, for which `score` is not empty.
    fn run(
        &self,
        score: impl Fn(&[usize], &EncodedDataset<'_>) -> Result<Vec<SubtreeScore>> + Sync,
    ) -> Result<Vec<FoldResult>> {
        let score_fold = |fold: usize| {
            let Split { train, test } = self.splits.get_split(fold);
            let (test_data, criterion) = (self.data.select(&test)?, self.params.criterion.as_ref());
            let mut held_out = EncodedDataset::with_scoring(
                self.data.schema(),
                criterion,
                &test_data,
                self.scoring,
            )?;
            held_out.weights = test.iter().map(|&row| self.weights[row]).collect();
            held_out.class_balance = self.class_balance.clone();
            let scores = score(&train, &held_out)?;
            Ok(FoldResult { weight: held_out.weights.iter().sum(), scores })
        };
        let folds = (0..self.splits.count()).into_par_iter().with_max_len(1);
        let mut results = folds.map(score_fold).collect::<Result<Vec<_>>>()?;
        results.retain(|fold| !fold.scores.is_empty());
        if let (Some(metric), []) = (self.scoring.metric, &results[..]) {
            let cause = "no fold holds out both a positive and a negative class; use fewer folds";
            return Err(DataError::UndefinedMetric { metric: metric.name(), cause }.into());
        }
        Ok(results)
    }

    fn build_curve<S>(
        &self,
        settings: impl IntoIterator<Item = S>,
        results: &[FoldResult],
    ) -> Curve<S> {
        let total: f64 = results.iter().map(|fold| fold.weight).sum();
        let (count, baseline_loss) = (results.len() as f64, self.compute_baseline_loss());
        let measure = self.scoring.get_measure();
        let create_point = |(step, setting): (usize, S)| {
            let get_score = |fold: &FoldResult| fold.scores[step.min(fold.scores.len() - 1)];
            let convert_loss = |loss: f64, weight: f64| match measure.is_higher_better() {
                true => 1.0 - loss.max(0.0) / weight / baseline_loss,
                false => loss.max(0.0) / weight,
            };
            let score = convert_loss(results.iter().map(|fold| get_score(fold).loss).sum(), total);
            let squared_deviations = results.iter().map(|fold| {
                fold.weight / total
                    * (convert_loss(get_score(fold).loss, fold.weight) - score).powi(2)
            });
            let standard_error = (squared_deviations.sum::<f64>() / (count - 1.0).max(1.0)).sqrt();
            let leaves = results.iter().map(|fold| get_score(fold).leaf_count).sum::<f64>() / count;
            Point { setting, score, standard_error, leaves }
        };
        Curve { points: settings.into_iter().enumerate().map(create_point).collect(), measure }
    }

    /// The mean loss that scores 0. Regression uses that of the best constant for all rows, because
    /// it is 0 for a fold with one row.
    fn compute_baseline_loss(&self) -> f64 {
        let loss = Loss::new(
            self.data.schema(),
            self.params.criterion.as_ref(),
            self.scoring.get_measure(),
        );
        let targets = self.data.targets().iter().filter_map(Column::numbers);
        let sum: f64 =
            targets.map(|values| loss.compute_constant_loss(values, &self.weights)).sum();
        if sum > 0.0 { sum / self.data.targets().len() as f64 } else { 1.0 }
    }
}

/// Reports several fits as one task.
pub struct Progress<'a> {
    observer: &'a dyn Observer,
    done: AtomicUsize,
    total: usize,
}

impl<'a> Progress<'a> {
    pub fn new(observer: &'a dyn Observer, total: usize) -> Self {
        Self { observer, done: AtomicUsize::new(0), total }
    }

    pub fn fit_rows(
        &self,
        params: &TreeParams,
        store: &FeatureStore<'_>,
        rows: &[usize],
    ) -> Result<Tree> {
        params.fit_rows(store, rows, self)
    }
}

impl Observer for Progress<'_> {
    fn progress(&self, _: usize, _: usize) {
        self.observer.progress(self.done.fetch_add(1, Ordering::Relaxed) + 1, self.total);
    }

    fn is_cancelled(&self) -> bool {
        self.observer.is_cancelled()
    }
}
