//! The search of C4.5: the maximum gain ratio among the features of at least average gain.
//!
//! A feature is scored on the rows where it is known, and its gain is scaled by their fraction of
//! the node's weight. The unknown rows count as one more branch in the split information.

use arboret_impurity::scan::compute_threshold_penalty;
use arboret_impurity::{gain_ratio, split_information};
use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::best_split::{BestSplit, SearchedFeature, SplitCandidate};
use super::category_sums::CategorySums;
use super::context::{FeatureBatch, NodeContext, TreeContext};
use super::sparse::{EntryGroups, NodeEntries, push_candidates};
use super::sweep::Sweep;
use crate::node_rows::NodeRows;
use crate::objective::{AnyObjective, Scorer};
use crate::policy::{FeatureOrder, c45};
use crate::simd::buffer::Buffer;

/// A feature's candidate of maximum gain.
struct FeatureSplit {
    candidate: SplitCandidate,
    /// In the fixed point of the known rows.
    gain: f64,
    /// In bits per row of the node.
    gain_penalty: f64,
}

struct FeatureScore {
    column: u32,
    split: FeatureSplit,
    /// The gain minus the penalty, in bits per row of the node.
    net_gain: f64,
    gain_ratio: f64,
}

pub struct GainRatioSearch {
    /// The rows where the current feature is known, their ranks, and a scorer loaded with them.
    known_rows: NodeRows,
    ranks: Buffer<i32>,
    scorer: Scorer,
    /// The weight of each branch of the current feature's split, in the units of the data.
    branch_weights: Vec<f64>,
    sorted_rows: Vec<i64>,
    category_sums: CategorySums,
    sweep: Sweep,
}

impl GainRatioSearch {
    pub fn new(objective: &AnyObjective) -> Self {
        let (known_rows, ranks, branch_weights, sorted_rows, category_sums, sweep) =
            Default::default();
        let scorer = Scorer::new(objective.clone());
        Self { known_rows, ranks, scorer, branch_weights, sorted_rows, category_sums, sweep }
    }

    #[simd]
    pub fn search_batch<S: Simd>(
        &mut self,
        simd: S,
        node: NodeContext<'_>,
        batch: FeatureBatch<'_>,
        entries: &mut NodeEntries,
        best: &mut BestSplit,
    ) {
        let (tree, fixed_weight) = (node.tree, node.scorer.totals.weight);
        let node_weight = fixed_weight / node.scorer.targets.weight_scale;
        let (mut scores, mut has_all_rows) = (Vec::new(), false);
        for &column in batch.features {
            // Consecutive sparse columns without missing values have the same known rows.
            let groups =
                entries.load_groups(node, column).filter(|groups| groups.missing.is_empty());
            let is_loaded = has_all_rows && groups.is_some();
            has_all_rows = groups.is_some();
            if !is_loaded && !self.load_known_rows(simd, node, column) {
                continue;
            }
            self.branch_weights.clear();
            let split = match tree.get_cardinality(column) {
                Some(cardinality) => self.score_categories(cardinality),
                None => self.search_thresholds(simd, tree, groups, node_weight, best),
            };
            let Some(split) = split else { continue };
            let net_gain = self.scorer.to_real_gain(split.gain) / node_weight - split.gain_penalty;
            let unknown_weight = (node_weight - self.branch_weights.iter().sum::<f64>()).max(0.0);
            self.branch_weights.push(unknown_weight);
            let gain_ratio = gain_ratio(net_gain, split_information(&self.branch_weights));
            scores.push(FeatureScore { column, split, net_gain, gain_ratio });
        }
        let selected = match tree.feature_order {
            FeatureOrder::Only(_) => scores.pop(),
            FeatureOrder::Sampled | FeatureOrder::Column => select_feature(tree, scores),
        };
        if let Some(FeatureScore { column, split, net_gain, .. }) = selected {
            let feature = SearchedFeature { column, position: 0 };
            best.offer_candidate(net_gain * fixed_weight, feature, 0, split.candidate);
            best.gain_penalty = split.gain_penalty * fixed_weight;
        }
    }

