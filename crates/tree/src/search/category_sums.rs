//! Sums a node's rows by category, for one feature.

use std::collections::HashMap;
use std::hint::select_unpredictable;

use super::scatter::{merge_replicas, scatter_add};
use crate::objective::{ChannelLayout, Scorer};
use crate::simd::buffer::Buffer;

/// Each category that occurs in the node has a *slot* in `0..len`. Missing values form one more
/// category, of rank 0.
#[derive(Default)]
pub struct CategorySums {
    pub len: usize,
    /// The rank of each slot's category.
    pub ranks: Buffer<u32>,
    /// For each slot, the sum of each channel and then the row count, if the scorer needs it.
    sums: Buffer<i64>,
    sums_per_slot: usize,
    /// For each rank, its slot plus one. All zero between features.
    slots_by_rank: Buffer<i32>,
    row_slots: Buffer<i32>,
    row_offsets: Buffer<u64>,
    sort_items: Vec<u64>,
    sorted_sums: Buffer<i64>,
}

impl CategorySums {
    /// Sums the rows, whose ranks are `ranks`. Returns false, with no sums, if all ranks are equal.
    #[inline(always)]
    pub fn sum_rows(&mut self, scorer: &Scorer, cardinality: usize, ranks: &[i32]) -> bool {
        let first = ranks[0];
        let is_constant =
            |ranks: &[i32]| ranks.iter().fold(true, |all, &rank| all & (rank == first));
        if ranks.chunks(64).all(is_constant) {
            return false;
        }
        self.sum_all_rows(scorer, cardinality, ranks);
        true
    }

    /// As [`Self::sum_rows`], even if all ranks are equal.
    #[inline(always)]
    pub fn sum_all_rows(&mut self, scorer: &Scorer, cardinality: usize, ranks: &[i32]) {
        (self.len, self.sums_per_slot) = (cardinality + 1, scorer.targets.channel_count + 1);
        // The time must not depend on the cardinality if that exceeds the number of rows.
        if self.len <= ranks.len() {
            self.accumulate_rows(scorer, ranks);
            self.remove_empty_slots();
        } else {
            let mut row_slots = std::mem::take(&mut self.row_slots);
            self.assign_slots(ranks, row_slots.ensure_capacity(ranks.len()));
            self.accumulate_rows(scorer, &row_slots[..ranks.len()]);
            self.row_slots = row_slots;
        }
    }

    /// The sums of a node of `row_count` rows, from the `totals` of its chunks, with the same slots
    /// as [`Self::sum_rows`] would give.
    pub fn from_totals(totals: CategoryTotals, cardinality: usize, row_count: usize) -> Self {
        let (len, sums_per_slot) = (totals.ranks.len(), totals.sums.len() / totals.ranks.len());
        let mut sums = Self { len, sums_per_slot, ..Self::default() };
        sums.ranks.ensure_capacity(len)[..len].copy_from_slice(&totals.ranks);
        sums.sums.ensure_capacity(totals.sums.len())[..totals.sums.len()]
            .copy_from_slice(&totals.sums);
        if cardinality < row_count {
            sums.sort_by_rank();
        }
        sums
    }

    /// Numbers the categories in order of first occurrence, and writes each row's slot.
    #[inline(always)]
    fn assign_slots(&mut self, row_ranks: &[i32], row_slots: &mut [i32]) {
        let slots = self.slots_by_rank.ensure_capacity(self.len);
        let (ranks, mut len) = (self.ranks.ensure_capacity(row_ranks.len()), 0);
        for (&rank, row_slot) in row_ranks.iter().zip(row_slots) {
            let slot = &mut slots[rank as usize];
            let is_new = *slot == 0;
            ranks[len] = rank as u32;
            len += usize::from(is_new);
            *slot = select_unpredictable(is_new, len as i32, *slot);
            *row_slot = *slot - 1;
        }
        ranks[..len].iter().for_each(|&rank| slots[rank as usize] = 0);
        self.len = len;
    }

