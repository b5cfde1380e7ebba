//! Copies the ranks of a node's rows into contiguous arrays. `ids` holds the row indices, padded to
//! a multiple of [`LANES`].

use arboret_data::memory::{CACHE_LINE, prefetch};

use crate::simd::lanes::LANES;

/// The destination of the ranks of several features: `features[i]` starts at `ranks[i * stride]`.
pub struct GatherOutput<'a> {
    pub features: &'a [u32],
    pub stride: usize,
    pub ranks: &'a mut [i32],
}

/// Kernels hold ranks as signed integers, which every instruction set can compare.
#[inline(always)]
pub fn to_signed_rank(rank: impl Into<u32>) -> i32 {
    rank.into() as i32
}

/// Reads one column. The bounds checks keep the compiler from emitting gather instructions, which
/// are slower.
#[inline(always)]
pub fn gather_column<R: Copy + Into<u32>>(column: &[R], ids: &[u32], output: &mut [i32]) {
    let outputs = output.as_chunks_mut::<LANES>().0.iter_mut();
    for (output, ids) in outputs.zip(ids.as_chunks::<LANES>().0) {
        for lane in 0..LANES {
            output[lane] = to_signed_rank(column[ids[lane] as usize]);
        }
    }
}

/// Reads from a row-major `table` with `row_len` ranks per row, eight rows at a time.
#[inline(always)]
pub fn gather_rows<R: Copy + Into<u32>>(
    table: &[R],
    row_len: usize,
    ids: &[u32],
    output: GatherOutput<'_>,
) {
    /// In vectors of rows.
    const PREFETCH_DISTANCE: usize = 4;
    /// The rows of a smaller node are still in the cache from its parent.
    const MIN_PREFETCHED_BYTES: usize = 64 << 10;
    let GatherOutput { features, stride, ranks } = output;
    let (id_vectors, row_bytes) = (ids.as_chunks::<LANES>().0, row_len * size_of::<R>());
    let is_aligned = row_bytes.is_multiple_of(CACHE_LINE) || row_bytes.is_power_of_two();
    let line_count = row_bytes.div_ceil(CACHE_LINE) + usize::from(!is_aligned);
    let prefetches = id_vectors.len() * LANES * row_bytes > MIN_PREFETCHED_BYTES;
    for (vector_index, ids) in id_vectors.iter().enumerate() {
        if prefetches && let Some(later_ids) = id_vectors.get(vector_index + PREFETCH_DISTANCE) {
            let starts =
                later_ids.map(|id| table.as_ptr().wrapping_add(id as usize * row_len).cast::<u8>());
            for line in 0..line_count {
                starts.iter().for_each(|start| {
                    prefetch(start.wrapping_add((line * CACHE_LINE).min(row_bytes - 1)))
                });
            }
        }
        let mut rows = [&table[..row_len]; LANES];
        for lane in 0..LANES {
            rows[lane] = &table[ids[lane] as usize * row_len..][..row_len];
        }
        for (index, &feature) in features.iter().enumerate() {
            let output = &mut ranks[index * stride + vector_index * LANES..][..LANES];
            for lane in 0..LANES {
                output[lane] = to_signed_rank(rows[lane][feature as usize]);
            }
        }
    }
}
