//! Ranks and rows in scratch files. Every table is sorted by class and then by row index, as the rows
//! of a node are in memory.

mod class_writer;
mod column;
mod distribute;
mod features;
mod ranking;
mod records;
mod runs;
mod scan_plan;
mod tags;

pub use column::StoredColumn;
pub use distribute::{Destination, distribute_rows};
pub use features::DiskFeatures;
pub use records::Records;
pub use runs::{Run, merge_runs};
pub use scan_plan::ScanPlan;
pub use tags::{list_tagged_rows, retag_rows};
