"""A model from the command line gives its answers in Python, and the reverse."""

import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import accuracy_score, get_scorer

import arboret

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*sample of every tree")


@pytest.fixture
def train(command_line, tmp_path):
    """Trains on a file or on text, and loads the model."""

    def train_and_load(table, *flags, target="y"):
        if isinstance(table, str):
            (tmp_path / "table.csv").write_text(table)
            table = tmp_path / "table.csv"
        command_line("train", table, "--target", target, *flags, "-o", tmp_path / "model")
        return arboret.load(tmp_path / "model")

    return train_and_load


def read_csv(text, **options):
    X = pd.read_csv(io.StringIO(text), **options)
    return X, X.pop("y")


@pytest.mark.parametrize(
    "spellings", [(False, True), (0, 1), (0.0, 1.0), ("FALSE", "TRUE"), ("no", "yes"), ("f", "t")]
)
def test_booleans_match_in_every_spelling(spellings, train, datasets):
    X = pd.read_csv(datasets / "weather.csv")
    y = X.pop(X.columns[-1])
    tree = train(datasets / "weather.csv", "--model", "id3", target=y.name)
    [name] = X.select_dtypes(bool)
    assert tree.score(X.assign(**{name: [spellings[value] for value in X[name]]}), y) == 1


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("n, x ,y\n5, red, a\n5, blue, b\n", []),
        ("x,y\n01234,a\n00777,b\n02000,a\n", ["--categorical", "x"]),
        ("x,y\n13/01/2024,a\n01/04/2024,b\n02/03/2024,a\n", []),
        ("x,y\n1,a\n2,b\n3,b\n-999,b\n", ["--missing", "-999"]),
        ("x,y\nlow,a\nmid,b\nhigh,b\n", ["--ordinal", "x=low,mid,high"]),
        ("id,x,y\n" + "".join(f"u{n},{n % 2},{'ab'[n % 2]}\n" for n in range(200)), []),
        (",x,y\n0.5,1,a\n0.1,1,b\n0.6,1,a\n", ["--include", "column 1"]),
    ],
)
def test_a_model_predicts_its_training_file(text, flags, train):
    tree, (X, y) = train(text, "--model", "cart", *flags), read_csv(text)
    for table in (X, X[X.columns[::-1]], X.assign(y=y), pl.from_pandas(X)):
        assert list(tree.predict(table)) == list(y.str.strip())
    assert tree.score(X, y) == 1
    for row in range(2):
        assert list(tree.predict(X[row : row + 1])) == [y[row].strip()]


def test_score_skips_rows_without_a_label(train):
    text = "x,y\n1,a\n2,b\n3,?\n"
    assert train(text, "--model", "cart").score(*read_csv(text)) == 1


def test_absent_columns_are_named_and_a_refit_checks_names(train):
    text = "a,b,c,y\n1,1,1,p\n2,2,1,q\n"
    tree, (X, y) = train(text, "--model", "cart"), read_csv(text)
    with pytest.raises(ValueError, match="no column named 'a', and no column named 'b'"):
        tree.predict(X[["c"]])
    with pytest.raises(ValueError, match="same order"):
        tree.fit(X, y).predict(X[["c", "b", "a"]])


def test_arrays_get_the_markers_of_the_model(train, tmp_path):
    train("x0,y\n1,a\n2,b\n3,b\n-999,b\n", "--model", "cart", "--missing", "-999")
    for dtype in ("f8", "f4", "i2", "i8"):
        X = np.array([[-999], [-998]], dtype)
        assert list(arboret.load(tmp_path / "model").predict(X)) == ["b", "a"]


def test_a_category_that_pandas_reads_as_null_warns(train):
    text = "x,y\nNone,a\nStone,b\nBrick,b\n"
    tree = train(text, "--model", "cart")
    with pytest.warns(arboret.DataWarning, match='"None".*keep_default_na=False'):
        tree.predict(read_csv(text)[0])
    assert tree.score(*read_csv(text, keep_default_na=False)) == 1


def test_a_boolean_column_from_python_predicts_its_csv(command_line, tmp_path):
    X = pd.DataFrame({"y": [True, False, True]})
    arboret.DecisionTreeClassifier().fit(X, ["a", "b", "a"]).save(tmp_path / "model")
    X.assign(y_target=["a", "b", "b"]).to_csv(tmp_path / "table.csv", index=False)
    arguments = tmp_path / "model", tmp_path / "table.csv"
    assert command_line("predict", *arguments).split()[1:] == ["a", "b", "a"]
    accuracy = pd.read_json(io.StringIO(f"[{command_line('evaluate', *arguments, '--json')}]"))
    assert accuracy.accuracy[0] == pytest.approx(2 / 3)


