use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::Result;
use arboret::data::Rows;
use arboret::io::{OutputFile, Reader, TableWriter};
use arboret::{Column, Model};

use super::{Names, ReadArgs, SavedModelArgs};
use crate::show::{self, printable};

/// Bounds the memory for results, however many features and classes there are.
const MAX_VALUES_PER_CHUNK: usize = 1 << 21;

/// A model, a table, and where one row of results goes for each of its rows.
#[derive(clap::Args)]
pub struct PerRowArgs {
    #[command(flatten)]
    pub model: SavedModelArgs,
    /// The rows, with the model's features in any order; - is standard input
    data: PathBuf,
    /// Columns of the table to copy into the output
    #[arg(long, value_name = "A,B")]
    keep: Vec<Names>,
    /// Write to this file, as Parquet if it ends in .parquet [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadArgs,
    /// Another input file, which the output must not replace.
    #[arg(skip)]
    other_input: Option<PathBuf>,
}

/// The names of the columns that a command adds, and the number of values it computes per row.
pub struct ResultColumns {
    pub names: Vec<String>,
    pub values_per_row: usize,
}

impl PerRowArgs {
    /// Opens a table with the reading flags.
    pub fn open_table(&self, path: &Path) -> Result<Reader> {
        Ok(self.reading.clone().open(path)?)
    }

    pub fn with_input(self, path: PathBuf) -> Self {
        Self { other_input: Some(path), ..self }
    }

    pub fn list_kept_columns(&self) -> Vec<String> {
        Names::flatten(&self.keep)
    }

    /// Streams the table, and writes its kept columns beside those that `compute` gives.
    pub fn write(
        self,
        model: &Model,
        results: ResultColumns,
        compute: impl Fn(&Rows<'_>) -> Result<Vec<Column>>,
    ) -> Result<()> {
        let keep = self.list_kept_columns();
        let path = self.output.as_deref().filter(|path| *path != Path::new("-"));
        let output = match path {
            Some(path) => OutputFile::create(
                path,
                self.other_input.iter().chain([&self.model.path, &self.data]),
            )?,
            None => OutputFile::stdout(),
        };
        let is_terminal = path.is_none() && std::io::stdout().is_terminal();
        let mut header = [&keep[..], &results.names].concat();
        if is_terminal {
            header = header.iter().map(|name| printable(name)).collect();
        }

        let mut writer = TableWriter::new(output, header)?;
        let table = self.open_table(&self.data)?;
        let mut batches = table.batches(model.schema(), &keep)?;
        let rows_per_chunk = MAX_VALUES_PER_CHUNK.div_ceil(results.values_per_row);
        for batch in &mut batches {
            let batch = batch?;
            for rows in Vec::from_iter(0..batch.rows.n_rows()).chunks(rows_per_chunk) {
                let part = batch.rows.slice_rows(rows[0]..rows[0] + rows.len());
                let mut columns: Vec<_> = batch.kept.iter().map(|kept| kept.select(rows)).collect();
                columns.extend(compute(&part)?);
                if is_terminal {
                    columns.iter_mut().for_each(make_printable);
                }
                writer.write(&columns)?;
            }
        }
        writer.commit()?;
        show::print_read_notes(&batches.summary().collect_notes());
        Ok(())
    }
}

fn make_printable(column: &mut Column) {
    if column.codes().is_some() {
        *column =
            Column::categorical((0..column.len()).map(|row| column.label(row).map(printable)));
    }
}
