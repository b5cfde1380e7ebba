//! Sums of out-of-bag outputs, with one strength of shrinkage in each lane.

use std::array::from_fn;
use std::sync::Arc;

use arboret_data::Schema;
use arboret_model::{Calibration, Criterion, Tree};
use arboret_tree::Observer;
use ndarray::Array2;
use rayon::prelude::*;

use super::calibration::{RowEstimate, fit_calibration};
use super::sample::{IN_BAG, Sample};
use super::shrunk_values::collect_shrunk_values;
use crate::cost::count_selection_threads;
use crate::{Result, Shrinkage};

/// The candidate strengths, in units of the weight of one draw.
const STRENGTHS: [f64; 8] = [0.0, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0];
/// Shrinkage costs some speed and memory, so it must lower the loss by at least this fraction.
const MIN_RELATIVE_GAIN: f64 = 1e-3;

/// One strength of shrinkage, with its best calibration.
pub struct Selection {
    pub strength: f64,
    pub calibration: Option<Calibration>,
    /// The estimated weighted mean loss of the final forest; NaN if no row is out of bag.
    pub loss: f64,
    /// The multiple of each row's excess variance that `loss` omits.
    variance_factor: f64,
    lane: usize,
}

/// [`OobSums`] for every candidate strength, or for a fixed one.
pub enum AnyOobSums {
    Candidates(OobSums<{ STRENGTHS.len() }>),
    Fixed(OobSums<1>),
}

macro_rules! with_sums {
    ($any:expr, $sums:ident => $body:expr) => {
        match $any {
            AnyOobSums::Candidates($sums) => $body,
            AnyOobSums::Fixed($sums) => $body,
        }
    };
}

/// The candidates of [`Shrinkage::Auto`], in the unit of the weights of `first_tree`, the tree with
/// this `index`.
pub fn list_candidate_strengths(
    sample: &Sample<'_>,
    first_tree: &Tree,
    index: usize,
) -> [f64; STRENGTHS.len()] {
    let leaves = (0..first_tree.n_nodes()).filter_map(|node| first_tree.leaf_summary(node));
    let draw_weight = leaves.map(|leaf| leaf.weight()).sum::<f64>() / sample.count_draws(index);
    // The power of two nearest to `draw_weight`, which is exactly 1 for unweighted rows.
    let unit = f64::from_bits((1.5 * draw_weight).to_bits() >> 52 << 52);
    STRENGTHS.map(|strength| strength * unit)
}

impl AnyOobSums {
    /// `first_tree`, with its index, sets the scale of the candidate strengths.
    pub fn new(sample: &Sample<'_>, shrinkage: Shrinkage, first_tree: &Tree, index: usize) -> Self {
        let schema = first_tree.schema();
        if let Some(strength) = shrinkage.get_fixed_strength(schema) {
            return Self::Fixed(OobSums::new(sample, schema, [strength]));
        }
        Self::Candidates(OobSums::new(
            sample,
            schema,
            list_candidate_strengths(sample, first_tree, index),
        ))
    }

    /// Adds `trees`, which have no shrinkage.
    pub fn add_trees(
        &mut self,
        sample: &Sample<'_>,
        trees: &[Tree],
        tree_indices: &[usize],
        observer: &dyn Observer,
    ) -> Result<()> {
        with_sums!(self, sums => sums.add_trees(sample, trees, tree_indices, observer))
    }

    /// Every strength, in ascending order. `calibrates` is whether to fit their calibrations.
    pub fn list_selections(&self, sample: &Sample<'_>, calibrates: bool) -> Vec<Selection> {
        with_sums!(self, sums => sums.list_selections(sample, calibrates))
    }

    /// The strength of the lowest loss.
    pub fn select_best(&self, sample: &Sample<'_>, calibrates: bool) -> Selection {
        let selections = self.list_selections(sample, calibrates).into_iter();
        let best = selections.reduce(|best, next| {
            let margin = if best.lane == 0 { MIN_RELATIVE_GAIN * best.loss.abs() } else { 0.0 };
            if next.loss < best.loss - margin { next } else { best }
        });
        best.expect("there is at least one lane")
    }

    /// The calibrated mean outputs of each row of the sample; NaN if it is never out of bag.
    pub fn compute_outputs(&self, sample: &Sample<'_>, selection: &Selection) -> Array2<f64> {
        with_sums!(self, sums => sums.compute_outputs(sample, selection))
    }

    /// Each row's estimated loss in the final forest; NaN if it has no estimate.
    pub fn compute_row_losses(&self, sample: &Sample<'_>, selection: &Selection) -> Vec<f64> {
        with_sums!(self, sums => sums.compute_row_losses(sample, selection))
    }
}

