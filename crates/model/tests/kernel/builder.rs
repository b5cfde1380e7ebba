//! The builder rejects every call that would break an invariant of the kernel.

use std::panic::{AssertUnwindSafe, catch_unwind};

use arboret_model::data::Random;
use arboret_model::{Missing, Rule, Split, Stats, Summary, TreeBuilder};

use crate::random_trees::{
    SplitKind, create_builder, create_rows, create_schema, create_split, set_random_leaf,
};
use crate::routing::assert_kernel_matches_traversal;

const LEAF: Summary<'_> =
    Summary { rows: 1, stats: Stats::Classes { codes: &[0], weights: &[1.0] } };

/// Node 0 is a split, node 1 is a leaf, and node 2 is unset.
fn create_stump() -> TreeBuilder {
    let mut builder = create_builder(&create_schema(2, 0));
    builder.push_threshold_split(0, 0, 0.0, false);
    builder.push_leaf(1, LEAF);
    builder
}

#[test]
fn invalid_splits_and_summaries_are_rejected() {
    let mut builder = create_stump();
    for (node, feature, rule, branch, expected) in [
        (0, 0, Rule::Threshold(1.0), 0, "already set"),
        (3, 0, Rule::Threshold(1.0), 0, "does not exist"),
        (2, 6, Rule::Threshold(1.0), 0, "not in the schema"),
        (2, 0, Rule::Threshold(f64::NAN), 0, "does not suit"),
        (2, 5, Rule::EachListedLevel(vec![]), 0, "does not suit"),
        (2, 5, Rule::EachListedLevel(vec![0, 3]), 0, "does not suit"),
        (2, 0, Rule::EachLevel, 0, "does not suit"),
        (2, 2, Rule::Levels(vec![62]), 0, "does not suit"),
        (2, 2, Rule::Levels(vec![1, 1]), 0, "does not suit"),
        (2, 5, Rule::EachLevel, 3, "branch that it does not have"),
    ] {
        let split = Split { feature, rule, missing: Missing::Branch(branch) };
        let message = builder.split(node, &split).unwrap_err().to_string();
        assert!(message.contains(expected), "{split:?}: {message}");
    }
    for (codes, weights) in [(&[2][..], &[1.0][..]), (&[0], &[-1.0]), (&[0, 1], &[1.0])] {
        assert!(
            builder.leaf(2, Summary { rows: 1, stats: Stats::Classes { codes, weights } }).is_err()
        );
    }
    assert_eq!(builder.finish(), create_stump().finish());
    assert!(create_builder(&create_schema(2, 0)).finish().is_err());
}

#[test]
fn fast_methods_panic_and_leave_the_builder_valid() {
    let calls: [fn(&mut TreeBuilder); 11] = [
        |builder| builder.push_leaf(0, LEAF),
        |builder| builder.push_leaf(3, LEAF),
        |builder| _ = builder.push_threshold_split(0, 0, 1.0, false),
        |builder| _ = builder.push_threshold_split(2, 6, 1.0, false),
        |builder| _ = builder.push_category_split(1, 4, 0..2, false),
        |builder| _ = builder.push_category_split(2, 6, 0..2, false),
        |builder| builder.set_threshold(1, 1.0),
        |builder| builder.set_threshold(2, 1.0),
        |builder| _ = builder.graft(0, &create_stump()),
        |builder| _ = builder.graft(2, &create_builder(&create_schema(2, 1))),
        |builder| _ = builder.graft(2, &create_builder(&create_schema(3, 0))),
    ];
    let (stump, expected) = (create_stump(), create_stump().take());
    for (index, call) in calls.into_iter().enumerate() {
        let mut builder = stump.clone();
        assert!(catch_unwind(AssertUnwindSafe(|| call(&mut builder))).is_err(), "call {index}");
        assert_eq!(builder.take(), expected, "call {index}");
    }
}

#[test]
fn unvalidated_arguments_cannot_route_out_of_the_tree() {
    let (schema, random) = (create_schema(2, 0), &mut Random::new(0));
    let mut builder = create_builder(&schema);
    let child = builder.push_threshold_split(0, 4, f64::NAN, true);
    builder.push_category_split(child, 0, 0..61, false);
    let child = builder.push_threshold_split(child + 1, 2, f64::INFINITY, false);
    builder.push_category_split(child, 4, 0..0, true);
    builder.push_leaf(child + 1, LEAF);
    let values = create_rows(&schema, 40, &[f64::NAN, -1.0, f64::INFINITY], random);
    let tree = builder.take();
    assert!(tree.apply(&values).unwrap().into_iter().all(|node| tree.is_leaf(node)));
    assert!(catch_unwind(AssertUnwindSafe(|| builder.take())).is_err());
}

#[test]
fn a_grafted_subtree_equals_one_built_directly() {
    let schema = create_schema(3, 0);
    let add_subtree = |builder: &mut TreeBuilder, mut node: usize, seed: u64| {
        let random = &mut Random::new(seed);
        for kind in
            [SplitKind::List, SplitKind::Multiway, SplitKind::ListedMultiway, SplitKind::Bitmap]
        {
            let children = builder.split(node, &create_split(kind, random)).unwrap();
            set_random_leaf(builder, &schema, children.start, random);
            node = children.end - 1;
        }
        node
    };
    let (mut direct, mut subtree) = (create_builder(&schema), create_builder(&schema));
    let node = add_subtree(&mut direct, 0, 1);
    let mut grafted = direct.clone();
    let (direct_leaf, subtree_leaf) =
        (add_subtree(&mut direct, node, 2), add_subtree(&mut subtree, 0, 2));
    assert_eq!(grafted.graft(node, &subtree) + subtree_leaf, direct_leaf);
    let trees = [grafted.take()];
    assert_eq!(trees[0], direct.take());
    assert_kernel_matches_traversal(
        &trees,
        &create_rows(&schema, 40, &[f64::NAN], &mut Random::new(0)),
    );
}
