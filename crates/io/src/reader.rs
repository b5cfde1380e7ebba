use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use arboret_data::Dataset;
use arboret_data::encoder::{ColumnNames, DeclaredType, LabelType, Notation, is_number};

use crate::gather::{ColumnRequest, Gathered, Pass, check_size, gather};
use crate::source::{AmbiguousHeader, Block, Source, SparseBlock, Table, open_file, open_stream};
use crate::{Error, ErrorKind, Layout, ReadOptions, Result};

/// The number of blocks that stay in memory, if the file can be reopened to read the others again.
const MAX_RETAINED_BLOCKS: usize = 32;

/// Opens a table: delimited text, ARFF or libsvm, gzipped or not, or with their features Parquet or `.xlsx`. The
/// format is detected from the content. `-` is standard input. A directory is one table of
/// Parquet files.
///
/// # Errors
///
/// If the file cannot be opened, its format is not supported, or its header cannot be parsed.
///
/// # Examples
///
/// ```no_run
/// let data = arboret_io::read_csv("penguins.csv")?.target("species")?;
/// # Ok::<(), arboret_io::Error>(())
/// ```
pub fn read_csv(path: impl AsRef<Path>) -> Result<Reader> {
    ReadOptions::default().open(path)
}

impl ReadOptions {
    /// As [`read_csv`], with these overrides.
    ///
    /// # Errors
    ///
    /// As [`read_csv`], and if an option is invalid.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Reader> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return self.read("standard input", std::io::stdin());
        }
        #[cfg(feature = "parquet")]
        if let Some(origin) = path.is_dir().then(|| path.canonicalize().ok()).flatten() {
            let name = path.to_string_lossy();
            let table =
                crate::source::open_directory(path, self).map_err(|error| error.in_file(&name))?;
            return Ok(Reader {
                origin: Some((origin, self.clone())),
                ..Reader::new(&name, table, self)
            });
        }
        let file = File::open(path).map_err(|error| Error::from(error).in_file(path.display()))?;
        let name = path.to_string_lossy();
        let Some(origin) = path.canonicalize().ok().filter(|path| path.is_file()) else {
            return self.read(&name, file);
        };
        let table = open_file(file, self).map_err(|error| error.in_file(&name))?;
        Ok(Reader { origin: Some((origin, self.clone())), ..Reader::new(&name, table, self) })
    }

    /// Reads a table from any stream. Messages call it `name`. Parquet and `.xlsx` are first
    /// copied to a temporary file, since they are read from the end.
    ///
    /// # Errors
    ///
    /// As [`open`](Self::open).
    pub fn read(&self, name: &str, input: impl Read + Send + 'static) -> Result<Reader> {
        let table = open_stream(input, self).map_err(|error| error.in_file(name))?;
        Ok(Reader::new(name, table, self))
    }

    /// Reads Arrow record batches by the same rules as a file. Messages call them `name`.
    ///
    /// # Errors
    ///
    /// None at present: errors in the batches are returned when the rows are read.
    ///
    /// # Examples
    ///
    /// ```
    /// use std::sync::Arc;
    ///
    /// use arrow_array::{ArrayRef, Float64Array, RecordBatch, RecordBatchIterator, StringArray};
    ///
    /// let batch = RecordBatch::try_from_iter([
    ///     ("size", Arc::new(Float64Array::from(vec![1.5, 2.25])) as ArrayRef),
    ///     ("ripe", Arc::new(StringArray::from(vec!["yes", "no"]))),
    /// ])?;
    /// let batches = RecordBatchIterator::new([Ok(batch.clone())], batch.schema());
    /// let data = arboret_io::ReadOptions::default().read_arrow("fruit", batches)?.target("ripe")?;
    /// assert_eq!(data.features().row(1), [2.25]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[cfg(feature = "arrow")]
    pub fn read_arrow(
        &self,
        name: &str,
        batches: impl arrow_array::RecordBatchReader + Send + 'static,
    ) -> Result<Reader> {
        Ok(Reader::new(name, crate::source::open_arrow(batches, self), self))
    }
}

