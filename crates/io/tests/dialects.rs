//! Space-delimited text, R's `write.table` and ARFF.

mod common;

use arboret_data::Random;
use arboret_io::{Layout, ReadOptions, TrainOptions};
use common::*;

const CLEAN: &str = "x,z,name,y\n18,1.5,ford torino,a\n9,?,amc,b\n-120,3,\"5\"\" disk, new\",a\n";

#[test]
fn runs_of_spaces_and_tabs_are_one_delimiter() {
    let rows = [
        ["x", "z", "name", "y"],
        ["18", "1.5", "\"ford torino\"", "a"],
        ["9", "?", "amc", "b"],
        ["-120", "3", "\"5\"\" disk, new\"", "a"],
    ];
    let formats: [fn([&str; 4]) -> String; 4] = [
        |row| row.join(" "),
        |[x, z, name, y]| format!("{x:>6}{z:>5}  {name:<20}{y} "),
        |[x, z, name, y]| format!("{x}\t{}{z}\t{name}\t{y}", if x == "9" { "\t" } else { "" }),
        |[x, z, name, y]| format!("{x} {z}\t{name}{}{y}", if x == "9" { " " } else { "\t" }),
    ];
    for format_row in formats {
        let file = rows.map(format_row).join("\r\n");
        assert_same(|| open(&file), CLEAN);
        assert_same(|| open(format!("# a comment of more than four words\n{file}")), CLEAN);
        let options = ReadOptions { delimiter: Some(' '), ..Default::default() };
        assert_same(|| open_with(&file, &options), CLEAN);
    }
}

#[test]
fn aligned_numbers_before_a_tab_are_split() {
    let file = "18.0   8   307.0\t\"ford torino\"\n15.0   8   350.0\t\"amc\"\n";
    let options = ReadOptions { no_header: true, ..Default::default() };
    assert_eq!(open_with(file, &options).unwrap().names(), ["1", "2", "3", "4"]);
}

#[test]
fn single_delimiters_enclose_empty_cells() {
    let clean = "x,z,y\n1,2.5,a\n3,,b\n4,5,a\n";
    assert_same(|| open(clean.replace(',', " ")), clean);
    assert_same(|| open(clean.replace(',', "\t")), clean);
    assert_same(|| open(clean.replace(',', " ").replace('.', ",").replace("  ", " NA ")), clean);
    assert_rejected(train("x z y\n1 2 a\n3 b\n4 5 a\n"), &["line 3", "2 cells"]);
    assert_rejected(train(format!("x y\n{}2 \"b\n", "1 a\n".repeat(200))), &["line 202", "quote"]);
}

#[test]
fn spaces_within_the_cells_of_one_column_are_kept() {
    let late = [vec!["New York"; 200], vec!["Rio de Janeiro"]].concat();
    for (name, cells) in [
        ("city", vec!["New York", "San Jose"]),
        ("city", vec!["Paris", "New York", "San Jose", "Los Angeles"]),
        ("home city", vec!["New York", "San Jose"]),
        ("home city", late),
        ("start date", vec!["30 Jan 2024", "31 Jan 2024"]),
    ] {
        let rows: String = cells.iter().map(|cell| format!("{cell},a\n")).collect();
        let data = train(format!("{name},y\n{rows}")).unwrap();
        let file = format!("{name}\n{}\n", cells.join("\n"));
        let rows = open(file).unwrap().rows(data.schema()).unwrap();
        assert_eq!(rows.n_rows(), cells.len());
        assert!((0..cells.len()).all(|row| rows.get(row, 0) == data.features().get(row, 0)));
    }
    assert_eq!(open("city\nNew York\nSan Jose\n").unwrap().names(), ["city"]);
}

#[test]
fn a_header_one_cell_short_is_above_row_names() {
    let quoted = "\"x\"|\"y\"\n\"1\"|1.5|\"a b\"\n\"2\"|NA|\"c\"\n\"7\"|3|\"a b\"\n";
    let unquoted = "x|z|y\nMazda|1.5|u|a\nFiat|2|v|b\nVolvo|3|u|a\n";
    for delimiter in [" ", "\t", ",", ";"] {
        for (file, clean) in
            [(quoted, "x,y\n1.5,a b\n,c\n3,a b\n"), (unquoted, "x,z,y\n1.5,u,a\n2,v,b\n3,u,a\n")]
        {
            let file = file.replace('|', delimiter);
            assert_same(|| open(&file), clean);
            let (_, summary) = train_with(&file, |_| {}).unwrap();
            assert_eq!(summary.left_out.len(), 1, "the row names are a column");
        }
    }
    let data = train("x,y\n1,a\n2,b\n").unwrap();
    assert_eq!(open("\"x\"\n\"1\" 7\n").unwrap().rows(data.schema()).unwrap().row(0), [7.0]);
}

#[test]
fn titles_and_decimal_commas_are_not_row_names() {
    let clean = "x,y\n1,a\n2,b\n3,a\n";
    assert_same(|| open(format!("Survey\n{clean}")), clean);
    assert_same(|| open(format!("My survey\n{}", clean.replace(',', "\t"))), clean);
    assert_same(|| open(format!("My survey\n{}", clean.replace(',', ", "))), clean);
    assert_same(|| open("x,y\n1,a,\n2,b,\n3,a,\n"), clean);
    assert_rejected(train("x,z,y\n1,5,2,a\n"), &["line 2", "4 cells"]);
}

const ARFF: &str = "% It's a comment, with an \"open quote\n\n@RELATION 'my cars'\n\
    @attribute x NUMERIC\n@attribute 'z'\treal % a comment\n@ATTRIBUTE \"name\" string\n\
    @attribute y{a,\n  b}\n\n@data\n18,1.5,'ford torino',a\n% between rows\n\
    9, ?, amc, b % after a row\n-120 3 '5\\\" disk, new' \"a\"\n";

