"""Weights take effect, and no score on training rows is reported as held out."""

import copy
import pickle
import sqlite3

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import recall_score

import arboret

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*sample of every tree")


def create_forest(**parameters):
    return arboret.RandomForestClassifier(30, random_state=0, **parameters)


def test_balanced_class_weights_raise_minority_recall():
    random = np.random.default_rng(0)
    y = random.random(6000) < 0.06
    X = random.normal(size=(6000, 4)) + 0.8 * y[:, None]
    plain, balanced = (
        recall_score(
            y[2000:], create_forest(class_weight=weight).fit(X[:2000], y[:2000]).predict(X[2000:])
        )
        for weight in (None, "balanced")
    )
    assert balanced > plain + 0.1


@pytest.mark.parametrize("weights", [{0: 1, 1: 9}, {True: 9}, {1.0: 9}, {np.int8(1): 9}])
@pytest.mark.parametrize("dtype", [bool, int, float])
def test_class_weight_keys_match_equal_labels(weights, dtype):
    tree = arboret.DecisionTreeClassifier(class_weight=weights)
    assert_allclose(
        tree.fit([[0], [0]], np.array([0, 1], dtype)).predict_proba([[0]]), [[0.1, 0.9]]
    )


def test_importances_on_training_rows_are_out_of_bag():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(600, 2)), random.random(600) < 0.5
    forest = create_forest().fit(X[:300], y[:300])
    result = forest.importances(X[:300], y[:300].astype(int))
    assert result.rows == "out-of-bag" and np.abs(result.mean).max() < 0.06
    assert forest.importances(X[300:], y[300:]).rows == "new"
    forest.report(X[:300], y[:300])
    forest.report(X[300:], y[300:])
    for method in (forest.importances, forest.report):
        with pytest.warns(arboret.DataWarning, match="overlaps the training rows"):
            method(X[1:300], y[1:300])
    tree = arboret.DecisionTreeClassifier().fit(X, y)
    for method in (tree.importances, tree.report):
        with pytest.warns(arboret.DataWarning, match="these rows"):
            method(X, y)


def test_duplicate_rows_warn_if_scored_out_of_bag():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(100, 3)).repeat(3, 0), (random.random(100) < 0.5).repeat(3)
    create_forest().fit(X, y)
    with pytest.warns(arboret.DataWarning, match="100% of the training rows have a duplicate"):
        create_forest(oob_score=True).fit(X, y)


def test_changing_estimators_changes_the_forest(numbers):
    X, _, y = numbers
    forest = create_forest(oob_score=True).fit(X, y)
    trees = copy.copy(forest.estimators_)
    outputs = np.array([tree.predict_proba(X) for tree in trees])
    del forest.estimators_[3:]
    assert_allclose(forest.predict_proba(X), outputs[:3].mean(axis=0))
    assert forest.estimators_ == trees[:3] and not hasattr(forest, "oob_score_")
    forest.estimators_ = [trees[2], trees[1]]
    assert_allclose(pickle.loads(pickle.dumps(forest)).predict_proba(X), outputs[1:3].mean(axis=0))
    with pytest.raises(ValueError, match="only this forest's own"):
        forest.estimators_.append(arboret.DecisionTreeClassifier().fit(X, y))
    with pytest.raises(ValueError, match="at least one"):
        forest.estimators_.clear()
    forest.set_params(warm_start=True, n_estimators=3).fit(X, y)
    assert_allclose(forest.predict_proba(X), outputs[1:4].mean(axis=0))


@pytest.mark.parametrize("kind", [arboret.DecisionTreeClassifier, arboret.ID3Classifier])
@pytest.mark.parametrize(
    ("method", "options"), [("mdl", {}), ("cost_complexity", {"alpha": 0.02}), ("error_based", {})]
)
def test_a_clone_of_a_pruned_tree_is_pruned(kind, method, options, numbers):
    X, _, y = numbers
    tree = kind().fit(X, y)
    pruned = tree.prune(method, *((X, y) if method == "error_based" else ()), **options)
    assert pruned.get_n_leaves() < tree.get_n_leaves()
    assert_array_equal(clone(pruned).fit(X, y).predict_proba(X), pruned.predict_proba(X))
    assert (tree.pruning, tree.ccp_alpha) == (None, 0)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"pruning": "mdl", "ccp_alpha": 0.1}, "cannot both be set"),
        ({"pruning": {"method": "mdl", "alpha": 1}}, "alpha is not an option of mdl"),
        ({"pruning": {"alpha": 1}}, "method"),
        ({"gini_weights": {0: 2}}, "needs criterion"),
        ({"splitter": "worst"}, "splitter"),
    ],
)
def test_conflicting_parameters_are_rejected(parameters, message):
    with pytest.raises(ValueError, match=message):
        arboret.DecisionTreeClassifier(**parameters).fit([[0], [1]], [0, 1])


def test_tuning_c45_without_subtree_raising(numbers):
    X = numbers[0]
    tree = arboret.C45Classifier(subtree_raising=False).tune(X, X[:, 0] > 0)
    assert (tree.get_depth(), tree.confidence, tree.subtree_raising) == (1, None, False)


def test_sql_options(penguins):
    X, y = penguins
    forest, database = create_forest(max_depth=3).fit(X, y), sqlite3.connect(":memory:")
    X.to_sql("birds", database, index_label="id")
    query = forest.export("sql", proba=True, keep=["id"], table="birds", dialect="sqlite")
    result = pd.read_sql(query, database, index_col="id").sort_index()
    database.close()
    assert_allclose(result[[f"p_{name}" for name in forest.classes_]], forest.predict_proba(X))
    with pytest.raises(ValueError, match="proba is only for the format sql"):
        forest.export("json", proba=True)
