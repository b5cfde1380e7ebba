//! The rows of a file that have a target, and their weights.

use arboret_data::encoder::{Encoder, Inference, Notation, Value, truncate_for_message};
use arboret_data::{Column, Dataset, Field, Kind, Labels, Rows};

use crate::lines::Lines;
use crate::raw_column::{ColumnContext, RawColumn};
use crate::{Error, ErrorKind, Result};

/// The rows that have every target.
pub(crate) struct LabelledRows<'a> {
    /// For each row of the file, whether it is one of them.
    pub mask: Vec<bool>,
    pub row_count: usize,
    file_lines: &'a dyn Lines,
}

impl Lines for LabelledRows<'_> {
    fn get_line(&self, row: usize) -> u64 {
        let mut file_rows = (0..self.mask.len()).filter(|&file_row| self.mask[file_row]);
        self.file_lines.get_line(file_rows.nth(row).expect("the row is labelled"))
    }
}

impl<'a> LabelledRows<'a> {
    /// `targets` omits those that could not be read, so that errors in the features are still found.
    pub fn new(
        targets: &[(&str, Column)],
        file_row_count: usize,
        file_lines: &'a dyn Lines,
    ) -> Self {
        let has_target = |row| targets.iter().all(|(_, target)| !target.is_missing(row));
        let mask: Vec<bool> = (0..file_row_count).map(has_target).collect();
        Self {
            row_count: mask.iter().filter(|is_selected| **is_selected).count(),
            mask,
            file_lines,
        }
    }

    /// Rejects targets of which every row lacks at least one.
    pub fn require_rows(&self) -> Result<()> {
        if self.row_count == 0 { Err(ErrorKind::NoCompleteTargets.into()) } else { Ok(()) }
    }

    /// The number of rows without a target.
    pub fn count_dropped(&self) -> usize {
        self.mask.len() - self.row_count
    }

    /// The mask, unless it selects every row.
    pub fn get_partial_mask(&self) -> Option<&[bool]> {
        (self.count_dropped() > 0).then_some(&self.mask)
    }

    /// An error if the file's first row has no target and has a word in this column, which makes
    /// it a row of units if the column turns out to be ordered.
    pub fn find_units_row(
        &self,
        name: &str,
        read_first_value: impl FnOnce() -> Option<Value>,
        notation: &Notation,
    ) -> Option<Error> {
        let first_value = (!self.mask[0]).then(read_first_value)??;
        let text = first_value.as_text()?;
        let is_word = text.chars().filter(char::is_ascii_digit).count() < 2
            && !text.starts_with(|character: char| character.is_ascii_digit())
            && (text.contains(char::is_alphabetic) || !text.contains(char::is_numeric));
        let is_missing =
            notation.is_missing_number(text) || notation.markers().is_placeholder(text);
        let kind = ErrorKind::UnitsRow(truncate_for_message(text));
        (is_word && !is_missing).then(|| kind.on_line(self.file_lines.get_line(0)).in_column(name))
    }

    pub fn read_weights(
        &self,
        name: &str,
        column: RawColumn<'_>,
        notation: &Notation,
    ) -> Result<Vec<f64>> {
        let inference = &Inference::new(notation);
        let context = ColumnContext { name, inference, lines: self, is_target: false };
        let weights =
            column.filter_rows(self.get_partial_mask()).require_numbers(context)?.take_numbers()?;
        let Some(row) = weights.iter().position(|&weight| !Dataset::is_weight(weight)) else {
            return Ok(weights);
        };
        let weight = weights[row];
        let text = if weight.is_nan() { "missing".into() } else { Kind::Numeric.format(weight) };
        Err(ErrorKind::BadWeight(text).on_line(self.get_line(row)).in_column(name))
    }

    /// Each target has a value for every row of the file; the other parts have only these rows.
    pub fn create_dataset(&self, parts: DatasetParts<'_>) -> Result<Dataset<'static>> {
        let DatasetParts { features, encoder, rows, targets, weights } = parts;
        Ok(Dataset::from_parts(self.create_labels(features, encoder, targets, weights)?, rows)?)
    }

    /// As [`create_dataset`](Self::create_dataset), without the feature values.
    pub fn create_labels(
        &self,
        features: Vec<Field>,
        encoder: Encoder,
        mut targets: Vec<(&str, Column)>,
        weights: Option<Vec<f64>>,
    ) -> Result<Labels> {
        for (_, target) in &mut targets {
            match target {
                Column::Numeric(numbers) => self.retain_rows(numbers),
                Column::Categorical { codes, .. } => self.retain_rows(codes),
            }
        }
        // Only an error among several targets needs their values, to find its column.
        let first_name = targets.first().map(|(name, _)| *name);
        let copies = if targets.len() > 1 { targets.clone() } else { Vec::new() };
        let labels = Labels::new(features, self.row_count, targets);
        if let Err(arboret_data::Error::TargetOutOfRange { row, value }) = labels {
            let error = ErrorKind::TargetOutOfRange(value).on_line(self.get_line(row));
            let has_value =
                |target: &Column| target.numbers().is_some_and(|numbers| numbers[row] == value);
            let name = copies.iter().find(|(_, target)| has_value(target)).map(|(name, _)| *name);
            return Err(Error { column: name.or(first_name).map(Into::into), ..error });
        }
        let labels = labels?.with_encoder(encoder);
        Ok(match weights {
            Some(weights) => labels.with_weights(weights)?,
            None => labels,
        })
    }

    fn retain_rows<T>(&self, items: &mut Vec<T>) {
        if let Some(mask) = self.get_partial_mask() {
            let mut mask = mask.iter();
            items.retain(|_| mask.next() == Some(&true));
            items.shrink_to_fit();
        }
    }
}

pub(crate) struct DatasetParts<'a> {
    pub features: Vec<Field>,
    pub encoder: Encoder,
    pub rows: Rows<'static>,
    pub targets: Vec<(&'a str, Column)>,
    pub weights: Option<Vec<f64>>,
}

/// Rejects a target that is missing in every row.
pub(crate) fn require_targets(name: &str, target: &Column) -> Result<()> {
    let has_target = (0..target.len()).any(|row| !target.is_missing(row));
    if has_target { Ok(()) } else { Err(Error::from(ErrorKind::NoTargets).in_column(name)) }
}