#[test]
fn arff_is_read_with_its_nominal_attributes() {
    assert_same(|| open(ARFF), CLEAN);
    let digits = "@relation r\n@attribute x {1,2}\n@attribute y {1,2,3}\n@data\n1,1\n2,2\n1,3\n";
    let schema = train(digits).unwrap().schema().clone();
    assert_eq!(schema.features()[0].kind.levels().unwrap().names(), ["1", "2"]);
    assert_eq!(schema.classes().unwrap().len(), 3);
    let (_, summary) = open(ARFF).unwrap().training(&TrainOptions::new("y")).unwrap();
    assert_eq!(summary.layout, Layout::Arff { encoding: "UTF-8" });

    let attributes: String =
        (0..20_000).map(|index| format!("@attribute x{index} real\n")).collect();
    let row = "1,".repeat(20_000);
    let wide = format!("@relation r\n{attributes}@attribute y {{a}}\n@data\n{row}a\n{row}a\n");
    assert_eq!(train(wide).unwrap().schema().features().len(), 20_000);
}

#[test]
fn unsupported_or_invalid_arff_is_rejected_with_the_cause() {
    for (file, parts) in [
        (format!("{ARFF}{{0 1, 3 a}}\n"), &["line 15", "sparse ARFF"][..]),
        (format!("{ARFF}1,2,a\n"), &["line 15", "3 cells"]),
        (format!("{ARFF}1,2,'open,a\n"), &["line 15", "quote"]),
        (ARFF.replace("string", "relational"), &["line 6", "relational ARFF"]),
        (ARFF.replace("NUMERIC", "number"), &["line 4", "\"x\"", "\"number\""]),
        ("@relation r\n@attribute x real\n".into(), &["ARFF", "@data"]),
        ("@relation r\n@data\n1\n".into(), &["line 2", "@attribute"]),
    ] {
        assert_rejected(train(file), parts);
    }
}

#[test]
fn times_below_a_header_are_not_libsvm() {
    assert_eq!(open("y start\n1 10:30\n0 11:45\n").unwrap().names(), ["y", "start"]);
}

#[test]
fn space_delimited_rows_may_be_longer_than_the_sample() {
    let header: String = (0..20_000).map(|index| format!("x{index} ")).collect();
    let row = "0.12345678 ".repeat(20_000);
    let data = train(format!("{header}y\n{row}a\n{row}b\n")).unwrap();
    assert_eq!((data.n_rows(), data.schema().features().len()), (2, 20_000));
}

#[test]
fn mutated_files_are_read_or_rejected_without_a_panic() {
    const FRAGMENTS: [&str; 14] =
        ["\"", "'", "\\", "\n", "\r", " ", "\t", ",", "{", "%", "#", "é", "1", "\u{feff}"];
    let schema = train("x,y\n1,a\n2,b\n").unwrap().schema().clone();
    let mut random = Random::new(0);
    let samples =
        [ARFF, "\"x\" \"y\"\n\"1\" 2 \"a\"\n\"2\" 3 \"b\"\n", "x  y\n1\ta\n2 b\n", "x\n1\n\n2\n"];
    for sample in samples.repeat(150) {
        let mut file: Vec<String> = sample.chars().map(String::from).collect();
        for _ in 0..=random.below(4) {
            let index = random.below(file.len());
            file[index] = FRAGMENTS[random.below(FRAGMENTS.len())].into();
        }
        let options = ReadOptions { no_header: random.below(4) == 0, ..Default::default() };
        match open_with(file.concat(), &options).and_then(|reader| reader.rows(&schema)) {
            Ok(rows) => assert!(rows.n_rows() <= 8),
            Err(error) => assert_eq!(error.file, "t.csv"),
        }
    }
}

#[test]
fn r_escapes_quotes_with_a_backslash() {
    let cells = ["5\" disk", "C:\\tmp", "\"a\", \"b\"", "a\\\"b"].repeat(5000);
    for delimiter in [" ", "\t", ","] {
        let format_row = |(index, cell): (usize, &&str)| {
            format!("\"{index}\"|\"{}\"|\"a\"\n", cell.replace('"', "\\\""))
        };
        let rows: String = cells.iter().enumerate().map(format_row).collect();
        let file = format!("\"x\"|\"y\"\n{rows}").replace('|', delimiter);
        assert_eq!(format_feature(&train(file).unwrap(), 0), cells);
    }
}

#[test]
fn arff_date_formats_give_the_date_order() {
    let expected = train("d,y\n2020-02-01,a\n2020-04-03,b\n").unwrap();
    for (format, first, second) in
        [("dd/MM/yyyy", "01/02/2020", "03/04/2020"), ("MM/dd/yyyy", "02/01/2020", "04/03/2020")]
    {
        let file = format!(
            "@relation r\n@attribute d date \"{format}\"\n@attribute y {{a,b}}\n\
             @data\n{first},a\n{second},b\n"
        );
        assert_eq!(format_feature(&train(file).unwrap(), 0), format_feature(&expected, 0));
    }
}

#[test]
fn arff_nominal_values_are_not_missing_markers() {
    for list in ["{NA,low,high}", "{low,high,'NA'}", "{low,\nhigh,NA}"] {
        let file = format!(
            "@relation r\n@attribute x {list}\n@attribute y {{a,b}}\n\
             @data\nNA,a\nlow,b\nhigh,a\n?,b\n"
        );
        let (_, summary) = train_with(file, |_| {}).unwrap();
        assert_eq!(summary.features[0].missing, 1, "{list}");
    }
}