/// An open table whose header has been read. Its rows are read once: for training by
/// [`target`](Self::target) or [`training`](Self::training), and for a fitted model by
/// [`rows`](Self::rows), [`batches`](Self::batches) or [`labelled`](Self::labelled).
pub struct Reader {
    file: String,
    notation: Notation,
    names: ColumnNames,
    unnamed: Vec<bool>,
    /// How to open the file again, unless it is a stream.
    origin: Option<(PathBuf, ReadOptions)>,
    source: Box<dyn Source>,
    declared_types: BTreeMap<usize, DeclaredType>,
    index_columns: Vec<usize>,
    label_types: Vec<Option<LabelType>>,
    ambiguous_header: Option<AmbiguousHeader>,
    has_given_encoding: bool,
    is_predicting: bool,
}

impl Reader {
    fn new(file: &str, table: Table, options: &ReadOptions) -> Self {
        let Table {
            names: header,
            notation,
            source,
            declared_types,
            index_columns,
            label_types,
            ambiguous_header,
        } = table;
        let get_name = |(index, cell): (usize, &String)| match cell.as_str() {
            "" => format!("column {}", index + 1),
            name => name.to_owned(),
        };
        Self {
            file: file.into(),
            notation,
            names: ColumnNames::new(header.iter().enumerate().map(get_name)),
            unnamed: header.iter().map(String::is_empty).collect(),
            origin: None,
            source,
            declared_types,
            index_columns,
            label_types,
            ambiguous_header,
            has_given_encoding: options.encoding.is_some(),
            is_predicting: false,
        }
    }

