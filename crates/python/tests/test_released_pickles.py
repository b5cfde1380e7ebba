"""Pickles from version 0.1.0 open, and give the results that were recorded with them."""

import pickle

import pytest
from numpy.testing import assert_allclose, assert_array_equal
from released_cases import CASES, DIRECTORY, compute_results, create_data
from released_types import INPUTS, LABELS, PATH
from sklearn.base import clone, is_classifier

import arboret

pytestmark = pytest.mark.filterwarnings("ignore::arboret.DataWarning")


def load_case(name):
    return pickle.loads((DIRECTORY / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", CASES)
def test_results_are_reproduced(name):
    estimator, _, expected = load_case(name)
    # The metric of permutation importance in version 0.1.0.
    scoring = "accuracy" if is_classifier(estimator) else "r2"
    for candidate in (estimator, pickle.loads(pickle.dumps(estimator))):
        data = create_data(estimator, CASES[name][2])
        results = compute_results(candidate, *data, scoring=scoring)
        assert results.keys() == expected.keys()
        assert_array_equal(results.pop("predict"), expected["predict"])
        for key, values in results.items():
            assert_allclose(values, expected[key], rtol=1e-12, atol=1e-15, err_msg=key)


@pytest.mark.parametrize("name", CASES)
def test_new_parameters_are_added(name):
    estimator, parameters, _ = load_case(name)
    added = {"pruning": "mdl"} if name == "cart_pruned" else {}
    # The defaults of version 0.1.0, which the model keeps.
    if name.startswith("forest"):
        added["many_levels"] = 16
    elif name.startswith("cart"):
        added["many_levels"] = 2**64 - 1
    expected = type(estimator)(**parameters, **added)
    assert estimator.get_params() == clone(estimator).get_params() == expected.get_params()
    assert repr(estimator) == repr(expected)
    training, _ = create_data(estimator, CASES[name][2])
    refitted, fitted = estimator.fit(*training), expected.fit(*training)
    assert pickle.dumps(refitted._model) == pickle.dumps(fitted._model)


def test_unknown_categories_are_reported():
    estimator = load_case("forest")[0]
    with pytest.warns(arboret.DataWarning, match="read as missing") as caught:
        estimator.predict(create_data(estimator, None)[1])
    assert [item.message.column for item in caught] == ["colour", "code", "grade", "digits"]


@pytest.mark.parametrize("name", INPUTS)
def test_input_types_are_converted_as_in_training(name, tmp_path):
    tree = pickle.loads(PATH.read_bytes())[name]
    tree.save(tmp_path / "model")
    for candidate in (tree, pickle.loads(pickle.dumps(tree)), arboret.load(tmp_path / "model")):
        assert candidate.predict(INPUTS[name]).tolist() == LABELS
