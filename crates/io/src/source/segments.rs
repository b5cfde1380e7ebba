//! Splits text at row boundaries, so that the segments can be parsed in parallel. A CSV parser
//! finds the end of a row only by parsing all text before it, on one thread, and accepts an
//! unclosed quote.

use std::io::{self, Read};

use memchr::{memchr, memchr_iter, memmem, memrchr};

use super::decode::{Decoder, validate_text};
use super::records::Dialect;
use super::separators::has_simple_quotes;
use crate::{ErrorKind, Result};

const CHUNK_BYTES: u64 = 64 << 10;
pub(super) const MAX_ROW_BYTES: usize = 64 << 20;
/// The bytes read beyond each segment. The last segment therefore spans at least this many, and
/// holds the rows that the checks for totals and padding need.
const LOOKAHEAD_BYTES: usize = 16 << 10;

/// Complete rows of text, whose lines end in `\n`.
pub(super) struct Segment {
    pub text: String,
    pub first_line: u64,
    pub is_last: bool,
}

/// Reads decoded text as a sequence of [`Segment`]s.
pub(super) struct Segmenter {
    decoder: Decoder,
    /// Text that is read but not yet returned in a segment. It starts at the start of a row.
    pending: Vec<u8>,
    line: u64,
    ends_in_return: bool,
    is_exhausted: bool,
    /// Whether `\"` is a quote, which is then rewritten as `""` for the CSV parser.
    pub has_backslash_escapes: bool,
    /// The length of the prefix of `pending` in which `\"` has been rewritten.
    unescaped_bytes: usize,
}

impl Segmenter {
    pub fn new(decoder: Decoder) -> Self {
        Self {
            decoder,
            pending: Vec::new(),
            line: 1,
            ends_in_return: false,
            is_exhausted: false,
            has_backslash_escapes: false,
            unescaped_bytes: 0,
        }
    }

    pub fn get_encoding_name(&self) -> &'static str {
        self.decoder.encoding.name()
    }

    /// The text ahead: at least `size` bytes, unless the file ends first.
    pub fn peek(&mut self, size: usize) -> Result<&[u8]> {
        // Reserve extra capacity, as the last chunk can extend beyond `size`.
        self.pending.reserve((size + size / 2).saturating_sub(self.pending.len()));
        while self.pending.len() < size && !self.is_exhausted {
            self.read_chunk()?;
        }
        Ok(&self.pending)
    }

    /// Appends a chunk to `pending`, with `\r\n` and `\r` replaced by `\n`. The CSV parsers count
    /// only `\n` as a line, and do not normalize line ends within quotes.
    fn read_chunk(&mut self) -> io::Result<()> {
        let start = self.pending.len();
        let mut chunk = self.decoder.stream.by_ref().take(CHUNK_BYTES);
        self.is_exhausted = chunk.read_to_end(&mut self.pending)? == 0;
        if self.ends_in_return || memchr(b'\r', &self.pending[start..]).is_some() {
            let chunk = self.pending.split_off(start);
            let skip_newline =
                |offset: usize| offset + usize::from(chunk.get(offset) == Some(&b'\n'));
            let mut offset = if self.ends_in_return { skip_newline(0) } else { 0 };
            for end in memchr_iter(b'\r', &chunk) {
                self.pending.extend_from_slice(&chunk[offset..end]);
                self.pending.push(b'\n');
                offset = skip_newline(end + 1);
            }
            self.pending.extend_from_slice(&chunk[offset..]);
            self.ends_in_return = chunk.ends_with(b"\r");
        }
        Ok(())
    }

    /// Discards the lines before `line`, ignoring quotes.
    pub fn skip_to_line(&mut self, line: u64) -> Result<()> {
        while self.line < line && !self.peek(1)?.is_empty() {
            let ends = memchr_iter(b'\n', &self.pending).take((line - self.line) as usize);
            let end = ends.last().map_or(self.pending.len(), |end| end + 1);
            self.line = self.get_line_number(end);
            self.pending.drain(..end);
        }
        Ok(())
    }

    /// The next segment, of about `size` bytes.
    pub fn read_segment(&mut self, mut size: usize, dialect: Dialect) -> Result<Option<Segment>> {
        loop {
            if self.peek(size + LOOKAHEAD_BYTES)?.is_empty() {
                return Ok(None);
            }
            let is_last = self.pending.len() < size + LOOKAHEAD_BYTES;
            let limit = if is_last { self.pending.len() } else { size };
            let text = &mut self.pending[..limit];
            if self.has_backslash_escapes {
                let escapes: Vec<usize> = memmem::find_iter(text, b"\\\"").collect();
                for offset in
                    escapes.into_iter().filter(|&offset| offset + 2 > self.unescaped_bytes)
                {
                    text[offset] = b'"';
                }
                self.unescaped_bytes = self.unescaped_bytes.max(limit);
            }
            let end = match dialect {
                Dialect::Csv(delimiter) => find_last_row_end(text, delimiter, is_last)
                    .map_err(|offset| ErrorKind::OpenQuote.on_line(self.get_line_number(offset)))?,
                Dialect::Tokens(_) if is_last => limit,
                Dialect::Tokens(_) => memrchr(b'\n', text).map_or(0, |offset| offset + 1),
            };
            if end > 0 {
                let first_line = self.line;
                self.line = self.get_line_number(end);
                self.unescaped_bytes = self.unescaped_bytes.saturating_sub(end);
                let rest = self.pending.split_off(end);
                let bytes = std::mem::replace(&mut self.pending, rest);
                let text = validate_text(bytes, self.decoder.encoding).map_err(|valid| {
                    let line = first_line + memchr_iter(b'\n', &valid).count() as u64;
                    ErrorKind::Undecodable(self.get_encoding_name()).on_line(line)
                })?;
                return Ok(Some(Segment { text, first_line, is_last }));
            }
            if size >= MAX_ROW_BYTES {
                let what = "row, or a quote that is not closed,";
                let kind = ErrorKind::TooLarge { what, limit: MAX_ROW_BYTES, unit: "bytes" };
                return Err(kind.on_line(self.line));
            }
            size = (2 * size).min(MAX_ROW_BYTES);
        }
    }

    fn get_line_number(&self, offset: usize) -> u64 {
        self.line + memchr_iter(b'\n', &self.pending[..offset]).count() as u64
    }
}

