//! A spilled column of numbers.

use arboret_disk::DiskColumn;

use super::workspace::Workspace;
use crate::Result;
use crate::number_sequence::NumberSequence;

const BLOCK_ROWS: usize = 1 << 14;
/// The peak memory of a key in a hash set that grows by doubling.
const SET_KEY_BYTES: usize = 32;
/// It keeps the time linear. The sets of a column then take at most half a byte per row.
const MAX_SET_PASSES: usize = 64;

pub(crate) struct SpilledNumbers<'a> {
    pub column: DiskColumn,
    pub workspace: &'a Workspace<'a>,
    missing_count: usize,
}

impl<'a> SpilledNumbers<'a> {
    /// `column` must be empty.
    pub fn new(column: DiskColumn, workspace: &'a Workspace<'a>) -> Self {
        Self { column, workspace, missing_count: 0 }
    }

    /// An empty column in the file of encoded columns.
    pub fn create_output(workspace: &'a Workspace<'a>) -> Result<Self> {
        Ok(Self::new(workspace.create_output_column()?, workspace))
    }

    pub fn append(&mut self, numbers: &[f64]) {
        self.missing_count += numbers.iter().filter(|number| number.is_nan()).count();
        if !numbers.is_empty() {
            self.workspace.run(|| self.column.append(numbers));
        }
    }

    /// Consecutive blocks of `block_len` rows, each with the index of its first row.
    pub fn read_blocks(&self, block_len: usize) -> impl Iterator<Item = (usize, Vec<f64>)> {
        let row_count = self.column.n_rows();
        (0..row_count).step_by(block_len).map_while(move |start| {
            let mut block = vec![0.0; block_len.min(row_count - start)];
            self.workspace.run(|| self.column.read(start, &mut block))?;
            Some((start, block))
        })
    }

    pub fn read_all(&self) -> Result<Vec<f64>> {
        let mut numbers = vec![0.0; self.column.n_rows()];
        self.column.read(0, &mut numbers)?;
        Ok(numbers)
    }
}

impl NumberSequence for SpilledNumbers<'_> {
    fn row_count(&self) -> usize {
        self.column.n_rows()
    }

    fn count_missing(&self) -> usize {
        self.missing_count
    }

    fn iter(&self) -> Box<dyn Iterator<Item = f64> + '_> {
        Box::new(self.read_blocks(BLOCK_ROWS).flat_map(|(_, block)| block))
    }

    fn count_set_passes(&self) -> u64 {
        let set_bytes = self.row_count() * SET_KEY_BYTES;
        set_bytes.div_ceil(self.workspace.get_column_bytes().max(1)).clamp(1, MAX_SET_PASSES) as u64
    }
}
