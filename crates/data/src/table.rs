//! Named columns, before a target is chosen.

use foldhash::HashMap;

use crate::encoder::{Notation, Note, TableEncoder};
use crate::schema::{find_name_index, require_distinct};
use crate::{Column, Dataset, Error, Field, Kind, Levels, Result, Rows, Schema};

/// Named columns of equal length.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    names: Vec<String>,
    columns: Vec<Column>,
}

impl Table {
    /// A table of the given columns.
    ///
    /// # Errors
    ///
    /// If a name is repeated, the lengths differ, or a category code is out of range.
    pub fn new(columns: impl IntoIterator<Item = (impl Into<String>, Column)>) -> Result<Self> {
        let (names, columns): (Vec<String>, Vec<Column>) =
            columns.into_iter().map(|(name, column)| (name.into(), column)).unzip();
        require_distinct(names.iter().map(String::as_str))?;
        for (name, column) in names.iter().zip(&columns) {
            Error::require_length(&format!("column {name:?}"), columns[0].len(), column.len())?;
            column.check_codes(name)?;
        }
        Ok(Self { names, columns })
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.columns.first().map_or(0, Column::len)
    }

    /// Each column with its name.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = (&str, &Column)> {
        self.names.iter().map(String::as_str).zip(&self.columns)
    }

    /// The column of this name.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownColumn`] if there is no such column.
    pub fn column(&self, name: &str) -> Result<&Column> {
        Ok(&self.columns[find_name_index(self.names.iter(), name)?])
    }

    /// Removes and returns the column `name`.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownColumn`] if there is no such column.
    pub fn remove(&mut self, name: &str) -> Result<Column> {
        let index = find_name_index(self.names.iter(), name)?;
        self.names.remove(index);
        Ok(self.columns.remove(index))
    }

    /// A dataset that predicts this column from all the others: classification if it is
    /// categorical, regression if it is numeric.
    ///
    /// # Errors
    ///
    /// If there is no column `name`, or if [`Dataset::new`] rejects the columns.
    pub fn target(self, name: &str) -> Result<Dataset<'static>> {
        self.targets(&[name])
    }

    /// A dataset that predicts the columns `names`, all numeric or all categorical, from the others.
    ///
    /// # Errors
    ///
    /// If a name is repeated or has no column, or if [`Dataset::with_targets`] rejects the columns.
    pub fn targets(mut self, names: &[impl AsRef<str>]) -> Result<Dataset<'static>> {
        let (names, row_count) = (names.iter().map(AsRef::as_ref), self.n_rows());
        require_distinct(names.clone())?;
        let targets = names.map(|name| Ok((name, self.remove(name)?)));
        let targets: Vec<_> = targets.collect::<Result<_>>()?;
        let field =
            |(name, column): (&str, &Column)| Field { name: name.into(), kind: column.kind() };
        let features: Vec<Field> = self.columns().map(field).collect();
        let mut values = Vec::with_capacity(row_count * features.len());
        // Each column is freed as soon as it is copied.
        for (field, column) in features.iter().zip(self.columns) {
            append_encoded(&column, &field.kind, &mut values);
        }
        let rows = Rows::from_columns(row_count, features.len(), values);
        Dataset::with_targets(features, rows, targets)
    }

    /// The rows in a model's `schema`, with notes on what did not fit it, such as unknown
    /// categories. Columns are matched by name, and values by the [encoder](crate::encoder).
    /// A numeric column gives a date feature its days or seconds since 1970.
    ///
    /// It uses no thread pool: callers encode before they choose one, and the global pool has no
    /// threads after a fork.
    ///
    /// # Errors
    ///
    /// If a feature has no column, or a value cannot be converted to its feature's kind.
    pub fn encode(&self, schema: &Schema) -> Result<(Rows<'static>, Vec<Note>)> {
        let by_name: HashMap<_, _> = self.columns().collect();
        let mut encoder = TableEncoder::new(schema, Notation::default());
        let has_markers = !schema.encoder().markers.declared().is_empty();
        let mut values = Vec::with_capacity(self.n_rows() * schema.features().len());
        for (feature, Field { name, kind }) in schema.features().iter().enumerate() {
            let column =
                by_name.get(name.as_str()).copied().map_or_else(|| self.column(name), Ok)?;
            let is_marked_category = has_markers && kind.categories().is_some();
            if !is_marked_category && append_encoded(column, kind, &mut values) {
                continue;
            }
            let numbers = encoder.encode_feature(feature, column.into())?;
            let mut present = numbers.iter().filter(|value| !value.is_nan()).peekable();
            if column.numbers().is_some()
                && present.peek().is_some()
                && present.all(|value| value == Levels::UNKNOWN)
            {
                return Err(Error::WrongKind { name: name.clone(), expected: "categorical" });
            }
            values.extend(numbers.iter());
        }
        let rows = Rows::from_columns(self.n_rows(), schema.features().len(), values);
        Ok((schema.replace_markers(rows), encoder.collect_notes()))
    }
}

/// Appends a column that needs no interpretation as a feature of this `kind`: numbers, or
/// categories that all have exactly a known name. For any other column it returns false.
fn append_encoded(column: &Column, kind: &Kind, values: &mut Vec<f64>) -> bool {
    match (column, kind.categories()) {
        (Column::Numeric(numbers), None) => values.extend_from_slice(numbers),
        (Column::Categorical { levels, codes }, Some(known)) => {
            let known_codes = levels.codes_in(known).map(|code| code.map(f64::from));
            let Some(features) = known_codes.collect::<Option<Vec<f64>>>() else { return false };
            values.extend(
                codes.iter().map(|&code| *features.get(code as usize).unwrap_or(&f64::NAN)),
            );
        }
        _ => return false,
    }
    true
}
