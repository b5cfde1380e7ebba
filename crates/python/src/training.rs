//! Fitting, pruning, tuning and the table of splits.

use std::borrow::Cow;

use arboret::data::folds::{Folds, Split};
use arboret::data::memory::release_free_memory;
use arboret::disk::{AnyDataset, DatasetRef};
use arboret::prune::{Cost, Path, Point, Scoring};
use arboret::tree::Candidate;
use arboret::{Curves, Dataset, DuplicateRows, ModelParams, Pruning, Seen, describe_branches};
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::deciding::Decision;
use crate::errors::{Failure, Result, create_value_error};
use crate::labelled::Labelled;
use crate::model::Model;
use crate::resources::{Limits, LoggedResources};
use crate::tables::TrainingTable;
use crate::warnings::{Warning, emit_warnings};
use crate::{params, pruning, threads};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit, module)?)?;
    module.add_function(wrap_pyfunction!(fit_part, module)?)?;
    module.add_function(wrap_pyfunction!(merge, module)?)?;
    module.add_function(wrap_pyfunction!(compute_oob_outputs, module)?)?;
    module.add_function(wrap_pyfunction!(prune, module)?)?;
    module.add_function(wrap_pyfunction!(pruning_path, module)?)?;
    module.add_function(wrap_pyfunction!(tune, module)?)?;
    module.add_function(wrap_pyfunction!(split_table, module)?)
}

/// Python's `Job`: the preset, parameters, training data and resources of a fit.
#[derive(FromPyObject)]
struct Job<'py> {
    preset: String,
    settings: Bound<'py, PyDict>,
    #[pyo3(from_py_with = TrainingData::extract)]
    data: TrainingData<'py>,
    threads: usize,
    limits: Limits<'py>,
    decision: Decision,
    metric: Option<String>,
    folds: Option<FoldsArgument<'py>>,
}

/// The result of `_scoring.resolve_folds`.
#[derive(FromPyObject)]
enum FoldsArgument<'py> {
    Count(usize),
    Splits(Vec<(PyReadonlyArray1<'py, usize>, PyReadonlyArray1<'py, usize>)>),
}

impl FoldsArgument<'_> {
    fn create_folds(&self) -> Result<Folds> {
        let splits = match self {
            Self::Count(count) => return Ok(Folds::stratified(*count)),
            Self::Splits(splits) => splits.iter().map(|(train, test)| Split {
                train: train.as_array().to_vec(),
                test: test.as_array().to_vec(),
            }),
        };
        Ok(Folds::explicit(splits.collect())?)
    }
}

/// `_input.TrainingData`.
enum TrainingData<'py> {
    Labelled(Box<Labelled<'py>>),
    Table(Bound<'py, TrainingTable>),
}

impl<'py> TrainingData<'py> {
    /// A derived conversion would replace the errors of `Labelled` with its own.
    fn extract(data: &Bound<'py, PyAny>) -> PyResult<Self> {
        Ok(match data.cast::<TrainingTable>() {
            Ok(table) => Self::Table(table.clone()),
            Err(_) => Self::Labelled(Box::new(data.extract()?)),
        })
    }
}

/// A [`Job`] in the library's types.
struct PreparedJob<'a> {
    params: ModelParams,
    data: Cow<'a, AnyDataset<'a>>,
    resources: LoggedResources,
    warnings: Vec<Warning>,
}

/// The dataset of an `operation` that cannot use scratch files.
fn require_in_memory<'a>(data: DatasetRef<'a>, operation: &'static str) -> Result<&'a Dataset<'a>> {
    match data {
        DatasetRef::Memory(data) => Ok(data),
        DatasetRef::Disk(_) => Err(arboret::disk::Error::Unsupported(operation).into()),
    }
}

impl Job<'_> {
    /// Encodes the data in the schema of `base_model` if there is one.
    fn prepare(&self, base_model: Option<&Model>) -> Result<PreparedJob<'_>> {
        let params = params::from_python(&self.preset, &self.settings)?;
        let (data, resources, warnings) = match &self.data {
            TrainingData::Table(table) => {
                let TrainingTable { data, resources, warnings, .. } = table.get();
                (Cow::Borrowed(data as &AnyDataset<'_>), resources.clone(), warnings.clone())
            }
            TrainingData::Labelled(data) => {
                let resources = self.limits.create_resources()?;
                let schema = base_model.map(|model| &**model.0.schema());
                let (data, warnings) = data.encode(schema, self.threads)?;
                (Cow::Owned(AnyDataset::Memory(data)), resources, warnings)
            }
        };
        let schema = data.view().labels().schema();
        self.decision.check(schema)?;
        let scoring = Scoring {
            metric: self.metric.as_deref().map(str::parse).transpose()?,
            costs: self.decision.create_costs(schema)?,
            folds: self.folds.as_ref().map(FoldsArgument::create_folds).transpose()?,
        };
        Ok(PreparedJob { params: params.with_scoring(scoring), data, resources, warnings })
    }

    /// As [`prepare`](Self::prepare), and raises the warnings. Duplicate rows matter only if the model
    /// is scored out of bag.
    fn prepare_and_warn(&self, base_model: Option<&Model>) -> Result<PreparedJob<'_>> {
        let (py, mut job) = (self.settings.py(), self.prepare(base_model)?);
        if job.params.forest().is_some_and(|forest| forest.oob) {
            let data = job.data.view();
            let find_duplicates = || Ok(DuplicateRows::find_in_source(data.labels(), &data)?);
            job.warnings.extend(threads::run(py, self.threads, find_duplicates)?.map(Warning::new));
        }
        emit_warnings(py, std::mem::take(&mut job.warnings))?;
        Ok(job)
    }
}

