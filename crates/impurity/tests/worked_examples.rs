//! Figures that can be checked by hand.

use approx::assert_abs_diff_eq;
use arboret_impurity::*;

#[track_caller]
fn assert_rounds_to(actual: f64, printed: f64) {
    assert_abs_diff_eq!(actual, printed, epsilon = 5e-5);
}

#[test]
fn gini_of_six_rows() {
    for (first, expected) in [(0.0, 0.0), (1.0, 0.2778), (2.0, 0.4444), (3.0, 0.5)] {
        assert_rounds_to(gini(&[first, 6.0 - first]), expected);
    }
}

#[test]
fn gini_of_equal_classes() {
    for classes in 1..50 {
        assert_abs_diff_eq!(gini(&vec![3.0; classes]), 1.0 - 1.0 / classes as f64, epsilon = 1e-14);
    }
}

#[test]
fn a_split_of_two_classes() {
    let parent = gini(&[7.0, 5.0]);
    let branches = [[5.0, 1.0], [2.0, 4.0]].map(|counts| Branch::of_classes(&counts, gini));
    assert_rounds_to(parent, 0.4861);
    assert_rounds_to(split_impurity(branches), 0.3611);
    assert_rounds_to(gain(parent, branches), 0.125);
}

#[test]
fn a_split_of_three_classes() {
    let parent = gini(&[60.0, 25.0, 15.0]);
    let branches =
        [[40.0, 8.0, 2.0], [20.0, 17.0, 13.0]].map(|counts| Branch::of_classes(&counts, gini));
    assert_rounds_to(parent, 0.555);
    assert_rounds_to(branches[0].impurity, 0.3328);
    assert_rounds_to(branches[1].impurity, 0.6568);
    assert_rounds_to(split_impurity(branches), 0.4948);
    assert_rounds_to(gain(parent, branches), 0.0602);
}

#[test]
fn entropy_is_in_bits() {
    for (outcomes, bits) in [(4, 2.0), (8, 3.0), (10, std::f64::consts::LOG2_10)] {
        assert_rounds_to(entropy(&vec![1.0; outcomes]), bits);
    }
    let uneven = entropy(&[1.0 / 6.0, 1.0 / 6.0, 0.5, 1.0 / 6.0]);
    assert_rounds_to(uneven, 1.7925);
    assert_rounds_to(entropy(&[1.0; 4]) - uneven, 0.2075);
}

/// Texture in Zhou's watermelon table.
#[test]
fn gain_ratio_of_a_three_way_split() {
    let branches =
        [[7.0, 2.0], [1.0, 4.0], [0.0, 3.0]].map(|counts| Branch::of_classes(&counts, entropy));
    let gain = gain(entropy(&[8.0, 9.0]), branches);
    let information = split_information(&branches.map(|branch| branch.weight));
    assert_rounds_to(gain, 0.3806);
    assert_rounds_to(information, 1.4466);
    assert_rounds_to(gain_ratio(gain, information), 0.2631);
}

#[test]
fn nothing_and_purity_score_positive_zero() {
    let scores = [
        gini(&[]),
        gini(&[0.0, 0.0]),
        gini(&[0.0, 0.3]),
        entropy(&[]),
        entropy(&[0.0, 0.0]),
        entropy(&[0.0, 0.3]),
        variance([]),
        variance([(4.0, 0.0)]),
        variance([(0.1, 0.3); 7]),
        split_impurity([]),
        split_impurity([Branch::of_classes(&[], gini)]),
        gain(0.5, []),
        gain_ratio(0.0, split_information(&[5.0, 0.0])),
    ];
    assert_eq!(scores.map(f64::to_bits), [0; 13]);
}

#[test]
fn a_nearly_pure_node_keeps_its_digits() {
    approx::assert_relative_eq!(gini(&[1.0, 1e-20]), 2e-20, epsilon = 0.0, max_relative = 1e-12);
}
