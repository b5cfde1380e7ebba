"""SQL and ONNX interpret values as `arboret predict` does, or fail."""

import random
import shutil
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path

import pandas as pd
import pytest
from engines import ONNX_ERRORS, QUERY_ERRORS, connect
from shipping import ExportedModel, read_rows, write_rows

CART = ("--model", "cart")


def create_rows(cells):
    """Each distinct cell has its own class, so that any misreading changes a label."""
    return [
        {"x": cell, "k": "constant", "y": f"c{cells.index(cell)}"} for cell in cells
    ]


def create_probes(cells):
    return [{"x": cell, "k": "constant"} for cell in cells]


def assert_native_labels(model, database, cells, column_type="TEXT", stored=None):
    """Both queries give the labels of `cells`, which are stored as `stored`."""
    expected = model.predict_labels(create_probes(cells))
    database.create_table({"x": column_type}, [[value] for value in stored or cells])
    for sql in model.list_queries(database.engine):
        assert database.get_predictions(sql) == expected


NUMBERS = ["-1000", "-5", "0", "1", "1.5", "12", "1234.5", "2000", "", ""]
WORDS = ["red", "New York", "New York", "New York", "Évry", "西瓜", "U.S.", "Na", ""]
BOOLEANS = ["true", "FALSE", "T", "f", "Yes", "nO", "y", "N", "1", "0", "1.0", "2", "?"]
# The training cells, the options, and further cells that every export must resolve.
CATEGORY_CASES = {
    "spellings": (
        WORDS,
        (),
        [" red ", "RED", "rEd.", "newyork", "NEW  york", "ÉVRY", "évry", "u.s.", "nA"]
        + ["NA", " N/A ", "\\N", "#N/A", "-", "green", "São Paulo", "南瓜", "Москва"],
    ),
    "merged": (
        ["GPL", "GPL", "Gpl", "gPL", "MIT", "M I T"],
        ("--merge-spellings",),
        [],
    ),
    "case-sensitive": (
        ["AA", "Aa", "aa", "b", "b", ""],
        ("--categorical", "x"),
        ["aA", " Aa", "B"],
    ),
    "padded": ([" red", " blue", " ?", " ?"], (), ["red", "blue "]),
    "country codes": (["NA", "US", "US", "US", "FR", ""], (), [" NA", "na", "N/A"]),
    "declared": (
        ["a", "b", "b", "b", "n.k.", "-9"],
        ("--missing", "n.k.", "--missing=-9"),
        [" n.k. ", "N.K.", "-9.0", "-09", "9"],
    ),
    "numbers": (
        ["01234", "7", "7", "7", "2.5", "-3", "0", ""],
        ("--categorical", "x"),
        ["1234", "1234.0", "007", "+7", "2.50", "2,5", "-3.00", "0.0", "8", "false"],
    ),
    "t and f": (["t", "f", "f", "f", ""], (), BOOLEANS),
    "yes and no": (["Yes", "Yes", "Yes", "No", ""], (), BOOLEANS),
    "yes, no and maybe": (["yes", "no", "maybe", "maybe", "maybe", ""], (), BOOLEANS),
    "unknown is high": (
        ["low", "mid", "high", "high", "high", "high", ""],
        ("--ordinal", "x=low,mid,high"),
        ["LOW", "other", "NA"],
    ),
    "unknown is low": (
        ["low", "low", "low", "low", "mid", "high", ""],
        ("--ordinal", "x=low,mid,high"),
        ["High", "other", "NA"],
    ),
    "dates": (
        ["13/01/2024", "14/01/2024", "14/01/2024", "15/01/2024"],
        ("--categorical", "x"),
        ["2024-01-13", "2024-01-15", "2024-01-20"],
    ),
}
DAYS = [date(1999, 12, 20) + timedelta(days=9 * index) for index in range(12)]
MONTHS = [date(1999 + index // 3, 1 + 4 * (index % 3), 1) for index in range(9)]
TIMESTAMPS = [
    datetime(2024, 3, 9, tzinfo=UTC) + timedelta(hours=2 * n) for n in range(24)
]


def format_all(values, pattern):
    return [value.strftime(pattern) for value in values]


ORDERED_CASES = {
    "plain": (
        NUMBERS,
        (),
        ["#N/A", "na", "NULL", "?", "-", ".", "Unknown", " 12 ", "1e3", "+1.5E-1", ".5"]
        + ["5.", "-0", "true", "inf", "-Infinity"],
    ),
    "declared": (
        [*NUMBERS, "-999", "9 (no answer)"],
        ("--missing=-999", "--missing", "9 (no answer)"),
        ["-999.0", " -999", "-9.99e2", "-998"],
    ),
    "thousands": (["1,234.5", "12", "1,200", "1,000,000", "-2,500", ""], (), ["1 300", "12,34,567", "1.2"]),
    "percent": (["8.90%", "10%", "-3.5%", "12.25 %", "n/a"], (), ["9", "(4%)"]),
    "money": (["$1,200", "$80.50", "-$5", "($700)", "$15,000.25", "-"], (), ["$-5", "81"]),
    "unit": (["1 month", "36 months", "60 months", "12 months"], (), ["40months", "2"]),
    "day first": (format_all(DAYS, "%d/%m/%Y") + ["?"], (), ["1/2/2000", "2000-02-01", "01.03.2000"]),
    "month first": (format_all(DAYS, "%m/%d/%Y"), (), ["1/2/2000", "2/1/00"]),
    "month names": (format_all(DAYS, "%d-%b-%Y"), (), ["Feb 1, 2000", "3 JAN 2000"]),
    "year and month": (format_all(MONTHS, "%Y-%m"), (), ["Apr-2000", "5/2001"]),
    "month and year": (format_all(MONTHS, "%b-%Y"), (), []),
    "date marker": (
        format_all(DAYS, "%Y-%m-%d") + ["1900-01-01"] * 2,
        ("--missing", "1900-01-01"),
        ["1900/01/01", "1900-01-02", "2000-01-03 23:00:00-05:00", "2000-01-03 01:00+09"],
    ),
    "clock": (format_all(TIMESTAMPS, "%m/%d/%Y %I:%M %p"), ("--date-order", "month-first"), ["3/9/2024 7:05"]),
    "time": (format_all(TIMESTAMPS[:12], "%H:%M"), (), ["1:30 PM", "03:00:00.5+09:00"]),
}  # fmt: skip
CASES = {
    **{f"category: {name}": case for name, case in CATEGORY_CASES.items()},
    **ORDERED_CASES,
}


@pytest.mark.parametrize("name", CASES)
def test_text_and_imported_files_give_the_native_labels(
    train, database, tmp_path, name
):
    cells, options, probes = CASES[name]
    rows = create_rows(cells)
    model = train(rows, *CART, *options)
    assert_native_labels(model, database, cells + probes)
    database.import_csv(tmp_path / "train.csv")
    for sql in model.list_queries(database.engine):
        assert database.get_predictions(sql) == model.predict_labels(rows)


@pytest.mark.parametrize("name", CATEGORY_CASES)
@pytest.mark.parametrize("kind", [CART, ("--model", "id3")])
def test_onnx_matches_categories(train, tmp_path, name, kind):
    cells, options, probes = CATEGORY_CASES[name]
    rows = create_rows(cells)
    model = train(rows, *kind, *options)
    probes = create_probes(cells + probes)
    labels, _ = model.run_onnx(pd.DataFrame(probes))
    assert labels.tolist() == model.predict_labels(probes)
    labels, _ = model.run_onnx(
        pd.read_csv(tmp_path / "train.csv", keep_default_na=False)
    )
    assert labels.tolist() == model.predict_labels(rows)


@pytest.mark.parametrize("name", ["declared", "date marker"])
def test_onnx_applies_markers_by_value(train, name):
    cells, options, _ = ORDERED_CASES[name]
    model = train(create_rows(cells), *CART, *options)
    probes = create_probes([cell for cell in cells if cell and "(" not in cell])
    labels, _ = model.run_onnx(pd.DataFrame(probes))
    assert labels.tolist() == model.predict_labels(probes)


# Cells that an export may reject, but must not misread.
AMBIGUOUS_CELLS = {
    "plain": ["1,234.5", "12 kg", "1-2", "--5", "1e", "1.2.3", "0x10", "−5", "１２", "\t12", "abc"],
    "thousands": ["1,5", "1,2345", "0,123", "1.5,000", "12,34", "1,,234"],
    "money": ["1$2", "€80", "$$5", "-$-5"],
    "day first": ["31/02/2000", "January 5, 2000", "2000Q1", "12/13/2000", "20000105", "2000-13-01"],
    "time": ["25:00", "10:00-11:00", "2000-01-01", "10:5"],
    "category: spellings": ["E\u0301vry", "ｒｅｄ", "red\u200b", "\tred", "New\u00a0York", "NA\t"],
    "category: numbers": ["1,234", "1 234", "7e0", "７", "−3"],
    "category: dates": ["13 Jan 2024", "2024/01/15"],
}  # fmt: skip


def predict_or_reject(model, cell):
    """The native label in a list, or None if `arboret predict` rejects the cell."""
    try:
        return model.predict_labels(create_probes([cell]))
    except AssertionError:
        return None


@pytest.mark.parametrize("name", AMBIGUOUS_CELLS)
def test_other_text_gives_the_native_label_or_fails(train, database, name):
    cells, options, _ = CASES[name]
    model = train(create_rows(cells), *CART, *options)
    queries = model.list_queries(database.engine)
    for cell in AMBIGUOUS_CELLS[name]:
        database.create_table({"x": "TEXT"}, [[cell]])
        for sql in queries:
            try:
                labels = database.get_predictions(sql)
            except QUERY_ERRORS:
                continue
            assert labels == predict_or_reject(model, cell), cell


@pytest.mark.parametrize("name", [name for name in AMBIGUOUS_CELLS if ":" in name])
def test_other_categories_give_the_native_label_or_fail_in_onnx(train, name):
    cells, options, _ = CASES[name]
    model = train(create_rows(cells), *CART, *options)
    for cell in AMBIGUOUS_CELLS[name]:
        try:
            labels, _ = model.run_onnx(pd.DataFrame(create_probes([cell])))
        except ONNX_ERRORS as error:
            assert 'cannot match a value of "x"' in str(error)
        else:
            assert labels.tolist() == predict_or_reject(model, cell), cell


def test_a_dialect_names_the_column_and_value_that_fail(train, database):
    model = train(create_rows(NUMBERS), *CART)
    database.create_table({"x": "TEXT"}, [["twelve"]])
    with pytest.raises(QUERY_ERRORS, match='cannot read this value of "x": twelve'):
        database.run_query(model.export_sql("--dialect", database.engine))


def test_a_decimal_comma_applies_to_text_but_not_to_typed_numbers(train, database):
    cells = ["1,1", "1,3", "2.500,5", "1.200", "-0,75", "900"]
    sql = train(create_rows(cells), *CART).export_sql("--dialect", database.engine)
    database.create_table({"x": "TEXT"}, [[cell] for cell in cells])
    assert database.get_predictions(sql) == [f"c{index}" for index in range(6)]
    database.create_table({"x": "DECIMAL(8,3)"}, [[1.125], [1200], [2500.5]])
    assert database.get_predictions(sql) == ["c0", "c3", "c2"]


def test_two_digit_years_keep_their_century(train, database):
    cells = ["1/20/55", "6/20/75", "6/25/99", "3/14/62"]
    assert_native_labels(train(create_rows(cells), *CART), database, cells)


@pytest.mark.parametrize("column_type", ["INTEGER", "DOUBLE PRECISION", "DECIMAL(7,2)"])
def test_typed_numbers_match_categories_and_markers(train, database, column_type):
    cells = ["01234", "7", "7", "7", "0", "-999"]
    stored = [1234, 7, 0, -999, 8, None]
    for options in [("--categorical", "x"), ()]:
        model = train(create_rows(cells), *CART, "--missing=-999", *options)
        probes = ["01234", "7", "0", "", "8", ""]
        assert_native_labels(model, database, probes, column_type, stored)


def test_typed_booleans_match_among_other_categories(train, database, tmp_path):
    model = train(create_rows(["yes", "no", "maybe", "maybe", "maybe"]), *CART)
    database.import_csv(write_rows(tmp_path / "new.csv", create_probes(["yes", "no"])))
    for sql in model.list_queries(database.engine):
        assert database.get_predictions(sql) == ["c0", "c1"]
    assert model.predict_labels(create_probes(["true", "false"])) == ["c0", "c1"]


@pytest.mark.parametrize("cells", [["f", "t"], ["No", "Yes"], ["n", "y"], ["0", "1"]])
def test_typed_booleans_match_every_spelling(train, database, cells):
    model = train(create_rows(cells), *CART, "--categorical", "x")
    assert_native_labels(model, database, cells, "BOOLEAN", [False, True])


def test_a_collation_does_not_merge_categories(train, database):
    cells = ["AA", "Aa", "aa"]
    model = train(create_rows(cells), *CART, "--categorical", "x")
    if database.engine == "postgres":
        options = "provider = icu, locale = 'und-u-ks-level2', deterministic = false"
        database.run_query(f"CREATE COLLATION nocase ({options})")
    database.create_table({"x": "TEXT COLLATE NOCASE"}, [[cell] for cell in cells])
    portable, specific = model.list_queries(database.engine)
    assert database.get_predictions(specific) == ["c0", "c1", "c2"]
    if database.engine == "sqlite":
        assert database.get_predictions(portable) == ["c0", "c1", "c2"]
    else:
        with pytest.raises(QUERY_ERRORS, match="collation"):
            database.run_query(portable)


@pytest.mark.parametrize("engine", ["duckdb", "postgres"])
@pytest.mark.parametrize(
    "time_zone", ["Asia/Tokyo", "America/New_York", "Asia/Kolkata"]
)
@pytest.mark.parametrize("column_type", ["TIMESTAMPTZ", "TIMESTAMP"])
def test_timestamps_ignore_the_session_time_zone(train, engine, time_zone, column_type):
    # The range includes the start of daylight saving time in New York.
    offset = timezone(timedelta(hours=2))
    cells = [timestamp.astimezone(offset).isoformat() for timestamp in TIMESTAMPS]
    if column_type == "TIMESTAMP":
        cells = [cell.removesuffix("+02:00") for cell in cells]
    model = train(create_rows(cells), *CART)
    with connect(engine, time_zone) as database:
        assert_native_labels(model, database, cells, column_type)


def test_the_date_style_of_postgres_does_not_swap_day_and_month(train, tmp_path):
    cells = ["01/02/2024", "02/01/2024", "20/03/2024"]
    portable, specific = train(create_rows(cells), *CART).list_queries("postgres")
    path = write_rows(
        tmp_path / "typed.csv", create_probes(["2024-02-01", "2024-01-02"])
    )
    with connect("postgres") as database:
        database.import_csv(path)
        database.run_query("SET DateStyle = 'SQL, MDY'")
        assert database.get_predictions(specific) == ["c0", "c1"]
        with pytest.raises(QUERY_ERRORS, match="cannot read"):
            database.run_query(portable)


def test_a_forest_of_every_column_type(train, database, tmp_path):
    """It has the most layers, which SQLite's parser must hold inside another query."""
    generator = random.Random(8)
    columns = {
        "day": CASES["date marker"][0],
        "price": CASES["money"][0],
        "number": CASES["declared"][0],
        "code": ["01234", "7", "2.5", "x", "Évry", ""],
        "member": ["t", "f"],
        "y": ["a", "b", "c"],
    }
    rows = [
        {name: generator.choice(cells) for name, cells in columns.items()}
        for _ in range(400)
    ]
    markers = ["1900-01-01", "-999", "9 (no answer)"]
    options = [f"--missing={marker}" for marker in markers]
    model = train(rows, "--trees", 3, "--categorical", "code", *options)
    database.import_csv(tmp_path / "train.csv")
    for sql in model.list_queries(database.engine):
        labels = database.get_predictions(f"SELECT prediction FROM ({sql}) AS result")
        assert labels == model.predict_labels(rows)


@pytest.mark.parametrize("name", ["shop-forest", "shop-id3"])
def test_a_format_1_model_sends_unknown_categories_with_missing_values(
    arboret, tmp_path, name
):
    directory = Path(__file__).parents[2] / "cli/tests/models"
    path = shutil.copy(directory / f"{name}.model", tmp_path)
    model = ExportedModel.export(arboret, Path(path))
    rows = read_rows(directory / "shops.csv")[:30]
    names = [name for name, is_text in model.get_categorical_flags().items() if is_text]
    model.assert_matches_native(
        [row | {name: "unseen"} for row in rows for name in names]
    )
