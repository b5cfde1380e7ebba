//! Sets the thresholds of a tree from values on disk, with sequential reads.

use std::sync::{Mutex, PoisonError};

use arboret_disk::DiskDataset;
use arboret_model::TreeBuilder;
use rayon::prelude::*;

use crate::grow::thresholds::DeferredThreshold;
use crate::store::compute_midpoint;
use crate::{Observer, Result};

/// The buffers of one pass take this much for each threshold.
const THRESHOLD_BYTES: usize = 64;

pub fn resolve_thresholds(
    data: &DiskDataset,
    mut deferred: Vec<DeferredThreshold>,
    builder: &mut TreeBuilder,
    observer: &dyn Observer,
) -> Result<()> {
    let max_pass_len =
        data.resources().get_working_bytes() / 2 / rayon::current_num_threads() / THRESHOLD_BYTES;
    deferred.par_sort_unstable_by_key(|threshold| threshold.feature);
    let features = deferred.chunk_by(|a, b| a.feature == b.feature);
    let passes =
        Vec::from_iter(features.flat_map(|thresholds| thresholds.chunks(max_pass_len.max(256))));
    let builder = Mutex::new(builder);
    passes.into_par_iter().try_for_each(|thresholds| {
        observer.check()?;
        // Bits 32..64: a row. Bits 0..32: the index of its value in `pairs`.
        let rows = thresholds.iter().flat_map(|threshold| threshold.adjacent_rows);
        let mut requests =
            Vec::from_iter(rows.zip(0..).map(|(row, index)| u64::from(row) << 32 | index));
        requests.sort_unstable();
        let rows = Vec::from_iter(requests.iter().map(|request| (request >> 32) as usize));
        let (mut values, mut pairs) = (vec![0.0; rows.len()], vec![[0.0; 2]; thresholds.len()]);
        data.columns()[thresholds[0].feature as usize].read_selected(&rows, &mut values)?;
        for (request, value) in requests.into_iter().zip(values) {
            pairs.as_flattened_mut()[request as u32 as usize] = value;
        }
        let mut builder = builder.lock().unwrap_or_else(PoisonError::into_inner);
        for (threshold, [low, high]) in thresholds.iter().zip(pairs) {
            builder.set_threshold(threshold.node as usize, compute_midpoint(low, high));
        }
        Ok(())
    })
}
