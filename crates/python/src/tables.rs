//! Training tables from a path or an Arrow stream, which are in memory or in scratch files.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use arboret::data::encoder::{ColumnNames, LabelType};
use arboret::data::{Field, Labels};
use arboret::disk::{AnyDataset, DiskDataset};
use arboret::io::{OrdinalColumn, Reader, Task};
use arboret::{ReadOptions, TrainOptions};
use numpy::{PyArray1, PyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::{Result, create_value_error};
use crate::model::Model;
use crate::resources::{Limits, LoggedResources};
use crate::warnings::Warning;
use crate::{arrow_stream, params, schema, threads};

/// The prefix of the name that pyarrow gives the unnamed index of a pandas frame.
const PANDAS_INDEX_PREFIX: &str = "__index_level_";

/// `_tables.TableRequest`.
#[derive(FromPyObject)]
struct TableRequest<'py> {
    source: Bound<'py, PyAny>,
    targets: Vec<String>,
    weight: Option<String>,
    is_classification: bool,
    uses_dtypes: bool,
    missing_values: Vec<String>,
    non_missing_values: Vec<String>,
}

/// A table whose header has been read.
#[pyclass(frozen, module = "arboret._core")]
pub struct TableReader {
    /// `None` once the rows are read.
    reader: Mutex<Option<Reader>>,
    options: TrainOptions,
    /// The columns other than the targets and the weights.
    #[pyo3(get)]
    feature_names: Vec<String>,
    threads: usize,
}

#[pymethods]
impl TableReader {
    #[new]
    fn open(py: Python<'_>, request: TableRequest<'_>, threads: usize) -> Result<Self> {
        let read_options = ReadOptions {
            missing: request.missing_values,
            not_missing: request.non_missing_values,
            ..ReadOptions::default()
        };
        let path = request.source.extract::<PathBuf>().ok();
        let is_stream = path.is_none();
        let reader = match path {
            Some(path) => threads::run(py, threads, || Ok(read_options.open(path)?))?,
            None => {
                let batches = arrow_stream::import_batches(&request.source)?;
                threads::run(py, threads, || Ok(read_options.read_arrow("X", batches)?))?
            }
        };
        let names = ColumnNames::new(reader.names());
        let other_columns: HashSet<usize> = (request.targets.iter().chain(&request.weight))
            .flat_map(|name| names.find_all(name))
            .collect();
        let feature_names: Vec<String> = (reader.names().iter().enumerate())
            .filter(|(index, _)| !other_columns.contains(index))
            .map(|(_, name)| name.clone())
            .collect();
        let is_index = |name: &&String| name.starts_with(PANDAS_INDEX_PREFIX);
        let task = if request.is_classification { Task::Classification } else { Task::Regression };
        let options = TrainOptions {
            task: Some(task),
            ignore: feature_names.iter().filter(is_index).cloned().collect(),
            // As in a data frame, no column of a stream is excluded as an identifier.
            include_all: is_stream,
            ignore_declared_types: !request.uses_dtypes,
            weight: request.weight,
            report_spellings: true,
            ..TrainOptions::with_targets(request.targets)
        };
        Ok(Self { reader: Mutex::new(Some(reader)), options, feature_names, threads })
    }

    /// Reads the rows for a fit of `preset` with `settings`. `categorical` has the name of each
    /// declared feature, with its categories if they are ordered.
    fn read(
        &self,
        categorical: Vec<(String, Option<Vec<String>>)>,
        preset: &str,
        settings: &Bound<'_, PyDict>,
        limits: Limits<'_>,
    ) -> Result<TrainingTable> {
        let (params, resources) =
            (params::from_python(preset, settings)?, limits.create_resources()?);
        let reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner).take();
        let reader = reader.ok_or_else(|| create_value_error("the table was already read"))?;
        let mut options = self.options.clone();
        for (name, categories) in categorical {
            match categories {
                Some(categories) => options.ordinal.push(OrdinalColumn { name, categories }),
                None => options.categorical.push(name),
            }
        }
        let targets = std::iter::once(&options.target).chain(&options.additional_targets);
        let label_types: Vec<_> = targets.map(|name| reader.get_label_type(name)).collect();
        let (mut data, summary) =
            threads::run_interruptible(settings.py(), self.threads, None, |observer| {
                let observer = resources.wrap_observer(observer);
                Ok(reader.read_training_within(
                    &options,
                    &resources.resources,
                    &params,
                    &observer,
                )?)
            })?;
        // The model of a file stays that of the command line, which infers the label type.
        if let (true, &[Some(label_type)]) = (options.include_all, &label_types[..]) {
            data = set_label_type(data, label_type)?;
        }
        let warnings = summary.collect_notes().into_iter().map(Warning::from).collect();
        Ok(TrainingTable { data, resources, warnings, label_types })
    }
}

/// Records `label_type` in the encoder, unless the class names imply it.
fn set_label_type(data: AnyDataset<'static>, label_type: LabelType) -> Result<AnyDataset<'static>> {
    let schema = data.view().labels().schema();
    if schema.get_label_type(0).is_none_or(|inferred| inferred == label_type) {
        return Ok(data);
    }
    let mut encoder = schema.encoder().clone();
    encoder.label_type = Some(label_type);
    Ok(match data {
        AnyDataset::Memory(data) => AnyDataset::Memory(data.with_encoder(encoder)),
        AnyDataset::Disk(data) => {
            let labels = data.labels().clone().with_encoder(encoder);
            AnyDataset::Disk(DiskDataset::new(labels, data.columns().to_vec(), data.resources())?)
        }
    })
}

/// The rows of a [`TableReader`]. Its methods are those of `_input.Labelled`.
#[pyclass(frozen, module = "arboret._core")]
pub struct TrainingTable {
    pub data: AnyDataset<'static>,
    pub resources: LoggedResources,
    pub warnings: Vec<Warning>,
    /// The type of each target in the source, if that has types.
    label_types: Vec<Option<LabelType>>,
}

impl TrainingTable {
    fn labels(&self) -> &Labels {
        self.data.view().labels()
    }
}

#[pymethods]
impl TrainingTable {
    #[getter]
    fn feature_names(&self) -> Vec<&str> {
        self.labels().schema().features().iter().map(|field| field.name.as_str()).collect()
    }

    /// The class names and the label type of each target. It is empty in regression.
    #[getter]
    fn target_classes(&self) -> Vec<(&[String], &'static str)> {
        let targets = self.labels().schema().targets().iter().zip(&self.label_types);
        let classes = targets.filter_map(|(Field { kind, .. }, label_type)| {
            let levels = kind.levels()?;
            Some((levels.names(), label_type.unwrap_or_else(|| LabelType::infer(levels)).name()))
        });
        classes.collect()
    }

    #[getter]
    fn weights<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray1<f64>>> {
        self.labels().weights().map(|weights| PyArray1::from_slice(py, weights))
    }

    fn count_rows(&self) -> usize {
        self.labels().n_rows()
    }

    /// Each row's number or class code, which is also that in a model of this table.
    fn encode_targets<'py>(&self, model: &Bound<'py, Model>) -> Bound<'py, PyArray2<f64>> {
        schema::stack_targets(model.py(), self.labels().targets())
    }
}
