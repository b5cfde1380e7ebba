//! Diagnostics on how the encoder interpreted a column.

use std::fmt;

use super::{ColumnFormat, UnknownRouting};

/// An interpretation of one column that is not an error, but may not be what the user expects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// The column's name.
    pub column: String,
    /// What happened.
    pub kind: NoteKind,
}

/// The subject of a [`Note`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's description covers its fields")]
pub enum NoteKind {
    /// `row_count` rows hold categories that were absent from training.
    UnknownCategories { row_count: usize, examples: Vec<String>, routing: UnknownRouting },
    /// `row_count` rows hold classes that were absent from training.
    UnknownClasses { row_count: usize, examples: Vec<String> },
    /// `row_count` rows among numbers or dates hold a placeholder such as `-`.
    Placeholders { row_count: usize, examples: Vec<String> },
    /// The numbers have this unit attached.
    Unit(String),
    /// The numbers were percentages in training, but now have no sign.
    MissingPercentSign,
    /// Two-digit years were read in the 100 years that start at `first_year`.
    Century { first_year: i16 },
    /// Similar spellings were merged, such as `from` into `into`.
    MergedSpellings { from: String, into: String },
    /// Similar spellings were kept as separate categories.
    SimilarSpellings { first: String, second: String },
    /// The timestamps have a time zone now or in training, but not both.
    TimeZoneMismatch { trained_with_time_zone: bool },
}

/// A number of rows, with the first few distinct values among them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Occurrences {
    pub row_count: usize,
    pub examples: Vec<String>,
}

impl Occurrences {
    const MAX_EXAMPLES: usize = 3;

    pub fn add(&mut self, text: &str, row_count: usize) {
        self.row_count += row_count;
        if self.examples.len() < Self::MAX_EXAMPLES {
            let example = super::truncate_for_message(text);
            if !self.examples.contains(&example) {
                self.examples.push(example);
            }
        }
    }

    /// The note that `create` makes of the row count and examples, if there are any rows.
    pub fn to_note(&self, create: impl FnOnce(usize, Vec<String>) -> NoteKind) -> Option<NoteKind> {
        (self.row_count > 0).then(|| create(self.row_count, self.examples.clone()))
    }
}

fn describe_rows(row_count: usize, examples: &[String]) -> String {
    let examples: Vec<String> = examples.iter().map(|example| format!("{example:?}")).collect();
    let noun = if row_count == 1 { "row" } else { "rows" };
    format!("in {row_count} {noun}, such as {}", examples.join(", "))
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let description = match &self.kind {
            NoteKind::UnknownCategories { row_count, examples, routing } => format!(
                "has unknown categories {}; {}",
                describe_rows(*row_count, examples),
                match routing {
                    UnknownRouting::HeaviestChild => "they follow the heavier child of each split",
                    UnknownRouting::AsMissing => "read as missing",
                }
            ),
            NoteKind::UnknownClasses { row_count, examples } => format!(
                "has unknown classes {}; counted as wrong",
                describe_rows(*row_count, examples)
            ),
            NoteKind::Placeholders { row_count, examples } => {
                format!("has placeholders {}; read as missing", describe_rows(*row_count, examples))
            }
            NoteKind::Unit(unit) => format!("is read as numbers, without the unit {unit:?}"),
            NoteKind::MissingPercentSign => {
                "had \"%\" in training but has plain numbers now; 12.5 is read as 12.5%".into()
            }
            NoteKind::Century { first_year } => format!(
                "has two-digit years; read as {first_year} to {}, because {} to {} would give a \
                 longer range or a year after {}",
                first_year + 99,
                ColumnFormat::DEFAULT_FIRST_YEAR,
                ColumnFormat::DEFAULT_FIRST_YEAR + 99,
                ColumnFormat::MAX_LAST_YEAR
            ),
            NoteKind::MergedSpellings { from, into } => {
                format!("has similar spellings; merged, such as {from:?} into {into:?}")
            }
            NoteKind::SimilarSpellings { first, second } => format!(
                "has similar spellings, such as {first:?} and {second:?}; kept as separate categories"
            ),
            NoteKind::TimeZoneMismatch { trained_with_time_zone: true } => {
                "had a time zone in training but has none now; read as UTC".into()
            }
            NoteKind::TimeZoneMismatch { .. } => {
                "has a time zone but had none in training; converted to UTC".into()
            }
        };
        write!(formatter, "column {:?} {description}", self.column)
    }
}
