//! A model as an ONNX graph.
//!
//! ONNX's tree operator outputs 32-bit floats, which could change the result of a close vote. So it only finds each
//! tree's leaf; the graph looks the leaves up in a table of doubles and adds them in the order
//! that prediction does.

mod decision;
mod ensemble;
mod error;
mod graph;
mod input;
mod patterns;
mod proto;

use arboret_data::metrics::DecisionRule;
use arboret_data::{Levels, Schema};
use arboret_tree::Tree;
use arboret_tree::model::EnsembleView;
use prost::Message;
use serde_json::Value;

use crate::votes::{Votes, find_fractional_feature, list_tested_features};
use decision::{add_calibration, add_class_scores, add_sum};
use ensemble::{Ensemble, UNKNOWN_CODE};
pub use error::Error;
use error::check_limit;
use graph::{GraphBuilder, ML_DOMAIN};
use input::encode_input;
use proto::{Attribute, BOOL, DOUBLE, INT64, Model, OperatorSet, Property, STRING, Tensor};

/// The integers that a 32-bit float represents exactly.
const MAX_VOTES: usize = 1 << 24;
/// The largest protocol buffer.
const MAX_BYTES: usize = i32::MAX as usize;

/// The optional outputs of a graph.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Whether to add the output `unknown`, which is true for each category that was absent from
    /// training. The metadata key `unknown_columns` lists its columns.
    pub report_unknown: bool,
}

/// The bytes of an ONNX file for an ensemble, or for a slice of trees. It has an input for each
/// feature, and gives `prediction` and, with classes, `probabilities`. With several targets,
/// `prediction` has a column for each, and `probabilities` has their classes side by side.
///
/// # Errors
///
/// If ONNX cannot represent the model exactly.
pub fn to_onnx<'a>(model: impl Into<EnsembleView<'a>>) -> Result<Vec<u8>, Error> {
    to_onnx_with(model, &Options::default())
}

/// As [`to_onnx`], with the further outputs that `options` select.
///
/// # Errors
///
/// If ONNX cannot represent the model exactly.
pub fn to_onnx_with<'a>(
    model: impl Into<EnsembleView<'a>>,
    options: &Options,
) -> Result<Vec<u8>, Error> {
    let view = model.into();
    let trees = view.trees();
    let schema = trees.first().ok_or(Error::NotOneModel)?.schema();
    if trees.iter().any(|tree| tree.schema() != schema) {
        return Err(Error::NotOneModel);
    } else if let Some(feature) = find_fractional_feature(trees) {
        return Err(Error::FractionalSplit { feature });
    } else if let Some(index) = schema.features().iter().position(|field| field.name.is_empty()) {
        return Err(Error::Unnamed(index + 1));
    }
    let mut features = list_tested_features(trees);
    if features.is_empty() {
        // Trees without splits still need one input, which gives the number of rows.
        features.push(0);
    }
    let mut builder = GraphBuilder::new(schema);
    let fields: Vec<_> = features.iter().map(|&index| &schema.features()[index]).collect();
    let columns = (fields.iter())
        .map(|field| encode_input(&mut builder, field, &schema.encoder().markers))
        .collect::<Result<Vec<_>, _>>()?;
    let columns: Vec<_> = columns.iter().map(String::as_str).collect();
    let rows = builder.apply("Concat", &columns, vec![Attribute::of_int("axis", 1)]);
    let mut mean = add_mean_vote(&mut builder, trees, &features, &rows)?;
    if let Some(calibration) = view.calibration() {
        mean = add_calibration(&mut builder, mean, calibration, schema.n_outputs());
    }
    match schema.is_multi_output() {
        true => add_target_predictions(&mut builder, schema, &mean),
        false => add_predictions(&mut builder, schema, &mean, view.decision_rule()),
    }

    let create_property =
        |key: &str, value: Value| Property { key: key.into(), value: value.to_string() };
    let classes = schema.targets().iter().filter_map(|target| target.kind.levels());
    let mut classes = classes.map(|classes| Value::from(classes.names()));
    let mut metadata_props = Vec::new();
    if schema.is_multi_output() {
        let names = schema.targets().iter().map(|target| target.name.as_str());
        metadata_props.push(create_property("targets", names.collect()));
        metadata_props
            .extend(schema.classes().map(|_| create_property("classes", classes.collect())));
    } else {
        metadata_props.extend(classes.next().map(|names| create_property("classes", names)));
    }
    if options.report_unknown {
        // Nothing equals NaN, so the columns of numbers are always false.
        let codes = fields
            .iter()
            .map(|field| field.kind.categories().map_or(f64::NAN, |_| UNKNOWN_CODE as f64));
        let codes = builder.add_constant(Tensor::of_doubles(&[fields.len()], codes.collect()));
        let is_unknown = builder.apply("Equal", &[&rows, &codes], vec![]);
        builder.add_output("unknown", &is_unknown, BOOL, Some(fields.len()));
        let names = fields.iter().map(|field| field.name.as_str()).collect();
        metadata_props.push(create_property("unknown_columns", names));
    }
    // `RegexFullMatch` is new in opset 20. A model that does not need it runs in older runtimes.
    let has_categories = fields.iter().any(|field| field.kind.categories().is_some());
    let (ir_version, opset) = if has_categories { (9, 20) } else { (8, 17) };
    let model = Model {
        ir_version,
        producer_name: "arboret".into(),
        graph: Some(builder.graph),
        opset_import: [("", opset), (ML_DOMAIN, 3)]
            .map(|(domain, version)| OperatorSet { domain: domain.into(), version })
            .into(),
        metadata_props,
    };
    check_limit("bytes", model.encoded_len(), MAX_BYTES)?;
    Ok(model.encode_to_vec())
}

