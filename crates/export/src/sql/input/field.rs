//! The expressions that all column types have in common.

use arboret_data::Field;
use arboret_data::encoder::{ColumnFormat, MissingMarkers};

use crate::sql::dialect::Syntax;
use crate::sql::literal::write_number;

pub const DIGITS: &str = "'0123456789'";

/// The columns that one field adds to one layer.
pub type Stage = Vec<String>;

/// One feature, with the context that its expressions need.
pub struct FieldWriter<'a> {
    pub field: &'a Field,
    pub format: &'a ColumnFormat,
    pub markers: &'a MissingMarkers,
    pub syntax: Syntax,
    /// The quoted name, which each stage reuses for its main column.
    pub alias: String,
    /// That column in the previous layer or the table. Unless it is qualified, SQLite reads the
    /// name of an absent column as a string.
    pub column: String,
    /// Starts the names of the field's other columns.
    pub prefix: String,
}

impl FieldWriter<'_> {
    /// Selects `expression` as the field's main column.
    pub fn select(&self, expression: &str) -> String {
        format!("{expression} AS {}", self.alias)
    }

    /// The main column as text.
    pub fn write_text(&self) -> String {
        self.syntax.cast_to_text(&self.column)
    }

    /// Fails the query because of the text `value`, in place of a number.
    pub fn write_failure(&self, value: &str) -> String {
        let message = format!("the query cannot read this value of {}: ", self.alias);
        self.syntax.write_failure(&message, value)
    }

    /// A condition: `trimmed` is a declared marker.
    pub fn write_is_declared(&self, trimmed: &str) -> Option<String> {
        let declared = self.markers.declared();
        (!declared.is_empty()).then(|| self.syntax.write_is_listed(trimmed, declared))
    }

    /// A condition: `trimmed` is empty, a standard marker or a placeholder, among numbers or dates.
    pub fn write_is_standard(&self, trimmed: &str) -> String {
        let listed = MissingMarkers::STANDARD.into_iter().chain(MissingMarkers::PLACEHOLDERS);
        let mut words: Vec<_> = listed.chain([""]).map(str::to_ascii_lowercase).collect();
        words.sort_unstable();
        words.dedup();
        let test = self.syntax.write_is_listed(&format!("LOWER({trimmed})"), &words);
        match self.markers.excluded() {
            [] => test,
            excluded => {
                format!("{test} AND NOT {}", self.syntax.write_is_listed(trimmed, excluded))
            }
        }
    }

    /// A condition: `trimmed` is any marker of a missing number or date.
    pub fn write_is_marker(&self, trimmed: &str) -> String {
        let tests = self.write_is_declared(trimmed).into_iter();
        tests.chain([self.write_is_standard(trimmed)]).collect::<Vec<_>>().join(" OR ")
    }

    /// The feature value `value`, or NULL if a declared marker denotes it.
    pub fn replace_marker_values(&self, value: &str) -> String {
        let write_arm = |marker: f64| match marker.is_finite() {
            true => format!(" WHEN {value} = {} THEN NULL", write_number(marker)),
            false if marker > 0.0 => {
                format!(" WHEN {value} > {} THEN NULL", write_number(f64::MAX))
            }
            false => format!(" WHEN {value} < {} THEN NULL", write_number(f64::MIN)),
        };
        let arms: String = self.markers.list_values(&self.field.kind).map(write_arm).collect();
        if arms.is_empty() { value.into() } else { format!("CASE{arms} ELSE {value} END") }
    }
}

/// A condition: `text` is a number such as `-12`, `.5` or `1.5e-3`.
pub fn write_is_plain_number(text: &str) -> String {
    // The shape is what remains without the outer signs and digits: `1.5e-3` has `.5e-`.
    let unsigned = format!("LTRIM({text}, '+-')");
    let shape = format!("LOWER(TRIM({unsigned}, {DIGITS}))");
    let exponent = "IN ('e', 'e-', 'e+')";
    format!(
        "(LENGTH({text}) - LENGTH({unsigned}) < 2 \
         AND SUBSTR(LTRIM({unsigned}, '.'), 1, 1) BETWEEN '0' AND '9' \
         AND ({shape} IN ('', '.') OR RTRIM({text}, {DIGITS}) <> {text} AND ({shape} {exponent} \
         OR {shape} LIKE '.%' AND LTRIM(SUBSTR({shape}, 2), {DIGITS}) {exponent})))"
    )
}
