//! The files in `tests/models` stand for the ones that users have saved. Add to them; never
//! rewrite one.

use std::collections::BTreeSet;
use std::fs;

use approx::assert_relative_eq;
use arboret::data::Kind;
use arboret::tree::{Missing, Rule, Stats};
use arboret::{Criterion, Model, ReadOptions, Sampling, Tree};
use serde_json::Value;

use crate::{TestDirectory, get_repository_path, to_number};

const MODELS: &str = "crates/cli/tests/models";
/// Trained on penguins, and tried on `rows.csv`.
const PENGUINS: [&str; 7] = ["forest", "extra-trees", "cart", "regression", "id3", "c45", "pruned"];
/// Trained on `shops.csv` with these flags, and tried on `shop-rows.csv`.
const SHOPS: [(&str, &str); 6] = [
    ("shop-forest", "--target grade --ignore price --trees 3 --seed 7"),
    ("shop-balanced", "--target grade --ignore price --trees 2 --sampling balanced"),
    ("shop-extra", "--target price --ignore grade --model extra-trees --trees 2 --max-depth 5"),
    ("shop-gini", "--target grade --model cart --criterion weighted-gini --gini-weights low=3"),
    ("shop-id3", "--target grade --ignore price --model id3"),
    ("shop-c45", "--target grade --ignore price,shop --model c45"),
];
/// Forests of sampling scheme 1 with their out-of-bag importances: the name, the training table
/// with its flags, and the rows to predict.
const BAGGED: [(&str, &str, &str); 8] = [
    ("unweighted", "shops.csv", "shop-rows.csv"),
    ("row-weights", "shops.csv --weight weight", "shop-rows.csv"),
    ("row-weights-regression", "shops.csv --weight weight", "shop-rows.csv"),
    ("class-balanced", "shops.csv", "shop-rows.csv"),
    ("class-subsample", "shops.csv --weight weight", "shop-rows.csv"),
    ("class-factors", "shops.csv", "shop-rows.csv"),
    ("max-samples", "shops.csv --weight weight", "shop-rows.csv"),
    ("missing-marker", "markers.csv --weight weight", "marker-rows.csv"),
];

fn load_saved_model(name: &str) -> Model {
    Model::load(get_repository_path(&format!("{MODELS}/{name}.model"))).unwrap()
}

fn list_models_and_rows() -> impl Iterator<Item = (&'static str, &'static str)> {
    let shops = SHOPS.map(|(name, _)| (name, "shop-rows.csv"));
    let bagged = BAGGED.map(|(name, _, rows)| (name, rows));
    PENGUINS.map(|name| (name, "rows.csv")).into_iter().chain(shops).chain(bagged)
}

/// A directory with the named model as `format-1`, and saved again as `format-2`.
fn write_both_formats(name: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    let original = fs::read(get_repository_path(&format!("{MODELS}/{name}.model"))).unwrap();
    let migrated = load_saved_model(name).to_bytes().unwrap();
    assert_eq!((original[8], migrated[8]), (1, 2));
    assert!(Model::from_bytes(&migrated).unwrap() == load_saved_model(name), "{name}");
    directory.write("format-1", original).write("format-2", migrated);
    directory
}

#[track_caller]
fn assert_predicts_as_saved(directory: &TestDirectory, model: &str, name: &str, rows: &str) {
    let flags = if load_saved_model(name).schema().classes().is_some() { "--proba" } else { "" };
    let found = directory.run(&format!("predict {model} @{MODELS}/{rows} {flags}"));
    let saved = fs::read_to_string(get_repository_path(&format!("{MODELS}/{name}.csv"))).unwrap();
    assert_eq!(found.lines().count(), saved.lines().count());
    let [found, saved] = [&found, &saved].map(|text| text.lines().flat_map(|row| row.split(',')));
    for (found, saved) in found.zip(saved) {
        match (found.parse::<f64>(), saved.parse::<f64>()) {
            (Ok(found), Ok(saved)) => assert_relative_eq!(found, saved, max_relative = 1e-12),
            _ => assert_eq!(found, saved, "{name}"),
        }
    }
}

#[test]
fn they_still_give_their_predictions() {
    for (name, rows) in list_models_and_rows() {
        let directory = write_both_formats(name);
        for model in ["format-1", "format-2"] {
            assert_predicts_as_saved(&directory, model, name, rows);
        }
    }
}

#[test]
fn forests_still_give_their_out_of_bag_importances() {
    for (name, table, _) in BAGGED {
        let directory = write_both_formats(name);
        let metric = load_saved_model(name).schema().classes().map_or("r2", |_| "accuracy");
        for (method, flags) in [("permutation", &*format!("--metric {metric}")), ("corrected", "")]
        {
            let path = get_repository_path(&format!("{MODELS}/{name}.{method}.json"));
            let expected: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
            for model in ["format-1", "format-2"] {
                let actual = directory.run_json(&format!(
                    "importance {model} @{MODELS}/{table} --method {method} {flags}"
                ));
                assert_eq!(actual["measured_on"], "out-of-bag");
                for key in ["importances", "spread"] {
                    for (feature, value) in expected[key].as_object().unwrap() {
                        let actual = to_number(&actual[key][feature]);
                        assert_relative_eq!(actual, to_number(value), epsilon = 1e-12);
                    }
                }
            }
        }
    }
}

