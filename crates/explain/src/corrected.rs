//! The impurity decrease that holds out of bag.
//!
//! For one output, let `S` be a node's out-of-bag sum of weight × target, `W` its out-of-bag weight
//! and `v` its in-bag value. A split scores `Σ (v_child − v_parent)·(S_child − S_parent·W_child /
//! W_parent)` over its children and outputs. `S` and `W` are additive, so one bottom-up pass computes
//! them from the leaves. The second factors sum to 0 over the children, so `v_parent` may be dropped.
//! Classification drops it, and then visits only the classes that a node has.

use arboret_data::cancellation::unwind_if_cancelled;
use arboret_data::memory::require_available;
use arboret_data::{Column, Dataset};
use arboret_forest::{Forest, Result};
use arboret_tree::{Summary, Tree};
use rayon::prelude::*;

use crate::Importances;
use crate::oob_leaves::{LeafVisit, list_oob_visits};
use crate::working_memory::{estimate_concurrent_bytes, estimate_node_statistics_bytes};

/// A mean decrease in impurity (MDI) that is measured on out-of-bag rows, and so is not biased
/// towards features of high cardinality.
///
/// A split scores the sum, over its children and the classes, of the out-of-bag weight times the
/// child's in-bag class proportion minus the parent's. The weight that a random partition would
/// give the child is subtracted first: otherwise categories absent from a node, which follow the
/// heavier child, would score. For regression, targets and means replace classes and proportions.
/// On the in-bag rows these sums are the decreases in Gini impurity and in variance. Each tree's
/// scores are divided by its out-of-bag weight, and averaged over the targets. Every regression
/// criterion is scored by means.
///
/// # Errors
///
/// If `data` is not the training table, or no row is out of bag.
pub fn corrected_importance(forest: &Forest, data: &Dataset<'_>) -> Result<Importances> {
    let (trees, out_of_bag) = (forest.trees(), forest.out_of_bag(data)?);
    require_available(estimate_corrected_importance_bytes(forest), "corrected importances")?;
    let group_size = count_group_trees(data.n_rows());
    let mut samples = Vec::with_capacity(trees.len());
    for start in (0..trees.len()).step_by(group_size) {
        let positions = start..trees.len().min(start + group_size);
        let visits = list_oob_visits(trees, positions.clone(), &out_of_bag, data)?;
        let scored = trees[positions].par_iter().zip(visits).filter(|pair| !pair.1.is_empty());
        samples.par_extend(scored.map(|(tree, visits)| score_tree(tree, data, &visits)));
    }
    Importances::from_tree_samples(&samples)
}

/// The temporary memory of [`corrected_importance`] on the current rayon pool.
pub fn estimate_corrected_importance_bytes(forest: &Forest) -> usize {
    let (trees, row_count) = (forest.trees(), forest.training().n_rows);
    // Visits are copied once, and only a fraction of the rows is out of bag.
    let row_bytes =
        count_group_trees(row_count).min(trees.len()) * size_of::<LeafVisit>() + trees.len() / 8;
    row_count
        .saturating_mul(row_bytes)
        .saturating_add(estimate_concurrent_bytes(trees, estimate_node_statistics_bytes))
}

/// The number of trees whose visits are held at one time.
fn count_group_trees(row_count: usize) -> usize {
    const MAX_ROW_TREE_PAIRS: usize = 1 << 22;
    (MAX_ROW_TREE_PAIRS / row_count.max(1)).max(2 * rayon::current_num_threads())
}

