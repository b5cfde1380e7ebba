"""SciPy sparse input gives the models and results of the dense array."""

import pickle

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import tree
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import arboret

FORMATS = ["csr", "csc", "coo", "lil", "dok", "bsr"]


@pytest.fixture
def data(numbers):
    """A mostly zero array with negative and missing values, and three classes."""
    X, _, classes = numbers
    X = np.where(abs(X) > 1, X, 0)[:150]
    X[::17, 2] = np.nan
    return X, classes[:150]


def create_forest():
    return arboret.RandomForestClassifier(4, random_state=0)


@pytest.mark.parametrize("interface", ["array", "matrix"])
@pytest.mark.parametrize("format", FORMATS)
def test_every_format_gives_the_dense_model(format, interface, data):
    X, y = data
    matrix = getattr(scipy.sparse, f"{format}_{interface}")(X)
    actual, expected = create_forest().fit(matrix, y), create_forest().fit(X, y)
    assert pickle.dumps(actual._model) == pickle.dumps(expected._model)
    assert_array_equal(actual.predict_proba(matrix), expected.predict_proba(X))


@pytest.mark.parametrize("index_dtype", [np.int32, np.int64])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8, np.int64, bool])
def test_index_and_value_dtypes(dtype, index_dtype, data):
    X, y = np.nan_to_num(data[0] * 9).astype(dtype), data[1]
    matrix = scipy.sparse.csr_array(X)
    matrix.indices, matrix.indptr = (a.astype(index_dtype) for a in (matrix.indices, matrix.indptr))
    expected = create_forest().fit(X, y).predict_proba(X)
    assert_array_equal(create_forest().fit(matrix, y).predict_proba(matrix), expected)


def test_unsorted_and_duplicate_indices_are_read_as_scipy_does():
    matrix = scipy.sparse.csr_array(([1.0, 2, 3, 0, 4], [1, 0, 1, 0, 1], [0, 3, 4, 5]))
    model = arboret.DecisionTreeRegressor().fit(matrix, [1, 2, 3])
    assert_array_equal(model.predict([[2, 4], [0, 0], [0, 4]]), [1, 2, 3])
    assert_array_equal(matrix.indices, [1, 0, 1, 0, 1])


def test_a_tree_matches_scikit_learns(numbers):
    X, y, _ = numbers
    matrix = scipy.sparse.csc_array(np.where(abs(X) > 0.5, X, 0), dtype=np.float32)
    actual, expected = (
        module.DecisionTreeRegressor(min_samples_leaf=15).fit(matrix, y).predict(matrix)
        for module in (arboret, tree)
    )
    assert_allclose(actual, expected)


METHODS = {
    "predict": lambda model, X, y: model.predict(X),
    "score": lambda model, X, y: model.score(X, y),
    "apply": lambda model, X, y: model.apply(X),
    "tree_.apply": lambda model, X, y: model.tree_.apply(X),
    "decision_path": lambda model, X, y: model.decision_path(X).toarray(),
    "shap_values": lambda model, X, y: model.shap_values(X).contributions,
    "importances": lambda model, X, y: model.importances(X, y).mean,
    "partial_dependence": lambda model, X, y: model.partial_dependence(X, 0).average,
    "report": lambda model, X, y: model.report(X, y),
    "prune": lambda model, X, y: model.prune("error_based", X, y).export("text"),
    "split_table": lambda model, X, y: model.split_table(X, y),
    "pruning_path": lambda model, X, y: model.cost_complexity_pruning_path(X, y).ccp_alphas,
    "tune": lambda model, X, y: clone(model).tune(X, y).tuning_,
}


@pytest.mark.filterwarnings("ignore::arboret.DataWarning")
@pytest.mark.parametrize("format", ["csr", "csc"])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_the_dense_result(method, format, data):
    X, y = data
    matrix = scipy.sparse.coo_array(X).asformat(format)
    model = arboret.DecisionTreeClassifier(max_depth=4, random_state=0).fit(matrix, y)
    assert_array_equal(METHODS[method](model, matrix, y), METHODS[method](model, X, y))


@pytest.mark.filterwarnings("ignore::arboret.DataWarning")
def test_warm_start_and_out_of_bag_scores(data):
    X, y = data
    matrix = scipy.sparse.csr_array(X)
    actual = create_forest().set_params(warm_start=True).fit(matrix, y)
    actual.set_params(n_estimators=30, oob_score=True).fit(matrix, y)
    expected = clone(actual).fit(X, y)
    assert_array_equal(actual.oob_decision_function_, expected.oob_decision_function_)
    assert actual.importances(matrix, y).rows == "out-of-bag"


def test_one_hot_pipeline(penguins):
    X, y = penguins[0][["island", "sex"]], penguins[1]
    actual, expected = (
        make_pipeline(OneHotEncoder(sparse_output=is_sparse), create_forest()).fit(X, y)
        for is_sparse in (True, False)
    )
    assert_array_equal(actual.predict_proba(X), expected.predict_proba(X))


def test_a_large_matrix_is_not_densified():
    size = 100_000  # The dense array would take 80 GB.
    y = np.arange(size) % 2
    matrix = scipy.sparse.csr_array((y + 1.0, np.where(y, 0, np.arange(size)), np.arange(size + 1)))
    model = arboret.DecisionTreeClassifier(max_depth=1).fit(matrix, y)
    assert_array_equal(model.predict(matrix), y)
    assert model.decision_path(matrix).nnz == 2 * size


@pytest.mark.parametrize(
    ("array_name", "position", "value"),
    [("indices", 3, 6), ("indices", 0, -1), ("indptr", 2, 10**6), ("indptr", 0, -4)],
)
def test_malformed_arrays_are_rejected(array_name, position, value, data):
    X, y = data
    matrix, model = scipy.sparse.csr_array(X), create_forest().fit(X, y)
    getattr(matrix, array_name)[position] = value
    with pytest.raises(ValueError, match=f"sparse X is malformed.* {value} "):
        model.predict(matrix)
    with pytest.raises(ValueError, match=f"sparse X is malformed.* {value} "):
        model.fit(matrix, y)


def test_unsupported_input_is_rejected(data):
    X, y = data
    matrix = scipy.sparse.csr_array(X)
    with pytest.raises(ValueError, match="X has 5 features"):
        create_forest().fit(X, y).predict(matrix[:, :5])
    with pytest.raises(ValueError, match=r"shape \(6,\)"):
        create_forest().fit(X, y).predict(scipy.sparse.coo_array(X[1]))
    with pytest.raises(ValueError, match="dtype complex128"):
        create_forest().fit(matrix * 1j, y)
    with pytest.raises(ValueError, match="missing marker is 0"):
        create_forest().set_params(missing_values=0).fit(matrix, y)
    model = create_forest().set_params(categorical_features=[1])
    with pytest.raises(ValueError, match='categorical_features lists "x1"'):
        model.fit(matrix, y)
    with pytest.raises(ValueError, match='feature "x1" has the type category'):
        model.fit(X, y).predict(matrix)
