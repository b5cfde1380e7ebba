//! The matrix of encoded feature values.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::{Array2, ArrayBase, ArrayView2, Axis, CowArray, CowRepr, Ix2, ShapeBuilder};

use crate::{Error, Result, Schema, SparseMatrix};

/// A `CowArray` with its element type spelled out, which makes it covariant in `'a`.
type Matrix<'a, T> = ArrayBase<CowRepr<'a, T>, Ix2, T>;

/// Feature values as models read them: one row per sample, one column per feature, in any memory
/// order. NaN is missing, and a category is its code. Any other value of a categorical
/// feature is an [unknown category](crate::Levels::UNKNOWN).
#[derive(Clone, Debug)]
pub enum Rows<'a> {
    /// Single precision; each value denotes its exact `f64`.
    F32(Matrix<'a, f32>),
    /// Double precision.
    F64(Matrix<'a, f64>),
    /// Only the non-zero values, in either precision.
    Sparse(SparseMatrix<'a>),
}

/// Evaluates an expression on the array inside [`Rows`], whatever its precision, and another on
/// a [`SparseMatrix`]: `with_array!(rows, array => array.nrows(), matrix => matrix.n_rows())`.
///
/// # Panics
///
/// If the rows are sparse and the second expression is omitted.
#[macro_export]
macro_rules! with_array {
    ($rows:expr, $array:ident => $body:expr) => {
        $crate::with_array!($rows, $array => $body, _ => panic!("the rows must be dense"))
    };
    ($rows:expr, $array:ident => $body:expr, $matrix:pat => $sparse_body:expr) => {
        match $rows {
            $crate::Rows::F32($array) => $body,
            $crate::Rows::F64($array) => $body,
            $crate::Rows::Sparse($matrix) => $sparse_body,
        }
    };
}

impl Rows<'_> {
    pub(crate) fn from_columns(n_rows: usize, n_features: usize, values: Vec<f64>) -> Self {
        let array = Array2::from_shape_vec((n_rows, n_features).f(), values);
        Self::F64(array.expect("columns have equal lengths").into())
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        with_array!(self, array => array.nrows(), matrix => matrix.n_rows())
    }

    /// The number of features.
    pub fn n_features(&self) -> usize {
        with_array!(self, array => array.ncols(), matrix => matrix.n_features())
    }

    /// One value.
    ///
    /// # Panics
    ///
    /// If `row` or `feature` is out of range.
    #[inline]
    pub fn get(&self, row: usize, feature: usize) -> f64 {
        with_array!(self, array => array[[row, feature]].widen(), matrix => matrix.get(row, feature))
    }

    /// A copy of one row.
    ///
    /// # Panics
    ///
    /// If `row` is out of range.
    pub fn row(&self, row: usize) -> Vec<f64> {
        with_array!(self,
            array => array.row(row).iter().map(|value| value.widen()).collect(),
            matrix => matrix.get_row(row).to_dense(matrix.n_features())
        )
    }

    /// The matrix, if the rows are sparse.
    #[inline]
    pub fn as_sparse(&self) -> Option<&SparseMatrix<'_>> {
        with_array!(self, _array => None, matrix => Some(matrix))
    }

    /// The same values, borrowed.
    pub fn view(&self) -> Rows<'_> {
        with_array!(self, array => Float::rows(array.view().into()), matrix => matrix.clone().into())
    }

    /// The rows in `range`: borrowed if they are dense, and copied if they are sparse.
    ///
    /// # Panics
    ///
    /// If `range` is not within the rows.
    pub fn slice_rows(&self, range: Range<usize>) -> Rows<'_> {
        with_array!(self,
            array => array.slice_axis(Axis(0), range.into()).into(),
            matrix => matrix.select_rows(&Vec::from_iter(range)).into()
        )
    }

    /// The same values, copied only if they are borrowed.
    pub fn into_owned(self) -> Rows<'static> {
        with_array!(self, array => array.into_owned().into(), matrix => matrix.into_owned().into())
    }

    /// A copy of the given rows.
    ///
    /// # Panics
    ///
    /// If an index in `rows` is out of range.
    pub fn select(&self, rows: &[usize]) -> Rows<'static> {
        with_array!(self,
            array => Float::rows(array.select(Axis(0), rows).into()),
            matrix => matrix.select_rows(rows).into()
        )
    }
}

impl<'a, T: Float> From<ArrayView2<'a, T>> for Rows<'a> {
    fn from(array: ArrayView2<'a, T>) -> Self {
        T::rows(array.into())
    }
}

impl<T: Float> From<Array2<T>> for Rows<'_> {
    fn from(array: Array2<T>) -> Self {
        T::rows(array.into())
    }
}

