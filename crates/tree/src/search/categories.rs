//! The kernel for categorical features. Missing values count as one more category.
//!
//! # Algorithm
//!
//! 1. Sum the rows by category. No subset gains more than one branch per category would, so stop if
//!    that gain is not competitive. In a small node, first skip a feature that is corrected for
//!    chance if even a perfect split would not be competitive.
//! 2. With two channels (regression, or two classes), the best subset is a prefix of the categories
//!    sorted by mean (Breiman et al., 1984). Sweep those prefixes.
//! 3. With more classes, or if a limit can forbid the best prefix, sweep all subsets of up to
//!    [`MAX_ENUMERATED`] categories. Above that the search is a heuristic: it sweeps the prefixes of
//!    the order by mean, or by the first principal component of the class proportions (Coppersmith
//!    et al., 1999).

use arboret_data::{Random, to_sort_key};
use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::best_split::{BestSplit, SearchedFeature, SplitCandidate};
use super::category_sums::CategorySums;
use super::context::NodeContext;
use super::sweep::Sweep;
use crate::objective::{ChannelLayout, Scorer, Targets};
use crate::policy::Arity;

const MAX_ENUMERATED: usize = 10;
/// In a larger node, the best score is rarely above [`Scorer::bound_corrected_gain`].
const MAX_BOUNDED_ROWS: usize = 32;

#[derive(Default)]
pub struct CategorySearch {
    sums: CategorySums,
    /// The correction for chance of the current feature.
    gain_penalty: f64,
    /// One item per category: a sort key, a slot or a side, as the method needs.
    items: Vec<u64>,
    sweep: Sweep,
}

impl CategorySearch {
    /// A search of a node's `sums`, unless it has only one category.
    pub fn from_sums(sums: CategorySums) -> Option<Self> {
        (sums.len > 1).then(|| Self { sums, ..Self::default() })
    }

    /// Offers the best split on `feature`, whose ranks in the node are `ranks`.
    #[simd]
    pub fn search_feature<S: Simd>(
        &mut self,
        simd: S,
        node: NodeContext<'_>,
        feature: SearchedFeature,
        ranks: &[i32],
        best: &mut BestSplit,
    ) {
        let (scorer, tree) = (node.scorer, node.tree);
        let is_corrected = tree.has_high_cardinality(feature.column);
        if is_corrected
            && ranks.len() <= MAX_BOUNDED_ROWS
            && best.is_found()
            && scorer.bound_corrected_gain(2) < best.get_min_competitive_score()
        {
            return;
        }
        if !self.sums.sum_rows(scorer, tree.get_cardinality(feature.column).unwrap_or(0), ranks) {
            return;
        }
        self.search_sums(simd, node, feature, best);
    }

    /// As [`Self::search_feature`], once `sums` holds at least two categories.
    #[inline(always)]
    pub fn search_sums<S: Simd>(
        &mut self,
        simd: S,
        node: NodeContext<'_>,
        feature: SearchedFeature,
        best: &mut BestSplit,
    ) {
        let (scorer, tree) = (node.scorer, node.tree);
        let is_corrected = tree.has_high_cardinality(feature.column);
        self.gain_penalty =
            if is_corrected { scorer.estimate_chance_gain(self.sums.len) } else { 0.0 };
        if tree.policy.arity == Arity::Multiway {
            return self.search_multiway(scorer, feature, best);
        }
        let min_score = best.get_min_competitive_score();
        if best.is_found()
            && (is_corrected && scorer.bound_corrected_gain(self.sums.len) < min_score
                || self.sums.compute_multiway_gain(scorer) * (1.0 + 1e-9) - self.gain_penalty
                    < min_score)
        {
            return;
        }
        let has_two_channels = scorer.targets.channel_count == 2;
        let enumerates = self.sums.len <= MAX_ENUMERATED
            && (!has_two_channels || self.has_forbidden_subsets(scorer));
        if enumerates || !has_two_channels {
            self.sums.sort_by_rank();
        }
        self.sweep.reset(scorer);
        self.items.clear();
        if enumerates {
            // The tie key is the bitmask of the left slots. In Gray code order, consecutive subsets
            // differ by one category. The last slot stays right, which skips mirror images.
            self.items.extend(0..self.sums.len as u64);
            for step in 1..1i64 << (self.sums.len - 1) {
                let (slot, left_slots) = (step.trailing_zeros() as usize, step ^ step >> 1);
                self.move_category(slot, if left_slots >> slot & 1 == 1 { 1 } else { -1 });
                self.sweep.push_candidate(simd, scorer, left_slots);
            }
        } else {
            // The tie key is the length of the prefix.
            match has_two_channels {
                true => self.push_mean_keys(&scorer.targets),
                false => self.push_principal_component_keys(&scorer.targets),
            }
            self.convert_keys_to_sorted_slots();
            for prefix_len in 1..self.sums.len {
                self.move_category(self.items[prefix_len - 1] as usize, 1);
                self.sweep.push_candidate(simd, scorer, prefix_len as i64);
            }
        }
        if let Some(result) =
            self.sweep.finish(simd, scorer, best, best.get_min_competitive_score())
            && self.offer_candidate(result.gain, feature, 0, SplitCandidate::CategorySubset, best)
        {
            let key = result.tie_key;
            let is_left = |index: usize| {
                if enumerates { key >> index & 1 == 1 } else { index < key as usize }
            };
            let slots = self.items.iter().enumerate();
            self.write_subset(slots.map(|(index, &slot)| (slot as usize, is_left(index))), best);
        }
    }

