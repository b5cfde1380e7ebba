use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use arboret::data::Rows;
use arboret::io::Reader;
use arboret::{Column, Schema};

use crate::args::{Names, PerRowArgs, ResultColumns};
use crate::error::UsageError;

#[derive(clap::Args)]
pub struct Args {
    /// The rows to search, such as the training table
    #[arg(long, value_name = "FILE")]
    reference: PathBuf,
    /// The number of neighbors of each row
    #[arg(long = "count", value_name = "K", default_value_t = 1)]
    neighbor_count: usize,
    /// Columns of the reference table to copy for each neighbor, such as its key or target
    #[arg(long, value_name = "A,B")]
    reference_keep: Vec<Names>,
    #[command(flatten)]
    rows: PerRowArgs,
}

pub fn run(args: Args) -> Result<()> {
    let Args { reference: path, neighbor_count, reference_keep, rows } = args;
    let keep = Names::flatten(&reference_keep);
    if path == Path::new("-") {
        bail!(UsageError("--reference is \"-\", but must be a file, not standard input".into()));
    }
    let model = rows.model.load()?;
    let reference = rows.open_table(&path)?.rows(model.schema())?;
    // Validate `--count` before allocating the column names.
    model.find_nearest_rows(&reference.slice_rows(0..1), &reference, neighbor_count)?;
    let kept = match keep.is_empty() {
        true => Vec::new(),
        false => read_text_columns(rows.open_table(&path)?, model.schema(), &keep)?,
    };
    let list_names = |rank| {
        let kept_names = keep.iter().map(move |name| format!("neighbor_{rank}_{name}"));
        [format!("neighbor_{rank}"), format!("proximity_{rank}")].into_iter().chain(kept_names)
    };
    let names: Vec<String> = (1..=neighbor_count).flat_map(list_names).collect();
    let compute_columns = |rows: &Rows<'_>| {
        let nearest = model.find_nearest_rows(rows, &reference, neighbor_count)?;
        let mut columns = Vec::new();
        for (indices, proximities) in
            nearest.indices.columns().into_iter().zip(nearest.proximities.columns())
        {
            columns
                .push(Column::Numeric(indices.iter().map(|&index| (index + 1) as f64).collect()));
            columns.push(Column::Numeric(proximities.to_vec()));
            let select = |cells: &TextColumn| {
                Column::categorical(indices.iter().map(|&index| cells[index].as_ref()))
            };
            columns.extend(kept.iter().map(select));
        }
        Ok(columns)
    };
    let results = ResultColumns { values_per_row: names.len(), names };
    rows.with_input(path).write(&model, results, compute_columns)
}

/// The text of each row; `None` if it is missing.
type TextColumn = Vec<Option<String>>;

fn read_text_columns(table: Reader, schema: &Schema, names: &[String]) -> Result<Vec<TextColumn>> {
    let mut columns = vec![TextColumn::new(); names.len()];
    for batch in table.batches(schema, names)? {
        for (cells, column) in columns.iter_mut().zip(batch?.kept) {
            cells.extend((0..column.len()).map(|row| column.label(row).map(String::from)));
        }
    }
    Ok(columns)
}
