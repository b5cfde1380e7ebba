//! Absolute error about the weighted median.
//!
//! Each target is sorted once per node. For a list of prefixes, a [`RunningMedian`] starts with all
//! rows and loses one group at a time: from the first group for the right sides, and from the last
//! for the left sides. That takes `O(n)` steps for similar weights, and `O(n log n)` for any. For a
//! list of subsets, each median is a binary search in cumulative sums by group.

use arboret_data::{Column, to_sort_key};
use arboret_impurity::Median;
use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::candidate_lists::{CandidateList, CandidateLists, Enumeration};
use super::category_keys::CategoryKeys;
use super::running_median::{FenwickMedian, LinkedMedian, RunningMedian};
use super::sorted_target::{Amount, MedianPosition, SortedTarget};
use crate::node_rows::NodeRows;
use crate::objective::monotonic::FixedPointBounds;
use crate::objective::node_totals::INVALID_GAIN;
use crate::objective::targets::{FIXED_POINT_SCALE, Targets, floor_to_power_of_two};
use crate::policy::ValueBounds;
use crate::simd::buffer::{Buffer, load};
use crate::simd::lanes::LANES;

/// Above this ratio of the mean weight to the minimum, a Fenwick tree replaces the linked list.
const MAX_LINKED_WEIGHT_RATIO: i64 = 32;
/// The number of positions between two stored cumulative sums, in a list of subsets.
const CHECKPOINT_INTERVAL: usize = 8;

#[derive(Default)]
pub struct AbsoluteError {
    targets: Vec<SortedTarget>,
    /// The node's median of each target, in the units of the data.
    pub medians: Vec<Median>,
    /// The units of [`SortedTarget::values`] in one unit of the data.
    scale: f64,
    has_similar_weights: bool,
    sort_keys: Vec<(u64, u32)>,
    linked: LinkedMedian,
    fenwick: FenwickMedian,
    grouping: Grouping,
    checkpoints: Vec<Amount>,
    /// For a constrained list, the median of the left and of the right side of each candidate.
    side_medians: [Buffer<f64>; 2],
}

/// The positions of one target, sorted by group.
#[derive(Default)]
struct Grouping {
    positions: Vec<u32>,
    /// Group `g` has `positions[starts[g]..starts[g + 1]]`.
    starts: Vec<u32>,
}

impl AbsoluteError {
    /// The rounding error of a gain: 6e-14 of the impurity of the node, or less.
    pub const TOLERANCE: f64 = 32.0;

    /// Loads the `columns` of a node whose weights are in `targets`, and sets its `value_scale`.
    pub fn load_node(&mut self, rows: &NodeRows, columns: &[Column], targets: &mut Targets) {
        let weights = &targets.weights[..rows.len];
        self.targets.resize_with(columns.len(), SortedTarget::default);
        self.medians.clear();
        for (target, column) in self.targets.iter_mut().zip(columns) {
            let get_value =
                |row: u32| column.numbers().unwrap_or_default()[rows.ids[row as usize] as usize];
            self.sort_keys.clear();
            self.sort_keys
                .extend((0..rows.len as u32).map(|row| (to_sort_key(get_value(row)), row)));
            self.sort_keys.sort_unstable_by_key(|key| key.0);
            target.rows.clear();
            target.rows.extend(self.sort_keys.iter().map(|key| key.1));
            target.values.clear();
            target.values.push(0.0);
            target.values.extend(target.rows.iter().map(|&row| get_value(row)));
            let pairs = target.values[1..].iter().zip(&target.rows);
            let pairs = pairs.map(|(&value, &row)| (value, rows.get_weight(row as usize)));
            self.medians.push(Median::from_sorted(pairs));
        }
        let mut max_deviation = 0.0f64;
        for (target, median) in self.targets.iter_mut().zip(&self.medians) {
            target.values[1..].iter_mut().for_each(|value| *value -= median.value);
            let pairs = target.values[1..].iter().zip(&target.rows);
            let deviations = pairs.map(|(value, &row)| value.abs() * weights[row as usize] as f64);
            max_deviation = max_deviation.max(deviations.sum());
        }
        // A power of two keeps integer targets exact, and so the many ties of this criterion.
        self.scale = floor_to_power_of_two((FIXED_POINT_SCALE / max_deviation).min(f64::MAX));
        targets.value_scale = self.scale * targets.weight_scale;
        for target in &mut self.targets {
            target.values.iter_mut().for_each(|value| *value *= self.scale);
            target.amounts.clear();
            target.amounts.push(Amount::default());
            target.amounts.extend(target.values[1..].iter().zip(&target.rows).map(
                |(value, &row)| {
                    let weight = weights[row as usize];
                    Amount { weight, value: (value * weight as f64).round_ties_even() as i64 }
                },
            ));
            target.amounts.push(Amount::default());
            target.total = Amount::default();
            target.amounts.iter().for_each(|&amount| target.total += amount);
            target.deviation =
                target.amounts.iter().map(|amount| amount.value.abs()).sum::<i64>() as f64;
        }
        let min_weight = weights.iter().copied().min().unwrap_or(1);
        self.has_similar_weights =
            targets.total_weight / rows.len as i64 <= MAX_LINKED_WEIGHT_RATIO * min_weight;
    }

