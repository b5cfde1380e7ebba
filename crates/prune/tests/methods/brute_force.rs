//! Each pruned tree against every subtree of the grown one.

use approx::assert_relative_eq;
use arboret_data::metrics::Metric;
use arboret_data::{Dataset, Input};
use arboret_prune::{self as prune, Cost, Path, Pruning, Scoring};
use arboret_tree::{ClassFactors, Summary, Tree, TreeBuilder};

use crate::common::TestCase;
use crate::scoring::create_costs;

/// A copy of `tree` in which `leaves` are leaves.
fn extract_subtree(tree: &Tree, leaves: &[usize]) -> Tree {
    let mut builder = TreeBuilder::new(tree.schema().clone(), tree.criterion().clone()).unwrap();
    let (summaries, mut stack) = (tree.summaries(), vec![(0, 0)]);
    while let Some((node, copy)) = stack.pop() {
        if leaves.contains(&node) || tree.is_leaf(node) {
            builder.leaf(copy, summaries.get(node)).unwrap();
        } else {
            let copies = builder.split(copy, &tree.split(node).unwrap()).unwrap();
            stack.extend(tree.children(node).zip(copies));
        }
    }
    builder.finish().unwrap()
}

/// The leaves of every subtree at a node.
fn list_leaf_sets(tree: &Tree, node: usize) -> Vec<Vec<usize>> {
    let mut sets = vec![vec![]; usize::from(!tree.is_leaf(node))];
    for below in tree.children(node).map(|child| list_leaf_sets(tree, child)) {
        sets = sets.iter().flat_map(|a| below.iter().map(move |b| [&a[..], b].concat())).collect();
    }
    sets.push(vec![node]);
    sets
}

fn for_each_case(check: impl Fn(&mut TestCase, &Tree, &[Tree])) {
    for seed in 0..96 {
        let mut case = TestCase::new(seed);
        let data = case.generate_dataset(40);
        let tree = case.params.clone().max_leaf_nodes(12).fit(&data).unwrap();
        let subtrees = Vec::from_iter(
            list_leaf_sets(&tree, 0).iter().map(|leaves| extract_subtree(&tree, leaves)),
        );
        check(&mut case, &tree, &subtrees);
    }
}

fn assert_smallest_min_cost_subtree(pruned: &Tree, subtrees: &[Tree], cost: impl Fn(&Tree) -> f64) {
    let minimum = subtrees.iter().map(&cost).fold(f64::MAX, f64::min);
    let tied = subtrees.iter().filter(|tree| cost(tree) <= minimum * (1.0 + 1e-11));
    assert_eq!(pruned, tied.min_by_key(|tree| tree.n_nodes()).unwrap());
}

