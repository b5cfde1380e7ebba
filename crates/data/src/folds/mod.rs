//! Seeded train-test splits and k-fold cross-validation.
//!
//! A categorical target is stratified: each part keeps the proportion of every class, to within one
//! row. A numeric target is only shuffled. [`Folds`] also splits by group or by time.
//!
//! ```
//! use arboret_data::{Column, folds};
//!
//! let target = Column::categorical(["a", "a", "a", "a", "b", "b"].map(Some));
//! for split in folds::k_folds(&target, 2, 0)? {
//!     let held_out = target.select(&split.test);
//!     assert_eq!(held_out, Column::categorical(["a", "a", "b"].map(Some)));
//! }
//! # Ok::<(), arboret_data::Error>(())
//! ```

mod strategy;
mod stratified;

pub use strategy::{Folds, Splits};
pub use stratified::{Split, compute_strata, k_folds, train_test};
