//! Curves against a refit of every fold at every setting.

use approx::assert_relative_eq;
use arboret_data::{Dataset, folds, metrics};
use arboret_prune::{self as prune, Alpha, Choice, Cost, Curve, Point, Pruning};
use arboret_tree::{Tree, TreeParams};

use crate::common::{TestCase, load_dataset};

const FOLDS: usize = 4;

fn assert_matches_refits<S: Copy>(
    data: &Dataset<'_>,
    points: &[Point<S>],
    fit: impl Fn(S, &Dataset<'_>) -> Tree,
) {
    let rows = Vec::from_iter((0..data.n_rows()).filter(|&row| data.weight(row) > 0.0));
    let data = data.select(&rows).unwrap();
    let weights =
        |data: &Dataset<'_>| Vec::from_iter((0..data.n_rows()).map(|row| data.weight(row)));
    let total: f64 = weights(&data).iter().sum();
    for point in points {
        let (mut scores, mut leaves) = (Vec::new(), 0);
        for split in folds::k_folds(data.target(), FOLDS, 0).unwrap() {
            let tree = fit(point.setting, &data.select(&split.train).unwrap());
            let test = data.select(&split.test).unwrap();
            let score = data.target().numbers().map_or(tree.score(&test).unwrap(), |values| {
                let rmse =
                    metrics::rmse(test.target(), &tree.predict(&test).unwrap(), test.weights());
                let variance =
                    arboret_impurity::variance(values.iter().copied().zip(weights(&data)));
                1.0 - rmse.unwrap().powi(2) / variance
            });
            scores.push((score, weights(&test).iter().sum::<f64>() / total));
            leaves += tree.n_leaves();
        }
        let mean: f64 = scores.iter().map(|(score, fraction)| score * fraction).sum();
        let error = (arboret_impurity::variance(scores) / (FOLDS - 1) as f64).sqrt();
        assert_relative_eq!(point.score, mean, epsilon = 1e-9);
        assert_relative_eq!(point.standard_error, error, epsilon = 1e-9);
        assert_relative_eq!(point.leaves, leaves as f64 / FOLDS as f64);
    }
}

fn compute_alpha_curve(params: &TreeParams, data: &Dataset<'_>) -> Curve<f64> {
    let alpha = Alpha::CrossValidated { folds: FOLDS, choice: Choice::Minimum };
    let pruning = Pruning::CostComplexity { cost: Cost::Impurity, alpha };
    pruning.fit(params, data, None, &()).unwrap().curve.unwrap()
}

#[test]
fn every_point_matches_a_refit() {
    for seed in 0..16 {
        let mut case = TestCase::new(seed);
        let (data, params) = (case.generate_dataset(120), &case.params);
        let depths = prune::depth_curve(params, &data, FOLDS, &()).unwrap();
        assert_matches_refits(&data, depths.points(), |depth, rows| {
            params.clone().max_depth(depth).fit(rows).unwrap()
        });
        let sizes = prune::leaf_size_curve(params, &data, FOLDS, &()).unwrap();
        assert_eq!(sizes.points()[0].setting, 20);
        assert_matches_refits(&data, sizes.points(), |size, rows| {
            params.clone().min_samples_leaf(size).fit(rows).unwrap()
        });
        let alphas = compute_alpha_curve(params, &data);
        assert_relative_eq!(alphas.points()[0].leaves, 1.0);
        assert_matches_refits(&data, &alphas.points()[1..], |alpha, rows| {
            prune::cost_complexity(&params.fit(rows).unwrap(), alpha).unwrap()
        });
    }
}

#[test]
fn selection_rules_choose_the_best_and_the_simplest_within_one_standard_error() {
    let curve = compute_alpha_curve(&TreeParams::cart(), &load_dataset("concrete"));
    let (best, simplest) = (curve.choose(Choice::Minimum), curve.choose(Choice::OneStandardError));
    let is_near = |point: &Point<f64>| point.score >= best.score - best.standard_error;
    assert!(curve.points().iter().all(|point| point.score <= best.score + 1e-9));
    assert!(is_near(simplest) && simplest.leaves < best.leaves);
    assert!(!curve.points().iter().filter(|point| point.setting > simplest.setting).any(is_near));
}

#[test]
fn curves_are_independent_of_thread_count() {
    let (data, params) = (load_dataset("concrete"), TreeParams::cart());
    let compute_curves = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            (compute_alpha_curve(&params, &data), prune::depth_curve(&params, &data, 7, &()))
        })
    };
    assert_eq!(compute_curves(1), compute_curves(3));
}

#[test]
fn class_weights_that_are_all_zero_are_rejected() {
    use arboret_tree::{ClassWeight, Dataset, TreeParams, data::Error};
    let data = Dataset::classification(ndarray::array![[0.0], [1.0]], ["a", "b"]).unwrap();
    let factors = vec![("a".into(), 0.0), ("b".into(), 0.0)];
    let params = TreeParams::cart().class_weight(ClassWeight::Given(factors));
    for compute_curve in [arboret_prune::leaf_size_curve, arboret_prune::depth_curve] {
        assert_eq!(compute_curve(&params, &data, 2, &()).unwrap_err(), Error::ZeroWeights.into());
    }
}
