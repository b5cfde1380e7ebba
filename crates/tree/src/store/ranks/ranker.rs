//! Ranks one column.

use arboret_data::memory::large_vec;
use arboret_data::{Field, Float, Levels, to_sort_key};

use super::column::{PackedRanks, Rank, RankedColumn, with_ranks};
use super::sort::sort_by_high_half;

/// The buffers that are reused from one column to the next.
#[derive(Default)]
pub struct Ranker {
    /// The row count of each distinct value, in ascending order of value; then its rank.
    counts: Vec<u32>,
    /// Bits 32..64: a coarse sort key. Bits 0..32: the row index.
    items: Vec<u64>,
    scratch: Vec<u64>,
    /// Each row's slot, which is the same for equal values.
    slots: Vec<u16>,
    /// The row count of each slot; all zero between columns. Consecutive rows use separate
    /// counters, which avoids a store-to-load dependency between them.
    slot_counts: Vec<[u32; 4]>,
}

/// A distinct value's sort key and its slot.
type SlotEntry = (u64, usize);

impl Ranker {
    pub fn rank_column<T: Float>(&mut self, values: &[T], field: &Field) -> RankedColumn {
        let Some(levels) = field.kind.levels() else {
            return self.rank_by_slots(values).unwrap_or_else(|| self.rank_by_sorting(values));
        };
        let to_rank =
            |value: &T| Levels::code_in(value.widen(), levels.len()).map_or(0, |code| code + 1);
        let max_rank = levels.len() as u32;
        let has_missing = values.iter().any(|value| to_rank(value) == 0);
        let ranks = pack_ranks(max_rank, values.iter().map(to_rank));
        RankedColumn { ranks, max_rank, has_missing, mode: None }
    }

    /// Sorts only the distinct values. Returns `None` if there are too many for that to be faster.
    fn rank_by_slots<T: Float>(&mut self, values: &[T]) -> Option<RankedColumn> {
        let max_distinct = (values.len() / 8).clamp(16, 2048);
        let slot_count = (8 * max_distinct).next_power_of_two();
        self.slots.resize(values.len(), 0);
        let mut entries = assign_integer_slots(values, slot_count, &mut self.slots)
            .or_else(|| assign_hashed_slots(values, slot_count, max_distinct, &mut self.slots))?;
        self.slot_counts.resize(slot_count, [0; 4]);
        let (chunks, remainder) = self.slots.as_chunks::<4>();
        for slots in chunks {
            (0..4).for_each(|index| self.slot_counts[usize::from(slots[index])][index] += 1);
        }
        remainder.iter().for_each(|&slot| self.slot_counts[usize::from(slot)][0] += 1);
        let count_rows = |entry: &SlotEntry| self.slot_counts[entry.1].iter().sum::<u32>();
        entries.retain(|entry| count_rows(entry) > 0);
        entries.sort_unstable();
        // NaNs with different bits have different slots and the same key.
        let runs = entries.chunk_by(|a, b| a.0 == b.0);
        self.counts.clear();
        self.counts.extend(runs.clone().map(|run| run.iter().map(count_rows).sum::<u32>()));
        let (max_rank, mode) = convert_counts_to_ranks(&mut self.counts, values.len());
        for (run, &rank) in runs.zip(&self.counts) {
            run.iter().for_each(|entry| self.slot_counts[entry.1][0] = rank);
        }
        let ranks = self.slots.iter().map(|&slot| self.slot_counts[usize::from(slot)][0]);
        let ranks = pack_ranks(max_rank, ranks);
        entries.iter().for_each(|entry| self.slot_counts[entry.1] = [0; 4]);
        Some(RankedColumn { ranks, max_rank, has_missing: entries[0].0 == 0, mode })
    }

