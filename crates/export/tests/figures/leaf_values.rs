//! Exports of a tree whose leaves have explicit values.

use arboret_data::Column;
use arboret_export::{Figure, Options, onnx, sql, to_json};
use arboret_tree::{Tree, TreeParams};
use serde_json::{Value, json};

use crate::{assert_contains_all, create_categorical, create_dataset, format_rules};

/// A stump whose leaves 1 and 2 have the first and the last four of `targets`.
fn fit_stump(targets: Column) -> Tree {
    let x = Column::Numeric([[0.0; 4], [1.0; 4]].concat());
    TreeParams::cart().fit(&create_dataset("x", x, targets)).unwrap()
}

fn list_fills(tree: &Tree) -> Vec<String> {
    let options = Options { filled: true, ..Options::default() };
    let dot = Figure::new(tree, &options).unwrap().dot();
    dot.split("fillcolor=\"").skip(1).map(|text| text[..7].to_owned()).collect()
}

/// Asserts that `tree` is exported with the predictions of `expected`, which has default values.
#[track_caller]
fn assert_same_predictions(tree: &Tree, expected: &Tree) {
    for tree_count in [1, 2] {
        let [trees, expected] = [tree, expected].map(|tree| vec![tree.clone(); tree_count]);
        assert_eq!(sql::to_sql(&trees).unwrap(), sql::to_sql(&expected).unwrap());
        assert_eq!(onnx::to_onnx(&trees).unwrap(), onnx::to_onnx(&expected).unwrap());
    }
    assert_eq!(list_fills(tree).pop().unwrap(), list_fills(expected).pop().unwrap());
}

fn export_last_leaf(tree: Tree) -> Value {
    serde_json::from_str::<Value>(&to_json(&[tree])).unwrap()["trees"][0]["nodes"][2].take()
}

#[test]
fn every_format_has_the_explicit_number() {
    let [mut tree, expected] =
        [9.0, -7.25].map(|target| fit_stump(Column::Numeric([[1.0; 4], [target; 4]].concat())));
    tree.set_leaf_value(2, &[-7.25]).unwrap();
    assert_same_predictions(&tree, &expected);
    let options = Options::default();
    let figure = Figure::new(&tree, &options).unwrap();
    for output in [figure.text(), figure.rules(), figure.dot(), figure.svg()] {
        assert_contains_all(&output, &["-7.25"]);
    }
    assert_eq!(export_last_leaf(tree)["prediction"], -7.25);
}

#[test]
fn every_format_has_the_explicit_probabilities() {
    let [mut tree, expected] = ["a a a a a b b b", "a a a a a a a b"]
        .map(|labels| fit_stump(create_categorical(labels.split(' '))));
    tree.set_leaf_value(2, &[0.75, 0.25]).unwrap();
    assert_same_predictions(&tree, &expected);
    // The confidence is the training proportion of the predicted class.
    assert_contains_all(&format_rules(&tree), &["y = a  [support 4 rows, 50%; confidence 25%]"]);
    let leaf = export_last_leaf(tree);
    assert_eq!(leaf["prediction"], "a");
    assert_eq!(leaf["probabilities"], json!([0.75, 0.25]));
    assert_eq!(leaf["counts"], json!([1.0, 3.0]));
}
