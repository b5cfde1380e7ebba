//! The explicit leaf values of trees, for the model file and for serde.

use arboret_data::Error as DataError;
use arboret_data::serialization::ExactFloat;
use serde::{Deserialize, Serialize};

use crate::{Result, Tree};

/// The leaves of one tree whose values differ from their defaults.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LeafValuesRecord {
    /// Node indices, strictly ascending.
    nodes: Vec<usize>,
    /// `n_outputs` numbers for each of `nodes`.
    values: Vec<ExactFloat>,
}

impl LeafValuesRecord {
    pub fn from_tree(tree: &Tree) -> Self {
        let mut record = Self::default();
        for node in 0..tree.n_nodes() {
            if let Some(value) = tree.get_explicit_value(node) {
                record.nodes.push(node);
                record.values.extend(value.iter().copied().map(ExactFloat));
            }
        }
        record
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn apply_to_tree(self, tree: &mut Tree) -> Result<()> {
        let Self { nodes, values } = self;
        if let Some(&[previous, node]) = nodes.array_windows().find(|[left, right]| left >= right) {
            let (name, value) = ("the node of a leaf value", node.to_string());
            let expected = format!("above the previous node, {previous}");
            return Err(DataError::Parameter { name, value, expected }.into());
        }
        let output_count = tree.schema().n_outputs();
        let (count, expected) = (values.len(), nodes.len().saturating_mul(output_count));
        DataError::require(count == expected, "the length of the leaf values", count, expected)?;
        let values: Vec<f64> = values.into_iter().map(f64::from).collect();
        let mut leaves = nodes.into_iter().zip(values.chunks(output_count));
        leaves.try_for_each(|(node, value)| tree.set_leaf_value(node, value))
    }
}

/// A record for each of `trees`, or no records if every leaf has its default value.
pub fn encode_leaf_values(trees: &[Tree]) -> Vec<LeafValuesRecord> {
    if !trees.iter().any(Tree::has_leaf_overrides) {
        return Vec::new();
    }
    let records: Vec<_> = trees.iter().map(LeafValuesRecord::from_tree).collect();
    // `has_leaf_overrides` remains true after every value is reset to its default.
    if records.iter().all(LeafValuesRecord::is_empty) { Vec::new() } else { records }
}

/// Validates `records` from [`encode_leaf_values`], and sets their values in `trees`.
pub fn apply_leaf_values(records: Vec<LeafValuesRecord>, trees: &mut [Tree]) -> Result<()> {
    let (count, expected) = (records.len(), trees.len());
    let is_valid = count == 0 || count == expected;
    DataError::require(is_valid, "the number of leaf value records", count, expected)?;
    records.into_iter().zip(trees).try_for_each(|(record, tree)| record.apply_to_tree(tree))
}
