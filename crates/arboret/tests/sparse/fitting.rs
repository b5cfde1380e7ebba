use arboret::tree::Monotonicity;
use arboret::{
    ClassWeight, Criterion, ForestParams, ModelParams, Preset, Pruning, Splitter, TreeParams,
};

use crate::random_data::{DataShape, generate_pair};

/// Rows, features and density: sparse columns in small and in large nodes, and dense ranks.
const SIZES: [(usize, usize, f64); 4] =
    [(60, 90, 0.02), (250, 80, 0.02), (700, 16, 0.03), (120, 20, 0.2)];

/// Checks each of `params` on datasets of every size, with and without weights and categories.
fn assert_same_models(params: &[ModelParams], class_counts: &[usize]) {
    let mut seed = 0;
    for &class_count in class_counts {
        for (row_count, feature_count, density) in SIZES {
            for (has_weights, has_categories) in [(false, false), (true, false), (false, true)] {
                let shape = DataShape {
                    row_count,
                    feature_count,
                    density,
                    class_count,
                    has_weights,
                    has_categories,
                };
                params.iter().for_each(|params| assert_same_model(params, shape, seed));
                seed += 1;
            }
        }
    }
}

fn assert_same_model(params: &ModelParams, shape: DataShape, seed: u64) {
    let pair = generate_pair(shape, seed);
    let (actual, expected) = (params.fit(&pair.sparse).unwrap(), params.fit(&pair.dense).unwrap());
    let case = format!("seed {seed}, {shape:?}, {params:?}");
    assert!(actual.trees() == expected.trees(), "the trees differ: {case}");
    assert!(actual.to_bytes().unwrap() == expected.to_bytes().unwrap(), "the files differ: {case}");
}

fn create_forest() -> ForestParams {
    ForestParams::new().n_trees(3).oob(true)
}

fn create_extra_trees() -> ForestParams {
    ForestParams::extra_trees().n_trees(3)
}

#[test]
fn trees_equal_those_of_the_dense_array() {
    let cart = TreeParams::cart;
    let mut random_tree = cart();
    random_tree.splitter = Splitter::Random;
    let params = [
        cart(),
        cart().min_samples_leaf(3),
        cart().max_leaf_nodes(25),
        cart().min_weight_fraction_leaf(0.01).min_impurity_decrease(1e-4),
        cart().max_features(1),
        random_tree,
        TreeParams::id3(),
    ];
    assert_same_models(&params.map(Into::into), &[0, 2, 10]);
}

#[test]
fn forests_equal_those_of_the_dense_array() {
    let params = [
        create_forest(),
        create_forest().min_samples_leaf(2).max_leaf_nodes(40),
        create_extra_trees(),
        create_extra_trees().min_samples_leaf(3),
    ];
    assert_same_models(&params.map(Into::into), &[0, 2, 4]);
}

#[test]
fn every_class_criterion_gives_the_dense_model() {
    let factors = vec![("0".to_string(), 0.5), ("1".to_string(), 3.0)];
    let params = [
        create_forest().criterion(Criterion::Entropy).into(),
        TreeParams::cart().criterion(Criterion::Entropy).max_leaf_nodes(30).into(),
        TreeParams::cart().criterion(Criterion::WeightedGini(factors)).into(),
        create_forest().class_weight(ClassWeight::BalancedSubsample).into(),
        Preset::C45.into(),
    ];
    assert_same_models(&params, &[3]);
}

#[test]
fn every_numeric_criterion_gives_the_dense_model() {
    let params = [Criterion::Poisson, Criterion::AbsoluteError].map(|criterion| {
        [create_forest(), create_extra_trees()]
            .map(|params| params.criterion(criterion.clone()).into())
    });
    assert_same_models(params.as_flattened(), &[0]);
}

#[test]
fn monotonic_constraints_give_the_dense_model() {
    let directions = [Monotonicity::Increasing, Monotonicity::Decreasing];
    let constraints =
        (2..14).map(|feature| (format!("x{feature}"), directions[feature % 2])).collect::<Vec<_>>();
    let mut params: [ModelParams; 3] =
        [TreeParams::cart().into(), create_forest().into(), create_extra_trees().into()];
    params.iter_mut().for_each(|params| params.tree_mut().monotonic = constraints.clone());
    assert_same_models(&params, &[0, 2]);
}

#[test]
fn pruning_gives_the_dense_model() {
    let cart = || ModelParams::from(TreeParams::cart().max_depth(12));
    let params = [Pruning::cost_complexity(), Pruning::reduced_error()];
    assert_same_models(&params.map(|pruning| cart().with_pruning(pruning)), &[3]);
}

/// Its columns have over 256 distinct values, so their ranks are wide and have gaps.
#[test]
fn a_tall_matrix_gives_the_dense_model() {
    for (class_count, seed) in [(0, 1), (2, 2)] {
        let shape = DataShape {
            row_count: 9_000,
            feature_count: 7,
            density: 0.05,
            class_count,
            has_weights: false,
            has_categories: false,
        };
        for params in [TreeParams::cart().into(), create_extra_trees().max_depth(20).into()] {
            assert_same_model(&params, shape, seed);
        }
    }
}

#[test]
fn several_targets_give_the_dense_model() {
    for (seed, class_count) in [(0, 0), (1, 3)] {
        let shape = DataShape {
            row_count: 300,
            feature_count: 100,
            density: 0.02,
            class_count,
            has_weights: false,
            has_categories: true,
        };
        let pair = generate_pair(shape, seed);
        let targets = [("a", seed), ("b", seed + 4)].map(|(name, seed)| {
            (name.to_string(), generate_pair(shape, seed).dense.target().clone())
        });
        let datasets =
            [pair.sparse, pair.dense].map(|data| data.replace_targets(targets.to_vec()).unwrap());
        for params in [create_forest(), create_extra_trees()].map(ModelParams::from) {
            let [actual, expected] = datasets.each_ref().map(|data| params.fit(data).unwrap());
            assert!(actual.to_bytes().unwrap() == expected.to_bytes().unwrap(), "{params:?}");
        }
    }
}
