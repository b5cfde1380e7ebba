//! Reading a training table within a memory limit.
//!
//! `passes` keeps parsed blocks in memory while `budget` says that the whole job fits. After that,
//! `writer` appends them to scratch files in batches: plain numbers as the `numbers` that training
//! reads, and any other column as `dictionaries`, which the encoder interprets a chunk at a time.

pub(crate) mod budget;
pub(crate) mod dictionaries;
mod line_index;
pub(crate) mod numbers;
mod passes;
mod value_codec;
pub(crate) mod workspace;
mod writer;
