//! SHAP values, importances and partial dependence.

use numpy::{IntoPyArray, PyArray2, PyArray3};
use pyo3::prelude::*;

use crate::errors::{Result, create_value_error};
use crate::input::Features;
use crate::labelled::Labelled;
use crate::model::Model;
use crate::setting::Setting;
use crate::threads;
use crate::warnings::{Warning, emit_warnings};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(shap, module)?)?;
    module.add_function(wrap_pyfunction!(find_leading_reasons, module)?)?;
    module.add_function(wrap_pyfunction!(importances, module)?)?;
    module.add_function(wrap_pyfunction!(partial_dependence, module)?)
}

#[pyfunction]
fn shap<'py>(
    model: &Model,
    x: &Bound<'py, PyAny>,
    threads: usize,
) -> Result<(Vec<f64>, Bound<'py, PyArray3<f64>>)> {
    let features = Features::new(x)?;
    let rows = features.encode_and_warn(model.0.schema(), threads)?;
    let shap = threads::run(x.py(), threads, || Ok(model.0.shap(&rows)?))?;
    Ok((shap.base, shap.values.into_pyarray(x.py())))
}

/// A feature's index, its value as a number and as text, and its contribution.
type Reason = (usize, f64, Option<String>, f64);

/// One row's explained output, its base, its total and its leading reasons.
type RowReasons = (usize, f64, f64, Vec<Reason>);

#[pyfunction]
fn find_leading_reasons(
    model: &Model,
    x: &Bound<'_, PyAny>,
    class: Option<&str>,
    top: Bound<'_, PyAny>,
    threads: usize,
) -> Result<Vec<RowReasons>> {
    let count = Setting { name: "top".into(), value: top }.extract("a positive integer")?;
    let features = Features::new(x)?;
    let rows = features.encode_and_warn(model.0.schema(), threads)?;
    let explained =
        threads::run(x.py(), threads, || Ok(model.0.find_leading_reasons(&rows, class, count)?))?;
    let converted = explained.into_iter().map(|row| {
        let reasons = row.reasons.into_iter();
        let reasons =
            reasons.map(|reason| (reason.feature, reason.value, reason.text, reason.contribution));
        (row.output, row.base, row.total, reasons.collect())
    });
    Ok(converted.collect())
}

/// The method, the metric, the number of repeats and the seed.
#[derive(FromPyObject)]
struct ImportanceOptions(String, Option<String>, usize, u64);

/// Each feature's mean importance and its spread, and the kind of rows that were scored.
#[pyfunction]
fn importances(
    py: Python<'_>,
    model: &Model,
    data: Labelled<'_>,
    options: ImportanceOptions,
    threads: usize,
) -> Result<(Vec<f64>, Vec<f64>, &'static str)> {
    let ImportanceOptions(method, metric, repeats, seed) = options;
    let model = &model.0;
    let data = data.encode_and_warn(Some(model.schema()), threads)?;
    if let Some(metric) = metric.as_ref().filter(|_| method == "corrected") {
        return Err(create_value_error(format!(
            "scoring is {metric:?}, but must be None with method=\"corrected\""
        )));
    }
    let metric = metric.map_or(Ok(model.get_default_metric()), |name| name.parse())?;
    let (importances, rows, warning) = threads::run(py, threads, || match method.as_str() {
        "permutation" => {
            let result = model.measure_permutation_importance_by(&data, metric, repeats, seed)?;
            let (rows, warning) = (result.describe_rows(), result.format_warning());
            Ok((result.importances, rows, warning))
        }
        "oob_permutation" => {
            Ok((model.oob_permutation_importance_by(&data, metric, seed)?, "out-of-bag", None))
        }
        "corrected" => Ok((model.corrected_importance(&data)?, "out-of-bag", None)),
        _ => Err(create_value_error(format!(
            "method is {method:?}, but must be permutation, oob_permutation or corrected"
        ))),
    })?;
    emit_warnings(py, warning.map(Warning::new))?;
    Ok((importances.mean, importances.spread, rows))
}

/// The grid, as numbers and as text, and the outputs along it.
type Dependence<'py> = (Vec<f64>, Vec<String>, Bound<'py, PyArray2<f64>>);

#[pyfunction]
fn partial_dependence<'py>(
    model: &Model,
    x: &Bound<'py, PyAny>,
    feature: &str,
    grid_size: usize,
    threads: usize,
) -> Result<Dependence<'py>> {
    let (features, schema) = (Features::new(x)?, model.0.schema());
    let rows = features.encode_and_warn(schema, threads)?;
    let dependence = threads::run(x.py(), threads, || {
        Ok(model.0.partial_dependence(&rows, feature, grid_size)?)
    })?;
    let kind = &schema.features()[schema.feature_index(feature)?].kind;
    let labels = dependence.grid.iter().map(|&value| kind.format(value)).collect();
    Ok((dependence.grid, labels, dependence.values.into_pyarray(x.py())))
}
