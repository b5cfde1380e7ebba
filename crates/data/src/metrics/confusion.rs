//! Metrics of predicted classes.

use std::collections::HashMap;

use super::decision::CostMatrix;
use super::inputs::{PREDICTION, TRUTH, compute_mean, get_classes, list_scored_rows};
use super::loss::RowLoss;
use crate::{Column, Levels, Result};

/// The weighted fraction of rows whose class is predicted correctly.
///
/// # Errors
///
/// If the [inputs are invalid](super#errors).
pub fn accuracy(truth: &Column, predicted: &Column, weights: Option<&[f64]>) -> Result<f64> {
    let (true_levels, true_codes) = get_classes(truth, TRUTH)?;
    let (levels, codes) = get_classes(predicted, PREDICTION)?;
    let rows = list_scored_rows(truth, codes.len(), |row| predicted.is_missing(row), weights)?;
    let true_codes = true_levels.recode(true_codes, levels);
    let compute_loss =
        |row: usize| RowLoss::ZeroOne.compute(true_codes[row].into(), codes[row].into());
    Ok(compute_mean(rows, |row| 1.0 - compute_loss(row)))
}

/// The mean recall of the classes that occur in the truth.
///
/// # Errors
///
/// If the [inputs are invalid](super#errors).
pub fn balanced_accuracy(
    truth: &Column,
    predicted: &Column,
    weights: Option<&[f64]>,
) -> Result<f64> {
    Ok(ConfusionMatrix::new(truth, predicted, weights)?.balanced_accuracy())
}

/// The weight of each pair of a true and a predicted class.
///
/// A class is given by its position in [`classes`](Self::classes). A ratio whose denominator is 0
/// is 0.
///
/// # Panics
///
/// A method that takes a class panics if it is out of range.
#[derive(Clone, Debug, PartialEq)]
pub struct ConfusionMatrix {
    classes: Levels,
    /// For each true class, the weight by predicted class. Sparse, as classes can be thousands.
    cells: Vec<HashMap<usize, f64>>,
    true_totals: Vec<f64>,
    predicted_totals: Vec<f64>,
}

impl ConfusionMatrix {
    /// Counts the rows that have a prediction.
    ///
    /// # Errors
    ///
    /// If the [inputs are invalid](super#errors).
    pub fn new(truth: &Column, predicted: &Column, weights: Option<&[f64]>) -> Result<Self> {
        let (true_levels, true_codes) = get_classes(truth, TRUTH)?;
        let (levels, codes) = get_classes(predicted, PREDICTION)?;
        let rows = list_scored_rows(truth, codes.len(), |row| predicted.is_missing(row), weights)?;
        let truth_only = true_levels.names().iter().filter(|name| levels.code(name).is_none());
        let classes = Levels::new(levels.names().iter().chain(truth_only))?;
        let true_codes = true_levels.recode(true_codes, &classes);
        let mut matrix = Self {
            cells: vec![HashMap::new(); classes.len()],
            true_totals: vec![0.0; classes.len()],
            predicted_totals: vec![0.0; classes.len()],
            classes,
        };
        for (row, weight) in rows {
            let (actual, predicted) = (true_codes[row] as usize, codes[row] as usize);
            *matrix.cells[actual].entry(predicted).or_default() += weight;
            matrix.true_totals[actual] += weight;
            matrix.predicted_totals[predicted] += weight;
        }
        Ok(matrix)
    }

    /// The classes of the predictions' dictionary, then those that only the truth's has.
    pub fn classes(&self) -> &Levels {
        &self.classes
    }

    /// The weight of class `truth` that was predicted as class `predicted`.
    pub fn count(&self, truth: usize, predicted: usize) -> f64 {
        assert!(predicted < self.classes.len(), "there is no class {predicted}");
        self.cells[truth].get(&predicted).copied().unwrap_or(0.0)
    }

    /// The weight of the rows whose true class is `class`.
    pub fn support(&self, class: usize) -> f64 {
        self.true_totals[class]
    }

    /// The [`support`](Self::support) of each class.
    pub fn supports(&self) -> &[f64] {
        &self.true_totals
    }

    /// The fraction of the predictions of `class` that are correct.
    pub fn precision(&self, class: usize) -> f64 {
        self.divide_true_positives(class, self.predicted_totals[class])
    }

    /// The fraction of the rows of `class` that are predicted correctly.
    pub fn recall(&self, class: usize) -> f64 {
        self.divide_true_positives(class, self.support(class))
    }

    /// The harmonic mean of precision and recall.
    pub fn f1(&self, class: usize) -> f64 {
        self.divide_true_positives(
            class,
            self.support(class).midpoint(self.predicted_totals[class]),
        )
    }

    /// The mean recall of the classes that occur in the truth.
    pub fn balanced_accuracy(&self) -> f64 {
        let present = (0..self.classes.len()).filter(|&class| self.support(class) > 0.0);
        compute_mean(present.map(|class| (class, 1.0)), |class| self.recall(class))
    }

    /// As [`precision`](Self::precision), but `None` if `class` is never predicted.
    pub fn get_defined_precision(&self, class: usize) -> Option<f64> {
        (self.predicted_totals[class] > 0.0).then(|| self.precision(class))
    }

    /// The classes that occur in the truth and are never predicted.
    pub fn list_never_predicted_classes(&self) -> Vec<usize> {
        let is_never_predicted =
            |&class: &usize| self.support(class) > 0.0 && self.predicted_totals[class] == 0.0;
        (0..self.classes.len()).filter(is_never_predicted).collect()
    }

    /// The weighted mean cost of a row. `costs` is for the first classes, those of the predictions.
    ///
    /// # Panics
    ///
    /// If a predicted class is out of range for `costs`.
    pub fn compute_mean_cost(&self, costs: &CostMatrix) -> f64 {
        let sum_costs = |(truth, cells): (usize, &HashMap<usize, f64>)| {
            // Sorting makes the rounding independent of the order of the hash map.
            let mut cells = Vec::from_iter(cells);
            cells.sort_unstable_by_key(|cell| cell.0);
            let get_cost = |predicted: usize| costs.compute_row_cost(truth as u32, predicted);
            cells.into_iter().map(|(&predicted, weight)| weight * get_cost(predicted)).sum::<f64>()
        };
        let total_cost: f64 = self.cells.iter().enumerate().map(sum_costs).sum();
        total_cost / self.true_totals.iter().sum::<f64>()
    }

    fn divide_true_positives(&self, class: usize, total: f64) -> f64 {
        if total > 0.0 { self.count(class, class) / total } else { 0.0 }
    }
}

/// The factor of each class by which the weighted mean of the zero-one loss becomes 1 minus the
/// balanced accuracy, given the total weight of each class. It is 0 for a class with no weight.
pub fn compute_balancing_factors(class_weights: &[f64]) -> Vec<f64> {
    let class_count = class_weights.iter().filter(|&&weight| weight > 0.0).count();
    let mean_weight = class_weights.iter().sum::<f64>() / class_count as f64;
    let compute_factor = |&weight: &f64| if weight > 0.0 { mean_weight / weight } else { 0.0 };
    class_weights.iter().map(compute_factor).collect()
}
