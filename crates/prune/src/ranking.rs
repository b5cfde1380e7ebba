//! Computes AUC or average precision for a sequence of nested subtrees.
//!
//! A *group* is a set of held-out rows that have the same outputs during an interval of steps. A
//! sweep over the steps keeps the weights of the active groups in a map that is ordered by
//! probability, so a step takes time linear in the number of its distinct probabilities.

use std::collections::BTreeMap;
use std::ops::Range;

use arboret_data::metrics::{Metric, ThresholdCurve};

use crate::encoded_dataset::EncodedDataset;

/// Probabilities are rounded to multiples of the reciprocal, so that rounding error breaks no tie.
const KEY_SCALE: f64 = 1e12;

pub struct RowGroup {
    pub steps: Range<usize>,
    pub outputs: Vec<f64>,
    /// For each output, the weight of the rows that have its class.
    class_weights: Vec<f64>,
    weight: f64,
}

impl RowGroup {
    pub fn new(steps: Range<usize>, outputs: &[f64]) -> Self {
        let class_weights = vec![0.0; outputs.len()];
        Self { steps, outputs: outputs.to_vec(), class_weights, weight: 0.0 }
    }

    pub fn add_row(&mut self, held_out: &EncodedDataset<'_>, row: usize) {
        self.weight += held_out.weights[row];
        for output in held_out.list_true_outputs(row) {
            self.class_weights[output] += held_out.weights[row];
        }
    }
}

/// The sums over the active groups that have one probability.
#[derive(Default)]
struct TiedGroups {
    count: usize,
    positive_weight: f64,
    negative_weight: f64,
}

/// The mean of `metric` over the targets at each step, or `None` if it is undefined for a target.
pub fn compute_ranking_scores(
    metric: Metric,
    groups: &[RowGroup],
    held_out: &EncodedDataset<'_>,
    step_count: usize,
) -> Option<Vec<f64>> {
    let mut events = vec![Vec::new(); step_count + 1];
    for group in groups.iter().filter(|group| !group.steps.is_empty()) {
        events[group.steps.start].push((group, true));
        events[group.steps.end].push((group, false));
    }
    let targets = held_out.list_ranked_outputs();
    let mut scores = vec![0.0; step_count];
    for outputs in &targets {
        if outputs.is_empty() {
            return None;
        }
        let scale = 1.0 / (targets.len() * outputs.len()) as f64;
        for &output in outputs {
            let (mut active, mut class_score) = (BTreeMap::new(), 0.0);
            for (score, events) in scores.iter_mut().zip(&events) {
                if !events.is_empty() {
                    events.iter().for_each(|&event| apply_event(&mut active, output, event));
                    class_score = compute_score(metric, &active);
                }
                *score += scale * class_score;
            }
        }
    }
    Some(scores)
}

fn apply_event(
    active: &mut BTreeMap<i64, TiedGroups>,
    output: usize,
    (group, is_added): (&RowGroup, bool),
) {
    let key = (group.outputs[output] * KEY_SCALE).round() as i64;
    let (tied, sign) = (active.entry(key).or_default(), if is_added { 1.0 } else { -1.0 });
    tied.count = if is_added { tied.count + 1 } else { tied.count - 1 };
    tied.positive_weight += sign * group.class_weights[output];
    tied.negative_weight += sign * (group.weight - group.class_weights[output]);
    if tied.count == 0 {
        active.remove(&key);
    }
}

fn compute_score(metric: Metric, active: &BTreeMap<i64, TiedGroups>) -> f64 {
    let curve = ThresholdCurve::from_rows(active.iter().rev().flat_map(|(&key, tied)| {
        let weights = [(true, tied.positive_weight), (false, tied.negative_weight)];
        weights.map(|(is_positive, weight)| (key as f64, is_positive, weight.max(0.0)))
    }));
    if metric == Metric::Auc { curve.compute_auc() } else { curve.compute_average_precision() }
}
