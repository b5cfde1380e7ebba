use serde_json::Value;

use crate::{
    CONCRETE, PENGUINS, TestDirectory, assert_contains, generate_table, get_repository_path,
};

const MELONS: &str =
    "train @datasets/watermelon.csv --target 好瓜 --model id3 --ignore 密度,含糖率";

#[test]
fn the_watermelon_tree_has_the_figures_of_the_textbook() {
    let directory = TestDirectory::with_model(MELONS);
    let lines = ["root 否 17 0.998 0.381 9 8", "是 9 0.764 0.458 2 7", "色泽 = 浅白 是 0 0 0"];
    assert_contains(&directory.run("export model"), &lines);
    assert_contains(&directory.run(MELONS), &lines);
    let rule = "if 纹理 = 模糊 then 好瓜 = 否 [support 3 rows, 17.6%; confidence 100%]";
    assert_contains(&directory.run("export model --format rules"), &[rule]);
}

#[test]
fn a_large_tree_is_truncated_with_a_note() {
    let directory = TestDirectory::new();
    assert_contains(
        &directory.run(&format!("{CONCRETE} --model cart -o model")),
        &["too large to show"],
    );
    assert_contains(&directory.run("export model"), &["Truncated at depth 5", "nodes below"]);
    assert_eq!(directory.run("export model --max-depth 1").lines().count(), 5);
    assert!(!directory.run("export model --max-depth all").contains("Cut at"));
    assert!(!directory.run("export model --format rules").contains("Cut at"));
}

#[test]
fn a_forest_shows_one_tree_and_dumps_all() {
    let directory = TestDirectory::with_model(&format!("{PENGUINS} --trees 3"));
    let [first, note] = directory.run_with_exit_code("export model", 0);
    assert_contains(&note, &["tree 0 of a forest"]);
    assert_eq!(
        directory.run_with_exit_code("export model --tree 0", 0),
        [first.clone(), String::new()]
    );
    assert_ne!(directory.run("export model --tree 2"), first);
    let trees = |flags| {
        let dump = directory.run(&format!("export model --format json {flags}"));
        serde_json::from_str::<Value>(&dump).unwrap()["trees"].as_array().unwrap().clone()
    };
    assert_eq!(trees("")[2..], trees("--tree 2"));
    directory.assert_fails("export model --tree 3", 2, "from 0 to 2");
}

#[test]
fn dates_are_shown_as_dates() {
    let directory = TestDirectory::new();
    directory
        .write("days.csv", generate_table("day,y", 8, |row| format!("2024-03-1{row},{}", row > 3)));
    directory.run("train days.csv --target y --model cart -o model");
    for flags in ["--format rules", "--format dot", "--data days.csv"] {
        assert_contains(&directory.run(&format!("export model {flags}")), &["day <= 2024-03-13"]);
    }
}

#[test]
fn errors_name_the_remedy() {
    let directory = TestDirectory::with_model(&format!("{PENGUINS} --model cart"));
    directory.assert_fails(
        "export model --format png",
        2,
        "text, rules, dot, svg, json, sql or onnx",
    );
    directory.assert_fails("export model --format sql --max-depth 2", 2, "--max-depth");
    let penguins = std::fs::read_to_string(get_repository_path("datasets/penguins.csv")).unwrap();
    directory.write("some.csv", penguins.lines().take(50).collect::<Vec<_>>().join("\n"));
    directory.assert_fails(
        "export model --data some.csv",
        1,
        "not the table that the model was trained on",
    );
    let before = directory.read("model");
    directory.run_with_exit_code("export model -o model", 1);
    assert_eq!(directory.read("model"), before);
}

#[test]
fn the_manual_names_every_flag_and_its_commands_make_its_picture() {
    let manual = std::fs::read_to_string(get_repository_path("docs/exporting.md")).unwrap();
    let directory = TestDirectory::new();
    let help = directory.run("export --help");
    for flag in help.split("Reading").next().unwrap().split_whitespace() {
        let is_common = ["--help", "--threads", "--output,"].contains(&flag);
        assert!(!flag.starts_with("--") || is_common || manual.contains(flag), "{flag}");
    }
    for command in manual.lines().filter_map(|line| line.strip_prefix("arboret ")) {
        directory.run(&command.replace("datasets/", "@datasets/"));
    }
    assert!(
        directory.read("penguins.svg")
            == std::fs::read(get_repository_path("docs/penguins.svg")).unwrap()
    );
}

#[test]
fn an_extension_must_name_a_format() {
    let directory = TestDirectory::with_model(&format!("{PENGUINS} --model cart"));
    for name in ["tree.png", "tree.PDF", "tree.html"] {
        directory.assert_fails(
            &format!("export model -o {name}"),
            2,
            "dot, svg, json, sql or onnx",
        );
    }
    for (arguments, format) in [
        ("a.txt", "text"),
        ("a", "text"),
        ("a.gv", "dot"),
        ("a.SVG", "svg"),
        ("a.png --format rules", "rules"),
    ] {
        directory.run(&format!("export model -o {arguments}"));
        let expected = directory.run(&format!("export model --format {format}"));
        assert_eq!(directory.read(arguments.split(' ').next().unwrap()), expected.as_bytes());
    }
}

#[test]
fn sql_flags_are_checked() {
    let directory = TestDirectory::with_model(&format!("{CONCRETE} --model cart --max-depth 2"));
    directory.assert_fails("export model --format json --keep id", 2, "need --format sql");
    directory.assert_fails("export model --report-unknown", 2, "--format sql or --format onnx");
    directory.assert_fails("export model --format sql --proba", 2, "--proba: probabilities need");
    directory.assert_fails("export model --format sql --table a..b", 2, "--table");
    directory.assert_fails(
        "export model --format sql --dialect mysql",
        2,
        "sqlite, duckdb or postgres",
    );
}

#[test]
fn json_describes_the_encoder() {
    let directory = TestDirectory::new();
    let write_row = |row: usize| {
        let (size, class) = if row < 3 { ("low", "a") } else { ("high", "b") };
        format!("{size},{},5%,{class}", ["No", "Yes"][row % 2])
    };
    directory.write("rows.csv", generate_table("size,member,rate,y", 8, write_row));
    directory.run(
        "train rows.csv --target y --model cart --ordinal size=low,high --missing nk -o model",
    );
    let dump: Value = serde_json::from_str(&directory.run("export model --format json")).unwrap();
    assert_eq!(dump["features"][0]["kind"], "ordinal");
    assert_eq!(dump["features"][1]["boolean"], serde_json::json!({"false": "No", "true": "Yes"}));
    assert_eq!(dump["features"][2]["format"]["unit"], "%");
    assert_eq!(dump["encoder"]["markers"]["declared"][0], "nk");
    // The five rows of `high` make the second child the heavier.
    let root = &dump["trees"][0]["nodes"][0];
    assert_eq!(root["unknown_child"], root["children"][1]);
}
