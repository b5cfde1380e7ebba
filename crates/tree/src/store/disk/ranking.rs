//! Ranks a column on disk by an external merge sort. The ranks equal those of a column in memory.
//!
//! 1. Each segment of rows is ranked in memory. Its distinct values are written in ascending order
//!    with their row counts, and each row as the index of its value among them.
//! 2. The segments' values are merged, which gives the row count of each distinct value.
//! 3. The spacing of ranks depends on the number of distinct values, so a second pass replays the
//!    merge, and writes the rank of each value of each segment.
//! 4. Each row's index is replaced by that rank.

use std::ops::Range;

use arboret_data::{Field, to_sort_key};
use arboret_disk::{DiskColumn, ScratchFile, split_range};

use super::class_writer::{ClassLayout, ClassWriter};
use super::column::StoredColumn;
use super::runs::{Run, RunReader, RunWriter, merge_runs};
use super::scan_plan::ScanPlan;
use crate::Result;
use crate::store::ranks::{
    PackedRanks, RankSpacing, RankedColumn, Ranker, is_mode_count, with_ranks,
};

/// The peak memory of a [`ColumnRanker`], for each row of a segment.
pub const RANKING_ROW_BYTES: usize = 96;

/// The high and the low half of a value's sort key, and its row count.
type CountedValue = [u32; 3];
/// A segment that holds a value, and the value's row count over all segments; 0 if the previous step
/// has the same value.
type MergeStep = [u32; 2];

pub struct ColumnRanker<'a> {
    layout: &'a ClassLayout<'a>,
    plan: &'a ScanPlan<'a>,
    segment_rows: usize,
    /// The total length of the buffers of the runs that are merged.
    buffer_len: usize,
    ranker: Ranker,
    values: Vec<f64>,
}

/// The result of step 2.
struct Merge {
    steps: Run,
    distinct_count: usize,
    has_missing: bool,
}

impl<'a> ColumnRanker<'a> {
    /// A ranker that takes at most `max_rows` times [`RANKING_ROW_BYTES`].
    pub fn new(layout: &'a ClassLayout<'a>, plan: &'a ScanPlan<'a>, max_rows: usize) -> Self {
        /// A segment of this length stays in the cache.
        const CACHED_ROWS: usize = 1 << 17;
        /// With more segments, the reads of the merge would be short.
        const MAX_SEGMENT_COUNT: usize = 256;
        let max_rows = max_rows.max(256);
        let segment_rows =
            CACHED_ROWS.max(layout.labels.n_rows() / MAX_SEGMENT_COUNT).min(max_rows);
        let buffer_len = (4 * segment_rows).min(max_rows);
        Self {
            layout,
            plan,
            segment_rows,
            buffer_len,
            ranker: Ranker::default(),
            values: Vec::new(),
        }
    }

    /// The ranks of `source` sorted by class, and their description, whose `ranks` are empty.
    pub fn rank_column(
        &mut self,
        source: &DiskColumn,
        field: &Field,
    ) -> Result<(StoredColumn, RankedColumn)> {
        let segments = split_range(0..source.n_rows(), self.segment_rows);
        if let Some(levels) = field.kind.levels() {
            // The rank of a category does not depend on the other rows.
            let mut column = describe_ranks(levels.len() as u32, None);
            let mut writer = self.layout.create_writer(column.ranks.get_rank_size());
            for rows in segments {
                let ranked = self.rank_segment(source, rows, field)?;
                column.has_missing |= ranked.has_missing;
                with_ranks!(ranked.ranks, ranks => writer.write_rows(ranks.into_iter()))?;
            }
            return Ok((writer.column, column));
        }
        let file = &*self.plan.create_file()?;
        let write_segment = |rows| self.write_distinct_values(source, rows, field, file);
        let (value_runs, index_runs): (Vec<_>, Vec<_>) =
            segments.map(write_segment).collect::<Result<_>>()?;
        let merge = self.merge_values(file, &value_runs)?;
        let rank_runs =
            Vec::from_iter(value_runs.iter().map(|run| Run::reserve::<u32>(file, run.len)));
        let column = self.assign_ranks(file, merge, &rank_runs)?;
        let mut writer = self.layout.create_writer(column.ranks.get_rank_size());
        for (index_run, rank_run) in index_runs.into_iter().zip(rank_runs) {
            self.plan.observer.check()?;
            write_ranks(file, index_run, rank_run, &mut writer)?;
        }
        Ok((writer.column, column))
    }

    /// Reads `rows` into `values`, and ranks them among themselves.
    fn rank_segment(
        &mut self,
        source: &DiskColumn,
        rows: Range<usize>,
        field: &Field,
    ) -> Result<RankedColumn> {
        self.plan.observer.check()?;
        self.values.resize(rows.len(), 0.0);
        source.read(rows.start, &mut self.values)?;
        Ok(self.ranker.rank_column(&self.values, field))
    }

