//! The factors by which class weights multiply row weights.

use arboret_data::{Column, Dataset, Error as DataError, Labels, Levels};
use arboret_model::resolve_class_factors;

use super::split_policy::{SplitPolicy, WeightUnit};
use crate::store::TrainingRows;
use crate::{ClassWeight, Result, TreeParams};

impl TreeParams {
    /// The weight of each row in a single tree: its own weight times the factor of its class in
    /// each target.
    ///
    /// # Errors
    ///
    /// If `class_weight` does not match the target.
    pub fn row_weights(&self, data: &Dataset<'_>) -> Result<Vec<f64>> {
        let weights = self.resolve_row_weights(data.labels())?;
        Ok((0..data.n_rows()).map(|row| weights.get(row)).collect())
    }

    /// As [`row_weights`](Self::row_weights), with no memory for each row.
    ///
    /// # Errors
    ///
    /// As `row_weights`.
    pub fn resolve_row_weights<'a>(&self, labels: &'a Labels) -> Result<RowWeights<'a>> {
        let (rows, policy) = (TrainingRows::select_all(labels), SplitPolicy::new(self.splitter));
        let factors =
            compute_class_factors(&self.class_weight, policy, &rows, |row| labels.weight(row))?;
        Ok(RowWeights { labels, factors })
    }
}

/// The weight of each row times the factors of its classes.
#[derive(Clone, Debug)]
pub struct RowWeights<'a> {
    labels: &'a Labels,
    factors: Vec<f64>,
}

impl RowWeights<'_> {
    /// The weight of `row`.
    ///
    /// # Panics
    ///
    /// If `row` is out of range.
    #[inline]
    pub fn get(&self, row: usize) -> f64 {
        self.labels.weight(row) * multiply_factors(self.labels, &self.factors, row)
    }
}

/// The product of the `factors` of a row's classes. There is one factor for each output.
#[inline]
pub fn multiply_factors(labels: &Labels, factors: &[f64], row: usize) -> f64 {
    let targets = labels.targets().iter().enumerate();
    let get_factor = |(index, target): (usize, &Column)| {
        Some(factors[labels.schema().output_range(index).start + target.codes()?[row] as usize])
    };
    targets.filter_map(get_factor).product()
}

/// The factor of each class of each target. `get_sample_weight` returns a row's weight in the tree's own sample.
pub fn compute_class_factors(
    class_weight: &ClassWeight,
    policy: SplitPolicy,
    rows: &TrainingRows<'_>,
    get_sample_weight: impl Fn(usize) -> f64,
) -> Result<Vec<f64>> {
    let labels = rows.labels;
    let mut factors = match (class_weight, labels.schema().classes()) {
        (ClassWeight::Uniform, _) => vec![1.0; labels.schema().n_outputs()],
        (_, None) => return Err(DataError::NeedsClasses("class_weight").into()),
        (ClassWeight::Balanced, _) => compute_balanced_factors(labels, |row| rows.get_weight(row))?,
        (ClassWeight::BalancedSubsample, _) => compute_balanced_factors(labels, get_sample_weight)?,
        (ClassWeight::Given(given), _) => resolve_given_factors(labels, given)?,
    };
    // If every weight is below one row, as normalised weights are, no node could be split. Such
    // weights are scaled to a mean of 1.
    if let (WeightUnit::Rows, Some(codes)) = (policy.weights, labels.target().codes()) {
        let weights =
            (0..codes.len()).map(|row| rows.get_weight(row) * factors[codes[row] as usize]);
        let weights = weights.filter(|&weight| weight > 0.0);
        if weights.clone().fold(f64::NAN, f64::max) < 1.0 {
            let scale = weights.clone().count() as f64 / weights.sum::<f64>();
            factors.iter_mut().for_each(|factor| *factor *= scale);
        }
    }
    Ok(factors)
}

/// A class name applies to every target that has it.
fn resolve_given_factors(labels: &Labels, given: &[(String, f64)]) -> Result<Vec<f64>> {
    let targets = labels.schema().targets().iter().filter_map(|field| field.kind.levels());
    let names: Vec<_> = targets.flat_map(|classes| classes.names().iter().cloned()).collect();
    let classes = Levels::sorted(&names);
    let factors = resolve_class_factors("class_weight", given, &classes)?;
    let codes = names.iter().filter_map(|name| classes.code(name));
    check_products(labels, codes.map(|code| factors[code as usize]).collect())
}

/// Factors that give each class with a positive weight the same total, and keep the overall total.
pub fn compute_balanced_factors(
    labels: &Labels,
    get_weight: impl Fn(usize) -> f64,
) -> Result<Vec<f64>> {
    let mut factors = vec![0.0; labels.schema().n_outputs()];
    for (index, target) in labels.targets().iter().enumerate() {
        let totals = &mut factors[labels.schema().output_range(index)];
        for (row, &class) in target.codes().unwrap_or_default().iter().enumerate() {
            totals[class as usize] += get_weight(row);
        }
        let class_count = totals.iter().filter(|&&total| total > 0.0).count();
        let mean_total = totals.iter().sum::<f64>() / class_count as f64;
        totals
            .iter_mut()
            .filter(|total| **total > 0.0)
            .for_each(|total| *total = mean_total / *total);
    }
    check_products(labels, factors)
}

/// Returns `factors`, unless their product over many targets leaves the range of a weight.
fn check_products(labels: &Labels, factors: Vec<f64>) -> Result<Vec<f64>> {
    for row in (0..labels.n_rows()).take_while(|_| labels.schema().is_multi_output()) {
        let product = multiply_factors(labels, &factors, row);
        let value = format_args!("{product:e} in row {row}, as the product over the targets");
        DataError::require(
            Dataset::is_weight(product),
            "class_weight",
            value,
            "from 1e-100 to 1e100",
        )?;
    }
    Ok(factors)
}
