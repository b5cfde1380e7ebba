//! Permutation importance, on held-out or out-of-bag rows.

use std::ops::Range;

use arboret_data::cancellation::unwind_if_cancelled;
use arboret_data::memory::require_available;
use arboret_data::metrics::Metric;
use arboret_data::{Dataset, Error as DataError, Input, Random, Rows};
use arboret_forest::{Error, Forest, Result};
use arboret_tree::model::{BatchPredictor, Ensemble, EnsembleView, RowBlock};
use arboret_tree::{Criterion, Tree};
use ndarray::Array2;
use rayon::prelude::*;

use crate::Importances;
use crate::output_scorer::OutputScorer;
use crate::perturbation::{MAX_VARIANTS, PerturbationPredictor, SparsePermuter, TreeIndex};
use crate::working_memory::estimate_concurrent_bytes;

/// The default number of shuffles for [`permutation_importance`].
pub const DEFAULT_REPEATS: usize = 5;
const MAX_REPEATS: usize = 10_000;
/// Bounds the memory of a block, which stores one path for each row and tree.
const MAX_PATHS: usize = 1 << 19;
const MAX_STORED_OUTPUTS: usize = 1 << 23;

/// [`permutation_importance_by`] the [default metric](Criterion::select_default_metric) of the
/// trees' criterion. `model` is an ensemble or a slice of trees.
///
/// # Errors
///
/// If there are no trees or their schemas differ, `data` does not match them, or `repeats` is not
/// from 1 to 10,000.
pub fn permutation_importance<'a>(
    model: impl Into<EnsembleView<'a>>,
    data: &Dataset<'_>,
    repeats: usize,
    seed: u64,
) -> Result<Importances> {
    let model = model.into();
    measure_held_out(model, None, data, select_default_metric(model.trees())?, repeats, seed)
}

/// How much worse `metric` is on `data` when each feature is shuffled among the rows, over
/// `repeats` shuffles. The rows should be held out from training. The model's calibration, decision
/// rule and positive class apply.
///
/// # Errors
///
/// As [`permutation_importance`], or if `metric` does not suit the target or is undefined on `data`.
pub fn permutation_importance_by(
    model: &Ensemble,
    data: &Dataset<'_>,
    metric: Metric,
    repeats: usize,
    seed: u64,
) -> Result<Importances> {
    measure_held_out(model.into(), model.get_positive_class(), data, metric, repeats, seed)
}

/// [`oob_permutation_importance_by`] the [default metric](Criterion::select_default_metric) of the
/// trees' criterion.
///
/// # Errors
///
/// If `data` is not the training table, or no row is out of bag.
pub fn oob_permutation_importance(
    forest: &Forest,
    data: &Dataset<'_>,
    seed: u64,
) -> Result<Importances> {
    oob_permutation_importance_by(forest, data, select_default_metric(forest.trees())?, seed)
}

/// Breiman's importance: how much worse `metric` is for each tree on its out-of-bag rows when a
/// feature is shuffled among them, averaged over the trees.
///
/// The forest's calibration and decision rule apply to each tree's outputs. A tree whose rows leave
/// AUC or average precision undefined contributes 0.
///
/// # Errors
///
/// As [`oob_permutation_importance`], or if `metric` does not suit the target or is undefined on
/// `data`.
pub fn oob_permutation_importance_by(
    forest: &Forest,
    data: &Dataset<'_>,
    metric: Metric,
    seed: u64,
) -> Result<Importances> {
    let estimate_tree = |tree: &Tree| estimate_bytes(std::slice::from_ref(tree), data, metric, 1);
    let working_bytes = estimate_concurrent_bytes(forest.trees(), estimate_tree);
    require_available(working_bytes, "permutation importances")?;
    let (model, rows) = (forest.ensemble(), list_weighted_rows(data));
    let scorer = OutputScorer::new(model.into(), model.get_positive_class(), metric, data, &rows)?;
    if metric.is_ranking() {
        // Whether the metric is defined depends only on the targets.
        scorer.create_metric_function(&rows, 1)(vec![
            0.5;
            rows.len() * model.schema().n_outputs()
        ])?;
    }
    Importances::average_out_of_bag(forest, data, |tree, rows| {
        let (trees, seed) = (&forest.trees()[tree..=tree], Random::derive(seed, tree as u64));
        let shuffler = Shuffler { trees, features: data.features(), rows, seed };
        match shuffler.compute_decreases(&scorer, 1) {
            Err(Error::Data(DataError::UndefinedMetric { .. })) => {
                Ok(vec![0.0; data.features().n_features()])
            }
            decreases => Ok(decreases?.remove(0)),
        }
    })
}

