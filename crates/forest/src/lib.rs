//! Random forests and extra trees, grown in parallel with exact splits.
//!
//! Each tree's seed is a hash of the forest's seed and the tree's index, and outputs are added in
//! tree order. So the model and its predictions are the same on any number of threads, and a
//! forest that gains trees later equals one that had them from the start.
//!
//! ```
//! use arboret_forest::{Dataset, ForestParams};
//! use ndarray::Array2;
//!
//! let x = Array2::from_shape_fn((60, 2), |(row, column)| (row * (1 - column)) as f64);
//! let data = Dataset::classification(x.view(), (0..60).map(|row| row >= 30))?;
//! let forest = ForestParams::new().n_trees(50).seed(7).fit(&data)?;
//! assert!(forest.oob_score().is_some_and(|accuracy| accuracy > 0.9));
//! assert_eq!(forest.feature_importances()[0], ("x0", 1.0));
//! # Ok::<(), arboret_forest::Error>(())
//! ```
//!
//! The default feature `serde` adds `Forest::save` and `Forest::load`, and implements `Serialize`
//! and `Deserialize` for [`ForestParams`] and [`Forest`].

mod alias_table;
mod budget;
mod collector;
mod cost;
mod decision;
mod error;
mod extension;
#[cfg(feature = "serde")]
pub mod file;
mod fit;
mod forest;
mod leaf_targets;
mod leaves;
mod oob;
mod oob_blocks;
mod oob_rows;
mod params;
mod proximity;
mod quantiles;
mod sampling;
mod selection;
#[cfg(feature = "serde")]
mod serialization;
mod shrinkage;
mod sparse_sums;
mod spilled;
mod stored;
mod training;
mod tune;

pub use arboret_data::{self as data, Dataset};
pub use arboret_disk as disk;
#[cfg(feature = "serde")]
pub use arboret_model::file::{FileError, FormatError};
pub use arboret_model::{self as model, Ensemble};
pub use arboret_tree as tree;
pub use error::{Error, Result};
pub use fit::{Finish, Hooks};
pub use forest::Forest;
pub use leaves::find_leaves;
pub use ndarray;
pub use oob::OobCurvePoint;
pub use oob_rows::OutOfBag;
pub use params::{ForestParams, Sampling};
pub use proximity::{MAX_PROXIMITIES, NearestRows, compute_proximities, find_nearest_rows};
pub use sampling::Sampler;
pub use shrinkage::Shrinkage;
pub use spilled::ForestSize;
pub use stored::{EnsembleInfo, SpilledForest, StoredForest};
pub use training::Training;
pub use tune::{Search, Trial};
