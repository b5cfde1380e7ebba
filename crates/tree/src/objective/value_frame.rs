//! The origin and the magnitude of a node's regression targets, which set their fixed-point scale.
//!
//! Each sum is kept in eight lanes, so adding a node's rows in chunks whose lengths are multiples of
//! eight gives the same bits as adding them at once.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use crate::node_rows::NodeRows;
use crate::simd::buffer::load;
use crate::simd::lanes::{LANES, mask_first_lanes, sum_lanes};

/// The number that is subtracted from each regression target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TargetOrigin {
    /// The node's lowest target, so that no value is negative.
    Minimum,
    /// The node's mean, which keeps full precision in large nodes.
    Mean,
    /// Nothing, for non-negative targets. A positive target gets a value of at least 1.
    Zero,
}

/// The extremes and the mean of the targets that were added.
pub struct TargetRange<S: Simd> {
    origin: TargetOrigin,
    /// The target of the node's first row.
    first: f64,
    low: f64x8<S>,
    high: f64x8<S>,
    /// The sum of `weight × (target − first)`, for [`TargetOrigin::Mean`].
    moment: f64x8<S>,
}

#[derive(Clone, Copy)]
pub struct ValueFrame {
    pub origin: TargetOrigin,
    /// The origin is `base + offset`. Keeping them apart preserves the precision of large targets.
    pub base: f64,
    pub offset: f64,
    pub low: f64,
    pub high: f64,
    /// An upper bound on the sum of the values' magnitudes. Unless the origin is the minimum, it must
    /// be set from [`Self::add_magnitudes`].
    pub magnitude: f64,
}

impl<S: Simd> TargetRange<S> {
    #[inline(always)]
    pub fn new(simd: S, first: f64, origin: TargetOrigin) -> Self {
        let low = f64x8::splat(simd, first);
        Self { origin, first, low, high: low, moment: f64x8::splat(simd, 0.0) }
    }

    #[inline(always)]
    pub fn add_rows(&mut self, simd: S, rows: &NodeRows) {
        let first = f64x8::splat(simd, self.first);
        for index in (0..rows.len).step_by(LANES) {
            let is_row = mask_first_lanes(simd, rows.len - index);
            let value = is_row.select(load(simd, &rows.values, index), first);
            (self.low, self.high) = (self.low.min(value), self.high.max(value));
            if self.origin == TargetOrigin::Mean {
                self.moment += (value - first) * rows.load_weights(simd, index);
            }
        }
    }

    #[inline(always)]
    pub fn finish(self, total_weight: f64) -> ValueFrame {
        let (origin, low, high) = (self.origin, self.low.reduce_min(), self.high.reduce_max());
        let (base, offset) = match origin {
            TargetOrigin::Minimum => (low, 0.0),
            TargetOrigin::Mean => (self.first, sum_lanes(self.moment) / total_weight),
            TargetOrigin::Zero => (0.0, 0.0),
        };
        ValueFrame { origin, base, offset, low, high, magnitude: total_weight * (high - low) }
    }
}

impl ValueFrame {
    /// Returns `sums` plus the magnitudes of the values of `rows`.
    #[inline(always)]
    pub fn add_magnitudes<S: Simd>(self, simd: S, rows: &NodeRows, mut sums: f64x8<S>) -> f64x8<S> {
        for index in (0..rows.len).step_by(LANES) {
            sums += self.load_weighted_values(simd, rows, index).abs();
        }
        sums
    }

    /// `weight × (target − origin)` of the eight rows from `index`; 0 in the padding.
    #[inline(always)]
    pub fn load_weighted_values<S: Simd>(self, simd: S, rows: &NodeRows, index: usize) -> f64x8<S> {
        let (value, weight): (f64x8<S>, f64x8<S>) =
            (load(simd, &rows.values, index), rows.load_weights(simd, index));
        mask_first_lanes(simd, rows.len - index)
            .select((value - self.base - self.offset) * weight, f64x8::splat(simd, 0.0))
    }
}
