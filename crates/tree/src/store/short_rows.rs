//! Row-major ranks, for tables whose rows fit in 16 bytes. One load and one byte shuffle then read
//! four features of a row.

use arboret_data::memory::large_vec;
use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u8x16, u8x32, u32x4};
use rayon::prelude::*;

use super::gather::GatherOutput;
use super::ranks::{RankedColumn, with_ranks};
use crate::simd::buffer::store;
use crate::simd::lanes::{LANES, lane_indices_i32};

const ROW_BYTES: usize = 16;
/// A pass over the rows writes this many rank arrays, repeating the last feature if necessary.
pub const FEATURES_PER_PASS: usize = 4;

pub struct ShortRows {
    rows: Vec<[u8; ROW_BYTES]>,
    fields: Vec<RankField>,
}

/// The location of a feature's rank in a row.
#[derive(Clone, Copy)]
struct RankField {
    /// A shuffle pattern: the offsets of four bytes, starting at the rank's first.
    byte_offsets: u32,
    /// The bits of those four bytes that belong to the rank.
    mask: u32,
}

impl ShortRows {
    /// `None` if a row is too long, or the platform is big-endian.
    pub fn new(columns: &[RankedColumn], row_count: usize) -> Option<Self> {
        if columns.iter().map(|column| column.ranks.get_rank_size()).sum::<usize>() > ROW_BYTES {
            return None;
        }
        /// A task's rows stay in the cache while it writes each column.
        const ROWS_PER_TASK: usize = 8 << 10;
        let (mut fields, mut start) = (Vec::new(), 0);
        for RankedColumn { ranks, .. } in columns {
            let offsets = [0, 1, 2, 3].map(|byte| ((start + byte) % ROW_BYTES) as u8);
            let mask = u32::MAX >> (32 - 8 * ranks.get_rank_size());
            fields.push(RankField { byte_offsets: u32::from_le_bytes(offsets), mask });
            start += ranks.get_rank_size();
        }
        let mut rows: Vec<[u8; ROW_BYTES]> = large_vec(row_count);
        rows.par_chunks_mut(ROWS_PER_TASK).enumerate().for_each(|(task, rows)| {
            for (column, field) in columns.iter().zip(&fields) {
                let start = field.byte_offsets as usize % ROW_BYTES;
                with_ranks!(&column.ranks, ranks => {
                    for (row, rank) in rows.iter_mut().zip(&ranks[task * ROWS_PER_TASK..]) {
                        row[start..start + size_of_val(rank)].copy_from_slice(&rank.to_ne_bytes());
                    }
                });
            }
        });
        cfg!(target_endian = "little").then_some(Self { rows, fields })
    }

    /// As [`RankTable::gather_lanes`](super::RankTable::gather_lanes).
    #[inline(always)]
    pub fn gather_lanes<S: Simd, const ROWS: usize>(
        &self,
        simd: S,
        ids: &[[u32; LANES]],
        features: &[[u32; LANES]],
        ranks: &mut [[[i32; LANES]; ROWS]],
    ) {
        for (features, ranks) in
            features.chunks(FEATURES_PER_PASS).zip(ranks.as_chunks_mut::<FEATURES_PER_PASS>().0)
        {
            let (mut offsets, mut masks) =
                ([[0; LANES]; FEATURES_PER_PASS], [[0; LANES]; FEATURES_PER_PASS]);
            for ((features, offsets), masks) in features.iter().zip(&mut offsets).zip(&mut masks) {
                for lane in 0..LANES {
                    let field = self.fields[features[lane] as usize];
                    (offsets[lane], masks[lane]) = (field.byte_offsets as i32, field.mask as i32);
                }
            }
            let mut patterns = [i32x8::splat(simd, 0); FEATURES_PER_PASS];
            for index in 0..FEATURES_PER_PASS {
                patterns[index] = i32x8::load_array_ref(simd, &offsets[index]);
            }
            let patterns = transpose_halves(patterns);
            for (row, ids) in ids[..ids.len().min(ROWS)].iter().enumerate() {
                let by_slot = shuffle_rows(&self.rows, ids, patterns);
                for index in 0..FEATURES_PER_PASS {
                    (by_slot[index] & i32x8::load_array_ref(simd, &masks[index]))
                        .store_array(&mut ranks[index][row]);
                }
            }
        }
    }

