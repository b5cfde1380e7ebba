//! Growing a forest in parts, and adding, merging and selecting trees or targets.
//!
//! A tree's index determines its sample and its seed. Every operation preserves the indices, so
//! the out-of-bag rows of each tree can be recomputed.

use std::ops::Range;

use arboret_data::Dataset;
use arboret_disk::{DatasetRef, Resources};
use arboret_model::{Ensemble, Tree};
use arboret_tree::{ClassWeight, FeatureStore, Observer};

use crate::budget::require_tree_memory;
use crate::leaf_targets::LeafTargets;
use crate::{Error, Forest, ForestParams, Hooks, Result, Shrinkage, Training};

impl ForestParams {
    /// The trees with these `indices` of the forest that [`fit`](Self::fit) would give. The part
    /// has no out-of-bag score, and no shrinkage or calibration until it is merged.
    ///
    /// # Errors
    ///
    /// As [`fit_with`](Self::fit_with), or if `indices` is empty.
    pub fn fit_part(
        &self,
        data: &Dataset<'_>,
        indices: Range<usize>,
        hooks: Hooks<'_>,
    ) -> Result<Forest> {
        self.fit_dataset_part(data.into(), indices, &Resources::new(), hooks)
    }

    /// Merges `parts`, and computes the out-of-bag score if these parameters enable it.
    ///
    /// If every part sampled `data` as these parameters do, the trees are sorted by index, so the
    /// parts of one fit merge into that fit in any order. Otherwise the trees are concatenated,
    /// and the forest has no out-of-bag rows; with [`Shrinkage::Auto`], each tree then keeps its own.
    ///
    /// # Errors
    ///
    /// If there are no parts or too many trees, or their schemas differ.
    /// [`Error::NotTrainingData`] if a score or a calibration is enabled but the forest has no out-of-bag rows.
    /// [`Error::NotAQuantileForest`] if `quantile_forest` is set, but was not for a part.
    pub fn merge<'a>(
        &self,
        parts: impl IntoIterator<Item = &'a Forest>,
        data: &Dataset<'_>,
    ) -> Result<Forest> {
        self.merge_dataset_parts(parts, data.into(), &Resources::new(), &())
    }

    /// As [`merge`](Self::merge), for a table in memory or on disk. The trees are copied.
    ///
    /// # Errors
    ///
    /// As `merge`, if the copies exceed `resources`, or if the disk fails or `observer` cancels.
    pub fn merge_dataset_parts<'a>(
        &self,
        parts: impl IntoIterator<Item = &'a Forest>,
        data: DatasetRef<'_>,
        resources: &Resources,
        observer: &dyn Observer,
    ) -> Result<Forest> {
        let parts: Vec<_> = parts.into_iter().collect();
        let tree_bytes =
            parts.iter().flat_map(|part| part.trees()).map(Tree::count_heap_bytes).sum();
        require_tree_memory(resources, tree_bytes, tree_bytes)?;
        let mut training = Training::from_dataset(data)?;
        training.scheme = parts.first().map_or(training.scheme, |part| part.training.scheme);
        let has_same_samples = parts.iter().all(|part| {
            let Training { n_rows, fingerprint, scheme, .. } = part.training;
            self.has_same_sampling(&part.params)
                && (n_rows, fingerprint, scheme)
                    == (training.n_rows, training.fingerprint, training.scheme)
        });
        let mut indexed_trees = Vec::new();
        for part in &parts {
            indexed_trees.extend(part.tree_indices().iter().copied().zip(part.trees()));
        }
        let mut order = Vec::from_iter(0..indexed_trees.len());
        if has_same_samples {
            order.sort_by_key(|&position| indexed_trees[position].0);
        } else {
            training.fingerprint = 0;
            training.sketches.clone_from(&parts[0].training.sketches);
            parts.iter().for_each(|part| training.merge_sketches(&part.training));
        }
        let (indices, trees): (Vec<_>, Vec<_>) =
            order.iter().map(|&position| indexed_trees[position]).unzip();
        let mut ensemble =
            Ensemble::new(trees.into_iter().cloned().collect())?.with_tree_indices(indices)?;
        ensemble.record_minority_class(data.labels());
        self.check(ensemble.schema())?;
        let leaf_targets = self.quantile_forest.then(|| concatenate_leaf_targets(&parts));
        let leaf_targets = leaf_targets.transpose()?.map(|targets| targets.select_trees(&order));
        let mut forest =
            Forest::from_ensemble(self.clone(), ensemble, training).with_leaf_targets(leaf_targets);
        if has_same_samples {
            (forest.schema() == data.labels().schema()).ok_or(Error::NotTrainingData)?;
            forest.finish_fit(data, None, observer)?;
            return Ok(forest);
        }
        (!self.calibrate && !forest.has_oob_score_enabled()).ok_or(Error::NotTrainingData)?;
        if self.shrinkage != Shrinkage::Auto {
            forest.select_shrinkage(data, None, observer)?;
        }
        Ok(forest)
    }

    /// Whether both draw the same sample for a tree index, given the same table and scheme.
    fn has_same_sampling(&self, other: &Self) -> bool {
        (self.sampling, self.max_samples, self.tree.seed, &self.tree.class_weight)
            == (other.sampling, other.max_samples, other.tree.seed, &other.tree.class_weight)
    }
}

