//! Text, rules, drawings and JSON.

mod drawings;
mod leaf_values;
mod pitfalls;
mod poisson;
mod routing;

use arboret_data::{Column, Dataset, Random, Table};
use arboret_export::{Figure, Options};
use arboret_tree::Tree;

fn create_full_depth_options() -> Options {
    Options { max_depth: Some(usize::MAX), ..Options::default() }
}

fn format_rules(tree: &Tree) -> String {
    Figure::new(tree, &create_full_depth_options()).unwrap().rules()
}

fn create_categorical<'a>(cells: impl IntoIterator<Item = &'a str>) -> Column {
    Column::categorical(cells.into_iter().map(Some))
}

fn create_dataset(name: &str, x: Column, y: Column) -> Dataset<'static> {
    Table::new([(name, x), ("y", y)]).unwrap().target("y").unwrap()
}

/// Two numeric and two categorical features with missing values, and three random classes.
fn generate_mixed_dataset(seed: u64) -> Dataset<'static> {
    let mut random = Random::new(seed);
    let mut sample = |count| -> Vec<_> {
        (0..80).map(|_| (random.below(8) > 0).then_some(random.below(count))).collect()
    };
    let numbers = |cells: Vec<Option<usize>>, scale: f64| {
        let number = |cell: Option<usize>| cell.map_or(f64::NAN, |x| (x as f64 - 20.0) / scale);
        Column::Numeric(cells.into_iter().map(number).collect())
    };
    let columns = [
        ("a", numbers(sample(40), 100.0)),
        ("b", numbers(sample(1000), 7.0)),
        ("c", Column::categorical(sample(3))),
        ("d", Column::categorical(sample(9))),
        ("y", Column::categorical(sample(3).into_iter().map(|class| class.or(Some(0))))),
    ];
    Table::new(columns).unwrap().target("y").unwrap()
}

#[track_caller]
fn assert_contains_all(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
