//! A mutable copy of a tree whose leaves store their training rows, for subtree raising.

use std::ops::Range;

use arboret_tree::{Stats, Summary, Tree, TreeBuilder, WeightedRow};

use super::distribution::{ClassDistribution, merge_duplicates};
use crate::Result;
use crate::encoded_dataset::EncodedDataset;
use crate::subtree::copy_explicit_values;

#[derive(Clone, Default)]
pub struct Node {
    /// The node of the original tree whose split this node applies.
    source: usize,
    pub children: Range<usize>,
    /// Empty in an internal node.
    rows: Vec<WeightedRow>,
    /// Whether the subtree has been pruned for its current rows. If so, `distribution` and
    /// `estimated_errors` are valid.
    pub is_finalized: bool,
    pub distribution: ClassDistribution,
    pub estimated_errors: f64,
}

pub struct WorkingTree<'a> {
    original: &'a Tree,
    data: &'a EncodedDataset<'a>,
    pub nodes: Vec<Node>,
    /// Whether some split can turn a training row into fractional instances. If so, adding rows to
    /// a subtree changes the fractions of the rows that are already in it.
    pub has_fractional_instances: bool,
}

impl<'a> WorkingTree<'a> {
    pub fn new(original: &'a Tree, data: &'a EncodedDataset<'a>) -> Self {
        let create_node =
            |source| Node { source, children: original.children(source), ..Node::default() };
        let nodes = (0..original.n_nodes()).map(create_node).collect();
        let has_fractional_instances = has_fractional_instances(original, data);
        let mut tree = Self { original, data, nodes, has_fractional_instances };
        let rows =
            data.iter_active_rows().map(|row| WeightedRow { row, weight: data.weights[row] });
        tree.insert_rows(0, rows.collect());
        tree
    }

    /// The class code and weight of each of `rows`.
    pub fn iter_classes(&self, rows: &[WeightedRow]) -> impl Iterator<Item = (u32, f64)> {
        rows.iter().map(|&WeightedRow { row, weight }| (self.data.targets[row] as u32, weight))
    }

    /// The class distribution of a leaf, or of a node whose children are finalized.
    pub fn compute_distribution(&self, node: usize) -> ClassDistribution {
        let Node { children, rows, .. } = &self.nodes[node];
        let children = self.nodes[children.clone()].iter();
        let child_classes = children.flat_map(|child| child.distribution.iter());
        self.iter_classes(rows).chain(child_classes).collect()
    }

    /// Copies the rows in the subtrees of `roots`.
    pub fn collect_rows(&self, roots: impl IntoIterator<Item = usize>) -> Vec<WeightedRow> {
        let nodes = self.list_subtree_nodes(roots).into_iter();
        self.merge_instances(nodes.flat_map(|node| &self.nodes[node].rows).copied().collect())
    }

    /// Removes and returns the rows in the subtree of `root`.
    pub fn drain_rows(&mut self, root: usize) -> Vec<WeightedRow> {
        let mut drained = Vec::new();
        for node in self.list_subtree_nodes([root]) {
            let mut rows = std::mem::take(&mut self.nodes[node].rows);
            // Append the shorter list to the longer one.
            if rows.len() > drained.len() {
                std::mem::swap(&mut drained, &mut rows);
            }
            drained.append(&mut rows);
            self.nodes[node].is_finalized = false;
        }
        self.merge_instances(drained)
    }

    pub fn replace_with_leaf(&mut self, node: usize) {
        self.nodes[node].rows = self.drain_rows(node);
        self.nodes[node].children = 0..0;
    }

    /// Routes `rows` from `root` to its leaves, and stores them there.
    pub fn insert_rows(&mut self, root: usize, rows: Vec<WeightedRow>) {
        let mut visited = Vec::new();
        self.route_rows(root, rows, |node, rows| visited.push((node, rows)));
        for (node, mut rows) in visited {
            self.nodes[node].rows.append(&mut rows);
            self.nodes[node].is_finalized = false;
        }
    }

    /// Calls `visit(node, leaf_rows)` for each node that some of `rows` reach from `root`.
    /// `leaf_rows` is empty for an internal node.
    pub fn route_rows(
        &self,
        root: usize,
        rows: Vec<WeightedRow>,
        mut visit: impl FnMut(usize, Vec<WeightedRow>),
    ) {
        let mut stack = vec![(root, rows)];
        while let Some((node, rows)) = stack.pop() {
            let Node { source, ref children, .. } = self.nodes[node];
            match self.original.feature(source).filter(|_| !children.is_empty()) {
                Some(feature) => {
                    let branches = children.clone().zip(self.partition_rows(source, feature, rows));
                    stack.extend(branches.filter(|(_, rows)| !rows.is_empty()));
                    visit(node, Vec::new());
                }
                None => visit(node, rows),
            }
        }
    }

