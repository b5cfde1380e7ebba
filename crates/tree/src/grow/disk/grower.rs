use arboret_data::Rows;
use arboret_data::memory::release_free_memory;
use arboret_disk::{DiskDataset, Error as DiskError, TableShape};
use ndarray::Array2;

use super::cost::{count_histogram_bytes, count_min_working_bytes, count_state_bytes};
use super::node_table::NodeTable;
use super::root::{RootRecords, write_root_records};
use super::stage::{Stage, TaggedRows};
use super::subtrees::{PartialTree, SubtreeGrower};
use super::thresholds::resolve_thresholds;
use crate::grow::node_splitter::NodeInfo;
use crate::grow::root::Sample;
use crate::grow::settings::Settings;
use crate::policy::FeatureOrder;
use crate::search::{MAX_SMALL_NODE_ROWS, TreeContext};
use crate::store::TrainingRows;
use crate::store::disk::{DiskFeatures, ScanPlan};
use crate::{Observer, Phase, Result, Tree, TreeParams};

/// It keeps the open files within the usual limit of 256 or 1,024.
const MAX_OPEN_TABLES: usize = 128;

/// Checked parameters and a dataset that is ranked on disk. It grows the same trees as a
/// [`Grower`](crate::Grower), within the memory limit of the dataset's resources.
///
/// Each tree uses all threads and all the working memory, so grow one at a time.
///
/// ```
/// use arboret_tree::disk::{DiskDataset, Resources};
/// use arboret_tree::{Dataset, DiskGrower, TreeParams};
/// use ndarray::Array2;
///
/// let x = Array2::from_shape_fn((2_000, 2), |(row, column)| (row * (column + 7) % 101) as f64);
/// let data = Dataset::classification(x, (0..2_000).map(|row| row % 3))?;
/// let on_disk = DiskDataset::from_dataset(&data, &Resources::new().with_working_bytes(50_000))?;
/// let params = TreeParams::cart();
/// assert_eq!(DiskGrower::new(&params, &on_disk, &())?.grow_single_tree(0)?, params.fit(&data)?);
/// # Ok::<(), arboret_tree::Error>(())
/// ```
pub struct DiskGrower<'a> {
    settings: Settings<'a>,
    data: &'a DiskDataset,
    shape: TableShape,
    features: DiskFeatures,
}

/// How the working memory is used while subtrees are grown.
struct SubtreePlan {
    worker_count: usize,
    max_loaded_rows: usize,
    /// The memory that remains for the tree itself.
    max_added_bytes: usize,
}

impl<'a> DiskGrower<'a> {
    /// Checks the parameters and ranks the features.
    ///
    /// # Errors
    ///
    /// If a parameter is out of range, does not suit the target or is
    /// [not supported on disk](TreeParams::check_on_disk), there are several targets, the memory or
    /// the disk is too small, or `observer` cancels.
    pub fn new(
        params: &TreeParams,
        data: &'a DiskDataset,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        params.check_on_disk()?;
        if data.labels().schema().is_multi_output() {
            return Err(DiskError::Unsupported("several targets").into());
        }
        let settings = Settings::new(params, TrainingRows::select_all(data.labels()), observer)?;
        let (shape, resources) = (TableShape::from_labels(data.labels()), data.resources());
        let cost = params.estimate_on_disk(&shape);
        resources.require_memory(cost.memory_bytes)?;
        resources.require_disk_space(cost.scratch_bytes)?;
        observer.start_phase(Phase::Ranking);
        let features = DiskFeatures::new(
            data,
            settings.policy.reads_ranks(),
            &ScanPlan::new(resources, observer, 0),
        )?;
        release_free_memory();
        Ok(Self { settings, data, shape, features })
    }

    /// As [`Grower::grow_sample`](crate::Grower::grow_sample) or, if `copy_weights` gives the weight of
    /// one copy of each row, as [`grow_weighted_sample`](crate::Grower::grow_weighted_sample).
    ///
    /// # Errors
    ///
    /// As those methods, or if the tree exceeds the memory limit, or the disk is full or fails.
    pub fn grow_sample(
        &self,
        counts: Vec<u32>,
        copy_weights: Option<&(dyn Fn(usize) -> f64 + Sync)>,
        seed: u64,
    ) -> Result<Tree> {
        self.settings.check_length("the number of counts", counts.len())?;
        copy_weights.map_or(Ok(()), |get_weight| self.settings.check_copy_weights(get_weight))?;
        let root = self.write_root(Sample { get_count: move |row| counts[row], copy_weights })?;
        self.grow_tree(root, FeatureOrder::Sampled, seed)
    }

    /// The tree that [`TreeParams::fit`] grows with this `seed`.
    ///
    /// # Errors
    ///
    /// If the tree exceeds the memory limit, the disk is full or fails, or the observer cancels.
    pub fn grow_single_tree(&self, seed: u64) -> Result<Tree> {
        let root =
            self.write_root(Sample { get_count: |_| 1, copy_weights: None::<fn(usize) -> f64> })?;
        self.grow_tree(root, FeatureOrder::Column, seed)
    }

    fn write_root(
        &self,
        sample: Sample<impl Fn(usize) -> u32 + Sync, impl Fn(usize) -> f64 + Sync>,
    ) -> Result<RootRecords> {
        let sample =
            self.settings.root_weights.apply_to_sample(&self.settings.training_rows, sample)?;
        write_root_records(self.data.labels(), &sample, &self.features.ids, &self.plan_scans())
    }

