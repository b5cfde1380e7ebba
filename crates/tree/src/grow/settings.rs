//! The parameters of a fit, resolved for its labels. They do not depend on where the features are.

use arboret_data::{Dataset, Error as DataError, Rows};
use arboret_model::{Criterion, TreeBuilder};
use fearless_simd::Level;

use super::draft::TreeDraft;
use super::node_splitter::NodeSplitter;
use super::order::GrowthOrder;
use super::root::RootWeights;
use super::workspace::Workspace;
use crate::objective::{AnyObjective, FIXED_POINT_SCALE};
use crate::policy::{Constraints, FeatureOrder, MissingValues, MonotonicConstraints, SplitPolicy};
use crate::search::TreeContext;
use crate::store::{RankTable, TrainingRows, list_cardinalities};
use crate::{Observer, Result, TreeParams};

pub struct Settings<'a> {
    criterion: Criterion,
    pub objective: AnyObjective,
    pub policy: SplitPolicy,
    pub constraints: Constraints,
    pub monotonic: MonotonicConstraints,
    pub order: GrowthOrder,
    pub training_rows: TrainingRows<'a>,
    pub root_weights: RootWeights,
    pub cardinalities: Vec<Option<u32>>,
    empty_builder: TreeBuilder,
    pub instruction_set: Level,
    pub observer: &'a dyn Observer,
}

impl<'a> Settings<'a> {
    pub fn new(
        params: &TreeParams,
        training_rows: TrainingRows<'a>,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let (schema, policy) = (training_rows.labels.schema(), SplitPolicy::new(params.splitter));
        let criterion = policy.resolve_criterion(params.criterion.as_ref(), schema)?;
        let row_count = training_rows.list_weighted_rows().count();
        let constraints = Constraints::new(params, policy, row_count, schema.features().len())?;
        let monotonic = MonotonicConstraints::new(&params.monotonic, policy, schema)?;
        let objective = AnyObjective::new(&criterion)?;
        objective.check_targets(&training_rows)?;
        Ok(Self {
            root_weights: RootWeights::new(&params.class_weight, policy, &training_rows)?,
            objective,
            policy,
            constraints,
            monotonic,
            order: GrowthOrder::new(params.max_leaf_nodes, policy.arity),
            training_rows,
            cardinalities: list_cardinalities(schema),
            empty_builder: TreeBuilder::new(schema.clone(), criterion.clone())?,
            criterion,
            instruction_set: Level::new(),
            observer,
        })
    }

    /// Requires one element for each row.
    pub fn check_length(&self, name: &'static str, length: usize) -> Result<()> {
        let row_count = self.training_rows.labels.n_rows();
        Ok(DataError::require(length == row_count, name, length, row_count)?)
    }

    pub fn check_copy_weights(&self, get_weight: impl Fn(usize) -> f64) -> Result<()> {
        let mut rows = 0..self.training_rows.labels.n_rows();
        match rows.find(|&row| !Dataset::is_weight(get_weight(row))) {
            Some(row) => Err(DataError::BadWeight { row, value: get_weight(row) }.into()),
            None => Ok(()),
        }
    }

    pub fn create_draft(&self) -> TreeDraft {
        TreeDraft::new(self.empty_builder.clone())
    }

    pub fn create_workspace(&self) -> Workspace {
        let (builder, schema) = (self.empty_builder.clone(), self.training_rows.labels.schema());
        let splitter =
            NodeSplitter::new(builder, &self.objective, &self.criterion, schema, &self.constraints);
        Workspace::new(splitter, &self.cardinalities, self.instruction_set)
    }

    /// The context of one tree. `are_integers` is true of the weights of its root, and is `None` if
    /// they are the counts of its sample.
    pub fn create_context<'b>(
        &'b self,
        features: &'b Rows<'b>,
        ranks: &'b RankTable<'b>,
        feature_order: FeatureOrder,
        root_weight: f64,
        are_integers: Option<bool>,
    ) -> Result<TreeContext<'b>> {
        if root_weight == 0.0 {
            return Err(DataError::ZeroWeights.into());
        }
        let has_integer_weights = are_integers.is_none_or(|are_integers| {
            are_integers
                && self.policy.missing_values == MissingValues::SingleBranch
                && root_weight < FIXED_POINT_SCALE
        });
        Ok(TreeContext {
            features,
            ranks,
            cardinalities: &self.cardinalities,
            training_rows: &self.training_rows,
            policy: self.policy,
            constraints: self.constraints,
            monotonic: &self.monotonic,
            feature_order,
            root_weight,
            has_integer_weights,
            observer: self.observer,
        })
    }
}
