//! The `arboret` command, run as users run it.

mod absolute_error;
mod decision;
mod encoding;
mod errors;
mod evaluate;
mod explain;
mod export;
mod flags;
mod folds;
mod libsvm;
mod manual;
mod memory;
mod memory_limit;
mod model_file;
mod monotonic;
mod neighbors;
mod overlap;
mod poisson;
mod predict;
mod pruning;
mod quantiles;
mod report;
mod saved_models;
mod splits;
mod tables;
mod targets;
mod train;
mod tune;
mod worked_examples;

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

/// A temporary working directory. Commands are split at spaces, and a word that starts with `@`
/// is a path in the repository.
struct TestDirectory(TempDir);

const PENGUINS: &str = "train @datasets/penguins.csv --target species";
const CONCRETE: &str = "train @datasets/concrete.csv --target compressive_strength";

fn get_repository_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

impl TestDirectory {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A directory that holds `model`, trained by this command.
    fn with_model(train: &str) -> Self {
        let directory = Self::new();
        directory.run(&format!("{train} -o model"));
        directory
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::write(self.0.path().join(name), contents).unwrap();
        self
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn create_command(&self, line: &str) -> std::process::Command {
        let argument = |word: &str| word.strip_prefix('@').map_or(word.into(), get_repository_path);
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_arboret"));
        command.current_dir(&self.0).env_remove("CLICOLOR_FORCE");
        command.args(line.split_whitespace().map(argument));
        command
    }

    /// Standard output and standard error of a command that must exit with `code`.
    fn run_with_exit_code(&self, line: &str, code: i32) -> [String; 2] {
        let done = Command::from(self.create_command(line)).assert().code(code);
        let output = done.get_output().clone();
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
    }

    fn run(&self, line: &str) -> String {
        let [stdout, _] = self.run_with_exit_code(line, 0);
        stdout
    }

    fn run_json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"))).unwrap()
    }

    #[track_caller]
    fn assert_fails(&self, line: &str, code: i32, message: &str) {
        let [stdout, stderr] = self.run_with_exit_code(line, code);
        assert!(stderr.contains(message), "{line}: {stderr}");
        assert_eq!(stdout, "", "{line}");
    }
}

fn to_number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn generate_table(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, index| text + &row(index) + "\n")
}

#[track_caller]
fn assert_contains(text: &str, parts: &[&str]) {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in parts {
        assert!(words.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// The numbers in the column `name` of CSV text that has no quotes.
fn parse_column(csv: &str, name: &str) -> Vec<f64> {
    let mut rows = csv.lines().map(|line| line.split(','));
    let index = rows.next().unwrap().position(|cell| cell == name).expect(name);
    rows.map(|mut cells| cells.nth(index).unwrap().parse().unwrap()).collect()
}
