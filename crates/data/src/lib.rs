//! Tables and datasets for decision trees: named numeric and categorical columns, missing
//! values, targets and row weights.
//!
//! A [`Table`] is named [`Column`]s. Choosing its target gives a [`Dataset`], whose [`Schema`]
//! a fitted model keeps. Any [`Input`] can be converted to that schema for
//! prediction. Arrays are borrowed. The [`encoder`] turns text and typed values into features.
//!
//! ```
//! use arboret_data::{Column, Dataset, Table};
//! use ndarray::array;
//!
//! let x = array![[1.0, 0.5], [2.0, f64::NAN]];
//! let from_array = Dataset::classification(x.view(), &["no", "yes"])?;
//! assert_eq!(from_array.n_rows(), 2);
//!
//! let from_columns = Table::new([
//!     ("outlook", Column::categorical([Some("sunny"), None])),
//!     ("hours", Column::Numeric(vec![3.5, 0.0])),
//! ])?
//! .target("hours")?;
//! assert_eq!(from_columns.schema().features()[0].name, "outlook");
//! # Ok::<(), arboret_data::Error>(())
//! ```

mod calendar;
pub mod cancellation;
mod column;
mod condition;
mod dataset;
pub mod encoder;
mod error;
mod field;
pub mod folds;
mod input;
mod labels;
mod levels;
pub mod memory;
pub mod metrics;
pub mod option_names;
pub mod overlap;
mod random;
mod rows;
mod schema;
#[cfg(feature = "serde")]
pub mod serialization;
mod sort_key;
mod sparse;
mod table;

pub use column::Column;
pub use condition::{Condition, ConditionError, ConditionErrorKind};
pub use dataset::Dataset;
pub use error::{Error, Result};
pub use field::{Field, Kind};
pub use input::Input;
pub use labels::Labels;
pub use levels::Levels;
pub use random::Random;
pub use rows::{Float, Rows};
pub use schema::Schema;
pub use sort_key::to_sort_key;
pub use sparse::{SparseIndex, SparseMatrix, SparseValue, SparseVector};
pub use table::Table;
