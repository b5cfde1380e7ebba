//! Regression tests for bugs that are known from other libraries' pruning.

use approx::assert_relative_eq;
use arboret_data::Dataset;
use arboret_prune::{self as prune, Cost, Path};
use arboret_tree::{Missing, Rule, Split, Stats, Summary, Tree, TreeBuilder, TreeParams};
use ndarray::array;

use crate::common::create_sequence;

#[test]
fn tied_links_are_pruned_together_at_any_scale_and_offset() {
    let x = array![[0.0], [1.0], [2.0], [3.0]];
    for (scale, offset) in [(1.0, 0.0), (0.1, 0.3), (1e-20, 0.0), (1e20, 0.0), (1.0, 1e8)] {
        let y = [0.0, 1.0, 10.0, 11.0].map(|y| y * scale + offset);
        let tree = TreeParams::cart().fit(&Dataset::regression(x.view(), &y).unwrap()).unwrap();
        let path = Path::new(&tree, Cost::Impurity);
        let expected = [0.0, 0.125, 25.0].map(|alpha| alpha * scale * scale);
        assert_relative_eq!(path.alphas(), &expected[..], epsilon = 0.0, max_relative = 1e-9);
        assert_eq!(path.leaves(), [4, 2, 1]);
    }
}

#[test]
fn zero_gain_split_is_kept_if_its_descendants_have_gain() {
    let x = array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
    let xor = Dataset::classification(x.view(), [0, 1, 1, 0]).unwrap();
    let tree = TreeParams::cart().fit(&xor).unwrap();
    assert_relative_eq!(Path::new(&tree, Cost::Impurity).alphas(), &[0.0, 0.5 / 3.0][..]);
    assert_eq!(prune::cost_complexity(&tree, 0.0).unwrap(), tree);
}

/// Alternating classes, and the tree that splits off one row at a time.
fn build_chain(n_rows: usize) -> (Dataset<'static>, Tree) {
    let data = create_sequence(&"ab".repeat(n_rows / 2));
    let mut builder =
        TreeBuilder::new(data.schema().clone(), arboret_tree::Criterion::Gini).unwrap();
    let mut node = 0;
    for row in 0..n_rows {
        let mut leaf = node;
        if row + 1 < n_rows {
            let rule = Rule::Threshold(row as f64);
            let split = Split { feature: 0, rule, missing: Missing::Branch(1) };
            leaf = builder.split(node, &split).unwrap().start;
            node = leaf + 1;
        }
        let stats = Stats::Classes { codes: &[row as u32 % 2], weights: &[1.0] };
        builder.leaf(leaf, Summary { rows: 1, stats }).unwrap();
    }
    (data, builder.finish().unwrap())
}

#[test]
fn pruning_at_depth_20_000_does_not_overflow_the_stack() {
    const ROWS: usize = 20_000;
    let (data, tree) = build_chain(ROWS);
    assert_eq!(prune::cost_complexity(&tree, 0.0).unwrap(), tree);
    assert_eq!(prune::cost_complexity(&tree, 0.1).unwrap().n_leaves(), 1);
    assert_eq!(prune::collapse(&tree).unwrap(), tree);
    assert_eq!(prune::merge_siblings(&tree).unwrap(), tree);
    assert_eq!(prune::mdl(&tree).unwrap().n_leaves(), 1);
    let last_rows = data.select(&[ROWS - 2, ROWS - 1]).unwrap();
    assert_eq!(prune::reduced_error(&tree, &last_rows).unwrap(), tree);
    assert!(prune::pre_validation(&tree, &last_rows).unwrap().n_leaves() < 3);
}

/// Routing all rows takes quadratic time in the depth, so this uses a shorter chain and a small stack.
#[test]
fn error_based_pruning_does_not_overflow_the_stack() {
    let (data, tree) = build_chain(2_000);
    let prune = move || prune::error_based(&tree, &data, 0.25, true).unwrap().n_leaves();
    let thread = std::thread::Builder::new().stack_size(64 << 10).spawn(prune).unwrap();
    assert!(thread.join().unwrap() < 10);
}
