//! The trees of a forest in a scratch file, from which they are loaded a few at a time.

use std::ops::Range;
use std::sync::Arc;

use arboret_data::Schema;
use arboret_data::memory::{release_free_memory, try_vec};
use arboret_disk::{Resources, ScratchFile};
#[cfg(feature = "serde")]
use arboret_model::file::{EnsembleHeader, FormatError, TreeHeader, decode_tree, encode_tree};
use arboret_model::{Ensemble, Tree, TreeBuilder, combine_importances};
use rayon::prelude::*;

use crate::budget::{TreeBytes, require_tree_memory};
use crate::{Error, Result};

#[cfg(not(feature = "serde"))]
fn encode_tree(_: &Tree) -> Result<Vec<u8>, &'static str> {
    Err("the feature `serde` is not enabled")
}

#[cfg(not(feature = "serde"))]
fn decode_tree(_: &[u8], _: &Arc<Schema>) -> Result<Tree, &'static str> {
    Err("the feature `serde` is not enabled")
}

#[cfg(not(feature = "serde"))]
fn convert_codec_error(message: &str) -> Error {
    Error::TreeCodec(message.into())
}

#[cfg(feature = "serde")]
fn convert_codec_error(error: FormatError) -> Error {
    match error {
        FormatError::OutOfMemory(error) => error.into(),
        error => Error::TreeCodec(error.to_string()),
    }
}

/// The size of a list of trees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ForestSize {
    /// The total number of nodes, leaves included.
    pub node_count: usize,
    /// The total number of leaves.
    pub leaf_count: usize,
    /// The depth of the deepest tree.
    pub max_depth: usize,
}

impl ForestSize {
    /// The size of `trees`.
    pub fn measure(trees: &[Tree]) -> Self {
        let measure_tree = |tree: &Tree| Self {
            node_count: tree.n_nodes(),
            leaf_count: tree.n_leaves(),
            max_depth: tree.depth(),
        };
        trees.iter().map(measure_tree).fold(Self::default(), Self::combine)
    }

    fn combine(self, other: Self) -> Self {
        Self {
            node_count: self.node_count + other.node_count,
            leaf_count: self.leaf_count + other.leaf_count,
            max_depth: self.max_depth.max(other.max_depth),
        }
    }
}

/// The location of an encoded tree, and all that is needed of it without its nodes.
#[derive(Debug)]
pub(crate) struct SpilledTree {
    offset: u64,
    len: usize,
    bytes: TreeBytes,
    size: ForestSize,
    importances: Vec<f64>,
    #[cfg(feature = "serde")]
    header: TreeHeader,
}

impl SpilledTree {
    /// Appends `tree` to `file`. Also returns a placeholder: a tree of one of its leaves.
    #[cfg_attr(
        not(feature = "serde"),
        expect(unused_variables, reason = "only a header has `index`")
    )]
    pub fn write(
        tree: &Tree,
        index: usize,
        can_shrink: bool,
        file: &ScratchFile,
    ) -> Result<(Self, Tree)> {
        let importances = tree.importances();
        let encoded = encode_tree(tree).map_err(convert_codec_error)?;
        let spilled = Self {
            offset: file.append(&encoded)?,
            len: encoded.len(),
            bytes: TreeBytes::measure(tree, can_shrink),
            size: ForestSize::measure(std::slice::from_ref(tree)),
            importances,
            #[cfg(feature = "serde")]
            header: TreeHeader::new(tree, index),
        };
        let mut builder = TreeBuilder::new(tree.schema().clone(), tree.criterion().clone())?;
        let mut leaves = (0..tree.n_nodes()).rev().filter_map(|node| tree.leaf_summary(node));
        leaves.find(|leaf| leaf.weight() > 0.0).map_or(Ok(()), |leaf| builder.leaf(0, leaf))?;
        Ok((spilled, builder.finish()?))
    }

    pub fn count_file_bytes(&self) -> usize {
        self.len
    }
}

/// The trees of a forest, in a scratch file.
#[derive(Debug)]
pub(crate) struct SpilledTrees {
    pub(crate) resources: Resources,
    schema: Arc<Schema>,
    file: Arc<ScratchFile>,
    trees: Vec<SpilledTree>,
    /// The mean out-of-bag outputs of each row before calibration, once they are computed.
    pub(crate) oob_means: Option<ScratchFile>,
}

impl SpilledTrees {
    pub(crate) fn new(
        resources: &Resources,
        schema: Arc<Schema>,
        file: Arc<ScratchFile>,
        trees: Vec<SpilledTree>,
    ) -> Self {
        Self { resources: resources.clone(), schema, file, trees, oob_means: None }
    }

