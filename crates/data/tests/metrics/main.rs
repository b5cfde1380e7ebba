//! Expected figures are scikit-learn 1.9.1's, without and with weights.

mod decisions;
mod named;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use arboret_data::metrics::*;
use arboret_data::{Column, Levels, Random};
use ndarray::{Array2, array};

const WEIGHTS: [f64; 10] = [1.0, 2.0, 0.5, 1.0, 3.0, 1.0, 0.25, 2.0, 1.0, 1.5];
const WEIGHINGS: [Option<&[f64]>; 2] = [None, Some(&WEIGHTS)];
const SCORES: [f64; 10] = [0.9, 0.6, 0.6, 0.2, 0.6, 0.1, 0.3, 0.2, 0.7, 0.0];

/// One class per letter; `?` is missing.
fn create_classes(letters: &str) -> Column {
    Column::categorical(letters.chars().map(|letter| (letter != '?').then_some(letter)))
}

fn create_numbers(values: &[f64]) -> Column {
    Column::Numeric(values.to_vec())
}

#[track_caller]
fn assert_close(actual: impl IntoIterator<Item = f64>, expected: &[f64]) {
    assert_abs_diff_eq!(actual.into_iter().collect::<Vec<_>>()[..], expected, epsilon = 1e-8);
}

#[test]
fn accuracies() {
    let (truth, predicted) = (create_classes("aaaabbbccd"), create_classes("aabebbacac"));
    let expected = [[0.5, 0.5, 0.416666667], [0.679245283, 0.679245283, 0.568627451]];
    for (weights, expected) in WEIGHINGS.into_iter().zip(expected) {
        let metrics = [score, accuracy, balanced_accuracy];
        assert_close(metrics.map(|metric| metric(&truth, &predicted, weights).unwrap()), &expected);
    }
}

#[test]
fn a_confusion_matrix_holds_the_classes_of_both_sides() {
    let matrix = ConfusionMatrix::new(
        &create_classes("aaaabbbccd"),
        &create_classes("aabebbacac"),
        Some(&WEIGHTS),
    )
    .unwrap();
    assert_eq!(matrix.classes().names(), ["a", "b", "c", "e", "d"]);
    let rows = [
        [3.0, 0.5, 0.0, 1.0, 0.0],
        [0.25, 4.0, 0.0, 0.0, 0.0],
        [1.0, 0.0, 2.0, 0.0, 0.0],
        [0.0; 5],
        [0.0, 0.0, 1.5, 0.0, 0.0],
    ];
    for (truth, row) in rows.iter().enumerate() {
        assert_close((0..5).map(|predicted| matrix.count(truth, predicted)), row);
    }
    assert_close((0..5).map(|class| matrix.support(class)), &[4.5, 4.25, 3.0, 0.0, 1.5]);
    assert_close(
        (0..5).map(|class| matrix.precision(class)),
        &[0.705882353, 0.888888889, 0.571428571, 0.0, 0.0],
    );
    assert_close(
        (0..5).map(|class| matrix.recall(class)),
        &[0.666666667, 0.941176471, 0.666666667, 0.0, 0.0],
    );
    assert_close(
        (0..5).map(|class| matrix.f1(class)),
        &[0.685714286, 0.914285714, 0.615384615, 0.0, 0.0],
    );
}

#[test]
fn classes_are_matched_by_text() {
    let reversed =
        Column::Categorical { levels: Levels::new(["z", "b", "a"]).unwrap(), codes: vec![2, 1, 1] };
    assert_relative_eq!(accuracy(&create_classes("abb"), &reversed, None).unwrap(), 1.0);
    assert_relative_eq!(balanced_accuracy(&create_classes("abb"), &reversed, None).unwrap(), 1.0);
}

#[test]
fn regression_errors_under_any_offset() {
    for offset in [0.0, 1e9] {
        let truth = create_numbers(
            &[3.0, -0.5, 2.0, 7.0, 4.25, 1.0, 0.0, 9.0, 5.5, 6.0].map(|y| y + offset),
        );
        let predicted = create_numbers(
            &[2.5, 0.0, 2.0, 8.0, 3.0, 1.5, -1.0, 7.0, 5.0, 6.5].map(|y| y + offset),
        );
        let expected = [
            [0.901872086, 0.901872086, 0.938749168, 0.775],
            [0.873619796, 0.873619796, 1.083756569, 0.924528302],
        ];
        for (weights, expected) in WEIGHINGS.into_iter().zip(expected) {
            assert_close(
                [score, r2, rmse, mae].map(|metric| metric(&truth, &predicted, weights).unwrap()),
                &expected,
            );
        }
    }
}

#[test]
fn r2_of_a_constant_truth() {
    let truth = create_numbers(&[0.1; 10]);
    for weights in WEIGHINGS {
        assert_close(
            [0.1, 0.2].map(|guess| r2(&truth, &create_numbers(&[guess; 10]), weights).unwrap()),
            &[1.0, 0.0],
        );
    }
}

