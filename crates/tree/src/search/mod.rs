//! Finds the best split of one node.
//!
//! # Glossary
//!
//! | Term | Meaning |
//! |---|---|
//! | Rank | An integer with the order of a feature's value. In a column with missing values, they have rank 0 |
//! | Candidate | One way to split the node on one feature. For a threshold, the rows of rank ≤ some rank go left |
//! | Channel | A fixed-point quantity that is summed over rows; see [`ChannelLayout`](crate::objective::ChannelLayout) |
//! | Prefix sums | Each channel's sum over the rows that a candidate sends left |
//! | Gain | The decrease in impurity times the node's weight. It is a function of the prefix sums |
//! | Position | A feature's index in the order in which the node searches. The lower position wins a tie |
//! | Tie key | An integer that encodes a candidate within its feature. The lower key wins a tie. Keys that differ only by ranks absent from the node give the same partition |
//!
//! Every kernel computes prefix sums, has the [`Scorer`](crate::objective::Scorer) convert them to
//! gains eight at a time, and offers its maximum to a [`BestSplit`]. They differ in how they compute
//! the sums.

mod best_split;
mod bins;
mod categories;
mod category_sums;
mod competitive_rows;
mod context;
mod exhaustive;
mod gain_ratio;
mod grouped;
mod histogram;
mod histogram_builder;
pub mod lanes;
mod random;
mod scatter;
mod searcher;
mod small_node;
mod sparse;
mod streamed_node;
mod streamed_search;
mod sweep;

pub use best_split::{BestSplit, SplitCandidate};
pub use context::TreeContext;
pub use random::to_category_rank;
pub use searcher::Searcher;
pub use small_node::MAX_ROWS as MAX_SMALL_NODE_ROWS;
pub use streamed_node::{RowsSummary, StreamedNode};
pub use streamed_search::search_on_disk;
