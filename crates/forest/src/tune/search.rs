//! The rounds of the race, and its result.

use std::sync::atomic::{AtomicUsize, Ordering};

use arboret_data::Dataset;
use arboret_data::metrics::Metric;
use arboret_tree::Observer;
use rayon::prelude::*;

use super::contender::{Contender, Evaluation, Scoring};
use super::grid::list_settings;
use crate::selection::Sample;
use crate::{ForestParams, Hooks, Result, Sampling, Shrinkage, Training};

struct Round {
    /// The number of settings that compete with the starting one.
    challenger_count: usize,
    /// The number of trees that each of them has afterwards.
    tree_count: usize,
}

const ROUNDS: [Round; 3] = [
    Round { challenger_count: usize::MAX, tree_count: 6 },
    Round { challenger_count: 3, tree_count: 16 },
    Round { challenger_count: 1, tree_count: 36 },
];
/// The gain over the starting setting that the last challenger needs, in standard errors.
pub(super) const MIN_Z_SCORE: f64 = 1.0;

/// A setting that was tried.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// The number of features sampled at each node.
    pub max_features: usize,
    /// The minimum number of rows in a leaf.
    pub min_samples_leaf: usize,
    /// The best strength of shrinkage for this setting.
    pub shrinkage: f64,
    /// The number of trees that it had when it was dropped, or at the end.
    pub tree_count: usize,
    /// The out-of-bag [metric](Search::metric). Only the last round's scores include a
    /// calibration. R², and the Brier score without one, are estimates for the full number of trees;
    /// other scores are those of `tree_count` trees.
    pub score: f64,
    /// The standard error of the difference from the starting setting's score in the same round.
    pub standard_error: f64,
}

/// The result of [`ForestParams::tune`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Search {
    /// What the settings were compared by.
    pub metric: Metric,
    /// Every setting, in ascending order of `max_features`, then leaf size.
    pub trials: Vec<Trial>,
    /// The position of the setting that the search started from.
    pub start: usize,
    /// The position of the last challenger if it beats the start by one standard error, or else of
    /// the start.
    pub chosen: usize,
    /// The parameters with the chosen setting and shrinkage, and with
    /// [`calibrate`](field@ForestParams::calibrate) wherever it applies.
    pub params: ForestParams,
    /// The number of folds whose mean the scores are; `None` if they are out of bag.
    pub fold_count: Option<usize>,
}

impl ForestParams {
    /// Tries half, twice and four times the features of these parameters, with leaves of 1, 5 and
    /// 20 rows, by the [default metric](Self::get_default_metric). It also chooses the strength of
    /// [`Shrinkage::Auto`]. Parameters that use every row are searched on bootstrap samples.
    ///
    /// # Errors
    ///
    /// As [`fit`](Self::fit), or if no row is out of bag.
    pub fn tune(&self, data: &Dataset<'_>) -> Result<Search> {
        self.tune_with(data, Hooks::default())
    }

    /// As [`tune`](Self::tune), with `hooks`. Progress is reported over all the trees.
    ///
    /// # Errors
    ///
    /// As [`tune`](Self::tune), or if a hook cancels or fails.
    pub fn tune_with(&self, data: &Dataset<'_>, hooks: Hooks<'_>) -> Result<Search> {
        self.tune_by_metric(data, self.get_default_metric(data.schema()), hooks)
    }

