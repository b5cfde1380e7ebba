//! Updates the outputs of a block of rows for each variant.

use arboret_data::Rows;
use arboret_data::cancellation::unwind_if_cancelled;
use arboret_forest::Result;
use arboret_tree::Tree;
use arboret_tree::model::{BatchPredictor, RowBlock, TraversalStart};
use ndarray::Array2;
use rayon::prelude::*;

use super::paths::{Divergence, Paths, RowVariants};
use super::tree_index::{MAX_VARIANTS, TreeIndex};

/// A block of rows, with their paths through each tree.
pub struct PerturbationPredictor<'a> {
    trees: &'a [Tree],
    tree_indices: &'a [TreeIndex<'a>],
    values: &'a Array2<f64>,
    predictor: BatchPredictor<'a>,
    /// Empty if a tree has fractional splits, because a row then has no single path.
    paths: Vec<Paths>,
    /// The sum of the trees' outputs for the original rows, in row-major order.
    pub sums: Vec<f64>,
}

impl<'a> PerturbationPredictor<'a> {
    /// `rows` must be a view of `values`, and small enough for one [`RowBlock`].
    pub fn new(
        trees: &'a [Tree],
        tree_indices: &'a [TreeIndex<'a>],
        values: &'a Array2<f64>,
        rows: &'a Rows<'a>,
    ) -> Result<Self> {
        let (width, predictor) = (trees[0].schema().n_outputs(), BatchPredictor::new(trees, rows)?);
        let (paths, sums) = Default::default();
        let mut this = Self { trees, tree_indices, values, predictor, paths, sums };
        if trees.iter().any(Tree::has_fractional_splits) {
            this.sums = sum_outputs(trees, rows)?;
            return Ok(this);
        }
        let paths = tree_indices.par_iter().enumerate().map_init(
            || this.load_block(),
            |block, (tree, index)| Ok(Paths::new(index, block.find_leaves(tree)?)),
        );
        this.paths = paths.collect::<Result<_>>()?;
        this.sums = vec![0.0; values.nrows() * width];
        for (index, paths) in tree_indices.iter().zip(&this.paths) {
            for (&leaf, sums) in paths.leaves.iter().zip(this.sums.chunks_mut(width)) {
                index.add_leaf_value(leaf, 1.0, sums);
            }
        }
        Ok(this)
    }

    /// The original rows, converted for use by one thread.
    pub fn load_block(&self) -> RowBlock<'_> {
        self.predictor.load_block(0..self.values.nrows()).expect("the rows fit in one block")
    }

    /// Whether replacing `feature` can change any output.
    pub fn depends_on(&self, feature: usize) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|paths| !paths.branches[feature].is_empty())
    }

    /// The output sums of each variant, where `replacements[(variant, row)]` is the value of
    /// `feature`. Up to [`MAX_VARIANTS`] are processed together, while each tree is in cache.
    pub fn predict_variants(
        &self,
        block: &mut RowBlock<'_>,
        feature: usize,
        replacements: &Array2<f64>,
    ) -> Result<Vec<Vec<f64>>> {
        /// Keeps the traversal states in cache.
        const MAX_TRAVERSALS: usize = 2048;
        if self.paths.is_empty() {
            let mut values = self.values.clone();
            let sums = replacements.outer_iter().map(|column| {
                values.column_mut(feature).assign(&column);
                sum_outputs(self.trees, &Rows::from(values.view()))
            });
            return sums.collect();
        }
        let (width, row_count) = (self.trees[0].schema().n_outputs(), self.values.nrows());
        let has_value =
            |variant, row, value: f64| replacements[(variant, row)].to_bits() == value.to_bits();
        // A variant that equals an earlier one is copied at the end, and not traversed.
        let find_duplicate = |variant, row| {
            (0..variant).find(|&other| has_value(other, row, replacements[(variant, row)]))
        };
        let collect_variants = |row| {
            let mut variants = RowVariants { rounded_values: [0.0; MAX_VARIANTS], pending_mask: 0 };
            for variant in 0..replacements.nrows() {
                let is_new = !has_value(variant, row, self.values[(row, feature)])
                    && find_duplicate(variant, row).is_none();
                variants.rounded_values[variant] = replacements[(variant, row)] as f32;
                variants.pending_mask |= u32::from(is_new) << variant;
            }
            variants
        };
        let mut variants: Vec<_> = (0..row_count).map(collect_variants).collect();
        let mut sums = vec![self.sums.clone(); replacements.nrows()];
        let mut scratch = vec![Divergence::default(); replacements.len() + 1];
        let (mut divergences, mut new_leaves) = (scratch.clone(), Vec::new());
        let get_position = |divergence: &Divergence| {
            (divergence.variant_mask.trailing_zeros() as usize, divergence.row as usize)
        };
        for (tree, (index, paths)) in self.tree_indices.iter().zip(&self.paths).enumerate() {
            unwind_if_cancelled();
            let count =
                paths.find_divergences(feature, &mut variants, &mut scratch, &mut divergences);
            index.prefetch(&paths.leaves, count);
            for chunk in divergences[..count].chunks(MAX_TRAVERSALS) {
                let starts = chunk.iter().map(|divergence| TraversalStart {
                    row: divergence.row as usize,
                    node: divergence.node as usize,
                    value: replacements[get_position(divergence)],
                });
                let leaves = block.find_leaves_from(tree, feature, starts)?;
                // A separate gather loop lets the cache misses overlap.
                new_leaves.clear();
                new_leaves.extend(leaves.map(|leaf| index.leaves[leaf]));
                for ((variant, row), &leaf) in chunk.iter().map(get_position).zip(&new_leaves) {
                    if leaf.node != paths.leaves[row].node {
                        let sums = &mut sums[variant][row * width..];
                        index.add_leaf_value(paths.leaves[row], -1.0, sums);
                        index.add_leaf_value(leaf, 1.0, sums);
                    }
                }
            }
        }
        for ((variant, row), _) in replacements.indexed_iter() {
            if let Some(other) = find_duplicate(variant, row) {
                for index in row * width..(row + 1) * width {
                    sums[variant][index] = sums[other][index];
                }
            }
        }
        Ok(sums)
    }
}

fn sum_outputs(trees: &[Tree], rows: &Rows<'_>) -> Result<Vec<f64>> {
    let means = BatchPredictor::new(trees, rows)?.compute_outputs()?;
    Ok(means.values().iter().map(|mean| mean * trees.len() as f64).collect())
}