pub struct OobSums<const N: usize> {
    schema: Arc<Schema>,
    strengths: [f64; N],
    tree_count: usize,
    /// For each row, the number of trees for which it is out of bag.
    counts: Vec<u32>,
    /// Each row's weight in the loss; 0 if it has no estimate.
    weights: Vec<f64>,
    /// For each row, the sum of each class's probability, or of each target's residual.
    sums: Vec<[f64; N]>,
    /// For each row, the sum of the squares of all those terms.
    squares: Vec<[f64; N]>,
}

/// The nonzero outputs of one tree for its out-of-bag rows.
#[derive(Clone, Default)]
struct TreeOutputs<const N: usize> {
    /// A row, an output, and the index of its `values`.
    entries: Vec<[u32; 3]>,
    values: Vec<[f64; N]>,
}

impl<const N: usize> OobSums<N> {
    fn new(sample: &Sample<'_>, schema: &Arc<Schema>, strengths: [f64; N]) -> Self {
        let row_count = sample.count_rows();
        Self {
            schema: schema.clone(),
            strengths,
            tree_count: 0,
            counts: vec![0; row_count],
            weights: Vec::new(),
            sums: vec![[0.0; N]; row_count * schema.n_outputs()],
            squares: vec![[0.0; N]; row_count],
        }
    }

    fn add_trees(
        &mut self,
        sample: &Sample<'_>,
        trees: &[Tree],
        tree_indices: &[usize],
        observer: &dyn Observer,
    ) -> Result<()> {
        /// It bounds the memory of the leaf indices.
        const TREES_PER_PASS: usize = 64;
        let mut buffers = vec![TreeOutputs::default(); count_selection_threads().min(trees.len())];
        for (trees, indices) in
            trees.chunks(TREES_PER_PASS).zip(tree_indices.chunks(TREES_PER_PASS))
        {
            let leaves = sample.find_oob_leaves(trees, indices)?;
            let leaves = leaves.as_slice().unwrap_or_default().chunks(sample.count_rows());
            for batch in Vec::from_iter(trees.iter().zip(leaves)).chunks(buffers.len()) {
                observer.check()?;
                batch.par_iter().zip(&mut buffers).try_for_each(|(&(tree, leaves), outputs)| {
                    self.collect_outputs(tree, leaves, outputs)
                })?;
                // In tree order, so that the sums do not depend on the number of threads.
                for ((_, leaves), outputs) in batch.iter().zip(&buffers) {
                    self.accumulate_outputs(sample, leaves, outputs);
                }
            }
        }
        // One output has no sample variance, so such rows count only if there are few others.
        let min_count = if self.tree_count >= 4 { 2 } else { 1 };
        self.weights = sample.redistribute_weights(|row| self.counts[row] >= min_count);
        Ok(())
    }

    fn collect_outputs(
        &self,
        tree: &Tree,
        leaves: &[u32],
        TreeOutputs { entries, values: table }: &mut TreeOutputs<N>,
    ) -> arboret_model::Result<()> {
        let rows = (0..).zip(leaves).filter(|&(_, &leaf)| leaf != IN_BAG);
        entries.clear();
        table.clear();
        if self.strengths == [0.0; N] {
            // Without shrinkage a leaf has few classes, however many the target has.
            for (row, &leaf) in rows {
                let values =
                    tree.leaf_value(leaf as usize).into_iter().flat_map(|value| value.outputs());
                for (output, value) in values {
                    entries.push([row, output as u32, table.len() as u32]);
                    table.push([value; N]);
                }
            }
            return Ok(());
        }
        let reached = rows.clone().map(|(_, &leaf)| leaf as usize);
        let slots = collect_shrunk_values(tree, self.strengths, reached, table)?;
        for (row, &leaf) in rows {
            let (start, width) = (slots[leaf as usize] - 1, self.schema.n_outputs() as u32);
            entries.extend((0..width).map(|output| [row, output, start + output]));
        }
        Ok(())
    }

    fn accumulate_outputs(
        &mut self,
        sample: &Sample<'_>,
        leaves: &[u32],
        outputs: &TreeOutputs<N>,
    ) {
        let width = self.schema.n_outputs();
        self.tree_count += 1;
        self.counts
            .iter_mut()
            .zip(leaves)
            .for_each(|(count, &leaf)| *count += u32::from(leaf != IN_BAG));
        for entry in &outputs.entries {
            let [row, output, index] = entry.map(|field| field as usize);
            let values = outputs.values[index];
            let origin = self.get_origin(sample, row, output);
            let (sums, squares) = (&mut self.sums[row * width + output], &mut self.squares[row]);
            for lane in 0..N {
                sums[lane] += values[lane] - origin;
                squares[lane] += (values[lane] - origin) * (values[lane] - origin);
            }
        }
    }