impl<'a> From<SparseMatrix<'a>> for Rows<'a> {
    fn from(matrix: SparseMatrix<'a>) -> Self {
        Self::Sparse(matrix)
    }
}

impl<'a> From<&SparseMatrix<'a>> for Rows<'a> {
    fn from(matrix: &SparseMatrix<'a>) -> Self {
        Self::Sparse(matrix.clone())
    }
}

/// `f32` or `f64`.
pub trait Float: Copy + Default + PartialOrd + Send + Sync + 'static {
    /// A missing value.
    const NAN: Self;
    /// The exact value in double precision.
    fn widen(self) -> f64;
    /// Wraps an array of this precision.
    fn rows(array: CowArray<'_, Self, Ix2>) -> Rows<'_>;
}

impl Float for f32 {
    const NAN: Self = f32::NAN;
    #[inline(always)]
    fn widen(self) -> f64 {
        self.into()
    }
    fn rows(array: CowArray<'_, Self, Ix2>) -> Rows<'_> {
        Rows::F32(array)
    }
}

impl Float for f64 {
    const NAN: Self = f64::NAN;
    #[inline(always)]
    fn widen(self) -> f64 {
        self
    }
    fn rows(array: CowArray<'_, Self, Ix2>) -> Rows<'_> {
        Rows::F64(array)
    }
}

impl Schema {
    /// `rows` of this schema, with NaN for each value that a declared missing marker denotes.
    /// Borrowed rows are copied only if they hold one. If 0 is a marker, sparse rows become dense;
    /// [`try_replace_markers`](Self::try_replace_markers) rejects them instead.
    ///
    /// # Panics
    ///
    /// If `rows` has no column for a feature that has a marker; see
    /// [`check_width`](Self::check_width).
    pub fn replace_markers<'a>(&self, mut rows: Rows<'a>) -> Rows<'a> {
        let markers = &self.encoder().markers;
        if !markers.has_values() {
            return rows;
        }
        if let Rows::Sparse(matrix) = rows {
            if !self.has_zero_marker() {
                let is_marker = |feature: usize, value| {
                    markers
                        .list_values(&self.features()[feature].kind)
                        .any(|marker| marker == value)
                };
                return matrix.replace_with_nan(is_marker).into();
            }
            rows = matrix.to_dense().into();
        }
        for (feature, field) in self.features().iter().enumerate() {
            for marker in markers.list_values(&field.kind) {
                with_array!(&mut rows, array => {
                    if array.column(feature).iter().any(|value| value.widen() == marker) {
                        let column = array.column_mut(feature).into_iter();
                        column.filter(|value| value.widen() == marker).for_each(|value| *value = Float::NAN);
                    }
                });
            }
        }
        rows
    }

    /// As [`replace_markers`](Self::replace_markers), with checks.
    ///
    /// # Errors
    ///
    /// If `rows` has another number of features, or is sparse while 0 is a missing marker.
    pub fn try_replace_markers<'a>(&self, rows: Rows<'a>) -> Result<Rows<'a>> {
        self.check_width(rows.n_features())?;
        let is_valid = rows.as_sparse().is_none() || !self.has_zero_marker();
        Error::require(is_valid, "a missing marker", 0, "non-zero for sparse input")?;
        Ok(self.replace_markers(rows))
    }

    fn has_zero_marker(&self) -> bool {
        let markers = &self.encoder().markers;
        let is_zero_missing = |kind| markers.list_values(kind).any(|marker| marker == 0.0);
        markers.has_values() && self.features().iter().any(|field| is_zero_missing(&field.kind))
    }

    /// One `row` of this schema, with NaN for each value that a declared missing marker denotes.
    /// It allocates only if there is one.
    #[inline]
    pub fn replace_row_markers<'a>(&self, row: &'a [f64]) -> Cow<'a, [f64]> {
        let (markers, mut replaced) = (&self.encoder().markers, Cow::Borrowed(row));
        if markers.has_values() {
            for (feature, (field, &value)) in self.features().iter().zip(row).enumerate() {
                if markers.list_values(&field.kind).any(|marker| marker == value) {
                    replaced.to_mut()[feature] = f64::NAN;
                }
            }
        }
        replaced
    }

    /// Checks that rows of `found` values fit this schema.
    ///
    /// # Errors
    ///
    /// [`Error::FeatureCount`] if `found` is not the number of features.
    #[inline]
    pub fn check_width(&self, found: usize) -> Result<()> {
        let expected = self.features().len();
        if found == expected { Ok(()) } else { Err(Error::FeatureCount { expected, found }) }
    }
}