fn sum_over_leaves(tree: &Tree, cost: impl Fn(Summary<'_>) -> f64) -> f64 {
    (0..tree.n_nodes()).filter_map(|node| tree.leaf_summary(node)).map(cost).sum()
}

fn compute_training_cost(tree: &Tree, cost: Cost) -> f64 {
    sum_over_leaves(tree, |leaf| match (cost, leaf.majority()) {
        (Cost::Error, Some((_, majority_weight))) => leaf.weight() - majority_weight,
        _ => leaf.weight() * leaf.impurity(tree.criterion()),
    })
}

fn compute_validation_error(tree: &Tree, data: &Dataset<'_>) -> f64 {
    let (rows, mut total) = (data.rows(tree.schema()).unwrap(), 0.0);
    for row in 0..data.n_rows() {
        let add = |leaf, fraction: f64| {
            let leaf = tree.leaf_prediction(leaf).unwrap();
            let error = match tree.schema().classes() {
                Some(classes) => {
                    let prediction = classes.name(leaf.majority().unwrap().0 as u32);
                    f64::from(prediction != data.target().label(row))
                }
                None => (leaf.mean().unwrap() - data.target().numbers().unwrap()[row]).powi(2),
            };
            total += fraction * data.weight(row) * error;
        };
        tree.for_each_leaf(|feature| rows.get(row, feature), add);
    }
    total
}

#[test]
fn cost_complexity_is_optimal_at_and_between_the_alphas() {
    for_each_case(|_, tree, subtrees| {
        let weight = tree.summaries().get(0).weight();
        for cost in [Cost::Impurity, Cost::Error] {
            let path = Path::new(tree, cost);
            assert!(path.alphas().is_sorted_by(|a, b| a < b));
            assert_eq!(path.leaves().last(), Some(&1));
            for (step, &minimum) in path.alphas().iter().enumerate() {
                let next = path.alphas().get(step + 1).copied().unwrap_or(minimum + 1.0);
                for alpha in [minimum, minimum.midpoint(next), next * (1.0 - 1e-6)] {
                    let pruned = path.prune(alpha).unwrap();
                    assert_smallest_min_cost_subtree(&pruned, subtrees, |tree| {
                        compute_training_cost(tree, cost) / weight + alpha * tree.n_leaves() as f64
                    });
                    assert_eq!(pruned.n_leaves(), path.leaves()[step]);
                    let actual = compute_training_cost(&pruned, cost) / weight;
                    assert_relative_eq!(actual, path.costs()[step], max_relative = 1e-9);
                }
            }
        }
    });
}

#[test]
fn reduced_error_is_optimal() {
    for_each_case(|case, tree, subtrees| {
        let validation = case.generate_dataset(30);
        let pruned = prune::reduced_error(tree, &validation).unwrap();
        assert_smallest_min_cost_subtree(&pruned, subtrees, |tree| {
            compute_validation_error(tree, &validation)
        });
    });
}

#[test]
fn pre_validation_keeps_only_splits_that_reduce_the_error_directly() {
    for_each_case(|case, tree, _| {
        let validation = case.generate_dataset(30);
        let error = |leaves: &[usize]| {
            compute_validation_error(&extract_subtree(tree, leaves), &validation)
        };
        let mut leaves = vec![0];
        for node in (0..tree.n_nodes()).filter(|&node| !tree.is_leaf(node)) {
            let others = leaves.iter().copied().filter(|&leaf| leaf != node);
            let split = Vec::from_iter(others.chain(tree.children(node)));
            if leaves.contains(&node) && error(&split) < error(&leaves) * (1.0 - 1e-11) {
                leaves = split;
            }
        }
        assert_eq!(
            prune::pre_validation(tree, &validation).unwrap(),
            extract_subtree(tree, &leaves)
        );
    });
}

#[test]
fn mdl_has_the_shortest_description() {
    for_each_case(|case, tree, subtrees| {
        let count_splits = |tree: &Tree, feature| {
            (0..tree.n_nodes()).filter(|&node| tree.feature(node) == Some(feature)).count() as f64
        };
        let length = |subtree: &Tree| {
            let categories = count_splits(subtree, 1) * count_splits(tree, 1).max(1.0).ln();
            let all_tests = count_splits(subtree, 0) + categories + count_splits(subtree, 2);
            subtree.n_nodes() as f64 + all_tests + compute_training_cost(subtree, Cost::Error)
        };
        if case.has_classes() {
            assert_smallest_min_cost_subtree(&prune::mdl(tree).unwrap(), subtrees, length);
        }
    });
}

#[test]
fn collapsing_and_merging_keep_the_training_error_with_the_fewest_nodes() {
    for_each_case(|case, tree, subtrees| {
        if !case.has_classes() {
            return;
        }
        let error = |tree: &Tree| compute_training_cost(tree, Cost::Error);
        assert_smallest_min_cost_subtree(&prune::collapse(tree).unwrap(), subtrees, error);
        if !tree.has_fractional_splits() {
            let rows = case.generate_dataset(500);
            let merged = prune::merge_siblings(tree).unwrap();
            assert_eq!(merged.predict(&rows), tree.predict(&rows));
            let class = |node| merged.leaf_prediction(node).map(|leaf| leaf.majority().unwrap().0);
            for node in (0..merged.n_nodes()).filter(|&node| !merged.is_leaf(node)) {
                let classes = Vec::from_iter(merged.children(node).map(class));
                assert!(classes.iter().any(|class| class.is_none() || *class != classes[0]));
            }
        }
    });
}

#[test]
fn error_based_leaves_hold_the_rows_that_reach_them() {
    let mut raised_count = 0;
    for seed in (0..64).filter(|&seed| TestCase::new(seed).has_classes()) {
        let mut case = TestCase::new(seed);
        let data = case.generate_dataset(200);
        let tree = case.params.fit(&data).unwrap();
        let pruned = prune::error_based(&tree, &data, 0.25, true).unwrap();
        raised_count +=
            usize::from(pruned != prune::error_based(&tree, &data, 0.25, false).unwrap());
        let mut reached = vec![[0.0; 3]; pruned.n_nodes()];
        for (row, &class) in data.target().codes().unwrap().iter().enumerate() {
            let add = |leaf: usize, fraction| {
                reached[leaf][class as usize] += fraction * data.weight(row)
            };
            pruned.for_each_leaf(|feature| data.features().get(row, feature), add);
        }
        for (node, reached) in reached.iter().enumerate() {
            let stored =
                pruned.leaf_summary(node).map_or(vec![0.0; 3], |leaf| leaf.class_weights(3));
            assert_relative_eq!(stored[..], reached[..], max_relative = 1e-9);
        }
        let pruned_twice = prune::error_based(&pruned, &data, 0.25, true).unwrap();
        assert_eq!(pruned_twice.n_nodes(), pruned.n_nodes());
    }
    assert!(raised_count > 10);
}

#[test]
fn cost_complexity_with_costs_is_optimal() {
    let costs = create_costs();
    for_each_case(|_, tree, subtrees| {
        let Ok(path) = Path::with_costs(tree, &costs) else {
            return assert_ne!(tree.schema().n_outputs(), 3);
        };
        let compute_risk = |leaf: Summary<'_>| {
            let weights = leaf.class_weights(3);
            (0..3)
                .map(|class| costs.compute_expected_cost(&weights, class))
                .fold(f64::MAX, f64::min)
        };
        let weight = tree.summaries().get(0).weight();
        for alpha in path.alphas().iter().flat_map(|&alpha| [alpha, alpha * 1.01]) {
            assert_smallest_min_cost_subtree(&path.prune(alpha).unwrap(), subtrees, |tree| {
                sum_over_leaves(tree, compute_risk) / weight + alpha * tree.n_leaves() as f64
            });
        }
    });
}

