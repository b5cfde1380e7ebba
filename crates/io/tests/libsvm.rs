//! libsvm (svmlight) files.

mod common;

use std::io::Write;

use arboret_data::Dataset;
use arboret_io::{ReadOptions, Task, TrainOptions};
use common::{assert_rejected, assert_same, open, open_with, train, train_with};
use flate2::{Compression, write::GzEncoder};

const FILE: &str = "1 1:0.5 3:2\n-1 2:-1e-3\n1\n";
const DENSE: &str = "x1,x2,x3,y\n0.5,0,2,1\n0,-0.001,0,-1\n0,0,0,1\n";

fn list_feature_names(data: &Dataset) -> Vec<String> {
    data.schema().features().iter().map(|field| field.name.clone()).collect()
}

/// The rows of `file` in the schema of `FILE`.
fn read_rows(file: &str) -> Vec<Vec<f64>> {
    let rows = open(file).unwrap().rows(train(FILE).unwrap().schema()).unwrap();
    assert!(rows.as_sparse().is_some());
    (0..rows.n_rows()).map(|row| rows.row(row)).collect()
}

#[test]
fn every_spelling_gives_the_dataset_of_the_dense_table() {
    for file in [
        FILE,
        "+1 3:2 1:.5\n-1.0 2:-0.001 3:0\n1.0 \n",
        "\u{feff}# a, \"comment\r\n1 qid:7 1:0.5 3:+2 # 4:1\r\n\r\n-1\tqid:7\t2:-1E-3\r\n1 qid:8",
        "  1   1:0.5  03:2.0\r-1 2:-1e-3#\r1\r\r",
    ] {
        assert_same(|| open(file), DENSE);
    }
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(FILE.as_bytes()).unwrap();
    let compressed = encoder.finish().unwrap();
    assert_same(|| open(&compressed), DENSE);
    let options = ReadOptions { no_header: true, ..ReadOptions::default() };
    assert_same(|| open_with(FILE, &options), DENSE);
    assert_eq!(train(FILE).unwrap().features().as_sparse().unwrap().count_entries(), 3);
}

#[test]
fn features_are_named_after_their_indices() {
    assert_eq!(list_feature_names(&train("1 2:1\n0 3:1\n").unwrap()), ["x1", "x2", "x3"]);
    let zero_based = train("1 0:4\n0 2:1\n").unwrap();
    assert_eq!(list_feature_names(&zero_based), ["x0", "x1", "x2"]);
    assert_eq!(open("1 1:7\n").unwrap().rows(zero_based.schema()).unwrap().row(0), [0.0, 7.0, 0.0]);
    assert_eq!(read_rows("1 0:9 2:7 900:9\n"), [[0.0, 7.0, 0.0]]);
    let (_, summary) =
        open("1 0:9 2:7 900:9\n").unwrap().labelled(train(FILE).unwrap().schema(), None).unwrap();
    assert_eq!(summary.ignored_value_count, 2);

    let reordered = train("x3,x1,y\n1,2,a\n3,4,b\n").unwrap();
    assert_eq!(open(FILE).unwrap().rows(reordered.schema()).unwrap().row(0), [2.0, 0.5]);
    let (data, _) = train_with(FILE, |options| options.ignore = vec!["x2".into()]).unwrap();
    assert_eq!(
        (list_feature_names(&data), data.features().row(0)),
        (vec!["x1".into(), "x3".into()], vec![0.5, 2.0])
    );
}

#[test]
fn prediction_needs_no_labels() {
    assert_eq!(read_rows("2:7\n"), [[0.0, 7.0, 0.0]]);
    assert_eq!(
        read_rows("1:1 3:3\n\n# comment\n 2:2\n\n"),
        [[1.0, 0.0, 3.0], [0.0; 3], [0.0, 2.0, 0.0]]
    );
    assert_rejected(train("1:1 3:3\n2:2\n"), &["lacks its target"]);
}

#[test]
fn missing_values_and_labels_are_counted() {
    let options = ReadOptions { missing: vec!["-999".into()], ..ReadOptions::default() };
    let table = open_with("1 1:nan 2:1\n2:5\n0 1:-999 2:3\n", &options).unwrap();
    let (data, summary) = table.training(&TrainOptions::new("y")).unwrap();
    assert_eq!((data.n_rows(), summary.rows_without_target), (2, 1));
    assert_eq!((summary.features[0].missing, data.features().get(1, 1)), (2, 3.0));
    let options = ReadOptions { missing: vec!["0".into()], ..ReadOptions::default() };
    assert_rejected(open_with(FILE, &options).unwrap().target("y"), &["`missing = 0`"]);
}

#[test]
fn errors_name_the_line_and_the_token() {
    for (line, token, cause) in [
        ("1 2:abc", "2:abc", "a number"),
        ("1 2:", "2:", "a number"),
        ("1 2:1 7", "7", "index:value"),
        ("1 -2:1", "-2:1", "an index"),
        ("1 1000001:1", "1000001:1", "limit of 1000000"),
        ("1 99999999999999999999:1", "99999999999999999999:1", "limit of 1000000"),
        ("1 2:1 3:1 2:5", "2:5", "only once"),
        ("1 qid:a", "qid:a", "query ID"),
        ("spam 2:1", "spam", "numeric label"),
        ("1,3 2:1", "1,3", "multilabel"),
    ] {
        assert_rejected(
            train(format!("{FILE}{line}\n")),
            &["line 4", &format!("{token:?}"), cause],
        );
    }
}

#[test]
fn columns_that_the_format_lacks_are_rejected() {
    assert_rejected(
        train_with(FILE, |options| options.weight = Some("w".into())),
        &["`weight`", "\"w\""],
    );
    assert_rejected(
        train_with(FILE, |options| options.categorical = vec!["x1".into()]),
        &["`categorical`"],
    );
    assert_rejected(
        train_with(FILE, |options| options.ignore = vec!["x4".into()]),
        &["`ignore`", "x4"],
    );
    assert_rejected(open(FILE).unwrap().target("x1"), &["`target`", "x1"]);
    let named = train("age,y\n1,a\n2,b\n").unwrap();
    assert_rejected(open(FILE).unwrap().rows(named.schema()), &["\"age\"", "libsvm"]);
}

#[test]
fn prediction_streams_batches_with_their_kept_columns() {
    let (row_count, comment) = (9000, "c".repeat(1000));
    let file: String =
        (0..row_count).map(|row| format!("{row} qid:{} 2:{row} # {comment}\n", row % 5)).collect();
    let (data, _) = train_with(FILE, |options| options.task = Some(Task::Regression)).unwrap();
    let keep = ["y", "qid", "x2"].map(String::from);
    let (mut batch_count, mut row_index) = (0, 0);
    for batch in open(&file).unwrap().batches(data.schema(), &keep).unwrap() {
        let batch = batch.unwrap();
        for row in 0..batch.rows.n_rows() {
            assert_eq!(batch.rows.row(row), [0.0, f64::from(row_index), 0.0]);
            let kept: Vec<_> = batch.kept.iter().map(|column| column.label(row).unwrap()).collect();
            assert_eq!(kept, [row_index, row_index % 5, row_index].map(|value| value.to_string()));
            row_index += 1;
        }
        batch_count += 1;
    }
    assert_eq!((row_index, batch_count), (row_count, 2));
    assert_rejected(open(file + "1 2:x\n").unwrap().rows(data.schema()), &["line 9001"]);
}
