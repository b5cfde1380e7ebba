//! The figures of the textbook tables, as they are worked by hand.

use approx::assert_abs_diff_eq;
use serde_json::Value;

use crate::{TestDirectory, to_number};

const MELONS: &str = "@datasets/watermelon.csv --target 好瓜";

#[track_caller]
fn assert_rounds_to(value: &Value, printed: f64) {
    assert_abs_diff_eq!(to_number(value), printed, epsilon = 0.501e-4);
}

fn run_splits(arguments: &str) -> Value {
    TestDirectory::new().run_json(&format!("splits {arguments}"))
}

#[test]
fn weekend_splits_on_parents_and_then_on_weather() {
    const WEEKEND: &str = "@datasets/weekend.csv --target Decision --multiway";
    let root = run_splits(WEEKEND);
    assert_rounds_to(&root["impurity"], 0.58);
    for (feature, gini) in [("Parents", 0.36), ("Weather", 0.4167), ("Money", 0.4857)] {
        assert_rounds_to(&root["features"][feature]["impurity"], gini);
    }
    assert_eq!(root["best"], "Parents");

    let yes = run_splits(&format!("{WEEKEND} --where Parents=Yes"));
    assert_eq!(yes["classes"]["Cinema"], yes["weight"]);
    assert!(yes["best"].is_null());

    let no = run_splits(&format!("{WEEKEND} --where Parents=No"));
    assert_rounds_to(&no["features"]["Weather"]["impurity"], 0.2);
    assert_rounds_to(&no["features"]["Money"]["impurity"], 0.5);
    assert_eq!(no["best"], "Weather");
}

#[test]
fn car_types_are_split_three_ways_or_grouped() {
    const CARS: &str = "@datasets/car_type.csv --target Class";
    assert_rounds_to(
        &run_splits(&format!("{CARS} --multiway"))["features"]["CarType"]["impurity"],
        0.1625,
    );
    let two_way = run_splits(&format!("{CARS} --feature CarType"));
    assert_rounds_to(&two_way["features"]["CarType"]["impurity"], 0.1667);
    let groupings = two_way["splits"].as_array().unwrap();
    assert_eq!(groupings.len(), 3);
    for (alone, gini) in [("= Sports", 0.1667), ("= Luxury", 0.3125), ("= Family", 0.4688)] {
        let has = |split: &&Value| (0..2).any(|side| split["branches"][side]["test"] == alone);
        assert_rounds_to(&groupings.iter().find(has).unwrap()["impurity"], gini);
    }
}

#[test]
fn every_midpoint_of_income_is_scored() {
    let loan = run_splits("@datasets/loan.csv --target Defaulted --feature AnnualIncome");
    let thresholds = [65.0, 72.5, 80.0, 87.5, 92.5, 97.5, 110.0, 122.5, 172.5];
    let ginis = [0.4, 0.375, 0.3429, 0.4167, 0.4, 0.3, 0.3429, 0.375, 0.4];
    let listed = loan["splits"].as_array().unwrap();
    assert_eq!(listed.len(), thresholds.len());
    for ((split, threshold), gini) in listed.iter().zip(thresholds).zip(ginis) {
        assert_rounds_to(&split["threshold"], threshold);
        assert_rounds_to(&split["impurity"], gini);
    }
    assert_rounds_to(&loan["features"]["AnnualIncome"]["threshold"], 97.5);
}

#[test]
fn watermelons_have_their_gains_and_ratios() {
    let [id3, c45] = ["entropy --multiway", "gain-ratio"].map(|criterion| {
        run_splits(&format!("{MELONS} --categorical 编号 --criterion {criterion}"))
    });
    for table in [&id3, &c45] {
        assert_rounds_to(&table["impurity"], 0.9975);
        for (feature, figures) in [
            ("编号", [0.9975, 4.0875, 0.2440]),
            ("色泽", [0.1081, 1.5799, 0.0684]),
            ("根蒂", [0.1427, 1.4021, 0.1018]),
            ("敲声", [0.1408, 1.3328, 0.1056]),
            ("纹理", [0.3806, 1.4466, 0.2631]),
            ("脐部", [0.2892, 1.5486, 0.1867]),
            ("触感", [0.0060, 0.8740, 0.0069]),
        ] {
            for (key, figure) in ["gain", "split_information", "gain_ratio"].iter().zip(figures) {
                assert_rounds_to(&table["features"][feature][key], figure);
            }
        }
    }
    for (feature, threshold, gain) in [("密度", 0.3815, 0.2624), ("含糖率", 0.126, 0.3493)] {
        assert_rounds_to(&id3["features"][feature]["threshold"], threshold);
        assert_rounds_to(&id3["features"][feature]["gain"], gain);
    }
    assert_eq!(id3["best"], "编号");
    assert_eq!(c45["best"], "纹理");
    assert_eq!(c45["features"]["编号"]["objection"], "branches too small");

    let unnumbered = run_splits(&format!("{MELONS} --criterion entropy --multiway --feature 密度"));
    assert_eq!(unnumbered["best"], "纹理");
    assert_eq!(unnumbered["splits"].as_array().unwrap().len(), 16);
}

#[test]
fn pruning_raises_the_melons_right_from_three_to_five() {
    const TABLE: &str = "@datasets/watermelon_train.csv --target 好瓜 --classes 是,否";
    const VALIDATION: &str = "@datasets/watermelon_validation.csv";
    let root = run_splits(&format!("{TABLE} --criterion entropy --multiway"));
    assert_eq!(root["best"], "脐部");
    for tied in ["脐部", "色泽"] {
        assert_rounds_to(&root["features"][tied]["gain"], 0.2755);
    }
    let directory = TestDirectory::new();
    for (method, correct_count) in [("none", 3.0), ("reduced-error", 5.0), ("pre-validation", 5.0)]
    {
        let rows =
            if method == "none" { String::new() } else { format!("--validation {VALIDATION}") };
        let tree = directory
            .run_json(&format!("train {TABLE} --model id3 --prune {method} {rows} -o model"));
        assert_rounds_to(
            &directory.run_json(&format!("evaluate model {VALIDATION}"))["accuracy"],
            correct_count / 7.0,
        );
        assert!(method != "pre-validation" || tree["depth"] == 1);
    }
}

#[test]
fn a_full_iris_tree_has_seventeen_nodes() {
    for criterion in ["gini", "entropy"] {
        let line = format!(
            "train @datasets/iris.csv --target species --model cart --criterion {criterion}"
        );
        assert_eq!(TestDirectory::new().run_json(&line)["nodes"], 17);
    }
}
