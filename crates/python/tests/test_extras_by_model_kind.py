"""Explanations and exports of sparse, constrained, median, multi-output and quantile models."""

import json
from xml.etree import ElementTree

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array, issparse
from sklearn.base import is_classifier

import arboret

KINDS = ["sparse", "monotonic", "absolute_error", "two_numbers", "two_labels", "quantile"]


@pytest.fixture(params=KINDS)
def fitted(request, numbers):
    """A forest and its training data, in which feature 2 is informative and feature 5 is noise."""
    X, y, classes = numbers
    X = X.astype(np.float32)
    forest = arboret.RandomForestRegressor()
    match request.param:
        case "sparse":
            X = csr_array(X * (X > 0))
        case "monotonic":
            forest.set_params(monotonic_cst=[0, 0, 1, -1, 0, 0])
        case "absolute_error":
            forest.set_params(criterion="absolute_error")
        case "two_numbers":
            y = np.column_stack([y, X[:, 2]])
        case "two_labels":
            forest, y = arboret.RandomForestClassifier(), np.column_stack([classes, X[:, 2] > 0])
        case "quantile":
            forest = arboret.RandomForestQuantileRegressor(default_quantiles="mean")
    forest.set_params(n_estimators=8, max_depth=4, random_state=0)
    return forest.fit(X, y), X, y


def predict_outputs(estimator, X):
    return (
        np.hstack(estimator.predict_proba(X)) if is_classifier(estimator) else estimator.predict(X)
    )


def test_shap_values_add_up_to_the_outputs(fitted):
    forest, X, _ = fitted
    result = forest.shap_values(X[:20])
    actual = result.base + result.contributions.sum(axis=1)
    assert_allclose(actual, predict_outputs(forest, X[:20]), atol=1e-9)


def test_partial_dependence_is_the_mean_output_at_each_point(fitted):
    forest, X, _ = fitted
    result = forest.partial_dependence(X, 2, grid_resolution=3)
    rows = (X.toarray() if issparse(X) else X).astype(np.float64)
    for point, average in zip(result.grid, result.average, strict=True):
        rows[:, 2] = point
        assert_allclose(average, predict_outputs(forest, rows).mean(axis=0), atol=1e-9)


@pytest.mark.parametrize("method", ["permutation", "oob_permutation", "corrected"])
def test_importances_rank_the_informative_feature_above_noise(fitted, method):
    forest, X, y = fitted
    result = forest.importances(X, y, method=method)
    assert result.rows == "out-of-bag"
    assert result.mean[2] > 5 * abs(result.mean[5])


def test_converted_forest_has_equal_outputs(fitted):
    forest, X, _ = fitted
    assert_allclose(predict_outputs(forest.to_sklearn(), X), predict_outputs(forest, X), atol=1e-12)


def test_figures_name_the_root_feature(fitted):
    forest, _, _ = fitted
    tree = forest.estimators_[0]
    name = f"x{tree.tree_.feature[0]}"
    assert json.loads(forest.export("json"))["trees"][0]["nodes"][0]["feature"] == name
    svg = "".join(ElementTree.fromstring(forest.export("svg")).itertext())
    for text in (svg, forest.export("rules"), arboret.export_text(tree)):
        assert name in text
    assert name in arboret.export_graphviz(tree, filled=True, class_names=["a", "b"])


def test_onnx_has_equal_outputs(fitted):
    forest, X, _ = fitted
    session = onnxruntime.InferenceSession(forest.export("onnx"))
    rows = (X.toarray() if issparse(X) else X).astype(np.float64)
    actual = session.run(None, {f"x{index}": rows[:, [index]] for index in range(6)})[-1]
    assert_allclose(actual, predict_outputs(forest, X), atol=1e-9)


def test_a_report_needs_a_single_target(fitted):
    forest, X, y = fitted
    if y.ndim == 1:
        assert "out-of-bag" in forest.report(X, y).lower()
    else:
        with pytest.raises(ValueError, match="single target, but n_outputs_ is 2"):
            forest.report(X, y)
