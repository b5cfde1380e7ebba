//! Seeded tables of every column type.

use std::sync::Arc;

use arboret_data::Random;
use arboret_io::{LeftOut, OrdinalColumn, ReadOptions, Task, TrainOptions};
use arrow_array::*;

use crate::common::open_with;
use crate::comparison::{compare_storages, write_parquet};

/// Enough for a nearly distinct column to exceed the smallest budget for distinct values.
const ROW_COUNT: usize = 1500;

type Generator = fn(usize, &mut Random) -> String;
type TextColumn = (&'static str, Vec<String>);

fn choose(random: &mut Random, cells: &[&str]) -> String {
    cells[random.below(cells.len())].into()
}

fn create_date(random: &mut Random, max_day: usize, years: std::ops::Range<usize>) -> String {
    let year = years.start + random.below(years.len());
    format!("{:02}/{:02}/{year:02}", 1 + random.below(max_day), 1 + random.below(12))
}

#[rustfmt::skip]
const VALID_COLUMNS: &[(&str, Generator)] = &[
    ("double", |_, random| random.unit().to_string()),
    ("single", |_, random| choose(random, &["1", "2.5", "-0.0", "", "NA", "-999", "-999.0"])),
    ("color", |_, random| choose(random, &["red", "green", "blue", "?", ""])),
    ("country", |_, random| choose(random, &["NA", "DE", "FR"])),
    ("flag", |row, random| choose(random, if row < 900 { &["true", "false"] } else { &["TRUE", "false"] })),
    ("size", |_, random| choose(random, &["low", "mid", "high", ""])),
    ("price", |_, random| format!("${},{:03}.50", 1 + random.below(99), random.below(1000))),
    ("mass", |row, random| format!("{} {}", random.below(5000), if row < 700 { "lb" } else { "lbs" })),
    ("late_placeholder", |row, random| if row > 1300 && row % 7 == 0 { choose(random, &["-", "none", "..."]) } else { random.below(9999).to_string() }),
    ("late_text", |row, random| choose(random, if row < 800 { &["1.0", "007", "1.10", "NA"] } else { &["a", "b", "1.0"] })),
    ("late_day", |row, random| create_date(random, if row < 1400 { 12 } else { 28 }, 1990..2020)),
    ("century", |_, random| create_date(random, 28, 40..99)),
    ("late_time", |row, _| format!("{}-03-04{}", 1000 + row, if row == 1450 { " 10:30" } else { "" })),
    ("clock", |_, random| format!("{:02}:{:02}", random.below(24), random.below(60))),
    ("doors", |_, random| choose(random, &["2", "3", "4", "5more"])),
    ("drive", |_, random| choose(random, &["2WD", "4WD"])),
    ("season", |_, random| choose(random, &["2008-09", "2009-10", "2010-11"])),
    ("token", |row, _| format!("key-{row:x}-z")),
    ("borderline", |row, random| format!("w{}x", if random.below(10) == 0 { 0 } else { row })),
    ("city", |row, _| format!("city {}", row % 1200)),
    ("counter", |row, _| (row + 5).to_string()),
    ("permutation", |row, _| (row * 7 % ROW_COUNT).to_string()),
    ("user_id", |row, _| (row * row).to_string()),
    ("shop_id", |row, _| (3 * row.min(ROW_COUNT - 2)).to_string()),
    ("empty", |_, _| String::new()),
    ("dashes", |_, random| choose(random, &["-", ""])),
];

#[rustfmt::skip]
const INVALID_COLUMNS: &[(&str, Generator)] = &[
    ("typo", |row, random| if row % 611 == 610 { format!("x{row}x") } else { random.unit().to_string() }),
    ("frequent_words", |row, random| if row % 3 == 2 { choose(random, &["lost", "late"]) } else { row.to_string() }),
    ("units", |row, _| format!("{row} {}", if row % 500 == 499 { "cm" } else { "kg" })),
    ("ambiguous_day", |_, random| create_date(random, 12, 1990..2020)),
    ("spelling", |row, random| choose(random, if row < 1000 { &["red", "blue"] } else { &["Red", "red"] })),
    ("size", |row, random| choose(random, if row < 1200 { &["low", "high"] } else { &["huge", "low", "tiny"] })),
];

#[rustfmt::skip]
const TARGETS: &[(Option<Task>, Generator)] = &[
    (None, |_, random| choose(random, &["yes", "no", "maybe"])),
    (None, |_, random| choose(random, &["0", "1"])),
    (None, |_, random| random.unit().to_string()),
    (None, |row, random| if row % 400 == 399 { "-".into() } else { format!("${}", random.below(99_999)) }),
    (None, |_, random| choose(random, &["36 months", "60 months"])),
    (Some(Task::Classification), |_, random| random.below(5).to_string()),
    (Some(Task::Regression), |_, random| choose(random, &["true", "false"])),
];

/// Some of `generators`, with the weights `w` and the target `y`.
fn create_columns(
    seed: usize,
    generators: &[(&'static str, Generator)],
) -> (Vec<TextColumn>, TrainOptions) {
    let mut random = Random::new(seed as u64);
    let (task, target) = TARGETS[seed % TARGETS.len()];
    let weight: Generator = |_, random| choose(random, &["0", "0.5", "3"]);
    let selected =
        generators.iter().enumerate().filter(|(index, _)| (index + seed).is_multiple_of(2));
    let mut columns: Vec<TextColumn> = (selected.map(|(_, column)| *column))
        .chain([("w", weight), ("y", target)])
        .map(|(name, generate)| {
            (name, Vec::from_iter((0..ROW_COUNT).map(|row| generate(row, &mut random))))
        })
        .collect();
    if random.below(2) == 0 {
        let targets = columns.last_mut().unwrap().1.iter_mut().skip(1);
        targets.filter(|_| random.below(9) == 0).for_each(String::clear);
    }
    let categories = ["low", "mid", "high"].map(String::from).to_vec();
    let has_ordinal = columns.iter().any(|(name, _)| *name == "size");
    let options = TrainOptions {
        task,
        weight: (random.below(2) == 0).then(|| "w".into()),
        ordinal: Vec::from_iter(
            has_ordinal.then(|| OrdinalColumn { name: "size".into(), categories }),
        ),
        ..TrainOptions::new("y")
    };
    (columns, options)
}

/// The column `padding` makes the text span several blocks, and blank lines offset the line numbers.
fn format_csv(columns: &[TextColumn]) -> String {
    let names = Vec::from_iter(columns.iter().map(|(name, _)| *name));
    let mut text = format!("{},padding\n", names.join(","));
    for row in 0..ROW_COUNT {
        text.extend(columns.iter().map(|(_, cells)| format!("\"{}\",", cells[row])));
        text += &"p".repeat(450);
        text += if row % 1000 == 999 { "\n\n" } else { "\n" };
    }
    text
}

fn create_stream(batch: &RecordBatch) -> impl RecordBatchReader + Send + use<> {
    let slices = (0..ROW_COUNT).step_by(100).map(|start| Ok(batch.slice(start, 100)));
    RecordBatchIterator::new(Vec::from_iter(slices), batch.schema())
}

/// The source, the working memory and the thread count depend on `seed`.
fn compare_text_table(
    seed: usize,
    columns: &[TextColumn],
    mut options: TrainOptions,
) -> Result<arboret_io::Summary, String> {
    let read_options =
        ReadOptions { missing: vec!["-999".into(), "unused".into()], ..ReadOptions::default() };
    let (working_bytes, thread_count) = ([1, 30_000, 3_000_000][seed % 3], 1 + seed % 4);
    let to_array =
        |cells: &[String]| Arc::new(StringViewArray::from_iter_values(cells)) as ArrayRef;
    let batch =
        RecordBatch::try_from_iter(columns.iter().map(|(name, cells)| (name, to_array(cells))))
            .unwrap();
    let directory = tempfile::tempdir().unwrap();
    let (path, text, source) = (directory.path().join("table"), format_csv(columns), seed / 2 % 4);
    match source {
        0 | 1 => options.ignore.push("padding".into()),
        2 => {
            for (index, slice) in create_stream(&batch).enumerate() {
                write_parquet(&directory.path().join(format!("part.{index}")), &slice.unwrap());
            }
        }
        _ => {}
    }
    if source == 0 {
        std::fs::write(&path, &text).unwrap();
    }
    let open_table = || match source {
        0 => read_options.open(&path),
        1 => open_with(&text, &read_options),
        2 => read_options.open(directory.path()),
        _ => read_options.read_arrow("stream", create_stream(&batch)),
    };
    compare_storages(open_table, &options, working_bytes, thread_count)
}

#[test]
fn spilled_text_tables_equal_those_in_memory() {
    for seed in 0..16 {
        let (columns, options) = create_columns(seed, VALID_COLUMNS);
        let summary = compare_text_table(seed, &columns, options)
            .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        for (name, reason) in [
            ("token", LeftOut::Identifier),
            ("user_id", LeftOut::Identifier),
            ("counter", LeftOut::Counter),
            ("permutation", LeftOut::Counter),
            ("empty", LeftOut::Empty),
        ] {
            let is_present = columns.iter().any(|column| column.0 == name);
            assert_eq!(summary.left_out.contains(&(name.into(), reason)), is_present, "{name}");
        }
    }
}

#[test]
fn spilled_tables_give_the_same_errors_on_the_same_lines() {
    for seed in 0..8 {
        let (columns, options) = create_columns(seed, INVALID_COLUMNS);
        let message = compare_text_table(seed, &columns, options).unwrap_err();
        assert_eq!(message.matches(", column \"").count(), 3, "{message}");
    }
}

#[test]
fn spilled_typed_columns_equal_those_in_memory() {
    for seed in 0..4 {
        let mut random = Random::new(seed);
        let mut create_keys = |bound| {
            Vec::from_iter(
                (0..ROW_COUNT).map(|_| (random.below(20) > 0).then(|| random.below(bound) as i64)),
            )
        };
        let floats = Float32Array::from_iter(
            create_keys(900).iter().map(|key| key.map(|key| key as f32 / 7.0)),
        );
        let words =
            create_keys(3).into_iter().map(|key| key.map(|key| ["c", "a", "b"][key as usize]));
        let timestamps = TimestampSecondArray::from(create_keys(1 << 30));
        let columns: [(&str, ArrayRef); 11] = [
            ("float", Arc::new(floats.clone())),
            ("float_category", Arc::new(floats)),
            ("integer", Arc::new(Int64Array::from(create_keys(9)))),
            ("integer_category", Arc::new(Int64Array::from(create_keys(40)))),
            (
                "boolean",
                Arc::new(BooleanArray::from_iter(
                    create_keys(2).iter().map(|key| key.map(|key| key == 1)),
                )),
            ),
            (
                "date",
                Arc::new(Date32Array::from_iter(
                    create_keys(9999).iter().map(|key| key.map(|key| key as i32)),
                )),
            ),
            ("time", Arc::new(Time64MicrosecondArray::from(create_keys(1 << 30)))),
            ("local", Arc::new(timestamps.clone())),
            ("utc", Arc::new(timestamps.with_timezone("+02:00"))),
            ("dictionary", Arc::new(DictionaryArray::<types::Int8Type>::from_iter(words))),
            ("y", Arc::new(Int64Array::from(create_keys(2)))),
        ];
        let batch = RecordBatch::try_from_iter(columns).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        write_parquet(file.path(), &batch);
        let read_options = ReadOptions { missing: vec!["7".into()], ..ReadOptions::default() };
        let open_table = || match seed % 2 {
            0 => read_options.open(file.path()),
            _ => read_options.read_arrow("stream", create_stream(&batch)),
        };
        let categorical = vec!["float_category".into(), "integer_category".into()];
        let options = TrainOptions { categorical, ..TrainOptions::new("y") };
        let summary =
            compare_storages(open_table, &options, [1, 1 << 20][seed as usize / 2], 2).unwrap();
        assert_eq!(summary.features.len(), 10);
        assert!(summary.rows_without_target > 0);
    }
}

#[test]
fn spilled_tables_reject_units_rows_weights_and_targets_as_in_memory() {
    for (text, expected) in [
        ("x,w,y\nkg,,\n1,1,a\n2,1,b\n", "line 2"),
        ("x,w,y\n1,1,a\n3,1,\n\n2,-1,b\n", "line 5"),
        ("x,w,y\n1,1,0.5\n3,1,\n2,1,1e200\n4,1,1.5\n", "line 4"),
        ("x,w,y\n1,1,\n2,1,\n", "column \"y\""),
        ("x,w,y\n", "no "),
    ] {
        let options = TrainOptions { weight: Some("w".into()), ..TrainOptions::new("y") };
        let message = compare_storages(|| open_with(text, &ReadOptions::default()), &options, 1, 1)
            .unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn data_frame_options_keep_identifiers_and_similar_spellings() {
    let rows = (0..40).map(|row| format!("{row},k{row}z,{},{}\n", ["Aa", "AA"][row % 2], row % 2));
    let text = format!("id,token,gene,y\n{}", rows.collect::<String>());
    let options =
        TrainOptions { include_all: true, report_spellings: true, ..TrainOptions::new("y") };
    let summary =
        compare_storages(|| open_with(&text, &ReadOptions::default()), &options, 1, 1).unwrap();
    assert_eq!((summary.features.len(), summary.notes.len()), (3, 1));

    let arff = "@relation t\n@attribute x {1,2}\n@attribute y {a,b}\n@data\n1,a\n2,b\n";
    for ignore_declared_types in [false, true] {
        let options = TrainOptions { ignore_declared_types, ..TrainOptions::new("y") };
        let summary =
            compare_storages(|| open_with(arff, &ReadOptions::default()), &options, 1, 1).unwrap();
        assert_eq!(summary.features[0].kind.categories().is_none(), ignore_declared_types);
    }
}
