//! Tests of every pruning method, against brute force, worked examples and reference implementations.

mod brute_force;
mod common;
mod curves;
mod fitting;
mod leaf_values;
mod pitfalls;
mod poisson;
mod references;
mod scoring;
#[cfg(feature = "serde")]
mod serialization;