fn select_default_metric(trees: &[Tree]) -> Result<Metric> {
    let schema = Tree::get_common_schema(trees)?;
    Ok(Criterion::select_default_metric(Some(trees[0].criterion()), schema))
}

fn measure_held_out(
    model: EnsembleView<'_>,
    positive_class: Option<usize>,
    data: &Dataset<'_>,
    metric: Metric,
    repeats: usize,
    seed: u64,
) -> Result<Importances> {
    let is_valid = (1..=MAX_REPEATS).contains(&repeats);
    DataError::require(is_valid, "repeats", repeats, format!("from 1 to {MAX_REPEATS}"))?;
    let working_bytes = estimate_bytes(model.trees(), data, metric, repeats);
    require_available(working_bytes, "permutation importances")?;
    let (trees, rows) = (model.trees(), list_weighted_rows(data));
    let features = data.rows(Tree::get_common_schema(trees)?)?;
    let scorer = OutputScorer::new(model, positive_class, metric, data, &rows)?;
    let shuffler = Shuffler { trees, features: &features, rows: &rows, seed };
    Ok(Importances::from_samples(&shuffler.compute_decreases(&scorer, repeats)?))
}

/// The temporary memory of a [`Shuffler`] of `trees` and all the rows of `data`.
fn estimate_bytes(trees: &[Tree], data: &Dataset<'_>, metric: Metric, repeats: usize) -> usize {
    const BYTES_PER_NODE: usize = 48;
    const BYTES_PER_PATH: usize = 48;
    const BYTES_PER_ROW: usize = 24;
    /// A threshold curve, with its sorted rows.
    const CURVE_BYTES_PER_ROW: usize = 128;
    let (row_count, feature_count) = (data.n_rows(), data.features().n_features());
    let node_count: usize = trees.iter().map(Tree::n_nodes).sum();
    let tree_bytes = node_count * BYTES_PER_NODE
        + MAX_PATHS.min(row_count * trees.len()) * BYTES_PER_PATH
        + trees.len() * feature_count * size_of::<Vec<u8>>();
    if !metric.is_ranking() {
        return tree_bytes + row_count * (BYTES_PER_ROW + repeats * size_of::<u32>());
    }
    let output_count = row_count * trees.first().map_or(0, |tree| tree.schema().n_outputs());
    let stored_count = MAX_STORED_OUTPUTS.min(output_count.saturating_mul(feature_count));
    let copied_count = data
        .features()
        .as_sparse()
        .map_or(row_count * feature_count, |matrix| 2 * matrix.count_entries());
    let curve_count = rayon::current_num_threads().min(feature_count).min(trees.len());
    tree_bytes
        + (2 * output_count + 2 * stored_count + copied_count) * size_of::<f64>()
        + row_count * (BYTES_PER_ROW + curve_count * CURVE_BYTES_PER_ROW)
}

/// The rows of `data` whose weight is positive.
pub(crate) fn list_weighted_rows(data: &Dataset<'_>) -> Vec<usize> {
    (0..data.n_rows()).filter(|&row| data.weight(row) > 0.0).collect()
}

/// Shuffles each feature among `rows`, and predicts them again.
struct Shuffler<'a> {
    trees: &'a [Tree],
    features: &'a Rows<'a>,
    rows: &'a [usize],
    seed: u64,
}

