//! Arrays and tables become datasets, and new rows are converted to their schema.

use arboret_data::{Column, Dataset, Field, Float, Input, Kind, Levels, Random, Rows, Table};
use ndarray::{Array2, ArrayView2, ShapeBuilder, array, s};

/// Every value row by row, with `None` for a missing one. Nothing is computed, so they are exact.
fn list_cells(rows: &Rows) -> Vec<Vec<Option<f64>>> {
    let cell = |value: f64| (!value.is_nan()).then_some(value);
    (0..rows.n_rows()).map(|row| rows.row(row).into_iter().map(cell).collect()).collect()
}

fn create_categories<const N: usize>(values: [&str; N]) -> Column {
    Column::categorical(values.map(|value| (!value.is_empty()).then_some(value)))
}

fn create_weather_table() -> Table {
    Table::new([
        ("outlook", create_categories(["sunny", "rain", "", "overcast"])),
        ("play", create_categories(["no", "yes", "no", "yes"])),
        ("wind", Column::Numeric(vec![3.5, f64::NAN, 0.0, 9.0])),
    ])
    .unwrap()
}

fn assert_read_exactly<T: Float + Into<f64>>(x: ArrayView2<T>) {
    let expected: Vec<Vec<_>> =
        x.outer_iter().map(|row| row.iter().map(|&value| Some(value.into())).collect()).collect();
    let data = Dataset::regression(x, x.column(0)).unwrap();
    assert_eq!(list_cells(data.features()), expected);
    assert_eq!(list_cells(&Input::rows(&x, data.schema()).unwrap()), expected);
    assert_eq!(data.target(), &data.column(0));
    let selected = data.select(&[2, 0, 2]).unwrap();
    assert_eq!(list_cells(selected.features()), [2, 0, 2].map(|row| expected[row].clone()));
}

#[test]
fn arrays_of_either_precision_are_read_in_any_memory_order() {
    let mut random = Random::new(0);
    for column_major in [false, true] {
        let wide = Array2::from_shape_simple_fn((9, 6).set_f(column_major), || random.unit());
        let narrow = wide.mapv(|value| value as f32);
        for part in [s![.., ..], s![..;2, 1..;3], s![..;-1, ..;-2]] {
            assert_read_exactly(wide.slice(part));
            assert_read_exactly(narrow.slice(part));
        }
        assert_read_exactly(wide.t());
        assert_read_exactly(narrow.row(0).broadcast((4, 6)).unwrap());
    }
}

#[test]
fn an_array_is_borrowed() {
    let x = array![[1.0f32, 2.0], [3.0, 4.0]];
    let data = Dataset::classification(x.view(), [0, 1]).unwrap();
    assert!(matches!(data.features(), Rows::F32(array) if array.as_ptr() == x.as_ptr()));
    assert_eq!(data.schema().feature_index("x1"), Ok(1));
}

#[test]
fn categories_are_sorted_as_numbers_only_if_all_are() {
    assert_eq!(Levels::sorted(["10", "9", "-1.5", "9"]).names(), ["-1.5", "9", "10"]);
    assert_eq!(Levels::sorted(["10", "9", "a"]).names(), ["10", "9", "a"]);
    let data = Dataset::classification(Array2::<f64>::zeros((3, 1)), [10, 2, 10]).unwrap();
    assert_eq!(data.target().codes(), Some(&[1, 0, 1][..]));
    assert_eq!(data.target().label(0), Some("10"));
}

#[test]
fn the_kind_of_the_target_decides_the_task() {
    let classes = create_weather_table().target("play").unwrap();
    assert_eq!(classes.schema().classes().unwrap().names(), ["no", "yes"]);
    assert_eq!(classes.schema().n_outputs(), 2);
    assert_eq!(
        list_cells(classes.features()),
        [[Some(2.0), Some(3.5)], [Some(1.0), None], [None, Some(0.0)], [Some(0.0), Some(9.0)]]
    );
    assert_eq!(&classes.column(0), create_weather_table().column("outlook").unwrap());

    let numbers = Table::new([("x", create_categories(["a"])), ("y", Column::Numeric(vec![1.5]))])
        .unwrap()
        .target("y")
        .unwrap();
    assert_eq!((numbers.schema().classes(), numbers.schema().n_outputs()), (None, 1));
}

#[test]
fn new_rows_are_matched_by_name_and_category() {
    let known = create_weather_table().target("play").unwrap();
    let new = Table::new([
        ("wind", Column::Numeric(vec![1.0, 2.0])),
        ("note", create_categories(["x", "y"])),
        ("outlook", create_categories(["sunny", "fog"])),
    ])
    .unwrap();
    let expected = [[Some(2.0), Some(1.0)], [Some(Levels::UNKNOWN), Some(2.0)]];
    assert_eq!(list_cells(&new.rows(known.schema()).unwrap()), expected);
    assert_eq!(list_cells(&new.target("note").unwrap().rows(known.schema()).unwrap()), expected);
}

#[test]
fn an_empty_column_fits_any_kind() {
    let known = create_weather_table().target("play").unwrap();
    let new = Table::new([
        ("outlook", Column::Numeric(vec![f64::NAN])),
        ("wind", create_categories([""])),
    ])
    .unwrap();
    assert_eq!(list_cells(&new.rows(known.schema()).unwrap()), [[None, None]]);
}

#[test]
fn a_value_that_is_no_code_is_missing() {
    let field =
        Field { name: "colour".into(), kind: Kind::Categorical(Levels::sorted(["blue", "red"])) };
    let x = array![[0.0], [1.0], [2.0], [-1.0], [0.5], [f64::INFINITY]];
    let data = Dataset::new(vec![field], x.into(), "y", Column::Numeric(vec![0.0; 6])).unwrap();
    assert_eq!(data.column(0), create_categories(["blue", "red", "", "", "", ""]));
}

#[test]
fn reordering_classes_keeps_each_label() {
    let order = Levels::new(["yes", "maybe", "no"]).unwrap();
    let data = create_weather_table().target("play").unwrap().with_classes(order.clone()).unwrap();
    assert_eq!(data.schema().classes(), Some(&order));
    assert_eq!(data.target().codes(), Some(&[2, 0, 2, 0][..]));
}

#[test]
fn a_selection_keeps_the_schema_and_the_weights() {
    let data =
        create_weather_table().target("play").unwrap().with_weights([1.0, 2.0, 0.0, 0.5]).unwrap();
    let part = data.select(&[3, 1]).unwrap();
    assert_eq!(part.schema(), data.schema());
    assert_eq!(part.target().codes(), Some(&[1, 1][..]));
    assert_eq!(part.weights(), Some(&[0.5, 2.0][..]));
}
