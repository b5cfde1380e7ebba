"""Each column is read by its values, whichever library holds it."""

import datetime
import decimal
import enum
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import tree as sklearn_tree

import arboret

pytestmark = pytest.mark.filterwarnings("error")

DAYS = [datetime.date(2024, 1, day) for day in range(1, 9)]
TIMES = [datetime.datetime.combine(DAYS[0], datetime.time(hour)) for hour in range(1, 9)]
LABELS = [0, 0, 0, 0, 1, 1, 1, 1]


def fit_tree(X, y, **parameters):
    return arboret.DecisionTreeClassifier(**parameters).fit(X, y)


def get_types(estimator):
    return [column_type for _, column_type in estimator._model.features]


def list_tables(values):
    """One column of Python objects in each container."""
    objects = np.array(values, object).reshape(-1, 1)
    frames = [pd.DataFrame({"x0": values}), pd.DataFrame(objects, columns=["x0"], dtype=object)]
    frames += [pl.DataFrame({"x0": values}), pa.table({"x0": values})]
    frames.append(pa.concat_tables([frames[-1][:3], frames[-1][3:]]))
    frames.append(frames[-2].to_pandas(types_mapper=pd.ArrowDtype))
    return [*frames, frames[3].to_batches()[0], objects, objects.tolist()]


@pytest.mark.parametrize(
    ("values", "column_type", "threshold"),
    [
        (["5", "20", "30", "40", "60", "70", "100", None], "number", 50),
        ([decimal.Decimal(f"{n}.5") for n in range(7)] + [None], "number", 4),
        ([datetime.timedelta(minutes=n) for n in range(7)] + [None], "number", 210),
        ([*DAYS[:7], None], "date", 19726.5),
        ([day.isoformat() for day in DAYS[:7]] + [None], "date", 19726.5),
        ([*TIMES[:7], None], "date and time", 19723 * 86400 + 4.5 * 3600),
        (
            [time.replace(tzinfo=datetime.UTC) for time in TIMES[:7]] + [None],
            "date and time",
            19723 * 86400 + 4.5 * 3600,
        ),
        ([time.time() for time in TIMES[:7]] + [None], "time of day", 4.5 * 3600),
        ([False] * 4 + [True] * 3 + [None], "boolean", 0.5),
        (["no"] * 4 + ["yes"] * 3 + [None], "boolean", 0.5),
    ],
)
def test_every_container_gives_the_same_model(values, column_type, threshold, tmp_path):
    tables, files = list_tables(values), set()
    for table in tables:
        tree = fit_tree(table, LABELS, random_state=0)
        assert (get_types(tree), tree.tree_.threshold[0]) == ([column_type], threshold)
        tree.save(tmp_path / "model")
        files.add((tmp_path / "model").read_bytes())
    assert len(files) == 1
    for table in tables:
        assert list(arboret.load(tmp_path / "model").predict(table)) == LABELS


@pytest.mark.parametrize("dtype", ["U", "S", "T", object])
def test_numbers_as_text_match_scikit_learn(dtype):
    X, y = np.array([["20"], ["30"], ["60"], ["70"]]), [1, 1, 5, 5]
    new_rows = np.array([["25"], ["44"], ["46"], ["100"]])
    expected = sklearn_tree.DecisionTreeRegressor().fit(X, y).predict(new_rows)
    tree = arboret.DecisionTreeRegressor().fit(X.astype(dtype), y)
    assert_array_equal(tree.predict(new_rows.astype(dtype)), expected)


def test_a_list_keeps_each_value_type():
    X = [[np.float32(0.1), "a", True], [np.float32(0.2), "b", False]]
    tree = fit_tree(X, [0, 1])
    assert get_types(tree) == ["number", "category", "boolean"]
    assert tree.tree_.threshold[0] == (float(X[0][0]) + float(X[1][0])) / 2


@pytest.mark.parametrize("unit", ["D", "h", "s", "ms", "us", "ns"])
def test_datetime_arrays_are_read_in_their_unit(unit):
    X = pd.DataFrame({"x0": pd.to_datetime([*DAYS[:7], None]) + pd.Timedelta(hours=1)})
    tree = fit_tree(X.to_numpy(), LABELS)
    assert list(tree.predict(X.to_numpy().astype(f"M8[{unit}]"))) == LABELS
    durations = np.arange(8).astype("m8[D]").reshape(-1, 1)
    tree = fit_tree(durations.astype(f"m8[{unit}]"), LABELS)
    assert tree.tree_.threshold[0] == 3.5 * 86400


