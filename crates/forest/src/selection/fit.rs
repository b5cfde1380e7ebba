//! Applies the shrinkage and the calibration that a forest's parameters ask for.

use std::ops::Range;

use arboret_disk::{DatasetRef, TableShape};
use arboret_tree::{Observer, Tree};

use super::sample::Sample;
use super::sums::AnyOobSums;
use crate::cost::count_selection_threads;
use crate::spilled::SpilledTrees;
use crate::{Forest, Result, Sampling};

/// The strength of shrinkage is chosen by about this many pairs of a row and a tree, within these
/// numbers of trees. A calibration, or unequal weights, need every tree.
const SELECTION_PAIR_COUNT: usize = 1 << 16;
const MIN_SELECTION_TREES: usize = 10;
const MAX_SELECTION_TREES: usize = 32;

impl Forest {
    /// Chooses the shrinkage and the calibration again. `data` is the training table, and the forest
    /// has out-of-bag rows unless its sampling is [`Sampling::All`].
    pub(crate) fn select_shrinkage(
        &mut self,
        data: DatasetRef<'_>,
        spilled: Option<&SpilledTrees>,
        observer: &dyn Observer,
    ) -> Result<()> {
        let fixed_strength = self.params.shrinkage.get_fixed_strength(self.schema());
        if self.params.sampling == Sampling::All
            || fixed_strength.is_some() && !self.params.calibrate
        {
            return Ok(self.ensemble.set_shrinkage(fixed_strength.unwrap_or(0.0))?);
        }
        self.ensemble.set_shrinkage(0.0)?;
        let sample = Sample::new(&self.params, data, self.training.scheme)?;
        let count = (SELECTION_PAIR_COUNT / sample.count_rows())
            .clamp(MIN_SELECTION_TREES, MAX_SELECTION_TREES);
        let count =
            if self.params.calibrate || sample.has_unequal_weights() { usize::MAX } else { count };
        let count = count.min(self.trees().len());
        let mut sums = None;
        let mut add_trees = |positions: Range<usize>, trees: &[Tree]| {
            let indices = &self.tree_indices()[positions];
            let create_sums =
                || AnyOobSums::new(&sample, self.params.shrinkage, &trees[0], indices[0]);
            sums.get_or_insert_with(create_sums).add_trees(&sample, trees, indices, observer)
        };
        match spilled {
            Some(spilled) => {
                let shape = TableShape::from_labels(data.labels());
                let reserved_bytes = self.params.estimate_finishing_bytes(&shape, true);
                spilled.visit_groups(
                    count,
                    0.0,
                    count_selection_threads(),
                    reserved_bytes,
                    add_trees,
                )?
            }
            None => add_trees(0..count, &self.trees()[..count])?,
        }
        let selection = sums.expect("a forest has a tree").select_best(&sample, true);
        if self.params.calibrate {
            self.ensemble.set_calibration(selection.calibration)?;
        }
        Ok(self.ensemble.set_shrinkage(selection.strength)?)
    }
}
