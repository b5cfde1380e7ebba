//! Grows trees from four inputs: a [`FeatureStore`](crate::FeatureStore), an
//! [objective](crate::objective), a [`SplitPolicy`](crate::policy::SplitPolicy) and a
//! [`GrowthOrder`](order::GrowthOrder).
//!
//! [`Grower`] resolves those from the parameters. The order selects the next pending node,
//! [`search`](crate::search) finds its split, and [`node_splitter`] partitions its rows and records
//! it in a `TreeBuilder`.

mod disk;
mod draft;
mod fit;
mod grower;
mod lane_queue;
mod multiway;
mod node_splitter;
mod order;
mod parallel;
mod partition;
mod root;
mod settings;
mod thresholds;
mod workspace;

pub use disk::DiskGrower;
pub use grower::Grower;
