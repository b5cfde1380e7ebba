//! Rejects a Parquet page whose header declares too large a size, before the decoder allocates it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::{Arc, OnceLock};

use arboret_data::{Error as DataError, memory};
use parquet::errors::Result;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::reader::{ChunkReader, Length};

const MAX_PAGE_BYTES: usize = 1 << 30;
/// A page of up to this size is accepted whatever the footer declares, as some writers declare
/// wrong totals.
const MIN_PAGE_LIMIT: usize = 16 << 20;

/// The first page that was rejected. The decoder reduces an error to its text.
pub(super) type Rejection = Arc<OnceLock<DataError>>;

/// A Parquet file. The decoder calls [`ChunkReader::get_read`] to read each page header.
pub(super) struct CheckedPages {
    file: File,
    max_page_bytes: usize,
    rejection: Rejection,
}

impl CheckedPages {
    /// No page may be larger than the largest column chunk in `footer`.
    pub fn new(file: File, footer: &ParquetMetaData, rejection: Rejection) -> Self {
        let chunks = footer.row_groups().iter().flat_map(|group| group.columns());
        let largest = chunks.map(|chunk| chunk.uncompressed_size()).max().unwrap_or(0);
        let max_page_bytes = largest.clamp(MIN_PAGE_LIMIT as i64, MAX_PAGE_BYTES as i64) as usize;
        Self { file, max_page_bytes, rejection }
    }
}

impl Length for CheckedPages {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

impl ChunkReader for CheckedPages {
    type T = HeaderReader;

    fn get_read(&self, start: u64) -> Result<HeaderReader> {
        let pending_check = Some((self.max_page_bytes, self.rejection.clone()));
        Ok(HeaderReader { reader: self.file.get_read(start)?, pending_check })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<bytes::Bytes> {
        self.file.get_bytes(start, length)
    }
}

/// Checks the header at the first read: the decoder also opens readers at offsets that have no
/// header, and leaves them unread.
pub(super) struct HeaderReader {
    reader: BufReader<File>,
    pending_check: Option<(usize, Rejection)>,
}

impl Read for HeaderReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some((limit, rejection)) = self.pending_check.take()
            && let Some(size) = parse_uncompressed_size(self.reader.fill_buf()?)
            && let Err(error) = check_page_size(size, limit)
        {
            return Err(io::Error::other(rejection.get_or_init(|| error).clone()));
        }
        self.reader.read(buffer)
    }
}

fn check_page_size(found: usize, limit: usize) -> Result<(), DataError> {
    let what = "uncompressed bytes in a Parquet page";
    (found <= limit).ok_or(DataError::TooMany { what, found, limit })?;
    memory::require_available(found, "a Parquet page")
}

/// The second field of a `PageHeader` in Thrift's compact protocol. The first is the page type.
/// Other bytes give `None`, and are left to the decoder.
fn parse_uncompressed_size(header: &[u8]) -> Option<usize> {
    /// A field of type `i32` whose id is one more than the previous field's.
    const NEXT_I32_FIELD: u8 = 0x15;
    const MAX_VARINT_BYTES: usize = 5;
    let [NEXT_I32_FIELD, 0..0x80, NEXT_I32_FIELD, varint @ ..] = header else { return None };
    let last = varint.iter().take(MAX_VARINT_BYTES).position(|byte| byte & 0x80 == 0)?;
    let zigzag =
        varint[..=last].iter().rfold(0_u64, |value, byte| value << 7 | u64::from(byte & 0x7f));
    (zigzag & 1 == 0).then_some((zigzag >> 1) as usize)
}
