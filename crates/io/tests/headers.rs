//! Files without a header, and headers that resemble data.

mod common;

use arboret_io::{Layout, ReadOptions};
use common::*;

const ROWS: &str = "1.5,red,a\n-2,blue,b\n4.25,red,a\n";

fn create_options(names: &[&str]) -> ReadOptions {
    let names: Vec<String> = names.iter().map(|&name| name.into()).collect();
    ReadOptions { no_header: names.is_empty(), names, ..Default::default() }
}

#[test]
fn no_header_numbers_the_columns_and_keeps_the_first_row() {
    for title in ["", "# a comment, of two cells\n", "Survey\n\n"] {
        let open_file = || open_with(format!("{title}{ROWS}"), &create_options(&[])).unwrap();
        assert_eq!(open_file().names(), ["1", "2", "3"]);
        let data = open_file().target("3").unwrap();
        assert_eq!(format_feature(&data, 0), ["1.5", "-2", "4.25"]);
        let (_, summary) = open_file().labelled(data.schema(), None).unwrap();
        assert!(matches!(summary.layout, Layout::Text { header_line: None, .. }));
    }
}

#[test]
fn names_must_match_the_column_count() {
    let clean = format!("x,z,y\n{ROWS}");
    for rows in [ROWS.to_owned(), ROWS.replace('\n', ",\n"), ROWS.replace(',', "  ")] {
        assert_same(|| open_with(&rows, &create_options(&["x", "z", "y"])), &clean);
    }
    assert_rejected(open_with(ROWS, &create_options(&["x", "y"])), &["`names`", "2 for 3"]);
    assert_rejected(open_with(ROWS, &create_options(&["w", "x", "z", "y"])), &["4 for 3"]);
    let options = create_options(&["x", "z", "y"]);
    assert_rejected(open_with(&clean, &options), &["line 1", "repeats the header"]);
    let options = ReadOptions { header_line: Some(1), ..options };
    assert_rejected(open_with(ROWS, &options), &["`header_line`", "`names`"]);
}

#[test]
fn a_sparse_first_row_is_not_a_title() {
    let options = create_options(&[]);
    let data = open_with("1,2,3,4,a\n5,6,7,8,b\n", &options).unwrap().target("5").unwrap();
    let file = ",,,\n9,,,\n1,2,3,4\n5,6,7,8\n";
    let rows = open_with(file, &options).unwrap().rows(data.schema()).unwrap();
    assert_eq!((rows.n_rows(), rows.get(1, 0)), (4, 9.0));
}

#[test]
fn a_first_row_of_data_is_rejected_until_it_is_confirmed() {
    for file in [
        ROWS,
        "5.1,3.5,rare\n4.9,3,a\n4.7,3.2,a\n4.6,3.1,a\n",
        "1,2,3\n4,5,6\n7,8,9\n",
        "0,1\n1,0\n0,1\n0,0\n",
        "1,2,3,a\n4,5,6,b\n7,8,9,a\n",
        "low,high,yes\nlow,low,no\nhigh,high,yes\n",
        "?,2.5,a\n1,3.5,b\n2,4.5,c\n",
        "Ada,1990,2005\nBob,1985,2001\n",
        "2024-01-31;$5\n2024-02-01;$7\n",
        "1.5 2.5 a\n3.5 4.5 b\n",
        "1.5,2.5\n",
    ] {
        for target in ["1", "y"] {
            let result = open(file).unwrap().target(target);
            assert_rejected(result, &["line 1", "`no_header`", "`header_line = 1`"]);
        }
        let options = ReadOptions { header_line: Some(1), ..Default::default() };
        assert!(file.starts_with(&open_with(file, &options).unwrap().names()[0]));
    }
    assert_rejected(train("Ada,London\nBob,Paris\n"), &["\"y\"", "`no_header`"]);
}

#[test]
fn numeric_column_names_are_a_header() {
    for (header, rows) in [
        ("0,1,2", "0.5,7,2\n1.5,8,0\n"),
        ("country,2019,2020", "Peru,1.5,2\nChad,3,4\n"),
        ("country,2020", "Peru,1.5\nChad,3\n"),
        ("1,2,3,class", "1,2,3,a\n4,5,6,b\n"),
        ("900,902,904,class", "0.1,0.2,0.3,a\n0.4,0.5,0.6,b\n"),
        ("id,10,25,70", "1,2,3,4\n5,6,7,8\n"),
        ("country,1/22/20,1/23/20", "Peru,1,2\nChad,3,4\n"),
        ("x,y", "u,y\nv,n\nu,n\nv,y\n"),
    ] {
        let reader = open(format!("{header}\n{rows}")).unwrap();
        assert_eq!(reader.names().join(","), header);
        assert_rejected(reader.target("absent"), &["no column named"]);
    }
}

#[test]
fn a_known_name_confirms_a_header_that_looks_like_data() {
    let spectra = "0.5,1.25,3.1,y\n0.1,0.2,0.3,a\n0.4,0.5,0.6,b\n";
    assert_eq!(train(spectra).unwrap().n_rows(), 2);
    assert_rejected(open(ROWS).unwrap().target("a"), &["`no_header`"]);

    let data = train("rain,y\ndry,a\nwet,b\n").unwrap();
    let rows = open("rain\nrain\nwet\nrain\n").unwrap().rows(data.schema()).unwrap();
    assert_eq!(rows.n_rows(), 3);
    assert_rejected(open("wet\nwet\ndry\nwet\n").unwrap().rows(data.schema()), &["`no_header`"]);
}
