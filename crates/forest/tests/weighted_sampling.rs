//! Sampling in proportion to weight, at a capped rate.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use arboret_forest::data::{Dataset, Random};
use arboret_forest::tree::{ClassWeight, Tree};
use arboret_forest::{ForestParams, Sampling};
use ndarray::Array2;

fn draw_normal(random: &mut Random) -> f64 {
    let radius = (-2.0 * (1.0 - random.unit()).ln()).sqrt();
    radius * (std::f64::consts::TAU * random.unit()).cos()
}

/// Six normal features, and the class `x0 + x1 + noise > 3`, which has about 4% of the rows.
fn generate_imbalanced(seed: u64, row_count: usize) -> Dataset<'static> {
    let mut random = Random::new(seed);
    let x = Array2::from_shape_simple_fn((row_count, 6), || draw_normal(&mut random));
    let is_minority = |row| x[[row, 0]] + x[[row, 1]] + draw_normal(&mut random) > 3.0;
    let y: Vec<bool> = (0..row_count).map(is_minority).collect();
    Dataset::classification(x, y).unwrap()
}

/// A class for each row and a constant feature, so that each root lists its sample.
fn generate_one_class_per_row(weights: &[f64]) -> Dataset<'static> {
    let data = Dataset::classification(Array2::<f64>::zeros((weights.len(), 1)), 0..weights.len());
    data.unwrap().with_weights(weights).unwrap()
}

fn get_root_weights(tree: &Tree) -> Vec<f64> {
    tree.summaries().get(0).class_weights(tree.schema().n_outputs())
}

#[test]
fn every_kind_of_weight_raises_minority_recall() {
    let (training, test) = (generate_imbalanced(1, 4_000), generate_imbalanced(2, 10_000));
    let classes = test.target().codes().unwrap();
    let minority_rows: Vec<_> = (0..test.n_rows()).filter(|&row| classes[row] == 1).collect();
    let minority = test.select(&minority_rows).unwrap();
    let measure_recall = |class_weight, data: &Dataset<'_>| {
        let forest = ForestParams::new().class_weight(class_weight).shrinkage(0.0).oob(false);
        forest.fit(data).unwrap().score(&minority).unwrap()
    };
    let row_weights =
        training.target().codes().unwrap().iter().map(|&class| [1.0, 23.0][class as usize]);
    let weighted = training.clone().with_weights(Vec::from_iter(row_weights)).unwrap();
    assert!(measure_recall(ClassWeight::Uniform, &training) < 0.29);
    for (class_weight, data) in [
        (ClassWeight::Balanced, &training),
        (ClassWeight::BalancedSubsample, &training),
        (ClassWeight::Given(vec![("true".into(), 23.0)]), &training),
        (ClassWeight::Uniform, &weighted),
    ] {
        // On these rows, scikit-learn 1.9.1 has a recall of 0.26 unweighted, and 0.38 balanced.
        assert_abs_diff_eq!(measure_recall(class_weight, data), 0.38, epsilon = 0.05);
    }
}

#[test]
fn the_rate_is_capped_and_the_expected_weight_is_proportional_to_the_row_weight() {
    // The mean of the 40 positive weights is 10, so the relative weights are 8, 2, 1, 0.5 and 0.
    let weights = [vec![80.0, 20.0], vec![10.0; 22], vec![5.0; 16], vec![0.0]].concat();
    let data = generate_one_class_per_row(&weights);
    for (fraction, draw_count) in [(1.0, 35.0), (0.5, 19.0), (0.25, 10.0)] {
        let forest = ForestParams::new().n_trees(4_000).max_samples(fraction).fit(&data).unwrap();
        let bags = forest.out_of_bag(&data).unwrap();
        let (mut heavy_absence_count, heavy_rate) = (0, f64::min(8.0 * fraction, 3.0));
        let mut mean_weights = vec![0.0; weights.len()];
        for (position, tree) in forest.trees().iter().enumerate() {
            let root = get_root_weights(tree);
            heavy_absence_count += u32::from(root[0] == 0.0);
            let absent_rows: Vec<_> = (0..root.len()).filter(|&row| root[row] == 0.0).collect();
            assert_eq!(bags.rows(position, 0..root.len()), absent_rows);
            mean_weights.iter_mut().zip(root).for_each(|(mean, weight)| *mean += weight / 4_000.0);
        }
        let absence_probability = (1.0 - heavy_rate / draw_count).powf(draw_count);
        assert_abs_diff_eq!(
            f64::from(heavy_absence_count) / 4_000.0,
            absence_probability,
            epsilon = 0.012
        );
        for (mean, weight) in mean_weights.into_iter().zip(&weights) {
            assert_relative_eq!(mean, fraction * weight / 10.0, max_relative = 0.15);
        }
    }
}

