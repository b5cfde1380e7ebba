use approx::assert_relative_eq;
use serde_json::json;

use crate::{PENGUINS, TestDirectory, assert_contains, to_number};

fn train_stump(low: &str, high: &str, flags: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("t.csv", format!("x,y\n1,{low}\n9,{high}\n"));
    directory.run(&format!("train t.csv --target y --model cart -o model {flags}"));
    directory
}

#[test]
fn classes_are_scored_as_by_hand() {
    let directory = train_stump("a", "b", "");
    directory.write("new.csv", "y,w,x\na,1,0\na,2,8\nb,4,8\nc,1,0\n,1,0\n");
    let json = directory.run_json("evaluate model new.csv");
    assert_eq!((&json["rows"], &json["rows_without_target"]), (&json!(4), &json!(1)));
    assert_relative_eq!(to_number(&json["accuracy"]), 0.5);
    assert_relative_eq!(
        to_number(&directory.run_json("evaluate model new.csv --weight w")["accuracy"]),
        0.625
    );

    let [report, notes] = directory.run_with_exit_code("evaluate model new.csv", 0);
    assert_contains(&report, &["0.5000 on 4 rows", "a 1 1 0 0.500 b 0 1 0 1.000 c 1 0 0 0.000"]);
    assert_contains(&notes, &["\"c\"; counted as wrong", "1 row with no target"]);
}

#[test]
fn numbers_are_scored_as_by_hand() {
    let directory = train_stump("0", "10", "--task regression");
    let json = directory.write("new.csv", "x,y\n0,1\n8,7\n").run_json("evaluate model new.csv");
    assert_relative_eq!(to_number(&json["r2"]), 1.0 - 10.0 / 18.0);
    assert_relative_eq!(to_number(&json["rmse"]), 5f64.sqrt());
    assert_relative_eq!(to_number(&json["mae"]), 2.0);
}

#[test]
fn a_score_on_the_training_rows_says_so() {
    let [report, notes] = TestDirectory::with_model(PENGUINS)
        .run_with_exit_code("evaluate model @datasets/penguins.csv", 0);
    assert_contains(&report, &["Training accuracy"]);
    assert_contains(&notes, &["trained on these rows"]);
}
