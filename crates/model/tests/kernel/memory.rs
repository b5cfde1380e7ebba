//! The compact storage of leaves: its size, and that it loses nothing.

use std::sync::Arc;

use approx::assert_relative_eq;
use arboret_impurity::Moments;
use arboret_model::data::{Random, Schema};
use arboret_model::{LeafValue, Stats, Summary, Tree};

use crate::random_trees::SplitKind::{Bitmap, List, Mask, Multiway, Threshold};
use crate::random_trees::{
    create_builder, create_rows, create_schema, create_split, create_tree, set_random_leaf,
};
use crate::routing::assert_kernel_matches_traversal;

/// A complete binary tree whose leaves are pure, with the weights of a bootstrap sample.
fn create_grown_tree(schema: &Arc<Schema>, leaf_count: usize) -> Tree {
    let (mut builder, mut random) = (create_builder(schema), Random::new(0));
    (0..leaf_count - 1).for_each(|node| _ = builder.push_threshold_split(node, 0, 0.0, false));
    for node in leaf_count - 1..2 * leaf_count - 1 {
        let (weight, codes) = (1.0 + random.below(4) as f64, [random.below(2) as u32]);
        let stats = match schema.classes() {
            Some(_) => Stats::Classes { codes: &codes, weights: &[weight] },
            None => Stats::Numbers(Moments { weight, mean: random.unit(), squares: 0.0 }),
        };
        builder.push_leaf(node, Summary { rows: 1, stats });
    }
    builder.finish().unwrap()
}

#[test]
fn heap_bytes_per_leaf_are_bounded() {
    const LEAF_COUNT: usize = 3_000;
    for (class_count, unshrunk_limit, shrunk_limit) in [(0, 42, 50), (2, 33, 41), (3, 33, 57)] {
        let schema = create_schema(class_count, 0);
        let mut tree = create_grown_tree(&schema, LEAF_COUNT);
        assert!(tree.count_heap_bytes() <= unshrunk_limit * LEAF_COUNT, "{class_count} classes");
        tree.set_shrinkage(10.0).unwrap();
        let expected = (shrunk_limit - 2) * LEAF_COUNT..=shrunk_limit * LEAF_COUNT;
        assert!(expected.contains(&tree.count_heap_bytes()), "{class_count} classes");
    }
}

#[test]
fn regression_summaries_are_lossless_at_the_limits_of_the_short_form() {
    let weights = (1..28).map(f64::from).chain([0.5, 1.0 + f64::EPSILON, 255.0, 257.0, 1e100]);
    let mut summaries = Vec::new();
    for squares in [0.0, -0.0, 0.25] {
        for (rows, weight) in (1..11).flat_map(|rows| weights.clone().map(move |w| (rows, w))) {
            let mean = summaries.len() as f64 / 3.0;
            summaries
                .push(Summary { rows, stats: Stats::Numbers(Moments { weight, mean, squares }) });
        }
    }
    let (mut builder, split_count) = (create_builder(&create_schema(0, 0)), summaries.len() - 1);
    (0..split_count).for_each(|node| _ = builder.push_threshold_split(node, 0, 0.0, false));
    for (node, &summary) in (split_count..).zip(&summaries) {
        builder.leaf(node, summary).unwrap();
    }
    let tree = builder.finish().unwrap();
    for (node, expected) in (split_count..).zip(summaries) {
        // The debug output distinguishes the sign of zero.
        assert_eq!(format!("{:?}", tree.leaf_summary(node).unwrap()), format!("{expected:?}"));
    }
}

/// Compares the value of every node with the definition of hierarchical shrinkage.
fn assert_shrunk_values(tree: &Tree, strength: f64) {
    let summaries = tree.summaries();
    let get_last_output = |value: LeafValue<'_>| {
        let mut outputs = [0.0; 3];
        value.add_to(1.0, &mut outputs);
        outputs[tree.schema().n_outputs() - 1]
    };
    let get_default = |node| {
        let summary = tree.leaf_prediction(node).unwrap_or_else(|| summaries.get(node));
        get_last_output(LeafValue::Default(summary))
    };
    let mut expected = vec![get_default(0); tree.n_nodes()];
    for node in 0..tree.n_nodes() {
        let actual = get_last_output(tree.get_node_value(node, &summaries));
        assert!((actual - expected[node]).abs() < 1e-9, "node {node}");
        for child in tree.children(node) {
            let divisor = 1.0 + strength / summaries.get(node).weight();
            expected[child] = expected[node] + (get_default(child) - get_default(node)) / divisor;
        }
    }
}

