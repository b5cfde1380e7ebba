"""`to_sklearn` gives scikit-learn's estimators, with equal predictions."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.tree import DecisionTreeClassifier

import arboret

SUPPORTS_CATEGORIES = "categorical_features" in DecisionTreeClassifier().get_params()
needs_categories = pytest.mark.skipif(not SUPPORTS_CATEGORIES, reason="needs scikit-learn 1.10")
NAMES = [
    family + task
    for family in ("DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees")
    for task in ("Classifier", "Regressor")
]


def create_estimator(name, **parameters):
    estimator = getattr(arboret, name)(random_state=0, **parameters)
    return estimator.set_params(n_estimators=7) if "n_estimators" in vars(estimator) else estimator


def assert_equal_predictions(estimator, X):
    """Converts `estimator`, and compares it with the unpickled copy of the result."""
    pickled = pickle.dumps(estimator.to_sklearn())
    assert b"arboret" not in pickled
    converted = pickle.loads(pickled)
    assert_array_equal(converted.apply(X), estimator.apply(X))
    if is_classifier(estimator):
        assert_array_equal(converted.predict(X), estimator.predict(X))
        actual, expected = converted.predict_proba(X), estimator.predict_proba(X)
        if estimator.n_outputs_ > 1:
            actual, expected = np.hstack(actual), np.hstack(expected)
    else:
        actual, expected = converted.predict(X), estimator.predict(X)
    assert_allclose(actual, expected, rtol=1e-12, atol=1e-12)
    return converted


@pytest.mark.parametrize("name", NAMES)
def test_predictions_are_equal_with_weights_and_missing_values(name, numbers):
    X, values, classes = numbers
    random = np.random.default_rng(1)
    # Features 3 to 5 lack values only in prediction.
    X[:, :3][random.random((400, 3)) < 0.2] = np.nan
    X[300:][random.random((100, 6)) < 0.2] = np.nan
    y = np.array(["b", "c", "a"])[classes] if name.endswith("Classifier") else values
    estimator = create_estimator(name, min_samples_leaf=2)
    estimator.fit(X[:300], y[:300], random.lognormal(size=300))
    converted = assert_equal_predictions(estimator, X)
    assert type(converted).__name__ == name
    assert_allclose(converted.feature_importances_, estimator.feature_importances_, atol=1e-9)
    assert clone(converted).fit(X, y).min_samples_leaf == 2


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("DecisionTreeClassifier", {"class_weight": "balanced", "max_depth": 3}),
        ("RandomForestClassifier", {"class_weight": {0: 1, 1: 7}, "min_samples_leaf": 9}),
        ("RandomForestClassifier", {"monotonic_cst": [1, 0, -1, 0, 0, 0]}),
        ("DecisionTreeClassifier", {"pruning": "mdl"}),
        ("DecisionTreeClassifier", {"min_samples_split": 1000}),
        ("ID3Classifier", {"max_depth": 4}),
        ("DecisionTreeRegressor", {"monotonic_cst": [1, 0, -1, 0, 0, 0]}),
        ("RandomForestRegressor", {"criterion": "absolute_error", "max_depth": 3}),
        ("RandomForestRegressor", {"criterion": "poisson", "max_depth": 3}),
    ],
)
def test_leaf_values_are_the_models_own(name, parameters, numbers):
    X, values, _ = numbers
    y = (values > 0.7).astype(int) if name.endswith("Classifier") else np.exp(values / 2)
    converted = assert_equal_predictions(create_estimator(name, **parameters).fit(X, y), X + 0.01)
    clone(converted).fit(X, y)


def test_a_criterion_that_scikit_learn_lacks_becomes_its_default(numbers):
    X, _, y = numbers
    tree = arboret.DecisionTreeClassifier(
        criterion="weighted_gini", gini_weights={0: 1, 1: 5, 2: 2}, max_depth=4
    )
    assert assert_equal_predictions(tree.fit(X, y), X).criterion == "gini"


@pytest.mark.parametrize("name", NAMES[:2] + NAMES[4:6])
def test_several_outputs_are_converted(name, numbers):
    X, values, classes = numbers
    columns = [classes, X[:, 3] > 0] if name.endswith("Classifier") else [values, X[:, 3]]
    estimator = create_estimator(name, min_samples_leaf=5).fit(X, np.column_stack(columns))
    assert assert_equal_predictions(estimator, X + 0.01).n_outputs_ == 2


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_decimals_at_a_threshold_take_the_same_branch(dtype):
    X = (np.arange(-500, 500) / 10).astype(dtype).reshape(-1, 1)
    # Each omitted row is the midpoint of its neighbors, up to rounding.
    tree = arboret.DecisionTreeRegressor().fit(X[::2], np.arange(500))
    assert_equal_predictions(tree, X)


def test_a_loaded_model_keeps_its_names_and_class_order(command_line, datasets, tmp_path):
    X = pd.read_csv(datasets / "penguins.csv").select_dtypes("number")
    X.assign(heavy=np.where(X.pop("body_mass_g") > 4000, "yes", "no")).to_csv(
        tmp_path / "train.csv", index=False
    )
    options = ["--target", "heavy", "--classes", "yes,no", "--trees", 5]
    command_line("train", tmp_path / "train.csv", *options, "-o", tmp_path / "model")
    forest = arboret.load(tmp_path / "model")
    converted = assert_equal_predictions(forest, X[forest.feature_names_in_])
    assert converted.classes_.tolist() == ["no", "yes"]


def test_booleans_are_zero_and_one(numbers):
    X, y, _ = numbers
    table = pd.DataFrame({"flag": X[:, 2] > 0, "other": X[:, 0] < 0, "number": X[:, 1]})
    assert_equal_predictions(create_estimator("RandomForestRegressor").fit(table, y), table)


@needs_categories
@pytest.mark.filterwarnings("ignore::arboret.DataWarning")
@pytest.mark.parametrize("name", NAMES)
def test_categories_are_converted_with_unknown_and_missing_values(name):
    random = np.random.default_rng(0)

    def create_table(extra_values):
        def draw(values):
            return random.choice(np.array(values + extra_values, object), 400)

        return pd.DataFrame(
            {
                "number": random.normal(size=400),
                "text": draw([f"c{index}" for index in range(40)] + ["?", None]),
                "answer": random.choice(["yes", "no"], 400),
                "code": pd.Categorical(random.choice([1, 5, 10, np.nan], 400)),
                "size": pd.Categorical(
                    sizes := draw(["S", "M", "L", None]),
                    [size for size in ["S", "M", "L", "new"] if size in sizes],
                    ordered=True,
                ),
            }
        )

    y = random.integers(3, size=400) if name.endswith("Classifier") else random.normal(size=400)
    estimator = create_estimator(name, min_samples_leaf=3).fit(create_table([]), y)
    converted = assert_equal_predictions(estimator, create_table(["new"]))
    assert converted.is_categorical_.tolist() == [False, True, True, True, True]


@needs_categories
def test_a_declared_column_of_an_array_is_converted(numbers):
    X, y, _ = numbers
    X[:, 2] = X[:, 2].round()
    tree = arboret.DecisionTreeRegressor(categorical_features=[2]).fit(X, y)
    assert_equal_predictions(tree, X)


@pytest.mark.parametrize(
    ("estimator", "column", "reason"),
    [
        (arboret.C45Classifier(), np.arange(600), "fractional instance"),
        (arboret.DecisionTreeClassifier(missing_values=-9), np.arange(600), "missing_values"),
        (arboret.DecisionTreeClassifier(), pd.date_range("2020", periods=600), "'x' is a date"),
        (arboret.DecisionTreeRegressor(), 1.7e9 + np.arange(600), "float32.*feature 'x'"),
        (
            arboret.ID3Classifier(),
            np.repeat(["a", "b", "c"], 200),
            "3 branches" if SUPPORTS_CATEGORIES else "'x' is categorical",
        ),
        (
            arboret.DecisionTreeClassifier(),
            [f"c{index // 2}" for index in range(600)],
            "300 categories" if SUPPORTS_CATEGORIES else "'x' is categorical",
        ),
    ],
)
def test_an_inexpressible_model_is_rejected_with_the_reason(estimator, column, reason):
    y = np.arange(600) // (200 if is_classifier(estimator) else 1)
    estimator.fit(pd.DataFrame({"x": column}), y)
    with pytest.raises(ValueError, match=f"cannot express this model: .*{reason}"):
        estimator.to_sklearn()


def test_an_unfitted_estimator_is_rejected():
    with pytest.raises(NotFittedError):
        arboret.RandomForestClassifier().to_sklearn()


@pytest.fixture(params=["RandomForestClassifier", "ExtraTreesRegressor"])
def forest_case(request, numbers):
    """A forest, `float32` rows and the forest's outputs for them."""
    X, values, classes = numbers
    X, y = X.astype(np.float32), classes if request.param.endswith("Classifier") else values
    forest = create_estimator(request.param, min_samples_leaf=3).fit(X[30:], y[30:])
    predict = forest.predict_proba if is_classifier(forest) else forest.predict
    return forest, X[:30], predict(X[:30])


