use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use arboret_data::Dataset;
use arboret_data::memory::release_free_memory;
use arboret_disk::{DatasetRef, DiskDataset, Resources, TableShape};
use arboret_model::Ensemble;
use arboret_tree::{DiskGrower, FeatureStore, Grower, Observer, Phase, Tree};
use rayon::prelude::*;

use crate::budget::Budget;
use crate::collector::{Retention, TreeCollector};
use crate::leaf_targets::LeafTargets;
use crate::oob_blocks::OobPredictor;
use crate::sampling::Sampler;
use crate::spilled::SpilledTrees;
use crate::{Forest, ForestParams, Result, Sampling, StoredForest, Training};

/// Transforms each grown tree before it is added to the forest.
pub type Finish<'a> = &'a (dyn Fn(Tree) -> arboret_tree::Result<Tree> + Sync);

/// The callbacks of a fit.
#[derive(Clone, Copy)]
pub struct Hooks<'a> {
    /// Notified of each finished tree, and polled for cancellation.
    pub observer: &'a dyn Observer,
    /// Applied to each tree before out-of-bag scoring, for example to prune it.
    pub finish: Finish<'a>,
}

impl Default for Hooks<'_> {
    fn default() -> Self {
        Self { observer: &(), finish: &Ok }
    }
}

/// The table of a fit, with any ranks that it already has.
#[derive(Clone, Copy)]
enum Source<'a> {
    Store(&'a FeatureStore<'a>),
    Dataset(DatasetRef<'a>),
}

impl<'a> Source<'a> {
    fn get_dataset(self) -> DatasetRef<'a> {
        match self {
            Self::Store(store) => DatasetRef::Memory(store.data()),
            Self::Dataset(data) => data,
        }
    }
}

/// The trees to grow, and where to keep them.
struct GrowthPlan<'a> {
    indices: Range<usize>,
    scheme: u32,
    resources: &'a Resources,
    /// Whether the trees may stay in a scratch file.
    allows_spilled_result: bool,
}

impl<'a> GrowthPlan<'a> {
    fn new(indices: Range<usize>, resources: &'a Resources) -> Self {
        Self { indices, scheme: Training::SCHEME, resources, allows_spilled_result: false }
    }
}

impl ForestParams {
    /// Grows a forest on the current rayon pool.
    ///
    /// # Errors
    ///
    /// If a parameter is out of range, or does not suit `data`.
    /// [`ForestTooLarge`](crate::Error::ForestTooLarge) once the first trees show that the forest will
    /// not fit in the available memory.
    pub fn fit(&self, data: &Dataset<'_>) -> Result<Forest> {
        self.fit_with(data, Hooks::default())
    }

    /// Grows a forest with progress reports, cancellation or a transformation of each tree.
    ///
    /// # Errors
    ///
    /// As [`fit`](Self::fit), or if a hook cancels or fails.
    pub fn fit_with(&self, data: &Dataset<'_>, hooks: Hooks<'_>) -> Result<Forest> {
        self.fit_dataset(data.into(), &Resources::new(), hooks)
    }

    /// As [`fit_with`](Self::fit_with), for a table in memory or on disk. The forest is the same.
    ///
    /// # Errors
    ///
    /// As `fit_with`, if the job exceeds `resources`, or if the table is on disk and
    /// [`check_on_disk`](Self::check_on_disk) fails.
    pub fn fit_dataset(
        &self,
        data: DatasetRef<'_>,
        resources: &Resources,
        hooks: Hooks<'_>,
    ) -> Result<Forest> {
        self.fit_by_plan(data, GrowthPlan::new(0..self.n_trees, resources), hooks)?.into_forest()
    }

    /// As [`fit_dataset`](Self::fit_dataset), but only one tree at a time needs to fit in memory. The
    /// trees stay in a scratch file if the table is on disk or they exceed the limit.
    ///
    /// # Errors
    ///
    /// As `fit_dataset`.
    pub fn fit_stored(
        &self,
        data: DatasetRef<'_>,
        resources: &Resources,
        hooks: Hooks<'_>,
    ) -> Result<StoredForest> {
        let plan = GrowthPlan::new(0..self.n_trees, resources);
        self.fit_by_plan(
            data,
            GrowthPlan { allows_spilled_result: !self.quantile_forest, ..plan },
            hooks,
        )
    }

    /// As [`fit_part`](Self::fit_part), for a table in memory or on disk.
    ///
    /// # Errors
    ///
    /// As [`fit_dataset`](Self::fit_dataset), or if `indices` is empty.
    pub fn fit_dataset_part(
        &self,
        data: DatasetRef<'_>,
        indices: Range<usize>,
        resources: &Resources,
        hooks: Hooks<'_>,
    ) -> Result<Forest> {
        let (forest, spilled) =
            self.grow_forest(Source::Dataset(data), GrowthPlan::new(indices, resources), hooks)?;
        StoredForest::new(forest, spilled).into_forest()
    }

