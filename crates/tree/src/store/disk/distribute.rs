//! Copies the rows of some nodes from a table to tables of their own, in one sequential pass.

use std::sync::Arc;

use arboret_disk::ScratchFile;
use bytemuck::Pod;
use fearless_simd::dispatch;
use rayon::prelude::*;

use super::column::StoredColumn;
use super::scan_plan::ScanPlan;
use super::tags::{count_matches, list_matches};
use crate::Result;

/// The file that receives the rows whose tag is `tag`.
pub struct Destination {
    pub tag: u8,
    pub file: Arc<ScratchFile>,
}

/// The rows of one block of the source.
#[derive(Default)]
struct Block {
    /// Indices into the block, grouped by destination.
    indices: Vec<u32>,
    /// For each destination, the end of its group in `indices`.
    ends: Vec<usize>,
    /// Scratch for the items of one column, before and after grouping.
    input: Vec<u64>,
    output: Vec<u64>,
}

/// For each of `destinations`, its row count and its copy of each of `columns`. `tags` has one entry
/// for each row of `columns`. Rows keep their order.
pub fn distribute_rows(
    columns: &[StoredColumn],
    tags: &[u8],
    destinations: &[Destination],
    plan: &ScanPlan<'_>,
) -> Result<Vec<(usize, Vec<StoredColumn>)>> {
    let count_rows = |tags: &[u8]| -> Vec<usize> {
        let count = |destination: &Destination| {
            dispatch!(plan.instruction_set, simd => {
                count_matches(simd, tags, destination.tag)
            })
        };
        destinations.iter().map(count).collect()
    };
    // For each block, the first row that it writes in each destination.
    let mut starts: Vec<Vec<usize>> = tags.par_chunks(plan.block_rows).map(count_rows).collect();
    let mut row_counts = vec![0; destinations.len()];
    for (start, index) in starts.iter_mut().flat_map(|starts| starts.iter_mut().zip(0..)) {
        row_counts[index] += std::mem::replace(start, row_counts[index]);
    }
    let allocate = |(Destination { file, .. }, row_count): (&Destination, usize)| {
        let copies =
            columns.iter().map(|column| StoredColumn::allocate(file, column.item_size, row_count));
        (row_count, Vec::from_iter(copies))
    };
    let tables = Vec::from_iter(destinations.iter().zip(row_counts).map(allocate));
    // Each task allocates its own buffers, so there are few tasks.
    let min_block_count = starts.len() / (4 * rayon::current_num_threads());
    let blocks =
        tags.par_chunks(plan.block_rows).zip(&starts).enumerate().with_min_len(min_block_count);
    blocks.try_for_each_init(Block::default, |block, (index, (tags, starts))| -> Result<()> {
        block.indices.clear();
        block.ends.clear();
        for destination in destinations {
            dispatch!(plan.instruction_set, simd => {
                list_matches(simd, tags, destination.tag, &mut block.indices)
            });
            block.ends.push(block.indices.len());
        }
        for (position, column) in columns.iter().enumerate() {
            plan.observer.check()?;
            let copies =
                tables.iter().map(|(_, copies)| &copies[position]).zip(starts.iter().copied());
            let source = (column, index * plan.block_rows, tags.len());
            match column.item_size {
                _ if block.indices.is_empty() => {}
                1 => block.copy_column::<u8>(source, copies)?,
                2 => block.copy_column::<u16>(source, copies)?,
                4 => block.copy_column::<u32>(source, copies)?,
                _ => block.copy_column::<u64>(source, copies)?,
            }
        }
        Ok(())
    })?;
    Ok(tables)
}

impl Block {
    /// Reads `len` rows of `column` from `start`, and writes each group to its copy at the given row.
    fn copy_column<'a, T: Pod>(
        &mut self,
        (column, start, len): (&StoredColumn, usize, usize),
        copies: impl Iterator<Item = (&'a StoredColumn, usize)>,
    ) -> Result<()> {
        let input = resize_as::<T>(&mut self.input, len);
        let output = resize_as::<T>(&mut self.output, self.indices.len());
        column.read(start, input)?;
        output
            .iter_mut()
            .zip(&self.indices)
            .for_each(|(item, &index)| *item = input[index as usize]);
        let mut group_start = 0;
        for ((copy, row), &end) in copies.zip(&self.ends) {
            copy.write(row, &output[std::mem::replace(&mut group_start, end)..end])?;
        }
        Ok(())
    }
}

/// `len` items of any type in `words`, which never shrinks.
fn resize_as<T: Pod>(words: &mut Vec<u64>, len: usize) -> &mut [T] {
    words.resize(words.len().max((len * size_of::<T>()).div_ceil(8)), 0);
    &mut bytemuck::cast_slice_mut(words)[..len]
}