#[pyfunction]
fn fit(py: Python<'_>, job: Job<'_>, progress: Option<Py<PyAny>>) -> Result<Model> {
    let PreparedJob { params, data, resources, .. } = job.prepare_and_warn(None)?;
    threads::run_interruptible(py, job.threads, progress.as_ref(), |observer| {
        let observer = resources.wrap_observer(observer);
        let model = params.fit_dataset(data.view(), &resources.resources, &observer)?.model;
        Ok(Model(job.decision.apply(model, Some(data.view()))?))
    })
}

/// Grows a range of a forest's trees. `merge` raises the warnings.
#[pyfunction]
fn fit_part(
    py: Python<'_>,
    job: Job<'_>,
    range: (usize, usize),
    base_model: Option<&Model>,
    progress: Option<Py<PyAny>>,
) -> Result<Model> {
    let PreparedJob { params, data, resources, .. } = job.prepare(base_model)?;
    threads::run_interruptible(py, job.threads, progress.as_ref(), |observer| {
        let (indices, observer) = (range.0..range.1, resources.wrap_observer(observer));
        Ok(Model(params.fit_dataset_part(data.view(), indices, &resources.resources, &observer)?))
    })
}

#[pyfunction]
fn merge(
    py: Python<'_>,
    job: Job<'_>,
    parts: Vec<Py<Model>>,
    base_model: Option<&Model>,
) -> Result<Model> {
    let PreparedJob { params, data, resources, .. } = job.prepare_and_warn(base_model)?;
    threads::run_interruptible(py, job.threads, None, |observer| {
        let (mut parts, data) = (parts.iter().map(|part| &part.get().0), data.view());
        let model =
            params.merge_dataset_parts(parts.clone(), data, &resources.resources, observer)?;
        // Only a warm start may join trees of other rows.
        let fingerprint = model.training().fingerprint;
        if base_model.is_none() && parts.any(|part| part.training().fingerprint != fingerprint) {
            return Err(create_value_error(
                "X gave different rows on different workers; persist it, or write it to Parquet",
            ));
        }
        Ok(Model(job.decision.apply(model, Some(data))?))
    })
}

/// The out-of-bag outputs of a `model` that `job` has fitted, and that did not keep them.
#[pyfunction]
fn compute_oob_outputs<'py>(
    py: Python<'py>,
    job: Job<'_>,
    model: &Model,
    base_model: Option<&Model>,
) -> Result<Bound<'py, PyArray2<f64>>> {
    let PreparedJob { data, resources, .. } = job.prepare(base_model)?;
    let (data, forest) = (data.view(), model.0.forest().ok_or(arboret::Error::NotAForest)?);
    let (row_count, width) = (data.labels().n_rows(), model.0.schema().n_outputs());
    let values = threads::run(py, job.threads, || {
        release_free_memory();
        // Python makes one copy in the order of `classes_`.
        resources.resources.require_memory(2 * size_of::<f64>() * row_count * width)?;
        // Writing the values makes them resident before the blocks are sized.
        let mut values = vec![f64::NAN; row_count * width];
        forest.visit_oob_outputs::<Failure>(data, |rows, outputs| {
            let block = &mut values[rows.start * width..rows.end * width];
            block.iter_mut().zip(outputs.values()).for_each(|(value, output)| *value = *output);
            Ok(())
        })?;
        Ok(values)
    })?;
    Ok(PyArray1::from_vec(py, values).reshape([row_count, width])?)
}

#[pyfunction]
fn prune(
    py: Python<'_>,
    model: &Model,
    method: &str,
    data: Option<Labelled<'_>>,
    alpha: Option<f64>,
    confidence: Option<f64>,
    metric: Option<&str>,
) -> Result<Model> {
    let pruning = match (method.parse::<Pruning>()?, alpha, confidence) {
        (Pruning::CostComplexity { .. }, Some(alpha), None) => Pruning::ccp_alpha(alpha),
        (Pruning::ErrorBased { raising, .. }, None, Some(confidence)) => {
            Pruning::ErrorBased { confidence, raising }
        }
        (pruning, None, None) => pruning,
        _ => {
            return Err(create_value_error(
                "alpha is only for cost_complexity, and confidence for error_based",
            ));
        }
    };
    let mut scoring = model.0.params().scoring().clone();
    if let Some(metric) = metric {
        pruning::check_holds_out_rows("scoring", pruning)?;
        scoring.metric = Some(metric.parse()?);
    }
    let data =
        data.as_ref().map(|data| data.encode_and_warn(Some(model.0.schema()), 1)).transpose()?;
    threads::run(py, 1, || Ok(Model(model.0.prune_with(pruning, data.as_ref(), &scoring)?)))
}

