//! How `train` interprets columns, and how the saved model reads later files.

use crate::{TestDirectory, assert_contains, generate_table};

/// Trains a CART tree on `training`, and returns its report followed by its notes.
fn train(directory: &TestDirectory, training: &str, flags: &str) -> String {
    let command = format!("train train.csv --target y --model cart -o model {flags}");
    directory.write("train.csv", training).run_with_exit_code(&command, 0).concat()
}

/// The predictions for `rows`, separated by spaces, and the notes.
fn predict(directory: &TestDirectory, rows: &str) -> (String, String) {
    let [output, notes] =
        directory.write("new.csv", rows).run_with_exit_code("predict model new.csv", 0);
    (output.lines().skip(1).collect::<Vec<_>>().join(" "), notes)
}

#[test]
fn the_model_keeps_each_columns_format() {
    let directory = TestDirectory::new();
    train(&directory, "x\tz\ty\n2.500,5\t0.5\thigh\n3\t0.5\tlow\n", "");
    assert_eq!(predict(&directory, "x\tz\n1.300\t0.5\n").0, "high");
    train(&directory, "x\tz\ty\n2.500,5\t0,5\thigh\n3\t0,5\tlow\n", "");
    assert_eq!(predict(&directory, "x\tz\n1.300\t1\n").0, "high");
    assert_eq!(predict(&directory, "x,z\n1.300,0.5\n").0, "low", "z shows another locale");
    train(&directory, "x,y\n13/01/2024,winter\n20/04/2024,spring\n", "");
    assert_eq!(predict(&directory, "x\n01/04/2024\n").0, "spring");
}

#[test]
fn a_marker_matches_by_value_and_an_unused_one_is_noted() {
    let directory = TestDirectory::new();
    let training = "x,y\n1,low\n2,low\n8,high\n-999.0,high\n";
    let report = train(&directory, training, "--missing -999 --missing -99");
    assert_contains(&report, &["1 to 8", "--missing \"-99\" matches no cell"]);
    assert!(!report.contains("\"-999\" matches"), "{report}");
    assert_eq!(predict(&directory, "x\n-999\n-9.99e2\n-998\n").0, "high high low");
}

#[test]
fn unknown_categories_are_reported_and_follow_the_heavier_child() {
    let directory = TestDirectory::new();
    train(&directory, "x,n,y\na,1,common\na,1,common\na,1,common\nb,1,rare\n,1,rare\n", "");
    let (predictions, notes) = predict(&directory, "x,n\nnew,1\n,1\nother,1\nnew,1\n");
    assert_eq!(predictions, "common rare common common");
    assert_contains(
        &notes,
        &["column \"x\" has unknown categories in 3 rows", "\"new\", \"other\""],
    );
}

#[test]
fn ordinal_columns_are_split_in_order() {
    let directory = TestDirectory::new();
    let training = "size,y\nlow,a\nlow,a\nmid,a\nhuge,b\n";
    let report = train(&directory, training, "--ordinal size=low,mid,high,huge,giant");
    assert_contains(&report, &["5 ordered categories", "size <= high"]);
    assert_eq!(predict(&directory, "size\ngiant\nMID\nodd\n").0, "b a a");
    let command = "train train.csv --target y --ordinal";
    directory.assert_fails(&format!("{command} size=low,mid"), 1, "\"huge\" is not among");
    directory.assert_fails(&format!("{command} size"), 2, "size=low,mid,high");
}

#[test]
fn units_and_placeholders_are_read_in_features_and_targets() {
    let directory = TestDirectory::new();
    let create_row = |row: usize| match row % 7 {
        0 => "-,36 months,-".into(),
        1 => format!("-,60 months,\"${},200.5\"", row + 1),
        _ => format!("{row}.90%,{} months,\"${},200.5\"", 36 + row % 2 * 24, row + 1),
    };
    let report = train(&directory, &generate_table("rate,term,y", 280, create_row), "");
    let notes = ["unit \"%\"", "unit \"months\"", "unit \"$\"", "placeholders in 40 rows"];
    assert_contains(&report, &notes);
    assert_contains(&report, &["regression", "left out 40 rows with no target"]);
    assert_eq!(predict(&directory, "rate,term\n2.90%,36 months\n").0, "3200.5");
    assert!(directory.run_json("evaluate model train.csv")["r2"].as_f64().unwrap() > 0.8);
}

#[test]
fn every_faulty_column_is_reported_in_one_run() {
    let directory = TestDirectory::new();
    let rows = "a,b,c,y\n1,GPL,1 kg,1\n2,Gpl,2 kg,2\noops,GPL,3 lb,3\n";
    let [_, errors] =
        directory.write("t.csv", rows).run_with_exit_code("train t.csv --target y", 1);
    assert_eq!(errors.lines().filter(|line| line.starts_with("error: t.csv")).count(), 4);
    assert_contains(&errors, &["line 4, column \"a\"", "--merge-spellings", "units", "--task"]);

    train(&directory, "a,b,y\n1,2,u\n3,4,v\n", "");
    let [_, errors] =
        directory.write("t.csv", "a,b\nx,1\n1,z\n").run_with_exit_code("predict model t.csv", 1);
    assert_contains(&errors, &["line 2, column \"a\"", "line 3, column \"b\""]);
}

#[test]
fn empty_rows_are_predicted_unless_they_are_padding() {
    let directory = TestDirectory::new();
    train(&directory, "x,z,y\n1,1,a\n2,1,a\n5,1,b\n", "");
    assert_eq!(predict(&directory, "x,z\n5,1\n,\n"), ("b a".into(), String::new()));
    assert_eq!(predict(&directory, "x,z\n,\n5,\n,\n,\n").0, "a b a a");
    assert_eq!(predict(&directory, "x,z\n,\n,\n").0, "a a");
    let (predictions, notes) = predict(&directory, "x,z\n5,\n,\n,\n");
    assert_eq!(predictions, "b");
    assert_contains(&notes, &["skipped 2 empty rows"]);
}

#[test]
fn spellings_are_merged_on_request() {
    let directory = TestDirectory::new();
    let training = "x,y\nGPL,Open\nGpl,open\nGPL,open\nEULA,closed\n";
    assert_contains(
        &train(&directory, training, "--merge-spellings"),
        &["2 categories EULA, GPL", "2 classes"],
    );
    assert_eq!(predict(&directory, "x\nGpl\n"), ("open".into(), String::new()));
}

#[test]
fn saved_indexes_and_shuffled_counters_are_not_features() {
    let directory = TestDirectory::new();
    let list_left_out = |name: &str, get_value: fn(usize) -> usize| {
        let create_row = |row| format!("{},{},{}", get_value(row), row % 3, row % 2);
        directory.write("t.csv", generate_table(&format!("{name},x,y"), 100, create_row));
        directory.run_json("train t.csv --target y --trees 1")["left_out"]
            .as_object()
            .unwrap()
            .len()
    };
    let shuffled: fn(usize) -> usize = |row| row * 37 % 100;
    let scattered: fn(usize) -> usize = |row| row * 370 % 1009;
    for name in ["Unnamed: 0", "...1", "index", "PassengerId", "customer_id"] {
        assert_eq!(list_left_out(name, scattered), 1, "{name}");
    }
    assert_eq!(list_left_out("anything", shuffled), 1);
    assert_eq!(list_left_out("paid", scattered), 0);
    assert_eq!(list_left_out("year", |row| 1900 + row), 0);
    assert_eq!(list_left_out("store_id", |row| row % 7), 0);
}
