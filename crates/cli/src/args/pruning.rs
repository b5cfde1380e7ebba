use std::path::PathBuf;

use arboret::prune::{Alpha, Choice, Cost};
use arboret::{ModelParams, Pruning};

use super::append_default;
use crate::error::UsageError;

#[derive(clap::Args)]
#[command(next_help_heading = "Pruning")]
pub struct PruneArgs {
    /// none, cost-complexity, reduced-error, pre-validation, error-based (the default for c45),
    /// mdl or merge-siblings
    #[arg(long, value_name = "METHOD")]
    prune: Option<Pruning>,
    /// Prune by cost-complexity with this penalty per leaf, in a forest too [default:
    /// cross-validated]
    #[arg(long, value_name = "X")]
    ccp_alpha: Option<f64>,
    /// The cost that cost-complexity minimises: impurity (the default) or error
    #[arg(long, value_name = "COST")]
    pub ccp_cost: Option<Cost>,
    /// The cross-validated alpha to take: one-standard-error (the default) or minimum
    #[arg(long, value_name = "RULE")]
    ccp_rule: Option<Choice>,
    #[arg(long, value_name = "N")]
    #[arg(help = append_default("The folds that choose alpha", Pruning::DEFAULT_FOLDS))]
    folds: Option<usize>,
    /// The validation rows of reduced-error and pre-validation
    #[arg(long, value_name = "FILE")]
    pub validation: Option<PathBuf>,
    #[arg(long, value_name = "FRACTION", conflicts_with = "validation")]
    #[arg(help = append_default("Or the fraction of the training rows that they hold out", format!("{:.3}", Pruning::DEFAULT_HOLD_OUT)))]
    hold_out: Option<f64>,
    #[arg(long, value_name = "X")]
    #[arg(help = append_default("For error-based; less prunes more", Pruning::DEFAULT_CONFIDENCE))]
    confidence: Option<f64>,
    /// For error-based: disable subtree raising
    #[arg(long)]
    no_raising: bool,
}

impl PruneArgs {
    /// Applies the flags of the selected method, and rejects any other pruning flag.
    pub fn apply(mut self, params: ModelParams) -> Result<ModelParams, UsageError> {
        let implied = self.ccp_alpha.map(Pruning::ccp_alpha);
        let mut pruning = self.prune.or(implied).unwrap_or(params.pruning());
        match &mut pruning {
            Pruning::CostComplexity { cost, alpha } => {
                *cost = self.ccp_cost.take().unwrap_or(*cost);
                *alpha = self.ccp_alpha.take().map_or(*alpha, Alpha::Fixed);
                if let Alpha::CrossValidated { folds, choice } = alpha {
                    *folds = self.folds.take().unwrap_or(*folds);
                    *choice = self.ccp_rule.take().unwrap_or(*choice);
                }
            }
            Pruning::ReducedError { hold_out } | Pruning::PreValidation { hold_out } => {
                *hold_out = self.hold_out.take().unwrap_or(*hold_out);
                self.validation = None;
            }
            Pruning::ErrorBased { confidence, raising } => {
                *confidence = self.confidence.take().unwrap_or(*confidence);
                *raising &= !std::mem::take(&mut self.no_raising);
            }
            _ => {}
        }
        self.reject_unused_flags()?;
        Ok(params.with_pruning(pruning))
    }

    fn reject_unused_flags(self) -> Result<(), UsageError> {
        let [cost_complexity, reduced_error, pre_validation, error_based] = [
            Pruning::cost_complexity(),
            Pruning::reduced_error(),
            Pruning::pre_validation(),
            Pruning::error_based(),
        ]
        .map(|method| method.name());
        let cross_validated = &*format!("{cost_complexity} without --ccp-alpha");
        let validated = &*format!("{reduced_error} or {pre_validation}");
        let flags = [
            ("--ccp-alpha", self.ccp_alpha.is_some(), cost_complexity),
            ("--ccp-cost", self.ccp_cost.is_some(), cost_complexity),
            ("--ccp-rule", self.ccp_rule.is_some(), cross_validated),
            ("--folds", self.folds.is_some(), cross_validated),
            ("--validation", self.validation.is_some(), validated),
            ("--hold-out", self.hold_out.is_some(), validated),
            ("--confidence", self.confidence.is_some(), error_based),
            ("--no-raising", self.no_raising, error_based),
        ];
        let Some((flag, _, method)) = flags.iter().find(|flag| flag.1) else { return Ok(()) };
        Err(UsageError(format!("{flag} applies only to --prune {method}")))
    }
}
