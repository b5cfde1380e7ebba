//! Sparse input gives the same models and predictions as its dense array.

mod explaining;
mod fitting;
mod prediction;
mod random_data;