/// A saved forest finds its out-of-bag rows by drawing them again, so the draws must not change.
#[test]
fn a_seed_still_gives_the_same_model() {
    let splits =
        |tree: &Tree| (0..tree.n_nodes()).map(|index| tree.split(index)).collect::<Vec<_>>();
    let all_splits = |model: &Model| model.trees().iter().map(splits).collect::<Vec<_>>();
    let unweighted = ("unweighted", "--target grade --ignore price,weight --trees 4 --max-depth 6");
    // A new forest samples by weight, so the weighted bootstraps are checked by adding trees.
    let is_unsampled = |name| {
        load_saved_model(name)
            .params()
            .forest()
            .is_none_or(|forest| forest.sampling == Sampling::All)
    };
    for (name, flags) in
        SHOPS.into_iter().filter(|&(name, _)| is_unsampled(name)).chain([unweighted])
    {
        let weight = if name == "unweighted" { "" } else { "--weight weight" };
        let mut train = format!("train @{MODELS}/shops.csv {weight} {flags}");
        let old = load_saved_model(name);
        if old.params().uses_many_levels() {
            train += &format!(" --many-levels {}", old.params().tree().many_levels);
        }
        if old.forest().is_some() {
            train += " --shrinkage none";
        }
        let new = Model::from_bytes(&TestDirectory::with_model(&train).read("model")).unwrap();
        assert!(all_splits(&new) == all_splits(&old), "{name} has other splits");
        assert_eq!(new.training().fingerprint, old.training().fingerprint);
        // These rows have no unknown category, which the two formats route differently.
        let rows = arboret::read_csv(get_repository_path(&format!("{MODELS}/shops.csv"))).unwrap();
        let rows = rows.labelled(new.schema(), None).unwrap().0;
        assert_eq!(new.outputs(&rows).unwrap(), old.outputs(&rows).unwrap(), "{name}");
    }
}

#[test]
fn trees_added_to_a_scheme_1_forest_are_those_that_it_was_saved_with() {
    let shops = [("shop-forest", "shops.csv --weight"), ("shop-balanced", "shops.csv --weight")];
    for (name, table) in BAGGED.map(|(name, table, _)| (name, table)).into_iter().chain(shops) {
        let original = load_saved_model(name);
        let path = get_repository_path(&format!("{MODELS}/{}", table.split(' ').next().unwrap()));
        let reader = ReadOptions::default().open(path).unwrap();
        let weight = table.contains("--weight").then_some("weight");
        let (data, _) = reader.labelled(original.schema(), weight).unwrap();
        let mut regrown = original.select_trees(&[0]).unwrap();
        regrown.add_trees(&data, original.trees().len() - 1, &()).unwrap();
        assert_eq!(regrown.training(), original.training(), "{name}");
        assert_eq!(regrown.outputs(&data).unwrap(), original.outputs(&data).unwrap(), "{name}");
    }
}

fn classify_node(tree: &Tree, node: usize) -> &'static str {
    let Some(split) = tree.split(node) else {
        return match tree.leaf_summary(node).map(|summary| summary.stats) {
            None => "empty leaf",
            Some(Stats::Classes { codes: [_], weights: [weight] }) if weight % 0.5 != 0.0 => {
                "weighted leaf"
            }
            Some(Stats::Classes { codes: [_], .. }) => "one class",
            Some(Stats::Classes { .. }) => "several classes",
            Some(Stats::Numbers(moments)) if moments.squares == 0.0 => "one number",
            Some(Stats::Numbers(_)) => "several numbers",
            Some(Stats::Poisson(_)) => "Poisson",
            Some(Stats::Median(_)) => "median",
            Some(Stats::Targets(_)) => "several targets",
        };
    };
    match (split.rule, &tree.schema().features()[split.feature].kind, split.missing) {
        (Rule::Threshold(_), Kind::Date, _) => "date",
        (Rule::Threshold(_), Kind::DateTime, _) => "date and time",
        (Rule::Threshold(_), Kind::Time, _) => "time",
        (Rule::Threshold(_), _, Missing::Branch(0)) => "number, missing first",
        (Rule::Threshold(_), _, Missing::Branch(_)) => "number, missing second",
        (Rule::Threshold(_), _, Missing::Fractional) => "number, missing fractional",
        (Rule::IsMissing, ..) => "is missing",
        (Rule::Levels(_), kind, _) if kind.levels().unwrap().len() > 64 => "many categories",
        (Rule::Levels(_), _, Missing::Branch(0)) => "categories, missing first",
        (Rule::Levels(_), ..) => "categories, missing second",
        (Rule::EachListedLevel(_), ..) => "each listed category",
        (Rule::EachLevel, _, Missing::Branch(_)) => "each category",
        (Rule::EachLevel, _, Missing::Fractional) => "each category, missing fractional",
    }
}

#[test]
fn between_them_they_use_every_kind_of_node() {
    let trees: Vec<Tree> = list_models_and_rows()
        .flat_map(|(name, _)| load_saved_model(name).trees().to_vec())
        .collect();
    let kinds =
        trees.iter().flat_map(|tree| (0..tree.n_nodes()).map(|node| classify_node(tree, node)));
    let kinds: BTreeSet<_> = kinds.collect();
    assert_eq!(kinds.len(), 18, "{kinds:?}");
    assert!(trees.iter().any(|tree| matches!(tree.criterion(), Criterion::WeightedGini(_))));
}

#[test]
fn row_counts_are_recovered_from_a_balanced_tree_in_format_1() {
    let text = TestDirectory::new().run(&format!("export @{MODELS}/tree-balanced.model"));
    let root = text.lines().find(|line| line.starts_with("root")).unwrap();
    // The numbers of rows of each grade in `shops.csv`.
    assert_eq!(root.split_whitespace().rev().take(3).collect::<Vec<_>>(), ["42", "122", "116"]);
}
