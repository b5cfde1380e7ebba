//! The roles and kinds of columns, and what is rejected.

mod common;

use std::io::Read;

use approx::assert_relative_eq;
use arboret_io::{LeftOut, ReadOptions, Task, TrainOptions, read_csv};
use common::*;

fn generate_table(header: &str, n_rows: usize, row: impl Fn(usize) -> String) -> String {
    format!("{header}\n") + &(0..n_rows).map(|index| row(index) + "\n").collect::<String>()
}

fn to_strings(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.into()).collect()
}

#[test]
fn identifiers_are_left_out_from_ten_rows() {
    let row = |index: usize| {
        format!("{index},{},p{index},,{},{}", index + 1, index + 2, ["a", "b", ""][index % 3])
    };
    let header = ",id,name,notes,x,y";
    let (data, summary) = train_with(generate_table(header, 15, row), |_| {}).unwrap();
    let reasons: Vec<_> =
        summary.left_out.iter().map(|(name, reason)| (&**name, *reason)).collect();
    let expected = [
        ("column 1", LeftOut::Unnamed),
        ("id", LeftOut::Counter),
        ("name", LeftOut::Identifier),
        ("notes", LeftOut::Empty),
    ];
    assert_eq!(reasons, expected);
    assert_eq!((data.n_rows(), summary.rows_without_target), (10, 5));
    assert_eq!(format_feature(&data, 0)[..3], ["2", "3", "5"]);
    assert_eq!(train(generate_table(header, 9, row)).unwrap().schema().features().len(), 3);

    let (data, _) = train_with(generate_table(header, 15, row), |options| {
        options.include = to_strings(&["name"]);
        options.categorical = to_strings(&["ID"]);
    })
    .unwrap();
    let levels = |feature: usize| data.schema().features()[feature].kind.levels().unwrap().len();
    assert_eq!([levels(0), levels(1)], [10, 10], "rows without a target add no categories");
    assert_rejected(
        train(generate_table("id,y", 10, |index| format!("{index},{}", index % 2))),
        &["id", "`include`"],
    );
}

#[test]
fn the_target_decides_the_task() {
    let file =
        |values: usize| generate_table("x,y", 40, |index| format!("5,{}.0", index % values * 5));
    let classes = |data: arboret_data::Dataset| data.schema().classes().map(|c| c.names().to_vec());
    assert_eq!(classes(train(file(2)).unwrap()).unwrap(), ["0", "5"]);
    assert_rejected(train(file(3)), &["\"y\"", "`task"]);
    assert_rejected(train(file(30)), &["`task"]);
    assert_eq!(classes(train(file(31)).unwrap()), None);
    assert_eq!(classes(train("x,y\n1,0.5\n1,1\n1,2\n").unwrap()), None);
    let with_task = |task| train_with(file(3), |options| options.task = Some(task)).unwrap().0;
    assert_eq!(classes(with_task(Task::Classification)).unwrap(), ["0", "5", "10"]);
    assert_relative_eq!(with_task(Task::Regression).target().numbers().unwrap()[2], 10.0);

    let listing = |list| train_with(file(3), |options| options.classes = to_strings(list));
    assert_eq!(listing(&["10", "0", "5"]).unwrap().0.target().codes().unwrap()[..3], [1, 2, 0]);
    assert_rejected(listing(&["0", "5"]), &["line 4", "`classes`"]);
    let quantities = generate_table("x,y", 2000, |index| format!("1,{index}"));
    let classified = train_with(quantities, |options| options.task = Some(Task::Classification));
    assert_rejected(classified, &["2000 classes", "`task = regression`"]);
}

#[test]
fn prefers_regression_applies_only_to_an_undeclared_numeric_target() {
    let is_regression = |file: &str, task| {
        let options = TrainOptions { task, prefers_regression: true, ..TrainOptions::new("y") };
        open(file).unwrap().training(&options).unwrap().0.schema().classes().is_none()
    };
    assert!(is_regression("x,y\n1,0\n1,1\n1,2\n", None));
    assert!(is_regression("x,y\n1,0\n1,1\n", None));
    assert!(!is_regression("x,y\n1,0\n1,1\n", Some(Task::Classification)));
    assert!(!is_regression("x,y\n1,a\n1,b\n", None));
}

