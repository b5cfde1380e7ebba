use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use ndarray::Array2;

use super::compressed::{CompressedVectors, StoredValues};
use super::index::{SparseIndex, convert_indices, convert_offsets};
use super::vector::SparseVector;
use crate::{Error, Result};

/// A matrix of feature values in compressed sparse row (CSR) or column (CSC) format. A value that
/// is not stored is zero, and a stored NaN is missing. It gives the same models and predictions as
/// the dense array of its values. A clone refers to the same arrays.
///
/// ```
/// use arboret_data::{Dataset, SparseMatrix};
///
/// // [[0, 5, 0],
/// //  [7, 0, 2]]
/// let x = SparseMatrix::from_csr((2, 3), &[0, 1, 3], vec![1, 0, 2], vec![5.0, 7.0, 2.0])?;
/// assert_eq!((x.get(0, 1), x.get(1, 1)), (5.0, 0.0));
/// assert_eq!(Dataset::classification(x, ["no", "yes"])?.n_rows(), 2);
/// # Ok::<(), arboret_data::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SparseMatrix<'a> {
    row_count: usize,
    feature_count: usize,
    is_csr: bool,
    vectors: Arc<CompressedVectors<'a>>,
    /// The other format, which is computed on first use.
    transposed: Arc<OnceLock<CompressedVectors<'static>>>,
}

/// The type of the values of a [`SparseMatrix`]: `f32` or `f64`.
pub trait SparseValue: Copy + 'static {
    /// Wraps values of this precision.
    fn wrap_values(values: Cow<'_, [Self]>) -> StoredValues<'_>;
}

impl SparseValue for f32 {
    fn wrap_values(values: Cow<'_, [Self]>) -> StoredValues<'_> {
        StoredValues::F32(values)
    }
}

impl SparseValue for f64 {
    fn wrap_values(values: Cow<'_, [Self]>) -> StoredValues<'_> {
        StoredValues::F64(values)
    }
}

impl<'a> SparseMatrix<'a> {
    /// The maximum number of rows, and of features.
    pub const MAX_DIMENSION: usize = i32::MAX as usize;

    /// A matrix of `shape` (rows, features) in which row `i` has the values
    /// `values[offsets[i]..offsets[i + 1]]`, at the features in the same range of `indices`.
    ///
    /// Indices may be unsorted, and the values of a duplicate index are summed. Borrowed `values`
    /// and 32-bit `indices` are not copied if each row's indices are strictly ascending.
    ///
    /// # Errors
    ///
    /// If `offsets` does not have one element more than there are rows, or does not ascend from 0
    /// to the length of `values`; if `indices` has another length than `values`, or an element out
    /// of range; or if `shape` exceeds [`MAX_DIMENSION`](Self::MAX_DIMENSION).
    pub fn from_csr<I: SparseIndex, T: SparseValue>(
        shape: (usize, usize),
        offsets: &[impl SparseIndex],
        indices: impl Into<Cow<'a, [I]>>,
        values: impl Into<Cow<'a, [T]>>,
    ) -> Result<Self> {
        Self::from_arrays(shape, true, offsets, indices.into(), values.into())
    }

    /// As [`from_csr`](Self::from_csr), with an offset for each feature and rows as `indices`.
    /// `shape` is still (rows, features).
    ///
    /// # Errors
    ///
    /// As [`from_csr`](Self::from_csr).
    pub fn from_csc<I: SparseIndex, T: SparseValue>(
        shape: (usize, usize),
        offsets: &[impl SparseIndex],
        indices: impl Into<Cow<'a, [I]>>,
        values: impl Into<Cow<'a, [T]>>,
    ) -> Result<Self> {
        Self::from_arrays(shape, false, offsets, indices.into(), values.into())
    }

    fn from_arrays<I: SparseIndex, T: SparseValue>(
        shape: (usize, usize),
        is_csr: bool,
        offsets: &[impl SparseIndex],
        indices: Cow<'a, [I]>,
        values: Cow<'a, [T]>,
    ) -> Result<Self> {
        let axes = [("rows", shape.0), ("features", shape.1)];
        for (axis, len) in axes {
            Error::require_at_most(axis, len, Self::MAX_DIMENSION)?;
        }
        let (outer, inner) = if is_csr { (axes[0], axes[1]) } else { (axes[1], axes[0]) };
        Error::require(
            indices.len() == values.len(),
            "the length of indices",
            indices.len(),
            format_args!("{}, the length of values", values.len()),
        )?;
        let offsets = convert_offsets(offsets, outer.1, values.len(), outer.0)?;
        let indices = convert_indices(indices, inner.1, inner.0)?;
        let vectors = CompressedVectors::new(offsets, indices, T::wrap_values(values));
        Ok(Self::from_vectors(shape, is_csr, vectors))
    }

