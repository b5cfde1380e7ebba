//! The line numbers of a spilled table.

use std::sync::Arc;

use arboret_disk::ScratchFile;

use crate::Result;
use crate::lines::Lines;

struct Run {
    first_row: usize,
    first_line: u64,
    /// Where the file lists the lines, unless they are consecutive.
    offset: Option<u64>,
}

/// It holds one run in memory for each call of [`append`](Self::append).
pub(super) struct LineIndex {
    file: Arc<ScratchFile>,
    runs: Vec<Run>,
    pub row_count: usize,
}

impl LineIndex {
    pub fn new(file: Arc<ScratchFile>) -> Self {
        Self { file, runs: Vec::new(), row_count: 0 }
    }

    /// `lines` are strictly ascending.
    pub fn append(&mut self, lines: &[u64]) -> Result<()> {
        let Some((&first_line, &last_line)) = lines.first().zip(lines.last()) else {
            return Ok(());
        };
        let has_gaps = last_line - first_line >= lines.len() as u64;
        let offset = has_gaps.then(|| self.file.append(lines)).transpose()?;
        self.runs.push(Run { first_row: self.row_count, first_line, offset });
        self.row_count += lines.len();
        Ok(())
    }
}

impl Lines for LineIndex {
    /// If the disk fails, it is the least line that the row can have.
    fn get_line(&self, row: usize) -> u64 {
        let run = &self.runs[self.runs.partition_point(|run| run.first_row <= row) - 1];
        let (index, mut line) = ((row - run.first_row) as u64, [0_u64]);
        match run.offset.map(|offset| self.file.read_at(offset + 8 * index, &mut line)) {
            Some(Ok(())) => line[0],
            _ => run.first_line + index,
        }
    }
}
