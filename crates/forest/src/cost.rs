//! Estimates of the memory and the scratch space of a fit, apart from its finished trees.

use arboret_disk::{DiskCost, Error as DiskError, FitCost, TableShape};
use arboret_tree::TreeParams;

use crate::sampling::Sampler;
use crate::{Forest, ForestParams, Sampling, Shrinkage};

/// A leaf with its parent and its shrunk value.
const BYTES_PER_LEAF: usize = 60;

/// The number of trees whose outputs are held at once while shrinkage is chosen. Adding them up is
/// sequential, so more would take memory and save little time.
pub(crate) fn count_selection_threads() -> usize {
    rayon::current_num_threads().min(8)
}

impl ForestParams {
    /// An estimate of the memory of a tree that is grown with `params` on every row of a table. It is
    /// too high unless the targets are mostly noise.
    pub fn estimate_tree_bytes(params: &TreeParams, shape: &TableShape) -> usize {
        let row_count = shape.row_count;
        let min_leaf_size =
            params.min_samples_leaf.resolve("min_samples_leaf", 1, row_count).unwrap_or(1);
        // Neighbouring rows of one class are in one leaf.
        let run_count =
            shape.class_count.map_or(row_count, |count| row_count - row_count / count.max(1));
        let depth_limit =
            params.max_depth.and_then(|depth| 2_usize.checked_pow(depth.try_into().ok()?));
        let limits = depth_limit.into_iter().chain(params.max_leaf_nodes);
        BYTES_PER_LEAF * limits.fold(run_count.min(row_count / min_leaf_size), usize::min)
    }

    /// `cost` with a tree of up to `max_tree_bytes` and its temporary copies. The size of a tree is known
    /// only once it is grown, so the minimum memory allows for a small one.
    pub fn add_tree_cost(cost: DiskCost, max_tree_bytes: usize) -> DiskCost {
        let peak_bytes = 3 * max_tree_bytes;
        let allowance = peak_bytes.min(8 << 20);
        DiskCost {
            memory_bytes: cost.memory_bytes + allowance,
            tree_bytes: peak_bytes - allowance,
            ..cost
        }
    }

    /// As [`estimate_tree_bytes`](Self::estimate_tree_bytes), for the distinct rows of a sample.
    pub(crate) fn estimate_sampled_tree_bytes(&self, shape: &TableShape) -> usize {
        // A bootstrap sample has 1 − 1/e of the rows.
        let divisor = if self.sampling == Sampling::All { usize::MAX } else { 3 };
        let row_count = shape.row_count - shape.row_count / divisor;
        Self::estimate_tree_bytes(&self.tree, &TableShape { row_count, ..*shape })
    }

    /// The memory of choosing the shrinkage and of out-of-bag scoring, apart from the trees.
    pub(crate) fn estimate_finishing_bytes(&self, shape: &TableShape, is_on_disk: bool) -> usize {
        if self.sampling == Sampling::All {
            return 0;
        }
        let (row_count, width) = (shape.row_count, shape.class_count.unwrap_or(1));
        let (sampler_bytes, thread_count) =
            (Sampler::estimate_bytes(self, shape), rayon::current_num_threads());
        let is_selected = self.shrinkage == Shrinkage::Auto && width <= Shrinkage::MAX_AUTO_CLASSES;
        let mut selection_bytes = 0;
        if is_selected || self.calibrate {
            let lane_bytes = if is_selected { 64 } else { 8 };
            // The sums, the outputs of the trees in progress, and the leaves of one pass.
            let row_bytes = lane_bytes * (1 + width)
                + (lane_bytes + 12) * width * count_selection_threads().min(self.n_trees)
                + 40
                + 4 * self.n_trees.min(64);
            let sample_size = row_count.min(Self::get_max_selection_rows(width));
            selection_bytes = sampler_bytes + 4 * row_count + sample_size * row_bytes;
        }
        let bitset_count = if is_on_disk { thread_count } else { self.n_trees };
        let keeps_outputs = !is_on_disk && Forest::keeps_oob_outputs(row_count, width);
        let output_bytes = row_count * (8 + if keeps_outputs { 8 * width } else { 0 });
        let oob_bytes = (row_count / 8)
            .saturating_mul(bitset_count)
            .saturating_add(sampler_bytes.max(output_bytes));
        selection_bytes.max(if self.oob { oob_bytes } else { 0 })
    }

    /// The maximum number of rows by which shrinkage is chosen, with `width` outputs for each.
    pub(crate) fn get_max_selection_rows(width: usize) -> usize {
        /// More rows would change no choice that matters.
        const MAX_ROWS: usize = 1 << 16;
        /// The limit on rows × outputs, which bounds the memory.
        const MAX_OUTPUT_CELLS: usize = 1 << 21;
        (MAX_OUTPUT_CELLS / width).clamp(Self::MIN_SELECTION_ROWS, MAX_ROWS)
    }

    pub(crate) const MIN_SELECTION_ROWS: usize = 256;
}

impl FitCost for ForestParams {
    fn estimate_in_memory(&self, shape: &TableShape) -> usize {
        let concurrent_count = rayon::current_num_threads().min(self.n_trees);
        let tree_bytes =
            size_of::<u32>() * shape.row_count + self.estimate_sampled_tree_bytes(shape);
        let sampler_bytes = Sampler::estimate_bytes(self, shape);
        // The copy weights take about as much as the sampler.
        let growth_bytes = self.tree.estimate_in_memory(shape, concurrent_count)
            + concurrent_count * tree_bytes
            + 2 * sampler_bytes;
        growth_bytes.max(self.estimate_finishing_bytes(shape, false))
    }

    fn estimate_on_disk(&self, shape: &TableShape) -> arboret_disk::Result<DiskCost> {
        self.check_on_disk()?;
        let growth = self.tree.estimate_on_disk(shape);
        // The sampler is dropped before each tree is grown.
        let growth_bytes = size_of::<u32>() * shape.row_count
            + growth.memory_bytes.max(Sampler::estimate_bytes(self, shape));
        let is_scored = self.oob && self.sampling != Sampling::All;
        let oob_row_bytes = self.n_trees.div_ceil(8) + 8 * shape.class_count.unwrap_or(1);
        let oob_bytes = if is_scored { shape.row_count.saturating_mul(oob_row_bytes) } else { 0 };
        let memory_bytes = growth_bytes.max(self.estimate_finishing_bytes(shape, true));
        let cost =
            DiskCost { memory_bytes, scratch_bytes: growth.scratch_bytes.max(oob_bytes), ..growth };
        Ok(Self::add_tree_cost(cost, self.estimate_sampled_tree_bytes(shape)))
    }
}

impl ForestParams {
    /// Checks that these parameters can be fitted to a table on disk.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](DiskError::Unsupported), with the name of the option that cannot.
    pub fn check_on_disk(&self) -> arboret_disk::Result<()> {
        (!self.quantile_forest).ok_or(DiskError::Unsupported("quantile forests"))?;
        self.tree.check_on_disk()
    }
}
