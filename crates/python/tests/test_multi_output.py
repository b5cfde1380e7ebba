"""Several targets, in regression and classification."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble, tree
from sklearn.base import clone
from sklearn.metrics import r2_score

import arboret

#: Unequal weights prevent tied splits.
WEIGHTS = np.linspace(0.5, 2, 400)


@pytest.fixture
def targets(numbers):
    """Features, two positive numeric targets, and targets of three and of two classes."""
    X, values, classes = numbers
    X = X.astype(np.float32)
    return X, np.exp(np.c_[values, X[:, 3]] / 3), np.c_[classes, np.where(X[:, 3] > X[:, 4], 7, 5)]


def assert_equal_trees(actual, expected, X):
    assert actual.n_outputs_ == actual.tree_.n_outputs == expected.n_outputs_
    assert_array_equal(actual.tree_.n_classes, expected.tree_.n_classes)
    assert_allclose(actual.predict(X), expected.predict(X), strict=True)
    assert_allclose(actual.tree_.predict(X), expected.tree_.predict(X), strict=True, atol=1e-12)
    assert_allclose(np.sort(actual.tree_.impurity), np.sort(expected.tree_.impurity), atol=1e-12)
    assert_allclose(actual.feature_importances_, expected.feature_importances_, atol=1e-12)


@pytest.mark.parametrize("ccp_alpha", [0.0, 0.004])
@pytest.mark.parametrize("criterion", ["squared_error", "poisson", "absolute_error"])
def test_a_regressor_matches_scikit_learns(criterion, ccp_alpha, targets):
    X, y, _ = targets
    parameters = {"criterion": criterion, "min_samples_leaf": 25, "ccp_alpha": ccp_alpha}
    actual, expected = (
        module.DecisionTreeRegressor(**parameters).fit(X, y, WEIGHTS) for module in (arboret, tree)
    )
    assert_equal_trees(actual, expected, X)
    assert actual.score(X, y) == pytest.approx(expected.score(X, y))


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"criterion": "entropy", "ccp_alpha": 0.02},
        {"class_weight": [{0: 3, 1: 1, 2: 0.5}, {5: 2, 7: 1}]},
    ],
)
def test_a_classifier_matches_scikit_learns(parameters, targets):
    X, _, y = targets
    actual, expected = (
        module.DecisionTreeClassifier(min_samples_leaf=25, **parameters).fit(X, y, WEIGHTS)
        for module in (arboret, tree)
    )
    assert_equal_trees(actual, expected, X)
    assert actual.n_classes_ == [3, 2]
    for index in range(2):
        assert_array_equal(actual.classes_[index], expected.classes_[index], strict=True)
        assert_allclose(actual.predict_proba(X)[index], expected.predict_proba(X)[index])
        assert_allclose(np.exp(actual.predict_log_proba(X)[index]), actual.predict_proba(X)[index])
    is_correct = (expected.predict(X) == y).all(axis=1)
    assert actual.score(X, y, WEIGHTS) == pytest.approx(np.average(is_correct, weights=WEIGHTS))


def test_balanced_class_weights_match_scikit_learns(targets):
    X, _, y = targets
    actual, expected = (
        module.DecisionTreeClassifier(max_depth=2, class_weight="balanced").fit(X, y)
        for module in (arboret, tree)
    )
    assert_equal_trees(actual, expected, X)


def test_out_of_bag_regression(targets):
    X, y, _ = targets
    forest = arboret.RandomForestRegressor(30, max_depth=4, oob_score=True, random_state=0)
    forest.fit(X, y)
    is_out_of_bag = [~np.isin(np.arange(len(y)), rows) for rows in forest.estimators_samples_]
    weights = np.repeat(np.array(is_out_of_bag)[:, :, None], 2, axis=2)
    expected = np.average([member.predict(X) for member in forest], axis=0, weights=weights)
    assert_allclose(forest.oob_prediction_, expected)
    assert forest.oob_score_ == pytest.approx(r2_score(y, expected))
    assert forest.set_params(oob_score=r2_score).fit(X, y).oob_score_ == pytest.approx(
        r2_score(y, expected)
    )


def test_out_of_bag_classification(targets):
    X, _, y = targets
    parameters = {"n_estimators": 30, "max_depth": 4, "oob_score": True, "random_state": 0}
    indicators = (y == [0, 5]).astype(int)
    actual, expected = (
        module.RandomForestClassifier(**parameters).fit(X, indicators)
        for module in (arboret, ensemble)
    )
    assert actual.oob_decision_function_.shape == expected.oob_decision_function_.shape
    assert actual.oob_score_ == pytest.approx(expected.oob_score_, abs=0.07)
    probabilities = actual.fit(X, y).oob_decision_function_
    assert probabilities.shape == (400, 3, 2)
    assert_allclose(probabilities.sum(axis=1), 1)
    predicted = np.c_[probabilities[..., 0].argmax(1), 5 + 2 * probabilities[..., 1].argmax(1)]
    assert actual.oob_score_ == pytest.approx((predicted == y).all(axis=1).mean())
    actual.set_params(
        oob_score=lambda true, labels: (true == y).all() & (labels == predicted).all()
    )
    assert actual.fit(X, y).oob_score_


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_a_frame_of_labels_keeps_its_types(library, targets, tmp_path):
    X, _, codes = targets
    columns = {"size": np.array(["S", "M", "L"])[codes[:, 0]], "flag": codes[:, 1] == 7}
    module = pytest.importorskip(library)
    y = module.table(columns) if library == "pyarrow" else module.DataFrame(columns)
    model = arboret.DecisionTreeClassifier(class_weight=[{"S": 2}, {True: 3}]).fit(X, y)
    weights = np.where(columns["size"] == "S", 2, 1) * np.where(columns["flag"], 3, 1)
    assert model.tree_.weighted_n_node_samples[0] == weights.sum()
    model.save(tmp_path / "model")
    for candidate in (model, arboret.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert [labels.tolist() for labels in candidate.classes_] == [list("LMS"), [False, True]]
        assert candidate.predict(X).tolist() == pd.DataFrame(columns).to_numpy().tolist()
        assert candidate.score(X, y) == 1


@pytest.mark.parametrize("name", ["RandomForestRegressor", "ExtraTreesClassifier"])
def test_sparse_warm_start_and_model_files_give_the_same_forest(name, targets, tmp_path):
    X, values, classes = targets
    y = classes if name.endswith("Classifier") else values
    expected = getattr(arboret, name)(6, max_depth=5, random_state=0).fit(X, y)
    clone(expected).set_params(n_estimators=2).fit(X, y).save(tmp_path / "model")
    extended = arboret.load(tmp_path / "model").set_params(n_estimators=6, warm_start=True)
    for model in (extended.fit(X, y), clone(expected).fit(scipy.sparse.csr_array(X), y)):
        assert_array_equal(model.predict(X), expected.predict(X))
    assert expected[0].predict(X).shape == y.shape


def test_pruning_a_fitted_tree_equals_fitting_with_ccp_alpha(targets):
    X, y, _ = targets
    model = arboret.DecisionTreeRegressor(min_samples_leaf=10).fit(X, y)
    assert_equal_trees(
        model.prune(alpha=0.002),
        tree.DecisionTreeRegressor(min_samples_leaf=10, ccp_alpha=0.002).fit(X, y),
        X,
    )


def test_invalid_arguments_are_rejected(targets):
    X, values, y = targets
    with pytest.raises(ValueError, match="y has 1 target columns, but the model has 2"):
        arboret.DecisionTreeClassifier().fit(X, y).score(X, y[:, 0])
    with pytest.raises(ValueError, match=r"class_weight.* 1 .* 2 outputs"):
        arboret.DecisionTreeClassifier(class_weight=[{0: 2}]).fit(X, y)
    with pytest.raises(ValueError, match="class_weight lists {5: -1}"):
        arboret.DecisionTreeClassifier(class_weight=[{}, {5: -1}]).fit(X, y)
    with pytest.raises(ValueError, match=r"monotonic.*target"):
        arboret.DecisionTreeRegressor(monotonic_cst={"x0": 1}).fit(X, values)
    values[3, 1] = -2.5
    with pytest.raises(ValueError, match=r"-2\.5"):
        arboret.DecisionTreeRegressor(criterion="poisson").fit(X, values)


def test_shap_values_add_up_to_each_output(targets):
    X, values, classes = targets
    regressor = arboret.DecisionTreeRegressor(max_depth=3).fit(X, values)
    classifier = arboret.DecisionTreeClassifier(max_depth=3).fit(X, classes)
    for model, expected, names in (
        (regressor, regressor.predict(X), ["y0", "y1"]),
        (
            classifier,
            np.hstack(classifier.predict_proba(X)),
            ["y0=0", "y0=1", "y0=2", "y1=5", "y1=7"],
        ),
    ):
        result = model.shap_values(X)
        assert_allclose(result.base + result.contributions.sum(axis=1), expected, atol=1e-12)
        assert model._list_output_names() == names
        assert model.partial_dependence(X, 0).average.shape[1] == len(names)
