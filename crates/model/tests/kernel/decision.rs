//! Calibration and decision rules in every prediction method of an ensemble.

use approx::assert_relative_eq;
use arboret_model::data::Random;
use arboret_model::data::metrics::{CostMatrix, DecisionRule, argmax};
use arboret_model::{Calibration, Ensemble};
use ndarray::Array2;

use crate::compute_expected_outputs;
use crate::random_trees::SplitKind::{Mask, Threshold};
use crate::random_trees::{create_rows, create_schema, create_tree};

fn create_case(class_count: usize) -> (Ensemble, Array2<f64>) {
    let (schema, random) = (create_schema(class_count, 0), &mut Random::new(3));
    let trees = Vec::from_iter((0..9).map(|_| create_tree(&schema, &[Threshold, Mask], 8, random)));
    (Ensemble::new(trees).unwrap(), create_rows(&schema, 60, &[], random))
}

#[test]
fn every_valid_exponent_gives_the_normalised_powers() {
    for exponent in (1..=64).map(|eighths| f64::from(eighths) / 8.0) {
        let mut actual = [0.0, 0.1, 0.3, 0.6];
        let powers = actual.map(|probability: f64| probability.powf(exponent));
        Calibration::Power(exponent).apply(&mut actual);
        for (actual, power) in actual.into_iter().zip(powers) {
            assert_relative_eq!(actual, power / powers.iter().sum::<f64>(), max_relative = 1e-14);
        }
    }
}

#[test]
fn every_prediction_method_is_calibrated() {
    let linear = Calibration::Linear { intercept: -3.0, slope: 1.5 };
    for (class_count, calibration) in
        [(0, linear), (2, Calibration::Power(0.625)), (3, Calibration::Power(2.5))]
    {
        let (mut ensemble, rows) = create_case(class_count);
        let uncalibrated = ensemble.predict(&rows).unwrap();
        ensemble.set_calibration(Some(calibration)).unwrap();
        let outputs = ensemble.outputs(&rows).unwrap();
        for (row, actual) in rows.rows().into_iter().zip(outputs.values().rows()) {
            let mut expected = compute_expected_outputs(ensemble.trees(), &row.to_vec());
            calibration.apply(&mut expected);
            assert_eq!(actual.to_vec(), expected);
            let mut single = vec![0.0; expected.len()];
            ensemble.predict_row(&row.to_vec(), &mut single).unwrap();
            assert_eq!(single, expected);
        }
        assert_eq!(ensemble.predict(&rows).unwrap(), outputs.predictions());
        assert_eq!(outputs.predictions() == uncalibrated, class_count > 0);
        assert_eq!(ensemble.select_trees(&[1]).unwrap().calibration(), Some(calibration));
    }
}

#[test]
fn predictions_follow_the_rule_on_calibrated_probabilities() {
    let (mut ensemble, rows) = create_case(3);
    ensemble.set_calibration(Some(Calibration::Power(2.0))).unwrap();
    let probabilities = ensemble.predict_proba(&rows).unwrap();
    let most_probable = ensemble.predict(&rows).unwrap();
    let costs = CostMatrix::new([[0.0, 3.0, 3.0], [1.0, 0.0, 1.0], [1.0, 1.0, 0.0]]).unwrap();
    let select_by_threshold: fn(&[f64]) -> usize =
        |p| if p[2] >= 0.2 { 2 } else { argmax(&p[..2]) };
    let select_by_costs: fn(&[f64]) -> usize = |p| argmax(&[3.0 * p[0], p[1], p[2]]);
    for (rule, select_class) in [
        (DecisionRule::Threshold { class: 2, probability: 0.2 }, select_by_threshold),
        (DecisionRule::Costs(costs), select_by_costs),
    ] {
        let expected =
            probabilities.rows().into_iter().map(|row| select_class(&row.to_vec()) as u32);
        let predicted = ensemble.predict_with_rule(&rows, &rule).unwrap();
        assert_eq!(predicted.codes().unwrap(), Vec::from_iter(expected));
        assert_ne!(predicted, most_probable);
        ensemble.set_decision_rule(Some(rule)).unwrap();
        assert_eq!(ensemble.predict(&rows).unwrap(), predicted);
        assert_eq!(ensemble.outputs(&rows).unwrap().predictions(), predicted);
        assert_eq!(ensemble.predict_proba(&rows).unwrap(), probabilities);
    }
}

#[test]
fn unsuitable_settings_are_rejected_and_change_nothing() {
    let originals = [create_case(0).0, create_case(2).0];
    let [mut regression, mut binary] = originals.clone();
    let create_line = |intercept, slope| Some(Calibration::Linear { intercept, slope });
    let create_threshold = |class| Some(DecisionRule::Threshold { class, probability: 0.5 });
    for (result, expected) in [
        (binary.set_calibration(Some(Calibration::Power(1.1))), "exponent is 1.1"),
        (binary.set_calibration(Some(Calibration::Power(0.0))), "exponent is 0"),
        (binary.set_calibration(create_line(0.0, 1.0)), "needs a numeric target"),
        (regression.set_calibration(Some(Calibration::Power(2.0))), "needs a class target"),
        (regression.set_calibration(create_line(0.0, -1.0)), "slope is -1"),
        (regression.set_calibration(create_line(f64::NAN, 1.0)), "intercept is NaN"),
        (regression.set_decision_rule(create_threshold(0)), "needs a class target"),
        (binary.set_decision_rule(create_threshold(2)), "class index is 2"),
        (binary.set_shrinkage(-1.0), "shrinkage is -1"),
        (binary.set_minority_class(2), "minority class is 2"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert_eq!([regression, binary], originals);
}
