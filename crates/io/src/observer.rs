//! Progress and cancellation while a training table is read.

/// Receives the progress of [`Reader::read_training_within`](crate::Reader::read_training_within),
/// from any thread. `()` ignores it.
pub trait ReadObserver: Sync {
    /// The table does not fit in memory, and is about to be written to scratch files.
    fn start_spilling(&self) {}

    /// `row_count` rows have been written to scratch files in total.
    fn report_rows(&self, _row_count: usize) {}

    /// Whether reading should stop with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled).
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl ReadObserver for () {}
