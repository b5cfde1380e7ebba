"""Completes an estimator's docstring with the shared text of its parameters and attributes."""

import inspect
import textwrap
from collections.abc import Iterable
from typing import TypeVar

from sklearn.base import ClassifierMixin

from ._reference import (
    ATTRIBUTES,
    CLASSIFIER_ATTRIBUTES,
    CLASSIFIER_PARAMETERS,
    FOREST_ATTRIBUTES,
    PARAMETERS,
    REGRESSOR_PARAMETERS,
    TREE_ATTRIBUTES,
    Entry,
)

T = TypeVar("T", bound=type)

_EXAMPLES_HEADING = "Examples\n--------"
_LINE_WIDTH = 88


def document_estimator(estimator_type: T) -> T:
    """Inserts the numpydoc sections Parameters and Attributes before the section Examples.

    The parameters and their defaults are those of the signature.
    """
    if estimator_type.__doc__ is None:  # `python -OO` removes docstrings.
        return estimator_type
    is_classifier = issubclass(estimator_type, ClassifierMixin)
    entries = PARAMETERS | (CLASSIFIER_PARAMETERS if is_classifier else REGRESSOR_PARAMETERS)
    signature = inspect.signature(estimator_type).parameters
    parameters = {
        name: Entry(f"{entries[name].type}, default={parameter.default!r}", entries[name].text)
        for name, parameter in signature.items()
    }
    attributes = (CLASSIFIER_ATTRIBUTES if is_classifier else {}) | ATTRIBUTES
    attributes |= FOREST_ATTRIBUTES if "n_estimators" in signature else TREE_ATTRIBUTES
    attributes.pop("oob_prediction_" if is_classifier else "oob_decision_function_", None)
    summary, heading, examples = inspect.cleandoc(estimator_type.__doc__).partition(
        _EXAMPLES_HEADING
    )
    sections = (
        summary.strip(),
        _format_section("Parameters", parameters.items()),
        _format_section("Attributes", attributes.items()),
        heading + examples,
    )
    estimator_type.__doc__ = "\n\n".join(sections).strip() + "\n"
    return estimator_type


def _format_section(title: str, entries: Iterable[tuple[str, Entry]]) -> str:
    indentation = " " * 4
    paragraphs = (
        f"{name} : {entry.type}\n"
        + textwrap.indent(textwrap.fill(entry.text, _LINE_WIDTH - len(indentation)), indentation)
        for name, entry in entries
    )
    return f"{title}\n{'-' * len(title)}\n" + "\n\n".join(paragraphs)
