//! Columns of doubles, and their assembly into rows.

use ndarray::{Array2, ShapeBuilder};
use rayon::prelude::*;

use crate::Rows;
use crate::memory::large_vec;

/// Smaller tables are encoded on the calling thread, and never start a thread pool.
const MIN_PARALLEL_CELLS: usize = 1 << 15;

/// A column of doubles in the chunks in which it was read, so that it is copied only once, into
/// [`Rows`]. NaN is missing.
#[derive(Clone, Debug, Default)]
pub struct Numbers(Vec<Vec<f64>>);

impl Numbers {
    /// The concatenation of `chunks`.
    pub fn from_chunks(chunks: Vec<Vec<f64>>) -> Self {
        Self(chunks)
    }

    /// Each row's value.
    pub fn iter(&self) -> impl Iterator<Item = f64> + Clone {
        self.0.iter().flatten().copied()
    }

    /// Each row's value. A single chunk is not copied.
    pub fn into_vec(mut self) -> Vec<f64> {
        if self.0.len() == 1 { self.0.swap_remove(0) } else { self.0.concat() }
    }

    pub(super) fn chunks_mut(&mut self) -> impl Iterator<Item = &mut [f64]> {
        self.0.iter_mut().map(Vec::as_mut_slice)
    }

    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    /// The number of missing values.
    pub fn count_missing(&self) -> usize {
        self.0.iter().map(|chunk| chunk.iter().filter(|value| value.is_nan()).count()).sum()
    }

    /// A column-major matrix of `columns`, each of which has `row_count` rows.
    pub(super) fn into_rows(columns: Vec<Self>, row_count: usize) -> Rows<'static> {
        let shape = (row_count, columns.len());
        let mut values = large_vec(row_count * columns.len());
        let pairs = values.chunks_mut(row_count.max(1)).zip(columns).collect();
        map_columns(pairs, row_count, |(mut destination, column): (&mut [f64], Self)| {
            for chunk in column.0 {
                destination[..chunk.len()].copy_from_slice(&chunk);
                destination = &mut destination[chunk.len()..];
            }
        });
        Array2::from_shape_vec(shape.f(), values).expect("the shape gave the length").into()
    }
}

impl FromIterator<f64> for Numbers {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self(vec![values.into_iter().collect()])
    }
}

/// Applies `function` to each column, on rayon's current pool if the table is large.
pub(super) fn map_columns<T: Send, U: Send>(
    columns: Vec<T>,
    row_count: usize,
    function: impl Fn(T) -> U + Send + Sync,
) -> Vec<U> {
    if row_count.saturating_mul(columns.len()) < MIN_PARALLEL_CELLS {
        columns.into_iter().map(function).collect()
    } else {
        columns.into_par_iter().map(function).collect()
    }
}
