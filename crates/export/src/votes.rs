//! Leaf predictions (votes) and feature usage, as the SQL and ONNX exports need them.

use std::collections::HashMap;

use arboret_tree::Tree;

/// A leaf's prediction, as a sparse vector of output indices and values.
pub(crate) type Vote = Vec<(usize, f64)>;

/// The vote of a leaf, bit-identical to what prediction adds. Empty for an internal node.
pub(crate) fn compute_vote(tree: &Tree, node: usize) -> Vote {
    tree.leaf_value(node).map_or_else(Vote::new, |value| value.outputs().collect())
}

/// Distinct votes, indexed in insertion order.
#[derive(Default)]
pub(crate) struct Votes {
    pub list: Vec<Vote>,
    indices: HashMap<Vec<(usize, u64)>, usize>,
}

impl Votes {
    /// The index of `vote` in `list`, where it is appended if it is new.
    pub fn intern(&mut self, vote: Vote) -> usize {
        let key = vote.iter().map(|&(output, value)| (output, value.to_bits())).collect();
        *self.indices.entry(key).or_insert_with(|| {
            self.list.push(vote);
            self.list.len() - 1
        })
    }
}

/// The features that some split tests, in schema order.
pub(crate) fn list_tested_features(trees: &[Tree]) -> Vec<usize> {
    let mut tested = vec![false; trees.first().map_or(0, |tree| tree.schema().features().len())];
    for tree in trees {
        (0..tree.n_nodes())
            .filter_map(|node| tree.feature(node))
            .for_each(|feature| tested[feature] = true);
    }
    (0..tested.len()).filter(|&feature| tested[feature]).collect()
}

/// The name of a feature whose missing values some split turns into fractional instances.
pub(crate) fn find_fractional_feature(trees: &[Tree]) -> Option<String> {
    let tree = trees.iter().find(|tree| tree.has_fractional_splits())?;
    let node = (0..tree.n_nodes()).find(|&node| tree.is_fractional(node, f64::NAN))?;
    Some(tree.schema().features()[tree.feature(node)?].name.clone())
}
