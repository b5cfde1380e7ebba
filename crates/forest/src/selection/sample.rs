//! The training rows on which out-of-bag losses are estimated.

use arboret_data::memory::try_with_capacity;
use arboret_data::{Column, Random, Rows};
use arboret_disk::{DatasetRef, DiskDataset};
use arboret_model::{Criterion, Tree};
use arboret_tree::ClassWeight;
use ndarray::{Array2, ArrayViewMut2, Axis};
use rayon::prelude::*;

use crate::leaves::LeafBlocks;
use crate::sampling::Sampler;
use crate::{ForestParams, Result, Sampling};

/// The limit on rows × dense features, which bounds the memory.
const MAX_FEATURE_CELLS: usize = 1 << 24;
/// The leaf of a row that a tree sampled.
pub const IN_BAG: u32 = u32::MAX;

enum SampleFeatures<'a> {
    Memory(Rows<'a>),
    /// They exceed the working memory, and are read in blocks for each use.
    Disk(&'a DiskDataset),
}

pub struct Sample<'a> {
    sampler: Sampler,
    /// Indices into the training table.
    rows: Vec<usize>,
    features: SampleFeatures<'a>,
    pub targets: Vec<Column>,
    /// The weights that the trees were grown for: row weights times class weights.
    pub weights: Vec<f64>,
    /// The weights of the training table alone.
    pub row_weights: Vec<f64>,
    /// The lowest regression target of a row with weight in the training table.
    pub min_target: f64,
    /// The number of trees in the final forest.
    pub final_tree_count: usize,
    pub criterion: Option<Criterion>,
    pub calibrates: bool,
}

impl<'a> Sample<'a> {
    pub fn new(params: &ForestParams, data: DatasetRef<'a>, scheme: u32) -> Result<Self> {
        let mut tree_params = params.tree.clone();
        if params.sampling == Sampling::Balanced && tree_params.class_weight == ClassWeight::Uniform
        {
            tree_params.class_weight = ClassWeight::Balanced;
        }
        let labels = data.labels();
        let (weights, row_count) = (tree_params.resolve_row_weights(labels)?, labels.n_rows());
        let mut active_rows = try_with_capacity(row_count, "the rows for choosing the shrinkage")?;
        active_rows.extend((0..row_count as u32).filter(|&row| weights.get(row as usize) > 0.0));
        let values = labels.target().numbers().unwrap_or_default();
        let min_target = active_rows
            .iter()
            .filter_map(|&row| values.get(row as usize).copied())
            .fold(f64::MAX, f64::min);
        let dense_feature_count = match data {
            DatasetRef::Memory(data) if data.features().as_sparse().is_some() => 1,
            _ => labels.schema().features().len(),
        };
        // A sample is a copy, so it is taken only if it saves much.
        let max_count = ForestParams::get_max_selection_rows(labels.schema().n_outputs());
        let rows = if active_rows.len() > max_count || active_rows.len() < row_count / 2 {
            Random::new(params.tree.seed).shuffle(&mut active_rows);
            active_rows.truncate(
                (MAX_FEATURE_CELLS / dense_feature_count)
                    .clamp(ForestParams::MIN_SELECTION_ROWS, max_count),
            );
            active_rows.sort_unstable();
            Vec::from_iter(active_rows.iter().map(|&row| row as usize))
        } else {
            Vec::from_iter(0..row_count)
        };
        drop(active_rows);
        let features = match data {
            DatasetRef::Disk(data)
                if 8 * rows.len() * dense_feature_count
                    > data.resources().get_working_bytes() / 8 =>
            {
                SampleFeatures::Disk(data)
            }
            _ if rows.len() == row_count => SampleFeatures::Memory(data.read_rows(0..row_count)?),
            _ => SampleFeatures::Memory(data.select_rows(&rows)?),
        };
        Ok(Self {
            sampler: Sampler::from_labels(params, labels, scheme)?,
            features,
            targets: labels.targets().iter().map(|target| target.select(&rows)).collect(),
            weights: rows.iter().map(|&row| weights.get(row)).collect(),
            row_weights: rows.iter().map(|&row| labels.weight(row)).collect(),
            rows,
            min_target,
            final_tree_count: params.n_trees,
            criterion: params.tree.criterion.clone(),
            calibrates: params.calibrate,
        })
    }

