//! `explain` and `importance`.

use approx::assert_abs_diff_eq;

use crate::{
    CONCRETE, PENGUINS, TestDirectory, assert_contains, generate_table, get_repository_path,
    to_number,
};

fn split_cells(csv: &str) -> Vec<Vec<&str>> {
    csv.lines().map(|line| line.split(',').collect()).collect()
}

/// Checks that each row of `explain` adds up to a column of `predict`, and gives its header.
fn assert_sums_to_prediction(
    directory: &TestDirectory,
    data: &str,
    flags: [&str; 2],
    column: impl Fn(&str) -> String,
) -> String {
    let explained = directory.run(&format!("explain model {data} {}", flags[0]));
    let predicted = directory.run(&format!("predict model {data} {}", flags[1]));
    let (explained, predicted) = (split_cells(&explained), split_cells(&predicted));
    assert_eq!(explained.len(), predicted.len());
    for (parts, outputs) in explained.iter().zip(&predicted).skip(1) {
        let name = column(parts[parts.len() - 1]);
        let index = predicted[0].iter().position(|title| *title == name).unwrap();
        let total: f64 = parts.iter().filter_map(|cell| cell.parse::<f64>().ok()).sum();
        assert_abs_diff_eq!(total, outputs[index].parse().unwrap(), epsilon = 1e-9);
    }
    explained[0].join(",")
}

#[test]
fn rows_add_up_to_the_predicted_or_the_chosen_class() {
    let (directory, data) =
        (TestDirectory::with_model(&format!("{PENGUINS} --trees 5")), "@datasets/penguins.csv");
    let header =
        assert_sums_to_prediction(&directory, data, ["", "--proba"], |class| format!("p_{class}"));
    assert!(header.starts_with("base,island,") && header.ends_with(",prediction"), "{header}");
    let header = assert_sums_to_prediction(&directory, data, ["--class Gentoo", "--proba"], |_| {
        "p_Gentoo".into()
    });
    assert!(!header.contains("prediction"));
    directory.assert_fails(&format!("explain model {data} --class Emperor"), 1, "Emperor");
    directory.assert_fails(&format!("explain model {data} --keep island"), 2, "two columns");
    directory.run(&format!("explain model {data} --keep species -o out.csv"));
    assert!(directory.read("out.csv").starts_with(b"species,base,"));
}

#[test]
fn of_two_classes_the_minority_is_explained() {
    for (data, target, expected) in
        [("vote", "Class", "p_republican"), ("german_credit", "class", "p_bad")]
    {
        let data = format!("@datasets/{data}.csv");
        let directory =
            TestDirectory::with_model(&format!("train {data} --target {target} --model c45"));
        assert_sums_to_prediction(&directory, &data, ["", "--proba"], |_| expected.into());
    }
}

#[test]
fn top_lists_the_largest_contributions_with_the_feature_values() {
    for (train, name) in [(PENGUINS, "penguins"), (CONCRETE, "concrete")] {
        let directory = TestDirectory::with_model(&format!("{train} --trees 2 --max-depth 4"));
        let path = format!("datasets/{name}.csv");
        let input = std::fs::read_to_string(get_repository_path(&path)).unwrap();
        let [all, top, predicted] = ["explain", "explain --top 2", "predict"]
            .map(|command| directory.run(&format!("{command} model @{path}")));
        let [input, all, top, predicted] =
            [&input, &all, &top, &predicted].map(|csv| split_cells(csv));
        assert_eq!(
            top[0].join(","),
            "base,feature_1,value_1,contribution_1,feature_2,value_2,contribution_2,others,prediction"
        );
        assert_eq!(top.len(), input.len());
        let parse = |cell: &str| cell.parse::<f64>().unwrap();
        let get_rank_key = |value: f64| if name == "concrete" { value.abs() } else { value };
        for row in 1..top.len() {
            let features = (1..all[0].len()).filter(|&column| all[0][column] != "prediction");
            let mut expected: Vec<_> =
                features.map(|column| (all[0][column], parse(all[row][column]))).collect();
            expected.sort_by(|a, b| get_rank_key(b.1).partial_cmp(&get_rank_key(a.1)).unwrap());
            for (cells, &(feature, contribution)) in top[row][1..7].chunks(3).zip(&expected) {
                assert_eq!((cells[0], parse(cells[2])), (feature, contribution));
                let value =
                    input[row][input[0].iter().position(|title| *title == feature).unwrap()];
                match value {
                    "" | "NA" => assert_eq!(cells[1], ""),
                    _ => assert!(cells[1] == value || parse(cells[1]) == parse(value), "{value}"),
                }
            }
            let others: f64 = expected[2..].iter().map(|reason| reason.1).sum();
            assert_abs_diff_eq!(parse(top[row][7]), others, epsilon = 1e-9);
            assert_eq!([top[row][0], top[row][8]], [all[row][0], predicted[row][0]]);
        }
    }
}

