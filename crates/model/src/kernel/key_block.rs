//! Converts a block of rows to keys, and runs the kernel on it.

use std::ops::Range;

use arboret_data::{Field, Float, Kind, Rows, Schema, SparseMatrix, with_array};
use fearless_simd::{Level, dispatch};
use ndarray::{ArrayView2, s};

use super::key::{MISSING_KEY, UNKNOWN_KEY, encode_category, encode_number, encode_value};
use super::leaves::prefetch_means;
use super::lockstep::{
    KeySource, LeafAddress, ResumeBuffers, TARGET_TRAVERSALS, TraversalStart, TraversalState,
    descend, resume,
};
use super::sparse_block::SparseBlock;
use super::tree::Tree;
use crate::Result;

/// The keys of consecutive rows, and the kernel's scratch buffers.
///
/// Row indices are relative to the start of the block. Methods panic if a tree has another
/// feature count than `schema`, or a row is out of range.
pub struct KeyBlock<'a> {
    schema: &'a Schema,
    rows: Rows<'a>,
    range: Range<usize>,
    precomputes_keys: bool,
    /// Routes the rows if they are very sparse.
    sparse: Option<Box<SparseBlock<'a>>>,
    /// In row-major order. Empty unless `precomputes_keys`.
    keys: Vec<u64>,
    has_missing: bool,
    has_unknown: bool,
    /// Whether each row has an unknown category. Empty unless `has_unknown`.
    is_unknown_row: Vec<bool>,
    states: Vec<TraversalState>,
    replacement_keys: Vec<u64>,
    leaves: Vec<LeafAddress>,
}

/// The [`KeySource`] of a block. A macro borrows only the fields that it reads.
macro_rules! borrow_source {
    ($block:ident) => {
        KeySource {
            feature_count: $block.schema.features().len(),
            keys: &$block.keys,
            has_missing: $block.has_missing,
            has_unknown: $block.has_unknown,
            get_value: |row, feature| $block.rows.get($block.range.start + row, feature),
        }
    };
}

impl<'a> KeyBlock<'a> {
    /// An empty block of `rows`, for use with `tree_count` trees.
    pub fn new(schema: &'a Schema, rows: &'a Rows<'_>, tree_count: usize) -> Self {
        /// A traversal reads few features, so beyond this ratio it is faster to convert on demand.
        const MAX_FEATURES_PER_TREE: usize = 100;
        let very_sparse =
            rows.as_sparse().filter(|matrix| SparseBlock::select_size(matrix).is_some());
        Self {
            schema,
            rows: rows.view(),
            range: 0..0,
            precomputes_keys: match rows.as_sparse() {
                Some(_) => very_sparse.is_none(),
                None => schema.features().len() <= MAX_FEATURES_PER_TREE * tree_count,
            },
            sparse: very_sparse.map(|matrix| Box::new(SparseBlock::new(matrix))),
            keys: Vec::new(),
            has_missing: false,
            has_unknown: false,
            is_unknown_row: Vec::new(),
            states: Vec::new(),
            replacement_keys: Vec::new(),
            leaves: Vec::new(),
        }
    }

    /// The loaded rows.
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// Replaces the loaded rows with those in `range`.
    pub fn load(&mut self, range: Range<usize>) {
        self.range = range.clone();
        if let Some(sparse) = &mut self.sparse {
            return sparse.load(range);
        } else if !self.precomputes_keys {
            return;
        }
        self.keys.resize(range.len() * self.schema.features().len(), 0);
        let (schema, keys) = (self.schema, &mut self.keys);
        (self.has_missing, self.has_unknown) = with_array!(&self.rows, array => {
            let values = array.slice(s![range, ..]);
            dispatch!(Level::new(), _simd => encode_rows(schema, values, keys))
        }, matrix => encode_sparse_rows(schema, matrix, range, keys));
        self.is_unknown_row.clear();
        if self.has_unknown {
            let rows = self.keys.chunks(schema.features().len());
            self.is_unknown_row.extend(rows.map(|keys| keys.contains(&UNKNOWN_KEY)));
        }
    }

