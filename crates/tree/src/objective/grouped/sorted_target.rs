//! One regression target of a node, in ascending order and in fixed point.

use std::ops::{AddAssign, Sub, SubAssign};

/// A sum of weights and of `weight × target`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Amount {
    pub weight: i64,
    pub value: i64,
}

impl AddAssign for Amount {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        (self.weight, self.value) = (self.weight + other.weight, self.value + other.value);
    }
}

impl SubAssign for Amount {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Sub for Amount {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { weight: self.weight - other.weight, value: self.value - other.value }
    }
}

/// A *position* is an index in the order of the target, from 1. Position 0 and the one after the
/// last row are sentinels without weight.
#[derive(Debug, Default)]
pub struct SortedTarget {
    /// The index in the node of the row at position `i + 1`.
    pub rows: Vec<u32>,
    /// By position, the target minus the node's median, times the scale of the fixed point.
    pub values: Vec<f64>,
    /// By position.
    pub amounts: Vec<Amount>,
    pub total: Amount,
    /// The node's sum of absolute deviations.
    pub deviation: f64,
}

/// The lower weighted median of a subset of the rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct MedianPosition {
    /// The first position at which the subset's cumulative weight reaches half of its total.
    pub position: usize,
    /// The subset's sum over the lower positions.
    pub below: Amount,
}

impl SortedTarget {
    /// The sum of absolute deviations of a subset with this `median` and this `total`:
    /// `Σ below w·(m − y) + Σ others w·(y − m)`.
    #[inline(always)]
    pub fn compute_deviation(&self, median: MedianPosition, total: Amount) -> f64 {
        let excess = total - median.below - median.below;
        excess.value as f64 - self.values[median.position] * excess.weight as f64
    }
}
