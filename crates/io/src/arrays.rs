//! Arrow arrays as the encoder's typed columns.

use std::hash::Hash;

use arboret_data::encoder::{DeclaredType, Dictionary, Timestamps, Value};
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DataType, Field, TimeUnit};

use crate::UnsupportedTypeError;

/// arrow-cast divides a decimal's digits by a power of ten, which rounds once if both are exact.
const MAX_EXACT_PRECISION: u8 = 15;
const MILLISECONDS_PER_DAY: i64 = 86_400_000;

/// Fails on a value that the new type cannot hold, where the default would make it null.
fn cast(array: &dyn Array, data_type: &DataType) -> Option<ArrayRef> {
    cast_with_options(array, data_type, &CastOptions { safe: false, ..Default::default() }).ok()
}

/// The values of an array of numbers, with NaN for null; `None` for any other type. Durations are
/// in seconds.
pub fn convert_to_numbers(array: &dyn Array) -> Option<Vec<f64>> {
    let data_type = array.data_type();
    let divisor = match *data_type {
        DataType::Duration(unit) => count_per_second(unit) as f64,
        DataType::Null => return Some(vec![f64::NAN; array.len()]),
        DataType::Decimal64(precision, scale)
        | DataType::Decimal128(precision, scale)
        | DataType::Decimal256(precision, scale)
            if precision > MAX_EXACT_PRECISION || scale < 0 =>
        {
            // The decimal parser rounds once, whatever the number of digits.
            return convert_doubles(&cast(array, &DataType::Utf8View)?, 1.0);
        }
        _ if data_type.is_numeric() => 1.0,
        _ => return None,
    };
    convert_doubles(array, divisor)
}

fn convert_doubles(array: &dyn Array, divisor: f64) -> Option<Vec<f64>> {
    let doubles = cast(array, &DataType::Float64)?;
    let doubles = doubles.as_primitive::<Float64Type>();
    Some(match (doubles.null_count(), divisor) {
        (0, 1.0) => doubles.values().to_vec(),
        _ => doubles.iter().map(|value| value.map_or(f64::NAN, |value| value / divisor)).collect(),
    })
}

fn count_per_second(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1_000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    }
}

/// Rounds down, where arrow-cast would round a time before 1970 up.
fn convert_to_microseconds(count: i64, unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Nanosecond => count.div_euclid(1_000),
        _ => count.saturating_mul(1_000_000 / count_per_second(unit)),
    }
}

/// The values of the consecutive `chunks` of a timestamp column; `None` for any other type.
pub fn convert_to_timestamps(chunks: &[ArrayRef]) -> Option<Timestamps> {
    let DataType::Timestamp(unit, zone) = chunks.first()?.data_type() else { return None };
    let convert = |count: Option<i64>| {
        count.map_or(Timestamps::MISSING, |count| convert_to_microseconds(count, *unit))
    };
    let mut microseconds = Vec::with_capacity(chunks.iter().map(|chunk| chunk.len()).sum());
    for chunk in chunks {
        let counts = cast(chunk, &DataType::Int64)?;
        microseconds.extend(counts.as_primitive::<Int64Type>().iter().map(convert));
    }
    Some(Timestamps { microseconds, has_time_zone: zone.is_some() })
}

/// The values of an array of any flat type, each exactly as it is stored.
///
/// # Errors
///
/// For nested values, intervals, and bytes that are not UTF-8.
pub fn convert_to_dictionary(array: &dyn Array) -> Result<Dictionary, UnsupportedTypeError> {
    try_convert_to_dictionary(array).ok_or_else(|| reject_type(array.data_type()))
}

