//! Each pruning method on a fully grown tree of noisy labels.
#![allow(missing_docs, reason = "criterion's macros define undocumented functions")]

use arboret_data::{Dataset, Random};
use arboret_prune::{self as prune, Cost, Path, Pruning};
use arboret_tree::TreeParams;
use criterion::{Criterion, criterion_group, criterion_main};
use ndarray::Array2;

fn generate_noisy_dataset(seed: u64) -> Dataset<'static> {
    let mut random = Random::new(seed);
    let x = Array2::from_shape_fn((20_000, 10), |_| random.unit());
    let y: Vec<_> = x.rows().into_iter().map(|row| row[0] * row[1] > random.unit() / 2.0).collect();
    Dataset::classification(x, y).unwrap()
}

fn prune(criterion: &mut Criterion) {
    let (data, validation, params) =
        (generate_noisy_dataset(0), generate_noisy_dataset(1), TreeParams::cart());
    let tree = params.fit(&data).unwrap();
    let path = Path::new(&tree, Cost::Impurity);
    criterion
        .bench_function("path", |bench| bench.iter(|| Path::new(&tree, Cost::Impurity)))
        .bench_function("prune at alpha", |bench| bench.iter(|| path.prune(1e-4)))
        .bench_function("reduced error", |bench| {
            bench.iter(|| prune::reduced_error(&tree, &validation));
        })
        .bench_function("error based", |bench| {
            bench.iter(|| prune::error_based(&tree, &data, Pruning::DEFAULT_CONFIDENCE, true));
        })
        .bench_function("mdl", |bench| bench.iter(|| prune::mdl(&tree)))
        .bench_function("depth curve", |bench| {
            bench.iter(|| prune::depth_curve(&params, &data, Pruning::DEFAULT_FOLDS, &()));
        });
}

criterion_group!(benches, prune);
criterion_main!(benches);
