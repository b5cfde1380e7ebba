use anyhow::Result;
use arboret::data::option_names::{ParseOptionError, parse_choice};
use arboret::tree::SplitTable;
use arboret::{Condition, Criterion, Splitter, TreeParams};

use crate::args::TableArgs;
use crate::error::UsageError;
use crate::show::{self, Splits};

#[derive(clap::Args)]
pub struct Args {
    /// gini (the default), entropy or C4.5's gain-ratio for classification; squared-error (the
    /// default), absolute-error or poisson for regression
    #[arg(long, value_name = "NAME", value_parser = parse_criterion)]
    criterion: Option<SplitCriterion>,
    /// A branch for each category, as in ID3
    #[arg(long)]
    multiway: bool,
    /// Go down to a node: COL=VALUE, or with != < <= > >=, "COL in {A, B}" or "COL is missing";
    /// may be repeated
    #[arg(long = "where", value_name = "TEST", allow_hyphen_values = true)]
    conditions: Vec<String>,
    /// List every threshold or two-way grouping of this feature
    #[arg(long, value_name = "COL")]
    feature: Option<String>,
    /// Print one JSON object in place of the report
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    table: TableArgs,
}

#[derive(Clone)]
enum SplitCriterion {
    Impurity(Criterion),
    GainRatio,
}

fn parse_criterion(text: &str) -> Result<SplitCriterion, ParseOptionError> {
    // Weighted Gini is omitted, as this command has no flag for its factors.
    let criteria = [
        Criterion::Gini,
        Criterion::Entropy,
        Criterion::SquaredError,
        Criterion::AbsoluteError,
        Criterion::Poisson,
    ];
    let choices = criteria.map(|criterion| (criterion.name(), SplitCriterion::Impurity(criterion)));
    let gain_ratio = (Splitter::GainRatio.name(), SplitCriterion::GainRatio);
    parse_choice(text, choices.into_iter().chain([gain_ratio]), None)
}

pub fn run(args: Args) -> Result<()> {
    let criterion = match &args.criterion {
        Some(SplitCriterion::Impurity(criterion)) => Some(criterion),
        _ => None,
    };
    let table = args.table.read(criterion)?;
    let schema = table.data.schema();
    schema.require_single_target("splits").map_err(arboret::Error::from)?;
    let preset = if args.multiway { TreeParams::id3() } else { TreeParams::cart() };
    let params = match args.criterion {
        Some(SplitCriterion::GainRatio) => TreeParams::c45(),
        Some(SplitCriterion::Impurity(criterion)) => preset.criterion(criterion),
        None => preset.criterion(SplitTable::get_default_criterion(schema)),
    };
    let mut selected_rows = None;
    for text in &args.conditions {
        let data = selected_rows.as_ref().unwrap_or(&table.data);
        let part = Condition::parse(text, schema)
            .and_then(|condition| params.select_node_rows(data, &condition));
        selected_rows = Some(part.map_err(|error| UsageError(format!("--where: {error}")))?);
    }
    let feature = args.feature.map(|name| schema.feature_index(&name)).transpose();
    let feature = feature.map_err(|error| UsageError(format!("--feature: {error}")))?;
    let splits = Splits::new(&params, selected_rows.as_ref().unwrap_or(&table.data), feature);
    let splits = splits.map_err(|error| table.locate_target_error(error.into()))?;
    match args.json {
        true => Ok(show::print_json(&splits.to_json())?),
        false => Ok(show::print(&splits.format_report(&args.conditions))?),
    }
}
