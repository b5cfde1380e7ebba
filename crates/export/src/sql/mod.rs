//! A model as one `SELECT` over a table.
//!
//! The query nests subqueries, called layers here. The innermost ones encode the columns, the
//! next traverses the trees, and the next adds the votes in the order that prediction does. A power
//! calibration and a cost matrix each add a layer.

mod case;
mod decision;
mod dialect;
mod error;
mod input;
mod literal;
mod names;
mod options;
mod voting;

use arboret_data::metrics::DecisionRule;
use arboret_data::{Field, Levels, Schema};
use arboret_tree::Tree;
use arboret_tree::model::{Calibration, EnsembleView};

use crate::votes::{find_fractional_feature, list_tested_features};
use case::CaseWriter;
use decision::{calibrate_outputs, write_predicted_class};
use dialect::Syntax;
pub use error::Error;
use error::check_limit;
use literal::{cast_to_double, join_terms, quote_name};
use names::{find_duplicate, is_valid_name, quote_table};
pub use options::{Dialect, Options};
use voting::{write_leaf_prediction, write_vote_layers};

/// A sum in order is as deep as it is long. SQLite allows a depth of 1,000 for all the subqueries
/// together, and the tests and the choice of class need the rest.
const MAX_TREES: usize = 700;
/// The same limit on depth, for the sum over trees and the sums over classes that follow it.
const MAX_TERMS: usize = MAX_TREES + 20;
/// SQLite's longest statement.
const MAX_BYTES: usize = 1_000_000_000;
/// SQLite has no `OFFSET` without a `LIMIT`. This one exceeds the size of any table.
const MAX_ROWS: u64 = 1_000_000_000_000_000;
/// Above this node count, a query is written for compilation speed instead of readability.
const READABLE_NODES: usize = 10_000;

/// A query that gives the `prediction` of an ensemble, or of a slice of trees, for each row of `data`.
/// Several targets have one column `prediction_<target>` each.
///
/// # Errors
///
/// As [`to_sql_with`].
pub fn to_sql<'a>(model: impl Into<EnsembleView<'a>>) -> Result<String, Error> {
    to_sql_with(model, &Options::default())
}

/// A query for the table, columns and database that `options` select.
///
/// # Errors
///
/// If SQL cannot represent the model exactly, or `options` hold an invalid or repeated name.
pub fn to_sql_with<'a>(
    model: impl Into<EnsembleView<'a>>,
    options: &Options,
) -> Result<String, Error> {
    let model = model.into();
    let trees = model.trees();
    let schema = trees.first().ok_or(Error::NotOneModel)?.schema();
    if trees.iter().any(|tree| tree.schema() != schema) {
        return Err(Error::NotOneModel);
    } else if let Some(feature) = find_fractional_feature(trees) {
        return Err(Error::FractionalSplit { feature });
    }
    let syntax = Syntax(options.dialect);
    let fields: Vec<_> =
        list_tested_features(trees).iter().map(|&index| &schema.features()[index]).collect();
    check_limit("input columns", fields.len(), syntax.get_column_limit())?;
    check_limit("trees", trees.len(), MAX_TREES)?;
    check_names(schema, &fields, options)?;
    let table = options.table.as_deref().map(quote_table).transpose()?;
    let source = table.map_or("data".into(), |table| format!("{table} AS data"));

    // No column of the table that a layer selects starts with `prefix`.
    let mut prefix = String::from("row_");
    while fields.iter().any(|field| field.name.to_ascii_lowercase().starts_with(&prefix)) {
        prefix.push('_');
    }
    let mut layers = input::write_layers(&fields, schema.encoder(), syntax, &prefix);
    let unknown_index = layers.len();
    let mut outputs = add_tree_layers(model, options, &mut layers)?;
    if options.report_unknown {
        let (list, alias) = (write_unknown_columns(&fields, syntax), format!("{prefix}unknown"));
        outputs.push((
            pass_through(&mut layers[unknown_index..], list, &alias),
            "unknown_columns".into(),
        ));
    }
    let mut pass_key = |index: usize, column: &str| {
        pass_through(&mut layers, format!("data.{column}"), &format!("{prefix}key{index}"))
    };
    for (index, column) in options.keep.iter().enumerate() {
        outputs.insert(index, (pass_key(index, &quote_name(column)), column.clone()));
    }
    if options.keep.is_empty() && options.dialect == Some(Dialect::Postgres) {
        outputs.push((pass_key(0, "ctid"), "row_id".into()));
    }
    if let Some((first, second)) =
        find_duplicate(outputs.iter().map(|output| &output.1), options.dialect)
    {
        return Err(Error::DuplicateOutput(first, second));
    }
    let column_count = layers.iter().map(Vec::len).fold(outputs.len(), usize::max);
    check_limit("columns in one subquery", column_count, syntax.get_column_limit())?;
    let query = nest_layers(&outputs, &layers, &source, &format!("{prefix}order"));
    check_limit("bytes", query.len(), MAX_BYTES)?;
    Ok(query)
}

fn check_names(schema: &Schema, fields: &[&Field], options: &Options) -> Result<(), Error> {
    let names = || fields.iter().map(|field| &field.name);
    let categories = fields.iter().filter_map(|field| field.kind.categories());
    let classes = schema.targets().iter().filter_map(|target| target.kind.levels());
    let target_names = schema.targets().iter().map(|target| &target.name);
    let mut texts = (categories.chain(classes).flat_map(Levels::names))
        .chain(target_names.filter(|_| schema.is_multi_output()))
        .chain(schema.encoder().markers.declared())
        .chain(schema.encoder().markers.excluded());
    let unwritable = names().find(|name| !is_valid_name(name));
    if let Some(text) = unwritable.or_else(|| texts.find(|text| text.contains('\0'))) {
        Err(Error::Unwritable(text.clone()))
    } else if let Some((first, second)) = find_duplicate(names(), options.dialect) {
        Err(Error::SameName(first, second))
    } else if let Some(column) = options.keep.iter().find(|name| !is_valid_name(name)) {
        Err(Error::InvalidKeptColumn(column.clone()))
    } else {
        Ok(())
    }
}

