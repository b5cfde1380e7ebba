//! Datasets that are larger than memory.
//!
//! [`Resources`] holds a memory limit and a directory for scratch files. A [`DiskDataset`] keeps its
//! targets and weights in memory, and its features in scratch files, from which trees are grown.
//!
//! ```
//! use arboret_data::Dataset;
//! use arboret_disk::{DiskDataset, Resources};
//! use ndarray::array;
//!
//! let resources = Resources::new().with_memory_limit("512M".parse()?);
//! let data = Dataset::regression(array![[1.0, 0.1], [2.0, 0.2]], &[3.0, 4.0])?;
//! let on_disk = DiskDataset::from_dataset(&data, &resources)?;
//! assert_eq!(on_disk.read_rows(1..2)?.row(0), [2.0, 0.2]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod any_dataset;
mod byte_size;
mod column;
mod cost;
mod dataset;
mod error;
mod feature_source;
#[cfg(any(not(unix), test))]
mod locked_file;
mod resources;
mod scratch_file;

pub use any_dataset::{AnyDataset, DatasetRef, split_range};
pub use byte_size::{ByteSize, ParseByteSizeError};
pub use column::DiskColumn;
pub use cost::{DiskCost, FitCost, TableShape};
pub use dataset::DiskDataset;
pub use error::{Error, Result};
pub use resources::Resources;
pub use scratch_file::{IoCounts, ScratchFile};
