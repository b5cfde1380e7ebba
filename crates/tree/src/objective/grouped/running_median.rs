//! The weighted median of a set of rows, from which rows are removed one at a time.

use std::hint::select_unpredictable;

use super::sorted_target::{Amount, MedianPosition, SortedTarget};

/// Every method takes the same `target`. `total_weight` is that of the remaining rows, and positive.
pub trait RunningMedian {
    /// Starts with every row of `target`.
    fn reset(&mut self, target: &SortedTarget);
    fn remove(&mut self, target: &SortedTarget, position: usize);
    fn find_median(&mut self, target: &SortedTarget, total_weight: i64) -> MedianPosition;
    /// The first remaining position after `median`, which is not the last.
    fn find_next(&self, target: &SortedTarget, median: MedianPosition) -> usize;
}

/// A doubly linked list with a cursor at the median. Removing a row moves the median past rows of
/// half its weight, so a whole sweep takes `O(total weight / minimum weight)` steps.
#[derive(Default)]
pub struct LinkedMedian {
    /// By position, the previous and the next remaining one.
    links: Vec<[u32; 2]>,
    cursor: MedianPosition,
}

impl RunningMedian for LinkedMedian {
    #[inline(always)]
    fn reset(&mut self, target: &SortedTarget) {
        self.links.clear();
        let positions = 0..target.amounts.len() as u32;
        self.links.extend(positions.map(|position| [position.wrapping_sub(1), position + 1]));
        self.cursor = MedianPosition::default();
    }

    #[inline(always)]
    fn remove(&mut self, target: &SortedTarget, position: usize) {
        let ([previous, next], cursor) = (self.links[position], &mut self.cursor);
        self.links[previous as usize][1] = next;
        self.links[next as usize][0] = previous;
        let (amount, mask) = (target.amounts[position], -i64::from(position < cursor.position));
        cursor.below -= Amount { weight: amount.weight & mask, value: amount.value & mask };
        cursor.position =
            select_unpredictable(position == cursor.position, next as usize, cursor.position);
    }

    #[inline(always)]
    fn find_median(&mut self, target: &SortedTarget, total_weight: i64) -> MedianPosition {
        let MedianPosition { mut position, mut below } = self.cursor;
        while 2 * below.weight >= total_weight {
            position = self.links[position][0] as usize;
            below -= target.amounts[position];
        }
        while 2 * (below.weight + target.amounts[position].weight) < total_weight {
            below += target.amounts[position];
            position = self.links[position][1] as usize;
        }
        self.cursor = MedianPosition { position, below };
        self.cursor
    }

    fn find_next(&self, _: &SortedTarget, median: MedianPosition) -> usize {
        self.links[median.position][1] as usize
    }
}

/// A Fenwick tree, in which every operation takes `O(log n)` steps whatever the weights.
#[derive(Default)]
pub struct FenwickMedian {
    /// Entry `p` sums the remaining positions in `(p & (p − 1)) + 1..=p`.
    sums: Vec<Amount>,
}

impl FenwickMedian {
    /// The first position at which the cumulative weight reaches `weight`.
    #[inline(always)]
    fn find_position(&self, weight: i64) -> MedianPosition {
        let (mut last, mut below) = (0, Amount::default());
        for shift in (0..=self.sums.len().ilog2()).rev() {
            if let Some(&sum) = self.sums.get(last + (1 << shift))
                && below.weight + sum.weight < weight
            {
                last += 1 << shift;
                below += sum;
            }
        }
        MedianPosition { position: last + 1, below }
    }
}

impl RunningMedian for FenwickMedian {
    fn reset(&mut self, target: &SortedTarget) {
        self.sums.clone_from(&target.amounts);
        for position in 1..self.sums.len() {
            let sum = self.sums[position];
            if let Some(parent) = self.sums.get_mut(position + position.isolate_lowest_one()) {
                *parent += sum;
            }
        }
    }

    #[inline(always)]
    fn remove(&mut self, target: &SortedTarget, mut position: usize) {
        let amount = target.amounts[position];
        while let Some(sum) = self.sums.get_mut(position) {
            *sum -= amount;
            position += position.isolate_lowest_one();
        }
    }

    #[inline(always)]
    fn find_median(&mut self, _: &SortedTarget, total_weight: i64) -> MedianPosition {
        self.find_position((total_weight + 1) / 2)
    }

    fn find_next(&self, target: &SortedTarget, median: MedianPosition) -> usize {
        self.find_position(median.below.weight + target.amounts[median.position].weight + 1)
            .position
    }
}
