//! libsvm files in each command.

use crate::{TestDirectory, assert_contains, generate_table};

const FEATURE_COUNT: usize = 12;

/// A directory with the same rows in `t.svm` and `t.csv`.
fn create_tables() -> TestDirectory {
    let list_entries = |row: usize| {
        let get_value =
            move |index: usize| ((row * 31 + index * 17) * (row + index) % 23).saturating_sub(16);
        (1..=FEATURE_COUNT).map(move |index| (index, get_value(index)))
    };
    let get_label = |row| {
        if list_entries(row).take(5).map(|entry| entry.1).sum::<usize>() > 4 { 1 } else { -1 }
    };
    let format_sparse = |row| {
        let entries = list_entries(row)
            .filter(|entry| entry.1 != 0)
            .map(|(index, value)| format!(" {index}:{value}"));
        format!("{:+}{}", get_label(row), entries.collect::<String>())
    };
    let format_dense = |row| {
        format!(
            "{}{}",
            list_entries(row).map(|entry| format!("{},", entry.1)).collect::<String>(),
            get_label(row)
        )
    };
    let header =
        (1..=FEATURE_COUNT).map(|index| format!("x{index},")).collect::<String>() + "label";
    let directory = TestDirectory::new();
    directory.write("t.svm", generate_table("# sparse", 120, format_sparse));
    directory.write("t.csv", generate_table(&header, 120, format_dense));
    directory
}

#[test]
fn every_command_gives_the_result_of_the_dense_table() {
    let directory = create_tables();
    directory.run("train t.csv --target label --trees 5 -o dense");
    assert_contains(
        &directory.run("train t.svm --trees 5 -o model"),
        &["12 features (sparse libsvm"],
    );
    assert_eq!(directory.read("model"), directory.read("dense"));
    for command in [
        "predict model FILE --proba --leaves --keep label,x3",
        "evaluate model FILE",
        "importance model FILE",
        "importance model FILE --method corrected",
        "explain model FILE",
        "neighbors model FILE --reference FILE --count 2",
        "export model --data FILE",
        "report model FILE -o -",
        "splits FILE --target label --where x1<=2",
    ] {
        let [sparse, dense] =
            ["t.svm", "t.csv"].map(|file| directory.run(&command.replace("FILE", file)));
        assert_eq!(sparse, dense, "{command}");
    }
    for command in ["tune FILE --folds 3", "train FILE --prune reduced-error --validation FILE"] {
        let [sparse, dense] = ["t.svm", "t.csv"].map(|file| {
            directory.run(&format!(
                "{} --target label --model cart -o tree",
                command.replace("FILE", file)
            ));
            directory.read("tree")
        });
        assert_eq!(sparse, dense, "{command}");
    }
}

#[test]
fn reports_on_many_features_are_short() {
    let directory = TestDirectory::new();
    directory
        .write("t.svm", generate_table("#", 20, |row| format!("{} {}:1", row % 2, 5000 - row % 2)));
    for command in ["train t.svm --model cart -o model", "importance model", "splits t.svm"] {
        let report = directory.run(command);
        assert!(report.lines().count() < 300 && report.contains("x4999"), "{command}");
    }
    directory.write("new.svm", "4999:1 7000:1\n");
    let [stdout, stderr] = directory.run_with_exit_code("predict model new.svm", 0);
    assert_eq!(stdout, "prediction\n1\n");
    assert_contains(&stderr, &["ignored 1 value whose index is not a feature"]);
}

#[test]
fn other_formats_need_a_target() {
    create_tables().assert_fails("train t.csv", 2, "--target is required");
}
