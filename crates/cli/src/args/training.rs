use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use arboret::data::{Field, Labels};
use arboret::disk::{AnyDataset, FitCost, TableShape};
use arboret::io::{ReadObserver, Reader, Summary};
use arboret::{
    Column, Criterion, Dataset, DatasetRef, Error, ReadOptions, Resources, TrainOptions, tree,
};

use super::{ColumnArgs, CommandCost, FoldArgs, ReadArgs};
use crate::error::UsageError;
use crate::progress::Progress;
use crate::show;

/// A training table, and how to read it.
#[derive(clap::Args)]
pub struct TableArgs {
    /// The training table; - is standard input
    #[arg(help_heading = None)]
    pub data: PathBuf,
    #[command(flatten)]
    columns: ColumnArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

/// A training table that has been read.
pub struct TrainingTable<D = AnyDataset<'static>> {
    pub data: D,
    pub summary: Summary,
    reading: ReadOptions,
    weight: Option<String>,
}

impl TableArgs {
    /// Reads the table for a model with this `criterion`, if one was given.
    pub fn read(self, criterion: Option<&Criterion>) -> Result<TrainingTable<Dataset<'static>>> {
        self.read_with(criterion, FoldArgs::default(), |reader, options, _| {
            Ok(reader.training(options)?)
        })
    }

    /// Reads the table to memory or, if the fit would then exceed `resources`, to scratch files. The
    /// summary has the keys of the `folds`.
    pub fn read_within(
        self,
        folds: FoldArgs,
        cost: &CommandCost<'_>,
        resources: &Resources,
    ) -> Result<TrainingTable> {
        self.read_with(cost.params.tree().criterion.as_ref(), folds, |reader, options, progress| {
            let observer = progress.observe_reading(resources);
            let (mut data, summary) =
                reader.read_training_within(options, resources, cost, &observer)?;
            // The reader decides by an estimate of the table's memory, which can now be measured.
            if let AnyDataset::Memory(table) = &data
                && table.features().as_sparse().is_none()
                && let shape = TableShape::from_labels(table.labels())
                && !resources.fits_in_memory(cost.estimate_in_memory(&shape))
            {
                cost.estimate_on_disk(&shape).map_err(Error::from)?;
                if let Some(copy) = cost.params.spill_if_needed(data.view(), resources)? {
                    observer.start_spilling();
                    data = AnyDataset::Disk(copy);
                }
            }
            Ok((data, summary))
        })
    }

    fn read_with<D>(
        mut self,
        criterion: Option<&Criterion>,
        FoldArgs { group_by, order_by }: FoldArgs,
        read: impl FnOnce(Reader, &TrainOptions, &Progress) -> Result<(D, Summary)>,
    ) -> Result<TrainingTable<D>> {
        let progress = Progress::start_spinner("Reading");
        let reading = ReadOptions::from(self.reading);
        let prefers_regression = criterion.is_some_and(Criterion::is_regression);
        let table = reading.open(&self.data)?;
        if self.columns.target.is_empty() {
            let message = "--target is required: give the column to predict";
            let target = table.get_default_target().ok_or_else(|| UsageError(message.into()))?;
            self.columns.target.push(target.into());
        }
        let columns =
            TrainOptions { prefers_regression, group_by, order_by, ..self.columns.into() };
        let (data, summary) = read(table, &columns, &progress)?;
        drop(progress);
        show::print_read_notes(&summary.collect_notes());
        Ok(TrainingTable { data, summary, reading, weight: columns.weight })
    }
}

impl<D> TrainingTable<D>
where
    for<'a> &'a D: Into<DatasetRef<'a>>,
{
    fn get_labels(&self) -> &Labels {
        Into::<DatasetRef<'_>>::into(&self.data).labels()
    }

    /// Gives a negative target's position in this table, counted from 1. The library's row index
    /// is zero-based, and may refer to a subset such as the rows that `--where` selects.
    pub fn locate_target_error(&self, error: anyhow::Error) -> anyhow::Error {
        let Some(Error::Tree(tree::Error::NegativeTarget { value, .. })) = error.downcast_ref()
        else {
            return error;
        };
        let labels = self.get_labels();
        let find_row = |(field, target): (&Field, &Column)| {
            let numbers = target.numbers()?;
            let is_match = |&row: &usize| numbers[row] == *value && labels.weight(row) > 0.0;
            let row_index = (0..numbers.len()).find(is_match)?;
            let is_named = labels.schema().is_multi_output();
            Some((if is_named { format!(" {:?}", field.name) } else { String::new() }, row_index))
        };
        let mut targets = labels.schema().targets().iter().zip(labels.targets());
        let Some((name, row_index)) = targets.find_map(find_row) else { return error };
        let excluded_rows = match self.summary.rows_without_target {
            0 => "the header",
            _ => "the header or rows without a target",
        };
        anyhow!(
            "--criterion poisson needs targets of at least 0, but the target{name} is {value} in \
             row {} (not counting {excluded_rows})",
            row_index + 1
        )
    }

    /// Reads more rows with the same columns, in the same way.
    pub fn read_matching(&self, path: &Path) -> Result<Dataset<'static>> {
        let table = self.reading.open(path)?;
        let (data, summary) = table.labelled(self.get_labels().schema(), self.weight.as_deref())?;
        show::print_read_notes(&summary.collect_notes());
        Ok(data)
    }
}
