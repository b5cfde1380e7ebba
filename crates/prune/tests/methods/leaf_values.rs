//! Pruning a tree whose leaves have explicit values.

use arboret_prune::{Pruning, merge_siblings, reduced_error};
use arboret_tree::{Tree, TreeParams};

use crate::common::{TestCase, create_sequence};

/// Gives each leaf a value that identifies it, and that leaves its predicted class unchanged.
fn set_unique_values(original: &Tree) -> Tree {
    let mut tree = original.clone();
    for node in 0..tree.n_nodes() {
        let Some(default) = original.leaf_value(node) else { continue };
        let (offset, output_count) = (1e-7 * (node + 1) as f64, tree.schema().n_outputs());
        let mut value = vec![offset; output_count];
        default.add_to(1.0 - offset * output_count as f64, &mut value);
        tree.set_leaf_value(node, &value).unwrap();
    }
    tree
}

#[test]
fn remaining_leaves_keep_their_explicit_values() {
    let error_based = |raising| Pruning::ErrorBased { confidence: 0.25, raising };
    let methods = [
        Pruning::ccp_alpha(0.005),
        Pruning::reduced_error(),
        Pruning::pre_validation(),
        Pruning::Collapse,
        Pruning::Mdl,
        Pruning::MergeSiblings,
        error_based(false),
        error_based(true),
    ];
    for method in methods {
        let mut explicit_count = 0;
        // These seeds have no missing values, so each row reaches one leaf.
        for seed in [0, 1, 2, 3, 8, 9, 10, 11] {
            let mut case = TestCase::new(seed);
            if !case.has_classes() && !methods[..3].contains(&method) {
                continue;
            }
            let (data, validation) = (case.generate_dataset(150), case.generate_dataset(150));
            let tree = set_unique_values(&case.params.fit(&data).unwrap());
            let rows = match method {
                Pruning::ErrorBased { .. } => Some(&data),
                _ => method.uses_validation().then_some(&validation),
            };
            let pruned = method.apply(&tree, rows).unwrap();
            let (summaries, pruned_summaries) = (tree.summaries(), pruned.summaries());
            let [leaves, pruned_leaves] = [&tree, &pruned].map(|tree| tree.apply(&data).unwrap());
            for (row, (leaf, pruned_leaf)) in leaves.into_iter().zip(pruned_leaves).enumerate() {
                if data.weights().is_some_and(|weights| weights[row] == 0.0) {
                    continue;
                }
                let value = pruned.get_explicit_value(pruned_leaf);
                if summaries.get(leaf).rows == pruned_summaries.get(pruned_leaf).rows {
                    // Subtree raising can move the rows of a removed leaf to an empty one.
                    let is_moved = method == error_based(true) && value.is_some();
                    assert!(value == tree.get_explicit_value(leaf) || is_moved, "{method} {seed}");
                    explicit_count += 1;
                } else if method != error_based(true) {
                    assert_eq!(value, None, "{method} {seed}");
                }
            }
        }
        assert!(explicit_count > 0, "{method}");
    }
}

#[test]
fn pruning_decisions_use_the_explicit_class() {
    let data = create_sequence("aaabb");
    let mut tree = TreeParams::cart().fit(&data).unwrap();
    assert_eq!(merge_siblings(&tree).unwrap(), tree);
    assert_eq!(reduced_error(&tree, &data).unwrap(), tree);
    tree.set_leaf_value(2, &[0.75, 0.25]).unwrap();
    for pruned in [merge_siblings(&tree).unwrap(), reduced_error(&tree, &data).unwrap()] {
        // The root's own probability of `b`, 0.4, is clamped to the maximum of its leaves.
        assert_eq!((pruned.n_nodes(), pruned.get_explicit_value(0)), (1, Some(&[0.75, 0.25][..])));
    }
}
