//! Samples a node's features, and searches them by the policy's method.

use arboret_data::{Random, Schema};
use arboret_model::Criterion;
use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::best_split::BestSplit;
use super::context::{FeatureBatch, NodeContext, TreeContext};
use super::exhaustive::ExhaustiveSearch;
use super::gain_ratio::GainRatioSearch;
use super::grouped::GroupSearch;
use super::random::RandomSearch;
use super::sparse::{NodeEntries, SparseFilter};
use crate::Result;
use crate::node_rows::NodeRows;
use crate::objective::{AnyObjective, GroupScorer, Scorer};
use crate::policy::{Constraints, FeatureOrder, FeatureSampler, SearchMethod, ValueBounds};

/// A smaller node takes too little time to poll the observer.
const MIN_OBSERVED_ROWS: usize = 256;

/// The buffers of one thread's searches.
pub struct Searcher {
    pub scorer: Scorer,
    pub sampler: FeatureSampler,
    pub exhaustive: ExhaustiveSearch,
    random: RandomSearch,
    gain_ratio: GainRatioSearch,
    /// It replaces the other searches for several targets and for absolute error.
    grouped: Option<Box<GroupSearch>>,
    pub node_entries: NodeEntries,
    sparse_filter: SparseFilter,
}

impl Searcher {
    pub fn new(
        objective: &AnyObjective,
        criterion: &Criterion,
        schema: &Schema,
        constraints: &Constraints,
    ) -> Self {
        Self {
            scorer: Scorer::new(objective.clone()),
            sampler: FeatureSampler::new(schema.features().len()),
            exhaustive: ExhaustiveSearch::default(),
            random: RandomSearch::default(),
            gain_ratio: GainRatioSearch::new(objective),
            node_entries: NodeEntries::default(),
            sparse_filter: SparseFilter::new(GroupScorer::is_required(criterion, schema)),
            grouped: GroupScorer::is_required(criterion, schema).then(|| {
                GroupSearch::new(GroupScorer::new(criterion, schema, constraints.min_leaf_rows > 1))
                    .into()
            }),
        }
    }

    #[inline(always)]
    pub fn get_group_scorer(&self) -> Option<&GroupScorer> {
        self.grouped.as_ref().map(|grouped| &grouped.scorer)
    }

    /// Converts a gain of the last node that was searched to the units of the data.
    pub fn to_real_gain(&self, gain: f64) -> f64 {
        match self.get_group_scorer() {
            Some(group_scorer) => group_scorer.to_real_gain(&self.scorer, gain),
            None => self.scorer.to_real_gain(gain),
        }
    }

    /// Sets `best` to the best candidate of the sampled features. If they have none, it samples
    /// more, one at a time.
    #[inline(always)]
    pub fn search_node<S: Simd>(
        &mut self,
        simd: S,
        tree: &TreeContext<'_>,
        rows: &NodeRows,
        seed: u64,
        bounds: ValueBounds,
        best: &mut BestSplit,
    ) -> Result<()> {
        match self.grouped.is_none() && tree.ranks.get_sparse().is_none() {
            true => self.search_features::<S, true>(simd, tree, rows, seed, bounds, best),
            false => self.search_features::<S, false>(simd, tree, rows, seed, bounds, best),
        }
    }

    /// `IS_PLAIN` compiles out the sparse and the grouped search, whose tests would cost a forest of
    /// dense rows several percent of its time.
    #[simd]
    fn search_features<S: Simd, const IS_PLAIN: bool>(
        &mut self,
        simd: S,
        tree: &TreeContext<'_>,
        rows: &NodeRows,
        seed: u64,
        bounds: ValueBounds,
        best: &mut BestSplit,
    ) -> Result<()> {
        let mut random = Random::new(seed);
        let mut grouped = self.grouped.as_deref_mut().filter(|_| !IS_PLAIN);
        let sparse = tree.ranks.get_sparse().filter(|_| !IS_PLAIN);
        if let Some(grouped) = &mut grouped {
            grouped.load_node(simd, tree, rows, bounds, &mut self.scorer);
        } else {
            self.scorer.load_node(simd, rows, tree.has_integer_weights, tree.get_leaf_limits());
            if !tree.monotonic.is_empty() {
                self.scorer.load_value_bounds(bounds);
            }
        }
        best.reset(self.scorer.tolerance);
        let (node, method) = (NodeContext { tree, rows, scorer: &self.scorer }, tree.policy.search);
        if method == SearchMethod::Exhaustive && grouped.is_none() {
            self.exhaustive.prepare_node(simd, node);
        }
        if let Some(ranks) = sparse {
            self.node_entries.load_node(ranks, rows, tree.constraints.sampled_feature_count);
        }
        self.sampler.reset();
        let (mut searched_count, mut sample_size) = (0, tree.constraints.sampled_feature_count);
        while searched_count < tree.cardinalities.len() && !best.is_sufficient() {
            if searched_count > 0 && matches!(tree.feature_order, FeatureOrder::Only(_)) {
                break;
            }
            let features =
                self.sampler.sample_in_order(&tree.feature_order, sample_size, &mut random);
            let sampled = FeatureBatch { features, first_position: searched_count };
            let (batch_size, entries) = (get_batch_size(method, rows.len), &mut self.node_entries);
            if sparse.is_some() {
                self.sparse_filter
                    .select_features(simd, node, entries, features, batch_size, best)?;
            }
            let mut remaining = sampled;
            while let Some(batch) = match sparse {
                Some(_) => self.sparse_filter.take_batch(sampled, batch_size),
                None => remaining.take_batch(batch_size),
            } {
                if rows.len >= MIN_OBSERVED_ROWS {
                    tree.observer.check()?;
                }
                match (method, &mut grouped) {
                    (SearchMethod::Random, Some(grouped)) => {
                        grouped.search_random(simd, node, batch, &mut random, best)
                    }
                    (_, Some(grouped)) => grouped.search_all(simd, node, batch, best),
                    (SearchMethod::Exhaustive, None) => {
                        self.exhaustive.search_batch(simd, node, batch, best)
                    }
                    (SearchMethod::Random, None) => {
                        self.random.search_batch(simd, node, batch, entries, &mut random, best)
                    }
                    (SearchMethod::GainRatio, None) => {
                        self.gain_ratio.search_batch(simd, node, batch, entries, best)
                    }
                }
            }
            searched_count += features.len();
            sample_size = 1;
        }
        Ok(())
    }
}

/// The maximum number of features in a batch, which bounds the memory of their ranks.
#[inline(always)]
pub(super) fn get_batch_size(method: SearchMethod, row_count: usize) -> usize {
    match (method, row_count) {
        // Each feature is compared with the average of all.
        (SearchMethod::GainRatio, _) => usize::MAX,
        (_, 0..=4096) => 32,
        (_, 4097..=1_000_000) => 8,
        _ => 2,
    }
}
