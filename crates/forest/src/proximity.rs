//! Proximities: the fraction of the trees in which two rows reach the same leaf.
//!
//! The reference rows are grouped by leaf once. A query row then visits only the rows in its own
//! leaves, so the time follows the number of co-occurrences, and not the number of pairs.

use arboret_data::memory::{require_available, try_array};
use arboret_data::{Error as DataError, Input, Rows};
use arboret_model::{BatchPredictor, Ensemble, Tree};
use ndarray::Array2;
use rayon::prelude::*;

use crate::Result;
use crate::leaves::{LeafBlocks, LeafGroups, LeafTable};
use crate::sparse_sums::SparseSums;

/// The maximum number of proximities in one result. They take 4 GB.
pub const MAX_PROXIMITIES: usize = 500_000_000;

/// The reference rows with the highest proximity to each query row.
///
/// Both arrays have one row for each query row, in descending order of proximity. A tie goes to the
/// lower index, also among the rows of proximity 0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NearestRows {
    /// Indices into the reference rows.
    pub indices: Array2<usize>,
    /// Their proximities, from 0 to 1.
    pub proximities: Array2<f64>,
}

/// The proximity of each row of `input` to each row of `reference`, which has one column each.
///
/// # Errors
///
/// If a table does not match the schema, or there are over [`MAX_PROXIMITIES`] pairs.
pub fn compute_proximities(
    ensemble: &Ensemble,
    input: &impl Input,
    reference: &impl Input,
) -> Result<Array2<f64>> {
    let (trees, schema) = (ensemble.trees(), ensemble.schema());
    let (rows, reference) = (input.rows(schema)?, reference.rows(schema)?);
    let width = reference.n_rows();
    check_result_size(rows.n_rows(), width)?;
    let mut proximities = try_array((rows.n_rows(), width), 0.0, "the proximities")?;
    if proximities.is_empty() {
        return Ok(proximities);
    }
    let (groups, blocks) = (group_by_leaf(trees, &reference)?, LeafBlocks::new(trees, &rows)?);
    let create_counts = || SparseSums::new(width);
    blocks.process(
        blocks.split_rows(&mut proximities),
        create_counts,
        |block, counts, output| {
            let table = LeafTable::new(block, trees.len(), |_, _, leaf| leaf as u32)?;
            for (row, output) in output.chunks_mut(width).enumerate() {
                count_co_occurrences(&groups, table.get_row(row), counts);
                let (neighbors, counts) = counts.get_entries();
                for neighbor in neighbors.iter().map(|&neighbor| neighbor as usize) {
                    output[neighbor] = counts[neighbor] / trees.len() as f64;
                }
            }
            Ok(())
        },
    )?;
    Ok(proximities)
}

/// The `neighbor_count` rows of `reference` with the highest proximity to each row of `input`.
///
/// # Errors
///
/// If a table does not match the schema, `neighbor_count` is not from 1 to the number of reference
/// rows, or the result would have over [`MAX_PROXIMITIES`] proximities.
pub fn find_nearest_rows(
    ensemble: &Ensemble,
    input: &impl Input,
    reference: &impl Input,
    neighbor_count: usize,
) -> Result<NearestRows> {
    let (trees, schema) = (ensemble.trees(), ensemble.schema());
    let (rows, reference) = (input.rows(schema)?, reference.rows(schema)?);
    let reference_count = reference.n_rows();
    DataError::require(
        (1..=reference_count).contains(&neighbor_count),
        "neighbor_count",
        neighbor_count,
        format_args!("from 1 to {reference_count}, the number of reference rows"),
    )?;
    check_result_size(rows.n_rows(), neighbor_count)?;
    let (groups, blocks) = (group_by_leaf(trees, &reference)?, LeafBlocks::new(trees, &rows)?);
    let shape = (rows.n_rows(), neighbor_count);
    let mut indices = try_array(shape, 0, "the nearest rows")?;
    let mut proximities = try_array(shape, 0.0, "the proximities")?;
    let outputs = blocks.split_rows(&mut indices).zip(blocks.split_rows(&mut proximities));
    let create_counts = || SparseSums::new(reference_count);
    blocks.process(outputs, create_counts, |block, counts, (indices, proximities)| {
        let table = LeafTable::new(block, trees.len(), |_, _, leaf| leaf as u32)?;
        let outputs =
            indices.chunks_mut(neighbor_count).zip(proximities.chunks_mut(neighbor_count));
        for (row, (indices, proximities)) in outputs.enumerate() {
            count_co_occurrences(&groups, table.get_row(row), counts);
            let (neighbors, counts) = counts.get_entries();
            let nearest = select_largest(neighbors, counts, neighbor_count);
            let unrelated = (0..reference_count).filter(|&index| counts[index] == 0.0);
            let ranked = nearest.iter().map(|&index| index as usize).chain(unrelated);
            for ((slot, proximity), index) in indices.iter_mut().zip(proximities).zip(ranked) {
                (*slot, *proximity) = (index, counts[index] / trees.len() as f64);
            }
        }
        Ok(())
    })?;
    Ok(NearestRows { indices, proximities })
}

fn check_result_size(row_count: usize, column_count: usize) -> Result<()> {
    Ok(DataError::require(
        row_count.saturating_mul(column_count) <= MAX_PROXIMITIES,
        "the number of proximities",
        format_args!("{row_count} × {column_count}"),
        format_args!("at most {MAX_PROXIMITIES}; pass fewer rows, or request a few nearest rows"),
    )?)
}

/// The rows of `reference` in each leaf of each tree.
fn group_by_leaf(trees: &[Tree], reference: &Rows<'_>) -> Result<Vec<LeafGroups>> {
    let (row_count, limit) = (reference.n_rows(), u32::MAX as usize);
    let expected = format_args!("at most {limit}");
    DataError::require(row_count <= limit, "the number of reference rows", row_count, expected)?;
    // Each tree keeps a `u32` for each node and row; each thread also needs a leaf index per row.
    let group_bytes: usize = trees.iter().map(|tree| 4 * (tree.n_nodes() + row_count)).sum();
    let scratch_bytes = 20 * row_count * rayon::current_num_threads();
    require_available(group_bytes + scratch_bytes, "the leaves of the reference rows")?;
    let group_rows = |tree: &Tree| {
        let leaves = BatchPredictor::new(std::slice::from_ref(tree), reference)?.find_leaves(0)?;
        Ok(LeafGroups::new(tree.n_nodes(), 0..row_count as u32, |row| leaves[row as usize]))
    };
    trees.par_iter().map(group_rows).collect()
}

/// Replaces `counts` with the number of trees in which each reference row is in one of `leaves`.
fn count_co_occurrences(
    groups: &[LeafGroups],
    leaves: impl Iterator<Item = u32>,
    counts: &mut SparseSums,
) {
    counts.clear();
    for (groups, leaf) in groups.iter().zip(leaves) {
        counts.add_all(groups.get_rows(leaf as usize).iter().map(|&row| (row, 1.0)));
    }
}

/// Up to `max_count` of `indices`, by descending count and then by ascending index.
fn select_largest<'a>(indices: &'a mut [u32], counts: &[f64], max_count: usize) -> &'a [u32] {
    let compare = |left: &u32, right: &u32| {
        counts[*right as usize].total_cmp(&counts[*left as usize]).then(left.cmp(right))
    };
    let largest = match indices.len() > max_count {
        true => indices.select_nth_unstable_by(max_count, compare).0,
        false => indices,
    };
    largest.sort_unstable_by(compare);
    largest
}
