//! Regression tests for bugs that are known from other libraries' exports.

use arboret_data::Column;
use arboret_export::{Figure, Options, to_json};
use arboret_tree::{Tree, TreeParams};

use crate::{
    assert_contains_all, create_categorical, create_dataset, create_full_depth_options,
    format_rules,
};

fn fit_cart(name: &str, x: Column, y: Column) -> Tree {
    TreeParams::cart().fit(&create_dataset(name, x, y)).unwrap()
}

fn render_all(tree: &Tree, options: &Options) -> [String; 4] {
    let figure = Figure::new(tree, options).unwrap();
    [figure.text(), figure.rules(), figure.dot(), figure.svg()]
}

#[test]
fn names_are_escaped() {
    let name = "=\"\\&<'\u{1b}\n";
    let tree = fit_cart(name, create_categorical([name, "b"]), create_categorical([name, "b"]));
    let [text, rules, dot, svg] = render_all(&tree, &create_full_depth_options());
    assert_contains_all(&text, &[r#"="\&<'\u{1b}\n"#]);
    assert!(rules.lines().all(|line| line.starts_with("if ")));
    assert_contains_all(&dot, &[r#"=\"\\&amp;<'\\u{1b}\\n"#]);
    assert_contains_all(&svg, &[r">=&quot;\&amp;&lt;'\u{1b}\n</text>"]);
    let dump: serde_json::Value = serde_json::from_str(&to_json(&[tree])).unwrap();
    assert_eq!(dump["features"][0]["name"], name);
}

#[test]
fn a_single_leaf_renders_in_every_format() {
    for (y, prediction) in
        [(create_categorical(["only"]), "only"), (Column::Numeric(vec![7.25]), "7.25")]
    {
        let tree = fit_cart("x", Column::Numeric(vec![1.0]), y);
        for output in
            render_all(&tree, &create_full_depth_options()).into_iter().chain([to_json(&[tree])])
        {
            // The JSON lists "NaN" among the missing markers.
            let has_nan = output.replace("\"n/a\",\"NaN\"", "").contains("NaN");
            assert!(output.contains(prediction) && !has_nan, "{output}");
        }
    }
}

#[test]
fn missing_value_split_is_described_without_a_threshold() {
    let x = Column::Numeric(vec![0.0, 0.0, f64::NAN, f64::NAN]);
    for output in render_all(
        &fit_cart("x", x, create_categorical(["0", "0", "1", "1"])),
        &create_full_depth_options(),
    ) {
        assert_contains_all(&output, &["is missing", "is not missing"]);
        assert!(!output.contains("inf"));
    }
}

#[test]
fn a_second_split_lists_only_the_remaining_categories() {
    let categories = || create_categorical(["a", "a", "a", "b", "b", "c, d"]);
    let rules = format_rules(&fit_cart("x", categories(), categories()));
    assert_eq!(rules.matches("x ").count(), 3, "{rules}");
    assert_contains_all(&rules, &["x = a ", "x = b ", "x = \"c, d\" "]);
}

#[test]
fn output_size_is_linear_at_depth_20_000() {
    let x = Column::Numeric((0..=20_000).map(f64::from).collect());
    let tree = fit_cart("x", x, Column::categorical((0..=20_000).map(|row| Some(row % 2))));
    assert_eq!(tree.depth(), 20_000);
    for output in render_all(&tree, &create_full_depth_options())
        .into_iter()
        .chain([to_json(std::slice::from_ref(&tree))])
    {
        assert!(output.lines().count() > 20_000 && output.len() < 2_000 * tree.n_nodes());
    }
    let svg = Figure::new(&tree, &Options::default()).unwrap().svg();
    assert_contains_all(
        &svg,
        &["Truncated at depth 15 of 20,000: 39,970 of 40,001 nodes are hidden."],
    );
}
