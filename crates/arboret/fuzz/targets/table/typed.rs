//! Columns of mixed typed values, as data frames and spreadsheets deliver them.

use arboret::Column;
use arboret::data::encoder::{DeclaredType, Dictionary, Inference, MissingMarkers, Notation};
use arboret::data::encoder::{SimilarSpellings, TableEncoder, Value};

/// The first byte of an input of this kind. No UTF-8 text starts with it.
pub const PREFIX: u8 = 0xfc;

/// The first byte chooses the options. Each further line is a value, typed by its first byte.
pub fn check_encoder(bytes: &[u8]) {
    let Some((&selector, rest)) = bytes.split_first() else { return };
    let values: Vec<Value> = rest.split(|&byte| byte == b'\n').map(decode_value).collect();
    let declared = match selector & 3 {
        0 => DeclaredType::Categorical,
        1 => DeclaredType::from_ordered_values(&values),
        _ => DeclaredType::Inferred,
    };
    let markers = (selector & 4 == 4).then(|| values[0].to_text());
    let notation = Notation::new(None, None, MissingMarkers::new(markers, None::<&str>));
    let mut inference = Inference::new(&notation);
    inference.similar_spellings =
        if selector & 8 == 8 { SimilarSpellings::Merge } else { SimilarSpellings::Report };
    let column: Dictionary = values.iter().cloned().collect();
    let Ok(table) = inference.infer_table(vec![("x".into(), column.clone().into(), declared)])
    else {
        return;
    };
    let data = table.into_dataset("y", Column::Numeric(vec![0.0; values.len()])).unwrap();
    let mut encoder = TableEncoder::new(data.schema(), Notation::default());
    let rows = encoder.encode(vec![column.into()]).expect("it was encoded in training");
    crate::assert_same_rows(&rows, data.features());
}

fn decode_value(line: &[u8]) -> Value {
    let integer = line.iter().skip(1).fold(0_i64, |value, &byte| value << 8 | i64::from(byte));
    match line.first() {
        Some(0) => Value::Missing,
        Some(1) => Value::Boolean(integer & 1 == 1),
        Some(2) => Value::Integer(integer),
        Some(3) => Value::Float(f64::from_bits(integer.cast_unsigned())),
        Some(4) => Value::from_f32(f32::from_bits(integer as u32)),
        Some(5) => Value::Date(integer as i32),
        Some(6) => Value::Time(integer),
        Some(tag @ (7 | 8)) => Value::Timestamp { microseconds: integer, has_time_zone: *tag == 8 },
        _ => Value::Text(String::from_utf8_lossy(line).into()),
    }
}
