//! Removes the sparse columns that cannot have a node's best split.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::candidates::push_candidates;
use super::node_entries::NodeEntries;
use crate::Result;
use crate::objective::INVALID_GAIN;
use crate::policy::SearchMethod;
use crate::search::best_split::BestSplit;
use crate::search::context::{FeatureBatch, NodeContext};
use crate::search::sweep::Sweep;
use crate::store::{ColumnStorage, SparseRanks};

/// A sampled feature that was not removed.
#[derive(Clone, Copy)]
struct RetainedFeature {
    /// The index among the sampled features.
    index: usize,
    /// Its best gain, if it was swept.
    gain: Option<f64>,
}

#[derive(Default)]
pub struct SparseFilter {
    /// Whether the grouped search is used. Its gains are not those of the node's scorer.
    is_grouped: bool,
    retained: Vec<RetainedFeature>,
    /// The number of `retained` that have been returned in batches.
    returned_count: usize,
    batch_features: Vec<u32>,
    sweep: Sweep,
}

impl SparseFilter {
    pub fn new(is_grouped: bool) -> Self {
        Self { is_grouped, ..Self::default() }
    }

    /// Selects the `features` that [`Self::take_batch`] returns. `best` supplies the tolerance of
    /// ties.
    #[inline(always)]
    pub fn select_features<S: Simd>(
        &mut self,
        simd: S,
        node: NodeContext<'_>,
        entries: &mut NodeEntries,
        features: &[u32],
        batch_size: usize,
        best: &BestSplit,
    ) -> Result<()> {
        let Some(ranks) = node.tree.ranks.get_sparse() else { return Ok(()) };
        let method = (!self.is_grouped).then_some(node.tree.policy.search);
        let sweeps_columns = method == Some(SearchMethod::Exhaustive) && features.len() > 1;
        // A column that is scanned later is not also scanned here.
        let scans_columns = sweeps_columns || method == Some(SearchMethod::Random);
        self.retain_features(ranks, features, |feature| {
            match scans_columns || entries.is_linked() {
                true => entries.may_have_entries(feature),
                false => !entries.list_entries(ranks, node.rows, feature).is_empty(),
            }
        });
        if sweeps_columns && self.retained.len() > 1 {
            self.remove_losing_features(simd, node, entries, features, batch_size, best)?;
        }
        Ok(())
    }

    /// Retains those of `features` that are not sparse and numeric, or for which `has_entries`.
    #[inline(always)]
    fn retain_features(
        &mut self,
        ranks: &SparseRanks<'_>,
        features: &[u32],
        mut has_entries: impl FnMut(u32) -> bool,
    ) {
        self.retained.clear();
        self.returned_count = 0;
        for (index, &feature) in features.iter().enumerate() {
            if ranks.get_storage(feature) != ColumnStorage::SparseNumeric || has_entries(feature) {
                self.retained.push(RetainedFeature { index, gain: None });
            }
        }
    }

    /// Removes the retained sparse numeric features whose best gain loses to that of another.
    #[simd]
    fn remove_losing_features<S: Simd>(
        &mut self,
        simd: S,
        node: NodeContext<'_>,
        node_entries: &mut NodeEntries,
        features: &[u32],
        batch_size: usize,
        best: &BestSplit,
    ) -> Result<()> {
        const PREFETCH_DISTANCE: usize = 2;
        const OBSERVER_INTERVAL: usize = 4096;
        let Some(ranks) = node.tree.ranks.get_sparse() else { return Ok(()) };
        let (mut max_gain, mut max_index) = (INVALID_GAIN, 0);
        // Twice the tolerance, because the other kernels may round a gain differently.
        let get_min_gain = |gain| best.get_min_tied_score(best.get_min_tied_score(gain));
        for position in 0..self.retained.len() {
            if position % OBSERVER_INTERVAL == OBSERVER_INTERVAL - 1 {
                node.tree.observer.check()?;
            }
            if !node_entries.is_linked()
                && let Some(later) = self.retained.get(position + PREFETCH_DISTANCE)
            {
                ranks.prefetch_column(features[later.index]);
            }
            let index = self.retained[position].index;
            let feature = features[index];
            let Some(groups) = node_entries.load_groups(node, feature) else { continue };
            let has_values = !(groups.negative.is_empty() && groups.positive.is_empty());
            let side_count = if groups.missing.is_empty() { usize::from(has_values) } else { 2 };
            let mut gain = INVALID_GAIN;
            for missing_right in [false, true].into_iter().take(side_count) {
                self.sweep.reset(node.scorer);
                self.sweep.monotonicity = node.tree.monotonic.get(feature);
                push_candidates(simd, &mut self.sweep, node.scorer, groups, missing_right);
                let result = self.sweep.finish(simd, node.scorer, best, get_min_gain(max_gain));
                gain = result.map_or(gain, |result| gain.max(result.gain));
            }
            self.retained[position].gain = Some(gain);
            if gain > max_gain {
                (max_gain, max_index) = (gain, index);
            }
        }
        // A feature in a later batch than the first maximum would lose the tie.
        let (min_gain, max_batch) = (get_min_gain(max_gain), max_index / batch_size);
        self.retained.retain(|&RetainedFeature { index, gain }| {
            gain.is_none_or(|gain| gain >= min_gain && index / batch_size <= max_batch)
        });
        Ok(())
    }

    /// The retained features of the next `batch_size` of `sampled` that have any.
    #[inline(always)]
    pub fn take_batch(
        &mut self,
        sampled: FeatureBatch<'_>,
        batch_size: usize,
    ) -> Option<FeatureBatch<'_>> {
        let remaining = &self.retained[self.returned_count..];
        let start = remaining.first()?.index / batch_size * batch_size;
        let batch = remaining.iter().take_while(|feature| feature.index - start < batch_size);
        self.batch_features.clear();
        self.batch_features.extend(batch.map(|feature| sampled.features[feature.index]));
        self.returned_count += self.batch_features.len();
        let first_position = sampled.first_position + start;
        Some(FeatureBatch { features: &self.batch_features, first_position })
    }
}
