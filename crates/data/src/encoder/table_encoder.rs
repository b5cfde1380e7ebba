//! Prediction: a model's schema decides each column's type.

use super::column_encoder::ColumnEncoder;
use super::numbers::map_columns;
use super::{ColumnFormat, Decimal, Notation, Note, Numbers, UnknownRouting, Values};
use crate::error::collect_errors;
use crate::{Column, Error, Field, Kind, Result, Rows, Schema};

/// Encodes one table for a model, whole or in consecutive batches.
#[derive(Debug)]
pub struct TableEncoder {
    notation: Notation,
    features: Vec<ColumnEncoder>,
    targets: Vec<ColumnEncoder>,
    unknown_routing: UnknownRouting,
}

impl TableEncoder {
    /// An encoder for a table of this `notation`, whose markers change those of the `schema`.
    pub fn new(schema: &Schema, notation: Notation) -> Self {
        let encoder = schema.encoder();
        let markers = encoder.markers.override_with(&notation.markers);
        let notation = notation.with_markers(markers);
        // A table that shows a decimal mark which no training column used comes from another
        // locale, so the saved marks do not apply to it.
        let is_other_locale = notation.sampled_decimal.is_some_and(|sampled| {
            let fields = schema.features().iter().chain(schema.targets());
            let mut numeric = fields.filter(|field| field.kind == Kind::Numeric);
            numeric.all(|field| {
                encoder.get_format(&field.name).decimal.unwrap_or(Decimal::Point) != sampled
            })
        });
        let create_column = |field: &Field| {
            let format = encoder.get_format(&field.name).clone();
            let decimal = format.decimal.filter(|_| !is_other_locale);
            ColumnEncoder::new(field, ColumnFormat { decimal, ..format }, &notation)
        };
        Self {
            features: schema.features().iter().map(create_column).collect(),
            targets: schema.targets().iter().map(create_column).collect(),
            unknown_routing: encoder.unknown_routing,
            notation,
        }
    }

    /// The table's notation, with the model's markers.
    pub fn notation(&self) -> &Notation {
        &self.notation
    }

    /// The argument of [`Notation::create_parser`] for the next rows of the feature at `index`. The
    /// indices of the targets follow those of the features; any greater one means the first target.
    pub fn get_decimal(&self, index: usize) -> Option<Decimal> {
        let get_target = || self.targets.get(index - self.features.len());
        self.features.get(index).or_else(get_target).unwrap_or(&self.targets[0]).get_decimal()
    }

    /// Encodes the next rows, given a column for each feature in the schema's order. A large batch
    /// uses rayon's current pool.
    ///
    /// # Errors
    ///
    /// [`Error::Columns`] lists every column that cannot be encoded.
    pub fn encode(&mut self, columns: Vec<Values>) -> Result<Rows<'static>> {
        self.check_column_count(columns.len())?;
        let row_count = columns[0].row_count();
        if let Some(index) = columns.iter().position(|values| values.row_count() != row_count) {
            let description = format!("column {:?}", self.features[index].field.name);
            Error::require_length(&description, row_count, columns[index].row_count())?;
        }
        Ok(Numbers::into_rows(self.encode_columns(columns)?, row_count))
    }

    /// As [`encode`](Self::encode), but the columns stay separate, and their lengths may differ.
    ///
    /// # Errors
    ///
    /// As [`encode`](Self::encode).
    pub fn encode_columns(&mut self, columns: Vec<Values>) -> Result<Vec<Numbers>> {
        self.check_column_count(columns.len())?;
        let max_row_count = columns.iter().map(Values::row_count).max().unwrap_or(0);
        let pairs = self.features.iter_mut().zip(columns).collect();
        let encode =
            |(encoder, values): (&mut ColumnEncoder, _)| encoder.encode(values, &self.notation);
        collect_errors(map_columns(pairs, max_row_count, encode))
    }

    fn check_column_count(&self, found: usize) -> Result<()> {
        let expected = self.features.len();
        (found == expected).ok_or(Error::FeatureCount { expected, found })
    }

    /// Encodes the next rows of the feature at `index`.
    pub(crate) fn encode_feature(&mut self, index: usize, values: Values) -> Result<Numbers> {
        let result = self.features[index].encode(values, &self.notation);
        result.map_err(|error| Error::Columns(vec![error]))
    }

    /// Encodes the target, which may have missing values. The model's classes keep their codes,
    /// and any unknown classes follow them.
    ///
    /// # Errors
    ///
    /// [`Error::Columns`] if a regression target has a value that is not a number, and
    /// [`Error::NeedsSingleTarget`] if the schema has several targets.
    pub fn encode_target(&mut self, values: Values) -> Result<Column> {
        Error::require_single_target(
            "encode_target (unlike encode_target_at)",
            self.targets.len(),
        )?;
        self.encode_target_at(0, values)
    }

    /// As [`encode_target`](Self::encode_target), for the target at `index`.
    ///
    /// # Errors
    ///
    /// If `index` is out of range, or a regression target has a value that is not a number.
    pub fn encode_target_at(&mut self, index: usize, values: Values) -> Result<Column> {
        Error::require_target_index(index, self.targets.len())?;
        let target = &mut self.targets[index];
        if let Some(known) = target.field.kind.levels().cloned() {
            return Ok(target.encode_classes(&known, &values.into_dictionary(), &self.notation));
        }
        let numbers = target.encode(values, &self.notation);
        Ok(Column::Numeric(numbers.map_err(|error| Error::Columns(vec![error]))?.iter().collect()))
    }

    /// The notes on all rows encoded so far, unknown categories among them.
    pub fn collect_notes(&self) -> Vec<Note> {
        let routing = Some(self.unknown_routing);
        let features = self.features.iter().flat_map(|feature| feature.collect_notes(routing));
        features.chain(self.targets.iter().flat_map(|target| target.collect_notes(None))).collect()
    }
}
