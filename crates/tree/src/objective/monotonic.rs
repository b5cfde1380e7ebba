//! Rejects the split candidates that violate a monotonic constraint.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, mask64x8};

use crate::Monotonicity;
use crate::policy::ValueBounds;

/// A node's [`ValueBounds`], in the units of its fixed-point values per unit of weight.
#[derive(Clone, Copy, Debug, Default)]
pub struct FixedPointBounds {
    lower: f64,
    upper: f64,
    /// A difference of two values that rounding alone can cause.
    tolerance: f64,
}

impl FixedPointBounds {
    /// A value `v` of the data is `(v − origin) × scale` in fixed point, where the node's values
    /// have a magnitude of about `magnitude`.
    pub fn new(bounds: ValueBounds, origin: f64, scale: f64, magnitude: f64) -> Self {
        let tolerance = 1e-12 * magnitude;
        // A bound is the midpoint of two rounded values.
        let convert = |bound: f64, sign: f64| {
            (bound - origin + sign * 4.0 * f64::EPSILON * bound.abs()) * scale + sign * tolerance
        };
        Self { lower: convert(bounds.lower, -1.0), upper: convert(bounds.upper, 1.0), tolerance }
    }

    /// Whether a node of this `value` can have children within the bounds. Its value is their mean.
    pub fn admits_mean(self, value: f64) -> bool {
        (self.lower - self.tolerance..=self.upper + self.tolerance).contains(&value)
    }

    /// Whether the values of the two children are in order and within the bounds.
    #[inline(always)]
    pub fn allows<S: Simd>(
        self,
        monotonicity: Monotonicity,
        left: f64x8<S>,
        right: f64x8<S>,
    ) -> mask64x8<S> {
        let (low, high) = match monotonicity {
            Monotonicity::Increasing => (left, right),
            Monotonicity::Decreasing => (right, left),
        };
        low.simd_ge(self.lower) & high.simd_le(self.upper) & low.simd_le(high + self.tolerance)
    }
}
