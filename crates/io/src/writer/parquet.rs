use std::io::{self, Write};
use std::sync::Arc;

use arboret_data::Column;
use arrow_array::{ArrayRef, Float64Array, LargeStringArray, RecordBatch};
use arrow_schema::{Field, Schema};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use crate::OutputFile;

/// A row group is held in memory until it is written.
const ROW_GROUP_BYTES: usize = 32 << 20;

/// Writes numbers as doubles and labels as text, with null for a missing value.
#[derive(Debug)]
pub(super) struct ParquetWriter {
    names: Vec<String>,
    output: OutputFile,
    /// Created from the first batch, which determines the column types. It writes to memory,
    /// because it would discard the `io::ErrorKind` that identifies a broken pipe.
    writer: Option<ArrowWriter<Vec<u8>>>,
}

impl ParquetWriter {
    pub fn new(output: OutputFile, names: Vec<String>) -> Self {
        Self { names, output, writer: None }
    }

    pub fn write(&mut self, columns: &[Column]) -> io::Result<()> {
        let arrays: Vec<ArrayRef> = columns.iter().map(convert_to_array).collect();
        let field =
            |(name, array): (_, &ArrayRef)| Field::new(name, array.data_type().clone(), true);
        let schema = Schema::new(self.names.iter().zip(&arrays).map(field).collect::<Vec<_>>());
        let batch = RecordBatch::try_new(Arc::new(schema), arrays).map_err(io::Error::other)?;
        let writer = match self.writer.take() {
            Some(writer) => writer,
            None => {
                let properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
                ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build()))?
            }
        };
        let writer = self.writer.insert(writer);
        writer.write(&batch)?;
        if writer.memory_size() > ROW_GROUP_BYTES {
            writer.flush()?;
        }
        self.output.write_all(&std::mem::take(writer.inner_mut()))
    }

    pub fn finish(mut self) -> io::Result<OutputFile> {
        if self.writer.is_none() {
            self.write(&vec![Column::Numeric(Vec::new()); self.names.len()])?;
        }
        let rest = self.writer.expect("rows were written").into_inner()?;
        self.output.write_all(&rest)?;
        Ok(self.output)
    }
}

fn convert_to_array(column: &Column) -> ArrayRef {
    let filter_missing = |&value: &f64| (!value.is_nan()).then_some(value);
    match column.numbers() {
        Some(numbers) => Arc::new(numbers.iter().map(filter_missing).collect::<Float64Array>()),
        None => {
            Arc::new((0..column.len()).map(|row| column.label(row)).collect::<LargeStringArray>())
        }
    }
}
