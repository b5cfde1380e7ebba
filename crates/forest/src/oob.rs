//! Out-of-bag (OOB) prediction: each training row is predicted by the trees that did not sample it.

use arboret_data::memory::require_available;
use arboret_data::metrics::RowLoss;
use arboret_data::{Column, Dataset, Error as DataError};
use arboret_disk::DatasetRef;
use arboret_tree::model::{BatchPredictor, Ensemble};
use arboret_tree::{Observer, Outputs};
use rayon::prelude::*;

use crate::oob_blocks::OobPredictor;
use crate::sampling::Sampler;
use crate::{Forest, OutOfBag, Result};

/// The out-of-bag loss of the first trees of a forest.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct OobCurvePoint {
    /// The number of trees.
    pub tree_count: usize,
    /// The weighted error rate or mean squared error, over the rows that are out of bag for at
    /// least one of those trees. With several targets, it is the mean over them.
    pub mean_loss: f64,
}

impl Forest {
    /// The sampler that drew each tree's rows.
    ///
    /// # Errors
    ///
    /// If `data` is not the training table, or the forest's sampling scheme is unknown.
    pub fn create_sampler(&self, data: &Dataset<'_>) -> Result<Sampler> {
        self.require_training_table(data.into())?;
        Sampler::new(&self.params, data, self.training.scheme)
    }

    /// Recomputes each tree's out-of-bag rows.
    ///
    /// # Errors
    ///
    /// As [`create_sampler`](Self::create_sampler).
    pub fn out_of_bag(&self, data: &Dataset<'_>) -> Result<OutOfBag> {
        OutOfBag::draw(&self.create_sampler(data)?, self.tree_indices(), data.n_rows())
    }

    /// Computes and stores the [out-of-bag outputs](Self::oob_outputs) and their
    /// [score](Self::oob_score).
    ///
    /// # Errors
    ///
    /// As [`out_of_bag`](Self::out_of_bag).
    pub fn compute_oob(&mut self, data: &Dataset<'_>) -> Result<()> {
        let outputs = self.predict_oob(data)?;
        self.store_oob_outputs(data.labels(), outputs);
        Ok(())
    }

    /// The calibrated out-of-bag outputs of the training rows, without storing them. A row that
    /// every tree sampled holds NaN.
    ///
    /// # Errors
    ///
    /// As [`out_of_bag`](Self::out_of_bag).
    pub fn predict_oob(&self, data: &Dataset<'_>) -> Result<Outputs> {
        self.require_training_table(data.into())?;
        self.predict_oob_observed(data.into(), &())
    }

    /// `data` must be the training table.
    pub(crate) fn predict_oob_observed(
        &self,
        data: DatasetRef<'_>,
        observer: &dyn Observer,
    ) -> Result<Outputs> {
        let row_count = data.labels().n_rows();
        require_available(8 * row_count * self.schema().n_outputs(), "the out-of-bag outputs")?;
        OobPredictor::new(self, data, observer)?.predict_block(0..row_count)
    }

    /// The out-of-bag loss as trees are added, at up to `max_steps` evenly spaced tree counts from
    /// 1, and at the full count. A count at which the loss is undefined or infinite is omitted.
    /// Every count has the forest's calibration and decision rule.
    ///
    /// # Errors
    ///
    /// As [`out_of_bag`](Self::out_of_bag), or if `max_steps` is 0.
    pub fn compute_oob_curve(
        &self,
        data: &Dataset<'_>,
        max_steps: usize,
    ) -> Result<Vec<OobCurvePoint>> {
        /// Fixed, so that the order of summation does not depend on the number of threads.
        const BLOCK_SIZE: usize = 4096;
        DataError::require(max_steps > 0, "max_steps", max_steps, "at least 1")?;
        let out_of_bag = self.out_of_bag(data)?;
        let predictor = BatchPredictor::new(self.trees(), data.features())?;
        let total_count = self.trees().len();
        let mut steps: Vec<_> = (1..total_count).step_by(total_count.div_ceil(max_steps)).collect();
        steps.push(total_count);

        let sum_block_losses = |start: usize| -> Result<Vec<LossSum>> {
            let range = start..data.n_rows().min(start + BLOCK_SIZE);
            let mut block = predictor.load_block(range.clone())?;
            let mut sums = vec![0.0; range.len() * self.schema().n_outputs()];
            let (mut tree_counts, mut next_tree) = (vec![0; range.len()], 0);
            let run_step = |&end: &usize| {
                let trees = std::mem::replace(&mut next_tree, end)..end;
                out_of_bag.accumulate_outputs(&mut block, trees, &mut sums, &mut tree_counts)?;
                Ok(LossSum::compute(&self.ensemble, data, start, &sums, &tree_counts))
            };
            steps.iter().map(run_step).collect()
        };
        let starts = (0..data.n_rows()).into_par_iter().step_by(BLOCK_SIZE);
        let blocks = starts.map(sum_block_losses).collect::<Result<Vec<_>>>()?;
        let points = steps.iter().enumerate().map(|(step, &tree_count)| {
            let loss: f64 = blocks.iter().map(|block| block[step].loss).sum();
            let weight: f64 = blocks.iter().map(|block| block[step].weight).sum();
            OobCurvePoint { tree_count, mean_loss: loss / weight }
        });
        Ok(points.filter(|point| point.mean_loss.is_finite()).collect())
    }
}

/// The number or the class code of a row, as [`RowLoss`] takes it.
pub(crate) fn get_encoded_value(column: &Column, row: usize) -> f64 {
    match column {
        Column::Numeric(values) => values[row],
        Column::Categorical { codes, .. } => codes[row].into(),
    }
}

/// The weighted loss of the rows that have an out-of-bag prediction, and their total weight, both
/// summed over the targets.
#[derive(Default)]
struct LossSum {
    loss: f64,
    weight: f64,
}

impl LossSum {
    /// `sums` and `tree_counts` describe the rows of `data` from `start`.
    fn compute(
        ensemble: &Ensemble,
        data: &Dataset<'_>,
        start: usize,
        sums: &[f64],
        tree_counts: &[u32],
    ) -> Self {
        let (row_loss, mut total) = (RowLoss::for_schema(data.schema()), Self::default());
        let mut outputs = Vec::new();
        let mut compute_loss = |truth: f64, sums: &[f64], count: u32| {
            if ensemble.calibration().is_none() && ensemble.decision_rule().is_none() {
                return row_loss.compute_from_sums(truth, sums, count as usize);
            }
            outputs.clear();
            outputs.extend(sums.iter().map(|sum| sum / f64::from(count)));
            if let Some(calibration) = ensemble.calibration() {
                calibration.apply(&mut outputs);
            }
            match ensemble.decision_rule() {
                Some(rule) => f64::from(rule.select_class(&outputs) as f64 != truth),
                None => row_loss.compute_from_sums(truth, &outputs, 1),
            }
        };
        let rows = (start..).zip(sums.chunks(data.schema().n_outputs())).zip(tree_counts);
        for ((row, sums), &count) in rows.filter(|(_, count)| **count > 0) {
            for (index, target) in data.targets().iter().enumerate() {
                let (truth, sums) =
                    (get_encoded_value(target, row), &sums[data.schema().output_range(index)]);
                total.loss += data.weight(row) * compute_loss(truth, sums, count);
                total.weight += data.weight(row);
            }
        }
        total
    }
}
