//! A table that is read within a memory limit equals the table that is read in memory.

#[path = "../common/mod.rs"]
mod common;
mod comparison;
mod directories;
mod equality;
mod limits;
