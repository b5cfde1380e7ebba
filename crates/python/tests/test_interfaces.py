"""One table gives one model through every interface, and that model gives one answer."""

import csv
import datetime as dt
import json
import random
import zoneinfo

import engines
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

import arboret

pytestmark = pytest.mark.filterwarnings("ignore::arboret.DataWarning")

FILES = ("csv", "parquet", "xlsx")
FRAMES = ("pandas", "polars", "arrow")
SIZES = ["small", "medium", "large", "huge"]
ZONE = zoneinfo.ZoneInfo("America/New_York")
START = dt.datetime(2024, 3, 1)
TYPES = {
    "float": pa.float64(),
    "integer": pa.int64(),
    "marked": pa.int64(),
    "boolean": pa.bool_(),
    "category": pa.string(),
    "code": pa.string(),
    "size": pa.string(),
    "date": pa.date32(),
    "naive": pa.timestamp("us"),
    "zoned": pa.timestamp("us", ZONE.key),
    "time": pa.time64("us"),
    "rate": pa.string(),
}


def create_row(generator, has_unknown):
    """A value of every column type. One in ten is missing."""

    def choose(known, unknown):
        return unknown if has_unknown and generator.random() < 0.2 else generator.choice(known)

    def draw_time():
        return START + dt.timedelta(seconds=generator.randrange(30 * 86_400))

    row = {
        "float": round(generator.gauss(0, 100), 4),
        "integer": generator.randrange(-5, 20),
        "marked": generator.choice([-999, 1, 2, 3, 4]),
        "boolean": generator.random() < 0.4,
        "category": choose(["red", "dark blue", "grün", "it's", 'a "b", c'], "violet"),
        "code": choose(["01234", "7", "20095", "00501"], "99999"),
        "size": choose(SIZES, "giant"),
        "date": draw_time().date(),
        "naive": draw_time(),
        "zoned": draw_time().replace(tzinfo=dt.UTC).astimezone(ZONE),
        "time": draw_time().time(),
        "rate": f"{generator.randrange(400) / 8}%",
    }
    return {name: None if generator.random() < 0.1 else value for name, value in row.items()}


def format_cell(value, boolean_words):
    if isinstance(value, bool):
        return boolean_words[value]
    return "" if value is None else str(value)


class Forms:
    """One table in every form, each with that form's own types."""

    def __init__(self, rows, directory, generator):
        directory.mkdir()
        self.paths = {form: directory / f"table.{form}" for form in FILES}
        table = pa.Table.from_pylist(rows, pa.schema(TYPES | {"y": pa.scalar(rows[0]["y"]).type}))
        pq.write_table(table, self.paths["parquet"])

        words = generator.choice([("FALSE", "TRUE"), ("f", "t"), ("no", "yes"), ("False", "True")])
        with self.paths["csv"].open("w", newline="", encoding="utf-8") as file:
            cells = [[format_cell(value, words) for value in row.values()] for row in rows]
            csv.writer(file).writerows([table.column_names, *cells])

        workbook = openpyxl.Workbook()
        workbook.active.append(table.column_names)
        for row in rows:
            # A workbook has no type for a timestamp with a zone.
            zoned = row["zoned"] and row["zoned"].isoformat()
            workbook.active.append(list((row | {"zoned": zoned}).values()))
        workbook.save(self.paths["xlsx"])

        self.y = np.array([row["y"] for row in rows])
        features = table.drop_columns("y")
        self.frames = {
            "arrow": features,
            "pandas": features.to_pandas(),
            "polars": pl.from_arrow(features),
        }


def create_tables(seed, is_regression, directory):
    """A training table, and a test table that has unknown categories."""
    generator = random.Random(seed)
    tables = []
    for name, row_count in [("train", 120), ("test", 60)]:
        rows = [create_row(generator, name == "test") for _ in range(row_count)]
        for row in rows:
            row["y"] = round(generator.random(), 6) if is_regression else generator.choice("abc")
        tables.append(Forms(rows, directory / name, generator))
    return tables


def train(form, table, is_regression, seed, path, command_line):
    if form in FILES:
        flags = ["--missing", -999, "--categorical", "code", "--ordinal", f"size={','.join(SIZES)}"]
        arguments = ["--target", "y", "--trees", 6, "--max-features", 4, "--seed", seed, "-o", path]
        arguments += ["--many-levels", 16, "--shrinkage", "none"]
        command_line("train", table.paths[form], *flags, *arguments)
        return
    estimator = arboret.RandomForestRegressor if is_regression else arboret.RandomForestClassifier
    declared = {"code": None, "size": SIZES}
    forest = estimator(
        6, max_features=4, random_state=seed, missing_values=-999, categorical_features=declared
    ).set_params(many_levels=16)
    forest.fit(table.frames[form], table.y).save(path)


def predict_everywhere(path, table, command_line, dialect):
    """The predictions of a model file, by interface."""
    model, predictions = arboret.load(path), {}
    for form in FILES:
        _, *lines = command_line("predict", path, table.paths[form]).splitlines()
        predictions[form] = np.array(lines, table.y.dtype)
    for form in FRAMES:
        predictions[form] = model.predict(table.frames[form])
    predictions["pd.read_csv"] = model.predict(pd.read_csv(table.paths["csv"]))
    predictions["to_numpy"] = model.predict(table.frames["pandas"].to_numpy())
    query = model.export("sql", dialect=dialect)
    predictions[dialect] = engines.predict_csv(dialect, query, table.paths["csv"])

    kinds = {field["name"]: field["kind"] for field in json.loads(model.export("json"))["features"]}
    frame = table.frames["pandas"]
    numbers = frame.assign(rate=frame["rate"].str.rstrip("%").astype(float))
    predictions["onnx"] = engines.run_onnx(model.export("onnx"), numbers, kinds)[0]
    return predictions


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("dialect", engines.DATABASES)
@pytest.mark.parametrize("is_regression", [False, True])
def test_every_interface_trains_and_predicts_alike(is_regression, dialect, tmp_path, command_line):
    seed = 2 * engines.DATABASES.index(dialect) + is_regression
    training, test = create_tables(seed, is_regression, tmp_path)
    expected = None
    for form in FILES + FRAMES:
        path = tmp_path / f"{form}.arboret"
        train(form, training, is_regression, seed, path, command_line)
        # The target is noise and `many_levels` corrects no gain, so the trees test every column.
        assert (arboret.load(path).feature_importances_ > 0).all()
        for interface, actual in predict_everywhere(path, test, command_line, dialect).items():
            expected = list(actual) if expected is None else expected
            assert_array_equal(list(actual), expected, f"trained on {form}, run in {interface}")
    assert len(set(expected)) >= 3
