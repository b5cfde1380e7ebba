//! Several targets under entropy or the Poisson deviance, or under Gini impurity with many classes.
//! The gain adds one term for each channel: a regression target, or a class of a target.

use std::ops::Range;

use arboret_data::Column;
use arboret_impurity::scan::{PrefixSum, Real, compute_half_deviance};
use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i64x8};

use super::candidate_lists::{CandidateLists, Channel};
use super::category_keys::CategoryKeys;
use crate::node_rows::NodeRows;
use crate::objective::node_totals::INVALID_GAIN;
use crate::objective::targets::{FIXED_POINT_SCALE, Targets};
use crate::simd::buffer::{Buffer, load, store};
use crate::simd::lanes::{LANES, Lanes, mask_first_lanes, sum_lanes, to_integer};

/// The term that a channel adds to the gain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// Gini impurity.
    Squares,
    Information,
    Deviance,
}

#[derive(Clone)]
struct ChannelSpan {
    /// Its range of [`Channels::amounts`] and, for a class, of [`Channels::rows`].
    range: Range<usize>,
    total: i64,
    /// 2 for a class that also stands for the only other class of its target, and otherwise 1.
    factor: f64,
}

pub struct Channels {
    pub term: Term,
    spans: Vec<ChannelSpan>,
    amounts: Buffer<i64>,
    rows: Buffer<u32>,
    /// In regression, the values of `amounts` before they are scaled.
    real_amounts: Buffer<f64>,
    /// By class, a row count and then an index into `rows`. All zero between targets.
    class_cursors: Buffer<u32>,
    present_classes: Vec<u32>,
    /// The number of dimensions that the node's targets vary in.
    pub dimension_count: usize,
    sums: Buffer<f64>,
}

impl Channels {
    pub fn new(term: Term) -> Self {
        let (spans, amounts, rows, real_amounts) = Default::default();
        let (class_cursors, present_classes, dimension_count, sums) = Default::default();
        Self {
            term,
            spans,
            amounts,
            rows,
            real_amounts,
            class_cursors,
            present_classes,
            dimension_count,
            sums,
        }
    }

    /// Loads the `columns` of a node whose weights are in `targets`, and sets its `value_scale`.
    #[inline(always)]
    pub fn load_node<S: Simd>(
        &mut self,
        simd: S,
        rows: &NodeRows,
        columns: &[Column],
        targets: &mut Targets,
    ) {
        self.spans.clear();
        self.dimension_count = 0;
        let capacity = columns.len() * rows.len.next_multiple_of(LANES);
        self.amounts.ensure_capacity(capacity);
        if self.term == Term::Deviance {
            return targets.value_scale = self.load_values(simd, rows, columns);
        }
        self.rows.ensure_capacity(capacity);
        for (index, column) in columns.iter().enumerate() {
            if let Column::Categorical { levels, codes } = column {
                self.class_cursors.ensure_capacity(levels.len());
                self.load_classes(&rows.ids[..rows.len], codes, targets, index * rows.len);
            }
        }
    }

    /// Sorts the rows by their class in `codes`, from index `start` of the buffers.
    #[inline(always)]
    fn load_classes(&mut self, ids: &[u32], codes: &[u32], targets: &Targets, start: usize) {
        let (cursors, classes) = (&mut *self.class_cursors, &mut self.present_classes);
        classes.clear();
        for &id in ids {
            let class = codes[id as usize];
            if cursors[class as usize] == 0 {
                classes.push(class);
            }
            cursors[class as usize] += 1;
        }
        if let [class] = classes[..] {
            return cursors[class as usize] = 0;
        }
        let mut offset = 0;
        for &class in &*classes {
            offset += std::mem::replace(&mut cursors[class as usize], offset);
        }
        let (rows, amounts) = (&mut self.rows[start..], &mut self.amounts[start..]);
        for ((row, &id), &weight) in (0..).zip(ids).zip(&*targets.weights) {
            let cursor = &mut cursors[codes[id as usize] as usize];
            (rows[*cursor as usize], amounts[*cursor as usize]) = (row, weight);
            *cursor += 1;
        }
        // The deviations of two classes are opposite, so the class of fewer rows suffices.
        let is_pair = self.term == Term::Squares && classes.len() == 2;
        let rarer_index = usize::from(2 * cursors[classes[0] as usize] as usize > ids.len());
        let mut class_start = 0;
        for (index, &class) in classes.iter().enumerate() {
            let end = std::mem::take(&mut cursors[class as usize]) as usize;
            if !is_pair || index == rarer_index {
                self.spans.push(ChannelSpan {
                    range: start + class_start..start + end,
                    total: amounts[class_start..end].iter().sum(),
                    factor: if is_pair { 2.0 } else { 1.0 },
                });
            }
            class_start = end;
        }
        self.dimension_count += classes.len() - 1;
    }

