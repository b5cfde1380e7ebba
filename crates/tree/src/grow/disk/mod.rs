//! Grows trees on features that do not fit in memory, as SLIQ and SPRINT do. Each tree equals the one
//! that is grown in memory.
//!
//! | Term | Meaning |
//! |---|---|
//! | Table | The features and the [records](crate::store::disk::Records) of one node's rows, in scratch files |
//! | Tag | One byte in memory for each row of a table, which identifies the node that the row is in |
//! | Stage | The splits that are made on one table, before its rows move to smaller tables |
//!
//! # Algorithm
//!
//! 1. [`root`] writes the records of the tree's sample.
//! 2. A [`stage`] splits the nodes that are a large fraction of their table. For each, it copies the
//!    sampled features, searches them chunk by chunk, and updates the tags. One pass then distributes
//!    the rows of the remaining nodes to tables of their own. This repeats until each fits in memory.
//!    The last pass is skipped if a table has only a few such nodes, which then read their rows from it.
//! 3. [`subtrees`] loads each of those tables, and grows its subtree as usual.
//! 4. [`thresholds`] reads the values that each split lies between.

mod cost;
mod grower;
mod node_table;
mod partition;
mod root;
mod stage;
mod subtrees;
mod thresholds;

pub use grower::DiskGrower;
