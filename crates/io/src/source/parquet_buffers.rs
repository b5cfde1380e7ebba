//! Estimates the memory that decoding one column of a Parquet file takes.

use std::fs::File;
use std::sync::Arc;

use parquet::column::page::PageReader;
use parquet::errors::Result;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::serialized_reader::SerializedPageReader;

/// The decoder holds the dictionary and one data page of the top-level `column`, and for a moment
/// the next page too.
pub(super) fn estimate_buffer_bytes(file: &File, footer: &ParquetMetaData, column: usize) -> usize {
    /// The pages of a smaller chunk are not examined.
    const SMALL_CHUNK_BYTES: f64 = (256 << 10) as f64;
    let schema = footer.file_metadata().schema_descr();
    // Only a nested column that precedes this one makes the search longer than one step.
    let leaf =
        (column..schema.num_columns()).find(|&leaf| schema.get_column_root_idx(leaf) == column);
    let chunks = footer.row_groups().iter().filter_map(|group| group.columns().get(leaf?));
    let Some(chunk) = chunks.max_by_key(|chunk| chunk.uncompressed_size()) else { return 0 };
    let chunk_bytes = chunk.uncompressed_size() as f64;
    let fraction =
        (chunk_bytes > SMALL_CHUNK_BYTES).then(|| measure_held_fraction(file, chunk).ok());
    (2.0 * chunk_bytes * fraction.flatten().unwrap_or(1.0).min(1.0)) as usize
}

/// The fraction of `chunk` that its dictionary and its first data page take.
fn measure_held_fraction(file: &File, chunk: &ColumnChunkMetaData) -> Result<f64> {
    let value_count = chunk.num_values().max(1) as usize;
    let mut pages =
        SerializedPageReader::new(Arc::new(file.try_clone()?), chunk, value_count, None)?;
    if pages.peek_next_page()?.is_some_and(|page| page.is_dict) {
        pages.skip_next_page()?;
    }
    let page = pages.peek_next_page()?.and_then(|page| page.num_levels.or(page.num_rows));
    let data_start = chunk.data_page_offset();
    let dictionary_bytes =
        data_start.saturating_sub(chunk.dictionary_page_offset().unwrap_or(data_start));
    Ok(page.unwrap_or(value_count) as f64 / value_count as f64
        + dictionary_bytes.max(0) as f64 / chunk.compressed_size().max(1) as f64)
}
