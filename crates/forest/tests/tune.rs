//! The out-of-bag search for `max_features`, `min_samples_leaf` and shrinkage.

use approx::assert_relative_eq;
use arboret_forest::data::Random;
use arboret_forest::data::metrics::Metric;
use arboret_forest::{Dataset, ForestParams, Hooks, Sampling, Shrinkage};
use ndarray::Array2;

fn generate_uniform(shape: (usize, usize), random: &mut Random) -> Array2<f64> {
    Array2::from_shape_simple_fn(shape, || random.unit())
}

#[test]
fn one_useful_feature_among_many_selects_more_features() {
    let x = generate_uniform((200, 12), &mut Random::new(1));
    let data = Dataset::regression(x.view(), x.column(0)).unwrap();
    for params in [ForestParams::new(), ForestParams::extra_trees()] {
        let search = params.clone().n_trees(20).tune(&data).unwrap();
        assert_eq!(search.trials[search.start].max_features, 4);
        assert!(search.trials[search.chosen].max_features > 4);
        assert_eq!(search.params.sampling, params.sampling);
        assert_eq!(search.params.calibrate, params.sampling == Sampling::Bootstrap);
    }
}

fn generate_noisy_step(row_count: usize, seed: u64) -> Dataset<'static> {
    let mut random = Random::new(seed);
    let x = generate_uniform((row_count, 2), &mut random);
    let labels: Vec<_> = x.column(0).iter().map(|&x| (x > 0.5) != (random.unit() < 0.25)).collect();
    Dataset::classification(x, labels).unwrap()
}

#[test]
fn a_noisy_step_selects_shrinkage_or_else_larger_leaves() {
    let (data, params) = (generate_noisy_step(600, 2), ForestParams::new().n_trees(20));
    let search = params.tune(&data).unwrap();
    assert!(matches!(search.params.shrinkage, Shrinkage::Fixed(30.0..)));
    let search = params.shrinkage(Shrinkage::None).tune(&data).unwrap();
    assert_eq!(search.params.shrinkage, Shrinkage::None);
    assert_eq!(search.trials[search.chosen].min_samples_leaf, 20);
}

/// Without its correction for few trees, the estimate of a fully grown forest is 30% too high.
#[test]
fn a_few_trees_estimate_the_brier_score_of_the_full_forest() {
    let (data, test) = (generate_noisy_step(3_000, 3), generate_noisy_step(3_000, 4));
    let params = ForestParams::new().n_trees(60).shrinkage(Shrinkage::None);
    let search = params.tune(&data).unwrap();
    assert_eq!(search.metric, Metric::Brier);
    let trial =
        search.trials.iter().find(|trial| (trial.min_samples_leaf, trial.tree_count) == (1, 6));
    let forest = params.max_features(trial.unwrap().max_features).fit(&data).unwrap();
    let outputs = forest.outputs(&test).unwrap().into_values();
    let expected =
        Metric::Brier.compute(test.schema(), test.targets(), outputs.view(), None).unwrap();
    assert_relative_eq!(trial.unwrap().score, expected, max_relative = 0.06);
}

#[test]
fn other_metrics_are_those_of_the_out_of_bag_outputs() {
    let (data, params) = (generate_noisy_step(300, 5), ForestParams::new().n_trees(30));
    for metric in [Metric::Auc, Metric::LogLoss, Metric::BalancedAccuracy] {
        let search = params.tune_by_metric(&data, metric, Hooks::default()).unwrap();
        let forest = search.params.fit(&data).unwrap();
        let outputs = forest.oob_outputs().unwrap().values().view();
        let expected = metric.compute(data.schema(), data.targets(), outputs, None).unwrap();
        assert_relative_eq!(search.trials[search.chosen].score, expected, max_relative = 1e-3);
    }
    assert!(params.tune_by_metric(&data, Metric::R2, Hooks::default()).is_err());
}

#[test]
fn only_a_significant_gain_changes_the_setting() {
    let mut kept_count = 0;
    for seed in 0..8 {
        let mut random = Random::new(seed);
        let x = generate_uniform((100, 4), &mut random);
        let data = Dataset::classification(x, (0..100).map(|_| random.below(2))).unwrap();
        let search = ForestParams::new().n_trees(40).tune(&data).unwrap();
        let (start, chosen) = (search.trials[search.start], search.trials[search.chosen]);
        kept_count += usize::from(search.chosen == search.start);
        assert!(
            search.chosen == search.start || start.score - chosen.score > chosen.standard_error
        );
        assert_eq!(search.trials.iter().filter(|trial| trial.tree_count == 36).count(), 2);
    }
    assert!(kept_count >= 3, "{kept_count}");
}
