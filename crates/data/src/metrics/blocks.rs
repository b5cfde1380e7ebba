//! Metrics of class probabilities that are never all in memory.
//!
//! The first pass sums the losses, and keeps each row's probability of its true class. These are
//! the only thresholds at which a class's recall changes. The second pass sums the rows' weights
//! at and between them, which determines AUC and average precision exactly.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2, s};
use rayon::prelude::*;

use super::inputs::{TRUTH, check_probabilities, get_classes};
use super::metric::Metric;
use super::threshold_curve::ThresholdCurve;
use crate::labels::check_weights;
use crate::{Column, Error, Result, Schema};

/// Computes log loss, the Brier score, AUC and average precision as [`Metric::compute`] does, in
/// memory that is proportional to the rows plus the classes.
///
/// ```
/// use arboret_data::Dataset;
/// use arboret_data::metrics::{BlockScorer, Metric};
/// use ndarray::{array, s};
///
/// let data = Dataset::classification(array![[0.0], [1.0]], ["no", "yes"])?;
/// let outputs = array![[0.5, 0.5], [0.0, 1.0]];
/// let mut scorer = BlockScorer::new(data.schema(), data.targets(), None)?;
/// (0..2).try_for_each(|row| scorer.add_losses(row, outputs.slice(s![row..=row, ..])))?;
/// (0..2).try_for_each(|row| scorer.add_ranks(row, outputs.slice(s![row..=row, ..])))?;
/// assert_eq!(scorer.compute(Metric::Brier, None)?, 0.125);
/// assert_eq!(scorer.compute(Metric::Auc, None)?, 1.0);
/// # Ok::<(), arboret_data::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BlockScorer<'a> {
    targets: Vec<TargetSums<'a>>,
    weights: Option<&'a [f64]>,
    row_count: usize,
    output_count: usize,
    /// The numbers of rows that `add_losses` and `add_ranks` have received.
    loss_row_count: usize,
    rank_row_count: usize,
    /// Whether the first pass prepares the second.
    keeps_thresholds: bool,
}

#[derive(Clone, Debug)]
struct TargetSums<'a> {
    /// Each row's true class, as a code of the model.
    codes: Cow<'a, [u32]>,
    outputs: Range<usize>,
    classes: Vec<ClassRanks>,
    scored_row_count: usize,
    weight: f64,
    log_loss: f64,
    brier: f64,
}

/// One class against the rest.
#[derive(Clone, Debug, Default)]
struct ClassRanks {
    /// The probabilities of the positive rows. They are ascending and distinct in the second pass.
    thresholds: Vec<f64>,
    positive_count: usize,
    /// The negative and the positive weight of each bin. Bin `2 * i + 1` equals threshold `i`, and
    /// the even bins lie between the thresholds.
    bins: Vec<[f64; 2]>,
}

impl<'a> BlockScorer<'a> {
    /// A scorer of the rows of `targets`, which are in the order of `schema`.
    ///
    /// # Errors
    ///
    /// If a target is numeric, or the number or the lengths of the arguments differ.
    pub fn new(
        schema: &Schema,
        targets: impl IntoIterator<Item = &'a Column>,
        weights: Option<&'a [f64]>,
    ) -> Result<Self> {
        let targets = Vec::from_iter(targets);
        let (count, expected) = (targets.len(), schema.targets().len());
        Error::require(count == expected, "the number of targets", count, expected)?;
        let row_count = targets[0].len();
        weights.map_or(Ok(()), |weights| check_weights(weights, row_count))?;
        let create_sums = |index: usize| {
            let classes = schema.targets()[index].kind.levels();
            let classes = classes.ok_or(Error::NeedsClasses("scoring probabilities"))?;
            let (levels, codes) = get_classes(targets[index], TRUTH)?;
            Error::require_length("a target", row_count, codes.len())?;
            Ok(TargetSums {
                codes: match levels == classes {
                    true => codes.into(),
                    false => levels.recode(codes, classes).into(),
                },
                outputs: schema.output_range(index),
                classes: vec![ClassRanks::default(); classes.len()],
                scored_row_count: 0,
                weight: 0.0,
                log_loss: 0.0,
                brier: 0.0,
            })
        };
        let (targets, output_count) =
            ((0..count).map(create_sums).collect::<Result<_>>()?, schema.n_outputs());
        Ok(Self {
            targets,
            weights,
            row_count,
            output_count,
            loss_row_count: 0,
            rank_row_count: 0,
            keeps_thresholds: true,
        })
    }

