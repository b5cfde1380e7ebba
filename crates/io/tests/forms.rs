//! A file as people save it gives the same result as the clean one.

mod common;

use std::io::Write;

use arboret_data::{Kind, Random};
use arboret_io::{DateOrder, Decimal, ReadOptions, read_csv};
use common::*;

const CLEAN: &str =
    "größe,city,y\n1.5,Zürich,yes\n-20,São Paulo,no\n,Besançon,yes\n4.25,Zürich,no\n";

#[track_caller]
fn assert_reads_as_clean(file: impl AsRef<[u8]>) {
    let clean = train(CLEAN).unwrap();
    let trained = train(&file).unwrap();
    let (matched, _) = open(&file).unwrap().labelled(clean.schema(), None).unwrap();
    for data in [trained, matched] {
        assert_eq!(data.schema(), clean.schema());
        assert_eq!(format_feature(&data, 0), ["1.5", "-20", "", "4.25"]);
        assert_eq!(format_feature(&data, 1), ["Zürich", "São Paulo", "Besançon", "Zürich"]);
        assert_eq!(data.target().codes().unwrap(), [1, 0, 1, 0]);
    }
}

#[test]
fn delimiters_line_ends_and_padding() {
    for delimiter in [",", ";", "\t", "|", " , ", "; "] {
        for end in ["\n", "\r\n", "\r", "\n\n", " \n"] {
            assert_reads_as_clean(CLEAN.replace(',', delimiter).replace('\n', end));
        }
    }
    assert_reads_as_clean(CLEAN.trim_end());
    assert_reads_as_clean(CLEAN.replace('\n', ",\n"));
    assert_reads_as_clean(CLEAN.replace("no\n", "no\n,,\n  \n"));
    assert_reads_as_clean(CLEAN.replace(',', ";").replace('.', ","));
    assert_reads_as_clean(CLEAN.replace(",Zürich,", ", \"Zürich\" ,"));
}

#[test]
fn a_quote_within_a_cell_is_text() {
    let data = train("x,y\n5\" disk,a\n3\" disk,b\ntape,a\n").unwrap();
    assert_eq!(format_feature(&data, 0), ["5\" disk", "3\" disk", "tape"]);
}

#[test]
fn lines_above_the_header() {
    for above in ["sep=,\n", "Survey\n\n", "Survey,,\n,,\n", "# 5\" disks\nMade:,today\n", "\n\n"] {
        assert_reads_as_clean(format!("{above}{CLEAN}"));
    }
    assert_reads_as_clean(format!("sep=:\n{}", CLEAN.replace(',', ":")));
    let options = ReadOptions { header_line: Some(3), ..Default::default() };
    let reader = open_with(format!("\"an open quote\na,b,c\n{CLEAN}"), &options).unwrap();
    assert_eq!(reader.names(), ["größe", "city", "y"]);
}

