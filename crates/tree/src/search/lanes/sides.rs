//! The side of each row of a batch, by the best split of its lane.

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, mask32x8, u32x8};

use super::batch::{LaneBatch, LaneColumn, MAX_SLOTS};
use crate::node_rows::COUNT_MASK;
use crate::search::best_split::MISSING_RIGHT_RANK;
use crate::simd::lanes::LANES;

/// No row has this rank.
pub const NO_RANK: i32 = -1;

#[derive(Default)]
#[repr(align(64))]
pub struct LaneSides {
    /// Each row's rank of its lane's feature.
    ranks: LaneColumn<i32>,
    /// Each row's index after a stable partition.
    pub destinations: LaneColumn<i32>,
    pub features: [u32; LANES],
    pub left_counts: [i32; LANES],
    /// The weights of the left and of the right child.
    pub weights: [[u32; LANES]; 2],
    /// The rows of the dataset with the highest value on the left, and the lowest on the right.
    pub adjacent_rows: [[u32; LANES]; 2],
    /// Bit `i` is set if missing values go right in lane `i`.
    pub missing_right_lanes: u8,
    /// Bit `i` is set if the right child of lane `i` has exactly the missing values.
    pub is_missing_lanes: u8,
}

impl LaneSides {
    #[inline(always)]
    pub(super) fn select_features(&mut self, batch: &LaneBatch, slots: [usize; LANES]) {
        let slots = slots.map(|slot| slot % MAX_SLOTS);
        self.features = std::array::from_fn(|lane| batch.features[slots[lane]][lane]);
        for (index, ranks) in self.ranks[..batch.row_count].iter_mut().enumerate() {
            *ranks = std::array::from_fn(|lane| batch.ranks[slots[lane]][index][lane]);
        }
    }

    /// Applies the candidates whose [`encode_rank_key`](crate::search::best_split::encode_rank_key)
    /// is `tie_keys`, as [`KeyTest`](crate::grow::partition::KeyTest) does for one node.
    #[inline(always)]
    pub(super) fn apply_thresholds<S: Simd>(
        &mut self,
        simd: S,
        batch: &LaneBatch,
        tie_keys: [u32; LANES],
        missing_rank: i32x8<S>,
    ) {
        let (tie_key, top) =
            (u32x8::load_array(simd, tie_keys), i32x8::splat(simd, MISSING_RIGHT_RANK));
        // A left child of only the missing values is exchanged with the right one.
        let is_exchanged = (tie_key >> 1).cast_signed().simd_eq(missing_rank);
        let max_left_rank = is_exchanged.select(top - 1, (tie_key >> 1).cast_signed());
        let missing_right = is_exchanged | (tie_key & 1).simd_eq(1);
        let (zero, mut has_missing) = (u32x8::splat(simd, 0), mask32x8::splat(simd, false));
        let (mut left_weight, mut right_weight, mut low_row, mut high_row) =
            (zero, zero, zero, zero);
        let (mut min_right_rank, mut left_count) = (top, i32x8::splat(simd, 0));
        let ranks = &mut self.ranks[..batch.row_count];
        for ((ranks, words), ids) in ranks.iter_mut().zip(&batch.words).zip(&batch.ids) {
            let (rank, id) = (i32x8::load_array_ref(simd, ranks), u32x8::load_array_ref(simd, ids));
            has_missing |= rank.simd_eq(missing_rank);
            let rank = (rank.simd_eq(missing_rank) & missing_right).select(top, rank);
            rank.store_array(ranks);
            let (is_right, weight) =
                (rank.simd_gt(max_left_rank), u32x8::load_array_ref(simd, words) & COUNT_MASK);
            left_weight += is_right.select(zero, weight);
            right_weight += is_right.select(weight, zero);
            left_count -= (!is_right).to_vector();
            low_row = rank.simd_eq(max_left_rank).select(id, low_row);
            let is_lowest = is_right & rank.simd_lt(min_right_rank);
            (high_row, min_right_rank) =
                (is_lowest.select(id, high_row), is_lowest.select(rank, min_right_rank));
        }
        let (mut left, mut right) = (i32x8::splat(simd, 0), left_count);
        for (ranks, destinations) in ranks.iter().zip(&mut self.destinations) {
            let is_right = i32x8::load_array_ref(simd, ranks).simd_gt(max_left_rank);
            is_right.select(right, left).store_array(destinations);
            (left, right) = (left - (!is_right).to_vector(), right - is_right.to_vector());
        }
        self.left_counts = left_count.to_array();
        self.weights = [left_weight.to_array(), right_weight.to_array()];
        self.adjacent_rows = [low_row.to_array(), high_row.to_array()];
        // If a node has no missing values, those of new rows go to the heavier child.
        let is_right_heavier = right_weight.simd_gt(left_weight);
        self.missing_right_lanes =
            (has_missing & missing_right | !has_missing & is_right_heavier).to_bitmask() as u8;
        self.is_missing_lanes = min_right_rank.simd_eq(top).to_bitmask() as u8;
    }
}
