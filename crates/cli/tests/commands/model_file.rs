//! A failed or interrupted write leaves the old file intact. The signals and limits are Linux's.
#![cfg(target_os = "linux")]

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use crate::{PENGUINS, TestDirectory, assert_contains};

/// The command, with default signal handling, after some shell commands.
fn create_shell_command(directory: &TestDirectory, setup: &str, line: &str) -> Command {
    let (arboret, mut shell) = (directory.create_command(line), Command::new("env"));
    shell.args(["--default-signal", "sh", "-c", &format!("{setup}; exec \"$@\""), "sh"]);
    shell.arg(arboret.get_program()).args(arboret.get_args()).current_dir(&directory.0);
    shell
}

/// The bytes that `child` has written to files in `directory` that have no name.
fn count_temporary_bytes(child: &Child, directory: &TestDirectory) -> u64 {
    let directory = directory.0.path().canonicalize().unwrap();
    let descriptors = fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap();
    let links = descriptors.filter_map(|entry| Some(entry.ok()?.path()));
    let outputs =
        links.filter(|link| link.read_link().is_ok_and(|path| path.starts_with(&directory)));
    let files = outputs.filter_map(|link| link.metadata().ok());
    files.filter(|file| file.nlink() == 0).map(|file| file.len()).sum()
}

/// Saves over a model with a file size limit of one block, and checks that the old model is intact.
fn save_with_file_size_limit(setup: &str) -> (TestDirectory, Output) {
    let directory = TestDirectory::with_model(&format!("{PENGUINS} --trees 2"));
    let (old, setup) = (directory.read("model"), format!("{setup}; ulimit -f 1"));
    let output =
        create_shell_command(&directory, &setup, &format!("{PENGUINS} -o model")).output().unwrap();
    assert!(directory.read("model") == old);
    (directory, output)
}

#[test]
fn a_full_disk_leaves_the_old_model_and_nothing_else() {
    let (directory, output) = save_with_file_size_limit("trap '' XFSZ");
    assert_eq!(output.status.code(), Some(1));
    assert_contains(&String::from_utf8(output.stderr).unwrap(), &["model: File too large"]);
    assert_eq!(directory.0.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_process_killed_in_mid_save_leaves_the_old_model_and_nothing_else() {
    // Unless it is ignored, the limit's signal kills the process in the middle of its write.
    let (directory, output) = save_with_file_size_limit("ulimit -c 0");
    assert!(output.status.signal().is_some());
    assert_eq!(directory.0.path().read_dir().unwrap().count(), 1);
}

/// Saving a model is too fast to interrupt reliably. Predictions are saved in the same way, and
/// stay half written while their input is open.
#[test]
fn ctrl_c_or_a_kill_in_mid_write_leaves_the_old_output_and_nothing_else() {
    for signal in [2, 9, 15] {
        let directory = TestDirectory::new();
        directory.write("t.csv", "x,y\n1,a\n2,b\n").write("out", "precious");
        directory.run("train t.csv --target y --model cart -o model");
        let mut command =
            create_shell_command(&directory, ":", "predict model - -o out --threads 1");
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        input.write_all(b"x,note\n").unwrap();
        let rows = format!("1,{}\n", "n".repeat(100)).repeat(10_000);
        for round in 0.. {
            if count_temporary_bytes(&child, &directory) > 0 {
                break;
            }
            assert!(round < 500, "nothing was written");
            input.write_all(rows.as_bytes()).unwrap();
            std::thread::sleep(Duration::from_millis(1));
        }
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(directory.read("out"), b"precious");
        assert_eq!(directory.0.path().read_dir().unwrap().count(), 3, "no file is left");
    }
}

#[test]
fn an_input_is_safe_under_any_name() {
    let (directory, table) = (TestDirectory::new(), "x,y\n1,a\n2,b\n");
    directory.write("t.csv", table).write("v.csv", table).run("train t.csv --target y -o model");
    for (input, line) in [
        ("t.csv", "train t.csv --target y"),
        ("t.csv", "tune t.csv --target y"),
        ("v.csv", "train t.csv --target y --model cart --prune reduced-error --validation v.csv"),
        ("t.csv", "predict model t.csv"),
        ("model", "predict model t.csv"),
    ] {
        let [path, soft, hard] = [input, "soft", "hard"].map(|name| directory.0.path().join(name));
        symlink(&path, &soft).unwrap();
        fs::hard_link(&path, &hard).unwrap();
        let before = directory.read(input);
        for output in [input, "soft", "hard"] {
            directory.assert_fails(&format!("{line} -o {output}"), 1, "would replace the input");
        }
        assert!(directory.read(input) == before);
        [soft, hard].map(fs::remove_file).into_iter().for_each(Result::unwrap);
    }
}

#[test]
fn an_unwritable_path_is_found_before_any_work() {
    let directory = TestDirectory::new();
    directory.write("file", "");
    fs::create_dir(directory.0.path().join("directory")).unwrap();
    for command in ["train", "tune"] {
        for path in ["directory", "file/model", "nowhere/model"] {
            directory.assert_fails(&format!("{command} absent.csv --target y -o {path}"), 1, path);
        }
    }
}

#[test]
fn a_newer_model_says_so() {
    let directory = TestDirectory::with_model(&format!("{PENGUINS} --trees 1"));
    let mut bytes = directory.read("model");
    bytes[8] += 1;
    directory.write("model", bytes).assert_fails(
        "predict model @datasets/penguins.csv",
        1,
        "is newer",
    );
}
