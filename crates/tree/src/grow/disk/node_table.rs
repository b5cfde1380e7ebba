//! The rows of a node whose subtree is not yet grown.

use std::sync::Arc;

use fearless_simd::Level;

use super::root::{EXCLUDED_TAG, ROOT_TAG};
use crate::grow::node_splitter::NodeInfo;
use crate::store::disk::{Records, StoredColumn, list_tagged_rows};

pub struct NodeTable {
    pub info: NodeInfo,
    pub features: Vec<StoredColumn>,
    pub records: Records,
    /// `None` if every row of the table is the node's.
    pub selection: Option<Selection>,
}

/// A node's rows in the table of an ancestor.
pub struct Selection {
    pub tags: Arc<Vec<u8>>,
    pub tag: u8,
    pub row_count: usize,
}

impl NodeTable {
    pub fn count_node_rows(&self) -> usize {
        self.selection.as_ref().map_or(self.records.row_count, |selection| selection.row_count)
    }

    /// The tags with which a stage starts on this table.
    pub fn create_tags(&self) -> Vec<u8> {
        let Some(Selection { tags, tag, .. }) = &self.selection else {
            return vec![ROOT_TAG; self.records.row_count];
        };
        tags.iter().map(|other| if other == tag { ROOT_TAG } else { EXCLUDED_TAG }).collect()
    }

    /// A table that reads only the node's rows.
    pub fn apply_selection(mut self, instruction_set: Level) -> Self {
        if let Some(Selection { tags, tag, row_count }) = self.selection.take() {
            let rows = Arc::new(list_tagged_rows(&tags, tag, instruction_set));
            for column in self.features.iter_mut().chain(&mut self.records.columns) {
                *column = column.select_rows(&rows);
            }
            self.records.row_count = row_count;
        }
        self
    }
}
