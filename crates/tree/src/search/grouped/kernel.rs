use arboret_data::{Random, to_sort_key};
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::categories::CategoryGroups;
use super::numbering::{RankNumbering, count_lower_ranks};
use crate::node_rows::NodeRows;
use crate::objective::{CandidateList, CandidateLists, Enumeration, GroupScorer, Scorer};
use crate::policy::ValueBounds;
use crate::search::best_split::{BestSplit, SearchedFeature, SplitCandidate, find_max_score};
use crate::search::context::{FeatureBatch, NodeContext, TreeContext};
use crate::search::random::{draw_threshold, to_category_rank};
use crate::simd::buffer::Buffer;
use crate::simd::lanes::{LANES, WIDE_LANES};
use crate::store::RankTable;

/// Lists are scored once they have this many candidates or rows, so that they stay in the cache.
const MAX_PENDING_LEN: usize = 1024;

pub struct GroupSearch {
    pub scorer: GroupScorer,
    /// The lists that are not scored yet, and what the candidates of each one test.
    candidates: CandidateLists,
    tests: Vec<(SearchedFeature, ListTest)>,
    ranks: Buffer<i32>,
    values: Buffer<f64>,
    gains: Buffer<f64>,
    numbering: RankNumbering,
    categories: CategoryGroups,
}

#[derive(Clone, Copy)]
enum ListTest {
    /// The groups are in the order of the ranks that start at `ranks_start`.
    Rank { ranks_start: usize, missing_right: bool },
    /// The groups are the values up to `threshold`, the missing values, and the rest.
    Value { threshold: f64 },
    /// The groups are those of [`GroupSearch::categories`]. Such a list is scored alone.
    Categories { gain_penalty: f64 },
}

impl GroupSearch {
    pub fn new(scorer: GroupScorer) -> Self {
        let (candidates, tests, ranks, values, gains, numbering, categories) = Default::default();
        Self { scorer, candidates, tests, ranks, values, gains, numbering, categories }
    }

    /// Loads a node into the scorer, and its weights into `base`.
    #[simd]
    pub fn load_node<S: Simd>(
        &mut self,
        simd: S,
        tree: &TreeContext<'_>,
        rows: &NodeRows,
        bounds: ValueBounds,
        base: &mut Scorer,
    ) {
        base.load_node_weights(simd, rows, tree.has_integer_weights, tree.get_leaf_limits());
        self.scorer.load_node(simd, rows, tree.get_targets(), bounds, base);
    }

    /// Offers the best candidate of `batch`.
    #[simd]
    pub fn search_all<S: Simd>(
        &mut self,
        simd: S,
        node: NodeContext<'_>,
        batch: FeatureBatch<'_>,
        best: &mut BestSplit,
    ) {
        let (table, row_count) = (node.tree.ranks, node.rows.len);
        let stride = row_count.next_multiple_of(WIDE_LANES) + WIDE_LANES;
        let capacity = RankTable::count_output_arrays(batch.features.len()) * stride;
        table.gather_features(
            simd,
            batch.features,
            node.rows,
            stride,
            self.ranks.ensure_capacity(capacity),
        );
        self.candidates.reset(row_count);
        for index in 0..batch.features.len() {
            let (feature, ranks_start) = (batch.get_feature(index), index * stride);
            if node.tree.get_cardinality(feature.column).is_some() {
                self.search_categories(simd, node, feature, ranks_start, None, best);
                continue;
            }
            let (ranks, output) = (&self.ranks[ranks_start..], self.candidates.get_next_groups().0);
            if row_count <= LANES && !table.is_missing(feature.column, 0) {
                // Testing for a constant feature would take longer than scoring it.
                count_lower_ranks(simd, ranks, row_count, output);
                self.push_prefixes(
                    node,
                    feature,
                    row_count,
                    ListTest::Rank { ranks_start, missing_right: false },
                );
                continue;
            }
            let Some(groups) = self.numbering.assign_groups(simd, ranks, row_count, output) else {
                continue;
            };
            self.push_prefixes(
                node,
                feature,
                groups.count,
                ListTest::Rank { ranks_start, missing_right: false },
            );
            if table.is_missing(feature.column, groups.min_rank) {
                let (output, earlier) = self.candidates.get_next_groups();
                let original = &earlier[earlier.len() - output.len()..];
                for (output, &group) in output.iter_mut().zip(original) {
                    *output = if group == 0 { groups.count as u32 } else { group };
                }
                let test = ListTest::Rank { ranks_start, missing_right: true };
                self.push_prefixes(node, feature, groups.count + 1, test);
            }
            if self.tests.len() * row_count >= MAX_PENDING_LEN {
                self.score_lists(simd, node, best);
            }
        }
        self.score_lists(simd, node, best);
    }

    /// Offers the best of one random candidate for each feature of `batch`.
    #[simd]
    pub fn search_random<S: Simd>(
        &mut self,
        simd: S,
        node: NodeContext<'_>,
        batch: FeatureBatch<'_>,
        random: &mut Random,
        best: &mut BestSplit,
    ) {
        let (features, row_count) = (node.tree.features, node.rows.len);
        self.candidates.reset(row_count);
        for index in 0..batch.features.len() {
            let (feature, values) =
                (batch.get_feature(index), self.values.ensure_capacity(row_count));
            if !node.tree.ranks.try_gather_values(
                feature.column,
                node.rows,
                &mut self.ranks,
                values,
            ) {
                for (value, &id) in values.iter_mut().zip(&node.rows.ids[..row_count]) {
                    *value = features.get(id as usize, feature.column as usize);
                }
            }
            if let Some(cardinality) = node.tree.get_cardinality(feature.column) {
                let ranks = self.ranks.ensure_capacity(row_count).iter_mut();
                ranks
                    .zip(&values[..row_count])
                    .for_each(|(rank, &value)| *rank = to_category_rank(value, cardinality));
                self.search_categories(simd, node, feature, 0, Some(random), best);
            } else if let Some(drawn) = draw_threshold(simd, values, row_count, random) {
                let (groups, threshold) = (self.candidates.get_next_groups().0, drawn.threshold);
                for (group, &value) in groups.iter_mut().zip(&*values) {
                    *group = u32::from(value.is_nan()) + 2 * u32::from(value > threshold);
                }
                self.push_prefixes(node, feature, 3, ListTest::Value { threshold });
            }
        }
        self.score_lists(simd, node, best);
    }

