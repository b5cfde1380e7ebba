//! The options of reading.

use arboret_data::define_option_names;
use arboret_data::encoder::{DateOrder, Decimal, MissingMarkers, Notation};

/// Overrides for the properties that are otherwise detected from the file.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The sheet of a workbook, if not the first.
    pub sheet: Option<String>,
    /// The text encoding, such as `utf-8`, `utf-16le`, `windows-1252` or `gbk`.
    pub encoding: Option<String>,
    /// The ASCII character between cells.
    pub delimiter: Option<char>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// The order of day and month in dates such as `01/02/2024`.
    pub date_order: Option<DateOrder>,
    /// The line, or the row of a sheet, of the column names, counted from one.
    pub header_line: Option<u64>,
    /// The text or sheet has no header. Its columns are named `1`, `2` and so on.
    pub no_header: bool,
    /// The name of each column of text or a sheet that has no header. Implies `no_header`.
    pub names: Vec<String>,
    /// More cells that mean a missing value, such as `-999`.
    pub missing: Vec<String>,
    /// Standard markers of a missing value, such as `NA`, that are categories in this file.
    pub not_missing: Vec<String>,
    /// The last row is data, even if it is labelled like a row of totals.
    pub no_totals: bool,
}

impl ReadOptions {
    /// The encoder's part of these options.
    pub(crate) fn create_notation(&self) -> Notation {
        let markers = MissingMarkers::new(&self.missing, &self.not_missing);
        Notation::new(self.decimal, self.date_order, markers)
    }

    pub(crate) fn has_header(&self) -> bool {
        !self.no_header && self.names.is_empty()
    }
}

/// The role of each column in training.
#[derive(Clone, Debug, Default)]
pub struct TrainOptions {
    /// The column to predict. For a libsvm file, any name for its label.
    pub target: String,
    /// More columns to predict with the same model. Their task is that of `target`, and a row that
    /// lacks any target is left out.
    pub additional_targets: Vec<String>,
    /// The task. If `None`, it is inferred from the target, and an ambiguous target is an error.
    pub task: Option<Task>,
    /// If `task` is `None`, whether a numeric target implies regression however few distinct values
    /// it has. A text target is still classified. Set it if the criterion is for regression.
    pub prefers_regression: bool,
    /// Columns to exclude without reading them.
    pub ignore: Vec<String>,
    /// Columns to keep although they look like identifiers.
    pub include: Vec<String>,
    /// Whether to keep every column as `include` does, apart from an index that the file declares.
    pub include_all: bool,
    /// Whether to infer the type of a column that the file declares categorical or ordinal.
    pub ignore_declared_types: bool,
    /// Columns to keep as categories, whatever they hold.
    pub categorical: Vec<String>,
    /// Columns of ordered categories.
    pub ordinal: Vec<OrdinalColumn>,
    /// Whether to merge categories and classes that differ only in case, spacing or a final full
    /// stop, which are otherwise rejected.
    pub merge_spellings: bool,
    /// Unless `merge_spellings` is set, whether to keep such spellings separate, with a note.
    pub report_spellings: bool,
    /// Every class, in the order that decides tied votes. If empty, classes are sorted.
    pub classes: Vec<String>,
    /// The column of row weights.
    pub weight: Option<String>,
    /// The column whose rows must stay in one cross-validation fold, such as a customer's key.
    /// It is not a feature, unless `include` names it.
    pub group_by: Option<String>,
    /// The column of numbers, dates or ordered categories that sorts the rows for folds in time.
    /// It is not a feature, unless `include` names it. It excludes `group_by`.
    pub order_by: Option<String>,
}

impl TrainOptions {
    /// Predicts `target` from the other columns.
    pub fn new(target: impl Into<String>) -> Self {
        Self { target: target.into(), ..Self::default() }
    }

    /// Predicts all `targets` from the other columns.
    pub fn with_targets(targets: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut targets = targets.into_iter().map(Into::into);
        let target = targets.next().unwrap_or_default();
        Self { target, additional_targets: targets.collect(), ..Self::default() }
    }

    pub(crate) fn list_targets(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.target).chain(&self.additional_targets).map(String::as_str)
    }
}

/// A column of ordered categories.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OrdinalColumn {
    /// The column's name.
    pub name: String,
    /// Its categories, from the lowest to the highest.
    pub categories: Vec<String>,
}

/// What a model predicts. Parsed from `classification` or `regression`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// A class.
    Classification,
    /// A number.
    Regression,
}

define_option_names!(Task { Classification: "classification", Regression: "regression" });
