//! Cells are read, or rejected, alike in training and in prediction.

mod common;

use arboret_io::ReadOptions;
use common::*;
use encoding_rs::{GBK, WINDOWS_1252};

#[test]
fn numbers_missing_values_and_dates() {
    for (delimiter, cells, clean) in [
        (',', &["1,234.5", "2e3"][..], &["1234.5", "2000"][..]),
        (';', &["1.234,5", "2,0E+03"], &["1234.5", "2000"]),
        (',', &["1", "NA", "N/A", "NaN", "null", "?", "#REF!"], &["1", "", "", "", "", "", ""]),
        (',', &["None", "red", "NA"], &["None", "red", ""]),
        (',', &["31/01/2024", "1 Feb 2024"], &["2024-01-31", "2024-02-01"]),
        (',', &["2:30 PM", "9:05"], &["14:30:00", "09:05:00"]),
    ] {
        assert_same(
            || open(create_table_with_x(delimiter, cells)),
            &create_table_with_x(',', clean),
        );
    }
}

#[test]
fn a_given_encoding_overrides_the_detector() {
    for (encoding, words) in [(WINDOWS_1252, ["é", "£", "ÅÄÖ"]), (GBK, ["是", "猫", "A型"])]
    {
        let options = ReadOptions { encoding: Some(encoding.name().into()), ..Default::default() };
        for word in words {
            let clean = create_table_with_x(',', &[word, "other", word]);
            assert_same(|| open_with(encoding.encode(&clean).0, &options), &clean);
        }
    }
    let options = ReadOptions { encoding: Some("gbk".into()), ..Default::default() };
    assert_rejected(open_with(b"x,y\nu,a\n\xff,b\n", &options), &["line 3", "GBK", "`encoding`"]);
}

#[test]
fn errors_are_the_same_in_training_and_prediction() {
    let schema = train("x,z,y\n1,u,a\n2,v,b\n").unwrap().schema().clone();
    for (rows, parts) in [
        ("1,u,a\nlots,v,b\n3,u,a\n", &["line 3", "\"x\"", "lots", "`missing"][..]),
        ("1 lb,u,a\n2 kg,v,b\n3 kg,u,a\n", &["line 2", "\"x\"", "\"1 lb\""]),
        ("kg,,\n1,u,a\n2,v,b\n", &["line 2", "\"x\"", "units", "delete the row"]),
        ("1,u,a\n2,v,b\n,Total,\n", &["line 4", "\"z\"", "`no_totals`"]),
        ("1,u,a\n2,v\n3,u,a\n", &["line 3", "2 cells"]),
        ("", &["no rows"]),
    ] {
        let file = format!("x,z,y\n{rows}");
        assert_rejected(train(&file), parts);
        assert_rejected(open(&file).and_then(|reader| reader.rows(&schema)), parts);
        assert_rejected(open(&file).and_then(|reader| reader.labelled(&schema, None)), parts);
    }
    assert_rejected(open("x,z,x\n1,u,2\n").unwrap().rows(&schema), &["line 1", "\"x\"", "rename"]);
}

#[test]
fn invisible_characters_make_no_new_class() {
    let schema = train("x,y\n1,yes\n2,no\n").unwrap().schema().clone();
    for invisible in ['\u{200b}', '\u{feff}', '\u{ad}', '\u{200e}', '\u{1a}', '.'] {
        let file = format!("x,y\n1,yes\n2,no\n3,yes\n4,yes{invisible}\n");
        assert_rejected(
            train(&file),
            &["line 5", "invisible", &invisible.escape_debug().to_string()],
        );
        let (data, _) = open(&file).unwrap().labelled(&schema, None).unwrap();
        assert_eq!(data.target().codes().unwrap(), [1, 0, 1, 1]);
    }
    assert_same(|| open("x,y\nu,a\nu\0\0,b\nv,a\0\n"), "x,y\nu,a\nu,b\nv,a\n");
}

#[test]
fn other_formats_are_named() {
    assert_rejected(open(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), &[".xls", "save the table as CSV"]);
    assert_rejected(open(b"PK\x03\x04mimetypeapplication/vnd.oasis.opendocument"), &[".ods"]);
    assert_rejected(open("[{\"x\": 1}]"), &["JSON"]);
}

#[test]
fn too_many_classes_are_rejected() {
    let rows: String = (0..10_001).map(|row| format!("1,c{row}\n")).collect();
    assert_rejected(train(format!("x,y\n{rows}")), &["10001 classes", "limit of 10000"]);
}
