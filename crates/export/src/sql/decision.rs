//! The expressions that calibrate the mean outputs and select a class, with the operations of
//! prediction in the same order.

use arboret_data::metrics::{CostMatrix, DecisionRule};
use arboret_tree::model::Calibration;

use super::Dialect;
use super::dialect::Syntax;
use super::literal::{join_terms, write_number};

/// PostgreSQL reports an error if a product underflows, so a smaller probability counts as 0 there.
const MIN_POSTGRES_BASE: f64 = 1e-30;

/// The calibrated values of the expressions `means`. A power appends a layer.
pub fn calibrate_outputs(
    means: Vec<String>,
    calibration: Option<Calibration>,
    syntax: Syntax,
    layers: &mut Vec<Vec<String>>,
) -> Vec<String> {
    match calibration {
        None => means,
        Some(Calibration::Linear { intercept, slope }) => {
            let [intercept, slope] = [intercept, slope].map(write_number);
            means.iter().map(|mean| format!("{intercept} + {slope} * {mean}")).collect()
        }
        Some(Calibration::Power(exponent)) => {
            let powers =
                Vec::from_iter(means.iter().map(|mean| write_power(mean, exponent, syntax)));
            let total = format!("{} AS total", powers.join("\n    + "));
            let columns =
                powers.iter().enumerate().map(|(class, power)| format!("{power} AS power{class}"));
            layers.push(columns.chain([total]).collect());
            (0..means.len()).map(|class| format!("(power{class} / total)")).collect()
        }
    }
}

fn write_power(base: &str, exponent: f64, syntax: Syntax) -> String {
    let power = Calibration::compute_power(
        base.to_owned(),
        exponent,
        |operand| format!("SQRT({operand})"),
        |left, right| format!("{left} * {right}"),
    );
    match syntax.0 {
        None | Some(Dialect::Postgres) if exponent > 1.0 => {
            format!(
                "CASE WHEN {base} < {} THEN 0 ELSE {power} END",
                write_number(MIN_POSTGRES_BASE)
            )
        }
        _ => power,
    }
}

/// The label of the predicted class. A cost matrix appends a layer, and replaces `probabilities`
/// with its columns.
pub fn write_predicted_class(
    classes: &[String],
    probabilities: &mut [String],
    rule: Option<&DecisionRule>,
    syntax: Syntax,
    layers: &mut Vec<Vec<String>>,
) -> String {
    let mut labels = Vec::from_iter(classes.iter().map(|class| syntax.quote_text(class)));
    let (mut scores, mut arms) = (probabilities.to_vec(), String::new());
    let operator = match rule {
        None => ">=",
        Some(&DecisionRule::Threshold { class, probability }) => {
            let (score, label) = (scores.remove(class), labels.remove(class));
            if labels.is_empty() {
                return label;
            }
            arms = format!("\n    WHEN {score} >= {} THEN {label}", write_number(probability));
            ">="
        }
        Some(DecisionRule::Costs(costs)) => {
            scores = add_cost_layer(costs, probabilities, layers);
            "<="
        }
    };
    // The first class whose score is at least as good as that of each later class.
    let last = labels.pop().expect("a schema has a class");
    for (index, label) in labels.iter().enumerate() {
        let tests =
            scores[index + 1..].iter().map(|later| format!("{} {operator} {later}", scores[index]));
        arms += &format!("\n    WHEN {} THEN {label}", join_terms(tests.collect(), " AND "));
    }
    if arms.is_empty() { last } else { format!("CASE{arms}\n    ELSE {last} END") }
}

/// Returns the column of each class's expected cost.
fn add_cost_layer(
    costs: &CostMatrix,
    probabilities: &mut [String],
    layers: &mut Vec<Vec<String>>,
) -> Vec<String> {
    let names = Vec::from_iter((0..probabilities.len()).map(|class| format!("cost{class}")));
    let write_cost = |(predicted, name)| {
        let terms = probabilities.iter().enumerate().map(|(truth, probability)| {
            format!("{probability} * {}", write_number(costs.get_cost(truth, predicted)))
        });
        format!("{} AS {name}", Vec::from_iter(terms).join(" + "))
    };
    let mut layer = Vec::from_iter(names.iter().enumerate().map(write_cost));
    for (class, probability) in probabilities.iter_mut().enumerate() {
        layer.push(format!("{probability} AS probability{class}"));
        *probability = format!("probability{class}");
    }
    layers.push(layer);
    names
}
