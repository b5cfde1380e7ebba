use approx::assert_relative_eq;

use crate::{TestDirectory, assert_contains, generate_table, to_number};

const CREDIT: &str = "@datasets/german_credit.csv --target class";

#[test]
fn a_step_with_wrong_labels_needs_one_split() {
    let directory = TestDirectory::new();
    let row = |index| format!("{index}.5,{}", (index >= 100) != (index % 10 == 5));
    let tuned = directory
        .write("t.csv", generate_table("x,y", 200, row))
        .run_json("tune t.csv --target y --model cart");
    assert_eq!(tuned["chosen"]["max_depth"], 1);
    assert_eq!(tuned["leaves"], 2);
    assert_relative_eq!(to_number(&tuned["curves"]["max_depth"][0]["score"]), 0.9, epsilon = 0.011);
}

#[test]
fn the_printed_flags_train_the_saved_tree() {
    for model in ["cart", "id3", "c45"] {
        let directory = TestDirectory::new();
        let report = directory.run(&format!("tune {CREDIT} --model {model} -o tuned"));
        assert_contains(&report, &["Depth: cross-validated", "Leaf size: cross-validated"]);
        let (flags, _) = report.split_once("Chosen:").unwrap().1.split_once('(').unwrap();
        directory.run(&format!("train {CREDIT} --model {model} {flags} -o trained"));
        assert!(directory.read("tuned") == directory.read("trained"), "{model}");
    }
}

#[test]
fn the_chosen_tree_is_within_one_standard_error_of_the_best_depth() {
    let [ten, three] = ["", "--folds 3"]
        .map(|folds| TestDirectory::new().run_json(&format!("tune {CREDIT} --model cart {folds}")));
    assert_ne!(ten["curves"], three["curves"]);
    for tuned in [ten, three] {
        let curve = |name: &str| tuned["curves"][name].as_array().unwrap().iter();
        let best = curve("max_depth")
            .max_by(|a, b| to_number(&a["score"]).total_cmp(&to_number(&b["score"])))
            .unwrap();
        let size = &tuned["chosen"]["min_samples_leaf"];
        let chosen =
            curve("min_samples_leaf").find(|point| point["min_samples_leaf"] == *size).unwrap();
        assert!(
            to_number(&chosen["score"])
                >= to_number(&best["score"]) - to_number(&best["standard_error"])
        );
    }
}

#[test]
fn the_printed_flags_train_the_saved_forest() {
    let directory = TestDirectory::new();
    let mut curves = Vec::new();
    for flags in ["", "--ccp-alpha 0.01", "--shrinkage 3", "--model extra-trees"] {
        let data = format!("{CREDIT} --trees 10 {flags}");
        let tuned = directory.run_json(&format!("tune {data} -o tuned"));
        let (data, chosen) =
            (data.replace("--shrinkage 3", ""), tuned["chosen_flags"].as_str().unwrap());
        directory.run(&format!("train {data} {chosen} -o trained"));
        let predict =
            |model| directory.run(&format!("predict {model} @datasets/german_credit.csv --proba"));
        assert!(predict("tuned") == predict("trained"), "{flags}");
        assert!(!curves.contains(&tuned["curves"]), "{flags}");
        curves.push(tuned["curves"].clone());
    }
}

#[test]
fn the_race_is_shown_in_the_metric() {
    let line = format!("tune {CREDIT} --trees 18 --metric auc");
    let (report, json) = (TestDirectory::new().run(&line), TestDirectory::new().run_json(&line));
    assert_eq!(json["curves"]["metric"], "auc");
    assert_contains(
        &report,
        &["trees shrinkage ROC AUC", "higher is better", "Out-of-bag ROC AUC"],
    );
    let trials = json["curves"]["oob"].as_array().unwrap();
    assert!(trials.iter().any(|trial| to_number(&trial["tree_count"]) < 18.0));
    for trial in trials {
        let keys = ["max_features", "min_samples_leaf", "tree_count", "shrinkage"];
        let cells = keys.map(|key| to_number(&trial[key]).to_string()).join(" ");
        assert_contains(&report, &[&format!("{cells} {:.4}", to_number(&trial["score"]))]);
    }
}

#[test]
fn a_flag_that_does_not_apply_is_rejected() {
    for flags in ["--folds 5", "--folds 1 --model cart", "--no-oob", "--ccp-alpha 1 --model id3"] {
        TestDirectory::new().assert_fails(
            &format!("tune {CREDIT} {flags}"),
            2,
            flags.split(' ').next().unwrap(),
        );
    }
}
