//! One column of numbers in a scratch file.

use std::sync::Arc;

use crate::{Result, ScratchFile};

/// The most rows that are read or converted at once.
const BLOCK_ROWS: usize = 1 << 14;

/// Consecutive rows that are contiguous in the file.
#[derive(Clone, Copy, Debug)]
struct Extent {
    /// The index in the column after its last row.
    end_row: usize,
    offset: u64,
    is_single_precision: bool,
}

/// A column of numbers in a scratch file, which other columns may use too. NaN is missing.
#[derive(Clone, Debug)]
pub struct DiskColumn {
    file: Arc<ScratchFile>,
    extents: Vec<Extent>,
}

impl DiskColumn {
    /// An empty column that appends to `file`.
    pub fn new(file: Arc<ScratchFile>) -> Self {
        Self { file, extents: Vec::new() }
    }

    /// Appends rows. They take four bytes each if `f32` holds them all exactly. Each call takes 24
    /// bytes of memory, and a read takes one system call for each that it spans.
    ///
    /// # Errors
    ///
    /// If the disk is full or fails.
    pub fn append(&mut self, values: &[f64]) -> Result<()> {
        let is_exact = |value: f64| (f64::from(value as f32) == value) | value.is_nan();
        let are_exact =
            |values: &[f64]| values.iter().fold(true, |all, &value| all & is_exact(value));
        let is_single_precision = values.chunks(256).all(are_exact);
        let offset = match is_single_precision {
            true => self.file.append(&Vec::from_iter(values.iter().map(|&value| value as f32)))?,
            false => self.file.append(values)?,
        };
        let end_row = self.n_rows() + values.len();
        self.extents.push(Extent { end_row, offset, is_single_precision });
        Ok(())
    }

    /// Appends the rows of `other` without copying them, so that threads can write parts of a column.
    ///
    /// # Panics
    ///
    /// If `other` is in another file.
    pub fn extend(&mut self, other: Self) {
        assert!(Arc::ptr_eq(&self.file, &other.file), "the columns are in different files");
        let row_count = self.n_rows();
        let shift = |extent: Extent| Extent { end_row: row_count + extent.end_row, ..extent };
        self.extents.extend(other.extents.into_iter().map(shift));
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.extents.last().map_or(0, |extent| extent.end_row)
    }

    /// Whether `f32` holds every value exactly.
    pub fn is_single_precision(&self) -> bool {
        self.extents.iter().all(|extent| extent.is_single_precision)
    }

    /// Fills `values` with the rows from `start`.
    ///
    /// # Errors
    ///
    /// If the disk fails.
    ///
    /// # Panics
    ///
    /// If a row is out of range.
    pub fn read(&self, mut start: usize, mut values: &mut [f64]) -> Result<()> {
        let mut singles: Vec<f32> = Vec::new();
        while !values.is_empty() {
            let index = self.extents.partition_point(|extent| extent.end_row <= start);
            let Extent { end_row, offset, is_single_precision } = self.extents[index];
            let first_row = index.checked_sub(1).map_or(0, |index| self.extents[index].end_row);
            let (skipped, len) =
                ((start - first_row) as u64, values.len().min(end_row - start).min(BLOCK_ROWS));
            let outputs;
            (outputs, values) = values.split_at_mut(len);
            if is_single_precision {
                singles.resize(len, 0.0);
                self.file.read_at(offset + 4 * skipped, &mut singles)?;
                outputs
                    .iter_mut()
                    .zip(&singles)
                    .for_each(|(output, &value)| *output = value.into());
            } else {
                self.file.read_at(offset + 8 * skipped, outputs)?;
            }
            start += len;
        }
        Ok(())
    }

    /// Writes the values of `rows` to `values`. Rows in ascending order are read in one pass.
    ///
    /// # Errors
    ///
    /// If the disk fails.
    ///
    /// # Panics
    ///
    /// If a row is out of range, or `values` is shorter than `rows`.
    pub fn read_selected(&self, mut rows: &[usize], mut values: &mut [f64]) -> Result<()> {
        let mut block = Vec::new();
        while let Some(&start) = rows.first() {
            let is_in_block = |row: &&usize| (start..start + BLOCK_ROWS).contains(row);
            let (selected, outputs);
            (selected, rows) = rows.split_at(rows.iter().take_while(is_in_block).count());
            (outputs, values) = values.split_at_mut(selected.len());
            block.resize(selected.iter().fold(start, |last, &row| last.max(row)) + 1 - start, 0.0);
            self.read(start, &mut block)?;
            outputs.iter_mut().zip(selected).for_each(|(output, row)| *output = block[row - start]);
        }
        Ok(())
    }
}
