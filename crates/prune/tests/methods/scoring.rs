//! Curves by each metric, by costs and on other folds, against a refit of every fold.

use approx::assert_relative_eq;
use arboret_data::folds::Folds;
use arboret_data::metrics::{
    CostMatrix, DecisionRule, Metric, MetricOptions, select_positive_class,
};
use arboret_data::{Column, Dataset, Error as DataError, Random, Table};
use arboret_prune::{self as prune, Curve, Path, Pruning, Scoring};
use arboret_tree::{Tree, TreeParams};
use ndarray::{Array2, Axis};

use crate::common::TestCase;

/// Asymmetric costs of three classes, with no ties between small counts.
pub fn create_costs() -> CostMatrix {
    CostMatrix::new([[0.0, 1.013, 2.171], [4.337, 0.107, 1.459], [0.713, 3.119, 0.0]]).unwrap()
}

/// The score of `outputs` for the rows of `data`; `None` if it is undefined.
fn compute_score(
    scoring: &Scoring,
    data: &Dataset<'_>,
    outputs: &Array2<f64>,
    positive_class: Option<usize>,
) -> Option<f64> {
    let decision_rule = scoring.costs.clone().map(DecisionRule::Costs);
    let Some(metric) = scoring.metric else {
        let (costs, codes) = (scoring.costs.as_ref().unwrap(), data.target().codes().unwrap());
        let get_cost = |row: usize| {
            costs.get_cost(codes[row] as usize, costs.select_class(&outputs.row(row).to_vec()))
        };
        let total: f64 = (0..codes.len()).map(|row| data.weight(row) * get_cost(row)).sum();
        return Some(total / sum_weights(data));
    };
    let options = MetricOptions { positive_class, decision_rule: decision_rule.as_ref() };
    // Rounding restores the ties of rows with fractional instances.
    let outputs = outputs.mapv(|value| (value * 1e12).round() / 1e12);
    match metric.compute_with(
        data.schema(),
        data.targets(),
        outputs.view(),
        data.weights(),
        options,
    ) {
        Err(DataError::UndefinedMetric { .. }) => None,
        score => Some(score.unwrap()),
    }
}

fn sum_weights(data: &Dataset<'_>) -> f64 {
    (0..data.n_rows()).map(|row| data.weight(row)).sum()
}

/// A ranking metric is the weighted mean over the folds, and the others are those of all rows.
fn assert_matches_refits<S: Copy>(
    data: &Dataset<'_>,
    scoring: &Scoring,
    curve: &Curve<S>,
    fit: impl Fn(S, &Dataset<'_>) -> Tree,
) {
    let rows = Vec::from_iter((0..data.n_rows()).filter(|&row| data.weight(row) > 0.0));
    let splits = scoring.folds.as_ref().unwrap().split_rows(data, &rows, 0).unwrap();
    let count_rows = |class| {
        rows.iter().filter(|&&row| data.target().get_value(row) == class as f64).count() as f64
    };
    let positive_class =
        select_positive_class(&Vec::from_iter((0..data.schema().n_outputs()).map(count_rows)));
    // The first setting of an alpha curve stands for infinity.
    for point in curve.points().iter().skip(1).take(4) {
        let (mut test_rows, mut fold_scores) = (Vec::new(), Vec::new());
        let mut pooled = Array2::zeros((0, data.schema().n_outputs()));
        for split in (0..splits.count()).map(|fold| splits.get_split(fold)) {
            let (tree, test) = (
                fit(point.setting, &data.select(&split.train).unwrap()),
                data.select(&split.test).unwrap(),
            );
            let outputs = tree.outputs(&test).unwrap().into_values();
            fold_scores.extend(
                compute_score(scoring, &test, &outputs, positive_class)
                    .map(|score| (score, sum_weights(&test))),
            );
            pooled.append(Axis(0), outputs.view()).unwrap();
            test_rows.extend(split.test);
        }
        let expected = match scoring.metric.is_some_and(Metric::is_ranking) {
            true => {
                fold_scores.iter().map(|fold| fold.0 * fold.1).sum::<f64>()
                    / fold_scores.iter().map(|fold| fold.1).sum::<f64>()
            }
            false => {
                compute_score(scoring, &data.select(&test_rows).unwrap(), &pooled, None).unwrap()
            }
        };
        assert!(
            (point.score - expected).abs() < 1e-8,
            "{:?}: {} != {expected}",
            scoring.metric,
            point.score
        );
    }
}

#[test]
fn curves_match_refits_for_every_metric_and_for_costs() {
    for seed in 0..16 {
        let mut case = TestCase::new(seed);
        let mut data = case.generate_dataset(90);
        let is_binary = case.has_classes() && seed % 3 == 0;
        if is_binary {
            let target = Column::categorical(
                data.target().codes().unwrap().iter().map(|&code| Some(code == 1)),
            );
            data = data.replace_targets([("y", target)]).unwrap();
        }
        let keys = Column::Numeric((0..90).map(|row| f64::from(row * 7 % 20)).collect());
        let folds = match seed % 5 {
            0 => Folds::grouped(3, &keys).unwrap(),
            // R² is relative to the variance of the whole table, which ordered folds do not test.
            1 if case.has_classes() => Folds::ordered(3, &keys).unwrap(),
            _ => Folds::stratified(3),
        };
        let metrics = Metric::ALL.into_iter().filter(|metric| metric.check(data.schema()).is_ok());
        let mut options = Vec::from_iter(metrics.map(|metric| (Some(metric), None)));
        if case.has_classes() && !is_binary {
            options.extend(
                [None, Some(Metric::BalancedAccuracy)].map(|metric| (metric, Some(create_costs()))),
            );
        }
        for (metric, costs) in options {
            let (params, scoring) =
                (&case.params, Scoring { metric, costs, folds: Some(folds.clone()) });
            let curve = prune::depth_curve_with(params, &data, &scoring, &()).unwrap();
            assert_matches_refits(&data, &scoring, &curve, |depth, rows| {
                params.clone().max_depth(depth).fit(rows).unwrap()
            });
            let curve = prune::leaf_size_curve_with(params, &data, &scoring, &()).unwrap();
            assert_matches_refits(&data, &scoring, &curve, |size, rows| {
                params.clone().min_samples_leaf(size).fit(rows).unwrap()
            });
            let fitted =
                Pruning::cost_complexity().fit_with(params, &data, None, &scoring, &()).unwrap();
            assert_matches_refits(&data, &scoring, &fitted.curve.unwrap(), |alpha, rows| {
                let tree = params.fit(rows).unwrap();
                match &scoring.costs {
                    Some(costs) => Path::with_costs(&tree, costs).unwrap().prune(alpha).unwrap(),
                    None => prune::cost_complexity(&tree, alpha).unwrap(),
                }
            });
        }
    }
}

/// The class `true` has the probability 0.3 where `x` is 0, and otherwise 0.02.
fn generate_rare_class() -> Dataset<'static> {
    let mut random = Random::new(0);
    let x = Vec::from_iter((0..3000).map(|row| f64::from(row % 10)));
    let noise = Column::Numeric(x.iter().map(|_| random.below(8) as f64).collect());
    let y = Column::categorical(
        x.iter().map(|&x| Some(random.unit() < if x == 0.0 { 0.3 } else { 0.02 })),
    );
    Table::new([("x", Column::Numeric(x)), ("noise", noise), ("y", y)])
        .unwrap()
        .target("y")
        .unwrap()
}

