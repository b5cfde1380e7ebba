//! Permutes the features of a sparse matrix. A row changes only if it has a stored value of the
//! feature or receives one, and it is traversed again only from a node where its path changes.

use std::ops::Range;

use arboret_data::cancellation::unwind_if_cancelled;
use arboret_data::{Rows, SparseMatrix, SparseVector};
use arboret_forest::Result;
use arboret_tree::Tree;
use arboret_tree::model::BatchPredictor;
use rayon::prelude::*;

/// With at most this many values per stored value, dense blocks of rows are faster.
const MAX_DENSE_RATIO: usize = 32;
/// If a tree tests a feature at more nodes, a traversal from the root is faster than checking each.
const MAX_CHECKED_NODES: usize = 16;

/// A node that tests a feature.
#[derive(Clone, Copy)]
struct FeatureTest {
    tree: u32,
    node: u32,
}

/// The leaves of one tree, numbered in depth-first order.
struct LeafOrder {
    /// The numbers of the leaves under each node.
    ranges: Vec<Range<u32>>,
    /// The leaf of each row.
    leaves: Vec<u32>,
}

impl LeafOrder {
    fn new(tree: &Tree, leaves: &[usize]) -> Self {
        let mut ranges = vec![0..1; tree.n_nodes()];
        for node in (0..tree.n_nodes()).rev().filter(|&node| !tree.is_leaf(node)) {
            ranges[node].end = tree.children(node).map(|child| ranges[child].end).sum();
        }
        for node in 0..tree.n_nodes() {
            let mut start = ranges[node].start;
            for child in tree.children(node) {
                ranges[child] = start..start + ranges[child].end;
                start = ranges[child].end;
            }
        }
        Self { ranges, leaves: leaves.iter().map(|&leaf| leaf as u32).collect() }
    }

    fn is_on_path(&self, node: usize, row: usize) -> bool {
        self.ranges[node].contains(&self.ranges[self.leaves[row] as usize].start)
    }
}

pub struct SparsePermuter<'a> {
    trees: &'a [Tree],
    matrix: SparseMatrix<'static>,
    /// For each feature, by tree and then from the root down.
    tests: Vec<Vec<FeatureTest>>,
    leaf_orders: Vec<LeafOrder>,
    /// The sum of the trees' outputs for the original rows, in row-major order.
    sums: Vec<f64>,
}

