//! Thresholds, costs and the metrics of probabilities.

use approx::assert_relative_eq;
use serde_json::{Value, json};

use crate::{CONCRETE, PENGUINS, TestDirectory, assert_contains, generate_table};
use crate::{parse_column, to_number};

const CREDIT: &str = "@datasets/german_credit.csv";
const COSTS: &str = "actual,bad,good\nbad,0,5\ngood,1,0\n";
const STUMP: &str = "train t.csv --target y --model cart";

/// `model` gives "bad" the probability 0.1 at x = 0 and 0.4 at x = 1, each of which has 10 rows.
fn train_stump() -> TestDirectory {
    let directory = TestDirectory::new();
    let row =
        |index| format!("{},{}", index / 10, if (9..14).contains(&index) { "bad" } else { "good" });
    directory.write("t.csv", generate_table("x,y", 20, row));
    directory.write("new.csv", "x\n0\n1\n").write("costs.csv", COSTS);
    directory.run(&format!("{STUMP} -o model"));
    directory
}

fn predict_stump(directory: &TestDirectory, flags: &str) -> String {
    let output = directory.run(&format!("predict model new.csv {flags}"));
    Vec::from_iter(output.lines().skip(1).map(|line| line.split(',').next().unwrap())).join(" ")
}

#[test]
fn flags_override_the_stored_rule() {
    let directory = train_stump();
    for stored in ["", "--threshold 0.05", "--costs costs.csv"] {
        directory.run(&format!("{STUMP} {stored} -o model"));
        for (flags, expected) in [
            ("--threshold none", "good good"),
            ("--threshold 0.4", "good bad"),
            ("--threshold 0.41", "good good"),
            ("--threshold 0.1 --proba", "bad bad"),
            ("--class good --threshold 0.7", "good bad"),
            ("--costs costs.csv", "good bad"),
        ] {
            assert_eq!(predict_stump(&directory, flags), expected, "{stored}, then {flags}");
        }
    }
}

#[test]
fn train_stores_and_states_the_rule() {
    let directory = train_stump();
    for (flags, statement, expected) in [
        ("--threshold 0.05", "\"bad\" if its probability is at least 0.05", "bad bad"),
        ("--costs costs.csv", "which is \"bad\" above a probability of 0.16667", "good bad"),
    ] {
        let report = directory.run(&format!("{STUMP} {flags} -o model"));
        assert_contains(&report, &["Decision rule:", statement]);
        assert_eq!(predict_stump(&directory, ""), expected);
    }
}

#[test]
fn export_writes_the_overriding_rule() {
    let directory = train_stump();
    for format in ["sql", "onnx", "json", "rules"] {
        let export = |flags: &str| {
            directory.run(&format!("export {flags} --format {format} -o exported"));
            directory.read("exported")
        };
        directory.run(&format!("{STUMP} --costs costs.csv -o stored"));
        assert!(export("model --costs costs.csv") == export("stored"), "{format}");
        assert!(export("model") != export("stored"), "{format}");
    }
}

#[test]
fn evaluate_scores_probabilities_and_costs() {
    let directory = train_stump();
    let json = directory.run_json("evaluate model t.csv --costs costs.csv --metric log-loss");
    let log_loss =
        -(0.1f64.ln() + 9.0 * 0.9f64.ln() + 4.0 * 0.4f64.ln() + 6.0 * 0.6f64.ln()) / 20.0;
    for (key, expected) in [
        // Of the 5 × 15 pairs, 4 × 9 are ordered correctly, and 4 × 6 + 1 × 9 are tied.
        ("auc", (36.0 + 33.0 / 2.0) / 75.0),
        ("average_precision", 0.8 * 0.4 + 0.2 * 0.25),
        ("log_loss", log_loss),
        ("score", log_loss),
        ("brier", (0.09 + 0.24) / 2.0),
        ("mean_cost", (5.0 + 6.0) / 20.0),
        ("accuracy", 13.0 / 20.0),
    ] {
        assert_relative_eq!(to_number(&json[key]), expected, max_relative = 1e-12);
    }
    let json = directory.run_json("evaluate model t.csv --class good");
    assert_relative_eq!(to_number(&json["average_precision"]), 0.6 * 0.9 + 0.4 * 0.75);
    assert!(json["mean_cost"].is_null());
    // The threshold selects the class, and the costs score it.
    let json = directory.run_json("evaluate model t.csv --threshold 0.05 --costs costs.csv");
    assert_relative_eq!(to_number(&json["mean_cost"]), 15.0 / 20.0);
    let report = directory.run("evaluate model t.csv --metric auc");
    assert!(report.starts_with("Training ROC AUC: 0.7000 on 20 rows"), "{report}");
    assert_contains(&report, &["average precision of bad 0.3700", "Brier score 0.1650"]);
}

