//! The sums and the bound of each bin, against a scan of the sorted rows.

use arboret_data::Random;
use arboret_model::Criterion;
use fearless_simd::{Level, Simd, dispatch};

use super::HistogramBuilder;
use crate::node_rows::{NodeRows, OptionalColumns, pack_class_count};
use crate::objective::{
    AnyObjective, ChannelLayout, INVALID_GAIN, LeafLimits, Scorer, StridedSums,
};
use crate::search::bins::{Bins, RankRange};
use crate::simd::buffer::PADDING;
use crate::simd::lanes::LANES;

const ROW_COUNT: usize = 400;
const MAX_RANK: usize = 3_000;

/// `class_count` is 1 for regression, whose targets are skewed and include zeros.
fn generate_rows(random: &mut Random, class_count: usize, has_weights: bool) -> NodeRows {
    let mut rows = NodeRows::default();
    rows.reset(ROW_COUNT, OptionalColumns { has_weights, has_values: class_count == 1 });
    for index in 0..ROW_COUNT {
        let class = (index * index * class_count / (ROW_COUNT * ROW_COUNT)) as u32;
        rows.packed_class_counts[index] = pack_class_count(class, 1 + random.below(3) as u32);
        if has_weights {
            rows.weights[index] = 0.01 + random.unit().powi(3) * 10.0;
        }
        if class_count == 1 {
            rows.values[index] = (random.unit().powi(4) * 50.0).floor();
        }
    }
    rows.total_weight = (0..ROW_COUNT).map(|index| rows.get_weight(index)).sum();
    rows
}

/// The sum of each channel over the rows of rank ≤ `max_left_rank`.
fn sum_left_side(scorer: &Scorer, ranks: &[i32], max_left_rank: i64) -> Vec<f64> {
    let (targets, mut sums) = (&scorer.targets, vec![0; scorer.targets.channel_count + 1]);
    for index in (0..ROW_COUNT).filter(|&index| i64::from(ranks[index]) <= max_left_rank) {
        match targets.layout {
            ChannelLayout::ClassWeights => {
                sums[targets.channels[index] as usize] += targets.weights[index]
            }
            ChannelLayout::WeightAndValue => {
                sums[0] += targets.weights[index];
                sums[1] += targets.values[index];
            }
        }
        sums[targets.channel_count] += 1;
    }
    sums[..scorer.totals.get_sum_count()].iter().map(|&sum| sum as f64).collect()
}

fn compute_gain<S: Simd>(simd: S, scorer: &Scorer, left_sums: &[f64]) -> f64 {
    let sums: Vec<f64> = left_sums.iter().flat_map(|&sum| [sum; LANES]).collect();
    let mut gains = [0.0; LANES];
    scorer.compute_gains(StridedSums { simd, sums: &sums, stride: LANES }, &mut gains);
    gains[0]
}

/// Checks every bin, and returns the maximum ratio of a gain to its bound.
fn check_histogram<S: Simd>(simd: S, criterion: &Criterion, class_count: usize, seed: u64) -> f64 {
    let mut random = Random::new(seed);
    let rows = generate_rows(&mut random, class_count, seed % 2 == 1);
    let mut scorer = Scorer::new(AnyObjective::new(criterion).unwrap());
    let limits = LeafLimits { min_row_count: 1 + seed as usize % 3, min_weight: 0.0 };
    scorer.load_node(simd, &rows, false, limits);
    let (pivot, pivot_fraction) = (1_000, [0.0, 0.0, 0.0, 0.0, 0.7][seed as usize % 5]);
    let generate_rank =
        |_| if random.unit() < pivot_fraction { pivot } else { random.below(MAX_RANK) as i32 };
    let ranks: Vec<i32> = (0..ROW_COUNT + PADDING).map(generate_rank).collect();
    let bins = Bins::new(RankRange { min: 0, max: MAX_RANK as i32 }, pivot, &scorer.targets);

    let (stride, mut builder) = (bins.get_channel_stride(), HistogramBuilder::default());
    let mut sums = vec![0.0; HistogramBuilder::count_channels(&scorer) * stride];
    builder.prepare_node(&scorer.targets);
    builder.build_histogram(simd, &scorer, &ranks, bins, &mut sums);
    let mut bounds = vec![0.0; bins.count];
    scorer.compute_bounds(StridedSums { simd, sums: &sums[LANES - 1..], stride }, &mut bounds);

    for bin in 0..bins.count {
        let expected = sum_left_side(&scorer, &ranks, bins.get_max_rank(bin));
        let actual = (0..expected.len()).map(|channel| sums[channel * stride + LANES + bin]);
        assert_eq!(Vec::from_iter(actual), expected, "{criterion}, seed {seed}, bin {bin}");
    }
    let (mut max_ratio, node_ranks) = (0.0, &ranks[..ROW_COUNT]);
    for &rank in node_ranks {
        let bin = bins.find_bin(rank);
        if node_ranks.iter().any(|&other| other > rank && bins.find_bin(other) == bin) {
            let gain = compute_gain(simd, &scorer, &sum_left_side(&scorer, &ranks, rank.into()));
            assert!(gain <= bounds[bin], "{criterion}, seed {seed}: {gain} > {}", bounds[bin]);
            if gain > INVALID_GAIN {
                max_ratio = f64::max(max_ratio, gain / bounds[bin]);
            }
        }
    }
    max_ratio
}

#[test]
fn a_bin_bounds_every_gain_inside_it_and_the_bound_is_nearly_attained() {
    let factors = [0.1, 3.0, 1.0].map(|factor| (String::new(), factor)).to_vec();
    let cases = [
        (Criterion::Gini, 2),
        (Criterion::Gini, 5),
        (Criterion::WeightedGini(factors), 3),
        (Criterion::Entropy, 2),
        (Criterion::Entropy, 4),
        (Criterion::SquaredError, 1),
        (Criterion::Poisson, 1),
    ];
    for (criterion, class_count) in cases {
        let ratios = (0..30).map(|seed| {
            dispatch!(Level::baseline(), simd => check_histogram(simd, &criterion, class_count, seed))
        });
        let max_ratio = ratios.fold(0.0, f64::max);
        assert!(max_ratio > 0.9, "{criterion}: {max_ratio}");
    }
}
