//! Parquet files, of which only the requested columns are decoded, a page at a time.

use std::fs::File;
use std::sync::Arc;

use arboret_data::encoder::Notation;
use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::Schema;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;

use super::arrow::{
    ArrowBlock, choose_block_row_count, infer_notation, is_text, list_column_names,
    list_label_types,
};
use super::parquet_buffers::estimate_buffer_bytes;
use super::parquet_pages::{CheckedPages, Rejection};
use super::parquet_schema::{
    choose_schema, decode_binary_columns, find_declared_types, find_index_columns,
};
use super::{Block, Layout, Source, Table, call_decoder};
use crate::arrays::reject_type;
use crate::{Error, ErrorKind, ReadOptions, Result};

const FORMAT: &str = "Parquet file";

pub(super) fn open_parquet(file: File, options: &ReadOptions) -> Result<Table> {
    let (stored, row_count) = call_decoder(FORMAT, || read_metadata(&file))?;
    let source = Parquet::new(file, choose_types(&stored)?, row_count);
    let schema = source.metadata.schema().clone();
    let has_text = |&column: &usize| is_text(schema.field(column).data_type());
    let text: Vec<usize> = (0..schema.fields().len()).filter(has_text).collect();
    let first = next_batch(&mut source.create_reader(&text, Notation::SAMPLE_ROWS)?)?;
    let notation = infer_notation(options, first.as_ref());
    let read_first_row = |column: usize| {
        let file = source.file.try_clone().ok()?;
        let as_stored = Parquet::new(file, stored.clone(), row_count);
        let batch = next_batch(&mut as_stored.create_reader(&[column], 1).ok()?).ok()??;
        // A column without a dictionary page yields only the value of its first row.
        let is_complete = |array: &ArrayRef| {
            array.as_any_dictionary_opt().is_some_and(|all| all.values().len() > 1)
        };
        batch.columns().first().cloned().filter(is_complete)
    };
    Ok(Table {
        declared_types: find_declared_types(&stored, read_first_row),
        index_columns: find_index_columns(&stored),
        label_types: list_label_types(&schema),
        ..Table::new(list_column_names(&schema), notation, Box::new(source))
    })
}

/// The `stored` metadata with the types in which the columns are decoded.
fn choose_types(stored: &ArrowReaderMetadata) -> Result<ArrowReaderMetadata, ErrorKind> {
    call_decoder(FORMAT, || {
        let options = ArrowReaderOptions::new().with_schema(Arc::new(choose_schema(stored)));
        ArrowReaderMetadata::try_new(stored.metadata().clone(), options)
    })
}

/// The footer, and the number of rows.
fn read_metadata(file: &File) -> Result<(ArrowReaderMetadata, usize), ParquetError> {
    let stored = ArrowReaderMetadata::load(file, ArrowReaderOptions::new())?;
    let (footer, size) = (stored.metadata(), i128::from(file.metadata()?.len()));
    // The decoder allocates from these offsets and sizes without validating them.
    let is_inside = |chunk: &ColumnChunkMetaData| {
        let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
        let length = chunk.compressed_size();
        start >= 0 && length >= 0 && i128::from(start) + i128::from(length) <= size
    };
    let row_count = footer.row_groups().iter().try_fold(0_usize, |sum, group| {
        let row_count = usize::try_from(group.num_rows()).ok()?;
        sum.checked_add(row_count).filter(|_| group.columns().iter().all(is_inside))
    });
    let row_count =
        row_count.ok_or(ParquetError::General("a row group is out of bounds".into()))?;
    Ok((stored, row_count))
}

struct BatchReader {
    batches: ParquetRecordBatchReader,
    rejection: Rejection,
}

fn next_batch(reader: &mut BatchReader) -> Result<Option<RecordBatch>, ErrorKind> {
    call_decoder(FORMAT, || reader.batches.next().transpose())
        .map_err(|error| reader.rejection.get().cloned().map_or(error, ErrorKind::Data))
}

pub(super) struct Parquet {
    file: File,
    metadata: ArrowReaderMetadata,
    row_count: usize,
    /// Created once the requested columns are known, and dropped after the last row.
    reader: Option<BatchReader>,
    read_row_count: u64,
    /// The rows of the table that precede this file.
    first_row: u64,
}

impl Parquet {
    fn new(file: File, metadata: ArrowReaderMetadata, row_count: usize) -> Self {
        Self { file, metadata, row_count, reader: None, read_row_count: 0, first_row: 0 }
    }

    /// Opens a file whose rows follow `first_row` others.
    pub fn open(file: File, first_row: u64) -> Result<Self> {
        let (stored, row_count) = call_decoder(FORMAT, || read_metadata(&file))?;
        Ok(Self { first_row, ..Self::new(file, choose_types(&stored)?, row_count) })
    }

    pub fn schema(&self) -> &Schema {
        self.metadata.schema()
    }

    fn create_reader(&self, columns: &[usize], batch_rows: usize) -> Result<BatchReader> {
        let mut fields = columns.iter().map(|&column| self.metadata.schema().field(column));
        if let Some(field) = fields.find(|field| field.data_type().is_nested()) {
            return Err(Error::from(reject_type(field.data_type())).in_column(field.name()));
        }
        let rejection = Rejection::default();
        let file =
            CheckedPages::new(self.file.try_clone()?, self.metadata.metadata(), rejection.clone());
        let batches = call_decoder(FORMAT, || {
            let mask = ProjectionMask::roots(self.metadata.parquet_schema(), columns.to_vec());
            ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.metadata.clone())
                .with_projection(mask)
                .with_batch_size(batch_rows)
                .build()
        })?;
        Ok(BatchReader { batches, rejection })
    }
}

impl Source for Parquet {
    fn next_block(&mut self, columns: &[usize]) -> Result<Option<Box<dyn Block>>> {
        let reader = match self.reader.take() {
            Some(reader) => reader,
            None if self.read_row_count > 0 => return Ok(None),
            None => self.create_reader(columns, choose_block_row_count(columns.len()))?,
        };
        match next_batch(self.reader.insert(reader))? {
            Some(batch) if batch.num_columns() == columns.len() => {
                let batch = decode_binary_columns(batch, columns, &self.metadata)?;
                let mut preceding_row_count = self.first_row + self.read_row_count;
                self.read_row_count += batch.num_rows() as u64;
                Ok(Some(ArrowBlock::boxed(batch, columns, &mut preceding_row_count)))
            }
            None if self.read_row_count == self.row_count as u64 => {
                self.reader = None;
                Ok(None)
            }
            _ => {
                let cause =
                    format!("{} of its {} rows were found", self.read_row_count, self.row_count);
                Err(ErrorKind::Damaged { format: FORMAT, cause }.into())
            }
        }
    }

    fn layout(&self) -> Layout {
        Layout::Parquet
    }

    fn get_row_count(&self) -> Option<usize> {
        Some(self.row_count)
    }

    fn estimate_buffer_bytes(&self, column: usize) -> usize {
        let estimate = || {
            Ok::<_, ParquetError>(estimate_buffer_bytes(
                &self.file,
                self.metadata.metadata(),
                column,
            ))
        };
        // A damaged file is reported when it is read.
        call_decoder(FORMAT, estimate).unwrap_or(0)
    }
}
