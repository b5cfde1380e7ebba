use std::time::Instant;

use anyhow::Result;
use arboret::metrics::Metric;
use arboret::{DuplicateRows, Pruning};

use crate::args::{CommandCost, MemoryArgs, Threshold, require_in_memory};
use crate::args::{
    DecisionArgs, FoldArgs, MetricArgs, ModelArgs, OutputArgs, TableArgs, append_default,
    has_oob_score,
};
use crate::error::{UsageError, map_fit_error_to_flag};
use crate::progress::Progress;
use crate::show::{self, FitReport, tuning};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    #[command(flatten)]
    output: OutputArgs,
    #[arg(long, value_name = "N")]
    #[arg(help = append_default("The folds of a single tree, --group-by or --order-by", Pruning::DEFAULT_FOLDS))]
    folds: Option<usize>,
    /// Prune each tree of a forest by cost-complexity, with this penalty per leaf
    #[arg(long, value_name = "X")]
    ccp_alpha: Option<f64>,
    #[command(flatten)]
    metric: MetricArgs,
    #[command(flatten)]
    table: TableArgs,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    fold_keys: FoldArgs,
    #[command(flatten)]
    decision: DecisionArgs,
    #[command(flatten)]
    memory: MemoryArgs,
}

pub fn run(args: Args) -> Result<()> {
    let mut params = args.model.into_params()?;
    let fold_flag = args.fold_keys.find_given_flag();
    let conflict = match params.forest() {
        Some(_) if args.folds.is_some() && fold_flag.is_none() => Some(
            "--folds applies only to a single tree, or with --group-by or --order-by; a forest is otherwise scored out of bag",
        ),
        Some(forest) if !forest.oob && fold_flag.is_none() => {
            Some("--no-oob does not apply; a forest is tuned out of bag")
        }
        None if args.ccp_alpha.is_some() => {
            Some("--ccp-alpha applies only to forests here; tuning a tree replaces pruning")
        }
        _ => None,
    };
    if let Some(conflict) = conflict {
        return Err(UsageError(conflict.into()).into());
    }
    if params.forest().is_some() && !has_oob_score(&params) {
        args.decision.reject_scoring_flags()?;
    }
    if let Some(alpha) = args.ccp_alpha {
        params = params.with_pruning(Pruning::ccp_alpha(alpha));
    }
    args.decision.check_training(&params, args.metric.metric)?;
    let file = args.output.create(args.decision.costs.iter().chain([&args.table.data]))?;
    let resources = &args.memory.create_resources()?;
    let cost = CommandCost { params: &params, in_memory_option: Some("tuning") };
    let mut table = args.table.read_within(args.fold_keys.clone(), &cost, resources)?;
    let data = require_in_memory(table.data.view(), "tuning")?;
    let metric = args.metric.resolve(data.schema())?;
    let decision = args.decision.resolve_for_training(data.schema(), metric)?;
    let fold_count = args.folds.unwrap_or(Pruning::DEFAULT_FOLDS);
    let folds = args.fold_keys.create_folds(fold_count, table.summary.fold_keys.take())?;
    // Under a threshold, the most probable class is irrelevant; the probabilities must be accurate.
    let has_threshold =
        matches!(args.decision.threshold, Some(Threshold::Auto | Threshold::Fixed(_)));
    let scores_labels = matches!(metric, Some(Metric::Accuracy | Metric::BalancedAccuracy));
    let search_metric = if has_threshold && scores_labels { Some(Metric::Brier) } else { metric };
    params = params.with_metric(search_metric).with_folds(folds);
    if params.forest().is_none() {
        params = params.with_costs(decision.costs.clone());
    }

    let progress = Progress::start_tree_bar(0);
    let tuned = params.tune_with(data, fold_count, &progress);
    let tuned =
        tuned.map_err(|error| table.locate_target_error(map_fit_error_to_flag(error, &params)))?;
    drop(progress);
    show::note_duplicate_rows(DuplicateRows::find_in(data));
    let start = Instant::now();
    let stored =
        decision.fit_model(&tuned.params, data.into(), resources, &Progress::start_fit(&params))?;
    show::note_spilled_trees(&stored, data.into(), resources);
    let (stored, threshold_origin) = decision.store_rule(stored, data.into(), metric)?;
    let (options, seconds) = (decision.create_score_options(metric), start.elapsed().as_secs_f64());
    let mut fitted = FitReport::new(&stored, data.into(), options, resources, seconds)?;
    fitted.threshold_origin = threshold_origin;

    file.map(|file| stored.save_to(file)).transpose()?;
    if args.output.json {
        let mut object = fitted.to_json(&table.summary);
        show::add_storage_json(&mut object, &stored, data.into(), resources);
        tuning::add_json(&tuned, &mut object);
        show::print_json(&object)?;
    } else {
        let curves = tuning::format_report(&tuned, stored.get_info());
        let read = show::format_table(data.into(), &table.summary)?;
        show::print(&format!("{read}\n{curves}\n{}", fitted.format_report("")))?;
    }
    if let Some(flag) = fold_flag.filter(|_| has_oob_score(&params)) {
        show::print_note(&format!(
            "out-of-bag rows ignore {flag}, so the out-of-bag score is probably optimistic; rely on the cross-validated one"
        ));
    }
    fitted.note_never_predicted();
    args.output.print_saved_note();
    Ok(())
}
