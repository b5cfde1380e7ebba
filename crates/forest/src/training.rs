use std::sync::Arc;

use arboret_data::overlap::{Overlap, RowSketch};
use arboret_data::{Column, Dataset, Random, Schema};
use arboret_disk::DatasetRef;

use crate::Result;

/// The metadata of training, from which out-of-bag rows are recomputed and training rows are
/// recognised.
#[derive(Clone, Debug, PartialEq)]
pub struct Training {
    /// The number of training rows.
    pub n_rows: usize,
    /// A hash of every target and weight, and of the features of evenly spaced rows.
    /// It is zero if the trees were not all grown from one table.
    pub fingerprint: u64,
    /// The version of the scheme that drew each tree's rows.
    pub scheme: u32,
    /// Out-of-bag accuracy or R², if it was computed and any row was out of bag.
    pub oob_score: Option<f64>,
    /// A sketch of each table that trees were grown on. It is empty if any of them is unknown.
    pub sketches: Vec<Arc<RowSketch>>,
}

impl Training {
    /// The sampling scheme of new forests. Scheme 1 draws uniformly, and scheme 2 by weight. They
    /// draw the same rows if the weights are equal.
    pub const SCHEME: u32 = 2;

    /// The record of training on `data`, before any score.
    pub fn of(data: &Dataset<'_>) -> Self {
        Self::from_dataset(data.into()).expect("a table in memory cannot fail to be read")
    }

    /// As [`of`](Self::of), for a table in memory or on disk.
    ///
    /// # Errors
    ///
    /// If the disk fails.
    pub fn from_dataset(data: DatasetRef<'_>) -> Result<Self> {
        let (n_rows, fingerprint) = (data.labels().n_rows(), compute_fingerprint(data)?);
        let sketches = vec![Arc::new(RowSketch::from_source(data.labels(), &data)?)];
        Ok(Self { n_rows, fingerprint, scheme: Self::SCHEME, oob_score: None, sketches })
    }

    /// Whether `data` is the training table, with its rows in the same order.
    pub fn matches(&self, data: &Dataset<'_>) -> bool {
        self.matches_dataset(data.into()).unwrap_or(false)
    }

    pub(crate) fn matches_dataset(&self, data: DatasetRef<'_>) -> Result<bool> {
        Ok(self.n_rows == data.labels().n_rows() && self.fingerprint == compute_fingerprint(data)?)
    }

    /// How `data` relates to the training rows of a model with this `schema`. If there were several
    /// training tables, it is the worst of the results.
    ///
    /// # Errors
    ///
    /// If the features or the target of `data` do not fit `schema`.
    pub fn measure_overlap(&self, schema: &Schema, data: &Dataset<'_>) -> Result<Overlap> {
        let row_count = (0..data.n_rows()).filter(|&row| data.weight(row) > 0.0).count();
        if self.matches(data) {
            return Ok(Overlap::new_training(row_count));
        }
        let overlaps = self.sketches.iter().map(|sketch| sketch.measure_overlap(schema, data));
        let overlaps = overlaps.collect::<Result<Vec<_>, _>>()?;
        let worst =
            overlaps.into_iter().max_by_key(|overlap| (overlap.kind, overlap.matched_row_count));
        Ok(worst.unwrap_or(Overlap::new_unchecked(row_count)))
    }

    /// Records that the model also has trees that were trained as in `other`.
    pub fn merge_sketches(&mut self, other: &Self) {
        if self.sketches.is_empty() || other.sketches.is_empty() {
            return self.sketches.clear();
        }
        for sketch in &other.sketches {
            if !self.sketches.contains(sketch) {
                self.sketches.push(sketch.clone());
            }
        }
    }

    /// The record for a model that keeps one of several targets. The hashes and the score cover all
    /// the targets, so that model recognises no training table.
    #[must_use]
    pub fn without_table_identity(&self) -> Self {
        Self { fingerprint: 0, oob_score: None, sketches: Vec::new(), ..*self }
    }
}

fn compute_fingerprint(data: DatasetRef<'_>) -> Result<u64> {
    const HASHED_CELLS: usize = 1 << 16;
    let (mut hash, mut position) = (0u64, 0);
    let mut hash_value = |value: f64| {
        let bits = if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
        position += 1;
        hash = hash.wrapping_add(Random::derive(position, bits));
    };
    let labels = data.labels();
    for target in labels.targets() {
        match target {
            Column::Numeric(values) => values.iter().for_each(|&value| hash_value(value)),
            Column::Categorical { codes, .. } => {
                codes.iter().for_each(|&code| hash_value(code.into()))
            }
        }
    }
    labels.weights().unwrap_or_default().iter().for_each(|&weight| hash_value(weight));
    let (row_count, feature_count) = (labels.n_rows(), labels.schema().features().len());
    let step = (row_count * feature_count).div_ceil(HASHED_CELLS);
    let (rows, step) = match data {
        DatasetRef::Memory(data) => (data.features().view(), step),
        DatasetRef::Disk(data) => {
            (data.select_rows(&Vec::from_iter((0..row_count).step_by(step)))?, 1)
        }
    };
    for row in (0..rows.n_rows()).step_by(step) {
        (0..feature_count).for_each(|feature| hash_value(rows.get(row, feature)));
    }
    Ok(hash | 1)
}