    /// Whether some rows are drawn more often than others, and so are seldom out of bag.
    pub fn has_unequal_weights(&self) -> bool {
        let mut weights = self.weights.iter().filter(|&&weight| weight > 0.0);
        weights.next().is_some_and(|first| weights.any(|weight| weight != first))
    }

    /// The weights of the rows that pass `is_included`, and 0 for the others. Heavy rows are the
    /// least often out of bag, so the included rows take over the weight of similar ones.
    pub fn redistribute_weights(&self, is_included: impl Fn(usize) -> bool) -> Vec<f64> {
        // Similar weights have the same exponent and first bit of the mantissa.
        let get_bucket = |weight: f64| (weight.to_bits() >> 51) as usize;
        let mut totals = vec![(0.0, 0.0); get_bucket(f64::INFINITY)];
        for (row, &weight) in self.weights.iter().enumerate() {
            let (total, included) = &mut totals[get_bucket(weight.abs())];
            (*total, *included) =
                (*total + weight, *included + weight * f64::from(is_included(row)));
        }
        let rescale = |(row, &weight): (usize, &f64)| match weight > 0.0 && is_included(row) {
            true => weight * (totals[get_bucket(weight)].0 / totals[get_bucket(weight)].1),
            false => 0.0,
        };
        self.weights.iter().enumerate().map(rescale).collect()
    }

    pub fn count_rows(&self) -> usize {
        self.rows.len()
    }

    /// The number of draws in the sample of the tree with this index.
    pub fn count_draws(&self, tree_index: usize) -> f64 {
        self.sampler.count_draws(tree_index) as f64
    }

    /// The leaf of each row, or [`IN_BAG`], with one array row for each of `trees`.
    pub fn find_oob_leaves(&self, trees: &[Tree], tree_indices: &[usize]) -> Result<Array2<u32>> {
        let mut leaves = Array2::zeros((trees.len(), self.rows.len()));
        let outputs = leaves.as_slice_mut().unwrap_or_default().par_chunks_mut(self.rows.len());
        outputs.zip(tree_indices).for_each(|(leaves, &index)| {
            let bitset = self.sampler.draw_oob_bitset(index);
            for (leaf, &row) in leaves.iter_mut().zip(&self.rows) {
                *leaf = if bitset[row / 64] >> (row % 64) & 1 == 0 { IN_BAG } else { 0 };
            }
        });
        match &self.features {
            SampleFeatures::Memory(features) => {
                fill_oob_leaves(trees, features, leaves.view_mut())?
            }
            SampleFeatures::Disk(data) => {
                let block_len = data.resources().count_block_rows(8 * data.columns().len());
                for (rows, leaves) in
                    self.rows.chunks(block_len).zip(leaves.axis_chunks_iter_mut(Axis(1), block_len))
                {
                    fill_oob_leaves(trees, &data.select_rows(rows)?, leaves)?;
                }
            }
        }
        Ok(leaves)
    }
}

/// Replaces each element of `leaves` but [`IN_BAG`] by the leaf of its tree and row of `features`.
fn fill_oob_leaves(
    trees: &[Tree],
    features: &Rows<'_>,
    mut leaves: ArrayViewMut2<'_, u32>,
) -> Result<()> {
    let blocks = LeafBlocks::new(trees, features)?;
    blocks.process(blocks.split_columns(&mut leaves), Vec::new, |block, rows, mut leaves| {
        for (tree, mut leaves) in leaves.rows_mut().into_iter().enumerate() {
            rows.resize(leaves.len(), 0);
            let mut count = 0;
            for (row, &leaf) in leaves.iter().enumerate() {
                rows[count] = row;
                count += usize::from(leaf != IN_BAG);
            }
            let found = block.find_row_leaves(tree, &rows[..count])?;
            rows.iter().zip(found).for_each(|(&row, leaf)| leaves[row] = leaf as u32);
        }
        Ok(())
    })
}
