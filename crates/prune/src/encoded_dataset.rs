//! A dataset's features, targets and weights, encoded by the schema of a tree.

use std::ops::Range;

use arboret_data::metrics::{
    CostMatrix, RowLoss, argmax, compute_balancing_factors, select_positive_class,
};
use arboret_data::{Dataset, Input, Levels, Rows, Schema};
use arboret_impurity::scan::compute_half_deviance;
use arboret_tree::{Criterion, Summary};

use crate::loss::Loss;
use crate::{RELATIVE_TOLERANCE, Result, Scoring};

/// The statistics of all held-out rows that a metric needs, so that every fold uses the same ones.
#[derive(Clone, Default)]
pub struct ClassBalance {
    /// For each output, the factor of its class in balanced accuracy.
    factors: Vec<f64>,
    /// For each target with two classes, the output of the minority class.
    positive_outputs: Vec<Option<usize>>,
}

/// Each class's weight in `root`, divided by its entry of `totals`: its weight in the training rows.
pub fn divide_class_weights(root: Summary<'_>, totals: &[f64]) -> Vec<f64> {
    let mut factors = vec![0.0; totals.len()];
    for (class, weight) in root.classes().filter(|&(class, _)| totals[class] > 0.0) {
        let factor = weight / totals[class];
        factors[class] = if (factor - 1.0).abs() < RELATIVE_TOLERANCE { 1.0 } else { factor };
    }
    factors
}

pub struct EncodedDataset<'a> {
    pub rows: Rows<'a>,
    /// For each row, the value or class code of each target. A class absent from the schema is
    /// [`Levels::MISSING`].
    pub targets: Vec<f64>,
    /// The outputs of each target.
    output_ranges: Vec<Range<usize>>,
    pub weights: Vec<f64>,
    pub loss: Loss,
    pub costs: Option<CostMatrix>,
    /// Must be set before rows are scored by balanced accuracy or a ranking metric.
    pub class_balance: ClassBalance,
}

impl<'a> EncodedDataset<'a> {
    /// Matches features by name, and categories and classes by their text. `criterion` selects the
    /// loss.
    pub fn new(
        schema: &Schema,
        criterion: Option<&Criterion>,
        data: &'a Dataset<'_>,
    ) -> Result<Self> {
        Self::with_scoring(schema, criterion, data, &Scoring::default())
    }

    /// As [`new`](Self::new), with the metric and the costs of `scoring`.
    pub fn with_scoring(
        schema: &Schema,
        criterion: Option<&Criterion>,
        data: &'a Dataset<'_>,
        scoring: &Scoring,
    ) -> Result<Self> {
        scoring.check(schema)?;
        let columns = data.encode_targets(schema)?;
        let loss = Loss::new(schema, criterion, scoring.get_measure());
        let indices = data.match_targets(schema)?;
        for ((column, field), index) in columns.iter().zip(schema.targets()).zip(indices) {
            if let Some((codes, classes)) = column.codes().zip(field.kind.levels())
                && codes.iter().all(|&code| code == Levels::MISSING)
            {
                classes.class_code(data.targets()[index].label(0).unwrap_or_default())?;
            }
            let values = column.numbers().unwrap_or_default();
            if criterion == Some(&Criterion::Poisson) {
                check_counts(values, data)?;
            }
            if let Loss::Outputs(metric) = loss {
                let mut rows = (0..values.len()).filter(|&row| data.weight(row) > 0.0);
                rows.try_for_each(|row| metric.check_target(row, values[row]))?;
            }
        }
        let list_targets = |row| columns.iter().map(move |column| column.get_value(row));
        let targets = (0..data.n_rows()).flat_map(list_targets).collect();
        let weights = (0..data.n_rows()).map(|row| data.weight(row)).collect();
        Ok(Self {
            rows: data.rows(schema)?,
            targets,
            output_ranges: (0..columns.len()).map(|index| schema.output_range(index)).collect(),
            weights,
            loss,
            costs: scoring.costs.clone(),
            class_balance: ClassBalance::default(),
        })
    }

    fn get_targets(&self, row: usize) -> &[f64] {
        &self.targets[row * self.output_ranges.len()..][..self.output_ranges.len()]
    }

    /// The output of the true class of each target of `row`, unless the schema lacks that class.
    pub fn list_true_outputs(&self, row: usize) -> impl Iterator<Item = usize> {
        let pairs = self.get_targets(row).iter().zip(&self.output_ranges);
        pairs.filter_map(|(&class, outputs)| outputs.clone().nth(class as usize))
    }

    /// For each output, the sum of `get_weight(row)` over the active rows that have its class.
    fn sum_by_class(&self, get_weight: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut totals = vec![0.0; self.output_ranges.last().map_or(0, |outputs| outputs.end)];
        for row in self.iter_active_rows() {
            self.list_true_outputs(row).for_each(|output| totals[output] += get_weight(row));
        }
        totals
    }

