//! Routes a block of very sparse rows, without computing a key for each value.
//!
//! The **zero path** of a node is the path of a row whose values are all 0. In a tree that was
//! fitted on sparse data it can have thousands of nodes, and few rows leave it at each. So a
//! **group** of rows descends it together: each node visits only the block's entries in its own
//! column, and the rows that take another branch form a new group. The rows of a small group
//! descend one at a time.

use std::ops::Range;

use arboret_data::{Levels, SparseMatrix};

use super::key::encode_number;
use super::lockstep::{KeySource, LeafAddress, TraversalState, descend};
use super::node::{RoutingCases, SplitEncoding};
use super::tree::Tree;

/// With fewer rows, a step of each row is faster than a scan of a column.
const MIN_GROUP_ROWS: usize = 4;
/// A smaller block is not transposed.
const MIN_TRANSPOSED_ROWS: usize = 32;
/// The node of a row that is not being routed.
const NO_NODE: u32 = u32::MAX;

/// Consecutive rows of a matrix. A row index is relative to the first.
struct BlockRows<'a> {
    matrix: SparseMatrix<'a>,
    start: usize,
    /// A Bloom filter of each row's stored features, with one hash: the low bits of the feature.
    filters: Vec<u64>,
    /// A power of two.
    words_per_row: usize,
}

impl BlockRows<'_> {
    #[inline(always)]
    fn get_word_index(&self, row: usize, feature: usize) -> usize {
        row * self.words_per_row + ((feature / 64) & (self.words_per_row - 1))
    }

    #[inline(always)]
    fn get_value(&self, row: usize, feature: usize) -> f64 {
        match self.filters[self.get_word_index(row, feature)] >> (feature % 64) & 1 {
            0 => 0.0,
            _ => self.matrix.get_row(self.start + row).get(feature),
        }
    }
}

pub struct SparseBlock<'a> {
    rows: BlockRows<'a>,
    /// The block in CSC format, unless it has few rows.
    columns: Option<SparseMatrix<'static>>,
    /// The node that each row has reached. For a row in a group, it is the group's first node.
    nodes: Vec<u32>,
    /// The pending groups: each one's first node and its range of `group_rows`.
    groups: Vec<(u32, Range<usize>)>,
    group_rows: Vec<u32>,
}

impl<'a> SparseBlock<'a> {
    /// The best number of rows in a block of `matrix`. It is `None` if `matrix` is so dense that
    /// computing every key is faster.
    pub fn select_size(matrix: &SparseMatrix<'_>) -> Option<usize> {
        const MAX_KEYS_PER_ENTRY: usize = 32;
        const BLOCK_ENTRIES: usize = 1 << 18;
        const MAX_ROWS: usize = 1 << 14;
        let (row_len, feature_count) = (compute_mean_row_len(matrix), matrix.n_features());
        // Transposing a block takes time for each feature.
        let size = (BLOCK_ENTRIES.max(feature_count) / row_len).clamp(64, MAX_ROWS);
        (feature_count > MAX_KEYS_PER_ENTRY * row_len).then_some(size)
    }

    pub fn new(matrix: &SparseMatrix<'a>) -> Self {
        const FILTER_BITS_PER_ENTRY: usize = 16;
        let bit_count = FILTER_BITS_PER_ENTRY * compute_mean_row_len(matrix);
        let words_per_row = bit_count.div_ceil(64).next_power_of_two();
        let rows =
            BlockRows { matrix: matrix.clone(), start: 0, filters: Vec::new(), words_per_row };
        let (columns, nodes, groups, group_rows) = Default::default();
        Self { rows, columns, nodes, groups, group_rows }
    }

    /// Replaces the loaded rows with those in `range`.
    pub fn load(&mut self, range: Range<usize>) {
        let rows = &mut self.rows;
        rows.start = range.start;
        rows.filters.clear();
        rows.filters.resize(range.len() * rows.words_per_row, 0);
        for row in 0..range.len() {
            for &feature in rows.matrix.get_row(range.start + row).indices() {
                let index = rows.get_word_index(row, feature as usize);
                rows.filters[index] |= 1 << (feature % 64);
            }
        }
        self.nodes.resize(range.len(), NO_NODE);
        // Free the previous block first, to lower the peak memory.
        self.columns = None;
        self.columns = (range.len() >= MIN_TRANSPOSED_ROWS)
            .then(|| rows.matrix.select_rows(&Vec::from_iter(range)).to_csc());
    }

