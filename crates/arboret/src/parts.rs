//! The forest extension methods of `arboret-forest`, with each new tree pruned, and the selection
//! of a target.

use std::ops::Range;

use arboret_data::Dataset;
use arboret_disk::{DatasetRef, Resources};
use arboret_forest::Hooks;
use arboret_tree::{ClassWeight, Observer};

use crate::{Error, Model, ModelParams, Result};

impl ModelParams {
    /// As [`ForestParams::fit_part`](crate::ForestParams::fit_part).
    ///
    /// # Errors
    ///
    /// As that method, or if these are the parameters of a single tree.
    pub fn fit_part(
        &self,
        data: &Dataset<'_>,
        indices: Range<usize>,
        observer: &dyn Observer,
    ) -> Result<Model> {
        self.grow_part(data.into(), indices, &Resources::new(), observer)
    }

    /// As [`fit_part`](Self::fit_part), within `resources` as [`fit_dataset`](Self::fit_dataset) is.
    ///
    /// # Errors
    ///
    /// As those methods.
    pub fn fit_dataset_part(
        &self,
        data: DatasetRef<'_>,
        indices: Range<usize>,
        resources: &Resources,
        observer: &dyn Observer,
    ) -> Result<Model> {
        self.forest().ok_or(Error::NotAForest)?;
        let copy = self.spill_if_needed(data, resources)?;
        self.grow_part(copy.as_ref().map_or(data, Into::into), indices, resources, observer)
    }

    fn grow_part(
        &self,
        data: DatasetRef<'_>,
        indices: Range<usize>,
        resources: &Resources,
        observer: &dyn Observer,
    ) -> Result<Model> {
        let params = self.forest().ok_or(Error::NotAForest)?;
        let hooks = Hooks { observer, finish: &self.create_forest_pruner()? };
        Ok(Model::from(params.fit_dataset_part(data, indices, resources, hooks)?)
            .with_recorded_pruning(self.pruning()))
    }

    /// As [`ForestParams::merge`](crate::ForestParams::merge).
    ///
    /// # Errors
    ///
    /// As that method, or if these parameters or a part belong to a single tree.
    pub fn merge<'a>(
        &self,
        parts: impl IntoIterator<Item = &'a Model>,
        data: &Dataset<'_>,
    ) -> Result<Model> {
        self.merge_dataset_parts(parts, data.into(), &Resources::new(), &())
    }

    /// As [`merge`](Self::merge), for a table in memory or on disk.
    ///
    /// # Errors
    ///
    /// As `merge`, if the job exceeds `resources`, or if `observer` cancels.
    pub fn merge_dataset_parts<'a>(
        &self,
        parts: impl IntoIterator<Item = &'a Model>,
        data: DatasetRef<'_>,
        resources: &Resources,
        observer: &dyn Observer,
    ) -> Result<Model> {
        let params = self.forest().ok_or(Error::NotAForest)?;
        let forests: Option<Vec<_>> = parts.into_iter().map(Model::forest).collect();
        let forests = forests.ok_or(Error::NotAForest)?;
        let forest = params.merge_dataset_parts(forests, data, resources, observer)?;
        Ok(self.finish_forest(forest, data)?.model)
    }
}

impl Model {
    /// As [`Forest::add_trees`](crate::Forest::add_trees), with the new trees pruned as the others.
    ///
    /// # Errors
    ///
    /// As that method, or if the model is a single tree.
    pub fn add_trees(
        &mut self,
        data: &Dataset<'_>,
        count: usize,
        observer: &dyn Observer,
    ) -> Result<()> {
        let pruner = self.params().create_forest_pruner();
        self.update_forest(|forest| {
            Ok(forest.add_trees(data, count, Hooks { observer, finish: &pruner? })?)
        })
    }

    /// As [`Forest::select_target`](crate::Forest::select_target), for a forest or a single tree.
    ///
    /// # Errors
    ///
    /// If `index` is out of range.
    pub fn select_target(&self, index: usize) -> Result<Self> {
        let model = match self.forest() {
            Some(forest) => forest.select_target(index)?.into(),
            None if index == 0 && !self.schema().is_multi_output() => self.clone(),
            None => Self::from_tree(
                self.params().tree().clone().class_weight(ClassWeight::Uniform),
                self.trees()[0].select_target(index)?,
                self.training().without_table_identity(),
            ),
        };
        Ok(model.with_recorded_pruning(self.params().pruning()))
    }

    /// As [`Forest::select_trees`](crate::Forest::select_trees).
    ///
    /// # Errors
    ///
    /// As that method, or if the model is a single tree.
    pub fn select_trees(&self, positions: &[usize]) -> Result<Self> {
        let forest = self.forest().ok_or(Error::NotAForest)?.select_trees(positions)?;
        Ok(Self::from(forest).with_recorded_pruning(self.params().pruning()))
    }
}
