use arboret::prune::{Alpha, Choice, Curve};
use arboret::{Fit, ModelInfo, Pruning};
use serde_json::{Value, json};

use super::curve;
use super::text::{counted, format_heading, grouped, rounded};

/// The pruning method of a fit, and its effect.
pub struct PruningReport<'a> {
    pub model: ModelInfo<'a>,
    /// `None` for a forest whose trees are on disk.
    pub fit: Option<&'a Fit>,
    pub validation_rows: Option<usize>,
}

impl PruningReport<'_> {
    fn get_curve(&self) -> Option<&Curve<f64>> {
        self.fit?.curve.as_ref()
    }

    fn get_alpha(&self) -> Option<f64> {
        match self.model.params.pruning() {
            Pruning::CostComplexity { alpha: Alpha::Fixed(alpha), .. } => Some(alpha),
            _ => self.fit?.alpha,
        }
    }

    pub fn to_json(&self) -> Value {
        json!({
            "method": self.model.params.pruning().name(),
            "alpha": self.get_alpha(),
            "metric": self.get_curve().map(|curve| curve::get_measure_key(curve.measure())),
            "curve": self.get_curve().map(|curve| curve::to_json(curve, "alpha")),
        })
    }

    pub fn format_report(&self) -> String {
        let (model, pruning) = (self.model, self.model.params.pruning());
        let name = pruning.name();
        let method = match (pruning, self.validation_rows) {
            (Pruning::None, _) => return String::new(),
            (Pruning::Collapse, _) => "only of splits that lower no training error".into(),
            (Pruning::CostComplexity { cost, .. }, _) => {
                let has_costs = model.params.scoring().costs.is_some();
                let cost = if has_costs { "the expected cost" } else { cost.name() };
                format!("{name} on {cost}, at alpha {}", rounded(self.get_alpha().unwrap_or(0.0)))
            }
            (_, Some(rows)) => format!("{name}, by {}", counted(rows, "validation row")),
            (Pruning::ReducedError { hold_out } | Pruning::PreValidation { hold_out }, _) => {
                format!("{name}, with {:.0}% of the rows held out", 100.0 * hold_out)
            }
            (Pruning::ErrorBased { confidence, raising }, _) => {
                let with = if raising { "with" } else { "without" };
                format!("{name} at confidence {confidence}, {with} subtree raising")
            }
            _ => name.into(),
        };
        let effect = self.fit.and_then(|fit| Some((fit, fit.grown_leaves?))).map_or(
            "each tree".into(),
            |(fit, grown)| {
                let leaves = counted(fit.model.trees()[0].n_leaves(), "leaf");
                format!("{leaves}, from {} as grown", grouped(grown))
            },
        );
        format_heading("Pruning", &format!("{method}; {effect}"))
            + &self.format_choice().unwrap_or_default()
    }

    fn format_choice(&self) -> Option<String> {
        let Pruning::CostComplexity { alpha: Alpha::CrossValidated { choice, .. }, .. } =
            self.model.params.pruning()
        else {
            return None;
        };
        let curve = self.get_curve()?;
        let (point, best) = (curve.choose(choice), curve.best());
        let rule = match choice {
            Choice::Minimum => format!("± {:.4}, the best", best.standard_error),
            Choice::OneStandardError => format!(
                "for the simplest within one standard error of the best, {:.4} ± {:.4}",
                best.score, best.standard_error
            ),
        };
        let score = curve::format_score_name(curve.measure(), self.model);
        Some(format!("  cross-validated {score} {:.4} {rule}\n", point.score))
    }
}
