//! The header and the checksum around the payload, which is written and read as a stream.

use std::io::{BufWriter, Read, Seek, SeekFrom, Write};

use arboret_data::memory::try_reserve;
use crc32fast::Hasher;
use serde::de::DeserializeOwned;

use super::codec::decode_prefix;
use super::error::{Damage, FormatError, StreamError};

/// The first byte is invalid in ASCII and UTF-8, so that transcoding the file is detected.
const MAGIC: [u8; 8] = *b"\x89arboret";
const BUFFER_BYTES: usize = 64 << 10;
const FILE_SUBJECT: &str = "the bytes of the model file";

/// A format version that can be read.
#[derive(Clone, Copy)]
pub enum Version {
    One = 1,
    Two = 2,
}

/// The version that is written.
const CURRENT_VERSION: u32 = Version::Two as u32;

/// Receives the bytes of a file.
pub trait Destination {
    fn append(&mut self, bytes: &[u8]) -> Result<(), StreamError>;

    /// Replaces earlier bytes. `offset` is relative to the start of the model file.
    fn overwrite(&mut self, offset: usize, bytes: &[u8]) -> Result<(), StreamError>;
}

impl Destination for Vec<u8> {
    fn append(&mut self, bytes: &[u8]) -> Result<(), StreamError> {
        try_reserve(self, bytes.len(), FILE_SUBJECT).map_err(FormatError::OutOfMemory)?;
        self.extend(bytes);
        Ok(())
    }

    fn overwrite(&mut self, offset: usize, bytes: &[u8]) -> Result<(), StreamError> {
        self[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }
}

struct SeekableDestination<W: Write> {
    output: BufWriter<W>,
    start: u64,
}

impl<W: Write + Seek> Destination for SeekableDestination<W> {
    fn append(&mut self, bytes: &[u8]) -> Result<(), StreamError> {
        Ok(self.output.write_all(bytes)?)
    }

    fn overwrite(&mut self, offset: usize, bytes: &[u8]) -> Result<(), StreamError> {
        let end = self.output.stream_position()?;
        self.output.seek(SeekFrom::Start(self.start + offset as u64))?;
        self.output.write_all(bytes)?;
        self.output.seek(SeekFrom::Start(end))?;
        Ok(())
    }
}

/// Calls `write` with a destination for `output`. If `output` cannot seek, as a pipe cannot, the
/// whole file is buffered.
pub fn write_to_stream(
    output: &mut (impl Write + Seek),
    write: impl FnOnce(&mut dyn Destination) -> Result<(), StreamError>,
) -> Result<(), StreamError> {
    let Ok(start) = output.stream_position() else {
        let mut bytes = Vec::new();
        write(&mut bytes)?;
        return Ok(output.write_all(&bytes)?);
    };
    let output = BufWriter::with_capacity(BUFFER_BYTES, output);
    let mut destination = SeekableDestination { output, start };
    write(&mut destination)?;
    Ok(destination.output.flush()?)
}

/// Writes a file of the current version. Its payload is a prefix, the length of a body in eight
/// bytes, and that body, which is appended in pieces.
pub struct PayloadWriter<'a> {
    destination: &'a mut dyn Destination,
    prefix_length: usize,
    prefix_checksum: Hasher,
    body_length: u64,
    body_checksum: Hasher,
}

impl<'a> PayloadWriter<'a> {
    pub fn new(destination: &'a mut dyn Destination, prefix: &[u8]) -> Result<Self, StreamError> {
        destination.append(&encode_header(0))?;
        destination.append(prefix)?;
        destination.append(&0_u64.to_le_bytes())?;
        let (mut prefix_checksum, body_checksum) = (Hasher::new(), Hasher::new());
        prefix_checksum.update(prefix);
        let prefix_length = prefix.len();
        Ok(Self { destination, prefix_length, prefix_checksum, body_length: 0, body_checksum })
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<(), StreamError> {
        self.body_length += bytes.len() as u64;
        self.body_checksum.update(bytes);
        self.destination.append(bytes)
    }

    /// Writes both lengths and the checksum.
    pub fn finish(self) -> Result<(), StreamError> {
        let body_length = self.body_length.to_le_bytes();
        let header =
            encode_header((self.prefix_length + body_length.len()) as u64 + self.body_length);
        let mut checksum = Hasher::new();
        checksum.update(&header);
        checksum.combine(&self.prefix_checksum);
        checksum.update(&body_length);
        checksum.combine(&self.body_checksum);
        self.destination.append(&checksum.finalize().to_le_bytes())?;
        self.destination.overwrite(0, &header)?;
        self.destination.overwrite(header.len() + self.prefix_length, &body_length)
    }
}

fn encode_header(payload_length: u64) -> Vec<u8> {
    [&MAGIC[..], &CURRENT_VERSION.to_le_bytes(), &payload_length.to_le_bytes()].concat()
}

/// Reads the payload of a file. No allocation is out of proportion to the bytes that were read,
/// whatever lengths the file declares.
pub struct PayloadReader<'a> {
    source: &'a mut (dyn Read + Send),
    /// `buffer[position..]` has been read from `source`, but not consumed.
    buffer: Vec<u8>,
    position: usize,
    /// The bytes of the payload that are still in `source`.
    unread_count: u64,
    checksum: Hasher,
}

