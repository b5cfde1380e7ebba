use std::ops::Range;
use std::sync::Arc;

use arboret_disk::{Resources, ScratchFile, split_range};
use fearless_simd::Level;
use rayon::prelude::*;

use crate::{Observer, Result};

/// How the columns of scratch files are scanned. No result depends on it.
#[derive(Clone, Copy)]
pub struct ScanPlan<'a> {
    pub worker_count: usize,
    /// The rows that a thread copies at once. A multiple of `chunk_rows`.
    pub block_rows: usize,
    /// The rows that a kernel sums at once. A multiple of 64.
    pub chunk_rows: usize,
    pub instruction_set: Level,
    pub resources: &'a Resources,
    pub observer: &'a dyn Observer,
}

impl<'a> ScanPlan<'a> {
    /// A plan that uses at most half of the working memory. Each worker needs `worker_bytes` besides
    /// its rows.
    pub fn new(resources: &'a Resources, observer: &'a dyn Observer, worker_bytes: usize) -> Self {
        const CHUNKS_PER_BLOCK: usize = 8;
        /// The buffers of a block take this much for each of its rows; those of a chunk take less.
        const BLOCK_ROW_BYTES: usize = 32;
        /// A larger chunk would not stay in the cache.
        const MAX_CHUNK_ROWS: usize = 1 << 15;
        let (budget, thread_count) =
            (resources.get_working_bytes() / 4, rayon::current_num_threads());
        let chunk_rows = budget / thread_count / BLOCK_ROW_BYTES / CHUNKS_PER_BLOCK;
        let chunk_rows = (chunk_rows / 64 * 64).clamp(64, MAX_CHUNK_ROWS);
        Self {
            worker_count: (budget / worker_bytes.max(1)).clamp(1, thread_count),
            block_rows: CHUNKS_PER_BLOCK * chunk_rows,
            chunk_rows,
            instruction_set: Level::new(),
            resources,
            observer,
        }
    }

    pub fn create_file(&self) -> Result<Arc<ScratchFile>> {
        Ok(self.resources.create_file()?.into())
    }

    /// The chunks that cover `rows`.
    pub fn list_chunks(
        &self,
        rows: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> + Clone + use<> {
        split_range(rows, self.chunk_rows)
    }

    /// Divides `row_count` rows into at most one range of whole chunks for each worker, and returns
    /// the results of `work` in the order of the ranges.
    pub fn map_workers<T: Send>(
        &self,
        row_count: usize,
        work: impl Fn(Range<usize>) -> Result<T> + Sync + Send,
    ) -> Result<Vec<T>> {
        self.observer.check()?;
        let worker_rows = row_count.div_ceil(self.worker_count).next_multiple_of(self.chunk_rows);
        Vec::from_iter(split_range(0..row_count, worker_rows)).into_par_iter().map(work).collect()
    }
}
