//! Renders trees and forests. A [`Figure`] shows one tree as text, rules, DOT or SVG,
//! [`to_json`] serializes any number, [`sql`] and [`onnx`] translate them for other runtimes, and
//! [`report`] writes an HTML page. No export needs an external program or recurses on tree depth.
//!
//! ```
//! use arboret_data::Dataset;
//! use arboret_export::{Figure, Options};
//! use arboret_tree::TreeParams;
//!
//! let data = Dataset::classification(ndarray::array![[1.0], [2.0], [4.0]], ["a", "a", "b"])?;
//! let tree = TreeParams::cart().fit(&data)?;
//! let options = Options { feature_names: Some(vec!["size".into()]), ..Options::default() };
//! let figure = Figure::new(&tree, &options)?;
//! assert!(figure.rules().contains("if size > 3 then y = b"));
//! assert!(figure.svg().starts_with("<svg"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod branches;
mod figure;
mod json;
pub mod onnx;
mod palette;
pub mod report;
mod spellings;
pub mod sql;
mod thresholds;
mod votes;
mod weighting;
pub mod words;
pub mod working_memory;

pub use branches::{Seen, describe_branches};
pub use figure::{Error, Figure, Labels, Options};
pub use json::{Json, to_json};
