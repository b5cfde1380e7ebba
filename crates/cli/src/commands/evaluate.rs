use std::path::PathBuf;

use anyhow::Result;
use arboret::OverlapKind;
use arboret::metrics::QuantileScores;

use crate::args::{DecisionArgs, MetricArgs, ReadArgs, SavedModelArgs};
use crate::progress::Progress;
use crate::show::{self, Scores, decision, quantiles};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: SavedModelArgs,
    /// Rows with the model's features and target; - is standard input
    data: PathBuf,
    /// The column of row weights
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
    /// Also score these quantiles, such as 0.05,0.95; needs `train --quantile-forest`
    #[arg(long, value_name = "Q,Q", value_delimiter = ',', allow_hyphen_values = true)]
    quantiles: Vec<f64>,
    /// Print one JSON object in place of the report
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    metric: MetricArgs,
    #[command(flatten)]
    decision: DecisionArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

pub fn run(args: Args) -> Result<()> {
    let progress = Progress::start_spinner("Scoring");
    let model = args.decision.load_model(&args.model)?;
    let (metric, decision) =
        (args.metric.resolve(model.schema())?, args.decision.resolve(model.schema())?);
    args.decision.reject_unscored_class(model.schema())?;
    let model = decision.override_rule(model)?;
    let table = args.reading.open(&args.data)?;
    let (data, summary) = table.labelled(model.schema(), args.weight.as_deref())?;
    let scores = Scores::predict(&model, &data, decision.create_score_options(metric))?;
    let mut quantile_scores = None;
    if !args.quantiles.is_empty() {
        let predicted = model.predict_quantiles(&data, &args.quantiles)?;
        quantile_scores =
            Some(QuantileScores::new(data.target(), &args.quantiles, &predicted, data.weights())?);
    }
    let overlap = model.training_overlap(&data)?;
    drop(progress);

    show::print_read_notes(&summary.collect_notes());
    if !overlap.is_disjoint() {
        show::print_note(&overlap.to_string());
    }
    if args.json {
        let mut object = scores.to_json();
        if let Some(scores) = &quantile_scores {
            quantiles::add_json(scores, &mut object);
        }
        object["decision_rule"] = decision::convert_rule_to_json(model.get_info());
        object["rows_without_target"] = summary.rows_without_target.into();
        object["training_overlap"] = show::format_overlap_json(&overlap);
        show::print_json(&object)?;
    } else {
        let source = match overlap.kind {
            OverlapKind::HeldOut => "Held-out",
            OverlapKind::Unverified => "Overall",
            _ if overlap.matched_row_count < overlap.checked_row_count => "Partly in-sample",
            OverlapKind::Overlapping | OverlapKind::Training => "Training",
        };
        let mut report =
            decision::format_rule(model.get_info(), None) + &scores.format_report(source);
        if let Some(scores) = &quantile_scores {
            report += &format!("\n{}", quantiles::format_report(scores, source));
        }
        show::print(&report)?;
    }
    scores.note_never_predicted(model.get_info(), false);
    Ok(())
}
