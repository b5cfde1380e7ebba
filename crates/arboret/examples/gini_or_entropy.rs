//! Compares Gini with entropy on a small and a large table. Run it with `--release`.

use std::time::Instant;

use arboret::{Criterion, Dataset, TreeParams};

const DATASETS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/datasets");
const FOLDS: usize = 10;

fn main() -> arboret::Result<()> {
    println!("table     rows  criterion  nodes  accuracy  fit (ms)");
    for (table, target) in [("iris", "species"), ("letter", "letter")] {
        let data = arboret::read_csv(format!("{DATASETS}/{table}.csv"))?.target(target)?;
        for criterion in [Criterion::Gini, Criterion::Entropy] {
            let (name, params) = (criterion.name(), TreeParams::cart().criterion(criterion));
            // Cross-validate first, so that the timed fit excludes warm-up.
            let accuracy = cross_validate(&params, &data)?;
            let start = Instant::now();
            let nodes = params.fit(&data)?.n_nodes();
            let (rows, time) = (data.n_rows(), start.elapsed().as_secs_f64() * 1e3);
            println!("{table:7} {rows:6}  {name:9} {nodes:6}  {accuracy:8.4}  {time:8.2}");
        }
    }
    println!("\nNodes and time are of one full tree; accuracy is the mean of {FOLDS} folds.");
    Ok(())
}

fn cross_validate(params: &TreeParams, data: &Dataset<'_>) -> arboret::Result<f64> {
    let mut total = 0.0;
    for fold in 0..FOLDS {
        let (test, train): (Vec<_>, Vec<_>) =
            (0..data.n_rows()).partition(|row| row % FOLDS == fold);
        total += params.fit(&data.select(&train)?)?.score(&data.select(&test)?)?;
    }
    Ok(total / FOLDS as f64)
}
