//! Parquet files and Arrow batches give the same result as the clean CSV file.

mod common;

use std::sync::Arc;

use arboret_data::Column;
use arboret_io::{OutputFile, ReadOptions, TableWriter, read_csv};
use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::*;
use common::*;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

fn write_parquet(batch: &RecordBatch, compression: Compression) -> Vec<u8> {
    let properties = WriterProperties::builder().set_compression(compression).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

/// A table whose feature is `x`, and whose class `y` alternates.
fn create_batch(x: impl Array + 'static) -> RecordBatch {
    let y = StringArray::from_iter_values((0..x.len()).map(|row| ["a", "b"][row % 2]));
    let columns = [("x", Arc::new(x) as ArrayRef, true), ("y", Arc::new(y), false)];
    RecordBatch::try_from_iter_with_nullable(columns).unwrap()
}

fn create_file(x: impl Array + 'static) -> Vec<u8> {
    write_parquet(&create_batch(x), Compression::UNCOMPRESSED)
}

#[track_caller]
fn assert_reads_as(x: impl Array + 'static, cells: &[&str]) {
    let (batch, clean) = (create_batch(x), create_table_with_x(',', cells));
    let file = write_parquet(&batch, Compression::SNAPPY);
    assert_same(|| open(&file), &clean);
    let pieces = || [batch.slice(0, 0), batch.slice(0, 1), batch.slice(1, cells.len() - 1)].map(Ok);
    let batches = || RecordBatchIterator::new(pieces(), batch.schema());
    assert_same(|| ReadOptions::default().read_arrow("t", batches()), &clean);
}

#[test]
fn numbers() {
    assert_reads_as(Float64Array::from(vec![Some(0.1), None, Some(f64::NAN)]), &["0.1", "", ""]);
    assert_reads_as(Float32Array::from(vec![0.5, -2.0]), &["0.5", "-2"]);
    assert_reads_as(UInt8Array::from(vec![Some(255), None]), &["255", ""]);
    assert_reads_as(DurationMillisecondArray::from(vec![1500, 2]), &["1.5", "0.002"]);
    let decimals = Decimal128Array::from(vec![Some(-110), None, Some(12345678901234567890123)]);
    let cells = ["-1.10", "", "123456789012345678901.23"];
    assert_reads_as(decimals.with_precision_and_scale(30, 2).unwrap(), &cells);
    let keys = Int8Array::from(vec![Some(1), None, Some(0)]);
    let dictionary = DictionaryArray::new(keys, Arc::new(Int64Array::from(vec![7, 9])));
    let data = train(create_file(dictionary)).unwrap();
    assert_eq!(format_feature(&data, 0), ["9", "", "7"]);
    assert!(data.schema().features()[0].kind.levels().is_some(), "a dictionary is categorical");

    let options = ReadOptions { missing: vec!["-999".into()], ..Default::default() };
    let reader = open_with(create_file(Int32Array::from(vec![-999, 1])), &options).unwrap();
    assert_eq!(format_feature(&reader.target("y").unwrap(), 0), ["", "1"]);
}

#[test]
fn text_and_booleans() {
    let cells = [" red", "NA", "None", "red"];
    assert_reads_as(LargeStringArray::from(cells.to_vec()), &cells);
    assert_reads_as(StringArray::from(vec!["1,5", "2"]), &["1,5", "2"]);
    let levels: DictionaryArray<Int8Type> = [Some("v"), None, Some("u")].into_iter().collect();
    assert_reads_as(levels, &["v", "", "u"]);
    assert_reads_as(
        BooleanArray::from(vec![Some(true), None, Some(false)]),
        &["true", "", "false"],
    );
    assert_rejected(train(create_file(NullArray::new(2))), &["\"x\" (has no values)"]);
    assert_eq!(open("PAR1,y\n1,a\n").unwrap().names(), ["PAR1", "y"]);
}

#[test]
fn dates_and_times() {
    let days = Date32Array::from(vec![Some(19_753), None, Some(-1), Some(2_932_896)]);
    assert_reads_as(days, &["2024-01-31", "", "1969-12-31", "9999-12-31"]);
    assert_reads_as(Time64MicrosecondArray::from(vec![1_250_000, 0]), &["00:00:01.25", "00:00"]);
    let stamps = TimestampMillisecondArray::from(vec![1_706_677_200_500, 0]);
    assert_reads_as(stamps.clone(), &["2024-01-31 05:00:00.5", "1970-01-01"]);
    let cells = ["2024-01-31T10:30:00.5+05:30", "1970-01-01T00:00:00Z"];
    assert_reads_as(stamps.with_timezone("Asia/Kolkata"), &cells);
}

#[test]
fn each_compression() {
    let batch = create_batch(Int32Array::from(vec![4, 2]));
    for compression in [
        Compression::ZSTD(Default::default()),
        Compression::GZIP(Default::default()),
        Compression::BROTLI(Default::default()),
        Compression::LZ4,
        Compression::LZ4_RAW,
    ] {
        assert_same(|| open(write_parquet(&batch, compression)), "x,y\n4,a\n2,b\n");
    }
}

#[test]
fn long_integers_keep_their_digits() {
    let ids = ["9007199254740992", "9007199254740993"];
    let file = create_file(Int64Array::from(vec![1 << 53, (1 << 53) + 1]));
    let (data, _) = train_with(&file, |options| options.categorical = vec!["x".into()]).unwrap();
    assert_eq!(format_feature(&data, 0), ids);
    let mut batches = open(&file).unwrap().batches(data.schema(), &["x".into()]).unwrap();
    let batch = batches.next().unwrap().unwrap();
    assert_eq!([0, 1].map(|row| batch.kept[0].label(row).unwrap()), ids);
    assert_eq!([0, 1].map(|row| batch.rows.get(row, 0) as usize), [0, 1]);
    assert_rejected(open(&file).unwrap().target("x"), &["`task"]);
}

#[test]
fn nested_and_binary_columns_are_rejected_only_when_used() {
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1)]), None]);
    let bytes = BinaryArray::from_vec(vec![b"\xff", b""]);
    for (odd, what) in [(Arc::new(lists) as ArrayRef, "nested"), (Arc::new(bytes), "binary")] {
        let plain = create_batch(Int32Array::from(vec![4, 2]));
        let columns = [("odd", odd), ("x", plain["x"].clone()), ("y", plain["y"].clone())];
        let file =
            write_parquet(&RecordBatch::try_from_iter(columns).unwrap(), Compression::SNAPPY);
        assert_rejected(train(&file), &["\"odd\"", what, "`ignore`"]);
        let (data, _) = train_with(&file, |options| options.ignore = vec!["odd".into()]).unwrap();
        assert_eq!(format_feature(&data, 0), ["4", "2"]);
        assert_eq!(open(&file).unwrap().rows(data.schema()).unwrap().n_rows(), 2);
    }
}

