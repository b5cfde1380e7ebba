"""`criterion="absolute_error"`."""

import pickle

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import tree
from sklearn.base import clone

import arboret

#: Unequal weights prevent tied splits.
WEIGHTS = np.random.default_rng(1).uniform(0.5, 2, 400)


@pytest.mark.parametrize("parameters", [{}, {"ccp_alpha": 0.01}, {"max_leaf_nodes": 6}])
def test_a_tree_matches_scikit_learns(parameters, numbers):
    X, y = numbers[0].astype(np.float32), numbers[1]
    parameters = parameters | {"criterion": "absolute_error", "min_samples_leaf": 20}
    actual, expected = (
        module.DecisionTreeRegressor(**parameters).fit(X, y, WEIGHTS) for module in (arboret, tree)
    )
    assert_allclose(actual.predict(X), expected.predict(X))
    assert_allclose(actual.feature_importances_, expected.feature_importances_, atol=1e-12)
    for name in ("impurity", "value"):
        assert_allclose(
            *(np.sort(getattr(model.tree_, name), None) for model in (actual, expected))
        )


def test_leaves_predict_medians_after_pruning(numbers):
    X, y, _ = numbers
    model = arboret.DecisionTreeRegressor(criterion="absolute_error").fit(X, y).prune(alpha=0.01)
    leaves = model.apply(X)
    assert 1 < model.get_n_leaves() < 40
    assert_allclose(model.predict(X), [np.median(y[leaves == leaf]) for leaf in leaves])


@pytest.mark.parametrize("name", ["RandomForestRegressor", "ExtraTreesRegressor"])
def test_sparse_warm_start_and_model_files_give_the_same_forest(name, numbers, tmp_path):
    X, y, _ = numbers
    expected = getattr(arboret, name)(4, criterion="absolute_error", max_depth=4, random_state=0)
    clone(expected).set_params(n_estimators=2).fit(X, y).save(tmp_path / "model")
    extended = arboret.load(tmp_path / "model").set_params(n_estimators=4, warm_start=True)
    assert extended.criterion == "absolute_error"
    sparse = clone(expected).fit(scipy.sparse.csr_array(X), y)
    for model in (extended.fit(X, y), pickle.loads(pickle.dumps(sparse))):
        assert_array_equal(model.predict(X), expected.fit(X, y).predict(X))
