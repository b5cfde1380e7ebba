use std::sync::{Arc, OnceLock};

use arboret_data::Schema;
use arboret_data::memory::try_vec;
use arboret_impurity::{Median, MedianMoments, Moments, PoissonMoments};
use arboret_impurity::{entropy, gini, weighted_gini};

use crate::capacity::{TREE_SUBJECT, count_bytes, try_copy, try_reserve_if_used};
use crate::stats::StatsList;
use crate::{Criterion, Result, Stats, TargetStats};

/// The statistics of the training rows that reached a node.
///
/// With several targets, the methods for classes and for a numeric target return nothing: call them
/// on each of [`targets`](Self::targets).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary<'a> {
    /// The number of distinct rows. A fractional instance counts as a row in each leaf that it reaches.
    pub rows: usize,
    /// Their targets.
    pub stats: Stats<'a>,
}

impl<'a> Summary<'a> {
    /// The summary of each target. With a single target, that is `self`.
    pub fn targets(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        let count = match self.stats {
            Stats::Targets(targets) => targets.schema.targets().len(),
            _ => 1,
        };
        (0..count).map(move |index| self.select_target(index))
    }

    /// The summary of the target at `index`.
    ///
    /// # Panics
    ///
    /// If `index` is out of range.
    #[inline]
    #[must_use]
    pub fn select_target(self, index: usize) -> Self {
        match self.stats {
            Stats::Targets(TargetStats { schema, list, start }) => {
                assert!(index < schema.targets().len(), "there is no target {index}");
                Self { rows: self.rows, stats: list.get(start + index) }
            }
            _ => {
                assert!(index == 0, "there is no target {index}");
                self
            }
        }
    }

    /// The total weight.
    #[inline]
    pub fn weight(&self) -> f64 {
        let summary = self.select_target(0);
        match summary.stats {
            Stats::Classes { weights, .. } => weights.iter().fold(0.0, |sum, weight| sum + weight),
            _ => summary.moments().map_or(0.0, |moments| moments.weight),
        }
    }

    /// The impurity under the criterion of a fitted tree; the mean over several targets.
    pub fn impurity(&self, criterion: &Criterion) -> f64 {
        match (self.stats, criterion) {
            (Stats::Numbers(moments), _) => moments.variance(),
            (Stats::Poisson(poisson), _) => poisson.compute_impurity(),
            (Stats::Median(median), _) => median.compute_impurity(),
            (Stats::Targets(_), _) => {
                let sum: f64 = self.targets().map(|target| target.impurity(criterion)).sum();
                sum / self.targets().len() as f64
            }
            (Stats::Classes { weights, .. }, Criterion::Entropy) => entropy(weights),
            (_, Criterion::WeightedGini(_)) => weighted_gini(
                self.classes().map(|(class, weight)| (weight, criterion.get_class_factor(class))),
            ),
            (Stats::Classes { weights, .. }, _) => gini(weights),
        }
    }

