//! The weighted targets of some rows, and flat arrays that store many such statistics.

use arboret_data::Schema;
use arboret_impurity::{Median, MedianMoments, Moments, PoissonMoments};

use crate::capacity::{count_bytes, try_copy, try_reserve_if_used};
use crate::{Criterion, Result};

/// The weighted targets of some rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stats<'a> {
    /// The weight of each class that is present.
    Classes {
        /// Class codes, ascending.
        codes: &'a [u32],
        /// Their weights, all above zero.
        weights: &'a [f64],
    },
    /// A numeric target's weight, mean and sum of squared deviations.
    Numbers(Moments),
    /// As `Numbers`, with the deviance, in a tree whose criterion is [`Criterion::Poisson`].
    Poisson(PoissonMoments),
    /// As `Numbers`, with the median, in a tree whose criterion is [`Criterion::AbsoluteError`].
    Median(MedianMoments),
    /// One of the other variants for each of several targets. A
    /// [`SummaryBuffer`](crate::SummaryBuffer) creates it.
    Targets(TargetStats<'a>),
}

/// The [`Stats`] of each of several targets.
#[derive(Clone, Copy)]
pub struct TargetStats<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) list: &'a StatsList,
    /// The index in `list` of the first target. Those of the others follow it.
    pub(crate) start: usize,
}

impl<'a> TargetStats<'a> {
    /// The statistics of each target, in the order of the schema.
    pub fn iter(self) -> impl ExactSizeIterator<Item = Stats<'a>> + Clone {
        (self.start..self.start + self.schema.targets().len()).map(|index| self.list.get(index))
    }
}

impl PartialEq for TargetStats<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl std::fmt::Debug for TargetStats<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_list().entries(self.iter()).finish()
    }
}

/// A list of single-target [`Stats`] of one variant.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct StatsList {
    /// The end of each element's range in `codes`. Empty for regression.
    ends: Vec<u32>,
    codes: Vec<u32>,
    /// A weight for each code; or for regression, for each element.
    weights: Vec<f64>,
    /// The default predictions: medians for [`Stats::Median`], and otherwise means.
    values: Vec<f64>,
    squares: Vec<f64>,
    /// Half deviances for [`Stats::Poisson`], and absolute deviations for [`Stats::Median`].
    deviations: Vec<f64>,
    /// Empty unless the elements are [`Stats::Median`].
    means: Vec<f64>,
}

