//! Blocks of cells to typed columns, in parallel.
//!
//! A column of plain numbers is parsed directly. Any other column becomes a dictionary, so that the
//! encoder interprets each distinct cell once.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use arboret_data::Dataset;
use arboret_data::encoder::{Decimal, Dictionary, Notation, Numbers, Values};
use rayon::prelude::*;

use crate::source::Block;
use crate::{ErrorKind, Result};

/// The memory of a row besides its cells, in doubles: its line, its target and their copies.
pub(crate) const ROW_OVERHEAD: usize = 5;

/// A column to read.
#[derive(Clone, Copy)]
pub(crate) struct ColumnRequest {
    /// Its index in the file.
    pub column: usize,
    /// Whether to keep each value as it is stored, even if all are plain numbers.
    pub needs_dictionary: bool,
    /// The decimal mark that a model expects of it.
    pub decimal: Option<Decimal>,
}

impl ColumnRequest {
    pub fn new(column: usize, needs_dictionary: bool) -> Self {
        Self { column, needs_dictionary, decimal: None }
    }
}

/// The requested columns in the order of the requests, and each row's line in the file.
pub(crate) struct Gathered {
    pub columns: Vec<Values>,
    pub lines: Vec<u64>,
}

/// One block's rows of one column.
pub(crate) enum Part {
    Numbers(Vec<f64>),
    Dictionary(Dictionary),
}

pub(crate) fn check_row_count(row_count: usize) -> Result<(), ErrorKind> {
    let limit = Dataset::MAX_ROWS;
    (row_count <= limit).ok_or(ErrorKind::TooLarge { what: "table", limit, unit: "rows" })
}

/// Rejects a table that exceeds the row limit or cannot be allocated.
pub(crate) fn check_size(rows: usize, columns: usize) -> Result<(), ErrorKind> {
    check_row_count(rows)?;
    // The pages are never written, so the reservation costs nothing.
    let mut reservation = Vec::<f64>::new();
    let granted = reservation.try_reserve_exact(rows.saturating_mul(columns + ROW_OVERHEAD));
    std::hint::black_box(reservation);
    granted.map_err(|_| ErrorKind::OutOfMemory { rows, columns })
}

/// One block's part of each requested column.
pub(crate) struct Parsed {
    /// The stored form, if it is retained.
    pub block: Option<Box<dyn Block>>,
    /// The size of the stored form, whether or not it is retained.
    pub stored_bytes: usize,
    pub parts: Vec<Part>,
    pub lines: Vec<u64>,
}

/// The result of one pass over some blocks.
pub(crate) enum Pass {
    Done(Gathered),
    NoBlocks,
    /// A column's first text came after earlier blocks were dropped. These requests will succeed.
    Again(Vec<ColumnRequest>),
}

/// Retains the first `retained_count` blocks, in case a column of numbers turns out to be text. Of
/// several errors, the first in the file is returned.
pub(crate) fn gather(
    blocks: impl Iterator<Item = Result<Box<dyn Block>>> + Send,
    requests: &[ColumnRequest],
    notation: &Notation,
    retained_count: usize,
) -> Result<Pass> {
    let (parser, row_count) = (BlockParser::new(requests, notation), AtomicUsize::new(0));
    let check_block = |Parsed { lines, .. }: &Parsed| {
        Ok(check_size(row_count.fetch_add(lines.len(), Relaxed) + lines.len(), requests.len())?)
    };
    let parsed = parser.parse_blocks(blocks, retained_count, check_block)?;
    parser.join_blocks(parsed)
}

/// Parses the blocks of one pass, and remembers which columns have held text.
pub(crate) struct BlockParser<'a> {
    pub requests: &'a [ColumnRequest],
    notation: &'a Notation,
    needs_dictionary: Vec<AtomicBool>,
}

impl<'a> BlockParser<'a> {
    pub fn new(requests: &'a [ColumnRequest], notation: &'a Notation) -> Self {
        let needs_dictionary =
            requests.iter().map(|request| request.needs_dictionary.into()).collect();
        Self { requests, notation, needs_dictionary }
    }

    /// Parses `blocks` in parallel, and passes each to `inspect`. Of the first `retained_count`, it
    /// retains those that may have to be read again as text.
    pub fn parse_blocks(
        &self,
        blocks: impl Iterator<Item = Result<Box<dyn Block>>> + Send,
        retained_count: usize,
        inspect: impl Fn(&Parsed) -> Result<()> + Sync,
    ) -> Result<Vec<Parsed>> {
        map_in_order(blocks, |index, block| {
            let parsed = self.parse_block(block, index < retained_count)?;
            inspect(&parsed).map(|()| parsed)
        })
    }

