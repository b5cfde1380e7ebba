//! Arrow record batches as blocks of cells.

use arboret_data::encoder::{Dictionary, LabelType, Notation, NumberParser};
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, DataType, Schema};

use super::{Block, CELL_TOO_LARGE, Cells, Layout, MAX_CELL_BYTES, Source, Table};
use crate::arrays::{convert_to_dictionary, convert_to_numbers, infer_declared_type};
use crate::{Error, ReadOptions, Result};

/// Opens a stream of record batches. The first non-empty batch determines the declared types.
pub(crate) fn open_arrow(
    batches: impl RecordBatchReader + Send + 'static,
    options: &ReadOptions,
) -> Table {
    let schema = batches.schema();
    let has_rows = |batch: &Result<RecordBatch, _>| !matches!(batch, Ok(b) if b.num_rows() == 0);
    let mut batches = batches.filter(has_rows).peekable();
    let first = batches.peek().and_then(|first| first.as_ref().ok());
    let notation = infer_notation(options, first);
    let columns = first.iter().flat_map(|batch| schema.fields().iter().zip(batch.columns()));
    let declared_types = columns
        .map(|(field, array)| infer_declared_type(field, std::slice::from_ref(array)))
        .enumerate()
        .collect();
    let source = Box::new(Stream { batches, rest: None, read_row_count: 0 });
    Table {
        declared_types,
        label_types: list_label_types(&schema),
        ..Table::new(list_column_names(&schema), notation, source)
    }
}

pub(super) fn list_column_names(schema: &Schema) -> Vec<String> {
    schema.fields().iter().map(|field| field.name().trim().into()).collect()
}

pub(super) fn list_label_types(schema: &Schema) -> Vec<Option<LabelType>> {
    schema.fields().iter().map(|field| convert_to_label_type(field.data_type())).collect()
}

fn convert_to_label_type(data_type: &DataType) -> Option<LabelType> {
    match data_type {
        DataType::Dictionary(_, values) => convert_to_label_type(values),
        DataType::Boolean => Some(LabelType::Boolean),
        _ if data_type.is_integer() => Some(LabelType::Integer),
        _ if data_type.is_floating() => Some(LabelType::Float),
        _ => is_text(data_type).then_some(LabelType::Text),
    }
}

pub(super) fn is_text(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => is_text(values),
        _ => matches!(data_type, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View),
    }
}

/// The number notation, inferred from the text columns of the `first` batch.
pub(super) fn infer_notation(options: &ReadOptions, first: Option<&RecordBatch>) -> Notation {
    let columns = first.iter().flat_map(|batch| batch.columns());
    let read_sample = |array: &ArrayRef| {
        convert_to_dictionary(&array.slice(0, array.len().min(Notation::SAMPLE_ROWS))).ok()
    };
    let sample: Vec<Dictionary> =
        columns.filter(|array| is_text(array.data_type())).filter_map(read_sample).collect();
    let cells =
        sample.iter().map(|column| column.values().iter().filter_map(|value| value.as_text()));
    options.create_notation().with_sample(None, cells)
}

/// The row count that makes a block about as large as a block of text.
pub(super) fn choose_block_row_count(column_count: usize) -> usize {
    ((32 << 10) / column_count.max(1)).max(64)
}

struct Stream<I> {
    batches: I,
    rest: Option<RecordBatch>,
    read_row_count: u64,
}

impl<I: Iterator<Item = Result<RecordBatch, ArrowError>> + Send> Source for Stream<I> {
    fn next_block(&mut self, columns: &[usize]) -> Result<Option<Box<dyn Block>>> {
        let Some(batch) = self.rest.take().map(Ok).or_else(|| self.batches.next()) else {
            return Ok(None);
        };
        let batch = batch.and_then(|batch| Ok((batch.project(columns)?, batch)));
        let (projected, batch) = batch.map_err(std::io::Error::other)?;
        let row_count = batch.num_rows().min(choose_block_row_count(columns.len()));
        self.rest = Some(batch.slice(row_count, batch.num_rows() - row_count));
        self.rest.take_if(|rest| rest.num_rows() == 0);
        Ok(Some(ArrowBlock::boxed(
            projected.slice(0, row_count),
            columns,
            &mut self.read_row_count,
        )))
    }

    fn layout(&self) -> Layout {
        Layout::Arrow
    }
}

pub(super) struct ArrowBlock {
    batch: RecordBatch,
    /// The table's index of each column of `batch`, in ascending order.
    columns: Vec<usize>,
    rows: Vec<u64>,
}

impl ArrowBlock {
    pub fn boxed(
        batch: RecordBatch,
        columns: &[usize],
        read_row_count: &mut u64,
    ) -> Box<dyn Block> {
        let rows = (*read_row_count + 1..).take(batch.num_rows()).collect();
        *read_row_count += batch.num_rows() as u64;
        Box::new(Self { batch, columns: columns.to_vec(), rows })
    }

    fn find_batch_index(&self, column: usize) -> usize {
        self.columns.binary_search(&column).expect("the column was requested")
    }
}

impl Block for ArrowBlock {
    fn parse_cells(&self) -> Result<Box<dyn Cells + '_>> {
        Ok(Box::new(self))
    }

    fn count_bytes(&self) -> usize {
        let count_array_bytes = |array: &ArrayRef| match array.as_string_view_opt() {
            Some(text) => 16 * text.len() + text.total_buffer_bytes_used(),
            None => 8 * array.len(),
        };
        self.batch.columns().iter().map(count_array_bytes).sum()
    }
}

impl Cells for &ArrowBlock {
    fn lines(&self) -> &[u64] {
        &self.rows
    }

    fn read_numbers(&self, column: usize, parser: NumberParser<'_>) -> Option<Vec<f64>> {
        let array = self.batch.column(self.find_batch_index(column));
        match array.as_string_view_opt() {
            Some(text) => text.iter().map(|cell| parser.parse(cell.unwrap_or_default())).collect(),
            None => convert_to_numbers(array),
        }
    }

    fn may_hold_text(&self, column: usize) -> bool {
        is_text(self.batch.column(self.find_batch_index(column)).data_type())
    }

    fn visit_text(&self, column: usize, visit: &mut dyn FnMut(Option<&str>)) {
        let text = self.batch.column(self.find_batch_index(column)).as_string_view_opt();
        text.into_iter().flatten().for_each(visit);
    }

    fn read_dictionary(&self, column: usize) -> Result<Dictionary> {
        let index = self.find_batch_index(column);
        let (array, name) = (self.batch.column(index), self.batch.schema_ref().field(index).name());
        let dictionary =
            convert_to_dictionary(array).map_err(|kind| Error::from(kind).in_column(name))?;
        let values = dictionary.values().iter().enumerate();
        let mut long = values
            .filter(|(_, value)| value.as_text().is_some_and(|text| text.len() > MAX_CELL_BYTES));
        match long.find_map(|(index, _)| dictionary.find_row(index)) {
            Some(row) => Err(CELL_TOO_LARGE.on_line(self.rows[row]).in_column(name)),
            None => Ok(dictionary),
        }
    }
}
