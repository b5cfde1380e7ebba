use std::sync::Arc;

use arboret_data::{Dataset, Schema};

use super::rank_table::RankTable;
use crate::{Observer, Result};

/// A dataset with its features ranked. Ranking takes much of the time of a single tree, so folds,
/// tuning trials and the trees of a forest use one store. A clone refers to the same ranks.
///
/// ```
/// use arboret_tree::{Dataset, TreeParams};
/// use ndarray::Array2;
///
/// let x = Array2::from_shape_fn((20, 1), |(row, _)| row as f64);
/// let data = Dataset::classification(x, (0..20).map(|row| row % 5 == 0))?;
/// let params = TreeParams::cart();
/// let store = params.build_store(&data, &())?;
/// for fold in [[0, 1, 2, 3, 4, 5], [10, 12, 14, 15, 17, 19]] {
///     assert_eq!(params.fit_rows(&store, &fold, &())?, params.fit(&data.select(&fold)?)?);
/// }
/// # Ok::<(), arboret_tree::Error>(())
/// ```
#[derive(Clone)]
pub struct FeatureStore<'a> {
    data: &'a Dataset<'a>,
    /// Empty if the features are not ranked.
    ranks: Arc<RankTable<'a>>,
}

impl<'a> FeatureStore<'a> {
    /// A store with no ranks yet: each fit that needs them computes its own.
    /// [`TreeParams::build_store`](crate::TreeParams::build_store) computes them once.
    pub fn new(data: &'a Dataset<'_>) -> Self {
        Self { data, ranks: Arc::default() }
    }

    /// Ranks the features, unless they are ranked. `sampled_feature_count`, the number of features
    /// that a node reads, selects the memory layout and affects no result.
    pub(crate) fn with_ranks(
        self,
        sampled_feature_count: usize,
        observer: &dyn Observer,
    ) -> Result<Self> {
        if !self.ranks.columns.is_empty() {
            return Ok(self);
        }
        let ranks = RankTable::new(self.data, sampled_feature_count, observer)?;
        Ok(Self { ranks: Arc::new(ranks), ..self })
    }

    /// The dataset.
    #[inline(always)]
    pub fn data(&self) -> &'a Dataset<'a> {
        self.data
    }

    pub(crate) fn ranks(&self) -> &RankTable<'a> {
        &self.ranks
    }
}

/// Each feature's cardinality, if it is categorical.
pub fn list_cardinalities(schema: &Schema) -> Vec<Option<u32>> {
    schema.features().iter().map(|field| Some(field.kind.levels()?.len() as u32)).collect()
}

/// A threshold `t` with `low <= t < high`, which is finite if any such number is.
pub fn compute_midpoint(low: f64, high: f64) -> f64 {
    let middle = low.max(f64::MIN).midpoint(high.min(f64::MAX));
    if middle < high { middle } else { low }
}
