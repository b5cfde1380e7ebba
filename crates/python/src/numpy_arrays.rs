//! NumPy arrays as vectors and Arrow arrays.

use std::sync::Arc;

use arboret::data::memory::require_available;
use arrow_array::types::UInt64Type;
use arrow_array::types::{Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type};
use arrow_array::{ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow_buffer::NullBuffer;
use arrow_schema::ArrowError;
use numpy::{
    Element, PyArray1, PyArrayDescrMethods, PyArrayMethods, PyReadonlyArray1, PyUntypedArray,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::arrow_stream;
use crate::errors::Failure;

/// An array that came over a network can start at any byte, where Rust may not read it.
pub fn align_array<'py>(array: &Bound<'py, PyUntypedArray>) -> PyResult<Bound<'py, PyAny>> {
    if array.is_aligned() { Ok(array.as_any().clone()) } else { array.call_method0("copy") }
}

/// Raises `MemoryError` unless a copy of `cell_count` cells of the input can be allocated.
pub fn require_input_memory(cell_count: usize, cell_bytes: usize) -> PyResult<()> {
    let available = require_available(cell_count.saturating_mul(cell_bytes), "a copy of the input");
    available.map_err(|error| Failure::from(error).into())
}

/// A copy of a one-dimensional array, cast to `T` if it has another type.
pub fn copy_array<T: Element + Copy>(array: &Bound<'_, PyAny>) -> PyResult<Vec<T>> {
    let mut array = align_array(array.cast()?)?;
    if array.extract::<PyReadonlyArray1<'_, T>>().is_err() {
        array = array.call_method1("astype", (T::get_dtype(array.py()),))?;
    }
    let array = array.extract::<PyReadonlyArray1<'_, T>>()?;
    require_input_memory(array.len(), size_of::<T>())?;
    Ok(array.as_array().to_vec())
}

/// A NumPy boolean may be any byte, but a Rust `bool` must be 0 or 1.
pub fn view_as_bytes<'py>(booleans: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    booleans.call_method1("view", ("u1",))
}

pub fn convert_arrow_error(error: ArrowError) -> PyErr {
    PyTypeError::new_err(error.to_string())
}

/// A one-dimensional array as `T`. It is copied only if its type or layout requires that.
pub fn create_array<T: ArrowPrimitiveType<Native: Element>>(
    array: &Bound<'_, PyAny>,
    nulls: Option<NullBuffer>,
) -> PyResult<ArrayRef> {
    let shared = array.cast::<PyArray1<T::Native>>().ok().and_then(arrow_stream::import_buffer);
    let values = shared.map_or_else(|| copy_array(array).map(Into::into), Ok)?;
    Ok(Arc::new(PrimitiveArray::<T>::try_new(values, nulls).map_err(convert_arrow_error)?))
}

/// A one-dimensional array of integers or floats.
pub fn import_numbers(array: &Bound<'_, PyAny>, nulls: Option<NullBuffer>) -> PyResult<ArrayRef> {
    let dtype = array.cast::<PyUntypedArray>()?.dtype();
    match (dtype.kind(), dtype.itemsize()) {
        (b'i', 1) => create_array::<Int8Type>(array, nulls),
        (b'i', 2) => create_array::<Int16Type>(array, nulls),
        (b'i', 4) => create_array::<Int32Type>(array, nulls),
        (b'i', _) => create_array::<Int64Type>(array, nulls),
        (b'u', _) => create_array::<UInt64Type>(array, nulls),
        (_, ..=4) => create_array::<Float32Type>(array, None),
        _ => create_array::<Float64Type>(array, None),
    }
}

/// A copy of the codes of a pandas categorical, which usually have 8 or 16 bits.
pub fn copy_codes(codes: &Bound<'_, PyAny>) -> PyResult<Vec<i32>> {
    fn widen<T: Element + Copy + Into<i32>>(codes: &Bound<'_, PyAny>) -> Option<Vec<i32>> {
        let codes = codes.cast::<PyArray1<T>>().ok().filter(|codes| codes.is_aligned())?;
        Some(codes.try_readonly().ok()?.as_slice().ok()?.iter().map(|&code| code.into()).collect())
    }
    require_input_memory(codes.len()?, size_of::<i32>())?;
    widen::<i8>(codes).or_else(|| widen::<i16>(codes)).map_or_else(|| copy_array(codes), Ok)
}
