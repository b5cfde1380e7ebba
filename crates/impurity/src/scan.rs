//! The scores that split search computes, for one split candidate or a vector of them.
//!
//! A *channel* is a quantity that is summed over rows: the weight of one class, or weight × target.
//! A candidate is described by the [`PrefixSum`] of the weight and of each channel. The gains here
//! are decreases in impurity times the node's weight.
//!
//! With the weight `n = nL + nR`, a channel `P = PL + PR` adds `PL²/nL + PR²/nR − P²/n` to the gain
//! of Gini impurity or variance. Over a common denominator that is `(PL·n − P·nL)² / (n·nL·nR)`,
//! which avoids the cancellation of large squares. Entropy is likewise a sum of one term per class.
//!
//! ```
//! use arboret_impurity::scan::{PrefixSum, compute_squares_gain};
//!
//! // Twelve rows, 7:5, split into 5:1 and 2:4: Gini decreases by 0.125.
//! let classes = [(5.0, 7.0), (1.0, 5.0)].map(|(left, total)| PrefixSum { left, total });
//! let weight = PrefixSum { left: 6.0, total: 12.0 };
//! let squares: f64 = classes.iter().map(|class| class.compute_deviation(weight).powi(2)).sum();
//! assert_eq!(compute_squares_gain(squares, weight), 0.125 * 12.0);
//! ```

use std::ops::{Add, Div, Mul, Sub};

pub use crate::class_squares::ClassSquares;

/// A number, or a vector of numbers with element-wise operations.
pub trait Real:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// `value` in every lane. `self` supplies only the type's context, such as its instruction set.
    fn splat(self, value: f64) -> Self;
    /// The larger.
    fn max(self, other: Self) -> Self;
    /// The smaller.
    fn min(self, other: Self) -> Self;
    /// The magnitude.
    fn abs(self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// `log₂(self / other)`, for positive numbers.
    fn log2_ratio(self, other: Self) -> Self;
    /// `ln(self / other)`, for positive numbers, to full relative precision even if they are close.
    fn ln_ratio(self, other: Self) -> Self;
}

impl Real for f64 {
    fn splat(self, value: f64) -> Self {
        value
    }
    fn max(self, other: Self) -> Self {
        self.max(other)
    }
    fn min(self, other: Self) -> Self {
        self.min(other)
    }
    fn abs(self) -> Self {
        self.abs()
    }
    fn sqrt(self) -> Self {
        self.sqrt()
    }
    fn log2_ratio(self, other: Self) -> Self {
        (self / other).log2()
    }
    /// It uses `libm`, so that every platform gives the same bits.
    fn ln_ratio(self, other: Self) -> Self {
        match (self - other).abs() < 0.5 * other {
            true => libm::log1p((self - other) / other),
            false => libm::log(self) - libm::log(other),
        }
    }
}

/// A sum over a node: an `f64` if all candidates in an `R` have the same node, or else one for each.
pub trait Total<R>: Copy {
    /// The total of each candidate in `left`.
    fn broadcast(self, left: R) -> R;
}

impl<R: Real> Total<R> for f64 {
    #[inline(always)]
    fn broadcast(self, left: R) -> R {
        left.splat(self)
    }
}

/// The sum of a quantity over the left side of a split candidate, and over the node.
#[derive(Clone, Copy, Debug)]
pub struct PrefixSum<R, T = f64> {
    /// The sum over the rows that go left.
    pub left: R,
    /// The sum over the node.
    pub total: T,
}

impl<R: Real, T: Total<R>> PrefixSum<R, T> {
    /// The same quantity at another candidate.
    #[inline(always)]
    #[must_use]
    pub fn with_left(self, left: R) -> Self {
        Self { left, ..self }
    }

    #[inline(always)]
    fn splat_total(self) -> R {
        self.total.broadcast(self.left)
    }

    #[inline(always)]
    fn swap_sides(self) -> Self {
        self.with_left(self.splat_total() - self.left)
    }

    /// `PL·n − P·nL`: `n` times the difference between this channel's left sum and the sum that
    /// the left `weight` would have at the node's mean.
    #[inline(always)]
    pub fn compute_deviation(self, weight: Self) -> R {
        self.left * weight.splat_total() - self.splat_total() * weight.left
    }

    /// The left side's term of the gain of Gini impurity or variance. The gain of a multiway split
    /// is the sum of these over its channels and branches.
    #[inline(always)]
    pub fn compute_left_squares(self, weight: Self) -> R {
        let deviation = self.compute_deviation(weight);
        deviation * deviation / (weight.left * weight.splat_total() * weight.splat_total())
    }

