//! Detects a file's format from its first bytes.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};

use flate2::read::MultiGzDecoder;

use super::Table;
use super::delimited::open_delimited;
use crate::{ErrorKind, ReadOptions, Result};

const START_BYTES: u64 = 128;

enum Format {
    /// Read from start to end.
    Text { is_gzipped: bool },
    /// Read from an index at its end.
    #[cfg_attr(not(any(feature = "parquet", feature = "xlsx")), expect(dead_code))]
    Indexed(fn(File, &ReadOptions) -> Result<Table>),
}

/// Opens a regular file.
pub(crate) fn open_file(mut file: File, options: &ReadOptions) -> Result<Table> {
    let start = read_start(&mut file)?;
    match detect_format(&start)? {
        Format::Indexed(open) => open(file, options),
        Format::Text { .. } => open_stream(Cursor::new(start).chain(file), options),
    }
}

pub(crate) fn open_stream(
    mut input: impl Read + Send + 'static,
    options: &ReadOptions,
) -> Result<Table> {
    let start = read_start(&mut input)?;
    let format = detect_format(&start)?;
    let mut input = Cursor::new(start).chain(input);
    match format {
        Format::Text { is_gzipped: false } => open_delimited(Box::new(input), options),
        Format::Text { .. } => open_delimited(Box::new(MultiGzDecoder::new(input)), options),
        Format::Indexed(open) => {
            let mut copy = tempfile::tempfile()?;
            io::copy(&mut input, &mut copy)?;
            copy.rewind()?;
            open(copy, options)
        }
    }
}

fn read_start(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    input.take(START_BYTES).read_to_end(&mut start)?;
    Ok(start)
}

fn detect_format(start: &[u8]) -> Result<Format, ErrorKind> {
    let has = |part: &[u8]| memchr::memmem::find(start, part).is_some();
    // A text header may also start with the magic bytes `PAR1`, so require a control byte too.
    let is_binary = start.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    let other = match start {
        [0x1f, 0x8b, ..] => return Ok(Format::Text { is_gzipped: true }),
        #[cfg(feature = "parquet")]
        [b'P', b'A', b'R', b'1', ..] if is_binary => {
            return Ok(Format::Indexed(super::parquet::open_parquet));
        }
        [b'P', b'K', 3, 4, ..] if has(b"opendocument") => "an OpenDocument file (.ods)",
        #[cfg(feature = "xlsx")]
        [b'P', b'K', 3, 4, ..] => return Ok(Format::Indexed(super::xlsx::open_xlsx)),
        #[cfg(not(feature = "xlsx"))]
        [b'P', b'K', 3, 4, ..] => "a workbook or zip archive, in a build without the xlsx feature",
        #[cfg(not(feature = "parquet"))]
        [b'P', b'A', b'R', b'1', ..] if is_binary => "Parquet, in a build without that feature",
        [0xd0, 0xcf, 0x11, 0xe0, ..] => "an old (.xls) or password-protected Excel workbook",
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0xfd, b'7', b'z', ..] | [b'7', b'z', 0xbc, ..] => {
            "compressed by something other than gzip"
        }
        _ if start.starts_with(b"BZh") && has(b"1AY&SY") => "compressed by bzip2",
        _ if start.starts_with(b"ARROW1\0") => "an Arrow (Feather) file",
        _ if start.starts_with(b"SQLite format 3\0") => "an SQLite database",
        _ if start.starts_with(b"%PDF-") => "a PDF document",
        _ if start.starts_with(b"{\"") || start.starts_with(b"[{\"") => "JSON",
        _ if start.starts_with(b"<?xml") => "XML",
        _ => return Ok(Format::Text { is_gzipped: false }),
    };
    Err(ErrorKind::OtherFormat(other))
}
