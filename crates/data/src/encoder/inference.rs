//! Training: the values decide each column's type and format.

use super::categories::{is_standard_marker, list_category_entries};
use super::chunks::{ChunkedColumn, DistinctValues, find_row};
use super::column_encoder::ColumnEncoder;
use super::entries::{Entries, Entry};
use super::note::Occurrences;
use super::numbers::map_columns;
use super::ordered::OrderedColumn;
use super::{Categories, CategoryMatch, CategoryMatcher, ColumnError, ColumnErrorKind};
use super::{ColumnFormat, Dictionary, Encoder, Notation, Note, NoteKind, Numbers};
use super::{SimilarSpellings, Value, Values};
use crate::error::collect_errors;
use crate::{Column, Dataset, Error, Field, Kind, Levels, Result, Rows};

/// The column type that the user or the source declares.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeclaredType {
    /// No declaration: numbers and dates are recognised, also in text.
    #[default]
    Inferred,
    /// Categories, whatever the values look like.
    Categorical,
    /// These categories, in ascending order.
    Ordinal(Levels),
}

impl DeclaredType {
    /// The ordered categories of a source, in ascending order.
    pub fn from_ordered_values(values: &[Value]) -> Self {
        let names = values.iter().map(|value| value.to_text().trim().to_owned());
        let names: indexmap::IndexSet<String> = names.filter(|name| !name.is_empty()).collect();
        Self::Ordinal(Levels::new(names).expect("the names are distinct"))
    }
}

/// One encoded training column.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InferredColumn {
    /// Its name and kind.
    pub field: Field,
    /// How its text is written.
    pub format: ColumnFormat,
    /// Each row's feature value.
    pub numbers: Numbers,
    /// The notes on its interpretation.
    pub notes: Vec<Note>,
}

impl InferredColumn {
    fn new(name: &str, column: OrderedColumn, placeholders: &Occurrences) -> Self {
        let OrderedColumn { kind, format, numbers, note } = column;
        let placeholders = placeholders
            .to_note(|row_count, examples| NoteKind::Placeholders { row_count, examples });
        let notes = note.into_iter().chain(placeholders);
        let notes = notes.map(|kind| Note { column: name.into(), kind }).collect();
        Self { field: Field { name: name.into(), kind }, format, numbers, notes }
    }
}

/// The encoded features of a training table.
#[derive(Clone, Debug)]
pub struct InferredTable {
    /// Each feature's name and kind.
    pub features: Vec<Field>,
    /// The markers and formats to save.
    pub encoder: Encoder,
    /// The feature values.
    pub rows: Rows<'static>,
    /// The notes on the interpretation of the columns.
    pub notes: Vec<Note>,
}

impl InferredTable {
    /// The dataset that predicts `target` from these features.
    ///
    /// # Errors
    ///
    /// As [`Dataset::new`].
    pub fn into_dataset(self, target_name: &str, target: Column) -> Result<Dataset<'static>> {
        Ok(Dataset::new(self.features, self.rows, target_name, target)?.with_encoder(self.encoder))
    }
}

/// Infers the columns of a training table.
#[derive(Clone, Copy, Debug)]
pub struct Inference<'a> {
    notation: &'a Notation,
    /// The handling of similar spellings in a column that is not declared categorical.
    pub similar_spellings: SimilarSpellings,
}

impl<'a> Inference<'a> {
    /// Inference for a table of this `notation`.
    pub fn new(notation: &'a Notation) -> Self {
        Self { notation, similar_spellings: SimilarSpellings::default() }
    }

