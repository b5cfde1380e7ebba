//! Random inputs against the definitions.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use arboret_impurity::scan::ClassSquares;
use arboret_impurity::*;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// Lists of eight multiples of 1/64 below 4; a few are zero, but never the first.
fn lists(seed: u64) -> impl Iterator<Item = [f64; 8]> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..300).map(move |_| {
        std::array::from_fn(|index| {
            f64::from((random.next_u32() % 300).saturating_sub(50).max(u32::from(index == 0)))
                / 64.0
        })
    })
}

fn weighted_values() -> impl Iterator<Item = Vec<(f64, f64)>> {
    lists(1).zip(lists(2)).map(|(values, weights)| values.into_iter().zip(weights).collect())
}

#[test]
fn class_measures_match_their_definitions_at_any_scale() {
    for counts in lists(0) {
        let total: f64 = counts.iter().sum();
        let proportions = counts.map(|count| count / total);
        let squares: f64 = proportions.iter().map(|p| p * p).sum();
        let bits = -proportions.iter().map(|p| p.powf(*p)).product::<f64>().log2();
        for scale in [1.0, 1e-200, 1e200] {
            let scaled = counts.map(|count| count * scale);
            assert_abs_diff_eq!(gini(&scaled), 1.0 - squares, epsilon = 1e-12);
            assert_abs_diff_eq!(entropy(&scaled), bits, epsilon = 1e-12);
        }
    }
}

#[test]
fn information_gain_is_mutual_information() {
    for (left, right) in lists(3).zip(lists(4)) {
        let parent: [f64; 8] = std::array::from_fn(|class| left[class] + right[class]);
        let branches = [left, right].map(|counts| Branch::of_classes(&counts, entropy));
        let information = split_information(&branches.map(|branch| branch.weight));
        let mutual = entropy(&parent) + information - entropy(&[left, right].concat());
        let gain = gain(entropy(&parent), branches);
        assert_abs_diff_eq!(gain, mutual, epsilon = 1e-12);
        assert!((0.0..=1.0 + 1e-12).contains(&gain_ratio(gain, information)));
    }
}

#[test]
fn variance_matches_two_passes_under_any_offset() {
    for pairs in weighted_values() {
        let total: f64 = pairs.iter().map(|(_, w)| w).sum();
        let mean = pairs.iter().map(|(y, w)| w * y).sum::<f64>() / total;
        let expected = pairs.iter().map(|(y, w)| w * (y - mean).powi(2)).sum::<f64>() / total;
        for offset in [0.0, 1e8, -1e8] {
            let moved = pairs.iter().map(|&(y, w)| (y + offset, w));
            assert_relative_eq!(variance(moved.clone()), expected, max_relative = 1e-12);
            let mut running = Moments::default();
            moved.for_each(|(y, w)| running.add(y, w));
            assert_relative_eq!(running.variance(), expected, max_relative = 1e-6);
            assert_relative_eq!(running.mean, mean + offset, max_relative = 1e-12);
        }
    }
}

#[test]
fn the_parts_of_any_cut_merge_into_the_whole() {
    for pairs in weighted_values() {
        let whole: Moments = pairs.iter().copied().collect();
        for boundary in 0..=pairs.len() {
            let [left, right] = [&pairs[..boundary], &pairs[boundary..]]
                .map(|part| Moments::from_iter(part.iter().copied()));
            let merged = left.merge(right);
            assert_relative_eq!(merged.weight, whole.weight);
            assert_relative_eq!(merged.mean, whole.mean, max_relative = 1e-12);
            assert_relative_eq!(merged.squares, whole.squares, max_relative = 1e-12);
            let between = variance([(left.mean, left.weight), (right.mean, right.weight)]);
            assert_abs_diff_eq!(
                gain(whole.variance(), [left.into(), right.into()]),
                between,
                epsilon = 1e-12
            );
        }
    }
}

#[test]
fn merging_is_exact_with_an_empty_side_or_an_equal_mean() {
    for [weight, other, ..] in lists(5) {
        let some = Moments { weight, mean: 0.1, squares: 0.7 };
        assert_eq!(some.merge(Moments::default()), some);
        assert_eq!(Moments::default().merge(some), some);
        let merged = some.merge(Moments { weight: other, mean: 0.1, squares: 0.0 });
        assert_eq!(merged, Moments { weight: weight + other, ..some });
    }
}

#[test]
fn class_squares_match_the_deviations_up_to_the_largest_weight() {
    for (proportions, unit) in lists(5).zip([3.0, 1e4, 6e7].into_iter().cycle()) {
        let totals = proportions.map(|proportion| 1 + (proportion * unit) as i64);
        let lefts: Vec<i64> =
            (1..).zip(totals).map(|(part, total)| total / (1 + part % 3)).collect();
        let mut squares = ClassSquares::default();
        squares.reset(totals);
        for (class, &left) in lefts.iter().enumerate() {
            squares.add_weight(class, totals[class]);
            squares.add_weight(class, left - totals[class]);
        }
        let (left, total) = (lefts.iter().sum::<i64>(), totals.iter().sum::<i64>());
        let square = |(own, all): (&i64, i64)| ((own * total - all * left) as f64).powi(2);
        let expected: f64 = lefts.iter().zip(totals).map(square).sum();
        assert_eq!(squares.get_weight_and_squares().0, left as f64);
        assert_relative_eq!(squares.get_weight_and_squares().1, expected, max_relative = 1e-14);
    }
}