fn try_convert_to_dictionary(array: &dyn Array) -> Option<Dictionary> {
    fn collect<K: Hash + Eq>(
        keys: impl IntoIterator<Item = Option<K>>,
        convert: impl Fn(K) -> Value,
    ) -> Option<Dictionary> {
        Some(Dictionary::from_keys(keys, |key| key.map_or(Value::Missing, &convert)))
    }
    let from_integers = |convert: &dyn Fn(i64) -> Value| {
        collect(cast(array, &DataType::Int64)?.as_primitive::<Int64Type>(), convert)
    };
    let from_text = |convert: fn(&str) -> Value| {
        collect(cast(array, &DataType::Utf8View)?.as_string_view(), convert)
    };
    let convert_digits = |digits: &str| Value::Decimal {
        value: digits.parse().unwrap_or(f64::NAN),
        digits: digits.into(),
    };
    match array.data_type() {
        DataType::Boolean => collect(array.as_boolean(), Value::Boolean),
        DataType::Float16 | DataType::Float32 => {
            let floats = cast(array, &DataType::Float32)?;
            let keys =
                floats.as_primitive::<Float32Type>().iter().map(|value| value.map(f32::to_bits));
            collect(keys, |bits| Value::from_f32(f32::from_bits(bits)))
        }
        DataType::Null | DataType::Float64 | DataType::Duration(_) => {
            let keys = convert_to_numbers(array)?.into_iter().map(|value| Some(value.to_bits()));
            collect(keys, |bits| Value::Float(f64::from_bits(bits)))
        }
        DataType::Date32 => from_integers(&|days| Value::Date(days as i32)),
        DataType::Date64 => from_integers(&|milliseconds| {
            let days = milliseconds.div_euclid(MILLISECONDS_PER_DAY);
            Value::Date(days.clamp(i32::MIN.into(), i32::MAX.into()) as i32)
        }),
        DataType::Time32(unit) | DataType::Time64(unit) => {
            from_integers(&|count| Value::Time(convert_to_microseconds(count, *unit)))
        }
        // Whatever the zone, the stored values are in UTC.
        DataType::Timestamp(unit, zone) => from_integers(&|count| Value::Timestamp {
            microseconds: convert_to_microseconds(count, *unit),
            has_time_zone: zone.is_some(),
        }),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let values = list_values(dictionary.values())?;
            let keys = cast(dictionary.keys(), &DataType::Int64)?;
            let to_code =
                |key: Option<i64>| key.and_then(|key| key.try_into().ok()).unwrap_or(u32::MAX);
            Some(Dictionary::new(
                values,
                keys.as_primitive::<Int64Type>().iter().map(to_code).collect(),
            ))
        }
        DataType::RunEndEncoded(_, values) => {
            try_convert_to_dictionary(&cast(array, values.data_type())?)
        }
        DataType::Utf8 => collect(array.as_string::<i32>(), |text| Value::Text(text.into())),
        DataType::LargeUtf8 => collect(array.as_string::<i64>(), |text| Value::Text(text.into())),
        DataType::Utf8View | DataType::Binary | DataType::LargeBinary | DataType::BinaryView => {
            from_text(|text| Value::Text(text.into()))
        }
        data_type if data_type.is_integer() => {
            from_integers(&Value::Integer).or_else(|| from_text(convert_digits))
        }
        data_type if data_type.is_numeric() => from_text(convert_digits),
        _ => None,
    }
}

fn list_values(array: &dyn Array) -> Option<Vec<Value>> {
    let dictionary = try_convert_to_dictionary(array)?;
    Some((0..array.len()).map(|row| dictionary.get(row).clone()).collect())
}

/// The type that a `field` declares: categorical if it is a dictionary, and ordinal if that is
/// ordered. `arrays` hold its rows, and so its categories.
pub fn infer_declared_type(field: &Field, arrays: &[ArrayRef]) -> DeclaredType {
    match field.dict_is_ordered() {
        None => DeclaredType::Inferred,
        Some(false) => DeclaredType::Categorical,
        Some(true) => {
            let dictionaries = arrays.iter().filter_map(|array| array.as_any_dictionary_opt());
            let values = dictionaries.filter_map(|dictionary| list_values(dictionary.values()));
            DeclaredType::from_ordered_values(&values.flatten().collect::<Vec<_>>())
        }
    }
}

pub(crate) fn reject_type(data_type: &DataType) -> UnsupportedTypeError {
    let description = match data_type {
        _ if data_type.is_nested() => "nested values",
        DataType::Interval(_) => "calendar intervals",
        _ => "binary values",
    };
    UnsupportedTypeError { description }
}
