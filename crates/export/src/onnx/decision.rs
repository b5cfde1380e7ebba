//! The nodes that calibrate the mean outputs and select a class, with the operations of prediction
//! in the same order.

use std::cell::RefCell;

use arboret_data::metrics::DecisionRule;
use arboret_tree::model::Calibration;

use super::graph::GraphBuilder;
use super::proto::{Attribute, Tensor};

/// The calibrated value of `mean`, which has `output_count` outputs for each row.
pub fn add_calibration(
    builder: &mut GraphBuilder,
    mean: String,
    calibration: Calibration,
    output_count: usize,
) -> String {
    match calibration {
        Calibration::Linear { intercept, slope } => {
            let [intercept, slope] = [intercept, slope].map(|value| builder.add_double(value));
            let scaled = builder.apply("Mul", &[&mean, &slope], vec![]);
            builder.apply("Add", &[&scaled, &intercept], vec![])
        }
        Calibration::Power(exponent) => {
            let shared = RefCell::new(&mut *builder);
            let powers = Calibration::compute_power(
                mean,
                exponent,
                |operand| shared.borrow_mut().apply("Sqrt", &[operand], vec![]),
                |left, right| shared.borrow_mut().apply("Mul", &[left, right], vec![]),
            );
            let total = add_sum(builder, output_count, |builder, class| {
                add_column(builder, &powers, class)
            });
            builder.apply("Div", &[&powers, &total], vec![])
        }
    }
}

/// A value whose first maximum in each row is at the class that `rule` selects.
pub fn add_class_scores(
    builder: &mut GraphBuilder,
    probabilities: &str,
    rule: &DecisionRule,
    class_count: usize,
) -> String {
    let add_row = |builder: &mut GraphBuilder, get_value: &dyn Fn(usize) -> f64| {
        builder.add_constant(Tensor::of_doubles(
            &[class_count],
            (0..class_count).map(get_value).collect(),
        ))
    };
    match rule {
        &DecisionRule::Threshold { class, probability } => {
            // Add 2 to the probability of `class` if it reaches the threshold, and otherwise -2.
            let (column, threshold) =
                (add_column(builder, probabilities, class), builder.add_double(probability));
            let is_positive = builder.apply("GreaterOrEqual", &[&column, &threshold], vec![]);
            let [raised, lowered] = [2.0, -2.0]
                .map(|offset| add_row(builder, &|other| if other == class { offset } else { 0.0 }));
            let offsets = builder.apply("Where", &[&is_positive, &raised, &lowered], vec![]);
            builder.apply("Add", &[probabilities, &offsets], vec![])
        }
        DecisionRule::Costs(costs) => add_sum(builder, class_count, |builder, truth| {
            let column = add_column(builder, probabilities, truth);
            let gains = add_row(builder, &|predicted| -costs.get_cost(truth, predicted));
            builder.apply("Mul", &[&column, &gains], vec![])
        }),
    }
}

/// The column of `matrix` at `index`, with shape `[rows, 1]`.
fn add_column(builder: &mut GraphBuilder, matrix: &str, index: usize) -> String {
    let indices = builder.add_constant(Tensor::of_ints(&[1], vec![index as i64]));
    builder.apply("Gather", &[matrix, &indices], vec![Attribute::of_int("axis", 1)])
}

/// The sum of `count` terms, from the first to the last. `ReduceSum` has no specified order.
pub fn add_sum(
    builder: &mut GraphBuilder,
    count: usize,
    add_term: impl Fn(&mut GraphBuilder, usize) -> String,
) -> String {
    let mut sum = add_term(builder, 0);
    for index in 1..count {
        let term = add_term(builder, index);
        sum = builder.apply("Add", &[&term, &sum], vec![]);
    }
    sum
}
