//! Which parameters can be trained on disk, and estimates of the memory and the scratch space of growth.

use arboret_disk::{DiskCost, Error as DiskError, TableShape};
use arboret_model::Criterion;

use crate::search::MAX_SMALL_NODE_ROWS;
use crate::{Splitter, TreeParams};

/// Less working memory would make scans slow.
const MIN_BUFFER_BYTES: usize = 16 << 20;
/// A histogram has at most this many bins.
const MAX_BINS: usize = 4096;

impl TreeParams {
    /// Checks that these parameters can be trained on disk.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](DiskError::Unsupported), with the name of the option that cannot.
    pub fn check_on_disk(&self) -> Result<(), DiskError> {
        let options = [
            (self.splitter == Splitter::Multiway, "ID3"),
            (self.splitter == Splitter::GainRatio, "C4.5"),
            (self.criterion == Some(Criterion::AbsoluteError), "the absolute-error criterion"),
            (!self.monotonic.is_empty(), "monotonic constraints"),
            (self.max_leaf_nodes.is_some(), "a maximum number of leaves"),
        ];
        let unsupported = options.into_iter().find(|&(is_set, _)| is_set);
        unsupported.map_or(Ok(()), |(_, name)| Err(DiskError::Unsupported(name)))
    }

    /// An estimate of the peak memory of growing `concurrent_tree_count` trees at once in memory,
    /// besides the dataset and the trees.
    pub fn estimate_in_memory(&self, shape: &TableShape, concurrent_tree_count: usize) -> usize {
        /// The buffers that rank a column, for each row.
        const RANKING_BYTES: usize = 36;
        let growth_bytes = 4 + concurrent_tree_count * count_state_bytes(shape);
        let ranker_count = rayon::current_num_threads().min(shape.feature_count);
        let row_bytes = match self.splitter {
            Splitter::Random => growth_bytes,
            _ => {
                4 * shape.feature_count
                    + (5 * shape.feature_count + growth_bytes).max(ranker_count * RANKING_BYTES)
            }
        };
        shape.row_count * row_bytes
    }

    /// The minimum memory and the scratch space of growing a tree on disk, besides the dataset, the
    /// counts of a sample and the tree.
    pub fn estimate_on_disk(&self, shape: &TableShape) -> DiskCost {
        /// The index, the count, the weight and the value of a row.
        const RECORD_BYTES: usize = 24;
        /// The temporary files that rank a column, for each row.
        const RANKING_BYTES: usize = 28;
        let feature_bytes =
            shape.feature_count * if self.splitter == Splitter::Random { 8 } else { 4 };
        let ranker_count = rayon::current_num_threads().min(shape.feature_count);
        // Besides the features, a tree has the tables of one stage, and those that fit in memory.
        let tree_bytes = 2 * feature_bytes + 4 * RECORD_BYTES;
        DiskCost {
            // A row has a tag in its table, and a side in the node that is being split.
            memory_bytes: 2 * shape.row_count + count_min_working_bytes(shape),
            tree_bytes: 0,
            scratch_bytes: shape.row_count
                * (feature_bytes + tree_bytes.max(ranker_count * RANKING_BYTES)),
        }
    }
}

/// The buffers of one thread's search and partition in memory, for each row.
pub fn count_state_bytes(shape: &TableShape) -> usize {
    let target_bytes = if shape.class_count.is_some() { 0 } else { 32 };
    64 + target_bytes + 16 * usize::from(shape.has_weights)
}

/// The memory of one histogram.
pub fn count_histogram_bytes(shape: &TableShape) -> usize {
    let channel_count = shape.class_count.unwrap_or(2) + 2;
    (8 * shape.row_count.isqrt() / channel_count.isqrt()).min(MAX_BINS)
        * channel_count
        * size_of::<f64>()
}

/// The memory that growth needs whatever the number of rows.
pub fn count_min_working_bytes(shape: &TableShape) -> usize {
    MIN_BUFFER_BYTES
        + 8 * count_histogram_bytes(shape)
        + 32 * MAX_SMALL_NODE_ROWS * shape.feature_count
}