#[test]
fn log_loss_is_finite_when_certain_and_wrong() {
    let row = |a: f64| [a, (1.0 - a) / 2.0, (1.0 - a) / 4.0, (1.0 - a) / 4.0];
    let mut rows = SCORES.map(row);
    rows[8] = row(1.0);
    let (probabilities, levels) =
        (Array2::from(rows.to_vec()), Levels::sorted(["a", "b", "c", "d"]));
    let loss = |weights| {
        log_loss(&create_classes("aaaabbbccd"), probabilities.view(), &levels, weights).unwrap()
    };
    assert_close(WEIGHINGS.map(loss), &[4.523360307, 3.790423412]);

    let unknown =
        log_loss(&create_classes("z"), Array2::from(vec![row(0.5)]).view(), &levels, None);
    assert_relative_eq!(unknown.unwrap(), -f64::EPSILON.ln());
}

#[test]
fn a_roc_curve_has_a_point_for_each_distinct_score() {
    let curves = WEIGHINGS.map(|weights| {
        RocCurve::new(&create_classes("aaaabbbccd"), &SCORES, "a", weights).unwrap()
    });
    assert_close(curves.iter().map(RocCurve::auc), &[0.729166667, 0.707936508]);
    let points = curves[1].points();
    assert_eq!(points[0].threshold, f64::INFINITY);
    assert_close(
        points[1..].iter().map(|point| point.threshold),
        &[0.9, 0.7, 0.6, 0.3, 0.2, 0.1, 0.0],
    );
    assert_close(
        points.iter().map(|point| point.false_positive_rate * 35.0),
        &[0.0, 0.0, 4.0, 16.0, 17.0, 25.0, 29.0, 35.0],
    );
    assert_close(
        points.iter().map(|point| point.true_positive_rate * 9.0),
        &[0.0, 2.0, 2.0, 7.0, 7.0, 9.0, 9.0, 9.0],
    );
}

#[test]
fn auc_is_the_fraction_of_pairs_in_order() {
    let mut random = Random::new(0);
    for rows in 2..60 {
        let labels: Vec<bool> =
            (0..rows).map(|row| row == 0 || (row > 1 && random.unit() < 0.4)).collect();
        let scores: Vec<f64> = (0..rows).map(|_| random.below(6) as f64).collect();
        let weights: Vec<f64> = (0..rows).map(|_| 0.1 + random.unit()).collect();
        let (mut ordered, mut all) = (0.0, 0.0);
        for positive in (0..rows).filter(|&row| labels[row]) {
            for negative in (0..rows).filter(|&row| !labels[row]) {
                let (weight, lead) =
                    (weights[positive] * weights[negative], scores[positive] - scores[negative]);
                ordered += weight * (0.5 + lead).clamp(0.0, 1.0);
                all += weight;
            }
        }
        let truth = Column::categorical(labels.iter().map(Some));
        let curve = RocCurve::new(&truth, &scores, "true", Some(&weights)).unwrap();
        assert_relative_eq!(curve.auc(), ordered / all, epsilon = 1e-12);
    }
}

#[test]
fn rows_without_a_prediction_are_left_out() {
    let (truth, predicted) = (create_classes("abcb"), create_classes("aa?b"));
    assert_relative_eq!(accuracy(&truth, &predicted, None).unwrap(), 2.0 / 3.0);
    assert_relative_eq!(balanced_accuracy(&truth, &predicted, None).unwrap(), 0.75);
    let r2 = r2(&create_numbers(&[0.0, 100.0, 4.0]), &create_numbers(&[1.0, f64::NAN, 3.0]), None);
    assert_relative_eq!(r2.unwrap(), 0.75);
    let probabilities = array![[0.25, 0.75], [f64::NAN, f64::NAN]];
    let loss =
        log_loss(&create_classes("ab"), probabilities.view(), &Levels::sorted(["a", "b"]), None);
    assert_relative_eq!(loss.unwrap(), 4f64.ln());
    let curve = RocCurve::new(&create_classes("abb"), &[0.8, f64::NAN, 0.3], "a", None);
    assert_relative_eq!(curve.unwrap().auc(), 1.0);
}

#[test]
fn bad_input_is_named() {
    let (ab, levels) = (create_classes("ab"), Levels::sorted(["a", "b"]));
    let out_of_range = Column::Categorical { levels: levels.clone(), codes: vec![0, 7] };
    let auc = |truth, class| {
        RocCurve::new(&create_classes(truth), &[0.1, 0.2], class, None).map(|curve| curve.auc())
    };
    let cases = [
        (score(&ab, &create_classes("a"), None), "predictions has length 1"),
        (score(&create_classes(""), &create_classes(""), None), "no rows"),
        (score(&ab, &create_classes("??"), None), "rows with a prediction"),
        (score(&ab, &create_classes("a?"), Some(&[0.0, 1.0])), "a weight above zero"),
        (score(&create_classes("a?"), &ab, None), "missing in row 1"),
        (score(&ab, &create_numbers(&[0.0, 1.0]), None), "\"prediction\" must be categorical"),
        (rmse(&ab, &create_numbers(&[0.0, 1.0]), None), "\"truth\" must be numeric"),
        (score(&ab, &out_of_range, None), "the code 7"),
        (score(&ab, &ab, Some(&[1.0])), "weights has length 1"),
        (score(&ab, &ab, Some(&[1.0, -1.0])), "-1.0 in row 1"),
        (log_loss(&ab, array![[1.0], [1.0]].view(), &levels, None), "probabilities a row is 1"),
        (
            log_loss(&ab, array![[0.0, 1.0], [2.5, 0.0]].view(), &levels, None),
            "a probability is 2.5",
        ),
        (auc("ab", "z"), "\"z\" is not among"),
        (auc("aa", "a"), "but not of all"),
    ];
    for (result, cause) in cases {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
