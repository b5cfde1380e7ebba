use approx::assert_abs_diff_eq;
use arboret_data::metrics::{DecisionRule, Metric, MetricOptions};
use arboret_data::{Column, Dataset, Random, Table};
use arboret_explain::{
    corrected_importance, oob_permutation_importance, oob_permutation_importance_by,
    permutation_importance, permutation_importance_by,
};
use arboret_forest::ForestParams;
use arboret_tree::TreeParams;
use arboret_tree::model::{Calibration, Ensemble};
use ndarray::{Array1, Array2};

use crate::{copy_features, create_cases, create_dataset};

/// How much worse `metric` is for the shuffle of one repeat, by predicting every row again.
fn compute_expected_decrease(
    model: &Ensemble,
    data: &Dataset<'_>,
    metric: Metric,
    feature: usize,
    seed: u64,
) -> f64 {
    let options = MetricOptions {
        positive_class: model.get_positive_class(),
        decision_rule: model.decision_rule(),
    };
    let compute_score = |x: &Array2<f64>| {
        let mut outputs = model.outputs(x).unwrap().into_values();
        if metric.is_ranking() {
            // Sums of the same fractions in another order are tied.
            outputs.mapv_inplace(|value| (value * 1e12).round() / 1e12);
        }
        metric
            .compute_with(data.schema(), data.targets(), outputs.view(), data.weights(), options)
            .unwrap()
    };
    let mut x = copy_features(data);
    let (before, mut column) = (compute_score(&x), x.column(feature).to_vec());
    Random::new(seed).shuffle(&mut column);
    x.column_mut(feature).assign(&Array1::from(column));
    (before - compute_score(&x)) * if metric.is_higher_better() { 1.0 } else { -1.0 }
}

fn list_metrics(data: &Dataset<'_>) -> impl Iterator<Item = Metric> {
    Metric::ALL.into_iter().filter(|metric| metric.check(data.schema()).is_ok())
}

#[track_caller]
fn assert_matches_predictions(model: &Ensemble, data: &Dataset<'_>, metric: Metric) {
    let actual = permutation_importance_by(model, data, metric, 2, 7).unwrap();
    for feature in 0..5 {
        let [a, b] = [0, 1].map(|repeat| {
            compute_expected_decrease(model, data, metric, feature, Random::derive(7, repeat))
        });
        let (mean, spread) = (actual.mean[feature], actual.spread[feature]);
        assert!((mean - (a + b) / 2.0).abs() < 1e-9, "{metric}: {mean}, {a}, {b}");
        assert_abs_diff_eq!(spread, (a - b).abs() / 2.0, epsilon = 1e-9);
    }
}

#[test]
fn permutation_is_the_change_of_the_metric_from_predicting_again() {
    for (data, trees) in create_cases() {
        let model = Ensemble::new(trees).unwrap();
        list_metrics(&data).for_each(|metric| assert_matches_predictions(&model, &data, metric));
        let metric = if data.schema().classes().is_some() { Metric::Brier } else { Metric::R2 };
        let expected = permutation_importance_by(&model, &data, metric, 1, 7).unwrap();
        assert_eq!(permutation_importance(model.trees(), &data, 1, 7).unwrap(), expected);
    }
}

#[test]
fn permutation_combines_several_blocks_of_rows() {
    for (class_count, metric) in [(0, Metric::R2), (2, Metric::Auc)] {
        let data = create_dataset(9, 9_000, class_count);
        let model = TreeParams::cart().max_depth(5).fit(&data).unwrap().into();
        assert_matches_predictions(&model, &data, metric);
    }
}

#[test]
fn permutation_applies_the_calibration_and_the_decision_rule() {
    let linear = Calibration::Linear { intercept: 0.5, slope: 1.5 };
    let rule = DecisionRule::Threshold { class: 1, probability: 0.3137 };
    for (class_count, calibration, rule) in
        [(0, linear, None), (3, Calibration::Power(1.5), Some(rule))]
    {
        let forest =
            ForestParams::new().n_trees(3).shrinkage(1.0).fit(&create_dataset(3, 80, class_count));
        let (mut model, data) =
            (forest.unwrap().ensemble().clone(), create_dataset(3, 80, class_count));
        model.set_calibration(Some(calibration)).unwrap();
        model.set_decision_rule(rule).unwrap();
        list_metrics(&data).for_each(|metric| assert_matches_predictions(&model, &data, metric));
    }
}

