//! SciPy's CSR and CSC arrays as a sparse matrix.

use arboret::data::{SparseIndex, SparseMatrix, SparseValue};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::errors::{Result, create_value_error};

/// `_sparse.CompressedMatrix`, whose arrays are contiguous and aligned.
#[derive(FromPyObject)]
pub struct CompressedMatrix<'py> {
    is_csr: bool,
    shape: (usize, usize),
    offsets: PyReadonlyArray1<'py, i64>,
    indices: Indices<'py>,
    values: Values<'py>,
}

#[derive(FromPyObject)]
enum Indices<'py> {
    I32(PyReadonlyArray1<'py, i32>),
    I64(PyReadonlyArray1<'py, i64>),
}

#[derive(FromPyObject)]
enum Values<'py> {
    F64(PyReadonlyArray1<'py, f64>),
    F32(PyReadonlyArray1<'py, f32>),
}

fn get_slice<'a, T: numpy::Element>(array: &'a PyReadonlyArray1<'_, T>) -> PyResult<&'a [T]> {
    Ok(array.as_slice()?)
}

impl CompressedMatrix<'_> {
    /// Checks the offsets and indices, and borrows the arrays where it can.
    pub fn read_matrix(&self) -> Result<SparseMatrix<'_>> {
        match &self.indices {
            Indices::I32(indices) => self.read_with_indices(get_slice(indices)?),
            Indices::I64(indices) => self.read_with_indices(get_slice(indices)?),
        }
    }

    fn read_with_indices<'a, I: SparseIndex>(
        &'a self,
        indices: &'a [I],
    ) -> Result<SparseMatrix<'a>> {
        match &self.values {
            Values::F64(values) => self.build_matrix(indices, get_slice(values)?),
            Values::F32(values) => self.build_matrix(indices, get_slice(values)?),
        }
    }

    fn build_matrix<'a, I: SparseIndex, T: SparseValue>(
        &self,
        indices: &'a [I],
        values: &'a [T],
    ) -> Result<SparseMatrix<'a>> {
        let offsets = get_slice(&self.offsets)?;
        let matrix = match self.is_csr {
            true => SparseMatrix::from_csr(self.shape, offsets, indices, values),
            false => SparseMatrix::from_csc(self.shape, offsets, indices, values),
        };
        matrix.map_err(|error| create_value_error(format!("sparse X is malformed: {error}")))
    }
}
