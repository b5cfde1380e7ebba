//! The shape of the SQL, and the models that are rejected. `checks/` runs it in databases.

mod chain;

use arboret_data::{Column, Dataset, Table};
use arboret_export::sql::{Dialect, Error, Options, to_sql, to_sql_with};
use arboret_tree::{Tree, TreeParams};

fn create_dataset(columns: &[(&str, &[f64])], labels: &[&str]) -> Dataset<'static> {
    let columns = columns.iter().map(|&(name, values)| (name, Column::Numeric(values.to_vec())));
    let target = ("y", Column::categorical(labels.iter().map(Some)));
    Table::new(columns.chain([target])).unwrap().target("y").unwrap()
}

fn fit_cart(columns: &[(&str, &[f64])], labels: &[&str]) -> Tree {
    TreeParams::cart().fit(&create_dataset(columns, labels)).unwrap()
}

#[test]
fn names_and_labels_are_quoted_and_thresholds_are_doubles() {
    let sql = to_sql(&[fit_cart(&[("a\"b", &[1.0, 2.0, 3.0])], &["it's", "no", "no"])]).unwrap();
    assert!(
        sql.starts_with("SELECT") && sql.contains("AS prediction") && sql.contains("FROM data")
    );
    assert!(sql.contains(r#"WHEN "a""b" <= 1.5e0 THEN 'it''s'"#), "{sql}");
}

#[test]
fn missing_value_split_tests_for_null() {
    let sql = to_sql(&[fit_cart(&[("x", &[0.0, 0.0, f64::NAN, f64::NAN])], &["a", "a", "b", "b"])]);
    assert!(sql.unwrap().contains(r#"WHEN "x" IS NOT NULL THEN 'a'"#));
}

#[test]
fn a_single_leaf_is_a_constant() {
    let sql = to_sql(&[fit_cart(&[("x", &[0.0, 0.0])], &["b", "a"])]).unwrap();
    assert!(sql.starts_with("SELECT\n  'a' AS prediction"), "{sql}");
}

#[test]
fn a_chain_is_one_flat_case() {
    let sql = to_sql(&[chain::build_chain()]).unwrap();
    let (tree, _) = sql.split_once("AS prediction").unwrap();
    assert_eq!(tree.matches("THEN '").count(), 20_000);
    assert!(!tree.contains("THEN CASE"));
}

#[test]
fn unsupported_models_are_rejected() {
    let (x, labels) = ([0.0, 0.0, 1.0, 1.0], ["a", "a", "b", "b"]);
    let c45 = TreeParams::c45().fit(&create_dataset(&[("x", &x)], &labels)).unwrap();
    assert_eq!(to_sql(&[c45]), Err(Error::FractionalSplit { feature: "x".into() }));
    let xor = fit_cart(&[("x", &x), ("X", &[0.0, 1.0, 0.0, 1.0])], &["a", "b", "b", "a"]);
    assert_eq!(to_sql(&[xor]), Err(Error::SameName("x".into(), "X".into())));
    assert_eq!(to_sql(&[fit_cart(&[("x\0", &x)], &labels)]), Err(Error::Unwritable("x\0".into())));
    let many = vec![fit_cart(&[("x", &x)], &labels); 701];
    assert_eq!(to_sql(&many), Err(Error::TooLarge { what: "trees", count: 701, limit: 700 }));
    assert_eq!(to_sql(&[]), Err(Error::NotOneModel));
}

#[test]
fn each_part_of_a_table_name_is_quoted() {
    let trees = [fit_cart(&[("x", &[1.0, 2.0])], &["a", "b"])];
    let export = |table: &str| {
        to_sql_with(&trees, &Options { table: Some(table.into()), ..Options::default() })
    };
    for (table, expected) in
        [("sales.New Rows", r#""sales"."New Rows""#), (r#""a.""b".c"d"#, r#""a.""b"."c""d""#)]
    {
        assert!(export(table).unwrap().contains(&format!("FROM {expected} AS data")), "{table}");
    }
    for table in ["", "a.", "a.b.c.d", "\"a", "\"a\"b", "a\0"] {
        assert_eq!(export(table), Err(Error::InvalidTable(table.into())));
    }
}

#[test]
fn outputs_need_distinct_names() {
    let trees = [fit_cart(&[("x", &[1.0, 2.0])], &["a", "A"])];
    let options = Options { probabilities: true, ..Options::default() };
    let duplicate =
        |first: &str, second: &str| Err(Error::DuplicateOutput(first.into(), second.into()));
    assert_eq!(to_sql_with(&trees, &options), duplicate("p_A", "p_a"));
    assert!(to_sql_with(&trees, &Options { dialect: Some(Dialect::Postgres), ..options }).is_ok());
    let options = Options { keep: vec!["Prediction".into()], ..Options::default() };
    assert_eq!(to_sql_with(&trees, &options), duplicate("Prediction", "prediction"));
}

#[test]
fn postgres_has_a_lower_column_limit() {
    let trees = [fit_cart(&[("x", &[1.0, 2.0])], &["a", "b"])];
    let keep = (0..1_700).map(|index| format!("key{index}")).collect();
    let options = Options { keep, ..Options::default() };
    assert!(to_sql_with(&trees, &options).is_ok());
    let result = to_sql_with(&trees, &Options { dialect: Some(Dialect::Postgres), ..options });
    assert!(matches!(result, Err(Error::TooLarge { count: 1_701, limit: 1_663, .. })));
}
