//! Decodes bytes to UTF-8.

use std::io::{Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{ErrorKind, OptionName, Result};

/// The length of the prefix that is searched for the first non-ASCII byte.
const PREFIX_BYTES: u64 = 1 << 20;
/// The detector is slow after the first non-ASCII byte, so it reads only this many more.
const SAMPLE_BYTES: usize = 64 << 10;

/// A stream of text that [`validate_text`] has yet to check, and its original encoding.
pub(super) struct Decoder {
    pub stream: Box<dyn Read + Send>,
    pub encoding: &'static Encoding,
}

/// Decodes `input` by its byte-order mark, the encoding `label` or the detector, in that order.
pub(super) fn open_decoder(
    mut input: Box<dyn Read + Send>,
    label: Option<&str>,
) -> Result<Decoder> {
    let parse_label = |label: &str| {
        let unknown = || ErrorKind::InvalidOption {
            option: OptionName::Encoding,
            value: label.into(),
            expected: "a name such as utf-8, latin1 or gbk",
        };
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(unknown)
    };
    let given = label.map(parse_label).transpose()?;
    let mut prefix = Vec::new();
    input.by_ref().take(PREFIX_BYTES).read_to_end(&mut prefix)?;
    let byte_order_mark = Encoding::for_bom(&prefix);
    let marked = byte_order_mark.map(|(encoding, _)| encoding);
    let encoding = marked.or(given).unwrap_or_else(|| detect_encoding(&prefix));
    let mut prefix = Cursor::new(prefix);
    // UTF-8 bypasses the decoder, for which every buffer would first be zeroed.
    if encoding == UTF_8 {
        prefix.set_position(byte_order_mark.map_or(0, |(_, length)| length as u64));
        return Ok(Decoder { stream: Box::new(prefix.chain(input)), encoding });
    }
    let stream = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding))
        .strip_bom(true)
        .build(prefix.chain(input));
    Ok(Decoder { stream: Box::new(stream), encoding })
}

fn detect_encoding(prefix: &[u8]) -> &'static Encoding {
    let end = prefix.len().min(Encoding::ascii_valid_up_to(prefix) + SAMPLE_BYTES);
    let is_whole_file = end == prefix.len() && (end as u64) < PREFIX_BYTES;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&prefix[..end], is_whole_file);
    detector.guess(None, Utf8Detection::Allow)
}

/// Converts decoded `bytes` to a string. If the file was not valid in `encoding`, the error holds
/// the bytes before the first invalid sequence.
pub(super) fn validate_text(
    bytes: Vec<u8>,
    encoding: &'static Encoding,
) -> Result<String, Vec<u8>> {
    let text = String::from_utf8(bytes)
        .map_err(|error| error.as_bytes()[..error.utf8_error().valid_up_to()].to_vec())?;
    // The decoder writes U+FFFD for each invalid sequence; UTF-8 is passed through undecoded.
    match (encoding != UTF_8).then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten() {
        Some(offset) => Err(text[..offset].into()),
        None => Ok(text),
    }
}
