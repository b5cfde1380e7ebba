//! The line numbers by which errors locate rows.

/// The line, or the row number in the file, of each row.
pub(crate) trait Lines: Sync {
    /// It may take linear time, as only errors need it.
    fn get_line(&self, row: usize) -> u64;
}

impl Lines for Vec<u64> {
    fn get_line(&self, row: usize) -> u64 {
        self[row]
    }
}
