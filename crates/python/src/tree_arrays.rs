//! A tree in the array layout of scikit-learn's `tree_`.

use arboret::Tree;
use arboret::data::Field;
use arboret::data::encoder::{CategoryMatcher, ColumnType, Notation, Value};
use arboret::data::memory::require_available;
use arboret::explain::estimate_node_statistics_bytes;
use arboret::ndarray::Array2;
use arboret::tree::{Missing, Rule};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::Result;
use crate::model::Model;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(tree_arrays, module)?)?;
    module.add_function(wrap_pyfunction!(compute_impurity_decreases, module)?)
}

/// scikit-learn's sentinels for a leaf's children, and for its feature and threshold.
const NO_CHILD: isize = -1;
const UNDEFINED: isize = -2;

/// A split as scikit-learn describes it.
struct BinarySplit {
    left: usize,
    right: usize,
    threshold: f64,
    is_missing_left: bool,
}

/// The feature values of false and true, if `field` is boolean.
fn encode_booleans(field: &Field) -> Option<[f64; 2]> {
    let is_boolean = ColumnType::from(&field.kind) == ColumnType::Boolean;
    let matcher = CategoryMatcher::new(field.kind.levels().filter(|_| is_boolean)?);
    let notation = Notation::default();
    Some([false, true].map(|b| matcher.match_value(&Value::Boolean(b), &notation).to_feature()))
}

/// A boolean is described as the numbers 0 and 1, with false on the left.
fn describe_split(tree: &Tree, node: usize, booleans: &[Option<[f64; 2]>]) -> Option<BinarySplit> {
    let (split, children) = (tree.split(node)?, tree.children(node));
    let (mut left, mut right) = (children.start, children.end - 1);
    let threshold = match (split.rule, booleans[split.feature]) {
        (Rule::Threshold(threshold), _) => threshold,
        (Rule::IsMissing, _) => f64::INFINITY,
        (_, None) => f64::NAN,
        (_, Some(values)) => {
            let [false_child, true_child] = values.map(|value| tree.child_for(node, value));
            if false_child == right {
                (left, right) = (right, left);
            }
            if false_child == true_child { f64::INFINITY } else { 0.5 }
        }
    };
    let is_missing_left = split.missing == Missing::Branch(left - children.start);
    Some(BinarySplit { left, right, threshold, is_missing_left })
}

/// The first tree's nodes, as the arrays of scikit-learn's `tree_`. `value` has a column for each
/// output.
#[pyfunction]
fn tree_arrays<'py>(py: Python<'py>, model: &Model) -> Result<Bound<'py, PyDict>> {
    let tree = model.get_tree(0)?;
    let output_bytes = tree.n_nodes() * tree.schema().n_outputs() * size_of::<f64>();
    require_available(
        2 * estimate_node_statistics_bytes(tree) + output_bytes,
        "the arrays of tree_",
    )?;
    let (summaries, n_nodes) = (tree.summaries(), tree.n_nodes());
    let booleans: Vec<_> = tree.schema().features().iter().map(encode_booleans).collect();
    let splits: Vec<_> = (0..n_nodes).map(|node| describe_split(tree, node, &booleans)).collect();
    let get_split = |node: usize| splits[node].as_ref();
    let arrays = PyDict::new(py);
    macro_rules! set {
        ($name:literal, $value:expr) => {
            arrays.set_item($name, (0..n_nodes).map($value).collect::<Vec<_>>().into_pyarray(py))?
        };
    }
    let to_signed = |index: Option<usize>, sentinel| index.map_or(sentinel, usize::cast_signed);
    set!("children_left", |node| to_signed(get_split(node).map(|split| split.left), NO_CHILD));
    set!("children_right", |node| to_signed(get_split(node).map(|split| split.right), NO_CHILD));
    set!("feature", |node| to_signed(tree.feature(node), UNDEFINED));
    set!("threshold", |node| get_split(node).map_or(UNDEFINED as f64, |split| split.threshold));
    set!("missing_go_to_left", |node| {
        u8::from(get_split(node).is_some_and(|split| split.is_missing_left))
    });
    set!("impurity", |node| summaries.get(node).impurity(tree.criterion()));
    set!("n_node_samples", |node| summaries.get(node).rows as isize);
    set!("weighted_n_node_samples", |node| summaries.get(node).weight());
    let width = tree.schema().n_outputs();
    let mut values = vec![0.0; n_nodes * width];
    for (node, out) in values.chunks_mut(width).enumerate() {
        tree.get_node_value(node, &summaries).add_to(1.0, out);
    }
    let values = Array2::from_shape_vec((n_nodes, width), values).expect("sized above");
    arrays.set_item("value", values.into_pyarray(py))?;
    arrays.set_item("max_depth", tree.depth())?;
    arrays.set_item("n_leaves", tree.n_leaves())?;
    Ok(arrays)
}

/// The weighted impurity decrease at each node of the first tree.
#[pyfunction]
fn compute_impurity_decreases<'py>(
    py: Python<'py>,
    model: &Model,
) -> Result<Bound<'py, PyArray1<f64>>> {
    Ok(model.get_tree(0)?.impurity_decreases().into_pyarray(py))
}
