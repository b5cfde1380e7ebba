//! Predicting one row allocates nothing.

use arboret_forest::ForestParams;
use arboret_forest::data::{Column, Table};

#[test]
fn one_row_allocates_nothing() {
    let table = Table::new([
        ("number", Column::Numeric((0..300).map(f64::from).collect())),
        ("level", Column::categorical((0..300).map(|row| Some(row % 100)))),
        ("y", Column::categorical((0..300).map(|row| Some(row % 100 < 50)))),
    ]);
    let forest = ForestParams::new().fit(&table.unwrap().target("y").unwrap()).unwrap();
    let mut out = [0.0; 2];
    let counts = allocation_counter::measure(|| forest.predict_row(&[7.0, 7.0], &mut out).unwrap());
    assert_eq!(counts.count_total, 0);
    assert!(out[1] > 0.9);
}