#[test]
fn similar_classes_are_not_silently_two() {
    let file = "x,y\n1,cat\n2,dog\n3,Cat\n4,cat \n";
    assert_rejected(train(file), &["line 4", "\"Cat\"", "\"cat\"", "`classes`"]);
    assert_rejected(train("x,y\n1,a b\n2,a  b\n"), &["case or spacing"]);
    let codes = |list| {
        let (data, _) = train_with(file, |options| options.classes = to_strings(list)).unwrap();
        data.target().codes().unwrap().to_vec()
    };
    assert_eq!(codes(&["cat", "dog"]), [0, 1, 0, 0]);
    assert_eq!(codes(&["cat", "dog", "Cat"]), [0, 1, 2, 0]);
}

#[test]
fn a_few_words_among_numbers_are_a_type_mismatch() {
    let file = |words: usize| {
        let cell =
            move |index| if index >= 30 - words { "lots".into() } else { format!("{}", index % 4) };
        generate_table("x,z,y", 30, move |index| format!("{},1,{}", cell(index), index % 2))
    };
    assert_rejected(train(file(1)), &["t.csv, line 31, column \"x\"", "lots", "`missing"]);
    assert_rejected(train(file(3)), &["line 29"]);
    assert_eq!(train(file(4)).unwrap().schema().features()[0].kind.levels().unwrap().len(), 5);
    assert_rejected(train("x,y\nkg,\n1,a\n2,b\nx,a\n"), &["line 5"]);
    let (_, summary) = train_with(file(1), |options| options.ignore = to_strings(&["x"])).unwrap();
    assert_eq!(summary.left_out, [("x".into(), LeftOut::Ignored)]);
    let (data, _) =
        train_with(file(1), |options| options.categorical = to_strings(&["x"])).unwrap();
    assert_eq!(format_feature(&data, 0)[28..], ["0", "lots"]);
}

#[test]
fn codes_and_a_row_of_units_are_not_numbers() {
    for cells in [["1st", "2nd", "3rd"], ["1A", "2B", "3C"], ["0-9", "10-19", "20+"]] {
        assert_eq!(format_feature(&train(create_table_with_x(',', &cells)).unwrap(), 0), cells);
    }
    assert_rejected(train("x,y\nkg,class\n1,a\n2,b\n"), &["line 2", "units"]);
}

#[test]
fn weights_are_read_and_validated() {
    let train_weighted = |file| train_with(file, |options| options.weight = Some("w".into()));
    let (data, _) = train_weighted("x,w,y\n1,2,a\n2,junk,\n3,0.5,b\n").unwrap();
    assert_relative_eq!(data.weights().unwrap(), &[2.0, 0.5][..]);
    assert_eq!(data.schema().features().len(), 1);
    assert_rejected(train_weighted("x,w,y\n1,2,a\n\n3,-1,b\n"), &["line 4", "\"w\"", "-1"]);
    assert_rejected(train_weighted("x,w,y\n1,,a\n3,1,b\n"), &["line 2", "missing"]);
}

#[test]
fn two_spellings_of_a_category_are_rejected_unless_the_column_is_named() {
    for variant in ["RED", "Red.", "R ed", "Ｒｅｄ", "Red\u{200b}"] {
        let file = create_table_with_x(',', &["Red", "Blue", variant, "Red"]);
        assert_rejected(train(&file), &["line 4", "column \"x\"", "\"Red\"", "`categorical`"]);
        let (data, _) =
            train_with(&file, |options| options.categorical = vec!["x".into()]).unwrap();
        assert_eq!(format_feature(&data, 0), ["Red", "Blue", variant, "Red"]);
    }
}

#[test]
fn malformed_tables_are_rejected_with_their_location() {
    for (file, parts) in [
        ("", &["no rows"][..]),
        ("x,y\n", &["no rows"]),
        ("x,y\n1,\n2,NA\n", &["lacks its target"]),
        ("x,z\n1,2\n", &["\"y\"", "\"x\", \"z\""]),
        ("x,x,y\n1,2,a\n", &["line 1", "columns 1 and 2"]),
        ("x,y\r1,a\r2\r3,b\r", &["line 3", "1 cell,"]),
        ("x,y\n1,a\n2,5,b\n3,b\n", &["line 3", "3 cells"]),
        ("x,y\n1,a\n2\n3,5,b\n4,a\n", &["line 3", "1 cell,"]),
        ("x,y\n1,a\n2,\"b\n3,a\n", &["line 3", "quote"]),
        ("x,y\n1,\"a\n2,\"b\n3,a\n", &["line 2", "quote"]),
        ("x,y\nu,a\nx,y\nv,b\n", &["line 3", "repeats the header"]),
        ("x,y\n1,0.5\n2,1.5\n3,inf\n", &["line 4", "finite"]),
        ("x,y\n1,2024-01-01\n2,2024-01-02\n", &["dates"]),
    ] {
        assert_rejected(train(file), parts);
    }
    assert_rejected(read_csv("no/such.csv"), &["no/such.csv"]);
    let ignoring = |name| train_with("x,y\n1,a\n", |options| options.ignore = to_strings(&[name]));
    assert_rejected(ignoring("y"), &["`target`", "`ignore`"]);
    assert_rejected(ignoring("typo"), &["typo"]);
    let options = ReadOptions { encoding: Some("utf-8".into()), ..Default::default() };
    assert_rejected(open_with(b"x,y\n1,a\n2,\xe9\n", &options), &["line 3", "`encoding`"]);
}

