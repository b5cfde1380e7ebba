//! The options of a SQL export.

/// A database for which a query is written. Parsed from `sqlite`, `duckdb` or `postgres`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// SQLite.
    Sqlite,
    /// DuckDB.
    DuckDb,
    /// PostgreSQL.
    Postgres,
}

arboret_data::define_option_names!(Dialect {
    Sqlite: "sqlite",
    DuckDb: "duckdb",
    Postgres: "postgres"
});

/// What a query reads and returns. By default it returns `prediction` for each row of `data`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The database; `None` for a query that runs in all of them.
    pub dialect: Option<Dialect>,
    /// The table or view, as `name` or `schema.name`; `None` for `data`. Letter case is kept. A
    /// part that contains a full stop is written in double quotes.
    pub table: Option<String>,
    /// Columns of the table to return before `prediction`. If there are none,
    /// [`Dialect::Postgres`] returns each row's `ctid` in a last column, `row_id`.
    pub keep: Vec<String>,
    /// Whether to return each class's probability, in a column `p_<class>` or, with several
    /// targets, `p_<target>_<class>`.
    pub probabilities: bool,
    /// Whether to return `unknown_columns`: the comma-separated names of the tested columns whose
    /// category was absent from training, or NULL.
    pub report_unknown: bool,
}
