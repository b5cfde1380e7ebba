//! Batch and single-row prediction with an ensemble of random trees.
#![allow(missing_docs, reason = "criterion's macros define undocumented functions")]

#[path = "../tests/kernel/random_trees.rs"]
#[allow(dead_code, reason = "the tests use the other split kinds")]
mod random_trees;

use arboret_model::Ensemble;
use arboret_model::data::Random;
use criterion::{Criterion, criterion_group, criterion_main};
use random_trees::SplitKind::{Bitmap, List, Mask, Threshold};
use random_trees::{create_rows, create_schema, create_tree};

fn bench_prediction(criterion: &mut Criterion) {
    let (schema, random) = (create_schema(3, 0), &mut Random::new(0));
    let rows = create_rows(&schema, 10_000, &[], random);
    let (row, mut output) = (rows.row(0).to_vec(), [0.0; 3]);
    for (name, kinds) in [("numeric", &[Threshold; 2][..]), ("categorical", &[List, Mask, Bitmap])]
    {
        let trees = (0..100).map(|_| create_tree(&schema, kinds, 2_000, random));
        let ensemble = Ensemble::new(trees.collect()).unwrap();
        let mut group = criterion.benchmark_group(name);
        group.bench_function("outputs", |bench| bench.iter(|| ensemble.outputs(&rows)));
        group.bench_function("predict", |bench| bench.iter(|| ensemble.predict(&rows)));
        group.bench_function("predict row", |bench| {
            bench.iter(|| ensemble.predict_row(&row, &mut output))
        });
        group.finish();
    }
}

criterion_group!(benches, bench_prediction);
criterion_main!(benches);
