//! C4.5's pessimistic estimate of a leaf's errors: the upper limit of a binomial confidence
//! interval.

use std::f64::consts::SQRT_2;

use super::distribution::ClassDistribution;

pub struct ErrorEstimator {
    confidence: f64,
    /// The standard normal quantile that is exceeded with probability `confidence`.
    z_score: f64,
    /// The weight that counts as one row.
    unit_weight: f64,
}

impl ErrorEstimator {
    pub fn new(confidence: f64, unit_weight: f64) -> Self {
        // Invert the normal survival function by bisection.
        let (mut low, mut high) = (0.0f64, 40.0);
        for _ in 0..64 {
            let middle = low.midpoint(high);
            let is_too_low = libm::erfc(middle / SQRT_2) / 2.0 > confidence;
            (low, high) = if is_too_low { (middle, high) } else { (low, middle) };
        }
        Self { confidence, z_score: low, unit_weight }
    }

    /// The estimated number of misclassified rows in a leaf with this distribution.
    pub fn estimate_errors(&self, distribution: &ClassDistribution) -> f64 {
        let row_count = distribution.sum_weights() / self.unit_weight;
        let majority_weight = distribution.iter().map(|(_, weight)| weight).fold(0.0, f64::max);
        let error_count = row_count - majority_weight / self.unit_weight;
        if row_count == 0.0 {
            0.0
        } else if error_count < 1.0 {
            // The normal approximation is invalid below one error. Interpolate between the exact
            // binomial limit for zero errors and the approximation for one.
            let zero_limit = row_count * (1.0 - libm::pow(self.confidence, 1.0 / row_count));
            zero_limit + error_count * (self.compute_upper_limit(row_count, 1.0) - zero_limit)
        } else {
            self.compute_upper_limit(row_count, error_count)
        }
    }

    /// The upper limit of the Wilson score interval with continuity correction, in rows.
    fn compute_upper_limit(&self, row_count: f64, error_count: f64) -> f64 {
        let (corrected, z_squared) = (error_count + 0.5, self.z_score * self.z_score);
        if corrected >= row_count {
            return row_count.max(error_count);
        }
        let margin =
            self.z_score * (corrected * (1.0 - corrected / row_count) + z_squared / 4.0).sqrt();
        (corrected + z_squared / 2.0 + margin) * (row_count / (row_count + z_squared))
    }
}
