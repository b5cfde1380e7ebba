"""The estimators are drop-in replacements for scikit-learn's."""

import inspect

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble, tree
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.inspection import permutation_importance
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import arboret

NAMES = [name for name in arboret.__all__ if name.endswith(("Classifier", "Regressor"))]
ESTIMATORS = [
    getattr(arboret, name)()._set_supported_parameters({"n_estimators": 10}) for name in NAMES
]
#: The defaults that docs/python.md lists as different.
OWN_DEFAULTS = {"categorical_features": "from_dtype"}


def list_expected_failures(estimator):
    """The checks that scikit-learn's own random forests are also expected to fail."""
    checks = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
    bootstraps = type(estimator).__name__.startswith("RandomForest")
    return dict.fromkeys(checks if bootstraps else [], "the bootstrap draws rows, not weight")


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=list_expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", [*NAMES, "export_graphviz", "export_text"])
def test_signatures_are_scikit_learns(name):
    def describe_parameters(function):
        parameters = inspect.signature(function).parameters.values()
        return [
            (parameter.name, parameter.kind, OWN_DEFAULTS.get(parameter.name, parameter.default))
            for parameter in parameters
        ]

    reference = getattr(tree, name, None) or getattr(ensemble, name, None)
    if reference is None:
        assert name in ("ID3Classifier", "C45Classifier") or "Quantile" in name
    else:
        actual, expected = (
            describe_parameters(getattr(arboret, name)),
            describe_parameters(reference),
        )
        assert actual[: len(expected)] == expected
        assert all(kind == inspect.Parameter.KEYWORD_ONLY for _, kind, _ in actual[len(expected) :])


@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "DecisionTreeRegressor"])
def test_a_tree_matches_scikit_learns(name, numbers):
    X, values, classes = numbers
    X, y = X.astype(np.float32), classes if name.endswith("Classifier") else values
    weights = np.linspace(0.5, 2, len(y))
    actual, reference = (
        getattr(module, name)(max_depth=4, min_samples_leaf=15).fit(X, y, weights)
        for module in (arboret, tree)
    )
    assert (actual.get_depth(), actual.get_n_leaves()) == (
        reference.get_depth(),
        reference.get_n_leaves(),
    )
    assert_allclose(actual.feature_importances_, reference.feature_importances_, atol=1e-12)
    for array in ("impurity", "value", "n_node_samples", "weighted_n_node_samples"):
        leaf_values = [getattr(model.tree_, array)[model.apply(X)] for model in (actual, reference)]
        assert_allclose(*leaf_values, atol=1e-12)
    assert_allclose(np.sort(actual.tree_.threshold), np.sort(reference.tree_.threshold))
    for array in ("feature", "impurity"):
        path_sums = [
            model.decision_path(X) @ getattr(model.tree_, array) for model in (actual, reference)
        ]
        assert_allclose(*path_sums)
    paths = [model.cost_complexity_pruning_path(X, y, weights) for model in (actual, reference)]
    assert_allclose(paths[0].ccp_alphas, paths[1].ccp_alphas, atol=1e-12)
    assert_allclose(paths[0].impurities, paths[1].impurities)
    with pytest.raises(ValueError, match="read-only"):
        actual.tree_.threshold[0] = 0


def test_meta_estimators(numbers, penguins):
    X, _, y = numbers
    forest = arboret.RandomForestClassifier(30, random_state=0)
    pipeline = make_pipeline(StandardScaler(), forest)
    search = GridSearchCV(pipeline, {"randomforestclassifier__max_depth": [1, 8]}, n_jobs=2)
    assert search.fit(X, y).best_params_ == {"randomforestclassifier__max_depth": 8}
    assert cross_val_score(forest, *penguins).mean() > 0.95
    assert CalibratedClassifierCV(forest).fit(X, y).score(X, y) > 0.8
    importances = permutation_importance(forest.fit(X, y), X, y, random_state=0).importances_mean
    assert set(np.argsort(importances)[-3:]) == {0, 1, 2}


CHANGES = {
    "n_estimators": 3,
    "splitter": "random",
    "max_depth": 2,
    "min_samples_split": 50,
    "min_samples_leaf": 0.1,
    "min_weight_fraction_leaf": 0.2,
    "max_features": 1,
    "max_leaf_nodes": 4,
    "min_impurity_decrease": 0.02,
    "class_weight": {0: 9.0},
    "ccp_alpha": 0.02,
    "max_samples": 0.3,
    "default_quantiles": 0.9,
    "random_state": 1,
    "confidence": 0.01,
    "pruning": {"method": "cost_complexity", "alpha": 0.02},
    "sampling": "balanced",
}
TESTED_IN_OTHER_FILES = {
    "memory_limit",
    "temp_dir",
    "categorical_features",
    "missing_values",
    "non_missing_values",
    "gini_weights",
    "many_levels",
    "monotonic_cst",
    "shrinkage",
    "calibrate",
    "decision_threshold",
    "costs",
}
TESTED_BELOW = {"oob_score", "n_jobs", "verbose", "warm_start", "subtree_raising"}


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=NAMES)
def test_every_parameter_changes_the_result(estimator, numbers):
    X, values, classes = numbers
    is_classification = is_classifier(estimator)
    start = clone(estimator)._set_supported_parameters(
        {"random_state": 0, "max_features": 3, "bootstrap": True}
    )

    def fit_and_predict(**changes):
        model = clone(start).set_params(**changes).fit(X, classes if is_classification else values)
        return model.predict_proba(X + 0.1) if is_classification else model.predict(X + 0.1)

    alternatives = {"gini": "log_loss", "entropy": "gini", "random": "best"}
    for name, value in start.get_params().items():
        if name in TESTED_BELOW | TESTED_IN_OTHER_FILES or value == "squared_error":
            continue
        changed = {"criterion": alternatives.get(value), "bootstrap": False, **CHANGES}[name]
        changed = alternatives[value] if changed == value else changed
        assert not np.array_equal(fit_and_predict(**{name: changed}), fit_and_predict()), name


