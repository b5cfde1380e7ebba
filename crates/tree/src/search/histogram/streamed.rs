//! The two steps of the histogram kernel, for a node on disk. A histogram is the sum of those of the
//! node's chunks, and the rows of its competitive bins are sorted by an external merge sort.

use fearless_simd::{Simd, dispatch};

use super::{BinSweep, Histogram, HistogramSearch, RankArray};
use crate::Result;
use crate::objective::Scorer;
use crate::search::best_split::BestSplit;
use crate::search::bins::RankRange;
use crate::search::competitive_rows::{CompetitiveRows, RowRanks};
use crate::search::context::{FeatureBatch, NodeContext};
use crate::search::histogram_builder::HistogramBuilder;
use crate::search::streamed_node::{Chunk, StreamedNode, add_all_sums, add_sums};
use crate::store::disk::{Run, ScanPlan, StoredColumn, merge_runs};

/// A row's rank, and its two [amounts](crate::objective::Targets::get_row_amounts).
type SortedRow = [i64; 3];

/// A feature's ranks, with its missing values on one side. [`Histogram::ranks_start`] is an index
/// into a list of these.
pub struct SidedColumn<'a> {
    column: &'a StoredColumn,
    /// It replaces rank 0.
    missing_rank: i32,
}

impl SidedColumn<'_> {
    fn load_ranks(&self, chunk: &mut Chunk) -> Result<()> {
        let ranks = &mut chunk.ranks.ensure_capacity(chunk.range.len())[..chunk.range.len()];
        self.column.read_ranks(chunk.range.start, ranks)?;
        if self.missing_rank != 0 {
            ranks
                .iter_mut()
                .for_each(|rank| *rank = if *rank == 0 { self.missing_rank } else { *rank });
        }
        Ok(())
    }
}

impl HistogramSearch {
    /// As [`Self::search_edges`], where `columns` holds the node's ranks of `batch`.
    pub fn search_streamed_edges<'a>(
        &mut self,
        node: NodeContext<'_>,
        streamed: &StreamedNode<'_>,
        batch: FeatureBatch<'_>,
        columns: &'a [StoredColumn],
        best: &mut BestSplit,
    ) -> Result<Vec<SidedColumn<'a>>> {
        let mut sided_columns = Vec::new();
        for (index, column) in columns.iter().enumerate() {
            let feature = batch.get_feature(index);
            if !node.has_thresholds(feature.column) {
                continue;
            }
            let (range, min_positive) =
                find_rank_range(column, streamed.records.row_count, streamed.plan)?;
            let sides = match node.tree.ranks.is_missing(feature.column, range.min) {
                _ if range.min == range.max => continue,
                false => vec![(range, 0)],
                true => {
                    let [left, right] =
                        RankRange { min: min_positive, ..range }.extend_to_each_side();
                    vec![(left, left.min), (right, right.max)]
                }
            };
            for (side, (range, missing_rank)) in sides.into_iter().enumerate() {
                let (array, sided) = (
                    RankArray { start: sided_columns.len(), range },
                    SidedColumn { column, missing_rank },
                );
                let histogram = self.create_histogram(node, feature, side, array);
                let sums = &mut self.sums[histogram.get_sums_range(node.scorer)];
                sums.copy_from_slice(&sum_chunks(streamed, &sided, histogram, sums.len())?);
                dispatch!(streamed.plan.instruction_set, simd => {
                    self.score_edges(simd, node.scorer, histogram, best)
                });
                sided_columns.push(sided);
            }
        }
        Ok(sided_columns)
    }

    /// As [`Self::search_interiors`], with the result of [`Self::search_streamed_edges`].
    pub fn search_streamed_interiors(
        &mut self,
        node: NodeContext<'_>,
        streamed: &StreamedNode<'_>,
        sided_columns: &[SidedColumn<'_>],
        best: &mut BestSplit,
    ) -> Result<()> {
        while let Some(histogram) = self.take_competitive(best) {
            let sided = &sided_columns[histogram.ranks_start];
            dispatch!(streamed.plan.instruction_set, simd => {
                self.sweep_streamed_bins(simd, node.scorer, streamed, sided, histogram, best)
            })?;
        }
        Ok(())
    }

    fn sweep_streamed_bins<S: Simd>(
        &mut self,
        simd: S,
        scorer: &Scorer,
        streamed: &StreamedNode<'_>,
        sided: &SidedColumn<'_>,
        histogram: Histogram,
        best: &mut BestSplit,
    ) -> Result<()> {
        let (bounds, min_score) =
            (&self.bounds[histogram.get_bounds_range()], best.get_min_competitive_score());
        let (plan, file) = (streamed.plan, streamed.plan.create_file()?);
        let states = streamed.fold_chunks(
            <(Vec<Run>, CompetitiveRows)>::default,
            |(runs, competitive), chunk| {
                sided.load_ranks(chunk)?;
                let ranks = RowRanks { ranks: &chunk.ranks, row_count: chunk.range.len() };
                let sorted = simd.vectorize(
                    #[inline(always)]
                    || competitive.sort_rows(simd, histogram.bins, bounds, ranks, min_score),
                );
                let to_row = |&item: &u64| -> SortedRow {
                    let [weight, channel_or_value] =
                        chunk.scorer.targets.get_row_amounts(item as u32 as usize);
                    [(item >> 32) as i64, weight, channel_or_value]
                };
                runs.push(Run::append(
                    &file,
                    &Vec::from_iter(sorted[..sorted.len() - 1].iter().map(to_row)),
                )?);
                Ok(())
            },
        )?;
        let runs = Vec::from_iter(states.into_iter().flat_map(|(runs, _)| runs));
        let mut sweep = BinSweep::start(&mut self.sweep, scorer, histogram, &self.sums);
        let (mut last_rank, mut row_count) = (None, 0usize);
        let get_rank = |row: SortedRow| row[0] as u64;
        merge_runs(
            &file,
            &runs,
            plan.block_rows,
            get_rank,
            |_, [rank, weight, channel_or_value]| {
                if let Some(last_rank) =
                    last_rank.replace(rank).filter(|&last_rank| last_rank != rank)
                {
                    sweep.push_candidate(simd, last_rank);
                    sweep.sweep.discard_dominated(best);
                }
                sweep.add_row(rank, [weight, channel_or_value]);
                row_count += 1;
                if row_count.is_multiple_of(1 << 16) { plan.observer.check() } else { Ok(()) }
            },
        )?;
        if let Some(last_rank) = last_rank {
            sweep.push_candidate(simd, last_rank);
        }
        sweep.offer_best(simd, best);
        Ok(())
    }
}