fn score_tree(tree: &Tree, data: &Dataset<'_>, visits: &[LeafVisit]) -> Vec<f64> {
    const END: usize = usize::MAX;
    unwind_if_cancelled();
    // The visits of each leaf, as a linked list, and the out-of-bag weight of each node.
    let (mut first_visits, mut next_visits) = (vec![END; tree.n_nodes()], vec![END; visits.len()]);
    let mut weights = vec![0.0; tree.n_nodes()];
    for (index, visit) in visits.iter().enumerate() {
        next_visits[index] = std::mem::replace(&mut first_visits[visit.leaf as usize], index);
        weights[visit.leaf as usize] += visit.weight;
    }
    for node in (0..tree.n_nodes()).rev().filter(|&node| !tree.is_leaf(node)) {
        weights[node] = weights[tree.children(node)].iter().sum();
    }
    let list_reached_children = |node| tree.children(node).filter(|&child| weights[child] > 0.0);
    let (mut preorder, mut pending) = (Vec::new(), vec![0]);
    while let Some(node) = pending.pop() {
        preorder.push(node);
        pending.extend(list_reached_children(node));
    }

    let summaries = tree.summaries();
    let mut scores = vec![0.0; data.schema().features().len()];
    for (index, target) in data.targets().iter().enumerate() {
        let get_summary = |node| summaries.get(node).select_target(index);
        // Centring prevents cancellation in the sums of a target with a large mean.
        let root_mean = get_summary(0).mean().unwrap_or(0.0);
        let mut stack = SumStack::new(data.schema().output_range(index).len());
        // In reverse preorder, a node's children are on top of the stack, the last one uppermost.
        for &node in preorder.iter().rev() {
            let Some(feature) = tree.feature(node) else {
                let get_next =
                    |&visit: &usize| Some(next_visits[visit]).filter(|&next| next != END);
                let indices = std::iter::successors(Some(first_visits[node]), get_next);
                stack.push(indices.map(|visit| {
                    let (row, weight) = (visits[visit].row as usize, visits[visit].weight);
                    match target {
                        Column::Numeric(values) => (0, weight * (values[row] - root_mean)),
                        Column::Categorical { codes, .. } => (codes[row] as usize, weight),
                    }
                }));
                continue;
            };
            let mut children = list_reached_children(node);
            let child_count = children.clone().count();
            if child_count == 1 {
                continue;
            }
            stack.merge(child_count, |child_sums, parent_sums| {
                let child = children.next().expect("there are `child_count` children");
                let fraction = weights[child] / weights[node];
                let get_excess =
                    |output: usize| child_sums[output] - fraction * parent_sums[output];
                scores[feature] += score_child(get_summary(node), get_summary(child), get_excess);
            });
        }
    }
    let divisor = weights[0] * data.targets().len() as f64;
    scores.iter().map(|score| score / divisor).collect()
}

/// One child's term. `get_excess` returns an output's out-of-bag sum minus its expected sum.
fn score_child(parent: Summary<'_>, child: Summary<'_>, get_excess: impl Fn(usize) -> f64) -> f64 {
    // A child without in-bag rows predicts as its parent does.
    let child = if child.weight() > 0.0 { child } else { parent };
    if let Some((parent_mean, child_mean)) = parent.mean().zip(child.mean()) {
        return (child_mean - parent_mean) * get_excess(0);
    }
    child.classes().map(|(class, weight)| weight * get_excess(class)).sum::<f64>() / child.weight()
}

/// A stack of sparse vectors, each a list of `(output, term)` in which an output may repeat.
struct SumStack {
    entries: Vec<(usize, f64)>,
    /// The index in `entries` at which each vector starts.
    starts: Vec<usize>,
    /// Dense scratch vectors, which are zero between calls.
    part_sums: Vec<f64>,
    total_sums: Vec<f64>,
}

impl SumStack {
    fn new(output_count: usize) -> Self {
        let (part_sums, total_sums) = (vec![0.0; output_count], vec![0.0; output_count]);
        Self { entries: Vec::new(), starts: Vec::new(), part_sums, total_sums }
    }

    fn push(&mut self, entries: impl Iterator<Item = (usize, f64)>) {
        self.starts.push(self.entries.len());
        self.entries.extend(entries);
    }

    /// Replaces the top `count` vectors with their sum. First calls `visit(part, sum)` for each of
    /// them from the lowest up, with both in dense form.
    fn merge(&mut self, count: usize, mut visit: impl FnMut(&[f64], &[f64])) {
        let first = self.starts.len() - count;
        let (start, end) = (self.starts[first], self.entries.len());
        self.entries[start..].iter().for_each(|&(output, term)| self.total_sums[output] += term);
        for index in first..self.starts.len() {
            let part_end = self.starts.get(index + 1).map_or(end, |&next| next);
            let part = &self.entries[self.starts[index]..part_end];
            part.iter().for_each(|&(output, term)| self.part_sums[output] += term);
            visit(&self.part_sums, &self.total_sums);
            part.iter().for_each(|&(output, _)| self.part_sums[output] = 0.0);
        }
        // The first entry of each output takes its sum, and the others are dropped.
        let mut length = start;
        for index in start..end {
            let output = self.entries[index].0;
            let sum = std::mem::take(&mut self.total_sums[output]);
            self.entries[length] = (output, sum);
            length += usize::from(sum != 0.0);
        }
        self.entries.truncate(length);
        self.starts.truncate(first + 1);
    }
}