#[test]
fn ranking_metrics_are_undefined_for_rows_of_one_class() {
    let directory = train_stump();
    let json =
        directory.write("good.csv", "x,y\n0,good\n1,good\n").run_json("evaluate model good.csv");
    assert!(json["auc"].is_null() && json["average_precision"].is_null());
    assert_relative_eq!(to_number(&json["brier"]), (0.01 + 0.16) / 2.0, max_relative = 1e-12);
    assert_contains(&directory.run("evaluate model good.csv"), &["ROC AUC n/a"]);
    directory.assert_fails("evaluate model good.csv --metric auc", 1, "auc is undefined");
}

#[test]
fn a_class_that_is_never_predicted_gets_a_note_and_no_precision() {
    let directory = train_stump();
    for command in
        [STUMP, "train t.csv --target y --max-depth 1 --shrinkage 1000", "evaluate model t.csv"]
    {
        let [_, notes] = directory.run_with_exit_code(command, 0);
        assert_contains(
            &notes,
            &["\"bad\"", "is never predicted", "--threshold P", "--costs FILE"],
        );
        let [_, notes] = directory.run_with_exit_code(&format!("{command} --threshold 0.25"), 0);
        assert!(command.contains("--shrinkage") || !notes.contains("never predicted"), "{notes}");
    }
    assert_contains(&directory.run("evaluate model t.csv"), &["precision n/a 0.750"]);
    assert_eq!(directory.run_json("evaluate model t.csv")["never_predicted"], json!(["bad"]));
}

#[test]
fn an_automatic_threshold_beats_fixed_ones_out_of_bag() {
    let directory = train_stump();
    let train = format!("train {CREDIT} --target class --trees 20 --costs costs.csv");
    let get_cost = |json: &Value| to_number(&json["oob"]["mean_cost"]);
    let chosen = directory.run_json(&format!("{train} --threshold auto -o model"));
    assert_eq!(chosen["oob_score"], chosen["oob"]["accuracy"]);
    let balanced = directory.run_json(&format!(
        "train {CREDIT} --target class --trees 20 --threshold auto --metric balanced-accuracy"
    ));
    for flags in ["", "--threshold 0.3", "--threshold none"] {
        let fixed = directory.run_json(&format!("{train} {flags}"));
        assert!(get_cost(&chosen) <= get_cost(&fixed), "{flags}");
        assert!(
            to_number(&balanced["oob"]["score"]) >= to_number(&fixed["oob"]["balanced_accuracy"])
        );
        assert_eq!(fixed["oob_score"], fixed["oob"]["accuracy"]);
    }
    let unscored = directory.run_json(&format!("{train} --threshold auto --no-oob"));
    assert_eq!(unscored["decision_rule"], chosen["decision_rule"]);

    let threshold = to_number(&chosen["decision_rule"]["probability"]);
    let output = directory.run(&format!("predict model {CREDIT} --proba"));
    let labels = directory.run(&format!("predict model {CREDIT}"));
    for (label, probability) in labels.lines().skip(1).zip(parse_column(&output, "p_bad")) {
        assert_eq!(label == "bad", probability >= threshold);
    }
}

#[test]
fn a_cost_file_is_read_as_people_save_it() {
    let directory = train_stump();
    for file in [
        "good,remarks,actual,bad\n5,written off,bad,0\n0,,good,1\n",
        ",good,bad\ngood,0,1\nbad,5,0\n",
        "\u{feff}Actual \\ predicted;Bad;Good\r\nGood;1,0;0\r\nBad;0;5,0\r\n;;\r\n",
        "Costs in dollars\n\nactual,bad,good\nbad,,$5\ngood,$1,\n",
        "\"\",\"actual\",\"bad\",\"good\"\n\"1\",\"bad\",0,5\n\"2\",\"good\",1,0\n",
        "bad good\n\"bad\" 0 5\n\"good\" 1 0\n",
        "actual\tbad\tgood\nbad\t-\t5\ngood\t1\t-\n",
    ] {
        let json =
            directory.write("costs.csv", file).run_json("evaluate model t.csv --costs costs.csv");
        assert_eq!(json["decision_rule"]["costs"], json!([[0.0, 5.0], [1.0, 0.0]]), "{file}");
    }
}