    fn fit_by_plan(
        &self,
        data: DatasetRef<'_>,
        plan: GrowthPlan<'_>,
        hooks: Hooks<'_>,
    ) -> Result<StoredForest> {
        let (mut forest, mut spilled) = self.grow_forest(Source::Dataset(data), plan, hooks)?;
        forest.finish_fit(data, spilled.as_mut(), hooks.observer)?;
        Ok(StoredForest::new(forest, spilled))
    }

    /// A forest of the trees with these `indices`, with no shrinkage and no out-of-bag score.
    pub(crate) fn grow_part(
        &self,
        store: &FeatureStore<'_>,
        indices: Range<usize>,
        scheme: u32,
        hooks: Hooks<'_>,
    ) -> Result<Forest> {
        let resources = Resources::new();
        let (forest, spilled) = self.grow_forest(
            Source::Store(store),
            GrowthPlan { scheme, ..GrowthPlan::new(indices, &resources) },
            hooks,
        )?;
        StoredForest::new(forest, spilled).into_forest()
    }

    /// If the trees were spilled, those of the forest are placeholders.
    fn grow_forest(
        &self,
        source: Source<'_>,
        plan: GrowthPlan<'_>,
        hooks: Hooks<'_>,
    ) -> Result<(Forest, Option<SpilledTrees>)> {
        let (data, scheme) = (source.get_dataset(), plan.scheme);
        self.check(data.labels().schema())?;
        // Parts of the hashing are serial, so it runs beside the growth unless memory is limited.
        let mut training = None;
        let (trees, spilled) = rayon::in_place_scope(|scope| {
            if matches!(data, DatasetRef::Memory(_)) && plan.resources.memory_limit().is_none() {
                scope.spawn(|_| training = Some(Training::from_dataset(data)));
            }
            self.collect_trees(source, &plan, hooks)
        })?;
        let mut ensemble = Ensemble::new(trees)?.with_tree_indices(plan.indices)?;
        ensemble.record_minority_class(data.labels());
        let leaf_targets = match data {
            DatasetRef::Memory(data) if self.quantile_forest => {
                Some(LeafTargets::collect(&ensemble, self, data, scheme)?)
            }
            _ => None,
        };
        let training =
            Training { scheme, ..training.unwrap_or_else(|| Training::from_dataset(data))? };
        let header =
            Forest::from_ensemble(self.clone(), ensemble, training).with_leaf_targets(leaf_targets);
        Ok((header, spilled))
    }

    /// Grows only the trees with these indices: the same ones that a complete fit would give, before
    /// their shrinkage.
    ///
    /// # Errors
    ///
    /// As [`fit_with`](Self::fit_with).
    pub fn grow_trees(
        &self,
        data: &Dataset<'_>,
        indices: Range<usize>,
        hooks: Hooks<'_>,
    ) -> Result<Vec<Tree>> {
        self.grow_trees_by_scheme(&FeatureStore::new(data), indices, Training::SCHEME, hooks)
    }

    pub(crate) fn grow_trees_by_scheme(
        &self,
        store: &FeatureStore<'_>,
        indices: Range<usize>,
        scheme: u32,
        hooks: Hooks<'_>,
    ) -> Result<Vec<Tree>> {
        let resources = Resources::new();
        let plan = GrowthPlan { scheme, ..GrowthPlan::new(indices, &resources) };
        Ok(self.collect_trees(Source::Store(store), &plan, hooks)?.0)
    }

    fn collect_trees(
        &self,
        source: Source<'_>,
        plan: &GrowthPlan<'_>,
        hooks: Hooks<'_>,
    ) -> Result<(Vec<Tree>, Option<SpilledTrees>)> {
        /// Without a limit, smaller forests are not checked, as that would slow a small fit down.
        const MIN_CHECKED_BYTES: usize = 64 << 20;
        Ensemble::check_tree_count(plan.indices.end)?;
        let data = source.get_dataset();
        let (shape, is_on_disk) =
            (TableShape::from_labels(data.labels()), matches!(data, DatasetRef::Disk(_)));
        let retention = match (is_on_disk, plan.allows_spilled_result) {
            (false, false) => Retention::Memory,
            (false, true) => Retention::MemoryOrScratch,
            (true, false) => Retention::ScratchThenMemory,
            (true, true) => Retention::Scratch,
        };
        let max_bytes = self.estimate_sampled_tree_bytes(&shape).saturating_mul(plan.indices.len());
        let is_checked =
            is_on_disk || plan.resources.memory_limit().is_some() || max_bytes >= MIN_CHECKED_BYTES;
        let budget = is_checked.then(|| {
            Budget::measure(plan.resources, self.estimate_finishing_bytes(&shape, is_on_disk))
        });
        let can_shrink = match self.shrinkage.get_fixed_strength(data.labels().schema()) {
            Some(strength) => strength > 0.0,
            None => self.sampling != Sampling::All,
        };
        let collector = TreeCollector::new(budget, retention, plan.indices.clone(), can_shrink);
        let add_tree = |index, tree| {
            let finished_count = collector.add_tree(index, (hooks.finish)(tree)?)?;
            hooks.observer.progress(finished_count, plan.indices.len());
            Ok(())
        };
        match source {
            Source::Store(store) => self.grow_in_memory(store, plan, hooks.observer, add_tree)?,
            Source::Dataset(DatasetRef::Memory(data)) => {
                self.grow_in_memory(&FeatureStore::new(data), plan, hooks.observer, add_tree)?
            }
            Source::Dataset(DatasetRef::Disk(data)) => {
                self.grow_on_disk(data, plan, hooks.observer, add_tree)?
            }
        }
        if is_checked {
            release_free_memory();
        }
        collector.finish()
    }

