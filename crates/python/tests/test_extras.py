"""The methods that scikit-learn lacks, and model files from the command line."""

import io
import json
import pickle
import sqlite3
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.inspection import partial_dependence

import arboret


@pytest.mark.parametrize(
    ("kind", "estimator"),
    [
        ("forest", arboret.RandomForestClassifier(random_state=0, oob_score=True)),
        ("extra-trees", arboret.ExtraTreesClassifier(random_state=0)),
        ("cart", arboret.DecisionTreeClassifier()),
        ("id3", arboret.ID3Classifier()),
        ("c45", arboret.C45Classifier()),
    ],
)
def test_model_files_round_trip_with_the_command_line(
    kind, estimator, penguins, datasets, command_line, tmp_path
):
    (X, y), table, file = penguins, datasets / "penguins.csv", tmp_path / "model"
    expected = estimator.fit(X, y).predict_proba(X)
    command_line("train", table, "--target", "species", "--model", kind, "-o", file)
    loaded = arboret.load(file)
    assert type(loaded) is type(estimator)
    assert_array_equal(loaded.predict_proba(X), expected)
    assert_array_equal(loaded.fit(X, y).predict_proba(X), expected)
    estimator.save(file)
    assert file.read_bytes() in pickle.dumps(estimator)
    printed = pd.read_csv(io.StringIO(command_line("predict", file, table)))
    assert_array_equal(printed.prediction, estimator.predict(X))


def test_a_loaded_model_keeps_its_labels_and_a_bad_file_is_named(numbers, tmp_path):
    X, _, y = numbers
    for labels in (y * 5 - 3, y > 0, np.array(["01", "1", "a"])[y]):
        arboret.DecisionTreeClassifier().fit(X, labels).save(tmp_path / "model")
        assert_array_equal(arboret.load(tmp_path / "model").predict(X), labels)
    (tmp_path / "model").write_bytes((tmp_path / "model").read_bytes()[:-1])
    with pytest.raises(ValueError, match="damaged"):
        arboret.load(tmp_path / "model")
    with pytest.raises(FileNotFoundError, match="absent"):
        arboret.load(tmp_path / "absent")


def test_pruning_a_fitted_tree(datasets, numbers):
    train, validation = (
        pd.read_csv(datasets / f"watermelon_{part}.csv") for part in ("train", "validation")
    )
    y, truth = train.pop("好瓜") == "否", validation.pop("好瓜") == "否"
    tree = arboret.ID3Classifier().fit(train, y)
    pruned = [
        tree.prune(method, validation, truth) for method in ("reduced_error", "pre_validation")
    ]
    assert [round(7 * model.score(validation, truth)) for model in (tree, *pruned)] == [3, 5, 5]

    X, y, _ = numbers
    refitted = arboret.DecisionTreeRegressor(ccp_alpha=0.01).fit(X, y)
    pruned = arboret.DecisionTreeRegressor().fit(X, y).prune(alpha=0.01)
    assert_array_equal(pruned.predict(X), refitted.predict(X))
    with pytest.raises(ValueError, match="the data is absent"):
        tree.prune("reduced_error")


def test_the_table_of_splits(datasets):
    X = pd.read_csv(datasets / "loan.csv")
    y, tree = X.pop("Defaulted"), arboret.DecisionTreeClassifier()
    assert [row["feature"] for row in tree.split_table(X, y) if row["best"]] == ["MaritalStatus"]
    splits = tree.split_table(X, y, feature="AnnualIncome")
    assert (splits[5]["branches"][0], splits[5]["counts"]) == ("<= 97.5", [[3, 3], [4, 0]])
    assert splits[5]["impurity"] == pytest.approx(0.3)


def test_tuning_fits_the_selected_parameters(numbers):
    X, _, y = numbers
    tree = arboret.DecisionTreeClassifier(random_state=0).tune(X, X[:, 0] > 0)
    assert (tree.max_depth, tree.get_depth()) == (1, 1)
    forest = arboret.RandomForestClassifier(20, random_state=0).tune(X, y)
    assert forest.max_features in {trial["max_features"] for trial in forest.tuning_}


def test_explanations(numbers):
    X, values, y = numbers
    forest = arboret.RandomForestClassifier(30, random_state=0).fit(X, y)
    shap = forest.shap_values(X[:20])
    assert_allclose(shap.base + shap.contributions.sum(1), forest.predict_proba(X[:20]), atol=1e-9)
    for method in ("permutation", "oob_permutation", "corrected"):
        assert set(np.argsort(forest.importances(X, y, method=method).mean)[-3:]) == {0, 1, 2}
    regressor = arboret.RandomForestRegressor(5).fit(X, values)
    actual = regressor.partial_dependence(X, 2)
    expected = partial_dependence(regressor, X, [2], custom_values={2: actual.grid})
    assert_allclose(actual.average, expected.average[0])


def test_exports(penguins):
    X, y = penguins
    forest = arboret.RandomForestClassifier(5, random_state=0).fit(X, y)
    database = sqlite3.connect(":memory:")
    X.to_sql("data", database, index=False)
    assert_array_equal(pd.read_sql(forest.export("sql"), database).prediction, forest.predict(X))
    assert len(json.loads(forest.export("json"))["trees"]) == 5
    assert b"TreeEnsemble" in forest.export("onnx")
    assert "Gentoo" in forest.export("rules", tree=2)
    assert "out-of-bag" in forest.report(X, y).lower()
    drawing = forest.estimators_[0]._repr_mimebundle_()["image/svg+xml"]
    assert ElementTree.fromstring(drawing).tag.endswith("svg")


@pytest.mark.parametrize(
    ("export", "changes"),
    [
        (
            arboret.export_graphviz,
            {
                "max_depth": 1,
                "label": "none",
                "impurity": False,
                "precision": 1,
                "fontname": "Times",
            }
            | dict.fromkeys(
                [
                    "filled",
                    "leaves_parallel",
                    "node_ids",
                    "proportion",
                    "rotate",
                    "rounded",
                    "special_characters",
                ],
                True,
            ),
        ),
        (arboret.export_text, {"max_depth": 1, "spacing": 5, "decimals": 5, "show_weights": True}),
    ],
)
def test_each_export_argument_changes_the_output(export, changes, numbers):
    X, _, y = numbers
    tree = arboret.DecisionTreeClassifier(max_depth=3).fit(X, y)
    for name, value in (
        changes | {"feature_names": list("abcdef"), "class_names": list("pqr")}
    ).items():
        assert export(tree, **{name: value}) != export(tree), name


def test_many_levels_is_rejected_with_a_random_splitter():
    X, y = [[0], [1]], [0, 1]
    tree = arboret.DecisionTreeClassifier(many_levels=4).fit(X, y)
    with pytest.raises(ValueError, match="many_levels has no effect"):
        tree.set_params(splitter="random").fit(X, y)


def test_a_multiway_tree_is_corrected_for_chance_only_on_request():
    rows = np.arange(400)
    y = np.random.default_rng(0).integers(2, size=len(rows))
    X = np.column_stack([rows // 2, y ^ (rows % 4 == 0)])

    def find_root_feature(**parameters):
        tree = arboret.DecisionTreeClassifier(categorical_features=[0], max_depth=1, **parameters)
        return tree.fit(X, y).feature_importances_.argmax()

    assert find_root_feature() == 1
    assert find_root_feature(splitter="multiway") == 0
    assert find_root_feature(splitter="multiway", many_levels=16) == 1