@pytest.mark.parametrize(
    ("parameters", "error", "message"),
    [
        ({"criterion": "huber"}, ValueError, "criterion"),
        ({"max_depth": -1}, ValueError, "max_depth is -1"),
        ({"max_depth": 2.5}, TypeError, "max_depth is 2.5"),
        ({"max_features": 7}, ValueError, "max_features is 7"),
        ({"ccp_alpha": -1.0}, ValueError, "alpha"),
        ({"oob_score": True, "bootstrap": False}, ValueError, "bootstrap"),
        ({"n_jobs": 0}, ValueError, "n_jobs"),
    ],
)
def test_unsupported_parameters_raise(parameters, error, message, numbers):
    with pytest.raises(error, match=message):
        arboret.RandomForestRegressor(**parameters).fit(*numbers[:2])


@pytest.mark.parametrize("name", ["best", "random", "multiway", "gain_ratio", "Gain_Ratio"])
def test_splitter_names_survive_a_model_file(name, numbers, tmp_path):
    X, _, y = numbers
    arboret.DecisionTreeClassifier(criterion="entropy", splitter=name).fit(X, y).save(
        tmp_path / "m"
    )
    assert arboret.load(tmp_path / "m")._model.settings["splitter"] == name.lower()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gain-ratio", 'spelled "gain_ratio"'),
        (" best", 'spelled "best"'),
        ("exact", "one of best, random, multiway or gain_ratio"),
    ],
)
def test_other_splitter_names_are_rejected(name, expected, numbers):
    with pytest.raises(ValueError, match=f'splitter is "{name}", but must be {expected}$'):
        arboret.DecisionTreeRegressor(splitter=name).fit(*numbers[:2])


def test_subtree_raising(datasets):
    X = pd.read_csv(datasets / "spam.csv")
    y = X.pop("type")
    raised, kept = (arboret.C45Classifier(subtree_raising=flag).fit(X, y) for flag in (True, False))
    assert raised.get_n_leaves() != kept.get_n_leaves()


def test_out_of_bag(numbers):
    X, values, y = numbers
    forest = arboret.RandomForestClassifier(oob_score=True, random_state=0).fit(X, y)
    predicted = forest.oob_decision_function_.argmax(axis=1)
    assert forest.oob_score_ == np.mean(predicted == y) < forest.score(X, y)
    forest.set_params(oob_score=lambda a, b: f1_score(a, b, average="macro")).fit(X, y)
    assert forest.oob_score_ == f1_score(y, predicted, average="macro")
    assert not hasattr(forest.set_params(oob_score=False).fit(X, y), "oob_score_")
    regressor = arboret.RandomForestRegressor(oob_score=True).fit(X, values)
    assert regressor.oob_score_ == pytest.approx(
        1 - np.mean((regressor.oob_prediction_ - values) ** 2) / values.var()
    )


def test_warm_start_and_threads_give_the_forest_of_one_fit(numbers):
    X, _, y = numbers
    single_fit = arboret.RandomForestClassifier(20, oob_score=True, random_state=0).fit(X, y)
    grown = arboret.RandomForestClassifier(5, warm_start=True, random_state=0, n_jobs=-1).fit(X, y)
    grown.set_params(n_estimators=20, oob_score=True).fit(X, y)
    assert_array_equal(grown.oob_decision_function_, single_fit.oob_decision_function_)
    first = grown.estimators_[0].tree_.threshold
    grown.set_params(n_estimators=21, max_depth=1, oob_score=False).fit(X[:200], y[:200])
    assert_array_equal(grown.estimators_[0].tree_.threshold, first)
    assert grown.estimators_[20].get_depth() == 1


def test_a_forest_matches_its_estimators(numbers):
    X, y, _ = numbers
    forest = arboret.ExtraTreesRegressor(7).fit(X, y)
    assert_allclose(
        forest.predict(X), np.mean([member.predict(X) for member in forest.estimators_], 0)
    )
    paths, starts = forest.decision_path(X)
    assert_array_equal(forest.apply(X)[:, 3], forest.estimators_[3].apply(X))
    assert (paths[:, starts[3] : starts[4]] != forest.estimators_[3].decision_path(X)).nnz == 0


def test_verbose_shows_progress(numbers, capsys):
    arboret.RandomForestRegressor(9).fit(*numbers[:2])
    assert capsys.readouterr().err == ""
    arboret.RandomForestRegressor(9, verbose=1).fit(*numbers[:2])
    assert "9 of 9 trees" in capsys.readouterr().err
