//! The passes over a training table: into memory while it fits, and otherwise to scratch files.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use arboret_data::encoder::Notation;
use arboret_data::memory::release_free_memory;
use arboret_disk::Error as DiskError;

use super::budget::{Baseline, Budget, Job, Usage};
use super::workspace::Workspace;
use super::writer::{SpillFiles, SpillWriter};
use crate::gather::{BlockParser, ColumnRequest, Parsed, Pass, check_row_count};
use crate::raw_column::{RawColumn, RawTable};
use crate::{ErrorKind, Layout, Reader, Result};

/// Reads blocks for one list of requests.
struct BlockReader<'a> {
    reader: &'a mut Reader,
    parser: BlockParser<'a>,
    workspace: &'a Workspace<'a>,
    is_exhausted: bool,
}

impl<'a> BlockReader<'a> {
    fn new(
        reader: &'a mut Reader,
        requests: &'a [ColumnRequest],
        notation: &'a Notation,
        workspace: &'a Workspace<'a>,
    ) -> Self {
        Self {
            reader,
            parser: BlockParser::new(requests, notation),
            workspace,
            is_exhausted: false,
        }
    }

    /// Up to `max_count` blocks, of which the first `retained_count` keep their stored form. No more
    /// are started once `is_full` is true of the usage of those that are parsed.
    fn read_blocks(
        &mut self,
        max_count: usize,
        retained_count: usize,
        is_full: impl Fn(Usage) -> bool + Sync,
    ) -> Result<Vec<Parsed>> {
        let (total, stops) = (Mutex::new(Usage::default()), AtomicBool::new(false));
        let inspect = |block: &Parsed| {
            let usage = Usage::measure(block);
            let mut total = total.lock().unwrap_or_else(PoisonError::into_inner);
            *total = [*total, usage].into_iter().sum();
            stops.fetch_or(is_full(*total), Relaxed);
            self.workspace.check()
        };
        let mut source_blocks = self.reader.read_blocks(self.parser.requests);
        let blocks = std::iter::from_fn(|| {
            if self.is_exhausted || stops.load(Relaxed) {
                return None;
            }
            let block = source_blocks.next();
            self.is_exhausted = block.is_none();
            block
        });
        self.parser.parse_blocks(blocks.take(max_count), retained_count, inspect)
    }

    /// Writes the blocks that were `parsed` already, and all others, in batches of `batch_bytes`.
    fn spill_blocks(
        &mut self,
        parsed: Vec<Parsed>,
        writer: &mut SpillWriter<'_>,
        batch_bytes: usize,
        report_rows: impl Fn(usize),
    ) -> Result<()> {
        let count_bytes = |block: &Parsed| Usage::measure(block).count_held_bytes();
        let (mut batch, mut held_bytes) = (Vec::new(), 0);
        for block in parsed {
            if held_bytes > batch_bytes {
                writer.write_batch(std::mem::take(&mut batch))?;
                self.workspace.check()?;
                held_bytes = 0;
            }
            held_bytes += count_bytes(&block);
            batch.push(block);
        }
        release_free_memory();
        let retained_count = if self.reader.can_rewind() { 0 } else { usize::MAX };
        loop {
            // The count bounds the blocks that many threads start before any is measured.
            let block_bytes = batch.first().map(|block| count_bytes(block) + block.stored_bytes);
            let max_count = block_bytes.map_or(1, |bytes| 1 + 2 * batch_bytes / bytes.max(1));
            let is_full = |usage: Usage| usage.count_held_bytes() >= batch_bytes;
            let (next, written) = rayon::join(
                || self.read_blocks(max_count, retained_count, is_full),
                || writer.write_batch(batch),
            );
            batch = written.and(self.workspace.check()).and(next)?;
            report_rows(writer.lines.row_count);
            if batch.is_empty() {
                return Ok(());
            }
        }
    }
}

