//! References to options in errors and notes, which each interface writes in its own syntax.

use std::fmt;

/// A field of [`ReadOptions`](crate::ReadOptions) or [`TrainOptions`](crate::TrainOptions).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is named after the field that documents it")]
pub enum OptionName {
    Sheet,
    Encoding,
    Delimiter,
    Decimal,
    DateOrder,
    HeaderLine,
    NoHeader,
    Names,
    Missing,
    NoTotals,
    Target,
    Task,
    Ignore,
    Include,
    Categorical,
    Ordinal,
    MergeSpellings,
    Classes,
    Weight,
    GroupBy,
    OrderBy,
}

impl OptionName {
    /// The name of the field, such as `header_line`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sheet => "sheet",
            Self::Encoding => "encoding",
            Self::Delimiter => "delimiter",
            Self::Decimal => "decimal",
            Self::DateOrder => "date_order",
            Self::HeaderLine => "header_line",
            Self::NoHeader => "no_header",
            Self::Names => "names",
            Self::Missing => "missing",
            Self::NoTotals => "no_totals",
            Self::Target => "target",
            Self::Task => "task",
            Self::Ignore => "ignore",
            Self::Include => "include",
            Self::Categorical => "categorical",
            Self::Ordinal => "ordinal",
            Self::MergeSpellings => "merge_spellings",
            Self::Classes => "classes",
            Self::Weight => "weight",
            Self::GroupBy => "group_by",
            Self::OrderBy => "order_by",
        }
    }
}

impl fmt::Display for OptionName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// An option that a message refers to. It displays as `` `task` `` or `` `task = regression` ``.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptionRef {
    /// The option.
    pub name: OptionName,
    /// The value that the message gives it, if any.
    pub value: Option<String>,
}

impl fmt::Display for OptionRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Some(value) => write!(formatter, "`{} = {value}`", self.name),
            None => write!(formatter, "`{}`", self.name),
        }
    }
}

/// Writes the options in a message with a function that the caller supplies.
#[derive(Clone, Copy)]
pub(crate) struct OptionSyntax<'a>(pub &'a dyn Fn(&OptionRef) -> String);

impl OptionSyntax<'_> {
    pub fn format_name(self, name: OptionName) -> String {
        self.0(&OptionRef { name, value: None })
    }

    pub fn format_value(self, name: OptionName, value: impl fmt::Display) -> String {
        self.0(&OptionRef { name, value: Some(value.to_string()) })
    }
}
