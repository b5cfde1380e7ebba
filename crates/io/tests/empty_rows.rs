//! Empty rows get a prediction, and are skipped in training and evaluation.

mod common;

use arboret_io::{LeftOut, read_csv};
use common::*;

/// The values of `x` that a model of `training_file` receives from `file`.
fn read_x(training_file: &str, file: &str) -> Vec<String> {
    let data = train(training_file).unwrap();
    let batches = open(file).unwrap().batches(data.schema(), &["x".into()]).unwrap();
    let mut values = Vec::new();
    for batch in batches.map(Result::unwrap) {
        values.extend((0..batch.rows.n_rows()).map(|row| batch.rows.get(row, 0).to_string()));
    }
    values
}

#[test]
fn a_row_of_delimiters_gets_a_prediction() {
    let read = |file| read_x("x,z,y\n1,2,a\n3,4,b\n", file);
    assert_eq!(read("x,z\n1.5,1\n,\n4.5,1\n"), ["1.5", "NaN", "4.5"]);
    assert_eq!(read("x\tz\n\t\n1.5\t1\n\t\n"), ["NaN", "1.5", "NaN"]);
    assert_eq!(read("x,z\n1.5,1\n\n  \n\"\", \n4.5,1\n\n"), ["1.5", "NaN", "4.5"]);
}

#[test]
fn an_empty_line_within_one_column_gets_a_prediction() {
    let read = |file: &str| read_x("x,y\n1,a\n3,b\n", file);
    assert_eq!(read("x\r\n\r\n1\r\n\r\n \r\n2\r\n\r\n"), ["NaN", "1", "NaN", "NaN", "2"]);
    assert_eq!(read("x\n1\n\"\"\n"), ["1", "NaN"]);
    // Empty lines fall on both sides of the boundaries between blocks.
    let values = read(&format!("x\n{}7\n", "15\n\n\n\n".repeat(100_000)));
    assert_eq!(values, [["15", "NaN", "NaN", "NaN"].repeat(100_000), vec!["7"]].concat());
}

#[test]
fn a_file_that_is_read_twice_keeps_its_empty_rows() {
    let schema = train("x,y\n1,a\n3,b\n").unwrap().schema().clone();
    let file = tempfile::NamedTempFile::new().unwrap();
    let rows = format!("7,{}\n", "w".repeat(10_000)).repeat(1000);
    std::fs::write(&file, format!("x,padding\n,\n{rows}\"1,234.5\",w\n")).unwrap();
    assert_eq!(read_csv(file.path()).unwrap().rows(&schema).unwrap().n_rows(), 1002);
}

#[test]
fn training_and_evaluation_skip_empty_rows() {
    let rows: String = (0..12).map(|row| format!("{row},{},a\n,,\n", row % 3)).collect();
    let file = format!("id,x,y\n{rows}");
    let (data, summary) = train_with(&file, |_| {}).unwrap();
    assert_eq!((data.n_rows(), summary.rows_without_target), (12, 0));
    assert_eq!(summary.left_out, [("id".into(), LeftOut::Counter)]);
    let (_, summary) = open(&file).unwrap().labelled(data.schema(), None).unwrap();
    assert_eq!(summary.rows_without_target, 0);

    let file = format!("{file}Total,12,\n,,\n");
    assert_rejected(train(&file), &["line 26", "`no_totals`"]);
    assert_rejected(open(&file).and_then(|reader| reader.rows(data.schema())), &["`no_totals`"]);
}