#[test]
fn shrinkage_follows_its_definition_and_can_be_removed() {
    let random = &mut Random::new(0);
    for class_count in [0, 2, 3] {
        let schema = create_schema(class_count, 0);
        for leaf_count in [1, 2_500] {
            let mut tree = create_grown_tree(&schema, leaf_count);
            tree.set_shrinkage(5.0).unwrap();
            assert_shrunk_values(&tree, 5.0);
        }
        let original = create_tree(&schema, &[Threshold, Mask, Multiway], 60, random);
        let (mut tree, rows) = (original.clone(), create_rows(&schema, 40, &[f64::NAN], random));
        let unshrunk_bytes = tree.count_heap_bytes();
        tree.set_shrinkage(5.0).unwrap();
        assert_kernel_matches_traversal(&[tree.clone(), original.clone()], &rows);
        tree.set_shrinkage(0.0).unwrap();
        assert_eq!(tree.outputs(&rows), original.outputs(&rows));
        assert_eq!(tree.count_heap_bytes(), unshrunk_bytes);
    }
}

#[test]
fn shrunk_values_are_found_in_every_block_of_nodes() {
    let mut tree = create_grown_tree(&create_schema(0, 0), (1 << 18) + 50);
    let mut expected = Vec::new();
    tree.visit_shrunk_values([5.0], |_, outputs| expected.push(outputs[0][0])).unwrap();
    tree.set_shrinkage(5.0).unwrap();
    for (node, expected) in expected.into_iter().enumerate().skip((1 << 19) - 50) {
        assert_eq!(tree.leaf_value(node).and_then(|value| value.number()), Some(expected));
    }
}

#[test]
fn impurity_decreases_of_a_wide_tree_follow_from_its_summaries() {
    for class_count in [0, 3] {
        let schema = create_schema(class_count, 0);
        let tree = create_tree(&schema, &[Threshold, Mask, Multiway], 1_500, &mut Random::new(0));
        let summaries = tree.summaries();
        let compute_weighted_impurity = |node| {
            let summary = summaries.get(node);
            summary.impurity(tree.criterion()) * summary.weight() / summaries.get(0).weight()
        };
        for (node, actual) in tree.impurity_decreases().into_iter().enumerate() {
            let remainder: f64 = tree.children(node).map(compute_weighted_impurity).sum();
            let expected =
                if tree.is_leaf(node) { 0.0 } else { compute_weighted_impurity(node) - remainder };
            assert_relative_eq!(actual, expected, epsilon = 1e-12);
        }
    }
}

/// A tree whose nodes depend only on their paths. `order` selects the next node to set, and the
/// subtrees that are built separately and grafted.
fn build_in_order(
    schema: &Arc<Schema>,
    seed: u64,
    depth: usize,
    order: &mut Random,
) -> arboret_model::TreeBuilder {
    let (mut builder, mut pending) = (create_builder(schema), vec![(0, seed, depth)]);
    while !pending.is_empty() {
        let (node, seed, depth) = pending.swap_remove(order.below(pending.len()));
        let random = &mut Random::new(seed);
        if node > 0 && order.below(4) == 0 {
            builder.graft(node, &build_in_order(schema, seed, depth, order));
        } else if depth == 0 {
            set_random_leaf(&mut builder, schema, node, random);
        } else {
            let kind = [Threshold, Mask, Bitmap, List, Multiway][random.below(5)];
            let children = builder.split(node, &create_split(kind, random)).unwrap();
            pending.extend(children.map(|child| (child, random.bits(), depth - 1)));
        }
    }
    builder
}

#[test]
fn a_tree_does_not_depend_on_the_order_of_building() {
    for class_count in [0, 2] {
        let schema = create_schema(class_count, 0);
        let expected = build_in_order(&schema, 7, 5, &mut Random::new(0)).take();
        for order_seed in 1..5 {
            let tree =
                build_in_order(&schema, 7, 5, &mut Random::new(order_seed)).finish().unwrap();
            assert!(tree == expected);
            assert_eq!(tree.importances(), expected.importances());
            #[cfg(feature = "serde")]
            {
                let [actual, expected] = [tree, expected.clone()].map(|tree| {
                    arboret_model::file::encode_model(&tree.into(), Default::default()).unwrap()
                });
                assert_eq!(actual, expected);
            }
        }
    }
}
