#![allow(dead_code, reason = "each test file uses some of these")]

use std::io::Cursor;

use arboret_data::Dataset;
use arboret_io::{ReadOptions, Reader, Result, Summary, TrainOptions};

pub fn open_with(file: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Reader> {
    options.read("t.csv", Cursor::new(file.as_ref().to_vec()))
}

pub fn open(file: impl AsRef<[u8]>) -> Result<Reader> {
    open_with(file, &ReadOptions::default())
}

/// Trains on the column `y`.
pub fn train(file: impl AsRef<[u8]>) -> Result<Dataset<'static>> {
    open(file)?.target("y")
}

pub fn train_with(
    file: impl AsRef<[u8]>,
    change: impl FnOnce(&mut TrainOptions),
) -> Result<(Dataset<'static>, Summary)> {
    let mut options = TrainOptions::new("y");
    change(&mut options);
    open(file)?.training(&options)
}

/// A table whose feature `x` has these cells, and whose class `y` alternates.
pub fn create_table_with_x(delimiter: char, cells: &[&str]) -> String {
    let row = |(index, cell)| format!("\"{cell}\"{delimiter}{}\n", ["a", "b"][index % 2]);
    format!("x{delimiter}y\n") + &cells.iter().enumerate().map(row).collect::<String>()
}

/// A feature's values as they would be printed.
pub fn format_feature(data: &Dataset, feature: usize) -> Vec<String> {
    let kind = &data.schema().features()[feature].kind;
    (0..data.n_rows()).map(|row| kind.format(data.features().get(row, feature))).collect()
}

#[track_caller]
pub fn assert_rejected<T>(result: Result<T>, parts: &[&str]) {
    let Err(error) = result else { panic!("accepted, but expected {parts:?}") };
    let message = error.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}\nlacks one of {parts:?}");
}

/// Checks that a table gives the clean file's dataset, in training and against its schema.
#[track_caller]
pub fn assert_same(table: impl Fn() -> Result<Reader>, clean: &str) {
    let clean = train(clean).unwrap();
    let bits = |rows: &arboret_data::Rows| {
        let row = |row| rows.row(row).into_iter().map(|value| format!("{value:?}")).collect();
        (0..rows.n_rows()).map(row).collect::<Vec<Vec<_>>>()
    };
    let (matched, _) = table().unwrap().labelled(clean.schema(), None).unwrap();
    for data in [table().unwrap().target("y").unwrap(), matched] {
        assert_eq!(data.schema(), clean.schema());
        assert_eq!(bits(data.features()), bits(clean.features()));
        assert_eq!(data.target().codes(), clean.target().codes());
    }
    let batch = table().unwrap().batches(clean.schema(), &[]).unwrap().next().unwrap().unwrap();
    assert_eq!(bits(&batch.rows), bits(clean.features()));
}
