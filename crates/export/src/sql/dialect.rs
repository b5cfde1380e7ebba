//! The syntax and limits that differ between databases.

use super::Dialect::{self, DuckDb, Postgres, Sqlite};
use super::literal::cast_to_double;

/// True only in SQLite, which truncates where the others round.
const IS_SQLITE: &str = "CAST(0.9 AS INTEGER) = 0";

/// Writes for one dialect or, with `None`, for all of them.
#[derive(Clone, Copy)]
pub struct Syntax(pub Option<Dialect>);

impl Syntax {
    /// The maximum number of columns in a `SELECT`, less the one that numbers the rows.
    pub fn get_column_limit(self) -> usize {
        if self.0 == Some(Postgres) { 1_663 } else { 1_999 }
    }

    /// A string literal.
    pub fn quote_text(self, text: &str) -> String {
        let quoted = text.replace('\'', "''");
        match self.0 {
            // This form does not depend on the setting `standard_conforming_strings`.
            Some(Postgres) if text.contains('\\') => format!("E'{}'", quoted.replace('\\', "\\\\")),
            _ => format!("'{quoted}'"),
        }
    }

    /// A column as text that is compared byte by byte, as far as the dialect can say so.
    pub fn cast_to_text(self, column: &str) -> String {
        match self.0 {
            Some(DuckDb | Postgres) => format!("CAST({column} AS VARCHAR) COLLATE \"C\""),
            // In SQLite, the result of an operator has no collation.
            _ => format!("CAST({column} AS VARCHAR) || ''"),
        }
    }

    /// As [`cast_to_text`](Self::cast_to_text), with typed dates in ISO 8601.
    pub fn cast_date_to_text(self, column: &str) -> String {
        match self.0 {
            // JSON does not depend on the setting `DateStyle`.
            Some(Postgres) => self.cast_to_text(&format!("TO_JSON({column}) #>> '{{}}'")),
            _ => self.cast_to_text(column),
        }
    }

    /// A condition: the database prints typed dates in a style other than ISO 8601.
    pub fn write_has_other_date_style(self) -> Option<&'static str> {
        self.0.is_none().then_some("CAST(CAST('2001-02-03' AS DATE) AS VARCHAR) NOT LIKE '2001%'")
    }

    /// A condition: `text`, from [`cast_to_text`](Self::cast_to_text), still has a collation that
    /// ignores case or accents.
    pub fn write_has_inexact_collation(self, text: &str) -> Option<String> {
        self.0
            .is_none()
            .then(|| format!("NOT {IS_SQLITE} AND SUBSTR({text}, 1, 0) || 'e' IN ('E', 'é')"))
    }

    /// A condition: `text` is one of `values`. DuckDB would compute a long `IN` as a join.
    pub fn write_is_listed(self, text: &str, values: &[impl AsRef<str>]) -> String {
        let literals = values.iter().map(|value| self.quote_text(value.as_ref()));
        let list = literals.collect::<Vec<_>>().join(", ");
        match self.0 {
            Some(DuckDb) => format!("LIST_CONTAINS([{list}], {text})"),
            _ => format!("{text} IN ({list})"),
        }
    }

    /// A fast condition under which casting `column` to a double is right or fails. SQLite never
    /// fails, and casts the longest numeric prefix.
    pub fn write_is_castable(self, column: &str) -> String {
        let unsigned = format!("LTRIM(CAST({column} AS VARCHAR), '-')");
        // PostgreSQL would cast a hexadecimal number.
        let has_digit = format!(
            "REPLACE(REPLACE(LOWER(CAST({column} AS VARCHAR)), '0x', 'x'), '-', '') BETWEEN '0' AND '9999999999'"
        );
        let number = cast_to_double(column);
        match self.0 {
            // The comparison converts text only if all of it is a number.
            Some(Sqlite) => format!("{number} = {column}"),
            Some(DuckDb) => format!("ISFINITE(TRY_CAST({column} AS DOUBLE))"),
            Some(Postgres) => has_digit,
            None => format!(
                "CASE WHEN NOT {IS_SQLITE} THEN {has_digit} \
                 WHEN {number} = 0 THEN CAST({column} AS VARCHAR) IN ('0', '0.0') \
                 ELSE TRIM({unsigned}, '0123456789') IN ('', '.') END"
            ),
        }
    }

    /// A condition: the value of `column` is not stored as text. Without a dialect, PostgreSQL
    /// rejects the query, as it has no `TYPEOF`.
    pub fn write_is_not_text(self, column: &str) -> String {
        match self.0 {
            Some(Postgres) => format!("JSON_TYPEOF(TO_JSON({column})) = 'number'"),
            _ => format!("LOWER(TYPEOF({column})) NOT IN ('text', 'varchar', 'blob')"),
        }
    }

    /// An infinity with the sign of `value`.
    pub fn write_infinity(self, value: f64) -> String {
        let sign = if value < 0.0 { "-" } else { "" };
        let [overflow, word] = ["1e999", "infinity"].map(|text| format!("'{sign}{text}'"));
        cast_to_double(&match self.0 {
            Some(Sqlite) => overflow,
            Some(_) => word,
            None => format!("CASE WHEN {IS_SQLITE} THEN {overflow} ELSE {word} END"),
        })
    }

    /// An integer expression that fails the query with `message` and the text `value`. `value`
    /// must depend on the row, or a database may evaluate the expression in advance.
    pub fn write_failure(self, message: &str, value: &str) -> String {
        let message = format!("{} || {value}", self.quote_text(message));
        match self.0 {
            Some(Sqlite) => format!("JSON_EXTRACT('{{}}', {message})"),
            Some(DuckDb) => format!("CAST(ERROR({message}) AS INTEGER)"),
            Some(Postgres) => format!("CAST({message} AS INTEGER)"),
            // SQLite casts the message to 0, and then reports an integer overflow.
            None => format!("ABS(CAST({message} AS BIGINT) - {} - 1)", i64::MAX),
        }
    }
}
