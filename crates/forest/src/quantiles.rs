//! Prediction with a quantile regression forest (Meinshausen, 2006).
//!
//! The predicted distribution of a row is the mean over the trees of the distribution in its leaf.
//! The weights are summed by rank, so only the distinct targets in those leaves are sorted.

use arboret_data::memory::try_array;
use arboret_data::{Dataset, Error as DataError, Input, Rows};
use ndarray::Array2;

use crate::leaf_targets::LeafTargets;
use crate::leaves::{LeafBlocks, LeafTable};
use crate::sparse_sums::SparseSums;
use crate::{Error, Forest, Result};

/// The code of a tree that does not predict a row. No leaf has it.
const SKIPPED: u32 = u32::MAX;

impl Forest {
    /// The `quantiles` of the target, with one row for each input row and one column for each
    /// quantile. The forest must have been fitted with
    /// [`quantile_forest`](field@crate::ForestParams::quantile_forest).
    ///
    /// Every tree has the same weight, which it divides among the sampled rows in the leaf in
    /// proportion to their weights. Quantile *q* is the smallest target whose cumulative weight is
    /// at least *q*. If that weight equals *q*, it is the midpoint of that target and the next.
    ///
    /// ```
    /// use arboret_forest::{Dataset, ForestParams, ndarray::{Array2, array}};
    ///
    /// let x = Array2::from_shape_fn((400, 1), |(row, _)| (row % 2) as f64);
    /// let y: Vec<f64> = (0..400).map(|row| f64::from(row % 2 * row)).collect();
    /// let forest = ForestParams::new().quantile_forest(true).fit(&Dataset::regression(x, &y)?)?;
    /// let intervals = forest.predict_quantiles(&array![[0.0], [1.0]], &[0.05, 0.95])?;
    /// assert_eq!(intervals.row(0), array![0.0, 0.0]);
    /// assert!(intervals[[1, 0]] < 30.0 && intervals[[1, 1]] > 370.0);
    /// # Ok::<(), arboret_forest::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If this is not a quantile forest, `quantiles` is empty or has a value that is not from 0 to 1,
    /// or `input` does not match the schema.
    pub fn predict_quantiles(&self, input: &impl Input, quantiles: &[f64]) -> Result<Array2<f64>> {
        let targets = self.check_quantiles(quantiles)?;
        self.compute_quantiles(targets, &input.rows(self.schema())?, quantiles, |_, _| true)
    }

    /// As [`predict_quantiles`](Self::predict_quantiles), for each training row from the trees that
    /// did not sample it. A row that every tree sampled holds NaN.
    ///
    /// # Errors
    ///
    /// As `predict_quantiles` and [`out_of_bag`](Self::out_of_bag).
    pub fn oob_quantiles(&self, data: &Dataset<'_>, quantiles: &[f64]) -> Result<Array2<f64>> {
        let (targets, out_of_bag) = (self.check_quantiles(quantiles)?, self.out_of_bag(data)?);
        let uses_tree = |tree, row| out_of_bag.contains(tree, row);
        self.compute_quantiles(targets, data.features(), quantiles, uses_tree)
    }

    fn check_quantiles(&self, quantiles: &[f64]) -> Result<&LeafTargets> {
        let targets = self.leaf_targets.as_ref().ok_or(Error::NotAQuantileForest)?;
        DataError::require(!quantiles.is_empty(), "quantiles", "empty", "one or more numbers")?;
        for quantile in quantiles {
            let is_valid = (0.0..=1.0).contains(quantile);
            DataError::require(is_valid, "quantiles", format_args!("{quantile:?}"), "from 0 to 1")?;
        }
        Ok(targets)
    }

    /// `uses_tree` takes a tree and a row, and returns whether that tree predicts the row.
    fn compute_quantiles(
        &self,
        targets: &LeafTargets,
        rows: &Rows<'_>,
        quantiles: &[f64],
        uses_tree: impl Fn(usize, usize) -> bool + Sync,
    ) -> Result<Array2<f64>> {
        let mut sorted_quantiles: Vec<_> = quantiles.iter().copied().enumerate().collect();
        sorted_quantiles.sort_by(|left, right| left.1.total_cmp(&right.1));
        let mut predictions =
            try_array((rows.n_rows(), quantiles.len()), f64::NAN, "the quantiles")?;
        let blocks = LeafBlocks::new(self.trees(), rows)?;
        let outputs = blocks.split_rows(&mut predictions);
        let create_weights = || SparseSums::new(targets.values.len());
        blocks.process(outputs, create_weights, |block, weights, output| {
            let (start, row_count) = (block.range().start, block.range().len());
            let table = LeafTable::new(block, targets.trees.len(), |tree, row, leaf| {
                if row == 0 {
                    targets.trees[tree].prefetch_codes(row_count);
                }
                let code = targets.trees[tree].get_codes()[leaf];
                if uses_tree(tree, start + row) { code } else { SKIPPED }
            })?;
            for (row, output) in output.chunks_mut(quantiles.len()).enumerate() {
                weights.clear();
                let next_codes = table.get_row((row + 1).min(row_count - 1));
                for ((tree, code), next_code) in
                    targets.trees.iter().zip(table.get_row(row)).zip(next_codes)
                {
                    tree.prefetch_list(next_code);
                    if code != SKIPPED {
                        tree.add_fractions(code, weights);
                    }
                }
                select_quantiles(weights, &targets.values, &sorted_quantiles, output);
            }
            Ok(())
        })?;
        Ok(predictions)
    }
}

/// Writes the quantiles of `values`, which have `weights` by rank. `sorted_quantiles` has pairs of
/// an index into `output` and a quantile. If there is no weight, `output` is unchanged.
fn select_quantiles(
    weights: &mut SparseSums,
    values: &[f64],
    sorted_quantiles: &[(usize, f64)],
    output: &mut [f64],
) {
    /// Cumulative weights within this fraction of the total are equal. It exceeds their rounding error.
    const TOLERANCE: f64 = 1e-11;
    let (ranks, weights) = weights.get_entries();
    let Some(last) = ranks.len().checked_sub(1) else { return };
    ranks.sort_unstable();
    let get_weight = |index: usize| weights[ranks[index] as usize];
    let get_value = |index: usize| values[ranks[index] as usize];
    let total: f64 = (0..=last).map(get_weight).sum();
    // `cumulative` is the weight of `ranks[..=index]`.
    let (mut index, mut cumulative) = (0, get_weight(0));
    for &(column, quantile) in sorted_quantiles {
        while index < last && (quantile == 1.0 || cumulative < (quantile - TOLERANCE) * total) {
            index += 1;
            cumulative += get_weight(index);
        }
        let is_tie = index < last && quantile > 0.0 && cumulative <= (quantile + TOLERANCE) * total;
        output[column] = get_value(index).midpoint(get_value(index + usize::from(is_tie)));
    }
}
