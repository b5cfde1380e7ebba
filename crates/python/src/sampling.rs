//! Recomputes the samples of a forest's trees.

use arboret::data::{Field, Kind};
use arboret::forest::Sampler;
use arboret::ndarray::Array2;
use arboret::{Column, Dataset};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::{Result, create_value_error};
use crate::model::Model;
use crate::numpy_arrays::copy_array;
use crate::params;

/// `_sampling.SamplingRecord`.
#[derive(FromPyObject)]
struct SamplingRecord<'py> {
    preset: String,
    settings: Bound<'py, PyDict>,
    row_count: usize,
    class_codes: Option<Vec<Bound<'py, PyAny>>>,
    weights: Option<Bound<'py, PyAny>>,
}

/// The sampler of the trees of one fit.
#[pyclass(frozen, name = "Sampler", module = "arboret._core")]
pub struct TreeSampler(Sampler);

#[pymethods]
impl TreeSampler {
    #[new]
    fn from_record(model: &Model, record: SamplingRecord<'_>) -> Result<Self> {
        let params = params::from_python(&record.preset, &record.settings)?;
        let params = params.forest().ok_or_else(|| create_value_error("a tree has no sample"))?;
        let (schema, row_count) = (model.0.schema(), record.row_count);
        let mut targets = Vec::new();
        for (index, field) in schema.targets().iter().enumerate() {
            let codes = record.class_codes.as_ref().and_then(|codes| codes.get(index));
            if let Some((levels, codes)) = field.kind.levels().cloned().zip(codes) {
                let codes = copy_array(codes)?;
                targets.push((field.name.as_str(), Column::Categorical { levels, codes }));
            }
        }
        if targets.is_empty() {
            targets.push(("y", Column::Numeric(vec![0.0; row_count])));
        }
        // A sampler reads no feature, but a dataset must have one.
        let features = vec![Field { name: "x".into(), kind: Kind::Numeric }];
        let rows = Array2::<f32>::zeros((row_count, 1)).into();
        let mut data = Dataset::with_targets(features, rows, targets)?;
        if let Some(weights) = &record.weights {
            data = data.with_weights(copy_array::<f64>(weights)?)?;
        }
        Ok(Self(Sampler::new(params, &data, model.0.training().scheme)?))
    }

    /// The number of copies of each row in the sample of a tree index, and the seed of that tree.
    fn draw<'py>(&self, py: Python<'py>, tree_index: usize) -> (Bound<'py, PyArray1<u32>>, u64) {
        let (counts, seed) = py.detach(|| self.0.draw(tree_index));
        (counts.into_pyarray(py), seed)
    }
}