    #[inline(always)]
    fn accumulate_rows(&mut self, scorer: &Scorer, row_slots: &[i32]) {
        let (targets, width) = (&scorer.targets, self.sums_per_slot);
        let replica_len = self.len * width;
        let replica_count = if 4 * replica_len < row_slots.len() { 4 } else { 1 };
        let sums = &mut self.sums.ensure_capacity(replica_count * replica_len)
            [..replica_count * replica_len];
        sums.fill(0);
        // A separate pass computes the offsets, as a store with a late address delays later loads.
        let offsets = &mut self.row_offsets.ensure_capacity(row_slots.len())[..row_slots.len()];
        for (row, (offset, &slot)) in offsets.iter_mut().zip(row_slots).enumerate() {
            let replica_start = (row & (replica_count - 1)) * replica_len;
            *offset = u64::from(slot as u32) * u64::from(width as u32) + replica_start as u64;
        }
        if scorer.totals.counts_rows() {
            offsets.iter().for_each(|&offset| sums[offset as usize + width - 1] += 1);
        }
        match targets.layout {
            ChannelLayout::WeightAndValue => {
                scatter_add(&mut sums[1..], offsets, &targets.values, None)
            }
            ChannelLayout::ClassWeights => {
                for (offset, &channel) in offsets.iter_mut().zip(&*targets.channels) {
                    *offset += u64::from(channel);
                }
            }
        }
        scatter_add(sums, offsets, &targets.weights, None);
        merge_replicas(sums, replica_len);
    }

    /// Compacts the slots, where every rank had one.
    #[inline(always)]
    fn remove_empty_slots(&mut self) {
        let (ranks, sums) = (self.ranks.ensure_capacity(self.len), &mut *self.sums);
        let (width, mut len) = (self.sums_per_slot, 0);
        for rank in 0..self.len {
            let mut used_bits = 0;
            for channel in 0..width {
                used_bits |= sums[rank * width + channel];
                sums[len * width + channel] = sums[rank * width + channel];
            }
            ranks[len] = rank as u32;
            len += usize::from(used_bits != 0);
        }
        self.len = len;
    }

    /// Makes the slots independent of the order of the rows.
    pub fn sort_by_rank(&mut self) {
        let (ranks, width) = (&mut self.ranks[..self.len], self.sums_per_slot);
        if ranks.is_sorted() {
            return;
        }
        self.sort_items.clear();
        self.sort_items
            .extend((0..).zip(&*ranks).map(|(slot, &rank)| u64::from(rank) << 32 | slot));
        self.sort_items.sort_unstable();
        let outputs = self.sorted_sums.ensure_capacity(ranks.len() * width).chunks_mut(width);
        for ((&item, rank), output) in self.sort_items.iter().zip(ranks).zip(outputs) {
            *rank = (item >> 32) as u32;
            output.copy_from_slice(&self.sums[item as u32 as usize * width..][..width]);
        }
        std::mem::swap(&mut self.sums, &mut self.sorted_sums);
    }

    #[inline(always)]
    pub fn get_sums(&self, slot: usize) -> &[i64] {
        &self.sums[slot * self.sums_per_slot..][..self.sums_per_slot]
    }

    /// Each slot's rank and sums.
    #[inline(always)]
    pub fn list_categories(&self) -> impl Iterator<Item = (u32, &[i64])> + Clone {
        self.ranks[..self.len].iter().copied().zip(self.sums.chunks_exact(self.sums_per_slot))
    }

    /// The gain of one branch per category.
    #[inline(always)]
    pub fn compute_multiway_gain(&self, scorer: &Scorer) -> f64 {
        let mut gain = 0.0;
        for (_, sums) in self.list_categories() {
            gain += scorer.compute_branch_gain(sums);
        }
        gain
    }
}

/// The sums of each category over several chunks of rows, in order of first occurrence.
#[derive(Default)]
pub struct CategoryTotals {
    slots_by_rank: HashMap<u32, usize>,
    ranks: Vec<u32>,
    sums: Vec<i64>,
}

impl CategoryTotals {
    pub fn add_categories<'a>(&mut self, categories: impl Iterator<Item = (u32, &'a [i64])>) {
        for (rank, sums) in categories {
            let slot = *self.slots_by_rank.entry(rank).or_insert_with(|| {
                self.ranks.push(rank);
                self.sums.resize(self.ranks.len() * sums.len(), 0);
                self.ranks.len() - 1
            });
            let totals = self.sums[slot * sums.len()..].iter_mut();
            totals.zip(sums).for_each(|(total, sum)| *total += sum);
        }
    }

    /// Adds the totals of later chunks.
    pub fn merge(mut self, other: Self) -> Self {
        let sums = other.sums.chunks(other.sums.len() / other.ranks.len());
        self.add_categories(other.ranks.iter().copied().zip(sums));
        self
    }
}
