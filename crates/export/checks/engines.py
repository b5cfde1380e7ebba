"""Runs exports in SQLite, DuckDB, PostgreSQL and ONNX Runtime.

ARBORET_POSTGRES holds the connection string of a PostgreSQL server. Each connection
works in a transaction that is rolled back, so it leaves nothing on the server.
"""

import csv
import os
import sqlite3
from contextlib import closing, contextmanager, nullcontext

import duckdb
import onnxruntime
import pandas as pd
import psycopg
import pytest
from onnxruntime.capi import onnxruntime_pybind11_state as onnx_errors

# Each name is also the value of `--dialect`.
DATABASES = ("sqlite", "duckdb", "postgres")
QUERY_ERRORS = (sqlite3.Error, duckdb.Error, psycopg.Error)
ONNX_ERRORS = (onnx_errors.InvalidArgument, onnx_errors.Fail)
READ_CSV = "read_csv(?, header = true, sample_size = -1, delim = ',', quote = '\"')"


def quote_name(name):
    return '"' + name.replace('"', '""') + '"'


def get_postgres_address():
    """ARBORET_POSTGRES. Without it the test is skipped, or fails if CI is true."""
    address = os.environ.get("ARBORET_POSTGRES")
    if not address:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("set ARBORET_POSTGRES to the connection string of a PostgreSQL server")
    return address


class Database:
    """An open connection to one of `DATABASES`."""

    def __init__(self, engine, connection):
        self.engine = engine
        self.connection = connection

    def run_query(self, sql):
        """The rows of the result, as dictionaries."""
        is_postgres = self.engine == "postgres"
        # A savepoint keeps the connection usable after an error.
        with self.connection.transaction() if is_postgres else nullcontext():
            cursor = self.connection.execute(sql)
            names = [column[0] for column in cursor.description or []]
            rows = cursor.fetchall() if names else []
        return [dict(zip(names, row, strict=True)) for row in rows]

    def get_predictions(self, sql):
        return [row["prediction"] for row in self.run_query(sql)]

    def create_table(self, column_types, rows, table="data"):
        """Replaces `table`. `column_types` maps names to SQL types; rows are sequences."""
        columns = [f"{quote_name(name)} {kind}" for name, kind in column_types.items()]
        self.run_query(f"DROP TABLE IF EXISTS {table}")
        self.run_query(f"CREATE TABLE {table} ({', '.join(columns)})")
        if self.engine == "postgres":
            with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            parameters = ", ".join("?" * len(columns))
            insert = f"INSERT INTO {table} VALUES ({parameters})"
            self.connection.executemany(insert, rows)

    def import_csv(self, path, *, as_text=False):
        """Replaces the table `data` with a file, as the database's users import one.

        SQLite stores text, as its `.import` does. Unless `as_text` is true, DuckDB
        infers the types, and PostgreSQL gets the types that DuckDB infers.
        """
        source = READ_CSV.replace("?", f"?, all_varchar = {as_text}")
        if self.engine == "duckdb":
            create = f"CREATE OR REPLACE TABLE data AS FROM {source}"
            self.connection.execute(create, [str(path)])
        elif self.engine == "postgres" and not as_text:
            with connect("duckdb", "UTC") as reader:
                reader.import_csv(path)
                types = {
                    row["column_name"]: row["column_type"].replace("DOUBLE", "FLOAT8")
                    for row in reader.run_query("DESCRIBE data")
                }
                texts = "SELECT CAST(COLUMNS(*) AS VARCHAR) FROM data"
                self.create_table(types, reader.connection.execute(texts).fetchall())
        else:
            with open(path, newline="", encoding="utf-8") as file:
                header, *rows = csv.reader(file)
            self.create_table(dict.fromkeys(header, "TEXT"), rows)


@contextmanager
def connect(engine, time_zone="Asia/Tokyo"):
    """An empty `Database` whose session has this time zone. SQLite has none."""
    if engine == "sqlite":
        connection = sqlite3.connect(":memory:")
    elif engine == "duckdb":
        connection = duckdb.connect()
    else:
        connection = psycopg.connect(get_postgres_address())
        schema = f"arboret_{connection.info.backend_pid}"
        connection.execute(f"CREATE SCHEMA {schema}; SET search_path = {schema}")
    with closing(connection):
        if engine != "sqlite":
            connection.execute(f"SET TimeZone = '{time_zone}'")
        yield Database(engine, connection)


def predict_csv(engine, sql, path, time_zone="Asia/Tokyo"):
    """The `prediction` that a query gives each row of a CSV file."""
    with connect(engine, time_zone) as database:
        database.import_csv(path)
        return database.get_predictions(sql)


def convert_to_numbers(column, kind):
    """A pandas column as ONNX takes a feature of this JSON `kind`."""
    if kind == "number":
        return column.astype("float64")
    if kind == "time":
        return pd.to_timedelta(column.astype("string")).dt.total_seconds()
    timestamps = pd.to_datetime(column, utc=True, format="ISO8601")
    elapsed = timestamps - pd.Timestamp(0, unit="s", tz="UTC")
    return elapsed / pd.Timedelta(1, "D" if kind == "date" else "s")


def create_feed(session, frame, kinds=None):
    """The inputs for a pandas frame. `kinds` has the JSON kind of each date or time."""
    feed = {}
    for column in session.get_inputs():
        values = frame[column.name]
        if column.type == "tensor(string)":
            values = values.astype("string").fillna("").to_numpy(object)
        else:
            kind = (kinds or {}).get(column.name, "number")
            values = convert_to_numbers(values, kind).to_numpy(float)
        feed[column.name] = values.reshape(-1, 1)
    return feed


def run_onnx(model, frame, kinds=None):
    """The outputs of a model, given as a path or as bytes, for a pandas frame."""
    session = onnxruntime.InferenceSession(model)
    return session.run(None, create_feed(session, frame, kinds))
