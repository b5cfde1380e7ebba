use std::ops::Range;

use arboret_data::Error as DataError;

use crate::kernel::{KeyBlock, MAX_TRAVERSALS};
use crate::{Result, TraversalStart, Tree};

/// Consecutive rows of a [`BatchPredictor`](crate::BatchPredictor), converted once for all its
/// trees, for algorithms that need one tree at a time.
///
/// A `tree` is an index into the predictor's trees. A row index is relative to the block, so row 0
/// is input row `range().start`.
pub struct RowBlock<'a> {
    pub(crate) trees: &'a [Tree],
    pub(crate) keys: KeyBlock<'a>,
}

impl<'a> RowBlock<'a> {
    /// The input rows that the block holds.
    pub fn range(&self) -> Range<usize> {
        self.keys.range()
    }

    /// The leaf of `tree` that each row reaches. A fractional split selects its heaviest child.
    ///
    /// # Errors
    ///
    /// If `tree` is out of range.
    #[inline]
    pub fn find_leaves(&mut self, tree: usize) -> Result<impl Iterator<Item = usize>> {
        let tree = self.get_tree(tree)?;
        Ok(self.keys.find_leaves(tree, 0..self.range().len()))
    }

    /// As [`find_leaves`](Self::find_leaves), for only these `rows`.
    ///
    /// # Errors
    ///
    /// If `tree` or a row is out of range, or there are over 2²⁴ rows.
    #[inline]
    pub fn find_row_leaves(
        &mut self,
        tree: usize,
        rows: &[usize],
    ) -> Result<impl Iterator<Item = usize>> {
        let tree = self.get_tree(tree)?;
        self.check_rows(rows)?;
        Ok(self.keys.find_leaves(tree, rows.iter().copied()))
    }

    /// The leaf of `tree` that each of `starts` reaches from its node, with its value substituted
    /// for `feature`. A fractional split selects its heaviest child.
    ///
    /// # Errors
    ///
    /// If `tree`, `feature`, a row or a node is out of range, or there are over 2²⁴ starts.
    #[inline]
    pub fn find_leaves_from(
        &mut self,
        tree: usize,
        feature: usize,
        starts: impl ExactSizeIterator<Item = TraversalStart>,
    ) -> Result<impl Iterator<Item = usize>> {
        let tree = self.get_tree(tree)?;
        check_index("feature", feature, tree.schema().features().len())?;
        check_index("the number of starts", starts.len(), MAX_TRAVERSALS + 1)?;
        self.keys.find_leaves_from(tree, feature, starts)
    }

    /// Adds the outputs of `tree` for `rows` to `sums`, which has `n_outputs` elements for each
    /// row of the block, in row-major order.
    ///
    /// # Errors
    ///
    /// If `tree` or a row is out of range, `sums` has the wrong length, or there are over 2²⁴ rows.
    #[inline]
    pub fn add_outputs(&mut self, tree: usize, rows: &[usize], sums: &mut [f64]) -> Result<()> {
        let (tree, row_count) = (self.get_tree(tree)?, self.range().len());
        let expected = row_count * tree.schema().n_outputs();
        DataError::require(sums.len() == expected, "the length of sums", sums.len(), expected)?;
        self.check_rows(rows)?;
        self.keys.add_tree_outputs(tree, rows.iter().copied(), sums);
        Ok(())
    }

    #[inline]
    fn check_rows(&self, rows: &[usize]) -> Result<()> {
        let row_count = self.range().len();
        check_index("the number of rows", rows.len(), MAX_TRAVERSALS + 1)?;
        let invalid_row = rows.iter().find(|&&row| row >= row_count);
        invalid_row.map_or(Ok(()), |&row| check_index("row", row, row_count))
    }

    #[inline]
    fn get_tree(&self, tree: usize) -> Result<&'a Tree> {
        check_index("tree", tree, self.trees.len())?;
        Ok(&self.trees[tree])
    }
}

#[inline]
fn check_index(name: &'static str, index: usize, limit: usize) -> Result<()> {
    Ok(DataError::require(index < limit, name, index, format_args!("less than {limit}"))?)
}
