"""`criterion="poisson"` in every regressor, and against scikit-learn."""

import json
import pickle
import sqlite3
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.metrics import mean_poisson_deviance
from sklearn.tree import DecisionTreeRegressor as ReferenceTree

import arboret

for_each_regressor = pytest.mark.parametrize(
    "regressor",
    [
        arboret.DecisionTreeRegressor(criterion="poisson", min_samples_leaf=10, random_state=0),
        arboret.RandomForestRegressor(8, criterion="poisson", min_samples_leaf=10, random_state=0),
        arboret.ExtraTreesRegressor(8, criterion="poisson", min_samples_leaf=10, random_state=0),
    ],
    ids=["tree", "forest", "extra-trees"],
)


class Counts(NamedTuple):
    X: NDArray[np.float32]
    y: NDArray[np.int64]
    weights: NDArray[np.float64] | None


def generate_counts(seed: int, has_zeros: bool = True, is_weighted: bool = False) -> Counts:
    """Counts with a log-linear mean. With `has_zeros`, all are 0 where feature 3 is below -1."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(600, 4)).astype(np.float32)
    y = 1 + random.poisson(50 * np.exp(X[:, 0] + X[:, 1] * X[:, 2] / 3))
    if has_zeros:
        y[(X[:, 3] < -1) | (random.random(len(y)) < 0.2)] = 0
    return Counts(X, y, random.uniform(0.2, 3, len(y)) if is_weighted else None)


def list_nodes(estimator: Any, node: int = 0) -> list[int]:
    """Node indices in preorder, as the two libraries number nodes differently."""
    left, right = estimator.tree_.children_left[node], estimator.tree_.children_right[node]
    if left < 0:
        return [node]
    return [node, *list_nodes(estimator, left), *list_nodes(estimator, right)]


def assert_equal_trees(actual: Any, expected: Any) -> None:
    for name in ("feature", "threshold", "n_node_samples", "impurity", "value"):
        arrays = [getattr(tree.tree_, name)[list_nodes(tree)] for tree in (actual, expected)]
        assert_allclose(*arrays, rtol=1e-9, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("is_weighted", [False, True], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("has_zeros", [False, True], ids=["positive", "zeros"])
@pytest.mark.parametrize("seed", range(3))
def test_a_tree_matches_scikit_learn(seed: int, has_zeros: bool, is_weighted: bool) -> None:
    data, new_rows = generate_counts(seed, has_zeros, is_weighted), generate_counts(99).X

    def fit_both(**parameters: Any) -> tuple[Any, Any]:
        # In small nodes, several features give the same partition and so tie.
        parameters |= {"criterion": "poisson", "min_samples_leaf": 20}
        actual = arboret.DecisionTreeRegressor(**parameters).fit(*data)
        expected = ReferenceTree(**parameters, random_state=0).fit(*data)
        assert_equal_trees(actual, expected)
        assert_allclose(actual.predict(new_rows), expected.predict(new_rows))
        assert_allclose(actual.feature_importances_, expected.feature_importances_, atol=1e-9)
        return actual, expected

    actual, expected = fit_both()
    path, expected_path = (tree.cost_complexity_pruning_path(*data) for tree in (actual, expected))
    assert_allclose(path.ccp_alphas, expected_path.ccp_alphas, atol=1e-9)
    assert_allclose(path.impurities, expected_path.impurities)

    middle = len(path.ccp_alphas) // 2
    alpha = path.ccp_alphas[middle : middle + 2].mean()
    pruned, _ = fit_both(ccp_alpha=alpha)
    assert 1 < pruned.get_n_leaves() < actual.get_n_leaves()
    assert_equal_trees(actual.prune(alpha=alpha), pruned)
    fit_both(min_impurity_decrease=alpha)
    fit_both(max_leaf_nodes=6)


@for_each_regressor
def test_predictions_are_positive_and_reduce_the_deviance(regressor: Any) -> None:
    (X, y, weights), test = generate_counts(0, is_weighted=True), generate_counts(1)
    predicted = clone(regressor).fit(X, y, weights).predict(test.X)
    assert predicted.min() > 0
    baseline = mean_poisson_deviance(test.y, np.full(len(test.y), y.mean()))
    assert mean_poisson_deviance(test.y, predicted) < 0.75 * baseline
    squared_error = clone(regressor).set_params(criterion="squared_error").fit(X, y, weights)
    assert not np.allclose(squared_error.predict(test.X), predicted)


@pytest.mark.parametrize("kind", [arboret.RandomForestRegressor, arboret.ExtraTreesRegressor])
def test_the_trees_of_a_forest_have_poisson_impurity_and_are_pruned(kind: type) -> None:
    X, y, _ = generate_counts(0)
    forest = kind(3, criterion="poisson", bootstrap=False, max_depth=6, random_state=0).fit(X, y)
    pruned = clone(forest).set_params(ccp_alpha=0.3).fit(X, y)
    for tree, pruned_tree in zip(forest.estimators_, pruned.estimators_, strict=True):
        leaves = tree.apply(X)
        half_deviance = mean_poisson_deviance(y, tree.predict(X)) / 2
        assert tree.criterion == "poisson"
        assert tree.tree_.impurity[leaves].mean() == pytest.approx(half_deviance)
        assert 1 < pruned_tree.get_n_leaves() < tree.get_n_leaves()
        assert_equal_trees(tree.prune(alpha=0.3), pruned_tree)


@for_each_regressor
def test_pickles_and_model_files_keep_the_criterion(regressor: Any, tmp_path: Path) -> None:
    X, y, _ = generate_counts(0)
    fitted = clone(regressor).fit(X, y)
    fitted.save(tmp_path / "model")
    for restored in (pickle.loads(pickle.dumps(fitted)), arboret.load(tmp_path / "model")):
        assert (type(restored), restored.criterion) == (type(fitted), "poisson")
        assert_array_equal(restored.predict(X), fitted.predict(X))
        assert_array_equal(restored.feature_importances_, fitted.feature_importances_)
        trees = [getattr(model, "estimators_", [model])[0] for model in (restored, fitted)]
        assert_array_equal(*(tree.tree_.impurity for tree in trees))
        assert_array_equal(clone(restored).fit(X, y).predict(X), fitted.predict(X))


@for_each_regressor
def test_explanations_and_exports(regressor: Any) -> None:
    (X, y, _), test = generate_counts(0), generate_counts(1)
    frame = pd.DataFrame(X.astype(np.float64), columns=list("abcd"))
    fitted = clone(regressor).fit(frame, y)
    predicted, shap = fitted.predict(frame), fitted.shap_values(frame)
    assert_allclose(shap.base + shap.contributions.sum(axis=1), predicted)
    assert fitted.feature_importances_.sum() == pytest.approx(1)
    assert fitted.feature_importances_.argmax() == 0
    held_out = pd.DataFrame(test.X, columns=frame.columns)
    assert fitted.importances(held_out, test.y).mean.argmax() == 0

    database = sqlite3.connect(":memory:")
    frame.to_sql("data", database, index=False)
    assert_allclose(pd.read_sql(fitted.export("sql"), database).prediction, predicted)
    database.close()
    trees = getattr(fitted, "estimators_", [fitted])
    assert len(json.loads(fitted.export("json"))["trees"]) == len(trees)
    assert b"TreeEnsemble" in fitted.export("onnx")
    assert "poisson" in arboret.export_graphviz(trees[0]).lower()
    assert "poisson" in fitted.report(held_out, test.y).lower()


@for_each_regressor
@pytest.mark.parametrize(
    ("y", "weights", "message"),
    [
        ([1, -0.5, 2, 3], None, "targets of at least 0"),
        ([0, 0, 0, 0], None, "a target above 0"),
        ([0, 0, 0, 5], [1, 1, 1, 0], "a target above 0"),
    ],
)
def test_invalid_targets_are_rejected(
    regressor: Any, y: list[float], weights: list[float] | None, message: str
) -> None:
    with pytest.raises(ValueError, match=message):
        clone(regressor).fit(np.eye(4), y, weights)


def test_a_classifier_rejects_the_criterion() -> None:
    with pytest.raises(ValueError, match="(?i)poisson"):
        arboret.DecisionTreeClassifier(criterion="poisson").fit(np.eye(4), [0, 1, 0, 1])