    fn grow_tree(&self, root: RootRecords, feature_order: FeatureOrder, seed: u64) -> Result<Tree> {
        let (RootRecords { records, tags, are_integers }, settings) = (root, &self.settings);
        let (plan, no_values) = (self.plan_scans(), Rows::from(Array2::<f32>::zeros((0, 0))));
        let rows = TaggedRows::select_root(&records, &tags, &plan)?;
        let root_weight = rows.summary.total_weight;
        let tree = &settings.create_context(
            &no_values,
            &self.features.ranks,
            feature_order,
            root_weight,
            are_integers,
        )?;
        let (info, features) =
            (NodeInfo { seed, ..NodeInfo::default() }, self.features.columns.clone());
        let mut draft = settings.create_draft();
        let stage = Stage {
            tree,
            objective: &settings.objective,
            plan: &plan,
            max_loaded_rows: self.plan_subtrees().max_loaded_rows,
            allows_selections: true,
            small_table_file: &plan.create_file()?,
        };
        let tables = stage.split_table(
            NodeTable { info, features, records, selection: None },
            tags,
            rows,
            &mut draft,
        )?;
        let PartialTree { mut draft, .. } =
            self.complete_tree(tree, stage, PartialTree { draft, tables })?;
        let deferred = std::mem::take(&mut draft.deferred_thresholds);
        resolve_thresholds(self.data, deferred, &mut draft.builder, settings.observer)?;
        release_free_memory();
        Ok(draft.builder.finish()?)
    }

    /// Grows the subtrees of all the tables of `partial`. The tree takes memory as it grows, so each
    /// round plans with what is still free.
    fn complete_tree(
        &self,
        tree: &TreeContext<'_>,
        stage: Stage<'_>,
        mut partial: PartialTree,
    ) -> Result<PartialTree> {
        let (grower, total_rows) = (
            SubtreeGrower { settings: &self.settings, tree, features: &self.features },
            partial.count_pending_rows(),
        );
        loop {
            release_free_memory();
            self.require_tree_memory(&partial, total_rows)?;
            if partial.tables.is_empty() {
                return Ok(partial);
            }
            let (plan, subtrees) = (self.plan_scans(), self.plan_subtrees());
            let stage = Stage { plan: &plan, max_loaded_rows: subtrees.max_loaded_rows, ..stage };
            let is_large = |table: &NodeTable| table.count_node_rows() > stage.max_loaded_rows;
            while let Some(index) = partial.tables.iter().rposition(is_large) {
                let table = partial.tables.remove(index);
                let tags = table.create_tags();
                let stage =
                    Stage { allows_selections: partial.tables.len() < MAX_OPEN_TABLES, ..stage };
                let rows = TaggedRows::select_root(&table.records, &tags, &plan)?;
                partial.tables.extend(stage.split_table(table, tags, rows, &mut partial.draft)?);
            }
            grower.grow_subtrees(&mut partial, subtrees.worker_count, subtrees.max_added_bytes)?;
        }
    }

    /// Checks that the memory suffices to continue or, if no table is pending, to finish the tree.
    /// The minimum in the error extrapolates from the part of `total_rows` that is done.
    fn require_tree_memory(&self, partial: &PartialTree, total_rows: usize) -> Result<()> {
        let (resources, pending_rows) = (self.data.resources(), partial.count_pending_rows());
        // Finishing copies the nodes, and frees the deferred thresholds.
        let node_bytes = partial.draft.builder.count_node_bytes();
        let deferred_bytes = size_of_val(&partial.draft.deferred_thresholds[..]);
        let working_bytes = count_min_working_bytes(&self.shape);
        let next_bytes = if pending_rows > 0 {
            working_bytes
        } else {
            node_bytes.saturating_sub(deferred_bytes)
        };
        if next_bytes <= resources.get_free_bytes() {
            return Ok(());
        }
        let scale = total_rows as f64 / (total_rows - pending_rows).max(1) as f64;
        let current_bytes = partial.draft.count_heap_bytes();
        // Saving and scoring the finished tree take about two more copies of its nodes.
        let final_bytes = ((current_bytes + 2 * node_bytes) as f64 * scale) as usize;
        Ok(resources.require_memory(final_bytes - current_bytes + working_bytes)?)
    }

    fn plan_scans(&self) -> ScanPlan<'a> {
        // A worker holds a chunk's histogram as integers and as prefix sums, and their total.
        ScanPlan::new(
            self.data.resources(),
            self.settings.observer,
            3 * count_histogram_bytes(&self.shape),
        )
    }

    fn plan_subtrees(&self) -> SubtreePlan {
        /// A subtree's builder and deferred thresholds take at most this much for each row.
        const BUILDER_BYTES: usize = 128;
        /// The ranks of a batch of features, twice if they have missing values.
        const BATCH_BYTES: usize = 64;
        /// Threads stay idle rather than load fewer rows than this, which would need many more stages.
        const MIN_EFFICIENT_ROWS: usize = 1 << 14;
        let shape = TableShape { has_weights: true, ..self.shape };
        let row_bytes = self.features.count_row_bytes()
            + count_state_bytes(&shape)
            + BUILDER_BYTES
            + BATCH_BYTES;
        let (working_bytes, thread_count) =
            (self.data.resources().get_working_bytes(), rayon::current_num_threads());
        let loaded_rows = working_bytes / 4 * 3 / row_bytes;
        let worker_count = (loaded_rows / MIN_EFFICIENT_ROWS).clamp(1, thread_count);
        // Several tables for each thread balance the load.
        let balanced_rows = (shape.row_count / (4 * thread_count)).max(MIN_EFFICIENT_ROWS);
        let max_loaded_rows =
            (loaded_rows / worker_count).min(balanced_rows).max(MAX_SMALL_NODE_ROWS);
        SubtreePlan { worker_count, max_loaded_rows, max_added_bytes: working_bytes / 4 }
    }
}
