//! Maps Parquet's column types to the Arrow types that are read, and reads pandas' metadata.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use arboret_data::encoder::{DeclaredType, Value};
use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, StringViewArray};
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::basic::{ConvertedType, LogicalType, Type as PhysicalType};
use parquet::schema::types::Type;

use super::arrow::is_text;
use crate::arrays::{infer_declared_type, reject_type};
use crate::{Error, Result};

/// The top-level columns, each as an Arrow field and as its Parquet type.
fn list_columns(metadata: &ArrowReaderMetadata) -> impl Iterator<Item = (&Field, &Type)> {
    let stored_types = metadata.parquet_schema().root_schema().get_fields();
    let columns = metadata.schema().fields().iter().zip(stored_types);
    columns.map(|(field, stored_type)| (&**field, &**stored_type))
}

/// The schema in which to decode the file.
pub(super) fn choose_schema(metadata: &ArrowReaderMetadata) -> Schema {
    let choose_field = |(field, stored_type): (&Field, &Type)| {
        let is_int96 =
            stored_type.is_primitive() && stored_type.get_physical_type() == PhysicalType::INT96;
        field.clone().with_data_type(match field.data_type() {
            // With views, rows that repeat a long text refer to one copy of it.
            data_type if is_text(data_type) => DataType::Utf8View,
            data_type if is_binary(data_type) => DataType::BinaryView,
            // Nanoseconds overflow outside the years 1677 to 2262.
            DataType::Timestamp(TimeUnit::Nanosecond, zone) if is_int96 => {
                DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
            }
            data_type => data_type.clone(),
        })
    };
    Schema::new(list_columns(metadata).map(choose_field).collect::<Vec<_>>())
}

fn is_binary(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => is_binary(values),
        _ => matches!(data_type, DataType::Binary | DataType::LargeBinary | DataType::BinaryView),
    }
}

/// The columns that are `ENUM`s, or were saved from a dictionary (a category type).
///
/// The order of ordered text is in polars' field metadata, or else is that of the dictionary page,
/// which `read_first_row` gives. Other ordered values are left to be ordered by value.
pub(super) fn find_declared_types(
    metadata: &ArrowReaderMetadata,
    read_first_row: impl Fn(usize) -> Option<ArrayRef>,
) -> BTreeMap<usize, DeclaredType> {
    let get_type = |(column, (field, stored_type)): (usize, (&Field, &Type))| {
        let polars_categories = field.metadata().get("_PL_ENUM_VALUES2");
        let declared = match field.dict_is_ordered() {
            _ if let Some(values) = polars_categories.and_then(|list| parse_polars_enum(list)) => {
                DeclaredType::from_ordered_values(&values)
            }
            Some(true) if is_text(field.data_type()) => read_first_row(column)
                .map_or(DeclaredType::Categorical, |array| infer_declared_type(field, &[array])),
            Some(false) => DeclaredType::Categorical,
            _ if stored_type.get_basic_info().converted_type() == ConvertedType::ENUM => {
                DeclaredType::Categorical
            }
            _ => return None,
        };
        Some((column, declared))
    };
    list_columns(metadata).enumerate().filter_map(get_type).collect()
}

/// Parses `3;low4;high`: each category follows its length in bytes.
fn parse_polars_enum(mut list: &str) -> Option<Vec<Value>> {
    let mut values = Vec::new();
    while !list.is_empty() {
        let (length, rest) = list.split_once(';')?;
        let (category, rest) = rest.split_at_checked(length.parse().ok()?)?;
        values.push(Value::Text(category.into()));
        list = rest;
    }
    Some(values)
}

/// The columns that pandas' metadata lists as the index. Invalid metadata lists none.
pub(super) fn find_index_columns(metadata: &ArrowReaderMetadata) -> Vec<usize> {
    let schema = metadata.schema();
    let pandas = schema.metadata().get("pandas").and_then(|json| serde_json::from_str(json).ok());
    let pandas: serde_json::Value = pandas.unwrap_or_default();
    // A range index is an object, and has no column.
    let entries = pandas["index_columns"].as_array().into_iter().flatten();
    let names: HashSet<&str> = entries.filter_map(serde_json::Value::as_str).collect();
    let is_index = |&index: &usize| names.contains(schema.field(index).name().as_str());
    (0..schema.fields().len()).filter(is_index).collect()
}

/// Converts the binary columns of `batch`, which holds the file's `columns`, to text.
pub(super) fn decode_binary_columns(
    batch: RecordBatch,
    columns: &[usize],
    metadata: &ArrowReaderMetadata,
) -> Result<RecordBatch> {
    let stored_types = metadata.parquet_schema().root_schema().get_fields();
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    let (mut fields, mut arrays) = (Vec::new(), Vec::new());
    for (array, &column) in batch.columns().iter().zip(columns) {
        let field = metadata.schema().field(column);
        let logical_type = stored_types[column].get_basic_info().logical_type_ref();
        let array = decode_binary(array, logical_type)
            .ok_or_else(|| Error::from(reject_type(field.data_type())).in_column(field.name()))?;
        fields.push(field.clone().with_data_type(array.data_type().clone()));
        arrays.push(array);
    }
    let batch = RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options);
    Ok(batch.map_err(std::io::Error::other)?)
}

/// Returns `None` for binary values that are neither UUIDs nor valid UTF-8.
fn decode_binary(array: &ArrayRef, logical_type: Option<&LogicalType>) -> Option<ArrayRef> {
    let text: StringViewArray = match array.data_type() {
        DataType::BinaryView => array.as_binary_view().clone().to_string_view().ok()?,
        DataType::FixedSizeBinary(16) if logical_type == Some(&LogicalType::Uuid) => {
            array.as_fixed_size_binary().iter().map(|bytes| bytes.map(format_uuid)).collect()
        }
        DataType::FixedSizeBinary(_) => {
            let values = array.as_fixed_size_binary().iter();
            let values = values.map(|bytes| bytes.map(str::from_utf8).transpose());
            values.collect::<Result<_, _>>().ok()?
        }
        _ => return Some(array.clone()),
    };
    Some(Arc::new(text))
}

/// The canonical, hyphenated form of 16 bytes.
fn format_uuid(bytes: &[u8]) -> String {
    let value = bytes.iter().fold(0_u128, |value, &byte| value << 8 | u128::from(byte));
    let mut text = format!("{value:032x}");
    for offset in [20, 16, 12, 8] {
        text.insert(offset, '-');
    }
    text
}
