"""Frames are encoded directly from their buffers, with the results of the general encoder.

The reference is a frame of Python objects, which never takes the direct path.
"""

import copy
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

import arboret

pytestmark = pytest.mark.filterwarnings("error")

WORDS = ["red", "green", "blue", "a name of more than twelve bytes", "café", "7", "1.5"]
#: Unknown categories, missing markers, and other spellings of `WORDS`.
OTHER_WORDS = ["pink", "grey", "teal", "tan", "?", "", " NA", " red", "BLUE", "cafe\u0301", "7.0"]


def create_frame(row_count, seed, has_other_values=False):
    """A column of each dtype, most of them with nulls."""
    random = np.random.default_rng(seed)

    def draw(values):
        return [values[index] for index in random.integers(len(values), size=row_count)]

    def draw_integers(dtype):
        return random.integers(100, size=row_count).astype(dtype)

    words = [*WORDS, None, *(OTHER_WORDS if has_other_values else [])]
    codes = [1, 2, 30, -4, 2**53 + 1, *([5, 2**53] if has_other_values else [])]
    floats = [0.0, 1.0, 2.5, 2.0**30, np.nan, *([-0.0, 3.0, np.inf] if has_other_values else [])]
    times = pd.Series(pd.to_datetime(draw([0, 10**5, 10**6, None]), unit="s"))
    columns = {dtype: draw_integers(dtype) for dtype in ["i1", "i2", "i4", "i8", "u1", "u8"]}
    return pd.DataFrame(
        columns
        | {
            "f4": random.normal(size=row_count).astype("f4"),
            "f8": draw([0.1, -999.0, 3.5, np.nan]),
            "nullable_integer": pd.array(draw([1, 5, -999, None]), "Int16"),
            "nullable_float": pd.array(draw([0.5, 1.5, None]), "Float64"),
            "boolean": draw([False, True]),
            "nullable_boolean": pd.array(draw([False, True, None]), "boolean"),
            "time": times,
            "zoned_time": times.dt.tz_localize("Asia/Tokyo"),
            "duration": pd.to_timedelta(draw([1, 60, None]), unit="s"),
            "number_text": pd.array(draw(["1", "2.5", None]), "string[pyarrow]"),
            "text": pd.array(draw(words), "string[pyarrow]"),
            "python_text": pd.array(draw(words), "string[python]"),
            "category": pd.Categorical(draw(words)),
            "object_category": pd.Categorical(pd.Series(draw(words), dtype=object)),
            "ordered": pd.Categorical(draw([*WORDS, None]), WORDS, ordered=True),
            "integer_category": pd.Categorical(draw(codes)),
            "time_category": pd.Categorical(times),
            "integer_code": draw(codes),
            "f8_code": draw(floats),
            "f4_code": np.array(draw(floats), "f4"),
        }
    )


def convert_to_objects(frame):
    """Each value as a Python object. A `float32` keeps its type, which determines its digits."""
    columns = {name: np.array(list(series.array), object) for name, series in frame.items()}
    return pd.DataFrame(columns, dtype=object)


def convert_to_arrow(frame):
    return pa.Table.from_pandas(frame, preserve_index=False)


def split_into_chunks(table):
    return pa.concat_tables([table[:3], table[3:3], table[3:]])


