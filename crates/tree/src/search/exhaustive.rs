//! The exact search of CART and ID3: gathers a batch's ranks, and passes them to the kernels.

use std::ops::Range;

use fearless_simd::Simd;

use super::best_split::{BestSplit, SearchedFeature};
use super::categories::CategorySearch;
use super::context::{BatchRanks, FeatureBatch, NodeContext};
use super::histogram::HistogramSearch;
use super::small_node::SmallNodeSearch;
use crate::simd::buffer::Buffer;
use crate::simd::lanes::WIDE_LANES;
use crate::store::RankTable;

#[derive(Default)]
pub struct ExhaustiveSearch {
    /// The ranks of the last batch, the positions of its features, and its stride.
    ranks: Buffer<i32>,
    cached_positions: Range<usize>,
    cached_stride: usize,
    /// Whether `small_node` searches the thresholds of this node, instead of `histogram`.
    is_small_node: bool,
    small_node: SmallNodeSearch,
    histogram: HistogramSearch,
    categories: CategorySearch,
}

impl ExhaustiveSearch {
    #[inline(always)]
    pub(super) fn prepare_node<S: Simd>(&mut self, simd: S, node: NodeContext<'_>) {
        self.is_small_node =
            self.small_node.try_prepare_node(simd, node.scorer, node.tree.ranks.max_rank);
        if !self.is_small_node {
            self.histogram.prepare_node(node.scorer);
        }
    }

    #[inline(always)]
    pub(super) fn search_batch<S: Simd>(
        &mut self,
        simd: S,
        node: NodeContext<'_>,
        batch: FeatureBatch<'_>,
        best: &mut BestSplit,
    ) {
        let (table, features) = (node.tree.ranks, batch.features);
        let stride = node.rows.len.next_multiple_of(WIDE_LANES) + WIDE_LANES;
        // The histogram kernel needs a second array for each feature that has missing values.
        let array_count = features.len() << usize::from(table.has_missing);
        let ranks =
            self.ranks.ensure_capacity(RankTable::count_output_arrays(array_count) * stride);
        table.gather_features(simd, features, node.rows, stride, ranks);
        self.cached_positions = batch.first_position..batch.first_position + features.len();
        self.cached_stride = stride;
        let input = BatchRanks { batch, stride, ranks: &mut *ranks };
        match self.is_small_node {
            true => self.small_node.search_batch(simd, node, input, best),
            false => self.histogram.search_edges(simd, node, input, best),
        }
        // The slower searches come last, as a high best score lets them skip most of their work.
        for (index, &feature) in features.iter().enumerate() {
            if node.tree.get_cardinality(feature).is_some() {
                let ranks = &ranks[index * stride..][..node.rows.len];
                self.categories.search_feature(simd, node, batch.get_feature(index), ranks, best);
            }
        }
        if !self.is_small_node {
            self.histogram.search_interiors(simd, node, ranks, best);
        }
    }

    /// The node's ranks of `feature`, if the last batch left them unmodified.
    #[inline(always)]
    pub fn get_cached_ranks(
        &mut self,
        table: &RankTable,
        feature: SearchedFeature,
    ) -> Option<&mut [i32]> {
        // The kernels overwrite the ranks of missing values.
        let is_cached = self.cached_positions.contains(&feature.position)
            && !table.columns[feature.column as usize].has_missing;
        is_cached.then(|| {
            &mut self.ranks[(feature.position - self.cached_positions.start) * self.cached_stride..]
        })
    }

    /// Must be called if the next node to be partitioned is not the last one that was searched.
    pub fn invalidate_cache(&mut self) {
        self.cached_positions = 0..0;
    }
}