/// The offset after the last complete row of `text`, or `Err` with the offset of an opening quote
/// that is never closed. The CSV parser would silently read all later rows into that cell.
fn find_last_row_end(text: &mut [u8], delimiter: u8, is_last: bool) -> Result<usize, usize> {
    if !is_last
        && let Some(line_end) = memrchr(b'\n', text)
        && (memchr(b'"', text).is_none() || has_simple_quotes(&text[..=line_end], delimiter))
    {
        return Ok(line_end + 1);
    }
    let (mut offset, mut end) = (0, 0);
    loop {
        let quote = memchr(b'"', &text[offset..]).map(|distance| offset + distance);
        let unquoted = &text[offset..quote.unwrap_or(text.len())];
        end = memrchr(b'\n', unquoted).map_or(end, |distance| offset + distance + 1);
        let Some(quote) = quote else { return Ok(if is_last { text.len() } else { end }) };
        let is_padding = |byte: &&u8| **byte == b' ' && delimiter != b' ';
        let is_boundary = |byte: &u8| [delimiter, b'\n'].contains(byte);
        let start = quote - unquoted.iter().rev().take_while(is_padding).count();
        offset = quote + 1;
        if !text[..start].last().is_none_or(is_boundary) {
            continue;
        }
        // The parser sees a quote only at the very start of a cell: `a, "b"` becomes `a," b"`.
        text.swap(start, quote);
        let Some(close) = find_closing_quote(text, offset) else {
            return if is_last { Err(start) } else { Ok(end) };
        };
        let ends_cell =
            text[close + 1..].iter().find(|byte| !is_padding(byte)).is_none_or(is_boundary);
        if !ends_cell && text[offset..close].contains(&b'\n') {
            return Err(start);
        }
        offset = close + 1;
    }
}

fn find_closing_quote(text: &[u8], mut offset: usize) -> Option<usize> {
    loop {
        offset += memchr(b'"', &text[offset..])?;
        if text.get(offset + 1) != Some(&b'"') {
            return Some(offset);
        }
        offset += 2;
    }
}