    /// The leaf of `tree` that each of the loaded `rows` reaches.
    #[inline]
    pub fn find_leaves(
        &mut self,
        tree: &Tree,
        rows: impl ExactSizeIterator<Item = usize> + Clone,
    ) -> impl Iterator<Item = usize> {
        let row_count = rows.len();
        if row_count > 0 {
            self.descend(std::slice::from_ref(tree), rows);
        }
        self.leaves[..row_count].iter().map(move |leaf| leaf.to_index(tree))
    }

    /// The leaf of `tree` that each of `starts` reaches, with its value substituted for `feature`.
    #[inline]
    pub fn find_leaves_from<S: ExactSizeIterator<Item = TraversalStart>>(
        &mut self,
        tree: &Tree,
        feature: usize,
        starts: S,
    ) -> Result<impl Iterator<Item = usize>> {
        let count = starts.len();
        self.ensure_capacity(count);
        self.replacement_keys.resize(self.states.len(), 0);
        let buffers = ResumeBuffers {
            states: &mut self.states,
            replacement_keys: &mut self.replacement_keys,
            leaves: &mut self.leaves,
        };
        resume(tree, feature, starts, self.range.len(), borrow_source!(self), buffers)?;
        Ok(self.leaves[..count].iter().map(move |leaf| leaf.to_index(tree)))
    }

    /// Adds the outputs of `tree` for `rows` to `sums`, which is row-major over the whole block.
    #[inline]
    pub fn add_tree_outputs(
        &mut self,
        tree: &Tree,
        rows: impl ExactSizeIterator<Item = usize> + Clone,
        sums: &mut [f64],
    ) {
        let width = self.schema.n_outputs();
        if tree.has_fractional_splits() {
            return rows.for_each(|row| {
                let get_feature = |feature| self.rows.get(self.range.start + row, feature);
                tree.add_fractional_outputs(get_feature, &mut sums[row * width..][..width]);
            });
        }
        self.descend(std::slice::from_ref(tree), rows.clone());
        tree.add_leaf_values(rows.zip(self.leaves.iter().copied()), width, sums);
    }

    /// As [`add_tree_outputs`](Self::add_tree_outputs), for each of `trees` in order.
    pub fn add_outputs(
        &mut self,
        trees: &[Tree],
        rows: impl ExactSizeIterator<Item = usize> + Clone,
        sums: &mut [f64],
    ) {
        let (row_count, width) = (rows.len(), self.schema.n_outputs());
        for group in trees.chunks(TARGET_TRAVERSALS.div_ceil(row_count.max(1))) {
            if row_count == 0 || group.iter().any(Tree::has_fractional_splits) {
                group.iter().for_each(|tree| self.add_tree_outputs(tree, rows.clone(), sums));
                continue;
            }
            self.descend(group, rows.clone());
            prefetch_means(group, &self.leaves, row_count);
            for (tree, leaves) in group.iter().zip(self.leaves.chunks(row_count)) {
                tree.add_leaf_values(rows.clone().zip(leaves.iter().copied()), width, sums);
            }
        }
    }

    #[inline]
    fn ensure_capacity(&mut self, traversal_count: usize) {
        let capacity = self.states.len().max(traversal_count);
        self.states.resize(capacity, TraversalState::UNUSED);
        self.leaves.resize(capacity, LeafAddress::default());
    }

    #[inline]
    fn descend(&mut self, trees: &[Tree], rows: impl ExactSizeIterator<Item = usize> + Clone) {
        self.ensure_capacity(trees.len() * rows.len());
        if let Some(sparse) = &mut self.sparse {
            let rows = Vec::from_iter(rows);
            return sparse.descend(trees, &rows, &mut self.states, &mut self.leaves);
        } else if self.has_unknown && trees.len() == 1 {
            return self.descend_unknown_separately(trees, &Vec::from_iter(rows));
        }
        descend(trees, rows, &borrow_source!(self), &mut self.states, &mut self.leaves);
    }