/// The mean of the trees' votes for `rows`, whose columns are the encoded `features`. It has a
/// column for each output, or for a single numeric target, one value for each row.
fn add_mean_vote(
    builder: &mut GraphBuilder,
    trees: &[Tree],
    features: &[usize],
    rows: &str,
) -> Result<String, Error> {
    let (mut ensemble, mut votes) = (Ensemble::default(), Votes::default());
    for tree in trees {
        ensemble.add_tree(tree, features, &mut votes)?;
        check_limit("distinct leaves", votes.list.len(), MAX_VOTES)?;
    }
    let table = builder.add_constant(create_vote_table(trees[0].schema(), &votes)?);
    let leaves = builder.apply_ml("TreeEnsembleRegressor", rows, ensemble.to_attributes());
    let leaves = builder.cast(&leaves, INT64);
    let add_vote = |builder: &mut GraphBuilder, tree_index: usize| {
        let index = builder.add_integer(tree_index as i64);
        let leaf = builder.apply("Gather", &[&leaves, &index], vec![Attribute::of_int("axis", 1)]);
        builder.apply("Gather", &[&table, &leaf], vec![])
    };
    let sum = add_sum(builder, trees.len(), add_vote);
    let tree_count = builder.add_double(trees.len() as f64);
    Ok(builder.apply("Div", &[&sum, &tree_count], vec![]))
}

fn create_vote_table(schema: &Schema, votes: &Votes) -> Result<Tensor, Error> {
    let (height, width) = (votes.list.len(), schema.n_outputs());
    check_limit("bytes", height.saturating_mul(width * size_of::<f64>()), MAX_BYTES)?;
    let mut table = vec![0.0; height * width];
    for (row, vote) in table.chunks_mut(width).zip(&votes.list) {
        vote.iter().for_each(|&(output, value)| row[output] = value);
    }
    let is_scalar = schema.classes().is_none() && !schema.is_multi_output();
    let dimensions = if is_scalar { vec![height] } else { vec![height, width] };
    Ok(Tensor::of_doubles(&dimensions, table))
}

fn add_predictions(
    builder: &mut GraphBuilder,
    schema: &Schema,
    mean: &str,
    rule: Option<&DecisionRule>,
) {
    let Some(classes) = schema.classes() else {
        return builder.add_output("prediction", mean, DOUBLE, None);
    };
    let attributes = vec![Attribute::of_int("axis", 1), Attribute::of_int("keepdims", 0)];
    let scores = rule.map(|rule| add_class_scores(builder, mean, rule, classes.len()));
    let class = builder.apply("ArgMax", &[scores.as_deref().unwrap_or(mean)], attributes);
    let labels = builder.add_constant(Tensor::of_strings(classes.names()));
    let label = builder.apply("Gather", &[&labels, &class], vec![]);
    builder.add_output("prediction", &label, STRING, None);
    builder.add_output("probabilities", mean, DOUBLE, Some(classes.len()));
}

/// As [`add_predictions`], for several targets.
fn add_target_predictions(builder: &mut GraphBuilder, schema: &Schema, mean: &str) {
    let target_count = Some(schema.targets().len());
    if schema.classes().is_none() {
        return builder.add_output("prediction", mean, DOUBLE, target_count);
    }
    let create_axis = || vec![Attribute::of_int("axis", 1)];
    let mut labels = Vec::new();
    for (index, target) in schema.targets().iter().enumerate() {
        let outputs = Vec::from_iter(schema.output_range(index).map(|output| output as i64));
        let outputs = builder.add_constant(Tensor::of_ints(&[outputs.len()], outputs));
        let probabilities = builder.apply("Gather", &[mean, &outputs], create_axis());
        let class = builder.apply("ArgMax", &[&probabilities], create_axis());
        let names = target.kind.levels().map_or(&[][..], Levels::names);
        let names = builder.add_constant(Tensor::of_strings(names));
        labels.push(builder.apply("Gather", &[&names, &class], vec![]));
    }
    let labels = Vec::from_iter(labels.iter().map(String::as_str));
    let labels = builder.apply("Concat", &labels, create_axis());
    builder.add_output("prediction", &labels, STRING, target_count);
    builder.add_output("probabilities", mean, DOUBLE, Some(schema.n_outputs()));
}
