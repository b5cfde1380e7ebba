"""Each estimator's docstring covers its parameters and attributes, and its example runs."""

import doctest
import inspect
import re

import pytest
from sklearn.base import is_classifier

import arboret

TYPES = [
    getattr(arboret, name) for name in arboret.__all__ if name.endswith(("Classifier", "Regressor"))
]
pytestmark = pytest.mark.parametrize("estimator_type", TYPES)


def list_entries(estimator_type, title):
    """The type of each entry of a numpydoc section, by name."""
    sections = re.split(r"^(\w+)\n-+\n", inspect.getdoc(estimator_type), flags=re.MULTILINE)
    section = sections[sections.index(title) + 1]
    return dict(re.findall(r"^(\w+) : (.+)\n    \S", section, re.MULTILINE))


def test_parameters_are_documented_with_their_defaults(estimator_type):
    entries = list_entries(estimator_type, "Parameters")
    parameters = inspect.signature(estimator_type).parameters
    assert list(entries) == list(parameters)
    for name, parameter in parameters.items():
        assert entries[name].endswith(f"default={parameter.default!r}")


def test_fitted_attributes_are_documented(estimator_type, penguins):
    X, species = penguins
    estimator = estimator_type()._set_supported_parameters(
        {"n_estimators": 40, "bootstrap": True, "oob_score": True, "random_state": 0}
    )
    estimator.tune(X[::4], (species if is_classifier(estimator) else species.str.len())[::4])
    fitted_attributes = {name for name in dir(estimator) if re.fullmatch(r"[a-z]\w*_", name)}
    assert list_entries(estimator_type, "Attributes").keys() == fitted_attributes


def test_example_runs(estimator_type):
    example = doctest.DocTestParser().get_doctest(estimator_type.__doc__, {}, "", None, None)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted > 0
    assert result.failed == 0
