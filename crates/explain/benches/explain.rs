//! Each method on one forest.
#![allow(missing_docs, reason = "criterion's macros define undocumented functions")]

use arboret_data::{Dataset, Random};
use arboret_explain::{
    corrected_importance, oob_permutation_importance, partial_dependence, permutation_importance,
    shap,
};
use arboret_forest::ForestParams;
use criterion::{Criterion, criterion_group, criterion_main};
use ndarray::{Array2, s};

fn explain(criterion: &mut Criterion) {
    let mut random = Random::new(0);
    let x = Array2::from_shape_fn((5_000, 20), |_| random.unit());
    let y = x.rows().into_iter().map(|row| row[0] * row[1] > random.unit() / 2.0);
    let data = Dataset::classification(x.view(), y).unwrap();
    let forest = ForestParams::new().n_trees(50).fit(&data).unwrap();
    let (trees, few) = (forest.trees(), x.slice(s![..64, ..]));
    criterion
        .bench_function("shap", |bench| bench.iter(|| shap(trees, &few)))
        .bench_function("permutation", |bench| {
            bench.iter(|| permutation_importance(trees, &data, 1, 0))
        })
        .bench_function("out of bag", |bench| {
            bench.iter(|| oob_permutation_importance(&forest, &data, 0))
        })
        .bench_function("corrected", |bench| bench.iter(|| corrected_importance(&forest, &data)))
        .bench_function("dependence", |bench| {
            bench.iter(|| partial_dependence(trees, &data, 0, 20))
        });
}

criterion_group!(benches, explain);
criterion_main!(benches);
