//! The flags that turn class probabilities into a predicted class.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use arboret::data::option_names::{ParseOptionError, parse_choice};
use arboret::metrics::{CostMatrix, DecisionRule, Metric};
use arboret::{Levels, Model, ModelInfo, Schema, data};

use super::SavedModelArgs;
use crate::error::UsageError;
use crate::flags::format_flag;
use crate::show::ScoreOptions;

#[derive(clap::Args)]
#[command(next_help_heading = "Decision rule")]
pub struct DecisionArgs {
    /// The positive class [default: of two classes, that of the model's threshold, or the minority]
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    class: Option<String>,
    /// Predict the positive class from this probability up. "none" predicts the most probable
    /// class; in train and tune, "auto" chooses P out of bag for the metric or the costs
    #[arg(long, value_name = "P", value_parser = parse_threshold, allow_hyphen_values = true)]
    pub threshold: Option<Threshold>,
    /// Predict the class of the lowest expected cost. FILE is a table with a row for each actual
    /// class and a column for each predicted class
    #[arg(long, value_name = "FILE")]
    pub costs: Option<PathBuf>,
}

/// The value of `--threshold`.
#[derive(Clone, Copy, PartialEq)]
pub enum Threshold {
    /// Chosen out of bag.
    Auto,
    /// The most probable class is predicted.
    None,
    Fixed(f64),
}

/// [`DecisionArgs`], resolved against a model's classes.
pub struct Decision {
    /// The index of `--class`.
    pub class: Option<usize>,
    /// The matrix in the file of `--costs`.
    pub costs: Option<CostMatrix>,
    pub threshold: Option<Threshold>,
}

fn parse_threshold(text: &str) -> Result<Threshold, ParseOptionError> {
    let choices = [("auto", Threshold::Auto), ("none", Threshold::None)];
    let probability = text.trim().parse().map(Threshold::Fixed);
    probability.or_else(|_| parse_choice(text, choices, Some("or a probability such as 0.2")))
}

impl DecisionArgs {
    /// The first of these flags that was given.
    pub fn find_given_flag(&self) -> Option<&'static str> {
        let flags = [
            ("--threshold", self.threshold.is_some()),
            ("--costs", self.costs.is_some()),
            ("--class", self.class.is_some()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }

    /// Rejects `--class` unless there is a threshold for it to apply to.
    pub fn reject_unused_class(&self) -> Result<(), UsageError> {
        match (&self.class, self.threshold) {
            (Some(class), None | Some(Threshold::None)) => {
                Err(UsageError(format!("--class {class} has no effect without --threshold P")))
            }
            _ => Ok(()),
        }
    }

    /// As [`reject_unused_class`](Self::reject_unused_class), in a command that computes average
    /// precision. Of two classes, `--class` selects the class of that metric.
    pub fn reject_unscored_class(&self, schema: &Schema) -> Result<(), UsageError> {
        if schema.n_outputs() == 2 { Ok(()) } else { self.reject_unused_class() }
    }

    /// Rejects the flags that have no effect in a command that predicts and computes no score.
    pub fn reject_scoring_flags(&self) -> Result<(), UsageError> {
        if matches!(self.threshold, Some(Threshold::None | Threshold::Fixed(_)))
            && self.costs.is_some()
        {
            let message = "--costs has no effect with --threshold, which replaces it as the \
                           decision rule; give one of them";
            return Err(UsageError(message.into()));
        }
        self.reject_unused_class()
    }

    /// Loads a model, which must have a single target if any of these flags was given.
    pub fn load_model(&self, model: &SavedModelArgs) -> Result<Model> {
        self.find_given_flag().map_or_else(|| model.load(), |flag| model.load_single_target(flag))
    }

    /// Looks up `--class` in `schema`, and reads the file of `--costs`.
    pub fn resolve(&self, schema: &Schema) -> Result<Decision> {
        let Some(flag) = self.find_given_flag() else {
            return Ok(Decision { class: None, costs: None, threshold: None });
        };
        let Some(classes) = schema.classes() else {
            bail!(UsageError(data::Error::NeedsClasses(flag).to_string()));
        };
        schema.require_single_target(flag).map_err(arboret::Error::from)?;
        let class = self.class.as_ref().map(|name| classes.class_code(name)).transpose();
        let class = class.map_err(|error| UsageError(format!("--class: {error}")))?;
        let costs = self.costs.as_ref().map(|path| read_costs(path, classes)).transpose()?;
        Ok(Decision { class: class.map(|code| code as usize), costs, threshold: self.threshold })
    }
}

impl Decision {
    pub fn create_score_options(&self, metric: Option<Metric>) -> ScoreOptions<'_> {
        let (positive_class, costs) = (self.class, self.costs.as_ref());
        ScoreOptions { metric, positive_class, costs, ..ScoreOptions::default() }
    }

    /// `--class`, or else the positive class of `model`, if it has one.
    pub fn select_positive_class(&self, model: ModelInfo<'_>) -> Option<usize> {
        self.class.or(model.ensemble.positive_class)
    }

    pub(super) fn create_class_error(schema: &Schema) -> UsageError {
        let class_count = schema.n_outputs();
        UsageError(format!(
            "--threshold needs --class NAME, as the number of classes is {class_count}"
        ))
    }

    /// `model` with the rule of `--threshold`, or else of `--costs`, or else with its own.
    pub fn override_rule(&self, model: Model) -> Result<Model> {
        let rule = self.select_rule(model.get_info())?;
        Ok(model.with_decision_rule(rule)?)
    }

    /// The rule of `--threshold`, or else of `--costs`, or else that of `model`.
    pub(super) fn select_rule(&self, model: ModelInfo<'_>) -> Result<Option<DecisionRule>> {
        Ok(match (self.threshold, &self.costs) {
            (None, None) => model.ensemble.decision_rule.cloned(),
            (None, Some(costs)) => Some(DecisionRule::Costs(costs.clone())),
            (Some(Threshold::None), _) => None,
            (Some(Threshold::Fixed(probability)), _) => {
                let class = self
                    .select_positive_class(model)
                    .ok_or_else(|| Self::create_class_error(model.schema()))?;
                Some(DecisionRule::Threshold { class, probability })
            }
            (Some(Threshold::Auto), _) => bail!(UsageError(
                "--threshold auto applies only to train and tune, which have out-of-bag rows; \
                 give a probability"
                    .into()
            )),
        })
    }
}

fn read_costs(path: &Path, classes: &Levels) -> Result<CostMatrix> {
    arboret::io::read_cost_matrix(path, classes).map_err(|error| {
        let message = error.format_message(format_flag);
        let names_flag = message != error.format_message(|_| String::new());
        let remedy = match names_flag {
            true => " (those flags apply only to the table, so correct the file of --costs)",
            false => "",
        };
        anyhow!("--costs: {message}{remedy}")
    })
}