#[test]
fn a_rare_class_keeps_its_split_unless_accuracy_prunes() {
    let (data, params) = (generate_rare_class(), TreeParams::cart());
    let by_metric = |metric| Scoring { metric: Some(metric), ..Scoring::default() };
    let by_costs = Scoring {
        costs: Some(CostMatrix::new([[0.0, 1.0], [10.0, 0.0]]).unwrap()),
        ..Scoring::default()
    };
    let count_leaves = |pruning: Pruning, scoring: &Scoring| {
        pruning.fit_with(&params, &data, None, scoring, &()).map(|fitted| fitted.tree.n_leaves())
    };
    assert_eq!(count_leaves(Pruning::cost_complexity(), &Scoring::default()).unwrap(), 1);
    for scoring in
        [by_metric(Metric::Brier), by_metric(Metric::LogLoss), by_metric(Metric::Auc), by_costs]
    {
        assert_eq!(count_leaves(Pruning::cost_complexity(), &scoring).unwrap(), 2);
        assert_eq!(
            prune::tune_tree_with(&params, &data, &scoring, &()).unwrap().params.max_depth,
            Some(1)
        );
        for pruning in [Pruning::reduced_error(), Pruning::pre_validation()] {
            match count_leaves(pruning, &scoring) {
                Ok(leaf_count) => assert!(leaf_count >= 2 && scoring.metric != Some(Metric::Auc)),
                Err(error) => assert!(error.to_string().starts_with("metric is auc"), "{error}"),
            }
        }
    }
}

#[test]
fn the_best_point_of_a_loss_is_its_minimum() {
    let scoring = Scoring { metric: Some(Metric::Brier), ..Scoring::default() };
    let curve = prune::depth_curve_with(&TreeParams::cart(), &generate_rare_class(), &scoring, &())
        .unwrap();
    let minimum = curve.points().iter().map(|point| point.score).fold(f64::MAX, f64::min);
    assert_relative_eq!(curve.best().score, minimum);
}

#[test]
fn a_metric_that_is_undefined_in_every_fold_is_an_error() {
    let scoring = Scoring { metric: Some(Metric::Auc), ..Scoring::default() };
    let data = crate::common::create_sequence("aabb");
    let error = prune::depth_curve_with(&TreeParams::cart(), &data, &scoring, &()).unwrap_err();
    assert!(error.to_string().contains("use fewer folds"), "{error}");
}
