//! Writing a large tree in full.
#![allow(missing_docs, reason = "criterion's macros define undocumented functions")]

use arboret_data::{Dataset, Random};
use arboret_export::{Figure, Options, to_json};
use arboret_tree::TreeParams;
use criterion::{Criterion, criterion_group, criterion_main};
use ndarray::Array2;

fn figures(criterion: &mut Criterion) {
    let mut random = Random::new(1);
    let x = Array2::from_shape_simple_fn((10_000, 10), || random.unit());
    let labels = x.rows().into_iter().map(|row| (row.sum() + random.unit()) as u8 % 3);
    let data = Dataset::classification(x.view(), labels).unwrap();
    let tree = TreeParams::cart().fit(&data).unwrap();
    let options = Options { max_depth: Some(usize::MAX), ..Options::default() };
    let new = || Figure::new(&tree, &options).unwrap();
    let figure = new();
    criterion.bench_function("shortened thresholds", |bench| bench.iter(|| new().for_rows(&data)));
    criterion.bench_function("text", |bench| bench.iter(|| figure.text()));
    criterion.bench_function("rules", |bench| bench.iter(|| figure.rules()));
    criterion.bench_function("DOT", |bench| bench.iter(|| figure.dot()));
    criterion.bench_function("SVG", |bench| bench.iter(|| figure.svg()));
    criterion.bench_function("JSON", |bench| bench.iter(|| to_json(std::slice::from_ref(&tree))));
}

criterion_group!(benches, figures);
criterion_main!(benches);
