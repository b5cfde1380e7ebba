//! `--memory-limit` and `--temp-dir`.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::{Child, Stdio};
use std::time::Duration;

use arboret::ByteSize;
use arboret::data::Random;
use serde_json::Value;

use crate::{PENGUINS, TestDirectory, generate_table};

const TRAIN: &str = "train table.csv --target y --threads 2 --temp-dir scratch";

/// A directory with an empty `scratch`, and a table whose target is `format_target(signal)`.
fn create_directory(
    row_count: usize,
    feature_count: usize,
    format_target: fn(f64) -> String,
) -> TestDirectory {
    let directory = TestDirectory::new();
    fs::create_dir(directory.0.path().join("scratch")).unwrap();
    let header = String::from_iter((0..feature_count).map(|index| format!("x{index},"))) + "y";
    let format_row = |row: usize| {
        let mut random = Random::new(Random::derive(0, row as u64));
        let values = Vec::from_iter((0..feature_count).map(|_| random.below(100)));
        let target = format_target((values[0] + values[1]) as f64 + 50.0 * random.unit());
        String::from_iter(values.iter().map(|value| format!("{value},"))) + &target
    };
    directory.write("table.csv", generate_table(&header, row_count, format_row));
    directory
}

fn create_large_table() -> TestDirectory {
    create_directory(60_000, 80, |signal| (signal > 120.0).to_string())
}

/// The limit that the rejection of `command` names.
fn find_minimum(directory: &TestDirectory, command: &str) -> ByteSize {
    let [_, message] = directory.run_with_exit_code(command, 1);
    let (_, rest) = message.split_once("needs at least ").expect(&message);
    rest.split([' ', ';', '\n']).next().unwrap().parse().unwrap()
}

