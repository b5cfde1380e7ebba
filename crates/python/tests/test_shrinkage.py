"""Hierarchical shrinkage and calibration."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import arboret


def shrink_values(tree, strength):
    """The node values of Agarwal et al. (2022), from an unshrunk `tree_`."""
    values = tree.value.copy()
    for node in np.flatnonzero(tree.feature >= 0):
        factor = 1 / (1 + strength / tree.weighted_n_node_samples[node])
        for child in (tree.children_left[node], tree.children_right[node]):
            values[child] = values[node] + factor * (tree.value[child] - tree.value[node])
    return values


@pytest.mark.parametrize("name", ["RandomForestClassifier", "RandomForestRegressor"])
def test_trees_show_shrunk_values(name, numbers):
    X, values, classes = numbers
    y = classes if name.endswith("Classifier") else values
    plain = getattr(arboret, name)(5, random_state=0).fit(X, y)
    assert (plain.shrinkage_, plain.calibration_) == (0, None)
    shrunk = clone(plain).set_params(shrinkage=10).fit(X, y)
    assert shrunk.shrinkage_ == 10
    assert_allclose(shrunk[0].tree_.value, shrink_values(plain[0].tree_, 10), atol=1e-6)
    method = "predict_proba" if y is classes else "predict"
    expected = getattr(shrunk, method)(X)
    assert_allclose(np.mean([getattr(tree, method)(X) for tree in shrunk], axis=0), expected)
    assert_allclose(getattr(shrunk.to_sklearn(), method)(X), expected)


@pytest.fixture
def calibrated(numbers):
    X, y, _ = numbers
    parameters = {"shrinkage": "auto", "calibrate": True, "max_features": 1, "random_state": 0}
    return arboret.RandomForestRegressor(30, **parameters).fit(X, y)


def test_every_copy_keeps_shrinkage_and_calibration(calibrated, numbers, tmp_path):
    X, y, _ = numbers
    calibrated.save(tmp_path / "model")
    loaded = arboret.load(tmp_path / "model")
    assert (loaded.shrinkage, loaded.calibrate) == ("auto", True)
    extended = clone(calibrated).set_params(n_estimators=20, warm_start=True).fit(X, y)
    extended.set_params(n_estimators=30).fit(X, y)
    for copy in (loaded, extended, pickle.loads(pickle.dumps(calibrated))):
        assert copy.shrinkage_ == calibrated.shrinkage_
        assert copy.calibration_ == calibrated.calibration_
        assert_array_equal(copy.predict(X), calibrated.predict(X))


def test_a_linear_calibration_converts_exactly(calibrated, numbers):
    X, linear = numbers[0], calibrated.calibration_
    assert linear["slope"] > 1
    mean = np.mean([tree.predict(X) for tree in calibrated], axis=0)
    assert_allclose(calibrated.predict(X), linear["intercept"] + linear["slope"] * mean)
    assert_allclose(calibrated.to_sklearn().predict(X), calibrated.predict(X))


def test_a_power_calibration_is_not_converted(numbers):
    X, _, y = numbers
    forest = arboret.RandomForestClassifier(30, shrinkage=50, calibrate=True, random_state=0)
    mean = np.mean([tree.predict_proba(X) for tree in forest.fit(X, y)], axis=0)
    powers = mean ** forest.calibration_["exponent"]
    assert_allclose(forest.predict_proba(X), powers / powers.sum(axis=1, keepdims=True))
    with pytest.raises(ValueError, match="calibrate=False"):
        forest.to_sklearn()


@pytest.mark.parametrize(
    "parameters",
    [{"shrinkage": -1}, {"shrinkage": "much"}, {"shrinkage": True}, {"calibrate": True}],
)
def test_invalid_parameters_are_named(parameters, numbers):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        arboret.ExtraTreesRegressor(3, **parameters).fit(*numbers[:2])
