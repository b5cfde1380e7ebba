//! Steps 3 and 4.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i32x8, i64x8};
use fearless_simd_macros::simd;

use super::batch::{LaneBatch, LaneColumn};
use super::categories::{LaneChance, rank_by_means};
use super::scoring::{LaneObjective, LaneTotals};
use super::sides::{LaneSides, NO_RANK};
use crate::objective::{AnyObjective, INVALID_GAIN};
use crate::search::best_split::{
    MISSING_RIGHT_RANK, TIE_KEY_BITS, compute_min_tied_score, encode_rank_key,
};
use crate::search::context::TreeContext;
use crate::simd::lanes::{LANES, Lanes, to_float, to_integer, widen};

/// In a node with categories, the minimum best score as a fraction of the total impurity. Below it,
/// rounding can decide a tie, or more features may have to be sampled.
const MIN_CATEGORY_SCORE: f64 = 1.0 / 256.0;

#[derive(Default)]
#[repr(align(64))]
pub struct LaneSearch {
    amounts: LaneColumn<i64>,
    /// The ranks of the current pass.
    ranks: LaneColumn<f64>,
    /// The candidates of all passes.
    candidates: Vec<Candidate>,
    pub sides: LaneSides,
    /// Bit `i` is set if the rows of lane `i` all have the same target.
    pub pure_lanes: u8,
    /// Bit `i` is set if lane `i` needs another kernel.
    pub rejected_lanes: u8,
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Candidate {
    gains: [f64; LANES],
    keys: [f64; LANES],
}

impl LaneSearch {
    /// Sets `sides` to the best split of each lane of `batch` that has a candidate.
    #[simd]
    pub fn search_batch<S: Simd>(
        &mut self,
        simd: S,
        tree: &TreeContext<'_>,
        objective: &AnyObjective,
        lane_objective: LaneObjective,
        has_categories: bool,
        batch: &mut LaneBatch,
    ) {
        let (totals, len) =
            (LaneTotals::load(simd, lane_objective, batch, &mut self.amounts), batch.row_count);
        self.pure_lanes = totals.pure_lanes;
        if self.candidates.len() < 2 * batch.slot_count * len {
            self.candidates.resize(2 * batch.slot_count * len, Candidate::default());
        }
        let (mut max_gain, mut count) = (f64x8::splat(simd, INVALID_GAIN), 0);
        let (mut chance, mut all_categorical_lanes) = (None, 0);
        for slot in 0..batch.slot_count {
            let (features, mut penalty) = (&batch.features[slot], f64x8::splat(simd, 0.0));
            let select_lanes = |test: fn(&TreeContext<'_>, u32) -> bool| {
                features
                    .iter()
                    .rev()
                    .fold(0, |lanes, &feature| 2 * lanes + u8::from(test(tree, feature)))
            };
            if has_categories
                && let lanes @ 1.. = batch.varying_lanes[slot]
                    & select_lanes(|tree, feature| tree.get_cardinality(feature).is_some())
            {
                let amounts = &self.amounts[..len];
                let counts =
                    rank_by_means(simd, &totals, amounts, &mut batch.ranks[slot][..len], lanes);
                if chance.is_none() {
                    chance = Some(LaneChance::new(simd, &totals, amounts));
                }
                if let Some(chance) = &chance {
                    penalty = chance.estimate_gain(
                        counts,
                        lanes & select_lanes(|tree, feature| tree.has_high_cardinality(feature)),
                    );
                }
                all_categorical_lanes |= lanes;
            }
            let missing_rank = find_missing_ranks(simd, tree, features);
            for missing_right in [false, true] {
                let replacement =
                    i32x8::splat(simd, if missing_right { MISSING_RIGHT_RANK } else { 0 });
                let mut missing_lanes = 0;
                for (output, ranks) in self.ranks.iter_mut().zip(&batch.ranks[slot][..len]) {
                    let mut rank = i32x8::load_array_ref(simd, ranks);
                    if tree.ranks.has_missing {
                        missing_lanes |= rank.simd_eq(missing_rank).to_bitmask();
                        rank = rank.simd_eq(missing_rank).select(replacement, rank);
                    }
                    to_float(widen(rank.cast_unsigned())).store_array(output);
                }
                let base_key = (slot as i64) << TIE_KEY_BITS | encode_rank_key(0, missing_right);
                max_gain = max_gain.max(self.score_pass(
                    simd,
                    totals,
                    len,
                    count,
                    base_key as f64,
                    penalty,
                ));
                count += len;
                if missing_lanes == 0 {
                    break;
                }
            }
        }
        self.rejected_lanes = 0;
        if let Some(chance) = chance {
            let is_sufficient = max_gain.simd_gt(chance.total_impurity * MIN_CATEGORY_SCORE);
            self.rejected_lanes = all_categorical_lanes
                & !(is_sufficient.to_bitmask() as u8 & totals.find_two_channel_lanes());
        }
        let tolerance = objective.compute_tolerance(Lanes(totals.weight));
        let min_gain = compute_min_tied_score(Lanes(max_gain), tolerance).0;
        let (infinity, mut key) =
            (f64x8::splat(simd, f64::INFINITY), f64x8::splat(simd, f64::INFINITY));
        for Candidate { gains, keys } in &self.candidates[..count] {
            let is_tied = f64x8::load_array_ref(simd, gains).simd_ge(min_gain);
            key = key.min(is_tied.select(f64x8::load_array_ref(simd, keys), infinity));
        }
        let keys =
            to_integer(key.simd_lt(infinity).select(key, f64x8::splat(simd, 0.0))).to_array();
        let (slots, tie_keys) =
            (keys.map(|key| (key >> TIE_KEY_BITS) as usize), keys.map(|key| key as u32));
        self.sides.select_features(batch, slots);
        let missing_rank = find_missing_ranks(simd, tree, &self.sides.features);
        self.sides.apply_thresholds(simd, batch, tie_keys, missing_rank);
    }