    fn parse_block(&self, block: Box<dyn Block>, may_retain: bool) -> Result<Parsed> {
        let cells = block.parse_cells()?;
        let (lines, mut may_become_text) = (cells.lines().to_vec(), false);
        let read_part = |(request, needs_dictionary): (&ColumnRequest, &AtomicBool)| {
            if !needs_dictionary.load(Relaxed) {
                let parser = self.notation.create_parser(request.decimal);
                if let Some(numbers) = cells.read_numbers(request.column, parser) {
                    may_become_text |= cells.may_hold_text(request.column);
                    return Ok(Part::Numbers(numbers));
                }
                needs_dictionary.store(true, Relaxed);
            }
            cells.read_dictionary(request.column).map(Part::Dictionary)
        };
        let parts = self
            .requests
            .iter()
            .zip(&self.needs_dictionary)
            .map(read_part)
            .collect::<Result<_>>()?;
        drop(cells);
        let stored_bytes = block.count_bytes();
        Ok(Parsed {
            block: (may_retain && may_become_text).then_some(block),
            stored_bytes,
            parts,
            lines,
        })
    }

    /// Concatenates the parts of each column.
    pub fn join_blocks(self, mut parsed: Vec<Parsed>) -> Result<Pass> {
        let Self { requests, needs_dictionary, .. } = self;
        if parsed.is_empty() {
            return Ok(Pass::NoBlocks);
        }

        // Blocks that were parsed before a column's first text are read again as dictionaries.
        let needs_dictionary: Vec<bool> =
            needs_dictionary.into_iter().map(AtomicBool::into_inner).collect();
        let find_stale = |parts: &[Part]| -> Vec<usize> {
            let is_stale = |&index: &usize| {
                needs_dictionary[index] && matches!(parts[index], Part::Numbers(_))
            };
            (0..parts.len()).filter(is_stale).collect()
        };
        if parsed
            .iter()
            .any(|parsed| parsed.block.is_none() && !find_stale(&parsed.parts).is_empty())
        {
            let update = |(request, needs_dictionary): (&ColumnRequest, bool)| ColumnRequest {
                needs_dictionary,
                ..*request
            };
            return Ok(Pass::Again(requests.iter().zip(needs_dictionary).map(update).collect()));
        }
        parsed.par_iter_mut().try_for_each(|Parsed { block, parts, .. }| -> Result<()> {
            let stale = find_stale(parts);
            if let Some(block) = block.take().filter(|_| !stale.is_empty()) {
                let cells = block.parse_cells()?;
                for index in stale {
                    parts[index] = Part::Dictionary(cells.read_dictionary(requests[index].column)?);
                }
            }
            Ok(())
        })?;

        let mut lines = Vec::with_capacity(parsed.iter().map(|block| block.lines.len()).sum());
        let mut columns: Vec<Vec<Part>> = requests.iter().map(|_| Vec::new()).collect();
        for block in parsed {
            lines.extend(block.lines);
            columns.iter_mut().zip(block.parts).for_each(|(column, part)| column.push(part));
        }
        Ok(Pass::Done(Gathered {
            columns: columns.into_par_iter().map(join_parts).collect(),
            lines,
        }))
    }
}

/// Parses blocks while later ones are read, and stops reading at the first error.
fn map_in_order(
    mut blocks: impl Iterator<Item = Result<Box<dyn Block>>> + Send,
    parse: impl Fn(usize, Box<dyn Block>) -> Result<Parsed> + Sync,
) -> Result<Vec<Parsed>> {
    let failed = AtomicBool::new(false);
    let until_failure = std::iter::from_fn(|| {
        let block = if failed.load(Relaxed) { None } else { blocks.next() };
        block.map(|block| block.inspect_err(|_| failed.store(true, Relaxed)))
    });
    let parse = |(index, block): (usize, Result<_>)| {
        (
            index,
            block
                .and_then(|block| parse(index, block))
                .inspect_err(|_| failed.store(true, Relaxed)),
        )
    };
    let mut results: Vec<_> = until_failure.enumerate().par_bridge().map(parse).collect();
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Concatenates parts that are all of one variant.
fn join_parts(parts: Vec<Part>) -> Values {
    let (mut chunks, mut dictionaries) = (Vec::new(), Vec::new());
    for part in parts {
        match part {
            Part::Numbers(chunk) => chunks.push(chunk),
            Part::Dictionary(dictionary) => dictionaries.push(dictionary),
        }
    }
    match dictionaries.is_empty() {
        true => Values::Numbers(Numbers::from_chunks(chunks)),
        false => Dictionary::concat(dictionaries).into(),
    }
}
