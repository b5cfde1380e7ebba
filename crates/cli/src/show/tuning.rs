//! The settings that tuning evaluated, and the one it chose.

use arboret::forest::{Search, Trial};
use arboret::prune::Pruning;
use arboret::{Curves, ModelInfo, Sampling, Schema, Tuning};
use console::Alignment::{Left, Right};
use serde_json::{Value, json};

use super::curve;
use super::grid::Grid;
use super::text::format_heading;
use crate::flags::derive_flag;

/// The chosen value of each parameter that was tuned.
fn list_chosen_values(tuning: &Tuning) -> [(&'static str, usize); 2] {
    match &tuning.curves {
        Curves::Tree { depth, chosen, .. } => {
            [("max_depth", depth.simplest().setting), ("min_samples_leaf", chosen.setting)]
        }
        Curves::Forest(search) => {
            let trial = search.trials[search.chosen];
            [("max_features", trial.max_features), ("min_samples_leaf", trial.min_samples_leaf)]
        }
    }
}

/// The flags that make `train` reproduce the choice, if it also gets the flags of `tune`.
fn format_chosen_flags(tuning: &Tuning) -> String {
    let mut flags = Vec::from(
        list_chosen_values(tuning).map(|(name, value)| format!("{} {value}", derive_flag(name))),
    );
    if let Some(forest) = tuning.params.forest() {
        flags.push(format!("--shrinkage {}", forest.shrinkage));
        flags.extend(forest.calibrate.then(|| "--calibrate".into()));
    } else if tuning.params.pruning() == Pruning::Collapse {
        flags.push("--prune none".into());
    }
    flags.join(" ")
}

/// `model` was fitted with the chosen parameters.
pub fn format_report(tuning: &Tuning, model: ModelInfo<'_>) -> String {
    let folds = tuning.params.scoring().folds.as_ref();
    let method = folds.map(|folds| format!("cross-validated on {} folds", folds.name()));
    let (curves, reason) = match &tuning.curves {
        Curves::Tree { depth, leaf_size, chosen } => {
            let score = &curve::format_score_name(depth.measure(), model);
            let method = method.as_deref().unwrap_or("cross-validated");
            let at_depth = format!("{method}, at depth {}", depth.simplest().setting);
            let curves = format!(
                "{}{}\n{}{}",
                format_heading("Depth", method),
                curve::create_grid(depth, "depth", score, depth.simplest()),
                format_heading("Leaf size", &at_depth),
                curve::create_grid(leaf_size, "rows", score, chosen),
            );
            (curves, "the simplest within one standard error of the best")
        }
        Curves::Forest(search) => {
            let reason = match search.chosen == search.start {
                true => "no setting beats the start by one standard error",
                false => "it beats the start by more than one standard error",
            };
            (format_trials(search, model.schema(), method), reason)
        }
    };
    let chosen = format!("{} ({reason})", format_chosen_flags(tuning));
    format!("{curves}\n{}", format_heading("Chosen", &chosen))
}

/// The settings of the race, from those that lasted longest to those that were dropped first.
/// `method` describes the cross-validation, if the scores are not out of bag.
fn format_trials(search: &Search, schema: &Schema, method: Option<String>) -> String {
    let is_higher_better = search.metric.is_higher_better();
    let get_loss = |trial: &Trial| if is_higher_better { -trial.score } else { trial.score };
    let mut trials = Vec::from_iter(search.trials.iter().enumerate());
    trials.sort_by(|(_, a), (_, b)| {
        b.tree_count.cmp(&a.tree_count).then(get_loss(a).total_cmp(&get_loss(b)))
    });
    let score = curve::format_mean_name(search.metric.get_title(), schema);
    let mut grid = Grid::new([Left, Right, Right, Right, Right, Right, Right]);
    grid = grid.header(["", "features", "leaf rows", "trees", "shrinkage", &score, "± s.e."]);
    for (index, trial) in trials {
        grid.push([
            if index == search.chosen { "*" } else { "" }.into(),
            trial.max_features.to_string(),
            trial.min_samples_leaf.to_string(),
            trial.tree_count.to_string(),
            trial.shrinkage.to_string(),
            format!("{:.4}", trial.score),
            match index == search.start {
                true => "start".into(),
                false => format!("{:.4}", trial.standard_error),
            },
        ]);
    }
    let race = if method.is_none() { "Only the best settings get more trees. " } else { "" };
    let method = method.unwrap_or_else(|| match search.params.sampling {
        Sampling::All => "scored out of bag, on bootstrap samples for the search alone".into(),
        _ => "scored out of bag".into(),
    });
    let direction = if is_higher_better { "higher" } else { "lower" };
    let heading = format_heading("Settings", &format!("{method}; {direction} is better"));
    format!("{heading}{grid}  {race}The s.e. is that of the difference from the start.\n")
}

pub fn add_json(tuning: &Tuning, object: &mut Value) {
    let trial = |trial: &Trial| {
        json!({
            "max_features": trial.max_features,
            "min_samples_leaf": trial.min_samples_leaf,
            "tree_count": trial.tree_count,
            "shrinkage": trial.shrinkage,
            "score": trial.score,
            "standard_error": trial.standard_error,
        })
    };
    object["chosen"] = Value::from_iter(list_chosen_values(tuning));
    object["chosen_flags"] = format_chosen_flags(tuning).into();
    object["curves"] = match &tuning.curves {
        Curves::Tree { depth, leaf_size, .. } => json!({
            "metric": curve::get_measure_key(depth.measure()),
            "max_depth": curve::to_json(depth, "max_depth"),
            "min_samples_leaf": curve::to_json(leaf_size, "min_samples_leaf"),
        }),
        Curves::Forest(search) => {
            json!({ "metric": search.metric.name(), "folds": search.fold_count, "oob": Value::from_iter(search.trials.iter().map(trial)) })
        }
    };
}
