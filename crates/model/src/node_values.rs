//! The weight and the value of every node, and their hierarchical shrinkage.
//!
//! Hierarchical shrinkage (Agarwal and others, 2022) divides each step from a parent's value to its
//! child's by `1 + strength / weight(parent)`. A shrunk value is thus a weighted mean of the values
//! on the node's path. Two subtrees below one node give that node and its ancestors the same
//! weights, so shrinkage keeps a tree monotonic.
//!
//! A **record** is a node's training weight, followed by some of its outputs before shrinkage. One
//! pass computes the records from the leaves up, and keeps those of the splits. Another shrinks the
//! values from the root down. Each has a queue of about one level of the tree.

use std::collections::VecDeque;
use std::ops::Range;

use arboret_data::memory::try_with_capacity;

use crate::capacity::TREE_SUBJECT;
use crate::{Criterion, Result, Tree};

/// Evaluates `body` with constant bounds for the common ranges, which specialises inlined loops.
macro_rules! with_constant_range {
    ($outputs:ident => $body:expr) => {
        with_constant_range!($outputs => $body, (0, 1), (1, 2), (0, 2))
    };
    ($outputs:ident => $body:expr, $(($start:literal, $end:literal)),*) => {
        match ($outputs.start, $outputs.end) {
            $(($start, $end) => {
                let $outputs = $start..$end;
                $body
            })*
            _ => $body,
        }
    };
}

/// The [value](Tree::get_node_value) of each node of a tree, before any shrinkage.
#[derive(Clone, Debug)]
pub struct NodeValues {
    width: usize,
    /// `width` numbers for each node.
    values: Vec<f64>,
}

impl NodeValues {
    /// Takes one pass over `tree`.
    pub fn new(tree: &Tree) -> Self {
        let width = tree.schema().n_outputs();
        let (outputs, mut values) = (0..width, vec![0.0; tree.n_nodes() * width]);
        with_constant_range!(outputs => visit_records(tree, outputs.clone(), |node, record| {
            values[node * width..][..outputs.len()].copy_from_slice(&record[1..]);
        }));
        Self { width, values }
    }

    /// The outputs of `node`.
    ///
    /// # Panics
    ///
    /// If `node` is out of range.
    #[inline]
    pub fn get_outputs(&self, node: usize) -> &[f64] {
        &self.values[node * self.width..][..self.width]
    }
}

impl Tree {
    /// Calls `visit(node, outputs)` for each node in order. Each output has a lane for each of
    /// `strengths`, which replace the tree's own [shrinkage](Self::set_shrinkage).
    ///
    /// # Errors
    ///
    /// If `n_outputs` + 1 numbers for each split cannot be allocated.
    pub fn visit_shrunk_values<const N: usize>(
        &self,
        strengths: [f64; N],
        visit: impl FnMut(usize, &[[f64; N]]),
    ) -> Result<()> {
        let outputs = 0..self.schema().n_outputs();
        let buffer = allocate_records(self.n_nodes() - self.n_leaves(), outputs.len())?;
        shrink_outputs(self, outputs, strengths, buffer, visit);
        Ok(())
    }
}

/// The buffer of [`shrink_outputs`].
pub(crate) fn allocate_records(split_count: usize, width: usize) -> Result<Vec<f64>> {
    Ok(try_with_capacity(split_count * (1 + width), TREE_SUBJECT)?)
}

/// As [`Tree::visit_shrunk_values`], for the range `outputs`, which ends at `n_outputs`. `records`
/// is an empty buffer.
pub(crate) fn shrink_outputs<const N: usize>(
    tree: &Tree,
    outputs: Range<usize>,
    strengths: [f64; N],
    mut records: Vec<f64>,
    mut visit: impl FnMut(usize, &[[f64; N]]),
) {
    with_constant_range!(outputs => {
        visit_records(tree, outputs.clone(), |node, record| {
            if !tree.is_leaf(node) {
                records.extend_from_slice(record);
            }
        });
        shrink_downwards(tree, outputs, strengths, &records, &mut visit);
    });
}

/// A FIFO queue whose items are contiguous.
struct SliceQueue<T> {
    items: Vec<T>,
    /// The number of `items` that have been removed.
    head: usize,
}

impl<T: Copy> SliceQueue<T> {
    const EMPTY: Self = Self { items: Vec::new(), head: 0 };

    #[inline(always)]
    fn push_back(&mut self, items: &[T]) {
        self.items.extend_from_slice(items);
    }

    #[inline(always)]
    fn pop_front(&mut self, count: usize) -> &[T] {
        const MIN_COMPACTED_COUNT: usize = 1024;
        if self.head > MIN_COMPACTED_COUNT.max(self.items.len() / 2) {
            self.items.drain(..std::mem::take(&mut self.head));
        }
        self.head += count;
        &self.items[self.head - count..self.head]
    }
}

