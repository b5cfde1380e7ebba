use std::fs;

use crate::{
    CONCRETE, PENGUINS, TestDirectory, assert_contains, generate_table, get_repository_path,
    to_number,
};

#[test]
fn the_training_table_gives_the_score_that_training_gave() {
    let directory = TestDirectory::new();
    let score =
        to_number(&directory.run_json(&format!("{CONCRETE} --trees 20 -o model"))["oob_score"]);
    assert_eq!(directory.run("report model @datasets/concrete.csv -o page.html"), "");
    let page = String::from_utf8(directory.read("page.html")).unwrap();
    assert_contains(&page, &[&format!("Out-of-bag R²</dt><dd>{score:.3}"), "Residuals"]);
    assert_contains(
        &directory.run("report model -o -"),
        &[&format!("training</dt><dd>{score:.3}")],
    );
}

#[test]
fn other_rows_give_the_score_that_evaluate_gives() {
    let directory =
        TestDirectory::with_model("train @datasets/watermelon_train.csv --target 好瓜 --model id3");
    let inputs = "model @datasets/watermelon_validation.csv";
    let accuracy =
        100.0 * to_number(&directory.run_json(&format!("evaluate {inputs}"))["accuracy"]);
    let page = directory.run(&format!("report {inputs} -o -"));
    assert_contains(&page, &[&format!("Held-out accuracy</dt><dd>{accuracy:.1}%"), "好瓜"]);
}

#[test]
fn a_class_a_metric_a_threshold_and_costs_give_the_scores_that_evaluate_gives() {
    let text = fs::read_to_string(get_repository_path("datasets/german_credit.csv")).unwrap();
    let (directory, lines) = (TestDirectory::new(), Vec::from_iter(text.lines()));
    directory
        .write("train.csv", lines[..700].join("\n"))
        .write("test.csv", [&lines[..1], &lines[700..]].concat().join("\n"))
        .write("costs.csv", "actual,bad,good\nbad,0,5\ngood,1,0\n")
        .run("train train.csv --target class --trees 5 --max-depth 3 -o model");
    for (flags, class, threshold) in [
        ("", "bad", "0.5"),
        ("--class good --threshold 0.8", "good", "0.8"),
        ("--costs costs.csv", "bad", "0.16667"),
    ] {
        let scores = directory.run_json(&format!("evaluate model test.csv {flags}"));
        let [auc, precision, accuracy] =
            ["auc", "average_precision", "accuracy"].map(|key| to_number(&scores[key]));
        assert_contains(
            &directory.run(&format!("report model test.csv --metric auc {flags} -o -")),
            &[
                &format!("Held-out ROC AUC</dt><dd>{auc:.3}"),
                &format!("Average precision of {class}</dt><dd>{precision:.3}"),
                &format!("Accuracy</dt><dd>{:.1}%", 100.0 * accuracy),
                &format!(">{threshold} <em>in use"),
                "The decrease in ROC AUC",
            ],
        );
    }
    for (flags, message) in [("--metric r2", "--metric"), ("--class fair", "--class")] {
        directory.assert_fails(&format!("report model test.csv {flags} -o -"), 2, message);
    }
    directory.assert_fails("report model --costs costs.csv -o costs.csv", 1, "costs.csv");
}

#[test]
fn no_kind_of_model_is_scored_on_rows_that_it_learnt_from() {
    let text = fs::read_to_string(get_repository_path("datasets/penguins.csv")).unwrap();
    let mut lines: Vec<_> = text.lines().collect();
    lines[1..].reverse();
    for kind in ["cart", "id3", "c45", "extra-trees --trees 5 --sampling all"] {
        let directory = TestDirectory::with_model(&format!("{PENGUINS} --model {kind}"));
        directory.write("reversed.csv", lines.join("\n"));
        for (data, expected) in [
            ("@datasets/penguins.csv", "this is the training table"),
            ("reversed.csv", "seems to hold the training rows"),
        ] {
            let page = directory.run(&format!("report model {data} -o -"));
            assert_contains(&page, &[expected, "Partial dependence"]);
            assert!(!page.contains("accuracy"), "{kind} on {data}");
        }
    }
}

#[test]
fn dates_stay_dates_and_weights_must_be_named_again() {
    let directory = TestDirectory::new();
    let row = |index| format!("2024-03-{:02},{},{}", index % 28 + 1, index % 3 + 1, index % 28 > 9);
    directory.write("days.csv", generate_table("day,w,late", 84, row));
    directory.run("train days.csv --target late --weight w --trees 20 -o model");
    let page = directory.run("report model days.csv --weight w -o -");
    assert_contains(
        &page,
        &["Out-of-bag accuracy", "2024-03-01 to 2024-03-28", ">2024-03-06</span>"],
    );
    assert_contains(&directory.run("report model days.csv -o -"), &["with other weights"]);
}

#[test]
fn an_input_is_not_overwritten() {
    let directory = TestDirectory::with_model(&format!("{PENGUINS} --model cart"));
    let before = directory.read("model");
    directory.assert_fails("report model -o model", 1, "model");
    directory.assert_fails("report model", 2, "--output");
    assert_eq!(directory.read("model"), before);
}

#[test]
fn the_manual_names_every_flag() {
    let manual = fs::read_to_string(get_repository_path("docs/report.md")).unwrap();
    let help = TestDirectory::new().run("report --help");
    let flags = help.lines().filter_map(|line| line.split_whitespace().next());
    for flag in flags.filter(|word| word.starts_with("--")) {
        assert!(manual.contains(flag), "{flag}");
    }
}