    /// Radix-sorts the rows by a 32-bit key, then sorts each run of equal keys by exact value.
    fn rank_by_sorting<T: Float>(&mut self, values: &[T]) -> RankedColumn {
        if self.items.len() != values.len() {
            (self.items, self.scratch) = (large_vec(values.len()), large_vec(values.len()));
        }
        for (item, (row, value)) in self.items.iter_mut().zip(values.iter().enumerate()) {
            *item = to_coarse_sort_key(value.widen()) << 32 | row as u64;
        }
        sort_by_high_half(&mut self.items, &mut self.scratch);
        let has_missing = self.items[0] >> 32 == 0;
        let differ = |all, [low, high]: &[u64; 2]| all & ((low ^ high) >> 32 != 0);
        if !is_mode_count(1, values.len()) && self.items.array_windows().fold(true, differ) {
            // Single rows have no gaps between their ranks.
            let max_rank = values.len() as u32 - 1;
            let mut ranks = PackedRanks::zeros(max_rank, values.len());
            with_ranks!(&mut ranks, ranks => for (rank, &item) in (0..).zip(&self.items) {
                ranks[item as u32 as usize] = Rank::truncate_from(rank);
            });
            return RankedColumn { ranks, max_rank, has_missing, mode: None };
        }
        self.counts.clear();
        for run in self.items.chunk_by_mut(|a, b| a >> 32 == b >> 32) {
            if run.len() == 1 || size_of::<T>() == size_of::<f32>() {
                self.counts.push(run.len() as u32);
                continue;
            }
            let get_exact_key = |item: &u64| to_sort_key(values[*item as u32 as usize].widen());
            run.sort_unstable_by_key(get_exact_key);
            let groups = run.chunk_by(|a, b| get_exact_key(a) == get_exact_key(b));
            self.counts.extend(groups.map(|rows| rows.len() as u32));
        }
        // `scratch` keeps the counts, as `counts` becomes the ranks.
        self.scratch.iter_mut().zip(&self.counts).for_each(|(copy, &count)| *copy = count.into());
        let (max_rank, mode) = convert_counts_to_ranks(&mut self.counts, values.len());
        let mut ranks = PackedRanks::zeros(max_rank, values.len());
        with_ranks!(&mut ranks, ranks => {
            let (mut group, mut group_end) = (0, self.scratch[0]);
            for (position, &item) in (0..).zip(&self.items) {
                group += usize::from(position == group_end);
                group_end += if position == group_end { self.scratch[group] } else { 0 };
                ranks[item as u32 as usize] = Rank::truncate_from(self.counts[group]);
            }
        });
        RankedColumn { ranks, max_rank, has_missing, mode }
    }
}

/// Uses each value as its slot, if all are non-negative integers below `slot_count`, a power of
/// two. Returns an entry for each value that may occur.
fn assign_integer_slots<T: Float>(
    values: &[T],
    slot_count: usize,
    slots: &mut [u16],
) -> Option<Vec<SlotEntry>> {
    /// Adding it rounds a small number to an integer, and leaves that in the low bits.
    const BIAS: f64 = (1u64 << 52) as f64;
    let mut used_bits = 0;
    for (values, slots) in values.chunks(256).zip(slots.chunks_mut(256)) {
        let mut are_integers = true;
        for (value, slot) in values.iter().zip(slots) {
            let biased = value.widen() + BIAS;
            are_integers &= biased - BIAS == value.widen();
            used_bits |= biased.to_bits() ^ BIAS.to_bits();
            *slot = biased.to_bits() as u16;
        }
        if !are_integers || used_bits >= slot_count as u64 {
            return None;
        }
    }
    Some((0..=used_bits as usize).map(|slot| (to_sort_key(slot as f64), slot)).collect())
}