    /// Makes every input row an output row, for a model with these `features`. A header of
    /// several words that names the model's only feature is one column, not space-delimited text.
    pub(crate) fn prepare_prediction<'a>(&mut self, mut features: impl Iterator<Item = &'a str>) {
        self.is_predicting = true;
        self.source.keep_empty_rows();
        let named = self.names().iter().zip(&self.unnamed).filter(|(_, is_unnamed)| !**is_unnamed);
        let header = named.map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(" ");
        if let (Some(feature), None) = (features.next(), features.next())
            && let joined = ColumnNames::new([header])
            && !joined.find_all(feature).is_empty()
            && self.source.join_columns()
        {
            (self.names, self.unnamed) = (joined, vec![false]);
            self.index_columns.clear();
        }
    }

    /// The type that the file declares for a column: an ARFF nominal attribute, or a Parquet or
    /// Arrow enum or dictionary.
    pub(crate) fn get_declared_type(&self, column: usize) -> DeclaredType {
        self.declared_types.get(&column).cloned().unwrap_or_default()
    }

    /// Whether the file declares a column to be R's row names or a pandas index.
    pub(crate) fn is_saved_index(&self, column: usize) -> bool {
        self.index_columns.contains(&column)
    }

    /// Moves the notation out, for the encoder. Call it once: it leaves the default.
    pub(crate) fn take_notation(&mut self) -> Notation {
        std::mem::take(&mut self.notation)
    }

    /// Rejects a header that looks like data, unless it holds one of the `expected` names. A number
    /// is no evidence, and neither is a name that recurs as a value, unless it `is_from_model`.
    pub(crate) fn verify_header<'a>(
        &self,
        mut expected: impl Iterator<Item = &'a str>,
        is_from_model: bool,
    ) -> Result<()> {
        let Some(header) = &self.ambiguous_header else { return Ok(()) };
        let is_evidence = |name: &str| {
            let mut columns = self.names.find_all(name).into_iter();
            !is_number(name) && columns.any(|column| is_from_model || !header.is_repeated(column))
        };
        if expected.any(is_evidence) { Ok(()) } else { Err(header.to_error()) }
    }

    /// Adds the file's name, and any remedy that is specific to its format, to `error`.
    pub(crate) fn locate(&self, mut error: Error) -> Error {
        if let ErrorKind::Several(errors) = &mut *error.kind {
            *errors = errors.drain(..).map(|error| self.locate(error)).collect();
        }
        let error = self.source.add_remedy(error).in_file(&self.file);
        if matches!(
            self.layout(),
            Layout::Text { .. } | Layout::Arff { .. } | Layout::Libsvm { .. }
        ) {
            error
        } else {
            error.in_rows()
        }
    }

    pub(crate) fn locate_in_header(&self, kind: ErrorKind) -> Error {
        Error { line: self.layout().header_line(), ..kind.into() }
    }

    /// The names of the columns. A third column with no name is called `column 3`. A libsvm file
    /// has only `label`, as its features are unknown until it is read.
    pub fn names(&self) -> &[String] {
        self.names.as_slice()
    }

    /// The type in which a Parquet or Arrow table stores the column `name`, if that is a type of
    /// class labels.
    pub fn get_label_type(&self, name: &str) -> Option<LabelType> {
        *self.label_types.get(self.find(name).ok()?)?
    }

    /// The target that the format defines, if any: `label` for a libsvm file.
    pub fn get_default_target(&self) -> Option<&str> {
        self.is_sparse().then(|| self.names()[0].as_str())
    }

    /// Whether the rows are read by `read_sparse_blocks`, and not by `gather`.
    pub(crate) fn is_sparse(&self) -> bool {
        matches!(self.layout(), Layout::Libsvm { .. })
    }

    pub(crate) fn layout(&self) -> Layout {
        self.source.layout()
    }

    /// The text encoding, if it was not given and is not Unicode, and so was detected
    /// statistically.
    pub(crate) fn get_detected_encoding(&self) -> Option<&'static str> {
        let (Layout::Text { encoding, .. } | Layout::Arff { encoding }) = self.layout() else {
            return None;
        };
        (!self.has_given_encoding && !encoding.starts_with("UTF-")).then_some(encoding)
    }

    pub(crate) fn count_padding_rows(&self) -> usize {
        self.source.count_padding_rows()
    }

    pub(crate) fn is_unnamed(&self, column: usize) -> bool {
        self.unnamed[column]
    }

    /// The columns of exactly this name or, if there are none, those that differ only in case
    /// and spacing.
    pub(crate) fn find_all(&self, name: &str) -> Result<Vec<usize>> {
        let indices = self.names.find_all(name);
        if indices.is_empty() { Err(self.create_missing_column_error(name)) } else { Ok(indices) }
    }

    /// The one column of this name.
    pub(crate) fn find(&self, name: &str) -> Result<usize> {
        self.require_one(name, &self.names.find_all(name))
    }

    /// The one column for `name`, which is among the `model_columns`.
    pub(crate) fn find_model_column(
        &self,
        name: &str,
        model_columns: &ColumnNames,
    ) -> Result<usize> {
        self.require_one(name, &self.names.find_model_column(name, model_columns))
    }

    fn require_one(&self, name: &str, indices: &[usize]) -> Result<usize> {
        match *indices {
            [] => Err(self.create_missing_column_error(name)),
            [index] => Ok(index),
            [first, second, ..] => {
                let kind = ErrorKind::DuplicateName { first: first + 1, second: second + 1 };
                Err(self.locate_in_header(kind).in_column(name))
            }
        }
    }

    fn create_missing_column_error(&self, name: &str) -> Error {
        let known = self
            .names()
            .iter()
            .map(|name| arboret_data::encoder::truncate_for_message(name))
            .collect();
        let unknown = arboret_data::Error::UnknownColumn { name: name.into(), known };
        self.locate_in_header(ErrorKind::MissingColumn(unknown))
    }

    /// The requested columns of up to `block_count` more blocks; `None` at the end of the file.
    pub(crate) fn gather(
        &mut self,
        requests: &[ColumnRequest],
        notation: &Notation,
        block_count: usize,
    ) -> Result<Option<Gathered>> {
        match gather(self.read_blocks(requests).take(block_count), requests, notation, usize::MAX)?
        {
            Pass::Done(gathered) => Ok(Some(gathered)),
            Pass::NoBlocks => Ok(None),
            // Every block was retained, unless the stored type of a column changed.
            Pass::Again(_) => Err(ErrorKind::InputChanged.into()),
        }
    }

    /// The requested columns of all rows, of which there is at least one.
    pub(crate) fn gather_all(
        &mut self,
        requests: &[ColumnRequest],
        notation: &Notation,
    ) -> Result<Gathered> {
        check_size(self.source.get_row_count().unwrap_or(0), requests.len())?;
        let retained_count = self.count_retained_blocks();
        let gathered = match gather(self.read_blocks(requests), requests, notation, retained_count)?
        {
            Pass::Done(gathered) => Some(gathered),
            Pass::NoBlocks => None,
            Pass::Again(requests) => {
                self.rewind()?;
                self.gather(&requests, notation, usize::MAX)?
            }
        };
        Ok(gathered.filter(|all| !all.lines.is_empty()).ok_or(ErrorKind::NoRows)?)
    }

    /// Whether the input can be read again.
    pub(crate) fn can_rewind(&self) -> bool {
        self.origin.is_some()
    }

    /// The number of leading blocks to keep in case a column of numbers turns out to be text.
    pub(crate) fn count_retained_blocks(&self) -> usize {
        if self.can_rewind() { MAX_RETAINED_BLOCKS } else { usize::MAX }
    }

    /// Opens the input again, at its first row.
    pub(crate) fn rewind(&mut self) -> Result<()> {
        let (path, options) = self.origin.as_ref().ok_or(ErrorKind::InputChanged)?;
        let mut reopened = options.open(path)?;
        if self.is_predicting {
            reopened.prepare_prediction(self.names().iter().map(String::as_str));
        }
        if reopened.names() != self.names() {
            return Err(ErrorKind::InputChanged.into());
        }
        self.source = reopened.source;
        Ok(())
    }

    /// The number of rows, if the file states it.
    pub(crate) fn get_row_count(&self) -> Option<usize> {
        self.source.get_row_count()
    }

    /// The rows of a text file of which `sample_row_count` take `sample_bytes` in UTF-8. It is too
    /// low if the file is compressed.
    pub(crate) fn estimate_row_count(
        &self,
        sample_row_count: usize,
        sample_bytes: usize,
    ) -> Option<usize> {
        let (Layout::Text { encoding, .. } | Layout::Arff { encoding }) = self.layout() else {
            return None;
        };
        let file_bytes = self.origin.as_ref()?.0.metadata().ok()?.len();
        // A header or declarations may leave only a few rows in the first block.
        let is_representative = sample_bytes >= 64 << 10;
        let unit_bytes = if encoding.starts_with("UTF-16") { 2 } else { 1 };
        let row_count =
            file_bytes as f64 * sample_row_count as f64 / (sample_bytes * unit_bytes) as f64;
        is_representative.then_some((row_count as usize).min(Dataset::MAX_ROWS))
    }

    /// The memory that the decoder holds for `column` while it is read.
    pub(crate) fn estimate_buffer_bytes(&self, column: usize) -> usize {
        self.source.estimate_buffer_bytes(column)
    }

    /// Up to `block_count` more blocks of a sparse file; none at its end.
    pub(crate) fn read_sparse_blocks(
        &mut self,
        block_count: usize,
        notation: &Notation,
    ) -> Result<Vec<SparseBlock>> {
        self.source.read_sparse_blocks(block_count, notation)
    }

    /// All blocks of a sparse file, with at least one row. They and the matrix that is built from them
    /// may take `max_bytes`.
    pub(crate) fn read_all_sparse_blocks(
        &mut self,
        notation: &Notation,
        max_bytes: usize,
    ) -> Result<Vec<SparseBlock>> {
        const ENTRY_BYTES: usize = 32;
        const ROW_BYTES: usize = 80;
        let (mut all, mut row_count, mut entry_count) = (Vec::new(), 0, 0);
        while let blocks = self.read_sparse_blocks(MAX_RETAINED_BLOCKS, notation)?
            && !blocks.is_empty()
        {
            row_count += blocks.iter().map(|block| block.lines.len()).sum::<usize>();
            entry_count += blocks.iter().map(|block| block.entries.len()).sum::<usize>();
            if entry_count * ENTRY_BYTES + row_count * ROW_BYTES > max_bytes {
                return Err(arboret_disk::Error::Unsupported("libsvm files").into());
            }
            check_size(row_count, 0)?;
            all.extend(blocks);
        }
        if row_count == 0 { Err(ErrorKind::NoRows.into()) } else { Ok(all) }
    }

    pub(crate) fn read_blocks(
        &mut self,
        requests: &[ColumnRequest],
    ) -> impl Iterator<Item = Result<Box<dyn Block>>> + use<'_> {
        let mut columns: Vec<usize> = requests.iter().map(|request| request.column).collect();
        columns.sort_unstable();
        columns.dedup();
        std::iter::from_fn(move || self.source.next_block(&columns).transpose())
    }
}

impl std::fmt::Debug for Reader {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("Reader");
        fields.field("file", &self.file).field("names", &self.names()).finish_non_exhaustive()
    }
}
