//! No command passes off a score on training rows as held out.

use std::fs;

use arboret::data::Random;
use serde_json::json;

use crate::{PENGUINS, TestDirectory, assert_contains, get_repository_path, to_number};

fn read_lines(name: &str) -> (String, Vec<String>) {
    let text = fs::read_to_string(get_repository_path(&format!("datasets/{name}.csv"))).unwrap();
    let mut lines = text.lines().map(|line| format!("{line}\n"));
    (lines.next().unwrap(), lines.collect())
}

/// Distinct rows of two random features, with a coin flip as the class.
fn generate_coin_flips(row_count: usize) -> Vec<String> {
    let mut random = Random::new(0);
    let generate_line =
        |_| format!("{},{},{}\n", random.unit(), random.unit(), ["a", "b"][random.below(2)]);
    (0..row_count).map(generate_line).collect()
}

fn write_coin_flips(directory: &TestDirectory, name: &str, lines: &[String]) {
    directory.write(name, format!("u,v,y\n{}", lines.concat()));
}

#[test]
fn every_command_reports_the_overlap() {
    let (directory, lines) = (TestDirectory::new(), generate_coin_flips(400));
    write_coin_flips(&directory, "train.csv", &lines[..200]);
    directory.run("train train.csv --target y --trees 10 -o model");
    let reversed: Vec<_> = lines[..200].iter().rev().cloned().collect();
    for (rows, matched_rows, heading) in [
        (&lines[1..200], 199, "Training"),
        (&reversed[..], 200, "Training"),
        (&lines[150..], 50, "Partly in-sample"),
        (&lines[200..], 0, "Held-out"),
    ] {
        write_coin_flips(&directory, "test.csv", rows);
        let (kind, measured_on) =
            if matched_rows > 0 { ("overlapping", "overlapping") } else { ("held-out", "new") };
        assert_eq!(
            directory.run_json("evaluate model test.csv")["training_overlap"],
            json!({ "kind": kind, "checked_rows": rows.len(), "matched_rows": matched_rows })
        );
        assert_eq!(directory.run_json("importance model test.csv")["measured_on"], measured_on);
        assert_contains(
            &directory.run("evaluate model test.csv"),
            &[&format!("{heading} accuracy")],
        );
        let counts = format!("identical to a training row: {matched_rows} of {}", rows.len());
        for command in [
            "evaluate model test.csv",
            "importance model test.csv",
            "train train.csv --target y --model cart --prune reduced-error --validation test.csv",
        ] {
            let [_, notes] = directory.run_with_exit_code(command, 0);
            assert_eq!(notes.contains(&counts), matched_rows > 0, "{command}: {notes}");
        }
        let page = directory.run("report model test.csv -o -");
        assert_contains(&page, &[&counts]);
        assert_eq!(page.contains("Held-out"), matched_rows == 0);
    }
}

#[test]
fn rows_that_recur_by_chance_are_held_out() {
    let (directory, (header, lines)) = (TestDirectory::new(), read_lines("vote"));
    for fold in 0..5 {
        for (name, is_test) in [("train.csv", false), ("test.csv", true)] {
            let rows = lines.iter().enumerate().filter(|(row, _)| (row % 5 == fold) == is_test);
            directory.write(name, rows.fold(header.clone(), |text, (_, line)| text + line));
        }
        let [_, notes] =
            directory.run_with_exit_code("train train.csv --target Class --trees 5 -o model", 0);
        assert!(!notes.contains("duplicate"), "{notes}");
        let overlap = &directory.run_json("evaluate model test.csv")["training_overlap"];
        assert!(
            overlap["kind"] == "held-out" && to_number(&overlap["matched_rows"]) > 10.0,
            "{overlap}"
        );
        directory.write(
            "part.csv",
            directory.read("train.csv").rsplitn(3, |&byte| byte == b'\n').last().unwrap(),
        );
        assert_eq!(
            directory.run_json("evaluate model part.csv")["training_overlap"]["kind"],
            "overlapping"
        );
    }
}

#[test]
fn a_model_without_a_sketch_claims_nothing() {
    let (directory, (header, lines)) = (TestDirectory::new(), read_lines("penguins"));
    directory.write("part.csv", header + &lines[1..].concat());
    let inputs = "@crates/cli/tests/models/forest.model part.csv";
    let [scores, notes] = directory.run_with_exit_code(&format!("evaluate {inputs}"), 0);
    assert_contains(&notes, &["cannot verify that the rows are held out", "format 1"]);
    let page = directory.run(&format!("report {inputs} -o -"));
    assert_contains(&page, &["Unverified balanced accuracy", "Cannot verify"]);
    assert!(!scores.contains("Held-out") && !page.contains("Held-out"));
    assert_eq!(directory.run_json(&format!("importance {inputs}"))["measured_on"], "unverified");
}

#[test]
fn duplicate_rows_get_a_note_beside_resampled_scores() {
    let (directory, lines) = (TestDirectory::new(), generate_coin_flips(60));
    write_coin_flips(&directory, "t.csv", &[&lines[..]; 3].concat());
    let note = "100% of the training rows have a duplicate";
    for (command, has_note) in [
        ("train t.csv --target y --trees 20 -o model", true),
        ("train t.csv --target y --model cart --prune cost-complexity", true),
        ("tune t.csv --target y --model cart", true),
        ("train t.csv --target y --model cart", false),
        (PENGUINS, false),
    ] {
        let [_, notes] = directory.run_with_exit_code(command, 0);
        assert_eq!(notes.contains("have a duplicate"), has_note, "{command}: {notes}");
        assert_eq!(notes.contains(note), has_note, "{command}: {notes}");
    }
    assert_contains(&directory.run("report model t.csv -o -"), &[note]);
}
