//! Pruning of trees whose impurity is the Poisson deviance.

use approx::assert_relative_eq;
use arboret_data::Dataset;
use arboret_impurity::PoissonMoments;
use arboret_prune::{self as prune, Cost, Path};
use arboret_tree::{Criterion, Missing, Rule, Split, Stats, Summary, Tree, TreeBuilder};
use ndarray::Array2;

const COUNTS: [f64; 12] = [0.0, 1.0, 0.0, 2.0, 5.0, 4.0, 9.0, 30.0, 41.0, 38.0, 3.0, 1.0];

/// A dataset whose only feature is the row index.
fn create_dataset(targets: &[f64]) -> Dataset<'static> {
    let x = Array2::from_shape_fn((targets.len(), 1), |(row, _)| row as f64);
    Dataset::regression(x, targets).unwrap()
}

/// The tree that scikit-learn 1.9.1 grows on [`COUNTS`] with `min_samples_leaf=2`.
fn build_reference_tree() -> Tree {
    let schema = create_dataset(&COUNTS).schema().clone();
    let mut builder = TreeBuilder::new(schema, Criterion::Poisson).unwrap();
    let mut split = |node, threshold| {
        let rule = Rule::Threshold(threshold);
        let split = Split { feature: 0, rule, missing: Missing::Branch(0) };
        let children = builder.split(node, &split).unwrap();
        [children.start, children.start + 1]
    };
    let [left, right] = split(0, 5.5);
    let [first, second] = split(left, 2.5);
    let [inner, fifth] = split(right, 9.5);
    let [third, fourth] = split(inner, 7.5);
    for (leaf, rows) in
        [(first, 0..3), (second, 3..6), (third, 6..8), (fourth, 8..10), (fifth, 10..12)]
    {
        let values = COUNTS[rows.clone()].iter().map(|&count| PoissonMoments::of_value(count, 1.0));
        let stats = Stats::Poisson(values.reduce(PoissonMoments::merge).unwrap());
        builder.leaf(leaf, Summary { rows: rows.len(), stats }).unwrap();
    }
    builder.finish().unwrap()
}

#[test]
fn path_matches_scikit_learn() {
    let tree = build_reference_tree();
    let alphas = [0.0, 0.4063111975038, 0.5763221802563, 2.8862272987839, 4.3733863547103];
    let costs =
        [0.6941802656052, 1.1004914631090, 1.6768136433653, 4.5630409421492, 8.9364272968595];
    for cost in [Cost::Impurity, Cost::Error] {
        let path = Path::new(&tree, cost);
        assert_relative_eq!(path.alphas(), &alphas[..], max_relative = 1e-11);
        assert_relative_eq!(path.costs(), &costs[..], max_relative = 1e-11);
        assert_eq!(path.leaves(), [5, 4, 3, 2, 1]);
    }
    let root = prune::cost_complexity(&tree, 5.0).unwrap();
    let impurity = root.leaf_summary(0).unwrap().impurity(root.criterion());
    assert_relative_eq!(impurity, costs[4], max_relative = 1e-11);
}

#[test]
fn validation_pruning_keeps_the_criterion() {
    let tree = build_reference_tree();
    let validation = create_dataset(&[[2.0; 6], [20.0; 6]].concat());
    for prune in [prune::reduced_error, prune::pre_validation] {
        assert_eq!(prune(&tree, &create_dataset(&COUNTS)).unwrap(), tree);
        let pruned = prune(&tree, &validation).unwrap();
        assert_eq!((pruned.n_leaves(), pruned.criterion()), (2, &Criterion::Poisson));
    }
}