    /// A scorer of only log loss and the Brier score, which takes no memory for each row.
    #[must_use]
    pub fn without_ranks(self) -> Self {
        Self { keeps_thresholds: false, ..self }
    }

    /// The first pass: adds the `outputs` of the rows from `start`. Rows of NaN are skipped.
    ///
    /// # Errors
    ///
    /// If the block does not follow the previous one, or has the wrong shape or an invalid value.
    pub fn add_losses(&mut self, start: usize, outputs: ArrayView2<'_, f64>) -> Result<()> {
        self.check_block(start, self.loss_row_count, outputs)?;
        check_probabilities(outputs)?;
        for target in &mut self.targets {
            let outputs = outputs.slice(s![.., target.outputs.clone()]);
            for (index, weight) in list_block_rows(start, outputs, self.weights) {
                target.add_row(start + index, outputs.row(index), weight, self.keeps_thresholds);
            }
        }
        self.loss_row_count += outputs.nrows();
        Ok(())
    }

    /// The second pass, which only AUC and average precision need: adds the same outputs again.
    ///
    /// # Errors
    ///
    /// If the first pass is incomplete, or as [`add_losses`](Self::add_losses).
    pub fn add_ranks(&mut self, start: usize, outputs: ArrayView2<'_, f64>) -> Result<()> {
        Error::require(self.keeps_thresholds, "the scorer", "without ranks", "one with ranks")?;
        Error::require_length("the first pass", self.row_count, self.loss_row_count)?;
        self.check_block(start, self.rank_row_count, outputs)?;
        for TargetSums { codes, outputs: columns, classes, .. } in &mut self.targets {
            let outputs = outputs.slice(s![.., columns.clone()]);
            let rows = list_block_rows(start, outputs, self.weights);
            classes.par_iter_mut().enumerate().for_each(|(class, ranks)| {
                ranks.add_rows(rows.iter().map(|&(index, weight)| {
                    (outputs[(index, class)], codes[start + index] as usize == class, weight)
                }));
            });
        }
        self.rank_row_count += outputs.nrows();
        Ok(())
    }

    /// The mean of `metric` over the targets. `positive_class` is as in
    /// [`MetricOptions`](super::MetricOptions).
    ///
    /// # Errors
    ///
    /// If `metric` is not one of the four, a pass that it needs is incomplete, no row was scored,
    /// or it is undefined.
    pub fn compute(&self, metric: Metric, positive_class: Option<usize>) -> Result<f64> {
        let is_valid = metric.is_ranking() || matches!(metric, Metric::LogLoss | Metric::Brier);
        Error::require(is_valid, "metric", metric, "a metric of probabilities")?;
        let added_count =
            if metric.is_ranking() { self.rank_row_count } else { self.loss_row_count };
        Error::require_length("the list of predictions", self.row_count, added_count)?;
        let scores = self.targets.iter().map(|target| target.compute(metric, positive_class));
        Ok(scores.sum::<Result<f64>>()? / self.targets.len() as f64)
    }

    fn check_block(
        &self,
        start: usize,
        next_row: usize,
        outputs: ArrayView2<'_, f64>,
    ) -> Result<()> {
        Error::require(start == next_row, "the first row of the block", start, next_row)?;
        let (end, width) = (start + outputs.nrows(), outputs.ncols());
        let expected = format_args!("at most {}", self.row_count);
        Error::require(end <= self.row_count, "the end of the block", end, expected)?;
        let name = "the number of outputs per row";
        Error::require(width == self.output_count, name, width, self.output_count)
    }
}

/// The index in the block and the weight of each row that has outputs and a positive weight.
fn list_block_rows(
    start: usize,
    outputs: ArrayView2<'_, f64>,
    weights: Option<&[f64]>,
) -> Vec<(usize, f64)> {
    (0..outputs.nrows())
        .map(|index| (index, weights.map_or(1.0, |weights| weights[start + index])))
        .filter(|&(index, weight)| weight > 0.0 && !outputs.row(index).iter().any(|p| p.is_nan()))
        .collect()
}

