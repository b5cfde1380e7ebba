//! Fits a single tree.

use arboret_data::Dataset;

use super::grower::Grower;
use crate::store::TrainingRows;
use crate::{FeatureStore, Observer, Result, Tree, TreeParams};

impl TreeParams {
    /// Grows a tree.
    ///
    /// # Errors
    ///
    /// If a parameter is out of range or does not suit the target, or every weight is zero.
    pub fn fit(&self, data: &Dataset<'_>) -> Result<Tree> {
        self.fit_observed(data, &())
    }

    /// As [`fit`](Self::fit), with progress and cancellation.
    ///
    /// # Errors
    ///
    /// As `fit`, or if `observer` cancels.
    pub fn fit_observed(&self, data: &Dataset<'_>, observer: &dyn Observer) -> Result<Tree> {
        let tree = Grower::new(self, data, observer)?.grow_single_tree(self.seed)?;
        observer.progress(1, 1);
        Ok(tree)
    }

    /// Ranks the features of `data` once, for any number of fits. The memory layout is the fastest
    /// for these parameters, and any others give the same trees as without a store.
    ///
    /// # Errors
    ///
    /// As [`fit_observed`](Self::fit_observed).
    pub fn build_store<'a>(
        &self,
        data: &'a Dataset<'_>,
        observer: &'a dyn Observer,
    ) -> Result<FeatureStore<'a>> {
        Ok(Grower::new(self, data, observer)?.into_store())
    }

    /// Grows a tree on some `rows` of a store's dataset, as if the others had zero weight.
    ///
    /// # Errors
    ///
    /// As [`fit_observed`](Self::fit_observed), or if a row is out of range.
    pub fn fit_rows(
        &self,
        store: &FeatureStore<'_>,
        rows: &[usize],
        observer: &dyn Observer,
    ) -> Result<Tree> {
        let rows = TrainingRows::select(store.data().labels(), rows)?;
        let tree = Grower::with_rows(self, store, rows, observer)?.grow_single_tree(self.seed)?;
        observer.progress(1, 1);
        Ok(tree)
    }
}
