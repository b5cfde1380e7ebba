//! [`Metric`], against scikit-learn 1.9.1.

use arboret_data::metrics::{DecisionRule, Metric, MetricOptions};
use arboret_data::{Column, Error, Field, Kind, Schema};
use ndarray::{Array2, Axis, array, concatenate};

use crate::{SCORES, WEIGHINGS, assert_close, create_classes, create_numbers};

pub fn create_schema(targets: &[&Column]) -> Schema {
    let create_field = |(index, target): (usize, &&Column)| Field {
        name: format!("y{index}"),
        kind: target.kind(),
    };
    let feature = Field { name: "x".into(), kind: Kind::Numeric };
    Schema::with_targets(vec![feature], targets.iter().enumerate().map(create_field).collect())
        .unwrap()
}

/// The outputs of two classes, given the probabilities of the first.
pub fn create_binary_outputs(scores: &[f64]) -> Array2<f64> {
    Array2::from_shape_fn((scores.len(), 2), |(row, class)| [scores[row], 1.0 - scores[row]][class])
}

fn create_multiclass_case() -> (Column, Array2<f64>) {
    let outputs = array![
        [0.7, 0.2, 0.1],
        [0.4, 0.4, 0.2],
        [0.4, 0.4, 0.2],
        [0.1, 0.3, 0.6],
        [0.2, 0.5, 0.3],
        [0.2, 0.5, 0.3],
        [0.0, 0.1, 0.9],
        [0.5, 0.3, 0.2],
        [0.1, 0.3, 0.6],
        [0.3, 0.3, 0.4]
    ];
    (create_classes("aabcbccbac"), outputs)
}

fn compute_metric(metric: Metric, truth: &Column, outputs: &Array2<f64>) -> Result<f64, Error> {
    metric.compute(&create_schema(&[truth]), &[truth], outputs.view(), None)
}

#[track_caller]
fn assert_metrics(truth: &Column, outputs: &Array2<f64>, expected: [&[f64]; 2]) {
    let schema = create_schema(&[truth]);
    for (weights, expected) in WEIGHINGS.into_iter().zip(expected) {
        let metrics = Metric::ALL.into_iter().filter(|metric| metric.check(&schema).is_ok());
        let compute = |metric: Metric| metric.compute(&schema, &[truth], outputs.view(), weights);
        assert_close(metrics.map(|metric| compute(metric).unwrap()), expected);
    }
}

#[test]
fn binary_metrics_use_the_minority_class_and_handle_ties() {
    assert_metrics(
        &create_classes("abababbbab"),
        &create_binary_outputs(&SCORES),
        [
            &[0.9, 0.916666667, 0.958333333, 0.9, 0.33083, 0.096],
            &[0.849056604, 0.870967742, 0.917888563, 0.83030303, 0.373318227, 0.115660377],
        ],
    );
}

#[test]
fn multiclass_metrics_are_macro_averages() {
    let (truth, outputs) = create_multiclass_case();
    assert_metrics(
        &truth,
        &outputs,
        [
            &[0.6, 0.583333333, 0.759920635, 0.613425926, 0.912541116, 0.528],
            &[0.660377358, 0.676262626, 0.746935977, 0.620513127, 0.947392353, 0.55509434],
        ],
    );
}

#[test]
fn regression_metrics_match_the_reference() {
    let truth = create_numbers(&[3.0, 0.0, 1.0, 2.0, 5.0, 0.0, 1.0, 4.0, 2.0, 1.0]);
    let outputs = array![2.5, 0.5, 1.0, 3.0, 4.0, 0.2, 2.0, 3.0, 2.0, 1.5].insert_axis(Axis(1));
    let expected: [&[f64]; 2] =
        [&[0.807630522, 0.57, 0.320773642], &[0.84472738, 0.656603774, 0.347646769]];
    assert_metrics(&truth, &outputs, expected);
}

#[test]
fn several_targets_give_the_mean() {
    let (binary, binary_outputs) = (create_classes("abababbbab"), create_binary_outputs(&SCORES));
    let (multiclass, multiclass_outputs) = create_multiclass_case();
    let (targets, outputs) =
        ([&binary, &multiclass], concatenate![Axis(1), binary_outputs, multiclass_outputs]);
    let score = Metric::Brier.compute(&create_schema(&targets), &targets, outputs.view(), None);
    assert_close(score, &[(0.096 + 0.528) / 2.0]);
}

#[test]
fn rows_without_outputs_are_skipped_and_unknown_classes_are_wrong() {
    let schema = create_schema(&[&create_classes("bc")]);
    let (truth, outputs) =
        (create_classes("abcc"), create_binary_outputs(&[0.5, 1.0, 0.0, f64::NAN]));
    let compute =
        |metric: Metric| metric.compute(&schema, &[&truth], outputs.view(), None).unwrap();
    let metrics = [Metric::Accuracy, Metric::BalancedAccuracy, Metric::Brier, Metric::LogLoss];
    assert_close(metrics.map(compute), &[2.0 / 3.0, 2.0 / 3.0, 0.25, -f64::EPSILON.ln() / 3.0]);
}

#[test]
fn options_select_the_positive_class_and_the_rule() {
    let (truth, outputs) = (create_classes("abb"), create_binary_outputs(&[0.3, 0.4, 0.1]));
    let rule = DecisionRule::Threshold { class: 0, probability: 0.3 };
    let options = MetricOptions { positive_class: Some(1), decision_rule: Some(&rule) };
    let compute = |metric: Metric| {
        metric
            .compute_with(&create_schema(&[&truth]), &[&truth], outputs.view(), None, options)
            .unwrap()
    };
    assert_close(
        [Metric::BalancedAccuracy, Metric::AveragePrecision].map(compute),
        &[0.75, 5.0 / 6.0],
    );
}

#[test]
fn errors_name_the_cause() {
    let (classes, numbers) = (create_classes("ab"), create_numbers(&[1.0, -2.0]));
    let cases = [
        (Metric::Auc, &classes, create_binary_outputs(&[0.5, f64::NAN]), "auc is undefined"),
        (Metric::Mae, &classes, create_binary_outputs(&[0.5, 0.5]), "metric is mae"),
        (Metric::Brier, &classes, create_binary_outputs(&[0.5, 1.5]), "a probability is 1.5"),
        (Metric::Brier, &classes, array![[1.0], [1.0]], "outputs per row is 1"),
        (Metric::Brier, &numbers, array![[1.0], [1.0]], "r2, mae, poisson-deviance"),
        (Metric::PoissonDeviance, &numbers, array![[1.0], [1.0]], "-2 in row 1"),
    ];
    for (metric, truth, outputs, expected) in cases {
        let message = compute_metric(metric, truth, &outputs).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