    /// Returns false if `feature` is known in fewer than two rows.
    #[inline(always)]
    fn load_known_rows<S: Simd>(&mut self, simd: S, node: NodeContext<'_>, feature: u32) -> bool {
        let (tree, ranks) = (node.tree, self.ranks.ensure_capacity(node.rows.len));
        tree.ranks.gather_feature(feature, node.rows, ranks);
        let known =
            (0..node.rows.len).filter(|&index| !tree.ranks.is_missing(feature, ranks[index]));
        self.known_rows.copy_from(node.rows, known.map(|index| (index, 1.0)));
        if self.known_rows.len < 2 {
            return false;
        }
        tree.ranks.gather_feature(feature, &self.known_rows, ranks);
        self.scorer.load_node(simd, &self.known_rows, false, tree.get_leaf_limits());
        self.scorer
            .totals
            .raise_min_weight(&self.scorer.targets, tree.constraints.min_branch_weight);
        true
    }

    /// The multiway split, if at least two branches are large enough.
    fn score_categories(&mut self, cardinality: usize) -> Option<FeatureSplit> {
        let (scorer, ranks) = (&self.scorer, &self.ranks[..self.known_rows.len]);
        self.category_sums.sum_rows(scorer, cardinality, ranks).then_some(())?;
        let branches = self.category_sums.list_categories().map(|(_, sums)| sums);
        branches.clone().filter(|sums| scorer.allows_branch(sums)).nth(1)?;
        let get_real_weight = |sums| scorer.get_branch_weight(sums) / scorer.targets.weight_scale;
        self.branch_weights.extend(branches.map(get_real_weight));
        Some(FeatureSplit {
            candidate: SplitCandidate::Multiway { missing_rank: None },
            gain: self.category_sums.compute_multiway_gain(scorer),
            gain_penalty: 0.0,
        })
    }

    /// The best threshold. Its penalty depends on the number of valid thresholds, so all the rows
    /// are sorted, unless the column is sparse and has `groups`.
    #[inline(always)]
    fn search_thresholds<S: Simd>(
        &mut self,
        simd: S,
        tree: &TreeContext<'_>,
        groups: Option<EntryGroups<'_>>,
        node_weight: f64,
        best: &BestSplit,
    ) -> Option<FeatureSplit> {
        let known_weight = self.scorer.totals.weight / self.scorer.targets.weight_scale;
        let class_count = tree.training_rows.labels.schema().n_outputs();
        let min_side_weight = c45::compute_min_side_weight(known_weight, class_count);
        self.scorer.totals.raise_min_weight(&self.scorer.targets, min_side_weight);
        let (scorer, ranks) = (&self.scorer, &self.ranks[..self.known_rows.len]);
        self.sweep.reset(scorer);
        if let Some(groups) = groups {
            push_candidates(simd, &mut self.sweep, scorer, groups, false);
        } else {
            self.sorted_rows.clear();
            self.sorted_rows
                .extend(ranks.iter().zip(0..).map(|(&rank, index)| i64::from(rank) << 32 | index));
            self.sorted_rows.sort_unstable();
            for pair in self.sorted_rows.windows(2) {
                self.sweep.add_row(&scorer.targets, pair[0] as u32 as usize);
                if pair[0] >> 32 != pair[1] >> 32 {
                    self.sweep.push_candidate(simd, scorer, pair[0] >> 32);
                }
            }
        }
        let result = self.sweep.finish(simd, scorer, best, f64::MIN)?;
        let max_left_rank = result.tie_key;
        let rows = ranks.iter().zip(&*self.known_rows.weights);
        let left_rows = rows.filter(|&(&rank, _)| i64::from(rank) <= max_left_rank);
        let left_weight = match groups {
            Some(groups) => groups.sum_left_weight(&self.known_rows, max_left_rank),
            None => left_rows.map(|(_, weight)| weight).sum(),
        };
        self.branch_weights.extend([left_weight, (known_weight - left_weight).max(0.0)]);
        Some(FeatureSplit {
            candidate: SplitCandidate::Rank { max_left_rank, missing_right: false },
            gain: result.gain,
            gain_penalty: compute_threshold_penalty(
                self.sweep.count_valid_candidates(),
                node_weight,
            ),
        })
    }
}

/// The eligible feature of maximum gain ratio; the earlier one on a tie.
fn select_feature(tree: &TreeContext<'_>, scores: Vec<FeatureScore>) -> Option<FeatureScore> {
    let gains = scores.iter().map(|score| (score.column as usize, score.net_gain));
    let average_gain = c45::compute_average_gain(tree.cardinalities, tree.root_weight, gains)?;
    let eligible =
        scores.into_iter().filter(|score| c45::is_eligible(score.net_gain, average_gain));
    eligible.reduce(
        |best, next| if next.gain_ratio > best.gain_ratio * (1.0 + 1e-9) { next } else { best },
    )
}