    /// Offers one subset, in which each category is on a random side.
    #[simd]
    pub fn search_random_subset<S: Simd>(
        &mut self,
        simd: S,
        node: NodeContext<'_>,
        feature: SearchedFeature,
        ranks: &[i32],
        random: &mut Random,
        best: &mut BestSplit,
    ) {
        let cardinality = node.tree.get_cardinality(feature.column).unwrap_or(0);
        if self.sums.sum_rows(node.scorer, cardinality, ranks) {
            self.draw_subset(simd, node.scorer, feature, random, best);
        }
    }

    /// As [`Self::search_random_subset`], once `sums` holds at least two categories.
    #[inline(always)]
    pub fn draw_subset<S: Simd>(
        &mut self,
        simd: S,
        scorer: &Scorer,
        feature: SearchedFeature,
        random: &mut Random,
        best: &mut BestSplit,
    ) {
        self.sums.sort_by_rank();
        // An item is 1 if its slot goes left. Draw again while one side is empty.
        self.items.clear();
        self.items.resize(self.sums.len, 0);
        while self.items.iter().all(|&side| side == self.items[0]) {
            self.items.iter_mut().for_each(|side| *side = random.bits() & 1);
        }
        self.sweep.reset(scorer);
        for slot in 0..self.sums.len {
            self.move_category(slot, self.items[slot] as i64);
        }
        self.sweep.push_candidate(simd, scorer, 0);
        if let Some(result) =
            self.sweep.finish(simd, scorer, best, best.get_min_competitive_score())
            && best.offer_candidate(result.gain, feature, 0, SplitCandidate::CategorySubset)
        {
            self.write_subset(self.items.iter().map(|&side| side == 1).enumerate(), best);
        }
    }

    /// Offers one branch per category. Missing values join the category where they gain most.
    fn search_multiway(&self, scorer: &Scorer, feature: SearchedFeature, best: &mut BestSplit) {
        let known = self.sums.list_categories().filter(|&(rank, _)| rank > 0);
        let gain: f64 = known.clone().map(|(_, sums)| scorer.compute_branch_gain(sums)).sum();
        let forbidden_count = known.clone().filter(|(_, sums)| !scorer.allows_branch(sums)).count();
        let mut offer_split = |gain, missing_rank: Option<u32>| {
            let candidate = SplitCandidate::Multiway { missing_rank };
            self.offer_candidate(gain, feature, missing_rank.map_or(0, i64::from), candidate, best);
        };
        match self.sums.list_categories().find(|&(rank, _)| rank == 0) {
            None if forbidden_count == 0 => offer_split(gain, None),
            Some((_, missing_sums)) if self.sums.len > 2 => {
                for (rank, sums) in known {
                    let merged: Vec<i64> =
                        sums.iter().zip(missing_sums).map(|(a, b)| a + b).collect();
                    let are_others_allowed =
                        forbidden_count == usize::from(!scorer.allows_branch(sums));
                    if are_others_allowed && scorer.allows_branch(&merged) {
                        let other_gain = gain - scorer.compute_branch_gain(sums);
                        offer_split(other_gain + scorer.compute_branch_gain(&merged), Some(rank));
                    }
                }
            }
            _ => {}
        }
    }

