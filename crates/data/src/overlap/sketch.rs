use super::duplicates::count_chance_duplicates;
use super::hashing::RowHasher;
use super::sample::{RowSample, Selector};
use super::{FeatureSource, Overlap, OverlapKind};
use crate::{Dataset, Input, Labels, Result, Schema};

/// At most 10 KB of row hashes, by which the rows of a table can be recognised later. It covers
/// every row of a table with up to 2,048 distinct rows, and a sample of a larger one.
///
/// Any values of the fields are safe to use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowSketch {
    /// The number of evenly spaced features that are hashed with the target into a row's key.
    pub key_feature_count: usize,
    /// The sketch covers the rows whose key is at most this.
    pub max_key: u64,
    /// The number of covered rows, duplicates included.
    pub row_count: usize,
    /// The number of covered rows that are identical to another by chance, not by copying.
    pub duplicated_row_count: usize,
    /// The wrapping sum of the hashes of the covered rows, duplicates included.
    pub hash_sum: u64,
    /// The low 32 bits of the hash of each distinct covered row, ascending.
    pub row_hashes: Vec<u32>,
}

impl RowSketch {
    /// The sketch of `data`. It does not depend on the order of the rows or on the thread count.
    pub fn new(data: &Dataset<'_>) -> Self {
        let Ok(sketch) = Self::from_source(data.labels(), data.features());
        sketch
    }

    /// As [`new`](Self::new), for features that are read block by block.
    ///
    /// # Errors
    ///
    /// If `source` cannot be read.
    ///
    /// # Panics
    ///
    /// May panic if `source` does not have the rows and the features of `labels`.
    pub fn from_source<S: FeatureSource>(labels: &Labels, source: &S) -> Result<Self, S::Error> {
        let hasher = RowHasher::new(labels).with_reduced_precision();
        let sample = RowSample::new(&hasher, source)?;
        let mut row_hashes: Vec<_> = sample.groups.iter().map(|group| group.hash as u32).collect();
        row_hashes.sort_unstable();
        Ok(Self {
            key_feature_count: sample.selector.key_feature_count,
            max_key: sample.selector.max_key,
            row_count: sample.count_rows(),
            duplicated_row_count: count_chance_duplicates(&hasher, source, &sample)?,
            hash_sum: sample.sum_hashes(),
            row_hashes,
        })
    }

    /// Compares `data` with the sketched table, whose schema is `schema`.
    ///
    /// # Errors
    ///
    /// If the features or the target of `data` do not fit `schema`.
    pub fn measure_overlap(&self, schema: &Schema, data: &Dataset<'_>) -> Result<Overlap> {
        /// If half of the rows are training rows, a sample of 10 has none with probability 2⁻¹⁰.
        const MIN_CHECKED_ROWS: usize = 10;
        let hasher = RowHasher::with_schema(data, schema)?.with_reduced_precision();
        let selector =
            Selector { key_feature_count: self.key_feature_count, max_key: self.max_key };
        let sample = RowSample::with_selector(&hasher, &data.rows(schema)?, selector);
        let is_sketched = |hash: u64| self.row_hashes.binary_search(&(hash as u32)).is_ok();
        let matches = sample.groups.iter().filter(|group| is_sketched(group.hash));
        let matched_row_count: usize = matches.map(|group| group.row_count).sum();
        let (row_count, checked_row_count) = (hasher.active_row_count, sample.count_rows());
        // The same rows with the same multiplicities, however frequent identical rows are.
        let is_permutation = sample.sum_hashes() == self.hash_sum;
        let kind = if is_permutation
            || matched_row_count as f64 > self.compute_chance_limit(checked_row_count)
        {
            OverlapKind::Overlapping
        } else if checked_row_count < MIN_CHECKED_ROWS.min(row_count)
            || 3 * matched_row_count > 2 * checked_row_count
        {
            OverlapKind::Unverified
        } else {
            OverlapKind::HeldOut
        };
        Ok(Overlap { kind, row_count, checked_row_count, matched_row_count })
    }

    /// The number of matches that `checked_row_count` new rows from the same source rarely exceed.
    ///
    /// A new row is identical to a training row about as often as a training row is identical to
    /// another (the Good–Turing estimate). The limit is three standard deviations above that.
    fn compute_chance_limit(&self, checked_row_count: usize) -> f64 {
        /// One extra pair of duplicates, as a small table may have none by chance.
        const PRIOR_ROWS: f64 = 2.0;
        let sketched_rows = self.row_count as f64 + PRIOR_ROWS;
        let rate = ((self.duplicated_row_count as f64 + PRIOR_ROWS) / sketched_rows).min(1.0);
        let checked_rows = checked_row_count as f64;
        // The binomial variance, plus that of the estimated rate, whose duplicates come in pairs.
        let variance =
            checked_rows * rate * (1.0 - rate) * (1.0 + 2.0 * checked_rows / sketched_rows);
        checked_rows * rate + 3.0 * variance.sqrt()
    }
}
