//! What the reader excluded, inferred or did not recognise, for an interface to show.

use std::fmt;

use arboret_data::encoder::Note;

use crate::option_name::OptionSyntax;
use crate::{LeftOut, MatchSummary, OptionName, OptionRef, Summary};

/// A decision of the reader that the user should check. It displays with the Rust names of options.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ReadNote {
    /// This legacy encoding was detected, by a statistical method that can be wrong.
    DetectedEncoding(&'static str),
    /// A column was excluded without a request from the user.
    ExcludedColumn {
        /// The column's name.
        name: String,
        /// Why it is not a feature.
        reason: LeftOut,
    },
    /// The encoder's note on a column.
    Encoder(Note),
    /// This declared missing marker matches no cell.
    UnmatchedMarker(String),
    /// This many rows of bare delimiters below the table were skipped.
    PaddingRows(usize),
    /// This many non-zero values of a libsvm file have an index that is not a feature of the model.
    IgnoredValues(usize),
    /// This many rows were excluded because their target is missing.
    RowsWithoutTarget(usize),
}

impl ReadNote {
    /// The message, with each option written by `format_option`.
    pub fn format_message(&self, format_option: impl Fn(&OptionRef) -> String) -> String {
        let syntax = OptionSyntax(&format_option);
        let choose_noun = |count: &usize| if *count == 1 { "row" } else { "rows" };
        match self {
            Self::DetectedEncoding(encoding) => format!(
                "the text is not UTF-8, and was read as {encoding}; if characters look wrong, name \
                 its encoding with {}, such as {}",
                syntax.format_name(OptionName::Encoding),
                syntax.format_value(OptionName::Encoding, "windows-1252")
            ),
            Self::ExcludedColumn { name, reason } => format!(
                "left out column {name:?} ({reason}); name it in {} to keep it",
                syntax.format_name(OptionName::Include)
            ),
            Self::Encoder(note) => note.to_string(),
            Self::UnmatchedMarker(marker) => {
                let option = syntax.format_value(OptionName::Missing, format!("{marker:?}"));
                format!("{option} matches no cell")
            }
            Self::PaddingRows(count) => {
                format!("skipped {count} empty {} below the table", choose_noun(count))
            }
            Self::IgnoredValues(count) => format!(
                "ignored {count} {} whose index is not a feature of the model",
                if *count == 1 { "value" } else { "values" }
            ),
            Self::RowsWithoutTarget(count) => {
                format!("left out {count} {} with no target", choose_noun(count))
            }
        }
    }
}

impl fmt::Display for ReadNote {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.format_message(OptionRef::to_string))
    }
}

impl Summary {
    /// The notes on a training table. Those of one variant are consecutive.
    pub fn collect_notes(&self) -> Vec<ReadNote> {
        let excluded = (self.left_out.iter())
            .filter(|(_, reason)| !matches!(reason, LeftOut::Ignored | LeftOut::FoldKey))
            .map(|(name, reason)| ReadNote::ExcludedColumn { name: name.clone(), reason: *reason });
        (self.detected_encoding.map(ReadNote::DetectedEncoding).into_iter())
            .chain(excluded)
            .chain(self.notes.iter().cloned().map(ReadNote::Encoder))
            .chain(self.unmatched_markers.iter().cloned().map(ReadNote::UnmatchedMarker))
            .chain(filter_positive(self.rows_without_target).map(ReadNote::RowsWithoutTarget))
            .collect()
    }
}

impl MatchSummary {
    /// The notes on a table that was read for a model. Those of one variant are consecutive.
    pub fn collect_notes(&self) -> Vec<ReadNote> {
        (self.notes.iter().cloned().map(ReadNote::Encoder))
            .chain(filter_positive(self.ignored_value_count).map(ReadNote::IgnoredValues))
            .chain(filter_positive(self.padding_rows).map(ReadNote::PaddingRows))
            .chain(filter_positive(self.rows_without_target).map(ReadNote::RowsWithoutTarget))
            .collect()
    }
}

fn filter_positive(count: usize) -> Option<usize> {
    (count > 0).then_some(count)
}