#[test]
fn top_is_positive_and_limited_to_the_feature_count() {
    let directory = TestDirectory::new();
    directory
        .write("t.csv", generate_signal_table(20))
        .run("train t.csv --target y --model cart -o model");
    assert_contains(
        &directory.run("explain model t.csv --top 1000000000 --keep base"),
        &[
            "base,base_,feature_1,",
            "contribution_2,others,prediction 0,0.5,noise,0,0,base,0,-0.5,0,a",
        ],
    );
    for count in ["0", "-1", "x"] {
        directory.assert_fails(&format!("explain model t.csv --top {count}"), 2, "at least 1");
    }
}

#[test]
fn a_note_says_that_contributions_precede_a_power_calibration() {
    for (flag, is_expected) in [("", false), ("--calibrate", true)] {
        let directory = TestDirectory::with_model(&format!("{PENGUINS} --trees 20 {flag}"));
        let [_, notes] =
            directory.run_with_exit_code("explain model @datasets/penguins.csv --top 1", 0);
        assert_eq!(notes.contains("before calibration"), is_expected, "{notes}");
    }
}

#[test]
fn rows_add_up_to_a_predicted_number() {
    let directory = TestDirectory::with_model(&format!("{CONCRETE} --trees 2 --max-depth 5"));
    assert_sums_to_prediction(&directory, "@datasets/concrete.csv", ["", ""], |_| {
        "prediction".into()
    });
    directory.assert_fails(
        "explain model @datasets/concrete.csv --class a",
        2,
        "is for regression",
    );
}

fn generate_signal_table(rows: usize) -> String {
    generate_table("base,noise,y", rows, |row| {
        format!("{},{},{}", row % 2, row * 7 % 11, ["a", "b"][row % 2])
    })
}

#[test]
fn a_feature_named_base_keeps_its_name() {
    let directory = TestDirectory::new();
    directory
        .write("t.csv", generate_signal_table(20))
        .run("train t.csv --target y --model cart -o model");
    assert!(directory.run("explain model t.csv").starts_with("base_,base,noise\n0.5,-0.5,0"));
}

#[test]
fn importance_says_which_rows_it_measured() {
    let directory = TestDirectory::new();
    directory
        .write("t.csv", generate_signal_table(200))
        .write("new.csv", generate_signal_table(90));
    for model in ["forest", "cart", "extra-trees"] {
        directory.run(&format!("train t.csv --target y --model {model} -o {model}"));
    }
    for (arguments, method, rows) in [
        ("forest", "impurity", "training"),
        ("forest t.csv", "permutation", "out-of-bag"),
        ("forest t.csv --method corrected", "corrected", "out-of-bag"),
        // Every possible row is a training row, so new rows cannot be told from them.
        ("forest new.csv --repeats 3", "permutation", "unverified"),
        ("cart t.csv", "permutation", "training"),
        ("extra-trees t.csv", "permutation", "training"),
    ] {
        let command = format!("importance {arguments}");
        let found = directory.run_json(&command);
        assert_eq!([&found["method"], &found["measured_on"]], [method, rows]);
        assert!(to_number(&found["importances"]["base"]) > 0.3, "{found}");
        assert!(to_number(&found["importances"]["noise"]).abs() < 0.1, "{found}");
        assert_eq!(found["spread"].is_null(), method == "impurity");
        assert_contains(&directory.run(&command), &[&format!("on {rows} rows"), "base", "█"]);
    }
    let seeded = |seed| directory.run_json(&format!("importance forest new.csv --seed {seed}"));
    assert_ne!(seeded(1), seeded(2));
    directory.assert_fails("importance forest --method permutation", 2, "needs DATA");
    directory.assert_fails("importance forest new.csv --method corrected", 1, "trained on");
    directory.assert_fails("importance cart t.csv --method corrected", 1, "single tree");
}

#[test]
fn the_manual_runs_and_names_every_flag() {
    let read = |path| std::fs::read_to_string(get_repository_path(path)).unwrap();
    let (directory, manual) =
        (TestDirectory::new(), read("docs/explaining.md").replace("datasets/", "@datasets/"));
    for command in manual.lines().filter_map(|line| line.strip_prefix("arboret ")) {
        directory.run(command);
    }
    for command in ["importance", "explain"] {
        let help = directory.run(&format!("{command} --help"));
        let own = help.split("Reading (").next().unwrap().split_whitespace();
        for flag in own.filter(|word| word.starts_with("--") && *word != "--help") {
            assert!(manual.contains(flag), "{command} {flag}");
        }
    }
}
