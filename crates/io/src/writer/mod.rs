//! Results as tables.

mod csv;
#[cfg(feature = "parquet")]
mod parquet;

use std::collections::HashSet;
use std::io;
use std::path::Path;

use arboret_data::Column;

pub use self::csv::CsvWriter;
use crate::{Error, ErrorKind, OutputFile, Result};

/// Writes batches of columns to a file: as Parquet if its name ends in `.parquet` or `.pq`, and
/// otherwise as CSV.
#[derive(Debug)]
pub struct TableWriter(Format);

#[derive(Debug)]
enum Format {
    Csv(Box<CsvWriter<OutputFile>>),
    #[cfg(feature = "parquet")]
    Parquet(Box<parquet::ParquetWriter>),
}

impl TableWriter {
    /// A writer of columns with these names.
    ///
    /// # Errors
    ///
    /// If `names` has a duplicate, or the extension of `output` names an unsupported format.
    pub fn new(output: OutputFile, names: Vec<String>) -> Result<Self> {
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|&name| !seen.insert(name)) {
            return Err(ErrorKind::DuplicateOutputName(name.clone()).into());
        }
        let extension = Path::new(output.name()).extension().unwrap_or_default();
        let extension = extension.to_string_lossy().to_lowercase();
        Ok(Self(match extension.as_str() {
            #[cfg(feature = "parquet")]
            "parquet" | "pq" => {
                Format::Parquet(Box::new(parquet::ParquetWriter::new(output, names)))
            }
            other if ["parquet", "pq", "xlsx", "xls", "ods", "gz", "zip"].contains(&other) => {
                return Err(Error::from(ErrorKind::OtherOutput(extension)).in_file(output.name()));
            }
            _ => Format::Csv(Box::new(CsvWriter::new(output, names))),
        }))
    }

    /// Appends rows: one column for each name, all of one length.
    ///
    /// # Errors
    ///
    /// If `columns` do not match the names or each other, or writing fails.
    pub fn write(&mut self, columns: &[Column]) -> io::Result<()> {
        match &mut self.0 {
            Format::Csv(writer) => writer.write(columns),
            #[cfg(feature = "parquet")]
            Format::Parquet(writer) => writer.write(columns),
        }
    }

    /// Completes the file, and atomically replaces the destination.
    ///
    /// # Errors
    ///
    /// If writing or [`OutputFile::commit`] fails.
    pub fn commit(self) -> Result<()> {
        let output = match self.0 {
            Format::Csv(writer) => writer.finish()?,
            #[cfg(feature = "parquet")]
            Format::Parquet(writer) => writer.finish()?,
        };
        output.commit()
    }
}
