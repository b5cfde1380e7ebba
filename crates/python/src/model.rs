//! The class `_core.Model`.

use std::path::PathBuf;

use arboret::data::cancellation::unwind_if_cancelled;
use arboret::data::encoder::{ColumnType, LabelType, UnknownRouting};
use arboret::data::memory::{try_reserve, try_with_capacity};
use arboret::data::{Column, Field, Rows};
use arboret::{Calibration, MaxFeatures, Tree, TreeParams};
use numpy::{IntoPyArray, PyArray1, PyArray2, ToPyArray};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::errors::{Result, copy_to_bytes, create_value_error};
use crate::input::Features;
use crate::{params, threads};

/// Fewer tree traversals (rows times trees) take less time than waking a pool thread.
const MIN_POOLED_TRAVERSALS: usize = 2_000;
/// Fewer traversals take under a second.
const MIN_INTERRUPTIBLE_TRAVERSALS: usize = 1 << 19;

/// A fitted tree or forest. It pickles as the bytes of its model file.
#[pyclass(frozen, module = "arboret._core")]
pub struct Model(pub arboret::Model);

/// The `indices` and `indptr` arrays of a CSR matrix.
type CsrIndices<'py> = (Bound<'py, PyArray1<usize>>, Bound<'py, PyArray1<usize>>);

impl Model {
    pub fn get_tree(&self, index: usize) -> Result<&Tree> {
        self.0
            .trees()
            .get(index)
            .ok_or_else(|| create_value_error(format!("there is no tree {index}")))
    }

    /// The parameters of each tree, with a forest's defaults filled in.
    fn resolve_tree_params(&self) -> TreeParams {
        let params = self.0.params().forest().map(|forest| forest.tree_params(self.0.schema()));
        params.unwrap_or_else(|| self.0.params().tree().clone())
    }

    /// Runs `predict` on the rows of `x`, on the calling thread if the batch is small.
    pub fn run_prediction<T: Send>(
        &self,
        x: &Bound<'_, PyAny>,
        threads: usize,
        predict: impl FnOnce(&Rows<'_>) -> Result<T> + Send,
    ) -> Result<T> {
        let (features, model) = (Features::new(x)?, &self.0);
        let rows = features.encode_and_warn(model.schema(), threads)?;
        let compute = || predict(&rows);
        match rows.n_rows() * model.trees().len() {
            ..MIN_POOLED_TRAVERSALS if rows.n_rows() <= 64 => compute(),
            ..MIN_INTERRUPTIBLE_TRAVERSALS => threads::run_briefly(x.py(), threads, compute),
            _ => threads::run(x.py(), threads, compute),
        }
    }
}

#[pymethods]
impl Model {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> Result<Self> {
        threads::run_on_all_cores(py, || Ok(Self(arboret::Model::from_bytes(bytes)?)))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> Result<(Bound<'py, PyBytes>,)> {
        Ok((copy_to_bytes(py, &threads::run_on_all_cores(py, || Ok(self.0.to_bytes()?))?)?,))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> Result<Self> {
        threads::run_on_all_cores(py, || Ok(Self(arboret::Model::load(path)?)))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        threads::run_on_all_cores(py, || Ok(self.0.save(path)?))
    }

    #[getter]
    fn preset(&self) -> &'static str {
        self.0.params().preset().name()
    }

    #[getter]
    fn settings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let mut params = self.0.params().clone();
        *params.tree_mut() = self.resolve_tree_params();
        params.tree_mut().criterion = Some(self.0.trees()[0].criterion().clone());
        params::to_python(py, &params)
    }

    /// Whether the model was trained in format 1, whichever format it was saved in since.
    #[getter]
    fn is_legacy(&self) -> bool {
        self.0.schema().encoder().unknown_routing == UnknownRouting::AsMissing
    }

    #[getter]
    fn feature_names(&self) -> Vec<&str> {
        self.0.schema().features().iter().map(|field| field.name.as_str()).collect()
    }

    /// Each feature's name and kind.
    #[getter]
    fn features(&self) -> Vec<(&str, String)> {
        let fields = self.0.schema().features().iter();
        fields
            .map(|field| (field.name.as_str(), ColumnType::from(&field.kind).to_string()))
            .collect()
    }

    /// Whether each feature has categories other than false and true.
    #[getter]
    fn categorical_mask(&self) -> Vec<bool> {
        let is_categorical = |field: &Field| {
            let categories = field.kind.categories();
            categories.is_some_and(|levels| LabelType::infer(levels) != LabelType::Boolean)
        };
        self.0.schema().features().iter().map(is_categorical).collect()
    }

    /// The number of features that were sampled at each node.
    #[getter]
    fn max_features(&self) -> Result<usize> {
        let max_features = self.resolve_tree_params().max_features.unwrap_or(MaxFeatures::All);
        Ok(max_features.resolve(self.0.schema().features().len())?)
    }

    /// The class names of the first target; `None` in regression.
    #[getter]
    fn classes(&self) -> Option<&[String]> {
        self.0.schema().classes().map(|classes| classes.names())
    }

    #[getter]
    fn target_names(&self) -> Vec<&str> {
        self.0.schema().targets().iter().map(|field| field.name.as_str()).collect()
    }

