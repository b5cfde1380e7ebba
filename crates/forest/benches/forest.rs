//! Fitting and running a forest.
#![allow(missing_docs, reason = "criterion's macros define undocumented functions")]

use arboret_forest::ForestParams;
use arboret_forest::data::{Dataset, Random};
use criterion::{Criterion, criterion_group, criterion_main};
use ndarray::Array2;

fn forest(criterion: &mut Criterion) {
    let mut random = Random::new(0);
    let x = Array2::from_shape_fn((5_000, 20), |_| random.unit());
    let y = x.rows().into_iter().map(|row| row[0] * row[1] > random.unit() / 2.0);
    let data = Dataset::classification(x.view(), y).unwrap();
    for (name, params) in
        [("forest", ForestParams::new()), ("extra trees", ForestParams::extra_trees())]
    {
        criterion.bench_function(&format!("fit {name}"), |bench| bench.iter(|| params.fit(&data)));
    }
    let (forest, row, mut out) =
        (ForestParams::new().fit(&data).unwrap(), x.row(0).to_vec(), [0.0; 2]);
    criterion.bench_function("predict batch", |bench| bench.iter(|| forest.predict(&x)));
    criterion
        .bench_function("predict row", |bench| bench.iter(|| forest.predict_row(&row, &mut out)));
}

criterion_group!(benches, forest);
criterion_main!(benches);
