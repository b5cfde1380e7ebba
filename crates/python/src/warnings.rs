//! Notes on the data, raised as Python's `DataWarning`.

use arboret::data::Field;
use arboret::data::encoder::{Note, NoteKind, Value, Values};
use arboret::io::ReadNote;
use pyo3::prelude::*;

use crate::reader_options::format_reader_option;

/// The words that `pd.read_csv` replaces with nulls by default.
const PANDAS_NULL_WORDS: [&str; 18] = [
    "None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "-NaN", "-nan", "<NA>", "#N/A",
    "#NA", "#N/A N/A", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN",
];

/// The arguments of a `DataWarning`.
#[derive(Clone, Default)]
pub struct Warning {
    message: String,
    column: Option<String>,
    row_count: Option<usize>,
    examples: Vec<String>,
}

impl Warning {
    /// A warning about the table as a whole.
    pub fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), ..Self::default() }
    }
}

impl From<Note> for Warning {
    fn from(note: Note) -> Self {
        let message = note.to_string();
        let (row_count, examples) = match note.kind {
            NoteKind::UnknownCategories { row_count, examples, .. }
            | NoteKind::UnknownClasses { row_count, examples }
            | NoteKind::Placeholders { row_count, examples } => (Some(row_count), examples),
            NoteKind::SimilarSpellings { first, second }
            | NoteKind::MergedSpellings { from: first, into: second } => {
                (None, vec![first, second])
            }
            _ => (None, Vec::new()),
        };
        Self { message, column: Some(note.column), row_count, examples }
    }
}

impl From<ReadNote> for Warning {
    fn from(note: ReadNote) -> Self {
        match note {
            ReadNote::Encoder(note) => note.into(),
            ReadNote::ExcludedColumn { name, reason } => Self {
                message: format!("left out column {name:?} ({reason})"),
                column: Some(name),
                ..Self::default()
            },
            ReadNote::RowsWithoutTarget(count) => {
                Self { row_count: Some(count), ..Self::new(note) }
            }
            note => Self::new(note.format_message(format_reader_option)),
        }
    }
}

/// Raises each warning. It fails if the warning filters make one an error.
pub fn emit_warnings(py: Python<'_>, warnings: impl IntoIterator<Item = Warning>) -> PyResult<()> {
    for Warning { message, column, row_count, examples } in warnings {
        let arguments = (message, column, row_count, examples);
        py.import("arboret._warnings")?.call_method1("emit_warning", arguments)?;
    }
    Ok(())
}

/// Whether `field` has a category that `pd.read_csv` replaces with null.
pub fn has_pandas_null_word(field: &Field) -> bool {
    let categories = field.kind.categories();
    categories
        .is_some_and(|levels| PANDAS_NULL_WORDS.iter().any(|word| levels.code(word).is_some()))
}

/// A warning if a pandas column has nulls, and lacks a category of `field` that `pd.read_csv`
/// replaces with null.
pub fn find_lost_category(field: &Field, values: &Values) -> Option<Warning> {
    let categories = field.kind.categories()?;
    let is_present = |word: &str| match values {
        Values::Numbers(_) | Values::Timestamps(_) => false,
        Values::Dictionary(dictionary) => {
            dictionary.values().iter().any(|value| value.as_text() == Some(word))
        }
    };
    let word = PANDAS_NULL_WORDS
        .into_iter()
        .find(|word| categories.code(word).is_some() && !is_present(word))?;
    let is_null =
        |value: &Value| *value == Value::Missing || value.as_number().is_some_and(f64::is_nan);
    let row_count = match values {
        Values::Numbers(numbers) => numbers.count_missing(),
        Values::Timestamps(_) => 0,
        Values::Dictionary(dictionary) => {
            (0..dictionary.row_count()).filter(|&row| is_null(dictionary.get(row))).count()
        }
    };
    (row_count > 0).then(|| Warning {
        message: format!(
            "column {:?} is null in {row_count} of its rows and never holds the model's category \
             {word:?}, which pd.read_csv replaces with null; read the file with \
             keep_default_na=False",
            field.name
        ),
        column: Some(field.name.clone()),
        row_count: Some(row_count),
        examples: vec![word.into()],
    })
}
