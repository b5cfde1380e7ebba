//! Parquet types and metadata that Arrow's writer does not produce.

mod common;

use std::sync::Arc;

use common::*;
use parquet::data_type::{
    ByteArrayType, DataType, FixedLenByteArrayType, Int64Type, Int96, Int96Type,
};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

/// A file of two rows: the column `x` as `declaration` describes it, and the class `y`.
fn write_file<T: DataType>(declaration: &str, values: [T::T; 2], pandas: Option<&str>) -> Vec<u8> {
    let schema = format!("message table {{ required {declaration}; required binary y (UTF8); }}");
    let schema = Arc::new(parse_message_type(&schema).unwrap());
    let metadata = pandas.map(|json| vec![KeyValue::new("pandas".into(), json.to_owned())]);
    let properties = WriterProperties::builder().set_key_value_metadata(metadata).build();
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Arc::new(properties)).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut x = group.next_column().unwrap().unwrap();
    x.typed::<T>().write_batch(&values, None, None).unwrap();
    x.close().unwrap();
    let mut y = group.next_column().unwrap().unwrap();
    y.typed::<ByteArrayType>().write_batch(&["a".into(), "b".into()], None, None).unwrap();
    y.close().unwrap();
    group.close().unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn int96_timestamps_do_not_overflow() {
    let values = [5_373_484, 2_440_588].map(|julian_day| Int96::from(vec![0, 0, julian_day]));
    let file = write_file::<Int96Type>("int96 x", values, None);
    assert_same(|| open(&file), "x,y\n9999-12-31 00:00:00,a\n1970-01-01 00:00:00,b\n");
}

#[test]
fn enums_and_unannotated_bytes_are_text() {
    for (declaration, is_categorical) in [("binary x (ENUM)", true), ("binary x", false)] {
        let file = write_file::<ByteArrayType>(declaration, ["grün".into(), "red".into()], None);
        assert_same(|| open(&file), "x,y\ngrün,a\nred,b\n");
        let digits = write_file::<ByteArrayType>(declaration, ["7".into(), "12".into()], None);
        let data = open(&digits).unwrap().target("y").unwrap();
        assert_eq!(data.schema().features()[0].kind.levels().is_some(), is_categorical);
    }
    let values = [b"EU", b"US"].map(|code| code.to_vec().into());
    let file = write_file::<FixedLenByteArrayType>("fixed_len_byte_array(2) x", values, None);
    assert_same(|| open(&file), "x,y\nEU,a\nUS,b\n");
}

#[test]
fn uuids_are_canonical_text() {
    let values = [0x123e4567_e89b_12d3_a456_426614174000_u128, 10];
    let values = values.map(|value| value.to_be_bytes().to_vec().into());
    let file =
        write_file::<FixedLenByteArrayType>("fixed_len_byte_array(16) x (UUID)", values, None);
    let data = train(&file).unwrap();
    let mut batches = open(&file).unwrap().batches(data.schema(), &["x".into()]).unwrap();
    let batch = batches.next().unwrap().unwrap();
    assert_eq!(
        [0, 1].map(|row| batch.kept[0].label(row).unwrap()),
        ["123e4567-e89b-12d3-a456-426614174000", "00000000-0000-0000-0000-00000000000a"]
    );
}

#[test]
fn a_pandas_index_is_not_a_feature() {
    for (pandas, is_index) in [
        (r#"{"index_columns": ["x"]}"#, true),
        (r#"{"index_columns": [{"kind": "range", "name": "x"}]}"#, false),
        ("[not JSON", false),
    ] {
        let file = write_file::<Int64Type>("int64 x", [7, 3], Some(pandas));
        assert_eq!(
            train(file).is_err_and(|error| error.to_string().contains("saved index")),
            is_index
        );
    }
}