impl Forest {
    /// Grows `count` more trees. On the training table, the result equals one fit of all the trees
    /// under the forest's [`Training::scheme`]. On other rows of the same schema, the forest loses
    /// its out-of-bag rows, and keeps its shrinkage and calibration.
    ///
    /// # Errors
    ///
    /// As [`ForestParams::fit_with`], or if `data` has another schema.
    pub fn add_trees(&mut self, data: &Dataset<'_>, count: usize, hooks: Hooks<'_>) -> Result<()> {
        if data.schema() != self.schema() {
            return Err(Error::MixedSchemas);
        }
        let first_index = self.tree_indices().iter().max().map_or(0, |index| index + 1);
        let indices = first_index..first_index.saturating_add(count);
        Ensemble::check_tree_count(self.trees().len().saturating_add(count))?;
        let is_training_table = self.training.matches(data);
        // The out-of-bag rows of all the trees are recomputed with one scheme.
        let scheme = if is_training_table { self.training.scheme } else { Training::SCHEME };
        if count > 0 {
            let mut part =
                self.params.grow_part(&FeatureStore::new(data), indices, scheme, hooks)?;
            if !is_training_table {
                part.ensemble.set_shrinkage(self.ensemble.shrinkage())?;
            }
            let leaf_targets =
                self.params.quantile_forest.then(|| concatenate_leaf_targets(&[self, &part]));
            let leaf_targets = leaf_targets.transpose()?;
            self.ensemble.append(part.ensemble)?;
            self.leaf_targets = leaf_targets;
        }
        self.params.n_trees = self.trees().len();
        (self.oob, self.training.oob_score) = (None, None);
        if is_training_table {
            return self.finish_fit(data.into(), None, hooks.observer);
        }
        self.training.fingerprint = 0;
        self.training.merge_sketches(&Training::of(data));
        Ok(())
    }

    /// A forest with the same splits that predicts only the target at `index`.
    ///
    /// If there were several targets, it keeps that target's out-of-bag outputs, but it has no score
    /// and cannot recompute its samples. Its parameters have no class weights, because those depended
    /// on every target.
    ///
    /// # Errors
    ///
    /// If `index` is out of range.
    pub fn select_target(&self, index: usize) -> Result<Self> {
        if index == 0 && !self.schema().is_multi_output() {
            return Ok(self.clone());
        }
        let params = self.params.clone().class_weight(ClassWeight::Uniform);
        let ensemble = self.ensemble.select_target(index)?;
        let mut forest =
            Self::from_ensemble(params, ensemble, self.training.without_table_identity());
        forest.oob = self.oob.as_ref().map(|outputs| outputs.select_target(index)).transpose()?;
        Ok(forest)
    }

    /// A forest of the trees at these `positions` in [`trees`](Self::trees). They keep their
    /// indices, so [`compute_oob`](Self::compute_oob) can score it; until then it has no score.
    ///
    /// # Errors
    ///
    /// If `positions` is empty, or one is out of range.
    pub fn select_trees(&self, positions: &[usize]) -> Result<Self> {
        let ensemble = self.ensemble.select_trees(positions)?;
        let training = Training { oob_score: None, ..self.training.clone() };
        let leaf_targets = self.leaf_targets.as_ref().map(|all| all.select_trees(positions));
        Ok(Self::from_ensemble(self.params.clone(), ensemble, training)
            .with_leaf_targets(leaf_targets))
    }
}

/// The leaf targets of the trees of all `parts`, in order.
fn concatenate_leaf_targets(parts: &[&Forest]) -> Result<LeafTargets> {
    let parts = parts.iter().map(|part| Some((part.leaf_targets.as_ref()?, part.trees())));
    LeafTargets::concatenate(&parts.collect::<Option<Vec<_>>>().ok_or(Error::NotAQuantileForest)?)
}
