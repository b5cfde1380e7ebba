"""Decision thresholds, cost matrices and leading reasons."""

import pickle
import sqlite3

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score

import arboret

#: The first label is the minority, so that it differs from scikit-learn's positive class.
LABELS = np.array(["bad", "good"])
COSTS = np.array([[0, 7.3], [1, 0]])


@pytest.fixture
def loans(numbers):
    X, values, _ = numbers
    return pd.DataFrame(X, columns=list("abcdef")), LABELS[(values < 1.3).astype(int)]


def create_forest(**parameters):
    return arboret.RandomForestClassifier(30, min_samples_leaf=5, random_state=0, **parameters)


def create_tree(**parameters):
    return arboret.DecisionTreeClassifier(min_samples_leaf=20, random_state=0, **parameters)


def select_labels(probabilities, rule):
    if "costs" in rule:
        return LABELS[(probabilities @ COSTS).argmin(axis=1)]
    return np.where(probabilities[:, 0] >= 0.12, "bad", "good")


RULES = [
    {"decision_threshold": 0.12},
    {"decision_threshold": {"bad": 0.12}},
    {"costs": COSTS},
    {"costs": {("bad", "good"): 7.3}},
    {"costs": pd.DataFrame(COSTS, LABELS, LABELS).iloc[::-1]},
]


@pytest.mark.parametrize("create_estimator", [create_tree, create_forest])
@pytest.mark.parametrize("rule", RULES)
def test_a_rule_is_stored_or_given_at_prediction(create_estimator, rule, loans, tmp_path):
    X, y = loans
    plain = create_estimator().fit(X, y)
    expected = select_labels(plain.predict_proba(X), rule)
    assert (expected != plain.predict(X)).any()
    assert_array_equal(plain.predict(X, **rule), expected)

    stored = clone(create_estimator(**rule)).fit(X, y)
    stored.save(tmp_path / "model")
    loaded = arboret.load(tmp_path / "model")
    for estimator in (stored, loaded, pickle.loads(pickle.dumps(stored)), clone(loaded).fit(X, y)):
        assert_array_equal(estimator.predict(X), expected)
        assert estimator.score(X, y) == np.mean(expected == y)
        assert estimator.positive_class_ == "bad"

    query = stored.export("sql", table="loans")
    assert plain.export("sql", table="loans", **rule) == query
    connection = sqlite3.connect(":memory:")
    X.to_sql("loans", connection, index=False)
    assert [row[-1] for row in connection.execute(query)] == expected.tolist()
    connection.close()
    with pytest.raises(ValueError, match=f"{next(iter(rule))} selects the predicted class"):
        stored.to_sklearn()


def test_a_loaded_model_takes_costs_in_the_order_of_classes(loans, command_line, tmp_path):
    X, y = loans
    X.assign(y=y).to_csv(tmp_path / "loans.csv", index=False)
    flags = ["--target", "y", "--classes", "good,bad", "--trees", 10, "-o", tmp_path / "model"]
    command_line("train", tmp_path / "loans.csv", *flags)
    loaded = arboret.load(tmp_path / "model")
    assert loaded.positive_class_ == "bad"
    expected = select_labels(loaded.predict_proba(X), {"costs": COSTS})
    assert_array_equal(loaded.predict(X, costs=COSTS), expected)


@pytest.mark.parametrize("oob_score", [True, lambda truth, predicted: np.mean(truth == predicted)])
def test_the_oob_score_follows_the_rule_after_a_warm_start(oob_score, loans):
    X, y = loans
    forest = create_forest(costs=COSTS, oob_score=oob_score, warm_start=True).fit(X, y)
    forest.set_params(n_estimators=35).fit(X, y)
    predicted = select_labels(forest.oob_decision_function_, {"costs": COSTS})
    assert forest.oob_score_ == pytest.approx(np.mean(predicted == y))
    assert forest[0].costs is None


@pytest.mark.parametrize("objective", [{}, {"costs": COSTS}])
def test_the_threshold_is_the_best_out_of_bag(objective, loans):
    X, y = loans
    forest = create_forest(oob_score=True).fit(X, y).choose_threshold(X, y, **objective)
    probabilities = forest.oob_decision_function_[:, 0]

    def compute_loss(threshold):
        codes = (probabilities < threshold).astype(int)
        if objective:
            return COSTS[(y == "good").astype(int), codes].mean()
        return -balanced_accuracy_score(y == "good", codes)

    threshold = forest.decision_threshold["bad"]
    assert compute_loss(threshold) == pytest.approx(min(map(compute_loss, set(probabilities))))
    assert forest.oob_score_ == pytest.approx(np.mean((probabilities >= threshold) == (y == "bad")))
    assert_array_equal(forest.predict(X) == "bad", forest.predict_proba(X)[:, 0] >= threshold)
    assert_array_equal(clone(forest).fit(X, y).predict(X), forest.predict(X))


def test_a_tree_chooses_its_threshold_on_other_rows(loans):
    X, y = loans
    tree = create_tree().fit(X[:200], y[:200])
    with pytest.raises(ValueError, match="held-out rows"):
        tree.choose_threshold(X[:200], y[:200])
    tree.choose_threshold(X[200:], y[200:], positive_class="good")
    assert list(tree.decision_threshold) == [tree.positive_class_] == ["good"]