/// As [`assign_integer_slots`], by open addressing, for up to `max_distinct` values of any kind.
fn assign_hashed_slots<T: Float>(
    values: &[T],
    slot_count: usize,
    max_distinct: usize,
    slots: &mut [u16],
) -> Option<Vec<SlotEntry>> {
    /// The bits of −0, which adding zero removes from the values.
    const EMPTY: u64 = 1 << 63;
    const MAX_PROBES: usize = 32;
    let (mut table, mut entries) = (vec![EMPTY; slot_count], Vec::new());
    for (value, output) in values.iter().zip(slots) {
        let bits = (value.widen() + 0.0).to_bits();
        let hash = (bits ^ bits >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 50;
        let (mut slot, mut probe_count) = (hash as usize & (slot_count - 1), 0);
        while table[slot] != bits {
            if entries.len() == max_distinct || probe_count == MAX_PROBES {
                return None;
            } else if table[slot] == EMPTY {
                table[slot] = bits;
                entries.push((to_sort_key(f64::from_bits(bits)), slot));
            } else {
                (slot, probe_count) = ((slot + 1) & (slot_count - 1), probe_count + 1);
            }
        }
        *output = slot as u16;
    }
    Some(entries)
}

fn pack_ranks(max_rank: u32, ranks: impl ExactSizeIterator<Item = u32>) -> PackedRanks {
    let mut packed = PackedRanks::zeros(max_rank, ranks.len());
    with_ranks!(&mut packed, outputs => {
        outputs.iter_mut().zip(ranks).for_each(|(output, rank)| *output = Rank::truncate_from(rank));
    });
    packed
}

/// Replaces the row count of each distinct value by its rank. The gap between two ranks is
/// proportional to their row counts. Returns the maximum rank and [`RankedColumn::mode`].
pub fn convert_counts_to_ranks(counts: &mut [u32], row_count: usize) -> (u32, Option<u32>) {
    let mode_count = counts.iter().copied().max().filter(|&count| is_mode_count(count, row_count));
    let mode_index = mode_count.and_then(|mode| counts.iter().position(|&count| count == mode));
    let mut spacing = RankSpacing::new(counts.len(), row_count, std::mem::take(&mut counts[0]));
    counts[1..].iter_mut().for_each(|count| *count = spacing.advance(*count));
    (spacing.rank, mode_index.map(|index| counts[index]))
}

/// Whether the most frequent value, which has `count` rows, is the [mode](RankedColumn::mode).
pub fn is_mode_count(count: u32, row_count: usize) -> bool {
    count as usize > row_count / 3
}

/// Assigns ranks to the distinct values of a column, in ascending order.
pub struct RankSpacing {
    /// The rank of the last value.
    pub rank: u32,
    previous_count: u32,
    /// A fraction of 2³², rounded down. Each row contributes to the gaps on both sides of its value.
    gap_per_row: u64,
}

impl RankSpacing {
    /// Starts at rank 0 for the lowest value, which has `first_count` rows.
    pub fn new(distinct_count: usize, row_count: usize, first_count: u32) -> Self {
        // The gaps must not make the ranks need a wider type.
        let max_total_gap = match distinct_count {
            0..=0x100 => 0,
            0x101..=0x10000 => distinct_count.min(0x10000 - distinct_count),
            _ => distinct_count,
        };
        let gap_per_row = ((max_total_gap as u64) << 31) / row_count as u64;
        Self { rank: 0, previous_count: first_count, gap_per_row }
    }

    /// The rank of the next value, which has `count` rows.
    #[inline(always)]
    pub fn advance(&mut self, count: u32) -> u32 {
        let previous_count = std::mem::replace(&mut self.previous_count, count);
        self.rank += 1 + ((u64::from(previous_count + count - 2) * self.gap_per_row) >> 32) as u32;
        self.rank
    }
}

/// As [`to_sort_key`] in 32 bits, which is exact for `f32`.
#[inline(always)]
fn to_coarse_sort_key(value: f64) -> u64 {
    let bits = (value as f32 + 0.0).to_bits();
    let key = bits ^ ((bits as i32 >> 31) as u32 | 1 << 31);
    if value.is_nan() { 0 } else { key.into() }
}
