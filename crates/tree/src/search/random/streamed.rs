//! The search of extra trees, for a node on disk.

use arboret_data::Random;
use fearless_simd::dispatch;

use super::{
    DrawnThreshold, RandomSearch, ThresholdTest, ValueRange, draw_in_range, find_value_range,
    to_category_rank,
};
use crate::Result;
use crate::search::best_split::{BestSplit, SplitCandidate};
use crate::search::categories::CategorySearch;
use crate::search::context::{FeatureBatch, NodeContext};
use crate::search::streamed_node::{Chunk, StreamedNode, add_all_sums, add_sums};
use crate::simd::buffer::Buffer;
use crate::simd::lanes::LANES;
use crate::store::disk::{ScanPlan, StoredColumn};

impl RandomSearch {
    /// As [`Self::search_batch`], where `columns` holds the node's values of `batch`.
    pub fn search_streamed(
        &mut self,
        node: NodeContext<'_>,
        streamed: &StreamedNode<'_>,
        batch: FeatureBatch<'_>,
        columns: &[StoredColumn],
        random: &mut Random,
        best: &mut BestSplit,
    ) -> Result<()> {
        let (level, sum_count) =
            (streamed.plan.instruction_set, node.scorer.totals.get_sum_count());
        let stride = (2 * columns.len()).next_multiple_of(LANES);
        self.sums.ensure_capacity(sum_count * stride);
        for (index, column) in columns.iter().enumerate() {
            let feature = batch.get_feature(index);
            if let Some(cardinality) = node.tree.get_cardinality(feature.column) {
                let sums = streamed.sum_categories(cardinality, |chunk| {
                    load_values(column, chunk)?;
                    let ranks = chunk.ranks.ensure_capacity(chunk.range.len()).iter_mut();
                    for (rank, &value) in ranks.zip(&chunk.values[..chunk.range.len()]) {
                        *rank = to_category_rank(value, cardinality);
                    }
                    Ok(())
                })?;
                if let Some(mut search) = CategorySearch::from_sums(sums) {
                    dispatch!(level, simd => {
                        search.draw_subset(simd, node.scorer, feature, random, best)
                    });
                }
                continue;
            }
            let range = find_column_range(column, streamed.records.row_count, streamed.plan)?;
            let Some(DrawnThreshold { threshold, has_missing }) = draw_in_range(range, random)
            else {
                continue;
            };
            for missing_right in [true, false].into_iter().take(1 + usize::from(has_missing)) {
                let totals = streamed.fold_chunks(Vec::new, |totals, chunk| {
                    load_values(column, chunk)?;
                    let (test, mut sums) = (
                        ThresholdTest { values: &chunk.values, threshold, missing_right },
                        vec![0.0; sum_count],
                    );
                    dispatch!(level, simd => {
                        test.write_prefix_sums(simd, &chunk.scorer, &mut sums, 1)
                    });
                    add_sums(totals, &sums);
                    Ok(())
                })?;
                for (channel, sum) in add_all_sums(totals).into_iter().enumerate() {
                    self.sums[channel * stride + self.candidates.len()] = sum;
                }
                self.candidates.push((feature, SplitCandidate::Value { threshold, missing_right }));
            }
        }
        dispatch!(level, simd => self.offer_best_threshold(simd, node, stride, best));
        Ok(())
    }
}

fn load_values(column: &StoredColumn, chunk: &mut Chunk) -> Result<()> {
    let len = chunk.range.len();
    column.read_values(chunk.range.start, &mut chunk.values.ensure_capacity(len)[..len])
}

fn find_column_range(
    column: &StoredColumn,
    row_count: usize,
    plan: &ScanPlan<'_>,
) -> Result<ValueRange> {
    const EMPTY: ValueRange =
        ValueRange { min: f64::INFINITY, max: f64::NEG_INFINITY, has_missing: false };
    let merge = |a: ValueRange, b: ValueRange| ValueRange {
        min: a.min.min(b.min),
        max: a.max.max(b.max),
        has_missing: a.has_missing || b.has_missing,
    };
    let ranges = plan.map_workers(row_count, |rows| {
        let (mut range, mut values) = (EMPTY, Buffer::default());
        for chunk in plan.list_chunks(rows) {
            column.read_values(chunk.start, &mut values.ensure_capacity(chunk.len())[..chunk.len()])?;
            range = merge(range, dispatch!(plan.instruction_set, simd => find_value_range(simd, &values, chunk.len())));
        }
        Ok(range)
    })?;
    Ok(ranges.into_iter().fold(EMPTY, merge))
}
