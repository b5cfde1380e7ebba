//! Formats other than CSV, in and out.

use crate::{PENGUINS, TestDirectory, assert_contains};

#[test]
fn predictions_written_as_parquet_are_a_table_again() {
    let directory = TestDirectory::with_model(&format!("{PENGUINS} --trees 5"));
    let predict = "predict model @datasets/penguins.csv --proba --keep island";
    directory.run(&format!("{predict} -o out.csv"));
    directory.run(&format!("{predict} -o out.parquet"));
    assert!(directory.read("out.parquet").starts_with(b"PAR1"));

    // The format is detected from the content, and not from the name.
    directory.write("renamed.csv", directory.read("out.parquet"));
    let train = "--target prediction --model cart -o";
    directory.run(&format!("train out.csv {train} from-text"));
    let output =
        directory.run_with_exit_code(&format!("train renamed.csv {train} from-parquet"), 0);
    assert_contains(&output.concat(), &["(Parquet)"]);
    assert_eq!(directory.read("from-text"), directory.read("from-parquet"));
    assert_eq!(
        directory.run("predict from-text out.parquet"),
        directory.run("predict from-text out.csv")
    );
}

#[test]
fn formats_that_are_not_read_or_written_are_named() {
    let directory = TestDirectory::with_model(&format!("{PENGUINS} --trees 5"));
    directory.assert_fails(
        "predict model @datasets/penguins.csv -o out.xlsx",
        1,
        ".csv or .parquet",
    );
    directory.write("old.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1");
    directory.assert_fails("train old.xls --target y", 1, "save the table as CSV");
    directory.write("truncated.xlsx", b"PK\x03\x04\x14\0");
    directory.assert_fails(
        "predict model truncated.xlsx --sheet Data",
        1,
        "the workbook is damaged",
    );
}