CONTAINERS = {
    "pandas": lambda frame: frame,
    "pandas_arrow": lambda frame: convert_to_arrow(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "arrow": convert_to_arrow,
    "arrow_chunks": lambda frame: split_into_chunks(convert_to_arrow(frame)),
    "polars": lambda frame: pl.from_arrow(decode_dictionaries(convert_to_arrow(frame))),
    "polars_chunks": lambda frame: pl.from_arrow(
        split_into_chunks(decode_dictionaries(convert_to_arrow(frame))), rechunk=False
    ),
}


def decode_dictionaries(table):
    """polars has categories only of text."""
    for name in ["integer_category", "time_category"]:
        column = table[name].cast(table[name].type.value_type)
        table = table.set_column(table.schema.get_field_index(name), name, column)
    return table


def fit_forest(frame, **parameters):
    """A forest on a random target, so that its leaves depend on every feature."""
    y = np.random.default_rng(0).normal(size=len(frame))
    return arboret.ExtraTreesRegressor(8, n_jobs=2, random_state=0, **parameters).fit(frame, y)


def predict_with_warnings(model, X):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        predictions = model.predict(X)
    return predictions, [item.message for item in caught]


@pytest.fixture(scope="module", params=[None, [-999, 30, "green"]], ids=["plain", "markers"])
def forest(request):
    declared = ["integer_code", "f8_code", "f4_code"]
    frame = create_frame(500, seed=0)
    return fit_forest(frame, categorical_features=declared, missing_values=request.param)


@pytest.mark.parametrize("has_other_values", [False, True])
@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_and_slice_matches_objects(forest, container, has_other_values):
    frame = create_frame(400, seed=1, has_other_values=has_other_values)
    X, objects = CONTAINERS[container](frame), convert_to_objects(frame)
    for rows in [slice(0, 400), slice(13, 300), slice(1, 6), slice(7, 8), slice(399, 400)]:
        actual, actual_warnings = predict_with_warnings(forest, X[rows])
        expected, expected_warnings = predict_with_warnings(forest, objects[rows])
        assert_array_equal(actual, expected)
        for warning, reference in zip(actual_warnings, expected_warnings, strict=True):
            assert (warning.column, warning.row_count) == (reference.column, reference.row_count)
            # The examples of a category dtype follow its order, not that of the rows.
            assert "category" in warning.column or str(warning) == str(reference)
        assert len(actual) < 400 or bool(actual_warnings) == has_other_values


@pytest.mark.parametrize("container", ["pandas", "arrow_chunks", "polars"])
def test_columns_of_several_blocks_match_their_rows(forest, container):
    frame = create_frame(200, seed=2, has_other_values=True)
    rows = np.random.default_rng(0).integers(len(frame), size=35_000)
    expected, _ = predict_with_warnings(forest, convert_to_objects(frame))
    actual, _ = predict_with_warnings(forest, CONTAINERS[container](frame.iloc[rows]))
    assert_array_equal(actual, expected[rows])


def test_strided_and_empty_frames(forest):
    frame = create_frame(100, seed=3)
    assert_array_equal(forest.predict(frame[::-3]), forest.predict(frame)[::-3])
    for convert in CONTAINERS.values():
        assert forest.predict(convert(frame)[:0]).shape == (0,)


def test_pandas_without_its_private_accessor(forest, monkeypatch):
    frame = create_frame(50, seed=4)
    expected = forest.predict(frame)
    monkeypatch.setattr(pd.DataFrame, "_get_column_array", None)
    assert_array_equal(forest.predict(frame), expected)


@pytest.mark.parametrize("chunk_rows", [6, 2])
def test_examples_of_unknown_categories_follow_the_dictionary(chunk_rows):
    model = fit_forest(pd.DataFrame({"x": ["red", "blue"]}))
    frame = pd.DataFrame({"x": pd.Categorical([*"dcbd", "red", "a"], [*"zabcd", "red"])})
    table = pa.Table.from_batches(pa.table(frame).to_batches(chunk_rows))
    for X in (frame, table):
        _, [warning] = predict_with_warnings(model, X)
        assert (warning.row_count, warning.examples) == (5, ["a", "b", "c"])


def test_a_directly_encoded_column_determines_the_decimal_mark():
    training = pd.DataFrame({"code": ["1,5", "2,5", "other"], "size": [1.0, 500, 2000]})
    training = pd.concat([training.assign(code=code) for code in training.code])
    tree = arboret.DecisionTreeRegressor(categorical_features=["code"]).fit(training, [0, 1, 2] * 3)
    columns = {"code": ["1,5", "2,5"], "size": ["1,999", "1,999"]}
    for X in (pd.DataFrame(columns, dtype=object), pl.DataFrame(columns), pa.table(columns)):
        assert list(tree.predict(X)) == [0, 0]


@pytest.mark.parametrize("categories", [np.arange(300), np.arange(300).astype(str).astype(object)])
def test_one_row_of_many_categories(categories):
    frame = pd.DataFrame({"x": pd.Categorical.from_codes(range(-1, 300), categories[::-1])})
    tree = arboret.DecisionTreeRegressor().fit(frame, range(301))
    for X in (frame, pa.table(frame)):
        assert [tree.predict(X[row : row + 1])[0] for row in (0, 1, 170, 300)] == [0, 1, 170, 300]


@pytest.fixture
def small_frame():
    return pd.DataFrame({"a": [0.0, 0, 1, 1], "b": pd.Categorical([*"xyxy"]), "c": [*"pppp"]})


@pytest.fixture
def tree(small_frame):
    return arboret.DecisionTreeRegressor().fit(small_frame, [0, 1, 2, 3])


def test_changes_to_a_frame_are_seen(tree, small_frame):
    assert list(tree.predict(small_frame)) == [0, 1, 2, 3]
    small_frame.loc[0, ["a", "b"]] = [1.0, "y"]
    assert list(tree.predict(small_frame)) == [3, 1, 2, 3]
    small_frame["b"] = small_frame["b"].cat.rename_categories(["y", "x"])
    assert list(tree.predict(small_frame)) == [2, 0, 3, 2]
    small_frame.loc[1, "c"] = "q"
    with pytest.warns(arboret.DataWarning, match='"c" has unknown categories in 1 row'):
        tree.predict(small_frame)
    small_frame.columns = ["b", "a", "c"]
    with pytest.raises(ValueError, match="same order"):
        tree.predict(small_frame)
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        tree.predict(small_frame[:1].set_axis(range(3), axis=1))


def test_a_loaded_model_matches_each_column_order(tree, small_frame, tmp_path):
    tree.save(tmp_path / "model")
    loaded = arboret.load(tmp_path / "model")
    for order in ["cab", "bca", "cab", "abc"]:
        assert list(loaded.predict(small_frame[[*order]])) == [0, 1, 2, 3]
    for _ in range(2):
        with pytest.raises(ValueError, match="no column named 'b'"):
            loaded.predict(small_frame.rename(columns={"b": "d"}))
    tree.fit(small_frame[[*"bca"]], [3, 2, 1, 0]).save(tmp_path / "model")
    assert list(arboret.load(tmp_path / "model").predict(small_frame[[*"cab"]])) == [3, 2, 1, 0]


def test_copies_and_refits_use_their_own_categories(tree, small_frame):
    expected = tree.predict(small_frame)
    copies = [pickle.loads(pickle.dumps(tree)), copy.deepcopy(tree), copy.copy(tree)]
    other_frame = small_frame.assign(b=pd.Categorical([*"ywyw"]))
    for refitted in (clone(tree), tree):
        assert_array_equal(refitted.fit(other_frame, expected).predict(other_frame), expected)
    for estimator in copies:
        assert_array_equal(estimator.predict(small_frame), expected)


def test_threads_share_a_model_and_a_frame(forest):
    frame = create_frame(600, seed=5)
    expected, unused_model = forest.predict(frame), pickle.loads(pickle.dumps(forest))
    inputs = [convert(frame) for convert in CONTAINERS.values()] * 4
    with ThreadPoolExecutor(4) as executor:
        for predictions in executor.map(unused_model.predict, inputs):
            assert_array_equal(predictions, expected)


def test_text_labels_are_sorted_as_by_numpy():
    y = np.array(["b", "B", "é", "", "10", "9", "b", "a "] * 3, object)
    X = np.arange(len(y)).reshape(-1, 1)
    tree = arboret.DecisionTreeClassifier().fit(X, pd.Series(y, dtype="string"))
    assert_array_equal(tree.classes_, np.unique(y), strict=True)
    assert_array_equal(tree.predict(X), y)
    with pytest.warns(UserWarning, match="number of unique classes"):
        tree.fit(X, X[:, 0].astype(str).astype(object))
