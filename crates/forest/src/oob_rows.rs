//! The out-of-bag rows of each tree, in memory or in a scratch file.

use std::borrow::Cow;
use std::ops::Range;

use arboret_data::memory::require_available;
use arboret_disk::{DatasetRef, ScratchFile};
use arboret_model::RowBlock;
use arboret_tree::Observer;
use rayon::prelude::*;

use crate::Result;
use crate::sampling::Sampler;

/// The training rows that each tree of a forest did not sample.
#[derive(Clone, Debug)]
pub struct OutOfBag {
    /// For each tree, a bitset of its out-of-bag rows.
    bitsets: Vec<Vec<u64>>,
}

impl OutOfBag {
    /// The out-of-bag rows of the trees with these indices, in a table of `row_count` rows.
    pub(crate) fn draw(
        sampler: &Sampler,
        tree_indices: &[usize],
        row_count: usize,
    ) -> Result<Self> {
        require_available(row_count / 8 * tree_indices.len(), "the out-of-bag rows")?;
        Ok(Self {
            bitsets: tree_indices.par_iter().map(|&index| sampler.draw_oob_bitset(index)).collect(),
        })
    }

    /// Adds the number of trees for which each row from `first_row` is out of bag to `tree_counts`.
    pub(crate) fn add_tree_counts(&self, first_row: usize, tree_counts: &mut [u32]) {
        for tree in 0..self.bitsets.len() {
            (first_row..)
                .zip(&mut *tree_counts)
                .for_each(|(row, count)| *count += u32::from(self.contains(tree, row)));
        }
    }

    /// Whether `row` is out of bag for `tree`.
    #[inline]
    pub(crate) fn contains(&self, tree: usize, row: usize) -> bool {
        self.bitsets[tree][row / 64] >> (row % 64) & 1 == 1
    }

    /// The out-of-bag rows of `tree` within `range`, in ascending order.
    ///
    /// # Panics
    ///
    /// If `tree` or `range` is out of range.
    pub fn rows(&self, tree: usize, range: Range<usize>) -> Vec<usize> {
        let (bitset, mut rows, mut count) = (&self.bitsets[tree], vec![0; range.len()], 0);
        for row in range {
            rows[count] = row;
            count += (bitset[row / 64] >> (row % 64) & 1) as usize;
        }
        rows.truncate(count);
        rows
    }

    /// Adds the outputs of `trees` to the `sums` of their out-of-bag rows in `block`, and increments
    /// the `tree_counts` of those rows.
    pub(crate) fn accumulate_outputs(
        &self,
        block: &mut RowBlock<'_>,
        trees: impl Iterator<Item = usize>,
        sums: &mut [f64],
        tree_counts: &mut [u32],
    ) -> Result<()> {
        let range = block.range();
        for tree in trees {
            let mut rows = self.rows(tree, range.clone());
            for row in &mut rows {
                *row -= range.start;
                tree_counts[*row] += 1;
            }
            block.add_outputs(tree, &rows, sums)?;
        }
        Ok(())
    }
}

/// The out-of-bag rows of a forest, in the same storage as its table.
pub(crate) enum OobRowStore {
    Memory(OutOfBag),
    /// The bitsets are consecutive, with `word_count` words each.
    Disk {
        file: ScratchFile,
        word_count: usize,
    },
}

impl OobRowStore {
    pub fn draw(
        sampler: &Sampler,
        tree_indices: &[usize],
        data: DatasetRef<'_>,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let row_count = data.labels().n_rows();
        let DatasetRef::Disk(data) = data else {
            return OutOfBag::draw(sampler, tree_indices, row_count).map(Self::Memory);
        };
        let (file, word_count) = (data.resources().create_file()?, row_count.div_ceil(64));
        data.resources().require_disk_space(8 * word_count * tree_indices.len())?;
        tree_indices.par_iter().enumerate().try_for_each(|(position, &index)| -> Result<()> {
            observer.check()?;
            Ok(file.write_at((8 * word_count * position) as u64, &sampler.draw_oob_bitset(index))?)
        })?;
        Ok(Self::Disk { file, word_count })
    }

    /// The part for the trees at `positions` and for `rows`, both renumbered from 0. `rows` starts at
    /// a multiple of 64.
    pub fn read_block(
        &self,
        positions: Range<usize>,
        rows: Range<usize>,
    ) -> Result<Cow<'_, OutOfBag>> {
        let words = rows.start / 64..rows.end.div_ceil(64);
        if let Self::Memory(all) = self
            && (positions.len(), words.len()) == (all.bitsets.len(), all.bitsets[0].len())
        {
            return Ok(Cow::Borrowed(all));
        }
        let read_bitset = |position: usize| match self {
            Self::Memory(all) => Ok(all.bitsets[position][words.clone()].to_vec()),
            Self::Disk { file, word_count } => {
                let mut bitset = vec![0; words.len()];
                file.read_at((8 * (word_count * position + words.start)) as u64, &mut bitset)?;
                Ok(bitset)
            }
        };
        Ok(Cow::Owned(OutOfBag { bitsets: positions.map(read_bitset).collect::<Result<_>>()? }))
    }
}
