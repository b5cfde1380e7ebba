//! A dataset in either storage.

use std::ops::Range;

use arboret_data::{Dataset, Labels, Rows};

use crate::{DiskDataset, Result};

/// A dataset in memory or on disk.
#[derive(Clone, Debug)]
pub enum AnyDataset<'a> {
    /// The features are in memory.
    Memory(Dataset<'a>),
    /// The features are in scratch files.
    Disk(DiskDataset),
}

impl AnyDataset<'_> {
    /// A reference to the dataset.
    pub fn view(&self) -> DatasetRef<'_> {
        match self {
            Self::Memory(data) => DatasetRef::Memory(data),
            Self::Disk(data) => DatasetRef::Disk(data),
        }
    }
}

/// A reference to a dataset in memory or on disk.
#[derive(Clone, Copy, Debug)]
pub enum DatasetRef<'a> {
    /// The features are in memory.
    Memory(&'a Dataset<'a>),
    /// The features are in scratch files.
    Disk(&'a DiskDataset),
}

impl<'a> DatasetRef<'a> {
    /// The schema, the targets and the weights.
    pub fn labels(self) -> &'a Labels {
        match self {
            Self::Memory(data) => data.labels(),
            Self::Disk(data) => data.labels(),
        }
    }

    /// The feature values of the rows in `range`. Dense rows in memory are borrowed.
    ///
    /// # Errors
    ///
    /// If the disk fails.
    ///
    /// # Panics
    ///
    /// If `range` is not within the rows.
    pub fn read_rows(self, range: Range<usize>) -> Result<Rows<'a>> {
        match self {
            Self::Memory(data) if range == (0..data.n_rows()) => Ok(data.features().view()),
            Self::Memory(data) => Ok(data.features().slice_rows(range)),
            Self::Disk(data) => data.read_rows(range),
        }
    }

    /// A copy of the feature values of `rows`, which is fastest if they are in ascending order.
    ///
    /// # Errors
    ///
    /// If the disk fails.
    ///
    /// # Panics
    ///
    /// If a row is out of range.
    pub fn select_rows(self, rows: &[usize]) -> Result<Rows<'static>> {
        match self {
            Self::Memory(data) => Ok(data.features().select(rows)),
            Self::Disk(data) => data.select_rows(rows),
        }
    }

    /// Consecutive ranges that cover the rows. In memory there is one. On disk, the feature values
    /// of each fit in the working memory, with `extra_row_bytes` more for each row.
    pub fn list_blocks(
        self,
        extra_row_bytes: usize,
    ) -> impl Iterator<Item = Range<usize>> + Clone + use<> {
        let row_count = self.labels().n_rows();
        let block_len = match self {
            Self::Memory(_) => row_count,
            Self::Disk(data) => {
                data.resources().count_block_rows(8 * data.columns().len() + extra_row_bytes)
            }
        };
        split_range(0..row_count, block_len)
    }
}

impl<'a> From<&'a Dataset<'_>> for DatasetRef<'a> {
    fn from(data: &'a Dataset<'_>) -> Self {
        Self::Memory(data)
    }
}

impl<'a> From<&'a DiskDataset> for DatasetRef<'a> {
    fn from(data: &'a DiskDataset) -> Self {
        Self::Disk(data)
    }
}

impl<'a> From<&'a AnyDataset<'_>> for DatasetRef<'a> {
    fn from(data: &'a AnyDataset<'_>) -> Self {
        data.view()
    }
}

/// Consecutive ranges of at most `len` that cover `range`.
pub fn split_range(range: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    range.clone().step_by(len).map(move |start| start..range.end.min(start + len))
}
