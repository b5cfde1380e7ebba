//! Writes a column that arrives in the order of the dataset, sorted by class.

use std::sync::Arc;

use arboret_data::Labels;
use arboret_disk::ScratchFile;
use bytemuck::Pod;

use super::column::StoredColumn;
use crate::Result;
use crate::store::class_sort::{find_class_starts, sort_by_class};

/// What the writers of all columns have in common.
pub struct ClassLayout<'a> {
    pub labels: &'a Labels,
    file: Arc<ScratchFile>,
    class_starts: Vec<usize>,
}

pub struct ClassWriter<'a> {
    pub column: StoredColumn,
    /// The classes of the rows that are not yet written; empty in regression.
    codes: &'a [u32],
    /// The next row of `column` for each class.
    cursors: Vec<usize>,
}

impl<'a> ClassLayout<'a> {
    pub fn new(labels: &'a Labels, file: Arc<ScratchFile>) -> Self {
        let codes = labels.target().codes().unwrap_or_default();
        Self { labels, file, class_starts: find_class_starts(codes, labels.schema().n_outputs()) }
    }

    pub fn create_writer(&self, item_size: usize) -> ClassWriter<'a> {
        ClassWriter {
            column: StoredColumn::allocate(&self.file, item_size, self.labels.n_rows()),
            codes: self.labels.target().codes().unwrap_or_default(),
            cursors: self.class_starts.clone(),
        }
    }
}

impl ClassWriter<'_> {
    /// Writes the items of the next rows.
    pub fn write_rows<T: Pod>(&mut self, items: impl ExactSizeIterator<Item = T>) -> Result<()> {
        let mut sorted = vec![T::zeroed(); items.len()];
        let ends = match self.codes.split_off(..items.len()) {
            Some(codes) => sort_by_class(codes, self.cursors.len(), items, &mut sorted),
            None => {
                sorted.iter_mut().zip(items).for_each(|(output, item)| *output = item);
                vec![sorted.len()]
            }
        };
        let mut start = 0;
        for (cursor, end) in self.cursors.iter_mut().zip(ends) {
            let items = &sorted[std::mem::replace(&mut start, end)..end];
            self.column.write(*cursor, items)?;
            *cursor += items.len();
        }
        Ok(())
    }
}
