//! Opens delimited text, ARFF or libsvm: reads up to the first row, and then yields blocks.

use std::io::Read;
use std::sync::Arc;

use arboret_data::encoder::DeclaredType;

use super::arff::{is_arff, read_attributes};
use super::decode::open_decoder;
use super::dialect::{
    choose_dialect, has_backslash_escapes, parse_declared_delimiter, sample_lines,
};
use super::header::validate_header_line;
use super::libsvm::{is_libsvm, open_libsvm};
use super::records::Dialect;
use super::segments::{MAX_ROW_BYTES, Segment, Segmenter};
use super::text_block::{TextBlock, TextFormat};
use super::text_header::take_header;
use super::{Block, Layout, Source, Table};
use crate::{ErrorKind, ReadOptions, Result};

/// Sized so that a block and its cell offsets fit in a core's cache.
const BLOCK_BYTES: usize = 256 << 10;
/// Blocks of a very wide table grow, to hold some dozens of rows.
const BLOCK_BYTES_PER_COLUMN: usize = 512;

pub(super) fn open_delimited(input: Box<dyn Read + Send>, options: &ReadOptions) -> Result<Table> {
    validate_header_line(options)?;
    let mut segmenter = Segmenter::new(open_decoder(input, options.encoding.as_deref())?);
    if is_arff(segmenter.peek(BLOCK_BYTES)?) {
        return open_arff(segmenter, options);
    }
    let declared = parse_declared_delimiter(segmenter.peek(BLOCK_BYTES)?);
    segmenter.skip_to_line(options.header_line.unwrap_or(if declared.is_some() {
        2
    } else {
        1
    }))?;
    let sample = segmenter.peek(BLOCK_BYTES)?;
    if sample.split(|&byte| byte == b'\n').next().is_some_and(|line| line.contains(&0)) {
        return Err(ErrorKind::NotText.into());
    }
    let sample = sample_lines(sample, sample.len() >= BLOCK_BYTES);
    if declared.is_none() && is_libsvm(&sample, options) {
        let sample = sample.to_string();
        return Ok(open_libsvm(segmenter, &sample, options));
    }
    let dialect = choose_dialect(&sample, declared, options)?;
    segmenter.has_backslash_escapes = has_backslash_escapes(&sample, dialect);
    let mut first = segmenter.read_segment(BLOCK_BYTES, dialect)?.ok_or(ErrorKind::NoRows)?;
    let header = take_header(&mut first, dialect, options)?;
    let format = TextFormat {
        names: header.names,
        first_line: header.line,
        dialect,
        rejects_totals: !options.no_totals,
        keeps_empty_rows: false,
    };
    let table = create_table(segmenter, first, format, options)?;
    let index_columns = Vec::from_iter(header.has_row_names.then_some(0));
    Ok(Table { index_columns, ambiguous_header: header.ambiguity, ..table })
}

fn open_arff(mut segmenter: Segmenter, options: &ReadOptions) -> Result<Table> {
    let (attributes, first) = read_attributes(&mut segmenter)?;
    let options = &attributes.complete_options(options);
    let format = TextFormat {
        names: attributes.names,
        first_line: first.first_line,
        dialect: Dialect::ARFF,
        rejects_totals: false,
        keeps_empty_rows: false,
    };
    let table = create_table(segmenter, first, format, options)?;
    let nominal = attributes.nominal_columns.into_iter();
    let declared_types = nominal.map(|column| (column, DeclaredType::Categorical)).collect();
    Ok(Table { declared_types, ..table })
}

fn create_table(
    segmenter: Segmenter,
    segment: Segment,
    format: TextFormat,
    options: &ReadOptions,
) -> Result<Table> {
    let (names, delimiter) = (format.names.clone(), format.dialect.get_delimiter());
    let has_header = options.has_header();
    let may_be_one_column = delimiter == ' ' && options.delimiter.is_none() && has_header;
    let first = TextBlock { segment, format: Arc::new(format) };
    // Ragged rows are not yet an error if `join_columns` may follow. The block is parsed again
    // later.
    let cells = if may_be_one_column {
        first.parse_rows().unwrap_or_default()
    } else {
        first.parse_rows()?
    };
    let sample = (0..names.len()).map(|column| cells.column(column));
    let notation = options.create_notation().with_sample(Some(delimiter), sample);
    let TextBlock { segment, format } = first;
    let source = Delimited {
        segmenter,
        first: Some(segment),
        format,
        has_header,
        may_be_one_column,
        padding_row_count: 0,
    };
    Ok(Table::new(names, notation, Box::new(source)))
}

struct Delimited {
    segmenter: Segmenter,
    first: Option<Segment>,
    format: Arc<TextFormat>,
    has_header: bool,
    /// Whether spaces were detected as the delimiter, and may instead be part of the cells.
    may_be_one_column: bool,
    padding_row_count: usize,
}

/// Removes the rows of bare delimiters that a spreadsheet leaves below a table, and counts them.
/// Such rows are records of missing values if there is only one, or if others occur above them.
fn remove_padding_rows(text: &mut String, delimiter: char) -> usize {
    let is_blank = |character: char| character == delimiter || character.is_whitespace();
    let is_empty_row = |line: &&str| line.contains(delimiter) && line.chars().all(is_blank);
    let filled_length = text.trim_end_matches(is_blank).len();
    let Some(line_end) = text[filled_length..].find('\n').filter(|_| filled_length > 0) else {
        return 0;
    };
    let (table, padding) = text.split_at(filled_length + line_end + 1);
    let row_count = padding.lines().filter(is_empty_row).count();
    if row_count < 2 || table.lines().any(|line| is_empty_row(&line)) {
        return 0;
    }
    text.truncate(table.len());
    row_count
}

impl Source for Delimited {
    fn next_block(&mut self, _: &[usize]) -> Result<Option<Box<dyn Block>>> {
        let size = self.format.names.len() * BLOCK_BYTES_PER_COLUMN;
        let mut segment = match self.first.take() {
            None => self
                .segmenter
                .read_segment(size.clamp(BLOCK_BYTES, MAX_ROW_BYTES), self.format.dialect)?,
            first => first,
        };
        if let Some(Segment { text, is_last: true, .. }) = &mut segment
            && self.format.keeps_empty_rows
        {
            self.padding_row_count = remove_padding_rows(text, self.format.dialect.get_delimiter());
        }
        Ok(segment.map(|segment| Box::new(TextBlock { segment, format: self.format.clone() }) as _))
    }

    fn layout(&self) -> Layout {
        let encoding = self.segmenter.get_encoding_name();
        match self.format.dialect {
            Dialect::ARFF => Layout::Arff { encoding },
            dialect => Layout::Text {
                encoding,
                delimiter: dialect.get_delimiter(),
                header_line: self.has_header.then_some(self.format.first_line),
            },
        }
    }

    fn keep_empty_rows(&mut self) {
        Arc::make_mut(&mut self.format).keeps_empty_rows = true;
    }

    fn count_padding_rows(&self) -> usize {
        self.padding_row_count
    }

    fn join_columns(&mut self) -> bool {
        // A lone name beside row names is a column of its own.
        let name_count = self.format.names.iter().filter(|name| !name.is_empty()).count();
        let is_joined = self.may_be_one_column && name_count > 1;
        if is_joined {
            let format = Arc::make_mut(&mut self.format);
            format.names = vec![format.names.join(" ")];
            format.dialect = Dialect::Csv(b',');
        }
        is_joined
    }
}
