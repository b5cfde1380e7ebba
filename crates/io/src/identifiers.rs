//! The columns of a training file that identify rows, and so must not be features.

use std::fmt;

use arboret_data::encoder::{Dictionary, Inference, fold_spelling};

use crate::number_sequence::NumberSequence;

/// In fewer rows, any column may be all distinct by chance.
const MIN_ROWS: usize = 10;
/// From this many rows, a permutation of `0..n` or `1..=n` is a row number that was shuffled.
const MIN_PERMUTATION_ROWS: usize = 50;
/// From this many rows, consecutive integers are a counter whatever they start from. A shorter
/// run may be years or ages.
const MIN_SEQUENCE_ROWS: usize = 300;
const IDENTIFIER_NAMES: [&str; 14] = [
    "id",
    "index",
    "idx",
    "row",
    "rowid",
    "rowname",
    "rownames",
    "rownum",
    "rownumber",
    "level0",
    "obs",
    "no",
    "nr",
    "#",
];

/// Why a column is not a feature. It displays as a short phrase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LeftOut {
    /// The user asked to ignore it.
    Ignored,
    /// It is text that is nearly all distinct, or distinct integers under a name such as `id`.
    Identifier,
    /// It numbers the rows.
    Counter,
    /// It has no name, like the index that data frame libraries write.
    Unnamed,
    /// The file declares it to be an index or row names, or it has the name of a saved index.
    SavedIndex,
    /// It has no values.
    Empty,
    /// It assigns the rows to cross-validation folds.
    FoldKey,
}

impl fmt::Display for LeftOut {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Ignored => "ignored",
            Self::Identifier => "an identifier",
            Self::Counter => "a row number",
            Self::Unnamed => "has no name",
            Self::SavedIndex => "an identifier: a saved index",
            Self::Empty => "has no values",
            Self::FoldKey => "defines the folds",
        })
    }
}

/// Whether a name is one that pandas, polars or R's readr gives to a column that had none, which
/// is how they save an index.
pub(crate) fn is_generated_name(name: &str) -> bool {
    let suffix = ["Unnamed: ", "__index_level_", "__UNNAMED__", "..."]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix));
    suffix.is_some_and(|suffix| suffix.starts_with(|character: char| character.is_ascii_digit()))
}

/// Whether `name` is one that R's `read.csv` gives to a column that had none: `X`, `X.1` and so on.
pub(crate) fn is_r_generated_name(name: &str) -> bool {
    name == "X" || name.strip_prefix("X.").is_some_and(|suffix| suffix.parse::<u32>().is_ok())
}

fn is_integer(value: f64) -> bool {
    value == value as i64 as f64
}

/// A set of the integers in `0..end`, with a bit for each.
struct IntegerSet {
    words: Vec<u64>,
    end: usize,
}

impl IntegerSet {
    fn new(end: usize) -> Self {
        Self { words: vec![0; end.div_ceil(64)], end }
    }

    /// Whether `value` is an integer in the range that was not in the set yet.
    fn insert(&mut self, value: f64) -> bool {
        let index = value as usize;
        if value < 0.0 || index >= self.end || !is_integer(value) {
            return false;
        }
        let (word, bit) = (&mut self.words[index / 64], 1 << (index % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    }
}

/// Whether `numbers` are distinct positive integers that fill more than half of `1..=max`, as the
/// row numbers of a filtered table do.
pub(crate) fn is_row_number_subset(numbers: &dyn NumberSequence) -> bool {
    /// In fewer rows, a feature may have such values by chance.
    const MIN_SUBSET_ROWS: usize = 20;
    let row_count = numbers.row_count();
    let mut seen = IntegerSet::new(2 * row_count);
    let is_new = |value: f64| value >= 1.0 && seen.insert(value);
    row_count >= MIN_SUBSET_ROWS && numbers.iter().all(is_new)
}

/// Matches `id`, `row_number`, `customer_id` and `PassengerId`, but not `paid`.
fn is_identifier_name(name: &str) -> bool {
    let folded = fold_spelling(name).replace(['_', '.'], "");
    let stem =
        ["_id", " id", ".id", "Id", "ID"].iter().find_map(|suffix| name.strip_suffix(suffix));
    IDENTIFIER_NAMES.contains(&folded.as_str()) || stem.is_some()
}

/// Why a numeric column identifies its rows, if it does.
pub(crate) fn classify_numbers(name: &str, numbers: &dyn NumberSequence) -> Option<LeftOut> {
    let row_count = numbers.row_count();
    let first = numbers.iter().next().filter(|_| row_count >= MIN_ROWS)?;
    let is_sequence = is_integer(first)
        && numbers.iter().enumerate().all(|(row, value)| value == first + row as f64);
    if is_sequence && (first == 0.0 || first == 1.0 || row_count >= MIN_SEQUENCE_ROWS) {
        return Some(LeftOut::Counter);
    }
    // Both searches stop at the first repeated value, which comes early in a real feature.
    let is_permutation = || {
        let mut seen = IntegerSet::new(row_count + 1);
        numbers.iter().all(|value| seen.insert(value))
            && (seen.insert(0.0) || seen.insert(row_count as f64))
    };
    let are_distinct_integers = || {
        numbers.iter().all(|value| value.fract() == 0.0) && numbers.count_distinct(0) == row_count
    };
    if row_count >= MIN_PERMUTATION_ROWS && is_permutation() {
        Some(LeftOut::Counter)
    } else {
        (is_identifier_name(name) && are_distinct_integers()).then_some(LeftOut::Identifier)
    }
}

/// Whether the values of a text column that are not missing are mostly distinct.
pub(crate) fn is_identifier_text(dictionary: &Dictionary, inference: &Inference<'_>) -> bool {
    if 10 * dictionary.values().len() < 9 * MIN_ROWS {
        return false;
    }
    let (distinct_count, row_count) = inference.count_present(dictionary);
    are_mostly_distinct(distinct_count, row_count)
}

/// Whether there are nine distinct values for every ten rows.
pub(crate) fn are_mostly_distinct(distinct_count: usize, row_count: usize) -> bool {
    row_count >= MIN_ROWS && 10 * distinct_count >= 9 * row_count
}
