//! `arboret._core`: converts Python's arguments and arrays for the facade, and its errors back.
#![cfg(feature = "bindings")]

mod arrow_stream;
mod columns;
mod deciding;
mod direct_encoding;
mod encoding;
mod errors;
mod explaining;
mod exporting;
mod input;
mod labelled;
mod model;
mod numpy_arrays;
mod objects;
mod params;
mod proximities;
mod pruning;
mod quantiles;
mod reader_options;
mod resources;
mod sampling;
mod schema;
mod setting;
mod sparse;
mod tables;
mod threads;
mod training;
mod tree_arrays;
mod warnings;

use pyo3::prelude::*;

#[pymodule(name = "_core")]
fn core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("METRIC_NAMES", arboret::metrics::Metric::ALL.map(setting::format_option))?;
    module.add_class::<model::Model>()?;
    module.add_class::<sampling::TreeSampler>()?;
    module.add_class::<tables::TableReader>()?;
    module.add_class::<tables::TrainingTable>()?;
    schema::register(module)?;
    training::register(module)?;
    deciding::register(module)?;
    explaining::register(module)?;
    exporting::register(module)?;
    quantiles::register(module)?;
    proximities::register(module)?;
    tree_arrays::register(module)
}
