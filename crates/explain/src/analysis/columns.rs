//! Descriptive statistics of columns.

use arboret_data::cancellation::unwind_if_cancelled;
use arboret_data::metrics::argsort_descending;
use arboret_data::{Column, Dataset};
use arboret_tree::Tree;

const MAX_BINS: usize = 20;

/// A feature of a model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FeatureSummary {
    /// Its index in the model's schema.
    pub feature: usize,
    /// The number of splits on it, over all trees.
    pub split_count: usize,
    /// Its column, if there is a table.
    pub column: Option<ColumnSummary>,
}

/// The unweighted distribution of a column.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ColumnSummary {
    /// The number of missing values.
    pub missing_count: usize,
    /// The row counts of up to 20 bins: equal ranges of numbers, or the most frequent categories.
    pub histogram: Vec<f64>,
    /// What the bins cover.
    pub distribution: Distribution,
}

/// The values of a column.
#[derive(Clone, Debug, PartialEq)]
pub enum Distribution {
    /// A numeric column with no finite value.
    Empty,
    /// The finite values of a numeric column.
    Numeric {
        /// The minimum.
        min: f64,
        /// The median.
        median: f64,
        /// The maximum.
        max: f64,
    },
    /// The name of each bin's category, with its proportion of all rows, the largest first.
    Categorical(Vec<(String, f64)>),
}

impl ColumnSummary {
    /// Summarizes `column`.
    pub fn new(column: &Column) -> Self {
        let (histogram, distribution) = match column {
            Column::Numeric(values) => summarize_numbers(values),
            Column::Categorical { levels, codes } => summarize_categories(levels.names(), codes),
        };
        let missing_count = (0..column.len()).filter(|&row| column.is_missing(row)).count();
        Self { missing_count, histogram, distribution }
    }
}

/// Summarizes `features` of the trees' schema, in schema order.
pub fn summarize_features(
    trees: &[Tree],
    data: Option<&Dataset<'_>>,
    features: &[usize],
) -> Vec<FeatureSummary> {
    let fields = trees[0].schema().features();
    let mut split_counts = vec![0; fields.len()];
    for tree in trees {
        unwind_if_cancelled();
        let tested = (0..tree.n_nodes()).filter_map(|node| tree.feature(node));
        tested.for_each(|feature| split_counts[feature] += 1);
    }
    let summarize_feature = |&feature: &usize| {
        unwind_if_cancelled();
        let column = data.and_then(|data| {
            let index = data.schema().feature_index(&fields[feature].name).ok()?;
            Some(ColumnSummary::new(&data.column(index)))
        });
        FeatureSummary { feature, split_count: split_counts[feature], column }
    };
    let mut summaries: Vec<_> = features.iter().map(summarize_feature).collect();
    summaries.sort_unstable_by_key(|summary| summary.feature);
    summaries
}

/// The number of occurrences of each code that is less than `cardinality`.
pub fn count_categories(codes: impl Iterator<Item = u32>, cardinality: usize) -> Vec<f64> {
    let mut counts = vec![0.0; cardinality];
    codes
        .filter(|&code| (code as usize) < cardinality)
        .for_each(|code| counts[code as usize] += 1.0);
    counts
}

fn summarize_numbers(values: &[f64]) -> (Vec<f64>, Distribution) {
    let mut values: Vec<f64> = values.iter().copied().filter(|value| value.is_finite()).collect();
    let find_extreme = |select: fn(f64, f64) -> f64| values.iter().copied().reduce(select);
    let Some((min, max)) = find_extreme(f64::min).zip(find_extreme(f64::max)) else {
        return (Vec::new(), Distribution::Empty);
    };
    // For integers the width is an integer, so that every bin covers equally many of them.
    let (width, bin_count) = if values.iter().all(|value| value.fract() == 0.0) {
        let width = ((max - min + 1.0) / MAX_BINS as f64).ceil();
        (width, (((max - min) / width) as usize).min(MAX_BINS - 1) + 1)
    } else {
        ((max - min) / MAX_BINS as f64, MAX_BINS)
    };
    let mut histogram = vec![0.0; bin_count];
    for value in &values {
        histogram[(((value - min) / width) as usize).min(bin_count - 1)] += 1.0;
    }
    let [lower, upper] = [(values.len() - 1) / 2, values.len() / 2]
        .map(|rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1);
    (histogram, Distribution::Numeric { min, median: lower.midpoint(upper), max })
}

fn summarize_categories(names: &[String], codes: &[u32]) -> (Vec<f64>, Distribution) {
    let counts = count_categories(codes.iter().copied(), names.len());
    let frequent = argsort_descending(&counts).into_iter().take(MAX_BINS);
    let (histogram, proportions) = frequent
        .filter(|&code| counts[code] > 0.0)
        .map(|code| (counts[code], (names[code].clone(), counts[code] / codes.len() as f64)))
        .unzip();
    (histogram, Distribution::Categorical(proportions))
}