def test_plain_numbers_are_not_dates():
    X = np.array(TIMES, "M8[us]").reshape(-1, 1)
    with pytest.raises(ValueError, match="is not a date and time.*pd.to_datetime"):
        fit_tree(X, LABELS).predict(X.astype(float))


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, lambda f: f.astype("O")])
def test_a_time_zone_mismatch_warns(convert):
    naive = pd.DataFrame({"time": TIMES})
    zoned = naive.assign(time=naive.time.dt.tz_localize("Asia/Tokyo"))
    tree = fit_tree(convert(zoned), LABELS)
    assert list(tree.predict(zoned.assign(time=zoned.time.dt.tz_convert("UTC")))) == LABELS
    with pytest.warns(arboret.DataWarning, match="had a time zone in training"):
        tree.predict(convert(naive))


def test_ordered_categories_keep_their_order():
    order, values = ["low", "mid", "high"], ["high", "low", "mid", "low"]
    ordered = pd.DataFrame({"x": pd.Categorical(values, order, ordered=True)})
    enumerated = pl.DataFrame({"x": values}, {"x": pl.Enum(order)})
    trees = [fit_tree(X, [1, 0, 0, 0]) for X in (ordered, enumerated, pa.table(ordered))]
    plain = pd.DataFrame({"x": values})
    trees.append(fit_tree(plain, [1, 0, 0, 0], categorical_features={"x": order}))
    for tree in trees:
        assert (get_types(tree), tree.tree_.threshold[0]) == (["ordered category"], 1.5)
        assert list(tree.predict(plain)) == [1, 0, 0, 0]


@pytest.mark.parametrize("kind", [arboret.DecisionTreeClassifier, arboret.ID3Classifier])
@pytest.mark.parametrize("missing_label", [0, 1, 2])
def test_tree_arrays_route_booleans_as_numbers(kind, missing_label):
    values = [False, False, True, True, True, None]
    X = pd.DataFrame({"x": pd.array(values, "boolean")})
    tree = kind().fit(X, [0, 0, 1, 1, 1, missing_label])
    nodes = tree.tree_
    for value, leaf in zip(values, tree.apply(X), strict=True):
        node = 0
        while nodes.feature[node] >= 0:
            is_missing_left = nodes.missing_go_to_left[node]
            is_left = is_missing_left if value is None else value <= nodes.threshold[node]
            node = (nodes.children_left if is_left else nodes.children_right)[node]
        assert node == leaf
    assert tree.partial_dependence(X, "x").grid.tolist() == [False, True]


def test_any_nonzero_byte_is_true():
    X = np.array([[0], [255], [1], [2]], np.uint8).view(bool)
    for training in (X, X.view(np.uint8).clip(0, 1), pd.DataFrame(X)):
        tree = fit_tree(training, [0, 1, 1, 1])
        assert tree.tree_.threshold[0] == 0.5
        assert list(tree.predict(X)) == list(tree.predict(pd.DataFrame(X))) == [0, 1, 1, 1]


@pytest.mark.parametrize(
    "features", [["b"], [1], [False, True], np.array([False, True]), {"b": None}]
)
def test_categorical_features(features):
    X = pd.DataFrame({"a": ["1", "2", "3"], "b": [10, 20, 30]})
    assert get_types(fit_tree(X, [0, 1, 0])) == ["number", "number"]
    tree = fit_tree(X, [0, 1, 0], categorical_features=features)
    assert (get_types(tree), tree.get_n_leaves()) == (["number", "category"], 2)


def test_categorical_features_of_arrays_and_dtypes():
    X = np.array([[0.1], [0.2], [0.3]], np.float32)
    tree = fit_tree(X, [0, 1, 0], categorical_features=[0])
    assert (tree.get_n_leaves(), list(tree.predict([[0.1], [0.2]]))) == (2, [0, 1])
    frame = pd.DataFrame({"a": pd.Categorical([1, 2, 3])})
    assert get_types(fit_tree(frame, [0, 1, 0])) == ["category"]
    assert get_types(fit_tree(frame, [0, 1, 0], categorical_features=None)) == ["number"]


@pytest.mark.parametrize("features", ["a", ["c"], [2], [-1], [True], [0.5], 1])
def test_invalid_categorical_features(features):
    with pytest.raises(ValueError, match="categorical_features"):
        fit_tree(pd.DataFrame({"a": [1], "b": [2]}), [0], categorical_features=features)