impl Reader {
    /// As [`gather_all`](Self::gather_all), within the memory limit of `workspace`. The `requests`
    /// end with the targets and any fold keys.
    pub(crate) fn gather_within<'a>(
        &mut self,
        mut requests: Vec<ColumnRequest>,
        notation: &Notation,
        job: Job<'_>,
        workspace: &'a Workspace<'a>,
    ) -> Result<RawTable<'a>> {
        let (resources, known_row_count) = (workspace.resources, self.get_row_count());
        check_row_count(known_row_count.unwrap_or(0))?;
        let baseline = Baseline::measure(resources);
        let (mut groups, decoder_bytes) =
            self.group_requests(&requests, baseline.working_bytes / 2);
        let mut group = groups.remove(0);
        let select = |requests: &[ColumnRequest], group: &[usize]| {
            Vec::from_iter(group.iter().map(|&index| requests[index]))
        };
        let (selected, retained_count) = (select(&requests, &group), self.count_retained_blocks());
        let mut blocks = BlockReader::new(self, &selected, notation, workspace);
        let mut parsed = blocks.read_blocks(1, retained_count, |_| true)?;
        let first = parsed.first().ok_or(ErrorKind::NoRows)?;
        let budget = Budget::new(job, resources, baseline, decoder_bytes, first);
        let first_usage = Usage::measure(first);
        let estimated_row_count =
            blocks.reader.estimate_row_count(first_usage.row_count, first.stored_bytes);

        // An estimate may move a job to disk, but may not reject it.
        let expected_row_count = known_row_count
            .or(estimated_row_count.filter(|&count| budget.estimate_on_disk(count).is_ok()));
        let mut expected_usage =
            first_usage.scale(expected_row_count.unwrap_or(first_usage.row_count));
        if blocks.reader.can_rewind() {
            expected_usage.retained_bytes = 0;
        }
        if groups.is_empty() && budget.fits_in_memory(&expected_usage) {
            let is_full = |usage| !budget.fits_in_memory(&[first_usage, usage].into_iter().sum());
            parsed.extend(blocks.read_blocks(usize::MAX, retained_count - 1, is_full)?);
            if blocks.is_exhausted {
                return match blocks.parser.join_blocks(parsed)? {
                    Pass::Done(gathered) if !gathered.lines.is_empty() => Ok(gathered.into()),
                    Pass::Again(requests) => {
                        self.rewind()?;
                        self.gather_within(requests, notation, job, workspace)
                    }
                    _ => Err(ErrorKind::NoRows.into()),
                };
            }
        }

        if matches!(blocks.reader.layout(), Layout::Sheet { .. }) {
            return Err(DiskError::Unsupported("Excel workbooks").into());
        }
        known_row_count.map_or(Ok(()), |count| budget.require_memory(count))?;
        let parsed_row_count = parsed.iter().map(|block| block.lines.len()).sum();
        budget.require_disk_space(expected_row_count.unwrap_or(0).max(parsed_row_count))?;
        workspace.observer.start_spilling();
        let files = SpillFiles {
            numbers: resources.create_file()?.into(),
            dictionaries: resources.create_file()?.into(),
        };
        let mut writer =
            SpillWriter::new(&selected, &files, workspace, !blocks.reader.can_rewind());
        let report_rows = |row_count| workspace.observer.report_rows(row_count);
        blocks.spill_blocks(parsed, &mut writer, budget.get_batch_bytes(), report_rows)?;
        let (mut finished, lines) = writer.finish();
        let row_count =
            Some(lines.row_count).filter(|&count| count > 0).ok_or(ErrorKind::NoRows)?;
        budget.require_memory(row_count)?;

        let mut columns: Vec<Option<RawColumn<'a>>> = requests.iter().map(|_| None).collect();
        loop {
            group.iter().zip(finished).for_each(|(&index, column)| columns[index] = column);
            // These columns held plain numbers until after their first batch.
            group.retain(|&index| columns[index].is_none());
            group.iter().for_each(|&index| requests[index].needs_dictionary = true);
            if group.is_empty() {
                let Some(next_group) = groups.pop() else { break };
                group = next_group;
            }
            self.rewind()?;
            let selected = select(&requests, &group);
            let mut writer = SpillWriter::new(&selected, &files, workspace, false);
            BlockReader::new(self, &selected, notation, workspace).spill_blocks(
                Vec::new(),
                &mut writer,
                budget.get_batch_bytes(),
                |_| (),
            )?;
            if writer.lines.row_count != row_count {
                return Err(ErrorKind::InputChanged.into());
            }
            finished = writer.finish().0;
        }
        release_free_memory();
        let columns = columns.into_iter().flatten().collect();
        Ok(RawTable { columns, lines: Box::new(lines), row_count, is_spilled: true })
    }

    /// Divides the indices of `requests` among passes whose decoder buffers take at most `max_bytes`,
    /// if the input can be read repeatedly. The first group ends with the last request. Also returns
    /// the buffers of the largest group.
    fn group_requests(
        &self,
        requests: &[ColumnRequest],
        max_bytes: usize,
    ) -> (Vec<Vec<usize>>, usize) {
        let (mut groups, mut group_bytes, mut largest_bytes) = (vec![Vec::new()], 0_usize, 0);
        for (index, request) in requests.iter().enumerate().rev() {
            let bytes = self.estimate_buffer_bytes(request.column);
            if self.can_rewind() && group_bytes > 0 && group_bytes.saturating_add(bytes) > max_bytes
            {
                groups.push(Vec::new());
                group_bytes = 0;
            }
            groups.last_mut().expect("there is a group").push(index);
            group_bytes = group_bytes.saturating_add(bytes);
            largest_bytes = largest_bytes.max(group_bytes);
        }
        groups.iter_mut().for_each(|group| group.reverse());
        (groups, largest_bytes)
    }
}
