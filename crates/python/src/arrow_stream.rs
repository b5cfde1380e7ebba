//! Imports Arrow streams and NumPy buffers with no copy. This is the crate's only unsafe code.
#![allow(unsafe_code, reason = "the Arrow C stream interface and NumPy pass raw pointers")]

use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{ArrayReader, ArrayRef};
use arrow_buffer::{ArrowNativeType, Buffer, ScalarBuffer};
use arrow_schema::{ArrowError, FieldRef};
use numpy::{Element, PyArray1, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// Takes ownership of the stream of an object that has `__arrow_c_stream__`.
fn import_stream(source: &Bound<'_, PyAny>) -> PyResult<FFI_ArrowArrayStream> {
    let capsule = source.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: the PyCapsule interface specifies that a capsule of this name points to an
    // initialised `ArrowArrayStream`, and `capsule` is alive. `from_raw` moves the stream out and
    // marks the original as released, so the capsule's destructor does not release it again.
    Ok(unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) })
}

/// The field and the chunks of a column. No buffer is copied.
pub fn import_chunks(column: &Bound<'_, PyAny>) -> PyResult<(FieldRef, Vec<ArrayRef>)> {
    let convert_error = |error: ArrowError| PyTypeError::new_err(error.to_string());
    let reader = ArrayStreamReader::try_new(import_stream(column)?).map_err(convert_error)?;
    let field = reader.field().clone();
    Ok((field, reader.collect::<Result<_, _>>().map_err(convert_error)?))
}

/// The record batches of a table, which are produced as they are read.
pub fn import_batches(table: &Bound<'_, PyAny>) -> PyResult<RecordBatchStreamReader> {
    RecordBatchStreamReader::try_new(import_stream(table)?)
        .map_err(|error| PyTypeError::new_err(format!("the stream X is not a table: {error}")))
}

/// A buffer that shares the memory of `array`; `None` unless that is contiguous and aligned.
pub fn import_buffer<T: Element + ArrowNativeType>(
    array: &Bound<'_, PyArray1<T>>,
) -> Option<ScalarBuffer<T>> {
    let data =
        NonNull::new(array.data()).filter(|data| data.is_aligned() && array.is_contiguous())?;
    let owner = Arc::new(AssertUnwindSafe(array.clone().unbind()));
    // SAFETY: a contiguous array has `len` elements from `data`, and any bits are a valid
    // `ArrowNativeType`. `owner` keeps the array alive, and NumPy does not resize an array that
    // has another reference. As with `PyReadonlyArray`, Python must not write to it meanwhile.
    let buffer =
        unsafe { Buffer::from_custom_allocation(data.cast(), array.len() * size_of::<T>(), owner) };
    Some(buffer.into())
}
