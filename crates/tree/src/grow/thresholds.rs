//! Converts splits between two ranks to thresholds on values.

use arboret_data::{Float, Rows, with_array};
use arboret_model::TreeBuilder;

use crate::policy::{ThresholdRule, c45};
use crate::search::TreeContext;
use crate::store::compute_midpoint;

/// A threshold that is computed after the tree is grown, because reading the two values that it
/// lies between misses the cache.
pub struct DeferredThreshold {
    pub node: u32,
    pub feature: u32,
    /// The rows of the dataset with the highest value on the left, and the lowest on the right.
    pub adjacent_rows: [u32; 2],
}

/// Sets the thresholds of `deferred` in `builder`, and empties `deferred`.
pub fn resolve_thresholds(
    tree: &TreeContext<'_>,
    deferred: &mut Vec<DeferredThreshold>,
    builder: &mut TreeBuilder,
) {
    let uses_training_values = tree.policy.threshold == ThresholdRule::TrainingValue;
    if uses_training_values {
        deferred.sort_by_key(|threshold| threshold.feature);
    }
    let pairs = read_value_pairs(tree.features, deferred);
    let (mut sorted_values, mut sorted_feature) = (Vec::new(), None);
    for (DeferredThreshold { node, feature, .. }, [low, high]) in deferred.drain(..).zip(pairs) {
        let mut threshold = compute_midpoint(low, high);
        if uses_training_values {
            if sorted_feature.replace(feature) != Some(feature) {
                sorted_values = sort_training_values(tree, feature as usize);
            }
            threshold = c45::find_training_threshold(&sorted_values, [low, high], threshold);
        }
        builder.set_threshold(node as usize, threshold);
    }
}

/// The values of the adjacent rows of each of `deferred`. The reads miss the cache, and in one loop
/// their latencies overlap.
fn read_value_pairs(features: &Rows<'_>, deferred: &[DeferredThreshold]) -> Vec<[f64; 2]> {
    let pairs = deferred.iter().map(|entry| (entry.feature as usize, entry.adjacent_rows));
    with_array!(features,
        array => {
            let read_value = |row: u32, feature| array[[row as usize, feature]].widen();
            pairs.map(|(feature, rows)| rows.map(|row| read_value(row, feature))).collect()
        },
        matrix => pairs.map(|(feature, rows)| rows.map(|row| matrix.get(row as usize, feature))).collect()
    )
}

fn sort_training_values(tree: &TreeContext<'_>, feature: usize) -> Vec<f64> {
    let features = tree.features;
    let mut rows = tree.training_rows.list_weighted_rows();
    let mut values: Vec<f64> = match features.as_sparse() {
        Some(matrix) => {
            let entries = matrix.get_column(feature).iter();
            let entries = entries.filter(|&(row, _)| tree.training_rows.get_weight(row) > 0.0);
            // One 0 represents all the rows that have no entry.
            let has_zero = rows.nth(entries.clone().count()).is_some();
            entries.map(|(_, value)| value).chain(has_zero.then_some(0.0)).collect()
        }
        None => rows.map(|row| features.get(row, feature)).collect(),
    };
    values.retain(|value| value.is_finite());
    values.sort_unstable_by(f64::total_cmp);
    values
}
