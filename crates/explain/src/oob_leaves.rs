//! The leaves that a tree's out-of-bag rows reach.

use std::ops::Range;

use arboret_data::Dataset;
use arboret_forest::{OutOfBag, Result};
use arboret_tree::Tree;
use arboret_tree::model::{BatchPredictor, TraversalStart};
use rayon::prelude::*;

/// A row, or a fractional instance of it, in a leaf.
#[derive(Clone, Copy)]
pub(crate) struct LeafVisit {
    pub row: u32,
    pub leaf: u32,
    /// The row's weight, times its fraction. It is positive.
    pub weight: f64,
}

/// For each tree whose position in `trees` is in `positions`, the visits of its out-of-bag rows of
/// positive weight, in the order of the rows. The rows are converted once for all those trees.
pub(crate) fn list_oob_visits(
    trees: &[Tree],
    positions: Range<usize>,
    out_of_bag: &OutOfBag,
    data: &Dataset<'_>,
) -> Result<Vec<Vec<LeafVisit>>> {
    const MAX_BLOCK_CELLS: usize = 1 << 17;
    let features = data.features();
    let predictor = BatchPredictor::new(trees, features)?;
    let block_size = (MAX_BLOCK_CELLS / features.n_features()).clamp(256, 4096);
    let visit_block = |start: usize| {
        let mut block = predictor.load_block(start..data.n_rows().min(start + block_size))?;
        let visit_tree = |position: usize| {
            let mut rows = out_of_bag.rows(position, block.range());
            rows.retain(|&row| data.weight(row) > 0.0);
            let mut visits = Vec::with_capacity(rows.len());
            let mut push = |row: usize, leaf: usize, fraction: f64| {
                let weight = fraction * data.weight(row);
                visits.push(LeafVisit { row: row as u32, leaf: leaf as u32, weight });
            };
            if trees[position].has_fractional_splits() {
                for &row in &rows {
                    let get_value = |feature| features.get(row, feature);
                    trees[position]
                        .for_each_leaf(get_value, |leaf, fraction| push(row, leaf, fraction));
                }
            } else {
                // Substituting a row's own value for feature 0 leaves its path unchanged.
                let create_start = |&row: &usize| TraversalStart {
                    row: row - start,
                    node: 0,
                    value: features.get(row, 0),
                };
                let leaves = block.find_leaves_from(position, 0, rows.iter().map(create_start))?;
                rows.iter().zip(leaves).for_each(|(&row, leaf)| push(row, leaf, 1.0));
            }
            Ok(visits)
        };
        positions.clone().map(visit_tree).collect()
    };
    let starts = (0..data.n_rows()).into_par_iter().step_by(block_size);
    let mut blocks: Vec<Vec<Vec<LeafVisit>>> = starts.map(visit_block).collect::<Result<_>>()?;
    let join_blocks = |index: usize| {
        Vec::from_iter(blocks.iter_mut().map(|block| std::mem::take(&mut block[index]))).concat()
    };
    Ok((0..positions.len()).map(join_blocks).collect())
}
