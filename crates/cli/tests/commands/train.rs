use approx::assert_relative_eq;
use console::measure_text_width;

use crate::{CONCRETE, PENGUINS, TestDirectory, assert_contains, generate_table, to_number};

#[test]
fn the_report_shows_the_table_the_score_and_the_importances() {
    let [report, notes] = TestDirectory::new().run_with_exit_code(PENGUINS, 0);
    assert_contains(
        &report,
        &["344 rows, 6 features", "island 3 categories Biscoe, Dream, Torgersen"],
    );
    assert_contains(&report, &["body_mass_g number 2 2700 to 6300", "Adelie (152)", "100 trees"]);
    assert_contains(&report, &["Out-of-bag accuracy: 0.9", "predicted Adelie Chinstrap Gentoo"]);
    assert_contains(&report, &["Gini decrease", "████"]);
    assert!(!report.contains('\x1b'));
    assert_eq!(notes, "");
}

#[test]
fn regression_reports_r2_and_errors() {
    let report = TestDirectory::new().run(&format!("{CONCRETE} --trees 30"));
    assert_contains(
        &report,
        &["regression, 2.33 to 82.6", "Out-of-bag R²: 0.9", "mean absolute error"],
    );
}

#[test]
fn json_describes_a_tree_worked_by_hand() {
    let directory = TestDirectory::new();
    directory.write("t.csv", "a,b,y\n1,5,no\n2,5,no\n3,5,yes\n");
    let json = directory.run_json("train t.csv --target y --model cart");
    for (key, value) in [("rows", 3), ("trees", 1), ("nodes", 3), ("leaves", 2), ("depth", 1)] {
        assert_eq!(json[key], value, "{key}");
    }
    assert_relative_eq!(to_number(&json["importances"]["a"]), 1.0);
    assert_relative_eq!(to_number(&json["importances"]["b"]), 0.0);
    assert!(to_number(&json["fit_seconds"]) > 0.0);
}

#[test]
fn a_model_that_saw_every_row_has_no_score() {
    let directory = TestDirectory::new();
    for flags in ["--model cart", "--model extra-trees", "--no-oob", "--sampling all"] {
        let line = format!("{PENGUINS} {flags}");
        let report = directory.run(&line);
        assert!(report.contains("No out-of-bag score") && !report.contains("accuracy"), "{report}");
        assert!(directory.run_json(&line)["oob_score"].is_null());
    }
}

#[test]
fn rows_never_out_of_bag_stay_out_of_the_score() {
    let json = TestDirectory::new().run_json(&format!("{PENGUINS} --trees 1"));
    let matrix: Vec<Vec<f64>> = serde_json::from_value(json["oob"]["confusion"].clone()).unwrap();
    let (rows, correct_count) =
        (to_number(&json["oob"]["rows"]), (0..3).map(|index| matrix[index][index]).sum::<f64>());
    assert!((90.0..170.0).contains(&rows));
    assert_relative_eq!(matrix.concat().iter().sum::<f64>(), rows);
    assert_relative_eq!(to_number(&json["oob_score"]), correct_count / rows, max_relative = 1e-12);
}

#[test]
fn many_classes_and_features_are_summarised() {
    let report = TestDirectory::new().run("train @datasets/soybean.csv --target class --trees 20");
    assert_contains(&report, &["most often predicted as", "4 more classes", "15 more features"]);
    assert!(report.lines().all(|line| measure_text_width(line) <= 100), "{report}");
}

#[test]
fn identifiers_and_rows_without_a_target_are_reported() {
    let directory = TestDirectory::new();
    let row =
        |index| format!("{index},p{index},{},{}", index % 3, ["a", "b", "a", "b", ""][index % 5]);
    directory.write("t.csv", generate_table("id,name,x,y", 20, row));
    let [report, notes] = directory.run_with_exit_code("train t.csv --target y", 0);
    assert_contains(&report, &["16 rows, 1 feature ", "id left out a row number"]);
    assert_contains(
        &notes,
        &["\"id\"", "\"name\" (an identifier)", "--include", "4 rows with no target"],
    );
    assert_eq!(directory.run_json("train t.csv --target y")["left_out"]["name"], "an identifier");
    assert_eq!(directory.run_json("train t.csv --target y --include id,name")["features"], 3);
}

