//! Errors and notes refer to options by type, and errors keep their source.

mod common;

use std::error::Error as _;
use std::io;

use arboret_data::encoder::ColumnErrorKind;
use arboret_io::{ErrorKind, OptionName, OptionRef, ReadNote, ReadOptions, read_csv};
use common::*;

fn format_in_brackets(option: &OptionRef) -> String {
    format!("<{:?} {}>", option.name, option.value.as_deref().unwrap_or("_"))
}

#[test]
fn options_are_formatted_in_every_nested_error_and_names_are_not() {
    let error = train("`decimal`,day,y\n\"1,234\",01/02/2024,a\n7,01/03/2024,b\n").unwrap_err();
    assert!(matches!(&*error.kind, ErrorKind::Several(errors) if errors.len() == 2));
    let default = error.to_string();
    assert!(default.contains("`date_order = day-first`") && !default.contains("--"), "{default}");
    let custom = error.format_message(format_in_brackets);
    for expected in ["column \"`decimal`\"", "<Decimal point>", "<DateOrder day-first>"] {
        assert!(custom.contains(expected), "{custom}");
    }
}

#[test]
fn an_invalid_option_is_identified_by_type() {
    let options = ReadOptions { delimiter: Some('é'), ..Default::default() };
    let kind = *open_with("x,y\n1,a\n", &options).unwrap_err().kind;
    assert!(matches!(kind, ErrorKind::InvalidOption { option: OptionName::Delimiter, .. }));
    assert!(kind.is_invalid_option());
    assert!(!train("").unwrap_err().kind.is_invalid_option());
}

#[test]
fn the_source_is_the_underlying_error() {
    let error = read_csv("absent.csv").unwrap_err();
    let source = error.source().unwrap().downcast_ref::<io::Error>().unwrap();
    assert_eq!(source.kind(), io::ErrorKind::NotFound);
    let error = train("x,y\n\"1,234\",a\n7,b\n").unwrap_err();
    let source = error.source().unwrap().downcast_ref();
    assert!(matches!(source, Some(ColumnErrorKind::AmbiguousNumber(_))));
    assert!(train("").unwrap_err().source().is_none());
}

#[test]
fn notes_omit_columns_that_the_user_ignored() {
    let file = "x,empty,z,y\n1,,1,a\n2,,1,b\n3,,1,\n";
    let (_, summary) = train_with(file, |options| options.ignore = vec!["z".into()]).unwrap();
    let notes = summary.collect_notes();
    assert_eq!(notes[1..], [ReadNote::RowsWithoutTarget(1)]);
    let expected = "left out column \"empty\" (has no values); name it in `include` to keep it";
    assert_eq!(notes[0].to_string(), expected);
    assert!(notes[0].format_message(format_in_brackets).contains("<Include _>"));
}
