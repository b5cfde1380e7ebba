//! Runs the kernel on one row, with all buffers on the stack.

use super::key::{MISSING_KEY, UNKNOWN_KEY, encode_value};
use super::leaves::prefetch_means;
use super::lockstep::{KeySource, LeafAddress, TARGET_TRAVERSALS, TraversalState, descend};
use super::tree::Tree;

/// The values of a wider row are converted on demand, which is then faster.
const MAX_KEYS: usize = 256;

/// Adds the output of each of `trees` for `row` to `sums`.
pub fn add_row_outputs(trees: &[Tree], row: &[f64], sums: &mut [f64]) {
    let Some(first) = trees.first() else { return };
    let row = &*first.schema.replace_row_markers(row);
    let mut keys = [0; MAX_KEYS];
    let keys = keys.get_mut(..row.len()).unwrap_or_default();
    for ((key, &value), field) in keys.iter_mut().zip(row).zip(first.schema.features()) {
        *key = encode_value(&field.kind, value);
    }
    let (has_missing, has_unknown) = (keys.contains(&MISSING_KEY), keys.contains(&UNKNOWN_KEY));
    let get_value = |_, feature: usize| row[feature];
    let source = KeySource { feature_count: row.len(), keys, has_missing, has_unknown, get_value };
    let mut states = [TraversalState::UNUSED; TARGET_TRAVERSALS];
    let mut leaves = [LeafAddress::default(); TARGET_TRAVERSALS];
    for group in trees.chunks(TARGET_TRAVERSALS) {
        if group.iter().any(Tree::has_fractional_splits) {
            group.iter().for_each(|tree| tree.add_fractional_outputs(|feature| row[feature], sums));
            continue;
        }
        descend(group, 0..1, &source, &mut states, &mut leaves);
        prefetch_means(group, &leaves, 1);
        for (tree, &leaf) in group.iter().zip(&leaves) {
            tree.add_leaf_values(std::iter::once((0, leaf)), sums.len(), sums);
        }
    }
}
