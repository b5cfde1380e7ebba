//! Faults that other tree libraries have had, each as a tiny input.

use approx::assert_relative_eq;
use arboret_tree::data::{Column, Dataset, Random, Table};
use arboret_tree::{Missing, Rule, Tree, TreeParams};
use ndarray::{Array2, array};

const NAN: f64 = f64::NAN;

fn column(x: &[f64]) -> Array2<f64> {
    Array2::from_shape_vec((x.len(), 1), x.to_vec()).unwrap()
}

fn classes(x: &[f64], y: &[u8]) -> Dataset<'static> {
    Dataset::classification(column(x), y).unwrap()
}

fn numbers(x: &[f64], y: &[f64]) -> Dataset<'static> {
    Dataset::regression(column(x), y).unwrap()
}

fn fit(data: &Dataset<'_>) -> Tree {
    TreeParams::cart().fit(data).unwrap()
}

fn threshold(tree: &Tree, node: usize) -> f64 {
    match tree.split(node).unwrap().rule {
        Rule::Threshold(threshold) => threshold,
        rule => panic!("{rule:?}"),
    }
}

fn label(tree: &Tree, x: f64) -> String {
    tree.predict(&column(&[x])).unwrap().label(0).unwrap().into()
}

#[test]
fn any_two_different_values_are_split() {
    let neighbours =
        [1.0 + f64::EPSILON, 0.0, -5e-324, 1e-300, -1e300, f64::MAX.next_down(), f64::MIN];
    let others = [(0.0, 1e-7), (16_777_216.0, 16_777_217.0), (f64::MIN, f64::MAX)];
    for (low, high) in neighbours.map(|low| (low, low.next_up())).into_iter().chain(others) {
        let data = classes(&[low, high], &[0, 1]);
        let tree = fit(&data);
        assert!((low..high).contains(&threshold(&tree, 0)), "{low:e}");
        assert_eq!(tree.score(&data).unwrap(), 1.0);
    }
}

#[test]
fn zero_and_negative_zero_are_one_value() {
    assert_eq!(fit(&classes(&[-0.0, 0.0], &[0, 1])).n_nodes(), 1);
}

#[test]
fn the_threshold_goes_left_and_the_next_float_right() {
    let tree = fit(&classes(&[0.1, 0.2], &[0, 1]));
    let threshold = threshold(&tree, 0);
    assert_eq!([label(&tree, threshold), label(&tree, threshold.next_up())], ["0", "1"]);
    // 0.15 as an f32 is above the threshold, which would round to it.
    let single = array![[(threshold as f32).next_down()], [threshold as f32]];
    assert_eq!(tree.predict(&single).unwrap().codes().unwrap(), [0, 1]);
}

#[test]
fn infinite_values_get_finite_thresholds() {
    let data = classes(&[f64::NEG_INFINITY, 0.0, f64::INFINITY], &[0, 1, 2]);
    let tree = fit(&data);
    assert_eq!((tree.n_leaves(), tree.score(&data).unwrap()), (3, 1.0));
    assert!([0, 2].iter().all(|&node| threshold(&tree, node).is_finite()));
}

#[test]
fn heavy_ties_are_split_between_the_values() {
    let y: Vec<u8> = (0..50_000).map(|row| (row % 3) as u8).collect();
    let tree = fit(&classes(&y.iter().map(|&y| y.into()).collect::<Vec<_>>(), &y));
    assert_eq!((tree.n_leaves(), threshold(&tree, 0)), (3, 0.5));
}

#[test]
fn the_offset_and_scale_of_the_target_do_not_matter() {
    for n in [6, 600] {
        let x: Vec<f64> = (0..n).map(f64::from).collect();
        for (offset, scale) in [(1e8, 1.0), (1e15, 1.0), (0.0, 1e-90), (-1e99, 1e99)] {
            let y = x.iter().map(|&x| offset + if x < f64::from(n / 2) { 0.0 } else { scale });
            let tree = fit(&numbers(&x, &y.collect::<Vec<_>>()));
            assert_eq!((tree.n_nodes(), threshold(&tree, 0)), (3, f64::from(n / 2) - 0.5));
            let impurity = tree.summaries().get(0).impurity(tree.criterion());
            assert_relative_eq!(impurity / scale / scale, 0.25, max_relative = 1e-12);
        }
    }
}

#[test]
fn a_leaf_past_the_precision_of_f32_counts_exactly() {
    let n = (1 << 24) + 1000;
    let zero = array![[0.0f32]];
    let data =
        Dataset::regression(zero.broadcast((n, 1)).unwrap(), std::iter::repeat_n(&1.0f32, n));
    let tree = fit(&data.unwrap());
    let leaf = tree.leaf_summary(0).unwrap();
    assert_eq!((leaf.rows, leaf.weight(), leaf.mean()), (n, n as f64, Some(1.0)));
}

#[test]
fn a_tiny_weight_leaves_everything_finite() {
    let x = [0.0, 1.0, 2.0];
    for data in [numbers(&x, &x), classes(&x, &[0, 1, 2])] {
        let tree = fit(&data.with_weights([1.0, 1.0, 1e-20]).unwrap());
        assert_eq!((tree.n_leaves(), threshold(&tree, 0), tree.importances()), (3, 0.5, vec![1.0]));
        assert!(tree.impurity_decreases().iter().all(|decrease| decrease.is_finite()));
    }
}