fn spawn_command(directory: &TestDirectory, command: &str) -> Child {
    let mut command = directory.create_command(command);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The JSON report, standard error and the peak resident memory of a command that succeeds.
fn run_and_measure(directory: &TestDirectory, command: &str) -> (Value, String, ByteSize) {
    let (mut child, mut peak_bytes) = (spawn_command(directory, &format!("{command} --json")), 0);
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        if let Some(line) = status.lines().find_map(|line| line.strip_prefix("VmHWM:")) {
            peak_bytes = 1024 * line.trim_end_matches("kB").trim().parse::<usize>().unwrap();
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    let output = child.wait_with_output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && peak_bytes > 0, "{stderr}");
    (serde_json::from_slice(&output.stdout).unwrap(), stderr, ByteSize(peak_bytes))
}

fn count_scratch_files(directory: &TestDirectory) -> usize {
    fs::read_dir(directory.0.path().join("scratch")).unwrap().count()
}

#[test]
fn the_minimum_in_a_rejection_suffices_and_gives_the_model_in_memory() {
    let (directory, train) =
        (create_large_table(), format!("{TRAIN} --trees 2 --max-depth 8 --threshold 0.3"));
    let minimum = find_minimum(&directory, &format!("{train} --memory-limit 1M"));
    assert_eq!(count_scratch_files(&directory), 0);
    let (report, stderr, peak) =
        run_and_measure(&directory, &format!("{train} --memory-limit {minimum} -o disk"));
    assert!(peak <= minimum, "{peak} exceeds {minimum}");
    assert!(stderr.contains("so training uses scratch files in scratch"), "{stderr}");
    assert_eq!(count_scratch_files(&directory), 0);
    assert_eq!(
        (&report["storage"]["table"], &report["storage"]["trees"]),
        (&"disk".into(), &"disk".into())
    );
    assert!(report["scratch"]["read_bytes"].as_u64() > Some(60_000 * 80));

    let expected = directory.run_json(&format!("{train} -o memory"));
    assert!(directory.read("disk") == directory.read("memory"));
    assert_eq!(
        (&expected["storage"]["table"], &expected["scratch"]["written_bytes"]),
        (&"memory".into(), &0.into())
    );
    for key in ["leaves", "depth", "oob_score", "importances", "shrinkage", "decision_rule"] {
        assert_eq!(report[key], expected[key], "{key}");
    }
    for key in ["confusion", "log_loss", "brier"] {
        assert_eq!(report["oob"][key], expected["oob"][key], "{key}");
    }

    for (flags, name) in [
        ("--threshold auto --metric accuracy", "--threshold auto"),
        ("--model cart --prune reduced-error", "reduced-error pruning"),
    ] {
        directory.assert_fails(&format!("{TRAIN} --memory-limit {minimum} {flags}"), 1, name);
    }
    let tune = format!("tune table.csv --target y --threads 2 --memory-limit {minimum}");
    directory.assert_fails(&tune, 1, "does not support tuning");
}

/// Most rows of the largest class are out of bag, so choosing the shrinkage takes the most memory.
#[test]
fn the_minimum_suffices_for_many_weighted_classes() {
    let directory = create_directory(70_000, 2, |signal| {
        format!("c{}", (signal as usize / 8).saturating_sub(22).min(9))
    });
    let train = format!("{TRAIN} --trees 2 --max-depth 6 --class-weight balanced");
    let minimum = find_minimum(&directory, &format!("{train} --memory-limit 1M"));
    let (_, _, peak) = run_and_measure(&directory, &format!("{train} --memory-limit {minimum}"));
    assert!(peak <= minimum, "the peak of {peak} exceeds {minimum}");
}

#[test]
fn a_forest_that_exceeds_the_limit_is_saved_from_scratch_files() {
    // With shrinkage, each leaf has a probability for each of about 80 classes.
    let directory = create_directory(10_000, 3, |signal| format!("k{}", (signal / 3.0) as usize));
    let train = format!("{TRAIN} --trees 14 --shrinkage 5");
    let minimum = find_minimum(&directory, &format!("{train} --memory-limit 1M"));
    let limit = ByteSize(minimum.0 + (20 << 20));
    let (report, stderr, peak) =
        run_and_measure(&directory, &format!("{train} --memory-limit {limit} -o disk"));
    assert!(peak <= limit, "{peak} exceeds {limit}");
    assert!(stderr.contains(&format!("the trees exceed the memory limit of {limit}")), "{stderr}");
    assert_eq!(
        (&report["storage"]["table"], &report["storage"]["trees"]),
        (&"memory".into(), &"disk".into())
    );
    assert_eq!(report["oob"], directory.run_json(&format!("{train} -o memory"))["oob"]);
    assert!(directory.read("disk") == directory.read("memory"));

    // A quantile forest needs all its trees in memory.
    let directory = create_directory(2000, 3, |signal| signal.to_string());
    let command = format!("{TRAIN} --trees 10000 --quantile-forest --memory-limit {limit}");
    directory.assert_fails(&command, 1, "use a higher min_samples_leaf");
}

#[test]
fn a_killed_fit_leaves_no_file() {
    let directory = create_large_table();
    let minimum = find_minimum(&directory, &format!("{TRAIN} --memory-limit 1M"));
    let mut child =
        spawn_command(&directory, &format!("{TRAIN} --memory-limit {minimum} -o model"));
    let scratch_directory = directory.0.path().join("scratch").canonicalize().unwrap();
    let has_scratch_file = |process_id: u32| {
        let entries =
            fs::read_dir(format!("/proc/{process_id}/fd")).into_iter().flatten().flatten();
        let mut paths = entries.map(|entry| entry.path());
        paths.any(|path| {
            fs::read_link(&path).is_ok_and(|target| target.starts_with(&scratch_directory))
                && fs::metadata(&path).is_ok_and(|metadata| metadata.len() > 0)
        })
    };
    while !has_scratch_file(child.id()) {
        assert!(child.try_wait().unwrap().is_none(), "the command ended without a scratch file");
        std::thread::sleep(Duration::from_millis(5));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(count_scratch_files(&directory), 0);
    assert_eq!(fs::read_dir(directory.0.path()).unwrap().count(), 2);
}

#[test]
fn an_invalid_size_or_directory_is_rejected_before_the_work() {
    let directory = TestDirectory::new();
    directory.assert_fails(&format!("{PENGUINS} --memory-limit much"), 2, "such as 512M");
    directory.assert_fails(&format!("{PENGUINS} --temp-dir absent"), 1, "scratch file in absent");
}
