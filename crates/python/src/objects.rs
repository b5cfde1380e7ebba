//! Python objects as typed values.

use std::hash::BuildHasher;

use arboret::data::encoder::{Dictionary, Value};
use arrow_array::LargeStringArray;
use arrow_array::builder::LargeStringBuilder;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use numpy::{PyArray1, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyString};

/// Every integer up to this magnitude is exactly a double.
const MAX_EXACT_INTEGER: u64 = 1 << f64::MANTISSA_DIGITS;

/// The items of a list or of a one-dimensional array.
pub fn list_objects<'py>(values: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    match values.cast::<PyArray1<Py<PyAny>>>() {
        Ok(array) if array.is_aligned() => {
            let array = array.try_readonly()?;
            Ok(array.as_array().iter().map(|object| object.bind(values.py()).clone()).collect())
        }
        _ => values.try_iter()?.collect(),
    }
}

/// A copy of the objects, if each is a `str` that UTF-8 can encode.
pub fn convert_to_strings(objects: &[Bound<'_, PyAny>]) -> Option<LargeStringArray> {
    let mut strings = LargeStringBuilder::with_capacity(objects.len(), 0);
    for object in objects {
        strings.append_value(object.cast::<PyString>().ok()?.to_str().ok()?);
    }
    Some(strings.finish())
}

/// The objects as doubles, if each is `None`, a `float`, or an `int` that a double holds exactly.
pub fn convert_to_floats(objects: &[Bound<'_, PyAny>]) -> Option<Vec<f64>> {
    let convert = |object: &Bound<'_, PyAny>| {
        if object.is_exact_instance_of::<PyInt>() {
            let integer: i64 = object.extract().ok()?;
            (integer.unsigned_abs() <= MAX_EXACT_INTEGER).then_some(integer as f64)
        } else if object.is_none() {
            Some(f64::NAN)
        } else {
            object.cast::<PyFloat>().ok().map(|float| float.value())
        }
    };
    objects.iter().map(convert).collect()
}

/// A dictionary key that borrows text, so that each distinct string is copied once.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Text(&'a str),
    Other(Value),
}

/// The objects, each with its own type.
pub fn convert_to_dictionary(py: Python<'_>, objects: &[Bound<'_, PyAny>]) -> PyResult<Dictionary> {
    const MAX_CACHE_SLOTS: usize = 1 << 14;
    // The rows of a column usually share their objects, so a direct-mapped cache by address saves
    // most conversions. `objects` keeps each address in use.
    let slot_count = objects.len().next_power_of_two().min(MAX_CACHE_SLOTS);
    let mut cache = vec![(std::ptr::null_mut(), 0); slot_count];
    let (mut keys, mut normalize) = (IndexSet::with_hasher(RandomState::default()), None);
    let mut codes = Vec::with_capacity(objects.len());
    for object in objects {
        let address = object.as_ptr();
        let slot = &mut cache[keys.hasher().hash_one(address) as usize & (slot_count - 1)];
        if slot.0 != address {
            let key = match object.cast::<PyString>() {
                Ok(text) => Key::Text(text.to_str()?),
                Err(_) => Key::Other(convert_object(py, object, &mut normalize)?),
            };
            *slot = (address, keys.insert_full(key).0 as u32);
        }
        codes.push(slot.1);
    }
    let values = keys.into_iter().map(|key| match key {
        Key::Text(text) => Value::Text(text.into()),
        Key::Other(value) => value,
    });
    Ok(Dictionary::new(values.collect(), codes))
}

/// `normalize` caches `_scalars.normalize_scalar`, which handles the types that are not built in.
fn convert_object<'py>(
    py: Python<'py>,
    object: &Bound<'_, PyAny>,
    normalize: &mut Option<Bound<'py, PyAny>>,
) -> PyResult<Value> {
    if let Some(value) = convert_builtin(object)? {
        return Ok(value);
    }
    let normalize = match normalize {
        Some(function) => function,
        None => normalize.insert(py.import("arboret._scalars")?.getattr("normalize_scalar")?),
    };
    let normalized = normalize.call1((object.clone().unbind(),))?;
    if let Some(value) = convert_builtin(&normalized)? {
        return Ok(value);
    }
    let (tag, payload): (Bound<'_, PyString>, Bound<'_, PyAny>) = normalized.extract()?;
    Ok(match tag.to_str()? {
        "float32" => Value::from_f32(payload.extract()?),
        "decimal" => convert_decimal(&payload)?,
        "date" => Value::Date(payload.extract()?),
        "time" => Value::Time(payload.extract()?),
        "timestamp" => Value::Timestamp { microseconds: payload.extract()?, has_time_zone: false },
        "utc" => Value::Timestamp { microseconds: payload.extract()?, has_time_zone: true },
        tag => return Err(PyTypeError::new_err(format!("unknown scalar tag {tag:?}"))),
    })
}

fn convert_builtin(object: &Bound<'_, PyAny>) -> PyResult<Option<Value>> {
    Ok(Some(if object.is_none() {
        Value::Missing
    } else if let Ok(boolean) = object.cast::<PyBool>() {
        Value::Boolean(boolean.is_true())
    } else if object.is_instance_of::<PyInt>() {
        object.extract().map(Value::Integer).or_else(|_| convert_decimal(object))?
    } else if let Ok(float) = object.cast::<PyFloat>() {
        Value::Float(float.value())
    } else if let Ok(text) = object.cast::<PyString>() {
        Value::Text(text.to_str()?.into())
    } else {
        return Ok(None);
    }))
}

fn convert_decimal(number: &Bound<'_, PyAny>) -> PyResult<Value> {
    Ok(Value::Decimal { value: number.extract()?, digits: number.str()?.to_str()?.into() })
}