    /// The size of all the trees.
    pub fn measure_size(&self) -> ForestSize {
        self.trees.iter().map(|tree| tree.size).fold(ForestSize::default(), ForestSize::combine)
    }

    /// As [`Ensemble::importances`].
    pub fn compute_importances(&self) -> Vec<f64> {
        combine_importances(self.trees.iter().map(|tree| tree.importances.clone()))
    }

    /// The header for [`write_stored_model`](arboret_model::file::write_stored_model), with the
    /// settings of `placeholders`.
    #[cfg(feature = "serde")]
    pub fn create_file_header(&self, placeholders: &Ensemble) -> EnsembleHeader {
        EnsembleHeader {
            trees: self.trees.iter().map(|tree| tree.header).collect(),
            ..placeholders.into()
        }
    }

    /// Reads the tree at `position`, without its shrinkage.
    ///
    /// # Errors
    ///
    /// If the disk fails, or the tree cannot be allocated.
    ///
    /// # Panics
    ///
    /// If `position` is out of range.
    pub fn load_tree(&self, position: usize) -> Result<Tree> {
        let SpilledTree { offset, len, .. } = self.trees[position];
        let mut encoded = try_vec(len, 0_u8, "an encoded tree")?;
        self.file.read_at(offset, &mut encoded)?;
        decode_tree(&encoded, &self.schema).map_err(convert_codec_error)
    }

    /// The ensemble of the trees, with the settings of `placeholders`.
    pub(crate) fn load_ensemble(&self, placeholders: &Ensemble) -> Result<Ensemble> {
        let trees = self.load_trees(0..self.trees.len(), placeholders.shrinkage())?;
        let mut ensemble =
            Ensemble::new(trees)?.with_tree_indices(placeholders.tree_indices().iter().copied())?;
        ensemble.set_calibration(placeholders.calibration())?;
        ensemble.set_decision_rule(placeholders.decision_rule().cloned())?;
        placeholders.minority_class().map_or(Ok(()), |class| ensemble.set_minority_class(class))?;
        Ok(ensemble)
    }

    /// The memory of the trees at `positions` with shrinkage of this `strength`, and the most
    /// temporary memory that one needs.
    fn sum_bytes(&self, positions: Range<usize>, strength: f64) -> (usize, usize) {
        let bytes = self.trees[positions].iter().map(|tree| tree.bytes);
        let bytes = bytes.fold(TreeBytes::default(), TreeBytes::combine);
        (bytes.grown + if strength > 0.0 { bytes.shrinkage } else { 0 }, bytes.temporary)
    }

    /// Loads on as many threads as the free memory allows.
    fn load_trees(&self, positions: Range<usize>, strength: f64) -> Result<Vec<Tree>> {
        release_free_memory();
        let (bytes, temporary_bytes) = self.sum_bytes(positions.clone(), strength);
        require_tree_memory(&self.resources, bytes + temporary_bytes, bytes)?;
        let remaining_bytes = self.resources.get_free_bytes().saturating_sub(bytes);
        let thread_count = (remaining_bytes / 2 / temporary_bytes.max(1)).max(1);
        let load_tree = |position| -> Result<Tree> {
            let mut tree = self.load_tree(position)?;
            tree.set_shrinkage(strength)?;
            Ok(tree)
        };
        let min_len = positions.len().div_ceil(thread_count);
        let trees = positions.into_par_iter().with_min_len(min_len).map(load_tree).collect();
        release_free_memory();
        trees
    }

    /// Calls `visit` on consecutive groups of the first `count` trees, with their positions. A group
    /// leaves `reserved_bytes`, temporary memory for `concurrent_count` of its trees, and a quarter of
    /// the rest for blocks of rows.
    pub(crate) fn visit_groups(
        &self,
        count: usize,
        strength: f64,
        concurrent_count: usize,
        reserved_bytes: usize,
        mut visit: impl FnMut(Range<usize>, &[Tree]) -> Result<()>,
    ) -> Result<()> {
        let mut start = 0;
        while start < count {
            release_free_memory();
            let max_bytes =
                self.resources.get_working_bytes().saturating_sub(reserved_bytes) / 4 * 3;
            let (mut end, mut group_bytes) = (start, 0);
            while end < count {
                let (bytes, temporary_bytes) = self.sum_bytes(end..end + 1, strength);
                group_bytes += bytes;
                let user_count = concurrent_count.min(end + 1 - start);
                if end > start && group_bytes + user_count * temporary_bytes > max_bytes {
                    break;
                }
                end += 1;
            }
            visit(start..end, &self.load_trees(start..end, strength)?)?;
            start = end;
        }
        release_free_memory();
        Ok(())
    }
}
