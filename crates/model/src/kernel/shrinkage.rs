//! The shrunk values of a tree, which replace those of its leaves in every reader.

use std::ops::Range;

use arboret_data::memory::try_with_capacity;
use arboret_data::{Error as DataError, Schema};

use super::node::ORDINAL_BITS;
use super::tree::Tree;
use crate::capacity::TREE_SUBJECT;
use crate::node_values::{allocate_records, shrink_outputs};
use crate::{LeafValue, Result, Stats};

impl Tree {
    /// The maximum of `n_outputs` in a classification tree with shrinkage. Shrinkage gives every
    /// class a probability in every leaf, so memory grows with the number of classes.
    pub const MAX_SHRUNK_CLASSES: usize = 100;

    /// The strength of [hierarchical shrinkage](Self::visit_shrunk_values); 0 if there is none.
    pub fn shrinkage(&self) -> f64 {
        self.shrinkage
    }

    /// Replaces the strength of hierarchical shrinkage, in units of training weight; 0 removes it.
    /// Splits and training statistics do not change, and a model file stores only the strength.
    ///
    /// # Errors
    ///
    /// As [`check_shrinkage`](Self::check_shrinkage), and the tree is then unchanged. If memory
    /// cannot be allocated, the tree is left without shrinkage.
    pub fn set_shrinkage(&mut self, strength: f64) -> Result<()> {
        Self::check_shrinkage(strength, &self.schema)?;
        if self.shrinkage > 0.0 {
            self.remove_shrinkage()?;
        }
        if strength > 0.0 {
            let (outputs, leaf_count) = (self.get_shrunk_outputs(), self.n_leaves());
            let mut values = try_with_capacity(leaf_count * outputs.len(), TREE_SUBJECT)?;
            let records = allocate_records(self.n_nodes() - leaf_count, outputs.len())?;
            shrink_outputs(self, outputs, [strength], records, |node, shrunk| {
                if self.is_leaf(node) {
                    values.extend_from_slice(shrunk.as_flattened());
                }
            });
            self.assign_leaf_ordinals();
            (self.shrinkage, self.shrunk_values) = (strength, values);
            self.probability_table = Vec::new();
        }
        Ok(())
    }

    fn assign_leaf_ordinals(&mut self) {
        let has_several_blocks = self.nodes.len() > 1 << ORDINAL_BITS;
        let mut leaf_count = 0;
        for block in self.nodes.chunks_mut(1 << ORDINAL_BITS) {
            self.block_ordinals.extend(has_several_blocks.then_some(leaf_count));
            let block_start = leaf_count;
            for node in block {
                *node = node.with_leaf_field(leaf_count - block_start);
                leaf_count += u32::from(node.is_leaf());
            }
        }
    }

    fn remove_shrinkage(&mut self) -> Result<()> {
        (self.shrinkage, self.shrunk_values, self.block_ordinals) = Default::default();
        for node in self.nodes.iter_mut().filter(|node| node.is_leaf()) {
            *node = node.with_leaf_field(match self.leaves.get(node.summary_index()).stats {
                Stats::Classes { codes: &[class], .. } => class + 1,
                _ => 0,
            });
        }
        self.build_probability_table()
    }

    /// Checks that a tree of `schema` can have shrinkage of this `strength`.
    ///
    /// # Errors
    ///
    /// If `strength` is negative or not finite, or if it is positive and there are more than
    /// [`MAX_SHRUNK_CLASSES`](Self::MAX_SHRUNK_CLASSES) classes.
    pub fn check_shrinkage(strength: f64, schema: &Schema) -> Result<()> {
        let is_valid = (0.0..f64::INFINITY).contains(&strength);
        DataError::require(is_valid, "shrinkage", strength, "finite and at least 0")?;
        let (count, limit) =
            (schema.classes().map_or(0, |_| schema.n_outputs()), Self::MAX_SHRUNK_CLASSES);
        let expected = format_args!("0 for {count} classes, as the limit is {limit}");
        Ok(DataError::require(strength == 0.0 || count <= limit, "shrinkage", strength, expected)?)
    }

    /// The outputs whose shrunk values are stored. Of two classes, only the second has one: exact
    /// complements also let the SQL export write one number for each leaf.
    #[inline]
    pub(super) fn get_shrunk_outputs(&self) -> Range<usize> {
        let output_count = self.schema.n_outputs();
        usize::from(output_count == 2 && !self.schema.is_multi_output())..output_count
    }

    /// The number of leaves before `leaf`, in a tree with shrinkage.
    #[inline(always)]
    pub(super) fn get_leaf_ordinal(&self, leaf: usize) -> usize {
        let block_start = self.block_ordinals.get(leaf >> ORDINAL_BITS).copied().unwrap_or(0);
        block_start as usize + self.nodes[leaf].leaf_ordinal()
    }

    /// The value at `index` of a `table` of shrunk outputs.
    #[inline]
    pub(crate) fn get_shrunk_value<'a>(&'a self, table: &'a [f64], index: usize) -> LeafValue<'a> {
        match self.get_shrunk_outputs() {
            Range { start: 0, end } => {
                LeafValue::from_outputs(&self.schema, &table[index * end..][..end])
            }
            _ => LeafValue::TwoClasses(table[index]),
        }
    }

    /// A table of the shrunk outputs of every node.
    pub(crate) fn compute_shrunk_table(&self) -> Vec<f64> {
        let outputs = self.get_shrunk_outputs();
        let mut table = Vec::with_capacity(self.n_nodes() * outputs.len());
        shrink_outputs(self, outputs, [self.shrinkage], Vec::new(), |_, shrunk| {
            table.extend_from_slice(shrunk.as_flattened());
        });
        table
    }
}
