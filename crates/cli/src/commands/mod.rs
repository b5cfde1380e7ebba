//! One module per command, each with its `Args` and a `run`.

pub mod evaluate;
pub mod explain;
pub mod export;
pub mod importance;
pub mod neighbors;
pub mod predict;
pub mod report;
pub mod splits;
pub mod train;
pub mod tune;
