//! Directories of Parquet files.

use std::fs;
use std::sync::Arc;

use arboret_io::read_csv;
use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use tempfile::TempDir;

use crate::common::{assert_rejected, assert_same};
use crate::comparison::write_parquet;

fn create_batch(x: ArrayRef) -> RecordBatch {
    let y = StringArray::from_iter_values((0..x.len()).map(|row| ["a", "b"][row % 2]));
    RecordBatch::try_from_iter([("x", x), ("y", Arc::new(y))]).unwrap()
}

fn create_directory(parts: &[(&str, &[f64])]) -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    for (name, x) in parts {
        write_parquet(
            &directory.path().join(name),
            &create_batch(Arc::new(Float64Array::from(x.to_vec()))),
        );
    }
    directory
}

#[test]
fn files_are_read_in_natural_order_without_auxiliary_files() {
    let directory = create_directory(&[
        ("part.10.parquet", &[5.5]),
        ("part.0.parquet", &[]),
        ("part.2.parquet", &[3.5, 4.5]),
        ("part.1.parquet", &[1.5, 2.5]),
    ]);
    for name in ["_SUCCESS", "_metadata", ".part.1.parquet.crc", "part.2.parquet.crc"] {
        fs::write(directory.path().join(name), "not Parquet").unwrap();
    }
    fs::create_dir(directory.path().join("_temporary")).unwrap();
    assert_same(|| read_csv(directory.path()), "x,y\n1.5,a\n2.5,b\n3.5,a\n4.5,b\n5.5,a\n");
}

#[test]
fn row_numbers_continue_across_files() {
    let directory = create_directory(&[("0", &[1.5, 2.5]), ("1", &[3.5, 1e200])]);
    assert_rejected(read_csv(directory.path()).unwrap().target("x"), &["row 4"]);
}

#[test]
fn invalid_directories_are_rejected_by_the_name_of_the_entry() {
    assert_rejected(read_csv(create_directory(&[]).path()), &["no Parquet files"]);

    let directory = create_directory(&[("a.parquet", &[1.5])]);
    let other_path = directory.path().join("b.parquet");
    write_parquet(&other_path, &create_batch(Arc::new(Int64Array::from(vec![1]))));
    assert_rejected(
        read_csv(directory.path()),
        &["b.parquet: column 1", "Int64", "Float64", "a.parquet"],
    );
    fs::write(&other_path, "x,y\n1,a\n").unwrap();
    assert_rejected(read_csv(directory.path()), &["b.parquet: ", "Parquet"]);

    for (name, expected) in
        [("year=2026", "Hive"), ("_year=2026", "Hive"), ("nested", "not a file")]
    {
        let directory = create_directory(&[("a.parquet", &[1.5])]);
        fs::create_dir(directory.path().join(name)).unwrap();
        assert_rejected(read_csv(directory.path()), &[name, expected]);
    }
}