#[test]
fn long_files_are_streamed_and_name_the_row() {
    let schema = train("x,y\n1,a\n2,b\n").unwrap().schema().clone();
    let file = create_file(Int32Array::from_iter_values(0..1_100_000));
    let batches: Vec<_> = open(file).unwrap().batches(&schema, &[]).unwrap().flatten().collect();
    let values = batches.iter().flat_map(|b| (0..b.rows.n_rows()).map(|row| b.rows.get(row, 0)));
    assert!(batches.len() > 1 && values.map(|value| value as i32).eq(0..1_100_000));

    let cells = (1..=40_000).map(|row| if row == 39_000 { "lots" } else { "1" });
    let file = create_file(StringArray::from_iter_values(cells));
    assert_rejected(train(&file), &["row 39000, column \"x\"", "lots"]);
    assert_rejected(open(&file).unwrap().rows(&schema), &["row 39000, column \"x\""]);
    assert_rejected(train(create_file(Int32Array::from(Vec::<i32>::new()))), &["no rows"]);
}

#[test]
fn damaged_files_are_read_or_rejected_by_name() {
    let file = write_parquet(&create_batch(Int32Array::from(vec![4, 2, 4])), Compression::SNAPPY);
    for index in 8..file.len() {
        assert_rejected(train(&file[..index]), &["damaged"]);
        let mut flipped = file.clone();
        flipped[index] ^= 1 << (index % 8);
        match train(flipped) {
            Ok(data) => assert!(data.n_rows() <= 3),
            Err(error) => assert_eq!(error.file, "t.csv"),
        }
    }
}

#[test]
fn a_page_that_declares_a_huge_size_is_rejected_before_it_is_decompressed() {
    let batch = create_batch(Int32Array::from_iter_values(0..100));
    let mut file = write_parquet(&batch, Compression::SNAPPY);
    // The first page header follows the magic number: its type, then its size as a zigzag varint.
    assert_eq!(file[4..9], [0x15, 0x04, 0x15, 0xa0, 0x06]);
    // The declared size grows by 3 bytes, and the page's data loses as many.
    file.splice(7..9, [0xfe, 0xff, 0xff, 0xff, 0x0f]);
    file.drain(100..103);
    assert_rejected(train(file), &["2147483647 uncompressed bytes in a Parquet page", "16777216"]);
}

#[test]
fn written_tables_read_back() {
    let directory = tempfile::tempdir().unwrap();
    let writer = |name: &str| {
        let output = OutputFile::create(directory.path().join(name), [""; 0])?;
        TableWriter::new(output, vec!["x".into(), "y".into()])
    };
    let mut table = writer("out.PARQUET").unwrap();
    for (x, y) in [(0.1, "=a"), (f64::NAN, "b")] {
        table.write(&[Column::Numeric(vec![x]), Column::categorical([Some(y)])]).unwrap();
    }
    table.commit().unwrap();
    assert_same(|| read_csv(directory.path().join("out.PARQUET")), "x,y\n0.1,=a\n,b\n");
    assert_rejected(writer("out.xlsx"), &["out.xlsx", ".csv or .parquet"]);
}