impl TargetSums<'_> {
    fn add_row(
        &mut self,
        row: usize,
        outputs: ArrayView1<'_, f64>,
        weight: f64,
        keeps_threshold: bool,
    ) {
        let outputs = outputs.as_standard_layout();
        let (outputs, code) =
            (outputs.as_slice().expect("the layout is standard"), self.codes[row]);
        self.scored_row_count += 1;
        self.weight += weight;
        self.log_loss += weight * Metric::LogLoss.compute_row_loss(code.into(), outputs);
        self.brier += weight * Metric::Brier.compute_row_loss(code.into(), outputs);
        if let Some(class) = self.classes.get_mut(code as usize).filter(|_| keeps_threshold) {
            class.thresholds.push(outputs[code as usize]);
            class.positive_count += 1;
        }
    }

    fn compute(&self, metric: Metric, positive_class: Option<usize>) -> Result<f64> {
        let name = "the number of rows with a prediction and a weight above zero";
        Error::require(self.scored_row_count > 0, name, 0, "at least 1")?;
        match metric {
            Metric::LogLoss => Ok(self.log_loss / self.weight),
            Metric::Brier => Ok(self.brier / self.weight),
            _ => {
                let counts =
                    Vec::from_iter(self.classes.iter().map(|class| class.positive_count as f64));
                metric.average_curves(&counts, self.scored_row_count, positive_class, |class| {
                    self.classes[class].create_curve()
                })
            }
        }
    }
}

impl ClassRanks {
    /// Adds `(probability, is_positive, weight)` rows to their bins.
    fn add_rows(&mut self, rows: impl Iterator<Item = (f64, bool, f64)>) {
        if self.bins.is_empty() {
            self.thresholds.sort_unstable_by(f64::total_cmp);
            self.thresholds.dedup();
            self.bins = vec![[0.0; 2]; 2 * self.thresholds.len() + 1];
        }
        let Some(&lowest) = self.thresholds.first() else { return };
        for (probability, is_positive, weight) in rows {
            // With many classes, most rows need no search.
            let index = match probability <= lowest {
                true => 0,
                false => self.thresholds.partition_point(|&threshold| threshold < probability),
            };
            let bin = 2 * index + usize::from(self.thresholds.get(index) == Some(&probability));
            self.bins[bin][usize::from(is_positive)] += weight;
        }
    }

    /// The curve whose scores are the indices of the bins.
    fn create_curve(&self) -> ThresholdCurve {
        ThresholdCurve::from_rows(self.bins.iter().enumerate().flat_map(|(bin, weights)| {
            [(bin as f64, false, weights[0]), (bin as f64, true, weights[1])]
        }))
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;
    use ndarray::Array2;

    use super::*;
    use crate::{Dataset, Random};

    #[test]
    fn blocks_give_the_metrics_of_all_rows_at_once() {
        const ROW_COUNT: usize = 90;
        for (seed, class_count) in (0..24).zip([2, 3, 20].into_iter().cycle()) {
            let draw =
                |index: usize, bound: usize| Random::derive(seed, index as u64) as usize % bound;
            let labels = (0..ROW_COUNT)
                .map(|row| if row < class_count { row } else { draw(row, class_count) });
            let model =
                Dataset::classification(Array2::<f64>::zeros((ROW_COUNT, 1)), labels).unwrap();
            // The truth lacks some of the model's classes, and has one that the model lacks.
            let labels = (0..ROW_COUNT).map(|row| draw(row + 100, class_count + 1));
            let data =
                Dataset::classification(Array2::<f64>::zeros((ROW_COUNT, 1)), labels).unwrap();
            let weights = Vec::from_iter((0..ROW_COUNT).map(|row| draw(row + 200, 4) as f64 / 2.0));
            let weights = (seed % 2 == 0).then_some(&weights[..]);
            let outputs =
                Array2::from_shape_fn((ROW_COUNT, class_count), |(row, class)| match row % 11 {
                    0 => f64::NAN,
                    _ => draw(1000 + row * class_count + class, 8) as f64 / 7.0,
                });
            let blocks = || (0..).step_by(7).zip(outputs.axis_chunks_iter(ndarray::Axis(0), 7));
            let mut scorer = BlockScorer::new(model.schema(), data.targets(), weights).unwrap();
            assert!(scorer.add_ranks(0, outputs.view()).is_err());
            blocks().for_each(|(start, block)| scorer.add_losses(start, block).unwrap());
            assert!(scorer.compute(Metric::Auc, None).is_err());
            blocks().for_each(|(start, block)| scorer.add_ranks(start, block).unwrap());
            for metric in [Metric::Auc, Metric::AveragePrecision, Metric::LogLoss, Metric::Brier] {
                let expected =
                    metric.compute(model.schema(), data.targets(), outputs.view(), weights);
                assert_relative_eq!(
                    scorer.compute(metric, None).unwrap(),
                    expected.unwrap(),
                    epsilon = 1e-12
                );
            }
        }
    }
}
