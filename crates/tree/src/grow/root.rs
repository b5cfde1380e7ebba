//! Builds the rows of a tree's root.

use arboret_data::Labels;

use crate::node_rows::{COUNT_MASK, NodeRows, OptionalColumns, pack_class_count};
use crate::policy::{
    MissingValues, SplitPolicy, compute_balanced_factors, compute_class_factors, multiply_factors,
};
use crate::store::{TrainingRows, sort_by_class};
use crate::{ClassWeight, Result};

/// The rows of one tree.
pub struct Sample<C, W> {
    /// The number of copies of a row.
    pub get_count: C,
    /// The weight of one copy of a row. It replaces the row weights and the class weights, other
    /// than the balancing of [`ClassWeight::BalancedSubsample`].
    pub copy_weights: Option<W>,
}

impl<C: Fn(usize) -> u32, W: Fn(usize) -> f64> Sample<C, W> {
    /// The weight of one copy of `row`, before class factors.
    #[inline(always)]
    fn get_copy_weight(&self, labels: &Labels, row: usize) -> f64 {
        self.copy_weights.as_ref().map_or_else(|| labels.weight(row), |get_weight| get_weight(row))
    }
}

/// The class weights that the roots of all trees have in common.
pub struct RootWeights {
    class_factors: Vec<f64>,
    balances_each_sample: bool,
    policy: SplitPolicy,
}

/// A sample with its class factors.
pub struct WeightedSample<'a, C, W> {
    labels: &'a Labels,
    sample: Sample<C, W>,
    factors: Vec<f64>,
    distinct_count: usize,
    pub optional_columns: OptionalColumns,
}

impl RootWeights {
    pub fn new(
        class_weight: &ClassWeight,
        policy: SplitPolicy,
        rows: &TrainingRows<'_>,
    ) -> Result<Self> {
        let class_factors =
            compute_class_factors(class_weight, policy, rows, |row| rows.get_weight(row))?;
        let balances_each_sample = *class_weight == ClassWeight::BalancedSubsample;
        Ok(Self { class_factors, balances_each_sample, policy })
    }

    pub fn apply_to_sample<'a, C: Fn(usize) -> u32, W: Fn(usize) -> f64>(
        &self,
        rows: &TrainingRows<'a>,
        sample: Sample<C, W>,
    ) -> Result<WeightedSample<'a, C, W>> {
        let (labels, get_count) = (rows.labels, &sample.get_count);
        let get_sample_weight =
            |row| f64::from(get_count(row)) * sample.get_copy_weight(labels, row);
        let factors = match (self.balances_each_sample, &sample.copy_weights) {
            (true, None) => compute_class_factors(
                &ClassWeight::BalancedSubsample,
                self.policy,
                rows,
                get_sample_weight,
            )?,
            (true, Some(_)) => compute_balanced_factors(labels, get_sample_weight)?,
            (false, None) => self.class_factors.clone(),
            (false, Some(_)) => vec![1.0; self.class_factors.len()],
        };
        let (mut distinct_count, mut max_count, mut total_count) = (0u32, 0, 0);
        for count in (0..labels.n_rows()).map(get_count) {
            distinct_count += u32::from(count > 0);
            (max_count, total_count) = (count.max(max_count), total_count + u64::from(count));
        }
        let has_copy_weights = sample.copy_weights.is_some() || labels.weights().is_some();
        let has_weights = has_copy_weights
            && (0..labels.n_rows()).any(|row| sample.get_copy_weight(labels, row) != 1.0)
            || factors.iter().any(|&factor| factor != 1.0)
            || max_count > COUNT_MASK
            || total_count > u32::MAX.into()
            || self.policy.missing_values == MissingValues::Fractional;
        let optional_columns =
            OptionalColumns { has_weights, has_values: labels.target().numbers().is_some() };
        Ok(WeightedSample {
            labels,
            sample,
            factors,
            distinct_count: distinct_count as usize,
            optional_columns,
        })
    }
}

impl<C: Fn(usize) -> u32, W: Fn(usize) -> f64> WeightedSample<'_, C, W> {
    /// Writes the rows that have a positive weight. It leaves `root.total_weight` unset.
    pub fn fill_root(&self, order: &ClassOrder, root: &mut NodeRows) {
        root.reset(self.distinct_count, self.optional_columns);
        // A constant argument specialises each inlined call.
        let len = match self.optional_columns.has_weights {
            true => self.write_rows(order, root, true),
            false => self.write_rows(order, root, false),
        };
        if let Some(targets) = self.labels.target().numbers() {
            for (value, &id) in root.values.iter_mut().zip(&root.ids[..len]) {
                *value = targets[id as usize];
            }
        }
        root.len = len;
    }

    /// Writes the columns other than the values, and returns the number of rows.
    #[inline(always)]
    fn write_rows(&self, order: &ClassOrder, root: &mut NodeRows, has_weights: bool) -> usize {
        // A bitmask of each chunk comes first, as a store whose address depends on a load delays later loads.
        const CHUNK_ROWS: usize = u64::BITS as usize;
        let (capacity, mut len, mut start) = (self.distinct_count, 0, 0);
        let mut chunk_rows = [(0, 0.0); CHUNK_ROWS];
        let (ids, words) = (&mut root.ids[..capacity], &mut root.packed_class_counts[..capacity]);
        for (class, &end) in (0..).zip(&order.class_ends) {
            for chunk in order.ids[std::mem::replace(&mut start, end)..end].chunks(CHUNK_ROWS) {
                let mut sampled_bits = 0_u64;
                for (index, (row, &id)) in chunk_rows.iter_mut().zip(chunk).enumerate() {
                    let (word, weight, is_sampled) =
                        self.describe_row(id as usize, class, has_weights);
                    *row = (word, weight);
                    sampled_bits |= u64::from(is_sampled) << index;
                }
                while sampled_bits != 0 {
                    let index = sampled_bits.trailing_zeros() as usize;
                    (ids[len], words[len]) = (chunk[index], chunk_rows[index].0);
                    if has_weights {
                        root.weights[len] = chunk_rows[index].1;
                    }
                    (len, sampled_bits) = (len + 1, sampled_bits & (sampled_bits - 1));
                }
            }
        }
        len
    }

    /// A row's word of [`NodeRows::packed_class_counts`], its weight if `has_weights`, and whether it
    /// belongs in the root.
    #[inline(always)]
    pub fn describe_row(&self, row: usize, class: u32, has_weights: bool) -> (u32, f64, bool) {
        let count = (self.sample.get_count)(row);
        let word = pack_class_count(class, count & COUNT_MASK);
        if !has_weights {
            return (word, 0.0, count > 0);
        }
        let factor = match self.labels.schema().is_multi_output() {
            true => multiply_factors(self.labels, &self.factors, row),
            false => self.factors[class as usize],
        };
        let weight = f64::from(count) * self.sample.get_copy_weight(self.labels, row) * factor;
        (word, weight, weight > 0.0)
    }
}

/// Every row index, sorted by its class in the first target.
pub struct ClassOrder {
    ids: Vec<u32>,
    /// The index in `ids` after the last row of each class.
    class_ends: Vec<usize>,
}

impl ClassOrder {
    pub fn new(labels: &Labels) -> Self {
        let mut ids = Vec::from_iter(0..labels.n_rows() as u32);
        let Some(codes) = labels.target().codes() else {
            return Self { class_ends: vec![ids.len()], ids };
        };
        let class_ends = sort_by_class(codes, labels.schema().n_outputs(), 0.., &mut ids);
        Self { ids, class_ends }
    }
}
