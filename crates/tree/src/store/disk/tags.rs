//! Scans the tags of a table: one byte for each row, which identifies the row's node.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use rayon::prelude::*;

use super::scan_plan::ScanPlan;

/// The index of each row that has `tag`.
pub fn list_tagged_rows(tags: &[u8], tag: u8, instruction_set: Level) -> Vec<u32> {
    let mut rows = Vec::new();
    dispatch!(instruction_set, simd => list_matches(simd, tags, tag, &mut rows));
    rows
}

/// Gives the `i`th row whose tag is `child_tags[0]` the tag `child_tags[branches[i]]`.
pub fn retag_rows(tags: &mut [u8], child_tags: [u8; 2], mut branches: &[u8], plan: &ScanPlan<'_>) {
    let take_branches = |tags: &[u8]| {
        let count =
            dispatch!(plan.instruction_set, simd => count_matches(simd, tags, child_tags[0]));
        branches.split_off(..count).expect("each tagged row has a branch")
    };
    let block_branches = Vec::from_iter(tags.chunks(plan.chunk_rows).map(take_branches));
    let blocks = tags.par_chunks_mut(plan.chunk_rows).zip(block_branches);
    blocks.for_each_init(Vec::new, |indices, (tags, branches)| {
        indices.clear();
        dispatch!(plan.instruction_set, simd => list_matches(simd, tags, child_tags[0], indices));
        for (&index, &branch) in indices.iter().zip(branches) {
            tags[index as usize] = child_tags[usize::from(branch)];
        }
    });
}

#[inline(always)]
pub fn count_matches<S: Simd>(simd: S, tags: &[u8], tag: u8) -> usize {
    let ((vectors, tail), mut count) = (tags.as_chunks::<64>(), 0);
    for tags in vectors {
        count += u8x64::load_array_ref(simd, tags).simd_eq(tag).to_bitmask().count_ones() as usize;
    }
    count + tail.iter().filter(|&&other| other == tag).count()
}

/// Appends the index of each occurrence of `tag`.
#[inline(always)]
pub fn list_matches<S: Simd>(simd: S, tags: &[u8], tag: u8, indices: &mut Vec<u32>) {
    let (vectors, tail) = tags.as_chunks::<64>();
    for (start, tags) in (0..).step_by(64).zip(vectors) {
        let mut bits = u8x64::load_array_ref(simd, tags).simd_eq(tag).to_bitmask();
        while bits != 0 {
            indices.push(start + bits.trailing_zeros());
            bits &= bits - 1;
        }
    }
    let tail = (64 * vectors.len() as u32..).zip(tail);
    indices.extend(tail.filter(|&(_, &other)| other == tag).map(|(index, _)| index));
}