    /// Computes the [`ClassBalance`] of these rows, if the loss needs it. The factors are those of
    /// the weights `get_weight(row)`.
    pub fn compute_class_balance(&self, get_weight: impl Fn(usize) -> f64) -> ClassBalance {
        if !self.needs_class_balance() {
            return ClassBalance::default();
        }
        let (weights, row_counts) = (self.sum_by_class(get_weight), self.sum_by_class(|_| 1.0));
        let ranges = self.output_ranges.iter().cloned();
        let select_output = |outputs: Range<usize>| {
            select_positive_class(&row_counts[outputs.clone()]).map(|class| outputs.start + class)
        };
        ClassBalance {
            factors: (ranges.clone())
                .flat_map(|outputs| compute_balancing_factors(&weights[outputs]))
                .collect(),
            positive_outputs: ranges.map(select_output).collect(),
        }
    }

    pub fn needs_class_balance(&self) -> bool {
        self.loss == Loss::BalancedZeroOne || self.loss.get_ranking_metric().is_some()
    }

    /// For each target, the outputs over which a ranking metric is averaged: the positive class of
    /// two, or else every class. A class must have some of the active rows, but not all.
    pub fn list_ranked_outputs(&self) -> Vec<Vec<usize>> {
        let (row_counts, row_count) = (self.sum_by_class(|_| 1.0), self.iter_active_rows().count());
        let is_defined = |&output: &usize| (1..row_count).contains(&(row_counts[output] as usize));
        let list_outputs = |(outputs, positive): (&Range<usize>, &Option<usize>)| {
            let candidates = positive.map_or(outputs.clone(), |output| output..output + 1);
            candidates.filter(is_defined).collect()
        };
        let targets = self.output_ranges.iter().zip(&self.class_balance.positive_outputs);
        targets.map(list_outputs).collect()
    }

    /// The class factors of a tree that was grown on these rows. There must be a single target.
    pub fn compute_class_factors(&self, root: Summary<'_>) -> Vec<f64> {
        divide_class_weights(root, &self.sum_by_class(|row| self.weights[row]))
    }

    /// Multiplies each row's weight by the factor of its class. There must be a single target.
    pub fn apply_class_factors(&mut self, factors: &[f64]) {
        for (&class, weight) in self.targets.iter().zip(&mut self.weights) {
            *weight *= factors.get(class as usize).unwrap_or(&1.0);
        }
    }

    /// The indices of the rows with positive weight.
    pub fn iter_active_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.weights.len()).filter(|&row| self.weights[row] > 0.0)
    }

    /// Whether a prediction holds every output, and not one class code or value for each target.
    pub fn needs_outputs(&self) -> bool {
        matches!(self.loss, Loss::Outputs(_))
    }

    /// Writes the prediction that [`compute_loss`](Self::compute_loss) takes for these `outputs`.
    pub fn convert_outputs(&self, outputs: &[f64], has_classes: bool, prediction: &mut [f64]) {
        if self.needs_outputs() || !has_classes {
            return prediction.copy_from_slice(outputs);
        }
        for (class, range) in prediction.iter_mut().zip(&self.output_ranges) {
            let (outputs, costs) = (&outputs[range.clone()], self.costs.as_ref());
            *class =
                costs.map_or_else(|| argmax(outputs), |costs| costs.select_class(outputs)) as f64;
        }
    }

    /// The weight of `row` times the mean loss of `prediction` over the targets.
    #[inline]
    pub fn compute_loss(&self, row: usize, prediction: &[f64]) -> f64 {
        if let (Loss::Row(loss), &[predicted]) = (self.loss, prediction) {
            return self.weights[row] * loss.compute(self.targets[row], predicted);
        }
        let targets = self.get_targets(row).iter().enumerate();
        let losses =
            targets.map(|(index, &truth)| self.compute_target_loss(index, truth, prediction));
        self.weights[row] * losses.sum::<f64>() / self.output_ranges.len() as f64
    }

    #[inline]
    fn compute_target_loss(&self, index: usize, truth: f64, prediction: &[f64]) -> f64 {
        let outputs = self.output_ranges[index].clone();
        match self.loss {
            Loss::Row(loss) => loss.compute(truth, prediction[index]),
            Loss::HalfPoissonDeviance => compute_half_deviance(truth, prediction[index]),
            Loss::Outputs(metric) => metric.compute_row_loss(truth, &prediction[outputs]),
            Loss::BalancedZeroOne => {
                let factor = self.class_balance.factors[outputs].get(truth as usize);
                factor.unwrap_or(&0.0) * RowLoss::ZeroOne.compute(truth, prediction[index])
            }
            Loss::Cost => {
                let costs = self.costs.as_ref().expect("the mean cost is measured only with costs");
                costs.compute_row_cost(truth as u32, prediction[index] as usize)
            }
        }
    }
}

/// Rejects a negative target in a row of positive weight.
fn check_counts(values: &[f64], data: &Dataset<'_>) -> Result<()> {
    let is_negative = |&row: &usize| values[row] < 0.0 && data.weight(row) > 0.0;
    let Some(row) = (0..values.len()).find(is_negative) else { return Ok(()) };
    Err(arboret_tree::Error::NegativeTarget { row, value: values[row] })
}
