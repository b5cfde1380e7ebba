use crate::{CONCRETE, PENGUINS, TestDirectory, assert_contains};

#[test]
fn a_bad_parameter_is_bad_usage_and_names_its_flag() {
    let directory = TestDirectory::new();
    for (train, flags) in [
        (PENGUINS, "--trees 0"),
        (PENGUINS, "--trees -1"),
        (PENGUINS, "--threads 0"),
        (PENGUINS, "--model boosting"),
        (PENGUINS, "--max-depth 0"),
        (PENGUINS, "--max-features 7"),
        (PENGUINS, "--max-samples 1000.5"),
        (PENGUINS, "--min-samples-split 1"),
        (PENGUINS, "--min-impurity-decrease nan"),
        (PENGUINS, "--class-weight Emperor=2"),
        (PENGUINS, "--class-weight Adelie=-1"),
        (PENGUINS, "--criterion squared-error"),
        (PENGUINS, "--splitter random"),
        (PENGUINS, "--splitter multiway --model cart"),
        (PENGUINS, "--splitter gain-ratio --model cart"),
        (PENGUINS, "--delimiter é"),
        (PENGUINS, "--header-line 2 --no-header"),
        (PENGUINS, "--trees 5 --model cart"),
        (PENGUINS, "--sampling all --model cart"),
        (PENGUINS, "--max-samples 9 --model cart"),
        (PENGUINS, "--no-oob --model cart"),
        (PENGUINS, "--max-samples 9 --model extra-trees"),
        (PENGUINS, "--encoding klingon"),
        (PENGUINS, "--header-line 0"),
        (PENGUINS, "-o -"),
        (CONCRETE, "--criterion gini"),
        (CONCRETE, "--sampling balanced"),
        (CONCRETE, "--class-weight balanced"),
    ] {
        directory.assert_fails(&format!("{train} {flags}"), 2, flags.split(' ').next().unwrap());
    }
}

#[test]
fn a_bad_table_is_named() {
    let directory = TestDirectory::with_model(PENGUINS);
    directory.write("empty.csv", "").write("ragged.csv", "x,y\n1,a\n2,b\n3,a,4\n4,b\n5,a\n");
    directory.assert_fails("train absent.csv --target y", 1, "absent.csv");
    directory.assert_fails("train empty.csv --target y", 1, "empty.csv: there are no rows");
    directory.assert_fails("train ragged.csv --target y", 1, "ragged.csv, line 4");
    directory.assert_fails(&format!("{PENGUINS} --ignore wings"), 1, "no column named \"wings\"");
    directory.assert_fails("predict model @datasets/iris.csv", 1, "no column named \"island\"");
    directory.assert_fails("evaluate model @datasets/iris.csv", 1, "no column named \"island\"");
}

#[test]
fn a_reading_error_names_flags_and_leaves_the_table_text_unchanged() {
    let directory = TestDirectory::new();
    directory.write("t.csv", "`date_order`,y\n01/02/2024,a\n01/03/2024,b\n");
    let [_, stderr] = directory.run_with_exit_code("train t.csv --target y", 1);
    assert_contains(&stderr, &["column \"`date_order`\"", "pass --date-order day-first or"]);
    directory.assert_fails("train t.csv --target y --ignore y", 1, "the --target and in --ignore");
}

#[test]
fn a_bad_model_is_named() {
    let directory = TestDirectory::with_model(PENGUINS);
    directory.write("short", &directory.read("model")[..100]);
    directory.assert_fails("predict absent @datasets/penguins.csv", 1, "cannot read absent");
    directory.assert_fails(
        "predict short @datasets/penguins.csv",
        1,
        "short: the model is damaged",
    );
    directory.assert_fails("evaluate @datasets/penguins.csv model", 1, "not an arboret model");
}

#[test]
fn an_impossible_output_column_is_rejected() {
    let directory = TestDirectory::with_model(&format!("{CONCRETE} --trees 1"));
    directory.assert_fails("predict model @datasets/concrete.csv --proba", 2, "--proba");
    directory.assert_fails("predict model @datasets/concrete.csv --keep age,age", 2, "two columns");
}

#[test]
fn an_output_never_replaces_an_input() {
    let (directory, table) = (TestDirectory::new(), "x,y\n1,a\n2,b\n");
    directory.write("t.csv", table).run("train t.csv --target y -o model");
    let model = directory.read("model");
    for line in [
        "train t.csv --target y -o ./t.csv",
        "predict model t.csv -o t.csv",
        "predict model t.csv -o model",
    ] {
        directory.assert_fails(line, 1, "would replace the input");
    }
    assert!(directory.read("t.csv") == table.as_bytes() && directory.read("model") == model);
}

#[test]
fn an_unwritable_path_is_found_before_the_table_is_read() {
    TestDirectory::new().assert_fails(
        "train absent.csv --target y -o nowhere/model",
        1,
        "nowhere/model",
    );
}

#[test]
fn a_failed_command_leaves_the_old_output() {
    let directory = TestDirectory::with_model(PENGUINS);
    directory.write("old", "precious");
    directory.assert_fails(&format!("{PENGUINS} --max-depth 0 -o old"), 2, "--max-depth");
    directory.assert_fails("predict model @datasets/iris.csv -o old", 1, "island");
    assert_eq!(directory.read("old"), b"precious");
    assert_eq!(directory.0.path().read_dir().unwrap().count(), 2);
}
