use std::ops::Range;
use std::sync::Arc;

use arboret_data::{Dataset, Error as DataError, Labels, Rows};
use ndarray::{Array2, ShapeBuilder};
use rayon::prelude::*;

use crate::{DiskColumn, Error, Resources, Result};

/// Training data whose features are in scratch files, and whose [`Labels`] are in memory.
#[derive(Clone, Debug)]
pub struct DiskDataset {
    labels: Labels,
    columns: Vec<DiskColumn>,
    resources: Resources,
}

impl DiskDataset {
    /// A dataset with one of `columns` for each feature of `labels`.
    ///
    /// # Errors
    ///
    /// If the number of `columns` or the length of one differs from `labels`.
    pub fn new(labels: Labels, columns: Vec<DiskColumn>, resources: &Resources) -> Result<Self> {
        labels.schema().check_width(columns.len())?;
        for (field, column) in labels.schema().features().iter().zip(&columns) {
            let (expected, found) = (labels.n_rows(), column.n_rows());
            if found != expected {
                let what = format!("column {:?}", field.name);
                return Err(DataError::LengthMismatch { what, expected, found }.into());
            }
        }
        Ok(Self { labels, columns, resources: resources.clone() })
    }

    /// Copies the features of `data` to a scratch file.
    ///
    /// # Errors
    ///
    /// If the features are sparse, or the disk is full or fails.
    pub fn from_dataset(data: &Dataset<'_>, resources: &Resources) -> Result<Self> {
        let (rows, row_count) = (data.features(), data.n_rows());
        let value_bytes = match rows {
            Rows::F32(_) => 4,
            Rows::F64(_) => 8,
            Rows::Sparse(_) => return Err(Error::Unsupported("sparse features")),
        };
        resources.require_disk_space(row_count * rows.n_features() * value_bytes)?;
        let file = Arc::new(resources.create_file()?);
        let mut columns = vec![DiskColumn::new(file); rows.n_features()];
        let block_len = resources.count_block_rows(12 * rayon::current_num_threads());
        // A block of a row-major array stays in the cache while all its columns are copied.
        for start in (0..row_count).step_by(block_len) {
            columns.par_iter_mut().enumerate().try_for_each(|(feature, column)| {
                let block = start..row_count.min(start + block_len);
                column.append(&Vec::from_iter(block.map(|row| rows.get(row, feature))))
            })?;
        }
        Self::new(data.labels().clone(), columns, resources)
    }

    /// The schema, the targets and the weights.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// The values of each feature.
    pub fn columns(&self) -> &[DiskColumn] {
        &self.columns
    }

    /// The memory limit and the scratch directory of fits on this dataset.
    pub fn resources(&self) -> &Resources {
        &self.resources
    }

    /// Reads the feature values of the rows in `range`.
    ///
    /// # Errors
    ///
    /// If the disk fails.
    ///
    /// # Panics
    ///
    /// If `range` is not within the rows.
    pub fn read_rows(&self, range: Range<usize>) -> Result<Rows<'static>> {
        self.read_columns(range.len(), |column, values| column.read(range.start, values))
    }

    /// Reads the feature values of `rows`, which is fastest if they are in ascending order.
    ///
    /// # Errors
    ///
    /// If the disk fails.
    ///
    /// # Panics
    ///
    /// If a row is out of range.
    pub fn select_rows(&self, rows: &[usize]) -> Result<Rows<'static>> {
        self.read_columns(rows.len(), |column, values| column.read_selected(rows, values))
    }

    fn read_columns(
        &self,
        row_count: usize,
        read_column: impl Fn(&DiskColumn, &mut [f64]) -> Result<()> + Sync,
    ) -> Result<Rows<'static>> {
        let mut array = Array2::zeros((row_count, self.columns.len()).f());
        let outputs = array.as_slice_memory_order_mut().unwrap_or_default();
        (outputs.par_chunks_mut(row_count.max(1)).zip(&self.columns))
            .try_for_each(|(values, column)| read_column(column, values))?;
        Ok(array.into())
    }
}