#[test]
fn reduced_error_is_optimal_for_costs_and_metrics() {
    let costs = create_costs();
    for_each_case(|case, tree, subtrees| {
        let data = case.generate_dataset(30);
        if tree.has_fractional_splits() || tree.schema().classes() != data.schema().classes() {
            return;
        }
        let prune_by = |scoring: Scoring| {
            Pruning::reduced_error()
                .apply_with(tree, Some(&data), &ClassFactors::Uniform, &scoring)
                .unwrap()
        };
        for metric in [Metric::BalancedAccuracy, Metric::Brier, Metric::LogLoss, Metric::Mae] {
            if metric.check(tree.schema()).is_ok() {
                let pruned = prune_by(Scoring { metric: Some(metric), ..Scoring::default() });
                assert_smallest_min_cost_subtree(&pruned, subtrees, |tree| {
                    let outputs = tree.outputs(&data).unwrap().into_values();
                    let score = metric
                        .compute(tree.schema(), data.targets(), outputs.view(), data.weights())
                        .unwrap();
                    if metric.is_higher_better() { 2.0 - score } else { score }
                });
            }
        }
        if costs.check(tree.schema()).is_ok() {
            let pruned = prune_by(Scoring { costs: Some(costs.clone()), ..Scoring::default() });
            assert_smallest_min_cost_subtree(&pruned, subtrees, |tree| {
                let (outputs, codes) =
                    (tree.outputs(&data).unwrap().into_values(), data.target().codes().unwrap());
                let select_class = |row| costs.select_class(&outputs.row(row).to_vec());
                (0..30)
                    .map(|row| {
                        data.weight(row) * costs.get_cost(codes[row] as usize, select_class(row))
                    })
                    .sum()
            });
        }
    });
}
