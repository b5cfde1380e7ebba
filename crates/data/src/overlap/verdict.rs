//! The result of comparing a table with a model's training rows.

use std::fmt;

/// Whether a score on a table is a held-out score. Variants are ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OverlapKind {
    /// No more rows are identical to training rows than chance explains.
    HeldOut,
    /// It cannot be determined: the model has no sketch, the sketch covers too few of the rows, or
    /// identical rows are so frequent that training rows look like new ones.
    Unverified,
    /// More rows are identical to training rows than chance explains.
    Overlapping,
    /// The table is the training table, with the same order and weights.
    Training,
}

crate::define_option_names!(OverlapKind {
    HeldOut: "held-out",
    Unverified: "unverified",
    Overlapping: "overlapping",
    Training: "training",
});

/// How a table relates to the training rows of a model. It displays as a message for users.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Overlap {
    /// The conclusion.
    pub kind: OverlapKind,
    /// The number of rows of positive weight in the table.
    pub row_count: usize,
    /// The number of those that the sketch covers.
    pub checked_row_count: usize,
    /// The number of checked rows that are identical to a training row.
    pub matched_row_count: usize,
}

impl Overlap {
    /// The result for the training table itself.
    pub fn new_training(row_count: usize) -> Self {
        let kind = OverlapKind::Training;
        Self { kind, row_count, checked_row_count: row_count, matched_row_count: row_count }
    }

    /// The result for a model with no sketch.
    pub fn new_unchecked(row_count: usize) -> Self {
        Self {
            kind: OverlapKind::Unverified,
            row_count,
            checked_row_count: 0,
            matched_row_count: 0,
        }
    }

    /// Whether the table is known to hold training rows, so that a score on it is optimistic.
    pub fn has_training_rows(&self) -> bool {
        self.kind >= OverlapKind::Overlapping
    }

    /// Whether the table is held out, with no row identical to a training row.
    pub fn is_disjoint(&self) -> bool {
        self.kind == OverlapKind::HeldOut && self.matched_row_count == 0
    }
}

impl fmt::Display for Overlap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, row_count, checked_row_count, matched_row_count } = *self;
        let checked = match checked_row_count == row_count {
            true => format!("{row_count}"),
            false => format!("a sample of {checked_row_count} of {row_count}"),
        };
        let matches = format!("rows identical to a training row: {matched_row_count} of {checked}");
        match kind {
            OverlapKind::Training => formatter
                .write_str("the model was trained on these rows; expect lower scores on new ones"),
            OverlapKind::Overlapping => write!(
                formatter,
                "the table overlaps the training rows, so scores on it are not held-out scores \
                 ({matches})"
            ),
            OverlapKind::HeldOut if matched_row_count == 0 => formatter.write_str(&matches),
            OverlapKind::HeldOut => {
                write!(formatter, "{matches}, which is no more than chance gives for new rows")
            }
            OverlapKind::Unverified if matched_row_count > 0 => write!(
                formatter,
                "cannot verify that the rows are held out: training rows cannot be told from new \
                 rows that equal them by chance ({matches})"
            ),
            OverlapKind::Unverified => write!(
                formatter,
                "cannot verify that the rows are held out: the model's row hashes cover \
                 {checked_row_count} of {row_count}. A model stores a sample of them for a large \
                 training table, and none if it was first saved in format 1 or is one selected \
                 target of several"
            ),
        }
    }
}