impl Shuffler<'_> {
    /// For each repeat and each feature, how much worse the metric is when the feature is shuffled.
    fn compute_decreases(
        &self,
        scorer: &OutputScorer<'_, '_>,
        repeats: usize,
    ) -> Result<Vec<Vec<f64>>> {
        let permuter = SparsePermuter::new(self.trees, self.features, self.rows)?;
        match scorer.metric.is_ranking() {
            true => self.compute_ranking_decreases(scorer, permuter, repeats),
            false => self.compute_loss_increases(scorer, permuter, repeats),
        }
    }

    /// For each index into `rows`, the index that it takes a feature's value from.
    fn create_permutation(&self, repeat: usize) -> Vec<u32> {
        unwind_if_cancelled();
        let mut sources = Vec::from_iter(0..self.rows.len() as u32);
        Random::new(Random::derive(self.seed, repeat as u64)).shuffle(&mut sources);
        sources
    }

    fn compute_loss_increases(
        &self,
        scorer: &OutputScorer<'_, '_>,
        permuter: Option<SparsePermuter<'_>>,
        repeats: usize,
    ) -> Result<Vec<Vec<f64>>> {
        let Self { trees, rows, .. } = *self;
        let total_weight: f64 = rows.iter().map(|&row| scorer.data.weight(row)).sum();
        if let Some(permuter) = permuter {
            let compute_loss = |index: usize, sums: &[f64]| {
                scorer.compute_loss(rows[index], sums, trees.len(), &mut Vec::new())
            };
            let compute_increases = |repeat| {
                let sources = self.create_permutation(repeat);
                let increases = permuter.compute_loss_increases(&sources, compute_loss);
                increases.iter().map(|increase| increase / total_weight).collect()
            };
            return Ok((0..repeats).map(compute_increases).collect());
        }
        let (feature_count, width) = (self.features.n_features(), trees[0].schema().n_outputs());
        let sum_losses = |block_rows: &[usize], sums: &[f64]| -> f64 {
            let (rows, mut scratch) = (block_rows.iter().zip(sums.chunks(width)), Vec::new());
            rows.map(|(&row, sums)| scorer.compute_loss(row, sums, trees.len(), &mut scratch)).sum()
        };
        let mut increases = vec![vec![0.0; feature_count]; repeats];
        self.visit_blocks(
            0..repeats,
            0..feature_count,
            sum_losses,
            |repeat, feature, original, loss| {
                increases[repeat][feature] +=
                    loss.map_or(0.0, |loss| loss - original) / total_weight;
            },
        )?;
        Ok(increases)
    }

    /// A ranking metric needs the outputs of all rows at once. To bound their memory, the features
    /// are processed in chunks.
    fn compute_ranking_decreases(
        &self,
        scorer: &OutputScorer<'_, '_>,
        permuter: Option<SparsePermuter<'_>>,
        repeats: usize,
    ) -> Result<Vec<Vec<f64>>> {
        let compute_metric = scorer.create_metric_function(self.rows, self.trees.len());
        let selected_rows = self.features.select(self.rows);
        let means = BatchPredictor::new(self.trees, &selected_rows)?.compute_outputs()?;
        let original_sums =
            Vec::from_iter(means.values().iter().map(|mean| mean * self.trees.len() as f64));
        let (feature_count, output_count) = (self.features.n_features(), original_sums.len());
        let original_score = compute_metric(original_sums)?;
        let compute_decrease = |sums: Option<Vec<f64>>| -> Result<f64> {
            sums.map_or(Ok(0.0), |sums| Ok(original_score - compute_metric(sums)?))
        };
        let compute_repeat = |repeat: usize| -> Result<Vec<f64>> {
            if let Some(permuter) = &permuter {
                let sources = self.create_permutation(repeat);
                return permuter
                    .map_permuted_sums(&sources, compute_decrease)
                    .into_iter()
                    .collect();
            }
            let (chunk_size, mut decreases) =
                (MAX_STORED_OUTPUTS.div_ceil(output_count), Vec::new());
            for start in (0..feature_count).step_by(chunk_size) {
                let features = start..feature_count.min(start + chunk_size);
                // For each feature, whether any output can have changed, and the output sums.
                let mut variants = vec![(false, Vec::new()); features.len()];
                let copy_sums = |_: &[usize], sums: &[f64]| sums.to_vec();
                self.visit_blocks(
                    repeat..repeat + 1,
                    features,
                    copy_sums,
                    |_, feature, original, sums| {
                        let (is_changed, all_sums) = &mut variants[feature - start];
                        *is_changed |= sums.is_some();
                        all_sums.extend_from_slice(sums.unwrap_or(original));
                    },
                )?;
                let variants =
                    variants.into_par_iter().map(|(is_changed, sums)| is_changed.then_some(sums));
                decreases.extend(variants.map(compute_decrease).collect::<Result<Vec<_>>>()?);
            }
            Ok(decreases)
        };
        (0..repeats).map(compute_repeat).collect()
    }

    /// For each block of rows in order, calls `visit(repeat, feature, original, shuffled)` with the
    /// results of `summarize(block_rows, sums)`. `shuffled` is `None` if no path tests the feature.
    fn visit_blocks<T: Send>(
        &self,
        repeats: Range<usize>,
        shuffled_features: Range<usize>,
        summarize: impl Fn(&[usize], &[f64]) -> T + Sync,
        mut visit: impl FnMut(usize, usize, &T, Option<&T>),
    ) -> Result<()> {
        const CACHE_WORDS: usize = 128 * 1024;
        let Self { trees, features, rows, .. } = *self;
        let (feature_count, width) = (features.n_features(), trees[0].schema().n_outputs());
        let list_source_rows = |repeat| -> Vec<u32> {
            let sources = self.create_permutation(repeat).into_iter();
            sources.map(|index| rows[index as usize] as u32).collect()
        };
        let permutations = Vec::from_iter(repeats.clone().map(list_source_rows));
        let tree_indices: Vec<_> = trees.par_iter().map(TreeIndex::new).collect();
        let block_size =
            (CACHE_WORDS / (feature_count + width)).min(MAX_PATHS / trees.len()).clamp(64, 8192);
        for (start, block_rows) in (0..).step_by(block_size).zip(rows.chunks(block_size)) {
            let get_value =
                |(index, feature): (usize, usize)| features.get(block_rows[index], feature);
            let values = Array2::from_shape_fn((block_rows.len(), feature_count), get_value);
            let input = Rows::from(values.view());
            let predictor = PerturbationPredictor::new(trees, &tree_indices, &values, &input)?;
            let original = summarize(block_rows, &predictor.sums);
            for (first_repeat, permutations) in
                repeats.clone().step_by(MAX_VARIANTS).zip(permutations.chunks(MAX_VARIANTS))
            {
                let summarize_variants = |block: &mut RowBlock<'_>, feature: usize| {
                    if !predictor.depends_on(feature) {
                        return Ok(Vec::new());
                    }
                    let get_replacement = |(variant, index): (usize, usize)| {
                        features.get(permutations[variant][start + index] as usize, feature)
                    };
                    let shape = (permutations.len(), block_rows.len());
                    let replacements = Array2::from_shape_fn(shape, get_replacement);
                    let variants = predictor.predict_variants(block, feature, &replacements)?;
                    Ok(variants.iter().map(|sums| summarize(block_rows, sums)).collect())
                };
                let summaries: Vec<Vec<T>> = (shuffled_features.clone().into_par_iter())
                    .map_init(|| predictor.load_block(), summarize_variants)
                    .collect::<Result<_>>()?;
                for (feature, summaries) in shuffled_features.clone().zip(summaries) {
                    for variant in 0..permutations.len() {
                        visit(first_repeat + variant, feature, &original, summaries.get(variant));
                    }
                }
            }
        }
        Ok(())
    }
}
