//! What a split optimises: targets in fixed point, gains, bounds on gains, and leaf statistics.
//!
//! The search kernels compute sums and know no formula. They pass the sums to a [`Scorer`], which
//! calls one implementation of [`Objective`](definition::Objective).

mod chunks;
mod definition;
mod entropy;
mod gini;
mod grouped;
mod leaf;
mod monotonic;
mod node_totals;
mod poisson;
mod prefix_sums;
mod scorer;
mod squared_error;
mod targets;
mod value_frame;

pub use chunks::NodeScale;
pub use grouped::{CandidateList, CandidateLists, Enumeration, GroupScorer, TargetSummarizer};
pub use leaf::LeafBuffers;
pub use node_totals::{INVALID_GAIN, LeafLimits};
pub use prefix_sums::{PrefixSums, StridedSums};
pub use scorer::{AnyObjective, Scorer};
pub use squared_error::compute_squared_error;
pub use targets::{ChannelLayout, FIXED_POINT_SCALE, MAX_PACKED_REGRESSION_ROWS, Targets};
pub use value_frame::{TargetOrigin, TargetRange, ValueFrame};
