//! Times predictions in batches of several sizes, as `harness/worker.py` does for the peers.

use anyhow::Result;
use arboret::data::Random;
use arboret::ndarray::{Array2, Axis};
use serde_json::{Value, json};

use crate::{Arrays, Job, fit, measure_time};

pub fn measure(job: &Job) -> Result<Value> {
    let (arrays, test) = (Arrays::read(job, "train")?, job.read_array::<Array2<f32>>("test_x")?);
    let (model, fit) = fit(job, || arrays.to_dataset())?;
    let seconds = job.get_text("seconds")?.parse()?;
    let mut result = json!({ "fit": fit });
    model.predict(&test)?;

    for size in job.get_text("sizes")?.split(',') {
        let size: usize = size.parse()?;
        let mut random = Random::new(0);
        let draws: Vec<usize> = (0..size).map(|_| random.below(test.nrows())).collect();
        let rows = if size > test.nrows() { test.select(Axis(0), &draws) } else { test.clone() };
        let batches: Vec<_> = rows.exact_chunks((size, test.ncols())).into_iter().collect();
        result[format!("labels {size}")] =
            measure_median_time(&batches, seconds, |batch| Ok(model.predict(batch)?))?.into();
        if model.schema().classes().is_some() {
            result[format!("probabilities {size}")] =
                measure_median_time(&batches, seconds, |batch| Ok(model.predict_proba(batch)?))?
                    .into();
        }
    }

    let values: Vec<f64> = test.iter().map(|&value| value.into()).collect();
    let rows: Vec<&[f64]> = values.chunks(test.ncols()).collect();
    let mut out = vec![0.0; model.schema().n_outputs()];
    result["row"] =
        measure_median_time(&rows, seconds, |row| Ok(model.predict_row(row, &mut out)?))?.into();
    Ok(result)
}

/// The median duration of `call` in seconds, cycling through `inputs` for `seconds` in total.
fn measure_median_time<I, T>(
    inputs: &[I],
    mut seconds: f64,
    mut call: impl FnMut(&I) -> Result<T>,
) -> Result<f64> {
    let mut times = Vec::new();
    for input in inputs.iter().cycle() {
        let (_, time) = measure_time(|| call(input))?;
        times.push(time);
        seconds -= time;
        if seconds <= 0.0 {
            break;
        }
    }
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}
