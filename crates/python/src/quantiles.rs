//! The quantiles of a quantile forest.

use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;

use crate::errors::Result;
use crate::labelled::Labelled;
use crate::model::Model;
use crate::threads;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(predict_quantiles, module)?)?;
    module.add_function(wrap_pyfunction!(predict_oob_quantiles, module)?)
}

#[pyfunction]
fn predict_quantiles<'py>(
    model: &Model,
    x: &Bound<'py, PyAny>,
    quantiles: Vec<f64>,
    threads: usize,
) -> Result<Bound<'py, PyArray2<f64>>> {
    let predictions = model
        .run_prediction(x, threads, |rows| Ok(model.0.predict_quantiles(rows, &quantiles)?))?;
    Ok(predictions.into_pyarray(x.py()))
}

#[pyfunction]
fn predict_oob_quantiles<'py>(
    py: Python<'py>,
    model: &Model,
    data: Labelled<'_>,
    quantiles: Vec<f64>,
    threads: usize,
) -> Result<Bound<'py, PyArray2<f64>>> {
    let data = data.encode_and_warn(Some(model.0.schema()), threads)?;
    let predictions =
        threads::run(py, threads, || Ok(model.0.oob_quantiles(&data, &quantiles)?))?;
    Ok(predictions.into_pyarray(py))
}