#[test]
fn encodings_and_gzip() {
    let marked = format!("\u{feff}{CLEAN}");
    assert_reads_as_clean(&marked);
    assert_reads_as_clean(marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_reads_as_clean(marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    assert_reads_as_clean(encoding_rs::WINDOWS_1252.encode(CLEAN).0);
    assert_reads_as_clean(CLEAN.replacen('ü', "u\u{308}", 1).replace('ö', "o\u{308}"));
    let chinese = "色泽,根蒂,y\n青绿,蜷缩,是\n乌黑,稍蜷,否\n";
    assert_eq!(
        format_feature(&train(encoding_rs::GBK.encode(chinese).0).unwrap(), 0),
        ["青绿", "乌黑"]
    );

    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    zipped.write_all(CLEAN.as_bytes()).unwrap();
    let zipped = zipped.finish().unwrap();
    assert_reads_as_clean(&zipped);
    assert_rejected(train(&zipped[..zipped.len() - 5]), &["t.csv"]);
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&zipped).unwrap();
    assert_eq!(read_csv(file.path()).unwrap().target("y").unwrap().n_rows(), 4);
}

#[test]
fn non_ascii_text_far_into_the_file_is_decoded_or_rejected() {
    let file = format!("x,y\n{}Besançon et Orléans,b\n", "Paris,a\n".repeat(50_000));
    let data = train(encoding_rs::WINDOWS_1252.encode(&file).0).unwrap();
    assert_eq!(format_feature(&data, 0)[50_000], "Besançon et Orléans");

    let file = format!("x,y\n{}Besançon,b\n", "Paris,a\n".repeat(150_000));
    let file = encoding_rs::WINDOWS_1252.encode(&file).0;
    assert_rejected(train(&file), &["line 150002", "`encoding`"]);
    let options = ReadOptions { encoding: Some("latin1".into()), ..Default::default() };
    let data = open_with(&file, &options).unwrap().target("y").unwrap();
    assert_eq!(format_feature(&data, 0)[150_000], "Besançon");
}

#[test]
fn localised_numbers_are_parsed() {
    for (delimiter, cells) in [
        (',', ["1,234.5", "-1,000", "2e3"]),
        (';', ["1.234,5", "-1.000", "2,0E+03"]),
        (';', ["1\u{202f}234,5", "−1 000", "２０００"]),
        (';', ["1.234,5", "1.000-", "2.000"]),
        ('\t', ["1'234.5", "-1000", "+2000."]),
    ] {
        let data = train(create_table_with_x(delimiter, &cells)).unwrap();
        assert_eq!(format_feature(&data, 0), ["1234.5", "-1000", "2000"], "{cells:?}");
    }
    assert_eq!(
        format_feature(&train(create_table_with_x(',', &["1.234", "5.678"])).unwrap(), 0),
        ["1.234", "5.678"]
    );
    let inferred_from_neighbour = train("x;z;y\n1.234;0,5;a\n5.678;1,5;b\n").unwrap();
    assert_eq!(format_feature(&inferred_from_neighbour, 0), ["1234", "5678"]);
}

#[test]
fn missing_values() {
    let cells = ["1", "", "NA", "n/a", "NAN", "Null", "?", "#DIV/0!", " #N/A ", "2"];
    let (data, summary) = train_with(create_table_with_x(',', &cells), |_| {}).unwrap();
    assert_eq!((&summary.features[0].kind, summary.features[0].missing), (&Kind::Numeric, 8));
    assert_eq!(format_feature(&data, 0)[9], "2");
    let read = |cells: &[&str]| format_feature(&train(create_table_with_x(',', cells)).unwrap(), 0);
    assert_eq!(read(&["None", "NA", "Na", "red"]), ["None", "", "Na", "red"]);
    assert_eq!(read(&["EU", "NA", "AS", ""]), ["EU", "NA", "AS", ""]);

    let (missing, not_missing) = (vec!["-999".into()], vec!["?".into()]);
    let options = ReadOptions { missing, not_missing, ..Default::default() };
    let data = open_with("x,z,y\n-999,?,a\n2,b,b\n3,c,a\n", &options).unwrap().target("y").unwrap();
    assert_eq!(
        [format_feature(&data, 0), format_feature(&data, 1)],
        [["", "2", "3"], ["?", "b", "c"]]
    );
}

#[test]
fn dates_and_times() {
    for cells in [
        ["2024-01-31", "1969-02-03"],
        ["2024/1/31", "1969/2/3"],
        ["31/01/2024", "03/02/1969"],
        ["1/31/24", "2/3/69"],
        ["31.01.2024", "03.02.1969"],
        ["31 Jan 2024", "February 3, 1969"],
        ["2024-01-31 00:00:00", "1969年2月3日"],
    ] {
        let data = train(create_table_with_x(',', &cells)).unwrap();
        assert_eq!(format_feature(&data, 0), ["2024-01-31", "1969-02-03"], "{cells:?}");
        assert_eq!(data.features().get(0, 0), 19_753.0);
    }
    let read = |cells: &[&str]| format_feature(&train(create_table_with_x(',', cells)).unwrap(), 0);
    let stamps = ["2024-01-31T10:30:00+05:30", "2024-01-31 05:00:00Z", "1/31/2024 5:00 AM"];
    assert_eq!(read(&stamps), ["2024-01-31 05:00:00"; 3]);
    assert_eq!(
        read(&["9:05", "1:30:01 PM", "00:00:01.25"]),
        ["09:05:00", "13:30:01", "00:00:01.25"]
    );
    for codes in [["1.2.10", "1.3.11"], ["2:1", "0:3"], ["10:00-11:00", "11:00-12:00"]] {
        assert_eq!(read(&codes), codes);
    }
}

#[test]
fn each_ambiguity_has_an_override() {
    let read = |file: &str, options| {
        format_feature(&open_with(file, &options).unwrap().target("y").unwrap(), 0)
    };
    let numbers = create_table_with_x(',', &["7", "1,234"]);
    assert_rejected(train(&numbers), &["line 3", "\"x\"", "1,234", "`decimal"]);
    assert_rejected(train(create_table_with_x(';', &["7", "1.234"])), &["line 3", "`decimal"]);
    for (decimal, value) in [(Decimal::Point, "1234"), (Decimal::Comma, "1.234")] {
        let options = ReadOptions { decimal: Some(decimal), ..Default::default() };
        assert_eq!(read(&numbers, options), ["7", value]);
    }
    let dates = create_table_with_x(',', &["01/01/2024", "01/02/2024"]);
    assert_rejected(train(&dates), &["line 3", "01/02/2024", "`date_order"]);
    for (order, day) in [(DateOrder::DayFirst, "2024-02-01"), (DateOrder::MonthFirst, "2024-01-02")]
    {
        let options = ReadOptions { date_order: Some(order), ..Default::default() };
        assert_eq!(read(&dates, options)[1], day);
    }
    let totals = "x,z,y\nnorth,1,0.5\nsouth,2,1.5\nTotal,3,2\n";
    assert_rejected(train(totals), &["line 4", "`no_totals`"]);
    assert_eq!(read(totals, ReadOptions { no_totals: true, ..Default::default() })[2], "Total");
    let options = ReadOptions { delimiter: Some(' '), ..Default::default() };
    assert_eq!(read("x y\n1 a\n2 b\n", options), ["1", "2"]);

    let unmarked: Vec<u8> = "x,y\n1,a\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_rejected(train(&unmarked), &["`encoding`"]);
    let options = ReadOptions { encoding: Some("utf-16le".into()), ..Default::default() };
    assert_eq!(open_with(&unmarked, &options).unwrap().names(), ["x", "y"]);
}

/// Quotes, delimiters and line ends inside cells fall on every side of the boundaries between
/// blocks.
#[test]
fn random_tables_read_back_across_blocks() {
    const WORDS: [&str; 6] = ["plain", "a,b", "two\nlines", "say \"hi\"", "\"\n\",\"", "é;|"];
    for seed in 0..3 {
        let mut random = Random::new(seed);
        let end = [csv::Terminator::CRLF, csv::Terminator::Any(b'\n')][seed as usize % 2];
        let mut writer = csv::WriterBuilder::new().terminator(end).from_writer(Vec::new());
        writer.write_record(["x", "word", "late", "y"]).unwrap();
        let mut expected = [Vec::new(), Vec::new(), Vec::new()];
        for row in 0..20_000 {
            let number = Kind::Numeric.format(random.unit() * 2e3 - 1e3);
            let late = if row < 15_000 { "07" } else { "word" };
            let cells = [&number, WORDS[random.below(WORDS.len())], late, ["a", "b"][row % 2]];
            writer.write_record(cells).unwrap();
            expected.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell.to_owned()));
        }
        let mut file = writer.into_inner().unwrap();
        let data = train(&file).unwrap();
        assert!(
            (0..3).all(|feature| format_feature(&data, feature) == expected[feature]),
            "seed {seed}"
        );

        let line = file.iter().filter(|&&byte| byte == b'\n').count() + 1;
        file.extend(b"oops,plain,word,a\n");
        assert_rejected(train(&file), &[&format!("line {line},"), "oops"]);
    }
}

#[test]
fn damaged_files_are_read_or_rejected_by_name() {
    let mut random = Random::new(0);
    let schema = train(CLEAN).unwrap().schema().clone();
    for _ in 0..300 {
        let mut file = CLEAN.as_bytes().to_vec();
        for _ in 0..=random.below(6) {
            let index = random.below(file.len());
            file[index] = b"\"\",\n\r ;.:/-1\xef\xff\0"[random.below(15)];
        }
        let matched = open(&file).and_then(|reader| reader.labelled(&schema, None));
        for result in [train(&file), matched.map(|(data, _)| data)] {
            match result {
                Ok(data) => assert!(data.n_rows() <= 10),
                Err(error) => assert_eq!(error.file, "t.csv"),
            }
        }
    }
}

#[test]
fn a_large_file_whose_numbers_turn_out_to_be_codes() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    let early = format!("07,a,{}\n", "w".repeat(10_000)).repeat(1000);
    write!(file, "x,y,pad\n{early}{}", "word,b,w\n".repeat(200)).unwrap();
    let data = read_csv(file.path()).unwrap().target("y").unwrap();
    assert_eq!(format_feature(&data, 0), [vec!["07"; 1000], vec!["word"; 200]].concat());
}
