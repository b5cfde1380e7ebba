//! Grows the subtrees of the tables that fit in memory.

use std::sync::{Mutex, PoisonError};

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::node_table::NodeTable;
use crate::Result;
use crate::grow::draft::TreeDraft;
use crate::grow::node_splitter::NodeInfo;
use crate::grow::settings::Settings;
use crate::search::TreeContext;
use crate::store::disk::DiskFeatures;

/// The part of a tree that is grown, and the tables of the rest.
pub struct PartialTree {
    /// The rows of its deferred thresholds are those of the dataset.
    pub draft: TreeDraft,
    pub tables: Vec<NodeTable>,
}

impl PartialTree {
    pub fn count_pending_rows(&self) -> usize {
        self.tables.iter().map(NodeTable::count_node_rows).sum()
    }
}

pub struct SubtreeGrower<'a> {
    pub settings: &'a Settings<'a>,
    pub tree: &'a TreeContext<'a>,
    pub features: &'a DiskFeatures,
}

impl SubtreeGrower<'_> {
    /// Grows the subtrees of the tables of `partial` until none remains or the
    /// tree has grown by over `max_added_bytes`.
    pub fn grow_subtrees(
        &self,
        partial: &mut PartialTree,
        worker_count: usize,
        max_added_bytes: usize,
    ) -> Result<()> {
        let max_bytes = partial.draft.count_heap_bytes().saturating_add(max_added_bytes);
        let partial = Mutex::new(partial);
        let lock = || partial.lock().unwrap_or_else(PoisonError::into_inner);
        let take_table = || {
            let mut partial = lock();
            (partial.draft.count_heap_bytes() <= max_bytes).then(|| partial.tables.pop())?
        };
        (0..worker_count).into_par_iter().try_for_each(|_| {
            while let Some(table) = take_table() {
                let table = table.apply_selection(self.settings.instruction_set);
                let subtree = self.grow_subtree(&table).inspect_err(|_| lock().tables.clear())?;
                lock().draft.graft_subtree(table.info.index, &subtree);
            }
            Ok(())
        })
    }

    fn grow_subtree(&self, table: &NodeTable) -> Result<TreeDraft> {
        let (settings, row_count) = (self.settings, table.records.row_count);
        let (features, ranks) = self.features.load_rows(
            &table.features,
            row_count,
            settings.constraints.sampled_feature_count,
        )?;
        // The padding of a used workspace would hold row indices that this table may not have.
        let mut workspace = settings.create_workspace();
        let root = workspace.get_root();
        root.info = NodeInfo { index: 0, ..table.info };
        table.records.read_rows(0..row_count, &mut root.rows)?;
        root.rows.ids[..row_count].iter_mut().zip(0..).for_each(|(id, index)| *id = index);
        dispatch!(settings.instruction_set, simd => root.rows.update_total_weight(simd));
        let tree = TreeContext { features: &features, ranks: &ranks, ..*self.tree };
        workspace.grow_subtree(&tree, settings.order, None)?;
        let (mut draft, mut ids) = (workspace.splitter.draft, vec![0; row_count]);
        table.records.get_ids().read(0, &mut ids)?;
        for threshold in &mut draft.deferred_thresholds {
            threshold.adjacent_rows = threshold.adjacent_rows.map(|index| ids[index as usize]);
        }
        Ok(draft)
    }
}
