//! Runs the encoder on a table of [`Source`]s.

use arboret::Schema;
use arboret::data::encoder::{
    DeclaredType, Inference, InferredTable, MissingMarkers, Notation, SimilarSpellings,
    TableEncoder, Values,
};
use arboret::data::memory::large_vec;
use arboret::data::{Kind, Rows};
use arboret::ndarray::{Array2, ShapeBuilder};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::columns::Source;
use crate::direct_encoding::{self, Remainder};
use crate::errors::{Result, create_value_error};
use crate::numpy_arrays::require_input_memory;
use crate::threads;
use crate::warnings::{Warning, find_lost_category, has_pandas_null_word};

/// Smaller tables are encoded on the calling thread. It must not exceed the size from which the
/// encoder uses rayon, as the global pool has no threads after a fork.
const MIN_POOLED_CELLS: usize = 1 << 13;

/// The columns of a table, which have equal lengths.
pub struct SourceTable {
    pub sources: Vec<Source>,
    /// Whether `pd.read_csv` may have replaced text with nulls.
    pub is_pandas: bool,
}

impl SourceTable {
    fn count_cells(&self) -> usize {
        self.sources.iter().map(Source::count_rows).sum()
    }

    fn is_large(&self) -> bool {
        self.count_cells() >= MIN_POOLED_CELLS
    }

    /// Calls `encode`, in a pool and without the GIL if the table is large.
    fn run<T: Send>(
        self,
        py: Python<'_>,
        threads: usize,
        encode: impl FnOnce(Self) -> Result<T> + Send,
    ) -> Result<T> {
        /// The encoded rows, and the temporary copies of the columns that are being converted.
        const BYTES_PER_CELL: usize = 12;
        require_input_memory(self.count_cells(), BYTES_PER_CELL)?;
        if self.is_large() { threads::run(py, threads, || encode(self)) } else { encode(self) }
    }

    /// `describe` gives the name of the column at an index, and whether it may be rounded.
    fn into_values<'a>(
        self,
        describe: impl Fn(usize) -> (&'a str, bool) + Sync,
    ) -> Result<Vec<Values>> {
        let convert = |(index, source): (usize, Source)| {
            let (name, allows_rounding) = describe(index);
            source.into_values(allows_rounding).map_err(|error| format!("column {name:?}: {error}"))
        };
        let results = map_indexed(self.is_large(), self.sources, convert);
        let errors: Vec<&str> =
            results.iter().filter_map(|result| Some(result.as_ref().err()?.as_str())).collect();
        if !errors.is_empty() {
            return Err(PyTypeError::new_err(errors.join("\n")).into());
        }
        Ok(results.into_iter().flatten().collect())
    }

    /// Infers a training table, given a name and a declared type for each column.
    pub fn infer(
        self,
        py: Python<'_>,
        names: &[String],
        types: Vec<DeclaredType>,
        markers: MissingMarkers,
        threads: usize,
    ) -> Result<InferredTable> {
        self.run(py, threads, |table| {
            let columns = table
                .into_values(|index| (&names[index], types[index] == DeclaredType::Inferred))?;
            let notation = create_notation(markers, &columns);
            let mut inference = Inference::new(&notation);
            inference.similar_spellings = SimilarSpellings::Report;
            let columns = names.iter().zip(columns).zip(types);
            let columns =
                columns.map(|((name, values), declared)| (name.clone(), values, declared));
            Ok(inference.infer_table(columns.collect())?)
        })
    }

    /// Encodes a column for each feature of `schema`.
    pub fn encode(
        self,
        py: Python<'_>,
        schema: &Schema,
        threads: usize,
    ) -> Result<(Rows<'static>, Vec<Warning>)> {
        schema.check_width(self.sources.len())?;
        let row_count = self.sources[0].count_rows();
        if self.sources.iter().any(|source| source.count_rows() != row_count) {
            return Err(create_value_error("the columns of X have different lengths"));
        }
        self.run(py, threads, |table| {
            let shape = (row_count, table.sources.len());
            let mut features = Array2::from_shape_vec(shape.f(), large_vec(shape.0 * shape.1))
                .expect("the shape gave the length");
            let columns = features.columns_mut().into_iter();
            let outputs = columns.map(|column| column.into_slice().expect("it is column-major"));
            let warnings = table.encode_into(schema, outputs.collect())?;
            Ok((schema.replace_markers(features.into()), warnings))
        })
    }