    /// As [`descend`](Self::descend), for one tree. The routing rule for unknown categories is much
    /// slower, so only the rows that have one use it.
    #[inline(never)]
    fn descend_unknown_separately(&mut self, tree: &[Tree], rows: &[usize]) {
        let mut group_leaves = vec![LeafAddress::default(); rows.len()];
        for has_unknown in [false, true] {
            let is_in_group = |row: &usize| self.is_unknown_row[*row] == has_unknown;
            let group: Vec<usize> = rows.iter().copied().filter(is_in_group).collect();
            if group.is_empty() {
                continue;
            }
            let source = KeySource { has_unknown, ..borrow_source!(self) };
            descend(tree, group.iter().copied(), &source, &mut self.states, &mut group_leaves);
            let outputs = self.leaves.iter_mut().zip(rows).filter(|(_, row)| is_in_group(row));
            outputs.zip(&group_leaves).for_each(|((output, _), leaf)| *output = *leaf);
        }
    }
}

/// Writes the keys of `values` in row-major order. Returns whether any is [`MISSING_KEY`], and
/// whether any is [`UNKNOWN_KEY`].
#[inline(always)]
fn encode_rows<T: Float>(
    schema: &Schema,
    values: ArrayView2<'_, T>,
    keys: &mut [u64],
) -> (bool, bool) {
    // Encode contiguous input as numbers in one vectorized pass, then overwrite the categories.
    let contiguous = values.to_slice();
    let mut has_nan = false;
    for (key, value) in keys.iter_mut().zip(contiguous.unwrap_or_default()) {
        *key = encode_number(value.widen());
        has_nan |= value.widen().is_nan();
    }
    let is_numeric = |field: &Field| field.kind.categories().is_none();
    if contiguous.is_some() && schema.features().iter().all(is_numeric) {
        return (has_nan, false);
    }
    let mut has_categories = false;
    for (feature, field) in schema.features().iter().enumerate() {
        let cells = keys.chunks_exact_mut(values.ncols()).zip(values.column(feature));
        let cells = cells.map(|(row, value)| (&mut row[feature], value.widen()));
        has_categories |= field.kind.categories().is_some();
        match &field.kind {
            Kind::Categorical(categories) => {
                let cardinality = categories.len();
                cells.for_each(|(key, value)| *key = encode_category(value, cardinality));
            }
            kind @ Kind::Ordinal(_) => {
                cells.for_each(|(key, value)| *key = encode_value(kind, value));
            }
            _ if contiguous.is_some() => {}
            _ => cells.for_each(|(key, value)| *key = encode_number(value)),
        }
    }
    // A fold has no early exit, so it is vectorized.
    let contains = |special| keys.iter().fold(false, |found, &key| found | (key == special));
    (contains(MISSING_KEY), has_categories && contains(UNKNOWN_KEY))
}

/// As [`encode_rows`], for the rows in `range` of a sparse matrix.
fn encode_sparse_rows(
    schema: &Schema,
    matrix: &SparseMatrix<'_>,
    range: Range<usize>,
    keys: &mut [u64],
) -> (bool, bool) {
    let fields = schema.features();
    let zero_keys = Vec::from_iter(fields.iter().map(|field| encode_value(&field.kind, 0.0)));
    let has_categories = fields.iter().any(|field| field.kind.categories().is_some());
    let (mut has_missing, mut has_unknown) = (false, zero_keys.contains(&UNKNOWN_KEY));
    for (row, keys) in range.zip(keys.chunks_exact_mut(fields.len())) {
        keys.copy_from_slice(&zero_keys);
        for (feature, value) in matrix.get_row(row).iter() {
            let key = match has_categories {
                true => encode_value(&fields[feature].kind, value),
                false => encode_number(value),
            };
            keys[feature] = key;
            has_missing |= key == MISSING_KEY;
            has_unknown |= key == UNKNOWN_KEY;
        }
    }
    (has_missing, has_unknown)
}