def test_classes_are_sorted_in_every_output(train, tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.integers(0, 90, 150), "z": random.integers(0, 90, 150)})
    y = pd.Series(np.array(["b", "c", "a"])[X.x // 30], name="y")
    text, flags = X.assign(y=y).to_csv(index=False), ["--trees", 30, "--classes", "b,c,a"]
    forest = pickle.loads(pickle.dumps(train(text, *flags)))
    probabilities, tree = forest.predict_proba(X), forest.estimators_[0]
    assert list(forest.classes_) == list(tree.classes_) == ["a", "b", "c"]
    assert_array_equal(forest.classes_[probabilities.argmax(axis=1)], y)
    assert_array_equal(forest.predict(X), y)
    assert get_scorer("roc_auc_ovr")(forest, X, y) == 1
    shap = forest.shap_values(X)
    assert_allclose(shap.base + shap.contributions.sum(axis=1), probabilities, atol=1e-9)
    dependence = forest.partial_dependence(X, "x")
    expected = forest.predict_proba(X.assign(x=dependence.grid[0])).mean(axis=0)
    assert_allclose(dependence.average[0], expected)
    assert_allclose(tree.tree_.value[tree.apply(X), 0], tree.predict_proba(X))
    assert arboret.export_text(tree, class_names=tree.classes_) == arboret.export_text(tree)
    assert forest.importances(X, y).rows == "out-of-bag"

    forest.set_params(warm_start=True, n_estimators=40, oob_score=accuracy_score).fit(X, y)
    whole = train(text, *flags[2:], "--trees", 40)
    assert_array_equal(forest.predict_proba(X), whole.predict_proba(X))
    oob_labels = forest.classes_[forest.oob_decision_function_.argmax(axis=1)]
    assert forest.oob_score_ == pytest.approx(whole.oob_score_)
    assert np.mean(oob_labels == y) > 0.9


def test_ties_follow_the_class_order_of_the_model(train):
    tree = train("x0,y\n1,no\n1,yes\n2,no\n", "--model", "cart", "--classes", "yes,no")
    assert tree.predict_proba([[1], [2]]).tolist() == [[0.5, 0.5], [1, 0]]
    assert list(tree.predict([[1], [2]])) == ["yes", "no"]


@pytest.mark.parametrize(
    "labels",
    [[False, True], [2, 10], [2.0, 10.0], ["10", "2"], ["False", "True"], [2**63, 2**63 + 1]],
)
def test_labels_keep_their_type(labels, tmp_path):
    arboret.DecisionTreeClassifier().fit([[0], [1]], labels).save(tmp_path / "model")
    tree = arboret.load(tmp_path / "model")
    for values in (tree.classes_.tolist(), tree.predict([[0], [1]]).tolist()):
        assert (values, type(values[0])) == (labels, type(labels[0]))


@pytest.mark.parametrize(
    "flags",
    [
        "--trees 5 --sampling balanced --many-levels 4",
        "--trees 5 --model extra-trees --sampling balanced --class-weight Gentoo=3",
        "--trees 5 --prune cost-complexity --ccp-alpha 0.01 --ccp-cost error",
        "--model cart --criterion weighted-gini --gini-weights Adelie=5",
        "--model cart --prune cost-complexity --folds 3 --ccp-rule minimum",
        "--model cart --prune reduced-error --hold-out 0.5",
        "--model id3 --prune error-based --confidence 0.1",
        "--model c45 --prune mdl --min-samples-split 40 --max-features 2 --seed 4",
        "--model c45 --prune none",
        "--model id3 --max-depth 3 --target body_mass_g",
        "--model cart --categorical body_mass_g --missing 181",
        "--model cart --ordinal island=Dream,Biscoe,Torgersen",
    ],
)
def test_a_refit_loses_no_parameter(flags, train, datasets):
    flags, _, target = flags.partition(" --target ")
    X = pd.read_csv(datasets / "penguins.csv").dropna(subset="body_mass_g")
    loaded = train(X.to_csv(index=False), *flags.split(), target=target or "species")
    y = X.pop(target or "species")
    refitted = clone(loaded).fit(X, y)
    assert refitted._model.settings == loaded._model.settings
    assert refitted.export("json") == loaded.export("json")
