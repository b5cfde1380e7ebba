//! Vector operations and scratch arrays, which all kernels use.

pub mod buffer;
pub mod lanes;
