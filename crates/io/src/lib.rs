//! Reads tables into datasets, and writes results safely.
//!
//! The encoding, delimiter, header and number format are detected. Where one is ambiguous, the
//! reader does not guess: it returns an [`Error`] that names the line, the column and the option
//! that resolves it. Column types are inferred from the cells in training, and taken from the
//! model's schema afterwards.
//!
//! ```
//! use arboret_io::ReadOptions;
//!
//! let file = "size;colour;ripe\n1,5;red;yes\n2,25;green;no\nNA;red;yes\n";
//! let data = ReadOptions::default().read("fruit.csv", file.as_bytes())?.target("ripe")?;
//! assert_eq!(data.features().row(1), [2.25, 0.0]);
//!
//! let new = ReadOptions::default().read("new.csv", "Colour,Size\nred,3\n".as_bytes())?;
//! assert_eq!(new.rows(data.schema())?.row(0), [3.0, 1.0]);
//! # Ok::<(), arboret_io::Error>(())
//! ```
//!
//! Delimited text, ARFF and libsvm are always read. The features `parquet` and `xlsx` add those formats, and `arrow`
//! adds record batches in memory.
//!
//! `source` turns a file into blocks of cells, and `gather` turns blocks into typed columns, in
//! parallel. [`arboret_data::encoder`] interprets them. This crate adds only what is particular
//! to files: the roles of columns, the exclusion of identifiers, and line numbers in errors.
//! `spill` moves a training table to scratch files if it exceeds a memory limit.

#[cfg(feature = "arrow")]
pub mod arrays;
mod column_error;
mod costs;
mod error;
mod error_message;
mod fold_keys;
mod gather;
mod identifiers;
mod labelled;
mod lines;
mod matching;
mod note;
mod number_sequence;
mod observer;
mod option_name;
mod options;
mod output;
mod raw_column;
mod reader;
mod roles;
mod source;
mod sparse_datasets;
mod sparse_rows;
mod spill;
mod target;
mod training;
mod writer;

pub use arboret_data::encoder::{DateOrder, Decimal};
pub use costs::read_cost_matrix;
pub use error::{CostError, Error, ErrorKind, Result, UnsupportedTypeError};
pub use identifiers::LeftOut;
pub use matching::{Batch, Batches, MatchSummary};
pub use note::ReadNote;
pub use observer::ReadObserver;
pub use option_name::{OptionName, OptionRef};
pub use options::{OrdinalColumn, ReadOptions, Task, TrainOptions};
pub use output::OutputFile;
pub use reader::{Reader, read_csv};
pub use source::Layout;
pub use training::{ColumnSummary, Summary};
pub use writer::{CsvWriter, TableWriter};
