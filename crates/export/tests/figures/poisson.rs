//! Exports of a tree whose impurity is the Poisson deviance.

use approx::assert_relative_eq;
use arboret_data::Column;
use arboret_export::{Figure, onnx, sql, to_json};
use arboret_impurity::PoissonMoments;
use arboret_tree::{Criterion, Missing, Rule, Split, Stats, Summary, Tree, TreeBuilder};
use serde_json::Value;

use crate::{assert_contains_all, create_dataset, create_full_depth_options};

/// A stump whose leaves have the targets `[0, 2]` and `[4, 10]`.
fn build_stump(criterion: Criterion) -> Tree {
    let data = create_dataset("x", Column::Numeric(vec![0.0]), Column::Numeric(vec![1.0]));
    let mut builder = TreeBuilder::new(data.schema().clone(), criterion.clone()).unwrap();
    let split = Split { feature: 0, rule: Rule::Threshold(0.5), missing: Missing::Branch(1) };
    for (leaf, targets) in builder.split(0, &split).unwrap().zip([[0.0, 2.0], [4.0, 10.0]]) {
        let [first, second] = targets.map(|target| PoissonMoments::of_value(target, 1.0));
        let stats = match criterion {
            Criterion::Poisson => Stats::Poisson(first.merge(second)),
            _ => Stats::Numbers(first.merge(second).moments),
        };
        builder.leaf(leaf, Summary { rows: 2, stats }).unwrap();
    }
    builder.finish().unwrap()
}

#[test]
fn figures_show_the_deviance_and_rules_the_standard_deviation() {
    let (tree, options) = (build_stump(Criterion::Poisson), create_full_depth_options());
    let figure = Figure::new(&tree, &options).unwrap();
    for output in [figure.text(), figure.dot(), figure.svg()] {
        // The left leaf has (0 + 2·ln(2/1)) / 2 = ln 2.
        assert_contains_all(&output, &["Poisson deviance", "0.69315"]);
    }
    assert_contains_all(&figure.rules(), &["standard deviation 1]", "standard deviation 3]"]);
}

#[test]
fn json_has_the_criterion_and_the_mean_half_deviance() {
    let json: Value = serde_json::from_str(&to_json(&[build_stump(Criterion::Poisson)])).unwrap();
    assert_eq!(json["criterion"], "poisson");
    let get_root_value = |key: &str| json["trees"][0]["nodes"][0][key].as_f64().unwrap();
    let compute_term = |target: f64| target * (target / 4.0).ln();
    let impurity = (compute_term(2.0) + compute_term(10.0)) / 4.0;
    let decrease = (compute_term(1.0) + compute_term(7.0)) / 2.0;
    assert_relative_eq!(get_root_value("prediction"), 4.0);
    assert_relative_eq!(get_root_value("impurity"), impurity, max_relative = 1e-12);
    assert_relative_eq!(get_root_value("impurity_decrease"), decrease, max_relative = 1e-12);
}

#[test]
fn sql_and_onnx_equal_those_of_a_squared_error_tree_with_the_same_means() {
    let [poisson, squared_error] =
        [Criterion::Poisson, Criterion::SquaredError].map(|criterion| [build_stump(criterion)]);
    assert_eq!(sql::to_sql(&poisson).unwrap(), sql::to_sql(&squared_error).unwrap());
    assert_eq!(onnx::to_onnx(&poisson).unwrap(), onnx::to_onnx(&squared_error).unwrap());
}
