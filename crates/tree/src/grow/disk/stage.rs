//! Splits the large nodes of one table, and distributes its rows to the tables of the rest.

use std::cell::OnceCell;
use std::sync::Arc;

use arboret_disk::ScratchFile;
use arboret_model::Summary;

use super::node_table::{NodeTable, Selection};
use super::partition::DiskSplit;
use super::root::{EXCLUDED_TAG, ROOT_TAG};
use crate::Result;
use crate::grow::draft::TreeDraft;
use crate::grow::node_splitter::NodeInfo;
use crate::node_rows::NodeRows;
use crate::objective::{AnyObjective, LeafBuffers};
use crate::search::{BestSplit, RowsSummary, StreamedNode, TreeContext, search_on_disk};
use crate::store::disk::{
    Destination, Records, ScanPlan, StoredColumn, distribute_rows, retag_rows,
};

/// The rows of one node of a stage.
pub struct TaggedRows {
    tag: u8,
    records: Records,
    pub summary: RowsSummary,
}

/// A node that its stage does not split.
struct RemainingNode {
    info: NodeInfo,
    tag: u8,
    row_count: usize,
}

/// What the stages of a tree have in common.
#[derive(Clone, Copy)]
pub struct Stage<'a> {
    pub tree: &'a TreeContext<'a>,
    pub objective: &'a AnyObjective,
    pub plan: &'a ScanPlan<'a>,
    /// A table of up to this many rows fits in memory.
    pub max_loaded_rows: usize,
    /// Whether the nodes that fit may keep their stage's table, and so its file, open.
    pub allows_selections: bool,
    /// It holds all the tables that fit, so that their number does not exhaust the file descriptors.
    pub small_table_file: &'a Arc<ScratchFile>,
}

impl TaggedRows {
    /// The rows of `records` that have [`ROOT_TAG`].
    pub fn select_root(records: &Records, tags: &[u8], plan: &ScanPlan<'_>) -> Result<Self> {
        match tags.contains(&EXCLUDED_TAG) {
            true => Self::select(records, tags, [ROOT_TAG], plan).map(|[root]| root),
            false => Ok(Self {
                tag: ROOT_TAG,
                records: records.clone(),
                summary: RowsSummary::new(records, plan)?,
            }),
        }
    }

    /// For each of `selected`, the rows of `records` that have that tag.
    fn select<const N: usize>(
        records: &Records,
        tags: &[u8],
        selected: [u8; N],
        plan: &ScanPlan<'_>,
    ) -> Result<[Self; N]> {
        let file = plan.create_file()?;
        let destinations = selected.map(|tag| Destination { tag, file: file.clone() });
        let tables = distribute_rows(&records.columns, tags, &destinations, plan)?;
        let summarize = |((row_count, columns), tag)| {
            let records =
                Records { row_count, columns, optional_columns: records.optional_columns };
            Ok(Self { tag, summary: RowsSummary::new(&records, plan)?, records })
        };
        let rows = tables.into_iter().zip(selected).map(summarize).collect::<Result<Vec<_>>>()?;
        Ok(rows.try_into().unwrap_or_else(|_| unreachable!("each tag has one table")))
    }
}

