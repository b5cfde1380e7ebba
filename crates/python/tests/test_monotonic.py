"""The parameter `monotonic_cst`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import tree
from sklearn.base import clone, is_classifier

import arboret

SIGNS = [1, -1, 1, 0, 0, 0]


def predict_values(model, X):
    return model.predict_proba(X)[:, 1] if is_classifier(model) else model.predict(X)


def is_monotonic(model, X):
    steps = np.diag(SIGNS)[:3] * 0.4
    values = predict_values(model, X)
    return all((predict_values(model, X + step) >= values - 1e-12).all() for step in steps)


@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "DecisionTreeRegressor"])
def test_a_tree_matches_scikit_learns(name, numbers):
    X, y, _ = numbers
    X, y = X.astype(np.float32), y > 0 if name.endswith("Classifier") else y
    weights = np.linspace(0.5, 2, len(y))  # Unequal weights prevent tied splits.
    actual, expected = (
        getattr(module, name)(max_depth=4, min_samples_leaf=15, monotonic_cst=SIGNS).fit(
            X, y, weights
        )
        for module in (arboret, tree)
    )
    assert_allclose(predict_values(actual, X), predict_values(expected, X), atol=1e-12)


@pytest.mark.parametrize("ccp_alpha", [0.0, 0.003])
@pytest.mark.parametrize(
    "estimator",
    [
        arboret.DecisionTreeRegressor(),
        arboret.ExtraTreeClassifier(random_state=0),
        arboret.RandomForestClassifier(5, random_state=0),
        arboret.ExtraTreesRegressor(5, random_state=0),
    ],
    ids=repr,
)
def test_predictions_are_monotonic(estimator, ccp_alpha, numbers):
    X, y, _ = numbers
    y = y > 0 if is_classifier(estimator) else y
    model = clone(estimator).set_params(ccp_alpha=ccp_alpha)
    assert not is_monotonic(model.fit(X, y), X)
    assert is_monotonic(model.set_params(monotonic_cst=SIGNS).fit(X, y), X)


def test_pruning_a_fitted_tree_keeps_the_constraints(numbers):
    X, y, _ = numbers
    model = arboret.DecisionTreeRegressor(monotonic_cst=SIGNS).fit(X, y)
    for alpha in model.cost_complexity_pruning_path(X, y).ccp_alphas[::3]:
        assert is_monotonic(model.prune(alpha=alpha), X)


def test_constraints_by_name_are_saved(numbers, tmp_path):
    X, y = pd.DataFrame(numbers[0], columns=list("abcdef")), numbers[1]
    signs = {"a": 1, "b": -1, "c": 1}
    forest = arboret.RandomForestRegressor(3, random_state=0, monotonic_cst=SIGNS).fit(X, y)
    forest.save(tmp_path / "model")
    loaded = arboret.load(tmp_path / "model")
    assert loaded.monotonic_cst == signs
    for model in (loaded, clone(loaded).fit(X, y), pickle.loads(pickle.dumps(forest))):
        assert_array_equal(model.predict(X), forest.predict(X))
    assert is_monotonic(loaded.set_params(n_estimators=6, warm_start=True).fit(X, y), X)


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ([1, 0], "monotonic_cst has length 2, but X has 6 features"),
        ([2, 0, 0, 0, 0, 0.5], r"monotonic_cst is \[2.0, .*0.5\]"),
        ([SIGNS], r"monotonic_cst is \[\[1, "),
        ("increasing", "monotonic_cst is 'increasing'"),
        ({"x0": 3}, "monotonic_cst is {'x0': 3}"),
        ({"age": 1}, "monotonic_cst lists 'age'"),
    ],
)
def test_invalid_constraints_are_rejected(constraints, message, numbers):
    with pytest.raises(ValueError, match=message):
        arboret.DecisionTreeRegressor(monotonic_cst=constraints).fit(*numbers[:2])


def test_unsupported_targets_and_features_are_rejected(numbers):
    X, _, classes = numbers
    with pytest.raises(ValueError, match=r"monotonic.*3 classes"):
        arboret.DecisionTreeClassifier(monotonic_cst=SIGNS).fit(X, classes)
    with pytest.raises(ValueError, match=r'monotonic.*"x0"'):
        arboret.DecisionTreeRegressor(monotonic_cst=[1]).fit([["a"], ["b"], ["c"]], [1, 2, 3])


def test_a_boolean_column_takes_a_constraint_once_it_is_ordered():
    X, order = pd.DataFrame({"flag": [False, True]}), {"flag": [False, True]}
    for sign, expected in ((1, [1, 3]), (-1, [2, 2])):
        model = arboret.DecisionTreeRegressor(monotonic_cst=[sign], categorical_features=order)
        assert_array_equal(model.fit(X, [1, 3]).predict(X), expected)
