//! The message of each error: its location, cause and remedy.

use std::fmt;

use arboret_data::encoder::ColumnErrorKind;

use crate::option_name::OptionSyntax;
use crate::{Error, ErrorKind, OptionName, OptionRef, Task};

impl Error {
    /// The message, with each option written by `format_option`. It has one line for each of
    /// [`ErrorKind::Several`].
    ///
    /// ```
    /// use arboret_io::{OptionRef, ReadOptions};
    ///
    /// let options = ReadOptions { header_line: Some(0), ..ReadOptions::default() };
    /// let error = options.read("t.csv", "x,y\n".as_bytes()).unwrap_err();
    /// assert!(error.to_string().starts_with("t.csv: `header_line` is"));
    ///
    /// let format_variable = |option: &OptionRef| option.name.name().to_uppercase();
    /// assert!(error.format_message(format_variable).starts_with("t.csv: HEADER_LINE is"));
    /// ```
    pub fn format_message(&self, format_option: impl Fn(&OptionRef) -> String) -> String {
        format_error(self, OptionSyntax(&format_option))
    }
}

impl ErrorKind {
    /// As [`Error::format_message`], without the location.
    pub fn format_message(&self, format_option: impl Fn(&OptionRef) -> String) -> String {
        format_kind(self, OptionSyntax(&format_option))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.format_message(OptionRef::to_string))
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.format_message(OptionRef::to_string))
    }
}

fn format_error(error: &Error, syntax: OptionSyntax<'_>) -> String {
    let unit = if error.counts_rows { "row" } else { "line" };
    let location = [
        Some(error.file.clone()).filter(|file| !file.is_empty()),
        error.line.map(|line| format!("{unit} {line}")),
        error.column.as_ref().map(|name| format!("column {name:?}")),
    ];
    let location: Vec<String> = location.into_iter().flatten().collect();
    let message = format_kind(&error.kind, syntax);
    if location.is_empty() || matches!(*error.kind, ErrorKind::Several(_)) {
        return message;
    }
    format!("{}: {message}", location.join(", "))
}