impl Stage<'_> {
    /// Grows the top of the subtree of `table`, whose node has the rows `root`, into `draft`.
    /// Returns the tables of the nodes that remain.
    pub fn split_table(
        self,
        table: NodeTable,
        mut tags: Vec<u8>,
        root: TaggedRows,
        draft: &mut TreeDraft,
    ) -> Result<Vec<NodeTable>> {
        let max_remaining_rows = self.max_loaded_rows.max(self.count_rows_to_copy(&table));
        let (mut pending, mut remaining, mut next_tag) =
            (vec![(table.info, root)], Vec::new(), ROOT_TAG + 1);
        while let Some((info, rows)) = pending.pop() {
            let row_count = rows.records.row_count;
            if rows.summary.is_pure || !self.tree.constraints.allows_split(row_count, info.depth) {
                self.push_leaf(info.index, &rows, draft)?;
            } else if row_count <= max_remaining_rows || next_tag == EXCLUDED_TAG {
                remaining.push(RemainingNode { info, tag: rows.tag, row_count });
            } else if let Some((best, column)) =
                self.search_node(&table, &tags, info.seed, &rows)?
            {
                let split =
                    DiskSplit { tree: self.tree, best: &best, column: &column, plan: self.plan };
                let sides = split.find_sides(&rows.records)?;
                let [left, right] =
                    TaggedRows::select(&rows.records, &sides.branches, [0, 1], self.plan)?;
                let is_right_heavier = right.summary.total_weight > left.summary.total_weight;
                let (test, missing_right) = sides.test.describe_split(
                    &best,
                    sides.scan,
                    sides.adjacent_rows,
                    is_right_heavier,
                );
                let first_child =
                    draft.push_binary_split(info.index, best.feature.column, test, missing_right);
                retag_rows(&mut tags, [rows.tag, next_tag], &sides.branches, self.plan);
                pending.push((
                    info.create_child(first_child, 0),
                    TaggedRows { tag: rows.tag, ..left },
                ));
                pending.push((
                    info.create_child(first_child, 1),
                    TaggedRows { tag: next_tag, ..right },
                ));
                next_tag += 1;
            } else {
                self.push_leaf(info.index, &rows, draft)?;
            }
        }
        self.create_tables(&table, tags, &remaining)
    }

    fn create_tables(
        self,
        table: &NodeTable,
        tags: Vec<u8>,
        nodes: &[RemainingNode],
    ) -> Result<Vec<NodeTable>> {
        /// Reading a table this many times is faster than copying it once.
        const MAX_SELECTIONS: usize = 8;
        let is_small = |node: &RemainingNode| node.row_count <= self.max_loaded_rows;
        if self.allows_selections && nodes.len() <= MAX_SELECTIONS && nodes.iter().all(is_small) {
            let tags = Arc::new(tags);
            let select_node = |&RemainingNode { info, tag, row_count }| NodeTable {
                info,
                features: table.features.clone(),
                records: table.records.clone(),
                selection: Some(Selection { tags: tags.clone(), tag, row_count }),
            };
            return Ok(nodes.iter().map(select_node).collect());
        }
        let create_destination = |node: &RemainingNode| {
            let file = if is_small(node) {
                self.small_table_file.clone()
            } else {
                self.plan.create_file()?
            };
            Ok(Destination { tag: node.tag, file })
        };
        let destinations = nodes.iter().map(create_destination).collect::<Result<Vec<_>>>()?;
        let columns = [&table.features[..], &table.records.columns].concat();
        let copies = distribute_rows(&columns, &tags, &destinations, self.plan)?;
        let create_table = |(node, (row_count, mut features)): (&RemainingNode, (_, Vec<_>))| {
            let columns = features.split_off(table.features.len());
            let records = Records { row_count, columns, ..table.records };
            NodeTable { info: node.info, features, records, selection: None }
        };
        Ok(nodes.iter().zip(copies).map(create_table).collect())
    }

    /// The size below which a node is better moved to a table of its own. Splitting it here scans its
    /// sampled features and the tags of the whole `table`. Moving it reads and writes all its features.
    fn count_rows_to_copy(self, table: &NodeTable) -> usize {
        let scanned_count =
            (self.tree.constraints.sampled_feature_count + 2).min(table.features.len());
        table.records.row_count * scanned_count / (3 * table.features.len())
    }

    fn search_node(
        self,
        table: &NodeTable,
        tags: &[u8],
        seed: u64,
        rows: &TaggedRows,
    ) -> Result<Option<(BestSplit, StoredColumn)>> {
        let node =
            StreamedNode::new(self.tree, self.objective, &rows.records, &rows.summary, self.plan)?;
        search_on_disk(self.tree, &node, seed, |features| {
            let columns = Vec::from_iter(
                features.iter().map(|&feature| table.features[feature as usize].clone()),
            );
            if rows.records.row_count == tags.len() {
                return Ok(columns);
            }
            let destination = Destination { tag: rows.tag, file: self.plan.create_file()? };
            Ok(distribute_rows(&columns, tags, &[destination], self.plan)?.swap_remove(0).1)
        })
    }

    fn push_leaf(self, node: usize, rows: &TaggedRows, draft: &mut TreeDraft) -> Result<()> {
        let (TaggedRows { records, summary, .. }, error, mut buffers) =
            (rows, OnceCell::new(), LeafBuffers::default());
        let stats = if records.optional_columns.has_values {
            self.objective.summarize_values(records.list_items(self.plan, &error, |rows| {
                (0..rows.len).map(|index| (rows.values[index], rows.get_weight(index))).collect()
            }))
        } else if let [class] = summary.classes[..] {
            buffers.sum_sorted_classes([(class, summary.total_weight)].into_iter())
        } else {
            buffers.sum_sorted_classes(records.list_items(
                self.plan,
                &error,
                |rows: &mut NodeRows| {
                    (0..rows.len)
                        .map(|index| (rows.get_class(index), rows.get_weight(index)))
                        .collect()
                },
            ))
        };
        draft.builder.push_leaf(node, Summary { rows: records.row_count, stats });
        error.into_inner().map_or(Ok(()), Err)
    }
}