/// The `len` prefix sums of `histogram`. They are integers below 2⁵³, so their sum is exact.
fn sum_chunks(
    streamed: &StreamedNode<'_>,
    sided: &SidedColumn<'_>,
    histogram: Histogram,
    len: usize,
) -> Result<Vec<f64>> {
    let create_state = || (Vec::new(), vec![0.0; len], HistogramBuilder::default());
    let states = streamed.fold_chunks(create_state, |(totals, sums, builder), chunk| {
        sided.load_ranks(chunk)?;
        builder.prepare_node(&chunk.scorer.targets);
        dispatch!(streamed.plan.instruction_set, simd => {
            builder.build_histogram(simd, &chunk.scorer, &chunk.ranks, histogram.bins, sums)
        });
        add_sums(totals, sums);
        Ok(())
    })?;
    Ok(add_all_sums(states.into_iter().map(|(totals, ..)| totals)))
}

/// The range of the ranks of `column`, and the lowest one above 0.
fn find_rank_range(
    column: &StoredColumn,
    row_count: usize,
    plan: &ScanPlan<'_>,
) -> Result<(RankRange, i32)> {
    const EMPTY: [i32; 3] = [i32::MAX, 0, i32::MAX];
    let merge = |a: [i32; 3], b: [i32; 3]| [a[0].min(b[0]), a[1].max(b[1]), a[2].min(b[2])];
    let extremes = plan.map_workers(row_count, |rows| {
        let (mut extremes, mut ranks) = (EMPTY, Vec::new());
        for chunk in plan.list_chunks(rows) {
            ranks.resize(chunk.len(), 0);
            column.read_ranks(chunk.start, &mut ranks)?;
            extremes = merge(extremes, dispatch!(plan.instruction_set, _ => find_extremes(&ranks)));
        }
        Ok(extremes)
    })?;
    let [min, max, min_positive] = extremes.into_iter().fold(EMPTY, merge);
    Ok((RankRange { min, max }, min_positive))
}

/// The lowest of `ranks`, the highest, and the lowest above 0.
#[inline(always)]
fn find_extremes(ranks: &[i32]) -> [i32; 3] {
    // As an unsigned number, `0 − 1` exceeds every rank.
    let (mut min, mut max, mut min_predecessor) = (i32::MAX, 0, i32::MAX as u32 - 1);
    for &rank in ranks {
        (min, max) = (min.min(rank), max.max(rank));
        min_predecessor = min_predecessor.min((rank - 1).cast_unsigned());
    }
    [min, max, min_predecessor as i32 + 1]
}
