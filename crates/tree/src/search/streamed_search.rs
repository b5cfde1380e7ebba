//! The search of a node on disk. It offers the same candidates in the same order as
//! [`Searcher`](super::Searcher), and so finds the same split.

use arboret_data::Random;
use fearless_simd::dispatch;

use super::best_split::BestSplit;
use super::categories::CategorySearch;
use super::context::{FeatureBatch, NodeContext, TreeContext};
use super::histogram::HistogramSearch;
use super::random::RandomSearch;
use super::searcher::get_batch_size;
use super::streamed_node::StreamedNode;
use crate::Result;
use crate::node_rows::NodeRows;
use crate::policy::{FeatureSampler, SearchMethod};
use crate::store::disk::StoredColumn;

/// The best split of `streamed` and the node's column of its feature, unless the node is a leaf.
/// `extract_columns` returns the node's rows of some features.
///
/// The node must be too large for the [kernel of small nodes](super::small_node).
pub fn search_on_disk(
    tree: &TreeContext<'_>,
    streamed: &StreamedNode<'_>,
    seed: u64,
    extract_columns: impl Fn(&[u32]) -> Result<Vec<StoredColumn>>,
) -> Result<Option<(BestSplit, StoredColumn)>> {
    let (scorer, method) = (&streamed.create_scorer()?, tree.policy.search);
    let node = NodeContext { tree, rows: &NodeRows::default(), scorer };
    let (mut random, mut sampler) =
        (Random::new(seed), FeatureSampler::new(tree.cardinalities.len()));
    let (mut best, mut best_column, mut has_chance_inputs) = (BestSplit::default(), None, false);
    best.reset(scorer.tolerance);
    let (mut searched_count, mut sample_size) = (0, tree.constraints.sampled_feature_count);
    while searched_count < tree.cardinalities.len() && !best.is_sufficient() {
        let features = sampler.sample_in_order(&tree.feature_order, sample_size, &mut random);
        let mut remaining = FeatureBatch { features, first_position: searched_count };
        while let Some(batch) =
            remaining.take_batch(get_batch_size(method, streamed.records.row_count))
        {
            let columns = extract_columns(batch.features)?;
            if method == SearchMethod::Random {
                RandomSearch::default().search_streamed(
                    node,
                    streamed,
                    batch,
                    &columns,
                    &mut random,
                    &mut best,
                )?;
            } else {
                if !has_chance_inputs
                    && batch.features.iter().any(|&feature| tree.has_high_cardinality(feature))
                {
                    streamed.load_chance_inputs(scorer)?;
                    has_chance_inputs = true;
                }
                search_batch(node, streamed, batch, &columns, &mut best)?;
            }
            if best.is_found() && best.feature.position >= batch.first_position {
                best_column = Some(columns[best.feature.position - batch.first_position].clone());
            }
        }
        (searched_count, sample_size) = (searched_count + features.len(), 1);
    }
    let is_accepted =
        tree.accepts_split(&best, || scorer.to_real_gain(best.score + best.gain_penalty));
    Ok(best_column.filter(|_| is_accepted).map(|column| (best, column)))
}

/// As [`ExhaustiveSearch::search_batch`](super::exhaustive::ExhaustiveSearch::search_batch).
fn search_batch(
    node: NodeContext<'_>,
    streamed: &StreamedNode<'_>,
    batch: FeatureBatch<'_>,
    columns: &[StoredColumn],
    best: &mut BestSplit,
) -> Result<()> {
    let mut histogram = HistogramSearch::default();
    let sides = histogram.search_streamed_edges(node, streamed, batch, columns, best)?;
    for (index, column) in columns.iter().enumerate() {
        let Some(cardinality) = node.tree.get_cardinality(batch.features[index]) else { continue };
        let sums = streamed.sum_categories(cardinality, |chunk| {
            let len = chunk.range.len();
            column.read_ranks(chunk.range.start, &mut chunk.ranks.ensure_capacity(len)[..len])
        })?;
        if let Some(mut search) = CategorySearch::from_sums(sums) {
            dispatch!(streamed.plan.instruction_set, simd => {
                search.search_sums(simd, node, batch.get_feature(index), best)
            });
        }
    }
    histogram.search_streamed_interiors(node, streamed, &sides, best)
}
