//! The best candidate of a node so far, and the rule for ties.

use arboret_impurity::scan::Real;
use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i64x8};

use crate::objective::INVALID_GAIN;
use crate::simd::lanes::{LANES, lane_indices_i64, to_float};

/// Scores whose relative difference is below this are tied, as rounding alone can separate them.
const RELATIVE_TOLERANCE: f64 = 1e-12;
/// The rank of a missing value that goes right.
pub const MISSING_RIGHT_RANK: i32 = i32::MAX;
/// Among several features, a candidate's key is `the feature's index << TIE_KEY_BITS | tie key`.
pub const TIE_KEY_BITS: u32 = 32;

/// One way to split a node on one feature.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum SplitCandidate {
    /// Rows of rank ≤ `max_left_rank` go left.
    Rank { max_left_rank: i64, missing_right: bool },
    /// Rows of value ≤ `threshold` go left.
    Value { threshold: f64, missing_right: bool },
    /// The subset that [`BestSplit::category_ranks`] lists.
    #[default]
    CategorySubset,
    /// One branch per category. `missing_rank` is the rank of the category whose branch takes the
    /// missing values, if the search chose one.
    Multiway { missing_rank: Option<u32> },
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SearchedFeature {
    /// The index in the schema.
    pub column: u32,
    /// The index in the node's order of search.
    pub position: usize,
}

#[derive(Clone, Debug, Default)]
pub struct BestSplit {
    /// The gain in fixed point, minus `gain_penalty`.
    pub score: f64,
    /// The gain that chance alone gives: to a subset of many categories or, in C4.5, to the best of
    /// many thresholds.
    pub gain_penalty: f64,
    pub feature: SearchedFeature,
    pub candidate: SplitCandidate,
    /// The ranks of the node's categories: the first `left_category_count` go left, the rest right.
    pub category_ranks: Vec<u32>,
    pub left_category_count: usize,
    tie_key: i64,
    /// The absolute difference below which scores are tied.
    tolerance: f64,
}

/// The tie key of a [`SplitCandidate::Rank`]: by rank, then missing values left before right.
#[inline(always)]
pub fn encode_rank_key(max_left_rank: i64, missing_right: bool) -> i64 {
    2 * max_left_rank + i64::from(missing_right)
}

/// As [`BestSplit::get_min_tied_score`], in a node of this absolute `tolerance`.
#[inline(always)]
pub fn compute_min_tied_score<R: Real>(score: R, tolerance: R) -> R {
    (score - (score.abs() * score.splat(RELATIVE_TOLERANCE) + tolerance)).max(score.splat(f64::MIN))
}

impl BestSplit {
    #[inline(always)]
    pub fn reset(&mut self, tolerance: f64) {
        (self.score, self.gain_penalty, self.tolerance) = (f64::NEG_INFINITY, 0.0, tolerance);
    }

    #[inline(always)]
    pub fn is_found(&self) -> bool {
        self.score > f64::NEG_INFINITY
    }

    /// Whether no more features need to be sampled: there is a candidate, and it beats any penalty.
    #[inline(always)]
    pub fn is_sufficient(&self) -> bool {
        self.is_found() && (self.gain_penalty == 0.0 || self.score > 0.0)
    }

    /// The lowest score that ties with `score`. It is finite, so [`INVALID_GAIN`] is below it.
    #[inline(always)]
    pub fn get_min_tied_score(&self, score: f64) -> f64 {
        compute_min_tied_score(score, self.tolerance)
    }

    /// The lowest score that could still replace the best candidate, by winning a tie.
    #[inline(always)]
    pub fn get_min_competitive_score(&self) -> f64 {
        self.get_min_tied_score(self.score)
    }

    /// Keeps `candidate` if it has a higher score or wins a tie, and returns whether it did.
    #[inline(always)]
    pub fn offer_candidate(
        &mut self,
        score: f64,
        feature: SearchedFeature,
        tie_key: i64,
        candidate: SplitCandidate,
    ) -> bool {
        let is_better = score >= self.get_min_competitive_score()
            && (self.get_min_tied_score(score) > self.score
                || (feature.position, tie_key) < (self.feature.position, self.tie_key));
        if is_better {
            (self.score, self.gain_penalty) = (score, 0.0);
            (self.feature, self.tie_key, self.candidate) = (feature, tie_key, candidate);
        }
        is_better
    }

    /// Offers the candidate whose [`encode_rank_key`] is `tie_key`.
    #[inline(always)]
    pub fn offer_rank(&mut self, score: f64, feature: SearchedFeature, tie_key: i64) {
        let (max_left_rank, missing_right) = (tie_key >> 1, tie_key & 1 == 1);
        let candidate = SplitCandidate::Rank { max_left_rank, missing_right };
        self.offer_candidate(score, feature, tie_key, candidate);
    }
}

/// The length of `scores` is a multiple of [`LANES`].
#[inline(always)]
pub fn find_max_score<S: Simd>(simd: S, scores: &[f64]) -> f64 {
    let mut maximum = f64x8::splat(simd, INVALID_GAIN);
    for scores in scores.as_chunks::<LANES>().0 {
        maximum = maximum.max(f64x8::load_array_ref(simd, scores));
    }
    maximum.reduce_max()
}

/// The minimum of `keys[i]` over the `i` with `gains[i] >= min_gain`.
#[inline(always)]
pub fn find_min_key<S: Simd>(simd: S, gains: &[f64], keys: &[i64], min_gain: f64) -> i64 {
    // Most instruction sets have a minimum of floats, but not of 64-bit integers.
    let infinity = f64x8::splat(simd, f64::INFINITY);
    let mut minimum = infinity;
    for (gains, keys) in gains.as_chunks::<LANES>().0.iter().zip(keys.as_chunks::<LANES>().0) {
        let is_tied = f64x8::load_array_ref(simd, gains).simd_ge(min_gain);
        minimum =
            minimum.min(is_tied.select(to_float(i64x8::load_array_ref(simd, keys)), infinity));
    }
    minimum.reduce_min() as i64
}

/// The first and the last index whose score is at least `min_score`. There must be one.
#[inline(always)]
pub fn find_first_and_last<S: Simd>(simd: S, scores: &[f64], min_score: f64) -> (usize, usize) {
    let (mut first, mut last) = (f64x8::splat(simd, f64::MAX), f64x8::splat(simd, 0.0));
    let mut indices = to_float(lane_indices_i64(simd));
    for scores in scores.as_chunks::<LANES>().0 {
        let is_high = f64x8::load_array_ref(simd, scores).simd_ge(min_score);
        (first, last) = (is_high.select(first.min(indices), first), is_high.select(indices, last));
        indices += LANES as f64;
    }
    (first.reduce_min() as u32 as usize, last.reduce_max() as u32 as usize)
}