    fn from_vectors(shape: (usize, usize), is_csr: bool, vectors: CompressedVectors<'a>) -> Self {
        let (row_count, feature_count) = shape;
        let (vectors, transposed) = (Arc::new(vectors), Arc::default());
        Self { row_count, feature_count, is_csr, vectors, transposed }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.row_count
    }

    /// The number of features.
    pub fn n_features(&self) -> usize {
        self.feature_count
    }

    /// The number of stored values, explicit zeros included.
    pub fn count_entries(&self) -> usize {
        self.vectors.count_entries()
    }

    /// Whether the format is CSR, and not CSC.
    pub fn is_csr(&self) -> bool {
        self.is_csr
    }

    fn get_shape(&self) -> (usize, usize) {
        (self.row_count, self.feature_count)
    }

    /// One value, by binary search.
    ///
    /// # Panics
    ///
    /// If `row` or `feature` is out of range.
    #[inline(never)]
    pub fn get(&self, row: usize, feature: usize) -> f64 {
        assert!(
            row < self.row_count && feature < self.feature_count,
            "index ({row}, {feature}) is out of range for shape {:?}",
            self.get_shape()
        );
        let (vector, index) = if self.is_csr { (row, feature) } else { (feature, row) };
        self.vectors.get_vector(vector).get(index)
    }

    /// The stored entries of `row`. On a CSC matrix, the first call computes and caches a CSR copy.
    ///
    /// # Panics
    ///
    /// If `row` is out of range.
    #[inline]
    pub fn get_row(&self, row: usize) -> SparseVector<'_> {
        self.get_vectors(true).get_vector(row)
    }

    /// The stored entries of `feature`. On a CSR matrix, the first call computes and caches a CSC
    /// copy.
    ///
    /// # Panics
    ///
    /// If `feature` is out of range.
    #[inline]
    pub fn get_column(&self, feature: usize) -> SparseVector<'_> {
        self.get_vectors(false).get_vector(feature)
    }

    #[inline]
    fn get_vectors(&self, is_csr: bool) -> &CompressedVectors<'_> {
        if is_csr == self.is_csr {
            return &self.vectors;
        }
        self.transposed.get_or_init(|| self.transpose_vectors())
    }

    fn transpose_vectors(&self) -> CompressedVectors<'static> {
        self.vectors.transpose(if self.is_csr { self.feature_count } else { self.row_count })
    }

    /// The same matrix in CSR format, copied only if it is CSC. The copy is not cached.
    #[must_use]
    pub fn to_csr(&self) -> Self {
        self.convert_format(true)
    }

    /// The same matrix in CSC format, copied only if it is CSR. The copy is not cached.
    #[must_use]
    pub fn to_csc(&self) -> Self {
        self.convert_format(false)
    }

    fn convert_format(&self, is_csr: bool) -> Self {
        if is_csr == self.is_csr {
            return self.clone();
        }
        Self::from_vectors(self.get_shape(), is_csr, self.transpose_vectors())
    }

    /// Every value, zeros included.
    pub fn to_dense(&self) -> Array2<f64> {
        let mut array = Array2::zeros(self.get_shape());
        let vectors = if self.is_csr { array.rows_mut() } else { array.columns_mut() };
        for (vector, mut output) in vectors.into_iter().enumerate() {
            self.vectors.get_vector(vector).iter().for_each(|(index, value)| output[index] = value);
        }
        array
    }

    /// The same values, copied only if they are borrowed or a clone refers to them.
    pub fn into_owned(self) -> SparseMatrix<'static> {
        let Self { row_count, feature_count, is_csr, vectors, transposed } = self;
        let vectors = Arc::new(Arc::unwrap_or_clone(vectors).into_owned());
        SparseMatrix { row_count, feature_count, is_csr, vectors, transposed }
    }

    /// A CSR copy of the given rows.
    ///
    /// # Panics
    ///
    /// If an index in `rows` is out of range.
    pub fn select_rows(&self, rows: &[usize]) -> SparseMatrix<'static> {
        let shape = (rows.len(), self.feature_count);
        SparseMatrix::from_vectors(shape, true, self.get_vectors(true).select(rows))
    }

    /// A CSC copy of the given features.
    ///
    /// # Panics
    ///
    /// If an index in `features` is out of range.
    pub fn select_features(&self, features: &[usize]) -> SparseMatrix<'static> {
        let shape = (self.row_count, features.len());
        SparseMatrix::from_vectors(shape, false, self.get_vectors(false).select(features))
    }

    /// Replaces each stored value for which `is_missing(feature, value)` with NaN.
    pub(crate) fn replace_with_nan(self, is_missing: impl Fn(usize, f64) -> bool) -> Self {
        let replaced = self.vectors.replace_with_nan(|vector, index, value| {
            is_missing(if self.is_csr { index } else { vector }, value)
        });
        match replaced {
            Some(vectors) => Self::from_vectors(self.get_shape(), self.is_csr, vectors),
            None => self,
        }
    }
}
