//! Building a dataset, splitting it and scoring predictions, on 100,000 rows.

use arboret_data::{Column, Dataset, Input, Random, Table, folds, metrics};
use criterion::Criterion;
use ndarray::Array2;

const ROWS: usize = 100_000;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut random = Random::new(0);
    let x = Array2::from_shape_simple_fn((ROWS, 16), || random.unit());
    let mut draw_labels = || (0..ROWS).map(|_| random.below(26)).collect::<Vec<_>>();
    let labels = draw_labels();
    let [truth, predicted] =
        [&labels, &draw_labels()].map(|labels| Column::categorical(labels.iter().map(Some)));
    let numbers = Column::Numeric(x.column(0).to_vec());
    let table =
        Table::new([("class", truth.clone()), ("level", predicted.clone()), ("number", numbers)])
            .unwrap();
    let data = table.clone().target("class").unwrap();

    criterion
        .bench_function("dataset from an array", |b| {
            b.iter(|| Dataset::classification(x.view(), &labels).unwrap())
        })
        .bench_function("table into a schema", |b| b.iter(|| table.rows(data.schema()).unwrap()))
        .bench_function("five folds", |b| {
            b.iter(|| folds::k_folds(&truth, 5, 0).unwrap().collect::<Vec<_>>())
        })
        .bench_function("confusion matrix", |b| {
            b.iter(|| metrics::ConfusionMatrix::new(&truth, &predicted, None).unwrap())
        })
        .bench_function("roc curve", |b| {
            b.iter(|| metrics::RocCurve::new(&truth, x.column(0), "0", None).unwrap())
        })
        .final_summary();
}
