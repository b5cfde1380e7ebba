//! The inputs of prediction, and their conversion to a model's schema.

use std::collections::HashMap;

use ndarray::{ArrayBase, Data, Ix2};

use crate::{Dataset, Error, Field, Float, Result, Rows, Schema, SparseMatrix, Table};

/// The input of prediction: an array, a [`SparseMatrix`], a [`Table`] or a [`Dataset`].
pub trait Input {
    /// The values in the order and coding of `schema`.
    ///
    /// # Errors
    ///
    /// If a feature of `schema` has no column, or a value cannot be converted to its kind.
    fn rows(&self, schema: &Schema) -> Result<Rows<'_>>;
}

/// Columns are taken by position.
impl Input for Rows<'_> {
    fn rows(&self, schema: &Schema) -> Result<Rows<'_>> {
        schema.check_width(self.n_features()).map(|()| self.view())
    }
}

/// Columns are taken by position. The array is copied only if it holds a missing marker.
impl<T: Float, S: Data<Elem = T>> Input for ArrayBase<S, Ix2> {
    fn rows(&self, schema: &Schema) -> Result<Rows<'_>> {
        schema.try_replace_markers(self.view().into())
    }
}

/// Columns are taken by position. The values are copied only if one is a missing marker.
impl Input for SparseMatrix<'_> {
    fn rows(&self, schema: &Schema) -> Result<Rows<'_>> {
        schema.try_replace_markers(self.into())
    }
}

/// As [`Table::encode`], without its notes.
impl Input for Table {
    fn rows(&self, schema: &Schema) -> Result<Rows<'_>> {
        Ok(self.encode(schema)?.0)
    }
}

/// Features are matched by name and categories by their text, as for a [`Table`].
impl Input for Dataset<'_> {
    fn rows(&self, schema: &Schema) -> Result<Rows<'_>> {
        let fields = self.schema().features();
        if fields == schema.features() {
            let has_same_markers = self.schema().encoder().markers == schema.encoder().markers;
            let rows = self.features().view();
            return if has_same_markers { Ok(rows) } else { schema.try_replace_markers(rows) };
        }
        if let Some(matrix) = self.features().as_sparse() {
            let features = match_features(fields, schema)?;
            return schema.try_replace_markers(matrix.select_features(&features).into());
        }
        let kinds: HashMap<_, _> = fields.iter().map(|field| (&field.name, &field.kind)).collect();
        for Field { name, kind } in
            schema.features().iter().filter(|f| f.kind.categories().is_none())
        {
            // Days and seconds are both numbers, so a table could not distinguish them.
            if kinds
                .get(name)
                .is_some_and(|&actual| actual != kind && actual.categories().is_none())
            {
                let expected = "numbers, dates or times as it was in training";
                return Err(Error::WrongKind { name: name.clone(), expected });
            }
        }
        let copy_column = |(feature, field): (usize, &Field)| {
            (field.name.clone(), self.copy_column(feature, field.kind.categories()))
        };
        let table = Table::new(fields.iter().enumerate().map(copy_column))?;
        Ok(table.rows(schema)?.into_owned())
    }
}

/// The index in `fields` of each feature of `schema`. Sparse values are not recoded, so the kinds
/// must be equal.
fn match_features(fields: &[Field], schema: &Schema) -> Result<Vec<usize>> {
    let names = fields.iter().map(|field| &field.name);
    let indices: HashMap<_, usize> = names.clone().zip(0..).collect();
    let find_index = |Field { name, kind }: &Field| match indices.get(name) {
        Some(&index) if fields[index].kind == *kind => Ok(index),
        Some(_) => {
            let expected = "of the same kind as in training, because the input is sparse";
            Err(Error::WrongKind { name: name.clone(), expected })
        }
        None => Err(Error::UnknownColumn {
            name: name.clone(),
            known: names.clone().cloned().collect(),
        }),
    };
    schema.features().iter().map(find_index).collect()
}
