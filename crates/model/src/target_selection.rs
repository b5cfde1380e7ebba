//! Single-target trees that are copied from trees with several targets.

use std::sync::Arc;

use arboret_data::Schema;
use rayon::prelude::*;

use crate::{Ensemble, Result, Tree, TreeBuilder};

impl Tree {
    /// A tree with the same nodes that predicts only the target at `index`.
    ///
    /// # Errors
    ///
    /// If `index` is out of range.
    pub fn select_target(&self, index: usize) -> Result<Self> {
        self.copy_target(index, &Arc::new(self.schema().select_target(index)?))
    }

    /// `schema` is that of the result.
    fn copy_target(&self, index: usize, schema: &Arc<Schema>) -> Result<Self> {
        let mut builder = TreeBuilder::new(schema.clone(), self.criterion().clone())?;
        // Splitting in breadth-first order gives each copy the index of its original.
        for node in 0..self.n_nodes() {
            if let Some(split) = self.split(node) {
                builder.split(node, &split)?;
                let medians = self.get_medians(node).get(index..=index);
                builder.set_medians(node, medians.unwrap_or_default())?;
            } else if let Some(summary) = self.leaf_summary(node) {
                builder.push_leaf(node, summary.select_target(index));
            }
        }
        let mut tree = builder.finish()?;
        for node in (0..self.n_nodes()).filter(|_| self.has_explicit_values()) {
            if let Some(value) = self.get_explicit_value(node) {
                tree.set_leaf_value(node, &value[self.schema().output_range(index)])?;
            }
        }
        tree.set_shrinkage(self.shrinkage())?;
        Ok(tree)
    }
}

impl Ensemble {
    /// An ensemble with the same nodes and tree indices that predicts only the target at `index`.
    ///
    /// # Errors
    ///
    /// If `index` is out of range.
    pub fn select_target(&self, index: usize) -> Result<Self> {
        if index == 0 && !self.schema().is_multi_output() {
            return Ok(self.clone());
        }
        let schema = Arc::new(self.schema().select_target(index)?);
        let trees = self.trees().par_iter().map(|tree| tree.copy_target(index, &schema));
        Self::new(trees.collect::<Result<_>>()?)?
            .with_tree_indices(self.tree_indices().iter().copied())
    }
}
