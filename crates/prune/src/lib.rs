//! Pruning for decision trees, and the validation curves that choose a tree's size.
//!
//! Each method takes a fitted tree, with a dataset if it needs one, and returns a new tree. Nothing
//! is refitted: an internal node becomes a leaf with the merged statistics of its subtree. A leaf that
//! remains keeps its [value](arboret_tree::Tree::leaf_value), and a new one has
//! [that of its node](arboret_tree::Tree::get_node_value). Costs and losses are means over the targets.
//! [`Pruning`] holds a method and its parameters, and can grow and prune in one step. [`Scoring`] selects a
//! metric, misclassification costs or folds for the methods that hold out rows.
//!
//! ```
//! use arboret_prune::{Cost, Path};
//! use arboret_tree::{Dataset, TreeParams};
//! use ndarray::array;
//!
//! let x = array![[0.0], [1.0], [2.0], [3.0]];
//! let data = Dataset::regression(x.view(), &[0.0, 1.0, 10.0, 11.0])?;
//! let tree = TreeParams::cart().fit(&data)?;
//! let path = Path::new(&tree, Cost::Impurity);
//! assert_eq!(path.alphas(), [0.0, 0.125, 25.0]);
//! assert_eq!(path.leaves(), [4, 2, 1]);
//! assert_eq!(path.prune(1.0)?.n_leaves(), 2);
//! # Ok::<(), arboret_prune::Error>(())
//! ```

mod by_counts;
mod cross_validation;
mod curve;
mod encoded_dataset;
mod error_based;
mod fit;
mod heap;
mod loss;
mod method;
mod nested_subtrees;
mod node_predictions;
mod option_names;
mod path;
mod ranking;
mod scoring;
mod subtree;
mod tune;
mod validation;

pub use arboret_tree::{Error, Result};
pub use by_counts::{collapse, mdl, merge_siblings};
pub use cross_validation::{depth_curve, depth_curve_with, leaf_size_curve, leaf_size_curve_with};
pub use curve::{Choice, Curve, Point};
pub use error_based::error_based;
pub use fit::Fitted;
pub use method::{Alpha, Pruning};
pub use path::{Cost, Path, cost_complexity};
pub use scoring::{Measure, Scoring};
pub use tune::{TreeSearch, tune_tree, tune_tree_with};
pub use validation::{pre_validation, reduced_error};

/// Costs and scores that differ by less than this fraction of their magnitude are tied.
const RELATIVE_TOLERANCE: f64 = 1e-9;

/// Whether `cost` is less than `other` by more than [`RELATIVE_TOLERANCE`].
fn is_below(cost: f64, other: f64) -> bool {
    cost < other * (1.0 - RELATIVE_TOLERANCE)
}
