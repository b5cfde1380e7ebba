//! Proximities and nearest rows.

use arboret::data::{Error as DataError, Rows};
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;

use crate::errors::{Result, create_value_error};
use crate::input::Features;
use crate::model::Model;
use crate::setting::Setting;
use crate::threads;

type Matrix<'py, T> = Bound<'py, PyArray2<T>>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(compute_proximities, module)?)?;
    module.add_function(wrap_pyfunction!(find_nearest_rows, module)?)
}

/// Runs `compare` on the encoded rows of `x` and of `reference`.
fn compare_rows<T: Send>(
    model: &Model,
    [x, reference]: [&Bound<'_, PyAny>; 2],
    threads: usize,
    compare: impl FnOnce(&Rows<'_>, &Rows<'_>) -> Result<T> + Send,
) -> Result<T> {
    let (features, reference) = (Features::new(x)?, Features::new(reference)?);
    let rows = features.encode_and_warn(model.0.schema(), threads)?;
    let reference = reference.encode_and_warn(model.0.schema(), threads)?;
    threads::run(x.py(), threads, || compare(&rows, &reference))
}

#[pyfunction]
fn compute_proximities<'py>(
    model: &Model,
    x: &Bound<'py, PyAny>,
    reference: &Bound<'py, PyAny>,
    threads: usize,
) -> Result<Matrix<'py, f64>> {
    let proximities = compare_rows(model, [x, reference], threads, |rows, reference| {
        Ok(model.0.proximities(rows, reference)?)
    })?;
    Ok(proximities.into_pyarray(x.py()))
}

/// The indices of the nearest rows, and their proximities.
#[pyfunction]
fn find_nearest_rows<'py>(
    model: &Model,
    x: &Bound<'py, PyAny>,
    reference: &Bound<'py, PyAny>,
    n_neighbors: Bound<'py, PyAny>,
    threads: usize,
) -> Result<(Matrix<'py, usize>, Matrix<'py, f64>)> {
    const PARAMETER: &str = "n_neighbors";
    let neighbor_count = Setting { name: PARAMETER.into(), value: n_neighbors }.extract_count()?;
    let nearest = compare_rows(model, [x, reference], threads, |rows, reference| {
        model.0.find_nearest_rows(rows, reference, neighbor_count).map_err(|error| match error {
            arboret::Error::Data(error @ DataError::Parameter { name: "neighbor_count", .. }) => {
                create_value_error(error.format_with_subject(PARAMETER))
            }
            error => error.into(),
        })
    })?;
    Ok((nearest.indices.into_pyarray(x.py()), nearest.proximities.into_pyarray(x.py())))
}