    /// As [`tune_with`](Self::tune_with), by `metric`. The first round has too few trees for most
    /// metrics, so it always ranks the settings by their estimated squared error.
    ///
    /// # Errors
    ///
    /// As `tune_with`, or if `metric` does not suit the target.
    pub fn tune_by_metric(
        &self,
        data: &Dataset<'_>,
        metric: Metric,
        hooks: Hooks<'_>,
    ) -> Result<Search> {
        let (settings, start) = list_settings(self, data)?;
        self.check(data.schema())?;
        metric.check(data.schema())?;
        let params =
            self.clone().calibrate(self.find_calibration_obstacle(data.schema()).is_none());
        let sampling =
            if self.sampling == Sampling::All { Sampling::Bootstrap } else { self.sampling };
        let search_params = params.clone().sampling(sampling);
        let store = self.tree_params(data.schema()).build_store(data, hooks.observer)?;
        let sample = Sample::new(&search_params, data.into(), Training::SCHEME)?;
        let scoring = Scoring { sample, schema: data.schema().clone(), metric };
        let observer = &SearchObserver::new(hooks.observer, settings.len(), self.n_trees);

        let create_contender =
            |index: usize| (index, Contender::new(settings[index].apply(&search_params)));
        // The starting setting is first.
        let order =
            std::iter::once(start).chain((0..settings.len()).filter(|&index| index != start));
        let mut contenders = Vec::from_iter(order.map(create_contender));
        let mut trials = vec![None; settings.len()];
        for (number, round) in ROUNDS.iter().enumerate() {
            contenders.truncate(round.challenger_count.saturating_add(1));
            let (tree_count, is_last) =
                (round.tree_count.min(self.n_trees), number + 1 == ROUNDS.len());
            let advance = |(_, contender): &mut (usize, Contender)| {
                contender.advance(
                    &store,
                    &scoring,
                    tree_count,
                    is_last,
                    Hooks { observer, ..hooks },
                )
            };
            let evaluations: Vec<Evaluation> =
                contenders.par_iter_mut().with_max_len(1).map(advance).collect::<Result<_>>()?;
            for (&(index, _), evaluation) in contenders.iter().zip(&evaluations) {
                trials[index] = Some(Trial {
                    max_features: settings[index].max_features,
                    min_samples_leaf: settings[index].min_samples_leaf,
                    shrinkage: evaluation.strength,
                    tree_count,
                    score: evaluation.score,
                    standard_error: if index == start {
                        0.0
                    } else {
                        evaluation.compute_standard_error(&evaluations[0])
                    },
                });
            }
            let sign = if metric.is_higher_better() { -1.0 } else { 1.0 };
            let get_key = |evaluation: &Evaluation| {
                if number == 0 { evaluation.loss } else { sign * evaluation.score }
            };
            let mut ranked = Vec::from_iter(evaluations.iter().map(get_key).zip(contenders));
            ranked[1..].sort_by(|a, b| a.0.total_cmp(&b.0));
            contenders = ranked.into_iter().map(|(_, contender)| contender).collect();
        }

        let trials = Vec::from_iter(trials.into_iter().flatten());
        let is_significant = |&index: &usize| {
            let Trial { score, standard_error, .. } = trials[index];
            scoring.is_better(score, trials[start].score)
                && (score - trials[start].score).abs() > MIN_Z_SCORE * standard_error
        };
        let chosen =
            contenders.iter().map(|&(index, _)| index).find(is_significant).unwrap_or(start);
        let mut params = if chosen == start { params } else { settings[chosen].apply(&params) };
        if params.shrinkage == Shrinkage::Auto {
            params.shrinkage = Shrinkage::Fixed(trials[chosen].shrinkage);
        }
        Ok(Search { metric, trials, start, chosen, params, fold_count: None })
    }
}

/// Reports the trees of all the settings as one job.
pub(super) struct SearchObserver<'a> {
    observer: &'a dyn Observer,
    finished_count: AtomicUsize,
    total: usize,
}

impl<'a> SearchObserver<'a> {
    fn new(observer: &'a dyn Observer, setting_count: usize, max_tree_count: usize) -> Self {
        let (mut total, mut previous_count) = (0, 0);
        for round in &ROUNDS {
            let tree_count = round.tree_count.min(max_tree_count);
            let contender_count = setting_count.min(round.challenger_count.saturating_add(1));
            total +=
                contender_count * (tree_count - std::mem::replace(&mut previous_count, tree_count));
        }
        Self::with_total(observer, total)
    }

    /// An observer of `total` trees.
    pub(super) fn with_total(observer: &'a dyn Observer, total: usize) -> Self {
        Self { observer, finished_count: AtomicUsize::new(0), total }
    }
}

impl Observer for SearchObserver<'_> {
    fn progress(&self, _: usize, _: usize) {
        self.observer.progress(self.finished_count.fetch_add(1, Ordering::Relaxed) + 1, self.total);
    }

    fn is_cancelled(&self) -> bool {
        self.observer.is_cancelled()
    }
}
