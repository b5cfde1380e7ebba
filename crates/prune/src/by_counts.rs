//! Pruning methods that need only the class weights stored in a tree.

use arboret_tree::Tree;

use crate::Result;
use crate::subtree::{
    compute_unit_weight, extract_subtree, find_min_cost_subtree, require_classes,
    sum_misclassified_weight,
};

/// The reduction in training errors, in rows, that a subtree must exceed to be kept.
const MIN_ERROR_REDUCTION: f64 = 1e-3;
/// The code length of the flag that distinguishes a leaf from a split.
const NODE_BITS: f64 = 1.0;
/// The code length of a threshold in SLIQ.
const THRESHOLD_BITS: f64 = 1.0;

/// C4.5's first pruning step: removes every subtree that does not reduce the training error.
///
/// # Errors
///
/// If `tree` is a regression tree.
pub fn collapse(tree: &Tree) -> Result<Tree> {
    require_classes(tree.schema(), "collapsing")?;
    let summaries = tree.summaries();
    let count_errors = |node| sum_misclassified_weight(summaries.get(node));
    let mut subtree_errors = vec![0.0; tree.n_nodes()];
    for node in (0..tree.n_nodes()).rev() {
        subtree_errors[node] = match tree.is_leaf(node) {
            true => count_errors(node),
            false => subtree_errors[tree.children(node)].iter().sum(),
        };
    }
    let min_reduction = MIN_ERROR_REDUCTION * compute_unit_weight(tree, &summaries);
    let is_pruned = |node| count_errors(node) - subtree_errors[node] <= min_reduction;
    extract_subtree(tree, &summaries, is_pruned)
}

/// The subtree of minimum description length (MDL), by SLIQ's full pruning.
///
/// A node, a training error and a threshold each cost 1. A categorical split costs the natural
/// logarithm of the number of splits on that feature in `tree`.
///
/// # Errors
///
/// If `tree` is a regression tree, or has several targets.
pub fn mdl(tree: &Tree) -> Result<Tree> {
    require_classes(tree.schema(), "MDL pruning")?;
    tree.schema().require_single_target("MDL pruning")?;
    let (summaries, features) = (tree.summaries(), tree.schema().features());
    let mut split_counts = vec![0.0; features.len()];
    for feature in (0..tree.n_nodes()).filter_map(|node| tree.feature(node)) {
        split_counts[feature] += 1.0;
    }
    let get_test_bits = |feature: usize| match features[feature].kind.levels() {
        Some(_) => libm::log(split_counts[feature]),
        None => THRESHOLD_BITS,
    };
    let unit_weight = compute_unit_weight(tree, &summaries);
    let leaf_costs = (0..tree.n_nodes())
        .map(|node| NODE_BITS + sum_misclassified_weight(summaries.get(node)) / unit_weight);
    let get_split_cost = |node| NODE_BITS + tree.feature(node).map_or(0.0, get_test_bits);
    find_min_cost_subtree(tree, &summaries, leaf_costs.collect(), get_split_cost)
}

/// Repeatedly merges sibling leaves that all predict the same class, for every target.
///
/// # Errors
///
/// If `tree` is a regression tree.
pub fn merge_siblings(tree: &Tree) -> Result<Tree> {
    require_classes(tree.schema(), "merging siblings")?;
    let summaries = tree.summaries();
    let list_classes =
        |node| tree.get_node_value(node, &summaries).targets().map(|value| value.class());
    // By default, an empty leaf inherits its parent's prediction.
    let inherits_value =
        |node| summaries.get(node).rows == 0 && tree.get_explicit_value(node).is_none();
    let mut is_leaf = vec![true; tree.n_nodes()];
    for node in (0..tree.n_nodes()).rev() {
        let matches_parent =
            |child| inherits_value(child) || list_classes(child).eq(list_classes(node));
        is_leaf[node] = tree.children(node).all(|child| is_leaf[child] && matches_parent(child));
    }
    extract_subtree(tree, &summaries, |node| is_leaf[node])
}
