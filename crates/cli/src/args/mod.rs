//! Groups of flags that are common to several commands.

mod columns;
mod decision;
mod folds;
mod memory;
mod metric;
mod model;
mod names;
mod output;
mod per_row;
mod pruning;
mod reading;
mod saved_model;
mod training;
mod training_rule;

use columns::ColumnArgs;
pub use decision::{Decision, DecisionArgs, Threshold};
pub use folds::FoldArgs;
pub use memory::{CommandCost, MemoryArgs, require_in_memory};
pub use metric::MetricArgs;
pub use model::{ModelArgs, append_default};
pub use names::Names;
pub use output::OutputArgs;
pub use per_row::{PerRowArgs, ResultColumns};
pub use pruning::PruneArgs;
pub use reading::ReadArgs;
pub use saved_model::SavedModelArgs;
pub use training::TableArgs;
pub use training_rule::has_oob_score;
