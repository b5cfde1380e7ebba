//! Vectors of eight numbers.
//!
//! The width is the same on every instruction set and no operation is fused, so every machine
//! computes the same bits.

use std::f64::consts::{LN_2, LOG2_E};
use std::ops::{Add, Div, Mul, Sub};

use arboret_impurity::scan::{Real, Total};
use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i32x8, i64x8, mask32x16, mask64x8, u32x8, u32x16, u64x8};

use super::buffer::{load, store};

pub const LANES: usize = 8;
/// The number of lanes in a double-width vector of 32-bit integers.
pub const WIDE_LANES: usize = 2 * LANES;

/// 1.5 × 2⁵². Adding it to a float of magnitude below 2⁵¹ rounds that to an integer, and leaves the
/// integer in the low bits of the sum. This converts in both directions without AVX-512.
const CONVERSION_BIAS: f64 = 6_755_399_441_055_744.0;

#[inline(always)]
pub fn lane_indices_i64<S: Simd>(simd: S) -> i64x8<S> {
    i64x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7])
}

#[inline(always)]
pub fn lane_indices_i32<S: Simd>(simd: S) -> i32x8<S> {
    i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7])
}

#[inline(always)]
pub fn wide_lane_indices<S: Simd>(simd: S) -> u32x16<S> {
    u32x16::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
}

/// The mask of the lanes at indices < `count`.
#[inline(always)]
pub fn mask_first_lanes<S: Simd>(simd: S, count: usize) -> mask64x8<S> {
    lane_indices_i64(simd).simd_lt(count as i64)
}

#[inline(always)]
pub fn widen<S: Simd>(narrow: u32x8<S>) -> i64x8<S> {
    let (low, high) = narrow.widen();
    low.combine(high).bitcast()
}

/// Writes the items whose bit is set to the start of `output`, and returns their number. It works
/// on one native vector `V` at a time, as compressing across several registers is slow.
#[inline(always)]
pub fn compress_by_bits<S: Simd, V: SimdBase<S>>(
    simd: S,
    items: &[V::Element; LANES],
    bits: u8,
    output: &mut [V::Element],
) -> usize {
    let (output, mut count) = (&mut output[..LANES], 0);
    for index in (0..LANES).step_by(V::LEN) {
        let bits = u64::from(bits >> index) & ((1 << V::LEN) - 1);
        let selected = load::<S, V>(simd, items, index).compress(V::Mask::from_bitmask(simd, bits));
        store(selected, output, count);
        count += bits.count_ones() as usize;
    }
    count
}

/// As [`compress_by_bits`], for the lanes of `mask`.
#[inline(always)]
pub fn compress_by_mask<S: Simd>(
    items: u32x16<S>,
    mask: mask32x16<S>,
    output: &mut [u32],
) -> usize {
    let ((low, high), (low_mask, high_mask)) = (items.split(), items.simd.split_mask32x16(mask));
    let output = &mut output[..WIDE_LANES];
    let low_count = low_mask.to_bitmask().count_ones() as usize;
    store(low.compress(low_mask), output, 0);
    store(high.compress(high_mask), output, low_count);
    low_count + high_mask.to_bitmask().count_ones() as usize
}

/// Exact for magnitudes below 2⁵¹.
#[inline(always)]
pub fn to_float<S: Simd>(integers: i64x8<S>) -> f64x8<S> {
    (integers + CONVERSION_BIAS.to_bits() as i64).bitcast::<f64x8<S>>() - CONVERSION_BIAS
}

/// The nearest integer, for magnitudes below 2⁵¹.
#[inline(always)]
pub fn to_integer<S: Simd>(values: f64x8<S>) -> i64x8<S> {
    (values + CONVERSION_BIAS).bitcast::<i64x8<S>>() - CONVERSION_BIAS.to_bits() as i64
}

/// The nearest integer as a float, for magnitudes below 2⁵¹.
#[inline(always)]
pub fn round_to_integer(value: f64) -> f64 {
    value + CONVERSION_BIAS - CONVERSION_BIAS
}

/// Writes `sums[i] = initial + amounts[0] + … + amounts[i]`, zeroes `amounts`, and returns the last
/// sum. The length of `amounts` is a multiple of [`LANES`].
#[inline(always)]
pub fn drain_to_prefix_sums(initial: i64, amounts: &mut [i64], sums: &mut [f64]) -> i64 {
    // A scalar loop is faster than shifting across vectors. The sum carries the bias of `to_float`.
    let mut biased_sum = initial + CONVERSION_BIAS.to_bits() as i64;
    let sums = sums.as_chunks_mut::<LANES>().0;
    for (amounts, sums) in amounts.as_chunks_mut::<LANES>().0.iter_mut().zip(&mut *sums) {
        for (amount, sum) in amounts.iter().zip(sums) {
            biased_sum += amount;
            *sum = f64::from_bits(biased_sum as u64);
        }
        *amounts = [0; LANES];
    }
    for sums in &mut sums[..amounts.len() / LANES] {
        sums.iter_mut().for_each(|sum| *sum -= CONVERSION_BIAS);
    }
    biased_sum - CONVERSION_BIAS.to_bits() as i64
}

/// Adds the lanes in one fixed order.
#[inline(always)]
pub fn sum_lanes<S: Simd>(vector: f64x8<S>) -> f64 {
    let (low, high) = vector.split();
    let (low, high) = (low + high).split();
    let pair = low + high;
    pair[0] + pair[1]
}

/// A vector that the formulas of [`arboret_impurity::scan`] accept.
#[derive(Clone, Copy)]
pub struct Lanes<S: Simd>(pub f64x8<S>);

macro_rules! implement_operators {
    ($($name:ident $method:ident),*) => {$(
        impl<S: Simd> $name for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}
implement_operators!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd> Total<Self> for Lanes<S> {
    #[inline(always)]
    fn broadcast(self, _: Self) -> Self {
        self
    }
}

impl<S: Simd> Real for Lanes<S> {
    #[inline(always)]
    fn splat(self, value: f64) -> Self {
        Self(f64x8::splat(self.0.simd, value))
    }
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }
    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs())
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }

    /// Factors out the power of two that brings the ratio within about √2 of one, then sums the
    /// series `ln(a/b) = 2·(s + s³/3 + s⁵/5 + …)` with `s = (a − b)/(a + b)`.
    #[inline(always)]
    fn log2_ratio(self, other: Self) -> Self {
        let (numerator, denominator): (u64x8<S>, u64x8<S>) = (self.0.bitcast(), other.0.bitcast());
        let exponent = (numerator - denominator + ((2048 << 52) + (1 << 51))) >> 52;
        let scaled: f64x8<S> = (numerator - (exponent << 52) + (2048 << 52)).bitcast();
        let s = (scaled - other.0) / (scaled + other.0);
        let (square, mut series) = (s * s, f64x8::splat(s.simd, 0.0));
        for odd in [19.0, 17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
            series = series * square + 2.0 * LOG2_E / odd;
        }
        Self(to_float(exponent.bitcast::<i64x8<S>>() - 2048) + series * s)
    }

    #[inline(always)]
    fn ln_ratio(self, other: Self) -> Self {
        Self(self.log2_ratio(other).0 * LN_2)
    }
}
