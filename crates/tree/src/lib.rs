//! Decision trees with exact splits.
//!
//! [`TreeParams`] specifies how to grow a tree, and fitting returns a [`Tree`]. The split of each
//! node is the one that an exhaustive search would choose. The search is fast because it counts
//! rows into bins, and sorts only the bins whose upper bound could exceed the best gain.
//!
//! ```
//! use arboret_tree::{Dataset, TreeParams};
//! use ndarray::array;
//!
//! let x = array![[0.0], [1.0], [2.0], [3.0]];
//! let data = Dataset::classification(x.view(), ["low", "low", "high", "high"])?;
//! let tree = TreeParams::cart().max_depth(3).fit(&data)?;
//! assert_eq!(tree.predict(&array![[2.5]])?.label(0), Some("high"));
//! assert_eq!(tree.n_leaves(), 2);
//! # Ok::<(), arboret_tree::Error>(())
//! ```

mod class_factors;
mod error;
mod grow;
mod node_rows;
mod objective;
mod observer;
mod params;
mod policy;
mod search;
mod simd;
mod split_table;
mod store;

pub use arboret_data::{self as data, Dataset};
pub use arboret_disk as disk;
pub use arboret_model::{
    self as model, Criterion, Ensemble, Missing, Outputs, Rule, Split, Stats, Summaries, Summary,
    Tree, TreeBuilder, WeightedRow,
};
pub use class_factors::ClassFactors;
pub use error::{Error, Result};
pub use grow::{DiskGrower, Grower};
pub use observer::{Observer, Phase};
pub use params::{
    Amount, ClassWeight, MaxFeatures, Monotonicity, Splitter, TreeParams, parse_class_factors,
};
pub use policy::RowWeights;
pub use split_table::{BranchStats, Candidate, Ineligibility, SplitTable};
pub use store::FeatureStore;
