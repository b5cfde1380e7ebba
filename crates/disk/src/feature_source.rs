use arboret_data::Rows;
use arboret_data::overlap::FeatureSource;

use crate::{DatasetRef, Error, Result};

impl FeatureSource for DatasetRef<'_> {
    type Error = Error;

    fn visit_blocks(&self, mut visit: impl FnMut(usize, &Rows<'_>)) -> Result<()> {
        /// The index, the key and the hash of a row, and their copies.
        const EXTRA_ROW_BYTES: usize = 32;
        for rows in self.list_blocks(EXTRA_ROW_BYTES) {
            visit(rows.start, &self.read_rows(rows)?);
        }
        Ok(())
    }

    fn copy_rows(&self, rows: &[usize]) -> Result<Rows<'static>> {
        self.select_rows(rows)
    }
}
