"""Arrays and tables in every form give the same model."""

import datetime
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import arboret


def create_forest():
    return arboret.RandomForestClassifier(10, random_state=0)


@pytest.mark.parametrize(
    "dtype",
    ["f2", "f4", "f8", ">f8", "g", ">i4", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "O"],
)
def test_any_type_and_order(dtype, numbers):
    X = np.abs(numbers[0] * 4).round().astype(dtype)
    plain, y = X.astype(np.float64), numbers[2]
    expected = create_forest().fit(plain, y).predict_proba(plain)
    for form in (X, np.asfortranarray(X), np.repeat(X[::-1], 2, axis=1)[::-1, ::2]):
        assert_array_equal(create_forest().fit(form, y).predict_proba(form), expected)


def test_misaligned_arrays(numbers):
    X, _, y = numbers
    shifted = np.frombuffer(b" " + X.tobytes(), np.float64, offset=1).reshape(X.shape)
    assert_array_equal(
        create_forest().fit(shifted, y).predict(shifted), create_forest().fit(X, y).predict(X)
    )
    assert arboret.DecisionTreeRegressor().fit(X, shifted[:, 0]).score(X, X[:, 0]) == 1


@pytest.mark.parametrize("dtype", ["f4", "f8", "i4"])
def test_python_makes_no_copy(dtype):
    X = np.random.default_rng(0).integers(9, size=(5_000, 400)).astype(dtype, order="F")
    tracemalloc.start()
    arboret.DecisionTreeRegressor(max_depth=2).fit(X, X[:, 0]).predict(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < X.nbytes / 10


def test_every_kind_of_table(penguins):
    X, y = penguins
    fitted = create_forest().fit(X, y)
    assert list(fitted.feature_names_in_) == list(X.columns)
    forms = [
        X.astype({"island": "category", "sex": object}),
        X.convert_dtypes(),
        X.convert_dtypes(dtype_backend="pyarrow"),
        pl.from_pandas(X),
        pl.from_pandas(X).cast({"island": pl.Categorical}),
        pa.Table.from_pandas(X),
        pa.Table.from_pandas(X.astype({"sex": "category"})),
    ]
    for form in forms:
        assert_array_equal(fitted.predict_proba(form), fitted.predict_proba(X))
        assert_array_equal(create_forest().fit(form, y).predict_proba(X), fitted.predict_proba(X))


def test_categories_are_matched_by_name_and_unknown_ones_follow_the_heavier_child():
    X = pd.DataFrame({"code": pd.Categorical([7, 7, 7, 30, 2, None])})
    tree = arboret.DecisionTreeClassifier().fit(X, ["a", "a", "a", "b", "c", "d"])
    with pytest.warns(arboret.DataWarning, match='"code" has unknown categories in 1 row'):
        predicted = tree.predict(pd.DataFrame({"code": [30, 2, 99, np.nan]}))
    assert list(predicted) == ["b", "c", "a", "d"]


@pytest.mark.parametrize(
    "dtype",
    [
        pd.CategoricalDtype(["z", "unused", "a"]),
        pd.ArrowDtype(pa.dictionary(pa.int32(), pa.string())),
    ],
)
def test_a_category_type_gives_the_model_of_its_text(dtype, tmp_path):
    X, y = pd.DataFrame({"kind": ["unused", "a", None, "z", "a"]}), [0, 1, 2, 0]
    create_forest().fit(X[1:], y).save(tmp_path / "text")
    create_forest().fit(X.astype(dtype)[1:], y).save(tmp_path / "codes")
    assert (tmp_path / "codes").read_bytes() == (tmp_path / "text").read_bytes()


def test_dates_are_ordered_in_any_form():
    days = [datetime.date(2024, 1, day) for day in range(1, 11)]
    stamps = pd.DataFrame({"day": pd.to_datetime(days)})
    forms = [stamps, pd.DataFrame({"day": days}), pl.DataFrame({"day": days})]
    for training in forms:
        tree = arboret.DecisionTreeClassifier().fit(training, np.arange(10) > 3)
        assert "2024-01-04" in tree.export("text")
        assert all(tree.predict(form).sum() == 6 for form in forms)


def test_bad_input_is_named(penguins):
    X, y = penguins
    fitted = create_forest().fit(X, y)
    with pytest.raises(ValueError, match='"body_mass_g", row 0: "heavy" is not a number'):
        fitted.predict(X.assign(body_mass_g="heavy"))
    with pytest.raises(ValueError, match="island"):
        fitted.predict(X.drop(columns="island"))
    with pytest.raises(ValueError, match="length 343"):
        create_forest().fit(X, y[1:])
    with pytest.raises(ValueError, match="no feature columns"):
        create_forest().fit(X[[]], y)
