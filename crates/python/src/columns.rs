//! Python's columns as the encoder's typed values. Nothing here interprets a value.

use std::sync::Arc;

use arboret::data::encoder::{DeclaredType, Dictionary, Numbers, Timestamps, Value, Values};
use arboret::io::{UnsupportedTypeError, arrays};
use arrow_array::types::Date32Type;
use arrow_array::{ArrayRef, DictionaryArray, Int32Array, UInt32Array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::FieldRef;
use arrow_select::{concat::concat, take::take};
use numpy::{PyArray1, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::numpy_arrays::{convert_arrow_error, copy_array, copy_codes, create_array};
use crate::numpy_arrays::{import_numbers, view_as_bytes};
use crate::{arrow_stream, objects};

/// `_columns.Column`, whose docstring describes the fields.
#[derive(FromPyObject)]
struct PythonColumn<'py>(
    PyBackedStr,
    Bound<'py, PyAny>,
    Option<Bound<'py, PyAny>>,
    Option<Bound<'py, PyAny>>,
    bool,
);

/// A column that can be converted without the GIL.
pub struct Source {
    storage: Storage,
    declaration: Declaration,
}

/// The origin of a column's declared type. Only training resolves it, as that lists the categories.
enum Declaration {
    Resolved(DeclaredType),
    ArrowField(FieldRef),
    OrderedCategories(Storage),
}

#[derive(Clone)]
enum Storage {
    Floats(Vec<f64>),
    Timestamps(Timestamps),
    Arrow(Vec<ArrayRef>),
    Dictionary(Dictionary),
}

/// Renumbers `codes` to index only the categories that occur, and returns their former indices.
fn compact_codes(codes: &mut [i32], category_count: usize) -> Vec<u32> {
    let mut is_used = vec![false; category_count];
    for &code in codes.iter() {
        if let Some(flag) = is_used.get_mut(code as usize) {
            *flag = true;
        }
    }
    let used: Vec<u32> = BooleanBuffer::from(is_used).set_indices_u32().collect();
    let mut new_codes = vec![-1; category_count];
    (0..).zip(&used).for_each(|(new_code, &code)| new_codes[code as usize] = new_code);
    codes.iter_mut().for_each(|code| *code = *new_codes.get(*code as usize).unwrap_or(&-1));
    used
}

impl Storage {
    fn read_numpy(array: &Bound<'_, PyAny>, nulls: Option<NullBuffer>) -> PyResult<Self> {
        if array.cast::<PyUntypedArray>()?.dtype().kind() != b'b' {
            return Ok(Self::Arrow(vec![import_numbers(array, nulls)?]));
        }
        let bytes = copy_array::<u8>(&view_as_bytes(array)?)?;
        let mut codes: Vec<u32> = bytes.iter().map(|&byte| (byte != 0).into()).collect();
        for (code, is_valid) in codes.iter_mut().zip(nulls.iter().flatten()) {
            *code = if is_valid { *code } else { u32::MAX };
        }
        Ok(Self::Dictionary(Dictionary::new([false, true].map(Value::Boolean).into(), codes)))
    }

    /// Reads a list or a one-dimensional array of objects.
    fn read_objects(values: &Bound<'_, PyAny>) -> PyResult<Self> {
        let list = objects::list_objects(values)?;
        Ok(match objects::convert_to_floats(&list) {
            Some(floats) => Self::Floats(floats),
            None => Self::Dictionary(objects::convert_to_dictionary(values.py(), &list)?),
        })
    }

    /// Reads the categories of a dtype: those at `indices`, or else all.
    fn read_categories(column: &Bound<'_, PyAny>, indices: Option<Vec<u32>>) -> PyResult<Self> {
        let mut column: PythonColumn<'_> = column.extract()?;
        let PythonColumn(storage, values, null_mask, ..) = &mut column;
        if storage == "arrow" {
            let (field, chunks) = arrow_stream::import_chunks(values)?;
            let mut array = match &chunks[..] {
                [] => arrow_array::new_empty_array(field.data_type()),
                _ => concat(&Vec::from_iter(chunks.iter().map(|chunk| &**chunk)))
                    .map_err(convert_arrow_error)?,
            };
            if let Some(indices) = indices {
                array =
                    take(&array, &UInt32Array::from(indices), None).map_err(convert_arrow_error)?;
            }
            return Ok(Self::Arrow(vec![array]));
        }
        if let Some(indices) = indices {
            let indices = PyArray1::from_vec(values.py(), indices);
            *values = values.get_item(&indices)?;
            *null_mask = null_mask.take().map(|mask| mask.get_item(&indices)).transpose()?;
        }
        if storage == "objects"
            && let Some(strings) = objects::convert_to_strings(&objects::list_objects(values)?)
        {
            return Ok(Self::Arrow(vec![Arc::new(strings)]));
        }
        Ok(Source::read_fields(column)?.storage)
    }

    /// The column whose rows are the `categories` at `codes`. A code out of range is null.
    fn from_codes(codes: Vec<i32>, categories: &Self) -> PyResult<Self> {
        let Some([values]) = categories.get_chunks() else {
            let codes = codes.into_iter().map(i32::cast_unsigned).collect();
            return Ok(Self::Dictionary(Dictionary::new(categories.clone().list_values()?, codes)));
        };
        let category_count = u32::try_from(values.len()).unwrap_or(u32::MAX);
        let is_valid = |code: i32| code.cast_unsigned() < category_count;
        // `fold` has no early exit, so it is vectorised.
        let nulls = (!codes.iter().fold(true, |are_valid, &code| are_valid & is_valid(code)))
            .then(|| BooleanBuffer::collect_bool(codes.len(), |row| is_valid(codes[row])).into());
        let array = DictionaryArray::try_new(Int32Array::new(codes.into(), nulls), values.clone());
        Ok(Self::Arrow(vec![Arc::new(array.map_err(convert_arrow_error)?)]))
    }

    fn get_chunks(&self) -> Option<&[ArrayRef]> {
        if let Self::Arrow(chunks) = self { Some(chunks) } else { None }
    }

    fn list_values(self) -> PyResult<Vec<Value>> {
        let values = self.into_values(false);
        let dictionary =
            values.map_err(|error| PyTypeError::new_err(error.to_string()))?.into_dictionary();
        Ok((0..dictionary.row_count()).map(|row| dictionary.get(row).clone()).collect())
    }

    fn into_values(self, allows_rounding: bool) -> Result<Values, UnsupportedTypeError> {
        let chunks = match self {
            Self::Floats(floats) => return Ok(floats.into()),
            Self::Dictionary(dictionary) => return Ok(dictionary.into()),
            Self::Timestamps(timestamps) => return Ok(Values::Timestamps(timestamps)),
            Self::Arrow(chunks) => chunks,
        };
        if let Some(timestamps) = arrays::convert_to_timestamps(&chunks) {
            return Ok(Values::Timestamps(timestamps));
        }
        if allows_rounding
            && let Some(numbers) =
                chunks.iter().map(|chunk| arrays::convert_to_numbers(chunk)).collect()
        {
            return Ok(Values::Numbers(Numbers::from_chunks(numbers)));
        }
        let parts = chunks.iter().map(|chunk| arrays::convert_to_dictionary(chunk));
        Ok(Dictionary::concat(parts.collect::<Result<_, _>>()?).into())
    }
}

impl Source {
    /// A column of Arrow `chunks` of one type, with no declared type.
    pub fn from_chunks(chunks: Vec<ArrayRef>) -> Self {
        Self::from_storage(Storage::Arrow(chunks))
    }

    fn from_storage(storage: Storage) -> Self {
        Self { storage, declaration: Declaration::Resolved(DeclaredType::Inferred) }
    }

    /// Reads a `_columns.Column`, or a one-dimensional NumPy array of numbers or booleans.
    pub fn read(column: &Bound<'_, PyAny>) -> PyResult<Self> {
        match column.is_instance_of::<PyUntypedArray>() {
            true => Ok(Self::from_storage(Storage::read_numpy(column, None)?)),
            false => Self::read_fields(column.extract()?),
        }
    }

    fn read_fields(column: PythonColumn<'_>) -> PyResult<Self> {
        let PythonColumn(storage, values, null_mask, categories, is_ordered) = column;
        let null_mask = null_mask.map(|mask| copy_array::<u8>(&view_as_bytes(&mask)?));
        let nulls = null_mask.transpose()?.map(|mask| mask.iter().map(|&b| b == 0).collect());
        Ok(Self::from_storage(match (&*storage, categories) {
            ("numpy", _) => Storage::read_numpy(&values, nulls)?,
            ("date", _) => Storage::Arrow(vec![create_array::<Date32Type>(&values, nulls)?]),
            ("timestamp" | "utc", _) => Storage::Timestamps(Timestamps {
                microseconds: copy_array(&values)?,
                has_time_zone: &*storage == "utc",
            }),
            ("codes", Some(categories)) => {
                return Self::read_codes(&values, &categories, is_ordered);
            }
            ("arrow", categories) => {
                let (field, chunks) = arrow_stream::import_chunks(&values)?;
                let declaration = match categories {
                    Some(categories) => {
                        Declaration::OrderedCategories(Self::read(&categories)?.storage)
                    }
                    None => Declaration::ArrowField(field),
                };
                return Ok(Self { storage: Storage::Arrow(chunks), declaration });
            }
            _ => Storage::read_objects(&values)?,
        }))
    }

    fn read_codes(
        codes: &Bound<'_, PyAny>,
        categories: &Bound<'_, PyAny>,
        is_ordered: bool,
    ) -> PyResult<Self> {
        let (mut codes, category_count) = (copy_codes(codes)?, categories.get_item(1)?.len()?);
        // A slice of a frame keeps all its categories, which can far outnumber its rows.
        let used = (!is_ordered && category_count > codes.len())
            .then(|| compact_codes(&mut codes, category_count));
        let categories = Storage::read_categories(categories, used)?;
        let storage = Storage::from_codes(codes, &categories)?;
        let declaration = match is_ordered {
            true => Declaration::OrderedCategories(categories),
            false => Declaration::Resolved(DeclaredType::Categorical),
        };
        Ok(Self { storage, declaration })
    }

    /// The value of each row of a `_columns.Column`.
    pub fn list_values(column: &Bound<'_, PyAny>) -> PyResult<Vec<Value>> {
        Self::read(column)?.storage.list_values()
    }

    /// The type that the column's dtype declares.
    pub fn resolve_declared_type(&self) -> DeclaredType {
        match &self.declaration {
            Declaration::Resolved(declared_type) => declared_type.clone(),
            Declaration::ArrowField(field) => {
                arrays::infer_declared_type(field, self.get_chunks().unwrap_or_default())
            }
            // `into_values` reports categories of an unsupported type.
            Declaration::OrderedCategories(categories) => DeclaredType::from_ordered_values(
                &categories.clone().list_values().unwrap_or_default(),
            ),
        }
    }

    /// The chunks of a column that is stored as Arrow arrays.
    pub fn get_chunks(&self) -> Option<&[ArrayRef]> {
        self.storage.get_chunks()
    }

    /// The number of rows.
    pub fn count_rows(&self) -> usize {
        match &self.storage {
            Storage::Floats(floats) => floats.len(),
            Storage::Timestamps(timestamps) => timestamps.microseconds.len(),
            Storage::Arrow(chunks) => chunks.iter().map(|chunk| chunk.len()).sum(),
            Storage::Dictionary(dictionary) => dictionary.row_count(),
        }
    }

    /// The typed values. Numbers are rounded to doubles only if `allows_rounding`: a category
    /// needs every digit.
    pub fn into_values(self, allows_rounding: bool) -> Result<Values, UnsupportedTypeError> {
        self.storage.into_values(allows_rounding)
    }
}