#[test]
fn out_of_bag_permutation_averages_the_change_of_each_tree() {
    let data = create_dataset(1, 200, 3);
    let forest = ForestParams::new().n_trees(2).fit(&data).unwrap();
    let out_of_bag = forest.out_of_bag(&data).unwrap();
    for metric in [Metric::Accuracy, Metric::Brier, Metric::Auc] {
        let actual = oob_permutation_importance_by(&forest, &data, metric, 7).unwrap();
        assert_eq!(
            actual == oob_permutation_importance(&forest, &data, 7).unwrap(),
            metric == Metric::Brier
        );
        for feature in 0..5 {
            let [a, b] = [0, 1].map(|tree| {
                let rows = data.select(&out_of_bag.rows(tree, 0..200)).unwrap();
                let seed = Random::derive(Random::derive(7, tree as u64), 0);
                compute_expected_decrease(
                    &forest.trees()[tree].clone().into(),
                    &rows,
                    metric,
                    feature,
                    seed,
                )
            });
            assert_abs_diff_eq!(actual.mean[feature], (a + b) / 2.0, epsilon = 1e-12);
            assert_abs_diff_eq!(actual.spread[feature], (a - b).abs() / 2.0, epsilon = 1e-12);
        }
    }
}

#[test]
fn corrected_importance_is_its_formula_on_the_out_of_bag_counts() {
    let data = create_dataset(2, 200, 3);
    let forest = ForestParams::new().n_trees(1).fit(&data).unwrap();
    let (tree, rows) = (&forest.trees()[0], forest.out_of_bag(&data).unwrap().rows(0, 0..200));
    let (summaries, mut expected) = (tree.summaries(), [0.0; 5]);
    let total: f64 = rows.iter().map(|&row| data.weight(row)).sum();
    let mut counts = Array2::<f64>::zeros((tree.n_nodes(), 3));
    for row in rows {
        for node in tree.decision_path(&data.features().row(row)).unwrap() {
            counts[[node, data.target().codes().unwrap()[row] as usize]] += data.weight(row);
        }
    }
    let compute_proportions =
        |node| Array1::from(summaries.get(node).class_weights(3)) / summaries.get(node).weight();
    for node in (0..tree.n_nodes()).filter(|&node| counts.row(node).sum() > 0.0) {
        for child in tree.children(node) {
            let by_chance = &counts.row(node) * (counts.row(child).sum() / counts.row(node).sum());
            let terms = (&counts.row(child) - by_chance)
                * (compute_proportions(child) - compute_proportions(node));
            expected[tree.feature(node).unwrap()] += terms.sum() / total;
        }
    }
    let actual = corrected_importance(&forest, &data).unwrap();
    assert_abs_diff_eq!(actual.mean[..], expected[..], epsilon = 1e-12);
}

/// One weak binary signal, then noise of cardinality 2 to 1,000 and a noisy number.
fn create_signal_and_noise(seed: u64, regression: bool) -> Dataset<'static> {
    const ROWS: usize = 3_000;
    let mut random = Random::new(seed);
    let codes =
        [2, 2, 10, 100, 1_000].map(|size| Vec::from_iter((0..ROWS).map(|_| random.below(size))));
    let number = Column::Numeric((0..ROWS).map(|_| random.unit()).collect());
    let y = codes[0].iter().map(|&signal| random.unit() < 0.35 + 0.3 * signal as f64);
    let target = match regression {
        true => Column::Numeric(y.map(|y| 1e6 + f64::from(y)).collect()),
        false => Column::categorical(y.map(Some)),
    };
    let columns = codes.iter().map(|codes| Column::categorical(codes.iter().map(Some)));
    let names = ["signal", "2", "10", "100", "1000", "number", "y"];
    Table::new(names.into_iter().zip(columns.chain([number, target]))).unwrap().target("y").unwrap()
}

/// In one table, rows of one category can agree by chance, so bias is measured over many tables.
#[test]
fn noise_of_any_cardinality_scores_about_zero() {
    for (regression, many_levels) in
        [(false, 16), (false, usize::MAX), (true, 16), (true, usize::MAX)]
    {
        let mut sums = [(); 3].map(|()| Array1::<f64>::zeros(6));
        for seed in 0..16 {
            let data = create_signal_and_noise(seed, regression);
            let forest =
                ForestParams::new().many_levels(many_levels).n_trees(3).fit(&data).unwrap();
            sums[0] += &Array1::from(forest.importances());
            sums[1] += &Array1::from(corrected_importance(&forest, &data).unwrap().mean);
            sums[2] += &Array1::from(oob_permutation_importance(&forest, &data, 0).unwrap().mean);
        }
        let [mdi, unbiased @ ..] = sums;
        assert!(mdi.iter().any(|&noise| noise > mdi[0]), "{mdi}");
        for actual in unbiased {
            let is_small = |noise: &f64| noise.abs() < actual[0] / 5.0;
            assert!(actual.iter().skip(1).all(is_small), "{regression} {many_levels} {actual}");
        }
    }
}

#[test]
fn a_perfect_split_scores_the_whole_variance() {
    let x = Array2::from_shape_fn((2_000, 1), |(row, _)| (row % 2) as f64);
    let y = x.column(0).mapv(|x| 1e8 + 4.0 * x);
    let data = Dataset::regression(x.view(), &y).unwrap();
    let forest = ForestParams::new().n_trees(5).fit(&data).unwrap();
    assert_abs_diff_eq!(corrected_importance(&forest, &data).unwrap().mean[0], 4.0, epsilon = 0.02);
}
