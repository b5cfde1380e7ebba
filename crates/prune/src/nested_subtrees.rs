//! Scores a sequence of nested subtrees with one traversal per row.
//!
//! The subtrees are indexed by *step*, from the smallest to the largest. Each node is a leaf during
//! one interval of steps. Its loss is added to a difference array at the start of that interval and
//! subtracted at the end, so the prefix sums of the array are the losses of the subtrees.
//! A ranking metric is not a sum over nodes, so [`crate::ranking`] computes it from those intervals.

use std::ops::Range;

use arboret_tree::Tree;

use crate::encoded_dataset::EncodedDataset;
use crate::node_predictions::NodePredictions;
use crate::ranking::{RowGroup, compute_ranking_scores};

/// The held-out loss and the size of one subtree.
#[derive(Clone, Copy, Default)]
pub struct SubtreeScore {
    pub loss: f64,
    pub leaf_count: f64,
}

/// A node on a row's path, and the fraction of the row that reaches it.
#[derive(Clone, Copy)]
struct NodeVisit {
    node: usize,
    fraction: f64,
}

/// Scores `step_count` subtrees. A node is internal from step `get_split_step(node)` onwards,
/// which must not precede the step of its parent.
///
/// The loss of a ranking metric is the weight of the rows times 1 minus the metric. If the metric is
/// undefined for these rows, the result is empty.
pub fn score_subtrees(
    tree: &Tree,
    held_out: &EncodedDataset<'_>,
    step_count: usize,
    get_split_step: impl Fn(usize) -> usize,
) -> Vec<SubtreeScore> {
    let mut leaf_steps = vec![0..step_count; tree.n_nodes()];
    for node in (0..tree.n_nodes()).filter(|&node| !tree.is_leaf(node)) {
        let step = get_split_step(node).min(step_count);
        leaf_steps[node].end = step;
        leaf_steps[tree.children(node)].fill(step..step_count);
    }

    let predictions = NodePredictions::new(tree, held_out);
    let mut differences = vec![SubtreeScore::default(); step_count + 1];
    let mut node_losses = vec![0.0; tree.n_nodes()];
    if let Some(metric) = held_out.loss.get_ranking_metric() {
        let groups = group_rows(&predictions, held_out, &leaf_steps);
        let Some(scores) = compute_ranking_scores(metric, &groups, held_out, step_count) else {
            return Vec::new();
        };
        let (weight, mut previous_score) = (held_out.weights.iter().sum::<f64>(), 1.0);
        for (difference, score) in differences.iter_mut().zip(scores) {
            difference.loss = weight * (std::mem::replace(&mut previous_score, score) - score);
        }
    } else {
        for_each_path(tree, held_out, |row, visits, is_fractional| {
            if is_fractional {
                let mut previous_loss = 0.0;
                for_each_mixture(
                    &predictions,
                    held_out,
                    visits,
                    &leaf_steps,
                    |step, prediction| {
                        let loss = held_out.compute_loss(row, prediction);
                        differences[step].loss +=
                            loss - std::mem::replace(&mut previous_loss, loss);
                    },
                );
            } else {
                for &NodeVisit { node, .. } in visits {
                    node_losses[node] += held_out.compute_loss(row, predictions.get_values(node));
                }
            }
        });
    }
    for (steps, loss) in leaf_steps.iter().zip(node_losses).filter(|(steps, _)| !steps.is_empty()) {
        for (step, sign) in [(steps.start, 1.0), (steps.end, -1.0)] {
            differences[step].loss += sign * loss;
            differences[step].leaf_count += sign;
        }
    }
    let accumulate = |sum: &mut SubtreeScore, difference: &SubtreeScore| {
        sum.loss += difference.loss;
        sum.leaf_count += difference.leaf_count;
        Some(*sum)
    };
    differences[..step_count].iter().scan(SubtreeScore::default(), accumulate).collect()
}

/// Calls `visit(row, visits, is_fractional)` with the nodes that each active row reaches.
fn for_each_path(
    tree: &Tree,
    held_out: &EncodedDataset<'_>,
    mut visit: impl FnMut(usize, &[NodeVisit], bool),
) {
    let mut visits = Vec::new();
    for row in held_out.iter_active_rows() {
        let get_value = |feature| held_out.rows.get(row, feature);
        visits.clear();
        tree.traverse(get_value, |node, fraction| visits.push(NodeVisit { node, fraction }));
        let is_fractional = |&NodeVisit { node, .. }: &NodeVisit| {
            tree.feature(node).is_some_and(|feature| tree.is_fractional(node, get_value(feature)))
        };
        visit(row, &visits, tree.has_fractional_splits() && visits.iter().any(is_fractional));
    }
}

/// One group for each node that rows reach whole, and one for each mixture of a fractional row.
fn group_rows(
    predictions: &NodePredictions<'_>,
    held_out: &EncodedDataset<'_>,
    leaf_steps: &[Range<usize>],
) -> Vec<RowGroup> {
    let (mut groups, mut group_indices) = (Vec::new(), vec![None; leaf_steps.len()]);
    for_each_path(predictions.tree, held_out, |row, visits, is_fractional| {
        if is_fractional {
            let mut previous: Option<RowGroup> = None;
            // The last call is at the end of the last step, so its group is not needed.
            for_each_mixture(predictions, held_out, visits, leaf_steps, |step, outputs| {
                if let Some(mut group) = previous.replace(RowGroup::new(step..step, outputs)) {
                    group.steps.end = step;
                    group.add_row(held_out, row);
                    groups.push(group);
                }
            });
            return;
        }
        for &NodeVisit { node, .. } in
            visits.iter().filter(|visit| !leaf_steps[visit.node].is_empty())
        {
            let index = *group_indices[node].get_or_insert_with(|| {
                groups.push(RowGroup::new(leaf_steps[node].clone(), predictions.get_values(node)));
                groups.len() - 1
            });
            groups[index].add_row(held_out, row);
        }
    });
    groups
}

/// A row with fractional instances is predicted by a weighted mixture of leaves, so its loss is not
/// a sum over nodes. Calls `visit(step, prediction)` at each step where the mixture changes.
fn for_each_mixture(
    predictions: &NodePredictions<'_>,
    held_out: &EncodedDataset<'_>,
    visits: &[NodeVisit],
    leaf_steps: &[Range<usize>],
    mut visit: impl FnMut(usize, &[f64]),
) {
    let mut events = Vec::new();
    for &NodeVisit { node, fraction } in visits {
        let steps = &leaf_steps[node];
        if !steps.is_empty() {
            events.extend([(steps.start, node, fraction), (steps.end, node, -fraction)]);
        }
    }
    // Sorting by node makes the rounding of the sums independent of the traversal order.
    events.sort_unstable_by_key(|&(step, node, _)| (step, node));
    let NodePredictions { tree, summaries, .. } = predictions;
    let schema = tree.schema();
    let mut mixture = vec![0.0; schema.n_outputs()];
    let mut values = vec![0.0; predictions.width];
    for step_events in events.chunk_by(|first, second| first.0 == second.0) {
        for &(_, node, fraction) in step_events {
            tree.get_node_value(node, summaries).add_to(fraction, &mut mixture);
        }
        held_out.convert_outputs(&mixture, schema.classes().is_some(), &mut values);
        visit(step_events[0].0, &values);
    }
}
