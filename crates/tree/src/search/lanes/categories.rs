//! Gives categories ranks in the order of their means. With two channels the best subset is a prefix of
//! that order, so the pass that searches thresholds also finds it.
//!
//! Categories of equal means get one rank. The gain is convex while they move left, so a candidate that
//! separates them wins only if every gain is zero. The kernel rejects such nodes.

use arboret_impurity::scan::estimate_chance_fraction;
use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i32x8, i64x8, mask32x8, mask64x8};

use super::batch::LaneColumn;
use super::scoring::LaneTotals;
use crate::simd::lanes::{LANES, to_float, to_integer, widen};

/// In the lanes whose bit is set in `lanes`, replaces each of `ranks` by the number of rows whose
/// category has a lower mean. Returns the number of categories in each lane.
#[inline(always)]
pub fn rank_by_means<S: Simd>(
    simd: S,
    totals: &LaneTotals<S>,
    amounts: &[[i64; LANES]],
    ranks: &mut [[i32; LANES]],
    lanes: u8,
) -> [i64; LANES] {
    let (mut keys, mut means) = (LaneColumn::<f64>::default(), LaneColumn::<f64>::default());
    let (keys, means) = (&mut keys[..ranks.len()], &mut means[..ranks.len()]);
    for (key, rank) in keys.iter_mut().zip(&*ranks) {
        to_float(widen(i32x8::load_array_ref(simd, rank).cast_unsigned())).store_array(key);
    }
    // The fractions of the weight of one category add up to 1.
    let (zero, mut fraction_sum) = (i64x8::splat(simd, 0), f64x8::splat(simd, 0.0));
    for ((mean, own_key), own_amount) in means.iter_mut().zip(&*keys).zip(amounts) {
        let (own_key, mut sum) = (f64x8::load_array_ref(simd, own_key), zero);
        for (key, amount) in keys.iter().zip(amounts) {
            let is_equal = f64x8::load_array_ref(simd, key).simd_eq(own_key);
            sum += is_equal.to_vector() & i64x8::load_array_ref(simd, amount);
        }
        let [weight, second] = totals.unpack_two_channels(sum);
        (second / weight).store_array(mean);
        fraction_sum +=
            totals.unpack_two_channels(i64x8::load_array_ref(simd, own_amount))[0] / weight;
    }
    let is_categorical = mask32x8::from_bitmask(simd, lanes.into());
    for (rank, own_mean) in ranks.iter_mut().zip(&*means) {
        let (own_mean, mut count) = (f64x8::load_array_ref(simd, own_mean), zero);
        for mean in &*means {
            count -= f64x8::load_array_ref(simd, mean).simd_lt(own_mean).to_vector();
        }
        let count = i32x8::load_array(simd, count.to_array().map(|count| count as i32));
        is_categorical.select(count, i32x8::load_array_ref(simd, rank)).store_array(rank);
    }
    to_integer(fraction_sum).to_array()
}

/// The inputs of the correction for chance, as in [`Scorer`](crate::objective::Scorer).
#[derive(Clone, Copy)]
pub struct LaneChance<S: Simd> {
    pub total_impurity: f64x8<S>,
    effective_row_count: [f64; LANES],
}

impl<S: Simd> LaneChance<S> {
    /// It is meaningful in the lanes that have two channels.
    #[inline(always)]
    pub fn new(simd: S, totals: &LaneTotals<S>, amounts: &[[i64; LANES]]) -> Self {
        let mut squared_weights = f64x8::splat(simd, 0.0);
        for amount in amounts {
            let [weight, _] = totals.unpack_two_channels(i64x8::load_array_ref(simd, amount));
            squared_weights += weight * weight;
        }
        let effective_row_count = (totals.weight * totals.weight / squared_weights).to_array();
        Self { total_impurity: totals.compute_total_impurity(amounts), effective_row_count }
    }

    /// The penalty of each lane's feature, which is 0 unless its bit is set in `corrected_lanes`.
    #[inline(always)]
    pub fn estimate_gain(&self, category_counts: [i64; LANES], corrected_lanes: u8) -> f64x8<S> {
        let (simd, mut fractions) = (self.total_impurity.simd, [0.0; LANES]);
        for lane in 0..LANES {
            let category_count = (category_counts[lane] as usize).max(1);
            fractions[lane] =
                estimate_chance_fraction(category_count, 2, self.effective_row_count[lane]);
        }
        let is_corrected = mask64x8::from_bitmask(simd, corrected_lanes.into());
        is_corrected.select(
            self.total_impurity * f64x8::load_array(simd, fractions),
            f64x8::splat(simd, 0.0),
        )
    }
}