    /// Step 1. Returns the run of the distinct values, and that of the rows' indices.
    fn write_distinct_values(
        &mut self,
        source: &DiskColumn,
        rows: Range<usize>,
        field: &Field,
        file: &ScratchFile,
    ) -> Result<(Run, Run)> {
        let ranked = self.rank_segment(source, rows, field)?;
        let mut indices: Vec<u32> = with_ranks!(ranked.ranks, ranks => widen_ranks(&ranks));
        let mut counted: Vec<CountedValue> = vec![[0; 3]; ranked.max_rank as usize + 1];
        for (&rank, &value) in indices.iter().zip(&self.values) {
            let (key, entry) = (to_sort_key(value), &mut counted[rank as usize]);
            *entry = [(key >> 32) as u32, key as u32, entry[2] + 1];
        }
        // Remove the gaps between ranks.
        let (mut len, mut index_by_rank) = (0, vec![0; counted.len()]);
        for (rank, index) in index_by_rank.iter_mut().enumerate() {
            (*index, counted[len]) = (len as u32, counted[rank]);
            len += usize::from(counted[rank][2] > 0);
        }
        indices.iter_mut().for_each(|index| *index = index_by_rank[*index as usize]);
        Ok((Run::append(file, &counted[..len])?, Run::append(file, &indices)?))
    }

    /// Step 2.
    fn merge_values(&self, file: &ScratchFile, runs: &[Run]) -> Result<Merge> {
        let steps = Run::reserve::<MergeStep>(file, runs.iter().map(|run| run.len).sum());
        let mut merge = Merge { steps, distinct_count: 0, has_missing: false };
        let mut writer = RunWriter::new(file, steps, self.segment_rows / 8);
        // The steps of the current value are written once its row count is complete.
        let (mut pending, mut current_key) = (Vec::<MergeStep>::new(), None);
        let get_key = |[high, low, _]: CountedValue| u64::from(high) << 32 | u64::from(low);
        merge_runs(file, runs, self.buffer_len, get_key, |segment, value| {
            if current_key.replace(get_key(value)) != current_key {
                pending.drain(..).try_for_each(|step| writer.write_item(step))?;
                merge.has_missing |= get_key(value) == 0;
                merge.distinct_count += 1;
                if merge.distinct_count.is_multiple_of(1 << 16) {
                    self.plan.observer.check()?;
                }
            }
            pending.push([segment as u32, 0]);
            pending[0][1] += value[2];
            Ok(())
        })?;
        pending.into_iter().try_for_each(|step| writer.write_item(step))?;
        Ok(merge)
    }

    /// Step 3, which fills `rank_runs`.
    fn assign_ranks(
        &self,
        file: &ScratchFile,
        merge: Merge,
        rank_runs: &[Run],
    ) -> Result<RankedColumn> {
        let create_writer =
            |&run| RunWriter::new(file, run, self.buffer_len.div_ceil(rank_runs.len()));
        let mut writers = Vec::from_iter(rank_runs.iter().map(create_writer));
        let mut steps = RunReader::<MergeStep>::new(file, merge.steps, self.segment_rows / 8);
        let (row_count, mut spacing) = (self.layout.labels.n_rows(), None::<RankSpacing>);
        let (mut rank, mut max_count, mut most_frequent_rank) = (0, 0, 0);
        while let Some([segment, count]) = steps.read_item()? {
            match &mut spacing {
                None => spacing = Some(RankSpacing::new(merge.distinct_count, row_count, count)),
                Some(spacing) if count > 0 => rank = spacing.advance(count),
                Some(_) => {}
            }
            if count > max_count {
                (max_count, most_frequent_rank) = (count, rank);
            }
            writers[segment as usize].write_item(rank)?;
        }
        let mode = is_mode_count(max_count, row_count).then_some(most_frequent_rank);
        Ok(RankedColumn { has_missing: merge.has_missing, ..describe_ranks(rank, mode) })
    }
}

fn describe_ranks(max_rank: u32, mode: Option<u32>) -> RankedColumn {
    RankedColumn { ranks: PackedRanks::zeros(max_rank, 0), max_rank, has_missing: false, mode }
}

fn widen_ranks<R: Copy + Into<u32>>(ranks: &[R]) -> Vec<u32> {
    ranks.iter().map(|&rank| rank.into()).collect()
}

/// Step 4, for one segment.
fn write_ranks(
    file: &ScratchFile,
    index_run: Run,
    rank_run: Run,
    writer: &mut ClassWriter<'_>,
) -> Result<()> {
    let (mut indices, mut ranks) = (Vec::<u32>::new(), Vec::<u32>::new());
    index_run.read(file, &mut indices)?;
    rank_run.read(file, &mut ranks)?;
    indices.iter_mut().for_each(|index| *index = ranks[*index as usize]);
    let ranks = indices.into_iter();
    match writer.column.item_size {
        1 => writer.write_rows(ranks.map(|rank| rank as u8)),
        2 => writer.write_rows(ranks.map(|rank| rank as u16)),
        _ => writer.write_rows(ranks),
    }
}
