//! Leaf values that differ from the default of the training statistics.

use arboret_model::data::Random;
use arboret_model::{LeafValue, Stats, Summary};
use ndarray::array;

use crate::random_trees::SplitKind::{FractionalThreshold, Mask, Threshold};
use crate::random_trees::{create_builder, create_rows, create_schema, create_tree};
use crate::routing::assert_kernel_matches_traversal;

#[test]
fn a_value_changes_only_its_own_leaf() {
    let mut builder = create_builder(&create_schema(2, 0));
    let summary = Summary { rows: 1, stats: Stats::Classes { codes: &[0], weights: &[1.0] } };
    builder.push_threshold_split(0, 0, 0.0, false);
    // The builder stores these two equal summaries once.
    [1, 2].into_iter().for_each(|node| builder.push_leaf(node, summary));
    let original = builder.take();
    let mut tree = original.clone();
    tree.set_leaf_value(2, &[1.0, 0.0]).unwrap();
    assert!(!tree.has_explicit_values());

    let values = array![[-1.0, 0.0, 0.0, 0.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0, 0.0, 0.0]];
    for value in [[0.25, 0.75], [0.0, 1.0]] {
        tree.set_leaf_value(2, &value).unwrap();
        assert_eq!(tree.predict_proba(&values).unwrap(), array![[1.0, 0.0], value]);
        assert_eq!(tree.leaf_value(2).and_then(|value| value.class()), Some(1));
    }
    assert!(matches!(tree.leaf_value(1), Some(LeafValue::Default(_))));
    assert_eq!(tree.summaries(), original.summaries());
    assert_ne!(tree, original);
}

#[test]
fn every_predictor_reads_explicit_values() {
    let random = &mut Random::new(0);
    for (class_count, value) in [(0, &[-7.5][..]), (3, &[0.5, 0.0, 0.5])] {
        for kind in [Threshold, FractionalThreshold] {
            let schema = create_schema(class_count, 0);
            let original = create_tree(&schema, &[kind, kind, Mask], 30, random);
            let mut tree = original.clone();
            for node in (0..tree.n_nodes()).filter(|&node| original.is_leaf(node) && node % 3 > 0) {
                tree.set_leaf_value(node, value).unwrap();
                assert_eq!(tree.leaf_summary(node), original.leaf_summary(node));
            }
            let values = create_rows(&schema, 40, &[f64::NAN], random);
            assert_ne!(tree.outputs(&values), original.outputs(&values));
            assert_kernel_matches_traversal(&[tree, original], &values);
        }
    }
}

#[test]
fn invalid_values_are_rejected() {
    for (class_count, node, value, expected) in [
        (0, 0, &[1.0][..], "not a leaf"),
        (0, 3, &[1.0], "does not exist"),
        (0, 1, &[1.0, 2.0], "length"),
        (0, 1, &[f64::NAN], "NaN"),
        (2, 1, &[0.5, 0.6], "sum of 1"),
        (2, 1, &[1.5, -0.5], "from 0 to 1"),
    ] {
        let mut tree =
            create_tree(&create_schema(class_count, 0), &[Threshold], 1, &mut Random::new(0));
        let message = tree.set_leaf_value(node, value).unwrap_err().to_string();
        assert!(message.contains(expected) && !tree.has_explicit_values(), "{message}");
    }
}
