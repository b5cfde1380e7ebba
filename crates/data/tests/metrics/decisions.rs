//! Decision rules, the choice of a threshold, and the data of curves.

use arboret_data::metrics::*;
use arboret_data::{Column, Levels, Random};
use ndarray::Array2;

use crate::named::{create_binary_outputs, create_schema};
use crate::{assert_close, create_classes};

#[test]
fn the_positive_class_is_the_minority_of_two() {
    let totals: [&[f64]; 4] = [&[1.0, 9.0], &[9.0, 1.0], &[0.3, 0.1 + 0.2], &[1.0, 2.0, 3.0]];
    assert_eq!(totals.map(select_positive_class), [Some(0), Some(1), Some(1), None]);
}

#[test]
fn rules_select_by_threshold_or_by_expected_cost() {
    let rule = DecisionRule::Threshold { class: 1, probability: 0.6 };
    let rows = [[0.2, 0.6, 0.2], [0.2, 0.5, 0.3], [0.25, 0.5, 0.25]];
    assert_eq!(rows.map(|row| rule.select_class(&row)), [1, 2, 0]);

    let classes = Levels::sorted(["bad", "good"]);
    let costs = CostMatrix::from_entries(&classes, [("bad", "good", 3.0)]).unwrap();
    assert_eq!(costs, CostMatrix::new([[0.0, 3.0], [1.0, 0.0]]).unwrap());
    assert_eq!(
        [[0.2, 0.8], [0.25, 0.75], [0.3, 0.7]].map(|row| costs.select_class(&row)),
        [1, 0, 0]
    );
}

#[test]
fn invalid_costs_are_rejected() {
    let classes = Levels::sorted(["a", "b"]);
    let cases = [
        (CostMatrix::new([vec![0.0, 1.0], vec![1.0]]), "a square matrix"),
        (CostMatrix::new([[0.0, -1.0], [1.0, 0.0]]), "-1.0 in row 0, column 1"),
        (CostMatrix::new([[0.0, f64::NAN], [1.0, 0.0]]), "NaN"),
        (CostMatrix::new([[2.0, 2.0], [1.0, 1.0]]), "equal for every prediction"),
        (CostMatrix::new([[1.0]]), "1 classes"),
        (CostMatrix::from_entries(&classes, [("a", "c", 1.0)]), "\"c\" is not among"),
        (CostMatrix::from_entries(&classes, [("a", "b", 1.0); 2]), "listed twice"),
    ];
    for (result, expected) in cases {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_threshold_is_the_midpoint_of_the_best_interval() {
    let (truth, outputs) =
        (create_classes("bbbaba"), create_binary_outputs(&[0.0, 0.1, 0.1, 0.2, 0.3, 0.4]));
    let choose = |metric| {
        choose_threshold(&create_schema(&[&truth]), &truth, outputs.view(), None, 0, metric)
    };
    let chosen = choose(Metric::BalancedAccuracy).unwrap();
    assert_close([chosen.probability, chosen.score], &[0.15, 0.875]);
    // Accuracy is equal at 0.15 and 0.35.
    assert_close([choose(Metric::Accuracy).unwrap().probability], &[0.35]);
    assert!(choose(Metric::Auc).unwrap_err().to_string().contains("metric is auc"));
}

#[test]
fn no_threshold_is_better_than_the_chosen_one() {
    for seed in 0..60 {
        let (mut random, class_count) = (Random::new(seed), 2 + seed as usize % 2);
        let truth = Column::categorical(
            (0..30).map(|row| Some(if row < 3 { row } else { random.below(3) } % class_count)),
        );
        let mut outputs =
            Array2::from_shape_fn((30, class_count), |(_, class)| (random.below(4) + class) as f64);
        outputs.rows_mut().into_iter().for_each(|mut row| row /= row.sum());
        let weights = Vec::from_iter((0..30).map(|_| 0.5 + random.unit()));
        let rows = Vec::from_iter(
            (0..class_count).map(|_| Vec::from_iter((0..class_count).map(|_| random.unit()))),
        );
        let (schema, costs) = (create_schema(&[&truth]), CostMatrix::new(rows).unwrap());
        let objectives: [ThresholdObjective<'_>; 3] =
            [Metric::Accuracy.into(), Metric::BalancedAccuracy.into(), (&costs).into()];
        for objective in objectives {
            let compute_utility = |probability: f64| {
                let rule = DecisionRule::Threshold { class: 1, probability };
                let classes =
                    outputs.rows().into_iter().map(|row| rule.select_class(&row.to_vec()) as u32);
                let predicted = Column::Categorical {
                    levels: schema.classes().unwrap().clone(),
                    codes: classes.collect(),
                };
                let matrix = ConfusionMatrix::new(&truth, &predicted, Some(&weights)).unwrap();
                match objective {
                    ThresholdObjective::Costs(costs) => -matrix.compute_mean_cost(costs),
                    ThresholdObjective::Metric(Metric::Accuracy) => {
                        accuracy(&truth, &predicted, Some(&weights)).unwrap()
                    }
                    ThresholdObjective::Metric(_) => matrix.balanced_accuracy(),
                }
            };
            let chosen =
                choose_threshold(&schema, &truth, outputs.view(), Some(&weights), 1, objective)
                    .unwrap();
            let best = (0..=200)
                .map(|step| compute_utility(f64::from(step) / 200.0))
                .fold(f64::MIN, f64::max);
            assert_close(
                [compute_utility(chosen.probability).abs(), chosen.score],
                &[best.abs(); 2],
            );
        }
    }
}

#[test]
fn threshold_counts_and_gains_match_a_worked_example() {
    let curve =
        ThresholdCurve::new(&create_classes("aabbb"), &[0.9, 0.5, 0.5, 0.5, 0.1], "a", None)
            .unwrap();
    let precisions = Vec::from_iter(curve.points().iter().map(ThresholdCounts::precision));
    assert_eq!(precisions, [None, Some(1.0), Some(0.5), Some(0.4)]);
    let counts = curve.get_counts(0.5);
    assert_close(
        [counts.recall(), counts.selected_fraction(), counts.lift().unwrap(), counts.accuracy()],
        &[1.0, 0.8, 1.25, 0.6],
    );
    assert_eq!(curve.get_counts(0.95).lift(), None);
    assert_close(
        [0.0, 0.2, 0.5, 1.0].map(|fraction| curve.compute_gain(fraction)),
        &[0.0, 0.5, 0.75, 1.0],
    );
}

#[test]
fn calibration_bins_keep_ties_together() {
    let scores = [0.1, 0.1, 0.1, 0.1, 0.6, 0.8, f64::NAN];
    let bins = compute_calibration_bins(&create_classes("bbbaaba"), &scores, "a", None, 3).unwrap();
    let values =
        bins.iter().flat_map(|bin| [bin.mean_probability, bin.positive_fraction, bin.weight]);
    assert_close(values, &[0.1, 0.25, 4.0, 0.7, 0.5, 2.0]);
}

#[test]
fn a_class_that_is_never_predicted_has_no_precision() {
    let matrix =
        ConfusionMatrix::new(&create_classes("aab"), &create_classes("aaa"), None).unwrap();
    assert_eq!(matrix.list_never_predicted_classes(), [1]);
    assert_eq!([0, 1].map(|class| matrix.get_defined_precision(class)), [Some(2.0 / 3.0), None]);
}
