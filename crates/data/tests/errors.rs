//! Each error message names its cause.

use std::fmt::Debug;

use arboret_data::{Column, Dataset, Input, Levels, Result, Schema, Table};
use ndarray::Array2;

#[track_caller]
fn assert_rejected<T: Debug>(result: Result<T>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

fn create_zeros(rows: usize, features: usize) -> Array2<f64> {
    Array2::zeros((rows, features))
}

fn create_numbers(rows: usize) -> Column {
    Column::Numeric(vec![0.0; rows])
}

fn create_two_rows() -> Dataset<'static> {
    Dataset::classification(create_zeros(2, 1), ["a", "b"]).unwrap()
}

#[test]
fn invalid_shapes_are_rejected() {
    assert_rejected(Dataset::regression(create_zeros(0, 1), &[0.0; 0]), "no rows");
    assert_rejected(Dataset::regression(create_zeros(1, 0), &[0.0]), "no feature columns");
    assert_rejected(
        Table::new([("y", create_numbers(2))]).unwrap().target("y"),
        "no feature columns",
    );
    assert_rejected(
        Dataset::classification(create_zeros(3, 1), [0, 1]),
        "the target has length 2, but there are 3 rows",
    );
    assert_rejected(
        Table::new([("a", create_numbers(2)), ("b", create_numbers(3))]),
        "column \"b\" has length 3",
    );
    assert_rejected(
        Input::rows(&create_zeros(1, 4), create_two_rows().schema()),
        "the input has 4",
    );
}

#[test]
fn duplicate_and_unknown_names_are_rejected() {
    assert_rejected(
        Table::new([("a", create_numbers(1)), ("a", create_numbers(1))]),
        "two columns are named \"a\"",
    );
    let table = Table::new([("a", create_numbers(1)), ("b", create_numbers(1))]).unwrap();
    assert_rejected(table.rows(create_two_rows().schema()), "no column named \"x0\"");
    assert_rejected(table.target("c"), "no column named \"c\"; the columns are \"a\", \"b\"");
    let wide = Dataset::regression(create_zeros(1, 25), &[0.0]).unwrap();
    assert_rejected(wide.schema().feature_index("z"), "\"x19\" and 5 more");
}

#[test]
fn invalid_kinds_and_categories_are_rejected() {
    let text = Table::new([("x0", Column::categorical([Some("a")]))]).unwrap();
    assert_rejected(
        text.rows(create_two_rows().schema()),
        "column \"x0\", row 0: \"a\" is not a number",
    );
    assert_rejected(Levels::new(["a", "b", "a"]), "\"a\" is listed twice");
    let out_of_range = Column::Categorical { levels: Levels::sorted(["a"]), codes: vec![0, 1] };
    assert_rejected(Table::new([("c", out_of_range)]), "column \"c\" holds the code 1");
}

#[test]
fn invalid_targets_are_rejected() {
    assert_rejected(Dataset::regression(create_zeros(2, 1), &[0.0, f64::NAN]), "missing in row 1");
    assert_rejected(Dataset::regression(create_zeros(2, 1), &[0.0, f64::INFINITY]), "inf in row 1");
    assert_rejected(Dataset::regression(create_zeros(1, 1), &[-1e200]), "-1e200 in row 0");
    let incomplete =
        Table::new([("x", create_numbers(2)), ("y", Column::categorical([None, Some("a")]))]);
    assert_rejected(incomplete.unwrap().target("y"), "missing in row 0");
}

#[test]
fn invalid_classes_are_rejected() {
    assert_rejected(
        create_two_rows().with_classes(Levels::sorted(["a", "c"])),
        "the class \"b\" is not among \"a\", \"c\"",
    );
    let regression = Dataset::regression(create_zeros(1, 1), &[0.0]).unwrap();
    assert_rejected(regression.with_classes(Levels::sorted(["a"])), "must be categorical");
    let count = Schema::MAX_CLASSES + 1;
    assert_rejected(
        Dataset::classification(create_zeros(count, 1), 0..count),
        &format!("{count} classes"),
    );
}

#[test]
fn invalid_weights_are_rejected() {
    assert_rejected(create_two_rows().with_weights([1.0]), "weights has length 1");
    assert_rejected(create_two_rows().with_weights([0.0, 0.0]), "every weight is zero");
    for weight in [-1.0, f64::NAN, f64::INFINITY, 1e-300, 1e300] {
        assert_rejected(
            create_two_rows().with_weights([1.0, weight]),
            &format!("{weight:?} in row 1"),
        );
    }
}

#[test]
fn invalid_selections_are_rejected() {
    assert_rejected(create_two_rows().select(&[]), "no rows");
    assert_rejected(create_two_rows().select(&[0, 2]), "row 2 was requested");
}