@pytest.mark.parametrize(
    "column",
    [
        pa.array([2**53 + 1, 2**53 + 2, 2**53]),
        pa.array([2**64 - 1, 2**64 - 2, 2**64 - 3], pa.uint64()),
        pa.array(["a", "b", "c"], pa.string_view()),
        pa.array([decimal.Decimal(f"{10**20 + n}.25") for n in range(3)]),
    ],
    ids=lambda column: str(column.type),
)
def test_categories_keep_every_digit(column):
    table = pa.table({"x": column})
    tree = fit_tree(table, [0, 1, 2], categorical_features=["x"])
    for X in (table, pl.from_arrow(table), pd.DataFrame({"x": column.to_pylist()})):
        assert list(tree.predict(X)) == [0, 1, 2]
    assert fit_tree(table, [0, 0, 0]).n_features_in_ == 1


def test_other_dtypes():
    Colour = enum.Enum("Colour", "RED BLUE")
    X = pd.DataFrame(
        {
            "period": pd.period_range("2024-01", periods=2, freq="M"),
            "sparse": pd.arrays.SparseArray([0.0, 1.0]),
            "bin": pd.cut([1, 9], 2),
            "enum": list(Colour),
            "nullable": pd.array([1, None], "UInt8"),
        }
    )
    types = ["date", "number", "ordered category", "category", "number"]
    assert get_types(fit_tree(X, [0, 1])) == types
    X = pl.DataFrame({"a": [None, None], "b": pl.Series([1, 2], dtype=pl.Int128)})
    assert list(fit_tree(X, [0, 1]).predict(X)) == [0, 1]


@pytest.mark.parametrize("create_table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_nested_columns_are_rejected_by_name(create_table):
    with pytest.raises(TypeError, match='column "lists"'):
        fit_tree(create_table({"lists": [[1], [2]]}), [0, 1])


def test_all_faulty_columns_are_listed_with_python_remedies():
    X = pd.DataFrame(
        {
            "mixed": [*map(str, range(19)), "ten"],
            "day": ["01/02/2024", "03/04/2024"] * 10,
            "unit": ["5 kg", "6 lb", "7 kg", "8 kg"] * 5,
        }
    )
    with pytest.raises(ValueError) as caught:
        fit_tree(X, [0, 1] * 10)
    mixed, day, unit = str(caught.value).splitlines()
    assert '"mixed", row 19' in mixed and "categorical_features=" in mixed
    assert '"day"' in day and "pd.to_datetime" in day
    assert '"unit"' in unit and "--" not in str(caught.value)


def test_codes_for_categories_warn_with_column_count_and_examples():
    tree = fit_tree([["a"], ["b"], ["c"]], [0, 1, 2])
    with pytest.warns(arboret.DataWarning) as caught:
        tree.predict(np.array([[0.0], [1], [2], [2]]))
    [warning] = (item.message for item in caught)
    assert (warning.column, warning.row_count, warning.examples) == ("x0", 4, ["0", "1", "2"])
    assert caught[0].filename == __file__


def test_training_notes_are_warnings():
    X = pd.DataFrame(
        {
            "licence": ["GPL", "Gpl", "MIT", "MIT"],
            "size": ["1", "-", "3", "4"],
            "rate": ["8.9%", "1%", "2%", "3%"],
            "id": [1, 2, 3, 4],
        }
    )
    with pytest.warns(arboret.DataWarning) as caught:
        tree = fit_tree(X, [0, 1, 0, 1])
    assert [item.message.column for item in caught] == ["licence", "size", "rate"]
    assert get_types(tree) == ["category", "number", "number", "number"]


def test_a_regression_target_may_be_text_but_not_missing():
    X = [[0], [1], [2]]
    assert_allclose(arboret.DecisionTreeRegressor().fit(X, ["1.5", "2", "30"]).predict(X)[0], 1.5)
    with pytest.raises(ValueError, match="the target is missing in row 1"):
        arboret.DecisionTreeRegressor().fit(X, ["1.5", "-", "30"])


def test_missing_markers():
    X, y = np.array([[1.0], [2], [3], [-999]]), [0, 1, 1, 1]
    for training in (X, X.astype(int), pd.DataFrame(X)):
        tree = fit_tree(training, y, missing_values=-999)
        assert list(tree.predict([[-999], [np.nan], [-998]])) == [1, 1, 0]
    assert X[3, 0] == -999
    X = pd.DataFrame({"x": ["?", None, "word"]})
    assert fit_tree(X, [0, 1, 2]).get_n_leaves() == 2
    assert fit_tree(X, [0, 1, 2], non_missing_values="?").get_n_leaves() == 3


def test_pandas_works_without_pyarrow():
    program = """
import sys
sys.modules["pyarrow"] = None
import arboret, pandas as pd
X = pd.DataFrame({"a": ["x", "y", None], "b": pd.Categorical(["p", "q", "p"])})
print(*arboret.DecisionTreeClassifier().fit(X, [0, 1, 2]).predict(X))
"""
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"0", b"1", b"2"]