    /// Writes the candidates of the `len` rows of `ranks` from `start`, and returns their maximum gain.
    #[inline(always)]
    fn score_pass<S: Simd>(
        &mut self,
        simd: S,
        totals: LaneTotals<S>,
        len: usize,
        start: usize,
        base_key: f64,
        penalty: f64x8<S>,
    ) -> f64x8<S> {
        let (ranks, amounts) = (&self.ranks[..len], &self.amounts[..len]);
        let (zero, mut max_gain) = (i64x8::splat(simd, 0), f64x8::splat(simd, INVALID_GAIN));
        for (candidate, max_left_rank) in self.candidates[start..].iter_mut().zip(ranks) {
            let (max_left_rank, mut left) = (f64x8::load_array_ref(simd, max_left_rank), zero);
            for (rank, amount) in ranks.iter().zip(amounts) {
                let is_left = f64x8::load_array_ref(simd, rank).simd_le(max_left_rank);
                left += is_left.to_vector() & i64x8::load_array_ref(simd, amount);
            }
            let gain = totals.compute_gain(left) - penalty;
            gain.store_array(&mut candidate.gains);
            (max_left_rank + max_left_rank + base_key).store_array(&mut candidate.keys);
            max_gain = max_gain.max(gain);
        }
        max_gain
    }
}

/// In each lane, the rank of the missing values of its feature, or [`NO_RANK`]. Missing categories
/// are one more category.
#[inline(always)]
fn find_missing_ranks<S: Simd>(
    simd: S,
    tree: &TreeContext<'_>,
    features: &[u32; LANES],
) -> i32x8<S> {
    if !tree.ranks.has_missing {
        return i32x8::splat(simd, NO_RANK);
    }
    i32x8::load_array(
        simd,
        features.map(|feature| {
            if tree.ranks.is_missing(feature, 0) & tree.get_cardinality(feature).is_none() {
                0
            } else {
                NO_RANK
            }
        }),
    )
}