    /// Loads `weight × target` of each target, and returns their common scale.
    #[inline(always)]
    fn load_values<S: Simd>(&mut self, simd: S, rows: &NodeRows, columns: &[Column]) -> f64 {
        let (ids, zero) = (rows.get_padded_ids(), f64x8::splat(simd, 0.0));
        let end = columns.len() * ids.len();
        let (real_amounts, mut max_magnitude) = (self.real_amounts.ensure_capacity(end), 0.0f64);
        for (column, output) in columns.iter().zip(real_amounts.chunks_mut(ids.len())) {
            let (values, mut magnitudes) = (column.numbers().unwrap_or_default(), zero);
            output.iter_mut().zip(ids).for_each(|(output, &id)| *output = values[id as usize]);
            for index in (0..rows.len).step_by(LANES) {
                let amount =
                    load::<S, f64x8<S>>(simd, output, index) * rows.load_weights(simd, index);
                let amount = mask_first_lanes(simd, rows.len - index).select(amount, zero);
                magnitudes += amount;
                store(amount, output, index);
            }
            max_magnitude = max_magnitude.max(sum_lanes(magnitudes));
        }
        let scale = (FIXED_POINT_SCALE / max_magnitude).min(f64::MAX);
        for start in (0..end).step_by(ids.len()) {
            let mut total = i64x8::splat(simd, 0);
            for index in (start..start + ids.len()).step_by(LANES) {
                let real: f64x8<S> = load(simd, real_amounts, index);
                let scaled = real.simd_gt(0.0).select((real * scale).max(1.0), zero);
                store(to_integer(scaled), &mut self.amounts, index);
                total += to_integer(scaled);
            }
            let (range, total) = (start..start + rows.len, total.reduce_sum());
            self.spans.push(ChannelSpan { range, total, factor: 1.0 });
        }
        self.dimension_count = self.spans.len();
        scale
    }

    #[inline(always)]
    fn get_channel(&self, span: &ChannelSpan) -> Channel<'_> {
        let rows = (self.term != Term::Deviance).then(|| &self.rows[span.range.clone()]);
        Channel { rows, amounts: &self.amounts[span.range.clone()], total: span.total }
    }

    /// Adds the terms of each candidate to `gains`. `weights` holds their left
    /// weights, out of `total_weight`.
    #[inline(always)]
    pub fn add_terms<S: Simd>(
        &mut self,
        simd: S,
        candidates: &CandidateLists,
        weights: PrefixSum<&[f64]>,
        deltas: &mut Buffer<i64>,
        gains: &mut [f64],
    ) {
        let mut buffer = std::mem::take(&mut self.sums);
        let sums = buffer.ensure_capacity(gains.len());
        let load_weight = |index| PrefixSum {
            left: Lanes(load(simd, weights.left, index)),
            total: weights.total,
        };
        for span in &self.spans {
            candidates.sum_left_amounts(self.get_channel(span), deltas, sums);
            for index in (0..gains.len()).step_by(LANES) {
                let weight = load_weight(index);
                let sum =
                    PrefixSum { left: Lanes(load(simd, sums, index)), total: span.total as f64 };
                let term = match self.term {
                    Term::Squares => {
                        let deviation = sum.compute_deviation(weight).0;
                        deviation * deviation * span.factor
                    }
                    Term::Information => sum.compute_information(weight).0,
                    Term::Deviance => (sum.left.0.simd_gt(0.0) & sum.left.0.simd_lt(sum.total))
                        .select(sum.compute_poisson_gain(weight).0, sum.left.splat(INVALID_GAIN).0),
                };
                store(term + load::<S, f64x8<S>>(simd, gains, index), gains, index);
            }
        }
        self.sums = buffer;
    }

    /// Offers each channel's mean in each category.
    pub fn offer_locations(&self, groups: &[u32], keys: &mut CategoryKeys<'_>) {
        let (weights, mut sums) = (keys.weights, vec![0; keys.weights.len()]);
        for span in &self.spans {
            sums.fill(0);
            self.get_channel(span).add_to_groups(groups, &mut sums);
            keys.offer_locations(
                sums.iter().zip(weights).map(|(&sum, &weight)| sum as f64 / weight as f64),
            );
        }
    }

    /// The node's impurity times its weight, in the units of a gain.
    pub fn compute_total_impurity(&self, targets: &Targets) -> f64 {
        let weight = targets.total_weight as f64;
        let compute_term = |span: &ChannelSpan| {
            let (total, mean) = (span.total as f64, span.total as f64 / weight);
            let amounts = self.amounts[span.range.clone()].iter().zip(&*targets.weights);
            let rows = amounts.map(|(&amount, &weight)| (amount as f64, weight as f64));
            match self.term {
                Term::Squares => span.factor * total * (1.0 - mean),
                Term::Information => total * weight.log2_ratio(total),
                Term::Deviance => {
                    rows.map(|(amount, weight)| compute_half_deviance(amount, mean * weight)).sum()
                }
            }
        };
        self.spans.iter().map(compute_term).sum()
    }
}
