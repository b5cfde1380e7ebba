//! Encodes trees in parallel with bounded memory, by dividing their nodes into segments.
//!
//! A first pass collects the floats of a prefix of the nodes, from which the tables are built. The
//! second encodes a batch of trees at a time. No result depends on the number of threads.

use std::borrow::Borrow;
use std::ops::Range;

use arboret_data::memory::try_with_capacity;
use rayon::prelude::*;

use super::error::FormatError;
use super::nodes::{check_loadable, write_nodes};
use super::numbers::{FloatCodes, FloatCollector, FloatSample, Tables, Writer};
use crate::Tree;

const SEGMENT_NODES: usize = 1 << 14;
const SEGMENTS_PER_THREAD: usize = 8;
/// The sample is this fraction of the nodes, within the following limits.
const SAMPLE_DIVISOR: usize = 8;
const MIN_SAMPLE_NODES: usize = 1 << 19;
const MAX_SAMPLE_NODES: usize = 1 << 23;

fn count_sample_nodes(node_count: usize) -> usize {
    (node_count / SAMPLE_DIVISOR).clamp(MIN_SAMPLE_NODES, MAX_SAMPLE_NODES).min(node_count)
}

/// The number of nodes that keeps all threads busy.
fn count_batch_nodes() -> usize {
    SEGMENT_NODES * SEGMENTS_PER_THREAD * rayon::current_num_threads()
}

fn list_segments(node_count: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = (0..node_count).step_by(SEGMENT_NODES);
    starts.map(move |start| start..node_count.min(start + SEGMENT_NODES))
}

/// A list of trees that need not all be in memory.
pub struct TreeSource<F> {
    /// One for each tree.
    pub node_counts: Vec<usize>,
    /// Returns the tree at a position.
    pub load_tree: F,
}

impl<F, T, E> TreeSource<F>
where
    F: Fn(usize) -> Result<T, E> + Sync,
    T: Borrow<Tree> + Send + Sync,
    E: From<FormatError> + Send,
{
    /// Consecutive ranges of positions, each of one tree or of at most [`count_batch_nodes`] nodes.
    fn list_batches(&self) -> impl Iterator<Item = Range<usize>> {
        let (mut start, limit) = (0, count_batch_nodes());
        std::iter::from_fn(move || {
            let (mut end, mut node_count) = (start + 1, *self.node_counts.get(start)?);
            while let Some(next) = self.node_counts.get(end)
                && node_count + next <= limit
            {
                (end, node_count) = (end + 1, node_count + next);
            }
            Some(std::mem::replace(&mut start, end)..end)
        })
    }

    fn load_batch(&self, positions: Range<usize>) -> Result<Vec<T>, E> {
        positions.into_par_iter().map(&self.load_tree).collect()
    }

    /// The tables of the floats that are repeated in the sample, and their codes.
    pub fn build_tables(&self, feature_count: usize) -> Result<(Tables, FloatCodes), E> {
        let mut sample = FloatSample::new(feature_count);
        let mut remaining_count = count_sample_nodes(self.node_counts.iter().sum());
        for positions in self.list_batches() {
            if remaining_count == 0 {
                break;
            }
            let (trees, mut segments) = (self.load_batch(positions)?, Vec::new());
            for tree in trees.iter().map(T::borrow) {
                let node_count = remaining_count.min(tree.n_nodes());
                segments.extend(list_segments(node_count).map(|nodes| (tree, nodes)));
                remaining_count -= node_count;
            }
            // A batch of one tree can be of any size, and a collector takes 16 bytes per float.
            let group_length = trees.len() + count_batch_nodes() / SEGMENT_NODES;
            for group in segments.chunks(group_length) {
                let collectors = group.par_iter().map(|(tree, nodes)| {
                    let mut collector = FloatCollector::default();
                    write_nodes(tree, nodes.clone(), &mut collector);
                    collector
                });
                let collectors: Vec<_> = collectors.collect();
                collectors.iter().try_for_each(|collector| sample.add_floats(collector))?;
            }
        }
        Ok(sample.build_tables())
    }

    /// Calls `visit` with the position, the tree and the encoded nodes of each tree, in order.
    pub fn encode_trees(
        &self,
        codes: &FloatCodes,
        mut visit: impl FnMut(usize, &Tree, EncodedNodes) -> Result<(), E>,
    ) -> Result<(), E> {
        for positions in self.list_batches() {
            let trees = self.load_batch(positions.clone())?;
            let encoded = trees.par_iter().map(|tree| EncodedNodes::new(tree.borrow(), codes));
            let encoded: Vec<_> = encoded.collect::<Result<_, _>>()?;
            for ((position, tree), nodes) in positions.zip(&trees).zip(encoded) {
                visit(position, tree.borrow(), nodes)?;
            }
        }
        Ok(())
    }
}

/// The bytes of a tree's nodes.
pub struct EncodedNodes {
    pub segments: Vec<Vec<u8>>,
}

impl EncodedNodes {
    pub fn new(tree: &Tree, codes: &FloatCodes) -> Result<Self, FormatError> {
        /// The encoding of a node rarely takes more on average.
        const BYTES_PER_NODE: usize = 16;
        let encode_segment = |nodes: Range<usize>| {
            let bytes = try_with_capacity(BYTES_PER_NODE * nodes.len(), ENCODING_SUBJECT);
            let mut writer = Writer { bytes: bytes.map_err(FormatError::OutOfMemory)?, codes };
            write_nodes(tree, nodes, &mut writer);
            writer.bytes.shrink_to_fit();
            Ok(writer.bytes)
        };
        let segments = Vec::from_iter(list_segments(tree.n_nodes())).into_par_iter();
        let segments = segments.map(encode_segment).collect::<Result<_, FormatError>>()?;
        let encoded = Self { segments };
        check_loadable(tree, encoded.count_bytes())?;
        Ok(encoded)
    }

    pub fn count_bytes(&self) -> usize {
        self.segments.iter().map(Vec::len).sum()
    }

    /// `prefix`, followed by all segments.
    pub fn concatenate(self, prefix: &[u8]) -> Result<Vec<u8>, FormatError> {
        let bytes = try_with_capacity(prefix.len() + self.count_bytes(), ENCODING_SUBJECT);
        let mut bytes = bytes.map_err(FormatError::OutOfMemory)?;
        bytes.extend(prefix);
        self.segments.into_iter().for_each(|segment| bytes.extend(segment));
        Ok(bytes)
    }
}

const ENCODING_SUBJECT: &str = "an encoded tree";
