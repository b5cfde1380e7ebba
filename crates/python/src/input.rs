//! The argument `X`, as the rows that a model reads.

use arboret::Schema;
use arboret::data::encoder::ColumnType;
use arboret::data::{Field, Kind, Rows};
use numpy::{PyArrayDescrMethods, PyReadonlyArray2, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::columns::Source;
use crate::encoding::SourceTable;
use crate::errors::{Result, create_value_error};
use crate::numpy_arrays::{align_array, require_input_memory, view_as_bytes};
use crate::sparse::CompressedMatrix;
use crate::warnings::{Warning, emit_warnings};

/// `_input.Features`: a two-dimensional array of numbers or booleans, a `CompressedMatrix` or a
/// `Table`.
pub struct Features<'py> {
    object: Bound<'py, PyAny>,
    layout: Layout<'py>,
}

enum Layout<'py> {
    F32(PyReadonlyArray2<'py, f32>),
    F64(PyReadonlyArray2<'py, f64>),
    Booleans,
    OtherNumbers,
    Sparse(CompressedMatrix<'py>),
    Table,
}

impl<'py> Features<'py> {
    pub fn new(x: &Bound<'py, PyAny>) -> PyResult<Self> {
        let Ok(array) = x.cast::<PyUntypedArray>() else {
            let is_sparse = x.is_instance_of::<PyTuple>();
            let layout = if is_sparse { Layout::Sparse(x.extract()?) } else { Layout::Table };
            return Ok(Self { object: x.clone(), layout });
        };
        let object = align_array(array)?;
        let layout = if let Ok(array) = object.extract() {
            Layout::F64(array)
        } else if let Ok(array) = object.extract() {
            Layout::F32(array)
        } else if array.dtype().kind() == b'b' {
            Layout::Booleans
        } else {
            Layout::OtherNumbers
        };
        Ok(Self { object, layout })
    }

    pub fn py(&self) -> Python<'py> {
        self.object.py()
    }

    /// Whether this is an array, as opposed to a table. A matrix of booleans is one of zeros and
    /// ones, which fits faster than two categories.
    pub fn is_numeric_array(&self) -> bool {
        !matches!(self.layout, Layout::Table)
    }

    pub fn is_sparse(&self) -> bool {
        matches!(self.layout, Layout::Sparse(_))
    }

    /// An array's values as numbers. Float arrays are borrowed, and others are widened.
    pub fn read_numbers(&self) -> PyResult<Rows<'_>> {
        match &self.layout {
            Layout::F32(array) => return Ok(array.as_array().into()),
            Layout::F64(array) => return Ok(array.as_array().into()),
            Layout::Sparse(matrix) => return Ok(matrix.read_matrix()?.into()),
            Layout::Booleans => {
                let bytes: PyReadonlyArray2<'_, u8> = view_as_bytes(&self.object)?.extract()?;
                require_input_memory(bytes.len(), size_of::<f32>())?;
                return Ok(bytes.as_array().mapv(|byte| f32::from(byte != 0)).into());
            }
            Layout::OtherNumbers | Layout::Table => {}
        }
        macro_rules! widen {
            ($wide:ty, $convert:expr, $($narrow:ty),*) => {$(
                if let Ok(array) = self.object.extract::<PyReadonlyArray2<'_, $narrow>>() {
                    require_input_memory(array.len(), size_of::<$wide>())?;
                    return Ok(array.as_array().mapv($convert).into());
                }
            )*};
        }
        widen!(f32, f32::from, u8, i8, u16, i16, half::f16);
        widen!(f64, f64::from, u32, i32);
        widen!(f64, |value| value as f64, i64, u64);
        Err(PyTypeError::new_err("X must be a two-dimensional array of numbers"))
    }

    /// The typed columns. `get_name` names the column at an index in errors.
    pub fn read_table<'a>(&self, get_name: impl Fn(usize) -> &'a str) -> PyResult<SourceTable> {
        let py = self.py();
        if !matches!(self.layout, Layout::Table) {
            require_input_memory(self.object.getattr("size")?.extract()?, size_of::<f64>())?;
            let columns = self.object.getattr("T")?.try_iter()?;
            let sources = columns.map(|column| Source::read(&column?));
            return Ok(SourceTable {
                sources: sources.collect::<PyResult<_>>()?,
                is_pandas: false,
            });
        }
        let read_column = |(index, column): (usize, PyResult<Bound<'_, PyAny>>)| {
            Source::read(&column?).map_err(|error| match error.is_instance_of::<PyTypeError>(py) {
                true => {
                    let name = get_name(index);
                    PyTypeError::new_err(format!("column {name:?}: {}", error.value(py)))
                }
                false => error,
            })
        };
        let columns = Vec::from_iter(self.object.getattr("columns")?.try_iter()?);
        let (column_count, mut sources) = (columns.len(), Vec::new());
        for (index, column) in columns.into_iter().enumerate() {
            sources.push(read_column((index, column))?);
            if index == 0 {
                // Each column may be too small to be checked alone.
                require_input_memory(
                    sources[0].count_rows() * (column_count - 1),
                    size_of::<f64>(),
                )?;
            }
        }
        Ok(SourceTable { sources, is_pandas: self.object.getattr("is_pandas")?.extract()? })
    }

    /// Whether the encoder would return the numbers of this array unchanged, apart from markers.
    fn is_encoded_for(&self, schema: &Schema) -> bool {
        let is_identity = |field: &Field| match (&field.kind, &self.layout) {
            (_, Layout::Table) => false,
            (Kind::Numeric, _) => true,
            (Kind::Categorical(levels), Layout::Booleans) => levels.names() == ["false", "true"],
            _ => false,
        };
        // The encoder warns of plain numbers in a column of percentages.
        let has_units = schema.encoder().formats.values().any(|format| format.unit.is_some());
        !has_units && schema.features().iter().all(is_identity)
    }

    /// The rows in the coding of `schema`, whose features the columns give by position.
    pub fn encode(&self, schema: &Schema, threads: usize) -> Result<(Rows<'_>, Vec<Warning>)> {
        if self.is_sparse()
            && let Some(field) = schema.features().iter().find(|field| field.kind != Kind::Numeric)
        {
            return Err(create_value_error(format!(
                "X is sparse, so it holds only numbers, but feature {:?} has the type {}",
                field.name,
                ColumnType::from(&field.kind)
            )));
        }
        if self.is_sparse() || self.is_encoded_for(schema) {
            return Ok((schema.try_replace_markers(self.read_numbers()?)?, Vec::new()));
        }
        let get_name = |index| schema.features().get(index).map_or("", |field: &Field| &field.name);
        self.read_table(get_name)?.encode(self.py(), schema, threads)
    }

    /// As [`encode`](Self::encode), and raises the warnings.
    pub fn encode_and_warn(&self, schema: &Schema, threads: usize) -> Result<Rows<'_>> {
        let (rows, warnings) = self.encode(schema, threads)?;
        emit_warnings(self.py(), warnings)?;
        Ok(rows)
    }
}
