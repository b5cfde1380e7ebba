"""Quantile forests and proximities, against NumPy."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError

import arboret
from arboret import ExtraTreesQuantileRegressor, RandomForestQuantileRegressor

#: No cumulative weight equals one of these, so NumPy's rule for a tie does not matter.
QUANTILES = [0.9512345, 0.0512345, 0.5012345, 0, 1]
TYPES = [RandomForestQuantileRegressor, ExtraTreesQuantileRegressor]


def compute_expected_quantiles(model, X_train, y, X, is_out_of_bag=False):
    counts = np.array([np.bincount(rows, minlength=len(y)) for rows in model.estimators_samples_]).T
    training_leaves, expected = model.apply(X_train), []
    for row, leaves in enumerate(model.apply(X)):
        weights = (training_leaves == leaves) * counts
        weights = (weights / weights.sum(axis=0))[:, counts[row] == 0 if is_out_of_bag else ...]
        weights = weights.sum(axis=1)
        has_weight = weights > 0
        expected.append(
            np.quantile(
                y[has_weight], QUANTILES, weights=weights[has_weight], method="inverted_cdf"
            )
        )
    return expected


@pytest.mark.parametrize("estimator_type", TYPES)
@pytest.mark.parametrize("min_samples_leaf", [1, 6])
def test_quantiles_equal_numpys_weighted_quantiles(estimator_type, min_samples_leaf, numbers):
    X, y, _ = numbers
    X_train, y, X_test = X[:150], y[:150], X[150:200]
    model = estimator_type(30, min_samples_leaf=min_samples_leaf, bootstrap=True, random_state=0)
    model.fit(X_train, y)
    expected = compute_expected_quantiles(model, X_train, y, X_test)
    assert_array_equal(model.predict(X_test, quantiles=QUANTILES), expected)
    assert_array_equal(model.predict(sparse.csr_array(X_test), quantiles=QUANTILES), expected)
    expected = compute_expected_quantiles(model, X_train, y, X_train, is_out_of_bag=True)
    assert_array_equal(model.oob_quantiles(X_train, y, quantiles=QUANTILES), expected)


def test_the_default_is_the_median_and_the_mean_is_an_ordinary_forests(numbers):
    X, y, _ = numbers
    model = RandomForestQuantileRegressor(10, random_state=0).fit(X, y)
    assert_allclose(model.predict(X), np.median([tree.predict(X) for tree in model], axis=0))
    assert model.predict(X, quantiles=[0.5]).shape == (400, 1)
    expected = arboret.RandomForestRegressor(10, random_state=0).fit(X, y).predict(X)
    assert_array_equal(model.predict(X, quantiles="mean"), expected)
    model.set_params(default_quantiles=np.array([0.1, 0.9]))
    assert_array_equal(model.predict(X), model.predict(X, quantiles=(0.1, 0.9)))


@pytest.mark.parametrize("estimator_type", TYPES)
def test_pickles_files_and_warm_starts_keep_the_quantiles(estimator_type, penguins, tmp_path):
    X = penguins[0].dropna(subset="body_mass_g")
    y, weights = X.pop("body_mass_g"), np.linspace(0.5, 2, len(X))
    settings = {"min_samples_leaf": 3, "bootstrap": True, "random_state": 1}
    model = estimator_type(8, **settings).fit(X, y, weights)
    model.save(tmp_path / "model")
    extended = estimator_type(3, warm_start=True, **settings).fit(X, y, weights)
    extended.set_params(n_estimators=8).fit(X, y, weights)
    for copy in (pickle.loads(pickle.dumps(model)), arboret.load(tmp_path / "model"), extended):
        assert type(copy) is estimator_type
        assert_array_equal(copy.predict(X, QUANTILES), model.predict(X, QUANTILES))
        assert_array_equal(copy.oob_quantiles(X, y, weights), model.oob_quantiles(X, y, weights))


@pytest.mark.parametrize(
    ("quantiles", "message"),
    [(95, "95.0"), ([0.5, np.nan], "NaN"), ([], "empty"), ("median", "'median'"), ([[1]], r"\[")],
)
def test_invalid_quantiles_are_named(quantiles, message, numbers):
    X, y, _ = numbers
    with pytest.raises(ValueError, match=f"quantiles is {message}"):
        RandomForestQuantileRegressor(2).fit(X, y).predict(X, quantiles=quantiles)


def test_invalid_calls_are_rejected(numbers):
    X, y, _ = numbers
    with pytest.raises(NotFittedError):
        RandomForestQuantileRegressor().oob_quantiles(X, y)
    with pytest.raises(ValueError, match="bootstrap=True"):
        ExtraTreesQuantileRegressor(2).fit(X, y).oob_quantiles(X, y)
    with pytest.raises(ValueError, match="trained on"):
        RandomForestQuantileRegressor(2).fit(X, y).oob_quantiles(X[::-1], y[::-1])
    with pytest.raises(ValueError, match=r"single target|1d array"):
        RandomForestQuantileRegressor(2).fit(X, np.c_[y, -y])


def test_proximities_and_nearest_rows_follow_the_leaves(penguins):
    X, species = penguins
    reference, queries = X[::2], X[1::2]
    model = arboret.RandomForestClassifier(12, random_state=0).fit(reference, species[::2])
    expected = (model.apply(queries)[:, None] == model.apply(reference)).mean(axis=2)
    assert_array_equal(model.proximities(queries, reference), expected)
    assert_array_equal(np.diag(model.proximities(queries)), 1)
    nearest = model.nearest_rows(queries, reference, n_neighbors=4)
    assert_array_equal(nearest.indices, np.argsort(-expected, kind="stable")[:, :4])
    assert_array_equal(nearest.proximities, -np.sort(-expected)[:, :4])
    for n_neighbors in (0, -1, 1000):
        with pytest.raises(ValueError, match=f"n_neighbors is {n_neighbors}"):
            model.nearest_rows(queries, reference, n_neighbors)
    with pytest.raises(ValueError, match="at most 500000000"):
        model.proximities(pd.concat([X] * 70))
