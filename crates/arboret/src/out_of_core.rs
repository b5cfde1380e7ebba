//! Training within a memory limit, on a table in memory or on disk.

use arboret_data::metrics::DecisionRule;
use arboret_disk::{
    DatasetRef, DiskCost, DiskDataset, Error as DiskError, FitCost, Resources, TableShape,
};
use arboret_forest::{ForestParams, Hooks, StoredForest};
use arboret_tree::Observer;

use crate::{Fit, ModelParams, Result, StoredModel};

impl ModelParams {
    /// Trains a model within `resources`, with the same result as [`fit_with`](Self::fit_with). A
    /// table in memory is copied to disk if the fit would otherwise exceed the limit. All the trees
    /// must fit in the limit, which [`fit_stored`](Self::fit_stored) does not require.
    ///
    /// # Errors
    ///
    /// As `fit_with` and [`spill_if_needed`](Self::spill_if_needed), if the disk fails, or once the
    /// first trees show that the forest exceeds the limit.
    pub fn fit_dataset(
        &self,
        data: DatasetRef<'_>,
        resources: &Resources,
        observer: &dyn Observer,
    ) -> Result<Fit> {
        let copy = self.spill_if_needed(data, resources)?;
        self.fit_loaded(copy.as_ref().map_or(data, Into::into), None, resources, observer)
    }

    /// As [`fit_dataset`](Self::fit_dataset), but only one tree at a time must fit in the limit.
    ///
    /// # Errors
    ///
    /// As `fit_dataset`.
    pub fn fit_stored(
        &self,
        data: DatasetRef<'_>,
        resources: &Resources,
        observer: &dyn Observer,
    ) -> Result<StoredModel> {
        let Some(params) = self.forest() else {
            return self.fit_dataset(data, resources, observer).map(Into::into);
        };
        self.scoring().check(data.labels().schema())?;
        let hooks = Hooks { observer, finish: &self.create_forest_pruner()? };
        let copy = self.spill_if_needed(data, resources)?;
        let data = copy.as_ref().map_or(data, Into::into);
        let stored = match params.fit_stored(data, resources, hooks)? {
            StoredForest::Memory(forest) => Fit::from_forest(*forest, self.pruning()).into(),
            StoredForest::Spilled(forest) => StoredModel::from_spilled(forest, self.pruning()),
        };
        match self.scoring().costs.clone() {
            Some(costs) => stored.with_decision_rule(Some(DecisionRule::Costs(costs)), data),
            None => Ok(stored),
        }
    }

    /// Reads a table within `resources`, and trains on it as [`fit_stored`](Self::fit_stored) does.
    /// `path` is a file, or a directory of Parquet files.
    ///
    /// # Errors
    ///
    /// As `fit_stored`, or if the table cannot be read.
    #[cfg(feature = "io")]
    pub fn fit_file(
        &self,
        path: impl AsRef<std::path::Path>,
        options: &arboret_io::TrainOptions,
        resources: &Resources,
    ) -> Result<StoredModel> {
        let mut options = options.clone();
        options.prefers_regression |=
            self.tree().criterion.as_ref().is_some_and(crate::Criterion::is_regression);
        let reader = arboret_io::ReadOptions::default().open(path.as_ref())?;
        let (data, _) = reader.read_training_within(&options, resources, self, &())?;
        self.fit_stored(data.view(), resources, &())
    }

    /// A copy of `data` on disk, if it is in memory and a fit there would exceed `resources`. A
    /// caller that owns the table can free it by calling this before a fit.
    ///
    /// # Errors
    ///
    /// If the fit needs the disk, and an option is not supported there, the limit is below the
    /// minimum, or there is too little disk space.
    pub fn spill_if_needed(
        &self,
        data: DatasetRef<'_>,
        resources: &Resources,
    ) -> Result<Option<DiskDataset>> {
        let mut shape = TableShape::from_labels(data.labels());
        let mut copied_label_bytes = 0;
        if let DatasetRef::Memory(data) = data {
            let sparse = data.features().as_sparse();
            if let Some(matrix) = sparse {
                // An entry has an index as well as a rank.
                shape.feature_count = 2 * matrix.count_entries().div_ceil(shape.row_count);
            }
            if resources.fits_in_memory(self.estimate_in_memory(&shape)) {
                return Ok(None);
            }
            sparse.is_none().ok_or(DiskError::Unsupported("sparse features"))?;
            copied_label_bytes = shape.count_label_bytes();
        }
        let cost = self.estimate_on_disk(&shape)?;
        (!data.labels().schema().is_multi_output())
            .ok_or(DiskError::Unsupported("several targets"))?;
        arboret_data::memory::release_free_memory();
        resources.require_fit_memory(DiskCost {
            memory_bytes: cost.memory_bytes + copied_label_bytes,
            ..cost
        })?;
        resources.require_disk_space(cost.scratch_bytes)?;
        match data {
            DatasetRef::Memory(data) => Ok(Some(DiskDataset::from_dataset(data, resources)?)),
            DatasetRef::Disk(_) => Ok(None),
        }
    }
}

impl FitCost for ModelParams {
    fn estimate_in_memory(&self, shape: &TableShape) -> usize {
        if let Some(forest) = self.forest() {
            return forest.estimate_in_memory(shape);
        }
        // Validation pruning copies the table.
        let copy_bytes = 8
            * shape.row_count
            * shape.feature_count
            * usize::from(self.pruning().uses_validation());
        self.tree().estimate_in_memory(shape, 1)
            + ForestParams::estimate_tree_bytes(self.tree(), shape)
            + copy_bytes
    }

    fn estimate_on_disk(&self, shape: &TableShape) -> arboret_disk::Result<DiskCost> {
        if let Some(forest) = self.forest() {
            return forest.estimate_on_disk(shape);
        }
        self.tree().check_on_disk()?;
        self.pruning().check_on_disk()?;
        let max_tree_bytes = ForestParams::estimate_tree_bytes(self.tree(), shape);
        Ok(ForestParams::add_tree_cost(self.tree().estimate_on_disk(shape), max_tree_bytes))
    }
}