#[test]
fn an_invalid_cost_file_is_rejected_with_its_location() {
    let directory = train_stump();
    for (file, message) in [
        ("actual,bad,god\nbad,0,5\ngood,1,0\n", "the class \"good\" has no column"),
        ("actual,bad,good\nbad,0,5\ngod,1,0\n", "line 3: the class \"god\" is not among"),
        ("actual,bad,good\nbad,0,5\n", "the class \"good\" has no row"),
        ("bad,good\n0,5\n1,0\n", "no column holds the actual classes"),
        ("actual,bad,good\nbad,0,5\nBad,1,0\n", "line 3: the class \"Bad\" has a second row"),
        ("actual,bad,good\nbad,0,\ngood,1,0\n", "line 2, column \"good\": the cost is missing"),
        ("actual,bad,good\nbad,0,5\ngood,-1,0\n", "line 3, column \"bad\": the cost is -1"),
        ("actual,bad,good\nbad,0,five\ngood,1,0\n", "line 2, column \"good\""),
        ("predicted,bad,good\nbad,0,1\ngood,5,0\n", "may be transposed"),
        ("actual,bad,good\nbad,0,0\ngood,0,0\n", "equal for every prediction"),
    ] {
        directory.write("costs.csv", file);
        directory.assert_fails("predict model new.csv --costs costs.csv", 1, message);
    }
}

#[test]
fn an_output_never_replaces_the_cost_file() {
    let directory = train_stump();
    for command in
        [STUMP, "tune t.csv --target y", "predict model new.csv", "export model --format sql"]
    {
        let line = format!("{command} --costs costs.csv -o costs.csv");
        directory.assert_fails(&line, 1, "would replace the input");
    }
}

#[test]
fn invalid_combinations_are_rejected_by_name() {
    let directory = train_stump();
    directory.run(&format!("{PENGUINS} --trees 2 -o penguins"));
    directory.run(&format!("{CONCRETE} --trees 2 -o concrete"));
    for (line, message) in [
        ("predict model new.csv --class bad", "--class bad has no effect without --threshold"),
        ("predict model new.csv --threshold 0.2 --costs costs.csv", "--costs has no effect"),
        ("predict model new.csv --threshold auto", "only to train and tune"),
        ("predict model new.csv --threshold 20", "--threshold is 20, but must be from 0 to 1"),
        ("predict model new.csv --threshold nan", "--threshold is NaN"),
        ("predict model new.csv --class ugly --threshold 0.2", "--class: the class \"ugly\""),
        ("predict penguins new.csv --threshold 0.2", "--threshold needs --class NAME"),
        ("predict concrete new.csv --costs costs.csv", "--costs needs a class target"),
        ("evaluate penguins t.csv --class Gentoo", "--class Gentoo has no effect"),
        ("evaluate model t.csv --metric mae", "--metric is mae, but must be a classification"),
        ("export penguins --class Gentoo --threshold 0.2", "applies to a whole forest"),
        ("importance model --metric auc", "--metric applies only to --method permutation"),
        ("train t.csv --target y --threshold auto", "needs an objective"),
        ("train t.csv --target y --threshold auto --metric auc", "--metric is auc"),
        ("train t.csv --target y --threshold -1", "--threshold is -1"),
        ("train t.csv --target y --no-oob --metric auc", "--metric has no effect"),
        ("train t.csv --target y --model cart --metric auc", "--metric has no effect"),
        ("train t.csv --target y --model cart --class bad", "--class bad has no effect"),
        ("train t.csv --target y --model cart --threshold auto --metric accuracy", "out-of-bag"),
        ("train t.csv --target y --model cart --threshold 0.2 --costs costs.csv", "--costs has no"),
        (
            "train t.csv --target y --model cart --shrinkage 1",
            "--shrinkage applies only to forests",
        ),
        ("train t.csv --target y --shrinkage -1", "--shrinkage is -1"),
        ("train t.csv --target y --model extra-trees --calibrate", "--calibrate does not apply"),
    ] {
        directory.assert_fails(line, 2, message);
    }
}