fn format_kind(kind: &ErrorKind, syntax: OptionSyntax<'_>) -> String {
    use OptionName::{
        Delimiter, Encoding, HeaderLine, Ignore, Include, Names, NoHeader, NoTotals, Sheet, Target,
        Weight,
    };
    let option = |name| syntax.format_name(name);
    let [classification, regression] = [Task::Classification, Task::Regression]
        .map(|task| syntax.format_value(OptionName::Task, task));
    match kind {
        ErrorKind::Io(error) => error.to_string(),
        ErrorKind::Data(error) => error.to_string(),
        ErrorKind::Disk(error) => error.to_string(),
        ErrorKind::Cancelled => "reading was cancelled".into(),
        ErrorKind::InputChanged => "the input changed while it was read".into(),
        ErrorKind::InvalidDirectory(reason) => reason.clone(),
        ErrorKind::InvalidOption { option: name, value, expected } => {
            format!("{} is {value:?}, but must be {expected}", option(*name))
        }
        ErrorKind::ConflictingHeaderLine(line) => format!(
            "{} is {line}, but must be omitted with {} or {}",
            option(HeaderLine),
            option(NoHeader),
            option(Names)
        ),
        ErrorKind::ReplacesInput(input) => {
            format!("the output would replace the input {input}; choose another name")
        }
        ErrorKind::DuplicateOutputName(name) => {
            format!("the output would have two columns named {name:?}")
        }
        ErrorKind::Undecodable(encoding) => {
            format!("the text is not valid {encoding}; name its encoding with {}", option(Encoding))
        }
        ErrorKind::NotText => format!(
            "this is not delimited text; save it as CSV, or name its encoding with {}",
            option(Encoding)
        ),
        ErrorKind::OtherFormat(format) => {
            format!("this is {format}; save the table as CSV, Parquet or .xlsx")
        }
        ErrorKind::OtherOutput(extension) => {
            format!("tables are not written as .{extension}; end the name in .csv or .parquet")
        }
        ErrorKind::Damaged { format, cause } => {
            format!("the {format} is damaged or incomplete ({cause}); save or copy it again")
        }
        ErrorKind::UnknownSheet { name, known } => {
            format!("there is no sheet {name:?}; pass {} with one of {known:?}", option(Sheet))
        }
        ErrorKind::UnusableColumn(error) => {
            format!("{error}, or name the column in {}", option(Ignore))
        }
        ErrorKind::OutsideTable { value, header_row } => format!(
            "{value:?} is to the right of the column names in row {header_row}; name its column \
             or clear it, or set {}",
            option(HeaderLine)
        ),
        ErrorKind::UnitsRow(cell) => {
            format!("{cell:?} looks like part of a row of units; delete the row")
        }
        ErrorKind::OutOfMemory { rows, columns } => format!(
            "there is not enough memory for {rows} rows of {columns} columns; use fewer rows, or \
             exclude columns with {}",
            option(Ignore)
        ),
        ErrorKind::LongTarget => format!(
            "the target's integers exceed the precision of a double; pass {classification} or \
             {regression}"
        ),
        ErrorKind::OpenQuote => "a quoted cell is not closed; close the quote, or remove it".into(),
        ErrorKind::TooLarge { what, limit, unit } => {
            format!("the {what} exceeds the limit of {limit} {unit}")
        }
        ErrorKind::NoRows => {
            "there are no rows; a table needs a line of column names and rows below it".into()
        }
        ErrorKind::Ragged { found, expected, first_line, delimiter } => format!(
            "the row has {found} {}, but the table that starts on line {first_line} has \
             {expected}; correct the row and quote text that holds {delimiter:?}, or set {} or {}",
            if *found == 1 { "cell" } else { "cells" },
            option(Delimiter),
            option(HeaderLine)
        ),
        ErrorKind::MissingHeader { line } => format!(
            "the first row looks like data, not column names; pass {} or {} if the table has no \
             header, or {} if this row is its header",
            option(NoHeader),
            option(Names),
            syntax.format_value(HeaderLine, line)
        ),
        ErrorKind::NameCount { name_count, column_count } => format!(
            "{} must have one name per column, but has {name_count} for {column_count}",
            option(Names)
        ),
        ErrorKind::InvalidArff(cause) => format!("the ARFF header is invalid: {cause}"),
        ErrorKind::InvalidLibsvmToken { token, expected } => {
            format!("the libsvm token {token:?} is invalid: expected {expected}")
        }
        ErrorKind::NotInLibsvm => {
            "a libsvm file cannot have this column; it has one label, qid, and numeric features \
             named after their indices, such as x1"
                .into()
        }
        ErrorKind::ZeroMarkerInLibsvm => format!(
            "{} does not apply to a libsvm file, which omits its zeros; write a missing value as nan",
            syntax.format_value(OptionName::Missing, 0)
        ),
        ErrorKind::MixedTargets { numeric, categorical } => format!(
            "the targets need one task, but {numeric:?} was read as numbers and {categorical:?} as \
             classes; pass {classification} or {regression}, or train a model for each"
        ),
        ErrorKind::UnevaluatedFormula => {
            "the cell holds a formula with no saved value; open the workbook in a spreadsheet \
             program and save it, which calculates the formulas"
                .into()
        }
        ErrorKind::InDefaultSheet { cause, name, alternatives } => format!(
            "{}. The first sheet, {name:?}, was read; to read another, pass {} with one of \
             {alternatives:?}",
            format_kind(cause, syntax),
            option(Sheet)
        ),
        ErrorKind::RepeatedHeader => "the row repeats the header; delete it".into(),
        ErrorKind::Totals(label) => format!(
            "{label:?} looks like a row of totals; delete it, or pass {} if it is data",
            option(NoTotals)
        ),
        ErrorKind::DuplicateName { first, second } => {
            format!("columns {first} and {second} have the same name; rename one")
        }
        ErrorKind::MissingColumn(error) => format!(
            "{error}. If those are not the column names, set {}, {} or {}",
            option(HeaderLine),
            option(Delimiter),
            option(NoHeader)
        ),
        ErrorKind::ConflictingRoles { first, second } => {
            let [first, second] = [*first, *second].map(|name| match name {
                Target | Weight | OptionName::GroupBy | OptionName::OrderBy => {
                    format!("the {}", option(name))
                }
                _ => format!("in {}", option(name)),
            });
            format!("it cannot be both {first} and {second}")
        }
        ErrorKind::ClassesInRegression => {
            "it cannot be both a regression target and given classes".into()
        }
        ErrorKind::AmbiguousTask(count) => format!(
            "the target has {count} distinct integers, which could be classes or quantities; pass \
             {classification} or {regression}"
        ),
        ErrorKind::DateTarget => format!(
            "the target holds dates or times; convert them to numbers, or pass {classification}"
        ),
        ErrorKind::Column { kind, is_target } => {
            format!("{kind}; {}", format_column_remedy(kind, *is_target, syntax))
        }
        ErrorKind::Several(errors) => {
            errors.iter().map(|error| format_error(error, syntax)).collect::<Vec<_>>().join("\n")
        }
        ErrorKind::NoTargets => "every row lacks its target".into(),
        ErrorKind::NoCompleteTargets => "no row has a value for every target".into(),
        ErrorKind::TooManyClasses { found, limit } => format!(
            "the target would have {found} classes, which exceeds the limit of {limit}; pass \
             {regression} if it is numeric, or else choose another {}",
            option(Target)
        ),
        ErrorKind::TargetOutOfRange(value) => {
            format!("the target is {value:e}, but must be finite and within ±1e100; correct it")
        }
        ErrorKind::BadWeight(weight) => {
            format!("the weight is {weight}, but must be 0, or from 1e-100 to 1e100; correct it")
        }
        ErrorKind::NoFeatures(excluded) => {
            format!(
                "no feature is left, without {excluded}; keep a column with {}",
                option(Include)
            )
        }
        ErrorKind::MissingFoldKey(name) => format!(
            "the value is missing, but {} needs one in every row; fill it in, or delete the row",
            option(*name)
        ),
        ErrorKind::UnorderedFoldKeys => format!(
            "{} needs numbers, dates or times, but the column holds text; list its categories in \
             order with {}",
            option(OptionName::OrderBy),
            option(OptionName::Ordinal)
        ),
        ErrorKind::Costs(error) => error.to_string(),
    }
}

