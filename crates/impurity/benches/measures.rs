//! The cost of each measure.

use std::hint::black_box;

use arboret_impurity::{entropy, gini, variance};
use criterion::Criterion;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for classes in [2, 26, 200] {
        let counts: Vec<f64> = (1..=classes).map(f64::from).collect();
        criterion
            .bench_function(&format!("gini/{classes}"), |b| b.iter(|| gini(black_box(&counts))));
        criterion.bench_function(&format!("entropy/{classes}"), |b| {
            b.iter(|| entropy(black_box(&counts)))
        });
    }
    let pairs: Vec<_> =
        (0..10_000).map(|row| (f64::from(row).sin(), f64::from(1 + row % 3))).collect();
    criterion.bench_function("variance/10000", |b| {
        b.iter(|| variance(black_box(&pairs).iter().copied()))
    });
    criterion.final_summary();
}
