use std::convert::Infallible;

use crate::Rows;

/// The feature values of a table, which may be too large to be in memory at once.
pub trait FeatureSource {
    /// Why reading failed.
    type Error;

    /// Calls `visit` on consecutive blocks that cover the rows, with the index of each first row.
    ///
    /// # Errors
    ///
    /// If reading fails.
    fn visit_blocks(&self, visit: impl FnMut(usize, &Rows<'_>)) -> Result<(), Self::Error>;

    /// A copy of the given rows.
    ///
    /// # Errors
    ///
    /// If reading fails.
    fn copy_rows(&self, rows: &[usize]) -> Result<Rows<'static>, Self::Error>;
}

impl FeatureSource for Rows<'_> {
    type Error = Infallible;

    fn visit_blocks(&self, mut visit: impl FnMut(usize, &Rows<'_>)) -> Result<(), Infallible> {
        visit(0, self);
        Ok(())
    }

    fn copy_rows(&self, rows: &[usize]) -> Result<Rows<'static>, Infallible> {
        Ok(self.select(rows))
    }
}
