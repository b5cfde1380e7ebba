use std::ops::Range;

use fearless_simd::i32x8;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::MAX_ROWS;
use super::accumulator::Accumulator;
use super::candidates::{CandidateSelector, MAX_UNFILTERED_ROWS};
use super::packing::WordLayout;
use crate::Monotonicity;
use crate::objective::{ChannelLayout, MAX_PACKED_REGRESSION_ROWS, Scorer};
use crate::search::best_split::{
    BestSplit, MISSING_RIGHT_RANK, TIE_KEY_BITS, encode_rank_key, find_max_score, find_min_key,
};
use crate::search::context::{BatchRanks, NodeContext};
use crate::simd::buffer::{Buffer, load, store};
use crate::simd::lanes::{LANES, lane_indices_i32};

/// With more rows × candidates per feature, the histogram kernel is faster.
const MAX_COMPARISONS: usize = 10_000;
// A packed regression node must not reach the histogram kernel, whose bounds need another origin.
const _: () = assert!(MAX_PACKED_REGRESSION_ROWS.pow(2) <= MAX_COMPARISONS);

#[derive(Default)]
pub struct SmallNodeSearch {
    selector: CandidateSelector,
    layout: WordLayout,
    word_sums: Buffer<i64>,
    gains: Buffer<f64>,
    keys: Buffer<i64>,
    /// The candidates of each feature of the batch that has a monotonic constraint.
    constrained: Vec<(Monotonicity, Range<usize>)>,
}

impl SmallNodeSearch {
    /// Step 1. Returns false if the node is too large. No feature has a rank above `max_rank`.
    #[inline(always)]
    pub fn try_prepare_node<S: Simd>(&mut self, simd: S, scorer: &Scorer, max_rank: u32) -> bool {
        let max_rows = match scorer.targets.layout {
            ChannelLayout::ClassWeights => MAX_ROWS,
            ChannelLayout::WeightAndValue => MAX_PACKED_REGRESSION_ROWS,
        };
        if scorer.targets.len > max_rows {
            return false;
        }
        self.selector.prepare_node(scorer, max_rank);
        let is_small = scorer.targets.len * self.selector.max_count <= MAX_COMPARISONS;
        if is_small {
            self.layout.prepare_node(simd, scorer);
        }
        is_small
    }

    /// Steps 2 to 4, for the features that are not categorical.
    #[simd]
    pub fn search_batch<S: Simd>(
        &mut self,
        simd: S,
        node: NodeContext<'_>,
        input: BatchRanks<'_>,
        best: &mut BestSplit,
    ) {
        let (batch, layout) = (input.batch, &self.layout);
        let padded_len = node.rows.len.next_multiple_of(LANES);
        // Each feature lists its candidates once for each side of the missing values.
        let capacity = 2 * batch.features.len() * self.selector.max_count + LANES;
        let mut accumulator = Accumulator {
            layout,
            word_sums: self.word_sums.ensure_capacity(layout.words.len() * capacity),
            word_stride: capacity,
            keys: self.keys.ensure_capacity(capacity),
            len: 0,
        };
        for (index, &feature) in batch.features.iter().enumerate() {
            let ranks = &mut input.ranks[index * input.stride..][..padded_len];
            if !node.has_thresholds(feature) {
                continue;
            }
            let column = &node.tree.ranks.columns[feature as usize];
            let start = accumulator.len;
            for missing_right in [false, true] {
                let base_key = (index as i64) << TIE_KEY_BITS | encode_rank_key(0, missing_right);
                // In the first two arms the rows' own ranks are the candidates, at a constant length.
                match padded_len {
                    LANES => accumulator.push_vectors::<S, 1, false>(
                        simd,
                        &ranks[..LANES],
                        ranks,
                        base_key,
                    ),
                    MAX_UNFILTERED_ROWS => {
                        accumulator.push_candidates(
                            simd,
                            ranks,
                            &ranks[..MAX_UNFILTERED_ROWS],
                            base_key,
                        );
                    }
                    _ => {
                        let candidates =
                            self.selector.select_candidates(simd, ranks, column, missing_right);
                        accumulator.push_candidates(simd, ranks, candidates, base_key);
                    }
                }
                if missing_right
                    || !column.has_missing
                    || !move_missing_right(simd, ranks, node.rows.len)
                {
                    break;
                }
            }
            if let Some(monotonicity) = node.tree.monotonic.get(feature) {
                self.constrained.push((monotonicity, start..accumulator.len));
            }
        }
        let gains = &mut self.gains.ensure_capacity(capacity)[..accumulator.len];
        let sums = layout.view_sums(simd, accumulator.word_sums, capacity);
        node.scorer.compute_gains(sums, gains);
        while let Some((monotonicity, range)) = self.constrained.pop() {
            node.scorer.mask_non_monotonic(
                Some(monotonicity),
                sums,
                range.start,
                &mut gains[range],
            );
        }
        let max_gain = find_max_score(simd, gains);
        if max_gain >= best.get_min_competitive_score() {
            let key =
                find_min_key(simd, gains, accumulator.keys, best.get_min_tied_score(max_gain));
            let feature = batch.get_feature((key >> TIE_KEY_BITS) as usize);
            best.offer_rank(max_gain, feature, key % (1 << TIE_KEY_BITS));
        }
    }
}

/// Replaces rank 0 by [`MISSING_RIGHT_RANK`], and returns whether any of the rows had it.
#[inline(always)]
fn move_missing_right<S: Simd>(simd: S, ranks: &mut [i32], row_count: usize) -> bool {
    let mut has_missing = false;
    for start in (0..row_count).step_by(LANES) {
        let rank: i32x8<S> = load(simd, ranks, start);
        let is_missing = rank.simd_eq(0);
        has_missing |=
            (is_missing & lane_indices_i32(simd).simd_lt((row_count - start) as i32)).any_true();
        store(is_missing.select(i32x8::splat(simd, MISSING_RIGHT_RANK), rank), ranks, start);
    }
    has_missing
}