def test_a_drawing_and_a_pruned_copy_keep_the_rule(loans):
    X, y = loans
    tree = create_tree(decision_threshold=0.12).fit(X, y)
    texts = [item.get_text() for item in arboret.plot_tree(tree, class_names=LABELS)]
    expected = select_labels(tree.tree_.value[:, 0], {})
    assert sum("class = bad" in text for text in texts) == np.sum(expected == "bad")
    pruned = tree.prune(alpha=0.005)
    assert_array_equal(pruned.predict(X), select_labels(pruned.predict_proba(X), {}))


def test_costs_drive_pruning():
    X = np.arange(400)[:, np.newaxis]
    y = np.where((X[:, 0] < 100) & (X[:, 0] % 3 == 1), "bad", "good")
    pruning = {"method": "cost_complexity", "cost": "error"}
    assert create_tree(pruning=pruning).fit(X, y).get_n_leaves() == 1
    tree = create_tree(pruning=pruning, costs=COSTS).fit(X, y)
    assert tree.predict([[50], [300]]).tolist() == ["bad", "good"]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"decision_threshold": 1.5}, "threshold is 1.5"),
        ({"decision_threshold": "auto"}, "decision_threshold is 'auto'"),
        ({"decision_threshold": {"other": 0.5}}, 'decision_threshold has a label .*"other"'),
        ({"costs": {("bad", "other"): 5}}, 'costs has a label that is not in classes_.*"other"'),
        ({"decision_threshold": 0.5, "costs": COSTS}, "cannot both be set"),
        ({"costs": np.ones((3, 3))}, r"shape \(2, 2\)"),
        ({"costs": 5}, "costs is 5"),
        ({"costs": {"bad": 5}}, "true label, predicted label"),
        ({"costs": -COSTS}, "-7.3"),
    ],
)
def test_an_invalid_rule_is_rejected(rule, message, loans):
    X, y = loans
    with pytest.raises(ValueError, match=message):
        create_tree(**rule).fit(X, y)
    with pytest.raises(ValueError, match=message):
        create_tree().fit(X, y).predict(X, **rule)


def test_a_rule_with_several_targets_is_rejected(loans):
    X, y = loans
    targets = np.column_stack([y, y])
    message = "needs a single target, but y has 2 columns; fit an estimator for each column"
    with pytest.raises(ValueError, match=f"decision_threshold {message}"):
        create_tree(decision_threshold=0.3).fit(X, targets)
    with pytest.raises(ValueError, match=f"choose_threshold {message}"):
        create_tree().fit(X, targets).choose_threshold(X, targets)


def test_a_threshold_among_three_classes_needs_a_label(numbers):
    X, values, y = numbers
    with pytest.raises(ValueError, match="unless there are two classes"):
        create_tree(decision_threshold=0.2).fit(X, y)
    tree = create_tree(decision_threshold={2: 0.2}).fit(X, y)
    assert_array_equal(tree.predict(X) == 2, tree.predict_proba(X)[:, 2] >= 0.2)
    with pytest.raises(ValueError, match="need a classifier"):
        arboret.DecisionTreeRegressor().fit(X, values).export("sql", decision_threshold=0.2)


def test_leading_reasons_are_the_largest_shap_values(penguins):
    X, species = penguins
    forest = create_forest().fit(X, species == "Chinstrap")
    reasons = forest.find_leading_reasons(X[:9], top=3)
    contributions = forest.shap_values(X[:9]).contributions[:, :, 1]
    order = np.argsort(-contributions, axis=1, kind="stable")[:, :3]
    assert reasons.classes.all()
    assert_array_equal(reasons.features, X.columns.to_numpy()[order])
    assert_allclose(reasons.contributions, np.take_along_axis(contributions, order, axis=1))
    assert_allclose(reasons.total, forest.predict_proba(X[:9])[:, 1], atol=1e-12)

    other = forest.find_leading_reasons(X[:9], top=100, positive_class=False)
    assert_allclose(other.total, 1 - reasons.total)
    for row, (names, values) in enumerate(zip(other.features, other.feature_values, strict=True)):
        expected = {name: None if pd.isna(value) else value for name, value in X.iloc[row].items()}
        assert dict(zip(names, values, strict=True)) == expected
    for top in (0, -1):
        with pytest.raises(ValueError, match=f"top is {top}"):
            forest.find_leading_reasons(X, top)


def test_the_report_takes_a_class_a_metric_and_a_rule(loans):
    X, y = loans
    forest = create_forest().fit(X, y)
    default_page = forest.report(X, y)
    assert forest.report(X, y, positive_class="bad") == default_page
    assert forest.report(X, y, positive_class="good") != default_page
    assert forest.report(X, y, scoring="neg_log_loss") != default_page
    for rule in ({"decision_threshold": 0.12}, {"costs": COSTS}):
        page = create_forest(**rule).fit(X, y).report(X, y)
        assert forest.report(X, y, **rule) == page != default_page


def test_tuning_rejects_a_label_metric_under_a_threshold(loans):
    forest = create_forest(decision_threshold=0.2)
    with pytest.raises(ValueError, match="would ignore decision_threshold"):
        forest.tune(*loans, scoring="balanced_accuracy")
    assert forest.tune(*loans, scoring="brier").decision_threshold == 0.2
