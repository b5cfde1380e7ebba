//! Split candidates as sets of groups of rows.

use std::ops::Range;

use crate::Monotonicity;
use crate::simd::buffer::Buffer;
use crate::simd::lanes::{LANES, drain_to_prefix_sums};

/// The sets of groups that go left. The last candidate of a list leaves one side empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Enumeration {
    /// Candidate `i` sends the groups `0..=i` left. A group may be empty.
    Prefixes,
    /// Every subset without the last group, in Gray code order. There are at least two groups, and
    /// none is empty.
    Subsets,
}

/// The candidates of one grouping of a node's rows.
#[derive(Clone, Copy, Debug)]
pub struct CandidateList {
    pub enumeration: Enumeration,
    pub group_count: usize,
    pub monotonicity: Option<Monotonicity>,
    /// The index of its first candidate among those of all lists.
    pub start: usize,
}

impl CandidateList {
    /// The largest number of groups whose subsets are enumerated.
    pub const MAX_SUBSET_GROUPS: usize = 10;

    /// The indices of its candidates among those of all lists.
    #[inline(always)]
    pub fn get_range(&self) -> Range<usize> {
        let len = match self.enumeration {
            Enumeration::Prefixes => self.group_count,
            Enumeration::Subsets => 1 << (self.group_count - 1),
        };
        self.start..self.start + len
    }

    /// The bitmask of the groups that candidate `index` of a list of subsets sends left.
    #[inline(always)]
    pub fn get_subset(&self, index: usize) -> usize {
        let step = (index + 1) % (1 << (self.group_count - 1));
        step ^ step >> 1
    }

    /// For each candidate of a list of subsets, the group in which it differs from the previous
    /// one, and 1 if that group moves left or −1 if it moves right.
    #[inline(always)]
    pub fn list_subset_steps(self) -> impl Iterator<Item = (usize, i64)> {
        (0..self.get_range().len()).scan(0, move |previous, index| {
            let subset = self.get_subset(index);
            let previous = std::mem::replace(previous, subset);
            Some((
                (subset ^ previous).trailing_zeros() as usize,
                if subset > previous { 1 } else { -1 },
            ))
        })
    }

    /// Whether the list's candidate `index` sends `group` left.
    pub fn is_left(&self, index: usize, group: usize) -> bool {
        match self.enumeration {
            Enumeration::Prefixes => group <= index,
            Enumeration::Subsets => self.get_subset(index) >> group & 1 == 1,
        }
    }
}

/// Lists of candidates that are scored together.
#[derive(Default)]
pub struct CandidateLists {
    pub lists: Vec<CandidateList>,
    /// The number of candidates in all lists.
    pub len: usize,
    /// Each row's group in list `i` starts at `i * stride`.
    groups: Vec<u32>,
    stride: usize,
    row_count: usize,
}

impl CandidateLists {
    /// Removes all lists, for a node of `row_count` rows.
    #[inline(always)]
    pub fn reset(&mut self, row_count: usize) {
        self.lists.clear();
        (self.len, self.row_count, self.stride) = (0, row_count, row_count.next_multiple_of(LANES));
    }

    /// The array for the groups of the next list, padded to a multiple of [`LANES`], and the arrays
    /// of all earlier lists.
    #[inline(always)]
    pub fn get_next_groups(&mut self) -> (&mut [u32], &[u32]) {
        let start = self.lists.len() * self.stride;
        if self.groups.len() < start + self.stride {
            self.groups.resize(start + self.stride, 0);
        }
        let (earlier, next) = self.groups[..start + self.stride].split_at_mut(start);
        (next, earlier)
    }

    /// Adds the list whose groups were written to [`Self::get_next_groups`].
    #[inline(always)]
    pub fn push(
        &mut self,
        enumeration: Enumeration,
        group_count: usize,
        monotonicity: Option<Monotonicity>,
    ) {
        let list = CandidateList { enumeration, group_count, monotonicity, start: self.len };
        self.len = list.get_range().end;
        self.lists.push(list);
    }

    /// Each row's group in the list at `index`.
    #[inline(always)]
    pub fn get_groups(&self, index: usize) -> &[u32] {
        &self.groups[index * self.stride..][..self.row_count]
    }

    /// The number of candidates, rounded up to a multiple of [`LANES`].
    #[inline(always)]
    pub fn get_padded_len(&self) -> usize {
        self.len.next_multiple_of(LANES)
    }

    /// Writes to `sums`, for each candidate, the sum of the amounts of the rows that it sends left.
    /// The last candidate of each list, and the padding, get 0. `deltas` is all zero, before and
    /// after.
    #[inline(always)]
    pub fn sum_left_amounts(
        &self,
        channel: Channel<'_>,
        deltas: &mut Buffer<i64>,
        sums: &mut [f64],
    ) {
        let deltas = &mut deltas.ensure_capacity(self.len)[..self.get_padded_len()];
        for (index, list) in self.lists.iter().enumerate() {
            let (groups, deltas) = (self.get_groups(index), &mut deltas[list.get_range()]);
            match list.enumeration {
                Enumeration::Prefixes => {
                    channel.add_to_groups(groups, deltas);
                    deltas[list.group_count - 1] -= channel.total;
                }
                Enumeration::Subsets => write_subset_deltas(list, channel, groups, deltas),
            }
        }
        drain_to_prefix_sums(0, deltas, sums);
    }
}

/// Consecutive subsets differ by one group, whose sum is the delta.
fn write_subset_deltas(
    list: &CandidateList,
    channel: Channel<'_>,
    groups: &[u32],
    deltas: &mut [i64],
) {
    let mut group_sums = [0; CandidateList::MAX_SUBSET_GROUPS];
    channel.add_to_groups(groups, &mut group_sums);
    for (delta, (group, sign)) in deltas.iter_mut().zip(list.list_subset_steps()) {
        *delta = sign * group_sums[group];
    }
}

/// A fixed-point amount for some rows of a node.
#[derive(Clone, Copy)]
pub struct Channel<'a> {
    /// The indices in the node of the rows of `amounts`; `None` for every row, in order.
    pub rows: Option<&'a [u32]>,
    pub amounts: &'a [i64],
    pub total: i64,
}

impl Channel<'_> {
    #[inline(always)]
    pub fn add_to_groups(self, groups: &[u32], sums: &mut [i64]) {
        match self.rows {
            None => {
                for (&group, amount) in groups.iter().zip(self.amounts) {
                    sums[group as usize] += amount;
                }
            }
            Some(rows) => {
                for (&row, amount) in rows.iter().zip(self.amounts) {
                    sums[groups[row as usize] as usize] += amount;
                }
            }
        }
    }
}
