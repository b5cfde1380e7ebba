//! Identical rows, which make a score optimistic: between a table and the training rows of a model
//! ([`RowSketch`], [`Overlap`]), and within one table ([`DuplicateRows`]).
//!
//! Two rows are identical if their features and targets are equal: in single precision for
//! [`DuplicateRows`], and in 3 to 5 significant digits for [`RowSketch`], which thus recognises a
//! rounded copy. Weights are not compared, and rows of weight zero are ignored.
//!
//! ```
//! use arboret_data::Dataset;
//! use arboret_data::overlap::{OverlapKind, RowSketch};
//! use ndarray::Array2;
//!
//! let x = Array2::from_shape_fn((100, 1), |(row, _)| row as f64);
//! let data = Dataset::classification(x, (0..100).map(|row| row % 2))?;
//! let sketch = RowSketch::new(&data.select(&Vec::from_iter(0..80))?);
//! let get_kind = |rows| sketch.measure_overlap(data.schema(), &data.select(rows)?).map(|o| o.kind);
//! assert_eq!(get_kind(&[3, 2, 90])?, OverlapKind::Overlapping);
//! assert_eq!(get_kind(&[80, 81, 90])?, OverlapKind::HeldOut);
//! # Ok::<(), arboret_data::Error>(())
//! ```

mod duplicates;
mod hashing;
mod sample;
mod sketch;
mod source;
mod verdict;

pub use duplicates::DuplicateRows;
pub use sketch::RowSketch;
pub use source::FeatureSource;
pub use verdict::{Overlap, OverlapKind};
