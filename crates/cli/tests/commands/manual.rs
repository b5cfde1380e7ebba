//! `docs/command-line.md` is true.

use crate::{TestDirectory, get_repository_path};

fn read_manual() -> String {
    std::fs::read_to_string(get_repository_path("docs/command-line.md")).unwrap()
}

#[test]
fn its_commands_run() {
    let (directory, manual) =
        (TestDirectory::new(), read_manual().replace("datasets/", "@datasets/"));
    let commands: Vec<_> =
        manual.lines().filter_map(|line| line.strip_prefix("arboret ")).collect();
    assert!(!commands.is_empty());
    for command in commands {
        assert_ne!(directory.run(command), "");
    }
}

#[test]
fn it_names_every_flag() {
    let manual = read_manual();
    for command in ["train", "predict", "neighbors", "evaluate", "splits", "tune"] {
        let help = TestDirectory::new().run(&format!("{command} --help"));
        let flags = help.lines().filter_map(|line| line.split_whitespace().next());
        for flag in flags.filter(|word| word.starts_with("--")) {
            assert!(manual.contains(flag), "{command} {flag}");
        }
    }
}
