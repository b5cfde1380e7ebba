//! Reading against a model's schema.

mod common;

use std::sync::Arc;

use approx::assert_relative_eq;
use arboret_data::Schema;
use arboret_data::encoder::{Note, NoteKind, UnknownRouting};
use common::*;

fn create_schema() -> Arc<Schema> {
    let file = "size,zone,day,y\n0.5,1,2024-01-01,no\n2,2,2024-01-02,yes\n";
    let trained = train_with(file, |options| options.categorical = vec!["zone".into()]);
    trained.unwrap().0.schema().clone()
}

fn read_rows(file: &str) -> arboret_io::Result<arboret_data::Rows<'static>> {
    open(file)?.rows(&create_schema())
}

#[test]
fn columns_are_matched_by_name_and_typed_by_the_schema() {
    let rows = read_rows("extra,DAY,Zone,extra, Si_ze \nx,1970-01-11 08:00,2.0,y,7\n").unwrap();
    assert_relative_eq!(&rows.row(0)[..], &[7.0, 1.0, 10.0][..]);
}

#[test]
fn columns_that_do_not_match_the_schema_are_rejected() {
    assert_rejected(read_rows("size,day\n1,\n"), &["line 1", "\"zone\""]);
    assert_rejected(read_rows("size,zone,day\nbig,1,\n"), &["line 2", "\"size\"", "big"]);
    assert_rejected(read_rows("size,zone,day\n1,1,45000\n"), &["\"day\"", "not a date"]);
    assert_rejected(read_rows("size,zone,day\n\"1,234\",1,\n"), &["`decimal"]);
    assert_rejected(read_rows("size;zone;day\n1.234;1;\n"), &["`decimal"]);
    assert_rejected(read_rows("size,zone,day\n1,1,01/02/2024\n"), &["`date_order"]);
    let mut empty = open("size,zone,day\n").unwrap().batches(&create_schema(), &[]).unwrap();
    assert_rejected(empty.next().unwrap(), &["no rows"]);
    assert!(empty.next().is_none());
    let similar_names = train("x,X,y\n1,2,a\n").unwrap();
    assert_rejected(open("x\n1\n").unwrap().rows(similar_names.schema()), &["\"X\""]);
}

#[test]
fn a_single_column_keeps_its_spaces_and_empty_cells() {
    let data = train("x,y\nNew York,a\nSan Jose,b\n").unwrap();
    let rows = open("x\nSan Jose\n\"\"\nnew york\n").unwrap().rows(data.schema()).unwrap();
    assert_eq!(format!("{:?}", [0, 1, 2].map(|row| rows.get(row, 0))), "[1.0, NaN, 0.0]");
}

#[test]
fn batches_preserve_row_order_text_and_inferred_formats() {
    let padding = "w".repeat(1000);
    let row = |index: usize| {
        let day = if index == 0 { "13/01/1970" } else { "02/01/1970" };
        format!("{index:05},{},{day},{padding}\n", ["1", "9", "NA"][index % 3])
    };
    let file = "size,zone,day,pad\n".to_owned() + &(0..9000).map(row).collect::<String>();
    let keep = ["size".into(), "zone".into()];
    let mut batches = open(file).unwrap().batches(&create_schema(), &keep).unwrap();
    let (mut index, mut batch_count) = (0, 0);
    for batch in batches.by_ref().map(Result::unwrap) {
        for row in 0..batch.rows.n_rows() {
            assert_relative_eq!(batch.rows.get(row, 0), index as f64);
            assert_eq!(format!("{}", batch.rows.get(row, 1)), ["0", "-1", "NaN"][index % 3]);
            assert_relative_eq!(batch.rows.get(row, 2), if index == 0 { 12.0 } else { 1.0 });
            assert_eq!(batch.kept[0].label(row).unwrap(), format!("{index:05}"));
            assert_eq!(batch.kept[1].label(row).unwrap(), ["1", "9", "NA"][index % 3]);
            index += 1;
        }
        batch_count += 1;
    }
    assert_eq!((index, batch_count), (9000, 2));
    let (examples, routing) = (vec!["9".into()], UnknownRouting::HeaviestChild);
    let kind = NoteKind::UnknownCategories { row_count: 3000, examples, routing };
    assert_eq!(batches.summary().notes, [Note { column: "zone".into(), kind }]);
}

#[test]
fn an_unseen_class_keeps_its_row() {
    let file = "size,zone,day,w,y\n1,1,,1,YES\n2,1,,2,maybe\n3,1,,3,\n4,1,,4,no\n";
    let (data, summary) = open(file).unwrap().labelled(&create_schema(), Some("w")).unwrap();
    assert_eq!(data.schema().features(), create_schema().features());
    assert_eq!(data.schema().classes().unwrap().names(), ["no", "yes", "maybe"]);
    assert_eq!(data.target().codes().unwrap(), [1, 2, 0]);
    assert_relative_eq!(data.weights().unwrap(), &[1.0, 2.0, 4.0][..]);
    assert_eq!(summary.rows_without_target, 1);
    let kind = NoteKind::UnknownClasses { row_count: 1, examples: vec!["maybe".into()] };
    assert_eq!(summary.notes, [Note { column: "y".into(), kind }]);
}
