//! Matrices that store only their non-zero values.

mod compressed;
mod index;
mod matrix;
mod vector;

pub use index::SparseIndex;
pub use matrix::{SparseMatrix, SparseValue};
pub use vector::SparseVector;
