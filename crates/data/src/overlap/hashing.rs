//! Hashes of rows. Models store them, so they must be the same in every release.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::cancellation::unwind_if_cancelled;
use crate::{Column, Dataset, Float, Kind, Labels, Random, Result, Rows, Schema, with_array};

/// Hashes the rows of a table, in the encoding of a model's schema.
pub(super) struct RowHasher<'a> {
    labels: &'a Labels,
    schema: &'a Schema,
    targets: Vec<Cow<'a, Column>>,
    /// The number of mantissa bits by which numbers are compared; see [`encode_value`].
    mantissa_bits: u32,
    /// The number of rows of positive weight.
    pub active_row_count: usize,
}

impl<'a> RowHasher<'a> {
    pub fn new(labels: &'a Labels) -> Self {
        let count_positive =
            |weights: &[f64]| weights.iter().filter(|&&weight| weight > 0.0).count();
        Self {
            labels,
            schema: labels.schema(),
            targets: labels.targets().iter().map(Cow::Borrowed).collect(),
            mantissa_bits: SINGLE_MANTISSA_BITS,
            active_row_count: labels.weights().map_or(labels.n_rows(), count_positive),
        }
    }

    /// Matches classes by their text. The features must be given in the encoding of `schema`.
    pub fn with_schema(data: &'a Dataset<'a>, schema: &'a Schema) -> Result<Self> {
        Ok(Self { schema, targets: data.encode_targets(schema)?, ..Self::new(data.labels()) })
    }

    /// A hasher of the same table that compares numbers in single precision.
    pub fn to_single_precision(&self) -> Self {
        Self { targets: self.targets.clone(), mantissa_bits: SINGLE_MANTISSA_BITS, ..*self }
    }

    /// Compares numbers coarsely enough that most rows match their copies with six digits. Each
    /// feature separates more rows and adds a chance of a mismatch, so wider tables get fewer bits.
    pub fn with_reduced_precision(self) -> Self {
        let mantissa_bits = match self.count_features() {
            0..=2 => 16,
            3..=64 => 12,
            _ => 8,
        };
        Self { mantissa_bits, ..self }
    }

    pub fn is_regression(&self) -> bool {
        self.schema.classes().is_none()
    }

    pub fn count_features(&self) -> usize {
        self.schema.features().len()
    }

    pub fn count_rows(&self) -> usize {
        self.labels.n_rows()
    }

    /// The indices in `block`, which starts at `first_row`, of the rows of positive weight.
    pub fn list_rows(&self, first_row: usize, block: &Rows<'_>) -> Vec<u32> {
        let all_rows = 0..block.n_rows() as u32;
        match self.labels.weights() {
            Some(weights) => {
                all_rows.filter(|&row| weights[first_row + row as usize] > 0.0).collect()
            }
            None => all_rows.collect(),
        }
    }

    /// The hash of each of the `rows` of `block`, which starts at `first_row`, over the target and
    /// `feature_count` evenly spaced features. `feature_count` is at most the number of features.
    pub fn hash_rows(
        &self,
        first_row: usize,
        block: &Rows<'_>,
        rows: &[u32],
        feature_count: usize,
    ) -> Vec<u64> {
        /// A cache line for each row of a block fits in L1, so row-major data is read once.
        const BLOCK_ROWS: usize = 256;
        const MIN_CELLS_PER_TASK: usize = 1 << 17;
        let width = self.count_features() as u64;
        let get_feature =
            |index: u64| ((2 * index + 1) * width / (2 * feature_count as u64)) as usize;
        let features = (0..feature_count as u64).map(get_feature);
        let (mut is_hashed, mut cells_per_row) = (Vec::new(), feature_count);
        if let Some(matrix) = block.as_sparse() {
            is_hashed.resize(width as usize, false);
            features.clone().for_each(|feature| is_hashed[feature] = true);
            cells_per_row = matrix.count_entries() / matrix.n_rows() + 1;
        }
        let hash_block = |(hashes, rows): (&mut [u64], &[u32])| {
            unwind_if_cancelled();
            for (hash, &row) in hashes.iter_mut().zip(rows) {
                *hash = mix_word(SEED, self.encode_target(first_row + row as usize));
            }
            with_array!(block, array => for feature in features.clone() {
                let (column, kind) = (array.column(feature), &self.schema.features()[feature].kind);
                for (hash, &row) in hashes.iter_mut().zip(rows) {
                    let value = column[row as usize].widen();
                    *hash = mix_feature(*hash, feature, encode_value(value, kind, self.mantissa_bits));
                }
            }, matrix => for (hash, &row) in hashes.iter_mut().zip(rows) {
                let entries = matrix.get_row(row as usize).iter();
                for (feature, value) in entries.filter(|entry| is_hashed[entry.0]) {
                    *hash = mix_feature(*hash, feature, self.encode_feature(feature, value));
                }
            });
            hashes.iter_mut().for_each(|hash| *hash = Random::new(*hash).bits());
        };
        let mut hashes = vec![0; rows.len()];
        if rows.len() * cells_per_row <= MIN_CELLS_PER_TASK {
            hashes.chunks_mut(BLOCK_ROWS).zip(rows.chunks(BLOCK_ROWS)).for_each(hash_block);
        } else {
            let blocks = hashes.par_chunks_mut(BLOCK_ROWS).zip(rows.par_chunks(BLOCK_ROWS));
            blocks
                .with_min_len(MIN_CELLS_PER_TASK.div_ceil(BLOCK_ROWS * cells_per_row))
                .for_each(hash_block);
        }
        hashes
    }