#[test]
fn a_row_of_no_weight_does_not_exist() {
    let data = classes(&[0.0, 1.0, 10.0], &[0, 1, 1]).with_weights([1.0, 0.0, 1.0]).unwrap();
    assert_eq!(threshold(&fit(&data), 0), 5.0);
}

#[test]
fn depth_limits_best_first_growth() {
    let x = [0.0, 1.0, 2.0, 3.0];
    let tree = TreeParams::cart().max_depth(1).max_leaf_nodes(50).fit(&numbers(&x, &x)).unwrap();
    assert_eq!(tree.n_nodes(), 3);
}

#[test]
fn features_are_drawn_until_one_splits() {
    let x =
        Array2::from_shape_fn((2, 10), |(row, column)| if column == 6 { row as f64 } else { 0.0 });
    let data = Dataset::classification(x, [0, 1]).unwrap();
    for seed in 0..20 {
        let tree = TreeParams::cart().max_features(1).seed(seed).fit(&data).unwrap();
        assert_eq!(tree.feature(0), Some(6));
    }
}

#[test]
fn one_row_or_one_class_is_a_leaf() {
    for data in [classes(&[1.0], &[3]), classes(&[1.0, 2.0], &[3, 3])] {
        let tree = fit(&data);
        assert_eq!(
            (tree.n_nodes(), label(&tree, 0.0), tree.importances()),
            (1, "3".into(), vec![0.0])
        );
    }
}

#[test]
fn xor_is_fitted_through_a_split_of_no_gain() {
    let x = array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
    let data = Dataset::classification(x, [0, 1, 1, 0]).unwrap();
    assert_eq!(fit(&data).score(&data).unwrap(), 1.0);
}

#[test]
fn a_chain_of_twenty_thousand_splits_needs_no_recursion() {
    let x: Vec<f64> = (0..20_000).map(f64::from).collect();
    let tree = fit(&classes(&x, &x.iter().map(|x| (x % 2.0) as u8).collect::<Vec<_>>()));
    assert_eq!(
        (tree.depth(), label(&tree, 19_999.0), tree.importances()),
        (19_999, "1".into(), vec![1.0])
    );
}

#[test]
fn missing_values_take_the_better_side() {
    let tree = fit(&numbers(&[NAN, 1.0, 2.0, 3.0], &[1.0, 1.0, 5.0, 5.0]));
    assert_eq!((tree.n_nodes(), tree.split(0).unwrap().missing), (3, Missing::Branch(0)));
}

#[test]
fn missing_against_the_rest_is_a_split() {
    let x = array![[NAN, 0.0], [NAN, 1.0], [1.0, 0.0], [2.0, 1.0]];
    for x in [x.view(), x.slice(ndarray::s![.., ..;-1])] {
        let data = Dataset::classification(x, [0, 0, 1, 1]).unwrap();
        let tree = fit(&data);
        assert_eq!((tree.n_nodes(), tree.split(0).unwrap().rule), (3, Rule::IsMissing));
        assert_eq!(tree.score(&data).unwrap(), 1.0);
    }
}

#[test]
fn a_half_missing_noise_column_has_no_negative_importance() {
    let mut random = Random::new(1);
    let x = Array2::from_shape_fn((300, 2), |(row, column)| {
        if column == 1 && row % 2 == 0 { NAN } else { random.unit() }
    });
    let y: Vec<bool> = x.column(0).iter().map(|&x| x > random.unit()).collect();
    let importances = fit(&Dataset::classification(x, y).unwrap()).importances();
    assert!(importances[0] > importances[1] && importances[1] > 0.0);
}

#[test]
fn unseen_missing_values_follow_the_heavier_child() {
    assert_eq!(label(&fit(&classes(&[0.0, 1.0, 2.0], &[0, 1, 1])), NAN), "1");
    let weighted = classes(&[0.0, 1.0, 2.0], &[0, 1, 1]).with_weights([3.0, 1.0, 1.0]);
    assert_eq!(label(&fit(&weighted.unwrap()), NAN), "0");
}

#[test]
fn a_level_means_the_same_in_any_batch_and_an_unknown_one_is_missing() {
    let levels = |names: &[&str]| Column::categorical(names.iter().map(|name| Some(*name)));
    let table =
        Table::new([("x", levels(&["a", "b", "b", "c"])), ("y", levels(&["p", "p", "p", "q"]))]);
    let tree = fit(&table.unwrap().target("y").unwrap());
    for (level, class) in [("c", "q"), ("z", "p")] {
        let predicted = tree.predict(&Table::new([("x", levels(&[level]))]).unwrap()).unwrap();
        assert_eq!(predicted.label(0), Some(class));
    }
}

#[test]
fn a_tied_vote_goes_to_the_earlier_class() {
    let tree = fit(&Dataset::classification(column(&[0.0, 0.0]), ["b", "a"]).unwrap());
    assert_eq!(label(&tree, 0.0), "a");
}
