//! Cost-complexity (weakest-link) pruning.
//!
//! A *link* is a split together with the descendant splits that are pruned at the same alpha. Its
//! *effective alpha* is its cost reduction divided by the number of leaves that it adds.
//!
//! Each split starts as a link of its own. In bottom-up order, a link absorbs every descendant link
//! whose effective alpha is at least its own, because pruning the ancestor removes those too. The
//! descendants are kept in mergeable max-heaps and each is absorbed at most once, so the whole path
//! takes O(n log n) time for n nodes.

use arboret_data::Error as DataError;
use arboret_data::metrics::CostMatrix;
use arboret_impurity::PoissonMoments;
use arboret_tree::{Stats, Summaries, Summary, Tree};

use crate::heap::SkewHeaps;
use crate::subtree::{extract_subtree, sum_misclassified_weight};
use crate::{Result, is_below};

/// A cost reduction below this fraction of its node's cost is treated as rounding error.
const MIN_RELATIVE_REDUCTION: f64 = 1e-13;

/// The cost of a leaf, which is multiplied by the leaf's fraction of the training weight.
///
/// In regression both variants use the impurity of the tree's criterion. With several targets, a
/// cost is the mean over them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Cost {
    /// The impurity, as in scikit-learn.
    #[default]
    Impurity,
    /// The misclassification rate, as in rpart, whose `cp` is alpha divided by the root's cost.
    Error,
}

/// Every subtree that minimises `cost + alpha × leaves` for some alpha, the largest first.
#[derive(Clone, Debug)]
pub struct Path<'t> {
    tree: &'t Tree,
    summaries: Summaries,
    alphas: Vec<f64>,
    costs: Vec<f64>,
    leaves: Vec<usize>,
    /// For each node, the first index into `alphas` at which it is not an internal node.
    pruning_steps: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Link {
    cost_reduction: f64,
    added_leaves: usize,
}

impl Link {
    fn compute_alpha(self) -> f64 {
        self.cost_reduction / self.added_leaves.max(1) as f64
    }
}

impl<'t> Path<'t> {
    /// Computes the pruning path of `tree`.
    pub fn new(tree: &'t Tree, cost: Cost) -> Self {
        let summaries = tree.summaries();
        let node_costs = compute_node_costs(tree, &summaries, cost);
        Self::from_node_costs(tree, summaries, &node_costs)
    }

    /// As [`new`](Self::new), where a leaf costs its minimum expected cost over the predicted
    /// classes, as with rpart's loss matrix.
    ///
    /// # Errors
    ///
    /// If `costs` does not suit the tree's target.
    pub fn with_costs(tree: &'t Tree, costs: &CostMatrix) -> Result<Self> {
        costs.check(tree.schema())?;
        let summaries = tree.summaries();
        let total_weight = summaries.get(0).weight();
        let compute_risk = |node| {
            let classes = summaries.get(node).classes();
            let sum_costs = |predicted| -> f64 {
                classes
                    .clone()
                    .map(|(truth, weight)| weight * costs.get_cost(truth, predicted))
                    .sum()
            };
            (0..costs.class_count()).map(sum_costs).fold(f64::INFINITY, f64::min) / total_weight
        };
        let risks = Vec::from_iter((0..tree.n_nodes()).map(compute_risk));
        Ok(Self::from_node_costs(tree, summaries, &risks))
    }

    /// The path by `costs` if there are any, and otherwise by `cost`.
    pub(crate) fn select(tree: &'t Tree, cost: Cost, costs: Option<&CostMatrix>) -> Result<Self> {
        costs.map_or_else(|| Ok(Self::new(tree, cost)), |costs| Self::with_costs(tree, costs))
    }

    fn from_node_costs(tree: &'t Tree, summaries: Summaries, node_costs: &[f64]) -> Self {
        let leaf_nodes = (0..tree.n_nodes()).filter(|&node| tree.is_leaf(node));
        let unpruned_cost = leaf_nodes.map(|leaf| node_costs[leaf]).sum();
        let mut links = create_links(tree, &summaries, node_costs);
        let weakest_first = merge_links(tree, &mut links);

        let (mut alphas, mut costs, mut leaves) =
            (vec![0.0], vec![unpruned_cost], vec![tree.n_leaves()]);
        let get_initial_step = |node| if tree.is_leaf(node) { 0 } else { usize::MAX };
        let mut pruning_steps: Vec<_> = (0..tree.n_nodes()).map(get_initial_step).collect();
        let mut step = 0;
        for node in weakest_first {
            let link = links[node];
            if is_below(alphas[step], link.compute_alpha()) {
                alphas.push(link.compute_alpha());
                costs.push(costs[step]);
                leaves.push(leaves[step]);
                step += 1;
            }
            costs[step] += link.cost_reduction;
            leaves[step] -= link.added_leaves;
            pruning_steps[node] = step;
        }
        for node in 0..tree.n_nodes() {
            for child in tree.children(node) {
                pruning_steps[child] = pruning_steps[child].min(pruning_steps[node]);
            }
        }
        Self { tree, summaries, alphas, costs, leaves, pruning_steps }
    }

    /// The minimum alpha that selects each subtree, ascending from 0.
    pub fn alphas(&self) -> &[f64] {
        &self.alphas
    }

