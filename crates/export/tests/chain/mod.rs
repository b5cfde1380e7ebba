//! A very deep tree, built directly because growing one takes quadratic time.

use arboret_data::{Column, Table};
use arboret_tree::{Missing, Rule, Split, Tree, TreeBuilder, TreeParams};

/// A chain of 20,000 splits of `x`, whose leaves alternate between two classes.
pub fn build_chain() -> Tree {
    let x = ("x", Column::Numeric(vec![0.0, 1.0]));
    let y = ("y", Column::categorical(["a", "b"].map(Some)));
    let stump = TreeParams::cart().fit(&Table::new([x, y]).unwrap().target("y").unwrap()).unwrap();
    let mut builder = TreeBuilder::new(stump.schema().clone(), stump.criterion().clone()).unwrap();
    let mut node = 0;
    for depth in 0..20_000 {
        let rule = Rule::Threshold(depth as f64);
        let split = Split { feature: 0, rule, missing: Missing::Branch(1) };
        let left = builder.split(node, &split).unwrap().start;
        builder.leaf(left, stump.leaf_summary(1 + depth % 2).unwrap()).unwrap();
        node = left + 1;
    }
    builder.leaf(node, stump.leaf_summary(1).unwrap()).unwrap();
    builder.finish().unwrap()
}