    /// The table's notation.
    pub fn notation(&self) -> &'a Notation {
        self.notation
    }

    /// Encodes named columns of equal length. A large table uses rayon's current pool.
    ///
    /// # Errors
    ///
    /// [`Error::Columns`] lists every column that cannot be encoded.
    pub fn infer_table(
        &self,
        columns: Vec<(String, Values, DeclaredType)>,
    ) -> Result<InferredTable> {
        let row_count = columns.first().map_or(0, |(_, values, _)| values.row_count());
        let infer = |(name, values, declared): (String, Values, DeclaredType)| {
            self.infer_column(&name, values, &declared)
        };
        self.assemble(collect_errors(map_columns(columns, row_count, infer))?, row_count)
    }

    /// Joins columns of `row_count` rows that were inferred one by one.
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`] if a column does not have `row_count` rows.
    pub fn assemble(
        &self,
        columns: Vec<InferredColumn>,
        row_count: usize,
    ) -> Result<InferredTable> {
        let mut encoder = Encoder { markers: self.notation.markers.clone(), ..Encoder::default() };
        let (mut features, mut values, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        for column in columns {
            let description = format!("column {:?}", column.field.name);
            Error::require_length(&description, row_count, column.numbers.row_count())?;
            encoder.set_format(&column.field.name, column.format);
            features.push(column.field);
            values.push(column.numbers);
            notes.extend(column.notes);
        }
        Ok(InferredTable { features, encoder, rows: Numbers::into_rows(values, row_count), notes })
    }

    /// Encodes one feature.
    ///
    /// # Errors
    ///
    /// As [`infer_ordered`](Self::infer_ordered) and
    /// [`infer_categorical`](Self::infer_categorical).
    pub fn infer_column(
        &self,
        name: &str,
        mut values: Values,
        declared: &DeclaredType,
    ) -> Result<InferredColumn, ColumnError> {
        if *declared == DeclaredType::Inferred
            && let Some(column) = self.infer_ordered(name, &mut values, false)?
        {
            return Ok(column);
        }
        self.infer_categorical(name, &values.into_dictionary(), declared)
    }

    /// Encodes a column of numbers, dates or times, and may leave `values` empty. For any other
    /// column it returns `None` and leaves `values` unchanged.
    ///
    /// If `is_target`, a word such as `none` among a few numbers is a class, not a placeholder.
    ///
    /// # Errors
    ///
    /// If the column mixes types or units, or its decimal mark or date order is ambiguous.
    pub fn infer_ordered(
        &self,
        name: &str,
        values: &mut Values,
        is_target: bool,
    ) -> Result<Option<InferredColumn>, ColumnError> {
        let column = match values {
            Values::Numbers(numbers) => {
                for chunk in numbers.chunks_mut() {
                    self.notation.replace_markers(&Kind::Numeric, chunk);
                }
                let decimal = self.notation.get_saved_decimal();
                let format = ColumnFormat { decimal, ..ColumnFormat::default() };
                let numbers = std::mem::take(numbers);
                Some(OrderedColumn { kind: Kind::Numeric, format, numbers, note: None })
            }
            Values::Timestamps(timestamps) => match timestamps.infer_ordered(self.notation) {
                None => {
                    let mut values = timestamps.to_dictionary().into();
                    return self.infer_ordered(name, &mut values, is_target);
                }
                column => column,
            },
            Values::Dictionary(dictionary) => {
                return infer_entries(name, Entries::new(dictionary, self.notation), is_target);
            }
        };
        Ok(column.map(|column| InferredColumn::new(name, column, &Occurrences::default())))
    }

    /// As [`infer_ordered`](Self::infer_ordered), holding one chunk of `column` at a time. Each
    /// chunk's feature values are passed to `write_numbers`, and are not in the result.
    ///
    /// # Errors
    ///
    /// As [`infer_ordered`](Self::infer_ordered).
    pub fn infer_ordered_chunks(
        &self,
        name: &str,
        column: &dyn ChunkedColumn,
        is_target: bool,
        write_numbers: &dyn Fn(&[f64]),
    ) -> Result<Option<InferredColumn>, ColumnError> {
        infer_entries(name, Entries::from_chunks(column, write_numbers, self.notation), is_target)
    }

    /// Encodes a column that must hold numbers, such as a regression target. It may leave `values`
    /// empty.
    ///
    /// # Errors
    ///
    /// If a value is not a number or a boolean, or as [`infer_ordered`](Self::infer_ordered).
    pub fn require_numbers(
        &self,
        name: &str,
        values: &mut Values,
    ) -> Result<InferredColumn, ColumnError> {
        let inferred = self.infer_ordered(name, values, false)?;
        if let Some(column) = inferred.filter(|column| column.field.kind == Kind::Numeric) {
            return Ok(column);
        }
        // Booleans are 0 and 1; any other value is reported as it would be in prediction.
        let (field, format) =
            (Field { name: name.into(), kind: Kind::Numeric }, ColumnFormat::default());
        let mut encoder = ColumnEncoder::new(&field, format.clone(), self.notation);
        let numbers = encoder.encode(values.clone(), self.notation)?;
        Ok(InferredColumn { field, format, numbers, notes: encoder.collect_notes(None).collect() })
    }

    /// Encodes a column as categories, which are ordered if `declared` lists them.
    ///
    /// # Errors
    ///
    /// As [`match_listed`](Self::match_listed) for ordered categories, and otherwise as
    /// [`infer_categories`](Self::infer_categories).
    pub fn infer_categorical(
        &self,
        name: &str,
        dictionary: &Dictionary,
        declared: &DeclaredType,
    ) -> Result<InferredColumn, ColumnError> {
        let (kind, codes, note) = if let DeclaredType::Ordinal(levels) = declared {
            (Kind::Ordinal(levels.clone()), self.match_listed(name, dictionary, levels)?, None)
        } else {
            let Categories { levels, codes, note } =
                self.infer_categories(name, dictionary, declared)?;
            (Kind::Categorical(levels), codes, note)
        };
        let to_feature = |code| if code == Levels::MISSING { f64::NAN } else { f64::from(code) };
        let numbers = codes.into_iter().map(to_feature).collect();
        let column = OrderedColumn { kind, format: ColumnFormat::default(), numbers, note };
        Ok(InferredColumn::new(name, column, &Occurrences::default()))
    }

    /// As [`infer_categorical`](Self::infer_categorical), holding the `distinct` values of `column`
    /// and one chunk. Each chunk's feature values are passed to `write_numbers`, and are not in the
    /// result.
    ///
    /// # Errors
    ///
    /// As [`infer_categorical`](Self::infer_categorical).
    pub fn infer_categorical_chunks(
        &self,
        name: &str,
        column: &dyn ChunkedColumn,
        distinct: &DistinctValues,
        declared: &DeclaredType,
        write_numbers: &dyn Fn(&[f64]),
    ) -> Result<InferredColumn, ColumnError> {
        let weighted = distinct.to_weighted_dictionary();
        let mut inferred = self.infer_categorical(name, &weighted, declared).map_err(|error| {
            let row = error.row.and_then(|row| find_row(column, weighted.get(row)));
            ColumnError { row, ..error }
        })?;
        let numbers = std::mem::take(&mut inferred.numbers).into_vec();
        for chunk in column.read_chunks() {
            let get_number = |index: usize| numbers.get(index).copied().unwrap_or(f64::NAN);
            let chunk_numbers = Vec::from_iter(distinct.find_indices(&chunk).map(get_number));
            write_numbers(&Vec::from_iter(chunk.expand(&chunk_numbers)));
        }
        Ok(inferred)
    }

    /// The sorted categories of a column. Similar spellings in a column that is `declared`
    /// categorical stay separate, unless they are to be merged.
    ///
    /// # Errors
    ///
    /// If there are too many categories, or similar spellings under [`SimilarSpellings::Reject`].
    pub fn infer_categories(
        &self,
        name: &str,
        dictionary: &Dictionary,
        declared: &DeclaredType,
    ) -> Result<Categories, ColumnError> {
        let similar_spellings = match (self.similar_spellings, declared) {
            (policy @ SimilarSpellings::Merge, _) | (policy, DeclaredType::Inferred) => policy,
            _ => SimilarSpellings::Keep,
        };
        let entries = list_category_entries(dictionary, self.notation);
        Categories::infer(dictionary, &entries, self.notation, similar_spellings)
            .map_err(|error| error.in_column(name))
    }

    /// Each row's index into `levels`, or [`Levels::MISSING`]. Every value must be listed.
    ///
    /// # Errors
    ///
    /// [`ColumnErrorKind::UnlistedCategory`] if a value matches none of `levels`.
    pub fn match_listed(
        &self,
        name: &str,
        dictionary: &Dictionary,
        levels: &Levels,
    ) -> Result<Vec<u32>, ColumnError> {
        let matcher = CategoryMatcher::new(levels);
        let mut codes = vec![Levels::MISSING; dictionary.values().len()];
        for entry in Entry::list(dictionary) {
            match matcher.match_value(entry.value, self.notation) {
                CategoryMatch::Known(code) => codes[entry.index] = code,
                CategoryMatch::Missing => {}
                CategoryMatch::Unknown => {
                    let error = entry.create_error(dictionary, ColumnErrorKind::UnlistedCategory);
                    return Err(error.in_column(name));
                }
            }
        }
        Ok(dictionary.expand(&codes).collect())
    }

    /// The number of distinct values that are not missing, and the number of rows that hold one.
    pub fn count_present(&self, dictionary: &Dictionary) -> (usize, usize) {
        let entries = list_category_entries(dictionary, self.notation);
        (entries.len(), entries.iter().map(|entry| entry.row_count).sum())
    }

    /// As [`count_present`](Self::count_present), for the column of these `distinct` values.
    pub fn count_present_distinct(&self, distinct: &DistinctValues) -> (usize, usize) {
        self.count_present(&distinct.to_weighted_dictionary())
    }

    /// The values of one `chunk` that [`count_present`](Self::count_present) counts, each with its
    /// number of rows, if the column is not one of two-letter codes.
    pub fn list_present<'d>(
        &self,
        chunk: &'d Dictionary,
    ) -> impl Iterator<Item = (&'d Value, usize)> {
        Entry::list(chunk).map(|entry| (entry.value, entry.row_count)).filter(|(value, _)| {
            !self.notation.is_declared_category(value) && !is_standard_marker(value, self.notation)
        })
    }
}

/// See [`Inference::infer_ordered`].
fn infer_entries(
    name: &str,
    mut entries: Entries<'_>,
    is_target: bool,
) -> Result<Option<InferredColumn>, ColumnError> {
    let mut placeholders = Occurrences::default();
    let distinct_count = entries.count_distinct(Entries::MAX_LABELS + 1);
    let is_placeholder = move |text: &str| match text.contains(char::is_alphabetic) {
        true => !is_target || distinct_count > Entries::MAX_LABELS,
        false => !is_target || distinct_count > 2,
    };
    entries.remove_placeholders(is_placeholder, &mut placeholders);
    if distinct_count > 0 && entries.count_distinct(1) == 0 {
        return Ok(None);
    }
    let column = entries.infer_ordered().map_err(|error| error.in_column(name))?;
    Ok(column.map(|column| InferredColumn::new(name, column, &placeholders)))
}