#[test]
fn columns_align_with_chinese_text() {
    let report = TestDirectory::new().run("train @datasets/watermelon.csv --target 好瓜");
    let start = |line: &str| Some(measure_text_width(&line[..line.find(" 0.")?]));
    let chart = report.split("Importances").nth(1).unwrap();
    let starts: Vec<_> = chart.lines().filter_map(start).collect();
    assert_eq!(starts, [measure_text_width("  含糖率    "); 8]);
}

#[test]
fn control_characters_never_reach_the_output() {
    let directory = TestDirectory::new();
    let row =
        |index| format!("\x1b]0;{}\x07,{}", index % 2, ["\x1b[2J", "\u{9b}1m\u{202e}"][index % 2]);
    directory.write("t.csv", generate_table("x\x1b[31m\x7f,y", 8, row));
    for (flags, code) in [("--target y", 0), ("--target y --json", 0), ("--target z", 1)] {
        let text = directory.run_with_exit_code(&format!("train t.csv {flags}"), code).concat();
        assert!(text.contains("[31m"), "{text}");
        assert!(!text.contains(|c: char| c != '\n' && c.is_control() || c == '\u{202e}'), "{text}");
    }
}

#[test]
fn the_model_file_does_not_depend_on_the_threads() {
    let [one, two, three] = [1, 2, 3].map(|threads| {
        TestDirectory::with_model(&format!("{CONCRETE} --trees 8 --threads {threads}"))
            .read("model")
    });
    assert!(one == two && one == three);
}

#[test]
fn a_closed_pipe_ends_quietly_and_the_model_is_saved() {
    let directory = TestDirectory::new();
    let data = "model @datasets/penguins.csv";
    for line in [format!("{PENGUINS} -o model"), format!("predict {data}")] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = directory.create_command(&line).stdout(writer).output().unwrap();
        let notes = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && notes.is_empty(), "{line}: {notes}");
    }
    assert_eq!(directory.run_json(&format!("evaluate {data}"))["rows"], 344);
}

#[test]
fn shrinkage_and_calibration_are_stated_and_do_not_depend_on_the_score() {
    let directory = TestDirectory::new();
    let train = "train @datasets/german_credit.csv --target class --trees 10 -o model";
    let run = |flags: &str| {
        let report = directory.run(&format!("{train} {flags}"));
        (report, directory.run("predict model @datasets/german_credit.csv --proba"))
    };
    let mut distinct_outputs = Vec::new();
    for (flags, statement) in [
        ("", "chosen out of bag"),
        ("--shrinkage none", "Shrinkage: none"),
        ("--shrinkage 2.5", "Shrinkage: strength 2.5"),
        ("--shrinkage 500 --calibrate", "Calibration: probabilities to the power"),
    ] {
        let (report, output) = run(flags);
        assert_contains(&report, &[statement]);
        assert!(run(&format!("{flags} --no-oob")).1 == output, "{flags}");
        assert!(!distinct_outputs.contains(&output), "{flags}");
        distinct_outputs.push(output);
    }
}

#[test]
fn corrected_importances_are_those_of_the_importance_command() {
    let directory = TestDirectory::new();
    let trained = directory.run_json(&format!("{PENGUINS} --trees 10 -o model"));
    let measured = directory.run_json("importance model @datasets/penguins.csv --method corrected");
    assert_eq!(trained["corrected_importances"], measured["importances"]);
    let [fraction, corrected] =
        ["importances", "corrected_importances"].map(|key| to_number(&trained[key]["island"]));
    let report = directory.run(&format!("{PENGUINS} --trees 10"));
    assert_contains(&report, &[&format!("island {fraction:.3} {corrected:.4}")]);
}