    /// The node's sum of absolute deviations, in the units of a gain.
    pub fn compute_total_impurity(&self) -> f64 {
        self.targets.iter().map(|target| target.deviation).sum()
    }

    /// Writes the gain of each candidate to `gains`, which is all zero. The gain of a candidate with
    /// an empty side is meaningless.
    #[inline(always)]
    pub fn compute_gains<S: Simd>(
        &mut self,
        simd: S,
        candidates: &CandidateLists,
        bounds: ValueBounds,
        gains: &mut [f64],
    ) {
        for (index, list) in candidates.lists.iter().enumerate() {
            let gains = &mut gains[list.get_range()];
            self.add_list_gains(list, candidates.get_groups(index), gains);
            let Some(monotonicity) = list.monotonicity else { continue };
            let target = &self.targets[0];
            let magnitude = target.deviation / target.total.weight as f64;
            let bounds =
                FixedPointBounds::new(bounds, self.medians[0].value, self.scale, magnitude);
            for (start, gains) in (0..).step_by(LANES).zip(gains.chunks_mut(LANES)) {
                let left: f64x8<S> = load(simd, &self.side_medians[0], start);
                let right: f64x8<S> = load(simd, &self.side_medians[1], start);
                let allowed_lanes = bounds.allows(monotonicity, left, right).to_bitmask();
                for (lane, gain) in gains.iter_mut().enumerate() {
                    *gain = if allowed_lanes >> lane & 1 == 1 { *gain } else { INVALID_GAIN };
                }
            }
        }
    }

    fn add_list_gains(&mut self, list: &CandidateList, groups: &[u32], gains: &mut [f64]) {
        for target in &self.targets {
            gains.iter_mut().for_each(|gain| *gain += target.deviation);
            if list.enumeration == Enumeration::Subsets {
                subtract_subset_deviations(target, list, groups, &mut self.checkpoints, gains);
                continue;
            }
            self.grouping.sort_by_group(target, groups, list.group_count);
            for (side, medians) in self.side_medians.iter_mut().enumerate() {
                let medians = list.monotonicity.map(|_| medians.ensure_capacity(gains.len()));
                let sweep = SideSweep { target, grouping: &self.grouping, is_left: side == 0 };
                match self.has_similar_weights {
                    true => sweep.subtract_deviations(&mut self.linked, gains, medians),
                    false => sweep.subtract_deviations(&mut self.fenwick, gains, medians),
                }
            }
        }
    }

    /// Offers each target's lower median in each category.
    pub fn offer_locations(&self, groups: &[u32], keys: &mut CategoryKeys<'_>) {
        for target in &self.targets {
            let mut medians = vec![0.0; keys.weights.len()];
            // Twice the weight that each category lacks to reach half of its total.
            let mut deficits = keys.weights.to_vec();
            for (position, &row) in (1..).zip(&target.rows) {
                let group = groups[row as usize] as usize;
                if deficits[group] > 0 {
                    medians[group] = target.values[position];
                    deficits[group] -= 2 * target.amounts[position].weight;
                }
            }
            keys.offer_locations(medians.iter().copied());
        }
    }
}

