use arboret::data::{Column, Dataset};
use arboret::prune::{self, Cost, Path};
use arboret::tree::{ClassWeight, TreeBuilder};
use arboret::{Criterion, Pruning, Tree, TreeParams};

use crate::{
    assert_close, assert_fails, build_tree, compute_mean_loss, generate_cases, generate_dataset,
};

/// Every subtree of a tree of 7 splits. Bit `n` of a mask keeps split `n`.
fn list_subtrees(tree: &Tree) -> Vec<Tree> {
    let is_connected = |mask: &usize| (1..7).all(|n| mask >> n & 1 <= mask >> ((n - 1) / 2) & 1);
    let summaries = tree.summaries();
    let build_subtree = |mask: usize| {
        let mut builder =
            TreeBuilder::new(tree.schema().clone(), tree.criterion().clone()).unwrap();
        let mut stack = vec![(0, 0)];
        while let Some((node, copy)) = stack.pop() {
            if let Some(split) = tree.split(node).filter(|_| mask >> node & 1 == 1) {
                stack.extend(tree.children(node).zip(builder.split(copy, &split).unwrap()));
                builder.set_medians(copy, tree.get_medians(node)).unwrap();
            } else {
                builder.leaf(copy, summaries.get(node)).unwrap();
            }
        }
        builder.finish().unwrap()
    };
    (0..128).filter(is_connected).map(build_subtree).collect()
}

fn find_minimum(trees: &[Tree], compute_cost: impl Fn(&Tree) -> f64) -> f64 {
    trees.iter().map(compute_cost).fold(f64::INFINITY, f64::min)
}

#[test]
fn cost_complexity_finds_the_subtree_of_minimum_cost() {
    for (data, tree) in generate_cases() {
        let (path, subtrees) = (Path::new(&tree, Cost::Error), list_subtrees(&tree));
        for (&alpha, &cost) in path.alphas().iter().zip(path.costs()) {
            assert_close(compute_mean_loss(&path.prune(alpha).unwrap(), &data), cost);
            let alpha = 1.01 * alpha;
            let compute_cost =
                |tree: &Tree| compute_mean_loss(tree, &data) + alpha * tree.n_leaves() as f64;
            assert_close(
                compute_cost(&path.prune(alpha).unwrap()),
                find_minimum(&subtrees, compute_cost),
            );
        }
    }
}

#[test]
fn reduced_error_finds_the_subtree_of_minimum_loss() {
    for (data, tree) in generate_cases() {
        let validation = generate_dataset(9, tree.criterion(), data.targets().len());
        let validation = validation.select(&Vec::from_iter(0..20)).unwrap();
        let compute_loss = |tree: &Tree| compute_mean_loss(tree, &validation);
        let pruned = prune::reduced_error(&tree, &validation).unwrap();
        assert_close(compute_loss(&pruned), find_minimum(&list_subtrees(&tree), compute_loss));
    }
}

#[test]
fn methods_by_counts_support_or_reject_several_targets() {
    let data = generate_dataset(0, &Criterion::Gini, 2);
    let tree = build_tree(&data, &Criterion::Gini, 6);
    let merged = prune::merge_siblings(&tree).unwrap();
    assert!(merged.n_leaves() < tree.n_leaves());
    assert_eq!(merged.predict_targets(&data), tree.predict_targets(&data));
    assert_close(
        compute_mean_loss(&prune::collapse(&tree).unwrap(), &data),
        compute_mean_loss(&tree, &data),
    );
    assert_fails(prune::mdl(&tree), "MDL pruning needs a single target");
    assert_fails(
        Pruning::error_based().apply(&tree, Some(&data)),
        "error-based pruning needs a single",
    );
}

/// Leave-one-out cross-validation, by one fit for each row.
fn check_depth_curve(data: &Dataset<'_>, criterion: &Criterion) {
    let data = data.select(&Vec::from_iter(0..16)).unwrap();
    let params = TreeParams::cart().criterion(criterion.clone()).max_depth(1);
    let total: f64 = data.weights().unwrap().iter().sum();
    let compute_loss = |row: usize| {
        let others = data.select(&Vec::from_iter((0..16).filter(|&other| other != row))).unwrap();
        let held_out = data.select(&[row]).unwrap();
        data.weight(row) / total * compute_mean_loss(&params.fit(&others).unwrap(), &held_out)
    };
    let baseline = match criterion.is_regression() {
        true => compute_mean_loss(&build_tree(&data, criterion, 0), &data),
        false => 1.0,
    };
    let curve = prune::depth_curve(&params, &data, 16, &()).unwrap();
    assert_close(curve.points()[0].score, 1.0 - (0..16).map(compute_loss).sum::<f64>() / baseline);
}

#[test]
fn cross_validation_scores_by_the_loss_of_the_criterion() {
    for (data, tree) in generate_cases() {
        check_depth_curve(&data, tree.criterion());
    }
}

#[test]
fn fitting_prunes_several_targets_with_held_out_rows() {
    for (data, tree) in generate_cases() {
        let mut params = TreeParams::cart().criterion(tree.criterion().clone());
        if !tree.criterion().is_regression() {
            params.class_weight = ClassWeight::Balanced;
        }
        for method in [Pruning::cost_complexity(), Pruning::reduced_error()] {
            let fitted = method.fit(&params, &data, None, &()).unwrap();
            assert!(fitted.tree.n_leaves() < fitted.grown_leaves);
            let root = build_tree(&data, tree.criterion(), 0);
            assert!(
                fitted.tree.criterion() == &Criterion::Gini
                    || compute_mean_loss(&fitted.tree, &data) < compute_mean_loss(&root, &data)
            );
        }
    }
}

#[test]
fn negative_poisson_targets_are_rejected_in_held_out_rows() {
    let data = generate_dataset(0, &Criterion::Poisson, 1);
    let tree = build_tree(&data, &Criterion::Poisson, 2);
    let params = TreeParams::cart().criterion(Criterion::Poisson);
    for row in 0..6 {
        let mut values = data.target().numbers().unwrap().to_vec();
        values[row] = -1.0;
        let invalid = data.clone().replace_targets([("t0", Column::Numeric(values))]).unwrap();
        let expected = format!("-1 in row {row}");
        assert_fails(prune::reduced_error(&tree, &invalid), &expected);
        assert_fails(Pruning::reduced_error().fit(&params, &invalid, None, &()), &expected);
    }
}
