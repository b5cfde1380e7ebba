//! The settings that are tried.

use arboret_data::Dataset;
use arboret_tree::MaxFeatures;

use crate::{ForestParams, Result};

/// Shrinkage smooths as larger leaves do, so few sizes suffice.
const LEAF_SIZES: [usize; 3] = [1, 5, 20];
/// A leaf size is tried only if the table has enough rows for this many leaves of that size.
const MIN_LEAF_COUNT: usize = 10;

/// A point of the search grid. The field order is the sort order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setting {
    pub max_features: usize,
    pub min_samples_leaf: usize,
}

impl Setting {
    pub fn apply(self, params: &ForestParams) -> ForestParams {
        params.clone().max_features(self.max_features).min_samples_leaf(self.min_samples_leaf)
    }
}

/// The settings to try, sorted, and the index of that of `params`.
pub fn list_settings(params: &ForestParams, data: &Dataset<'_>) -> Result<(Vec<Setting>, usize)> {
    let (tree, feature_count) = (params.tree_params(data.schema()), data.schema().features().len());
    let row_count = (0..data.n_rows()).filter(|&row| data.weight(row) > 0.0).count();
    let current = Setting {
        max_features: tree.max_features.unwrap_or(MaxFeatures::All).resolve(feature_count)?,
        min_samples_leaf: tree.min_samples_leaf.resolve("min_samples_leaf", 1, row_count)?,
    };
    let leaf_sizes = LEAF_SIZES.into_iter().filter(|size| size * MIN_LEAF_COUNT <= row_count);
    let mut settings = vec![current];
    for halves in [1, 2, 4, 8] {
        let max_features = (current.max_features * halves / 2).clamp(1, feature_count);
        let sizes = leaf_sizes.clone();
        settings.extend(sizes.map(|min_samples_leaf| Setting { max_features, min_samples_leaf }));
    }
    settings.sort_unstable();
    settings.dedup();
    let start = settings.partition_point(|&setting| setting < current);
    Ok((settings, start))
}
