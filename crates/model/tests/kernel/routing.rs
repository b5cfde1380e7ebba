//! The kernel against the general traversal, and that against the definition of a split.

use arboret_model::data::{Levels, Random, Rows};
use arboret_model::{BatchPredictor, Missing, Rule, TraversalStart, Tree, WeightedRow};
use ndarray::{Array2, ShapeBuilder};

use crate::compute_expected_outputs;
use crate::random_trees::SplitKind::{self, *};
use crate::random_trees::{
    create_builder, create_rows, create_schema, create_split, create_tree, set_random_leaf,
};

/// Each selects another routing rule. The first kind is that of the root.
const KIND_SETS: [&[SplitKind]; 9] = [
    &[Threshold, Threshold, IsMissing, Ordinal],
    &[Mask, Threshold, Mask],
    &[Bitmap, Threshold, Mask, Bitmap],
    &[List, Ordinal, Mask, Bitmap, List],
    &[Multiway, Threshold, Mask, Bitmap, List, Multiway],
    &[List, Threshold],
    &[Multiway, Threshold, Mask],
    &[ListedMultiway, List, ListedMultiway, Mask],
    &[FractionalMultiway, FractionalThreshold, FractionalMultiway, Mask],
];
const SPECIAL_VALUES: [&[f64]; 3] =
    [&[], &[f64::NAN], &[f64::NAN, Levels::UNKNOWN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 1e9]];

#[track_caller]
pub fn assert_kernel_matches_traversal(trees: &[Tree], values: &Array2<f64>) {
    let rows = Rows::from(values.view());
    let predictor = BatchPredictor::new(trees, &rows).unwrap();
    let (outputs, leaves) =
        (predictor.compute_outputs().unwrap(), predictor.find_leaves(0).unwrap());
    assert_eq!(predictor.predict().unwrap(), outputs.predictions());
    assert_eq!(leaves.len(), values.nrows());
    for (index, leaf) in leaves.into_iter().enumerate() {
        let row = rows.row(index);
        let expected = compute_expected_outputs(trees, &row);
        assert_eq!(outputs.values().row(index).to_vec(), expected, "row {row:?}");
        let mut single = vec![f64::NAN; expected.len()];
        Tree::mean_of_row(trees, &row, &mut single).unwrap();
        assert_eq!(single, expected, "row {row:?}");
        assert_eq!(trees[0].decision_path(&row).unwrap().pop(), Some(leaf));
    }
}

#[test]
fn the_kernel_matches_the_traversal_for_every_encoding() {
    let random = &mut Random::new(0);
    let schemas = [0, 2, 3, 40].map(|class_count| create_schema(class_count, 0));
    let mut schemas = schemas.iter().cycle();
    for kinds in KIND_SETS {
        for special_values in SPECIAL_VALUES {
            let schema = schemas.next().unwrap();
            let trees = [40, 0, 7].map(|count| create_tree(schema, kinds, count, random));
            // One tree is cached with many rows, and uncached with few.
            for (tree_count, row_count) in [(1, 75), (1, 3), (3, 9), (3, 0)] {
                let values = create_rows(schema, row_count, special_values, random);
                assert_kernel_matches_traversal(&trees[..tree_count], &values);
            }
        }
    }
}

#[test]
fn wide_rows_are_converted_on_demand() {
    let (schema, random) = (create_schema(3, 300), &mut Random::new(1));
    for kinds in KIND_SETS {
        let trees = [20, 20].map(|count| create_tree(&schema, kinds, count, random));
        assert_kernel_matches_traversal(
            &trees,
            &create_rows(&schema, 12, SPECIAL_VALUES[2], random),
        );
    }
}

#[test]
fn large_ensembles_match_over_several_groups_and_blocks() {
    let (schema, random) = (create_schema(2, 0), &mut Random::new(2));
    let trees: Vec<_> =
        (0..130).map(|index| create_tree(&schema, KIND_SETS[index % 7], 3, random)).collect();
    for row_count in [1, 33] {
        assert_kernel_matches_traversal(
            &trees,
            &create_rows(&schema, row_count, SPECIAL_VALUES[2], random),
        );
    }
}

#[test]
fn a_large_tree_matches_with_and_without_prefetching_all_nodes() {
    let (schema, random) = (create_schema(3, 0), &mut Random::new(8));
    let trees = [create_tree(&schema, &[Threshold, Mask], 8_200, random)];
    assert!(trees[0].n_nodes() > 1 << 14 && trees[0].depth() > 12);
    for row_count in [61, 1_100] {
        let values = create_rows(&schema, row_count, SPECIAL_VALUES[1], random);
        assert_kernel_matches_traversal(&trees, &values);
    }
}

#[test]
fn memory_order_and_precision_do_not_change_the_outputs() {
    let (schema, random) = (create_schema(0, 0), &mut Random::new(3));
    let tree = create_tree(&schema, KIND_SETS[4], 40, random);
    let values = create_rows(&schema, 50, SPECIAL_VALUES[2], random);
    let mut column_major = Array2::zeros(values.dim().f());
    column_major.assign(&values);
    assert_eq!(tree.outputs(&column_major), tree.outputs(&values));
    assert_eq!(tree.outputs(&values.mapv(|value| value as f32)), tree.outputs(&values));
}

