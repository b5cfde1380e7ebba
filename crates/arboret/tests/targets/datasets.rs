use arboret::Criterion;
use arboret::data::overlap::{OverlapKind, RowSketch};
use arboret::data::{Column, Schema, Table, folds};
use arboret::impurity::Median;

use crate::{assert_fails, generate_dataset};

#[test]
fn invalid_targets_are_rejected() {
    let numbers = Column::Numeric(vec![1.0, 2.0]);
    let table = Table::new([
        ("x", numbers.clone()),
        ("y", numbers),
        ("class", Column::categorical([Some("a"), Some("b")])),
        ("incomplete", Column::Numeric(vec![1.0, f64::NAN])),
    ])
    .unwrap();
    for (names, expected) in [
        (&["y", "class"][..], "\"class\" must be numeric"),
        (&["y", "y"], "two columns are named \"y\""),
        (&["y", "incomplete"], "missing in row 1"),
        (&["y", "z"], "no column named \"z\""),
        (&[], "number of targets is 0"),
    ] {
        assert_fails(table.clone().targets(names), expected);
    }
    let data = table.targets(&["y", "x"]).unwrap();
    assert_fails(data.select_target(2), "target index is 2");
    let targets = vec![data.schema().target().clone(); Schema::MAX_TARGETS + 1];
    assert_fails(Schema::with_targets(data.schema().features().into(), targets), "10001 targets");
}

#[test]
fn folds_are_stratified_by_class_combination() {
    let data = generate_dataset(0, &Criterion::Gini, 2);
    let get_classes = |row| [0, 1].map(|target| data.targets()[target].get_value(row));
    for split in folds::k_folds(&folds::compute_strata(&data), 3, 0).unwrap() {
        for row in 0..data.n_rows() {
            let count = |rows: &[usize]| {
                rows.iter().filter(|&&other| get_classes(other) == get_classes(row)).count() as f64
            };
            let total = count(&split.train) + count(&split.test);
            assert!((count(&split.test) - total / 3.0).abs() < 1.0);
        }
    }
}

#[test]
fn sketches_cover_every_target_and_match_them_by_name() {
    let data = generate_dataset(0, &Criterion::SquaredError, 2);
    let other = generate_dataset(1, &Criterion::SquaredError, 2);
    let measure = |targets: [(&str, &Column); 2]| {
        let table =
            data.clone().replace_targets(targets.map(|(name, column)| (name, column.clone())));
        RowSketch::new(&data).measure_overlap(data.schema(), &table.unwrap()).unwrap().kind
    };
    let [first, second] = data.targets() else { unreachable!() };
    assert_eq!(measure([("t1", second), ("t0", first)]), OverlapKind::Overlapping);
    assert_eq!(measure([("t0", first), ("t1", other.target())]), OverlapKind::HeldOut);
}

#[test]
fn a_median_minimises_the_absolute_error() {
    for (pairs, value, deviation) in [
        (&[(1.0, 1.0), (2.0, 1.0), (9.0, 1.0)][..], 2.0, 8.0),
        (&[(1.0, 1.0), (2.0, 1.0), (4.0, 1.0), (9.0, 1.0)], 3.0, 10.0),
        (&[(1.0, 1.0), (2.0, 1.0), (9.0, 3.0)], 9.0, 15.0),
        (&[(7.0, 0.5)], 7.0, 0.0),
    ] {
        assert_eq!(Median::from_sorted(pairs.iter().copied()), Median { value, deviation });
    }
}
