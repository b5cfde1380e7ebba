//! The rows and the ranks of a batch, with one node in each lane.

use arboret_data::Random;
use fearless_simd::i32x8;
use fearless_simd::prelude::*;

use crate::policy::{FeatureOrder, FeatureSampler};
use crate::search::context::TreeContext;
use crate::simd::lanes::LANES;

/// In larger nodes, the other kernels are as fast.
pub const MAX_LANE_ROWS: usize = 16;
/// The other kernels resolve ties within batches of this many features.
pub const MAX_SLOTS: usize = 32;

/// For each row, a value in each lane.
pub type LaneColumn<T> = [[T; LANES]; MAX_LANE_ROWS];

#[derive(Clone, Copy, Default)]
pub struct LaneRow {
    /// The index in the dataset.
    pub id: u32,
    /// As [`NodeRows::packed_class_counts`](crate::node_rows::NodeRows), with the weight as the count.
    pub word: u32,
    /// The target of a regression.
    pub value: f64,
}

#[derive(Default)]
#[repr(align(64))]
pub struct LaneBatch {
    pub ids: LaneColumn<u32>,
    pub words: LaneColumn<u32>,
    pub values: LaneColumn<f64>,
    pub ranks: [LaneColumn<i32>; MAX_SLOTS],
    pub features: [[u32; LANES]; MAX_SLOTS],
    /// For each slot, bit `i` is set if the rows of lane `i` differ in its feature.
    pub varying_lanes: [u8; MAX_SLOTS],
    /// Bit `i` is set if the rows of lane `i` differ in no feature of the table.
    pub constant_lanes: u8,
    seeds: [u64; LANES],
    pub row_count: usize,
    pub slot_count: usize,
}

impl LaneBatch {
    /// Prepares for nodes of `row_count` rows.
    #[inline(always)]
    pub fn reset(&mut self, tree: &TreeContext<'_>, row_count: usize) {
        // All features that separate two rows have the same gain, so the first one wins.
        let takes_first = row_count == 2 && tree.feature_order == FeatureOrder::Sampled;
        self.slot_count = if takes_first { 1 } else { tree.constraints.sampled_feature_count };
        self.row_count = row_count;
    }

    /// Transposes the `rows` of a node into `lane`, and samples its features.
    #[inline(always)]
    pub fn load_node(
        &mut self,
        tree: &TreeContext<'_>,
        sampler: &mut FeatureSampler,
        lane: usize,
        rows: &[LaneRow],
        seed: u64,
    ) {
        let lane = lane % LANES;
        for (index, row) in rows[..rows.len().min(MAX_LANE_ROWS)].iter().enumerate() {
            (self.ids[index][lane], self.words[index][lane]) = (row.id, row.word);
            self.values[index][lane] = row.value;
        }
        self.seeds[lane] = seed;
        sampler.reset();
        let features =
            sampler.sample_in_order(&tree.feature_order, self.slot_count, &mut Random::new(seed));
        for (&feature, slot_features) in features.iter().zip(&mut self.features) {
            slot_features[lane] = feature;
        }
    }

    /// Reads the ranks, once the first `node_count` lanes are loaded.
    #[inline(always)]
    pub fn load_ranks<S: Simd>(
        &mut self,
        simd: S,
        tree: &TreeContext<'_>,
        sampler: &mut FeatureSampler,
        node_count: usize,
    ) {
        let (len, slots) = (self.row_count, ..self.slot_count);
        if node_count < LANES {
            // The other lanes get a valid row, and one class, so that they add no channel.
            self.ids[..len].iter_mut().for_each(|ids| ids[node_count..].fill(0));
            self.words[..len].iter_mut().for_each(|words| words[node_count..].fill(1));
        }
        tree.ranks.gather_lanes(simd, &self.ids[..len], &self.features[slots], &mut self.ranks);
        self.constant_lanes = u8::MAX >> (LANES - node_count);
        for (ranks, varying_lanes) in self.ranks[slots].iter().zip(&mut self.varying_lanes) {
            let (first, mut differences) =
                (i32x8::load_array_ref(simd, &ranks[0]), i32x8::splat(simd, 0));
            for ranks in &ranks[1..len] {
                differences |= i32x8::load_array_ref(simd, ranks) ^ first;
            }
            *varying_lanes =
                differences.simd_ne(0).to_bitmask() as u8 & u8::MAX >> (LANES - node_count);
            self.constant_lanes &= !*varying_lanes;
        }
        let mut remaining_lanes = self.constant_lanes;
        while remaining_lanes != 0 {
            self.replace_first_feature(tree, sampler, remaining_lanes.trailing_zeros() as usize);
            remaining_lanes &= remaining_lanes - 1;
        }
    }

    /// Continues the sampling of `lane`, whose features are constant, until one is not.
    #[inline(always)]
    fn replace_first_feature(
        &mut self,
        tree: &TreeContext<'_>,
        sampler: &mut FeatureSampler,
        lane: usize,
    ) {
        let (lane, mut random) = (lane % LANES, Random::new(self.seeds[lane % LANES]));
        if self.slot_count == tree.cardinalities.len() {
            return;
        }
        sampler.reset();
        sampler.sample_features(self.slot_count, &mut random);
        while let [feature] = *sampler.sample_features(1, &mut random) {
            self.features[0][lane] = feature;
            let ranks = &mut self.ranks[0][..self.row_count];
            tree.ranks.gather_lane(feature, &self.ids, ranks, lane);
            if ranks.iter().fold(false, |differs, row| differs | (row[lane] != ranks[0][lane])) {
                self.varying_lanes[0] |= 1 << lane;
                self.constant_lanes &= !(1 << lane);
                return;
            }
        }
    }
}