def test_treelite_reads_the_converted_forest(forest_case):
    treelite = pytest.importorskip("treelite")
    forest, rows, expected = forest_case
    actual = treelite.gtil.predict(treelite.sklearn.import_model(forest.to_sklearn()), rows)
    assert_allclose(actual.squeeze(), expected, atol=1e-5)


def test_skl2onnx_reads_the_converted_forest(forest_case):
    # skl2onnx 1.20 imports a class that scikit-learn 1.10 has removed.
    skl2onnx = pytest.importorskip("skl2onnx", exc_type=ImportError)
    onnxruntime = pytest.importorskip("onnxruntime")
    forest, rows, expected = forest_case
    options = {"zipmap": False} if is_classifier(forest) else None
    graph = skl2onnx.to_onnx(forest.to_sklearn(), rows[:1], options=options)
    actual = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"X": rows})[-1]
    assert_allclose(actual.squeeze(), expected, atol=1e-5)


def test_shap_explains_the_converted_forest_as_arboret_does(forest_case):
    shap = pytest.importorskip("shap")
    forest, rows, _ = forest_case
    actual = shap.TreeExplainer(forest.to_sklearn())(rows)
    expected = forest.shap_values(rows).to_explanation()
    assert_allclose(actual.values, expected.values, atol=1e-9)
    assert_allclose(actual.base_values, expected.base_values, atol=1e-9)
