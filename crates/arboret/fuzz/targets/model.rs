//! Any payload under a right checksum is refused, or is a model that works.
#![no_main]

use arboret::Model;
use arboret::data::Random;
use arboret::ndarray::Array2;
use libfuzzer_sys::fuzz_target;

const ODD_VALUES: [f64; 10] = [f64::NAN, -1.0, -0.0, 0.5, 1.0, 2.0, 62.0, 64.0, 5e9, 1e300];
/// Enough for a full group of walks and a remainder.
const ROWS: usize = 11;

fuzz_target!(
    init: rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap(),
    |file: &[u8]| {
        let _ = Model::from_bytes(file);
        let Some(payload) = file.get(20..file.len().saturating_sub(4)) else { return };
        for version in [1, 2] {
            let Ok(model) = Model::from_bytes(&encode_file(version, payload)) else { continue };
            predict(&model);
            assert_eq!(model.importances().len(), model.schema().features().len());
            let saved = model.to_bytes().unwrap();
            assert!(Model::from_bytes(&saved).unwrap().to_bytes().unwrap() == saved);
        }
    }
);

fn encode_file(version: u32, payload: &[u8]) -> Vec<u8> {
    let length = (payload.len() as u64).to_le_bytes();
    let mut bytes = [b"\x89arboret", &version.to_le_bytes()[..], &length, payload].concat();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn predict(model: &Model) {
    let (schema, mut random) = (model.schema(), Random::new(0));
    // Rows with no missing value take a path of their own.
    for values in [&ODD_VALUES[..], &ODD_VALUES[1..]] {
        let value = || values[random.below(values.len())];
        let rows = Array2::from_shape_simple_fn((ROWS, schema.features().len()), value);
        let batch = model.outputs(&rows).unwrap();
        assert!(batch.predict_targets().iter().all(|column| column.len() == ROWS));
        if model.params().forest().is_some_and(|forest| forest.quantile_forest) {
            let quantiles = model.predict_quantiles(&rows, &[0.0, 0.5, 1.0]).unwrap();
            assert!(quantiles.iter().all(|quantile| quantile.is_finite()), "{quantiles}");
        }
        let mut single = vec![0.0; schema.n_outputs()];
        for (row, expected) in rows.rows().into_iter().zip(batch.values().rows()) {
            model.predict_row(row.as_slice().unwrap(), &mut single).unwrap();
            assert!(single.iter().all(|output| output.is_finite()), "{single:?}");
            assert_eq!(single, expected.to_vec());
        }
    }
}
