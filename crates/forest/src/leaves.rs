//! The leaf that each row reaches in each tree.

use std::slice::ChunksMut;

use arboret_data::memory::try_array;
use arboret_data::{Input, Rows};
use arboret_model::{BatchPredictor, Ensemble, RowBlock, Tree};
use ndarray::{Array2, ArrayViewMut2, Axis};
use rayon::prelude::*;

use crate::Result;

/// The node index of the leaf that each row of `input` reaches, with one column for each tree. A
/// fractional split selects its heaviest child.
///
/// # Errors
///
/// If `input` does not match the schema.
pub fn find_leaves(ensemble: &Ensemble, input: &impl Input) -> Result<Array2<usize>> {
    let (trees, rows) = (ensemble.trees(), input.rows(ensemble.schema())?);
    let mut leaves = try_array((rows.n_rows(), trees.len()), 0, "the leaf indices")?;
    let blocks = LeafBlocks::new(trees, &rows)?;
    blocks.process(
        blocks.split_rows(&mut leaves),
        || (),
        |block, (), output| {
            let table = LeafTable::new(block, trees.len(), |_, _, leaf| leaf as u32)?;
            for (row, output) in output.chunks_mut(trees.len()).enumerate() {
                output
                    .iter_mut()
                    .zip(table.get_row(row))
                    .for_each(|(slot, leaf)| *slot = leaf as usize);
            }
            Ok(())
        },
    )?;
    Ok(leaves)
}

/// Divides rows into blocks whose keys and [`LeafTable`] are small, and that balance the threads.
pub(crate) struct LeafBlocks<'a> {
    predictor: BatchPredictor<'a>,
    row_count: usize,
    /// The number of rows in each block but the last. It is at least 1.
    block_size: usize,
}

impl<'a> LeafBlocks<'a> {
    pub fn new(trees: &'a [Tree], rows: &'a Rows<'_>) -> Result<Self> {
        const MAX_BLOCK_CELLS: usize = 1 << 19;
        const MAX_BLOCK_SIZE: usize = 4096;
        const MIN_BLOCK_SIZE: usize = 32;
        let (predictor, row_count) = (BatchPredictor::new(trees, rows)?, rows.n_rows());
        let row_len = rows
            .as_sparse()
            .map_or(rows.n_features(), |matrix| matrix.count_entries().div_ceil(row_count.max(1)));
        let max_size =
            (MAX_BLOCK_CELLS / (trees.len() + row_len)).clamp(MIN_BLOCK_SIZE, MAX_BLOCK_SIZE);
        let block_count =
            row_count.div_ceil(max_size).max(1).next_multiple_of(rayon::current_num_threads());
        let block_size = row_count.div_ceil(block_count).max(MIN_BLOCK_SIZE);
        Ok(Self { predictor, row_count, block_size })
    }

    /// The rows of a row-major `array` that belong to each block. It must have a column.
    pub fn split_rows<'b, T>(&self, array: &'b mut Array2<T>) -> ChunksMut<'b, T> {
        let chunk_size = self.block_size * array.ncols();
        array.as_slice_mut().expect("`array` is in row-major order").chunks_mut(chunk_size)
    }

    /// The columns of `array` that belong to each block, where a column is a row of the input.
    pub fn split_columns<'b, T>(
        &self,
        array: &'b mut ndarray::ArrayRef2<T>,
    ) -> impl Iterator<Item = ArrayViewMut2<'b, T>> + use<'b, T> {
        array.axis_chunks_iter_mut(Axis(1), self.block_size)
    }

    /// Calls `fill` on each block in parallel, with scratch space that other blocks may have used,
    /// and with that block's element of `outputs`.
    pub fn process<S, T: Send>(
        &self,
        outputs: impl Iterator<Item = T>,
        create_scratch: impl Fn() -> S + Sync,
        fill: impl Fn(&mut RowBlock<'_>, &mut S, T) -> Result<()> + Sync,
    ) -> Result<()> {
        let outputs = Vec::from_iter(outputs).into_par_iter().enumerate();
        outputs.try_for_each_init(&create_scratch, |scratch, (index, output)| {
            let start = index * self.block_size;
            let end = self.row_count.min(start + self.block_size);
            fill(&mut self.predictor.load_block(start..end)?, scratch, output)
        })
    }
}

/// One code for each tree and each row of a block, derived from the leaf that the row reaches.
pub(crate) struct LeafTable {
    /// In tree-major order.
    codes: Vec<u32>,
    row_count: usize,
}

impl LeafTable {
    /// `encode_leaf` takes a tree, a row of the block and its leaf. It is called one tree at a time,
    /// so that a lookup table of that tree stays in cache.
    pub fn new(
        block: &mut RowBlock<'_>,
        tree_count: usize,
        encode_leaf: impl Fn(usize, usize, usize) -> u32,
    ) -> Result<Self> {
        let row_count = block.range().len();
        let mut codes = Vec::with_capacity(tree_count * row_count);
        for tree in 0..tree_count {
            let leaves = block.find_leaves(tree)?.enumerate();
            codes.extend(leaves.map(|(row, leaf)| encode_leaf(tree, row, leaf)));
        }
        Ok(Self { codes, row_count })
    }

    /// The code of `row` in each tree.
    pub fn get_row(&self, row: usize) -> impl Iterator<Item = u32> {
        self.codes[row..].iter().step_by(self.row_count).copied()
    }
}

/// Rows grouped by the leaf of one tree that they reach.
pub(crate) struct LeafGroups {
    /// The start of each node's range in `rows`, and then the length of `rows`.
    offsets: Vec<u32>,
    rows: Vec<u32>,
}

impl LeafGroups {
    /// A stable counting sort of `rows` by `get_leaf`, which returns an index below `node_count`.
    pub fn new(
        node_count: usize,
        rows: impl DoubleEndedIterator<Item = u32> + Clone,
        get_leaf: impl Fn(u32) -> usize,
    ) -> Self {
        let mut offsets = vec![0; node_count + 1];
        rows.clone().for_each(|row| offsets[get_leaf(row)] += 1);
        let mut total = 0;
        for offset in &mut offsets {
            total += *offset;
            *offset = total;
        }
        let mut sorted_rows = vec![0; total as usize];
        for row in rows.rev() {
            let offset = &mut offsets[get_leaf(row)];
            *offset -= 1;
            sorted_rows[*offset as usize] = row;
        }
        Self { offsets, rows: sorted_rows }
    }

    /// The rows that reach `leaf`, in their original order.
    #[inline]
    pub fn get_rows(&self, leaf: usize) -> &[u32] {
        &self.rows[self.offsets[leaf] as usize..self.offsets[leaf + 1] as usize]
    }
}