impl<'a> SparsePermuter<'a> {
    /// A permuter of `rows` of `features`, which it numbers from 0. It is `None` unless `features`
    /// is very sparse.
    pub fn new(trees: &'a [Tree], features: &Rows<'_>, rows: &[usize]) -> Result<Option<Self>> {
        let is_very_sparse = |matrix: &&SparseMatrix<'_>| {
            matrix.n_rows() * matrix.n_features() > MAX_DENSE_RATIO * matrix.count_entries()
        };
        let Some(matrix) = features.as_sparse().filter(is_very_sparse) else { return Ok(None) };
        let matrix = matrix.select_rows(rows);
        let mut tests = vec![Vec::new(); matrix.n_features()];
        for (tree, index) in trees.iter().zip(0..) {
            for node in 0..tree.n_nodes() {
                if let Some(feature) = tree.feature(node) {
                    tests[feature].push(FeatureTest { tree: index, node: node as u32 });
                }
            }
        }
        let input = Rows::from(&matrix);
        let predictor = BatchPredictor::new(trees, &input)?;
        let create_order = |(index, tree)| Ok(LeafOrder::new(tree, &predictor.find_leaves(index)?));
        let leaf_orders = trees.iter().enumerate().map(create_order).collect::<Result<_>>()?;
        let means = predictor.compute_outputs()?;
        let sums = means.values().iter().map(|mean| mean * trees.len() as f64).collect();
        Ok(Some(Self { trees, matrix: matrix.clone(), tests, leaf_orders, sums }))
    }

    /// For each feature, the increase in the total of `compute_loss(row, sums)` when each row takes
    /// the feature's value from `sources[row]`, a permutation of the rows.
    pub fn compute_loss_increases(
        &self,
        sources: &[u32],
        compute_loss: impl Fn(usize, &[f64]) -> f64 + Sync,
    ) -> Vec<f64> {
        let destinations = invert_permutation(sources);
        let width = self.trees[0].schema().n_outputs();
        let compute_increase = |(values, sums): &mut (Vec<f64>, Vec<f64>), feature: usize| {
            if self.tests[feature].is_empty() {
                return 0.0;
            }
            unwind_if_cancelled();
            let mut increase = 0.0;
            for (row, value) in
                list_changes(self.matrix.get_column(feature), sources, &destinations)
            {
                let original_sums = &self.sums[row * width..][..width];
                sums.copy_from_slice(original_sums);
                self.update_sums(row, feature, value, values, sums);
                increase += compute_loss(row, sums) - compute_loss(row, original_sums);
            }
            increase
        };
        let create_scratch = || (vec![0.0; self.tests.len()], vec![0.0; width]);
        (0..self.tests.len()).into_par_iter().map_init(create_scratch, compute_increase).collect()
    }

    /// For each feature, `summarize` of the output sums of all rows when each row takes the
    /// feature's value from `sources[row]`. Its argument is `None` if no tree tests the feature.
    pub fn map_permuted_sums<T: Send>(
        &self,
        sources: &[u32],
        summarize: impl Fn(Option<Vec<f64>>) -> T + Sync,
    ) -> Vec<T> {
        let (destinations, width) =
            (invert_permutation(sources), self.trees[0].schema().n_outputs());
        let summarize_feature = |values: &mut Vec<f64>, feature: usize| {
            summarize((!self.tests[feature].is_empty()).then(|| {
                let (column, mut sums) = (self.matrix.get_column(feature), self.sums.clone());
                for (row, value) in list_changes(column, sources, &destinations) {
                    self.update_sums(
                        row,
                        feature,
                        value,
                        values,
                        &mut sums[row * width..][..width],
                    );
                }
                sums
            }))
        };
        let create_scratch = || vec![0.0; self.tests.len()];
        (0..self.tests.len()).into_par_iter().map_init(create_scratch, summarize_feature).collect()
    }

    /// Updates the `sums` of `row` for a new `value` of `feature`. `values` is all zero before and
    /// after, and has an element for each feature.
    fn update_sums(
        &self,
        row: usize,
        feature: usize,
        value: f64,
        values: &mut [f64],
        sums: &mut [f64],
    ) {
        let (entries, mut is_loaded) = (self.matrix.get_row(row), false);
        for tests in self.tests[feature].chunk_by(|first, second| first.tree == second.tree) {
            let index = tests[0].tree as usize;
            let (tree, order) = (&self.trees[index], &self.leaf_orders[index]);
            let diverges = |&node: &usize| {
                order.is_on_path(node, row) && !order.is_on_path(tree.child_for(node, value), row)
            };
            let start = match tree.has_fractional_splits() || tests.len() > MAX_CHECKED_NODES {
                true => Some(0),
                false => tests.iter().map(|test| test.node as usize).find(diverges),
            };
            let Some(mut node) = start else { continue };
            if !std::mem::replace(&mut is_loaded, true) {
                entries.iter().for_each(|(feature, value)| values[feature] = value);
            }
            let get_new_value = |tested| if tested == feature { value } else { values[tested] };
            let mut add_leaf = |leaf, scale| {
                tree.leaf_value(leaf).iter().for_each(|output| output.add_to(scale, sums));
            };
            if tree.has_fractional_splits() {
                tree.for_each_leaf(|tested| values[tested], |leaf, scale| add_leaf(leaf, -scale));
                tree.for_each_leaf(get_new_value, add_leaf);
                continue;
            }
            while let Some(tested) = tree.feature(node) {
                node = tree.child_for(node, get_new_value(tested));
            }
            if node != order.leaves[row] as usize {
                add_leaf(order.leaves[row] as usize, -1.0);
                add_leaf(node, 1.0);
            }
        }
        if is_loaded {
            entries.indices().iter().for_each(|&feature| values[feature as usize] = 0.0);
        }
    }
}

fn invert_permutation(sources: &[u32]) -> Vec<u32> {
    let mut destinations = vec![0; sources.len()];
    (0..).zip(sources).for_each(|(row, &source)| destinations[source as usize] = row);
    destinations
}

/// Each row that has an entry of `column` or receives one, with its new value.
fn list_changes(
    column: SparseVector<'_>,
    sources: &[u32],
    destinations: &[u32],
) -> impl Iterator<Item = (usize, f64)> {
    let has_entry = move |row: u32| column.indices().binary_search(&row).is_ok();
    let received = column.iter().map(|(source, value)| (destinations[source] as usize, value));
    let cleared = column.iter().filter(move |&(row, _)| !has_entry(sources[row]));
    received.chain(cleared.map(|(row, _)| (row, 0.0)))
}