    #[inline(always)]
    fn push_prefixes(
        &mut self,
        node: NodeContext<'_>,
        feature: SearchedFeature,
        group_count: usize,
        test: ListTest,
    ) {
        let monotonicity = node.tree.monotonic.get(feature.column);
        self.candidates.push(Enumeration::Prefixes, group_count, monotonicity);
        self.tests.push((feature, test));
    }

    /// Offers the best subset of the categories whose ranks start at `ranks_start`, or a `random` one.
    #[inline(always)]
    fn search_categories<S: Simd>(
        &mut self,
        simd: S,
        node: NodeContext<'_>,
        feature: SearchedFeature,
        ranks_start: usize,
        random: Option<&mut Random>,
        best: &mut BestSplit,
    ) {
        self.score_lists(simd, node, best);
        let ranks = &self.ranks[ranks_start..][..node.rows.len];
        let groups = &mut self.candidates.get_next_groups().0[..node.rows.len];
        let cardinality = node.tree.get_cardinality(feature.column).unwrap_or(0);
        let count = self.categories.assign_groups(ranks, cardinality, groups);
        if count < 2 {
            return;
        }
        let is_corrected = random.is_none() && node.tree.has_high_cardinality(feature.column);
        let gain_penalty =
            if is_corrected { self.scorer.estimate_chance_gain(node.scorer, count) } else { 0.0 };
        if let Some(random) = random {
            self.categories.draw_two_groups(random, ranks, groups);
            self.candidates.push(Enumeration::Prefixes, 2, None);
        } else if count <= CandidateList::MAX_SUBSET_GROUPS {
            self.candidates.push(Enumeration::Subsets, count, None);
        } else {
            let keys = self.scorer.compute_category_keys(node.scorer, groups, count);
            self.categories.sort_groups(&keys, ranks, groups);
            self.candidates.push(Enumeration::Prefixes, count, None);
        }
        self.tests.push((feature, ListTest::Categories { gain_penalty }));
        self.score_lists(simd, node, best);
    }

    /// Offers the best candidate of the pending lists, and removes them.
    #[simd]
    fn score_lists<S: Simd>(&mut self, simd: S, node: NodeContext<'_>, best: &mut BestSplit) {
        let gain_penalty = match self.tests.first() {
            None => return,
            Some(&(_, ListTest::Categories { gain_penalty })) => gain_penalty,
            Some(_) => 0.0,
        };
        let len = self.candidates.len.next_multiple_of(LANES);
        let gains = &mut self.gains.ensure_capacity(len)[..len];
        self.scorer.compute_gains(simd, node.scorer, &self.candidates, gains);
        let max_gain = find_max_score(simd, gains);
        if max_gain - gain_penalty >= best.get_min_competitive_score() {
            self.offer_maximum(node, max_gain, gain_penalty, best);
        }
        self.tests.clear();
        self.candidates.reset(node.rows.len);
    }

    #[inline(always)]
    fn offer_maximum(
        &self,
        node: NodeContext<'_>,
        max_gain: f64,
        gain_penalty: f64,
        best: &mut BestSplit,
    ) {
        let (gains, min_gain) = (&*self.gains, best.get_min_tied_score(max_gain));
        let mut candidate = gains.iter().position(|&gain| gain >= min_gain).unwrap_or(0);
        let list_index = self.candidates.lists.partition_point(|list| list.start <= candidate) - 1;
        let (list, (feature, test)) = (&self.candidates.lists[list_index], self.tests[list_index]);
        if min_gain <= 0.0 {
            let compute_imbalance = |&index: &usize| {
                to_sort_key(
                    (2.0 * self.scorer.left_weights[index] - node.scorer.totals.weight).abs(),
                )
            };
            let tied = list.get_range().filter(|&index| gains[index] >= min_gain);
            candidate = tied.min_by_key(compute_imbalance).unwrap_or(candidate);
        }
        let index = candidate - list.start;
        let split = match test {
            ListTest::Rank { ranks_start, missing_right } => {
                let rows =
                    self.candidates.get_groups(list_index).iter().zip(&self.ranks[ranks_start..]);
                let left_ranks =
                    rows.map(|(&group, &rank)| if group <= index as u32 { rank } else { 0 });
                SplitCandidate::Rank {
                    max_left_rank: left_ranks.fold(0, i32::max).into(),
                    missing_right,
                }
            }
            ListTest::Value { threshold } => {
                SplitCandidate::Value { threshold, missing_right: index == 0 }
            }
            ListTest::Categories { .. } => SplitCandidate::CategorySubset,
        };
        // All the lists of a feature are scored together, so its tie key is never compared.
        if best.offer_candidate(max_gain - gain_penalty, feature, 0, split) {
            best.gain_penalty = gain_penalty;
            if split == SplitCandidate::CategorySubset {
                self.categories.write_subset(list, index, best);
            }
        }
    }
}
