"""The flags of `export --format sql`, in each database."""

import random

import pytest
from engines import QUERY_ERRORS, connect, quote_name


def create_rows():
    generator = random.Random(6)
    return [
        {
            "id": f"row {index}",
            "a": generator.randrange(9),
            "b": generator.choice("pqrstuv"),
            "y": generator.choice(["A", "it's", 'x"y']),
        }
        for index in range(90)
    ]


@pytest.mark.parametrize(
    "options", [("--model", "cart", "--max-depth", 3), ("--trees", 7)]
)
def test_probabilities_are_the_native_doubles(train, database, tmp_path, options):
    model = train(create_rows(), "--ignore", "id", *options)
    flags = ("--proba", "--keep", "id,b")
    native = model.predict_file(tmp_path / "train.csv", *flags)
    database.import_csv(tmp_path / "train.csv")
    for dialect in [(), ("--dialect", database.engine)]:
        result = database.run_query(model.export_sql(*flags, *dialect))
        assert list(result[0]) == ["id", "b", "prediction", "p_A", "p_it's", 'p_x"y']
        expected = [[*row[:3], *map(float, row[3:])] for row in native]
        assert [list(row.values()) for row in result] == expected


def test_table_and_kept_names_are_quoted(train, database):
    model = train([{"x": 1, "y": "a"}, {"x": 2, "y": "b"}], "--model", "cart")
    name, key = 'new "rows"; --', "row_order'); --"
    is_sqlite = database.engine == "sqlite"
    database.run_query(
        "ATTACH ':memory:' AS \"a.b\"" if is_sqlite else 'CREATE SCHEMA "a.b"'
    )
    table = f'"a.b".{quote_name(name)}'
    database.create_table({"x": "INTEGER", key: "INTEGER"}, [[2, 10], [1, 11]], table)
    sql = model.export_sql("--table", f'"a.b".{name}', "--keep", key)
    assert database.run_query(sql) == [
        {key: 10, "prediction": "b"},
        {key: 11, "prediction": "a"},
    ]
    with pytest.raises(QUERY_ERRORS, match="absent"):
        database.run_query(model.export_sql("--table", table, "--keep", "absent"))


def test_postgres_returns_a_key_without_keep(train, tmp_path):
    rows = create_rows()
    model = train(rows, "--ignore", "id", "--trees", 3)
    sql = model.export_sql("--dialect", "postgres")
    with connect("postgres") as database:
        database.import_csv(tmp_path / "train.csv")
        joined = f"SELECT id, prediction FROM data JOIN ({sql}) p ON data.ctid = row_id"
        labels = {row["id"]: row["prediction"] for row in database.run_query(joined)}
    assert [labels[row["id"]] for row in rows] == model.predict_labels(rows)


def test_unknown_categories_are_reported_by_column(train, database):
    rows = [{"a": a, "b": b, "y": a + b} for a in "pq" for b in "uv"]
    sql = train(rows, "--trees", 9).export_sql("--report-unknown")
    values = [["P", "u"], ["new", "NA"], [None, "new"], ["new", "new"]]
    database.create_table({"a": "TEXT", "b": "TEXT"}, values)
    reported = [row["unknown_columns"] for row in database.run_query(sql)]
    assert reported == [None, "a", "b", "a,b"]
