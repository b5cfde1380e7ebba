//! Each flag reaches the parameter that it names, and changes the result.

use arboret::{
    ClassWeight, Criterion, ForestParams, MaxFeatures, Model, ModelParams, Sampling, Splitter,
    TreeParams,
};

use crate::{TestDirectory, assert_contains, generate_table};

const CREDIT: &str = "train @datasets/german_credit.csv --target class";

fn train_model(flags: &str) -> Model {
    Model::from_bytes(&TestDirectory::with_model(&format!("{CREDIT} {flags}")).read("model"))
        .unwrap()
}

#[test]
fn each_model_flag_sets_its_parameter_and_changes_the_trees() {
    let base = || ForestParams::new().n_trees(2);
    let plain = train_model("--trees 2");
    assert_eq!(plain.params(), &base().into());
    for (flags, params) in [
        ("--model extra-trees", ForestParams::extra_trees().n_trees(2)),
        ("--seed 9", base().seed(9)),
        ("--sampling balanced", base().sampling(Sampling::Balanced)),
        ("--sampling all", base().sampling(Sampling::All)),
        ("--max-samples 0.5", base().max_samples(0.5)),
        ("--criterion entropy", base().criterion(Criterion::Entropy)),
        ("--max-depth 3", base().max_depth(3)),
        ("--max-leaf-nodes 5", base().max_leaf_nodes(5)),
        ("--min-samples-split 30", base().min_samples_split(30)),
        ("--min-samples-leaf 0.02", base().min_samples_leaf(0.02)),
        ("--min-weight-fraction-leaf 0.1", base().min_weight_fraction_leaf(0.1)),
        ("--min-impurity-decrease 0.01", base().min_impurity_decrease(0.01)),
        ("--max-features all", base().max_features(MaxFeatures::All)),
        ("--class-weight balanced", base().class_weight(ClassWeight::Balanced)),
        (
            "--class-weight bad=5",
            base().class_weight(ClassWeight::Given(vec![("bad".into(), 5.0)])),
        ),
        ("--many-levels 4", base().many_levels(4)),
    ] {
        let model = train_model(&format!("--trees 2 {flags}"));
        assert_eq!(model.params(), &params.into(), "{flags}");
        assert!(model.trees() != plain.trees(), "{flags}");
    }
}

#[test]
fn a_single_tree_takes_a_splitter() {
    let (best, random) =
        (train_model("--model cart"), train_model("--model cart --splitter random"));
    assert_eq!(best.params(), &ModelParams::from(TreeParams::cart()));
    assert_eq!(random.params().tree().splitter, Splitter::Random);
    assert!(best.trees() != random.trees());
}

#[test]
fn each_column_flag_changes_what_is_understood() {
    let directory = TestDirectory::new();
    let row = |index| format!("{},{},{},{}", index % 4, index % 5, 1 + index % 2, index % 3);
    directory.write("t.csv", generate_table("a,\"b,c\",w,y", 12, row));
    directory.assert_fails("train t.csv --target y", 1, "--task");
    for (flags, expected) in [
        ("--task regression", "y; regression, 0 to 2"),
        ("--task classification", "3 classes: 0 (4), 1 (4), 2 (4)"),
        ("--classes 2,0,1", "3 classes: 2 (4), 0 (4), 1 (4)"),
        ("--task regression --ignore a,b\\,c", "a left out ignored b,c left out ignored"),
        ("--task regression --categorical a --categorical w", "a 4 categories 0, 1, 2, 3"),
        ("--task regression --weight w", "12 rows with weights, 2 features"),
    ] {
        assert_contains(&directory.run(&format!("train t.csv --target y {flags}")), &[expected]);
    }
}

#[test]
fn each_reading_flag_changes_what_is_read() {
    let directory = TestDirectory::new();
    for (file, flags, expected) in [
        (&b"x,y\n\xe4,a\nq,b\n"[..], "--encoding windows-1251", "q, д"),
        (b"x:y\n1:a\n2:b\n", "--delimiter :", "1 to 2"),
        (b"x;y\n1,234;a\n2,345;b\n", "--decimal point", "1234 to 2345"),
        (b"x;y\n1.234;a\n2.345;b\n", "--decimal comma", "1234 to 2345"),
        (b"x,y\n01/02/2024,a\n01/03/2024,b\n", "--date-order month-first", "2024-01-02 to"),
        (b"p,q\nx,y\n1,a\n2,b\n", "--header-line 2", "1 to 2"),
        (b"1,a\n2,b\n", "--names x,y", "no header"),
        (b"x  y\n1  a\n2 b\n", "--delimiter space", "1 to 2"),
        (b"x,y\n-999,a\n1,a\n2,b\n", "--missing -999", "x number 1 1 to 2"),
        (b"x,y\n?,a\nlow,a\nhigh,b\n", "--not-missing ?", "3 categories"),
        (b"x,y\nlow,a\nhigh,b\ntotal,b\n", "--no-totals", "3 rows"),
    ] {
        let line = format!("train t.csv --target y {flags}");
        assert_contains(&directory.write("t.csv", file).run(&line), &[expected]);
    }
}

#[test]
fn a_model_trained_without_a_header_predicts_every_row() {
    let directory = TestDirectory::new();
    directory.write("t.csv", "1.5,a\n2.5,a\n7.5,b\n").write("new.csv", "8\n\n1\n");
    directory.run("train t.csv --no-header --target 2 --model cart -o model");
    assert_eq!(directory.run("predict model new.csv --no-header"), "prediction\nb\na\na\n");
}

#[test]
fn many_levels_is_rejected_with_random_splits() {
    for model in ["extra-trees", "cart --splitter random"] {
        let command = format!("{} --model {model} --many-levels 2", crate::PENGUINS);
        crate::TestDirectory::new().assert_fails(&command, 2, "--many-levels does not apply");
    }
}

#[test]
fn a_detected_legacy_encoding_gets_a_note() {
    let directory = TestDirectory::new();
    for (file, flags, expected) in [
        (&b"x,y\n\xa31,a\n\xa32,b\n"[..], "", true),
        (b"x,y\n\xa31,a\n\xa32,b\n", " --encoding windows-1252", false),
        ("x,y\n£1,a\n£2,b\n".as_bytes(), "", false),
    ] {
        let [_, stderr] = directory
            .write("t.csv", file)
            .run_with_exit_code(&format!("train t.csv --target y{flags}"), 0);
        assert_eq!(stderr.contains("with --encoding"), expected, "{stderr}");
    }
}
