//! Fitted decision trees and ensembles: their nodes, how rows are routed, and what they predict.
//!
//! This crate does not train. A [`TreeBuilder`] assembles a [`Tree`], and an [`Ensemble`] averages
//! several. [`Tree::traverse`] is the general traversal, and [`BatchPredictor`] the fast one. Each
//! leaf has training statistics ([`Summary`]) and a value ([`LeafValue`]), which by default is their
//! mean, median or class proportions. With several targets, a leaf has both for each target.
//!
//! ```
//! use arboret_model::data::Dataset;
//! use arboret_model::{Criterion, Missing, Rule, Split, Stats, Summary, TreeBuilder};
//! use ndarray::array;
//!
//! let data = Dataset::classification(array![[1.0], [4.0]], ["small", "large"])?;
//! let mut builder = TreeBuilder::new(data.schema().clone(), Criterion::Gini)?;
//! let split = Split { feature: 0, rule: Rule::Threshold(2.5), missing: Missing::Branch(0) };
//! // Class codes follow the sorted names: 0 is "large", and 1 is "small".
//! for (child, class) in builder.split(0, &split)?.zip([1, 0]) {
//!     let stats = Stats::Classes { codes: &[class], weights: &[1.0] };
//!     builder.leaf(child, Summary { rows: 1, stats })?;
//! }
//! let mut tree = builder.finish()?;
//! assert_eq!(tree.predict(&array![[3.0]])?.label(0), Some("large"));
//!
//! tree.set_leaf_value(2, &[0.75, 0.25])?;
//! assert_eq!(tree.predict_proba(&array![[3.0]])?, array![[0.75, 0.25]]);
//! # Ok::<(), arboret_model::Error>(())
//! ```

mod batch;
mod calibration;
mod capacity;
mod criterion;
mod criterion_task;
mod ensemble;
mod ensemble_view;
mod error;
#[cfg(feature = "serde")]
pub mod exact_class_factors;
#[cfg(feature = "serde")]
pub mod file;
mod kernel;
mod leaf_value;
mod node_statistics;
mod node_values;
mod outputs;
mod predict;
mod row_block;
#[cfg(feature = "serde")]
mod serialization;
mod split;
mod stats;
mod summary;
mod target_selection;
mod task_queue;
mod threshold;
mod traversal;

pub use arboret_data as data;
pub use arboret_impurity::{Median, MedianMoments};
pub use batch::BatchPredictor;
pub use calibration::Calibration;
pub use criterion::{Criterion, resolve_class_factors};
pub use ensemble::Ensemble;
pub use ensemble_view::EnsembleView;
pub use error::{Error, Result};
pub use kernel::{TraversalStart, Tree, TreeBuilder};
pub use leaf_value::LeafValue;
pub use node_statistics::combine_importances;
pub use node_values::NodeValues;
pub use outputs::Outputs;
pub use row_block::RowBlock;
pub use split::{Missing, Rule, Split};
pub use stats::{Stats, TargetStats};
pub use summary::{Summaries, Summary, SummaryBuffer};
pub use traversal::WeightedRow;