#[test]
fn resumed_traversals_reach_the_leaf_of_the_modified_row() {
    let random = &mut Random::new(4);
    for schema in [create_schema(2, 0), create_schema(2, 100)] {
        for kinds in KIND_SETS {
            let trees = [create_tree(&schema, kinds, 30, random)];
            let values = create_rows(&schema, 11, &[], random);
            let replacements = create_rows(&schema, 11, SPECIAL_VALUES[2], random);
            let rows = Rows::from(values.view());
            let predictor = BatchPredictor::new(&trees, &rows).unwrap();
            let mut block = predictor.load_block(1..11).unwrap();
            for feature in 0..6 {
                let create_case = |row: usize| {
                    let (mut modified, value) = (rows.row(1 + row), replacements[(row, feature)]);
                    modified[feature] = value;
                    let path = trees[0].decision_path(&modified).unwrap();
                    (
                        TraversalStart { row, node: path[row % path.len()], value },
                        path[path.len() - 1],
                    )
                };
                let (starts, expected): (Vec<_>, Vec<_>) = (0..10).map(create_case).unzip();
                let leaves = block.find_leaves_from(0, feature, starts.into_iter()).unwrap();
                assert_eq!(Vec::from_iter(leaves), expected);
            }
        }
    }
}

#[test]
fn every_encoding_decodes_and_routes_as_its_split_says() {
    let (schema, random) = (create_schema(0, 0), &mut Random::new(5));
    for kind in
        [Threshold, IsMissing, Ordinal, Mask, Bitmap, List, Multiway, ListedMultiway].repeat(4)
    {
        let (mut builder, split) = (create_builder(&schema), create_split(kind, random));
        // Only the last child has weight, so unknown categories take it.
        let last_child = builder.split(0, &split).unwrap().end - 1;
        set_random_leaf(&mut builder, &schema, last_child, random);
        let tree = builder.finish().unwrap();
        assert_eq!(tree.split(0).as_ref(), Some(&split));

        let Missing::Branch(missing_branch) = split.missing else { unreachable!() };
        assert_eq!(tree.child_for(0, f64::NAN), 1 + missing_branch);
        let categories = schema.features()[split.feature].kind.categories();
        for value in categories.map_or(-5..6, |categories| 0..categories.len() as i32) {
            let branch = match &split.rule {
                Rule::Threshold(threshold) => usize::from(f64::from(value) > *threshold),
                Rule::IsMissing => 0,
                Rule::Levels(codes) => {
                    missing_branch ^ usize::from(codes.contains(&(value as u32)))
                }
                Rule::EachLevel => value as usize,
                Rule::EachListedLevel(codes) => {
                    codes.iter().position(|&code| code == value as u32).unwrap_or(codes.len())
                }
            };
            assert_eq!(tree.child_for(0, value.into()), 1 + branch, "{split:?} at {value}");
        }
        if categories.is_some() {
            assert_eq!(tree.child_for(0, Levels::UNKNOWN), last_child);
        }
    }
}

#[test]
fn find_children_matches_child_for() {
    let (schema, random) = (create_schema(0, 0), &mut Random::new(7));
    for kinds in KIND_SETS {
        let tree = create_tree(&schema, kinds, 15, random);
        let rows = create_rows(&schema, 16, SPECIAL_VALUES[2], random);
        for node in 0..tree.n_nodes() {
            let column = rows.column(tree.feature(node).unwrap_or(0));
            let values: [f64; 16] = std::array::from_fn(|row| column[row]);
            let expected = values.map(|value| tree.child_for(node, value));
            assert_eq!(tree.find_children(node, &values), expected, "node {node}");
        }
    }
}

#[test]
fn fractional_instances_are_proportional_to_training_weight() {
    let (schema, random) = (create_schema(0, 0), &mut Random::new(6));
    let mut builder = create_builder(&schema);
    builder.split(0, &create_split(FractionalMultiway, random)).unwrap();
    [1, 3].into_iter().for_each(|node| set_random_leaf(&mut builder, &schema, node, random));
    let tree = builder.finish().unwrap();
    let [first, last] = [1, 3].map(|node| tree.leaf_summary(node).unwrap().weight());
    let fractions = [first, last].map(|weight| weight / (first + last));

    let mut visited = Vec::new();
    tree.traverse(|_| f64::NAN, |node, fraction| visited.push((node, fraction)));
    assert_eq!(visited, [(0, 1.0), (1, fractions[0]), (3, fractions[1])]);

    let rows = [0, 1].map(|row| WeightedRow { row, weight: 2.0 });
    let [left, right] =
        fractions.map(|fraction| vec![WeightedRow { row: 0, weight: 2.0 * fraction }]);
    assert_eq!(
        tree.partition_rows(0, &rows, |row| [f64::NAN, 1.0][row]),
        [left, vec![rows[1]], right]
    );
}
