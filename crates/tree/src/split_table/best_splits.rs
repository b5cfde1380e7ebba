use arboret_data::{Condition, ConditionError, Dataset};
use rayon::prelude::*;

use super::root_node::{RootNode, create_stump_grower};
use super::types::{Candidate, SplitTable};
use crate::policy::{MissingValues, SearchMethod, SplitPolicy, c45};
use crate::{Result, TreeParams};

impl TreeParams {
    /// The split that training finds on each feature at the root. For another node, [select its
    /// rows](Self::select_node_rows).
    ///
    /// # Errors
    ///
    /// As [`fit`](Self::fit).
    pub fn split_table(&self, data: &Dataset<'_>) -> Result<SplitTable> {
        let mut table = self.find_best_splits(data)?;
        if table.uses_gain_ratio && table.features.contains(&None) {
            table.unconstrained = self.clone().min_samples_leaf(1).find_best_splits(data)?.features;
        }
        Ok(table)
    }

    /// The rows of `data` in the branch that `condition` describes. Under C4.5, rows whose tested
    /// value is missing are kept as fractional instances.
    ///
    /// # Errors
    ///
    /// As [`Condition::select`].
    pub fn select_node_rows(
        &self,
        data: &Dataset<'_>,
        condition: &Condition,
    ) -> Result<Dataset<'static>, ConditionError> {
        match SplitPolicy::new(self.splitter).missing_values {
            MissingValues::Fractional => condition.select_sharing(data),
            MissingValues::SingleBranch => condition.select(data),
        }
    }

    fn find_best_splits(&self, data: &Dataset<'_>) -> Result<SplitTable> {
        let grower = create_stump_grower(self, data)?;
        let best_stump = grower.grow_single_tree(self.seed)?;
        let root = RootNode::new(self, data, best_stump.criterion())?;
        let find_candidate = |feature| {
            let grown = grower.grow_on_feature(feature)?;
            let stump = &grown.tree;
            let Some(split) = stump.split(0) else { return Ok(None) };
            let get_branch =
                |value| (!stump.is_fractional(0, value)).then(|| stump.child_for(0, value) - 1);
            let partition = root.partition_rows(feature, stump.n_nodes() - 1, get_branch);
            let fractional_weight = partition.unassigned.moments.weight;
            Ok(Some(root.score_split(
                split,
                partition.branches,
                fractional_weight,
                grown.gain_penalty,
            )))
        };
        let features: Vec<Option<Candidate>> = (0..data.schema().features().len())
            .into_par_iter()
            .map(find_candidate)
            .collect::<Result<_>>()?;
        let node = root.summarize_rows();
        let candidates = features.iter().flatten();
        let gains = candidates
            .map(|candidate| (candidate.split.feature, candidate.gain - candidate.penalty));
        let uses_gain_ratio = SplitPolicy::new(self.splitter).search == SearchMethod::GainRatio;
        let average_gain =
            c45::compute_average_gain(grower.cardinalities(), node.moments.weight, gains)
                .filter(|_| uses_gain_ratio);
        let (criterion, best) = (best_stump.criterion().clone(), best_stump.feature(0));
        Ok(SplitTable {
            criterion,
            node,
            features,
            best,
            average_gain,
            uses_gain_ratio,
            unconstrained: Vec::new(),
        })
    }
}
