//! The search by cross-validation, for rows that are not independent.

use arboret_data::folds::{Folds, Split};
use arboret_data::metrics::{Metric, MetricOptions, argmax};
use arboret_data::{Dataset, Error as DataError};
use arboret_tree::FeatureStore;
use ndarray::{ArrayView2, Axis};

use super::grid::{Setting, list_settings};
use super::search::{MIN_Z_SCORE, Search, SearchObserver, Trial};
use crate::selection::{Sample, list_candidate_strengths, predict_by_strength};
use crate::{ForestParams, Hooks, Result, Shrinkage, Training};

/// The number of trees of each setting in each fold.
const MAX_TREE_COUNT: usize = 32;

/// The metric of one fold, by setting and then by strength of shrinkage.
type FoldScores = Vec<Vec<f64>>;

impl ForestParams {
    /// Tries the settings of [`tune`](Self::tune) by cross-validation, for grouped or time-ordered
    /// rows, whose out-of-bag scores are too good. Each setting has up to 32 trees in each fold.
    ///
    /// The folds also choose the strength of [`Shrinkage::Auto`]. A calibration is fitted out of
    /// bag, so the search does not enable it. Folds in which `metric` is undefined are skipped.
    ///
    /// # Errors
    ///
    /// As [`fit_with`](Self::fit_with), if `folds` or `metric` does not suit `data`, or if `metric`
    /// is undefined in every fold.
    pub fn tune_by_folds(
        &self,
        data: &Dataset<'_>,
        metric: Metric,
        folds: &Folds,
        hooks: Hooks<'_>,
    ) -> Result<Search> {
        let (settings, start) = list_settings(self, data)?;
        self.check(data.schema())?;
        metric.check(data.schema())?;
        let weights = self.tree.row_weights(data)?;
        let rows = Vec::from_iter((0..weights.len()).filter(|&row| weights[row] > 0.0));
        let splits = folds.split_rows(data, &rows, self.tree.seed)?;
        let tree_count = self.n_trees.min(MAX_TREE_COUNT);
        let total = 1 + splits.count() * settings.len() * tree_count;
        let hooks = Hooks { observer: &SearchObserver::with_total(hooks.observer, total), ..hooks };
        // One tree on all rows validates the targets, and gives the scale of the strengths.
        let probe = self.grow_part(&FeatureStore::new(data), 0..1, Training::SCHEME, hooks)?;
        let fixed_strength = self.shrinkage.get_fixed_strength(data.schema());
        let list_candidates = || -> Result<_> {
            let sample = Sample::new(self, data.into(), Training::SCHEME)?;
            Ok(list_candidate_strengths(&sample, &probe.trees()[0], 0))
        };
        let candidates = fixed_strength.is_none().then(list_candidates).transpose()?;
        let strengths =
            Vec::from_iter(fixed_strength.into_iter().chain(candidates.into_iter().flatten()));
        let positive_class = probe.ensemble().get_positive_class();
        let options = MetricOptions { positive_class, decision_rule: None };

        let score_fold = |Split { train, test }: Split| -> Result<FoldScores> {
            let (training, held_out) = (data.select(&train)?, data.select(&test)?);
            let (store, schema) = (FeatureStore::new(&training), data.schema());
            let test_weights = Vec::from_iter(test.iter().map(|&row| weights[row]));
            let score_setting = |setting: &Setting| {
                let params = setting.apply(self).quantile_forest(false);
                let mut model =
                    params.grow_part(&store, 0..tree_count, Training::SCHEME, hooks)?.ensemble;
                let compute_score = |outputs: ArrayView2<'_, f64>| {
                    Ok(metric.compute_with(
                        schema,
                        held_out.targets(),
                        outputs,
                        Some(&test_weights),
                        options,
                    )?)
                };
                // Without shrinkage, probabilities often tie, and only `outputs` rounds as a prediction does.
                model.set_shrinkage(strengths[0])?;
                let mut scores = vec![compute_score(model.outputs(&held_out)?.values().view())];
                if let Some(candidates) = candidates {
                    let outputs = predict_by_strength(&model, &held_out, candidates)?;
                    let lanes = outputs.axis_iter(Axis(2)).skip(1);
                    scores
                        .extend(lanes.map(|lane| compute_score(lane.as_standard_layout().view())));
                }
                scores.into_iter().collect()
            };
            settings.iter().map(score_setting).collect()
        };
        let (mut fold_scores, mut undefined) = (Vec::new(), None);
        for fold in 0..splits.count() {
            match score_fold(splits.get_split(fold)) {
                Err(error @ crate::Error::Data(DataError::UndefinedMetric { .. })) => {
                    undefined = Some(error)
                }
                scores => fold_scores.push(scores?),
            }
        }
        if let Some(error) = undefined.filter(|_| fold_scores.is_empty()) {
            return Err(error);
        }

        let sign = if metric.is_higher_better() { 1.0 } else { -1.0 };
        let trials = summarize_folds(&fold_scores, &settings, start, &strengths, sign, tree_count);
        let gains =
            Vec::from_iter(trials.iter().map(|trial| sign * (trial.score - trials[start].score)));
        let best = argmax(&gains);
        let chosen =
            if gains[best] > MIN_Z_SCORE * trials[best].standard_error { best } else { start };
        let mut params = if chosen == start { self.clone() } else { settings[chosen].apply(self) };
        if params.shrinkage == Shrinkage::Auto {
            params.shrinkage = Shrinkage::Fixed(trials[chosen].shrinkage);
        }
        Ok(Search { metric, trials, start, chosen, params, fold_count: Some(fold_scores.len()) })
    }
}

/// The trial of each setting at its best strength. `sign` is -1 if a lower score is better.
fn summarize_folds(
    folds: &[FoldScores],
    settings: &[Setting],
    start: usize,
    strengths: &[f64],
    sign: f64,
    tree_count: usize,
) -> Vec<Trial> {
    let fold_count = folds.len() as f64;
    let compute_mean = |setting: usize, strength: usize| {
        folds.iter().map(|fold| fold[setting][strength]).sum::<f64>() / fold_count
    };
    let select_strength = |setting: usize| {
        argmax(&Vec::from_iter(
            (0..strengths.len()).map(|index| sign * compute_mean(setting, index)),
        ))
    };
    let start_strength = select_strength(start);
    let create_trial = |(index, setting): (usize, &Setting)| {
        let strength = select_strength(index);
        let score = compute_mean(index, strength);
        let mean_difference = score - compute_mean(start, start_strength);
        let differences =
            folds.iter().map(|fold| fold[index][strength] - fold[start][start_strength]);
        let squares: f64 =
            differences.map(|difference| (difference - mean_difference).powi(2)).sum();
        Trial {
            max_features: setting.max_features,
            min_samples_leaf: setting.min_samples_leaf,
            shrinkage: strengths[strength],
            tree_count,
            score,
            standard_error: (squares / fold_count / (fold_count - 1.0).max(1.0)).sqrt(),
        }
    };
    settings.iter().enumerate().map(create_trial).collect()
}
