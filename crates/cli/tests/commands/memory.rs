//! Commands under resource limits and signals.
#![cfg(target_os = "linux")]

use std::fs;
use std::io::Write;
use std::process::{Command, Output, Stdio};

use approx::assert_relative_eq;
use arboret::{Metric, Model, ReadOptions};

use crate::{CONCRETE, TestDirectory, generate_table, to_number};

const MIB: usize = 1 << 20;

impl TestDirectory {
    /// Runs `line` after the shell commands `setup`.
    fn run_after(&self, setup: &str, line: &str) -> Output {
        let command = self.create_command(line);
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("{setup}; exec \"$@\"")).arg("sh");
        shell.arg(command.get_program()).args(command.get_args());
        shell.current_dir(&self.0).output().unwrap()
    }

    /// Limits the heap and the stacks, whose size does not depend on that of the executable.
    fn run_with_data_limit(&self, bytes: usize, line: &str) -> Output {
        self.run_after(&format!("ulimit -d {}", bytes / 1024), line)
    }

    fn list_files(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names =
            Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    /// A directory with `model`, a forest of 1,000 classes, and `test.csv` of `row_count` rows.
    fn with_many_classes(row_count: usize) -> Self {
        let create_row =
            |row: usize| format!("{},{},c{}", row % 1000 + row % 3, row % 7, row % 1000);
        let directory = Self::new();
        directory.write("train.csv", generate_table("a,b,y", 2000, create_row));
        directory
            .write("test.csv", generate_table("a,b,y", row_count, |row| create_row(row + 2000)));
        directory.run("train train.csv --target y --trees 2 -o model");
        directory
    }
}

#[track_caller]
fn assert_exits(output: &Output, code: i32, message: &str) {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(code), "{stderr}");
    assert!(stderr.contains(message), "{stderr}");
}

#[test]
fn evaluate_holds_one_block_of_probabilities() {
    // The probabilities of all rows take 64 MB.
    let directory = TestDirectory::with_many_classes(8000);
    let line = "evaluate model test.csv --threads 1";
    assert_exits(&directory.run_with_data_limit(48 * MIB, line), 0, "");
}

#[test]
fn scores_by_blocks_equal_those_of_all_rows() {
    let directory = TestDirectory::with_many_classes(1200);
    let scores = directory.run_json("evaluate model test.csv --metric balanced-accuracy");
    let model = Model::load(directory.0.path().join("model")).unwrap();
    let table = ReadOptions::default().open(directory.0.path().join("test.csv")).unwrap();
    let (data, _) = table.labelled(model.schema(), None).unwrap();
    for (key, metric) in [
        ("score", Metric::BalancedAccuracy),
        ("accuracy", Metric::Accuracy),
        ("auc", Metric::Auc),
        ("log_loss", Metric::LogLoss),
    ] {
        let expected = model.score_by(metric, &data).unwrap();
        assert_relative_eq!(to_number(&scores[key]), expected, epsilon = 1e-12);
    }
}

#[test]
fn json_is_streamed() {
    let directory = TestDirectory::with_many_classes(1);
    let line = "export model -o model.json --threads 1";
    assert_exits(&directory.run_with_data_limit(24 * MIB, line), 0, "");
    assert!(directory.read("model.json").len() > 24 * MIB);
}

#[test]
fn a_command_that_exceeds_the_limit_fails_with_a_remedy_and_leaves_no_file() {
    let directory = TestDirectory::with_many_classes(8000);
    for line in ["report model test.csv -o out.html", "export model -o out.sql"] {
        let output = directory.run_with_data_limit(32 * MIB, &format!("{line} --threads 1"));
        assert_exits(&output, 1, "give the process more memory");
    }
    assert_eq!(directory.list_files(), ["model", "test.csv", "train.csv"]);
}

#[test]
fn no_limit_makes_a_command_abort() {
    let directory = TestDirectory::with_model(&format!("{CONCRETE} --trees 100"));
    let mut failure_count = 0;
    for limit in [5, 6, 8, 10, 12] {
        for line in ["export model -o out.onnx", "predict model @datasets/concrete.csv"] {
            let output = directory.run_with_data_limit(limit * MIB, line);
            if !output.status.success() {
                assert_exits(&output, 1, "give the process more memory");
                failure_count += 1;
            }
        }
    }
    assert!(failure_count >= 5);
}

#[test]
fn a_failed_write_leaves_the_existing_model_whole() {
    let directory = TestDirectory::with_model(&format!("{CONCRETE} --trees 1"));
    let original = directory.read("model");
    // Past the file size limit, a write fails as it does on a full disk.
    let output =
        directory.run_after("trap '' XFSZ; ulimit -f 8", &format!("{CONCRETE} --trees 5 -o model"));
    assert_exits(&output, 1, "model: File too large");
    assert_eq!((directory.read("model"), directory.list_files()), (original, vec!["model".into()]));
    directory.assert_fails("export model --format json -o /dev/full", 1, "No space left on device");
}

#[test]
fn a_command_that_is_killed_while_it_writes_leaves_no_file() {
    let directory = TestDirectory::new();
    directory
        .write("train.csv", "x,y\n1,a\n2,b\n")
        .run("train train.csv --target y --model cart -o model");
    let mut command = directory.create_command("predict model - -o out.csv --threads 1");
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let (mut input, descriptors) =
        (child.stdin.take().unwrap(), format!("/proc/{}/fd", child.id()));
    let is_output = |path: std::path::PathBuf| {
        fs::read_link(&path)
            .is_ok_and(|target| target.starts_with(&directory.0) && !target.ends_with("model"))
            && fs::metadata(&path).is_ok_and(|file| file.is_file() && file.len() > 0)
    };
    input.write_all(b"x,padding\n").unwrap();
    let rows = format!("1,{}\n", "p".repeat(60)).repeat(10_000);
    while !fs::read_dir(&descriptors).unwrap().any(|entry| is_output(entry.unwrap().path())) {
        input.write_all(rows.as_bytes()).unwrap();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(directory.list_files(), ["model", "train.csv"]);
}
