//! The record of [`LeafTargets`]. It omits the constant leaves, whose means are their targets.

use std::cmp::Reverse;

use arboret_data::Error as DataError;
use arboret_data::serialization::ExactFloat;
use arboret_model::Tree;
use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Forest;
use crate::leaf_targets::{Entry, LeafTargets, TreeTargets};

/// Includes every weight that a fit can give, and keeps each fraction of a leaf's weight positive.
const WEIGHT_RANGE: std::ops::RangeInclusive<f64> = 1e-120..=1e120;

/// The body of the section `leaf-targets`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LeafTargetsRecord {
    /// The distinct targets, ascending.
    values: Vec<ExactFloat>,
    /// The distinct weights, in descending order of frequency so that their indices are short.
    weights: Vec<ExactFloat>,
    trees: Vec<TreeRecord>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TreeRecord {
    /// For each listed leaf: the difference of its node index from the previous one's, and the
    /// number of its entries.
    leaves: Vec<(u32, u32)>,
    /// For each entry: the difference of its rank from the previous one of its leaf, and the index
    /// of its weight.
    entries: Vec<(u32, usize)>,
}

impl LeafTargetsRecord {
    /// `None` unless `forest` is a quantile forest.
    pub fn from_forest(forest: &Forest) -> Option<Self> {
        forest.leaf_targets.as_ref().map(Self::from_targets)
    }

    /// Validates the record against `forest`, and makes that a quantile forest.
    pub fn attach_to_forest(self, forest: Forest) -> Result<Forest, DataError> {
        forest.params().clone().quantile_forest(true).check_quantile_forest(forest.schema())?;
        let targets = self.into_targets(forest.trees())?;
        Ok(forest.with_leaf_targets(Some(targets)))
    }

    fn from_targets(targets: &LeafTargets) -> Self {
        let mut counts = HashMap::<u64, usize>::default();
        for (_, entries) in targets.trees.iter().flat_map(TreeTargets::list_entries) {
            entries
                .iter()
                .for_each(|entry| *counts.entry(entry.weight.to_bits()).or_default() += 1);
        }
        let mut weights: Vec<_> = counts.into_iter().collect();
        weights.sort_unstable_by_key(|&(bits, count)| (Reverse(count), bits));
        let weight_indices: HashMap<u64, usize> =
            weights.iter().enumerate().map(|(index, &(bits, _))| (bits, index)).collect();
        let encode_tree = |tree: &TreeTargets| {
            let (mut record, mut previous_leaf) = (TreeRecord::default(), 0);
            for (leaf, entries) in tree.list_entries() {
                let leaf_delta = leaf - std::mem::replace(&mut previous_leaf, leaf);
                record.leaves.push((leaf_delta as u32, entries.len() as u32));
                let mut previous_rank = 0;
                for &Entry { rank, weight, .. } in entries {
                    let rank_delta = rank - std::mem::replace(&mut previous_rank, rank);
                    record.entries.push((rank_delta, weight_indices[&weight.to_bits()]));
                }
            }
            record
        };
        Self {
            values: targets.values.iter().copied().map(ExactFloat).collect(),
            weights: weights.iter().map(|&(bits, _)| ExactFloat(f64::from_bits(bits))).collect(),
            trees: targets.trees.par_iter().map(encode_tree).collect(),
        }
    }