    /// Each class that is present, with its weight. Empty for regression.
    pub fn classes(&self) -> impl Iterator<Item = (usize, f64)> + Clone + use<'a> {
        let (codes, weights) = match self.stats {
            Stats::Classes { codes, weights } => (codes, weights),
            _ => Default::default(),
        };
        codes.iter().zip(weights).map(|(&code, &weight)| (code as usize, weight))
    }

    /// The weight of each of `n_classes` classes, absent ones included.
    ///
    /// # Panics
    ///
    /// If a present class is not less than `n_classes`.
    pub fn class_weights(&self, n_classes: usize) -> Vec<f64> {
        let mut weights = vec![0.0; n_classes];
        self.classes().for_each(|(class, weight)| weights[class] = weight);
        weights
    }

    /// The heaviest class, the earlier on a tie, and its weight.
    pub fn majority(&self) -> Option<(usize, f64)> {
        self.classes().reduce(|best, next| if next.1 > best.1 { next } else { best })
    }

    /// The fraction of the total weight that `class` has; NaN if there is no weight.
    pub fn compute_class_proportion(&self, class: usize) -> f64 {
        let entry = self.classes().find(|entry| entry.0 == class);
        entry.map_or(0.0, |(_, weight)| weight) / self.weight()
    }

    /// The mean of a numeric target.
    pub fn mean(&self) -> Option<f64> {
        self.moments().map(|moments| moments.mean)
    }

    /// The weighted population standard deviation of a numeric target.
    pub fn compute_standard_deviation(&self) -> Option<f64> {
        self.moments().map(|moments| moments.variance().sqrt())
    }

    /// The weight, mean and squared deviations of a numeric target.
    #[inline]
    pub fn moments(&self) -> Option<Moments> {
        match self.stats {
            Stats::Classes { .. } | Stats::Targets(_) => None,
            Stats::Numbers(moments)
            | Stats::Poisson(PoissonMoments { moments, .. })
            | Stats::Median(MedianMoments { moments, .. }) => Some(moments),
        }
    }

    /// The median of a numeric target, in a tree whose criterion is [`Criterion::AbsoluteError`].
    #[inline]
    pub fn median(&self) -> Option<Median> {
        let Stats::Median(stats) = self.stats else { return None };
        Some(stats.median)
    }

    /// The default prediction for a numeric target: its [`median`](Self::median) if there is one,
    /// and otherwise its mean.
    #[inline]
    pub fn predict_number(&self) -> Option<f64> {
        self.median().map(|median| median.value).or(self.mean())
    }

    /// Adds `scale` times the default prediction of each target to its outputs in `out`: the class
    /// proportions, or [the number](Self::predict_number).
    ///
    /// # Panics
    ///
    /// If `out` is shorter than the number of outputs.
    #[inline]
    pub fn add_prediction(&self, scale: f64, out: &mut [f64]) {
        match self.stats {
            Stats::Targets(targets) => self.add_target_predictions(targets.schema, scale, out),
            _ => self.add_single_prediction(scale, out),
        }
    }

    #[inline(never)]
    fn add_target_predictions(&self, schema: &Schema, scale: f64, out: &mut [f64]) {
        for (index, target) in self.targets().enumerate() {
            target.add_single_prediction(scale, &mut out[schema.output_range(index)]);
        }
    }

    #[inline]
    fn add_single_prediction(&self, scale: f64, out: &mut [f64]) {
        if let Some(number) = self.predict_number() {
            return out[0] += scale * number;
        }
        let total = self.weight();
        self.classes().for_each(|(class, weight)| out[class] += scale * (weight / total));
    }
}

/// Assembles one [`Summary`] from the statistics of each target, and reuses its memory.
///
/// ```
/// use arboret_model::data::{Column, Table};
/// use arboret_model::{Criterion, Stats, SummaryBuffer, TreeBuilder};
///
/// let columns = ["x", "a", "b"].map(|name| (name, Column::Numeric(vec![0.0])));
/// let data = Table::new(columns)?.targets(&["a", "b"])?;
/// let mut buffer = SummaryBuffer::new(data.schema().clone());
/// for value in [2.0, 5.0] {
///     buffer.push(Stats::Numbers([(value, 1.0)].into_iter().collect()));
/// }
/// let mut builder = TreeBuilder::new(data.schema().clone(), Criterion::SquaredError)?;
/// builder.leaf(0, buffer.to_summary(1))?;
/// assert_eq!(builder.finish()?.outputs(&data)?.values(), ndarray::array![[2.0, 5.0]]);
/// # Ok::<(), arboret_model::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SummaryBuffer {
    schema: Arc<Schema>,
    list: StatsList,
}

impl SummaryBuffer {
    /// An empty buffer for the targets of `schema`.
    pub fn new(schema: Arc<Schema>) -> Self {
        Self { schema, list: StatsList::default() }
    }

    /// Removes the statistics of all targets.
    #[inline]
    pub fn clear(&mut self) {
        self.list.clear();
    }

    /// Copies the statistics of the next target. All targets must have the same variant.
    #[inline]
    pub fn push(&mut self, stats: Stats<'_>) {
        self.list.push(stats);
    }

    /// The summary of `rows` distinct rows. It has [`Stats::Targets`] if there are several targets.
    ///
    /// # Panics
    ///
    /// Unless the statistics of exactly each target have been pushed.
    #[inline]
    pub fn to_summary(&self, rows: usize) -> Summary<'_> {
        let (schema, list) = (&*self.schema, &self.list);
        assert_eq!(list.len(), schema.targets().len(), "one `push` is needed for each target");
        let stats = match schema.is_multi_output() {
            true => Stats::Targets(TargetStats { schema, list, start: 0 }),
            false => list.get(0),
        };
        Summary { rows, stats }
    }
}

/// A list of [`Summary`] values in flat arrays.
#[derive(Clone, Debug, Default)]
pub struct Summaries {
    rows: Vec<u32>,
    /// Consecutive elements for the targets of each summary.
    list: StatsList,
    /// `None` with a single target.
    multi_output_schema: Option<Arc<Schema>>,
    /// For each node of a tree, [the leaf](crate::Tree::get_node_value) that its value is clamped
    /// to. Empty unless the tree has explicit values.
    pub(super) clamping_leaves: Vec<Option<u32>>,
    /// The shrunk outputs of each node of a tree, computed on first use.
    pub(super) shrunk_table: OnceLock<Vec<f64>>,
}

