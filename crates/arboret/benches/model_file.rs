//! Saving and loading forests of 20 trees on 10,000 rows.

use arboret::data::Random;
use arboret::ndarray::Array2;
use arboret::{Dataset, ForestParams, Model};
use criterion::{Criterion, Throughput};

fn main() -> arboret::Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    let mut random = Random::new(0);
    let x = Array2::from_shape_simple_fn((10_000, 12), || random.below(1000) as f64 / 100.0);
    let y: Vec<f64> = x.rows().into_iter().map(|row| row[0] * row[1] + random.unit()).collect();
    let classes = Dataset::classification(x.view(), y.iter().map(|y| *y as u32 / 10))?;

    for (task, data) in
        [("classification", classes), ("regression", Dataset::regression(x.view(), &y)?)]
    {
        let model = Model::from(ForestParams::new().n_trees(20).fit(&data)?);
        let bytes = model.to_bytes()?;
        let nodes = model.trees().iter().map(|tree| tree.n_nodes() as u64).sum();
        criterion
            .benchmark_group(task)
            .throughput(Throughput::Elements(nodes))
            .bench_function("to bytes", |b| b.iter(|| model.to_bytes().unwrap()))
            .bench_function("from bytes", |b| b.iter(|| Model::from_bytes(&bytes).unwrap()));
    }
    criterion.final_summary();
    Ok(())
}
