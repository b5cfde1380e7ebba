use std::cell::OnceCell;
use std::ops::Range;

use super::column::StoredColumn;
use super::scan_plan::ScanPlan;
use crate::node_rows::{NodeRows, OptionalColumns};
use crate::{Error, Result};

/// The columns of [`NodeRows`] in scratch files.
#[derive(Clone)]
pub struct Records {
    pub row_count: usize,
    pub optional_columns: OptionalColumns,
    /// Each row's index in the dataset, its packed class and count, and then the optional weight and
    /// value.
    pub columns: Vec<StoredColumn>,
}

impl Records {
    /// Each row's index in the dataset.
    pub fn get_ids(&self) -> &StoredColumn {
        &self.columns[0]
    }

    /// Loads `range` into `rows`, except for their `ids` and `total_weight`.
    pub fn read_rows(&self, range: Range<usize>, rows: &mut NodeRows) -> Result<()> {
        let (start, len) = (range.start, range.len());
        rows.reset(len, self.optional_columns);
        self.columns[1].read(start, &mut rows.packed_class_counts[..len])?;
        if self.optional_columns.has_weights {
            self.columns[2].read(start, &mut rows.weights[..len])?;
        }
        if self.optional_columns.has_values {
            self.columns[self.columns.len() - 1].read(start, &mut rows.values[..len])?;
        }
        Ok(())
    }

    /// The items that `convert_chunk` returns for each chunk, in order. If reading fails, it sets
    /// `error` and ends early.
    pub fn list_items<'a, T: Clone + 'a>(
        &'a self,
        plan: &ScanPlan<'_>,
        error: &'a OnceCell<Error>,
        convert_chunk: impl Fn(&mut NodeRows) -> Vec<T> + Clone + 'a,
    ) -> impl Iterator<Item = T> + Clone + 'a {
        let read_chunk = move |chunk| {
            let mut rows = NodeRows::default();
            self.read_rows(chunk, &mut rows).map_err(|cause| error.set(cause)).ok()?;
            Some(convert_chunk(&mut rows))
        };
        plan.list_chunks(0..self.row_count).map_while(read_chunk).flatten()
    }
}