    /// The total cost of each subtree's leaves.
    pub fn costs(&self) -> &[f64] {
        &self.costs
    }

    /// The number of leaves of each subtree, descending to 1.
    pub fn leaves(&self) -> &[usize] {
        &self.leaves
    }

    /// The smallest subtree that minimises `cost + alpha × leaves`.
    ///
    /// # Errors
    ///
    /// If `alpha` is negative or not finite.
    pub fn prune(&self, alpha: f64) -> Result<Tree> {
        check_alpha(alpha)?;
        let step = self.alphas.partition_point(|&min_alpha| !is_below(alpha, min_alpha)) - 1;
        extract_subtree(self.tree, &self.summaries, |node| self.pruning_steps[node] <= step)
    }

    /// The minimum alpha at which `node` is not an internal node.
    pub(crate) fn get_pruning_alpha(&self, node: usize) -> f64 {
        self.alphas[self.pruning_steps[node]]
    }
}

/// The smallest subtree that minimises `impurity + alpha × leaves`: scikit-learn's `ccp_alpha`.
///
/// # Errors
///
/// If `alpha` is negative or not finite.
pub fn cost_complexity(tree: &Tree, alpha: f64) -> Result<Tree> {
    Path::new(tree, Cost::Impurity).prune(alpha)
}

pub(crate) fn check_alpha(alpha: f64) -> Result<()> {
    let is_valid = alpha >= 0.0 && alpha.is_finite();
    Ok(DataError::require(is_valid, "ccp_alpha", alpha, "a finite number, 0 or more")?)
}

/// The cost of each node as a leaf.
fn compute_node_costs(tree: &Tree, summaries: &Summaries, cost: Cost) -> Vec<f64> {
    let total_weight = summaries.get(0).weight();
    let compute_cost = |node| {
        let summary = summaries.get(node);
        match cost {
            Cost::Error if !tree.criterion().is_regression() => {
                sum_misclassified_weight(summary) / total_weight
            }
            _ => summary.weight() / total_weight * summary.impurity(tree.criterion()),
        }
    };
    (0..tree.n_nodes()).map(compute_cost).collect()
}

/// One link for each node, which holds only that node's split.
fn create_links(tree: &Tree, summaries: &Summaries, costs: &[f64]) -> Vec<Link> {
    let (total_weight, target_count) = (summaries.get(0).weight(), tree.schema().targets().len());
    let create_link = |node| {
        let children = tree.children(node);
        let added_leaves = children.len().saturating_sub(1);
        let reductions = summaries.get(node).targets().enumerate().map(|(target, parent)| {
            let children = children.clone().map(|child| summaries.get(child).select_target(target));
            compute_deviance_of_means(parent, children, total_weight)
        });
        let reduction = match reductions.sum::<Option<f64>>() {
            Some(sum) => sum / target_count as f64,
            None => costs[node] - costs[children].iter().sum::<f64>(),
        };
        let exceeds_rounding = reduction > MIN_RELATIVE_REDUCTION * costs[node].abs();
        Link { cost_reduction: if exceeds_rounding { reduction } else { 0.0 }, added_leaves }
    };
    (0..tree.n_nodes()).map(create_link).collect()
}

/// For squared error and Poisson deviance, the cost of one target of `parent` minus that of its
/// `children`. It equals the deviance of their means about its mean, a form with no cancellation.
fn compute_deviance_of_means<'a>(
    parent: Summary<'_>,
    children: impl Iterator<Item = Summary<'a>>,
    total_weight: f64,
) -> Option<f64> {
    let children = children.filter_map(|child| child.moments());
    match parent.stats {
        Stats::Numbers(parent) => Some(
            children
                .map(|child| child.weight / total_weight * (child.mean - parent.mean).powi(2))
                .sum(),
        ),
        Stats::Poisson(_) => {
            let means = children.map(|child| PoissonMoments::of_value(child.mean, child.weight));
            let union = means.fold(PoissonMoments::default(), PoissonMoments::merge);
            Some(union.half_deviance / total_weight)
        }
        _ => None,
    }
}

/// Merges into each link the descendant links whose alpha is at least its own. Returns the nodes of
/// the remaining links, by ascending alpha.
fn merge_links(tree: &Tree, links: &mut [Link]) -> Vec<usize> {
    let mut heaps = SkewHeaps::new(links.len());
    // For each node, the heap of the remaining links in its subtree.
    let mut subtree_heaps = vec![None; links.len()];
    let mut is_remaining = vec![false; links.len()];
    for node in (0..links.len()).rev().filter(|&node| !tree.is_leaf(node)) {
        let mut heap =
            tree.children(node).fold(None, |heap, child| heaps.merge(heap, subtree_heaps[child]));
        while let Some(root) = heap
            && heaps.get_key(root) >= links[node].compute_alpha()
        {
            links[node].cost_reduction += links[root].cost_reduction;
            links[node].added_leaves += links[root].added_leaves;
            (heap, is_remaining[root]) = (heaps.pop(root), false);
        }
        subtree_heaps[node] = heaps.push(heap, node, links[node].compute_alpha());
        is_remaining[node] = true;
    }
    let mut remaining: Vec<usize> = (0..links.len()).filter(|&node| is_remaining[node]).collect();
    remaining.sort_by(|&a, &b| heaps.get_key(a).total_cmp(&heaps.get_key(b)));
    remaining
}
