//! The parameters `decision_threshold` and `costs`, and the choice of a threshold.

use arboret::Schema;
use arboret::data::Error as DataError;
use arboret::disk::DatasetRef;
use arboret::metrics::{CostMatrix, DecisionRule, ThresholdObjective};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::{Failure, Result, create_value_error};
use crate::labelled::Labelled;
use crate::model::Model;
use crate::threads;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(choose_threshold, module)?)?;
    module.add_function(wrap_pyfunction!(replace_decision_rule, module)?)?;
    module.add_function(wrap_pyfunction!(predict_with_rule, module)?)?;
    module.add_function(wrap_pyfunction!(select_classes, module)?)?;
    module.add_function(wrap_pyfunction!(describe_decision_rule, module)?)
}

/// `_decision.Decision`: a decision rule whose classes are given by name.
#[derive(FromPyObject)]
pub struct Decision {
    /// The class, or `None` for the positive class, and its minimum probability.
    threshold: Option<(Option<String>, f64)>,
    /// The true class, the predicted class and the cost of each listed pair.
    costs: Option<Vec<(String, String, f64)>>,
}

impl Decision {
    pub fn create_costs(&self, schema: &Schema) -> Result<Option<CostMatrix>> {
        let Some(entries) = &self.costs else { return Ok(None) };
        schema.require_single_target("costs")?;
        let classes = schema.classes().ok_or(DataError::NeedsClasses("costs"))?;
        let entries = entries.iter().map(|(truth, predicted, cost)| (truth, predicted, *cost));
        let costs = CostMatrix::from_entries(classes, entries);
        Ok(Some(costs.map_err(|error| convert_class_error("costs", error))?))
    }

    fn create_rule(
        &self,
        schema: &Schema,
        positive_class: Option<usize>,
    ) -> Result<Option<DecisionRule>> {
        let Some((name, probability)) = &self.threshold else {
            return Ok(self.create_costs(schema)?.map(DecisionRule::Costs));
        };
        schema.require_single_target("decision_threshold")?;
        let class = find_class(schema, "decision_threshold", name.as_deref())?;
        let class = class.or(positive_class).ok_or_else(|| {
            create_value_error(format!(
                "decision_threshold is {probability}, but must be a dict such as \
                 {{label: {probability}}} unless there are two classes"
            ))
        })?;
        let rule = DecisionRule::Threshold { class, probability: *probability };
        rule.check(schema)?;
        Ok(Some(rule))
    }

    /// Checks the rule before a model of `schema` is fitted.
    pub fn check(&self, schema: &Schema) -> Result<()> {
        let placeholder_class = (schema.n_outputs() == 2).then_some(0);
        self.create_rule(schema, placeholder_class).map(drop)
    }

    fn resolve_rule(&self, model: &arboret::Model) -> Result<Option<DecisionRule>> {
        self.create_rule(model.schema(), model.ensemble().get_positive_class())
    }

    /// `model` with this rule, and with its out-of-bag score if `data` is the training table.
    pub fn apply(
        &self,
        model: arboret::Model,
        data: Option<DatasetRef<'_>>,
    ) -> Result<arboret::Model> {
        let rule = self.resolve_rule(&model)?;
        if rule.as_ref() == model.decision_rule() {
            return Ok(model);
        }
        let mut model = model.with_decision_rule(rule)?;
        data.map(|data| model.update_dataset_oob_score(data)).transpose()?;
        Ok(model)
    }
}

/// Adds the name of the `parameter` to an error about an unknown class.
fn convert_class_error(parameter: &str, error: DataError) -> Failure {
    match error {
        DataError::UnknownClass { .. } => {
            create_value_error(format!("{parameter} has a label that is not in classes_: {error}"))
        }
        _ => error.into(),
    }
}

/// The index of the class `name`, if `parameter` gives one.
pub fn find_class(
    schema: &Schema,
    parameter: &'static str,
    name: Option<&str>,
) -> Result<Option<usize>> {
    let Some(name) = name else { return Ok(None) };
    let classes = schema.classes().ok_or(DataError::NeedsClasses(parameter))?;
    let code = classes.class_code(name).map_err(|error| convert_class_error(parameter, error))?;
    Ok(Some(code as usize))
}

/// `model` with the threshold of `class` that is best for the costs of `decision`, or else for
/// `metric`.
#[pyfunction]
fn choose_threshold(
    py: Python<'_>,
    model: &Model,
    data: Labelled<'_>,
    class: Option<&str>,
    metric: &str,
    decision: Decision,
    threads: usize,
) -> Result<Model> {
    let schema = model.0.schema();
    schema.require_single_target("choose_threshold")?;
    let class = find_class(schema, "positive_class", class)?;
    let costs = decision.create_costs(schema)?;
    let objective = match &costs {
        Some(costs) => ThresholdObjective::Costs(costs),
        None => ThresholdObjective::Metric(metric.parse()?),
    };
    let data = data.encode_and_warn(Some(schema), threads)?;
    threads::run(py, threads, || {
        let mut model = model.0.clone();
        model.choose_threshold(&data, class, objective)?;
        Ok(Model(model))
    })
}

#[pyfunction]
fn replace_decision_rule(model: &Model, decision: Decision) -> Result<Model> {
    Ok(Model(decision.apply(model.0.clone(), None)?))
}

/// The code of the class that `decision` selects for each row.
#[pyfunction]
fn predict_with_rule<'py>(
    model: &Model,
    x: &Bound<'py, PyAny>,
    decision: Decision,
    threads: usize,
) -> Result<Bound<'py, numpy::PyArray1<u32>>> {
    let rule = decision.resolve_rule(&model.0)?;
    let column = model.run_prediction(x, threads, |rows| match &rule {
        Some(rule) => Ok(model.0.predict_with_rule(rows, rule)?),
        None => Ok(model.0.predict(rows)?),
    })?;
    Ok(numpy::PyArray1::from_slice(x.py(), column.codes().unwrap_or_default()))
}

/// The code that the model's rule selects for each row of `probabilities`.
#[pyfunction]
fn select_classes(
    model: &Model,
    probabilities: numpy::PyReadonlyArray2<'_, f64>,
) -> Result<Vec<usize>> {
    let rule = model
        .0
        .decision_rule()
        .ok_or_else(|| create_value_error("the model has no decision rule"))?;
    Ok(probabilities.as_array().outer_iter().map(|row| rule.select_class(&row.to_vec())).collect())
}

/// The parameters `decision_threshold` and `costs` of the model's rule, by class name.
#[pyfunction]
fn describe_decision_rule<'py>(py: Python<'py>, model: &Model) -> PyResult<Bound<'py, PyDict>> {
    let settings = PyDict::new(py);
    let names = model.0.schema().classes().map(|classes| classes.names()).unwrap_or_default();
    match model.0.decision_rule() {
        Some(DecisionRule::Threshold { class, probability }) => {
            settings.set_item("decision_threshold", (&names[*class], probability))?;
        }
        Some(DecisionRule::Costs(costs)) => {
            let entries = names.iter().zip(costs.rows()).flat_map(|(truth, row)| {
                names.iter().zip(row).map(move |(predicted, cost)| (truth, predicted, cost))
            });
            settings.set_item("costs", Vec::from_iter(entries))?;
        }
        None => {}
    }
    Ok(settings)
}
