use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use arboret::explain::analysis::AnalysisOptions;
use arboret::io::OutputFile;

use crate::args::{DecisionArgs, MetricArgs, ReadArgs, SavedModelArgs};
use crate::progress::Progress;
use crate::show::{self};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: SavedModelArgs,
    /// The training table, or other rows with the model's features and target; - is standard input
    data: Option<PathBuf>,
    /// Write the page to this file; - is standard output
    #[arg(short, long, value_name = "FILE.html")]
    output: PathBuf,
    /// The column of row weights; for the training table, the one given to `train`
    #[arg(long, value_name = "COL", requires = "data")]
    weight: Option<String>,
    #[command(flatten)]
    metric: MetricArgs,
    #[command(flatten)]
    decision: DecisionArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

pub fn run(args: Args) -> Result<()> {
    let path = Some(&args.output).filter(|path| *path != Path::new("-"));
    let inputs = args.data.iter().chain(&args.decision.costs);
    let mut output = match path {
        Some(path) => OutputFile::create(path, inputs.chain([&args.model.path]))?,
        None => OutputFile::stdout(),
    };
    let progress = Progress::start_spinner("Reporting");
    let model = args.model.load_single_target("report")?;
    let metric = args.metric.resolve(model.schema())?;
    let decision = args.decision.resolve(model.schema())?;
    let model = decision.override_rule(model)?;
    let table = args.data.map(|data| args.reading.open(data)).transpose()?;
    let read = table.map(|table| table.labelled(model.schema(), args.weight.as_deref()));
    let (data, summary) = read.transpose()?.unzip();
    let options = AnalysisOptions { positive_class: decision.class, metric, costs: decision.costs };
    let page = model.report_with(data.as_ref(), options)?;
    drop(progress);

    if let Some(summary) = summary {
        show::print_read_notes(&summary.collect_notes());
    }
    output.write_all(page.as_bytes())?;
    output.commit()?;
    if let Some(path) = path {
        show::print_note(&format!("wrote the report to {}", path.display()));
    }
    Ok(())
}