impl Grouping {
    /// A counting sort.
    fn sort_by_group(&mut self, target: &SortedTarget, groups: &[u32], group_count: usize) {
        self.starts.clear();
        self.starts.resize(group_count + 1, 0);
        groups.iter().for_each(|&group| self.starts[group as usize] += 1);
        self.starts.iter_mut().fold(0, |sum, count| {
            *count += sum;
            *count
        });
        self.positions.resize(groups.len(), 0);
        for (position, &row) in (1..).zip(&target.rows) {
            let start = &mut self.starts[groups[row as usize] as usize];
            *start -= 1;
            self.positions[*start as usize] = position;
        }
    }
}

/// One side of every candidate in a list of prefixes.
struct SideSweep<'a> {
    target: &'a SortedTarget,
    grouping: &'a Grouping,
    is_left: bool,
}

impl SideSweep<'_> {
    /// Subtracts the side's absolute deviations from each of `gains`, and writes its `medians`.
    fn subtract_deviations(
        &self,
        running: &mut impl RunningMedian,
        gains: &mut [f64],
        mut medians: Option<&mut [f64]>,
    ) {
        let Self { target, grouping, is_left } = *self;
        let (mut total, last_group) = (target.total, gains.len() - 1);
        running.reset(target);
        for step in 0..last_group {
            let group = if is_left { last_group - step } else { step };
            let range = grouping.starts[group] as usize..grouping.starts[group + 1] as usize;
            for &position in &grouping.positions[range] {
                running.remove(target, position as usize);
                total -= target.amounts[position as usize];
            }
            if total.weight == 0 {
                return;
            }
            let (median, candidate) =
                (running.find_median(target, total.weight), group - usize::from(is_left));
            gains[candidate] -= target.compute_deviation(median, total);
            if let Some(medians) = &mut medians {
                let weight = median.below.weight + target.amounts[median.position].weight;
                let is_even = 2 * weight == total.weight;
                let upper =
                    if is_even { running.find_next(target, median) } else { median.position };
                medians[candidate] = target.values[median.position].midpoint(target.values[upper]);
            }
        }
    }
}

/// Subtracts the absolute deviations of both sides of each subset from `gains`.
fn subtract_subset_deviations(
    target: &SortedTarget,
    list: &CandidateList,
    groups: &[u32],
    checkpoints: &mut Vec<Amount>,
    gains: &mut [f64],
) {
    // Checkpoint `c` holds each group's sum over the first `c × CHECKPOINT_INTERVAL` rows.
    let mut sums = [Amount::default(); CandidateList::MAX_SUBSET_GROUPS];
    let group_count = list.group_count;
    checkpoints.clear();
    for (index, &row) in target.rows.iter().enumerate() {
        if index % CHECKPOINT_INTERVAL == 0 {
            checkpoints.extend(&sums[..group_count]);
        }
        sums[groups[row as usize] as usize] += target.amounts[index + 1];
    }
    let compute_deviation = |subset: usize| {
        let sum_subset = |sums: &[Amount]| {
            let (mut sum, mut remaining) = (Amount::default(), subset);
            while remaining != 0 {
                sum += sums[remaining.trailing_zeros() as usize];
                remaining &= remaining - 1;
            }
            sum
        };
        let total = sum_subset(&sums);
        let (mut low, mut high) = (0, target.rows.len().div_ceil(CHECKPOINT_INTERVAL));
        let mut below = Amount::default();
        while high - low > 1 {
            let middle = low.midpoint(high);
            match sum_subset(&checkpoints[middle * group_count..]) {
                sum if 2 * sum.weight < total.weight => (low, below) = (middle, sum),
                _ => high = middle,
            }
        }
        let mut position = low * CHECKPOINT_INTERVAL;
        loop {
            position += 1;
            if subset >> groups[target.rows[position - 1] as usize] & 1 == 1 {
                if 2 * (below.weight + target.amounts[position].weight) >= total.weight {
                    return target.compute_deviation(MedianPosition { position, below }, total);
                }
                below += target.amounts[position];
            }
        }
    };
    let candidate_count = gains.len() - 1;
    for (index, gain) in gains[..candidate_count].iter_mut().enumerate() {
        let subset = list.get_subset(index);
        *gain -= compute_deviation(subset) + compute_deviation(subset ^ ((1 << group_count) - 1));
    }
}