impl<'a> PayloadReader<'a> {
    /// Reads and checks the header.
    pub fn open(source: &'a mut (dyn Read + Send)) -> Result<(Version, Self), StreamError> {
        let mut header = Vec::new();
        source.take(encode_header(0).len() as u64).read_to_end(&mut header)?;
        let rest = header.strip_prefix(&MAGIC).ok_or(FormatError::NotAModel)?;
        let (version, rest) = rest.split_first_chunk().ok_or(Damage::Truncated)?;
        let version = match u32::from_le_bytes(*version) {
            0 => return Err(Damage::ZeroVersion.into()),
            1 => Version::One,
            2 => Version::Two,
            found => return Err(FormatError::Newer { found, supported: CURRENT_VERSION }.into()),
        };
        let unread_count = u64::from_le_bytes(*rest.first_chunk().ok_or(Damage::Truncated)?);
        let mut checksum = Hasher::new();
        checksum.update(&header);
        Ok((version, Self { source, buffer: Vec::new(), position: 0, unread_count, checksum }))
    }

    /// The bytes of the payload that have not been consumed, according to the header.
    pub fn count_remaining_bytes(&self) -> u64 {
        self.unread_count + (self.buffer.len() - self.position) as u64
    }

    /// Appends up to `count` unread bytes of the payload to `bytes`.
    fn read_source(&mut self, bytes: &mut Vec<u8>, count: u64) -> Result<(), StreamError> {
        const MIN_STEP: usize = 1 << 20;
        let final_count = self.unread_count.saturating_sub(count);
        while self.unread_count > final_count {
            let start = bytes.len();
            let step = (self.unread_count - final_count).min(start.max(MIN_STEP) as u64);
            try_reserve(bytes, step as usize, FILE_SUBJECT).map_err(FormatError::OutOfMemory)?;
            let read_count = self.source.take(step).read_to_end(bytes)? as u64;
            self.checksum.update(&bytes[start..]);
            self.unread_count -= read_count;
            (read_count == step).ok_or(Damage::Truncated)?;
        }
        Ok(())
    }

    /// Consumes up to `count` buffered bytes.
    fn take_buffered(&mut self, count: u64) -> &[u8] {
        let start = self.position;
        self.position += count.min((self.buffer.len() - start) as u64) as usize;
        &self.buffer[start..self.position]
    }

    /// Consumes the next `count` bytes, or all that remain.
    pub fn read_bytes(&mut self, count: u64) -> Result<Vec<u8>, StreamError> {
        let mut bytes = self.take_buffered(count).to_vec();
        let missing_count = count - bytes.len() as u64;
        self.read_source(&mut bytes, missing_count)?;
        Ok(bytes)
    }

    /// Consumes bytes until only `end` remain.
    pub fn skip_until(&mut self, end: u64) -> Result<(), StreamError> {
        while let count @ 1.. = self.count_remaining_bytes().saturating_sub(end) {
            self.read_bytes(count.min(BUFFER_BYTES as u64))?;
        }
        Ok(())
    }

    /// Consumes a record that leaves at least `end` bytes. `name` describes it in errors.
    pub fn read_record<T: DeserializeOwned>(
        &mut self,
        end: u64,
        name: &str,
    ) -> Result<T, StreamError> {
        let limit = self.count_remaining_bytes() - end;
        // The length of a record is unknown, so the buffer doubles until decoding succeeds.
        loop {
            let length = limit.min((self.buffer.len() - self.position) as u64) as usize;
            let mut input = &self.buffer[self.position..][..length];
            match decode_prefix(&mut input, name) {
                Ok(record) => {
                    self.position += length - input.len();
                    return Ok(record);
                }
                Err(damage) if length as u64 == limit => return Err(damage.into()),
                Err(_) => {}
            }
            let mut buffer = std::mem::take(&mut self.buffer);
            buffer.drain(..std::mem::take(&mut self.position));
            let result = self.read_source(&mut buffer, length.max(BUFFER_BYTES) as u64);
            self.buffer = buffer;
            result?;
        }
    }

    /// Skips the rest of the payload, and checks the length and the checksum of the file.
    pub fn finish(mut self) -> Result<(), StreamError> {
        self.skip_until(0)?;
        let mut trailer = Vec::new();
        self.source.take(size_of::<u32>() as u64 + 1).read_to_end(&mut trailer)?;
        let (checksum, rest) = trailer.split_first_chunk().ok_or(Damage::Truncated)?;
        rest.is_empty().ok_or(Damage::TrailingBytes)?;
        let is_match = self.checksum.finalize() == u32::from_le_bytes(*checksum);
        Ok(is_match.ok_or(Damage::ChecksumMismatch)?)
    }
}