    fn into_targets(self, trees: &[Tree]) -> Result<LeafTargets, DataError> {
        let values: Vec<f64> = self.values.into_iter().map(f64::from).collect();
        LeafTargets::check_value_count(values.len())?;
        let mut previous = f64::NEG_INFINITY;
        for &value in &values {
            let is_valid = value.is_finite() && value > previous;
            let expected = format_args!("finite and above the previous one, {previous:?}");
            DataError::require(is_valid, "a leaf target", format_args!("{value:?}"), expected)?;
            previous = value;
        }
        let weights: Vec<f64> = self.weights.into_iter().map(f64::from).collect();
        for weight in &weights {
            let (name, expected) = ("the weight of a leaf target", "from 1e-120 to 1e120");
            let is_valid = WEIGHT_RANGE.contains(weight);
            DataError::require(is_valid, name, format_args!("{weight:?}"), expected)?;
        }
        let (count, expected) = (self.trees.len(), trees.len());
        DataError::require(
            count == expected,
            "the number of leaf target records",
            count,
            expected,
        )?;
        // The addition converts −0 to +0.
        let ranks: HashMap<u64, u32> =
            values.iter().map(|value| (value + 0.0).to_bits()).zip(0..).collect();
        let find_rank = |value: f64| ranks.get(&(value + 0.0).to_bits()).copied();
        let records = self.trees.into_par_iter().zip(trees);
        let trees: Vec<_> = records
            .map(|(record, tree)| record.into_targets(tree, values.len(), &weights, find_rank))
            .collect();
        // Collecting in order reports the same error on any number of threads.
        Ok(LeafTargets { trees: trees.into_iter().collect::<Result<_, _>>()?, values })
    }
}

impl TreeRecord {
    fn into_targets(
        self,
        tree: &Tree,
        value_count: usize,
        weights: &[f64],
        find_rank: impl Fn(f64) -> Option<u32>,
    ) -> Result<TreeTargets, DataError> {
        let name = "the number of leaf target entries";
        let expected: u64 = self.leaves.iter().map(|&(_, count)| u64::from(count)).sum();
        let count = self.entries.len() as u64;
        DataError::require(count == expected, name, count, expected)?;
        LeafTargets::check_value_count(self.entries.len())?;
        let (mut records, mut entries) = (&self.entries[..], Vec::new());
        let accumulate_node = |node: &mut u64, &(delta, count): &(u32, u32)| {
            *node += u64::from(delta);
            Some((*node, count as usize))
        };
        let mut listed_leaves = self.leaves.iter().scan(0, accumulate_node).peekable();
        let mut targets = TreeTargets::new(tree.n_nodes());
        for leaf in 0..tree.n_nodes() {
            let Some(summary) = tree.leaf_prediction(leaf) else { continue };
            if let Some((_, count)) = listed_leaves.next_if(|&(node, _)| node == leaf as u64) {
                DataError::require(count > 0, name, count, "at least 1 in each listed leaf")?;
                let leaf_records;
                (leaf_records, records) = records.split_at(count);
                decode_entries(leaf_records, value_count, weights, &mut entries)?;
                targets.set_entries(leaf, &entries);
            } else {
                let mean = summary.mean().unwrap_or(f64::NAN);
                let rank = find_rank(mean).ok_or_else(|| DataError::Parameter {
                    name: "the mean of a leaf without target entries",
                    value: format!("{mean:?}"),
                    expected: "one of the leaf targets".into(),
                })?;
                targets.set_constant(leaf, rank);
            }
        }
        if let Some((node, _)) = listed_leaves.next() {
            let expected = "a leaf, and above the previous node";
            DataError::require(false, "the node of a list of leaf targets", node, expected)?;
        }
        Ok(targets)
    }
}

/// Replaces `entries` with the ranks and weights of one leaf's `records`.
fn decode_entries(
    records: &[(u32, usize)],
    value_count: usize,
    weights: &[f64],
    entries: &mut Vec<(u32, f64)>,
) -> Result<(), DataError> {
    entries.clear();
    let mut rank = 0;
    for &(delta, weight_index) in records {
        rank += u64::from(delta);
        let is_valid = rank < value_count as u64 && (delta > 0 || entries.is_empty());
        let expected = format_args!("less than {value_count}, and above the previous rank");
        DataError::require(is_valid, "the rank of a leaf target", rank, expected)?;
        let (name, expected) = ("the weight index of a leaf target", weights.len());
        let is_valid = weight_index < expected;
        DataError::require(is_valid, name, weight_index, format_args!("less than {expected}"))?;
        entries.push((rank as u32, weights[weight_index]));
    }
    Ok(())
}