    /// Writes each column's feature values to its slice of `outputs`. Arrow arrays are encoded
    /// directly where possible, and the `TableEncoder` gets all other columns and rows.
    fn encode_into(self, schema: &Schema, mut outputs: Vec<&mut [f64]>) -> Result<Vec<Warning>> {
        let (fields, is_pandas, is_large) = (schema.features(), self.is_pandas, self.is_large());
        let pairs = self.sources.iter().zip(&mut outputs).collect();
        let remainders = map_indexed(is_large, pairs, |(index, (source, output))| {
            let (field, chunks) = (&fields[index], source.get_chunks()?);
            // `find_lost_category` needs the whole column.
            if is_pandas && has_pandas_null_word(field) {
                return None;
            }
            direct_encoding::encode_column(chunks, field, schema.encoder(), output)
        });
        let is_empty = |remainder: &Remainder| remainder.rows.is_empty();
        if remainders.iter().all(|remainder| remainder.as_ref().is_some_and(is_empty)) {
            return Ok(Vec::new());
        }

        let (mut sources, mut direct_sources) = (Vec::new(), Vec::new());
        for (source, remainder) in self.sources.into_iter().zip(&remainders) {
            match remainder {
                Some(remainder) => {
                    sources.push(Source::from_chunks(remainder.chunks.clone()));
                    direct_sources.push(source);
                }
                None => sources.push(source),
            }
        }
        let columns = Self { sources, is_pandas }
            .into_values(|index| (&fields[index].name, fields[index].kind == Kind::Numeric))?;
        let pandas_columns = fields.iter().zip(&columns).filter(|_| is_pandas);
        let mut warnings: Vec<_> = pandas_columns
            .filter_map(|(field, values)| find_lost_category(field, values))
            .collect();

        // The notation is that of the whole table, not of the remainders.
        let whole_columns = columns.iter().zip(&remainders).filter(|pair| pair.1.is_none());
        let direct_chunks = direct_sources.iter().filter_map(Source::get_chunks);
        let samples = (whole_columns.map(|(values, _)| sample_text(values)))
            .chain(direct_chunks.map(direct_encoding::sample_text));
        let mut encoder = TableEncoder::new(schema, Notation::default().with_sample(None, samples));
        let triples = encoder.encode_columns(columns)?.into_iter().zip(remainders).zip(outputs);
        map_indexed(is_large, triples.collect(), |(_, ((numbers, remainder), output))| {
            let numbers = numbers.into_vec();
            match remainder {
                Some(Remainder { rows, .. }) => {
                    rows.into_iter().zip(numbers).for_each(|(row, number)| output[row] = number);
                }
                None => output.copy_from_slice(&numbers),
            }
        });
        warnings.extend(encoder.collect_notes().into_iter().map(Warning::from));
        Ok(warnings)
    }
}

/// Applies `function` to each item with its index, on rayon's current pool if `is_parallel`.
fn map_indexed<T: Send, U: Send>(
    is_parallel: bool,
    items: Vec<T>,
    function: impl Fn((usize, T)) -> U + Send + Sync,
) -> Vec<U> {
    match is_parallel {
        true => items.into_par_iter().enumerate().map(function).collect(),
        false => items.into_iter().enumerate().map(function).collect(),
    }
}

/// The text in the first [`Notation::SAMPLE_ROWS`] rows of a column.
fn sample_text(values: &Values) -> Box<dyn Iterator<Item = &str> + '_> {
    let Values::Dictionary(dictionary) = values else { return Box::new(std::iter::empty()) };
    let rows = 0..dictionary.row_count().min(Notation::SAMPLE_ROWS);
    Box::new(rows.filter_map(|row| dictionary.get(row).as_text()))
}

/// The notation inferred from the text in the first rows of `columns`.
pub fn create_notation(markers: MissingMarkers, columns: &[Values]) -> Notation {
    Notation::new(None, None, markers).with_sample(None, columns.iter().map(sample_text))
}
