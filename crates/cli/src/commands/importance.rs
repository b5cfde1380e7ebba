use std::path::PathBuf;

use anyhow::Result;
use arboret::data::Random;
use arboret::explain::{DEFAULT_REPEATS, Importances};
use arboret::{Dataset, ImportanceMethod, Metric, Model};

use crate::args::{MetricArgs, ReadArgs, SavedModelArgs, append_default};
use crate::error::UsageError;
use crate::progress::Progress;
use crate::show::{self, Ranking};

const TREE_SPREAD_DESCRIPTION: &str = "its standard error over the trees";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Method {
    /// The fraction of the impurity decrease in training; favours features with many values
    Impurity,
    /// The impurity decrease that holds out of bag; needs a forest and its training table
    Corrected,
    /// How much worse --metric is when the feature is shuffled; by default the Brier score, or the
    /// loss of a regression criterion
    Permutation,
}

impl From<Method> for ImportanceMethod {
    fn from(method: Method) -> Self {
        match method {
            Method::Impurity => Self::Impurity,
            Method::Corrected => Self::Corrected,
            Method::Permutation => Self::Permutation,
        }
    }
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: SavedModelArgs,
    /// The training table, or new rows with the target; - is standard input
    data: Option<PathBuf>,
    /// What to measure [default: permutation with DATA, impurity without]
    #[arg(long, value_enum)]
    method: Option<Method>,
    #[command(flatten)]
    metric: MetricArgs,
    #[arg(long, value_name = "N", requires = "data")]
    #[arg(help = append_default("Shuffles of each feature on new rows", DEFAULT_REPEATS))]
    repeats: Option<usize>,
    /// The seed of the shuffles
    #[arg(long, value_name = "N", default_value_t = Random::DEFAULT_SEED)]
    seed: u64,
    /// The column of row weights; give it if training had one
    #[arg(long, value_name = "COL", requires = "data")]
    weight: Option<String>,
    /// Print one JSON object in place of the chart
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: ReadArgs,
}

pub fn run(args: Args) -> Result<()> {
    let model = args.model.load()?;
    let default_method = ImportanceMethod::select_default(args.data.is_some());
    let method = args.method.map_or(default_method, Into::into);
    let metric = args.metric.resolve(model.schema())?;
    if metric.is_some() && method != ImportanceMethod::Permutation {
        let message = "--metric applies only to --method permutation, which needs DATA";
        return Err(UsageError(message.into()).into());
    }
    let ranking = match (method, &args.data) {
        (ImportanceMethod::Impurity, None) => rank_by_impurity(&model),
        (ImportanceMethod::Impurity, Some(_)) => {
            show::print_note(
                "the table is not read: impurity importance comes from the model alone",
            );
            rank_by_impurity(&model)
        }
        (_, None) => {
            return Err(UsageError("this method needs DATA, a table with the target".into()).into());
        }
        (method, Some(path)) => {
            let table = args.reading.open(path)?;
            let (data, summary) = table.labelled(model.schema(), args.weight.as_deref())?;
            show::print_read_notes(&summary.collect_notes());
            let is_corrected = method == ImportanceMethod::Corrected;
            if is_corrected
                && let Some(target) = &args.model.target
                && !model.training().matches(&data)
            {
                let message = format!(
                    "--method corrected needs the training table and all of the model's targets, \
                     but --target is {target:?}"
                );
                return Err(UsageError(message).into());
            }
            if is_corrected
                && data.n_rows() == model.training().n_rows
                && !model.training().matches(&data)
            {
                show::print_note(
                    "the table has as many rows as the training table, but is not the same; if it \
                     should be, keep the rows in order and give the same --weight",
                );
            }
            match method {
                ImportanceMethod::Corrected => rank_by_corrected_impurity(&model, &data)?,
                _ => rank_by_permutation(&model, &data, metric, args.repeats, args.seed)?,
            }
        }
    };
    Ok(if args.json {
        show::print_json(&ranking.to_json())
    } else {
        show::print(&ranking.format_report())
    }?)
}

fn rank_by_impurity(model: &Model) -> Ranking<'_> {
    let mean = model.importances();
    Ranking {
        schema: model.schema(),
        method: ImportanceMethod::Impurity.name(),
        measure: "fraction of the impurity decrease".into(),
        metric: None,
        rows: "training",
        spread: None,
        importances: Importances { spread: vec![0.0; mean.len()], mean },
    }
}

fn rank_by_corrected_impurity<'a>(model: &'a Model, data: &Dataset<'_>) -> Result<Ranking<'a>> {
    let _progress = Progress::start_spinner("Measuring");
    let impurity = if model.schema().classes().is_some() { "Gini" } else { "variance" };
    Ok(Ranking {
        schema: model.schema(),
        method: ImportanceMethod::Corrected.name(),
        measure: format!("corrected {impurity} decrease"),
        metric: None,
        rows: "out-of-bag",
        spread: Some(TREE_SPREAD_DESCRIPTION.into()),
        importances: model.corrected_importance(data)?,
    })
}

fn rank_by_permutation<'a>(
    model: &'a Model,
    data: &Dataset<'_>,
    metric: Option<Metric>,
    repeats: Option<usize>,
    seed: u64,
) -> Result<Ranking<'a>> {
    let progress = Progress::start_spinner("Shuffling");
    let metric = metric.unwrap_or_else(|| model.get_default_metric());
    let result = model.measure_permutation_importance_by(
        data,
        metric,
        repeats.unwrap_or(DEFAULT_REPEATS),
        seed,
    )?;
    drop(progress);
    if let Some(warning) = result.format_warning() {
        show::print_note(&warning);
    }
    if result.is_out_of_bag && repeats.is_some() {
        show::print_note("--repeats is not used: out of bag, each tree has a shuffle of its own");
    }
    let score = show::format_mean_name(metric.get_title(), model.schema());
    let change = if metric.is_higher_better() { "drop" } else { "increase" };
    let (measure, spread) = match result.is_out_of_bag {
        true => (format!("{change} in a tree's {score}"), TREE_SPREAD_DESCRIPTION),
        false => (format!("{change} in {score}"), "its standard deviation over the shuffles"),
    };
    Ok(Ranking {
        schema: model.schema(),
        method: ImportanceMethod::Permutation.name(),
        measure,
        metric: Some(metric),
        rows: result.describe_rows(),
        spread: Some(spread.into()),
        importances: result.importances,
    })
}
