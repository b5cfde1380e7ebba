//! Describes how a model turns the values of its leaves into a prediction.

use arboret_data::Levels;
use arboret_data::metrics::{CostMatrix, DecisionRule};
use arboret_tree::model::{Calibration, Ensemble};
use serde_json::{Value, json};

use super::format::rounded;

/// A cost matrix of more classes is not shown.
const MAX_COST_CLASSES: usize = 8;

/// The shrinkage, the calibration and, for classification, the decision rule.
pub fn list_facts(ensemble: &Ensemble) -> Vec<(&'static str, String)> {
    let shrinkage = match ensemble.shrinkage() {
        0.0 => "none".into(),
        strength => rounded(strength),
    };
    let calibration = match ensemble.calibration() {
        None => "none".into(),
        Some(Calibration::Power(exponent)) => format!("power {exponent}"),
        Some(Calibration::Linear { intercept, slope }) => {
            let sign = if intercept < 0.0 { '−' } else { '+' };
            format!("{} × mean {sign} {}", rounded(slope), rounded(intercept.abs()))
        }
    };
    let describe_rule = |classes: &Levels| match ensemble.decision_rule() {
        None => "most probable class".into(),
        Some(DecisionRule::Costs(_)) => "lowest expected cost".into(),
        Some(&DecisionRule::Threshold { class, probability }) => {
            format!("{} if its probability ≥ {}", classes.names()[class], rounded(probability))
        }
    };
    let mut facts = vec![("Shrinkage", shrinkage), ("Calibration", calibration)];
    facts.extend(ensemble.schema().classes().map(|names| ("Decision rule", describe_rule(names))));
    facts
}

/// One row for each actual class. Null above [`MAX_COST_CLASSES`].
pub fn render_costs(classes: &Levels, costs: &CostMatrix) -> Value {
    if classes.len() > MAX_COST_CLASSES {
        return Value::Null;
    }
    let render_row = |(name, row): (&String, &[f64])| json!({ "name": name, "cells": Value::from_iter(row.iter().copied().map(rounded)) });
    classes.names().iter().zip(costs.rows()).map(render_row).collect()
}
