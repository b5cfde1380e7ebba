//! Numbers the distinct ranks of a node in ascending order, with few unused numbers.

use fearless_simd::i32x8;
use fearless_simd::prelude::*;

use crate::simd::buffer::{load, store};
use crate::simd::lanes::{LANES, lane_indices_i32};

#[derive(Default)]
pub struct RankNumbering {
    /// One bit for each rank in the node's range, with the number of set bits in all earlier words.
    words: Vec<(u64, u32)>,
    /// Bits 32..64: a rank. Bits 0..32: the row's index in the node.
    sorted_rows: Vec<u64>,
}

/// The result of numbering a feature that is not constant.
pub struct Groups {
    /// At most the number of rows.
    pub count: usize,
    /// The rank of group 0.
    pub min_rank: i32,
}

impl RankNumbering {
    /// Writes the group of each of the first `row_count` of `ranks`. Both arrays are padded to a
    /// multiple of [`LANES`]. Returns `None` if all the ranks are equal.
    #[inline(always)]
    pub fn assign_groups<S: Simd>(
        &mut self,
        simd: S,
        ranks: &[i32],
        row_count: usize,
        groups: &mut [u32],
    ) -> Option<Groups> {
        let first = i32x8::splat(simd, ranks[0]);
        let (mut min, mut max) = (first, first);
        for start in (0..row_count).step_by(LANES) {
            let is_row = lane_indices_i32(simd).simd_lt((row_count - start) as i32);
            let rank = is_row.select(load(simd, ranks, start), first);
            (min, max) = (min.min(rank), max.max(rank));
        }
        let min_rank = min.reduce_min();
        let span = (max.reduce_max() - min_rank) as usize + 1;
        // The approximate number of cycles that each method takes.
        let (comparison_cost, bitmap_cost) =
            (row_count * row_count / LANES, span / 20 + 6 * row_count);
        let sort_cost = 64 * row_count;
        let count = if span == 1 {
            return None;
        } else if span <= row_count {
            groups
                .iter_mut()
                .zip(ranks)
                .for_each(|(group, rank)| *group = rank.wrapping_sub(min_rank) as u32);
            span
        } else if comparison_cost <= bitmap_cost.min(sort_cost) {
            count_lower_ranks(simd, ranks, row_count, groups);
            row_count
        } else if bitmap_cost <= sort_cost {
            self.count_lower_bits(&ranks[..row_count], min_rank, span, groups)
        } else {
            self.sort_ranks(&ranks[..row_count], groups)
        };
        Some(Groups { count, min_rank })
    }

    #[inline(always)]
    fn count_lower_bits(
        &mut self,
        ranks: &[i32],
        min_rank: i32,
        span: usize,
        groups: &mut [u32],
    ) -> usize {
        self.words.clear();
        self.words.resize(span.div_ceil(64), (0, 0));
        let offsets = ranks.iter().map(|rank| (rank - min_rank) as usize);
        offsets.clone().for_each(|offset| self.words[offset / 64].0 |= 1 << (offset % 64));
        let mut count = 0;
        for (bits, earlier_count) in &mut self.words {
            (*earlier_count, count) = (count, count + bits.count_ones());
        }
        for (group, offset) in groups.iter_mut().zip(offsets) {
            let (bits, earlier_count) = self.words[offset / 64];
            *group = earlier_count + (bits & ((1 << (offset % 64)) - 1)).count_ones();
        }
        count as usize
    }

    fn sort_ranks(&mut self, ranks: &[i32], groups: &mut [u32]) -> usize {
        self.sorted_rows.clear();
        self.sorted_rows
            .extend(ranks.iter().zip(0..).map(|(&rank, row)| (rank as u64) << 32 | row));
        self.sorted_rows.sort_unstable();
        let (mut group, mut previous_rank) = (0, self.sorted_rows[0] >> 32);
        for &item in &self.sorted_rows {
            group += u32::from(std::mem::replace(&mut previous_rank, item >> 32) != item >> 32);
            groups[item as u32 as usize] = group;
        }
        group as usize + 1
    }
}

/// A row's group is the number of rows of a lower rank.
#[inline(always)]
pub fn count_lower_ranks<S: Simd>(simd: S, ranks: &[i32], row_count: usize, groups: &mut [u32]) {
    for start in (0..row_count).step_by(LANES) {
        let (rank, mut counts): (i32x8<S>, _) = (load(simd, ranks, start), i32x8::splat(simd, 0));
        for &other in &ranks[..row_count] {
            counts -= rank.simd_gt(other).to_vector();
        }
        store(counts.cast_unsigned(), groups, start);
    }
}

#[cfg(test)]
mod tests {
    use arboret_data::Random;
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn every_method_preserves_the_order_of_the_ranks() {
        let mut random = Random::new(0);
        for (row_count, span) in [(100, 30), (21, 5_000), (300, 2_000), (700, 50_000_000)] {
            let padded_len = usize::next_multiple_of(row_count, LANES);
            let mut ranks: Vec<_> =
                (0..padded_len).map(|_| 7 + random.below(span) as i32).collect();
            ranks[1] = ranks[0];
            let mut groups = vec![0; padded_len];
            let result = dispatch!(Level::new(), simd => {
                RankNumbering::default().assign_groups(simd, &ranks, row_count, &mut groups)
            });
            let Groups { count, min_rank } = result.unwrap();
            for a in 0..row_count {
                assert!((groups[a] as usize) < count && count <= row_count);
                assert_eq!(groups[a] == 0, ranks[a] == min_rank);
                assert!((0..a).all(|b| groups[a].cmp(&groups[b]) == ranks[a].cmp(&ranks[b])));
            }
        }
    }
}
