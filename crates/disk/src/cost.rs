//! Estimates of what a fit needs, by which a reader chooses between memory and disk.

use arboret_data::Labels;

use crate::Result;

/// The properties of a table that the cost of a fit depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableShape {
    /// The number of rows.
    pub row_count: usize,
    /// The number of features.
    pub feature_count: usize,
    /// The number of classes; `None` for regression, or if the task is not yet known.
    pub class_count: Option<usize>,
    /// Whether the rows have weights.
    pub has_weights: bool,
}

impl TableShape {
    /// The shape of the table of `labels`.
    pub fn from_labels(labels: &Labels) -> Self {
        let schema = labels.schema();
        Self {
            row_count: labels.n_rows(),
            feature_count: schema.features().len(),
            class_count: schema.classes().map(|_| schema.n_outputs()),
            has_weights: labels.weights().is_some(),
        }
    }

    /// The memory of the [`Labels`] of a table with one target.
    pub fn count_label_bytes(&self) -> usize {
        let target_bytes = if self.class_count.is_some() { 4 } else { 8 };
        self.row_count * (target_bytes + 8 * usize::from(self.has_weights))
    }
}

/// What a fit on disk needs besides its dataset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DiskCost {
    /// The minimum memory.
    pub memory_bytes: usize,
    /// An upper estimate of what a large tree adds to `memory_bytes`.
    pub tree_bytes: usize,
    /// The scratch space.
    pub scratch_bytes: usize,
}

/// Estimates what a fit needs besides its dataset.
pub trait FitCost: Sync {
    /// The peak memory of a fit in memory.
    fn estimate_in_memory(&self, shape: &TableShape) -> usize;

    /// The needs of a fit on disk.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`](crate::Error::Unsupported) if the fit cannot run on disk.
    fn estimate_on_disk(&self, shape: &TableShape) -> Result<DiskCost>;
}
