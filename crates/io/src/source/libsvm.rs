//! Parses libsvm (svmlight) text, whose lines are `label qid:N index:value ... # comment`.

use arboret_data::Schema;
use arboret_data::encoder::{Decimal, Notation, NumberParser, truncate_for_message};
use rayon::prelude::*;

use super::records::Dialect;
use super::segments::{Segment, Segmenter};
use super::{Block, Layout, Source, SparseBlock, Table};
use crate::{ErrorKind, ReadOptions, Result};

/// The name of the label's column, unless the options or a model give another.
pub(crate) const LABEL_NAME: &str = "label";
/// The key of a row's query ID in ranking data.
pub(crate) const QUERY_ID_NAME: &str = "qid";
const SEGMENT_BYTES: usize = 256 << 10;

/// The tokens of `line` before any comment.
fn split_tokens(line: &str) -> std::str::SplitWhitespace<'_> {
    line.split('#').next().unwrap_or_default().split_whitespace()
}

fn is_pair(token: &str) -> bool {
    token.split_once(':').is_some_and(|(index, value)| {
        (index == QUERY_ID_NAME || index.parse::<i64>().is_ok()) && value.parse::<f64>().is_ok()
    })
}

/// Whether `sample` starts with a label or a pair, and most tokens after the labels are pairs. The
/// parser then locates any malformed token.
pub(super) fn is_libsvm(sample: &str, options: &ReadOptions) -> bool {
    // Without a header, `10:30` alone is a time, and `1,2` is two cells.
    let is_table_expected = !options.has_header();
    let is_number = |token: &str| token.parse::<f64>().is_ok();
    let is_label =
        |token: &str| is_number(token) || (!is_table_expected && token.split(',').all(is_number));
    let first = sample.lines().flat_map(split_tokens).next();
    if options.delimiter.is_some() || !first.is_some_and(|token| is_label(token) || is_pair(token))
    {
        return false;
    }
    let (mut pair_count, mut other_count) = (0_usize, 0_usize);
    for (position, token) in sample.lines().flat_map(|line| split_tokens(line).enumerate()) {
        match (position, is_pair(token)) {
            (0, true) if is_table_expected => {}
            (_, true) => pair_count += 1,
            (0, false) if is_label(token) => {}
            (_, false) => other_count += 1,
        }
    }
    pair_count > other_count
}

/// `sample` is the start of the text of `segmenter`.
pub(super) fn open_libsvm(segmenter: Segmenter, sample: &str, options: &ReadOptions) -> Table {
    let has_labels =
        sample.lines().filter_map(|line| split_tokens(line).next()).any(|token| !is_pair(token));
    let source = Libsvm { segmenter, has_labels, keeps_blank_lines: false };
    Table::new(vec![LABEL_NAME.into()], options.create_notation(), Box::new(source))
}

struct Libsvm {
    segmenter: Segmenter,
    has_labels: bool,
    /// Whether a blank line above the last row is a row of zeros.
    keeps_blank_lines: bool,
}

impl Source for Libsvm {
    fn next_block(&mut self, _: &[usize]) -> Result<Option<Box<dyn Block>>> {
        unreachable!("libsvm rows are read by `read_sparse_blocks`")
    }

    fn read_sparse_blocks(
        &mut self,
        count: usize,
        notation: &Notation,
    ) -> Result<Vec<SparseBlock>> {
        let read_segment =
            || self.segmenter.read_segment(SEGMENT_BYTES, Dialect::WHITESPACE).transpose();
        let segments: Vec<Segment> =
            std::iter::from_fn(read_segment).take(count).collect::<Result<_>>()?;
        let keeps_blank_lines = self.keeps_blank_lines;
        let parse = |segment| parse_segment(segment, notation, keeps_blank_lines);
        // Collect in order, so that the first error in the file is returned.
        let blocks: Vec<_> = segments.par_iter().map(parse).collect();
        blocks.into_iter().collect()
    }

    fn layout(&self) -> Layout {
        Layout::Libsvm { encoding: self.segmenter.get_encoding_name() }
    }

    fn keep_empty_rows(&mut self) {
        self.keeps_blank_lines = !self.has_labels;
    }
}

fn parse_segment(
    segment: &Segment,
    notation: &Notation,
    keeps_blank_lines: bool,
) -> Result<SparseBlock> {
    let text = if segment.is_last { segment.text.trim_end() } else { &segment.text };
    let (mut block, parser) =
        (SparseBlock::default(), notation.create_parser(Some(Decimal::Point)));
    for (line, text) in (segment.first_line..).zip(text.lines()) {
        if split_tokens(text).next().is_some() || (keeps_blank_lines && text.trim().is_empty()) {
            parse_row(text, &parser, &mut block).map_err(|kind| kind.on_line(line))?;
            block.lines.push(line);
        }
    }
    Ok(block)
}

/// Appends the label, the query ID and the entries of the line `text` to `block`.
fn parse_row(
    text: &str,
    parser: &NumberParser<'_>,
    block: &mut SparseBlock,
) -> Result<(), ErrorKind> {
    let parse_number = |text: &str| {
        (!text.is_empty()).then(|| parser.parse(text).or_else(|| text.parse().ok())).flatten()
    };
    let create_error = |token: &str, expected: &str| ErrorKind::InvalidLibsvmToken {
        token: truncate_for_message(token),
        expected: expected.into(),
    };
    let mut tokens = split_tokens(text).peekable();
    block.labels.push(match tokens.next_if(|token| !token.contains(':')) {
        Some(token) if token.contains(',') => {
            return Err(create_error(token, "one label; multilabel files are not supported"));
        }
        Some(token) => parse_number(token).ok_or_else(|| create_error(token, "a numeric label"))?,
        None => f64::NAN,
    });
    let (start, mut query_id) = (block.entries.len(), None);
    for token in tokens {
        let (key, value) =
            token.split_once(':').ok_or_else(|| create_error(token, "index:value"))?;
        if key == QUERY_ID_NAME {
            query_id = Some(value.parse().map_err(|_| create_error(token, "an integer query ID"))?);
            continue;
        }
        let index = key.parse::<u32>().ok().filter(|&index| index as usize <= Schema::MAX_FEATURES);
        let index = index.ok_or_else(|| {
            let limit = Schema::MAX_FEATURES;
            create_error(token, &format!("an index from 0 to the feature limit of {limit}"))
        })?;
        let value =
            parse_number(value).ok_or_else(|| create_error(token, "a number after the colon"))?;
        block.entries.push((index, value));
    }
    let entries = &mut block.entries[start..];
    entries.sort_unstable_by_key(|&(index, _)| index);
    if let Some([(index, _), _]) = entries.array_windows().find(|[left, right]| left.0 == right.0) {
        let has_index =
            |token: &&str| token.split_once(':').is_some_and(|(key, _)| key.parse() == Ok(*index));
        let token = split_tokens(text).rfind(has_index).unwrap_or_default();
        return Err(create_error(token, &format!("the index {index} only once in the row")));
    }
    block.query_ids.push(query_id);
    block.row_ends.push(block.entries.len());
    Ok(())
}
