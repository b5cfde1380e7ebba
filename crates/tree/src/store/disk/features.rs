//! The store of features on disk.

use std::sync::Mutex;

use arboret_data::{Float, Rows};
use arboret_disk::{DiskColumn, DiskDataset, split_range};
use bytemuck::Pod;
use ndarray::{Array2, ShapeBuilder};
use rayon::prelude::*;

use super::class_writer::ClassLayout;
use super::column::StoredColumn;
use super::ranking::{ColumnRanker, RANKING_ROW_BYTES};
use super::scan_plan::ScanPlan;
use crate::Result;
use crate::store::rank_table::RankTable;
use crate::store::ranks::{PackedRanks, RankedColumn, with_ranks};

/// Threads stay idle rather than buffer fewer rows than this, which would make the merge slow.
const MIN_EFFICIENT_BUFFERED_ROWS: usize = 1 << 16;

/// The features of a dataset, sorted by class: ranks or, for extra trees, values.
pub struct DiskFeatures {
    pub columns: Vec<StoredColumn>,
    /// Each row's index in the dataset.
    pub ids: StoredColumn,
    /// The description of each column of ranks, with no rows. It has no columns if they hold values.
    pub ranks: RankTable<'static>,
}

impl DiskFeatures {
    pub fn new(data: &DiskDataset, reads_ranks: bool, plan: &ScanPlan<'_>) -> Result<Self> {
        let (labels, layout) =
            (data.labels(), &ClassLayout::new(data.labels(), plan.create_file()?));
        let mut ids = layout.create_writer(size_of::<u32>());
        for rows in split_range(0..labels.n_rows(), plan.block_rows) {
            ids.write_rows(rows.map(|row| row as u32))?;
        }
        if !reads_ranks {
            let copy_column = |source| copy_values(source, layout, plan);
            let columns = data.columns().par_iter().map(copy_column).collect::<Result<_>>()?;
            return Ok(Self { columns, ids: ids.column, ranks: RankTable::default() });
        }
        let buffered_rows = data.resources().get_working_bytes() / 2 / RANKING_ROW_BYTES;
        let worker_count =
            (buffered_rows / MIN_EFFICIENT_BUFFERED_ROWS).clamp(1, rayon::current_num_threads());
        let queue = Mutex::new(data.columns().iter().zip(labels.schema().features()).enumerate());
        let run_worker = |_| {
            let mut ranker = ColumnRanker::new(layout, plan, buffered_rows / worker_count);
            std::iter::from_fn(|| queue.lock().ok()?.next())
                .map(|(index, (source, field))| Ok((index, ranker.rank_column(source, field)?)))
                .collect::<Result<Vec<_>>>()
        };
        let results =
            (0..worker_count).into_par_iter().map(run_worker).collect::<Result<Vec<_>>>()?;
        let mut ranked = Vec::from_iter(results.into_iter().flatten());
        ranked.sort_unstable_by_key(|(index, _)| *index);
        let (columns, descriptions) = ranked.into_iter().map(|(_, column)| column).unzip();
        Ok(Self { columns, ids: ids.column, ranks: RankTable::from_columns(descriptions) })
    }

    /// The memory that [`Self::load_rows`] takes for each row.
    pub fn count_row_bytes(&self) -> usize {
        let sizes = self.columns.iter().map(|column| column.item_size);
        let widest_row_bytes = sizes.clone().max().unwrap_or(0) * self.columns.len();
        match self.ranks.columns.is_empty() {
            true => widest_row_bytes,
            // The copy by row is padded by up to a quarter.
            false => sizes.sum::<usize>() + (widest_row_bytes * 5 / 4).max(16),
        }
    }

    /// Loads `columns`, which hold `row_count` rows of these features, as values or as ranks. The
    /// other result is empty.
    pub fn load_rows(
        &self,
        columns: &[StoredColumn],
        row_count: usize,
        sampled_feature_count: usize,
    ) -> Result<(Rows<'static>, RankTable<'static>)> {
        if self.ranks.columns.is_empty() {
            let values = match columns.iter().all(|column| column.item_size == size_of::<f32>()) {
                true => load_values::<f32>(columns, row_count, StoredColumn::read)?,
                false => load_values::<f64>(columns, row_count, StoredColumn::read_values)?,
            };
            return Ok((values, RankTable::default()));
        }
        let load_column = |(column, description): (&StoredColumn, &RankedColumn)| {
            let mut ranks = PackedRanks::zeros(description.max_rank, row_count);
            with_ranks!(&mut ranks, ranks => column.read(0, ranks))?;
            Ok(RankedColumn { ranks, ..*description })
        };
        let columns =
            columns.iter().zip(&self.ranks.columns).map(load_column).collect::<Result<_>>()?;
        let mut table = RankTable::from_columns(columns);
        table.copy_by_row(row_count, sampled_feature_count);
        Ok((Array2::<f32>::zeros((0, 0)).into(), table))
    }
}

fn copy_values(
    source: &DiskColumn,
    layout: &ClassLayout<'_>,
    plan: &ScanPlan<'_>,
) -> Result<StoredColumn> {
    let is_single_precision = source.is_single_precision();
    let mut writer = layout.create_writer(if is_single_precision { 4 } else { 8 });
    for rows in split_range(0..source.n_rows(), plan.block_rows) {
        plan.observer.check()?;
        let mut values = vec![0.0; rows.len()];
        source.read(rows.start, &mut values)?;
        match is_single_precision {
            true => writer.write_rows(values.into_iter().map(|value| value as f32))?,
            false => writer.write_rows(values.into_iter())?,
        }
    }
    Ok(writer.column)
}

fn load_values<T: Float + Pod>(
    columns: &[StoredColumn],
    row_count: usize,
    read_column: impl Fn(&StoredColumn, usize, &mut [T]) -> Result<()>,
) -> Result<Rows<'static>> {
    let mut values = vec![T::default(); row_count * columns.len()];
    for (column, values) in columns.iter().zip(values.chunks_mut(row_count)) {
        read_column(column, 0, values)?;
    }
    let array = Array2::from_shape_vec((row_count, columns.len()).f(), values);
    Ok(array.expect("the shape gave the length").into())
}
