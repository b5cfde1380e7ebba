use approx::assert_abs_diff_eq;
use arboret_data::{Dataset, Random};
use arboret_explain::shap;
use arboret_tree::{Summaries, Tree, TreeParams};
use ndarray::{Array1, Array2, Axis, array, s};

use crate::{compute_outputs, copy_features, create_cases};

/// The expected outputs below a node when only the features whose bits are set are known.
fn compute_coalition_value(
    tree: &Tree,
    all: &Summaries,
    node: usize,
    row: &[f64],
    known: usize,
) -> Array1<f64> {
    let mut out = Array1::zeros(tree.schema().n_outputs());
    let Some(feature) = tree.feature(node) else {
        tree.leaf_value(node).unwrap().add_to(1.0, out.as_slice_mut().unwrap());
        return out;
    };
    if known >> feature & 1 == 1 && !tree.is_fractional(node, row[feature]) {
        return compute_coalition_value(tree, all, tree.child_for(node, row[feature]), row, known);
    }
    for child in tree.children(node) {
        let fraction = all.get(child).weight() / all.get(node).weight();
        out.scaled_add(fraction, &compute_coalition_value(tree, all, child, row, known));
    }
    out
}

#[test]
fn values_are_those_of_trying_every_coalition() {
    let factorial = |n: usize| (1..=n).product::<usize>() as f64;
    for (data, trees) in create_cases() {
        let (actual, n) = (shap(&trees, &data).unwrap(), data.schema().features().len());
        let summaries: Vec<_> = trees.iter().map(Tree::summaries).collect();
        for index in (0..data.n_rows()).step_by(13) {
            let row = data.features().row(index);
            let compute_mean_value = |known| {
                let each = trees
                    .iter()
                    .zip(&summaries)
                    .map(|(tree, all)| compute_coalition_value(tree, all, 0, &row, known));
                each.reduce(|a, b| a + b).unwrap() / trees.len() as f64
            };
            let coalition_values: Vec<_> = (0..1 << n).map(compute_mean_value).collect();
            for (output, &base) in actual.base.iter().enumerate() {
                assert_abs_diff_eq!(base, coalition_values[0][output], epsilon = 1e-12);
                for feature in 0..n {
                    let gain = |known: usize| {
                        let size = known.count_ones() as usize;
                        factorial(size) * factorial(n - size - 1) / factorial(n)
                            * (coalition_values[known | 1 << feature][output]
                                - coalition_values[known][output])
                    };
                    let expected: f64 =
                        (0..1 << n).filter(|known| known >> feature & 1 == 0).map(gain).sum();
                    assert_abs_diff_eq!(
                        actual.values[[index, feature, output]],
                        expected,
                        epsilon = 1e-12
                    );
                }
            }
        }
    }
}

#[track_caller]
fn assert_additivity(trees: &[Tree], x: &Array2<f64>, epsilon: f64) {
    let actual = shap(trees, x).unwrap();
    let totals = actual.values.sum_axis(Axis(1)) + Array1::from(actual.base);
    for (total, output) in totals.iter().zip(compute_outputs(trees, x).values()) {
        assert_abs_diff_eq!(total, output, epsilon = epsilon);
    }
}

#[test]
fn contributions_add_up_even_for_fractional_instances_and_unknown_categories() {
    for (data, trees) in create_cases() {
        let mut x = copy_features(&data);
        x.row_mut(0).fill(f64::NAN);
        x.row_mut(1).fill(1000.0);
        assert_additivity(&trees, &x, 1e-12);
    }
}

#[test]
fn contributions_add_up_on_a_chain_of_200_features() {
    let mut random = Random::new(0);
    let x = Array2::from_shape_fn((201, 200), |(row, index)| f64::from(row == index));
    let y: Vec<f64> = (0..201).map(|_| random.unit()).collect();
    let tree = TreeParams::cart().fit(&Dataset::regression(x.view(), &y).unwrap()).unwrap();
    assert_eq!(tree.depth(), 200);
    let mut rows = x.slice(s![185.., ..]).to_owned();
    rows.row_mut(0).fill(1.0);
    rows.row_mut(1).mapv_inplace(|_| random.unit());
    assert_additivity(&[tree], &rows, 1e-11);
}

#[test]
fn a_very_deep_tree_needs_no_stack() {
    let x = Array2::from_shape_fn((5_000, 1), |(row, _)| row as f64);
    let data = Dataset::classification(x.view(), (0..5_000).map(|row| row % 2)).unwrap();
    let tree = TreeParams::cart().fit(&data).unwrap();
    assert!(tree.depth() > 4_000);
    assert_additivity(&[tree], &array![[0.0], [2_501.0], [4_999.0]], 1e-11);
}

#[test]
fn a_large_offset_in_the_target_costs_no_precision() {
    let x = array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
    let data = Dataset::regression(x.view(), &[0.0, 2.0, 4.0, 6.0].map(|y| y + 1e12)).unwrap();
    let actual = shap(&[TreeParams::cart().fit(&data).unwrap()], &x).unwrap();
    assert_abs_diff_eq!(actual.values[[3, 0, 0]], 2.0, epsilon = 1e-12);
    assert_abs_diff_eq!(actual.values[[3, 1, 0]], 1.0, epsilon = 1e-12);
}

#[test]
fn a_single_leaf_has_no_contributions() {
    let x = array![[1.0], [1.0]];
    let data = Dataset::classification(x.view(), ["a", "b"]).unwrap();
    let trees = [TreeParams::cart().fit(&data).unwrap()];
    let actual = shap(&trees, &x).unwrap();
    assert_eq!(actual.base, [0.5, 0.5]);
    assert!(actual.values.iter().all(|&value| value == 0.0));
    assert_eq!(shap(&trees, &x.slice(s![..0, ..])).unwrap().values.dim(), (0, 1, 2));
}
