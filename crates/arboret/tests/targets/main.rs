//! The readers of trees with several targets, with medians or with clipped leaves.

mod datasets;
mod explaining;
#[cfg(feature = "export")]
mod exporting;
mod monotonic;
mod predicting;
mod pruning;

use arboret::data::{Column, Dataset, Random, Table};
use arboret::impurity::{MedianMoments, PoissonMoments};
use arboret::tree::model::SummaryBuffer;
use arboret::tree::{Missing, Rule, Split, Stats, TreeBuilder};
use arboret::{Criterion, Tree};

const CRITERIA: [Criterion; 4] =
    [Criterion::SquaredError, Criterion::AbsoluteError, Criterion::Poisson, Criterion::Gini];

/// Weighted rows of the features `a`, `b` and `c`. Target `t{i}` is positive, or has `i + 2` classes.
fn generate_dataset(seed: u64, criterion: &Criterion, target_count: usize) -> Dataset<'static> {
    const ROW_COUNT: usize = 90;
    let mut random = Random::new(seed);
    let features = [(); 3].map(|()| Vec::from_iter((0..ROW_COUNT).map(|_| random.unit())));
    let names = Vec::from_iter((0..target_count).map(|index| format!("t{index}")));
    let mut columns = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let values = features[index % 3].iter().map(|x| 0.1 + 4.0 * x + 2.0 * random.unit());
        columns.push((
            name.as_str(),
            match criterion.is_regression() {
                true => Column::Numeric(values.collect()),
                false => {
                    Column::categorical(values.map(|y| Some((y / 1.5) as usize % (index + 2))))
                }
            },
        ));
    }
    columns.extend(["a", "b", "c"].into_iter().zip(features.map(Column::Numeric)));
    let weights = Vec::from_iter((0..ROW_COUNT).map(|_| 0.5 + random.unit()));
    Table::new(columns).unwrap().targets(&names).unwrap().with_weights(weights).unwrap()
}

/// A complete tree that halves the rows by the features in turn, whatever the targets are.
fn build_tree(data: &Dataset<'_>, criterion: &Criterion, max_depth: usize) -> Tree {
    let mut builder = TreeBuilder::new(data.schema().clone(), criterion.clone()).unwrap();
    let mut stack = vec![(0, 0, Vec::from_iter(0..data.n_rows()))];
    while let Some((node, depth, mut rows)) = stack.pop() {
        let buffer = summarize_rows(data, criterion, &rows);
        let summary = buffer.to_summary(rows.len());
        if depth == max_depth {
            builder.leaf(node, summary).unwrap();
            continue;
        }
        let get_value = |row: usize| data.features().get(row, depth % 3);
        rows.sort_by(|&a, &b| get_value(a).total_cmp(&get_value(b)));
        let right = rows.split_off(rows.len() / 2);
        let rule = Rule::Threshold(get_value(rows[rows.len() - 1]));
        let split = Split { feature: depth % 3, rule, missing: Missing::Branch(0) };
        let first = builder.split(node, &split).unwrap().start;
        let medians = Vec::from_iter(summary.targets().filter_map(|target| target.median()));
        builder.set_medians(node, &medians).unwrap();
        stack.extend([(first, depth + 1, rows), (first + 1, depth + 1, right)]);
    }
    builder.finish().unwrap()
}

fn summarize_rows(data: &Dataset<'_>, criterion: &Criterion, rows: &[usize]) -> SummaryBuffer {
    let mut buffer = SummaryBuffer::new(data.schema().clone());
    for target in data.targets() {
        let mut pairs =
            Vec::from_iter(rows.iter().map(|&row| (target.get_value(row), data.weight(row))));
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (codes, weights): (Vec<u32>, Vec<f64>) = (pairs.chunk_by(|a, b| a.0 == b.0))
            .map(|group| (group[0].0 as u32, group.iter().map(|pair| pair.1).sum::<f64>()))
            .unzip();
        let pairs = pairs.iter().copied();
        buffer.push(match criterion {
            Criterion::SquaredError => Stats::Numbers(pairs.collect()),
            Criterion::AbsoluteError => Stats::Median(MedianMoments::from_sorted(pairs)),
            Criterion::Poisson => Stats::Poisson(PoissonMoments::from_weighted_values(pairs)),
            _ => Stats::Classes { codes: &codes, weights: &weights },
        });
    }
    buffer
}

/// A dataset and a tree of depth 3 for each criterion, with one, two and three targets.
fn generate_cases() -> impl Iterator<Item = (Dataset<'static>, Tree)> {
    CRITERIA.into_iter().flat_map(|criterion| {
        (1..=3).map(move |target_count| {
            let data = generate_dataset(target_count as u64, &criterion, target_count);
            let tree = build_tree(&data, &criterion, 3);
            (data, tree)
        })
    })
}

/// The loss that pruning minimises, by its definition.
fn compute_mean_loss(tree: &Tree, data: &Dataset<'_>) -> f64 {
    let (mut sum, mut total) = (0.0, 0.0);
    for (truth, predicted) in data.targets().iter().zip(tree.predict_targets(data).unwrap()) {
        for row in 0..data.n_rows() {
            let (y, prediction) = (truth.get_value(row), predicted.get_value(row));
            let loss = match tree.criterion() {
                Criterion::SquaredError => (y - prediction).powi(2),
                Criterion::AbsoluteError => (y - prediction).abs(),
                Criterion::Poisson => y * (y / prediction).ln() - y + prediction,
                _ => f64::from(truth.label(row) != predicted.label(row)),
            };
            (sum, total) = (sum + data.weight(row) * loss, total + data.weight(row));
        }
    }
    sum / total
}

#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= 1e-10, "{actual} is not {expected}");
}

#[track_caller]
fn assert_fails<T>(result: Result<T, impl ToString>, expected: &str) {
    let message = result.err().expect("the call must fail").to_string();
    assert!(message.contains(expected), "{expected:?} is not in {message:?}");
}
