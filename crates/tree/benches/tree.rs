//! Fitting and running one tree.
#![allow(missing_docs, reason = "criterion's macros define undocumented functions")]

#[path = "../tests/common/mod.rs"]
mod common;

use arboret_tree::TreeParams;
use common::{Weights, generate_table};
use criterion::{Criterion, criterion_group, criterion_main};

fn tree(criterion: &mut Criterion) {
    for (task, n_classes) in [("regression", 0), ("2 classes", 2), ("20 classes", 20)] {
        let data = generate_table(0, 20_000, n_classes, Weights::Unit);
        let fit = || TreeParams::cart().fit(&data).unwrap();
        criterion.bench_function(&format!("fit, {task}"), |bench| bench.iter(fit));
        let tree = fit();
        criterion.bench_function(&format!("predict, {task}"), |bench| {
            bench.iter(|| tree.predict(&data))
        });
    }
}

criterion_group!(benches, tree);
criterion_main!(benches);