#[pyfunction]
fn pruning_path(py: Python<'_>, model: &Model) -> Result<(Vec<f64>, Vec<f64>)> {
    let tree = model.get_tree(0)?;
    let path = py.detach(|| match &model.0.params().scoring().costs {
        Some(costs) => Path::with_costs(tree, costs),
        None => Ok(Path::new(tree, Cost::Impurity)),
    })?;
    Ok((path.alphas().to_vec(), path.costs().to_vec()))
}

/// One setting of a search. A field that the search does not vary is `None`.
#[derive(Default, IntoPyObject)]
struct Trial {
    max_depth: Option<usize>,
    max_features: Option<usize>,
    min_samples_leaf: Option<usize>,
    shrinkage: Option<f64>,
    n_estimators: Option<usize>,
    score: f64,
    standard_error: f64,
}

impl From<&Point<usize>> for Trial {
    fn from(point: &Point<usize>) -> Self {
        Self { score: point.score, standard_error: point.standard_error, ..Self::default() }
    }
}

/// The selected settings, and every trial.
#[pyfunction]
fn tune<'py>(py: Python<'py>, job: Job<'_>) -> Result<(Bound<'py, PyDict>, Vec<Trial>)> {
    // The fit that follows raises the warnings.
    let PreparedJob { params, data, .. } = job.prepare(None)?;
    let data = require_in_memory(data.view(), "tune")?;
    let tuning = threads::run_interruptible(py, job.threads, None, |observer| {
        Ok(params.tune_with(data, Pruning::DEFAULT_FOLDS, observer)?)
    })?;
    let trials = match &tuning.curves {
        Curves::Tree { depth, leaf_size, .. } => {
            let depth_trials = (depth.points().iter())
                .map(|point| Trial { max_depth: Some(point.setting), ..point.into() });
            let leaf_size_trials = leaf_size.points().iter().map(|point| Trial {
                max_depth: tuning.params.tree().max_depth,
                min_samples_leaf: Some(point.setting),
                ..point.into()
            });
            depth_trials.chain(leaf_size_trials).collect()
        }
        Curves::Forest(search) => Vec::from_iter(search.trials.iter().map(|trial| Trial {
            max_depth: None,
            max_features: Some(trial.max_features),
            min_samples_leaf: Some(trial.min_samples_leaf),
            shrinkage: Some(trial.shrinkage),
            n_estimators: Some(trial.tree_count),
            score: trial.score,
            standard_error: trial.standard_error,
        })),
    };
    Ok((params::to_python(py, &tuning.params)?, trials))
}

/// The best split on each feature at the root, or every split on one.
#[pyfunction]
fn split_table<'py>(
    py: Python<'py>,
    job: Job<'_>,
    feature: Option<&str>,
) -> Result<Vec<Bound<'py, PyDict>>> {
    let PreparedJob { params, data, .. } = job.prepare_and_warn(None)?;
    let data = require_in_memory(data.view(), "split_table")?;
    let (table, all_splits) = threads::run(py, job.threads, || {
        let all_splits =
            feature.map(|feature| params.tree().all_splits(data, feature)).transpose()?;
        Ok((params.tree().split_table(data)?, all_splits))
    })?;
    let best = table.best.and_then(|best| table.features[best].as_ref());
    let describe = |candidate: &Candidate| {
        let (row, seen) = (PyDict::new(py), Seen::in_column(&data.column(candidate.split.feature)));
        let branches = || candidate.branches.iter();
        row.set_item("feature", &data.schema().features()[candidate.split.feature].name)?;
        row.set_item("branches", describe_branches(data.schema(), &candidate.split, Some(&seen)))?;
        row.set_item("rows", branches().map(|branch| branch.rows).collect::<Vec<_>>())?;
        row.set_item("counts", branches().map(|branch| &branch.classes).collect::<Vec<_>>())?;
        row.set_item("impurities", branches().map(|branch| branch.impurity).collect::<Vec<_>>())?;
        row.set_item("impurity", candidate.impurity)?;
        row.set_item("gain", candidate.gain)?;
        row.set_item("penalty", candidate.penalty)?;
        row.set_item("split_information", candidate.split_information)?;
        row.set_item("gain_ratio", candidate.gain_ratio)?;
        row.set_item("best", best.is_some_and(|best| best.split == candidate.split))?;
        Ok(row)
    };
    match &all_splits {
        Some(splits) => splits.iter().map(describe).collect(),
        None => table.features.iter().flatten().map(describe).collect(),
    }
}