    /// Writes the ranks of the rows `ids`, whose length is a multiple of [`LANES`].
    #[inline(always)]
    pub fn gather_features<S: Simd>(&self, simd: S, ids: &[u32], output: GatherOutput<'_>) {
        let (rows, mut unwritten) = (&self.rows[..], output.ranks);
        for features in output.features.chunks(FEATURES_PER_PASS) {
            let mut pattern = [0; FEATURES_PER_PASS];
            let mut masks = [i32x8::splat(simd, 0); FEATURES_PER_PASS];
            let mut arrays: [&mut [i32]; FEATURES_PER_PASS] = [&mut [], &mut [], &mut [], &mut []];
            for index in 0..FEATURES_PER_PASS {
                let field = self.fields[features[index.min(features.len() - 1)] as usize];
                pattern[index] = field.byte_offsets;
                masks[index] = i32x8::splat(simd, field.mask as i32);
                let (array, rest) = unwritten.split_at_mut(output.stride);
                (arrays[index], unwritten) = (&mut array[..ids.len()], rest);
            }
            let pattern = u32x4::load_array(simd, pattern).cast_signed();
            for (vector_index, ids) in ids.as_chunks::<LANES>().0.iter().enumerate() {
                let by_feature = shuffle_rows(rows, ids, [pattern.combine(pattern); 4]);
                for index in 0..FEATURES_PER_PASS {
                    store(by_feature[index] & masks[index], arrays[index], vector_index * LANES);
                }
            }
        }
    }
}

/// Four words of each of the rows `ids`, with one row in each lane. The low half of `patterns[i]` selects
/// the bytes of row `i`, and its high half those of row `i + 4`.
#[inline(always)]
fn shuffle_rows<S: Simd>(
    rows: &[[u8; ROW_BYTES]],
    ids: &[u32; LANES],
    patterns: [i32x8<S>; 4],
) -> [i32x8<S>; 4] {
    let (simd, mut by_row) = (patterns[0].simd, patterns);
    for index in 0..4 {
        let low = u8x16::load_array_ref(simd, &rows[ids[index] as usize]);
        let high = u8x16::load_array_ref(simd, &rows[ids[index + 4] as usize]);
        let (both, pattern): (u8x32<S>, u8x32<S>) = (low.combine(high), patterns[index].bitcast());
        by_row[index] = both.swizzle_dyn_within_blocks(pattern).bitcast();
    }
    transpose_halves(by_row)
}

/// Transposes the 4 × 4 matrix in the low halves of the vectors, and that in the high halves.
#[inline(always)]
fn transpose_halves<S: Simd>([a, b, c, d]: [i32x8<S>; 4]) -> [i32x8<S>; 4] {
    let ([ac_low, ac_high], [bd_low, bd_high]) = (interleave_halves(a, c), interleave_halves(b, d));
    let [first, second] = interleave_halves(ac_low, bd_low);
    let [third, fourth] = interleave_halves(ac_high, bd_high);
    [first, second, third, fourth]
}

/// Interleaves `a` and `b` within each half. This form compiles to two unpack instructions.
#[inline(always)]
fn interleave_halves<S: Simd>(a: i32x8<S>, b: i32x8<S>) -> [i32x8<S>; 2] {
    let (lanes, mut results) = (lane_indices_i32(a.simd), [a; 2]);
    for (first_lane, result) in [0, 2].into_iter().zip(&mut results) {
        let source_lanes = ((lanes & 3) >> 1) + first_lane;
        let bytes: u8x32<S> = (source_lanes * 0x0404_0404 + 0x0302_0100).bitcast();
        let [even, odd] = [a.swizzle_dyn_within_blocks(bytes), b.swizzle_dyn_within_blocks(bytes)];
        *result = (lanes & 1).simd_eq(1).select(odd, even);
    }
    results
}
