//! The bytes of typed values in a scratch file: a tag, and then the little-endian fields.

use arboret_data::encoder::Value;

const MISSING: u8 = 0;
const BOOLEAN: u8 = 1;
const INTEGER: u8 = 2;
const FLOAT: u8 = 3;
const DECIMAL: u8 = 4;
const DATE: u8 = 5;
const LOCAL_TIMESTAMP: u8 = 6;
const UTC_TIMESTAMP: u8 = 7;
const TIME: u8 = 8;
const LONG_TEXT: u8 = 9;
/// This tag plus its length precedes a short text.
const SHORT_TEXT: u8 = 10;

pub(super) fn encode_text(text: &str, bytes: &mut Vec<u8>) {
    match u8::try_from(text.len() + usize::from(SHORT_TEXT)) {
        Ok(tag) => bytes.push(tag),
        Err(_) => encode_field(LONG_TEXT, (text.len() as u64).to_le_bytes(), bytes),
    }
    bytes.extend_from_slice(text.as_bytes());
}

fn encode_field<const N: usize>(tag: u8, field: [u8; N], bytes: &mut Vec<u8>) {
    bytes.push(tag);
    bytes.extend_from_slice(&field);
}

pub(super) fn encode_value(value: &Value, bytes: &mut Vec<u8>) {
    match value {
        Value::Missing => bytes.push(MISSING),
        Value::Boolean(value) => encode_field(BOOLEAN, [u8::from(*value)], bytes),
        Value::Integer(value) => encode_field(INTEGER, value.to_le_bytes(), bytes),
        Value::Float(value) => encode_field(FLOAT, value.to_le_bytes(), bytes),
        Value::Decimal { value, digits } => {
            encode_field(DECIMAL, value.to_le_bytes(), bytes);
            encode_text(digits, bytes);
        }
        Value::Text(text) => encode_text(text, bytes),
        Value::Date(days) => encode_field(DATE, days.to_le_bytes(), bytes),
        Value::Timestamp { microseconds, has_time_zone } => {
            let tag = if *has_time_zone { UTC_TIMESTAMP } else { LOCAL_TIMESTAMP };
            encode_field(tag, microseconds.to_le_bytes(), bytes);
        }
        Value::Time(microseconds) => encode_field(TIME, microseconds.to_le_bytes(), bytes),
    }
}

fn take_field<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

fn decode_text(tag: u8, bytes: &mut &[u8]) -> Option<Box<str>> {
    let length = match tag {
        LONG_TEXT => u64::from_le_bytes(take_field(bytes)?) as usize,
        _ => tag.checked_sub(SHORT_TEXT)?.into(),
    };
    str::from_utf8(bytes.split_off(..length)?).ok().map(Into::into)
}

/// Removes the first value from `bytes`; `None` at their end.
pub(super) fn decode_value(bytes: &mut &[u8]) -> Option<Value> {
    Some(match *bytes.split_off_first()? {
        MISSING => Value::Missing,
        BOOLEAN => Value::Boolean(take_field(bytes)? == [1]),
        INTEGER => Value::Integer(i64::from_le_bytes(take_field(bytes)?)),
        FLOAT => Value::Float(f64::from_le_bytes(take_field(bytes)?)),
        DECIMAL => Value::Decimal {
            value: f64::from_le_bytes(take_field(bytes)?),
            digits: decode_text(*bytes.split_off_first()?, bytes)?,
        },
        DATE => Value::Date(i32::from_le_bytes(take_field(bytes)?)),
        tag @ (LOCAL_TIMESTAMP | UTC_TIMESTAMP) => Value::Timestamp {
            microseconds: i64::from_le_bytes(take_field(bytes)?),
            has_time_zone: tag == UTC_TIMESTAMP,
        },
        TIME => Value::Time(i64::from_le_bytes(take_field(bytes)?)),
        tag => Value::Text(decode_text(tag, bytes)?),
    })
}
