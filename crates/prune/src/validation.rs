//! Pruning by the loss on a validation set.

use arboret_data::{Dataset, Error as DataError};
use arboret_tree::{ClassFactors, Tree};

use crate::encoded_dataset::EncodedDataset;
use crate::node_predictions::NodePredictions;
use crate::subtree::{extract_subtree, find_min_cost_subtree};
use crate::{Result, Scoring, is_below};

/// The smallest subtree with the minimum loss on `validation`: zero-one loss in classification, and
/// in regression the loss of the criterion (squared error, absolute error or Poisson deviance).
///
/// Features are matched by name, and categories and classes by their text. Each fractional instance
/// of a row is scored against the leaf that it reaches.
///
/// If `validation` has no row weights, it gets the class weights that are
/// [inferred](ClassFactors::infer_from) from `tree`. To pass them explicitly, use
/// [`Pruning::apply_with`](crate::Pruning::apply_with), which also takes a metric and costs.
///
/// # Errors
///
/// If `validation` lacks a feature of `tree`, has a column of the wrong type, has none of the
/// tree's classes, or has a negative target for a Poisson tree.
pub fn reduced_error(tree: &Tree, validation: &Dataset<'_>) -> Result<Tree> {
    let scoring = Scoring::default();
    prune_bottom_up(
        tree,
        &encode_validation_set(tree, validation, &ClassFactors::Unknown, &scoring)?,
    )
}

/// Keeps a split only if its children, as leaves, have a lower validation loss than it has, from
/// the root down. The result equals that of pre-pruning (early stopping) by the same rule.
///
/// `validation` is encoded and weighted as in [`reduced_error`].
///
/// # Errors
///
/// As [`reduced_error`].
pub fn pre_validation(tree: &Tree, validation: &Dataset<'_>) -> Result<Tree> {
    let scoring = Scoring::default();
    prune_top_down(
        tree,
        &encode_validation_set(tree, validation, &ClassFactors::Unknown, &scoring)?,
    )
}

/// Rejects a metric that is not a sum over rows, as `method` compares the losses of single nodes.
pub(crate) fn check_validation_metric(scoring: &Scoring, method: &str) -> Result<()> {
    let Some(metric) = scoring.metric else { return Ok(()) };
    let expected = format_args!(
        "a sum over rows, such as brier, for {method} pruning; cost-complexity pruning accepts {metric}"
    );
    Ok(DataError::require(!metric.is_ranking(), "metric", metric, expected)?)
}

pub(crate) fn encode_validation_set<'a>(
    tree: &Tree,
    validation: &'a Dataset<'_>,
    class_factors: &ClassFactors,
    scoring: &Scoring,
) -> Result<EncodedDataset<'a>> {
    let mut encoded =
        EncodedDataset::with_scoring(tree.schema(), Some(tree.criterion()), validation, scoring)?;
    // In the tree, row weights that are constant within each class are indistinguishable from class
    // weights. Inferring factors for a weighted validation set could apply them twice.
    let class_factors = match class_factors {
        ClassFactors::Unknown if validation.weights().is_none() => &ClassFactors::infer_from(tree),
        explicit => explicit,
    };
    if let (ClassFactors::Known(factors), Some(_)) = (class_factors, tree.schema().classes())
        && !tree.schema().is_multi_output()
    {
        encoded.apply_class_factors(factors);
    }
    encoded.class_balance = encoded.compute_class_balance(|row| encoded.weights[row]);
    Ok(encoded)
}

pub(crate) fn prune_bottom_up(tree: &Tree, validation: &EncodedDataset<'_>) -> Result<Tree> {
    let predictions = NodePredictions::new(tree, validation);
    let losses = compute_node_losses(&predictions, validation);
    find_min_cost_subtree(tree, &predictions.summaries, losses, |_| 0.0)
}

pub(crate) fn prune_top_down(tree: &Tree, validation: &EncodedDataset<'_>) -> Result<Tree> {
    let predictions = NodePredictions::new(tree, validation);
    let losses = compute_node_losses(&predictions, validation);
    let reduces_loss = |node| is_below(losses[tree.children(node)].iter().sum(), losses[node]);
    extract_subtree(tree, &predictions.summaries, |node| !reduces_loss(node))
}

/// The validation loss of each node as a leaf.
fn compute_node_losses(
    predictions: &NodePredictions<'_>,
    validation: &EncodedDataset<'_>,
) -> Vec<f64> {
    let mut losses = vec![0.0; predictions.tree.n_nodes()];
    for row in validation.iter_active_rows() {
        let get_value = |feature| validation.rows.get(row, feature);
        predictions.tree.traverse(get_value, |node, fraction| {
            losses[node] += fraction * validation.compute_loss(row, predictions.get_values(node));
        });
    }
    losses
}