/// Calls `visit(node, record)` for each node in reverse order. `outputs` ends at `n_outputs`.
#[inline(always)]
fn visit_records(tree: &Tree, outputs: Range<usize>, mut visit: impl FnMut(usize, &[f64])) {
    let mut buffer = vec![0.0; 1 + outputs.end];
    // The weight is stored directly before the first of `outputs`.
    let buffer = &mut buffer[..1 + outputs.end];
    if tree.has_leaf_overrides() || *tree.criterion() == Criterion::AbsoluteError {
        let summaries = tree.summaries();
        for node in (0..tree.n_nodes()).rev() {
            buffer.fill(0.0);
            tree.get_unshrunk_node_value(node, &summaries).add_to(1.0, &mut buffer[1..]);
            buffer[outputs.start] = summaries.get(node).weight();
            visit(node, &buffer[outputs.start..]);
        }
        return;
    }
    // Means and class proportions merge by weight, which is much faster than full summaries.
    let (mut queue, length) = (SliceQueue::EMPTY, 1 + outputs.len());
    for node in (0..tree.n_nodes()).rev() {
        if tree.is_leaf(node) {
            buffer.fill(0.0);
            buffer[outputs.start] = tree.add_unshrunk_value(node, &mut buffer[1..]);
        } else {
            let children = queue.pop_front(tree.children(node).len() * length);
            let (others, first) = children.split_at(children.len() - length);
            let record = &mut buffer[outputs.start..];
            record.copy_from_slice(first);
            for child in others.rchunks_exact(length) {
                record[0] += child[0];
                let fraction = if record[0] > 0.0 { child[0] / record[0] } else { 0.0 };
                (1..length)
                    .for_each(|index| record[index] += (child[index] - record[index]) * fraction);
            }
        }
        queue.push_back(&buffer[outputs.start..]);
        visit(node, &buffer[outputs.start..]);
    }
}

/// `records` has the record of each split, in reverse order.
#[inline(always)]
fn shrink_downwards<const N: usize>(
    tree: &Tree,
    outputs: Range<usize>,
    strengths: [f64; N],
    records: &[f64],
    visit: &mut impl FnMut(usize, &[[f64; N]]),
) {
    let width = outputs.len();
    // Rounding can leave a probability just outside its range.
    let (min, max) = tree.schema().classes().map_or((f64::MIN, f64::MAX), |_| (0.0, 1.0));
    let (mut leaf_outputs, mut buffer) = (vec![0.0; outputs.end], vec![[0.0; N]; 2 * width]);
    let leaf_outputs = &mut leaf_outputs[..outputs.end];
    let (shrunk, shrunk_parent) = buffer[..2 * width].split_at_mut(width);
    let mut unvisited_records = records.rchunks_exact(1 + width);
    let Some(root) = unvisited_records.next() else {
        tree.add_unshrunk_value(0, leaf_outputs);
        return visit(0, &Vec::from_iter(leaf_outputs[outputs].iter().map(|&value| [value; N])));
    };
    shrunk.iter_mut().zip(&root[1..]).for_each(|(lanes, &value)| *lanes = [value; N]);
    visit(0, shrunk);
    // The branch count and the shrunk outputs of each split whose children have not been visited.
    let (mut branch_counts, mut queue) = (VecDeque::new(), SliceQueue::EMPTY);
    branch_counts.push_back(tree.children(0).len() as u32);
    queue.push_back(shrunk);
    // In breadth-first order, the children of consecutive splits are consecutive.
    let mut child = 1;
    for parent in records.rchunks_exact(1 + width) {
        let weight = parent[0].max(f64::MIN_POSITIVE);
        let factors = strengths.map(|strength| weight / (weight + strength));
        shrunk_parent.copy_from_slice(queue.pop_front(width));
        for _ in 0..branch_counts.pop_front().unwrap_or_default() {
            let mut shrink_child = |values: &[f64]| {
                for index in 0..width {
                    let step = values[index] - parent[1 + index];
                    shrunk[index] = std::array::from_fn(|lane| {
                        let value = shrunk_parent[index][lane] + step * factors[lane];
                        let value = if value > min { value } else { min };
                        if value < max { value } else { max }
                    });
                }
            };
            if tree.is_leaf(child) {
                leaf_outputs.fill(0.0);
                tree.add_unshrunk_value(child, leaf_outputs);
                shrink_child(&leaf_outputs[outputs.clone()]);
            } else {
                shrink_child(&unvisited_records.next().expect("each split has a record")[1..]);
                branch_counts.push_back(tree.children(child).len() as u32);
                queue.push_back(shrunk);
            }
            visit(child, shrunk);
            child += 1;
        }
    }
}
