"""The fitted attributes, the methods of `tree_`, and a forest as a sequence."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble, tree
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import arboret

FOREST_NAMES = [
    "RandomForestClassifier",
    "RandomForestRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
]


@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "DecisionTreeRegressor"])
def test_tree_methods_match_scikit_learns(name, numbers):
    X, values, classes = numbers
    X, y = X.astype(np.float32), classes if name.endswith("Classifier") else values
    actual, expected = (
        getattr(module, name)(max_depth=4, min_samples_leaf=15).fit(X, y, np.linspace(1, 2, 400))
        for module in (arboret, tree)
    )
    assert_array_equal(actual.tree_.apply(X), actual.apply(X, check_input=False))
    assert (actual.tree_.decision_path(X) != actual.decision_path(X)).nnz == 0
    actual, expected = actual.tree_, expected.tree_
    assert (actual.n_outputs, actual.max_n_classes) == (expected.n_outputs, expected.max_n_classes)
    assert_allclose(actual.predict(X), expected.predict(X), strict=True)
    assert_array_equal(
        actual.compute_node_depths()[actual.apply(X)],
        expected.compute_node_depths()[expected.apply(X)],
    )
    for normalize in (False, True):
        assert_allclose(
            actual.compute_feature_importances(normalize),
            expected.compute_feature_importances(normalize),
        )
    if name.endswith("Regressor"):
        averages = np.zeros((2, 50))
        for nodes, out in zip((actual, expected), averages, strict=True):
            nodes.compute_partial_dependence(X[:50, [0, 2]].copy(), np.array([0, 2]), out)
        assert_allclose(*averages)


def test_tree_partial_dependence_rejects_unordered_categories():
    nodes = arboret.DecisionTreeRegressor().fit([["a"], ["b"], ["c"]], [1, 2, 4]).tree_
    with pytest.raises(ValueError, match="target_features lists 0"):
        nodes.compute_partial_dependence([[0.0]], [0], np.zeros(1))


def test_decision_path_follows_the_sparse_interface_setting(numbers):
    model = arboret.DecisionTreeRegressor(max_depth=2).fit(*numbers[:2])
    assert isinstance(model.decision_path(numbers[0]), scipy.sparse.csr_matrix)
    with sklearn.config_context(sparse_interface="sparray"):
        assert isinstance(model.decision_path(numbers[0]), scipy.sparse.csr_array)


@pytest.mark.parametrize("max_features", [None, "sqrt", "log2", 4, 0.01, 0.5, 1.0])
def test_max_features_is_resolved(max_features, numbers):
    X, y, _ = numbers
    expected = tree.ExtraTreeRegressor(max_features=max_features).fit(X, y).max_features_
    forest = arboret.ExtraTreesRegressor(2, max_features=max_features).fit(X, y)
    single = arboret.ExtraTreeRegressor(max_features=max_features).fit(X, y)
    assert single.max_features_ == forest.max_features_ == forest[0].max_features_ == expected


def test_is_categorical():
    X = pd.DataFrame(
        {
            "number": [1, 2, 3, 4],
            "flag": [True, False, True, False],
            "text": list("abab"),
            "ordered": pd.Categorical(list("SMSM"), list("SM"), ordered=True),
            "declared": [0, 1, 0, 1],
        }
    )
    forest = arboret.RandomForestClassifier(2, categorical_features=["declared"])
    assert not hasattr(forest, "is_categorical_")
    forest.fit(X, [0, 1, 0, 1])
    assert_array_equal(forest.is_categorical_, [False, False, True, True, True])
    assert_array_equal(forest[0].is_categorical_, forest.is_categorical_)
    assert arboret.DecisionTreeClassifier().fit(X.iloc[:, :2], X.text).is_categorical_ is None


@pytest.mark.parametrize("name", FOREST_NAMES)
def test_a_forest_is_a_sequence_of_trees(name, numbers):
    X, _, y = numbers
    forest = getattr(arboret, name)(4)
    assert forest
    assert not hasattr(forest, "estimator_")
    with pytest.raises(NotFittedError):
        len(forest)
    trees = forest.fit(X, y).estimators_
    assert (len(forest), list(forest), forest[-1], forest[1:3]) == (4, trees, trees[3], trees[1:3])
    expected = getattr(ensemble, name)(1).fit(X, y).estimator_
    assert repr(forest.estimator_) == repr(expected)
    assert type(forest[0]) is type(forest.estimator_)


def test_rows_without_out_of_bag_predictions_are_reported(numbers):
    with pytest.warns(UserWarning, match="do not have OOB scores") as caught:
        forest = arboret.RandomForestRegressor(2, oob_score=True).fit(*numbers[:2])
    assert f": {np.isnan(forest.oob_prediction_).sum()} of 400" in str(caught[0].message)


@pytest.mark.parametrize(
    "parameters", [{}, {"max_samples": 1.5}, {"class_weight": "balanced"}, {"sampling": "balanced"}]
)
@pytest.mark.parametrize("weights", [None, np.linspace(0, 2, 400)], ids=["unweighted", "weighted"])
def test_estimators_samples_are_the_training_rows(parameters, weights, numbers):
    X, _, y = numbers
    forest = arboret.RandomForestClassifier(2, warm_start=True, random_state=0, **parameters).fit(
        X, y, weights
    )
    forest.set_params(n_estimators=4).fit(X[:300], y[:300])
    del forest.estimators_[0]
    forest = pickle.loads(pickle.dumps(forest))
    for member, rows in zip(forest, forest.estimators_samples_, strict=True):
        row_counts = member.decision_path(X[np.unique(rows)]).sum(axis=0)
        assert_array_equal(np.ravel(row_counts), member.tree_.n_node_samples)


@pytest.mark.parametrize("max_samples", [0.5, 1.5, 1000])
def test_a_tree_is_reproduced_from_its_sample(max_samples, numbers):
    X, y, _ = numbers
    forest = arboret.RandomForestRegressor(
        2, max_features=2, max_samples=max_samples, max_depth=3, random_state=0
    )
    member, rows = forest.fit(X, y)[1], forest.estimators_samples_[1]
    assert len(rows) == (max_samples if max_samples == 1000 else max_samples * len(y))
    assert_allclose(clone(member).fit(X[rows], y[rows]).predict(X), member.predict(X))


def test_a_loaded_forest_has_no_samples(numbers, tmp_path):
    arboret.RandomForestRegressor(2).fit(*numbers[:2]).save(tmp_path / "model")
    assert not hasattr(arboret.load(tmp_path / "model"), "estimators_samples_")


def test_friedman_mse_is_a_deprecated_name_of_squared_error(numbers):
    X, y, _ = numbers
    expected = arboret.DecisionTreeRegressor(max_depth=3).fit(X, y)
    if tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 11):
        with pytest.raises(ValueError, match="friedman_mse"):
            expected.set_params(criterion="friedman_mse").fit(X, y)
        return
    with pytest.warns(FutureWarning, match="friedman_mse"):
        actual = clone(arboret.DecisionTreeRegressor(max_depth=3, criterion="friedman_mse"))
    assert_array_equal(actual.fit(X, y).predict(X), expected.predict(X))
