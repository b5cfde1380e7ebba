//! Features with targets, as a dataset.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use arboret::data::encoder::{
    DeclaredType, Encoder, Inference, LabelType, MissingMarkers, TableEncoder, Values,
};
use arboret::data::{Error as DataError, Field, Kind, Rows};
use arboret::{Column, Dataset, Levels, Schema};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::columns::Source;
use crate::encoding::create_notation;
use crate::errors::{Result, create_value_error};
use crate::input::Features;
use crate::numpy_arrays::copy_array;
use crate::warnings::{Warning, emit_warnings};

/// `_declarations.Declarations`: the column types and markers that the estimator's parameters declare.
#[derive(FromPyObject)]
struct Declarations<'py> {
    uses_dtypes: bool,
    /// The indices of categorical columns, each with its ordered categories if it has any.
    categorical: BTreeMap<usize, Option<Bound<'py, PyAny>>>,
    missing_values: Vec<String>,
    non_missing_values: Vec<String>,
}

/// `_input.Description`: the part of a schema that a training table does not determine.
#[derive(FromPyObject)]
struct Description<'py> {
    feature_names: Vec<String>,
    target_names: Vec<String>,
    /// The class names of each target, which its column then indexes.
    classes: Option<Vec<Vec<String>>>,
    label_type: Option<String>,
    declarations: Declarations<'py>,
}

/// `_input.Labelled`.
#[derive(FromPyObject)]
pub struct Labelled<'py> {
    #[pyo3(from_py_with = Features::new)]
    x: Features<'py>,
    targets: Vec<Bound<'py, PyAny>>,
    weights: Option<Bound<'py, PyAny>>,
    description: Option<Description<'py>>,
}

fn read_target(y: &Bound<'_, PyAny>, allows_rounding: bool) -> PyResult<Values> {
    let values = Source::read(y)?.into_values(allows_rounding);
    values.map_err(|error| PyTypeError::new_err(format!("y: {error}")))
}

/// A `_columns.Column` for each target of `schema`, in its coding.
pub fn encode_targets(
    targets: &[Bound<'_, PyAny>],
    schema: &Schema,
) -> Result<(Vec<Column>, Vec<Warning>)> {
    let (count, expected) = (targets.len(), schema.targets().len());
    if count != expected {
        let message = format!("y has {count} target columns, but the model has {expected}");
        return Err(create_value_error(message));
    }
    let values = targets.iter().map(|y| read_target(y, schema.classes().is_none()));
    let values = values.collect::<PyResult<Vec<_>>>()?;
    let notation = create_notation(MissingMarkers::default(), &values);
    let mut encoder = TableEncoder::new(schema, notation);
    let values = values.into_iter().enumerate();
    let columns = values.map(|(index, values)| Ok(encoder.encode_target_at(index, values)?));
    let columns = columns.collect::<Result<_>>()?;
    Ok((columns, encoder.collect_notes().into_iter().map(Warning::from).collect()))
}

impl Description<'_> {
    /// Distinct names for the targets that no feature has, so that a file can hold them all.
    fn choose_target_names(&self) -> Vec<String> {
        let mut used_names: HashSet<Cow<'_, str>> =
            self.feature_names.iter().map(|name| name.trim().into()).collect();
        let choose_name = |name: &String| {
            let mut name = name.clone();
            while !used_names.insert(name.trim().to_owned().into()) {
                name.push_str("_target");
            }
            name
        };
        self.target_names.iter().map(choose_name).collect()
    }
}