impl StatsList {
    #[inline(always)]
    pub fn get(&self, index: usize) -> Stats<'_> {
        let Some(&value) = self.values.get(index) else {
            let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
            let span = start as usize..self.ends[index] as usize;
            return Stats::Classes {
                codes: &self.codes[span.clone()],
                weights: &self.weights[span],
            };
        };
        let moments = self.get_moments(index, &self.values);
        let Some(&deviation) = self.deviations.get(index) else { return Stats::Numbers(moments) };
        match self.means.get(index) {
            None => Stats::Poisson(PoissonMoments { moments, half_deviance: deviation }),
            Some(&mean) => Stats::Median(MedianMoments {
                moments: Moments { mean, ..moments },
                median: Median { value, deviation },
            }),
        }
    }

    #[inline]
    fn get_moments(&self, index: usize, means: &[f64]) -> Moments {
        Moments { weight: self.weights[index], mean: means[index], squares: self.squares[index] }
    }

    pub fn len(&self) -> usize {
        self.ends.len() + self.values.len()
    }

    /// Each element's mean or median. Empty for classification.
    #[inline]
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The number of class weights in all elements.
    pub fn count_class_weights(&self) -> usize {
        self.codes.len()
    }

    /// Appends one element for each target of `stats`.
    #[inline(always)]
    pub fn push(&mut self, stats: Stats<'_>) {
        match stats {
            Stats::Numbers(moments) => self.push_moments(moments),
            Stats::Poisson(poisson) => {
                self.push_moments(poisson.moments);
                self.deviations.push(poisson.half_deviance);
            }
            Stats::Median(MedianMoments { moments, median }) => self.push_median(moments, median),
            Stats::Classes { codes, weights } => {
                for (&code, &weight) in codes.iter().zip(weights) {
                    self.codes.push(code);
                    self.weights.push(weight);
                }
                self.ends.push(self.codes.len() as u32);
            }
            Stats::Targets(targets) => self.push_targets(targets),
        }
    }

    #[inline(never)]
    fn push_targets(&mut self, targets: TargetStats<'_>) {
        targets.iter().for_each(|stats| self.push(stats));
    }

    #[inline(never)]
    fn push_median(&mut self, moments: Moments, median: Median) {
        self.push_moments(Moments { mean: median.value, ..moments });
        self.deviations.push(median.deviation);
        self.means.push(moments.mean);
    }

    #[inline(always)]
    fn push_moments(&mut self, moments: Moments) {
        self.weights.push(moments.weight);
        self.values.push(moments.mean);
        self.squares.push(moments.squares);
    }

    /// Appends the union of the earlier elements `parts`. Only absolute error uses `median`, which
    /// is that of the union. `pairs` is scratch space.
    #[inline]
    pub fn push_union(
        &mut self,
        parts: impl Iterator<Item = usize>,
        criterion: &Criterion,
        median: Median,
        pairs: &mut Vec<(u32, f64)>,
    ) {
        match criterion {
            Criterion::SquaredError => {
                let parts = parts.map(|part| self.get_moments(part, &self.values));
                self.push_moments(parts.fold(Moments::default(), Moments::merge));
            }
            Criterion::Poisson => {
                let parts = parts.map(|part| PoissonMoments {
                    moments: self.get_moments(part, &self.values),
                    half_deviance: self.deviations[part],
                });
                let union = parts.fold(PoissonMoments::default(), PoissonMoments::merge);
                self.push(Stats::Poisson(union));
            }
            Criterion::AbsoluteError => {
                let parts = parts.map(|part| self.get_moments(part, &self.means));
                self.push_median(parts.fold(Moments::default(), Moments::merge), median);
            }
            Criterion::Gini | Criterion::Entropy | Criterion::WeightedGini(_) => {
                pairs.clear();
                for part in parts {
                    if let Stats::Classes { codes, weights } = self.get(part) {
                        pairs.extend(codes.iter().copied().zip(weights.iter().copied()));
                    }
                }
                self.push_class_weights(pairs);
            }
        }
    }

    /// Appends the total weight of each class in `pairs`.
    fn push_class_weights(&mut self, pairs: &mut [(u32, f64)]) {
        pairs.sort_by_key(|pair| pair.0);
        for group in pairs.chunk_by(|a, b| a.0 == b.0) {
            self.codes.push(group[0].0);
            self.weights.push(group.iter().map(|pair| pair.1).sum());
        }
        self.ends.push(self.codes.len() as u32);
    }

    pub fn reverse(&mut self) {
        if !self.values.is_empty() {
            return self.list_float_columns().into_iter().for_each(|column| column.reverse());
        }
        let mut reversed = Self::default();
        for index in (0..self.ends.len()).rev() {
            if let Stats::Classes { codes, weights } = self.get(index) {
                reversed.codes.extend(codes);
                reversed.weights.extend(weights);
                reversed.ends.push(reversed.codes.len() as u32);
            }
        }
        *self = reversed;
    }

    /// Removes the first `count` elements.
    pub fn remove_first(&mut self, count: usize) {
        let mut float_count = count;
        if let Some(&last_end) = self.ends.get(count.wrapping_sub(1)) {
            float_count = last_end as usize;
            self.codes.drain(..float_count);
            self.ends.drain(..count);
            self.ends.iter_mut().for_each(|end| *end -= last_end);
        }
        for column in self.list_float_columns() {
            column.drain(..float_count.min(column.len()));
        }
    }

    /// Reserves capacity for `count` more elements or class weights.
    pub fn try_reserve(&mut self, count: usize) -> Result<()> {
        try_reserve_if_used(&mut self.ends, count)?;
        try_reserve_if_used(&mut self.codes, count)?;
        let mut columns = self.list_float_columns().into_iter();
        columns.try_for_each(|column| try_reserve_if_used(column, count))
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            ends: try_copy(&self.ends)?,
            codes: try_copy(&self.codes)?,
            weights: try_copy(&self.weights)?,
            values: try_copy(&self.values)?,
            squares: try_copy(&self.squares)?,
            deviations: try_copy(&self.deviations)?,
            means: try_copy(&self.means)?,
        })
    }

    pub fn shrink_to_fit(&mut self) {
        self.ends.shrink_to_fit();
        self.codes.shrink_to_fit();
        self.list_float_columns().into_iter().for_each(Vec::shrink_to_fit);
    }

    pub fn count_heap_bytes(&self) -> usize {
        let Self { ends, codes, weights, values, squares, deviations, means } = self;
        let float_bytes = [weights, values, squares, deviations, means].map(count_bytes);
        count_bytes(ends) + count_bytes(codes) + float_bytes.iter().sum::<usize>()
    }

    pub fn clear(&mut self) {
        self.ends.clear();
        self.codes.clear();
        self.list_float_columns().into_iter().for_each(Vec::clear);
    }

    fn list_float_columns(&mut self) -> [&mut Vec<f64>; 5] {
        let Self { weights, values, squares, deviations, means, .. } = self;
        [weights, values, squares, deviations, means]
    }
}
