//! `--criterion poisson`, and the task that a regression criterion implies.

use approx::assert_relative_eq;
use arboret::{Criterion, Model};

use crate::{PENGUINS, TestDirectory, assert_contains, generate_table, to_number};

/// Squared error splits these counts at 4.5, and the Poisson deviance at 2.5.
const COUNTS: &str = "x,y\n1,1\n2,1\n3,10\n4,10\n5,25\n";

fn write_counts() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("t.csv", COUNTS);
    directory
}

/// The mean half Poisson deviance of positive `counts`.
fn compute_deviance(counts: &[f64]) -> f64 {
    let mean = counts.iter().sum::<f64>() / counts.len() as f64;
    counts.iter().map(|count| count * (count / mean).ln()).sum::<f64>() / counts.len() as f64
}

#[test]
fn a_regression_criterion_resolves_the_task_and_selects_the_split() {
    let directory = write_counts();
    directory.assert_fails("train t.csv --target y", 1, "--task regression");
    for (criterion, expected) in
        [("poisson", [1.0, 15.0, 15.0]), ("squared-error", [5.5, 5.5, 25.0])]
    {
        let flags = format!("--model cart --max-depth 1 --criterion {criterion}");
        directory.run(&format!("train t.csv --target y {flags} -o model"));
        let output = directory.write("new.csv", "x\n1\n3\n5\n").run("predict model new.csv");
        let predictions: Vec<f64> =
            output.lines().skip(1).map(|line| line.parse().unwrap()).collect();
        assert_relative_eq!(&predictions[..], &expected[..], max_relative = 1e-6);
    }
}

#[test]
fn splits_reports_the_deviance() {
    let (directory, command) = (write_counts(), "splits t.csv --target y --criterion poisson");
    let table = directory.run_json(command);
    assert_eq!(table["criterion"], "poisson");
    let parent = compute_deviance(&[1.0, 1.0, 10.0, 10.0, 25.0]);
    let gain = parent - 0.6 * compute_deviance(&[10.0, 10.0, 25.0]);
    assert_relative_eq!(to_number(&table["impurity"]), parent, max_relative = 1e-6);
    assert_relative_eq!(to_number(&table["features"]["x"]["threshold"]), 2.5);
    assert_relative_eq!(to_number(&table["features"]["x"]["gain"]), gain, max_relative = 1e-6);
    assert_contains(&directory.run(command), &["Poisson deviance", "x <= 2.5"]);
}

#[test]
fn tuning_keeps_the_criterion() {
    let directory = TestDirectory::new();
    let format_row = |row: usize| format!("{},{}", row % 4, 3 * (row % 4) + row % 3);
    directory.write("t.csv", generate_table("x,y", 120, format_row));
    for flags in ["--model cart", "--trees 10"] {
        directory.run(&format!("tune t.csv --target y --criterion poisson {flags} -o model"));
        let model = Model::from_bytes(&directory.read("model")).unwrap();
        assert_eq!(model.trees()[0].criterion(), &Criterion::Poisson, "{flags}");
        assert!(model.trees()[0].n_leaves() > 1, "{flags}");
    }
}

#[test]
fn a_negative_target_is_rejected_with_its_row_number() {
    let directory = TestDirectory::new();
    let format_row = |row| format!("{},{}", row % 7, if row == 19 { -2.5 } else { row as f64 });
    let table = generate_table("x,y", 30, format_row);
    directory.write("t.csv", &table).write("missing.csv", table.replacen("\n", "\n1,\n", 1));
    let commands = [
        "train",
        "train --model cart --prune cost-complexity",
        "train --model cart --prune reduced-error --hold-out 0.1",
        "tune",
        "tune --model cart",
        "splits",
        "splits --where x>3",
    ];
    for command in commands {
        let line = format!("{command} t.csv --target y --criterion poisson");
        directory.assert_fails(&line, 1, "the target is -2.5 in row 20 (not counting the header)");
    }
    let message = "in row 20 (not counting the header or rows without a target)";
    directory.assert_fails("train missing.csv --target y --criterion poisson", 1, message);
}

#[test]
fn an_all_zero_target_is_rejected() {
    let directory = TestDirectory::new();
    directory.write("t.csv", generate_table("x,y", 30, |row| format!("{},0", row % 7)));
    for command in ["train", "train --model cart", "tune", "splits"] {
        let line = format!("{command} t.csv --target y --criterion poisson");
        directory.assert_fails(&line, 1, "poisson needs a target above 0");
    }
}

#[test]
fn a_classification_target_is_rejected() {
    let (directory, message) = (write_counts(), "--criterion poisson needs a numeric target");
    directory.assert_fails(&format!("{PENGUINS} --criterion poisson"), 2, message);
    let command = "train t.csv --target y --task classification --criterion poisson";
    directory.assert_fails(command, 2, message);
}