    /// The word by which a feature's value is compared.
    fn encode_feature(&self, feature: usize, value: f64) -> u64 {
        encode_value(value, &self.schema.features()[feature].kind, self.mantissa_bits)
    }

    /// Calls `visit` for each feature, with the non-zero words of `block` and their row indices.
    pub fn visit_columns(&self, block: &Rows<'_>, mut visit: impl FnMut(&[(usize, u64)])) {
        let columns = block.as_sparse().map(|matrix| matrix.to_csc());
        let mut words = Vec::new();
        for feature in 0..self.count_features() {
            let encode_entry = |(index, value)| (index, self.encode_feature(feature, value));
            words.clear();
            match &columns {
                Some(columns) => words.extend(columns.get_column(feature).iter().map(encode_entry)),
                None => {
                    let values = (0..block.n_rows()).map(|row| block.get(row, feature));
                    words.extend(values.enumerate().map(encode_entry));
                }
            }
            words.retain(|&(_, word)| word != 0);
            visit(&words);
        }
    }

    /// The word by which the targets of a row are compared.
    pub fn encode_target(&self, row: usize) -> u64 {
        let words = self.targets.iter().map(|target| match &**target {
            Column::Numeric(values) => {
                encode_value(values[row], &Kind::Numeric, self.mantissa_bits)
            }
            Column::Categorical { codes, .. } => codes[row].into(),
        });
        words.reduce(|hash, word| mix_word(SEED, hash) ^ word).unwrap_or_default()
    }
}

const SINGLE_MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;
const DOUBLE_MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;

/// The fractional bits of π, and of the golden ratio.
const SEED: u64 = 0x243f_6a88_85a3_08d3;
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// A folded multiplication: the two halves of the 128-bit product, combined.
#[inline(always)]
fn mix_word(hash: u64, word: u64) -> u64 {
    let product = u128::from(hash ^ word) * u128::from(MULTIPLIER);
    product as u64 ^ (product >> 64) as u64
}

/// Mixes in the `word` of `feature`. That of 0 has no effect, so a sparse row is hashed by its
/// stored values alone.
#[inline(always)]
fn mix_feature(hash: u64, feature: usize, word: u64) -> u64 {
    let mixed = mix_word(hash, word.wrapping_add((feature as u64).wrapping_mul(SEED)));
    std::hint::select_unpredictable(word == 0, hash, mixed)
}

/// Rounds a number's mantissa as a cast to `f32` does, so that a table matches itself in either
/// precision, and then to `mantissa_bits` bits or the nearest integer, whichever is finer. The
/// exponent keeps its range, and dates, times and category codes stay exact.
#[inline(always)]
fn encode_value(value: f64, kind: &Kind, mantissa_bits: u32) -> u64 {
    const DROPPED_BITS: u32 = DOUBLE_MANTISSA_BITS - SINGLE_MANTISSA_BITS;
    const EXPONENT_BIAS: u32 = 1023;
    // Adding 0 turns −0 into +0.
    let bits = (value + 0.0).to_bits();
    match kind {
        _ if value.is_nan() => u64::MAX,
        Kind::Numeric => {
            // Round to nearest, with ties to even.
            let single = (bits + ((1 << (DROPPED_BITS - 1)) - 1) + (bits >> DROPPED_BITS & 1))
                >> DROPPED_BITS;
            let exponent = (single >> SINGLE_MANTISSA_BITS) as u32 & 0x7ff;
            if exponent > EXPONENT_BIAS + mantissa_bits {
                // A branch keeps the variable shift out of the usual case.
                std::hint::cold_path();
                return round_mantissa(single, exponent - EXPONENT_BIAS);
            }
            round_mantissa(single, mantissa_bits)
        }
        _ => bits,
    }
}

/// Rounds the single-precision mantissa in the low bits of `word` to `kept_bits` bits.
#[inline(always)]
fn round_mantissa(word: u64, kept_bits: u32) -> u64 {
    let step = 1 << SINGLE_MANTISSA_BITS.saturating_sub(kept_bits);
    (word + step / 2) & !(step - 1)
}
