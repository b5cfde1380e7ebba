"""The result of `shap_values`, and its conversion to a `shap.Explanation`."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.utils import Bunch

import arboret

pytest.importorskip("shap")


def sum_contributions(explanation):
    return explanation.base_values + explanation.values.sum(axis=1)


@pytest.mark.parametrize("convert_table", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_an_explanation_has_names_and_feature_values(convert_table, penguins):
    X, y = penguins
    forest = arboret.RandomForestClassifier(5, random_state=0).fit(X, y)
    result = pickle.loads(pickle.dumps(forest.shap_values(convert_table(X[:3]))))
    assert isinstance(result, Bunch) and list(result) == ["base", "contributions"]
    explanation = result.to_explanation()
    assert explanation.feature_names == list(X)
    assert explanation.data.tolist() == X[:3].to_numpy().tolist()
    assert list(explanation.output_names) == ["Adelie", "Chinstrap", "Gentoo"]
    assert_allclose(sum_contributions(explanation), forest.predict_proba(X[:3]), atol=1e-12)


def test_a_loaded_model_finds_the_feature_values_by_name(penguins, tmp_path):
    X, y = penguins
    arboret.DecisionTreeClassifier().fit(X, y).save(tmp_path / "model")
    shuffled = X[:3].assign(extra=1).iloc[:, ::-1]
    explanation = arboret.load(tmp_path / "model").shap_values(shuffled).to_explanation()
    assert explanation.data.tolist() == X[:3].to_numpy().tolist()


def test_sparse_rows_have_the_explanation_of_dense_rows(numbers):
    X, y, _ = numbers
    X[X < 0.5] = 0
    forest = arboret.RandomForestRegressor(3, random_state=0).fit(csr_array(X), y)
    actual, expected = (forest.shap_values(x).to_explanation() for x in (csr_array(X[:9]), X[:9]))
    assert_array_equal(actual.values, expected.values)
    assert_array_equal(actual.data, X[:9])
    assert_allclose(sum_contributions(actual), forest.predict(X[:9]), atol=1e-12)


def test_several_outputs_are_side_by_side(numbers):
    X, values, classes = numbers
    regressor = arboret.RandomForestRegressor(3).fit(X, pd.DataFrame({"p": values, "q": X[:, 3]}))
    explanation = regressor.shap_values(X[:9]).to_explanation()
    assert list(explanation.output_names) == ["p", "q"]
    assert_allclose(sum_contributions(explanation), regressor.predict(X[:9]), atol=1e-12)
    assert regressor.partial_dependence(X, 0, 4).average.shape == (4, 2)

    y = pd.DataFrame({"p": classes, "q": np.where(X[:, 3] > 0, 7, 9)})
    classifier = arboret.DecisionTreeClassifier(max_depth=4).fit(X, y)
    explanation = classifier.shap_values(X[:9]).to_explanation()
    assert list(explanation.output_names) == ["p=0", "p=1", "p=2", "q=7", "q=9"]
    expected = np.hstack(classifier.predict_proba(X[:9]))
    assert_allclose(sum_contributions(explanation), expected, atol=1e-12)
    assert classifier.partial_dependence(X, 0, 4).average.shape == (4, 5)
