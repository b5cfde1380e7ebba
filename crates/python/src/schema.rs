//! Queries on a model's schema: column matching, target encoding and declared types.

use arboret::data::encoder::{
    ColumnNames, ColumnType, DeclaredType, Dictionary, Inference, Notation, SimilarSpellings,
    is_number,
};
use arboret::data::{Field, Kind};
use arboret::ndarray::Array2;
use arboret::{Column, Levels};
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::Result;
use crate::labelled;
use crate::model::Model;
use crate::warnings::emit_warnings;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(find_columns, module)?)?;
    module.add_function(wrap_pyfunction!(encode_targets, module)?)?;
    module.add_function(wrap_pyfunction!(get_declarations, module)?)
}

/// For each of a model's `feature_names`, the indices of the `column_names` that match it.
#[pyfunction]
fn find_columns(
    feature_names: Vec<String>,
    target_names: Vec<String>,
    column_names: Vec<String>,
) -> Vec<Vec<usize>> {
    let columns = ColumnNames::new(column_names);
    let own_names = ColumnNames::new(feature_names.iter().chain(&target_names));
    feature_names.iter().map(|name| columns.find_model_column(name, &own_names)).collect()
}

/// Each row's number or class code, with a column for each target. NaN is missing; an unknown class
/// is out of range.
#[pyfunction]
fn encode_targets<'py>(
    py: Python<'py>,
    model: &Model,
    targets: Vec<Bound<'py, PyAny>>,
) -> Result<Bound<'py, PyArray2<f64>>> {
    let (columns, warnings) = labelled::encode_targets(&targets, model.0.schema())?;
    emit_warnings(py, warnings)?;
    Ok(stack_targets(py, &columns))
}

/// The numbers or class codes of `columns` as a matrix, in which NaN is missing.
pub fn stack_targets<'py>(py: Python<'py>, columns: &[Column]) -> Bound<'py, PyArray2<f64>> {
    let get_value = |(row, target): (usize, usize)| match &columns[target] {
        Column::Numeric(numbers) => numbers[row],
        Column::Categorical { codes, .. } if codes[row] == Levels::MISSING => f64::NAN,
        Column::Categorical { codes, .. } => f64::from(codes[row]),
    };
    Array2::from_shape_fn((columns[0].len(), columns.len()), get_value).into_pyarray(py)
}

/// Whether a column of these categories could be inferred as another type.
fn needs_declaration(field: &Field) -> bool {
    let Kind::Categorical(levels) = &field.kind else { return field.kind.categories().is_some() };
    let (notation, names) = (Notation::default(), levels.names().iter().map(String::as_str));
    let mut inference = Inference::new(&notation);
    inference.similar_spellings = SimilarSpellings::Keep;
    let is_inferred = || {
        let values = Dictionary::from_text(names.clone()).into();
        let column = inference.infer_column(&field.name, values, &DeclaredType::Inferred);
        column.is_ok_and(|column| column.field.kind.levels().is_some())
    };
    names.clone().any(is_number) || !is_inferred()
}

/// The estimator parameters under which the training table would get this model's schema.
#[pyfunction]
fn get_declarations<'py>(py: Python<'py>, model: &Model) -> PyResult<Bound<'py, PyDict>> {
    let (schema, parameters, categorical) = (model.0.schema(), PyDict::new(py), PyDict::new(py));
    for field in schema.features().iter().filter(|field| needs_declaration(field)) {
        let is_ordered = ColumnType::from(&field.kind) == ColumnType::OrderedCategory;
        let order = field.kind.categories().filter(|_| is_ordered).map(|levels| levels.names());
        categorical.set_item(&field.name, order)?;
    }
    if !categorical.is_empty() {
        parameters.set_item("categorical_features", categorical)?;
    }
    let markers = &schema.encoder().markers;
    for (name, values) in
        [("missing_values", markers.declared()), ("non_missing_values", markers.excluded())]
    {
        parameters.set_item(name, Some(values).filter(|values| !values.is_empty()))?;
    }
    Ok(parameters)
}