    /// As [`Tree::partition_rows`], except that the fractions for missing values are re-estimated
    /// from `rows`. The fractions in the original tree are stale once a subtree is raised.
    fn partition_rows(
        &self,
        source: usize,
        feature: usize,
        mut rows: Vec<WeightedRow>,
    ) -> Vec<Vec<WeightedRow>> {
        let get_value = |row| self.data.rows.get(row, feature);
        let mut missing_rows = Vec::new();
        if self.has_fractional_instances {
            missing_rows.extend(rows.extract_if(.., |instance| {
                self.original.is_fractional(source, get_value(instance.row))
            }));
        }
        let mut branches = self.original.partition_rows(source, &rows, get_value);
        if !missing_rows.is_empty() {
            distribute_missing_rows(&missing_rows, &mut branches);
        }
        branches
    }

    /// `roots` and their descendants, in breadth-first order.
    fn list_subtree_nodes(&self, roots: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let (mut nodes, mut index) = (Vec::from_iter(roots), 0);
        while let Some(&node) = nodes.get(index) {
            nodes.extend(self.nodes[node].children.clone());
            index += 1;
        }
        nodes
    }

    /// Merges the fractional instances of each row into one.
    fn merge_instances(&self, mut rows: Vec<WeightedRow>) -> Vec<WeightedRow> {
        if self.has_fractional_instances {
            merge_duplicates(
                &mut rows,
                |entry| entry.row,
                |first, next| first.weight += next.weight,
            );
        }
        rows
    }

    /// Builds the pruned tree. The root must be finalized. A leaf of the original tree keeps its
    /// explicit value, even if subtree raising has added rows to it.
    pub fn build_tree(&self) -> Result<Tree> {
        let mut builder =
            TreeBuilder::new(self.original.schema().clone(), self.original.criterion().clone())?;
        let mut stack = vec![(0, 0)];
        while let Some((node, copy)) = stack.pop() {
            let Node { source, children, rows, distribution, .. } = &self.nodes[node];
            if let Some(split) = self.original.split(*source).filter(|_| !children.is_empty()) {
                stack.extend(children.clone().zip(builder.split(copy, &split)?));
            } else {
                let (codes, weights): (Vec<_>, Vec<_>) = distribution.iter().unzip();
                let stats = Stats::Classes { codes: &codes, weights: &weights };
                builder.leaf(copy, Summary { rows: rows.len(), stats })?;
            }
        }
        let mut pruned = builder.finish()?;
        if self.original.has_explicit_values() {
            let get_children = |node: usize| self.nodes[node].children.clone();
            let summaries = self.original.summaries();
            let get_value = |node: usize| {
                self.original.copy_explicit_outputs(self.nodes[node].source, &summaries)
            };
            copy_explicit_values(&mut pruned, get_children, get_value)?;
        }
        Ok(pruned)
    }
}

/// Appends a fractional instance of each of `missing_rows` to each branch, in proportion to the
/// branch's weight, or uniformly if all `branches` are empty.
fn distribute_missing_rows(missing_rows: &[WeightedRow], branches: &mut [Vec<WeightedRow>]) {
    let sum_weights = |rows: &[WeightedRow]| rows.iter().map(|entry| entry.weight).sum::<f64>();
    let known_weight: f64 = branches.iter().map(|branch| sum_weights(branch)).sum();
    let uniform = 1.0 / branches.len() as f64;
    for branch in branches.iter_mut().filter(|branch| known_weight == 0.0 || !branch.is_empty()) {
        let fraction =
            if known_weight > 0.0 { sum_weights(branch) / known_weight } else { uniform };
        let instances = (missing_rows.iter())
            .map(|&WeightedRow { row, weight }| WeightedRow { row, weight: weight * fraction });
        branch.extend(instances.filter(|instance| instance.weight > 0.0));
    }
}

/// Whether some row of `data` has a missing value in a feature with a fractional split.
fn has_fractional_instances(tree: &Tree, data: &EncodedDataset<'_>) -> bool {
    let mut is_checked = vec![false; tree.schema().features().len()];
    let splits = (0..tree.n_nodes()).filter_map(|node| Some((node, tree.feature(node)?)));
    splits
        .filter(|&(node, _)| tree.is_fractional(node, f64::NAN))
        .filter(|&(_, feature)| !std::mem::replace(&mut is_checked[feature], true))
        .any(|(node, feature)| {
            data.iter_active_rows().any(|row| tree.is_fractional(node, data.rows.get(row, feature)))
        })
}