/// Lists are equal if they have the same statistics.
impl PartialEq for Summaries {
    fn eq(&self, other: &Self) -> bool {
        (&self.rows, &self.list) == (&other.rows, &other.list)
    }
}

impl Summaries {
    pub(super) fn new(schema: &Arc<Schema>) -> Self {
        let multi_output_schema = schema.is_multi_output().then(|| schema.clone());
        Self { multi_output_schema, ..Self::default() }
    }

    /// The summary at `index`.
    ///
    /// # Panics
    ///
    /// If `index` is out of range.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Summary<'_> {
        let stats = match &self.multi_output_schema {
            None => self.list.get(index),
            Some(schema) => {
                let start = index * schema.targets().len();
                Stats::Targets(TargetStats { schema, list: &self.list, start })
            }
        };
        Summary { rows: self.rows[index] as usize, stats }
    }

    pub(super) fn get_clamping_leaf(&self, node: usize) -> Option<usize> {
        self.clamping_leaves.get(node)?.map(|leaf| leaf as usize)
    }

    /// The mean or median of each target of each summary. Empty for classification.
    #[inline]
    pub(super) fn numbers(&self) -> &[f64] {
        self.list.values()
    }

    /// The `width` class proportions of each summary; empty if at least 7/8 of them would be zero.
    pub(super) fn build_probability_table(&self, width: usize) -> Result<Vec<f64>> {
        let (nonzero_count, size) = (self.list.count_class_weights(), self.len() * width);
        let mut table =
            try_vec(if 8 * nonzero_count > size { size } else { 0 }, 0.0, TREE_SUBJECT)?;
        table
            .chunks_mut(width)
            .enumerate()
            .for_each(|(index, out)| self.get(index).add_prediction(1.0, out));
        Ok(table)
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    /// Appends a summary and returns its index.
    #[inline(always)]
    pub(super) fn push(&mut self, summary: Summary<'_>) -> usize {
        self.list.push(summary.stats);
        self.rows.push(u32::try_from(summary.rows).unwrap_or(u32::MAX));
        self.rows.len() - 1
    }

    /// Appends a copy of the summary at `index`, and returns the index of the copy.
    pub(super) fn push_copy(&mut self, index: usize) -> usize {
        let multi_output_schema = self.multi_output_schema.clone();
        let mut copy = Self { multi_output_schema, ..Self::default() };
        copy.push(self.get(index));
        self.push(copy.get(0))
    }

    /// Appends the union of the earlier summaries `parts`. `medians` has that of each target, or is
    /// empty. `pairs` is scratch space.
    pub(super) fn push_union(
        &mut self,
        parts: impl Iterator<Item = usize> + Clone,
        criterion: &Criterion,
        medians: &[Median],
        pairs: &mut Vec<(u32, f64)>,
    ) {
        self.rows.push(parts.clone().map(|part| self.rows[part]).fold(0, u32::saturating_add));
        let count = self.count_targets();
        for target in 0..count {
            let parts = parts.clone().map(|part| part * count + target);
            let median = medians.get(target).copied().unwrap_or_default();
            self.list.push_union(parts, criterion, median, pairs);
        }
    }

    pub(super) fn reverse(&mut self) {
        if let Some(schema) = &self.multi_output_schema {
            let mut reversed = Self::new(schema);
            (0..self.len()).rev().for_each(|index| _ = reversed.push(self.get(index)));
            *self = reversed;
        } else {
            self.rows.reverse();
            self.list.reverse();
        }
    }

    fn count_targets(&self) -> usize {
        self.multi_output_schema.as_ref().map_or(1, |schema| schema.targets().len())
    }

    /// Removes the first `count` summaries.
    pub(super) fn remove_first(&mut self, count: usize) {
        self.rows.drain(..count);
        self.list.remove_first(count * self.count_targets());
    }

    /// Reserves capacity for one more summary of `output_count` outputs.
    pub(super) fn try_reserve(&mut self, output_count: usize) -> Result<()> {
        try_reserve_if_used(&mut self.rows, 1)?;
        self.list.try_reserve(output_count)
    }

    /// A copy of the statistics, with no unused capacity.
    pub(super) fn try_clone(&self) -> Result<Self> {
        let (rows, list) = (try_copy(&self.rows)?, self.list.try_clone()?);
        Ok(Self {
            rows,
            list,
            multi_output_schema: self.multi_output_schema.clone(),
            ..Self::default()
        })
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.rows.shrink_to_fit();
        self.list.shrink_to_fit();
    }

    pub(super) fn count_heap_bytes(&self) -> usize {
        count_bytes(&self.rows) + self.list.count_heap_bytes()
    }

    pub(super) fn clear(&mut self) {
        self.rows.clear();
        self.list.clear();
    }
}