    /// As [`descend`].
    #[inline(never)]
    pub fn descend(
        &mut self,
        trees: &[Tree],
        rows: &[usize],
        states: &mut [TraversalState],
        leaves: &mut [LeafAddress],
    ) {
        if self.columns.is_none() || rows.len() < MIN_GROUP_ROWS {
            let source = KeySource {
                feature_count: self.rows.matrix.n_features(),
                keys: &[],
                has_missing: true,
                has_unknown: true,
                get_value: |row, feature| self.rows.get_value(row, feature),
            };
            return descend(trees, rows.iter().copied(), &source, states, leaves);
        }
        for (tree, leaves) in trees.iter().zip(leaves.chunks_mut(rows.len())) {
            self.descend_tree(tree, rows, leaves);
        }
    }

    fn descend_tree(&mut self, tree: &Tree, rows: &[usize], leaves: &mut [LeafAddress]) {
        self.group_rows.clear();
        for &row in rows {
            // `rows` may have duplicates.
            if std::mem::replace(&mut self.nodes[row], 0) == NO_NODE {
                self.group_rows.push(row as u32);
            }
        }
        self.groups.push((0, 0..self.group_rows.len()));
        while let Some((first_node, range)) = self.groups.pop() {
            // Any later range is that of a finished group.
            self.group_rows.truncate(range.end);
            self.descend_zero_path(tree, first_node, range);
        }
        for (&row, leaf) in rows.iter().zip(leaves) {
            let mut node = self.nodes[row] as usize;
            while let Some(feature) = tree.feature(node) {
                node = find_child(tree, node, self.rows.get_value(row, feature));
            }
            *leaf = LeafAddress::new(tree, node);
        }
        rows.iter().for_each(|&row| self.nodes[row] = NO_NODE);
    }

    /// Advances the group `group_rows[range]` along the zero path of `first_node`, until it is
    /// small or at a leaf. Pushes the groups that leave the path.
    fn descend_zero_path(&mut self, tree: &Tree, first_node: u32, mut range: Range<usize>) {
        /// The time of looking up one row's value, relative to that of scanning an entry.
        const LOOKUP_COST: usize = 4;
        let Self { rows, columns: Some(columns), nodes, groups, group_rows } = self else { return };
        let (mut node, mut row_count) = (first_node as usize, range.len());
        while row_count >= MIN_GROUP_ROWS
            && let Some(feature) = tree.feature(node)
        {
            let (column, zero_child) = (columns.get_column(feature), find_child(tree, node, 0.0));
            let moved_start = group_rows.len();
            let mut move_row = |row: usize, value: f64, nodes: &mut [u32], moved: &mut Vec<u32>| {
                let child = find_child(tree, node, value);
                if child != zero_child {
                    nodes[row] = child as u32;
                    moved.push(row as u32);
                    row_count -= 1;
                }
            };
            if column.indices().len() <= LOOKUP_COST * range.len() {
                for (row, value) in column.iter() {
                    if nodes[row] == first_node {
                        move_row(row, value, nodes, group_rows);
                    }
                }
            } else {
                // The same pass removes the rows that left the group earlier.
                let mut end = range.start;
                for index in range.clone() {
                    let row = group_rows[index] as usize;
                    if nodes[row] == first_node {
                        (group_rows[end], end) = (row as u32, end + 1);
                        move_row(row, rows.get_value(row, feature), nodes, group_rows);
                    }
                }
                range.end = end;
            }
            if group_rows.len() - moved_start >= MIN_GROUP_ROWS {
                push_groups(nodes, group_rows, moved_start, groups);
            }
            node = zero_child;
        }
        for &row in &group_rows[range] {
            if nodes[row as usize] == first_node {
                nodes[row as usize] = node as u32;
            }
        }
    }
}

/// Divides `group_rows[start..]` by their `nodes`, and appends each part to `groups`.
fn push_groups(
    nodes: &[u32],
    group_rows: &mut [u32],
    mut start: usize,
    groups: &mut Vec<(u32, Range<usize>)>,
) {
    let get_node = |row: &u32| nodes[*row as usize];
    let rows = &mut group_rows[start..];
    rows.sort_unstable_by_key(get_node);
    for group in rows.chunk_by(|first, second| get_node(first) == get_node(second)) {
        groups.push((get_node(&group[0]), start..start + group.len()));
        start += group.len();
    }
}

/// As [`Tree::child_for`]. A threshold does not read the schema, which would miss the cache.
#[inline(always)]
fn find_child(tree: &Tree, index: usize, value: f64) -> usize {
    let node = tree.nodes[index];
    if !node.has_encoding(SplitEncoding::Threshold) || value == Levels::UNKNOWN {
        return tree.child_for(index, value);
    }
    let cases = RoutingCases { max_encoding: SplitEncoding::Threshold, has_missing: true };
    index + node.child_offset as usize + usize::from(node.goes_right(encode_number(value), cases))
}

/// The mean number of entries in a row, rounded up to at least 1.
fn compute_mean_row_len(matrix: &SparseMatrix<'_>) -> usize {
    matrix.count_entries().div_ceil(matrix.n_rows().max(1)).max(1)
}