    /// The number that is subtracted from an output, to avoid cancellation: a regression's target.
    #[inline]
    fn get_origin(&self, sample: &Sample<'_>, row: usize, output: usize) -> f64 {
        sample
            .targets
            .get(output)
            .and_then(|target| target.numbers())
            .map_or(0.0, |values| values[row])
    }

    /// The rows that are out of bag often enough for an estimate, in one lane.
    fn list_estimates<'a>(
        &'a self,
        sample: &'a Sample<'_>,
        lane: usize,
    ) -> impl Iterator<Item = RowEstimate<'a, N>> + Clone {
        let rows = self.sums.chunks(self.schema.n_outputs()).zip(&self.counts).enumerate();
        let rows = rows.filter(|&(row, _)| self.weights[row] > 0.0);
        rows.map(move |(row, (sums, &count))| {
            let (count, inverse) = (f64::from(count), 1.0 / f64::from(count));
            let squared_sums: f64 = sums.iter().map(|sums| sums[lane] * sums[lane]).sum();
            let variance =
                (self.squares[row][lane] - squared_sums * inverse) / (count - 1.0).max(1.0);
            let excess_variance = variance * (inverse - 1.0 / sample.final_tree_count as f64);
            RowEstimate {
                row,
                weight: self.weights[row],
                sums,
                lane,
                inverse_count: inverse,
                excess_variance,
            }
        })
    }

    /// The loss of `estimate` under `selection`. `outputs` is scratch space.
    fn compute_loss(
        &self,
        sample: &Sample<'_>,
        estimate: RowEstimate<'_, N>,
        selection: &Selection,
        outputs: &mut [f64],
    ) -> f64 {
        let row = estimate.row;
        for (output, (value, mean)) in outputs.iter_mut().zip(estimate.list_means()).enumerate() {
            *value = self.get_origin(sample, row, output) + mean;
        }
        selection.calibration.inspect(|calibration| calibration.apply(outputs));
        for (index, target) in sample.targets.iter().enumerate() {
            match target.codes() {
                Some(codes) => {
                    outputs[self.schema.output_range(index).start + codes[row] as usize] -= 1.0
                }
                None => outputs[index] -= self.get_origin(sample, row, index),
            }
        }
        if sample.criterion == Some(Criterion::AbsoluteError) {
            return outputs.iter().map(|error| error.abs()).sum();
        }
        outputs.iter().map(|error| error * error).sum::<f64>()
            - selection.variance_factor * estimate.excess_variance
    }

    fn list_selections(&self, sample: &Sample<'_>, calibrates: bool) -> Vec<Selection> {
        let calibrates = calibrates && sample.calibrates;
        let select = |lane: usize| {
            let estimates = self.list_estimates(sample, lane);
            let calibration =
                calibrates.then(|| fit_calibration(sample, estimates.clone())).flatten();
            let variance_factor = match calibration {
                Some(Calibration::Linear { slope, .. }) => slope * slope,
                // No correction holds under a power, and all lanes must be comparable.
                _ if calibrates && self.schema.classes().is_some() => 0.0,
                _ => 1.0,
            };
            let mut selection = Selection {
                strength: self.strengths[lane],
                calibration,
                loss: 0.0,
                variance_factor,
                lane,
            };
            let (mut outputs, mut loss, mut weight) =
                (vec![0.0; self.schema.n_outputs()], 0.0, 0.0);
            for estimate in estimates {
                loss +=
                    estimate.weight * self.compute_loss(sample, estimate, &selection, &mut outputs);
                weight += estimate.weight;
            }
            selection.loss = loss / weight;
            selection
        };
        from_fn::<_, N, _>(|lane| lane).into_par_iter().map(select).collect()
    }

    fn compute_outputs(&self, sample: &Sample<'_>, selection: &Selection) -> Array2<f64> {
        let width = self.schema.n_outputs();
        let mut outputs = Array2::from_shape_fn((self.counts.len(), width), |(row, output)| {
            let mean =
                self.sums[row * width + output][selection.lane] / f64::from(self.counts[row]);
            self.get_origin(sample, row, output) + mean
        });
        if let Some(calibration) = selection.calibration {
            let rows = outputs.as_slice_mut().unwrap_or_default().chunks_mut(width);
            rows.filter(|row| !row[0].is_nan()).for_each(|row| calibration.apply(row));
        }
        outputs
    }

    fn compute_row_losses(&self, sample: &Sample<'_>, selection: &Selection) -> Vec<f64> {
        let (mut losses, mut outputs) =
            (vec![f64::NAN; self.counts.len()], vec![0.0; self.schema.n_outputs()]);
        for estimate in self.list_estimates(sample, selection.lane) {
            losses[estimate.row] = self.compute_loss(sample, estimate, selection, &mut outputs);
        }
        losses
    }
}
