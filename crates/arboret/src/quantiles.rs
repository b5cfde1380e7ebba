//! The quantile methods of `arboret-forest`, for a [`Model`].

use arboret_data::{Dataset, Input};
use arboret_forest::{Error as ForestError, Forest};
use ndarray::Array2;

use crate::{Model, Result};

impl Model {
    /// As [`Forest::predict_quantiles`].
    ///
    /// # Errors
    ///
    /// As that method, or if the model is a single tree.
    pub fn predict_quantiles(&self, input: &impl Input, quantiles: &[f64]) -> Result<Array2<f64>> {
        Ok(self.require_forest_for_quantiles()?.predict_quantiles(input, quantiles)?)
    }

    /// As [`Forest::oob_quantiles`].
    ///
    /// # Errors
    ///
    /// As that method, or if the model is a single tree.
    pub fn oob_quantiles(&self, data: &Dataset<'_>, quantiles: &[f64]) -> Result<Array2<f64>> {
        Ok(self.require_forest_for_quantiles()?.oob_quantiles(data, quantiles)?)
    }

    fn require_forest_for_quantiles(&self) -> Result<&Forest, ForestError> {
        self.forest().ok_or(ForestError::NotAQuantileForest)
    }
}
