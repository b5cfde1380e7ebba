//! Appends batches of parsed blocks to scratch files.

use std::sync::Arc;

use arboret_data::encoder::{Dictionary, Value};
use arboret_disk::{DiskColumn, ScratchFile};
use rayon::prelude::*;

use super::dictionaries::SpilledDictionaries;
use super::line_index::LineIndex;
use super::numbers::SpilledNumbers;
use super::value_codec::{encode_text, encode_value};
use super::workspace::Workspace;
use crate::Result;
use crate::gather::{ColumnRequest, Parsed, Part, check_row_count};
use crate::raw_column::RawColumn;

/// Plain numbers outlive the other values, and so have their own file.
pub(super) struct SpillFiles {
    pub numbers: Arc<ScratchFile>,
    pub dictionaries: Arc<ScratchFile>,
}

struct ColumnWriter<'a> {
    /// The index in the file that is read.
    column: usize,
    /// `None` once a cell is not a plain number.
    numbers: Option<SpilledNumbers<'a>>,
    /// It lacks the rows that were written only as numbers.
    dictionaries: SpilledDictionaries<'a>,
}

/// One block's rows of one column.
struct BlockColumn {
    part: Part,
    /// The encoded cells from which a [`Part::Numbers`] was parsed, if they are to be saved.
    cells: Vec<u8>,
}

/// Writes one pass over a table.
pub(super) struct SpillWriter<'a> {
    pub lines: LineIndex,
    columns: Vec<ColumnWriter<'a>>,
    /// Whether to save the text of plain numbers, because the input cannot be read again if a later
    /// cell makes their column one of text.
    saves_cells: bool,
}

impl<'a> SpillWriter<'a> {
    pub fn new(
        requests: &[ColumnRequest],
        files: &SpillFiles,
        workspace: &'a Workspace<'a>,
        saves_cells: bool,
    ) -> Self {
        let create_column = |request: &ColumnRequest| ColumnWriter {
            column: request.column,
            numbers: Some(SpilledNumbers::new(DiskColumn::new(files.numbers.clone()), workspace)),
            dictionaries: SpilledDictionaries::new(files.dictionaries.clone(), workspace),
        };
        let columns = requests.iter().map(create_column).collect();
        Self { lines: LineIndex::new(files.dictionaries.clone()), columns, saves_cells }
    }

    pub fn write_batch(&mut self, batch: Vec<Parsed>) -> Result<()> {
        if batch.is_empty() {
            return Ok(());
        }
        let first_row = self.lines.row_count;
        self.lines.append(&Vec::from_iter(batch.iter().flat_map(|block| &block.lines).copied()))?;
        check_row_count(self.lines.row_count)?;
        for (index, column) in self.columns.iter_mut().enumerate() {
            if batch.iter().any(|block| matches!(block.parts[index], Part::Dictionary(_))) {
                column.numbers = None;
            }
        }
        let blocks = batch.into_par_iter().map(|block| self.complete_block(block));
        let blocks: Vec<Vec<BlockColumn>> = blocks.collect::<Result<_>>()?;
        let mut columns: Vec<Vec<BlockColumn>> =
            self.columns.iter().map(|_| Vec::with_capacity(blocks.len())).collect();
        for block in blocks {
            columns.iter_mut().zip(block).for_each(|(column, part)| column.push(part));
        }
        (self.columns.par_iter_mut().zip(columns))
            .try_for_each(|(writer, parts)| writer.write_parts(parts, first_row))
    }

    /// If the block was retained, reads the text of the columns that it parsed as numbers.
    fn complete_block(&self, Parsed { block, parts, .. }: Parsed) -> Result<Vec<BlockColumn>> {
        let to_column = |part| BlockColumn { part, cells: Vec::new() };
        let mut outputs: Vec<BlockColumn> = parts.into_iter().map(to_column).collect();
        let mut incomplete = (outputs.iter_mut().zip(&self.columns))
            .filter(|(output, _)| matches!(output.part, Part::Numbers(_)))
            .filter(|(_, writer)| self.saves_cells || writer.numbers.is_none())
            .peekable();
        if let Some(block) = block.filter(|_| incomplete.peek().is_some()) {
            let cells = block.parse_cells()?;
            for (output, writer) in incomplete {
                match writer.numbers {
                    None => output.part = Part::Dictionary(cells.read_dictionary(writer.column)?),
                    Some(_) => cells.visit_text(writer.column, &mut |cell| match cell {
                        Some(text) => encode_text(text, &mut output.cells),
                        None => encode_value(&Value::Missing, &mut output.cells),
                    }),
                }
            }
        }
        Ok(outputs)
    }

    /// Each column, or `None` if it must be read again as a dictionary.
    pub fn finish(self) -> (Vec<Option<RawColumn<'a>>>, LineIndex) {
        let finish_column = |ColumnWriter { numbers, dictionaries, .. }| match numbers {
            Some(numbers) => Some(RawColumn::Numbers { numbers, mask: None }),
            None => (dictionaries.row_count() == self.lines.row_count)
                .then_some(RawColumn::Dictionaries(dictionaries)),
        };
        (self.columns.into_iter().map(finish_column).collect(), self.lines)
    }
}

impl ColumnWriter<'_> {
    fn write_parts(&mut self, parts: Vec<BlockColumn>, first_row: usize) -> Result<()> {
        let (mut numbers, mut cells, mut dictionaries) = (Vec::new(), Vec::new(), Vec::new());
        for BlockColumn { part, cells: part_cells } in parts {
            cells.extend(part_cells);
            match part {
                Part::Numbers(part) => numbers.push(part),
                Part::Dictionary(part) => dictionaries.push(part),
            }
        }
        let (numbers, is_complete) = (numbers.concat(), self.dictionaries.row_count() == first_row);
        match &mut self.numbers {
            Some(column) => {
                column.append(&numbers);
                if !cells.is_empty() {
                    self.dictionaries.append_cells(&cells, numbers.len())?;
                }
                Ok(())
            }
            None if is_complete => self.dictionaries.append(&Dictionary::concat(dictionaries)),
            None => Ok(()),
        }
    }
}