#[test]
fn balanced_sampling_draws_by_weight_within_each_class() {
    // Class 0 has 100 rows, of which row 0 has almost no weight. Class 1 has 50.
    let mut weights = vec![1.0; 150];
    weights[0] = 1e-9;
    let data =
        Dataset::classification(Array2::<f64>::zeros((150, 1)), (0..150).map(|row| row / 100));
    let data = data.unwrap().with_weights(weights).unwrap();
    let forest = ForestParams::new().sampling(Sampling::Balanced).fit(&data).unwrap();
    let bags = forest.out_of_bag(&data).unwrap();
    for (position, tree) in forest.trees().iter().enumerate() {
        assert_eq!(bags.rows(position, 0..1), [0]);
        let root = get_root_weights(tree);
        assert_relative_eq!(root[0] / root[1], 0.99, max_relative = 1e-6);
    }
}

#[test]
fn equal_weights_draw_the_unweighted_sample() {
    let data = generate_imbalanced(1, 200);
    let list_out_of_bag_rows = |data: &Dataset<'_>| {
        let forest = ForestParams::new().n_trees(1).fit(data).unwrap();
        forest.out_of_bag(data).unwrap().rows(0, 0..200)
    };
    let weighted = data.clone().with_weights(vec![0.1; 200]).unwrap();
    assert_eq!(list_out_of_bag_rows(&weighted), list_out_of_bag_rows(&data));
}

#[test]
fn extreme_weights_give_finite_outputs() {
    let data = generate_one_class_per_row(&[1e100, 1e-100, 1.0, 1e-100]);
    for sampling in [Sampling::Bootstrap, Sampling::Balanced] {
        let forest = ForestParams::new().n_trees(5).sampling(sampling).fit(&data).unwrap();
        assert_relative_eq!(forest.predict_proba(&data).unwrap()[[0, 0]], 1.0);
    }
}

#[test]
fn the_forest_does_not_depend_on_the_thread_count() {
    let data = generate_imbalanced(1, 1_000);
    let params = ForestParams::new().n_trees(8).class_weight(ClassWeight::BalancedSubsample);
    let [one, three] = [1, 3].map(|thread_count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        pool.install(|| params.fit(&data).unwrap())
    });
    assert!(one.trees() == three.trees() && one.oob_score() == three.oob_score());
}

/// A saved forest finds its out-of-bag rows by drawing them again, so the draws must not change.
#[test]
fn the_draws_of_scheme_2_are_stable() {
    let data = generate_one_class_per_row(&[1.0, 2.0, 3.0, 4.0, 30.0, 0.0, 5.0, 6.0, 7.0, 2.0]);
    let forest = ForestParams::new().n_trees(3).seed(7).fit(&data).unwrap();
    let bags = forest.out_of_bag(&data).unwrap();
    let rows = [0, 1, 2].map(|tree| bags.rows(tree, 0..10));
    assert_eq!(
        (forest.training().scheme, rows),
        (2, [[0, 1, 2, 3, 5], [0, 1, 2, 5, 8], [0, 1, 2, 5, 9]].map(Vec::from))
    );
}
