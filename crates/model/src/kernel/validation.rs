//! Checks the arguments of the builder. Each error completes the sentence "node N …".

use arboret_data::{Field, Levels, Schema};
use arboret_impurity::{Median, MedianMoments, Moments, PoissonMoments};

use crate::{Criterion, Missing, Rule, Split, Stats, Summary};

/// The limit on means and leaf values, low enough that their sums and squares stay finite.
const MAX_MAGNITUDE: f64 = 1e120;

/// Checks `split` against `schema`, and returns its number of branches.
#[inline(always)]
pub fn check_split(schema: &Schema, split: &Split) -> Result<usize, &'static str> {
    let Some(field) = schema.features().get(split.feature) else {
        return Err("tests a feature that is not in the schema");
    };
    let (is_valid, branch_count) = match (&split.rule, field.kind.levels().map(Levels::len)) {
        (Rule::Threshold(threshold), None) => (*threshold < f64::INFINITY, 2),
        (Rule::IsMissing, None) => (split.missing == Missing::Branch(1), 2),
        (Rule::Levels(codes), Some(cardinality)) => {
            (is_code_set(codes, cardinality) && split.missing != Missing::Fractional, 2)
        }
        (Rule::EachLevel, Some(cardinality)) => (cardinality > 0, cardinality),
        (Rule::EachListedLevel(codes), Some(cardinality)) => {
            let has_valid_length = (1..=Rule::MAX_LISTED_BRANCHES).contains(&codes.len());
            (has_valid_length && is_code_set(codes, cardinality), codes.len() + 1)
        }
        _ => (false, 0),
    };
    if !is_valid {
        Err("has a test that does not suit its feature")
    } else if matches!(split.missing, Missing::Branch(branch) if branch >= branch_count) {
        Err("routes missing values to a branch that it does not have")
    } else {
        Ok(branch_count)
    }
}

/// Checks the statistics of a leaf that has training rows.
#[inline(always)]
pub fn check_summary(
    schema: &Schema,
    criterion: &Criterion,
    summary: Summary<'_>,
) -> Result<(), &'static str> {
    let is_valid = match (summary.stats, schema.targets()) {
        (stats, [target]) => are_stats_valid(target, criterion, stats),
        (Stats::Targets(stats), targets) => {
            let is_valid = |(stats, target)| are_stats_valid(target, criterion, stats);
            (std::ptr::eq(stats.schema, schema) || stats.schema.targets() == targets)
                && stats.iter().zip(targets).all(is_valid)
        }
        _ => false,
    };
    (is_valid && summary.rows > 0).ok_or("has counts that do not suit the target")
}

#[inline(always)]
fn are_stats_valid(target: &Field, criterion: &Criterion, stats: Stats<'_>) -> bool {
    let is_weight = |weight: &f64| *weight > 0.0 && *weight < MAX_MAGNITUDE * MAX_MAGNITUDE;
    let are_valid = |moments: Moments| {
        is_weight(&moments.weight) && moments.mean.abs() < MAX_MAGNITUDE && moments.squares >= 0.0
    };
    match (stats, target.kind.levels()) {
        (Stats::Classes { codes, weights }, Some(classes)) => {
            codes.len() == weights.len()
                && is_code_set(codes, classes.len())
                && weights.iter().all(is_weight)
        }
        (Stats::Numbers(moments), None) => {
            *criterion == Criterion::SquaredError && are_valid(moments)
        }
        (Stats::Poisson(PoissonMoments { moments, half_deviance }), None) => {
            *criterion == Criterion::Poisson
                && are_valid(moments)
                && moments.mean >= 0.0
                && half_deviance >= 0.0
        }
        (Stats::Median(MedianMoments { moments, median }), None) => {
            *criterion == Criterion::AbsoluteError && are_valid(moments) && is_valid_median(&median)
        }
        _ => false,
    }
}

/// Checks the medians of an internal node.
pub fn check_medians(
    schema: &Schema,
    criterion: &Criterion,
    medians: &[Median],
) -> Result<(), &'static str> {
    let count = if *criterion == Criterion::AbsoluteError { schema.targets().len() } else { 0 };
    let is_valid = medians.len() == count && medians.iter().all(is_valid_median);
    is_valid.ok_or("has medians that do not suit the criterion or the targets")
}

fn is_valid_median(median: &Median) -> bool {
    median.value.abs() < MAX_MAGNITUDE && (0.0..f64::INFINITY).contains(&median.deviation)
}

/// Checks an explicit leaf value. Early stopping of votes relies on probabilities of at most 1,
/// and two-class SHAP values on their sum.
pub fn check_leaf_value(schema: &Schema, value: &[f64]) -> Result<(), &'static str> {
    const SUM_TOLERANCE: f64 = 1e-9;
    if value.len() != schema.n_outputs() {
        Err("has a value whose length is not the number of outputs")
    } else if schema.classes().is_none() {
        let is_valid = value.iter().all(|number| number.abs() < MAX_MAGNITUDE);
        is_valid.ok_or("has a value that is NaN or not within ±1e120")
    } else {
        let is_distribution = value.iter().all(|probability| (0.0..=1.0).contains(probability))
            && (0..schema.targets().len()).all(|target| {
                (value[schema.output_range(target)].iter().sum::<f64>() - 1.0).abs()
                    <= SUM_TOLERANCE
            });
        is_distribution.ok_or("has probabilities that are not from 0 to 1 with a sum of 1")
    }
}

/// Whether `codes` is non-empty, strictly ascending and less than `cardinality`.
fn is_code_set(codes: &[u32], cardinality: usize) -> bool {
    codes.last().is_some_and(|&last| (last as usize) < cardinality)
        && codes.is_sorted_by(|a, b| a < b)
}
