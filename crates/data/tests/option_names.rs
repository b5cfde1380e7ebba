//! Each option parses the name that it displays.

use std::fmt::{Debug, Display};
use std::str::FromStr;

use arboret_data::encoder::{
    ColumnType, DateOrder, Decimal, LabelType, SimilarSpellings, UnknownRouting,
};
use arboret_data::overlap::OverlapKind;

#[track_caller]
fn assert_name<T: FromStr + Display + PartialEq + Debug>(option: T, name: &str) {
    assert_eq!(option.to_string(), name);
    assert_eq!(name.to_uppercase().replace('-', "_").parse().ok().as_ref(), Some(&option));
    assert_eq!(name.parse().ok(), Some(option));
}

#[test]
fn names_round_trip() {
    assert_name(Decimal::Point, "point");
    assert_name(Decimal::Comma, "comma");
    assert_name(DateOrder::MonthFirst, "month-first");
    assert_name(LabelType::Integer, "integer");
    assert_name(ColumnType::OrderedCategory, "ordered category");
    assert_name(SimilarSpellings::Merge, "merge");
    assert_name(UnknownRouting::AsMissing, "as-missing");
    assert_name(OverlapKind::HeldOut, "held-out");
}

#[test]
fn a_decimal_mark_parses_from_its_character() {
    assert_eq!([".", ","].map(str::parse), [Ok(Decimal::Point), Ok(Decimal::Comma)]);
    let message = ";".parse::<Decimal>().unwrap_err().to_string();
    assert_eq!(message, "expected point or comma, but found \";\"");
}
