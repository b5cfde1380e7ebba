"""The arguments `scoring`, `cv` and `groups`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, TimeSeriesSplit, cross_val_score

import arboret


@pytest.fixture
def duplicates():
    """Groups of five equal rows, each with a random label."""
    random, groups = np.random.default_rng(0), np.arange(300) // 5
    return random.normal(size=(60, 3))[groups], random.integers(2, size=60)[groups], groups


@pytest.mark.parametrize(
    "scoring", ["accuracy", "neg_brier_score", "neg_log_loss", "neg_mean_absolute_error"]
)
def test_a_stump_scores_as_in_cross_val_score(scoring, numbers):
    X, y, _ = numbers
    tree = arboret.DecisionTreeRegressor(max_depth=1)
    if scoring != "neg_mean_absolute_error":
        tree, y = arboret.DecisionTreeClassifier(max_depth=1), y > 0
    expected = cross_val_score(tree, X, y, scoring=scoring, cv=TimeSeriesSplit(3)).mean()
    for cv in (TimeSeriesSplit(3), TimeSeriesSplit(3).split(X)):
        trials = clone(tree).tune(X, y, scoring=scoring, cv=cv).tuning_
        assert trials[0]["max_depth"] == 1
        assert trials[0]["score"] == pytest.approx(expected)


def test_tuning_a_forest_sets_shrinkage_and_calibration(numbers):
    X, values, _ = numbers
    forest = arboret.RandomForestClassifier(20, random_state=0)
    tuned = clone(forest).tune(X, values > 0, scoring="roc_auc")
    assert tuned.tuning_ == clone(forest).tune(X, values > 0, scoring="auc").tuning_
    assert all(0.5 < trial["score"] <= 1 for trial in tuned.tuning_)
    assert any(trial["shrinkage"] > 0 for trial in tuned.tuning_)
    assert (tuned.shrinkage, tuned.calibrate) == (tuned.shrinkage_, True)
    assert_allclose(clone(tuned).fit(X, values > 0).predict_proba(X), tuned.predict_proba(X))


@pytest.mark.parametrize(
    "estimator", [arboret.DecisionTreeClassifier(), arboret.RandomForestClassifier(20)]
)
def test_tuning_keeps_groups_together(estimator, duplicates):
    X, y, groups = duplicates

    def find_best_score(**options):
        tuned = (
            clone(estimator).set_params(random_state=0).tune(X, y, scoring="accuracy", **options)
        )
        return max(trial["score"] for trial in tuned.tuning_)

    assert find_best_score(cv=5) > 0.9
    assert find_best_score(cv=GroupKFold(5), groups=groups) < 0.75


def test_pruning_keeps_groups_together(duplicates, tmp_path):
    X, y, groups = duplicates
    pruning = {"method": "cost_complexity", "scoring": "neg_brier_score"}
    leaky = arboret.DecisionTreeClassifier(pruning=pruning | {"cv": 4}, random_state=0).fit(X, y)
    grouped = arboret.DecisionTreeClassifier(pruning=pruning | {"cv": GroupKFold(4)})
    assert grouped.fit(X, y, groups=groups).get_n_leaves() * 5 < leaky.get_n_leaves()
    leaky.save(tmp_path / "model")
    recorded = arboret.load(tmp_path / "model").pruning
    assert (recorded["scoring"], recorded["folds"]) == ("brier", 4)
    with pytest.raises(ValueError, match="cv needs pruning that holds out rows"):
        arboret.DecisionTreeClassifier(pruning={"method": "mdl", "cv": 3}).fit(X, y)


def test_importances_take_a_metric_and_folds(duplicates):
    X, y, groups = duplicates
    forest = arboret.RandomForestClassifier(10, random_state=0).fit(X, y)
    assert forest.importances(X, y, scoring="accuracy", cv=3).mean.min() > 0.05
    result = forest.importances(X, y, scoring="accuracy", cv=GroupKFold(3), groups=groups)
    means = [
        clone(forest).fit(X[train], y[train]).importances(X[test], y[test], scoring="accuracy").mean
        for train, test in GroupKFold(3).split(X, y, groups)
    ]
    assert_allclose(result.mean, np.mean(means, axis=0))
    default = forest.importances(X, y).mean
    assert_allclose(forest.importances(X, y, scoring="neg_brier_score").mean, default)
    assert not np.allclose(forest.importances(X, y, scoring="log_loss").mean, default)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scoring": "f1"}, "scoring is 'f1'"),
        ({"scoring": "r2"}, "r2"),
        ({"cv": 1}, "cv is 1"),
        ({"cv": []}, "cv has no splits"),
        ({"cv": [([0, 1], [-1])]}, "non-negative row indices"),
        ({"cv": [([0, 1], [300])]}, "cv has the row index 300 in split 0, but X has only 300 rows"),
        ({"cv": 3, "groups": np.zeros(300)}, "groups needs a splitter"),
    ],
)
def test_invalid_options_are_named(options, message, duplicates):
    with pytest.raises(ValueError, match=message):
        arboret.DecisionTreeClassifier().tune(*duplicates[:2], **options)