    /// Each thread grows whole trees until none is left to start, and then subtrees of the others.
    fn grow_in_memory(
        &self,
        store: &FeatureStore<'_>,
        plan: &GrowthPlan<'_>,
        observer: &dyn Observer,
        add_tree: impl Fn(usize, Tree) -> Result<()> + Sync,
    ) -> Result<()> {
        let labels = store.data().labels();
        let sampler = Sampler::from_labels(self, labels, plan.scheme)?;
        let copy_weights = sampler.list_copy_weights(self, labels)?;
        observer.start_phase(Phase::Ranking);
        let grower = Grower::with_store(&self.tree_params(labels.schema()), store, observer)?;
        observer.start_phase(Phase::Growing);
        let unstarted_count = AtomicUsize::new(plan.indices.len());
        plan.indices.clone().into_par_iter().with_max_len(1).try_for_each(|index| {
            // The estimate of memory has one workspace for each tree, and none for subtree tasks.
            let is_last = unstarted_count.fetch_sub(1, Ordering::Relaxed) == 1;
            if is_last && plan.resources.memory_limit().is_none() {
                grower.enable_subtree_tasks();
            }
            let (counts, seed) = sampler.try_draw(index)?;
            let tree = match &copy_weights {
                Some(copy_weights) => grower.grow_weighted_sample(&counts, copy_weights, seed)?,
                None => grower.grow_sample(&counts, seed)?,
            };
            add_tree(index, tree)
        })
    }

    /// All threads grow one tree at a time.
    fn grow_on_disk(
        &self,
        data: &DiskDataset,
        plan: &GrowthPlan<'_>,
        observer: &dyn Observer,
        add_tree: impl Fn(usize, Tree) -> Result<()>,
    ) -> Result<()> {
        self.check_on_disk()?;
        let labels = data.labels();
        // A sampler takes a few passes over the labels, so each tree builds its own, and its memory
        // is free during growth. This one also checks the parameters before the ranking.
        let create_sampler = || Sampler::from_labels(self, labels, plan.scheme);
        let copy_weights = create_sampler()?.copy_weights().cloned();
        let get_copy_weight =
            copy_weights.as_ref().map(|weights| weights.bind_labels(self, labels)).transpose()?;
        let get_copy_weight =
            get_copy_weight.as_ref().map(|function| function as &(dyn Fn(usize) -> f64 + Sync));
        let grower = DiskGrower::new(&self.tree_params(labels.schema()), data, observer)?;
        observer.start_phase(Phase::Growing);
        plan.indices.clone().try_for_each(|index| {
            release_free_memory();
            let (counts, seed) = create_sampler()?.try_draw(index)?;
            add_tree(index, grower.grow_sample(counts, get_copy_weight, seed)?)
        })
    }
}

impl Forest {
    /// Sets the shrinkage and the calibration of a forest whose trees all sampled `data`, and then
    /// its out-of-bag score.
    pub(crate) fn finish_fit(
        &mut self,
        data: DatasetRef<'_>,
        mut spilled: Option<&mut SpilledTrees>,
        observer: &dyn Observer,
    ) -> Result<()> {
        observer.start_phase(Phase::Shrinkage);
        self.select_shrinkage(data, spilled.as_deref(), observer)?;
        if !self.has_oob_score_enabled() {
            return Ok(());
        }
        observer.start_phase(Phase::OutOfBag);
        if let Some(spilled) = &mut spilled {
            spilled.oob_means =
                Some(OobPredictor::new(self, data, observer)?.write_means(spilled)?);
        }
        self.score_oob(data, spilled.as_deref(), observer)
    }

    pub(crate) fn has_oob_score_enabled(&self) -> bool {
        self.params.oob && self.params.sampling != Sampling::All
    }

    /// Computes the out-of-bag score, and keeps the outputs if they are small. `data` must be the
    /// training table.
    pub(crate) fn score_oob(
        &mut self,
        data: DatasetRef<'_>,
        spilled: Option<&SpilledTrees>,
        observer: &dyn Observer,
    ) -> Result<()> {
        let is_in_memory = matches!(data, DatasetRef::Memory(_)) && spilled.is_none();
        if !is_in_memory
            || !Self::keeps_oob_outputs(self.training.n_rows, self.schema().n_outputs())
        {
            return self.score_oob_blocks(data, spilled, observer);
        }
        let outputs = self.predict_oob_observed(data, observer)?;
        self.store_oob_outputs(data.labels(), outputs);
        Ok(())
    }
}
