//! The parameters of a tree, as plain data.

mod option_names;
mod options;
mod tree_params;

pub use option_names::parse_class_factors;
pub use options::{Amount, ClassWeight, MaxFeatures, Monotonicity, Splitter};
pub use tree_params::TreeParams;