impl Labelled<'_> {
    /// The dataset in the coding of `schema`, or in an inferred one if there is none.
    pub fn encode(
        &self,
        schema: Option<&Schema>,
        threads: usize,
    ) -> Result<(Dataset<'_>, Vec<Warning>)> {
        let (data, warnings) = match (schema, &self.description) {
            (Some(schema), _) => {
                let (rows, mut warnings) = self.x.encode(schema, threads)?;
                let (columns, target_warnings) = encode_targets(&self.targets, schema)?;
                warnings.extend(target_warnings);
                let features = schema.features().to_vec();
                let targets = schema.targets().iter().map(|field| &field.name).zip(columns);
                let data = Dataset::with_targets(features, rows, targets)?;
                (data.with_encoder(schema.encoder().clone()), warnings)
            }
            (None, Some(description)) => self.infer(description, threads)?,
            (None, None) => return Err(create_value_error("a training table needs a description")),
        };
        Ok(match &self.weights {
            Some(weights) => (data.with_weights(copy_array::<f64>(weights)?)?, warnings),
            None => (data, warnings),
        })
    }

    /// As [`encode`](Self::encode), and raises the warnings.
    pub fn encode_and_warn(&self, schema: Option<&Schema>, threads: usize) -> Result<Dataset<'_>> {
        let (data, warnings) = self.encode(schema, threads)?;
        emit_warnings(self.x.py(), warnings)?;
        Ok(data)
    }

    fn infer(
        &self,
        description: &Description<'_>,
        threads: usize,
    ) -> Result<(Dataset<'_>, Vec<Warning>)> {
        let (features, mut encoder, rows, mut warnings) =
            self.infer_features(description, threads)?;
        let (names, mut columns) = (description.choose_target_names(), Vec::new());
        if let Some(classes) = &description.classes {
            let label_type = description.label_type.as_deref().map(str::parse).transpose()?;
            for (class_names, y) in classes.iter().zip(&self.targets) {
                let levels = Levels::new(class_names)?;
                if label_type != Some(LabelType::infer(&levels)) {
                    encoder.label_type = label_type;
                }
                let codes = copy_array(&y.getattr("values")?)?;
                columns.push(Column::Categorical { levels, codes });
            }
        } else {
            for (name, y) in names.iter().zip(&self.targets) {
                let mut values = read_target(y, true)?;
                let notation =
                    create_notation(encoder.markers.clone(), std::slice::from_ref(&values));
                let column = (Inference::new(&notation).require_numbers(name, &mut values))
                    .map_err(|error| DataError::Columns(vec![error]))?;
                encoder.set_format(name, column.format);
                warnings.extend(column.notes.into_iter().map(Warning::from));
                columns.push(Column::Numeric(column.numbers.iter().collect()));
            }
        }
        let data = Dataset::with_targets(features, rows, names.into_iter().zip(columns))?;
        Ok((data.with_encoder(encoder), warnings))
    }

    fn infer_features(
        &self,
        description: &Description<'_>,
        threads: usize,
    ) -> Result<(Vec<Field>, Encoder, Rows<'_>, Vec<Warning>)> {
        let Description { feature_names: names, declarations, .. } = description;
        if names.is_empty() {
            return Err(DataError::NoFeatures.into());
        }
        let markers =
            MissingMarkers::new(&declarations.missing_values, &declarations.non_missing_values);
        if self.x.is_sparse()
            && let Some(name) = declarations.categorical.keys().find_map(|&index| names.get(index))
        {
            return Err(create_value_error(format!(
                "categorical_features lists {name:?}, but X is sparse, so it holds only numbers"
            )));
        }
        if self.x.is_numeric_array() && declarations.categorical.is_empty() {
            let create_field = |name: &str| Field { name: name.into(), kind: Kind::Numeric };
            let features: Vec<_> = names.iter().map(|name| create_field(name)).collect();
            let encoder = Encoder { markers, ..Encoder::default() };
            let schema = Schema::new(features.clone(), create_field("y"))?;
            let rows = self.x.read_numbers()?;
            let rows = schema.with_encoder(encoder.clone()).try_replace_markers(rows)?;
            return Ok((features, encoder, rows, Vec::new()));
        }
        let table = self.x.read_table(|index| names.get(index).map_or("", String::as_str))?;
        if table.sources.len() != names.len() {
            let (expected, found) = (names.len(), table.sources.len());
            return Err(DataError::FeatureCount { expected, found }.into());
        }
        let mut types = Vec::from_iter(table.sources.iter().map(Source::resolve_declared_type));
        for (index, declared_type) in types.iter_mut().enumerate() {
            match declarations.categorical.get(&index) {
                Some(Some(categories)) => {
                    let categories = Source::list_values(categories)?;
                    *declared_type = DeclaredType::from_ordered_values(&categories);
                }
                Some(None) if *declared_type == DeclaredType::Inferred => {
                    *declared_type = DeclaredType::Categorical;
                }
                None if !declarations.uses_dtypes => *declared_type = DeclaredType::Inferred,
                _ => {}
            }
        }
        let table = table.infer(self.x.py(), names, types, markers, threads)?;
        let warnings = table.notes.into_iter().map(Warning::from).collect();
        Ok((table.features, table.encoder, table.rows, warnings))
    }
}