    /// This class's term of the entropy gain, in bits.
    #[inline(always)]
    pub fn compute_information(self, weight: Self) -> R {
        self.compute_left_information(weight)
            + self.swap_sides().compute_left_information(weight.swap_sides())
    }

    /// As [`compute_left_squares`](Self::compute_left_squares), for entropy.
    #[inline(always)]
    pub fn compute_left_information(self, weight: Self) -> R {
        // The floor keeps the logarithm finite where an empty side multiplies it by zero.
        let floor = self.left.splat(1e-200);
        let (observed, expected) =
            (self.left * weight.splat_total(), self.splat_total() * weight.left);
        self.left * observed.max(floor).log2_ratio(expected.max(floor))
    }
}

impl<R: Real> PrefixSum<R> {
    /// The gain of the half Poisson deviance, where this channel is weight × target.
    #[inline(always)]
    pub fn compute_poisson_gain(self, weight: Self) -> R {
        self.compute_left_deviance(weight)
            + self.swap_sides().compute_left_deviance(weight.swap_sides())
    }

    /// As [`compute_left_squares`](Self::compute_left_squares), for the half Poisson deviance.
    #[inline(always)]
    pub fn compute_left_deviance(self, weight: Self) -> R {
        compute_half_deviance(self.left, weight.left * self.left.splat(self.total / weight.total))
    }
}

/// Half the Poisson deviance of a non-negative count: `observed·ln(observed / expected) − observed
/// + expected`.
#[inline(always)]
pub fn compute_half_deviance<R: Real>(observed: R, expected: R) -> R {
    // The floor keeps the logarithm finite where a count of zero multiplies it.
    let floor = observed.splat(1e-300);
    let log_ratio = observed.max(floor).ln_ratio(expected.max(floor));
    (observed * log_ratio - (observed - expected)).max(observed.splat(0.0))
}

/// The gain of Gini impurity or variance, from the sum of the channels' squared deviations.
#[inline(always)]
pub fn compute_squares_gain<R: Real, T: Total<R>>(squares: R, weight: PrefixSum<R, T>) -> R {
    squares / (weight.left * weight.swap_sides().left * weight.splat_total())
}

/// An upper bound on [`compute_squares_gain`] for the candidates whose left weight is strictly
/// between the integers `start` and `end`, if their sum of squared deviations is at most `squares`.
///
/// The gain is `d² / (n·m·(n − m))`, where `d²` is that sum and `m` is the weight of the lighter
/// side. It decreases in `m`, which has two lower bounds:
///
/// - `m ≥ min(start + 1, n − (end − 1))`, from the range of the left weight;
/// - `m ≥ d / (n·max_unit_deviation)`, as one unit of weight changes `d / n` by at most
///   `max_unit_deviation`.
///
/// With `m` at the larger of these, the gain increases in `d`. So `d² = squares` gives the maximum.
/// As `m` is the lighter side, it is also capped at `n / 2`.
#[inline(always)]
pub fn compute_squares_bound<R: Real>(
    squares: R,
    start: PrefixSum<R>,
    end: PrefixSum<R>,
    max_unit_deviation: f64,
) -> R {
    let one = squares.splat(1.0);
    let bound_by_range = (start.left + one).min(end.with_left(end.left - one).swap_sides().left);
    let bound_by_deviation =
        squares.sqrt() * squares.splat(1.0 / (max_unit_deviation * start.total));
    let lighter_side = bound_by_range.max(bound_by_deviation).min(squares.splat(start.total / 2.0));
    compute_squares_gain(squares, start.with_left(lighter_side))
}

/// The approximate gain of the best subset of `category_count` categories on pure noise, as a
/// fraction of the node's impurity. `row_count` is the effective number of rows, and `class_count`
/// is 2 for regression.
///
/// On noise, the fraction `(category_count − 1) / (row_count − 1)` of the impurity is between the
/// categories. It is spread over `class_count − 1` directions, of which a binary split takes the
/// strongest: the largest singular value of a random matrix, about the sum of the square roots of
/// its dimensions.
#[inline]
pub fn estimate_chance_fraction(category_count: usize, class_count: usize, row_count: f64) -> f64 {
    let strongest = ((category_count - 1) as f64).sqrt() + ((class_count - 2) as f64).sqrt();
    strongest * strongest / (class_count - 1) as f64 / (row_count - 1.0).max(1.0)
}

/// C4.5's penalty, in bits per row, for choosing one of `threshold_count` thresholds in a node of
/// this `weight`.
pub fn compute_threshold_penalty(threshold_count: usize, weight: f64) -> f64 {
    (threshold_count as f64).log2() / weight
}
