use super::ranking::argmax;
use crate::Schema;

/// The loss of one row's prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RowLoss {
    /// 1 for the wrong class, and 0 for the right one.
    ZeroOne,
    /// The squared difference of two values.
    SquaredError,
    /// The absolute difference of two values.
    AbsoluteError,
}

impl RowLoss {
    /// Zero-one loss for classification, and squared error for regression.
    pub fn for_schema(schema: &Schema) -> Self {
        if schema.classes().is_some() { Self::ZeroOne } else { Self::SquaredError }
    }

    /// The loss of `predicted` against `truth`. Classes are given by their codes in one schema.
    #[inline]
    pub fn compute(self, truth: f64, predicted: f64) -> f64 {
        match self {
            Self::ZeroOne => f64::from(truth != predicted),
            Self::SquaredError => (truth - predicted).powi(2),
            Self::AbsoluteError => (truth - predicted).abs(),
        }
    }

    /// The loss of the mean output of `tree_count` trees, given the `sums` of their outputs: one
    /// for each class, or a single one for regression.
    ///
    /// # Panics
    ///
    /// If `sums` is empty in regression.
    #[inline]
    pub fn compute_from_sums(self, truth: f64, sums: &[f64], tree_count: usize) -> f64 {
        let predicted = match self {
            Self::ZeroOne => argmax(sums) as f64,
            Self::SquaredError | Self::AbsoluteError => sums[0] / tree_count as f64,
        };
        self.compute(truth, predicted)
    }
}
