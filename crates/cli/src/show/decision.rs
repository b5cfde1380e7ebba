//! The steps between a model's leaves and its predicted class: shrinkage, calibration and the
//! decision rule.

use arboret::ModelInfo;
use arboret::forest::Shrinkage;
use arboret::metrics::{CostMatrix, DecisionRule};
use arboret::model::Calibration;
use serde_json::{Value, json};

use super::text::{format_heading, format_name, rounded};

/// The strength of a forest's shrinkage, and how it was set.
pub fn format_shrinkage(model: ModelInfo<'_>) -> String {
    let Some(params) = model.params.forest() else { return String::new() };
    let (strength, schema) = (model.ensemble.shrinkage, model.schema());
    let detail = match params.shrinkage {
        Shrinkage::Auto if strength > 0.0 => format!("strength {strength}, chosen out of bag"),
        Shrinkage::Auto if params.sampling == arboret::Sampling::All => {
            "none, as no out-of-bag rows can choose a strength".into()
        }
        Shrinkage::Auto
            if schema.classes().is_some() && schema.n_outputs() > Shrinkage::MAX_AUTO_CLASSES =>
        {
            format!("none, the default above {} classes", Shrinkage::MAX_AUTO_CLASSES)
        }
        Shrinkage::Auto => "none, chosen out of bag".into(),
        _ if strength > 0.0 => format!("strength {strength}"),
        _ => "none".into(),
    };
    format_heading("Shrinkage", &detail)
}

pub fn format_calibration(model: ModelInfo<'_>) -> String {
    let is_requested = model.params.forest().is_some_and(|params| params.calibrate);
    let detail = match model.ensemble.calibration {
        Some(Calibration::Power(exponent)) => {
            format!("probabilities to the power {exponent}, normalised; fitted out of bag")
        }
        Some(Calibration::Linear { intercept, slope }) => format!(
            "{} + {} × the mean of the trees; fitted out of bag",
            rounded(intercept),
            rounded(slope)
        ),
        None if is_requested => "none, as none lowers the out-of-bag loss".into(),
        None => return String::new(),
    };
    format_heading("Calibration", &detail)
}

/// The model's decision rule, if it has one. `origin` says how a threshold was chosen.
pub fn format_rule(model: ModelInfo<'_>, origin: Option<&str>) -> String {
    let (Some(rule), Some(classes)) = (model.ensemble.decision_rule, model.schema().classes())
    else {
        return String::new();
    };
    let quote = |class: usize| format!("\"{}\"", format_name(&classes.names()[class]));
    let detail = match rule {
        DecisionRule::Threshold { class, probability } => {
            let (name, probability) = (quote(*class), rounded(*probability));
            let origin = origin.map_or(String::new(), |origin| format!(", {origin}"));
            format!("{name} if its probability is at least {probability}{origin}")
        }
        DecisionRule::Costs(costs) => {
            let positive_class = model.ensemble.positive_class;
            let threshold = positive_class.and_then(|class| {
                let threshold = rounded(compute_break_even_probability(costs, class)?);
                Some(format!(", which is {} above a probability of {threshold}", quote(class)))
            });
            format!("the class of the lowest expected cost{}", threshold.unwrap_or_default())
        }
    };
    format_heading("Decision rule", &detail)
}

/// Of two classes, the probability of `class` at which both predictions have equal expected cost.
/// `None` unless each error costs more than the correct prediction.
fn compute_break_even_probability(costs: &CostMatrix, class: usize) -> Option<f64> {
    let compute_regret =
        |actual: usize| costs.get_cost(actual, 1 - actual) - costs.get_cost(actual, actual);
    let [false_negative, false_positive] =
        (costs.class_count() == 2).then(|| [class, 1 - class].map(compute_regret))?;
    (false_negative > 0.0 && false_positive > 0.0)
        .then(|| false_positive / (false_positive + false_negative))
}

pub fn convert_calibration_to_json(model: ModelInfo<'_>) -> Value {
    match model.ensemble.calibration {
        Some(Calibration::Power(exponent)) => json!({ "kind": "power", "exponent": exponent }),
        Some(Calibration::Linear { intercept, slope }) => {
            json!({ "kind": "linear", "intercept": intercept, "slope": slope })
        }
        None => Value::Null,
    }
}

pub fn convert_rule_to_json(model: ModelInfo<'_>) -> Value {
    match model.ensemble.decision_rule.zip(model.schema().classes()) {
        Some((DecisionRule::Threshold { class, probability }, classes)) => {
            json!({ "kind": "threshold", "class": classes.names()[*class], "probability": probability })
        }
        Some((DecisionRule::Costs(costs), _)) => {
            json!({ "kind": "costs", "costs": Vec::from_iter(costs.rows()) })
        }
        None => Value::Null,
    }
}