    /// Whether the limits or the objective can reject a subset.
    #[inline(always)]
    fn has_forbidden_subsets(&self, scorer: &Scorer) -> bool {
        scorer.totals.has_size_limits()
            || scorer.objective.restricts_branches()
                && self.sums.list_categories().any(|(_, sums)| !scorer.allows_branch(sums))
    }

    /// Adds `multiplier` times the sums of `slot` to the left side of the sweep.
    #[inline(always)]
    fn move_category(&mut self, slot: usize, multiplier: i64) {
        for (channel, &sum) in
            self.sums.get_sums(slot)[..self.sweep.get_sum_count()].iter().enumerate()
        {
            self.sweep.add_amount(channel, sum * multiplier);
        }
    }

    /// Pushes each category's mean value, or its proportion of the second class.
    #[inline(always)]
    fn push_mean_keys(&mut self, targets: &Targets) {
        for (_, sums) in self.sums.list_categories() {
            let weight = match targets.layout {
                ChannelLayout::ClassWeights => sums[0] + sums[1],
                ChannelLayout::WeightAndValue => sums[0],
            };
            self.items.push(to_sort_key(sums[1] as f64 / weight as f64));
        }
    }

    /// Pushes the projection of each category's class proportions on their first principal
    /// component. Power iteration starts from the category that contributes the most variance.
    fn push_principal_component_keys(&mut self, targets: &Targets) {
        const ITERATIONS: usize = 8;
        let totals = &targets.totals[..targets.channel_count];
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let class_weights = self.sums.list_categories().map(|(_, sums)| &sums[..totals.len()]);
        let weights: Vec<f64> =
            class_weights.clone().map(|sums| sums.iter().sum::<i64>() as f64).collect();
        let mut centered = Vec::with_capacity(self.sums.len * totals.len());
        for (sums, weight) in class_weights.zip(&weights) {
            let center =
                |(&sum, &total)| sum as f64 / weight - total as f64 / targets.total_weight as f64;
            centered.extend(sums.iter().zip(totals).map(center));
        }
        let points = centered.chunks(totals.len()).zip(&weights);
        let start =
            points.clone().max_by_key(|&(point, weight)| to_sort_key(dot(point, point) * weight));
        let mut axis = start.map_or_else(Vec::new, |(point, _)| point.to_vec());
        for _ in 0..ITERATIONS {
            let mut product = vec![0.0; totals.len()];
            for (point, weight) in points.clone() {
                let scale = dot(point, &axis) * weight;
                product.iter_mut().zip(point).for_each(|(sum, value)| *sum += scale * value);
            }
            let norm = dot(&product, &product).sqrt().max(f64::MIN_POSITIVE);
            axis = product.iter().map(|value| value / norm).collect();
        }
        self.items.extend(points.map(|(point, _)| to_sort_key(dot(point, &axis))));
    }

    /// Replaces the sort key of each slot by the slots in order of key. The slot overwrites the low
    /// bits of its key, as single words sort much faster than pairs.
    #[inline(always)]
    fn convert_keys_to_sorted_slots(&mut self) {
        let slot_mask = self.sums.len.next_power_of_two() as u64 - 1;
        (0..).zip(&mut self.items).for_each(|(slot, key)| *key = *key & !slot_mask | slot);
        self.items.sort_unstable();
        self.items.iter_mut().for_each(|key| *key &= slot_mask);
    }

    /// As [`BestSplit::offer_candidate`], with the feature's penalty subtracted from `gain`.
    fn offer_candidate(
        &self,
        gain: f64,
        feature: SearchedFeature,
        tie_key: i64,
        candidate: SplitCandidate,
        best: &mut BestSplit,
    ) -> bool {
        let is_better = best.offer_candidate(gain - self.gain_penalty, feature, tie_key, candidate);
        if is_better {
            best.gain_penalty = self.gain_penalty;
        }
        is_better
    }

    /// Sets [`BestSplit::category_ranks`] from each slot and whether it goes left.
    fn write_subset(&self, sides: impl Iterator<Item = (usize, bool)>, best: &mut BestSplit) {
        best.category_ranks.resize(self.sums.len, 0);
        let (mut left_end, mut right_start) = (0, self.sums.len);
        for (slot, is_left) in sides {
            best.category_ranks[if is_left { left_end } else { right_start - 1 }] =
                self.sums.ranks[slot];
            left_end += usize::from(is_left);
            right_start -= usize::from(!is_left);
        }
        best.left_category_count = left_end;
    }
}