/// The remedy for an encoder error in a feature, or in the target if `is_target`.
fn format_column_remedy(
    kind: &ColumnErrorKind,
    is_target: bool,
    syntax: OptionSyntax<'_>,
) -> String {
    use OptionName::{
        Categorical, Classes, DateOrder, Decimal, Ignore, MergeSpellings, Missing, Ordinal,
    };
    let option = |name| syntax.format_name(name);
    let suggest_either = |name, values: [&str; 2]| {
        format!("pass {}", values.map(|value| syntax.format_value(name, value)).join(" or "))
    };
    let suggest_correction = |value: &str| {
        let marker = syntax.format_value(Missing, format!("{value:?}"));
        format!("correct it (or delete the row, if it holds units or totals), or pass {marker}")
    };
    let redeclare = match is_target {
        true => format!("pass {}", syntax.format_value(OptionName::Task, Task::Classification)),
        false => format!("name the column in {} or {}", option(Categorical), option(Ignore)),
    };
    match kind {
        ColumnErrorKind::MixedTypes { value, .. } => {
            format!("{}, or {redeclare}", suggest_correction(value))
        }
        ColumnErrorKind::TypeMismatch { value, .. } => suggest_correction(value),
        ColumnErrorKind::MixedUnits { .. } => format!("convert them to one unit, or {redeclare}"),
        ColumnErrorKind::UnitMismatch { .. } => "convert it".into(),
        ColumnErrorKind::AmbiguousNumber(_) => suggest_either(Decimal, ["point", "comma"]),
        ColumnErrorKind::AmbiguousDate(_) => {
            suggest_either(DateOrder, ["day-first", "month-first"])
        }
        ColumnErrorKind::SimilarSpellings { .. } => {
            let separate = match is_target {
                true => format!("list both in {}", option(Classes)),
                false => format!("name the column in {}", option(Categorical)),
            };
            let merge = option(MergeSpellings);
            format!("pass {merge} to merge them or, to keep them apart, {separate}")
        }
        ColumnErrorKind::UnlistedCategory(_) => {
            format!("add it to {}", option(if is_target { Classes } else { Ordinal }))
        }
        _ => format!("name the column in {}", option(Ignore)),
    }
}
