//! Column types, as messages and exports name them.

/// The type that a column's values have for the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants name the types")]
pub enum ColumnType {
    Number,
    Boolean,
    Category,
    OrderedCategory,
    Date,
    DateTime,
    Time,
}

crate::define_option_names!(ColumnType {
    Number: "number",
    Boolean: "boolean",
    Category: "category",
    OrderedCategory: "ordered category",
    Date: "date",
    DateTime: "date and time",
    Time: "time of day",
});
