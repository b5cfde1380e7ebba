//! The absolute error of weighted numbers about their median.

use crate::Moments;

/// A weighted median, and the absolute error about it. Unlike [`Moments`], the medians of two sets
/// do not determine that of their union.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Median {
    /// The number that minimises `deviation`; the midpoint, if a whole interval does.
    pub value: f64,
    /// The sum of `weight · |value − median|`.
    pub deviation: f64,
}

impl Median {
    /// The median of `(value, weight)` pairs in ascending order of value, with positive weights.
    ///
    /// ```
    /// use arboret_impurity::Median;
    ///
    /// let median = Median::from_sorted([(1.0, 2.0), (4.0, 1.0), (9.0, 1.0)].into_iter());
    /// assert_eq!(median, Median { value: 2.5, deviation: 11.0 });
    /// ```
    pub fn from_sorted(pairs: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        /// The relative difference within which two sums of weights are equal.
        const TOLERANCE: f64 = 1e-12;
        let half = pairs.clone().map(|(_, weight)| weight).sum::<f64>() / 2.0;
        let (mut remaining, mut cumulative, mut median) = (pairs.clone(), 0.0, 0.0);
        while let Some((value, weight)) = remaining.next() {
            (cumulative, median) = (cumulative + weight, value);
            if cumulative >= half * (1.0 - TOLERANCE) {
                let next = remaining.next().filter(|_| cumulative <= half * (1.0 + TOLERANCE));
                median = next.map_or(value, |(next, _)| value.midpoint(next));
                break;
            }
        }
        let deviation =
            pairs.fold(0.0, |sum, (value, weight)| sum + weight * (value - median).abs());
        Self { value: median, deviation }
    }
}

/// The [`Moments`] of some numbers, with their [`Median`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MedianMoments {
    /// The weight, mean and squared deviations.
    pub moments: Moments,
    /// The median and the absolute deviations from it.
    pub median: Median,
}

impl MedianMoments {
    /// The statistics of `(value, weight)` pairs in ascending order of value, with positive weights.
    pub fn from_sorted(pairs: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        Self { moments: pairs.clone().collect(), median: Median::from_sorted(pairs) }
    }

    /// The mean absolute deviation from the median.
    pub fn compute_impurity(&self) -> f64 {
        if self.moments.weight > 0.0 { self.median.deviation / self.moments.weight } else { 0.0 }
    }
}
