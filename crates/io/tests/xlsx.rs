//! A sheet gives the same result as the clean CSV file.

mod common;

use std::io::{Cursor, Write};

use arboret_io::ReadOptions;
use common::*;
use zip::write::SimpleFileOptions;

fn create_archive(parts: &[(String, String)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        let options = SimpleFileOptions::default().compression_level(Some(2));
        archive.start_file(name.as_str(), options).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Rows are lines, and cells are split at `|`. `@` marks a date's serial number, `#` an error,
/// and `=` a formula with no saved value.
fn create_sheet(table: &str) -> String {
    let cell = |(column, text): (char, &str), row: usize| match text.as_bytes() {
        [] => String::new(),
        [b'@', ..] => format!(r#"<c r="{column}{row}" s="1"><v>{}</v></c>"#, &text[1..]),
        [b'=', ..] => format!(r#"<c r="{column}{row}"><f>{}</f><v/></c>"#, &text[1..]),
        [b'#', ..] => format!(r#"<c r="{column}{row}" t="e"><v>{text}</v></c>"#),
        _ if text.parse::<f64>().is_ok() => format!(r#"<c r="{column}{row}"><v>{text}</v></c>"#),
        _ => format!(r#"<c r="{column}{row}" t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    let row = |(row, line): (usize, &str)| {
        let cells: String = ('A'..).zip(line.split('|')).map(|index| cell(index, row)).collect();
        format!(r#"<row r="{row}">{cells}</row>"#)
    };
    let rows: String = (1..).zip(table.lines()).map(row).collect();
    format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")
}

/// The sheets are called S1, S2 and so on.
fn create_workbook(sheets: &[String]) -> Vec<u8> {
    const TYPES: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let each = |item: &dyn Fn(usize) -> String| (1..=sheets.len()).map(item).collect::<String>();
    let link = |id: usize, kind: &str, target: &str| {
        format!(r#"<Relationship Id="r{id}" Type="{TYPES}/{kind}" Target="{target}"/>"#)
    };
    let links = |links: String| format!("<Relationships>{links}</Relationships>");
    let names = each(&|n| format!(r#"<sheet name="S{n}" sheetId="{n}" r:id="r{n}"/>"#));
    let styles =
        r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>"#;
    let mut parts = vec![
        ("_rels/.rels".into(), links(link(1, "officeDocument", "xl/workbook.xml"))),
        (
            "xl/workbook.xml".into(),
            format!(r#"<workbook xmlns:r="{TYPES}"><sheets>{names}</sheets></workbook>"#),
        ),
        (
            "xl/_rels/workbook.xml.rels".into(),
            links(each(&|n| link(n, "worksheet", &format!("worksheets/{n}.xml")))),
        ),
        ("xl/styles.xml".into(), styles.into()),
    ];
    parts.extend((1..).zip(sheets).map(|(n, xml)| (format!("xl/worksheets/{n}.xml"), xml.clone())));
    create_archive(&parts)
}

fn create_file(table: &str) -> Vec<u8> {
    create_workbook(&[create_sheet(table)])
}

#[test]
fn titles_gaps_dates_and_errors() {
    let table = "Survey\n\n|x|day|time|word|y\n|1.5|@45322|@0.5| red |a\n|#DIV/0!|@45323|@0.25|#N/A|b\n|NA|||None|a";
    let clean = "x,day,time,word,y\n1.5,2024-01-31,12:00,red,a\n,2024-02-01,06:00,,b\n,,,None,a\n";
    assert_same(|| open(create_file(table)), clean);
    let clean = create_table_with_x(',', &["2024-01-31 18:00", "2024-02-01"]);
    assert_same(|| open(create_file("x|y\n@45322.75|a\n@45323|b")), &clean);
}

#[test]
fn numbers_beside_numbers_typed_as_text() {
    assert_same(|| open(create_file("x|y\n1.234|a\n1.000,5|b")), "x,y\n1.234,a\n1000.5,b\n");
}

#[test]
fn the_first_or_a_named_sheet() {
    let file = create_workbook(&[create_sheet("x|y\n1|a\n2|b"), create_sheet("x|y\n3|a\n4|b")]);
    let named = |name: &str| {
        open_with(&file, &ReadOptions { sheet: Some(name.into()), ..Default::default() })
    };
    assert_same(|| open(&file), "x,y\n1,a\n2,b\n");
    assert_same(|| named("s2"), "x,y\n3,a\n4,b\n");
    assert_rejected(named("S3"), &["\"S3\"", "`sheet`", "\"S1\", \"S2\""]);
}

#[test]
fn errors_in_a_default_sheet_list_the_other_sheets() {
    for notes in ["Collected in 2024\nby the field team", "", "Notes", "1|2.5\n3|4.5"] {
        let file = create_workbook(&[create_sheet(notes), create_sheet("x|y\n1|a\n2|b")]);
        assert_rejected(train(file), &["\"S1\"", "`sheet`", "[\"S2\"]"]);
    }
}

#[test]
fn a_sheet_without_a_header() {
    let file = create_file("1.5\n2|red|a\n3|blue|b\n4|red|a");
    assert_rejected(train(&file), &["row 2", "`no_header`"]);
    let options = ReadOptions { no_header: true, ..Default::default() };
    let data = open_with(&file, &options).unwrap().target("3").unwrap();
    assert_eq!(format_feature(&data, 0), ["2", "3", "4"]);
    assert_eq!(open_with(&file, &options).unwrap().rows(data.schema()).unwrap().get(0, 0), 1.5);
    let options = ReadOptions { names: vec!["x".into(), "y".into()], ..Default::default() };
    assert_same(|| open_with(create_file("1|a\n2|b"), &options), "x,y\n1,a\n2,b\n");
    assert_rejected(open_with(&file, &options), &["`names`", "2 for 3"]);
}

#[test]
fn an_empty_row_is_skipped_only_in_training() {
    let file = create_file("x|y\n\n1|a\n\n2|b");
    let (data, summary) = train_with(&file, |_| {}).unwrap();
    assert_eq!((data.n_rows(), summary.rows_without_target), (2, 0));
    let rows = open(&file).unwrap().rows(data.schema()).unwrap();
    let values: Vec<_> = (0..rows.n_rows()).map(|row| rows.get(row, 0).to_string()).collect();
    assert_eq!(values, ["NaN", "1", "NaN", "2"]);
}

#[test]
fn a_formula_without_a_saved_value_is_rejected_if_it_is_used() {
    let file = create_file("=TODAY()\nx|z|y\n1|2|a\n2|=A4*2|b");
    assert_rejected(train(&file), &["row 4, column \"z\"", "formula with no saved value"]);
    let (data, _) = train_with(&file, |options| options.ignore = vec!["z".into()]).unwrap();
    assert_eq!(open(&file).unwrap().rows(data.schema()).unwrap().n_rows(), 2);
    assert_rejected(train(create_file("x|=A1|y\n1|2|a")), &["row 1", "formula"]);

    let saved = create_sheet("x|y\n=1+1|a\n=T(0)|b").replacen("<v/>", "<v>2</v>", 1);
    let saved = saved.replace(r#"r="A3""#, r#"r="A3" t="str""#);
    assert_same(|| open(create_workbook(std::slice::from_ref(&saved))), "x,y\n2,a\n,b\n");
}

fn create_merged_file(table: &str, ranges: &[&str]) -> Vec<u8> {
    let cells: String =
        ranges.iter().map(|range| format!(r#"<mergeCell ref="{range}"/>"#)).collect();
    let end = format!("</sheetData><mergeCells>{cells}</mergeCells>");
    create_workbook(&[create_sheet(table).replace("</sheetData>", &end)])
}

#[test]
fn each_merged_cell_holds_the_value() {
    let table = "Survey\nsite|Sizes\n|x|z|y\nnorth|1|2|a\n|3\nsouth|5|6|b";
    let file = create_merged_file(table, &["A1:D1", "A2:A3", "B2:C2", "A4:A5", "B5:C5", "D4:D5"]);
    assert_same(|| open(&file), "site,x,z,y\nnorth,1,2,a\nnorth,3,3,a\nsouth,5,6,b\n");
    let spaced = create_merged_file("x||y\n1||a\n2||b", &["A1:B1", "A2:B2", "A3:B3"]);
    assert_same(|| open(&spaced), "x,y\n1,a\n2,b\n");
    let huge = create_merged_file("x|y\n1|a", &["A2:XFD1048576"; 6]);
    assert_rejected(train(huge), &["merged cells", "limit"]);
}

#[test]
fn messages_name_the_row() {
    for (table, parts) in [
        ("Title\n\nx|y\n1|a\nlots|b\n3|a", &["row 5, column \"x\"", "lots"][..]),
        ("x|z|y\nnorth|1|a\nsouth|2|b\nTotal|3", &["row 4", "`no_totals`"]),
        ("x|y\nkg\n1|a\n2|b\n3|a", &["row 2", "units"]),
        ("x|y\n1|a\n2|b||note\n3|a", &["row 3", "note"]),
        ("x|y\nu|a\nx|y", &["row 3", "repeats the header"]),
        ("x|x|y\n1|2|a", &["row 1", "same name"]),
        ("x|y", &["no rows"]),
        ("", &["no rows"]),
    ] {
        assert_rejected(train(create_file(table)), parts);
    }
}

#[test]
fn damaged_files_and_bombs_are_rejected() {
    let file = create_file("x|y\n1|a\n2|b");
    for index in (4..file.len()).step_by(7) {
        assert_rejected(train(&file[..index]), &["t.csv"]);
        let mut flipped = file.clone();
        flipped[index] ^= 1 << (index % 8);
        match train(flipped) {
            Ok(data) => assert_eq!(format_feature(&data, 0), ["1", "2"]),
            Err(error) => assert_eq!(error.file, "t.csv"),
        }
    }
    let corner = r#"<row r="1048576"><c r="XFD1048576"><v>7</v></c></row></sheetData>"#;
    let sparse = create_workbook(&[create_sheet("x|y\n1|a\n2|b").replace("</sheetData>", corner)]);
    assert_rejected(train(sparse), &["row 1048576"]);
    assert_rejected(
        train(create_workbook(&[" ".repeat(33 << 20)])),
        &["unpacked workbook", "limit"],
    );
    assert_rejected(train(create_archive(&[("t.csv".into(), "x,y".into())])), &["zip archive"]);
}
