use arboret::data::Random;
use arboret::ndarray::Array2;
use arboret::tree::Monotonicity::{Decreasing, Increasing};
use arboret::{Criterion, ModelParams, Pruning, Tree, TreeParams};

use crate::{CRITERIA, assert_fails, generate_dataset};

/// Asserts that the last output never decreases with feature 1, or increases with feature 2.
#[track_caller]
fn assert_monotonic(tree: &Tree, random: &mut Random) {
    let predict = |x: &Array2<f64>| {
        tree.outputs(x).unwrap().values().column(tree.schema().n_outputs() - 1).to_owned()
    };
    let x = Array2::from_shape_simple_fn((400, 3), || random.unit());
    for (feature, sign) in [(1, 1.0), (2, -1.0)] {
        let mut shifted = x.clone();
        shifted.column_mut(feature).mapv_inplace(|value| value + sign * random.unit());
        assert!((predict(&shifted) - predict(&x)).iter().all(|&change| change >= -1e-12));
    }
}

fn create_params(criterion: Criterion) -> TreeParams {
    TreeParams::cart().criterion(criterion).monotonic([("b", Increasing), ("c", Decreasing)])
}

#[test]
fn predictions_are_monotonic_after_each_pruning_method() {
    let methods = [
        Pruning::ccp_alpha(0.001),
        Pruning::ccp_alpha(0.004),
        Pruning::cost_complexity(),
        Pruning::reduced_error(),
        Pruning::pre_validation(),
        Pruning::Collapse,
        Pruning::Mdl,
        Pruning::MergeSiblings,
        Pruning::ErrorBased { confidence: 0.25, raising: false },
    ];
    let mut clamped_count = 0;
    for criterion in CRITERIA {
        for seed in 0..12 {
            let (data, params) =
                (generate_dataset(seed, &criterion, 1), create_params(criterion.clone()));
            let grown = params.fit(&data).unwrap();
            let summaries = grown.summaries();
            let splits = (0..grown.n_nodes()).filter(|&node| !grown.is_leaf(node));
            clamped_count +=
                splits.filter_map(|node| grown.copy_explicit_outputs(node, &summaries)).count();
            for method in &methods[..if criterion.is_regression() { 5 } else { methods.len() }] {
                let pruned = method.fit(&params, &data, None, &()).unwrap().tree;
                assert_monotonic(&pruned, &mut Random::new(seed));
            }
        }
    }
    assert!(clamped_count > 10, "only {clamped_count} nodes are clamped");
}

#[test]
fn subtree_raising_is_rejected() {
    let (data, params) = (generate_dataset(0, &Criterion::Gini, 1), create_params(Criterion::Gini));
    assert_fails(Pruning::error_based().fit(&params, &data, None, &()), "subtree raising");
    let model = ModelParams::from(params).fit(&data).unwrap();
    assert_fails(model.prune(Pruning::error_based(), Some(&data)), "subtree raising");
}
