use std::num::NonZeroUsize;

use anyhow::Result;
use arboret::data::Rows;
use arboret::explain::RowReasons;
use arboret::{Column, Error, Model, Schema, data};

use crate::args::{PerRowArgs, ResultColumns};
use crate::error::UsageError;
use crate::show;

#[derive(clap::Args)]
pub struct Args {
    /// Explain this class's probability [default: of two classes, that of the model's threshold, or
    /// the minority; of more, each row's prediction]
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    class: Option<String>,
    /// Write only each row's N leading reasons: the feature, its value and its contribution
    #[arg(long, value_name = "N", value_parser = parse_reason_count, allow_hyphen_values = true)]
    top: Option<NonZeroUsize>,
    #[command(flatten)]
    rows: PerRowArgs,
}

fn parse_reason_count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "expected an integer of at least 1")
}

pub fn run(args: Args) -> Result<()> {
    let model = args.rows.model.load_single_target("explain")?;
    let (schema, class, keep) =
        (model.schema(), args.class.as_deref(), args.rows.list_kept_columns());
    let output = model.select_shap_output(class).map_err(map_task_error_to_flag)?;
    let reason_count = args.top.map(|count| count.get().min(schema.features().len()));
    let names = match reason_count {
        Some(count) => list_reason_column_names(count, &keep),
        None => list_shap_column_names(schema, &keep, output.is_none()),
    };
    let values_per_row = schema.features().len() * schema.n_outputs() + names.len();
    args.rows.write(
        &model,
        ResultColumns { names, values_per_row },
        |rows| match reason_count {
            Some(count) => compute_reason_columns(&model, rows, class, count),
            None => compute_shap_columns(&model, rows, output),
        },
    )?;
    if let Some((classes, class)) = schema.classes().zip(output) {
        show::print_note(&format!(
            "each row adds up to the probability of {:?}",
            classes.names()[class]
        ));
    }
    if let Some(note) = model.get_shap_note() {
        show::print_note(note);
    }
    Ok(())
}

fn map_task_error_to_flag(error: Error) -> anyhow::Error {
    let Error::Data(data::Error::NeedsClasses(_)) = error else { return error.into() };
    let message = "--class needs a classification model, but this model is for regression";
    UsageError(message.into()).into()
}

/// `name`, with `_` appended until it differs from each of `used_names`.
fn find_unused_name(name: &str, used_names: &[String]) -> String {
    let mut name = name.to_owned();
    while used_names.contains(&name) {
        name.push('_');
    }
    name
}

fn list_shap_column_names(
    schema: &Schema,
    keep: &[String],
    includes_prediction: bool,
) -> Vec<String> {
    let features: Vec<String> = schema.features().iter().map(|field| field.name.clone()).collect();
    let used_names = [&features, keep].concat();
    let prediction = includes_prediction.then(|| find_unused_name("prediction", &used_names));
    [find_unused_name("base", &used_names)].into_iter().chain(features).chain(prediction).collect()
}

/// The names of the columns of [`compute_reason_columns`].
fn list_reason_column_names(reason_count: usize, keep: &[String]) -> Vec<String> {
    let list_names =
        |rank| ["feature", "value", "contribution"].map(|name| format!("{name}_{rank}"));
    let reasons = (1..=reason_count).flat_map(list_names);
    let names = ["base".into()]
        .into_iter()
        .chain(reasons)
        .chain(["others", "prediction"].map(String::from));
    names.map(|name| find_unused_name(&name, keep)).collect()
}

/// The base; the feature, value and contribution of each reason; the sum of the other
/// contributions; and the prediction. `reason_count` is at most the number of features.
fn compute_reason_columns(
    model: &Model,
    rows: &Rows<'_>,
    class: Option<&str>,
    reason_count: usize,
) -> Result<Vec<Column>> {
    let (explained, features) =
        (model.find_leading_reasons(rows, class, reason_count)?, model.schema().features());
    let mut columns = vec![Column::Numeric(explained.iter().map(|row| row.base).collect())];
    for index in 0..reason_count {
        let reasons = || explained.iter().map(|row| &row.reasons[index]);
        columns.extend([
            Column::categorical(reasons().map(|reason| Some(&features[reason.feature].name))),
            Column::categorical(reasons().map(|reason| reason.text.as_ref())),
            Column::Numeric(reasons().map(|reason| reason.contribution).collect()),
        ]);
    }
    let sum_others = |row: &RowReasons| match reason_count == features.len() {
        // The subtraction would leave a rounding error.
        true => 0.0,
        false => {
            row.reasons.iter().fold(row.total - row.base, |sum, reason| sum - reason.contribution)
        }
    };
    columns.extend([
        Column::Numeric(explained.iter().map(sum_others).collect()),
        model.predict(rows)?,
    ]);
    Ok(columns)
}

/// The base, each feature's contribution and, if it varies, the class that they explain.
fn compute_shap_columns(
    model: &Model,
    rows: &Rows<'_>,
    output: Option<usize>,
) -> Result<Vec<Column>> {
    let shap = model.shap(rows)?;
    let predicted = output.is_none().then(|| model.predict(rows)).transpose()?;
    let outputs: Vec<usize> = match predicted.as_ref().and_then(Column::codes) {
        Some(codes) => codes.iter().map(|&code| code as usize).collect(),
        None => vec![output.unwrap_or(0); rows.n_rows()],
    };
    let base = Column::Numeric(outputs.iter().map(|&output| shap.base[output]).collect());
    let contributions = (0..rows.n_features()).map(|feature| {
        let value = |(row, &output): (usize, &usize)| shap.values[[row, feature, output]];
        Column::Numeric(outputs.iter().enumerate().map(value).collect())
    });
    Ok(std::iter::once(base).chain(contributions).chain(predicted).collect())
}
