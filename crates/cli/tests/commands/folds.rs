//! Grouped and time-ordered folds, and the metrics and costs of pruning and tuning.

use serde_json::Value;

use crate::{CONCRETE, TestDirectory, assert_contains, generate_table, to_number};

fn get_best_score(points: &Value) -> f64 {
    points.as_array().unwrap().iter().map(|point| to_number(&point["score"])).fold(0.0, f64::max)
}

#[test]
fn grouped_folds_do_not_reward_memorising_a_group() {
    let directory = TestDirectory::new();
    // Each customer has six identical rows, and neighbours in x have opposite classes.
    let row = |index| format!("c{},{}.5,{}", index % 30, index % 30, index % 2 == 0);
    directory.write("t.csv", generate_table("customer,x,y", 180, row));
    let (tune, train) =
        ("tune t.csv --target y --model cart", "train t.csv --target y --model cart");
    let get_depth_score = |json: &Value| get_best_score(&json["curves"]["max_depth"]);
    assert!(get_depth_score(&directory.run_json(&format!("{tune} --ignore customer"))) > 0.95);
    let grouped = directory.run_json(&format!("{tune} --group-by customer --folds 5"));
    assert!(get_depth_score(&grouped) <= 0.5);
    assert_eq!(grouped["features"], 1);
    assert_eq!(grouped["left_out"]["customer"], "defines the folds");

    let forest = directory.run_json(
        "tune t.csv --target y --trees 5 --group-by customer --folds 3 --metric accuracy",
    );
    assert!(
        get_best_score(&forest["curves"]["oob"]) < 0.6 && to_number(&forest["oob_score"]) > 0.6
    );

    let pruned = |flags| directory.run_json(&format!("{train} --prune cost-complexity {flags}"));
    assert_eq!(pruned("--ignore customer")["leaves"], 30);
    assert_eq!(pruned("--group-by customer")["leaves"], 1);
    assert_eq!(pruned("--group-by customer --include customer")["features"], 2);
}

#[test]
fn ordered_folds_sort_by_the_column_and_not_by_the_file() {
    let directory = TestDirectory::new();
    // The relation of x and y is reversed in every month. Day-first dates do not sort as text.
    let row = |index: usize| {
        let (month, x) = (index % 3, index / 3 % 2);
        format!(
            "{}/0{}/2025,{},{x},{}",
            28 - month,
            month + 1,
            ["jan", "feb", "mar"][month],
            (x + month / 2) % 2
        )
    };
    directory.write("t.csv", generate_table("day,month,x,y", 60, row));
    for flags in [
        "--order-by day --ignore month",
        "--order-by month --ordinal month=jan,feb,mar --ignore day",
    ] {
        let json =
            directory.run_json(&format!("tune t.csv --target y --model cart --folds 2 {flags}"));
        // February is predicted without error, and March entirely wrongly.
        assert_eq!(json["curves"]["max_depth"][0]["score"], 0.5, "{flags}");
        assert_eq!(json["curves"]["max_depth"][0]["standard_error"], 0.5, "{flags}");
        assert_eq!(json["features"], 1);
    }
}

#[test]
fn invalid_fold_flags_are_rejected() {
    let directory = TestDirectory::new();
    directory.write("t.csv", "name,day,site,x,y\na,1,s,1,p\nb,,s,2,q\nc,3,s,3,p\nd,4,s,4,q\n");
    for (flags, code, message) in [
        ("train --order-by day", 2, "--order-by applies only to"),
        ("train --model c45 --group-by name", 2, "--group-by applies only to"),
        (
            "train --model cart --prune reduced-error --validation t.csv --group-by name",
            2,
            "--validation",
        ),
        ("tune --model cart --group-by name --order-by day", 2, "cannot be used with"),
        ("tune --model cart --group-by site", 2, "--group-by is constant"),
        ("tune --model cart --group-by nmae", 1, "no column named \"nmae\""),
        ("tune --model cart --group-by y", 1, "both the --group-by and the --target"),
        ("tune --model cart --order-by name", 1, "--order-by needs numbers, dates or times"),
        ("tune --model cart --order-by day", 1, "line 3, column \"day\": the value is missing"),
    ] {
        directory.assert_fails(&format!("{flags} t.csv --target y"), code, message);
    }
}

#[test]
fn costs_and_metrics_keep_a_split_that_accuracy_prunes() {
    let directory = TestDirectory::new();
    // The class "bad" is a minority on both sides of the split: 0% and 30%.
    let row = |index| format!("{},{}", index / 100, if index >= 170 { "bad" } else { "good" });
    directory.write("t.csv", generate_table("x,y", 200, row));
    directory.write("costs.csv", "actual,bad,good\nbad,0,5\ngood,1,0\n");
    let train = "train t.csv --target y --model cart --prune cost-complexity";
    assert_eq!(directory.run_json(train)["leaves"], 1);
    for (flags, score) in
        [("--costs costs.csv", "mean cost 0.3500"), ("--metric auc", "ROC AUC 0.79")]
    {
        assert_eq!(directory.run_json(&format!("{train} {flags}"))["leaves"], 2, "{flags}");
        assert_contains(&directory.run(&format!("{train} {flags}")), &[score]);
    }
    let tuned = directory.run("tune t.csv --target y --model cart --costs costs.csv");
    assert_contains(&tuned, &["depth leaves mean cost", "Decision rule"]);
    let line = format!("{train} --costs costs.csv --ccp-cost error");
    directory.assert_fails(&line, 2, "--ccp-cost has no effect with --costs");
}

#[test]
fn cross_validated_scores_are_named_after_the_criterion() {
    for (criterion, name) in [("squared-error", "R²"), ("poisson", "D²"), ("absolute-error", "D²")]
    {
        let flags = "--model cart --max-depth 2 --prune cost-complexity --folds 2";
        let report =
            TestDirectory::new().run(&format!("{CONCRETE} {flags} --criterion {criterion}"));
        assert_contains(&report, &[&format!("cross-validated {name}")]);
    }
}
