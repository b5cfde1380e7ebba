//! Explanations of the predictions of trees and forests.
//!
//! [`shap`] attributes each prediction to the features, and [`partial_dependence`] computes the
//! mean prediction as one feature varies. [`permutation_importance`],
//! [`oob_permutation_importance`] and [`corrected_importance`] rank the features on held-out or
//! out-of-bag rows. [`analysis`] collects the statistics of a report.
//! Every result is the same on any number of threads.
//!
//! ```
//! use arboret_data::Dataset;
//! use arboret_explain::{permutation_importance, shap};
//! use arboret_tree::TreeParams;
//! use ndarray::array;
//!
//! let x = array![[0.0, 7.0], [1.0, 7.0], [2.0, 7.0], [3.0, 7.0]];
//! let data = Dataset::regression(x.view(), &[10.0, 10.0, 30.0, 30.0])?;
//! let trees = [TreeParams::cart().fit(&data)?];
//!
//! let explained = shap(&trees, &array![[3.0, 7.0]])?;
//! assert_eq!(explained.base, [20.0]);
//! assert!((explained.values[[0, 0, 0]] - 10.0).abs() < 1e-12);
//! assert_eq!(permutation_importance(&trees, &data, 5, 0)?.mean[1], 0.0);
//! # Ok::<(), arboret_explain::Error>(())
//! ```

pub mod analysis;
mod corrected;
mod dependence;
mod importances;
mod oob_leaves;
mod output_scorer;
mod permutation;
mod perturbation;
mod reasons;
mod shap;
mod unpredicted;
mod weighting;
mod working_memory;

pub use arboret_forest::{Error, Result};
pub use corrected::{corrected_importance, estimate_corrected_importance_bytes};
pub use dependence::{PartialDependence, partial_dependence};
pub use importances::Importances;
pub use permutation::{
    DEFAULT_REPEATS, oob_permutation_importance, oob_permutation_importance_by,
    permutation_importance, permutation_importance_by,
};
pub use reasons::{Reason, RowReasons, find_leading_reasons};
pub use shap::{Shap, shap};
pub use unpredicted::UnpredictedClasses;
pub use weighting::Weighting;
pub use working_memory::estimate_node_statistics_bytes;
