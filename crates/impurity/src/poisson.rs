//! The impurity of weighted counts or rates.

use crate::Moments;
use crate::scan::compute_half_deviance;

/// The [`Moments`] of some non-negative numbers, with their Poisson deviance.
///
/// ```
/// use approx::assert_abs_diff_eq;
/// use arboret_impurity::PoissonMoments;
///
/// // The mean is 2, so the half deviance is (1·ln(1/2) + 3·ln(3/2)) / 2.
/// let counts = PoissonMoments::of_value(1.0, 1.0).merge(PoissonMoments::of_value(3.0, 1.0));
/// assert_abs_diff_eq!(counts.compute_impurity(), 0.2616, epsilon = 1e-4);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PoissonMoments {
    /// The weight, mean and squared deviations.
    pub moments: Moments,
    /// Half the deviance about the mean: the sum of `weight · value · ln(value / mean)`.
    pub half_deviance: f64,
}

impl PoissonMoments {
    /// The statistics of one value.
    pub fn of_value(value: f64, weight: f64) -> Self {
        Self { moments: Moments { weight, mean: value, squares: 0.0 }, half_deviance: 0.0 }
    }

    /// The statistics of `(value, weight)` pairs.
    pub fn from_weighted_values(pairs: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        let mut moments = Moments::default();
        pairs.clone().for_each(|(value, weight)| moments.add(value, weight));
        // Counts are often 0, which needs no logarithm.
        let terms = pairs.map(|(value, weight)| {
            weight
                * if value == 0.0 {
                    moments.mean
                } else {
                    compute_half_deviance(value, moments.mean)
                }
        });
        Self { moments, half_deviance: terms.sum() }
    }

    /// The statistics of both sets together.
    #[must_use]
    pub fn merge(self, other: Self) -> Self {
        let moments = self.moments.merge(other.moments);
        // The deviance of a set about the joint mean is that about its own mean, plus its weight
        // times the deviance of its mean.
        let recenter = |part: Self| {
            let Moments { weight, mean, .. } = part.moments;
            part.half_deviance + weight * compute_half_deviance(mean, moments.mean)
        };
        Self { moments, half_deviance: recenter(self) + recenter(other) }
    }

    /// The mean half Poisson deviance, as in scikit-learn.
    pub fn compute_impurity(&self) -> f64 {
        if self.moments.weight > 0.0 { self.half_deviance / self.moments.weight } else { 0.0 }
    }
}
