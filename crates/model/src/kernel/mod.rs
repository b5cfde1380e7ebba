//! The unsafe prediction kernel, and all the data and code that its soundness relies on.
//!
//! No field of these types is visible outside this module, so its invariants can be audited here.
//!
//! # Glossary
//!
//! - **Key**: a feature value as a `u64`, which a node can test with one comparison ([`key`]).
//! - **Payload**: the 64 bits of a node that hold its threshold, category set or leaf data.
//! - **Split encoding**: how the payload is interpreted ([`node::SplitEncoding`]).
//! - **Branch**: the index of a child among its siblings.
//! - **Child offset**: the distance from a node to its first child, in nodes.
//! - **Traversal**: one row descending one tree. A **step** moves it from a node to a child.
//! - **Block**: consecutive rows whose keys are computed once for all trees.
//!
//! # Algorithm
//!
//! 1. [`builder`] appends nodes in any top-down order, and [`finish`] sorts them breadth-first.
//! 2. [`key_block`] converts a block of rows to keys; [`single_row`] does so for one row.
//!    Very sparse rows have no keys, and [`sparse_block`] routes them.
//! 3. [`lockstep`] advances many traversals together, with no data-dependent branch, until each
//!    is at a leaf. It is the only file with `unsafe` code.
//! 4. [`leaves`] adds the value of each leaf to the output of its row.
//!
//! # Invariants
//!
//! | | Invariant | Established by |
//! |---|---|---|
//! | 1 | All children of a node are in [`Tree`]'s `nodes`. The child offset is 0 only at a leaf. | The builder sets each node at most once, so its nodes form a tree. |
//! | 2 | A node's feature is less than the schema's feature count. It is 0 at a leaf. | The builder checks each split, and the schema of each grafted subtree. |
//! | 3 | A node's branch for missing or unknown values is one that it has, or 0 at a leaf. | [`validation`], and `Tree::get_unknown_branch`. |
//! | 4 | `max_encoding` and `deep_encoding` bound the encodings of the nodes that they cover. | [`builder`] and [`finish`]. |
//! | 5 | Every key is less than the payload of every leaf, so a leaf selects branch 0. | Only [`key`] creates keys. |
//!
//! Debug builds check 1 to 4 for each finished tree, and check the branch and the key at each
//! step. The category pool and the leaf statistics are always read with bounds checks, so invalid
//! category codes or statistics can cause a panic or a wrong prediction, but no undefined behaviour.

mod builder;
mod category_pool;
mod finish;
mod heap_size;
mod key;
mod key_block;
mod leaf_summaries;
mod leaves;
mod lockstep;
mod medians;
mod moment_list;
mod node;
mod shrinkage;
mod single_row;
mod sparse_block;
mod tree;
mod validation;

pub use builder::TreeBuilder;
pub(crate) use key_block::KeyBlock;
pub(crate) use lockstep::MAX_TRAVERSALS;
pub use lockstep::TraversalStart;
pub(crate) use single_row::add_row_outputs;
pub(crate) use sparse_block::SparseBlock;
pub use tree::Tree;
