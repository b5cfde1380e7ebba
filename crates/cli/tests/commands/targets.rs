//! Several targets.

use crate::{CONCRETE, TestDirectory, assert_contains, generate_table, parse_column, to_number};

#[test]
fn regression_predicts_and_scores_each_target() {
    let directory = TestDirectory::new();
    let report = directory.run(&format!("{CONCRETE} --target water --trees 5 -o model"));
    assert_contains(
        &report,
        &["Target: compressive_strength", "Target: water", "Out-of-bag mean R²"],
    );
    let arguments = "model @datasets/concrete.csv";
    let (csv, object) = (
        directory.run(&format!("predict {arguments}")),
        directory.run_json(&format!("evaluate {arguments}")),
    );
    let mut sum = 0.0;
    for target in ["compressive_strength", "water"] {
        let selected = directory.run(&format!("predict {arguments} --target {target}"));
        assert_eq!(
            parse_column(&csv, &format!("prediction_{target}")),
            parse_column(&selected, "prediction")
        );
        let score = to_number(
            &directory.run_json(&format!("evaluate {arguments} --target {target}"))["r2"],
        );
        assert!(score > 0.8 && object["targets"][target]["r2"] == score);
        sum += score;
    }
    assert!((to_number(&object["r2"]) - sum / 2.0).abs() < 1e-12);
    assert_contains(
        &directory.run(&format!("importance {arguments}")),
        &["mean R² on out-of-bag rows"],
    );
    directory.assert_fails(
        &format!("importance {arguments} --method corrected --target water"),
        2,
        "--target is \"water\"",
    );
}

fn create_classifier() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write(
        "t.csv",
        generate_table("x,a,b", 40, |row| {
            format!("{},{}", row % 4, ["n,p", "n,q", "y,q", "y,r"][row % 4])
        }),
    );
    directory.run("train t.csv --target a --target b --model cart -o model");
    directory
}

#[test]
fn classification_has_a_group_of_probabilities_for_each_target() {
    let directory = create_classifier();
    directory.write("new.csv", "x,b,a\n0,p,n\n3,q,y\n");
    assert_eq!(
        directory.run("predict model new.csv --proba"),
        "prediction_a,prediction_b,p_a_n,p_a_y,p_b_p,p_b_q,p_b_r\nn,p,1,0,1,0,0\ny,r,0,1,0,0,1\n"
    );
    let object = directory.run_json("evaluate model new.csv");
    assert_eq!(
        [&object["accuracy"], &object["mean_accuracy"], &object["targets"]["a"]["accuracy"]],
        [0.5, 0.75, 1.0]
    );
    assert_contains(
        &directory.run("tune t.csv --target a --target b --model cart --folds 2"),
        &["mean accuracy"],
    );
}

#[test]
fn commands_that_need_one_target_ask_for_it() {
    let directory = create_classifier();
    for command in ["explain model t.csv", "report model t.csv -o -"] {
        directory.assert_fails(command, 2, "pass --target with one of \"a\", \"b\"");
        assert_ne!(
            directory.run(&format!("{command} --target a")),
            directory.run(&format!("{command} --target b"))
        );
    }
    assert_contains(&directory.run("export model --format sql"), &["prediction_a", "prediction_b"]);
    directory.assert_fails("export model --target c", 2, "--target is \"c\", but must be one of");
    directory.assert_fails("splits t.csv --target a --target b", 2, "splits needs a single target");
    directory.assert_fails(
        "train t.csv --target a --target b --sampling balanced",
        2,
        "--sampling balanced needs a single",
    );
}
