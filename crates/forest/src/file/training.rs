//! The records of [`Training`]. The order of their fields is fixed by the model file.

use std::sync::Arc;

use arboret_data::overlap::RowSketch;
use arboret_data::serialization::ExactFloat;
use serde::{Deserialize, Serialize};

use crate::Training;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TrainingRecord {
    n_rows: usize,
    fingerprint: u64,
    scheme: u32,
    oob_score: Option<ExactFloat>,
}

impl From<&Training> for TrainingRecord {
    fn from(&Training { n_rows, fingerprint, scheme, oob_score, sketches: _ }: &Training) -> Self {
        Self { n_rows, fingerprint, scheme, oob_score: oob_score.map(ExactFloat) }
    }
}

impl TrainingRecord {
    pub fn into_training(self, sketches: Vec<SketchRecord>) -> Training {
        let Self { n_rows, fingerprint, scheme, oob_score } = self;
        let sketches = sketches.into_iter().map(|sketch| Arc::new(sketch.into())).collect();
        Training { n_rows, fingerprint, scheme, oob_score: oob_score.map(f64::from), sketches }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SketchRecord {
    key_feature_count: usize,
    max_key: u64,
    row_count: usize,
    duplicated_row_count: usize,
    hash_sum: u64,
    /// Little-endian. As an `int`, a hash would take five bytes.
    row_hashes: Vec<[u8; 4]>,
}

impl SketchRecord {
    pub fn encode_all(training: &Training) -> Vec<Self> {
        training.sketches.iter().map(|sketch| Self::from(&**sketch)).collect()
    }
}

impl From<&RowSketch> for SketchRecord {
    fn from(sketch: &RowSketch) -> Self {
        let RowSketch {
            key_feature_count,
            max_key,
            row_count,
            duplicated_row_count,
            hash_sum,
            ref row_hashes,
        } = *sketch;
        let row_hashes = row_hashes.iter().map(|hash| hash.to_le_bytes()).collect();
        Self { key_feature_count, max_key, row_count, duplicated_row_count, hash_sum, row_hashes }
    }
}

impl From<SketchRecord> for RowSketch {
    fn from(record: SketchRecord) -> Self {
        let SketchRecord {
            key_feature_count,
            max_key,
            row_count,
            duplicated_row_count,
            hash_sum,
            row_hashes,
        } = record;
        let row_hashes = row_hashes.into_iter().map(u32::from_le_bytes).collect();
        Self { key_feature_count, max_key, row_count, duplicated_row_count, hash_sum, row_hashes }
    }
}