    /// The class names and the label type of each target. It is empty in regression.
    #[getter]
    fn target_classes(&self) -> Vec<(&[String], &'static str)> {
        let schema = self.0.schema();
        let targets = schema.targets().iter().enumerate();
        let classes = targets.filter_map(|(index, field)| {
            Some((field.kind.levels()?.names(), schema.get_label_type(index)?.name()))
        });
        classes.collect()
    }

    /// The number of outputs of each target.
    #[getter]
    fn output_widths(&self) -> Vec<usize> {
        let schema = self.0.schema();
        (0..schema.targets().len()).map(|index| schema.output_range(index).len()).collect()
    }

    #[getter]
    fn tree_indices(&self) -> &[usize] {
        self.0.tree_indices()
    }

    fn select_trees(&self, positions: Vec<usize>) -> Result<Self> {
        Ok(Self(self.0.select_trees(&positions)?))
    }

    #[getter]
    fn n_trees(&self) -> usize {
        self.0.trees().len()
    }

    #[getter]
    fn oob_score(&self) -> Option<f64> {
        self.0.training().oob_score
    }

    #[getter]
    fn shrinkage(&self) -> f64 {
        self.0.ensemble().shrinkage()
    }

    /// The calibration's `kind`, and its coefficients by name.
    #[getter]
    fn calibration<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let (kind, coefficients) = match self.0.calibration() {
            None => return Ok(None),
            Some(Calibration::Power(exponent)) => ("power", vec![("exponent", exponent)]),
            Some(Calibration::Linear { intercept, slope }) => {
                ("linear", vec![("intercept", intercept), ("slope", slope)])
            }
        };
        let description = PyDict::new(py);
        description.set_item("kind", kind)?;
        coefficients.into_iter().try_for_each(|(name, value)| description.set_item(name, value))?;
        Ok(Some(description))
    }

    /// The code of the class that a threshold, a report or an explanation applies to by default.
    #[getter]
    fn positive_class(&self) -> Option<usize> {
        self.0.ensemble().get_positive_class()
    }

    fn get_oob_outputs<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray2<f64>>> {
        Some(self.0.forest()?.oob_outputs()?.values().to_pyarray(py))
    }

    /// One tree as a model of its own.
    fn extract_tree(&self, index: usize) -> Result<Self> {
        let (params, mut training) = (self.resolve_tree_params(), self.0.training().clone());
        training.oob_score = None;
        Ok(Self(arboret::Model::from_tree(params, self.get_tree(index)?.clone(), training)))
    }

    fn predict_outputs<'py>(
        &self,
        x: &Bound<'py, PyAny>,
        threads: usize,
    ) -> Result<Bound<'py, PyArray2<f64>>> {
        Ok(self
            .run_prediction(x, threads, |rows| Ok(self.0.outputs(rows)?.into_values()))?
            .into_pyarray(x.py()))
    }

    /// The code of each row's predicted class, in target-major order.
    fn predict_codes<'py>(
        &self,
        x: &Bound<'py, PyAny>,
        threads: usize,
    ) -> Result<Bound<'py, PyArray1<isize>>> {
        let columns =
            self.run_prediction(x, threads, |rows| Ok(self.0.predict_targets(rows)?))?;
        let mut codes =
            try_with_capacity(columns.iter().map(Column::len).sum(), "the predictions")?;
        for column in &columns {
            codes.extend(column.codes().unwrap_or_default().iter().map(|&code| code as isize));
        }
        Ok(codes.into_pyarray(x.py()))
    }

    /// The leaf index of each row, with a column for each tree.
    fn apply<'py>(
        &self,
        x: &Bound<'py, PyAny>,
        threads: usize,
    ) -> Result<Bound<'py, PyArray2<usize>>> {
        let leaves = self.run_prediction(x, threads, |rows| Ok(self.0.apply(rows)?))?;
        Ok(leaves.into_pyarray(x.py()))
    }

    /// The CSR matrix of the nodes that each row visits, and each tree's first column in it.
    fn find_paths<'py>(&self, x: &Bound<'py, PyAny>) -> Result<(CsrIndices<'py>, Vec<usize>)> {
        let features = Features::new(x)?;
        let rows = features.encode_and_warn(self.0.schema(), 1)?;
        let (mut nodes, mut starts, mut offsets) = (Vec::new(), vec![0], vec![0]);
        for tree in self.0.trees() {
            offsets.push(offsets[offsets.len() - 1] + tree.n_nodes());
        }
        threads::run(x.py(), 1, || {
            const WHAT: &str = "the decision paths";
            try_reserve(&mut starts, rows.n_rows(), WHAT)?;
            for row in 0..rows.n_rows() {
                unwind_if_cancelled();
                for (tree, offset) in self.0.trees().iter().zip(&offsets) {
                    // `Tree::decision_path` takes a dense row, which costs O(features) to build.
                    let find_child = |&node: &usize| {
                        Some(tree.child_for(node, rows.get(row, tree.feature(node)?)))
                    };
                    let path = std::iter::successors(Some(0), find_child);
                    try_reserve(&mut nodes, tree.depth() + 1, WHAT)?;
                    nodes.extend(path.map(|node| node + offset));
                }
                starts.push(nodes.len());
            }
            Ok(())
        })?;
        Ok(((nodes.into_pyarray(x.py()), starts.into_pyarray(x.py())), offsets))
    }

    fn compute_importances(&self, py: Python<'_>, threads: usize) -> Result<Vec<f64>> {
        threads::run(py, threads, || Ok(self.0.importances()))
    }
}
