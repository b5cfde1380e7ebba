use std::io::IsTerminal;
use std::time::Instant;

use anyhow::Result;
use arboret::prune::Alpha;
use arboret::{DuplicateRows, ModelParams, Overlap, OverlapKind, Pruning};

use crate::args::{CommandCost, MemoryArgs, Threshold, has_oob_score, require_in_memory};
use crate::args::{
    DecisionArgs, FoldArgs, MetricArgs, ModelArgs, OutputArgs, PruneArgs, TableArgs,
};
use crate::error::{UsageError, map_fit_error_to_flag};
use crate::progress::Progress;
use crate::show::{self, FitReport, PruningReport};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    metric: MetricArgs,
    #[command(flatten)]
    table: TableArgs,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    pruning: PruneArgs,
    #[command(flatten)]
    folds: FoldArgs,
    #[command(flatten)]
    decision: DecisionArgs,
    #[command(flatten)]
    memory: MemoryArgs,
}

pub fn run(args: Args) -> Result<()> {
    if args.pruning.ccp_cost.is_some() && args.decision.costs.is_some() {
        let message = "--ccp-cost has no effect with --costs, which gives the cost of each leaf";
        return Err(UsageError(message.into()).into());
    }
    let validation = args.pruning.validation.clone();
    let mut params = args.pruning.apply(args.model.into_params()?)?;
    args.decision.check_training(&params, args.metric.metric)?;
    reject_unused_objectives(&params, args.metric, &args.decision)?;
    reject_unused_folds(&params, &args.folds, validation.is_some())?;
    let inputs = validation.iter().chain(&args.decision.costs).chain([&args.table.data]);
    let file = args.output.create(inputs)?;
    let resources = &args.memory.create_resources()?;

    let in_memory_option = args.decision.find_in_memory_option(args.metric.metric);
    let cost = CommandCost { params: &params, in_memory_option };
    let mut table = args.table.read_within(args.folds.clone(), &cost, resources)?;
    let validation = validation.map(|path| table.read_matching(&path)).transpose()?;
    let data = table.data.view();
    let metric = args.metric.resolve(data.labels().schema())?;
    let decision = args.decision.resolve_for_training(data.labels().schema(), metric)?;
    if params.forest().is_none() {
        let fold_count = match params.pruning() {
            Pruning::CostComplexity { alpha: Alpha::CrossValidated { folds, .. }, .. } => folds,
            _ => Pruning::DEFAULT_FOLDS,
        };
        let folds = args.folds.create_folds(fold_count, table.summary.fold_keys.take())?;
        params = params.with_metric(metric).with_costs(decision.costs.clone()).with_folds(folds);
    }
    let mut report =
        if args.output.json { String::new() } else { show::format_table(data, &table.summary)? };
    // On a terminal, print the table summary before fitting, so that the user can cancel. On a
    // pipe, defer it: a broken pipe would end the process before the model is saved.
    if !args.output.json && std::io::stdout().is_terminal() {
        show::print(&std::mem::take(&mut report))?;
    }

    let (start, progress) = (Instant::now(), Progress::start_fit(&params));
    let stored = match &validation {
        Some(rows) => params
            .fit_with(require_in_memory(data, "--validation")?, Some(rows), &progress)
            .map(Into::into),
        None => decision.fit_model(&params, data, resources, &progress),
    };
    let stored =
        stored.map_err(|error| table.locate_target_error(map_fit_error_to_flag(error, &params)))?;
    let (stored, threshold_origin) = decision.store_rule(stored, data, metric)?;
    let (model, fit, seconds) = (stored.get_info(), stored.as_fit(), start.elapsed().as_secs_f64());
    progress.show_activity("Computing the report");
    let options = decision.create_score_options(metric);
    let mut fitted = FitReport::new(&stored, data, options, resources, seconds)?;
    fitted.threshold_origin = threshold_origin;
    let overlap = validation
        .as_ref()
        .map(|rows| model.training.measure_overlap(model.schema(), rows))
        .transpose()
        .map_err(arboret::Error::from)?;
    let has_hold_out = params.pruning().uses_validation() && validation.is_none();
    let has_held_out_score = model.training.oob_score.is_some()
        || fit.is_some_and(|fit| fit.curve.is_some())
        || has_hold_out;
    let duplicates = match has_held_out_score {
        true => {
            DuplicateRows::find_in_source(data.labels(), &data).map_err(arboret::Error::from)?
        }
        false => None,
    };
    progress.show_activity("Saving the model");
    file.map(|file| stored.save_to(file)).transpose()?;
    drop(progress);

    show::note_spilled_trees(&stored, data, resources);
    if let Some(overlap) = overlap.filter(Overlap::has_training_rows) {
        show::print_note(&format!(
            "--validation: {overlap}. Pruning by training rows keeps splits that overfit"
        ));
    } else if let Some(overlap) = overlap.filter(|overlap| overlap.kind == OverlapKind::Unverified)
    {
        show::print_note(&format!("--validation: {overlap}"));
    }
    show::note_duplicate_rows(duplicates);

    let pruned =
        PruningReport { model, fit, validation_rows: validation.map(|rows| rows.n_rows()) };
    if args.output.json {
        let mut object = fitted.to_json(&table.summary);
        object["pruning"] = pruned.to_json();
        show::add_storage_json(&mut object, &stored, data, resources);
        show::print_json(&object)?;
    } else {
        let tree = fit.map(|fit| show::format_small_tree(&fit.model, data)).transpose()?;
        let details = pruned.format_report() + &tree.unwrap_or_default();
        show::print(&format!("{report}\n{}", fitted.format_report(&details)))?;
    }
    fitted.note_never_predicted();
    args.output.print_saved_note();
    Ok(())
}

/// Rejects `--metric` and `--costs` if they would affect neither the model nor a score.
fn reject_unused_objectives(
    params: &ModelParams,
    metric: MetricArgs,
    decision: &DecisionArgs,
) -> Result<(), UsageError> {
    if has_oob_score(params) {
        return Ok(());
    }
    let chooses_threshold = decision.threshold == Some(Threshold::Auto) && decision.costs.is_none();
    let is_tree = params.forest().is_none();
    if metric.metric.is_some()
        && !chooses_threshold
        && !(is_tree && params.pruning().holds_out_rows())
    {
        let message = "--metric has no effect without an out-of-bag score, --threshold auto, or pruning by cross-validation or validation rows";
        return Err(UsageError(message.into()));
    }
    if is_tree && params.pruning().uses_costs() { Ok(()) } else { decision.reject_scoring_flags() }
}

fn reject_unused_folds(
    params: &ModelParams,
    folds: &FoldArgs,
    has_validation: bool,
) -> Result<(), UsageError> {
    let Some(flag) = folds.find_given_flag() else { return Ok(()) };
    if has_validation {
        return Err(UsageError(format!(
            "{flag} has no effect with --validation, which gives the held-out rows"
        )));
    }
    (params.forest().is_none() && params.pruning().holds_out_rows()).ok_or_else(|| {
        UsageError(format!(
            "{flag} applies only to `tune`, or to a single tree whose pruning holds out rows, as with --model cart \
             --prune cost-complexity; to exclude the column from the features, use --ignore"
        ))
    })
}
