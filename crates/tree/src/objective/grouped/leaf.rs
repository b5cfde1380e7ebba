//! The statistics of a leaf with several targets, or with medians.

use std::ops::Range;
use std::sync::Arc;

use arboret_data::{Column, Schema, to_sort_key};
use arboret_impurity::{MedianMoments, PoissonMoments};
use arboret_model::{Criterion, Stats, Summary, SummaryBuffer, TreeBuilder};

use crate::node_rows::NodeRows;
use crate::objective::leaf::accumulate_moments;

pub struct TargetSummarizer {
    criterion: Criterion,
    buffer: SummaryBuffer,
    /// Each row's target or class code, and its weight.
    pairs: Vec<(f64, f64)>,
    codes: Vec<u32>,
    weights: Vec<f64>,
}

impl TargetSummarizer {
    pub fn new(criterion: &Criterion, schema: &Arc<Schema>) -> Self {
        let (pairs, codes, weights) = Default::default();
        let buffer = SummaryBuffer::new(schema.clone());
        Self { criterion: criterion.clone(), buffer, pairs, codes, weights }
    }

    /// Makes `node` a leaf. It is not inlined, to keep the growth loop of a single target small.
    #[inline(never)]
    pub fn push_leaf(
        &mut self,
        builder: &mut TreeBuilder,
        node: usize,
        columns: &[Column],
        rows: &NodeRows,
        range: Range<usize>,
    ) {
        builder.push_leaf(node, self.summarize_rows(columns, rows, range));
    }

    /// The statistics of the target `columns` in `range` of `rows`.
    pub fn summarize_rows(
        &mut self,
        columns: &[Column],
        rows: &NodeRows,
        range: Range<usize>,
    ) -> Summary<'_> {
        let Self { criterion, buffer, pairs, codes, weights } = self;
        let weighted_ids =
            range.clone().map(|index| (rows.ids[index] as usize, rows.get_weight(index)));
        let sort_pairs = |get_value: &dyn Fn(usize) -> f64, pairs: &mut Vec<(f64, f64)>| {
            pairs.clear();
            pairs.extend(weighted_ids.clone().map(|(id, weight)| (get_value(id), weight)));
            pairs.sort_by_key(|pair| to_sort_key(pair.0));
        };
        buffer.clear();
        for column in columns {
            buffer.push(match column {
                Column::Categorical { codes: classes, .. } => {
                    sort_pairs(&|id| classes[id].into(), pairs);
                    codes.clear();
                    weights.clear();
                    for class_pairs in pairs.chunk_by(|a, b| a.0 == b.0) {
                        codes.push(class_pairs[0].0 as u32);
                        weights.push(class_pairs.iter().map(|pair| pair.1).sum());
                    }
                    Stats::Classes { codes, weights }
                }
                Column::Numeric(values) => {
                    let unsorted = weighted_ids.clone().map(|(id, weight)| (values[id], weight));
                    match criterion {
                        Criterion::AbsoluteError => {
                            sort_pairs(&|id| values[id], pairs);
                            Stats::Median(MedianMoments::from_sorted(pairs.iter().copied()))
                        }
                        Criterion::Poisson => {
                            Stats::Poisson(PoissonMoments::from_weighted_values(unsorted))
                        }
                        _ => Stats::Numbers(accumulate_moments(unsorted)),
                    }
                }
            });
        }
        buffer.to_summary(range.len())
    }
}
