//! Describes an ensemble whose trees are not in memory.

use std::sync::Arc;

use arboret_data::Schema;
use arboret_data::metrics::DecisionRule;

use crate::{Calibration, Ensemble, Tree};

/// What the writer of a model file needs to know of a tree before it loads it.
#[derive(Clone, Copy, Debug)]
pub struct TreeHeader {
    pub(super) index: usize,
    pub(super) node_count: usize,
    pub(super) has_leaf_values: bool,
}

impl TreeHeader {
    /// The header of `tree`, which has this [`index`](Ensemble::tree_indices) in its forest.
    pub fn new(tree: &Tree, index: usize) -> Self {
        Self { index, node_count: tree.n_nodes(), has_leaf_values: tree.has_leaf_overrides() }
    }
}

/// An [`Ensemble`] without the nodes of its trees. Each setting must be valid for `schema`, or the
/// model file will not load.
#[derive(Clone, Debug)]
pub struct EnsembleHeader {
    /// The schema of every tree.
    pub schema: Arc<Schema>,
    /// One for each tree.
    pub trees: Vec<TreeHeader>,
    /// The [shrinkage](Ensemble::shrinkage) of every tree.
    pub shrinkage: f64,
    /// As [`Ensemble::calibration`].
    pub calibration: Option<Calibration>,
    /// As [`Ensemble::decision_rule`].
    pub decision_rule: Option<DecisionRule>,
    /// As [`Ensemble::minority_class`]; `None` if it was not recorded.
    pub minority_class: Option<usize>,
}

impl From<&Ensemble> for EnsembleHeader {
    fn from(ensemble: &Ensemble) -> Self {
        let trees = ensemble.trees().iter().zip(ensemble.tree_indices());
        Self {
            schema: ensemble.schema().clone(),
            trees: trees.map(|(tree, &index)| TreeHeader::new(tree, index)).collect(),
            shrinkage: ensemble.shrinkage(),
            calibration: ensemble.calibration(),
            decision_rule: ensemble.decision_rule().cloned(),
            minority_class: ensemble.minority_class(),
        }
    }
}
