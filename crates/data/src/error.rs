//! The crate's error type.

use crate::encoder::ColumnError;

/// The result of an operation on data.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The cause of rejecting data. Rows are counted from zero.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("the table has no rows")]
    NoRows,
    #[error("the table has no feature columns")]
    NoFeatures,
    #[error("there is no column named {name:?}; the columns are {}", format_names(.known))]
    UnknownColumn { name: String, known: Vec<String> },
    #[error("two columns are named {0:?}; rename one")]
    DuplicateColumn(String),
    #[error("the category {0:?} is listed twice")]
    DuplicateLevel(String),
    #[error("{what} has length {found}, but there are {expected} rows")]
    LengthMismatch { what: String, expected: usize, found: usize },
    #[error("the number of features should be {expected}, but the input has {found}")]
    FeatureCount { expected: usize, found: usize },
    #[error("column {name:?} must be {expected}")]
    WrongKind { name: String, expected: &'static str },
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
    Columns(Vec<ColumnError>),
    #[error("column {name:?} holds the code {code}, but has only {levels} categories")]
    CodeOutOfRange { name: String, code: u32, levels: usize },
    #[error("the target is missing in row {row}")]
    MissingTarget { row: usize },
    #[error("the target is {value:e} in row {row}; it must be finite, and within ±1e100")]
    TargetOutOfRange { row: usize, value: f64 },
    #[error("the weight is {value:?} in row {row}; it must be 0, or from 1e-100 to 1e100")]
    BadWeight { row: usize, value: f64 },
    #[error("{}", format_needs_classes(.0))]
    NeedsClasses(&'static str),
    #[error("{}", format_needs_numbers(.0))]
    NeedsNumbers(&'static str),
    #[error("{}", format_needs_single_target(.subject, *.target_count))]
    NeedsSingleTarget { subject: &'static str, target_count: usize },
    #[error("the metric {metric} is undefined, as {cause}")]
    UndefinedMetric { metric: &'static str, cause: &'static str },
    #[error("every weight is zero")]
    ZeroWeights,
    #[error("the class {name:?} is not among {}", format_names(.known))]
    UnknownClass { name: String, known: Vec<String> },
    #[error("row {row} was requested, but there are only {rows} rows")]
    RowOutOfRange { row: usize, rows: usize },
    #[error("{found} {what} are more than the limit of {limit}")]
    TooMany { what: &'static str, found: usize, limit: usize },
    #[error(
        "out of memory: cannot allocate {} for {what}; use fewer rows at a time or a smaller model, \
         or give the process more memory",
        bytesize::ByteSize(*.bytes as u64)
    )]
    OutOfMemory { what: &'static str, bytes: usize },
    #[error("{}", format_parameter(.name, .value, .expected))]
    Parameter { name: &'static str, value: String, expected: String },
}

impl Error {
    /// Checks the `value` of the parameter `name`.
    ///
    /// # Errors
    ///
    /// [`Error::Parameter`] unless `is_valid`.
    pub fn require(
        is_valid: bool,
        name: &'static str,
        value: impl ToString,
        expected: impl ToString,
    ) -> Result<()> {
        if is_valid {
            return Ok(());
        }
        Err(Self::Parameter { name, value: value.to_string(), expected: expected.to_string() })
    }

    /// Checks that `subject`, the name of an operation, is given a `target_count` of 1.
    ///
    /// # Errors
    ///
    /// [`Error::NeedsSingleTarget`] otherwise.
    pub fn require_single_target(subject: &'static str, target_count: usize) -> Result<()> {
        (target_count == 1).ok_or(Self::NeedsSingleTarget { subject, target_count })
    }

    /// Checks the `index` of one of `target_count` targets.
    ///
    /// # Errors
    ///
    /// [`Error::Parameter`] if it is out of range.
    pub fn require_target_index(index: usize, target_count: usize) -> Result<()> {
        let expected = format_args!("less than the number of targets, {target_count}");
        Self::require(index < target_count, "the target index", index, expected)
    }

    /// The message, with `subject` as the name of the parameter or method that it is about, for an
    /// interface that has its own names. Only [`Error::Parameter`] and the `Needs` variants have a
    /// subject; other messages are unchanged.
    pub fn format_with_subject(&self, subject: &str) -> String {
        match self {
            Self::Parameter { value, expected, .. } => format_parameter(subject, value, expected),
            Self::NeedsClasses(_) => format_needs_classes(subject),
            Self::NeedsNumbers(_) => format_needs_numbers(subject),
            Self::NeedsSingleTarget { target_count, .. } => {
                format_needs_single_target(subject, *target_count)
            }
            _ => self.to_string(),
        }
    }

    pub(crate) fn require_length(what: &str, expected: usize, found: usize) -> Result<()> {
        if expected == found {
            return Ok(());
        }
        Err(Self::LengthMismatch { what: what.into(), expected, found })
    }

    pub(crate) fn require_at_most(what: &'static str, found: usize, limit: usize) -> Result<()> {
        if found <= limit { Ok(()) } else { Err(Self::TooMany { what, found, limit }) }
    }
}

/// The values of all `results`, or else every error among them.
pub(crate) fn collect_errors<T>(results: Vec<Result<T, ColumnError>>) -> Result<Vec<T>> {
    let (mut values, mut errors) = (Vec::with_capacity(results.len()), Vec::new());
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(error) => errors.push(error),
        }
    }
    if errors.is_empty() { Ok(values) } else { Err(Error::Columns(errors)) }
}

fn format_parameter(name: &str, value: &str, expected: &str) -> String {
    format!("{name} is {value}, but must be {expected}")
}

fn format_needs_classes(subject: &str) -> String {
    format!("{subject} needs a class target, but the target is numeric")
}

fn format_needs_numbers(subject: &str) -> String {
    format!("{subject} needs a numeric target, but the target has classes")
}

fn format_needs_single_target(subject: &str, target_count: usize) -> String {
    format!(
        "{subject} needs a single target, but there are {target_count}; \
         choose one with select_target"
    )
}

fn format_names(names: &[String]) -> String {
    const MAX_LISTED: usize = 20;
    let listed: Vec<_> = names.iter().take(MAX_LISTED).map(|name| format!("{name:?}")).collect();
    match names.len().saturating_sub(MAX_LISTED) {
        0 => listed.join(", "),
        omitted => format!("{} and {omitted} more", listed.join(", ")),
    }
}
