//! C4.5's error-based pruning, with subtree replacement and subtree raising.

mod distribution;
mod estimate;
mod working_tree;

use arboret_data::{Dataset, Error as DataError};
use arboret_tree::{Tree, WeightedRow};

use crate::encoded_dataset::EncodedDataset;
use crate::subtree::{compute_unit_weight, require_classes};
use crate::{Result, is_below};
use estimate::ErrorEstimator;
use working_tree::WorkingTree;

/// The simpler tree is chosen unless its estimated errors are higher by more than this many rows.
const ERROR_TOLERANCE: f64 = 0.1;
/// The maximum relative difference between a leaf's weight in the tree and in the training set.
const WEIGHT_TOLERANCE: f64 = 1e-6;

/// C4.5's pruning. In bottom-up order, a subtree is replaced by a leaf or, with `raising`, by its
/// largest branch, unless that increases the upper `confidence` limit of its errors.
///
/// `training` must be the rows that `tree` was grown on. Class weights are inferred from `tree`.
/// C4.5 runs [`collapse`](crate::collapse) first. `raising` moves rows between leaves, so it does not
/// keep a tree monotonic.
///
/// # Errors
///
/// If `tree` is a regression tree or has several targets, `confidence` is outside (0, 0.5], or `training` does not match
/// the tree's schema or reproduce the weights of its leaves.
pub fn error_based(
    tree: &Tree,
    training: &Dataset<'_>,
    confidence: f64,
    raising: bool,
) -> Result<Tree> {
    require_classes(tree.schema(), "error-based pruning")?;
    tree.schema().require_single_target("error-based pruning")?;
    check_confidence(confidence)?;
    let (summaries, mut data) =
        (tree.summaries(), EncodedDataset::new(tree.schema(), None, training)?);
    data.apply_class_factors(&data.compute_class_factors(summaries.get(0)));
    let working_tree = WorkingTree::new(tree, &data);
    for leaf in (0..tree.n_nodes()).filter(|&node| tree.is_leaf(node)) {
        let actual = working_tree.compute_distribution(leaf).sum_weights();
        let expected = summaries.get(leaf).weight();
        if (actual - expected).abs() > WEIGHT_TOLERANCE * expected {
            // An empty sum is -0.0.
            let value = format!("a dataset with weight {} in leaf {leaf}", actual.abs());
            let expected =
                format!("the rows that the tree was grown on, with weight {expected} in that leaf");
            return Err(DataError::Parameter { name: "training", value, expected }.into());
        }
    }
    let estimator = ErrorEstimator::new(confidence, compute_unit_weight(tree, &summaries));
    Pruner { tree: working_tree, estimator, raising }.run()
}

pub(crate) fn check_confidence(confidence: f64) -> Result<()> {
    let is_valid = confidence > 0.0 && confidence <= 0.5;
    Ok(DataError::require(is_valid, "confidence", confidence, "above 0 and at most 0.5")?)
}

struct Pruner<'a> {
    tree: WorkingTree<'a>,
    estimator: ErrorEstimator,
    raising: bool,
}

impl Pruner<'_> {
    /// Finalizes every node in postorder.
    fn run(mut self) -> Result<Tree> {
        let mut stack = vec![0];
        while let Some(&node) = stack.last() {
            let (nodes, previous_len) = (&self.tree.nodes, stack.len());
            stack.extend(nodes[node].children.clone().filter(|&child| !nodes[child].is_finalized));
            if stack.len() == previous_len && self.try_finalize(node) {
                stack.pop();
            }
        }
        self.tree.build_tree()
    }

    /// Prunes `node`, whose children must be finalized. Returns false if a raised branch replaced
    /// it: that subtree has new rows, so it must be pruned again.
    fn try_finalize(&mut self, node: usize) -> bool {
        let (nodes, distribution) = (&self.tree.nodes, self.tree.compute_distribution(node));
        let children = nodes[node].children.clone();
        let mut errors = self.estimator.estimate_errors(&distribution);
        let get_weight = |child: usize| nodes[child].distribution.sum_weights();
        // C4.5 breaks ties in favour of the last branch.
        let select_larger =
            |best, next| if is_below(get_weight(next), get_weight(best)) { best } else { next };
        if let Some(largest) = children.clone().reduce(select_larger) {
            let split_errors: f64 =
                nodes[children].iter().map(|child| child.estimated_errors).sum();
            let raised_errors = match self.raising {
                true if nodes[largest].children.is_empty() => errors,
                true => self.estimate_raised_errors(node, largest),
                false => f64::INFINITY,
            };
            if errors <= split_errors.min(raised_errors) + ERROR_TOLERANCE {
                self.tree.replace_with_leaf(node);
            } else if raised_errors <= split_errors + ERROR_TOLERANCE {
                self.raise_subtree(node, largest);
                return false;
            } else {
                errors = split_errors;
            }
        }
        let node = &mut self.tree.nodes[node];
        (node.distribution, node.estimated_errors, node.is_finalized) =
            (distribution, errors, true);
        true
    }

    /// The rows to route through `branch` if it replaces `node`: those of its siblings and, if
    /// there are fractional instances, its own as well.
    fn collect_rerouted_rows(&self, node: usize, branch: usize) -> Vec<WeightedRow> {
        let children = self.tree.nodes[node].children.clone();
        let is_rerouted = |&child: &usize| self.tree.has_fractional_instances || child != branch;
        self.tree.collect_rows(children.filter(is_rerouted))
    }

    /// The estimated errors of the subtree of `branch` on all the rows of its parent `node`.
    fn estimate_raised_errors(&self, node: usize, branch: usize) -> f64 {
        let (tree, keeps_rows) = (&self.tree, !self.tree.has_fractional_instances);
        let mut total = if keeps_rows { tree.nodes[branch].estimated_errors } else { 0.0 };
        tree.route_rows(branch, self.collect_rerouted_rows(node, branch), |leaf, rows| {
            if rows.is_empty() {
                return;
            }
            let existing = keeps_rows.then(|| &tree.nodes[leaf]);
            let existing_classes = existing.iter().flat_map(|leaf| leaf.distribution.iter());
            let distribution = existing_classes.chain(tree.iter_classes(&rows)).collect();
            total += self.estimator.estimate_errors(&distribution)
                - existing.map_or(0.0, |leaf| leaf.estimated_errors);
        });
        total
    }

    fn raise_subtree(&mut self, node: usize, branch: usize) {
        let rows = self.collect_rerouted_rows(node, branch);
        if self.tree.has_fractional_instances {
            self.tree.drain_rows(branch);
        }
        self.tree.nodes[node] = std::mem::take(&mut self.tree.nodes[branch]);
        self.tree.insert_rows(node, rows);
    }
}