#[test]
fn size_limits_are_enforced() {
    let options = ReadOptions { delimiter: Some(','), ..Default::default() };
    let read = |file: String| open_with(file, &options)?.target("y");
    assert_rejected(
        read(format!("x,y\n{},a\n", "w".repeat(2 << 20))),
        &["line 2", "cell", "limit"],
    );
    assert_rejected(read(",".repeat(1_000_001)), &["1000000 columns"]);
    let endless = options.read("t.csv", "x,y\n1,\"".as_bytes().chain(std::io::repeat(b'w')));
    assert_rejected(endless.and_then(|reader| reader.target("y")), &["line 2", "limit"]);
}

#[test]
fn an_index_that_r_saved_and_read_again_is_excluded() {
    let list_excluded = |header: &str, step: usize| {
        let format_row = |row: usize| {
            let number = row * 77 % 200 * step + 1;
            format!("{number},{number},{},{}", row % 7, row % 2)
        };
        let (_, summary) = train_with(generate_table(header, 150, format_row), |_| {}).unwrap();
        Vec::from_iter(summary.left_out.into_iter().map(|(name, _)| name))
    };
    assert_eq!(list_excluded("X,a,b,y", 1), ["X"]);
    assert_eq!(list_excluded("X.1,X,b,y", 1), ["X.1", "X"]);
    for (header, step) in
        [("x,a,b,y", 1), ("a,X,b,y", 1), ("X1,a,b,y", 1), ("X,a,b,y", 2), ("X,a,b,y", 0)]
    {
        assert!(list_excluded(header, step).is_empty(), "{header} {step}");
    }
}

#[test]
fn several_targets_keep_the_rows_that_have_all_of_them() {
    let file = "a,x,b,w\n1.5,1,$10.5,2\n,2,$20.5,3\n3.5,3,,4\n4.5,4,$40.5,5\n5.5,5,$50.5,6\n";
    let options =
        TrainOptions { weight: Some("w".into()), ..TrainOptions::with_targets(["b", "a"]) };
    let (data, summary) = common::open(file).unwrap().training(&options).unwrap();
    let (matched, _) = common::open(file).unwrap().labelled(data.schema(), Some("w")).unwrap();
    assert_eq!(summary.rows_without_target, 2);
    for data in [data, matched] {
        let targets: Vec<_> =
            data.targets().iter().map(|target| target.numbers().unwrap()).collect();
        assert_eq!(targets, [[10.5, 40.5, 50.5], [1.5, 4.5, 5.5]]);
        assert_eq!(
            (data.features().row(1), data.weights().unwrap()),
            (vec![4.0], &[2.0, 5.0, 6.0][..])
        );
    }
}

#[test]
fn invalid_combinations_of_targets_are_rejected() {
    for (file, targets, parts) in [
        (
            "x,a,b\n1,1.5,p\n2,2.5,q\n3,3.5,q\n",
            ["a", "b"],
            ["\"a\" was read as numbers", "\"b\" as classes"],
        ),
        ("x,a,b\n1,p,\n2,,q\n", ["a", "b"], ["t.csv", "every target"]),
        ("x,a\n1,p\n2,q\n", ["a", "a"], ["`target`", "only once"]),
        ("x,a,b\n1,1.5,1.5\n2,2.5,1e200\n3,3.5,2.5\n", ["a", "b"], ["line 3", "column \"b\""]),
    ] {
        assert_rejected(
            common::open(file).unwrap().training(&TrainOptions::with_targets(targets)),
            &parts,
        );
    }
}
