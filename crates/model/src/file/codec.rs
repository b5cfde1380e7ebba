//! The only use of bincode.

use std::cmp::Ordering;
use std::fmt::Display;
use std::sync::Arc;

use bincode::BorrowDecode;
use bincode::config::standard;
use bincode::de::read::{BorrowReader, Reader};
use bincode::de::{Decoder, DecoderImpl};
use bincode::error::DecodeError;
use bincode::serde::BorrowCompat;
use serde::{Deserialize, Serialize};

use super::error::Damage;

/// bincode charges each value's size in memory against its limit. The largest ratio of that size
/// to the encoded size is that of a `u128` in one byte.
const MAX_CHARGE_PER_BYTE: usize = 16;
const LIMIT: usize = usize::MAX / 2;

/// Appends the encoding of `record` to `output`.
pub fn encode_record(record: &impl Serialize, output: &mut Vec<u8>) {
    bincode::serde::encode_into_std_write(record, output, standard())
        .expect("records hold only types that bincode supports");
}

/// Decodes one record from the start of `input`, and advances `input` past it. `name` describes
/// the record in errors.
///
/// bincode allocates the declared length of a `String` before it reads the contents, and its limit
/// is a compile-time constant. Charging most of `LIMIT` in advance leaves a budget that is
/// proportional to `input.len()`.
pub fn decode_prefix<'a, T: Deserialize<'a>>(
    input: &mut &'a [u8],
    name: impl Display,
) -> Result<T, Damage> {
    let budget = input.len().saturating_mul(MAX_CHARGE_PER_BYTE);
    let mut decoder = DecoderImpl::new(SliceCursor(input), standard().with_limit::<LIMIT>(), ());
    (decoder.claim_bytes_read(LIMIT.saturating_sub(budget)))
        .and_then(|()| BorrowCompat::borrow_decode(&mut decoder))
        .map(|BorrowCompat(record)| record)
        .map_err(|error| convert_error(error, name))
}

/// Decodes a record that spans all of `input`.
pub fn decode_record<'a, T: Deserialize<'a>>(
    mut input: &'a [u8],
    name: impl Display,
) -> Result<T, Damage> {
    let record = decode_prefix(&mut input, &name)?;
    check_length(0, input.len() as u64, name)?;
    Ok(record)
}

/// Checks that the record `name`, which needs `required` more bytes, has exactly that many
/// `remaining`.
pub fn check_length(required: u64, remaining: u64, name: impl Display) -> Result<(), Damage> {
    let problem = match required.cmp(&remaining) {
        Ordering::Equal => return Ok(()),
        Ordering::Less => "trailing bytes",
        Ordering::Greater => "unexpected end",
    };
    Err(convert_error(DecodeError::Other(problem), name))
}

fn convert_error(error: DecodeError, name: impl Display) -> Damage {
    match error {
        // A message from `Deserialize`, such as that of a checked constructor.
        DecodeError::OtherString(message) => {
            let message = format!("in {name}, {message}");
            Damage::InvalidValue(Box::<dyn std::error::Error + Send + Sync>::from(message).into())
        }
        error => Damage::Undecodable { record: name.to_string(), source: Arc::new(error) },
    }
}

/// A reader that advances the caller's slice. bincode's own does not expose its position.
struct SliceCursor<'a, 'b>(&'b mut &'a [u8]);

impl Reader for SliceCursor<'_, '_> {
    #[inline]
    fn read(&mut self, output: &mut [u8]) -> Result<(), DecodeError> {
        output.copy_from_slice(self.take_bytes(output.len())?);
        Ok(())
    }
}

impl<'a> BorrowReader<'a> for SliceCursor<'a, '_> {
    #[inline]
    fn take_bytes(&mut self, length: usize) -> Result<&'a [u8], DecodeError> {
        let additional = length.saturating_sub(self.0.len());
        self.0.split_off(..length).ok_or(DecodeError::UnexpectedEnd { additional })
    }
}
