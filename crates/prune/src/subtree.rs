//! Training errors and subtree extraction, which several methods use.

use std::ops::Range;

use arboret_data::Schema;
use arboret_tree::{Summaries, Summary, Tree, TreeBuilder};

use crate::{Result, is_below};

pub fn require_classes(schema: &Schema, method: &'static str) -> Result<()> {
    Ok(schema.classes().map(|_| ()).ok_or(arboret_data::Error::NeedsClasses(method))?)
}

/// The weight of the rows outside the majority class; the mean over several targets.
pub fn sum_misclassified_weight(summary: Summary<'_>) -> f64 {
    let sum_target = |target: Summary<'_>| {
        let majority = target.majority().map(|(class, _)| class);
        let others = target.classes().filter(|&(class, _)| Some(class) != majority);
        others.fold(0.0, |sum, (_, weight)| sum + weight)
    };
    summary.targets().map(sum_target).sum::<f64>() / summary.targets().len() as f64
}

/// The weight that counts as one row: `min(1, mean row weight)`. Without this scaling, weights that
/// sum to 1 would be treated as a sample of one row.
pub fn compute_unit_weight(tree: &Tree, summaries: &Summaries) -> f64 {
    let root = summaries.get(0);
    // C4.5 applies this scaling during growth, and `root.rows` counts each fractional instance.
    if tree.has_fractional_splits() { 1.0 } else { (root.weight() / root.rows as f64).min(1.0) }
}

/// A copy of `tree` in which each node that satisfies `is_pruned` is a leaf. Each leaf has
/// [the value of its node](Tree::get_node_value).
pub fn extract_subtree(
    tree: &Tree,
    summaries: &Summaries,
    is_pruned: impl Fn(usize) -> bool,
) -> Result<Tree> {
    let mut builder = TreeBuilder::new(tree.schema().clone(), tree.criterion().clone())?;
    let mut stack = vec![(0, 0)];
    while let Some((node, copy)) = stack.pop() {
        match tree.split(node).filter(|_| !is_pruned(node)) {
            Some(split) => {
                stack.extend(tree.children(node).zip(builder.split(copy, &split)?));
                builder.set_medians(copy, tree.get_medians(node))?;
            }
            None => builder.leaf(copy, summaries.get(node))?,
        }
    }
    let get_value = |node| tree.copy_explicit_outputs(node, summaries);
    let mut pruned = builder.finish()?;
    if tree.has_explicit_values() {
        copy_explicit_values(&mut pruned, |node| tree.children(node), get_value)?;
    }
    Ok(pruned)
}

/// Sets the explicit leaf values of `pruned`, which is the top of a source tree with the root 0.
/// `get_children` and `get_value` take the node indices of that source tree.
pub fn copy_explicit_values(
    pruned: &mut Tree,
    get_children: impl Fn(usize) -> Range<usize>,
    get_value: impl Fn(usize) -> Option<Vec<f64>>,
) -> Result<()> {
    let mut stack = vec![(0, 0)];
    while let Some((source, copy)) = stack.pop() {
        stack.extend(get_children(source).zip(pruned.children(copy)));
        if pruned.is_leaf(copy)
            && let Some(value) = get_value(source)
        {
            pruned.set_leaf_value(copy, &value)?;
        }
    }
    Ok(())
}

/// The smallest subtree of minimum cost, by bottom-up dynamic programming. A node costs
/// `costs[node]` as a leaf, and `get_split_cost(node)` plus its children's costs as a split.
pub fn find_min_cost_subtree(
    tree: &Tree,
    summaries: &Summaries,
    mut costs: Vec<f64>,
    get_split_cost: impl Fn(usize) -> f64,
) -> Result<Tree> {
    let mut is_internal = vec![false; tree.n_nodes()];
    for node in (0..tree.n_nodes()).rev().filter(|&node| !tree.is_leaf(node)) {
        let subtree_cost = get_split_cost(node) + costs[tree.children(node)].iter().sum::<f64>();
        if is_below(subtree_cost, costs[node]) {
            (costs[node], is_internal[node]) = (subtree_cost, true);
        }
    }
    extract_subtree(tree, summaries, |node| !is_internal[node])
}
