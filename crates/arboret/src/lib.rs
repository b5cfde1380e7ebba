#![doc = include_str!("guide.md")]

mod block_scoring;
mod deciding;
mod error;
mod explaining;
#[cfg(feature = "export")]
mod exporting;
mod file;
mod fit;
mod fitted_model;
mod model_info;
mod out_of_core;
mod params;
mod parts;
mod pruning_record;
mod quantiles;
#[cfg(feature = "export")]
mod reporting;
mod serialization;
mod stored_model;
mod text;
mod threads;
mod tune;

pub use arboret_data::folds::Folds;
pub use arboret_data::metrics::{CostMatrix, DecisionRule, Metric};
pub use arboret_data::overlap::{DuplicateRows, Overlap, OverlapKind};
pub use arboret_data::{
    self as data, Column, Condition, Dataset, Input, Levels, Schema, SparseMatrix, Table, metrics,
};
pub use arboret_disk::{self as disk, ByteSize, DatasetRef, Resources};
pub use arboret_explain::{self as explain, UnpredictedClasses};
#[cfg(feature = "export")]
pub use arboret_export::{self as export, Seen, describe_branches};
pub use arboret_forest::{self as forest, Forest, ForestParams, NearestRows, Sampling, Shrinkage};
pub use arboret_impurity as impurity;
#[cfg(feature = "io")]
pub use arboret_io::{self as io, ReadOptions, TrainOptions, read_csv};
pub use arboret_model::file::FormatError;
pub use arboret_model::{self as model, Calibration, Ensemble};
pub use arboret_prune::{self as prune, Pruning, Scoring};
pub use arboret_tree::{
    self as tree, Amount, ClassWeight, Criterion, MaxFeatures, Monotonicity, Observer, Outputs,
    Phase, Splitter, Tree, TreeParams,
};
pub use error::{Error, Result};
pub use explaining::{ImportanceMethod, PermutationImportance};
#[cfg(feature = "export")]
pub use exporting::Format;
pub use fit::Fit;
pub use fitted_model::Model;
pub use model_info::ModelInfo;
pub use ndarray;
pub use params::{ModelParams, Preset};
pub use stored_model::StoredModel;
pub use text::FromText;
pub use threads::{create_cancellable_pool, start_global_pool, thread_pool, with_threads};
pub use tune::{Curves, Tuning};