/// Appends the layers that the trees need. Returns the expression and name of each prediction and
/// of any probabilities.
fn add_tree_layers(
    model: EnsembleView<'_>,
    options: &Options,
    layers: &mut Vec<Vec<String>>,
) -> Result<Vec<(String, String)>, Error> {
    let (trees, calibration, rule) = (model.trees(), model.calibration(), model.decision_rule());
    let (syntax, schema) = (Syntax(options.dialect), trees[0].schema());
    let is_small = trees.iter().map(Tree::n_nodes).sum::<usize>() <= READABLE_NODES;
    let writer = CaseWriter { indent: is_small, hide_constants: !is_small };
    if let [tree] = trees
        && !options.probabilities
        && !schema.is_multi_output()
    {
        let case = writer.write_case(tree, |leaf| write_leaf_prediction(model, tree, leaf, syntax));
        let prediction = if schema.classes().is_some() { case } else { cast_to_double(&case) };
        return Ok(vec![(prediction, "prediction".into())]);
    }
    let what =
        if schema.classes().is_some() { "columns for classes" } else { "columns for targets" };
    check_limit(what, schema.n_outputs(), syntax.get_column_limit())?;
    let class_sum_count = usize::from(matches!(calibration, Some(Calibration::Power(_))))
        + usize::from(matches!(rule, Some(DecisionRule::Costs(_))));
    let term_count = trees.len() + class_sum_count * schema.n_outputs();
    check_limit("terms in its sums over trees and classes", term_count, MAX_TERMS)?;
    layers.extend(write_vote_layers(trees, &writer));
    let (mut predictions, mut probabilities) = (Vec::new(), Vec::new());
    for (index, Field { name, kind }) in schema.targets().iter().enumerate() {
        let means = schema.output_range(index).map(|output| format!("mean{output}"));
        // Only a model with a single target has a calibration or a rule, which may add layers.
        let mut outputs = calibrate_outputs(means.collect(), calibration, syntax, layers);
        let suffix = if schema.is_multi_output() { format!("_{name}") } else { String::new() };
        let prediction = match kind.levels() {
            Some(classes) => {
                write_predicted_class(classes.names(), &mut outputs, rule, syntax, layers)
            }
            None => outputs[0].clone(),
        };
        predictions.push((prediction, format!("prediction{suffix}")));
        if options.probabilities {
            let classes = outputs.into_iter().zip(kind.levels().ok_or(Error::NoClasses)?.names());
            probabilities
                .extend(classes.map(|(output, class)| (output, format!("p{suffix}_{class}"))));
        }
    }
    Ok([predictions, probabilities].concat())
}

/// The comma-separated names of the encoded columns that hold an unknown category, or NULL.
fn write_unknown_columns(fields: &[&Field], syntax: Syntax) -> String {
    let write_term = |field: &&Field| {
        let label = syntax.quote_text(&format!(",{}", field.name));
        format!("CASE WHEN {} < 0 THEN {label} ELSE '' END", quote_name(&field.name))
    };
    let categorical = fields.iter().filter(|field| field.kind.categories().is_some());
    let terms = categorical.map(write_term).chain(["''".into()]).collect();
    format!("NULLIF(SUBSTR({}, 2), '')", join_terms(terms, " || "))
}

/// Computes `expression` in the first of `layers`, and selects it as `alias` in the others.
/// Returns the expression that has its value after the last.
fn pass_through(layers: &mut [Vec<String>], expression: String, alias: &str) -> String {
    let Some((first, others)) = layers.split_first_mut() else { return expression };
    first.push(format!("{expression} AS {alias}"));
    others.iter_mut().for_each(|layer| layer.push(alias.into()));
    alias.into()
}

/// Nests the layers, the first innermost. The outermost numbers the rows, and the others end in an
/// `OFFSET`. Either keeps SQLite and PostgreSQL from copying a layer's expressions into every
/// expression that uses them.
fn nest_layers(
    outputs: &[(String, String)],
    layers: &[Vec<String>],
    source: &str,
    row_number: &str,
) -> String {
    let write_output = |(expression, alias): &(String, String)| match alias.as_str() {
        "prediction" => format!("{expression} AS prediction"),
        _ => format!("{expression} AS {}", quote_name(alias)),
    };
    let outputs: Vec<_> = outputs.iter().map(write_output).collect();
    let mut query = format!("SELECT\n  {}\n", outputs.join(",\n  "));
    let (outermost, inner) = layers.split_last().expect("the columns are encoded in a layer");
    query += "FROM (SELECT\n";
    outermost.iter().for_each(|column| query.extend(["  ", column, ",\n"]));
    query += &format!("  ROW_NUMBER() OVER () AS {row_number}\n");
    for layer in inner.iter().rev() {
        // A model that tests no column has an empty layer.
        let columns = if layer.is_empty() { "1".into() } else { layer.join(",\n  ") };
        query += &format!("FROM (SELECT\n  {columns}\n");
    }
    let closing = format!("\nLIMIT {MAX_ROWS} OFFSET 0) AS data").repeat(inner.len());
    query + &format!("FROM {source}{closing}) AS data\nORDER BY data.{row_number}\n")
}
